//! What people notice depends on their own state, on the light and on where they are.

use serde_json::json;
use townsfolk::*;

use crate::{
    scene::{State::*, *},
    stage::*,
};

fn steal(scene: &mut Scene, position: Vec3) {
    let thief = scene.player_at(position);
    scene.run(5);
    scene.command(json!({"command": "act", "agent": thief, "action": "stole"}));
    scene.run(10);
}

#[test]
fn a_sleeper_sees_nothing_sleeps_through_a_noise_and_wakes_at_a_shot() {
    let world = format!(
        "{FIELD}time.start = '01:00'\nplace = [{{ name = 'cot', kind = 'bed', at = [0, 0], facing = 0 }}]"
    );
    on_five_seeds(&world, |scene| {
        let jailer = scene.cast("jailer", [0, 1], json!({"archetype": "guard", "home": "cot"}));
        scene.run(seconds(6));

        steal(scene, at(5., 0.));
        scene.stimulus("noise", at(5., 0.));
        scene.run(seconds(2));
        assert!(scene.count(jailer, "witnessed") == 0 && scene.is(jailer, Occupying("cot")));

        scene.gunshot_at(at(15., 0.));
        scene.run_until(jailer, Doing("investigate"), seconds(1));
    });
}

#[test]
fn darkness_hides_a_theft_unless_a_lamp_lights_it() {
    let lamp = format!("zone.lamp = {{ lit = true, {} }}", rectangle([15., -5., 25., 5.], 0.));
    for (time, more, witnesses) in [("12:00", "", 1), ("00:00", "", 0), ("00:00", &lamp, 1)] {
        on_five_seeds(&format!("{FIELD}time.start = '{time}'\n{more}"), |scene| {
            let guard = scene.sentry("guard", [0., 0.]);
            steal(scene, at(20., 0.));
            assert_eq!(scene.count(guard, "witnessed"), witnesses, "{time} {more}");
        });
    }
}

#[test]
fn someone_at_home_hears_an_explosion_at_the_door_and_stays_in_unhurt() {
    let world = format!(
        "{FIELD}time.start = '01:00'
        building = [{{ name = 'house', use = 'home', height = 5, {}, doors = [[6, -1]] }}]",
        rectangle([0., 0., 12., 12.], 0.)
    );
    on_five_seeds(&world, |scene| {
        let resident =
            scene.cast("resident", [6, -3], json!({"archetype": "villager", "home": "house"}));
        scene.run_until_inside(resident, "house", seconds(10));

        scene.stimulus("explosion", at(6., -5.));
        scene.run_until(resident, Doing("play"), 5);
        scene.run(seconds(12));

        assert_eq!(
            (scene.person(resident).inside.as_deref(), scene.count(resident, "hurt")),
            (Some("house"), 0)
        );
    });
}

#[test]
fn a_guard_finds_a_corpse_once_and_goes_to_it() {
    on_five_seeds(FIELD, |scene| {
        let victim = scene.idler_at(at(10., 0.));
        scene.command(json!({"command": "set_health", "agent": victim, "health": 0}));
        scene.run(seconds(3));

        let guard = scene.sentry("guard", [0., 0.]);
        scene
            .run_until_true(seconds(15), |scene| scene.position(guard).distance(at(10., 0.)) < 2.5);
        scene.run_until(guard, Doing("idle"), seconds(70));
        scene.run(seconds(2));

        assert_eq!((scene.count(guard, "body_found"), scene.stack(guard)), (1, vec!["idle"]));
    });
}

#[test]
fn a_guard_who_is_knocked_out_notices_nothing_until_a_comrade_wakes_it() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [10., 0.]);
        scene.command(json!({"command": "strike", "agent": guard, "weapon": "sap"}));
        scene.run(seconds(5));
        steal(scene, scene.position(guard) + Vec3::X);
        scene.gunshot_at(at(60., 0.));
        scene.run(seconds(10));
        assert_eq!((scene.count(guard, "witnessed"), scene.stack(guard)), (0, vec!["knocked_out"]));

        scene.sentry("comrade", [0., 0.]);

        scene.run_until(guard, Doing("idle"), seconds(20));
    });
}

#[test]
fn a_guard_notices_a_weapon_that_was_drawn_out_of_its_sight() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let player = scene.player_at(at(-10., 0.));
        scene.command(json!({"command": "amend", "agent": player, "armed": true}));
        scene.run(seconds(2));
        assert_eq!(scene.alertness(guard), Alertness::Neutral);

        scene.teleport(player, at(10., 0.));

        scene.run_until_true(seconds(3), |scene| scene.threat(guard) == Some(player));
    });
}

#[test]
fn the_searches_of_a_crowd_in_a_crossfire_do_not_depend_on_the_workers() {
    let hashes = [1, 3].map(|workers| {
        let mut town = Town::builder(&World::bundled()).workers(workers).lockstep().unwrap();
        town.send(Command::SetObserver { observer: ObserverId(0), position: Vec3::ZERO }).unwrap();
        town.step(30).unwrap();
        for x in -10..10 {
            let position = at(8.0 * x as f32, 0.);
            town.send(Command::Stimulus { kind: "gunshot".into(), position, radius: None })
                .unwrap();
            town.step(3).unwrap();
        }
        town.state_hash().unwrap()
    });
    assert_eq!(hashes[0], hashes[1]);
}
