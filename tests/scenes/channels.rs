//! How stimuli start tasks, and how tasks on several channels run at once.

use townsfolk::*;

use crate::scene::{State::*, *};

fn verdicts(scene: &Scene, agent: AgentId) -> Vec<Verdict> {
    scene.events_of(agent, |kind| {
        if let EventKind::Adjudicated { verdict, .. } = kind { Some(*verdict) } else { None }
    })
}

fn running(scene: &Scene, agent: AgentId) -> Vec<(Channel, &'static str)> {
    scene.person(agent).tasks.iter().map(|task| (task.channel, task.name)).collect()
}

const ALWAYS_REACTS_TO_NOISE: &str = "response.'Stimulus.Nuisance.Noise'.chance = 1";

#[test]
fn someone_can_walk_look_and_hold_a_phone() {
    let mut scene = Scene::with_settings(ALWAYS_REACTS_TO_NOISE);
    let walker = scene.idler_at(at(5., 0.));
    let walk = scene.order(walker, go_to(at(20., 0.)));
    let call = scene.send(Command::order(walker, Channel::Animation, play("hold_phone", 4.0)));
    scene.stimulus("noise", at(0., 9.));
    scene.run(seconds(1));
    assert_eq!(
        running(&scene, walker),
        [
            (Channel::Primary, "go_to"),
            (Channel::Secondary, "look_at"),
            (Channel::Animation, "play")
        ]
    );
    let person = scene.person(walker);
    assert!(person.pose.velocity.x > 1.0 && person.cues[0].channel == Channel::Animation);
    assert!(
        person.tasks[2]
            .progress(scene.frame().tick())
            .is_some_and(|done| (0.2..0.3).contains(&done))
    );

    assert_eq!(scene.run_until_finished(call, seconds(4)), "succeeded (played)");
    assert_eq!(scene.run_until_finished(walk, seconds(12)), ARRIVED);
    assert_eq!(scene.exits(walker, "look_at"), ["succeeded (seen)"]);
}

#[test]
fn a_fright_drops_the_phone_and_a_cancel_can_name_one_channel() {
    let mut scene = Scene::plaza();
    let person = scene.idler_at(at(5., 0.));
    let phone = Command::order(person, Channel::Animation, play("hold_phone", 40.0));
    let first = scene.send(phone.clone());
    scene.send(Command::Cancel {
        agent: person.into(),
        channel: Some(Channel::Animation),
        mission: None,
    });
    assert_eq!(scene.run_until_finished(first, 1), "cancelled (cancelled)");
    assert!(scene.exits(person, "idle").is_empty());

    let second = scene.send(phone);
    scene.gunshot_at(at(0., 0.));
    assert_eq!(scene.run_until_finished(second, 2), "interrupted (stimulus)");
}

#[test]
fn a_row_may_decide_on_no_response() {
    for row in ["[response.'Stimulus.Threat.Gunshot']", "response.'Stimulus.Threat'.chance = 0"] {
        let mut scene = Scene::with_settings(row);
        let person = scene.idler_at(at(5., 0.));
        scene.gunshot_at(at(0., 0.));
        scene.run(3);
        assert_eq!(
            (scene.tasks(person), verdicts(&scene, person)),
            (vec!["idle"], vec![Verdict::Declined])
        );
    }
}

#[test]
fn a_volley_starts_one_response_which_suppresses_a_nuisance() {
    let mut scene = Scene::with_settings(ALWAYS_REACTS_TO_NOISE);
    let person = scene.idler_at(at(5., 0.));
    for shot in 0..10 {
        scene.gunshot_at(at(0., 0.));
        scene.run(shot % 2);
    }
    scene.stimulus("noise", at(5., 0.));
    scene.run(3);
    assert_eq!(
        (scene.tasks(person), verdicts(&scene, person)),
        (vec!["idle", "flee"], vec![Verdict::Suppressed])
    );
}

#[test]
fn outranked_candidates_merge_and_have_their_turn_unless_they_expire() {
    for (waits, story) in [
        (20.0, &["idle", "evade", "flee"][..]),
        (0.2, &["idle", "evade", "return_to_post", "idle"]),
    ] {
        let mut scene =
            Scene::with_settings(&format!("response.'Stimulus.Threat'.waits = {waits}"));
        let person = scene.idler_at(at(5., 0.));
        scene.stimulus("near_miss", at(4., 0.));
        scene.gunshot_at(at(0., 0.));
        scene.gunshot_at(at(0., 1.));
        scene.run(seconds(5));
        assert_eq!(
            (&scene.tasks(person)[..], verdicts(&scene, person)),
            (story, vec![Verdict::Queued; 2])
        );
    }
}

#[test]
fn a_response_does_not_begin_again_within_its_cooldown() {
    let mut scene = Scene::with_settings(ALWAYS_REACTS_TO_NOISE);
    let person = scene.idler_at(at(5., 0.));
    for _ in 0..3 {
        scene.stimulus("noise", at(0., 9.));
        scene.run(seconds(4));
    }
    assert_eq!(
        (scene.exits(person, "look_at").len(), verdicts(&scene, person)),
        (2, vec![Verdict::Suppressed])
    );
    assert!(scene.is(person, Doing("idle")));
}

#[test]
fn a_behaviour_that_fails_at_once_is_not_tried_at_every_tick() {
    let mut scene = Scene::plaza();
    let person = scene.spawn(Spawn::at(at(5., 0.)).behaviour(go_to(at(900., 900.))));
    scene.run(seconds(5));
    assert_eq!(scene.exits(person, "go_to").len(), 5);
}
