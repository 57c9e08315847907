//! The tasks that frightened people run, such as fleeing and taking cover.

use std::collections::BTreeSet;

use townsfolk::*;

use crate::scene::{State::*, *};

fn yard(options: &str, more: &str) -> Scene {
    let ground = rectangle([-30., -30., 30., 30.], 0.);
    let wall = rectangle([8., 2., 9., 12.], 0.);
    Scene::from_toml(
        &format!(
            "task.fear.options = [{options}]\narea = [{{ {ground} }}]\nobstacle = [{{ height = 2, {wall} }}]\n{more}"
        ),
        true,
    )
}

#[test]
fn one_executor_serves_an_event_a_script_and_a_scenario() {
    let more = "scenario.till = { tag = 'Scenario.Till', stay = [60, 60], task = 'surrender' }\nplace = [{ name = 'till', kind = 'till', at = [-25, 25] }]";
    let mut scene = yard("{ task = 'surrender' }", more);
    let people = [at(3., 0.), at(-25., -25.), at(-25., 24.)].map(|spot| scene.idler_at(spot));
    scene.send(Command::Stimulus {
        kind: "gunshot".into(),
        position: Vec3::ZERO,
        radius: Some(5.0),
    });
    scene.order(people[1], TaskSpec::named("surrender").with("from", at(-25., 0.)));
    scene.order(people[2], use_scenario("till"));
    scene.run(seconds(3));
    for person in people.map(|id| scene.person(id)) {
        assert_eq!(
            (person.task, person.motion.posture, &*person.cues[0].name),
            ("surrender", Posture::HandsUp, "surrender")
        );
    }
    let layers: Vec<_> = scene.person(people[0]).tasks.iter().map(|task| task.name).collect();
    assert_eq!(layers, ["fear", "brace", "surrender"]);
    assert!(scene.person(people[0]).pose.heading.abs() > 3.1, "it faces the shot");
}

#[test]
fn cover_is_taken_at_a_sheltered_place_and_when_that_is_taken_behind_a_wall() {
    let places = "place = [{ name = 'exposed', kind = 'cover', at = [6, 1] }, { name = 'nook', kind = 'cover', at = [9.6, 5] }]";
    let mut scene = yard("{ task = 'take_cover' }", places);
    let people = [at(7., 0.), at(8., -1.)].map(|spot| scene.idler_at(spot));
    scene.gunshot_at(at(-20., 6.));
    scene.run(seconds(6));
    assert_eq!(people.iter().filter(|&&person| scene.is(person, Occupying("nook"))).count(), 1);
    for person in people.map(|id| scene.person(id)) {
        assert!(
            person.pose.position.x > 9.0 && person.pose.position.y > 1.0,
            "{}",
            person.pose.position
        );
        assert_eq!((person.task, &*person.cues[0].name), ("take_cover", "cower"));
    }
}

#[test]
fn the_selector_heeds_distance_and_conditions_and_tries_another_when_one_fails() {
    let options = "{ task = 'watch_then_flee', beyond = 20 }, { task = 'confront', within = 20, when = 'has Person.Brave', weight = 1e6 }, { task = 'surrender', within = 20 }";
    let mut scene = yard(options, "population.tags = ['Person.Brave']");
    let [near, far] = [at(0., -10.), at(-25., 0.)].map(|spot| scene.idler_at(spot));
    let brave = scene.spawn(Spawn::at(at(-10., 0.)).tag("Person.Brave"));
    scene.gunshot_at(Vec3::ZERO);
    scene.run(seconds(1));
    assert_eq!(
        [near, far, brave].map(|id| scene.person(id).task),
        ["surrender", "watch_then_flee", "confront"]
    );

    scene.run(seconds(7));
    assert!(scene.is(brave, InPhase("shouting")));
    assert!(scene.position(brave).length() < 3.0 && scene.is(far, Doing("flee")));
    scene.gunshot_at(Vec3::ZERO);
    scene.run_until(brave, Doing("surrender"), 2);
}

#[test]
fn a_near_miss_is_evaded_sideways() {
    let mut scene = yard("", "");
    let person = scene.idler_at(at(-10., 0.));
    scene.stimulus("near_miss", at(-13., 0.));
    scene.run_until(person, InPhase("glaring"), seconds(2));
    assert!(scene.position(person).y.abs() > 1.5 && (scene.position(person).x + 10.0).abs() < 0.1);
}

#[test]
fn a_crowd_of_two_thousand_reacts_at_once_in_many_ways_and_returns_to_normal() {
    let world = WorldBuilder::bundled()
        .people(2000)
        .vehicles(0)
        .toml("population.groups = []")
        .unwrap()
        .build()
        .unwrap();
    let [mut town, mut calm] = [true, false].map(|is_audited| {
        let mut town = Town::builder(&world).audited(is_audited).lockstep().unwrap();
        town.send(Command::SetObserver { observer: ObserverId(0), position: Vec3::ZERO }).unwrap();
        town.step(seconds(5)).unwrap();
        town
    });
    let within = |town: &Town, metres| town.frame().near(Vec3::ZERO, metres).unwrap();
    let around = |town: &Town| within(town, 60.0);
    // The watchman goes to look, and the inn's walls muffle the shot.
    let is_exposed = |it: &townsfolk::Person| {
        it.faction.is_none()
            && !(it.pose.position.x > 28.0 && (6.0..20.0).contains(&it.pose.position.y))
    };
    let before: Vec<_> = around(&town).into_iter().filter(is_exposed).collect();

    town.send(Command::Stimulus { kind: "gunshot".into(), position: Vec3::ZERO, radius: None })
        .unwrap();
    town.step(5).unwrap();
    assert!(
        before.len() > 300
            && before
                .iter()
                .all(|person| town.frame().person(person.id).unwrap().tasks[0].name == "fear")
    );
    town.step(seconds(1)).unwrap();
    let ways: BTreeSet<_> = around(&town).iter().map(|person| person.task).collect();
    assert!(
        ways.is_superset(&["flee", "take_cover", "watch_then_flee", "surrender"].into()),
        "{ways:?}"
    );
    town.step(seconds(8)).unwrap();
    calm.step(5 + seconds(9)).unwrap();
    assert!(within(&town, 15.0).len() * 2 < within(&calm, 15.0).len());

    [&mut town, &mut calm].into_iter().for_each(|town| town.step(seconds(120)).unwrap());
    let usual = around(&calm).len();
    let afraid = town
        .frame()
        .people()
        .filter(|person| person.tasks[0].rank.origin == Origin::Response)
        .count();
    assert!(
        afraid == 0 && around(&town).len() * 4 > usual * 3,
        "{afraid}, {} of {}",
        around(&town).len(),
        usual
    );
    assert!(town.frame().people().filter(|person| person.seat.is_some()).count() > 30);
    assert!(
        !town.drain_events().iter().any(|event| matches!(event.kind, EventKind::Violation { .. }))
    );
}

#[test]
fn each_task_of_a_sequence_fears_what_it_was_given() {
    let mut scene = yard("", "task.surrender.hold = [1, 1]");
    let person = scene.idler_at(at(0., -10.));
    let steps = [("surrender", -5.), ("flee", 5.)]
        .map(|(name, x)| TaskSpec::named(name).with("from", at(x, -10.)));
    scene.order(person, TaskSpec::named("sequence").with("steps", steps));
    scene.run_until(person, InPhase("recovering"), seconds(30));
    assert!(scene.position(person).x < -10.0);
}
