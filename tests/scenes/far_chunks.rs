//! A chunk disturbs only the people and vehicles whose routes it touches.

use std::collections::BTreeMap;

use townsfolk::*;

use crate::{saves::chunk, scene::*, street_scene::drive_to};

/// Where each person and vehicle was, once a second.
type Tracks = Vec<BTreeMap<AgentId, Vec3>>;

/// Runs Millbrook with traffic and residents for 40 s, and sends each command 5 s after the last.
fn tracks(world: &World, commands: &[Command]) -> Tracks {
    let mut town = Town::builder(world).audited(true).lockstep().unwrap();
    town.send(Command::observe(Vec3::ZERO)).unwrap();
    let mut commands = commands.iter();
    let second = |second| {
        town.step(7).unwrap();
        if second % 5 == 4 {
            commands.next().into_iter().for_each(|it| _ = town.send(it.clone()).unwrap());
        }
        town.step(seconds(1) - 7).unwrap();
        let frame = town.frame();
        let people = frame.people().map(|it| (it.id, it.pose.position));
        people.chain(frame.vehicles().map(|it| (it.id, it.pose.position))).collect()
    };
    (0..40).map(second).collect()
}

fn millbrook() -> World {
    WorldBuilder::bundled().people(150).residents(40).vehicles(12).build().unwrap()
}

#[test]
fn far_chunks_leave_every_track_as_it_was() {
    let world = millbrook();
    let shed = format!("obstacle = [{{ height = 2, {} }}]", rectangle([4005., 5., 4008., 8.], 0.));
    let commands = [
        chunk("path", "way = [{ width = 2, points = [[4000, 0], [4030, 0]] }]"),
        chunk("shed", &shed),
        Command::RemoveChunk { name: "shed".into() },
        Command::RemoveChunk { name: "path".into() },
    ];

    let [plain, streamed] = [&[][..], &commands].map(|commands| tracks(&world, commands));

    assert!(plain[0].len() > 100 && plain[10] != plain[39]);
    for (second, (plain, streamed)) in plain.iter().zip(&streamed).enumerate() {
        let moved: Vec<_> = plain.iter().filter(|it| streamed.get(it.0) != Some(it.1)).collect();
        assert!(moved.is_empty() && plain.len() == streamed.len(), "at {second} s: {moved:?}");
    }
}

/// A place takes an agent's id, so those who are spawned after it have other ids and are left out.
#[test]
fn a_far_bench_leaves_the_tracks_of_those_who_are_there_as_they_were() {
    let world = millbrook();
    let bench = "way = [{ width = 2, points = [[4000, 0], [4030, 0]] }]
        place = [{ name = 'far-bench', kind = 'bench', at = [4010, 0] }]";

    let [plain, streamed] = [&[][..], &[chunk("seat", bench)]].map(|it| tracks(&world, it));

    for id in plain[3].keys() {
        let track = |all: &Tracks| Vec::from_iter(all[..15].iter().map(|it| it.get(id).copied()));
        assert_eq!(track(&plain), track(&streamed), "{id}");
    }
}

#[test]
fn a_way_in_a_chunk_changes_the_roads_only_if_it_crosses_one() {
    let toml = "road = [{ name = 'high', points = [[0, 0], [200, 0]] }]";
    let world = WorldBuilder::new().toml(toml).unwrap().build().unwrap();
    let with_way = |points: &str| {
        let toml = format!("way = [{{ width = 2, points = {points} }}]");
        let layout = WorldBuilder::new().toml(&toml).unwrap().contents().clone();
        world.with_chunk("path", layout).unwrap()
    };
    let crossings = |world: &World| world.roads().crossings().len();

    assert_eq!(crossings(&with_way("[[100, 5], [100, 40]]")), crossings(&world));
    assert_eq!(crossings(&with_way("[[100, -40], [100, 40]]")), crossings(&world) + 1);
}

#[test]
fn a_car_stops_for_a_crate_that_a_chunk_puts_in_its_lane_and_goes_on_without_it() {
    let road = "road = [{ name = 'high', points = [[0, 0], [400, 0]] }]";
    let mut scene = Scene::from_toml(road, true);
    let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(10., -1.5)));
    scene.order(car, drive_to(at(380., -1.5), "stop"));
    scene.run(seconds(1));
    let x = |scene: &Scene| scene.frame().vehicle(car).unwrap().pose.position.x;

    let barrier = rectangle([80., -9., 82., 9.], 0.);
    scene.send(chunk("crate", &format!("obstacle = [{{ height = 2, {barrier} }}]")));
    scene.run(seconds(14));
    assert!((40.0..80.0).contains(&x(&scene)), "{}", x(&scene));

    scene.send(Command::RemoveChunk { name: "crate".into() });
    scene.run_until_true(seconds(30), |scene| x(scene) > 100.0);
}
