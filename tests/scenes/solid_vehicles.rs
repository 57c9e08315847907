//! Vehicles are in the way of walkers, of sight and of shots.

use std::f32::consts::FRAC_PI_2;

use serde_json::json;
use townsfolk::*;

use crate::{
    scene::{State::*, *},
    stage::*,
};

const ROAD: &str = "road = [{ name = 'street', points = [[-100, 70], [100, 70]] }]\n";

fn square() -> String {
    format!("{FIELD}{ROAD}")
}

#[test]
fn walkers_go_round_a_standing_vehicle_in_the_near_and_the_mid_tier() {
    for (model, half, observer) in
        [("car", [0.9, 2.2], 0.), ("bus", [1.22, 5.5], 0.), ("bus", [1.22, 5.5], 100.)]
    {
        on_five_seeds(&square(), |scene| {
            scene.observe(at(observer, 0.));
            scene.game_vehicle(model, [0., 0.], FRAC_PI_2);
            let walker = scene.cast("walker", [-8, 0], json!({}));

            let (result, track) = scene.walk(walker, at(8., 0.), seconds(40));

            assert_eq!(result, "succeeded (arrived)");
            assert_eq!(track.iter().find(|it| it.x.abs() < half[0] && it.y.abs() < half[1]), None);
            assert_eq!(scene.frame().troubles().recent(), []);
        });
    }
}

#[test]
fn a_walker_steps_off_a_crossing_to_get_round_a_bus_on_it() {
    let world = "road = [{ name = 'street', points = [[-100, 0], [100, 0]] }]
        way = [{ width = 3, points = [[0, -20], [0, 20]] }]";
    on_five_seeds(world, |scene| {
        scene.game_vehicle("bus", [1., -1.6], 0.);
        let walker = scene.cast("walker", [0, -8], json!({}));

        let (result, track) = scene.walk(walker, at(0., 8.), seconds(60));

        assert_eq!(result, "succeeded (arrived)");
        assert_eq!(
            track.iter().find(|it| (it.x - 1.).abs() < 5.5 && (it.y + 1.6).abs() < 1.22),
            None
        );
    });
}

#[test]
fn a_bus_hides_a_theft_and_a_car_does_not() {
    for (model, witnesses) in [("bus", 0), ("car", 1)] {
        on_five_seeds(&square(), |scene| {
            scene.game_vehicle(model, [0., 0.], FRAC_PI_2);
            let guard = scene.sentry("guard", [-6., 0.]);
            let thief = scene.player_at(at(6., 0.));
            scene.run(5);

            scene.command(json!({"command": "act", "agent": thief, "action": "stole"}));
            scene.run(10);

            assert_eq!(scene.count(guard, "witnessed"), witnesses, "{model}");
        });
    }
}

#[test]
fn a_bus_hides_a_theft_when_the_game_is_late_with_its_sight_lines() {
    for (model, witnesses) in [("bus", 0), ("car", 1)] {
        on_five_seeds(&square(), |scene| {
            scene.send(Command::Serve { kinds: vec![QuestionKind::SightLines] });
            scene.game_vehicle(model, [0., 0.], FRAC_PI_2);
            let guard = scene.sentry("guard", [-6., 0.]);
            let thief = scene.player_at(at(6., 0.));
            scene.run(5);

            scene.command(json!({"command": "act", "agent": thief, "action": "stole"}));
            scene.run(seconds(2));

            assert_eq!(scene.count(guard, "witnessed"), witnesses, "{model}");
        });
    }
}

#[test]
fn a_parked_car_is_cover() {
    on_five_seeds(&square(), |scene| {
        scene.game_vehicle("car", [0., 0.], FRAC_PI_2);
        let person = scene.cast("person", [3, 6], json!({}));

        scene.tell(person, json!({"name": "take_cover", "from": [-20, 0]}));
        scene.run_until(person, InPhase("using"), seconds(10));

        let spot = scene.position(person);
        assert_eq!(
            scene.frame().is_line_clear(Vec3::new(-20., 0., 1.6), spot.with_z(0.7)),
            Ok(false),
            "{spot}"
        );
    });
}

#[test]
fn people_dive_from_a_car_that_comes_at_them() {
    on_five_seeds(&square(), |scene| {
        let people: Vec<_> =
            (0..10).map(|it| scene.idler_at(at(it as f32 * 4.0 - 10., 0.3))).collect();
        let car = scene.game_vehicle("car", [-60., 0.], 0.);

        scene.slide(car, at(-60., 0.), at(14., 0.), seconds(8), |_| {});

        for person in people {
            assert!(
                scene.count(person, "hurt") == 0 && !scene.exits(person, "evade").is_empty(),
                "{person}"
            );
        }
    });
}

#[test]
fn a_slow_car_nudges_someone_aside_unhurt() {
    on_five_seeds(&square(), |scene| {
        let person = scene.idler_at(at(0., 0.5));
        let car = scene.game_vehicle("car", [-5., 0.], 0.);

        scene.slide(car, at(-5., 0.), at(1., 0.), seconds(9), |scene| {
            let apart = scene.position(person) - scene.frame().vehicle(car).unwrap().pose.position;
            assert!(apart.x.abs() > 2.1 || apart.y.abs() > 0.8, "{apart}");
        });

        assert_eq!(scene.count(person, "hurt"), 0);
    });
}

#[test]
fn someone_who_lies_in_the_road_is_run_over_once() {
    on_five_seeds(&square(), |scene| {
        let person = scene.idler_at(at(0., 0.));
        scene.tell(person, json!("knocked_out"));
        scene.run(seconds(3));
        let car = scene.game_vehicle("car", [-10., 0.], 0.);

        scene.slide(car, at(-10., 0.), at(6., 0.), seconds(3), |_| {});

        assert_eq!(scene.count(person, "hurt"), 1);
    });
}

#[test]
fn a_car_follows_a_walker_down_an_alley_without_its_horn_and_the_walker_keeps_to_the_edge() {
    on_five_seeds(
        "road = [{ name = 'alley', profile = 'alley', points = [[-60, 0], [0, 0], [90, 0]] }]",
        |scene| {
            let walker = scene.idler_at(at(-30., -2.));
            let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-45., -1.2)).stand_in());

            let (result, track) = scene.walk(walker, at(20., -2.), seconds(70));

            assert_eq!(
                (&*result, scene.count(car, "horn"), scene.count(walker, "hurt")),
                ("succeeded (arrived)", 0, 0)
            );
            assert!(track.iter().all(|it| it.y < -1.5));
        },
    );
}

#[test]
fn a_walker_goes_round_the_block_when_a_car_plugs_the_alley() {
    let blocks =
        "obstacle = [{ outline = [[-10, 1.1], [10, 1.1], [10, 15], [-10, 15]], height = 3 },
        { outline = [[-10, -15], [10, -15], [10, -1.1], [-10, -1.1]], height = 3 }]";
    for observer in [0., 100.] {
        on_five_seeds(&format!("{}{blocks}", square()), |scene| {
            scene.observe(at(observer, 0.));
            scene.game_vehicle("car", [0., 0.], 0.);
            let walker = scene.idler_at(at(-16., 0.));

            let (result, track) = scene.walk(walker, at(16., 0.), seconds(90));

            assert_eq!(result, "succeeded (arrived)");
            assert!(track.iter().any(|it| it.y.abs() > 15.0));
        });
    }
}

#[test]
fn someone_leaves_by_the_back_when_a_van_stands_across_the_front_door() {
    let shop = "room = [{ name = 'shop', outline = [[0, -5], [12, -5], [12, 5], [0, 5]] }]
        link = [{ name = 'front', from = [-0.7, 0], to = [0.7, 0] }, { name = 'back', from = [12.7, 0], to = [11.3, 0] }]";
    on_five_seeds(&format!("{}{shop}", square()), |scene| {
        scene.game_vehicle("van", [-1.15, 0.], FRAC_PI_2);
        let keeper = scene.idler_at(at(4., 0.));
        scene.run(5);

        let (result, track) = scene.walk(keeper, at(-12., 0.), seconds(60));

        assert_eq!(result, "succeeded (arrived)");
        assert!(track.iter().any(|it| it.x > 12.0));
    });
}

#[test]
fn a_walker_goes_round_the_end_of_a_row_of_cars() {
    for cars in [4, 7] {
        on_five_seeds(&square(), |scene| {
            for index in 0..cars {
                scene.game_vehicle("car", [0., 4.7 * (index - cars / 2) as f32], FRAC_PI_2);
            }
            let walker = scene.idler_at(at(-9., 0.));

            let (result, _) = scene.walk(walker, at(9., 0.), seconds(60));

            assert_eq!(
                (&*result, scene.frame().troubles().recent()),
                ("succeeded (arrived)", vec![])
            );
        });
    }
}

#[test]
fn a_walk_to_a_door_that_a_bus_covers_comes_to_an_end() {
    let house = "obstacle = [{ outline = [[0, 0], [12, 0], [12, 12], [0, 12]], height = 5 }]";
    on_five_seeds(&format!("{}{house}", square()), |scene| {
        scene.game_vehicle("bus", [6., -1.3], 0.);
        let walker = scene.idler_at(at(6., -12.));

        let (result, _) = scene.walk(walker, at(6., -1.), seconds(120));

        assert!(["succeeded (arrived)", "failed (stuck)"].contains(&&*result));
    });
}
