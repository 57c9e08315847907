//! Driving: who has authority over a vehicle, manoeuvres, pursuit tactics, and vehicles that the
//! host moves.

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at, rectangle, seconds},
    street_scene::{LANE, blocks, drive_to},
};

const DONE: &str = "succeeded (done)";

fn manoeuvre(name: &str) -> TaskSpec {
    drive().with("manoeuvre", name)
}

#[test]
fn a_script_outranks_the_driver_and_the_host_both() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let driver = scene.board(car, 0);
    let own = scene.order(driver, drive_to(at(100., -LANE), "stop"));
    scene.drive_for(3);
    assert!(scene.vehicle(car).authority == Authority::Driver && scene.speed(car) > 3.0);

    let script = scene.order(car, drive());
    scene.send(Command::TakeWheel { vehicle: car.into(), taken: true });
    scene.drive_for(5);
    assert_eq!((scene.vehicle(car).authority, scene.speed(car)), (Authority::Host, 0.0));
    scene.send(Command::TakeWheel { vehicle: car.into(), taken: false });
    scene.drive_for(1);
    assert_eq!(scene.vehicle(car).authority, Authority::Script);

    scene.send(Command::cancel(car));
    assert_eq!(scene.drive_until_finished(own, 60), ARRIVED);
    assert_eq!(scene.results(script), ["cancelled (cancelled)"]);
    assert_eq!(scene.vehicle(car).stop_reason, Some(StopReason::NoOrder));
}

#[test]
fn a_restarted_vehicle_keeps_its_occupants_and_drives_on() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let [driver, passenger] = [0, 2].map(|seat| scene.board(car, seat));
    let order = scene.order(driver, drive_to(at(100., -LANE), "stop"));
    scene.drive_for(4);
    scene.fault(car, FaultSite::Now, 3);
    scene.fault(passenger, FaultSite::Now, 1);
    scene.drive_for(4);
    scene.send(Command::FaultRegion { position: at(-130., -LANE), phase: Phase::Move });
    assert_eq!(scene.drive_until_finished(order, 40), ARRIVED);
    assert!(scene.restarts(car).len() >= 2 && scene.restarts(passenger).len() == 1);
    assert_eq!(scene.vehicle(car).seats, [Some(driver), None, Some(passenger), None]);
}

#[test]
fn a_car_pulls_over_parks_and_pulls_out_again() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let _neighbour = scene.spawn_vehicle(VehicleSpawn::new("van", at(60., -4.)).parked());
    let order = scene.order(car, drive_to(at(-70., -8.), "pull_over"));
    assert_eq!(scene.drive_until_finished(order, 25), ARRIVED);
    assert!(scene.vehicle(car).pose.position.distance(at(-70., -2.3)) < 0.7);

    let order = scene.order(car, drive_to(at(60., -12.), "park"));
    assert_eq!(scene.drive_until_finished(order, 40), ARRIVED);
    let parked = scene.vehicle(car);
    assert!(
        parked.route == RouteState::Parked
            && (parked.pose.position.y + 4.2).abs() < 0.3
            && parked.pose.heading.abs() < 0.2,
        "{parked:?}"
    );

    let order = scene.order(car, drive_to(at(130., -LANE), "stop"));
    assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    let nowhere = scene.order(car, drive_to(at(0., 400.), "park"));
    assert_eq!(scene.drive_until_finished(nowhere, 1), "failed (no_parking)");
}

#[test]
fn a_three_point_turn_backs_up_and_stays_on_the_road() {
    let mut scene = Scene::streets("");
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(LANE, 60.)));
    let order = scene.order(car, manoeuvre("turn_round"));
    let mut has_reversed = false;
    scene.drive_until(60, |scene| {
        let vehicle = scene.vehicle(car);
        has_reversed |=
            vehicle.preview.speed < -0.5 && vehicle.avoidance == AvoidanceState::ThreePointTurn;
        assert!(vehicle.pose.position.x.abs() < 3.2, "{vehicle:?}");
        !scene.results(order).is_empty()
    });
    assert!(
        has_reversed
            && scene.results(order) == [DONE]
            && scene.vehicle(car).pose.heading.sin() < -0.8
    );
    let order = scene.order(car, drive_to(at(-LANE, -60.), "stop"));
    assert_eq!(scene.drive_until_finished(order, 40), ARRIVED);
}

#[test]
fn a_timed_action_writes_the_controls_and_holds_its_tier() {
    let mut scene = Scene::streets("tiers = { near = 40, mid = 60 }");
    let car = scene.car_at(-30.);
    scene.drive_for(1);
    let order = scene.order(car, manoeuvre("burnout").with("seconds", 3));
    scene.run(3);
    scene.observe(at(140., 140.));
    scene.drive_for(2);
    let vehicle = scene.vehicle(car);
    assert_eq!(
        (vehicle.route, vehicle.controls.throttle, scene.speed(car), vehicle.tier),
        (RouteState::Burnout, 1.0, 0.0, Tier::Near)
    );
    assert_eq!(scene.drive_until_finished(order, 2), DONE);
    scene.drive_for(1);
    assert_eq!(scene.vehicle(car).tier, Tier::Far);
    let order = scene.order(car, manoeuvre("reverse").with("seconds", 3));
    assert!(
        scene.drive_until_finished(order, 5) == DONE && scene.vehicle(car).pose.position.x < -34.0
    );
}

#[test]
fn a_car_revs_where_it_stands_and_brakes_to_a_halt_when_told() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let order = scene.order(car, manoeuvre("rev").with("seconds", 2));
    scene.drive_for(1);
    let Vehicle { route, controls, .. } = scene.vehicle(car);
    assert!(route == RouteState::RevEngine && controls.throttle > 0.0 && controls.handbrake);
    assert!(scene.drive_until_finished(order, 2) == DONE && scene.speed(car) == 0.0);

    scene.order(car, drive_to(at(100., -LANE), "stop"));
    scene.drive_until(10, |scene| scene.speed(car) > 8.0);
    scene.order(car, manoeuvre("brake").with("seconds", 4));
    scene.drive_for(2);
    assert_eq!(
        (scene.vehicle(car).avoidance, scene.speed(car)),
        (AvoidanceState::TemporarilyBrake, 0.0)
    );
}

#[test]
fn a_parked_car_waits_for_a_gap_before_it_pulls_out() {
    let mut scene = Scene::streets("");
    let parked = scene.spawn_vehicle(VehicleSpawn::new("car", at(-60., -4.)).parked());
    let passing = scene.car_at(-130.);
    scene.order(passing, drive_to(at(130., -LANE), "stop"));
    let x = |scene: &Scene, id| scene.vehicle(id).pose.position.x;
    scene.drive_until(20, |scene| x(scene, passing) > x(scene, parked) - 15.0);
    let order = scene.order(parked, drive_to(at(60., -LANE), "stop"));
    scene.drive_until(2, |scene| scene.vehicle(parked).route == RouteState::WaitBeforeMovingAgain);
    assert_eq!(scene.drive_until_finished(order, 40), ARRIVED);
    assert!(x(&scene, passing) > x(&scene, parked));
}

#[test]
fn a_car_leaves_the_road_for_a_target_behind_a_building_and_finds_its_way_back() {
    let yard = rectangle([20., 4., 120., 80.], 0.);
    let shed = rectangle([55., 22., 75., 30.], 0.);
    let mut scene = Scene::streets(&format!(
        "area = [{{ {yard} }}]\nbuilding = [{{ name = 'shed', height = 4, {shed} }}]"
    ));
    let car = scene.car_at(20.);
    let mut states = Vec::new();
    for task in [drive_to(at(66., 45.), "off_road"), drive_to(at(-60., LANE), "stop")] {
        let target = serde_json::from_value(task.parameters()["to"].clone()).unwrap();
        let order = scene.order(car, task);
        scene.drive_until(150, |scene| {
            states.push(scene.vehicle(car).route);
            !scene.results(order).is_empty()
        });
        assert_eq!(scene.results(order), [ARRIVED]);
        assert!(scene.vehicle(car).pose.position.distance(target) < 3.0);
    }
    assert!(
        [RouteState::GoToNavmesh, RouteState::GoToStraightLine, RouteState::GetToRoad]
            .iter()
            .all(|it| states.contains(it))
    );
}

#[test]
fn the_chase_ends_in_containment() {
    let (story, frame) = crate::chase::play().unwrap();
    let beats: Vec<_> = story.iter().map(|line| &line[9..]).collect();
    assert_eq!(
        beats,
        [
            "the robber takes the wheel",
            "the patrol's tactic is Follow",
            "the patrol's tactic is Contain",
            "the pursuit succeeded (contained)"
        ]
    );
    let [van, patrol] =
        ["getaway", "patrol"].map(|name| frame.vehicle(frame.find(name).unwrap()).unwrap());
    assert!(
        van.blocker == Some(patrol.id) && patrol.siren && van.pose.velocity.length() < 0.3,
        "{van:?}"
    );
}

#[test]
fn only_the_police_ram_and_only_the_most_wanted() {
    for (model, wanted, pursuit) in
        [("police", 0, Pursuit::Cruise), ("car", 5, Pursuit::Follow), ("police", 5, Pursuit::Ram)]
    {
        let mut scene = Scene::streets("");
        let target = scene.car_at(-110.);
        let pursuer = scene.spawn_vehicle(VehicleSpawn::new(model, at(-130., -LANE)));
        scene.order(target, drive_to(at(130., -LANE), "stop").with("haste", 1.05));
        scene.drive_for(2);
        scene.order(pursuer, drive().with("pursue", target).with("wanted", wanted));
        scene.drive_for(1);
        assert_eq!(scene.vehicle(pursuer).pursuit, Some(pursuit));
        scene.drive_for(12);
        let collisions = scene
            .events_of(pursuer, |kind| matches!(kind, EventKind::Collided { .. }).then_some(()));
        assert_eq!(!collisions.is_empty(), pursuit == Pursuit::Ram);
    }
}

#[test]
fn a_car_drives_alongside_another_until_that_is_gone() {
    let mut scene = Scene::streets("");
    let leader = scene.car_at(-120.);
    let escort = scene.car_at(-135.);
    scene.order(leader, drive_to(at(130., -LANE), "stop").with("haste", 0.6));
    let order = scene.order(escort, drive().with("alongside", leader));
    scene.drive_for(14);
    let apart = scene.vehicle(escort).pose.position - scene.vehicle(leader).pose.position;
    assert!(apart.distance(at(0., 3.2)) < 1.5, "{apart}");
    scene.despawn(leader);
    assert_eq!(scene.drive_until_finished(order, 1), "failed (target_lost)");
}

#[test]
fn the_players_car_is_heeded_by_traffic_and_knocks_down_whom_it_strikes() {
    let mut scene = Scene::streets("response.'Stimulus.Hazard'.chance = 0");
    let own = scene.spawn_vehicle(VehicleSpawn::new("car", at(-100., -LANE)).hosted());
    let player = scene.player_at(at(-100., 0.));
    let victim = scene.idler_at(at(-70., -LANE));
    let follower = scene.car_at(-125.);
    let order = scene.order(player, enter_vehicle(own, 0));
    assert_eq!(scene.run_until_finished(order, seconds(3)), "succeeded (entered)");
    scene.order(follower, drive_to(at(100., -LANE), "stop"));
    for tick in 0..130 {
        scene.send(PoseReport::new(own, at(-100. + tick as f32 * 0.3, -LANE)));
        scene.run(1);
    }
    assert_eq!(scene.vehicle(own).authority, Authority::Host);
    assert!(scene.position(player).distance(scene.vehicle(own).pose.position) < 1.0);
    assert!(scene.tasks(victim).contains(&"hit") && scene.person(victim).vitals.health() < 0.7);
    assert_eq!(
        scene.events_of(victim, |kind| if let EventKind::Hurt { attacker, .. } = kind {
            *attacker
        } else {
            None
        })[0],
        player
    );
    scene.despawn(victim);
    scene.drive_until(40, |scene| scene.vehicle(follower).pose.position.x > -40.0);
}

#[test]
fn a_resident_drives_to_work_and_parks() {
    let [home, office] = [-130., 120.].map(|x| rectangle([x, 8., x + 10., 18.], 0.));
    let world = format!("task.routine = {{ drives = 1, drive_beyond = 100 }}
        building = [{{ name = 'house', height = 4, {home}, doors = [[-125, 7]] }}, {{ name = 'office', height = 4, {office}, doors = [[125, 7]] }}]
        routine.job.blocks = [{{ id = 'all', start = '00:00', end = '00:00', activity = 'rest', location = 'office' }}]");
    let mut scene = Scene::with_observer(blocks(&world).vehicles(2));
    scene.observe(at(0., 150.));
    let resident = scene.spawn(Spawn::at(at(-125., 6.5)).routine("job").home("house"));
    scene.drive_until(60, |scene| {
        scene.frame().person(resident).is_some_and(|it| it.task == "drive")
    });
    let car = scene.person(resident).aboard.unwrap().vehicle;
    scene.drive_until(200, |scene| scene.person(resident).inside.as_deref() == Some("office"));
    assert!(
        scene.vehicle(car).route == RouteState::Parked
            && scene.vehicle(car).pose.position.x > 100.0
    );
    assert_eq!(scene.exits(resident, "go_by_car"), [ARRIVED]);
}

#[test]
fn a_gathering_brings_its_vehicle() {
    let place = "ecology.radius = 300
        scenario.works = { tag = 'Scenario.Works', stay = [60, 60], gathering.members = [2, 2], vehicle = 'van' }
        place = [{ name = 'hole', kind = 'works', at = [90, 6.5], seats = 2 }]";
    let mut scene = Scene::with_observer(blocks(place).people(4));
    scene.run_until_true(seconds(5), |scene| scene.frame().vehicles().len() == 1);
    let van = scene.frame().vehicles().next().unwrap();
    assert!(
        &*van.model == "van"
            && van.route == RouteState::Parked
            && van.pose.position.distance(at(90., 4.)) < 12.0
    );
}

#[test]
fn unsound_drives_and_handling_are_refused_by_name() {
    let mut scene = Scene::streets("vehicle.wreck = { length = 4, width = 2, seats = 2 }");
    let wreck = scene.spawn_vehicle(VehicleSpawn::new("wreck", at(-60., -LANE)));
    let order = scene.order(wreck, drive());
    assert_eq!(scene.drive_until_finished(order, 1), "failed (incomplete_handling)");
    assert_eq!(
        scene.send_and_finish(VehicleSpawn::new("car", at(-59., -LANE))),
        "failed (no_room)"
    );
    assert_eq!(
        scene.send_and_finish(Command::order(wreck, Channel::Primary, go_to(Vec3::ZERO))),
        "failed (not_a_person)"
    );
    assert!(scene.check_error(VehicleSpawn::new("cart", Vec3::ZERO)).contains("`car`"));
    assert!(
        scene
            .check_error(Command::order(wreck, Channel::Primary, drive().with("end", "park")))
            .contains("`end` goes with `to`")
    );
    let problem = |text| blocks(text).build().unwrap_err().to_string();
    assert!(
        problem("vehicle.car.wheelbase = 9").contains("vehicle.car.wheelbase")
            && problem("vehicle.car.mass = 0").contains("cannot be driven")
    );
}

#[test]
fn a_vehicle_in_quarantine_still_takes_a_cancellation_and_the_return_of_its_wheel() {
    let mut scene = Scene::streets("restart.agent = { limit = 0, quarantine = 2 }");
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-120., -LANE)).stand_in());
    let order = scene.order(car, drive_to(at(100., -LANE), "stop"));
    let wheel = |taken| Command::TakeWheel { vehicle: car.into(), taken };
    scene.send_and_finish(wheel(true));
    scene.fault(car, FaultSite::Now, 1);
    scene.run(2);

    let results =
        [wheel(false), Command::cancel(car)].map(|command| scene.send_and_finish(command));

    assert_eq!(results, ["succeeded (done)"; 2]);
    assert_eq!(scene.results(order), ["cancelled (cancelled)"]);
    scene.drive_until(5, |scene| scene.speed(car) > 1.0);
}

#[test]
fn a_drive_that_is_called_off_as_its_vehicle_fails_is_over() {
    for settings in ["", "restart.agent = { limit = 0, quarantine = 2 }"] {
        let mut scene = Scene::streets(settings);
        let (car, driver) = scene.cruise_for(3);
        scene.fault(car, if settings.is_empty() { FaultSite::Message } else { FaultSite::Now }, 1);
        scene.order(driver, TaskSpec::named("idle"));
        scene.drive_for(8);
        assert_eq!(scene.restarts(car).len(), 1);
        assert_eq!(
            (scene.speed(car), scene.vehicle(car).stop_reason),
            (0.0, Some(StopReason::NoOrder))
        );
    }
}

#[test]
fn a_vehicle_in_quarantine_pulls_up_and_shows_the_seat_that_is_left() {
    let mut scene = Scene::streets("restart.agent = { limit = 0, quarantine = 20 }");
    let (car, driver) = scene.cruise_for(4);
    scene.fault(car, FaultSite::Now, 1);
    scene.drive_until(6, |scene| scene.speed(car) == 0.0);
    scene.despawn(driver);
    scene.run(5);
    let car = scene.vehicle(car);
    assert_eq!(
        (car.stop_reason, car.authority, car.seats[0]),
        (Some(StopReason::Recovering), Authority::Nobody, None)
    );
}

#[test]
fn a_three_point_turn_keeps_clear_of_someone_on_foot() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-100.);
    let person = scene.idler_at(at(-96.5, 0.));
    let order = scene.order(car, manoeuvre("turn_round"));
    scene.drive_until(60, |scene| {
        let car = scene.vehicle(car);
        let apart = (scene.position(person) - car.pose.position).truncate();
        let apart = Vec2::from_angle(-car.pose.heading).rotate(apart).abs();
        assert!(apart.x > 2.2 || apart.y > 0.9, "it is under the car: {apart}");
        !scene.results(order).is_empty()
    });
    assert_eq!(scene.results(order), ["succeeded (done)"]);
}

#[test]
fn a_stop_is_held_for_its_seconds() {
    let mut scene = Scene::streets("");
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-120., -LANE)).stand_in());
    let order = scene.order(car, manoeuvre("stop").with("seconds", 5));
    scene.drive_for(4);
    assert_eq!((scene.speed(car), scene.results(order).len()), (0.0, 0));
    assert_eq!(scene.drive_until_finished(order, 2), "succeeded (done)");
}

#[test]
fn the_players_car_collides_once_with_one_that_it_is_driven_into() {
    let mut scene = Scene::streets("");
    let own = scene.spawn_vehicle(VehicleSpawn::new("car", at(-100., -LANE)).hosted());
    let other = scene.car_at(-80.);
    for tick in 0..80 {
        scene.send(PoseReport::new(own, at(-100. + tick as f32 * 0.4, -LANE)));
        scene.run(1);
    }
    let struck = scene.events_of(own, |kind| match *kind {
        EventKind::Collided { other, .. } => Some(other),
        _ => None,
    });
    assert_eq!(struck, [other]);
}
