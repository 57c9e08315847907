//! Blame has a context, and wounds and quivers do not last.

use serde_json::json;
use townsfolk::*;

use crate::{
    scene::{State::*, *},
    stage::*,
};

#[test]
fn a_guard_goes_for_the_one_who_struck_first() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [-12., 0.]);
        let hero = scene.player_at(Vec3::ZERO);
        let mugger = scene.idler_at(at(1.2, 0.));
        scene.run(5);

        scene.hit(mugger, hero, "club");
        scene.run(seconds(1));
        scene.hit(hero, mugger, "club");
        scene.run(seconds(20));

        assert_eq!(scene.attacks(guard, hero), 0);
        assert_eq!(
            Vec::from_iter(
                scene
                    .frame()
                    .memories(guard)
                    .iter()
                    .map(|it| it.culprit)
                    .filter(|&it| it != mugger)
            ),
            []
        );
        assert!(!scene.exits(guard, "fight").is_empty() || scene.tasks(guard).contains(&"fight"));
    });
}

#[test]
fn shooting_back_is_no_crime_and_shooting_at_someone_else_is() {
    for (is_at_the_mugger, crimes) in [(true, 0), (false, 1)] {
        on_five_seeds(FIELD, |scene| {
            let guard = scene.sentry("guard", [-12., 0.]);
            let hero = scene.player_at(Vec3::ZERO);
            let [mugger, other] = [at(1.2, 0.), at(0., 9.)].map(|it| scene.idler_at(it));
            scene.run(5);

            scene.hit(mugger, hero, "club");
            scene.run(5);
            let victim = if is_at_the_mugger { mugger } else { other };
            scene.command(
                json!({"command": "act", "agent": hero, "action": "fired", "victim": victim}),
            );
            scene.run(seconds(1));

            let memories = scene.frame().memories(guard);
            assert_eq!(memories.iter().filter(|it| it.culprit == hero).count(), crimes);
        });
    }
}

#[test]
fn one_punch_gets_a_challenge_and_not_a_sword() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let [brawler, victim] = [at(8., 0.), at(9., 0.)].map(|it| scene.idler_at(it));
        scene.run(5);

        scene.hit(brawler, victim, "fist");
        scene.run_until_true(seconds(15), |scene| scene.count(guard, "challenged") == 1);

        assert_eq!(scene.attacks(guard, brawler), 0);
    });
}

#[test]
fn a_surrender_ends_a_fight_in_an_arrest() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let culprit = scene.player_at(at(12., 0.));
        let victim = scene.idler_at(at(13., 0.));
        scene.run(5);
        scene.hit(culprit, victim, "club");
        scene.run_until(guard, Doing("fight"), seconds(1));

        scene.tell(culprit, json!({"name": "surrender", "seconds": 60, "from": [0, 0]}));
        scene.run_until_true(seconds(15), |scene| !scene.exits(guard, "challenge").is_empty());

        assert_eq!(
            (scene.exits(guard, "challenge"), scene.attacks(guard, culprit)),
            (vec!["succeeded (submitted)".into()], 0)
        );
    });
}

#[test]
fn a_petty_theft_draws_a_stare_and_a_report_and_no_stampede() {
    on_five_seeds(FIELD, |scene| {
        let thief = scene.idler_at(Vec3::ZERO);
        let baker = scene.cast("baker", [4, 0], json!({"heading": 3.1}));
        let away = scene.cast("away", [22, 0], json!({"heading": 0}));
        scene.sentry("guard", [4., 30.]);

        scene.command(json!({"command": "act", "agent": thief, "action": "stole"}));
        scene.run_until_true(seconds(25), |scene| scene.count(baker, "crime_reported") == 1);

        assert_eq!(scene.exits(baker, "stare"), ["succeeded (stared)"]);
        assert!(scene.exits(baker, "flee").is_empty() && scene.position(away) == at(22., 0.));
    });
}

#[test]
fn a_bystander_does_not_adopt_the_enemy_of_a_stranger_who_calls() {
    let world = format!(
        "{FIELD}population.factions = ['watch', 'rebels', 'pirates']
        affiliation.watch.enemies = ['rebels']"
    );
    on_five_seeds(&world, |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let pirate = scene.cast("pirate", [-10, 0], json!({"archetype": "rebel", "faction": "pirates", "behaviour": "idle", "heading": 3.1}));
        let rebel = scene.cast("rebel", [25, 0], json!({"faction": "rebels", "player": true}));

        scene.run_until(guard, Doing("fight"), seconds(8));
        scene.run(seconds(1));

        assert_eq!((scene.threat(guard), scene.threat(pirate)), (Some(rebel), None));
    });
}

#[test]
fn the_wounded_heal_and_an_archer_restocks_over_a_night() {
    on_five_seeds(&format!("{FIELD}time.ticks_per_second = 30"), |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let target = scene.player_at(at(20., 0.));
        let arrows =
            |scene: &Scene| json!(scene.person(guard).life)["possessions"]["arrow"].as_u64();
        scene.run(2);
        scene.tell(guard, json!({"name": "fight", "target": target}));
        scene.run_until_true(seconds(10), |scene| arrows(scene) == Some(11));
        scene.despawn(target);
        scene.command(json!({"command": "set_health", "agent": guard, "health": 0.5}));
        scene.run(2);

        scene.skip_to("08:00");
        scene.run(seconds(61));

        assert_eq!((scene.person(guard).vitals.harm, arrows(scene)), (0.0, Some(12)));
    });
}

#[test]
fn a_guard_lets_a_player_stop_an_armed_mugger_but_not_stab_a_brawler() {
    for (weapon, is_a_crime) in [("club", false), ("fist", true)] {
        on_five_seeds(FIELD, |scene| {
            let guard = scene.sentry("guard", [-15., 0.]);
            let hero = scene.player_at(at(1.2, 1.3));
            let [mugger, victim] = [at(1.2, 0.), Vec3::ZERO].map(|it| scene.idler_at(it));
            scene.run(5);

            scene.hit(mugger, victim, weapon);
            scene.run(seconds(1));
            scene.hit(hero, mugger, "sword");
            // The guard may finish with the brawler first.
            scene.run(seconds(45));

            assert_eq!(scene.attacks(guard, hero) > 0, is_a_crime, "{weapon}");
        });
    }
}

#[test]
fn a_guard_does_not_mind_hearing_that_its_enemy_was_shot() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [-5., 0.]);
        let hero = scene.player_at(at(6., 6.));
        let rebel = scene.cast("rebel", [8, 0], json!({"archetype": "rebel", "behaviour": "idle"}));
        scene.cast("witness", [0, 14], json!({"behaviour": "idle", "heading": -1.2}));
        scene.run(seconds(1));

        scene.command(json!({"command": "act", "agent": hero, "action": "fired", "victim": rebel}));
        scene.send(Strike::new(rebel, "pistol").attacker(hero).fatal());
        scene.run(seconds(100));

        assert_eq!(scene.attacks(guard, hero), 0);
    });
}

#[test]
fn a_witness_does_not_go_back_to_stand_beside_a_killer() {
    on_five_seeds(FIELD, |scene| {
        let keeper = scene.cast("keeper", [0, 0], json!({"behaviour": "idle", "heading": 0}));
        let killer = scene.player_at(at(3., 0.));
        let victim = scene.idler_at(at(2.5, 1.));
        scene.run(5);
        scene.send(Strike::new(victim, "sword").attacker(killer).fatal());
        scene.run(seconds(10));

        for _ in 0..150 {
            scene.run(seconds(1));
            assert!(scene.position(keeper).distance(at(3., 0.)) > 6.0);
        }
    });
}

#[test]
fn a_sword_is_no_fit_answer_to_a_punch() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [-12., 0.]);
        let hero = scene.player_at(Vec3::ZERO);
        let brawler = scene.idler_at(at(1.2, 0.));
        scene.run(5);

        scene.hit(brawler, hero, "fist");
        scene.run(seconds(1));
        scene.send(Strike::new(brawler, "sword").attacker(hero).fatal());
        scene.run(seconds(20));

        assert!(scene.attacks(guard, hero) > 0);
    });
}

#[test]
fn a_guard_challenges_someone_who_punches_it() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let brawler = scene.idler_at(at(1., 0.));
        scene.run(5);

        scene.hit(brawler, guard, "fist");
        scene.run_until_true(seconds(20), |scene| scene.count(guard, "challenged") == 1);

        assert_eq!(scene.attacks(guard, brawler), 0);
    });
}

#[test]
fn a_guard_looks_into_a_drawn_weapon_once() {
    on_five_seeds(FIELD, |scene| {
        let guard = scene.sentry("guard", [0., 0.]);
        let hero = scene.player_at(at(8., 0.));
        scene.command(json!({"command": "amend", "agent": hero, "armed": true}));

        scene.run(seconds(200));

        assert_eq!(scene.exits(guard, "investigate").len(), 1);
    });
}
