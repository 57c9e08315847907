//! The town notices what would look stupid.

use serde_json::json;
use townsfolk::*;

use crate::{scene::*, stage::*};

fn kinds(scene: &Scene) -> Vec<(&'static str, u64)> {
    scene.frame().troubles().counts().into_iter().filter(|it| it.1 > 0).collect()
}

#[test]
fn walks_that_keep_failing_are_grouped_with_their_agent_place_and_reason() {
    let world = format!("{FIELD}place = [{{ name = 'bench', kind = 'bench', at = [5, 0] }}]");
    let mut scene = Scene::from_toml(&world, true);
    let person =
        scene.cast("lost", [0, 0], json!({"behaviour": {"name": "go_to", "to": [500, 0]}}));

    scene.run(seconds(8));

    let frame = scene.frame();
    let worst = &frame.troubles().worst(1)[0];
    assert_eq!(
        kinds(&scene),
        [("failed_walk", scene.totals().trips_failed), ("repeated_failure", 1)]
    );
    assert_eq!((worst.count, worst.latest.agent), (scene.totals().trips_failed, person));
    assert_eq!(worst.latest.to_string(), "failed_walk (no_path) at 0, 0, near bench: lost");
    assert!(frame.troubles().recent().is_sorted_by(|a, b| a.tick >= b.tick));
}

#[test]
fn a_loop_through_a_door_is_a_trouble() {
    let world = format!(
        "{FIELD}room = [{{ name = 'room', {} }}]
        link = [{{ name = 'door', from = [-0.7, 0], to = [0.7, 0] }}]",
        rectangle([0., -4., 8., 4.], 0.)
    );
    let mut scene = Scene::from_toml(&world, true);
    let steps = json!({"name": "sequence", "steps": [{"name": "go_to", "to": [2, 0]}, {"name": "go_to", "to": [-2, 0]}]});
    scene.cast("ditherer", [-2, 0], json!({"behaviour": steps}));

    scene.run(seconds(50));

    assert_eq!(kinds(&scene), [("loop", 1)]);
}

#[test]
fn a_body_in_a_wall_is_a_trouble() {
    let world =
        format!("{FIELD}obstacle = [{{ height = 3, {} }}]", rectangle([4., -4., 8., 4.], 0.));
    let mut scene = Scene::from_toml(&world, true);
    let person = scene.idler_at(Vec3::ZERO);
    scene.run(2);
    scene.tell(person, json!({"name": "steered", "intent": {"cross": {"from": [0, 0, 0], "to": [6, 0, 0], "gait": "run"}}}));
    // The region is stepped for as long as someone walks in it.
    let walker = scene.idler_at(at(10., 10.));
    scene.order(walker, go_to(at(25., 10.)));

    scene.run(seconds(8));

    assert_eq!(kinds(&scene), [("inside_wall", 1)]);
}

#[test]
fn a_driver_who_is_held_up_makes_a_horn_storm_and_a_long_stand_and_an_empty_car_is_silent() {
    let world = "road = [{ name = 'lane', profile = 'one_way', points = [[-60, 0], [60, 0]] }]
        traffic.remove_after = 1000";
    for has_a_driver in [true, false] {
        let mut scene = Scene::from_toml(world, true);
        for y in -4..=4 {
            scene.player_at(at(0., y as f32));
        }
        let spawn = VehicleSpawn::new("car", at(-20., 0.));
        let car = scene.spawn_vehicle(if has_a_driver { spawn.stand_in() } else { spawn });
        scene.order(car, crate::street_scene::drive_to(at(50., 0.), "stop"));

        scene.run(seconds(if has_a_driver { 270 } else { 30 }));

        let expected: &[_] = if has_a_driver { &["horn_storm", "long_stand"] } else { &[] };
        assert_eq!(Vec::from_iter(kinds(&scene).iter().map(|it| it.0)), expected);
        assert_eq!(scene.count(car, "horn") > 0, has_a_driver);
    }
}
