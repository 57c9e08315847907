//! Blows, the sequence of physical reactions that follows them, health and death.

use townsfolk::*;

use crate::scene::{State::*, *};

/// A yard, with a roof 8 m up over its west end and stairs in its north.
fn yard(more: &str) -> Scene {
    let ground = rectangle([-20., -20., 60., 20.], 0.);
    let roof = rectangle([-20., -20., -10., 20.], 8.);
    let stairs = "way = [{ width = 3, points = [[10, 19, 0], [10, 29, 6]] }]";
    Scene::from_toml(
        &format!(
            "response.'Stimulus.Threat'.task = 'surrender'\narea = [{{ {ground} }}, {{ {roof} }}]\n{stairs}\n{more}"
        ),
        true,
    )
}

fn knock(agent: AgentId, speed: f32) -> Strike {
    Strike::new(agent, "vehicle").velocity(Vec3::X * speed)
}

/// Strikes a person, and returns the tasks that follow until the person has recovered.
fn tasks_after_strike(scene: &mut Scene, agent: AgentId, strike: Strike) -> Vec<&'static str> {
    scene.send(strike);
    scene.run_until_true(seconds(60), |scene| {
        matches!(scene.person(agent).task, "idle" | "return_to_post" | "dead" | "surrender")
    });
    // Whoever has been knocked off its spot walks back to it, and is idle again.
    scene.tasks(agent)[1..]
        .iter()
        .map(|&it| if it == "return_to_post" { "idle" } else { it })
        .collect()
}

fn shove(scene: &mut Scene, agent: AgentId, strike: Strike) -> Shove {
    scene.send_and_finish(strike);
    scene.person(agent).parameters.get("shove").unwrap()
}

/// A scene whose host serves physics, with a person whom the host has just been asked to balance.
fn scene_with_host_physics() -> (Scene, AgentId) {
    let mut scene = yard("");
    scene.send(Command::Serve { kinds: vec![QuestionKind::Physics] });
    let person = scene.idler_at(at(5., 5.));
    scene.send_and_finish(knock(person, 1.0));
    (scene, person)
}

fn answer(scene: &mut Scene, agent: AgentId, answer: Answer) -> &'static str {
    scene.send_and_finish(Command::answer(&scene.request(agent), answer));
    scene.person(agent).task
}

#[test]
fn an_impact_starts_a_hit_and_another_redirects_it() {
    let (mut scene, person) = scene_with_host_physics();
    let first = scene.request(person);
    let started = scene.person(person).task_started;
    scene.send_and_finish(Strike::new(person, "vehicle").velocity(Vec3::Y));
    let second = scene.request(person);
    assert_eq!(
        (scene.tasks(person), scene.person(person).task_started),
        (vec!["idle", "hit"], started)
    );
    assert_eq!((second.id, second.revision), (first.id, 2));
    let Question::Physics { mode: PhysicsMode::Balance, shove, .. } = second.question else {
        panic!("{second:?}")
    };
    assert!(shove.push.y > 0.5 && scene.person(person).parameters.get("shove") == Some(shove));
}

#[test]
fn balance_that_is_kept_leads_back_to_animation() {
    let (mut scene, person) = scene_with_host_physics();
    let tasks = [Answer::Staggering, Answer::Balanced, Answer::Done]
        .map(|said| answer(&mut scene, person, said));
    assert_eq!(tasks, ["stumble", "return_to_animation", "idle"]);
    assert_eq!(
        (scene.person(person).vitals.footing, scene.position(person)),
        (Footing::Steady, at(5., 5.))
    );
}

#[test]
fn balance_that_fails_leads_to_a_fall_and_a_fast_drop_to_a_high_fall() {
    let (mut scene, person) = scene_with_host_physics();
    let answers = [
        Answer::Toppled,
        Answer::Falling(5.9),
        Answer::Falling(6.1),
        Answer::Settled(8.0),
        Answer::Settled(0.0),
    ];
    assert_eq!(
        answers.map(|said| answer(&mut scene, person, said)),
        ["fall", "fall", "high_fall", "relax", "get_up"]
    );
    assert!((scene.person(person).vitals.harm - 0.055 - 2.0 * 0.12).abs() < 1e-4);
}

#[test]
fn a_blow_in_the_return_blend_interrupts_it_for_a_new_reaction() {
    let (mut scene, person) = scene_with_host_physics();
    answer(&mut scene, person, Answer::Balanced);
    let blow = scene.send(knock(person, 1.0));
    scene.run(1);
    assert_eq!(
        (scene.exits(person, "return_to_animation"), scene.person(person).task),
        (vec!["interrupted (impact)".into()], "hit")
    );
    let ended =
        scene.events.iter().rfind(|event| matches!(event.kind, EventKind::TaskEnded { .. }));
    assert_eq!(ended.unwrap().cause.ticket(), Some(blow));
}

#[test]
fn a_silent_bridge_leaves_nobody_on_the_ground() {
    let (mut scene, person) = scene_with_host_physics();
    answer(&mut scene, person, Answer::Toppled);
    scene.run_until(person, Doing("idle"), seconds(25));
}

#[test]
fn the_built_in_bridge_takes_each_rung_by_the_force_of_the_blow() {
    let [back, up] = [["return_to_animation", "idle"], ["relax", "get_up"]];
    for (speed, story, metres) in [
        (1.0, [&["hit"][..], &back].concat(), 0.0..0.2),
        (3.5, [&["hit", "stumble"][..], &back].concat(), 0.5..1.0),
        (7.0, [&["hit", "fall"][..], &up, &back].concat(), 2.0..4.0),
        (
            11.0,
            [&["hit", "fall", "relax", "injured_on_ground", "crawl", "get_up"][..], &back].concat(),
            3.0..12.0,
        ),
        (19.0, vec!["hit", "fall", "relax", "dead"], 25.0..45.0),
    ] {
        let mut scene = yard("");
        let person = scene.idler_at(at(5., 5.));
        assert_eq!(tasks_after_strike(&mut scene, person, knock(person, speed)), story);
        assert!(metres.contains(&(scene.position(person).x - 5.0)), "{}", scene.position(person));
    }
}

#[test]
fn a_stumble_off_a_roof_is_a_high_fall_and_a_wall_stops_a_slide() {
    let mut scene =
        yard(&format!("obstacle = [{{ height = 2, {} }}]", rectangle([7., 0., 8., 10.], 0.)));
    let roofer = scene.idler_at(Vec3::new(-10.4, 0., 8.));
    let walker = scene.idler_at(at(5., 5.));
    scene.send(knock(walker, 9.0));
    assert_eq!(
        tasks_after_strike(&mut scene, roofer, knock(roofer, 4.0))[..5],
        ["hit", "stumble", "high_fall", "relax", "injured_on_ground"]
    );
    assert!(scene.position(roofer).z == 0.0 && scene.position(walker).x < 7.0);
}

#[test]
fn every_input_of_a_blow_changes_the_parameters() {
    let mut scene = yard("");
    let mut try_out =
        |spawn: Spawn, amend: (Option<f32>, Option<bool>), vary: fn(Strike) -> Strike| {
            let person = scene.spawn(spawn);
            scene.send(Command::Amend {
                agent: person.into(),
                essential: None,
                game_tag: None,
                faction: None,
                tags: None,
                armour: amend.0,
                armed: amend.1,
            });
            let chosen =
                shove(&mut scene, person, vary(Strike::new(person, "club").direction(Vec3::X)));
            scene.despawn(person);
            format!("{chosen:?}")
        };
    let someone = || Spawn::at(at(5., 5.));
    let plain = (None, None);
    let variations: [fn(Strike) -> Strike; 9] = [
        |it| it,
        |it| it.direction(Vec3::Y),
        |it| it.position(Vec3::new(5., 5., 0.4)),
        |it| it.part(BodyPart::Arm),
        |it| it.action("swing"),
        |it| it.strength(1.2),
        |it| it.velocity(Vec3::X),
        |it| it.on_stairs(true),
        Strike::fatal,
    ];
    let mut all: Vec<_> =
        variations.into_iter().map(|vary| try_out(someone(), plain, vary)).collect();
    assert_eq!(
        try_out(Spawn::at(Vec3::new(10., 24., 3.)), plain, |it| it),
        all[7],
        "stairs are known by their slope"
    );
    all.push(try_out(someone(), (Some(0.5), None), |it| it));
    all.push(try_out(someone(), (None, Some(true)), |it| it));
    all.push(try_out(someone().player(), plain, Strike::fatal));
    let person = scene.idler_at(at(5., 5.));
    all.push(format!(
        "{:?}",
        shove(&mut scene, person, Strike::new(person, "fist").direction(Vec3::X))
    ));
    assert_eq!(all.iter().collect::<std::collections::BTreeSet<_>>().len(), 13, "{all:#?}");
}

#[test]
fn a_blast_throws_the_near_and_spares_the_sheltered_and_fire_and_shock_bring_people_down() {
    let mut scene =
        yard(&format!("obstacle = [{{ height = 3, {} }}]", rectangle([17., -5., 18., 5.], 0.)));
    let [killed, thrown, sheltered] = [21., 25., 16.].map(|x| scene.idler_at(at(x, 0.)));
    let [burnt, shocked] = [-5., 50.].map(|x| scene.idler_at(at(x, 10.)));
    scene.stimulus("explosion", at(20., 0.));
    scene.stimulus("fire", at(-5.5, 10.));
    scene.send(Strike::new(shocked, "taser"));
    scene.run(seconds(12));
    assert!(scene.is(killed, Doing("dead")) && scene.position(thrown).x > 30.0);
    assert_eq!((scene.tasks(thrown)[1], scene.person(sheltered).vitals.harm), ("explosion", 0.0));
    assert!(
        scene.tasks(burnt).windows(2).any(|pair| pair == ["fire", "fall"])
            && scene.person(burnt).vitals.harm > 0.3
    );
    assert_eq!(
        scene.tasks(shocked)[1..],
        ["shock", "relax", "get_up", "return_to_animation", "surrender"]
    );
}

#[test]
fn the_dead_take_no_orders_stay_dead_and_are_removed_unless_they_are_wanted() {
    let mut scene = yard("health.corpse = 5");
    let [passer_by, hero] =
        [Spawn::at(at(5., 5.)), Spawn::at(at(5., 9.)).essential()].map(|it| scene.spawn(it));
    scene.send(Lease::new(passer_by, "escort", 60.0).take());
    for person in [passer_by, hero] {
        scene.send(Strike::new(person, "shotgun").strength(2.0));
    }
    scene.run(seconds(1));
    assert!(scene.person(passer_by).mission.is_none() && scene.person(hero).vitals.health() > 0.0);
    assert_eq!(
        scene.send_and_finish(Command::order(passer_by, Channel::Primary, go_to(Vec3::ZERO))),
        "failed (dead)"
    );
    assert_eq!(
        scene.send_and_finish(Command::order(hero, Channel::Primary, go_to(Vec3::ZERO))),
        "failed (incapacitated)"
    );

    scene.send(Strike::new(hero, "fist").fatal());
    scene.run(seconds(4));
    scene.fault(hero, FaultSite::Now, 1);
    scene.run(seconds(10));
    assert!(scene.despawns(passer_by) == ["dead"] && scene.is(hero, Doing("dead")));
    scene.send(Command::SetHealth { agent: hero.into(), health: 1.0 });
    scene.run_until(hero, Doing("idle"), seconds(5));
}

#[test]
fn when_health_is_the_hosts_only_its_word_does_harm() {
    let mut scene = yard("health.owner = 'host'");
    let person = scene.idler_at(at(5., 5.));
    assert!(
        tasks_after_strike(&mut scene, person, knock(person, 19.0)).contains(&"fall")
            && scene.person(person).vitals.harm == 0.0
    );
    scene.send_and_finish(Strike::new(person, "fist").damage(0.25));
    assert_eq!(scene.person(person).vitals.health(), 0.75);
    scene.send(Command::SetHealth { agent: person.into(), health: 0.0 });
    scene.run_until(person, Doing("dead"), seconds(3));
}

#[test]
fn someone_on_the_ground_gets_up_after_a_panic_a_cancel_or_an_unload() {
    let breaks: [fn(&mut Scene, AgentId); 3] = [
        |scene, person| scene.fault(person, FaultSite::Now, 1),
        |scene, person| _ = scene.send(Command::cancel(person)),
        |scene, _| {
            [Some(false), None].into_iter().for_each(|loaded| {
                scene.force_region(at(5., 5.), loaded);
                scene.run(2)
            })
        },
    ];
    for interrupt in breaks {
        let mut scene = yard("");
        let person = scene.idler_at(at(5., 5.));
        scene.send(knock(person, 7.0));
        scene.run(15);
        interrupt(&mut scene, person);
        scene.run(seconds(6));
        // Unless it was cancelled, the idler then goes back to where it stood.
        let mut tasks = scene.tasks(person);
        tasks.retain(|&it| it != "return_to_post");
        assert_eq!(tasks[2..], ["fall", "relax", "get_up", "return_to_animation", "idle"]);
    }
}

#[test]
fn a_reaction_is_cloned_to_a_peer_by_its_name_and_parameters() {
    let [mut server, mut peer] = [(); 2].map(|()| yard(""));
    let [original, clone] = [&mut server, &mut peer].map(|scene| scene.idler_at(at(5., 5.)));
    server
        .send(Strike::new(original, "club").action("swing").part(BodyPart::Leg).direction(Vec3::Y));
    server.run_until(original, Doing("fall"), seconds(1));
    let wire = serde_json::to_string(&server.person(original).tasks[0].spec()).unwrap();

    let order = peer.order(clone, serde_json::from_str(&wire).unwrap());
    peer.run(1);
    assert_eq!(
        (peer.person(clone).task, peer.person(clone).parameters),
        ("fall", server.person(original).parameters)
    );
    assert_eq!(peer.run_until_finished(order, seconds(9)), "succeeded (steady)");
}

#[test]
fn a_body_is_carried_or_dragged_across_regions_and_dropped_if_its_bearer_fails() {
    for (task, load) in [("carry", "carried"), ("drag", "dragged")] {
        let mut scene = yard("");
        let bearer = scene.idler_at(at(22., 5.));
        let body = scene.idler_at(at(27., 5.));
        let errand = TaskSpec::named(task).with("who", body).with("to", at(40., 5.));
        let early = scene.order(bearer, errand.clone());
        assert_eq!(scene.run_until_finished(early, 5), "failed (not_down)");
        scene.send(Command::SetHealth { agent: body.into(), health: 0.0 });
        let order = scene.order(bearer, errand.clone());
        scene.run_until(bearer, InPhase("bearing"), seconds(9));
        scene.run_until_true(seconds(40), |scene| {
            assert!(
                scene.is(body, Doing(load))
                    && scene.position(body).distance(scene.position(bearer)) < 1.3
            );
            !scene.results(order).is_empty()
        });
        assert_eq!(scene.results(order), ["succeeded (set_down)"]);
        scene.run_until(body, Doing("dead"), seconds(3));
        assert!(scene.position(body).x > 38.0);

        scene.order(bearer, errand.with("to", at(0., 5.)));
        scene.run(seconds(4));
        scene.fault(bearer, FaultSite::Now, 1);
        scene.run_until(body, Doing("relax"), seconds(1));
    }
}

#[test]
fn a_recovery_that_content_names_ends_and_the_dead_stay_down() {
    let mut scene = Scene::with_settings(
        "health = { when_unsteady = { name = 'idle', seconds = 1 }, when_down = 'get_up' }",
    );
    let [shaken, dead] = [0., 9.].map(|x| scene.idler_at(at(x, 0.)));
    scene.send(Strike::new(shaken, "vehicle").velocity(at(3., 0.)));
    scene.send(Command::SetHealth { agent: dead.into(), health: 0.0 });
    scene.run(3);
    scene.send(Command::cancel(shaken));
    scene.run(seconds(2));
    assert_eq!(scene.person(shaken).vitals.footing, Footing::Steady);
    assert!(scene.is(dead, Doing("dead")) && scene.totals().restarts == 0);
}
