//! Perception: sight, hearing, threats and awareness.

use townsfolk::{
    AgentId,
    Alertness::{Alert, Curious, Neutral, Suspicious},
    Answer, Awareness, Command, EventKind, Question, QuestionKind, Relation, Spawn, Vec2, Vec3,
};

use crate::scene::{Scene, State::*, at, rectangle, seconds};

const ORIGIN: Vec3 = Vec3::ZERO;

/// Spawns a rebel who does nothing, for lookouts to see.
fn intruder(scene: &mut Scene, position: Vec3) -> AgentId {
    scene.spawn(Spawn::at(position).player().faction("rebels"))
}

fn conceal(agent: AgentId, stealthy: bool, crouched: bool, visibility: f32) -> Command {
    Command::Conceal {
        agent: agent.into(),
        stealthy: Some(stealthy),
        crouched: Some(crouched),
        visibility: Some(visibility),
    }
}

/// Settings in which lookouts do not tell each other what they see.
const NO_BACKUP_CALLS: &str = "alert = { call_radius = 0, reach = 0 }";

#[test]
fn sight_needs_range_the_cone_and_a_clear_line_and_is_quicker_from_close_by() {
    let mut scene = Scene::open_field(&format!(
        "{NO_BACKUP_CALLS}\nobstacle = [{{ height = 3, {} }}]",
        rectangle([-2., 5., 2., 6.], 0.)
    ));
    intruder(&mut scene, ORIGIN);
    let [near, far, beyond, walled] = [at(4., 0.), at(-22., 0.), at(0., -27.), at(0., 10.)]
        .map(|spot| scene.spawn_facing("lookout", spot, ORIGIN));
    let averted = scene.spawn_facing("lookout", at(5., -5.), at(20., -5.));
    let first = scene.run_until_true(seconds(2), |scene| scene.alertness(near) == Alert);
    assert!(first > 10 && scene.alertness(far) < Alert, "{first}");
    scene.run(seconds(3));
    assert_eq!(
        [far, beyond, walled, averted].map(|it| scene.alertness(it)),
        [Alert, Neutral, Neutral, Neutral]
    );
    let levels = scene.events_of(far, |kind| {
        if let EventKind::Awareness { level, .. } = kind { Some(*level) } else { None }
    });
    assert_eq!(levels, [Curious, Suspicious, Alert]);
}

#[test]
fn a_deck_hides_those_under_it_from_those_on_it() {
    let mut scene = Scene::open_field(&format!(
        "{NO_BACKUP_CALLS}\nway = [{{ width = 8, points = [[-20, 0, 5], [20, 0, 5]] }}]"
    ));
    intruder(&mut scene, ORIGIN);
    let above = scene.spawn_facing("lookout", Vec3::new(8., 0., 5.), ORIGIN);
    let below = scene.spawn_facing("lookout", at(-8., 0.), ORIGIN);
    scene.run(seconds(3));
    assert_eq!([above, below].map(|it| scene.alertness(it)), [Neutral, Alert]);
}

#[test]
fn stealth_crouching_and_poor_visibility_hide_someone_from_all_but_the_keen_and_the_close() {
    let keen = "archetype.keen = { perception = 'keen', faction = 'watch' }
        perception.keen = { perceives_stealth = true, on_curious = 'nothing', on_suspicious = 'nothing', on_alert = 'nothing', broadcast = 'watchful', receiving = 'watchful' }";
    let seen_by = |(stealthy, crouched, visibility)| {
        let mut scene = Scene::open_field(&format!(
            "{NO_BACKUP_CALLS}\n{keen}\nobstacle = [{{ height = 1.1, {} }}]",
            rectangle([-2., 1., 2., 1.5], 0.)
        ));
        let rebel = intruder(&mut scene, ORIGIN);
        scene.send(conceal(rebel, stealthy, crouched, visibility));
        let lookers = [
            ("lookout", at(1.2, 0.)),
            ("lookout", at(-8., 0.)),
            ("keen", at(0., -20.)),
            ("lookout", at(0., 9.)),
        ]
        .map(|(sort, spot)| scene.spawn_facing(sort, spot, ORIGIN));
        scene.run(seconds(2));
        lookers.map(|it| scene.alertness(it) > Neutral)
    };
    assert_eq!(seen_by((false, false, 1.0)), [true; 4]);
    assert_eq!(seen_by((true, false, 1.0)), [true, false, true, false]);
    assert_eq!(seen_by((false, true, 1.0)), [true, true, true, false]);
    assert_eq!(seen_by((false, false, 0.5)), [true, true, false, true]);
}

#[test]
fn a_zone_shortens_sight_and_what_is_seen_through_it_never_alerts() {
    let mut scene = Scene::open_field(&format!(
        "{NO_BACKUP_CALLS}\nzone.smoke = {{ visibility = 0.4, {} }}",
        rectangle([2., -2., 4., 2.], 0.)
    ));
    intruder(&mut scene, ORIGIN);
    let lookers = [at(6., 0.), at(14., 0.), at(-14., 0.)]
        .map(|spot| scene.spawn_facing("lookout", spot, ORIGIN));
    scene.run(seconds(6));
    assert_eq!(lookers.map(|it| scene.alertness(it)), [Suspicious, Neutral, Alert]);
}

#[test]
fn a_closed_door_blocks_sight_and_muffles_sound() {
    let room = format!(
        "{NO_BACKUP_CALLS}\nroom = [{{ name = 'cell', {} }}]\nlink = [{{ name = 'door', from = [-1, 0], to = [1, 0] }}]",
        rectangle([0., -5., 10., 5.], 0.)
    );
    for open in [false, true] {
        let mut scene = Scene::open_field(&room);
        scene.send(Command::Open { link: "door".into(), open });
        intruder(&mut scene, at(3., 0.));
        let [ahead, aside] = [at(-6., 0.), at(-3., -12.)]
            .map(|spot| scene.spawn_facing("lookout", spot, at(3., 0.)));
        scene.run(seconds(2));
        assert_eq!(
            (
                scene.alertness(ahead) == Alert,
                scene.alertness(aside),
                scene.frame().link("door").unwrap().is_open
            ),
            (open, Neutral, open)
        );
        scene.stimulus("noise", at(3., 0.));
        scene.run(3);
        assert_eq!(scene.alertness(aside) == Curious, open);
    }
    let mut scene = Scene::open_field(&room);
    let walker = scene.idler_at(at(-3., 0.));
    scene.order(walker, townsfolk::go_to(at(4., 0.)));
    scene.run_until_true(seconds(5), |scene| scene.frame().link("door").unwrap().is_open);
    scene.run_until_true(seconds(5), |scene| !scene.frame().link("door").unwrap().is_open);
}

#[test]
fn hearing_raises_awareness_step_by_step_never_to_alert_and_it_decays() {
    let mut scene = Scene::open_field("");
    let listener = scene.spawn_facing("lookout", at(3., 0.), at(9., 0.));
    let levels = [(); 6].map(|()| {
        scene.stimulus("noise", ORIGIN);
        scene.run(seconds(1));
        scene.alertness(listener)
    });
    assert_eq!(levels, [Curious, Suspicious, Suspicious, Suspicious, Suspicious, Suspicious]);
    assert_eq!(scene.person(listener).awareness.value, 0.7);
    scene.run(seconds(7));
    assert!((0.3..0.45).contains(&scene.person(listener).awareness.value));
    scene.run(seconds(5));
    assert_eq!(
        (scene.person(listener).awareness, scene.frame().alerts().count()),
        (Awareness::default(), 0)
    );
}

#[test]
fn threat_follows_the_profile_and_the_relation_which_can_change() {
    let rows = "action.waved = { tag = 'Game.Waved', threat = 0.3 }\nsensitivity.watchful.event.Game = { multiplier = 1.5, friendly = 0.5, own = 0 }\naffiliation.guild = {}";
    let mut scene = Scene::open_field(rows);
    let player = scene.spawn(Spawn::at(ORIGIN).player().faction("guild"));
    let lookout = scene.spawn_facing("lookout", at(5., 0.), ORIGIN);
    let mut after = |relation| {
        scene.send(Command::SetRelation {
            faction: "guild".into(),
            toward: "watch".into(),
            relation,
            mutual: true,
        });
        scene.send(Command::Calm { agent: lookout.into(), forget: false });
        scene.send(Command::act(player, "waved"));
        scene.run(seconds(2));
        assert_eq!(scene.frame().relation("watch", "guild"), Some(relation));
        (scene.person(lookout).awareness.value * 100.0).round()
    };
    assert_eq!(
        [Relation::Neutral, Relation::Friendly, Relation::Own, Relation::Enemy].map(&mut after),
        [45.0, 15.0, 0.0, 100.0]
    );
    assert!(scene.check_error(Command::act(player, "stoel")).contains("did you mean `stole`?"));
}

#[test]
fn only_the_highest_threat_is_acted_on() {
    let mut scene = Scene::open_field("");
    let [first, second] = [at(0., 2.), at(0., -2.)].map(|spot| scene.player_at(spot));
    let lookout = scene.spawn_facing("lookout", at(8., 0.), ORIGIN);
    let mut after = |who, action| {
        scene.send(Command::act(who, action));
        scene.run(10);
        scene.threat(lookout)
    };
    assert_eq!(after(first, "used_equipment"), Some(first));
    assert_eq!(after(second, "equipped_item"), Some(first));
    assert_eq!(after(second, "killed"), Some(second));
    assert_eq!(after(first, "stole"), Some(second));
}

#[test]
fn each_row_has_its_response_to_each_level() {
    let mut scene = Scene::open_field(
        "archetype.monk = { perception = 'neutral_passive' }\ntask.fear.options = [{ task = 'surrender' }]\nalert.call_radius = 0",
    );
    let player = scene.player_at(ORIGIN);
    let people = [("monk", at(0., 9.)), ("villager", at(-9., 0.)), ("guard", at(0., -20.))]
        .map(|(sort, spot)| scene.spawn_facing(sort, spot, ORIGIN));
    let mut after = |action| {
        scene.send(Command::act(player, action));
        scene.run(seconds(1));
        people.map(|it| scene.person(it).task)
    };
    assert_eq!(after("equipped_item"), ["idle", "idle", "investigate"]);
    assert_eq!(after("used_equipment"), ["idle", "surrender", "investigate"]);
    assert_eq!(after("killed"), ["idle", "flee", "fight"]);
}

#[test]
fn the_host_answers_sight_lines_in_batches_and_the_town_does_when_it_is_late() {
    let mut scene = Scene::open_field(&format!(
        "{NO_BACKUP_CALLS}\nsenses.interval = 0\nobstacle = [{{ height = 3, {} }}]",
        rectangle([-2., 5., 2., 6.], 0.)
    ));
    scene.send(Command::Serve { kinds: vec![QuestionKind::SightLines] });
    intruder(&mut scene, ORIGIN);
    let [walled, open] =
        [at(0., 10.), at(10., 0.)].map(|spot| scene.spawn_facing("lookout", spot, ORIGIN));
    for _ in 0..seconds(2) {
        let seen = scene.events.len();
        scene.run(1);
        let asked = scene.events[seen..].iter().filter_map(|event| {
            if let EventKind::Requested { request, .. } = &event.kind {
                Some(request.clone())
            } else {
                None
            }
        });
        for request in asked.collect::<Vec<_>>() {
            let Question::SightLines { lines } = &request.question else { panic!("{request:?}") };
            // In the game's world, the wall is on the other side.
            let clear =
                lines.iter().rev().fold(0, |bits, [eye, _]| bits << 1 | u32::from(eye.y > 5.0));
            assert_eq!((lines.len(), request.id.to_string().parse()), (2, Ok(request.id)));
            scene.send(Command::answer(&request, Answer::Clear(clear)));
        }
    }
    assert_eq!([walled, open].map(|it| scene.alertness(it)), [Alert, Neutral]);
    scene.run(seconds(2));
    assert_eq!(scene.alertness(open), Alert);
    let first = scene
        .pick_events(|kind| {
            if let EventKind::Requested { request, .. } = kind {
                Some(request.clone())
            } else {
                None
            }
        })
        .remove(0);
    assert_eq!(
        scene.send_and_finish(Command::answer(&first, Answer::Clear(0))),
        "cancelled (stale)"
    );
}

#[test]
fn a_region_keeps_to_its_budget_of_lines_and_still_gets_round_to_everyone() {
    let mut scene = Scene::open_field(&format!(
        "{NO_BACKUP_CALLS}\nregions.size = 1000\nsenses = {{ interval = 0, lines_per_tick = 16 }}"
    ));
    let centre = at(25., 25.);
    intruder(&mut scene, centre);
    let lookers: Vec<_> = (0..60)
        .map(|n| {
            scene.spawn_facing(
                "lookout",
                centre + Vec2::from_angle(n as f32 / 9.55).extend(0.) * 8.0,
                centre,
            )
        })
        .collect();
    scene.run(seconds(5));
    assert!((2000..=16 * seconds(5)).contains(&scene.totals().sight_lines));
    assert!(lookers.iter().all(|&it| scene.alertness(it) == Alert));
}

#[test]
fn a_guard_goes_to_where_it_last_saw_someone_and_not_to_where_that_is() {
    let mut scene = Scene::open_field("");
    let player = scene.player_at(ORIGIN);
    let guard = scene.spawn_facing("guard", at(-20., 0.), ORIGIN);
    scene.send(Command::act(player, "killed"));
    scene.run_until(guard, Doing("fight"), 10);
    scene.teleport(player, at(50., 50.));
    scene.run_until(guard, InPhase("searching"), seconds(15));
    assert!(scene.position(guard).length() < 2.5);
    scene.run_until_true(seconds(40), |scene| {
        assert!(scene.position(guard).length() < 8.5);
        scene.is(guard, Doing("return_to_post"))
    });
    assert_eq!(
        (scene.exits(guard, "investigate"), scene.alertness(guard)),
        (vec!["succeeded (found_nothing)".into()], Neutral)
    );
}

#[test]
fn the_stealth_example_plays_out() {
    let (story, town) = crate::stealth::play().unwrap();
    let tasks = |chapter: usize, who: &str| -> Vec<_> {
        let own = story[chapter].1.iter().filter(|(name, _)| name == who);
        own.filter_map(|(_, event)| {
            if let EventKind::TaskStarted { task, .. } = event.kind { Some(task) } else { None }
        })
        .collect()
    };
    let opened = |chapter: usize| {
        story[chapter]
            .1
            .iter()
            .filter(|it| matches!(it.1.kind, EventKind::AlertOpened { .. }))
            .count()
    };
    assert_eq!(tasks(0, "sentry"), ["routine", "patrol"]);
    assert_eq!((tasks(1, "sentry"), opened(1)), (vec!["investigate", "routine", "patrol"], 0));
    assert_eq!(opened(2) + opened(3), 1);
    for guard in ["doorman", "captain"] {
        let all = [tasks(2, guard), tasks(3, guard)].concat();
        assert!(
            all.contains(&"challenge") && all.contains(&"investigate") && !all.contains(&"fight"),
            "{guard}: {all:?}"
        );
        assert!(["idle", "patrol"].contains(all.last().unwrap()), "{guard}: {all:?}");
    }
    assert!(["stallholder", "customer"].iter().all(|who| tasks(2, who).contains(&"stare")));
    assert!(
        town.frame().alerts().count() == 0
            && town.frame().people().all(|it| it.awareness.level == Neutral)
    );
    assert!(
        !story
            .iter()
            .flat_map(|it| &it.1)
            .any(|it| matches!(it.1.kind, EventKind::Violation { .. }))
    );
}

#[test]
fn unsound_tuning_is_refused_with_a_remedy() {
    for (text, remedy) in [
        ("archetype.guard.perception = 'neutral_afriad'", "did you mean `neutral_afraid`?"),
        ("sensitivity.wild.event.'Action.Violense' = {}", "did you mean `Action.Violence`?"),
        ("awareness.hearing = 0.9", "is not from 0 to 0.79"),
        ("affiliation.watch.friends = ['rebels']", "choose one"),
        ("style.creature_melee.weapons = [{ weapon = 'taser' }]", "give it a `wield`"),
        (
            "style.creature_melee.rules = [{ on = 'damage', value = 1, then = 'override' }]",
            "has a `task`",
        ),
        ("style.creature_melee.fallback = 'fle'", "did you mean `flee`?"),
        ("zone.bush.outline = [[0, 0], [1, 1]]", "give it 3 to"),
    ] {
        let problems = crate::scene::plaza(text).check().to_string();
        assert!(problems.contains(remedy), "{text}: {problems}");
    }
}

#[test]
fn lookouts_who_see_through_smoke_do_not_talk_each_other_into_alarm() {
    let mut scene = Scene::open_field(&format!(
        "zone.smoke = {{ visibility = 0.5, {} }}",
        rectangle([-2., -2., 2., 2.], 0.)
    ));
    intruder(&mut scene, ORIGIN);
    let lookers = [at(6., 0.), at(-9., 0.), at(0., 4.)]
        .map(|spot| scene.spawn_facing("lookout", spot, ORIGIN));
    scene.run(seconds(10));
    assert_eq!(lookers.map(|it| scene.alertness(it)), [Suspicious; 3]);
}

#[test]
fn enemies_behind_a_wall_do_not_hide_one_in_the_open() {
    let mut scene = Scene::open_field(&format!(
        "obstacle = [{{ height = 3, {} }}]",
        rectangle([2., -1., 2.5, 6.], 0.)
    ));
    (0..8).for_each(|n| _ = intruder(&mut scene, at(3.5, n as f32 * 0.6)));
    let open = intruder(&mut scene, at(10., -10.));
    let lookout = scene.spawn_facing("lookout", ORIGIN, at(9., 0.));
    scene.run_until_true(seconds(10), |scene| scene.threat(lookout) == Some(open));
}
