//! Traffic keeps flowing past closures, crowds and abandoned cars, and lights follow the demand.

use crate::street_scene::NO_PARKING;
use std::collections::BTreeMap;

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at, seconds},
    street_scene::{LANE, blocks, drive_to},
};

/// Two districts of two blocks each, to the west and the east of a bridge at the origin.
fn two_districts() -> WorldBuilder {
    let district = |side: i32| {
        let [near, far] = [60 * side, 180 * side];
        format!(
            "{{ name = 'inner {side}', points = [[{near}, -90], [{near}, 0], [{near}, 90]] }},
            {{ name = 'outer {side}', points = [[{far}, -90], [{far}, 0], [{far}, 90]] }},
            {{ name = 'south {side}', points = [[{near}, -90], [{far}, -90]] }},
            {{ name = 'middle {side}', points = [[{near}, 0], [{far}, 0]] }},
            {{ name = 'north {side}', points = [[{near}, 90], [{far}, 90]] }}"
        )
    };
    let text = format!(
        "ecology.radius = 0\ntiers.near = 400
        road = [{{ name = 'bridge', points = [[-60, 0], [60, 0]] }}, {}, {}]",
        district(-1),
        district(1)
    );
    WorldBuilder::new().toml(&text).unwrap()
}

#[test]
fn each_part_of_a_network_that_a_closure_splits_goes_on_circulating() {
    let mut scene = Scene::with_observer(two_districts().vehicles(16));
    scene.drive_for(40);
    let outline = vec![at(-5., -9.), at(5., -9.), at(5., 9.), at(-5., 9.)];
    scene.send(Command::Restrict { name: "bridge".into(), outline, speed_kmh: 0.0 });
    scene.drive_for(120);

    // For each vehicle, whether it is in the east, and the metres that it has driven.
    let mut journeys = BTreeMap::new();
    let end = scene.now() + seconds(90);
    scene.drive_until(91, |scene| {
        for car in scene.frame().vehicles() {
            let is_east = car.pose.position.x > 0.0;
            let journey = journeys.entry(car.id).or_insert((is_east, 0.0));
            assert_eq!(journey.0, is_east, "it has crossed the bridge: {car:?}");
            journey.1 += car.pose.velocity.length() / 10.0;
        }
        scene.now() >= end
    });
    assert!(journeys.values().all(|it| it.1 > 150.0), "{journeys:?}");
    let in_the_east = journeys.values().filter(|it| it.0).count();
    assert!((1..16).contains(&in_the_east), "{journeys:?}");
    assert_eq!((journeys.len(), scene.totals().rescues), (16, 0));
}

#[test]
fn traffic_that_is_cut_off_in_a_street_with_no_loop_goes_up_and_down_it() {
    let mut scene = Scene::with_observer(blocks(NO_PARKING).vehicles(30));
    scene.drive_for(60);
    let outline = vec![at(60., -200.), at(70., -200.), at(70., 200.), at(60., 200.)];
    scene.send(Command::Restrict { name: "cut".into(), outline, speed_kmh: 0.0 });
    scene.drive_for(150);

    let mut metres = BTreeMap::<_, f32>::new();
    let end = scene.now() + seconds(150);
    scene.drive_until(151, |scene| {
        for car in scene.frame().vehicles().filter(|it| it.pose.position.x > 70.0) {
            *metres.entry(car.id).or_default() += car.pose.velocity.length() / 10.0;
        }
        scene.now() >= end
    });
    assert!(!metres.is_empty() && metres.values().all(|&it| it > 100.0), "{metres:?}");
    assert!(scene.frame().vehicles().all(|it| scene.restarts(it.id).is_empty()));
}

#[test]
fn a_far_vehicle_that_sleeps_stops_for_whatever_appears_on_its_lane() {
    for (is_a_block, ticks) in [true, false].into_iter().flat_map(|it| [(it, 600), (it, 650)]) {
        let street = "road = [{ name = 'street', points = [[-600, 0], [600, 0]] }]";
        let mut scene = Scene::from_toml(street, false);
        scene.observe(at(0., 3000.));
        let car = scene.car_at(-500.);
        scene.order(car, drive_to(at(550., -LANE), "stop"));
        scene.run(ticks);
        assert!(scene.vehicle(car).tier > Tier::Mid && scene.speed(car) > 10.0);

        let x = scene.vehicle(car).pose.position.x + 30.0;
        match is_a_block {
            true => scene.block("works", [x, -7., x + 1., 7.]),
            false => _ = scene.car_at(x + 2.0),
        }
        let end = scene.now() + seconds(6);
        scene.drive_until(7, |scene| {
            let position = scene.vehicle(car).pose.position;
            assert!(position.distance(at(x, -LANE)) > 2.0, "it has reached {position}");
            scene.now() >= end
        });
    }
}

#[test]
fn a_car_that_is_slanted_against_another_backs_straight_out() {
    let mut scene = Scene::streets("");
    scene.spawn_vehicle(VehicleSpawn::new("car", at(-81.54, -LANE)).heading(0.0));
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-79.04, 0.95)).heading(-2.82));
    let order = scene.order(car, drive_to(at(-150. - LANE, -60.), "stop"));

    assert_eq!(scene.drive_until_finished(order, 90), ARRIVED);
}

#[test]
fn walkers_and_vehicles_take_turns_at_a_busy_zebra() {
    let mut scene = Scene::from_toml(
        "road = [{ name = 'street', points = [[-150, 0], [150, 0]] }]
        way = [{ width = 3, points = [[0, -20], [0, 20]] }]
        tiers.near = 400",
        true,
    );
    let mut drives = Vec::new();
    let mut walks = Vec::new();
    for second in 0..150 {
        let from = at([-0.7, 0.7][second % 2], [-14., 14.][second % 2]);
        let walker = scene.idler_at(from);
        walks.push((walker, scene.order(walker, go_to(at(from.x, -from.y))), second));
        if second == 12 {
            for place in [0., 10., 20.] {
                let car = scene.car_at(-50. - place);
                drives.push(scene.order(car, drive_to(at(90. - place, -LANE), "stop")));
            }
        }
        scene.drive_for(1);
        for (walker, walk, began) in std::mem::take(&mut walks) {
            if scene.results(walk) == [ARRIVED] {
                scene.despawn(walker);
            } else {
                assert!(second - began < 60, "it is still walking: {:?}", scene.person(walker));
                walks.push((walker, walk, began));
            }
        }
    }

    let results: Vec<_> = drives.iter().flat_map(|&drive| scene.results(drive)).collect();
    assert_eq!(results, [ARRIVED; 3]);
    assert_eq!(scene.pick_events(|it| matches!(it, EventKind::Hurt { .. }).then_some(())), []);
}

#[test]
fn at_least_half_the_flow_goes_on_past_a_car_that_was_left_in_a_junctions_corner() {
    let [usual, obstructed] = [false, true].map(|is_obstructed| {
        let mut scene = Scene::with_observer(blocks(""));
        if is_obstructed {
            let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-60., -LANE)).hosted());
            scene.send(PoseReport::new(car, at(-3., -3.)).heading(-0.8).velocity(Vec3::ZERO));
            scene.run(2);
            scene.send(Command::ReturnBody { agent: car.into() });
        }
        scene.send(Command::SetVehicles { count: 24 });
        scene.send(Command::Fill {});
        scene.drive_for(120);
        let before = scene.totals().trips_driven;
        scene.drive_for(180);
        let is_in_the_corner = |it: Vehicle| it.pose.position.distance(at(-3., -3.)) < 0.5;
        assert!(!is_obstructed || scene.frame().vehicles().any(is_in_the_corner));
        scene.totals().trips_driven - before
    });
    assert!(usual >= 40 && 2 * obstructed >= usual, "{obstructed} trips in place of {usual}");
}

#[test]
fn a_car_backs_into_the_one_free_bay_in_a_row() {
    let mut scene = Scene::streets("");
    let row: Vec<_> = (0..7)
        .map(|bay| at(45. + 6. * bay as f32, -4.))
        .map(|near| scene.spawn_vehicle(VehicleSpawn::new("car", near).parked()))
        .collect();
    let car = scene.car_at(-30.);
    scene.run(2);
    let bay = scene.vehicle(row[3]).pose.position;
    scene.despawn(row[3]);

    let order = scene.order(car, drive_to(bay, "park"));
    let mut metres_in_reverse = 0.0;
    scene.drive_until(70, |scene| {
        metres_in_reverse += (-scene.vehicle(car).pose.velocity.x).max(0.0) / 10.0;
        !scene.results(order).is_empty()
    });
    let parked = scene.vehicle(car);
    assert_eq!((scene.results(order), parked.route), (vec![ARRIVED.into()], RouteState::Parked));
    assert!(
        parked.pose.position.distance(bay) < 0.4 && parked.pose.heading.abs() < 0.1,
        "{parked:?}"
    );
    assert!(metres_in_reverse > 4.0, "{metres_in_reverse}");
}

#[test]
fn an_unused_green_ends_early_for_a_car_that_waits_at_the_red() {
    let [unasked, asked] = [false, true].map(|has_car| {
        let mut scene = Scene::streets("junction = [{ at = [0, 0], control = 'signals' }]");
        let junction = scene.world.roads().junctions().position(|it| it.position.length() < 1.0);
        let signal = |scene: &Scene| scene.frame().signal(junction.unwrap()).unwrap();
        scene.run_until_true(seconds(90), |scene| matches!(signal(scene), (0, 24.0..)));
        if has_car {
            let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(LANE, -30.)));
            scene.order(car, drive_to(at(LANE, 80.), "stop"));
        }
        scene.run_until_true(seconds(30), |scene| signal(scene).1 < 0.0) as f32 / 30.0
    });
    // The green lasts `signals.green` by itself, and never less than 7 s.
    assert!((24.0..25.5).contains(&unasked) && (6.0..12.0).contains(&asked), "{unasked} {asked}");
}

#[test]
fn a_stand_in_with_no_road_to_drive_on_says_why_it_stands() {
    let mut scene = Scene::plaza();
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(0., 40.)).stand_in());
    scene.drive_for(2);
    assert_eq!(scene.vehicle(car).stop_reason, Some(StopReason::NoRoute));
}

#[test]
fn a_stand_in_that_is_hemmed_in_beside_a_road_gives_up_and_says_why_it_stands() {
    let mut scene = Scene::streets("");
    // The cars leave open the straight line to the road, but no room to turn towards it.
    for [x, y] in [[-4.5, 0.], [4.5, 0.], [-1., -1.9], [-1., 1.9]] {
        scene.spawn_vehicle(VehicleSpawn::new("car", at(x - 100., y + 12.)).hosted());
    }
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-100., 12.)).stand_in());
    scene.drive_for(5);
    assert_eq!(scene.vehicle(car).stop_reason, None);
    scene.run_until_true(seconds(120), |scene| {
        scene.vehicle(car).stop_reason == Some(StopReason::NoRoute)
    });
}

#[test]
fn a_drive_ends_at_its_place_although_the_road_there_was_closed_for_a_moment() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-130.);
    let goal = at(75., -LANE);
    let order = scene.order(car, drive_to(goal, "stop"));
    scene.drive_for(2);
    let outline = vec![at(70., -9.), at(80., -9.), at(80., 9.), at(70., 9.)];
    scene.send(Command::Restrict { name: "works".into(), outline, speed_kmh: 0.0 });
    scene.drive_for(2);
    scene.send(Command::Unrestrict { name: "works".into() });
    assert_eq!(scene.drive_until_finished(order, 90), ARRIVED);
    assert!(scene.vehicle(car).pose.position.distance(goal) < 2.0);
}

#[test]
fn far_vehicles_make_as_many_trips_as_near_ones() {
    let tiers = ["tiers = { near = 2000, mid = 2000 }", "tiers = { near = 0, mid = 0 }"];
    let [near, far] = tiers.map(|tiers| {
        let mut scene = Scene::with_observer(blocks(tiers));
        scene.send(Command::SetVehicles { count: 24 });
        scene.send(Command::Fill {});
        scene.drive_for(600);
        scene.totals().trips_driven as f32
    });
    assert!(near > 150.0 && (far / near - 1.0).abs() < 0.15, "{near} near, {far} far");
}
