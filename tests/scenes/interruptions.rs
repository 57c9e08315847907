//! An interruption erases nothing: posts, directions, clocks and orders outlast it.

use serde_json::json;
use townsfolk::*;

use crate::{
    scene::{State::*, *},
    stage::*,
};

#[test]
fn someone_who_has_only_turned_to_stare_faces_as_before() {
    on_five_seeds(FIELD, |scene| {
        let keeper = scene.cast("keeper", [0, 0], json!({"behaviour": "idle", "heading": 0.75}));
        let thief = scene.player_at(at(6., 0.));
        scene.run(5);

        scene.command(json!({"command": "act", "agent": thief, "action": "stole"}));
        scene.run_until(keeper, Doing("stare"), seconds(2));
        scene.run(seconds(40));

        assert_eq!(scene.person(keeper).pose.heading, 0.75);
    });
}

#[test]
fn sentries_go_back_to_their_posts_and_face_as_they_did() {
    on_five_seeds(FIELD, |scene| {
        let sentry = scene.cast(
            "sentry",
            [0, 0],
            json!({"archetype": "guard", "behaviour": "idle", "heading": 1.5}),
        );
        let steps = json!({"name": "sequence", "steps": [{"name": "go_to", "to": [0, 3]}, "idle"]});
        let keeper =
            scene.cast("keeper", [0, 3], json!({"archetype": "guard", "behaviour": steps}));
        scene.run(seconds(1));

        scene.stimulus("noise", at(10., 0.));
        scene.run_until_true(seconds(90), |scene| {
            [sentry, keeper].iter().all(|&it| !scene.exits(it, "return_to_post").is_empty())
        });
        scene.run(2);

        assert!(
            scene.position(sentry).length() < 1.0
                && scene.position(keeper).distance(at(0., 3.)) < 1.0
        );
        assert_eq!(
            (scene.person(sentry).pose.heading, scene.stack(keeper)),
            (1.5, vec!["sequence", "idle"])
        );
    });
}

#[test]
fn a_guard_gives_up_a_chase_at_its_limit() {
    on_five_seeds(&format!("{FIELD}perception.reactive_aggressive.chase = 20"), |scene| {
        let guard = scene.sentry("guard", [-50., 0.]);
        let thief = scene.player_at(at(-42., 0.));
        scene.run(5);
        scene.command(json!({"command": "act", "agent": thief, "action": "stole"}));

        scene.slide(thief, at(-42., 0.), at(5., 0.), seconds(20), |_| {});

        assert_eq!(scene.exits(guard, "challenge")[0], "failed (out_of_bounds)");
        assert!(scene.position(guard).x < -25.0);
    });
}

#[test]
fn a_patrol_within_a_routine_keeps_its_direction() {
    let world = format!(
        "{FIELD}place = [{{ name = 'beat', kind = 'patrol', at = [0, 0], path = [[10, 0], [20, 0]] }}]
        routine.r.blocks = [{{ id = 'all', start = '00:00', end = '00:00', activity = 'patrol', location = 'beat' }}]"
    );
    on_five_seeds(&world, |scene| {
        let walker = scene.cast("walker", [0, 0], json!({"routine": "r"}));
        scene.run_until_true(seconds(40), |scene| scene.position(walker).x > 19.0);
        scene.run_until_true(seconds(20), |scene| scene.position(walker).x < 13.0);

        scene.stimulus("near_miss", scene.position(walker) + Vec3::X);
        scene.run_until(walker, Doing("evade"), 5);

        scene.run_until_true(seconds(25), |scene| {
            assert!(scene.position(walker).x < 17.0);
            scene.position(walker).x < 3.0
        });
    });
}

#[test]
fn a_wait_within_a_sequence_keeps_its_clock() {
    on_five_seeds(FIELD, |scene| {
        let steps = json!({"name": "sequence", "steps": [{"name": "idle", "seconds": 20}, {"name": "go_to", "to": [30, 0]}]});
        let person = scene.cast("person", [0, 0], json!({"behaviour": steps}));
        scene.run(seconds(10));

        scene.stimulus("near_miss", at(1., 0.));
        scene.run(seconds(11));

        assert_eq!(
            (scene.exits(person, "evade").len(), scene.stack(person)),
            (1, vec!["sequence", "go_to"])
        );
    });
}

#[test]
fn an_ordered_fight_outlasts_the_blows() {
    on_five_seeds(FIELD, |scene| {
        let [one, other] =
            [("one", 0), ("other", 4)].map(|(name, x)| scene.cast(name, [x, 0], json!({})));
        let orders = [(one, "other"), (other, "one")]
            .map(|(who, target)| scene.tell(who, json!({"name": "fight", "target": target})));

        scene.run_until_true(seconds(60), |scene| {
            [one, other].iter().all(|&it| scene.count(it, "hurt") >= 2)
        });

        assert!(orders.iter().all(|&it| scene.results(it).is_empty()));
    });
}

#[test]
fn a_swordsman_who_is_shot_at_from_a_roof_leaves() {
    let world = format!(
        "area = [{{ {} }}, {{ {} }}]\nobstacle = [{{ height = 3.9, {} }}]
        archetype.thug = {{ perception = 'hostile_aggressive', fighter = 'shield_bearer', possessions = {{ sword = 1 }} }}",
        rectangle([-80., -60., 80., 60.], 0.), rectangle([10., -2., 14., 2.], 4.), rectangle([10., -2., 14., 2.], 0.)
    );
    on_five_seeds(&world, |scene| {
        let thug = scene.cast(
            "thug",
            [0, 0],
            json!({"archetype": "thug", "behaviour": "idle", "heading": 0}),
        );
        let archer = scene.player_at(Vec3::new(10.3, 0., 4.));
        scene.run(seconds(1));

        scene.command(json!({"command": "strike", "agent": thug, "weapon": "bow", "attacker": archer, "damage": 0.04}));

        scene
            .run_until_true(seconds(15), |scene| scene.position(thug).distance(at(10., 0.)) > 20.0);
    });
}

#[test]
fn closing_time_ends_a_use() {
    let world = format!(
        "{FIELD}time.start = '17:59:45'\nscenario.stall.hours = ['08:00', '18:00']
        place = [{{ name = 'stall', kind = 'stall', at = [3, 0] }}]"
    );
    on_five_seeds(&world, |scene| {
        let shopper = scene.idler_at(Vec3::ZERO);
        let order = scene.order(shopper, use_scenario("stall").with("seconds", 600));
        scene.run(seconds(13));
        assert!(scene.is(shopper, Occupying("stall")));

        assert_eq!(scene.run_until_finished(order, seconds(6)), "succeeded (dispersed)");
    });
}

#[test]
fn people_who_are_ordered_to_join_a_gathering_hold_it() {
    let world = format!(
        "{FIELD}scenario.conversation.stay = [4, 5]
        place = [{{ name = 'gossips', kind = 'conversation', at = [0, 0], seats = 2 }}]"
    );
    on_five_seeds(&world, |scene| {
        let people = [at(-5., 0.), at(5., 0.)].map(|it| scene.idler_at(it));
        let orders = people.map(|it| scene.tell(it, json!({"name": "join", "place": "gossips"})));

        scene.run(seconds(7));
        assert!(people.iter().all(|&it| scene.is(it, Occupying("gossips"))));

        for order in orders {
            assert!(scene.run_until_finished(order, seconds(20)).starts_with("succeeded"));
        }
    });
}

#[test]
fn a_sentry_goes_back_to_its_post_after_an_unload_or_a_skip() {
    for is_a_skip in [false, true] {
        on_five_seeds(FIELD, |scene| {
            let sentry = scene.sentry("sentry", [0., 0.]);
            scene.run(5);
            scene.stimulus("noise", at(20., 0.));
            scene.run_until_true(seconds(20), |scene| scene.position(sentry).x > 10.0);

            if is_a_skip {
                scene.command(json!({"command": "skip_time", "minutes": 60}));
            } else {
                scene.observe(at(3000., 0.));
                scene.run(seconds(20));
                scene.observe(Vec3::ZERO);
            }
            scene.run(seconds(60));

            assert!(scene.position(sentry).length() < 1.0);
        });
    }
}

#[test]
fn someone_who_is_knocked_out_stays_down_across_an_unload() {
    on_five_seeds(FIELD, |scene| {
        let victim = scene.idler_at(at(10., 0.));
        scene.send(Strike::new(victim, "sap"));
        scene.run(seconds(4));

        scene.observe(at(3000., 0.));
        scene.run(seconds(20));
        scene.observe(Vec3::ZERO);
        scene.run(seconds(30));

        assert_eq!(scene.stack(victim), ["knocked_out"]);
    });
}

#[test]
fn closing_time_follows_a_change_of_the_clock() {
    let world = format!(
        "{FIELD}time.start = '17:59'\ntime.scale = 1\nplace = [{{ name = 'stall', kind = 'stall', at = [2, 0] }}]"
    );
    on_five_seeds(&world, |scene| {
        let shopper = scene.idler_at(Vec3::ZERO);
        let order = scene.order(shopper, use_scenario("stall").with("seconds", 600));
        scene.run(seconds(5));
        scene.command(json!({"command": "set_clock", "paused": true}));
        scene.run(seconds(70));
        assert!(scene.is(shopper, Occupying("stall")));

        scene.command(json!({"command": "set_clock", "paused": false, "scale": 60}));

        assert_eq!(scene.run_until_finished(order, seconds(4)), "succeeded (dispersed)");
    });
}
