//! Crime: witnesses, their memories and reports, trespass, and challenges by guards.

use townsfolk::{
    AgentId,
    Alertness::{Alert, Neutral},
    Answer, Command, EventKind, FaultSite, Question, QuestionKind, Strike, Vec2, Vec3,
};

use crate::scene::{Scene, State::*, at, rectangle, seconds};

const ORIGIN: Vec3 = Vec3::ZERO;

fn witnessed_acts(scene: &Scene, witness: AgentId) -> Vec<String> {
    scene.frame().memories(witness).into_iter().map(|it| it.act).collect()
}

#[test]
fn a_witness_is_less_certain_from_afar_and_remembers_through_an_unload_and_a_panic_until_it_forgets()
 {
    let mut scene = Scene::open_field("crime = { memories = 2, forget_after = 60 }");
    let thief = scene.player_at(ORIGIN);
    let [near, far] =
        [at(3., 3.), at(15., 15.)].map(|spot| scene.spawn_facing("lookout", spot, ORIGIN));
    for action in ["stole", "equipped_item", "killed", "dealt_damage"] {
        scene.send(Command::act(thief, action));
        scene.run(5);
    }
    let seen = |who| {
        scene.events_of(who, |kind| {
            if let EventKind::Witnessed { culprit, certainty, .. } = kind {
                Some((*culprit, *certainty))
            } else {
                None
            }
        })
    };
    assert!(
        seen(near).len() == 3
            && seen(near)[0].0 == thief
            && seen(near)[0].1 > 0.9
            && seen(far)[0].1 < 0.75
    );
    scene.fault(far, FaultSite::Now, 1);
    scene.run(2);
    scene.force_region(at(15., 15.), Some(false));
    scene.run(5);
    assert_eq!(
        (witnessed_acts(&scene, far), scene.alertness(far)),
        (vec!["Action.Violence.Killed".to_owned(), "Action.Violence.DealtDamage".into()], Neutral)
    );
    scene.force_region(at(15., 15.), None);
    scene.run_until_true(seconds(3), |scene| scene.alertness(far) == Alert);
    scene.skip_to("10:30");
    scene.run(seconds(3));
    assert_eq!((witnessed_acts(&scene, far).len(), scene.alertness(far)), (0, Neutral));
}

#[test]
fn a_witness_reports_to_a_guard_who_searches_the_spot_and_later_knows_the_culprit() {
    let mut scene = Scene::open_field("task.flee = { distance = [8, 8], recovery = [1, 1] }");
    let thief = scene.player_at(ORIGIN);
    let witness = scene.spawn_facing("villager", at(4., 0.), ORIGIN);
    let guard = scene.spawn_facing("guard", at(50., 30.), at(60., 30.));
    scene.send(Command::act(thief, "stole"));
    scene.run(5);
    scene.teleport(thief, at(-55., -55.));
    scene.run_until(witness, InPhase("telling"), seconds(40));
    assert_eq!(
        scene.events_of(witness, |kind| {
            if let EventKind::CrimeReported { culprit, guard, .. } = kind {
                Some([*culprit, *guard])
            } else {
                None
            }
        }),
        [[thief, guard]]
    );
    scene.run_until(guard, InPhase("searching"), seconds(30));
    assert!(scene.position(guard).length() < 3.0);
    scene.run_until(guard, Doing("return_to_post"), seconds(40));
    scene.run(seconds(1));
    scene.teleport(
        thief,
        scene.position(guard) + Vec2::from_angle(scene.person(guard).pose.heading).extend(0.) * 6.0,
    );
    scene.run_until(guard, Doing("challenge"), seconds(2));
    assert_eq!(scene.exits(witness, "report_crime"), ["succeeded (told)"]);
}

#[test]
fn trespass_is_noticed_in_an_owned_room_and_in_a_zone_while_it_holds() {
    let room = rectangle([20., 20., 30., 30.], 0.);
    let yard = rectangle([-30., -30., -20., -20.], 0.);
    let mut scene = Scene::open_field(&format!(
        "room = [{{ name = 'armoury', owner = 'watch', {room} }}]\nfact.agent.has_pass = false\nzone.yard = {{ access = 'self.has_pass', when = 'night', lit = true, {yard} }}"
    ));
    let [burglar, stroller, guest] =
        [at(25., 25.), at(-25., -25.), at(-25., -24.)].map(|spot| scene.player_at(spot));
    scene.send(Command::SetFact {
        name: "has_pass".into(),
        value: true.into(),
        agent: Some(guest.into()),
        faction: None,
    });
    let inside = scene.spawn_facing("lookout", at(21., 21.), at(25., 25.));
    let outside = scene.spawn_facing("lookout", at(-25., -15.), at(-25., -25.));
    scene.run(seconds(2));
    assert_eq!(
        (scene.threat(inside), scene.threat(outside), witnessed_acts(&scene, inside)),
        (Some(burglar), None, vec!["Action.Crime.Trespass".into()])
    );
    scene.skip_to("23:00");
    scene.run(seconds(2));
    assert_eq!((scene.threat(outside), witnessed_acts(&scene, outside).len()), (Some(stroller), 1));
}

#[test]
fn one_guard_challenges_a_thief_and_the_hosts_answer_ends_it_or_begins_a_fight() {
    for answer in [Answer::Yes, Answer::No] {
        let mut scene = Scene::open_field("");
        scene.send(Command::Serve { kinds: vec![QuestionKind::Challenge] });
        let thief = scene.player_at(ORIGIN);
        let guards =
            [at(8., 0.), at(-8., 0.)].map(|spot| scene.spawn_facing("guard", spot, ORIGIN));
        scene.send(Command::act(thief, "stole"));
        scene.run(seconds(5));
        let requests: Vec<_> = guards.iter().flat_map(|&it| scene.person(it).requests).collect();
        assert!(
            matches!(&requests[..], [one] if matches!(&one.question, Question::Challenge { culprit, act, .. } if *culprit == thief && act == "Action.Crime.Stole")),
            "{requests:?}"
        );
        assert_eq!(scene.person(thief).vitals.harm, 0.0);
        scene.send(Command::answer(&requests[0], answer));
        scene.run(seconds(2));
        let has_submitted = answer == Answer::Yes;
        assert_eq!(
            guards.map(|it| scene.person(it).task),
            [if has_submitted { "return_to_post" } else { "fight" }; 2]
        );
        assert_eq!(
            (scene.frame().alerts().count() == 0, witnessed_acts(&scene, guards[0]).is_empty()),
            (has_submitted, has_submitted)
        );
    }
}

#[test]
fn a_pardon_ends_a_fight_and_a_new_crime_counts_again() {
    let mut scene = Scene::open_field("");
    let player = scene.player_at(ORIGIN);
    let guard = scene.spawn_facing("guard", at(20., 0.), ORIGIN);
    for _ in 0..2 {
        scene.send(Command::act(player, "killed"));
        scene.run_until(guard, Doing("fight"), 10);
        scene.send(Command::Pardon { agent: player.into() });
        scene.run(seconds(2));
        assert!(
            scene.is(guard, Doing("idle"))
                && scene.alertness(guard) == Neutral
                && scene.claims_held() == 0
        );
    }
}

#[test]
fn a_blow_that_the_host_deals_is_a_crime_of_its_attacker() {
    let mut scene = Scene::open_field("");
    let player = scene.player_at(ORIGIN);
    let victim = scene.spawn_facing("lookout", at(2., 0.), at(9., 0.));
    let witness = scene.spawn_facing("lookout", at(0., 9.), ORIGIN);
    scene.send(Strike::new(victim, "fist").attacker(player));
    scene.run(6);
    assert_eq!(
        [victim, witness].map(|it| (scene.threat(it), witnessed_acts(&scene, it).len())),
        [(Some(player), 1); 2]
    );
}

#[test]
fn a_known_thief_who_draws_a_weapon_is_still_only_challenged_and_a_dead_one_is_forgotten() {
    let mut scene = Scene::open_field("task.challenge.wait = 60\nawareness.fresh = 1");
    let thief = scene.player_at(ORIGIN);
    let guard = scene.spawn_facing("guard", at(5., 0.), ORIGIN);
    for action in ["stole", "equipped_item", "sound"] {
        scene.send(Command::act(thief, action));
        scene.run(seconds(3));
    }
    assert_eq!(scene.tasks(guard), ["idle", "challenge"]);
    scene.send(Command::SetHealth { agent: thief.into(), health: 0.0 });
    scene.run(5);
    assert_eq!((witnessed_acts(&scene, guard).len(), scene.alertness(guard)), (0, Neutral));
}
