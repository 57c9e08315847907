//! Buses on their lines, and the people who ride them.

use townsfolk::*;

use crate::{
    scene::{Scene, at, seconds},
    street_scene::blocks,
};

/// The name and the x of each stop. They are on the south side of `main`.
const STOPS: [(&str, f32); 3] = [("west", -90.), ("middle", 40.), ("east", 110.)];

fn town(seed: u64, more: &str) -> Scene {
    let settings = format!(
        "traffic = {{ vehicles = 1, parked = 0 }}\nbus_line.one.stops = ['west', 'middle', 'east']\nbus_line.one.headway = 90\n{more}"
    );
    let stop = |(name, x)| PlaceSpec::new(name, "stop", at(x, -6.2)).seats(3).heading(1.57);
    let mut scene = Scene::new(
        STOPS.map(stop).into_iter().fold(blocks(&settings), WorldBuilder::place).build().unwrap(),
        seed,
    );
    scene.observe(at(40., -8.));
    scene
}

fn bus_of(scene: &Scene, person: AgentId) -> Option<AgentId> {
    scene.person(person).aboard.map(|it| it.vehicle)
}

#[test]
fn a_rider_waits_boards_from_the_kerb_and_gets_off_at_its_stop() {
    for seed in 0..3 {
        let mut scene = town(seed, "");
        let rider = scene.idler_at(at(-110., -6.5));
        let trip = scene.order(rider, tasks::take_bus().to(at(50., -6.5)).into());

        scene.drive_until(200, |it| {
            assert!(it.position(rider).y < -1.0);
            bus_of(it, rider).is_some()
        });
        let bus = bus_of(&scene, rider).unwrap();
        assert_eq!(scene.vehicle(bus).bus_line.as_deref(), Some("one"));
        scene.fault(bus, FaultSite::Now, 1);
        scene.fault(bus, FaultSite::Drive, 1);

        assert_eq!(scene.drive_until_finished(trip, 120), "succeeded (arrived)");
        assert!(scene.position(rider).distance(at(40., -6.)) < 12.0);
    }
}

#[test]
fn whoever_waits_at_a_stop_rides_and_the_last_stop_empties_the_bus() {
    let mut scene = town(0, "");
    let waiting = [30., 33., 36.].map(|x| scene.idler_at(at(x, -6.5)));
    waiting.iter().for_each(|&it| _ = scene.order(it, tasks::take_bus().from("middle").into()));

    scene.drive_until(200, |it| waiting.iter().all(|&person| bus_of(it, person).is_some()));
    let bus = bus_of(&scene, waiting[0]).unwrap();
    scene.drive_until(90, |it| waiting.iter().all(|&person| bus_of(it, person).is_none()));

    assert!(waiting.iter().all(|&it| scene.position(it).x > 95.0));
    scene.drive_until(200, |it| it.frame().vehicle(bus).is_none());
}

#[test]
fn buses_keep_their_headway_appear_out_of_view_and_follow_their_condition() {
    let mut scene = town(0, "bus_line.one.when = 'not strike'\nfact.world.strike = false");
    let dispatched = |scene: &Scene| {
        let spawned = scene
            .events
            .iter()
            .filter(|it| matches!(it.kind, EventKind::Spawned { reason: "dispatched", .. }));
        spawned
            .filter(|it| it.tick.0 > 1)
            .map(|it| (it.agent.unwrap(), it.time))
            .collect::<Vec<_>>()
    };
    scene.observe(at(-90., -8.));

    for count in 1..=2 {
        scene.run_until_true(seconds(100), |it| dispatched(it).len() == count);
        let (bus, time) = dispatched(&scene)[count - 1];
        assert!(scene.vehicle(bus).pose.position.distance(at(-90., -8.)) >= 70.0);
        assert!((time - 90.0 * count as f64).abs() < 5.0, "{time}");
    }

    scene.send(Command::set_fact("strike", true));
    scene.run(seconds(100));
    assert_eq!(dispatched(&scene).len(), 2);
}

#[test]
fn someone_who_is_held_up_on_the_way_to_the_door_does_not_hold_the_bus() {
    let mut scene = town(0, "buses.longest_stop = 10");
    let at_a_stop = |it: &Scene| {
        it.frame()
            .vehicles()
            .find(|it| it.bus_line.is_some() && it.stop_reason == Some(StopReason::Arrived))
    };
    scene.drive_until(200, |it| at_a_stop(it).is_some());
    let bus = at_a_stop(&scene).unwrap();
    let rider = scene.idler_at(bus.pose.position.with_y(-6.5) + at(40., 0.));

    let entry = scene.order(rider, tasks::enter_vehicle(bus.id).into());

    assert!(scene.drive_until_finished(entry, 12).starts_with("failed"));
    scene.drive_until(10, |it| it.speed(bus.id) > 2.0);
}

#[test]
fn a_line_with_an_unknown_stop_is_reported() {
    let problem =
        blocks("bus_line.one.stops = ['here', 'there']").build().map(|it| it.faults().to_string());
    let problem = problem.unwrap_or_else(|error| error.to_string());
    assert!(problem.contains("bus_line.one.stops") && problem.contains("`here`"), "{problem}");
}
