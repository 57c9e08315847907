//! What vehicles do when something blocks their way permanently.

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at, rectangle},
    street_scene::{LANE, blocks, drive_to},
};

#[test]
fn cars_go_round_one_that_was_left_at_a_junction() {
    let mut scene = Scene::streets("traffic.squeeze_after = 4");
    let [_, first, second] = [-10., -50., -60.].map(|x| scene.car_at(x));
    let orders = [(first, 90.), (second, 70.)]
        .map(|(car, y)| scene.order(car, drive_to(at(LANE, y), "stop")));

    assert_eq!(orders.map(|order| scene.drive_until_finished(order, 150)), [ARRIVED; 2]);
    for car in [first, second] {
        let is_passing = |kind: &EventKind| match kind {
            EventKind::Remedied { remedy, .. } => Some(*remedy == Remedy::LaneChange),
            _ => None,
        };
        let remedies = scene.events_of(car, is_passing);
        assert!(!remedies.is_empty() && !remedies.contains(&false), "{:?}", scene.remedies());
    }
}

#[test]
fn a_car_takes_another_way_out_of_a_junction_whose_exit_is_blocked() {
    let mut scene = Scene::streets("traffic.squeeze_after = 4");
    scene.spawn_vehicle(VehicleSpawn::new("van", at(15., 0.)).heading(1.57));
    let car = scene.car_at(-40.);
    let order = scene.order(car, drive_to(at(150. + LANE, 70.), "stop"));

    // It leaves by another road, without ever standing in the junction.
    scene.drive_until(60, |scene| {
        let position = scene.vehicle(car).pose.position;
        assert!(position.length() > 8.0 || scene.speed(car) > 0.0, "it stands at {position}");
        position.y.abs() > 30.0
    });
    assert_eq!(scene.drive_until_finished(order, 200), ARRIVED);
}

#[test]
fn with_no_way_back_a_drive_fails_as_stuck_and_passing_traffic_is_removed() {
    let ring = "lane = [
        { name = 'out', points = [[-200, 0], [200, 0]], next = ['back'] },
        { name = 'back', points = [[200, 40], [-200, 40]], next = ['out'] }]
        way = [{ width = 2, points = [[-80, -9], [90, -9]] }]
        traffic = { remove_after = 30, vehicles = 1 }";
    let mut scene = Scene::from_toml(ring, false);
    let [_, car] = [190., 170.].map(|x| scene.spawn_vehicle(VehicleSpawn::new("car", at(x, 0.))));
    let order = scene.order(car, drive_to(at(0., 40.), "stop"));

    assert_eq!(scene.drive_until_finished(order, 60), "failed (stuck)");
    scene.drive_until(150, |scene| scene.remedies() == [Remedy::Removal]);
    assert_eq!(scene.totals().rescues, 1);
}

#[test]
fn a_car_goes_round_someone_who_stays_in_the_road() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-125.);
    let player = scene.player_at(at(-85., -LANE));
    let order = scene.order(car, drive_to(at(-30., -LANE), "stop"));

    assert_eq!(scene.drive_until_finished(order, 45), ARRIVED);
    assert_eq!(
        (scene.remedies(), scene.person(player).vitals.harm),
        (vec![Remedy::LaneChange], 0.0)
    );
}

#[test]
fn a_car_in_a_queue_still_waits_for_the_one_ahead_when_someone_steps_between_them() {
    let mut scene = Scene::streets("");
    let [ahead, car] = [-10., -50.].map(|x| scene.car_at(x));
    scene.order(car, drive_to(at(LANE, 90.), "stop"));
    scene.drive_until(30, |scene| scene.vehicle(car).blocker == Some(ahead));
    let [front, back] = [ahead, car].map(|it| scene.vehicle(it).pose.position);
    scene.player_at(front.midpoint(back));

    scene.drive_until(3, |scene| scene.vehicle(car).avoidance == AvoidanceState::WaitForPedestrian);
    assert_eq!(scene.vehicle(car).blocker, Some(ahead));
}

#[test]
fn no_vehicle_drives_through_a_block() {
    let mut scene = Scene::streets("traffic.squeeze_after = 4");
    let car = scene.car_at(-120.);
    scene.block("works", [-80., -7., -79.8, 7.]);
    let order = scene.order(car, drive_to(at(LANE, 60.), "stop"));

    scene.drive_until(120, |scene| {
        assert!(scene.vehicle(car).pose.position.distance(at(-80., -LANE)) > 2.0);
        !scene.results(order).is_empty()
    });
    assert_eq!(scene.results(order), [ARRIVED]);
}

#[test]
fn a_parking_space_that_something_stands_in_is_passed_over() {
    let parked = |taken: Option<Pose>| {
        let mut scene = Scene::streets("");
        let car = scene.car_at(-130.);
        taken.inspect(|it| _ = scene.spawn_vehicle(VehicleSpawn::new("car", it.position).hosted()));
        let order = scene.order(car, drive_to(at(-70., -5.), "park"));
        assert_eq!(scene.drive_until_finished(order, 120), ARRIVED);
        scene.vehicle(car).pose
    };
    let first = parked(None);
    assert!(parked(Some(first)).position.distance(first.position) > 4.0);
}

#[test]
fn a_leisurely_driver_gets_going_and_a_swerve_ends_straight() {
    let mut scene = Scene::streets("");
    let slow = scene.car_at(20.);
    let quick = scene.car_at(-140.);
    scene.order(slow, drive().with("haste", 0.3));
    scene.order(quick, drive_to(at(-20., -LANE), "stop"));
    scene.drive_for(6);
    let swerve = scene.order(quick, drive().with("manoeuvre", "swerve").with("seconds", 2));

    assert_eq!(scene.drive_until_finished(swerve, 3), "succeeded (done)");
    let pose = scene.vehicle(quick).pose;
    assert!(pose.heading.abs() < 0.05 && (pose.position.y + LANE + 2.0).abs() < 0.4, "{pose:?}");
    assert!(scene.speed(slow) > 1.0);
}

#[test]
fn the_police_leave_the_road_for_someone_on_foot_and_contain_only_one_who_stands() {
    let mut scene = Scene::with_observer(blocks(
        "area = [{ outline = [[-140, 8], [-10, 8], [-10, 140], [-140, 140]] }]",
    ));
    let police = scene.spawn_vehicle(VehicleSpawn::new("police", at(-130., -LANE)));
    let suspect = scene.idler_at(at(-75., 55.));
    let walk = scene.order(suspect, go_to(at(-75., 100.)));
    let order = scene.order(police, drive().with("pursue", suspect).with("wanted", 3));

    assert_eq!(scene.drive_until_finished(order, 120), "succeeded (contained)");
    assert_eq!(scene.results(walk), [ARRIVED]);
}

#[test]
fn a_car_goes_round_an_object_in_its_lane_and_through_a_gateway() {
    let skip = "outline = [[-82, -2.8], [-78, -2.8], [-78, -0.8], [-82, -0.8]]";
    let wall = "outline = [[-80, -3], [-80, 3]], thickness = 0.3";
    for (obstacle, is_heeded) in [(skip, true), (wall, false)] {
        let mut scene = Scene::streets(&format!("obstacle = [{{ {obstacle}, height = 1.5 }}]"));
        let car = scene.car_at(-120.);
        let order = scene.order(car, drive_to(at(-30., -LANE), "stop"));
        scene.drive_until(30, |scene| scene.vehicle(car).pose.position.x > -80.0);
        assert_eq!(scene.vehicle(car).pose.position.y > 0.2, is_heeded);
        assert_eq!(scene.drive_until_finished(order, 30), ARRIVED);
    }
}

#[test]
fn a_car_whose_nearest_lane_is_about_to_end_still_gets_back_on_the_roads() {
    let ring = "road = [{ name = 'ring', lanes = [1, 0], smooth = false, points = [[-200, 0], [0, 0], [0, -200], [-200, -200], [-200, 0]] },
        { name = 'spur', lanes = [1, 0], points = [[0, 0], [200, 0]] }]";
    for (x, heading) in [(-12., 0.), (-9., -1.), (-6., 2.), (-3., 3.)] {
        let mut scene = Scene::from_toml(ring, true);
        let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(x, 9.)).heading(heading));
        let order = scene.order(car, drive_to(at(0., -90.), "stop"));
        assert_eq!(scene.drive_until_finished(order, 50), ARRIVED, "{x}");
    }
}

#[test]
fn nobody_parks_in_a_space_that_is_blocked_or_has_something_standing_in_it() {
    let park = |scene: &mut Scene| {
        let car = scene.car_at(-135.);
        let order = scene.order(car, drive_to(at(-70., -4.2), "park"));
        assert_eq!(scene.drive_until_finished(order, 150), ARRIVED);
        scene.vehicle(car).pose.position
    };
    let best = park(&mut Scene::streets(""));
    let area = [best.x - 1.0, best.y - 0.5, best.x + 1.0, best.y + 0.5];
    let mut blocked = Scene::streets("");
    blocked.block("skip", area);
    let skip = format!("obstacle = [{{ {}, height = 1.5 }}]", rectangle(area, 0.0));
    for mut scene in [blocked, Scene::streets(&skip)] {
        assert!(park(&mut scene).distance(best) > 5.0);
    }
}
