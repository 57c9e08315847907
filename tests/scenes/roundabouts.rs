//! Traffic on roundabouts, both flowing and full.

use std::collections::BTreeSet;

use townsfolk::*;

use crate::{
    scene::{ARRIVED, Scene, at},
    street_scene::{LANE, drive_to},
};

fn round(radius: f32, degrees: f32) -> Vec2 {
    Vec2::from_angle(degrees.to_radians()) * radius
}

/// The TOML of a roundabout at the origin, with a point due east, north, west and south. Its
/// coordinates are rounded to 1/`per_metre` of a metre.
fn ring(radius: f32, lanes: u8, per_metre: f32) -> String {
    let points: Vec<[f32; 2]> = (0..=16)
        .map(|step| {
            ((round(radius, (step % 16) as f32 * 22.5) * per_metre).round() / per_metre).into()
        })
        .collect();
    format!("{{ name = 'ring', roundabout = true, lanes = [{lanes}, 0], points = {points:?} }}")
}

fn stand_in(scene: &mut Scene, spawn: VehicleSpawn, goal: Vec3) -> (AgentId, Ticket) {
    let vehicle = scene.spawn_vehicle(spawn.stand_in());
    (vehicle, scene.order(vehicle, drive_to(goal, "stop")))
}

#[test]
fn traffic_flows_round_a_roundabout() {
    let roads = format!(
        "road = [{},
        {{ name = 'east', points = [[16, 0], [96, 0]] }}, {{ name = 'north', points = [[0, 16], [0, 96]] }},
        {{ name = 'west', points = [[-16, 0], [-96, 0]] }}, {{ name = 'south', points = [[0, -16], [0, -96]] }},
        {{ name = 'rim', points = [[96, 0], [0, 96], [-96, 0], [0, -96], [96, 0]] }}]",
        ring(16.0, 1, 1.0)
    );
    let mut scene = Scene::from_toml(&format!("{roads}\ntraffic.vehicles = 24"), false);
    let mut visitors = BTreeSet::new();

    scene.drive_until(120, |scene| {
        visitors.extend(
            scene.frame().vehicles().filter(|it| it.pose.position.length() < 18.0).map(|it| it.id),
        );
        visitors.len() >= 12 && scene.totals().trips_driven >= 24
    });
    assert_eq!((scene.totals().gridlocks, scene.totals().drives_failed), (0, 0));
}

#[test]
fn one_that_finds_no_gap_on_a_roundabout_laps_it_until_there_is_one() {
    let roads = format!(
        "road = [{}, {{ name = 'east', points = [[16, 0], [90, 0]] }}]",
        ring(16.0, 2, 100.0)
    );
    let mut scene = Scene::from_toml(&roads, false);
    let car_at = |radius, degrees| VehicleSpawn::new("car", round(radius, degrees).extend(0.0));
    let outer: Vec<_> =
        (0..13).map(|n| scene.spawn_vehicle(car_at(17.6, 50.0 + 22.0 * n as f32))).collect();
    let (car, order) = stand_in(&mut scene, car_at(14.4, 90.0), at(70., -LANE));

    // The car must not wait for ever, which would block its own lane.
    for _ in 0..3 {
        scene.drive_for(20);
        let spot = scene.vehicle(car).pose.position;
        scene.drive_until(40, |scene| scene.vehicle(car).pose.position.distance(spot) > 10.0);
    }
    assert!(scene.results(order).is_empty());

    for blocker in outer {
        scene.despawn(blocker);
    }
    assert_eq!(scene.drive_until_finished(order, 60), ARRIVED);
}

#[test]
fn a_roundabout_that_stays_full_still_lets_in_one_who_is_overdue() {
    // With the extra lane, the van must claim two junctions together.
    for lane in ["", "{ name = 'lane', lanes = [1, 0], points = [[-200, -24], [0, -24]] },"] {
        let (fork, join) = if lane.is_empty() { ("", "") } else { ("[-200, -24],", "[0, -24],") };
        let roads = format!(
            "road = [{}, {lane}
            {{ name = 'west', lanes = [1, 0], points = [[-200, 0], [-12, 0]] }},
            {{ name = 'south', lanes = [1, 0], points = [[0, -150], {join} [0, -12]] }},
            {{ name = 'east', lanes = [1, 0], points = [[12, 0], [50, 0], [400, 0]] }},
            {{ name = 'side', points = [[50, 40], [50, 0]] }},
            {{ name = 'back', lanes = [1, 0], smooth = false, points = [[400, 0], [400, -150], [0, -150], [-200, -150], {fork} [-200, 0]] }}]
            junction = [{{ at = [50, 0], control = 'signals', phases = [
                {{ seconds = 2, green = [{{ from = 'east' }}] }}, {{ seconds = 30, permitted = [{{ from = 'side' }}] }}] }}]",
            ring(12.0, 1, 100.0)
        );
        let mut scene = Scene::from_toml(&roads, false);
        let goal = at(380., 0.);
        for n in 0..20 {
            stand_in(&mut scene, VehicleSpawn::new("car", at(-45. - 7. * n as f32, 0.)), goal);
        }
        scene.drive_for(40);
        let (van, _) = stand_in(&mut scene, VehicleSpawn::new("van", at(0., -60.)), goal);

        scene.drive_until(220, |scene| scene.vehicle(van).pose.position.length() < 13.0);
        let queue = scene.frame().vehicles().filter(|it| it.pose.position.x < -15.0).count();
        assert!(queue > 0, "the roundabout had emptied");
    }
}
