//! Traffic: lanes, junctions, lights, people on the road, jams and tiers.

use crate::street_scene::NO_PARKING;
use std::collections::BTreeSet;

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at, seconds},
    street_scene::{LANE, blocks, drive_to},
};

const SIGNALS: &str = "junction = [{ at = [0, 0], control = 'signals' }]";

fn square(x: f32, y: f32) -> Vec<Vec3> {
    vec![at(x - 9., y - 9.), at(x + 9., y - 9.), at(x + 9., y + 9.), at(x - 9., y + 9.)]
}

fn crossroads(scene: &Scene) -> usize {
    scene.world.roads().junctions().position(|it| it.position.length() < 1.0).unwrap()
}

#[test]
fn ambient_traffic_flows_on_either_side_under_faults() {
    for (side, kerb) in [("right", -1.0), ("left", 1.0)] {
        let mut scene = Scene::with_observer(
            blocks(&format!("{SIGNALS}\n{NO_PARKING}\nworld.drive_on = '{side}'")).vehicles(24),
        );
        scene.send(Command::SetFaults { per_second: 1 });
        scene.drive_until(150, |scene| {
            for car in scene.frame().vehicles().filter(|it| {
                it.pose.position.y.abs() < 5.0 && (20.0..130.0).contains(&it.pose.position.x.abs())
            }) {
                assert!(
                    (car.pose.position.y * kerb * car.pose.heading.cos() - LANE).abs() < 0.4,
                    "out of its lane: {car:?}"
                );
            }
            scene.totals().trips_driven >= 24
        });
        let totals = scene.totals();
        assert_eq!(
            (scene.frame().vehicles().len(), totals.trips_failed, totals.rescues),
            (24, 0, 0)
        );
        assert!(totals.restarts > 10);
    }
}

#[test]
fn a_car_waits_at_a_red_light_and_holds_the_junction_while_it_crosses() {
    let mut scene = Scene::streets(SIGNALS);
    let junction = crossroads(&scene);
    scene.run_until_true(seconds(90), |scene| {
        scene.frame().signal(junction).is_some_and(|(phase, left)| phase == 1 && left > 17.0)
    });
    let car = scene.car_at(-50.);
    let order = scene.order(car, drive_to(at(60., -LANE), "stop"));
    scene.drive_until(15, |scene| {
        scene.vehicle(car).junction_wait == Some(JunctionWait::Red) && scene.speed(car) == 0.0
    });
    assert_eq!((scene.vehicle(car).route, scene.claims_held()), (RouteState::StopForJunction, 0));
    scene.drive_until(40, |scene| scene.vehicle(car).pose.position.x > 0.0);
    assert_eq!((scene.frame().signal(junction).unwrap().0, scene.claims_held()), (0, 1));
    assert_eq!(scene.drive_until_finished(order, 20), ARRIVED);
    assert_eq!(scene.claim_ends(car), [ClaimEnd::Released]);
    assert!(scene.vehicle(car).pose.position.distance(at(60., -LANE)) < 1.0);
}

#[test]
fn a_side_road_gives_way_and_halts_at_a_stop_sign() {
    for (control, wait) in [("priority", JunctionWait::GiveWay), ("stop", JunctionWait::StopSign)] {
        let mut scene =
            Scene::streets(&format!("junction = [{{ at = [0, 0], control = '{control}' }}]"));
        let major = scene.car_at(-85.);
        let minor = scene.spawn_vehicle(VehicleSpawn::new("car", at(LANE, -70.)));
        scene.order(major, drive_to(at(100., -LANE), "stop"));
        scene.order(minor, drive_to(at(LANE, 100.), "stop"));
        let mut waits = Vec::new();
        let mut slowest = f32::MAX;
        scene.drive_until(30, |scene| {
            waits.extend(scene.vehicle(minor).junction_wait);
            if scene.vehicle(major).pose.position.x.abs() < 30.0 {
                slowest = slowest.min(scene.speed(major));
            }
            scene.vehicle(minor).pose.position.y > 0.0
        });
        assert!(
            waits.contains(&wait) && slowest > 8.0 && scene.vehicle(major).pose.position.x > 5.0,
            "{waits:?} {slowest}"
        );
    }
}

#[test]
fn opposing_turners_both_get_through() {
    let mut scene = Scene::streets("");
    let cars = [-1.0, 1.0]
        .map(|side| scene.spawn_vehicle(VehicleSpawn::new("van", at(30. * side, LANE * side))));
    let orders = [(cars[0], 1.0), (cars[1], -1.0)]
        .map(|(car, side)| scene.order(car, drive_to(at(LANE * side, 50. * side), "stop")));
    assert_eq!(orders.map(|order| scene.drive_until_finished(order, 25)), [ARRIVED; 2]);
}

#[test]
fn a_bus_holds_both_ends_of_a_short_link_or_neither() {
    let lanes = "lane = [
        { name = 'in', points = [[-80, 0], [-10, 0]], next = ['link'] }, { name = 'link', points = [[-4, 0], [4, 0]], next = ['out'] },
        { name = 'out', points = [[10, 0], [26, 0]], next = ['on'] }, { name = 'on', points = [[30, 0], [90, 0]], next = ['back'] },
        { name = 'back', points = [[90, 20], [-80, 20]], next = ['in'] }]
        way = [{ width = 2, points = [[-80, -9], [90, -9]] }]";
    let mut scene = Scene::from_toml(lanes, true);
    let bus = scene.spawn_vehicle(VehicleSpawn::new("bus", at(-40., 0.)));
    let van = scene.spawn_vehicle(VehicleSpawn::new("van", at(20., 0.)));
    let order = scene.order(bus, drive_to(at(70., 0.), "stop"));
    scene.drive_for(15);
    assert_eq!(
        (scene.vehicle(bus).junction_wait, scene.vehicle(bus).blocker, scene.claims_held()),
        (Some(JunctionWait::NoRoom), Some(van), 0)
    );
    assert!(scene.vehicle(bus).pose.position.x < -15.0);
    scene.despawn(van);
    assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    let grants: Vec<_> = scene
        .events
        .iter()
        .filter(|it| matches!(it.kind, EventKind::ClaimGranted { .. }))
        .map(|it| it.tick)
        .collect();
    assert_eq!(grants[0], grants[1]);
}

#[test]
fn lanes_that_meet_end_to_end_are_driven_with_one_grant_at_each_joint() {
    let lanes = "lane = [
        { name = 'a', points = [[-120, 0], [0, 0]], next = ['b'] }, { name = 'b', points = [[0, 0], [120, 0]], next = ['c'] },
        { name = 'c', points = [[120, 0], [240, 0]], next = ['back'] }, { name = 'back', points = [[240, 20], [-120, 20]], next = ['a'] }]
        way = [{ width = 2, points = [[-120, -9], [240, -9]] }]";
    let mut scene = Scene::from_toml(lanes, true);
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-100., 0.)));
    let order = scene.order(car, drive_to(at(170., 0.), "stop"));
    assert_eq!(scene.drive_until_finished(order, 60), ARRIVED);
    let grants =
        scene.pick_events(|kind| matches!(kind, EventKind::ClaimGranted { .. }).then_some(()));
    assert_eq!((grants.len(), scene.claims_held()), (2, 0));
}

#[test]
fn no_more_vehicles_are_near_than_the_budget_allows() {
    let mut scene = Scene::streets("traffic.near_budget = 2");
    let cars = [-130., -110., -90., -70.].map(|x| scene.car_at(x));
    for (car, x) in cars.into_iter().zip([40., 60., 80., 100.]) {
        scene.order(car, drive_to(at(x, -LANE), "stop"));
    }
    scene.drive_for(3);
    assert_eq!(cars.iter().filter(|&&car| scene.vehicle(car).tier == Tier::Near).count(), 2);
}

#[test]
fn a_ring_of_full_blocks_is_named_and_resolved_with_no_car_removed() {
    let corners = [[-12, -12], [12, -12], [12, 12], [-12, 12]].map(|[x, y]| at(x as f32, y as f32));
    let side =
        |index: usize| [0.2, 0.8].map(|share| corners[index].lerp(corners[(index + 1) % 4], share));
    let lanes: Vec<_> = (0..4)
        .map(|index| {
            format!(
                "{{ name = 'l{index}', points = {:?}, next = ['l{}'] }}",
                side(index).map(|it| [it.x, it.y]),
                (index + 1) % 4
            )
        })
        .collect();
    let mut scene = Scene::from_toml(
        &format!(
            "lane = [{}]\nway = [{{ width = 2, points = [[-20, -20], [20, -20]] }}]\ntraffic.squeeze_after = 12",
            lanes.join(", ")
        ),
        true,
    );
    let spots = (0..4)
        .flat_map(|index| [0.25, 0.75].map(|share| side(index)[0].lerp(side(index)[1], share)));
    let cars: BTreeSet<_> =
        spots.map(|spot| scene.spawn_vehicle(VehicleSpawn::new("car", spot).stand_in())).collect();
    let rings = |scene: &Scene| {
        scene.pick_events(|kind| {
            if let EventKind::Gridlock { ring, .. } = kind { Some(ring.clone()) } else { None }
        })
    };
    scene.drive_until(20, |scene| !rings(scene).is_empty());
    assert!(rings(&scene)[0].len() >= 4 && rings(&scene)[0].iter().all(|id| cars.contains(id)));
    let before = scene.frame();
    scene.drive_until(90, |scene| {
        scene
            .frame()
            .vehicles()
            .all(|it| it.pose.position.distance(before.vehicle(it.id).unwrap().pose.position) > 6.0)
    });
    assert!(scene.totals().squeezes > 0 && scene.frame().vehicles().len() == 8);
}

#[test]
fn routes_keep_off_a_closed_road_and_speeds_to_a_zone() {
    let mut scene = Scene::streets(
        "restriction.school = { outline = [[-120, -9], [-100, -9], [-100, 9], [-120, 9]], speed_kmh = 15 }",
    );
    let car = scene.car_at(-130.);
    let order = scene.order(car, drive_to(at(150. + LANE, 70.), "stop"));
    scene.drive_for(10);
    assert!((3.5..4.7).contains(&scene.speed(car)));
    for (name, outline) in [("works", square(75., 0.)), ("fair", square(0., 75.))] {
        scene.send(Command::Restrict { name: name.into(), outline, speed_kmh: 0.0 });
    }
    scene.drive_until(40, |scene| scene.vehicle(car).pose.position.y < -50.0);
    assert_eq!(scene.drive_until_finished(order, 70), ARRIVED);
    let beside_the_works = scene.order(car, drive_to(at(75., -LANE), "park"));
    assert_eq!(scene.drive_until_finished(beside_the_works, 150), ARRIVED);
    assert!(scene.vehicle(car).pose.position.distance(at(75., 0.)) > 60.0);
    let outline = vec![at(-900., -900.), at(900., -900.), at(900., 900.), at(-900., 900.)];
    scene.send(Command::Restrict { name: "curfew".into(), outline, speed_kmh: 0.0 });
    let shut_in = scene.order(car, drive_to(at(-130., -LANE), "stop"));
    assert_eq!(scene.drive_until_finished(shut_in, 5), "failed (no_route)");
    assert_eq!(
        scene.send_and_finish(Command::Unrestrict { name: "nothing".into() }),
        "failed (unknown_name)"
    );
    assert!(
        scene.check_error(Command::Unrestrict { name: "school".into() }).contains("world's own")
    );
}

#[test]
fn a_driver_waits_for_a_road_that_is_held_unloaded() {
    let mut scene = Scene::streets("");
    scene.force_region(at(140., -1.), Some(false));
    let car = scene.car_at(-60.);
    let order = scene.order(car, drive_to(at(120., -LANE), "stop"));
    scene.drive_for(15);
    assert_eq!(
        (scene.vehicle(car).route, scene.speed(car)),
        (RouteState::PauseForUnloadedRoads, 0.0)
    );
    scene.force_region(at(140., -1.), None);
    assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
}

#[test]
fn a_car_overtakes_one_that_stands_once_the_other_lane_is_clear() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-120.);
    let _standing = scene.car_at(-90.);
    let oncoming = scene.spawn_vehicle(VehicleSpawn::new("car", at(-20., LANE)));
    scene.order(oncoming, drive_to(at(-150. - LANE, -70.), "stop"));
    let order = scene.order(car, drive_to(at(-30., -LANE), "stop"));
    scene.drive_until(30, |scene| scene.vehicle(car).avoidance == AvoidanceState::Swerve);
    assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    assert_eq!(scene.remedies(), [Remedy::LaneChange]);
    assert!((scene.vehicle(car).pose.position.y + LANE).abs() < 0.3);
}

#[test]
fn a_car_changes_to_the_lane_that_its_turn_leaves_from() {
    let mut scene = Scene::from_toml(
        "road = [{ name = 'avenue', lanes = [2, 2], points = [[-200, 0], [0, 0], [200, 0]] }, { name = 'side', points = [[0, -90], [0, 0], [0, 90]] }]",
        true,
    );
    let cars = [-1.6, -4.8].map(|y| scene.spawn_vehicle(VehicleSpawn::new("car", at(-150., y))));
    let orders = [(cars[0], -1.0), (cars[1], 1.0)]
        .map(|(car, side)| scene.order(car, drive_to(at(LANE * side, 50. * side), "stop")));
    assert_eq!(orders.map(|order| scene.drive_until_finished(order, 45)), [ARRIVED; 2]);
}

#[test]
fn cars_and_people_share_the_crossings_and_nobody_is_hurt() {
    let mut scene = Scene::with_observer(
        blocks(&format!("{SIGNALS}\npopulation.behaviour = 'wander'")).vehicles(20).people(80),
    );
    let mut has_car_waited = false;
    let junction = crossroads(&scene);
    let end = seconds(90);
    scene.drive_until(91, |scene| {
        has_car_waited |=
            scene.frame().vehicles().any(|it| it.avoidance == AvoidanceState::WaitForPedestrian);
        scene.now() >= end
    });
    assert!(
        has_car_waited
            && scene.frame().signal(junction).is_some()
            && scene.totals().trips_driven > 5
    );
    assert_eq!(
        scene.pick_events(|kind| matches!(kind, EventKind::Hurt { .. }).then_some(())).len(),
        0
    );
}

#[test]
fn a_walker_lets_a_car_pass_at_a_red_light_and_has_it_stop_at_a_zebra() {
    for (signals, is_the_car_first) in [(SIGNALS, true), ("", false)] {
        let mut scene = Scene::streets(signals);
        let junction = crossroads(&scene);
        let car = scene.car_at(-120.);
        scene.run_until_true(seconds(90), |scene| {
            scene.frame().signal(junction).is_none_or(|(phase, left)| phase == 0 && left > 24.0)
        });
        let walker = scene.idler_at(at(-7., -6.5));
        scene.order(car, drive_to(at(100., -LANE), "stop"));
        scene.drive_until(20, |scene| scene.vehicle(car).pose.position.x > -75.0);
        let order = scene.order(walker, go_to(at(-7., 6.5)));
        scene.drive_until(20, |scene| scene.vehicle(car).pose.position.x > -7.0);
        assert_eq!(scene.position(walker).y < -3.0, is_the_car_first);
        assert_eq!(scene.drive_until_finished(order, 20), ARRIVED);
    }
}

#[test]
fn someone_who_stands_in_the_road_gets_the_horn_and_is_not_run_over() {
    let mut scene = Scene::streets("");
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-120., -LANE)).stand_in());
    let person = scene.idler_at(at(-70., -LANE));
    let order = scene.order(car, drive_to(at(-30., -LANE), "stop"));
    assert_eq!(scene.drive_until_finished(order, 45), ARRIVED);
    assert!(
        scene.events_of(car, |kind| matches!(kind, EventKind::Horn).then_some(())).len() == 1
            && scene.tasks(person).contains(&"evade")
    );
    assert_eq!(scene.person(person).vitals.health(), 1.0);
}

#[test]
fn a_car_that_edges_past_someone_out_of_view_is_ready_for_them_to_step_back() {
    let world = "tiers = { near = 2000, mid = 2000 }
        traffic = { squeeze_after = 5, horn_after = 600 }
        road = [{ name = 'far', lanes = [1, 0], smooth = false, points = [[-300, 600], [300, 600], [300, 700], [-300, 700], [-300, 600]] }]";
    let mut scene = Scene::from_toml(world, true);
    let person = scene.idler_at(at(-220., 600.));
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-250., 600.)));
    let order = scene.order(car, drive_to(at(-150., 600.), "stop"));
    scene.drive_until(30, |scene| scene.remedies() == [Remedy::Squeeze] && scene.speed(car) > 2.2);

    scene.teleport(person, at(-220., 597.));
    scene.run(18);
    scene.teleport(person, scene.vehicle(car).pose.position + Vec3::X * 3.2);
    assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    assert_eq!(scene.person(person).vitals.health(), 1.0);
}

#[test]
fn nobody_dodges_into_the_path_of_a_car() {
    let square = "area = [{ outline = [[-110, -12], [-30, -12], [-30, 12], [-110, 12]] }]";
    let mut scene = Scene::streets(square);
    let car = scene.car_at(-140.);
    let people = [-62., -59., -56., -53., -50., -47.].map(|x| scene.idler_at(at(x, -LANE - 2.6)));
    scene.order(car, drive_to(at(-30., -LANE), "stop"));
    scene.drive_until(20, |scene| scene.vehicle(car).pose.position.x > -72.0);
    let dodges = people.map(|person| {
        let from = scene.position(person) - Vec3::X;
        scene.order(person, TaskSpec::named("evade").with("from", from))
    });
    scene.drive_for(6);
    for (person, dodge) in people.into_iter().zip(dodges) {
        assert!(scene.position(person).y < -LANE - 4.0, "it is at {}", scene.position(person));
        assert_eq!(scene.results(dodge).len(), 1);
    }
}

#[test]
fn a_vehicle_and_its_occupants_change_tier_together_with_no_jump_in_speed() {
    assert_eq!(tiers_on_a_drive(at(-130., 0.)), [Tier::Near, Tier::Mid, Tier::Far]);
    assert!(tiers_on_a_drive(at(130., 0.)).ends_with(&[Tier::Far, Tier::Mid, Tier::Near]));
}

/// Returns the tiers that a car with a passenger goes through, on its way past an observer.
fn tiers_on_a_drive(observer: Vec3) -> Vec<Tier> {
    let mut scene = Scene::streets("tiers = { near = 30, mid = 60, hysteresis = 2 }");
    scene.observe(observer);
    let car = scene.car_at(-130.);
    let passenger = scene.board(car, 1);
    let order = scene.order(car, drive_to(at(130., -LANE), "stop"));
    let mut tiers = Vec::new();
    let mut speed = 0.0;
    scene.drive_until(50, |scene| {
        let vehicle = scene.vehicle(car);
        let person = scene.person(passenger);
        assert!(
            person.tier == vehicle.tier
                && person.pose.position.distance(vehicle.pose.position) < 1.0,
            "{person:?} {vehicle:?}"
        );
        // A far vehicle keeps one speed for a whole leg of its ride.
        let is_far = vehicle.tier == Tier::Far && tiers.last() == Some(&Tier::Far);
        let change = scene.speed(car) - std::mem::replace(&mut speed, scene.speed(car));
        assert!(change.abs() < if is_far { 4.5 } else { 1.5 }, "{change} {vehicle:?}");
        tiers.push(vehicle.tier);
        !scene.results(order).is_empty()
    });
    tiers.dedup();
    tiers
}

#[test]
fn the_count_of_vehicles_is_held_within_the_limit_and_outlasts_a_change_of_roads() {
    let mut scene = Scene::with_observer(blocks("traffic.limit = 12").vehicles(30));
    scene.drive_for(8);
    assert_eq!(scene.frame().vehicles().len(), 12);
    assert_eq!(
        scene.send_and_finish(VehicleSpawn::new("car", at(60., 60.))),
        "failed (over_budget)"
    );
    scene.configure("road = [{ name = 'lane', points = [[150, 150], [220, 150]] }]");
    let before = scene.totals().trips_driven;
    scene.drive_until(90, |scene| scene.totals().trips_driven > before + 5);
    scene.send(Command::SetVehicles { count: 3 });
    scene.send(Command::FaultSupervisor { supervisor: Supervisor::Vehicles });
    scene.send(Command::Fill {});
    scene.run(2);
    assert_eq!(scene.frame().vehicles().filter(|it| it.authority == Authority::Driver).count(), 3);
}

#[test]
fn a_stand_in_with_nowhere_to_go_drives_on_when_the_roads_open_and_keeps_to_a_walking_pace() {
    let mut scene = Scene::streets("");
    let outline = vec![at(-900., -900.), at(900., -900.), at(900., 900.), at(-900., 900.)];
    let restrict =
        |speed_kmh| Command::Restrict { name: "all".into(), outline: outline.clone(), speed_kmh };
    scene.send_and_finish(restrict(0.0));
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-130., -LANE)).stand_in());
    scene.drive_for(5);
    assert_eq!(scene.speed(car), 0.0);
    scene.send_and_finish(restrict(5.0));
    scene.drive_for(5);
    assert!((1.0..1.7).contains(&scene.speed(car)), "{}", scene.speed(car));
}

#[test]
fn a_model_that_cannot_be_driven_keeps_a_finite_pose_after_the_game_has_moved_it() {
    let mut scene = Scene::streets("vehicle.cart = { length = 2, width = 1, seats = 1 }");
    let cart = scene.spawn_vehicle(VehicleSpawn::new("cart", at(-130., -LANE)).hosted());
    for step in 0..5u8 {
        scene.send(PoseReport::new(cart, at(-130. + 0.2 * f32::from(step), -LANE)));
        scene.run(1);
    }
    scene.send_and_finish(Command::ReturnBody { agent: cart.into() });
    scene.drive_for(2);
    assert!(scene.frame().vehicle(cart).unwrap().pose.position.distance(at(-130., 0.)) < 5.0);
}

/// Runs until a vehicle has carried out an order. Returns the most metres by which its centre was
/// away from the nearest lane's centre line.
fn max_distance_from_lanes(scene: &mut Scene, vehicle: AgentId, order: Ticket) -> f32 {
    let mut widest = 0.0f32;
    scene.run(1);
    scene.drive_until(60, |scene| {
        let here = scene.vehicle(vehicle).pose.position;
        let apart = |ends: &[Vec3]| {
            let span = ends[1] - ends[0];
            let share = (here - ends[0]).dot(span) / span.length_squared();
            here.distance(ends[0] + span * share.clamp(0.0, 1.0))
        };
        let pieces = scene.world.roads().lanes().flat_map(|it| it.points.windows(2));
        widest = widest.max(pieces.map(apart).fold(f32::MAX, f32::min));
        !scene.results(order).is_empty()
    });
    assert_eq!(scene.results(order), [ARRIVED]);
    widest
}

#[test]
fn a_bus_keeps_its_middle_on_the_lane_round_a_sharp_corner() {
    let corner = "road = [{ name = 'bend', lanes = [1, 0], lane_width = 2.6, smooth = false, points = [[-80, 0], [0, 0], [-30, 60], [-120, 60], [-120, 0], [-80, 0]] }]";
    for is_watched in [true, false] {
        let mut scene = Scene::from_toml(corner, is_watched);
        let bus = scene.spawn_vehicle(VehicleSpawn::new("bus", at(-50., 0.)));
        let order = scene.order(bus, drive_to(at(-20., 40.), "stop"));
        let metres = max_distance_from_lanes(&mut scene, bus, order);
        assert!(metres < 1.35, "it was {metres} m from the lane");
    }
}

#[test]
fn a_far_car_in_a_hurry_cuts_no_corner() {
    let bends = "road = [{ name = 'bends', lanes = [1, 0], lane_width = 2.6, smooth = false, points = [[-80, 0], [0, 0], [21, 17], [20, 43], [-2, 60], [-120, 60], [-120, 0], [-80, 0]] }]";
    let mut scene = Scene::from_toml(bends, false);
    let patrol = scene.spawn_vehicle(VehicleSpawn::new("police", at(-50., 0.)));
    let order = scene.order(patrol, drive_to(at(-60., 60.), "stop").with("siren", true));
    let metres = max_distance_from_lanes(&mut scene, patrol, order);
    assert!(metres < 0.6, "it was {metres} m from the lane");
}

#[test]
fn a_bus_that_misses_green_after_green_behind_those_in_the_junction_gets_through() {
    // The oncoming cars creep away so slowly that one is always in the junction, and the bus
    // must turn across them.
    let world = "
        road = [
          { name = 'main', points = [[-300, 0], [0, 0], [300, 0]] },
          { name = 'side', points = [[0, 0], [0, 120]] },
        ]
        junction = [{ at = [0, 0], control = 'signals', phases = [{ seconds = 40, permitted = [{ from = 'main' }] }] }]
        restriction.crawl = { outline = [[-60, 1], [-40, 1], [-40, 3], [-60, 3]], speed_kmh = 0.9 }";
    let mut scene = Scene::from_toml(world, false);
    for place in 0..30 {
        let car = scene
            .spawn_vehicle(VehicleSpawn::new("car", at(20. + 8. * place as f32, LANE)).stand_in());
        scene.order(car, drive_to(at(-280., LANE), "stop"));
    }
    let bus = scene.spawn_vehicle(VehicleSpawn::new("bus", at(-250., -LANE)).stand_in());
    scene.order(bus, drive_to(at(LANE, 40.), "stop"));

    scene.drive_for(45);
    assert!(scene.speed(bus) == 0.0 && scene.vehicle(bus).blocker.is_some());
    scene.drive_until(400, |scene| scene.vehicle(bus).pose.position.y > 20.0);
    let is_coming = |it: Vehicle| it.id != bus && it.pose.position.x > 6.0;
    assert!(scene.frame().vehicles().any(is_coming), "the queue had gone by");
}

#[test]
fn a_short_lane_within_a_junction_with_lights_is_left_on_the_green_that_leads_into_it() {
    // The bay leaves the main road and joins the side road, within one junction.
    let world = "
        road = [
          { name = 'main', priority = 5, lanes = [1, 0], points = [[-200, 0], [-12, 0], [0, 0], [200, 0]] },
          { name = 'side', lanes = [1, 0], points = [[0, 100], [0, 0], [0, -12], [0, -200]] },
          { name = 'bay', lanes = [1, 0], smooth = false, points = [[-12, 0], [-13, -22], [0, -12]] },
          { name = 'back', lanes = [1, 0], smooth = false, points = [[0, -200], [-200, -200], [-200, 0]] },
        ]
        junction = [{ at = [0, 0], control = 'signals' }]
        turn = [{ from = 'main', to = 'side', at = [0, 0] }]";
    let mut scene = Scene::from_toml(world, false);
    let orders: Vec<_> = (0..12u8)
        .map(f32::from)
        .map(|place| {
            let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-40. - 7. * place, 0.)));
            scene.order(car, drive_to(at(0., -180. + 8. * place), "stop"))
        })
        .collect();
    // The time limit allows for two green phases, and the turning bay holds two cars.
    assert_eq!(scene.drive_until_finished(orders[11], 160), ARRIVED);
}

#[test]
fn one_who_must_change_lane_waits_for_whoever_is_beside_it() {
    // The turn leaves from the left lane, where a queue stands at a long red.
    let world = "
        road = [
          { name = 'main', lanes = [2, 0], points = [[-200, 0], [0, 0], [100, 0]] },
          { name = 'side', lanes = [1, 0], points = [[0, -100], [0, 0], [0, 100]] },
          { name = 'back', lanes = [1, 0], smooth = false, points = [[0, 100], [-200, 100], [-200, 0]] },
        ]
        junction = [{ at = [0, 0], control = 'signals', phases = [
          { seconds = 90, permitted = [{ from = 'side' }] }, { seconds = 60, permitted = [{ from = 'main' }] }] }]";
    let mut scene = Scene::from_toml(world, false);
    let mut spawn = |model, x, y, goal| {
        let id = scene.spawn_vehicle(VehicleSpawn::new(model, at(x, y)));
        (id, scene.order(id, drive_to(at(0., goal), "stop")))
    };
    let queue: Vec<_> = (0..8u8)
        .map(f32::from)
        .map(|n| spawn("car", -9. - 6.4 * n, LANE, 90. - 7. * n).0)
        .collect();
    let (car, order) = spawn("car", -45., -LANE, 25.);

    scene.drive_for(30);
    let blocker = scene.vehicle(car).blocker.expect("it waits");
    let apart = scene.vehicle(blocker).pose.position - scene.vehicle(car).pose.position;
    assert!(blocker != queue[0] && apart.x.abs() < 5.5, "{apart}");
    assert_eq!(scene.drive_until_finished(order, 150), ARRIVED);
    assert_eq!(scene.frame().totals().gridlocks, 0);
}

#[test]
fn a_car_turns_round_in_a_dead_end_where_a_bus_goes_the_long_way() {
    let world = "road = [
        { name = 'main', points = [[-100, 0], [0, 0], [60, 0], [1200, 0]] },
        { name = 'close', points = [[60, 0], [60, 60]] },
        { name = 'loop', lanes = [1, 0], smooth = false, points = [[1200, 0], [1240, -40], [1280, 0], [1240, 40], [1200, 0]] }]";
    let farthest = ["car", "bus"].map(|model| {
        let mut scene = Scene::from_toml(world, false);
        let id = scene.spawn_vehicle(VehicleSpawn::new(model, at(0., -LANE)));
        let order = scene.order(id, drive_to(at(-50., LANE), "stop"));
        let mut farthest = 0.0_f32;
        scene.drive_until(400, |scene| {
            farthest = farthest.max(scene.vehicle(id).pose.position.x);
            !scene.results(order).is_empty()
        });
        assert_eq!(scene.results(order), [ARRIVED]);
        farthest
    });
    assert!(farthest[0] < 70.0 && farthest[1] > 1200.0, "{farthest:?}");
}
