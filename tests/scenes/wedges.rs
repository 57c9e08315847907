//! Vehicles that are in each other's way where roads are tight, or drawn too close.

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at},
    streets::{LANE, drive_to},
};

/// A one-way ring along y = 0, with a light at x = 50 that lets one car by at a time; and `more` roads.
fn slow_queue(more: &str) -> Scene {
    let roads = format!(
        "road = [{more},
        {{ name = 'main', lanes = [1, 0], points = [[-200, 0], [50, 0], [400, 0]] }},
        {{ name = 'side', points = [[50, 40], [50, 0]] }},
        {{ name = 'back', lanes = [1, 0], smooth = false, points = [[400, 0], [400, -150], [0, -150], [-200, -150], [-200, 0]] }}]
        junction = [{{ at = [50, 0], control = 'signals', phases = [
            {{ seconds = 1, green = [{{ from = 'main' }}] }}, {{ seconds = 12, permitted = [{{ from = 'side' }}] }}] }}]"
    );
    let mut scene = Scene::of(&roads, false);
    for n in 0..30 {
        let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(35. - 7. * n as f32, 0.)));
        scene.order(car, drive_to(at(380. - 8. * n as f32, 0.), "stop"));
    }
    scene
}

#[test]
fn a_queue_on_a_bridge_that_is_too_low_leaves_a_gap_for_the_road_under_it() {
    // The first is a pinch. The second clears the bridge, but a bus that climbs it does not.
    for (model, [south, north]) in [("car", [-1.2, -1.2]), ("bus", [-5.9, 1.3])] {
        let mut scene = slow_queue(&format!(
            "{{ name = 'under', lanes = [1, 0], smooth = false, points = [[0, -150], [0, -90, {south}], [0, -30, {south}], \
            [0, 30, {north}], [0, 100], [-200, 100], [-200, 0]] }}"
        ));
        let vehicle = scene.spawn_vehicle(VehicleSpawn::new(model, Vec3::new(0., -45., south)));
        scene.order(vehicle, drive_to(at(0., 80.), "stop"));

        scene.drive_till(90, |scene| scene.vehicle(vehicle).pose.position.y > 15.0);
        let is_queueing = |it: &Vehicle| it.pose.position.x < -15.0;
        assert!(scene.frame().vehicles().filter(is_queueing).count() > 10, "{model}");
    }
}

#[test]
fn of_two_buses_that_wedge_each_other_in_a_hairpin_one_backs_up() {
    let mut scene = Scene::streets(
        "road = [{ name = 'lane', smooth = false, points = [[150, 0], [300, 0], [194, 106]] }]",
    );
    let way = Vec2::new(-1.0, 1.0).normalize();
    let up_the_hill =
        |metres: f32, left: f32| at(300., 0.) + (way * metres + way.perp() * left).extend(0.);
    let trips =
        [(at(265., -LANE), up_the_hill(60., -LANE)), (up_the_hill(22., LANE), at(240., LANE))];
    let orders = trips.map(|(start, goal)| {
        let bus = scene.spawn_vehicle(VehicleSpawn::new("bus", start));
        scene.order(bus, drive_to(goal, "stop"))
    });

    let is_backing =
        |it: Vehicle| it.pose.velocity.truncate().dot(Vec2::from_angle(it.pose.heading)) < -0.1;
    scene.drive_till(60, |scene| scene.frame().vehicles().any(is_backing));
    assert_eq!(orders.map(|order| scene.drive_out(order, 150)), [ARRIVED; 2]);
    assert!(scene.remedies().contains(&Remedy::Squeeze));
}

#[test]
fn a_junction_in_which_someone_always_stands_still_lets_the_side_road_across() {
    let crawl =
        "restriction.works = { outline = [[60, -4], [70, -4], [70, 0], [60, 0]], speed_kmh = 1 }";
    let mut scene = Scene::streets(crawl);
    for n in 0..16 {
        let car = scene.car_at(-12. - 7. * n as f32);
        scene.order(car, drive_to(at(150. + LANE, -70. - 4. * n as f32), "stop"));
    }
    scene.drive_for(20);
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(LANE, -30.)));
    scene.order(car, drive_to(at(LANE, 70.), "stop"));
    scene.drive_till(150, |scene| scene.vehicle(car).pose.position.y > 10.0);
}
