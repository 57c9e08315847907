//! Police patrols that respond to a crime, and how traffic makes way for a siren.

use serde_json::json;
use townsfolk::*;

use crate::{
    city_parts::restart_part,
    scene::{ARRIVED, Scene, at, seconds},
    street_scene::{LANE, blocks, drive_to},
};

/// Spawns a player on the pavement of `main`, and a witness who sees all that the player does.
fn watched_player(scene: &mut Scene) -> AgentId {
    let player = scene.player_at(at(-60., -6.));
    let witness = Spawn::at(at(-66., -6.)).heading(0.0).archetype("witness");
    scene.spawn(witness.behaviour(TaskSpec::named("idle")));
    scene.run(2);
    player
}

/// Streets whose patrols only contain a culprit. `arrests.rs` has those who get out.
fn town(more: &str) -> Scene {
    let settings = format!(
        "archetype.witness.perception = 'witness'
        perception.witness = {{ on_curious = 'nothing', on_suspicious = 'nothing', on_alert = 'nothing', \
        broadcast = 'watchful', receiving = 'watchful', keeps_order = true }}\n{more}"
    );
    Scene::with_observer(blocks(&settings).toml("police.arrests = false").unwrap())
}

fn patrol_at(scene: &mut Scene, position: Vec3) -> AgentId {
    scene.spawn_vehicle(VehicleSpawn::new("police", position).stand_in())
}

pub fn levels(scene: &Scene, culprit: AgentId) -> Vec<(u8, &'static str)> {
    scene.events_of(culprit, |kind| match *kind {
        EventKind::Wanted { level, reason, .. } => Some((level, reason)),
        _ => None,
    })
}

#[test]
fn the_nearest_patrol_answers_a_grave_crime_contains_the_culprit_and_drives_on() {
    let mut scene = town("police = { patrols = 1, stay = 4 }");
    let [near, far] = [at(-135., -LANE), at(100., 150. - LANE)].map(|it| patrol_at(&mut scene, it));
    let player = watched_player(&mut scene);
    scene.send(Command::act(player, "killed"));
    scene.drive_until(3, |scene| scene.vehicle(near).pursuit == Some(Pursuit::Contain));
    assert!(scene.vehicle(near).siren && scene.vehicle(far).pursuit.is_none());

    scene.fault(near, FaultSite::Now, 1);
    scene.drive_until(40, |scene| levels(scene, player).len() == 2);
    assert_eq!(levels(&scene, player), [(2, "crime"), (0, "contained")]);
    scene.drive_for(3);
    let patrol = scene.vehicle(near);
    assert!(patrol.siren && patrol.pose.position.distance(scene.position(player)) < 11.0);
    assert_eq!(scene.speed(near), 0.0);
    scene.drive_until(30, |scene| scene.speed(near) > 5.0 && !scene.vehicle(near).siren);
}

#[test]
fn the_wanted_level_rises_with_a_spree_and_ends_with_a_pardon_or_in_time() {
    let mut scene = town("police = { escalate_after = 2, lapse_after = 6 }");
    let patrol = patrol_at(&mut scene, at(100., 150. - LANE));
    let player = watched_player(&mut scene);
    let commit = |scene: &mut Scene, action: &str, then: u64| {
        scene.send(Command::act(player, action));
        scene.run(seconds(then));
    };
    for (action, then) in [("stole", 3), ("stole", 1), ("killed", 1), ("killed", 2), ("killed", 2)]
    {
        commit(&mut scene, action, then);
    }
    assert!(scene.vehicle(patrol).pursuit.is_some() && scene.vehicle(patrol).siren);
    scene.send(Command::Pardon { agent: player.into() });
    scene.run(seconds(3));
    assert_eq!((scene.vehicle(patrol).pursuit, scene.vehicle(patrol).siren), (None, false));
    commit(&mut scene, "stole", 2);
    assert!(scene.vehicle(patrol).pursuit.is_some() && !scene.vehicle(patrol).siren);
    // The level holds for as long as the witness, who keeps order, sees the culprit.
    scene.run(seconds(8));
    assert_eq!(levels(&scene, player).len(), 5);
    scene.command(json!({"command": "conceal", "agent": player, "stealthy": true}));
    scene.run(seconds(8));
    assert_eq!(
        levels(&scene, player),
        [(1, "crime"), (2, "crime"), (3, "crime"), (0, "pardoned"), (1, "crime"), (0, "lapsed")]
    );
}

#[test]
fn a_culprit_is_wanted_until_it_dies_or_goes_and_not_for_its_last_deed() {
    let mut scene = town("");
    patrol_at(&mut scene, at(100., 150. - LANE));
    let dying = watched_player(&mut scene);
    let [going, dead] = [-58., -56.].map(|x| scene.player_at(at(x, -6.)));
    scene.run(2);
    [dying, going, dead].into_iter().for_each(|it| _ = scene.send(Command::act(it, "killed")));
    scene.send(Command::SetHealth { agent: dead.into(), health: 0.0 });
    scene.run(seconds(1));
    assert_eq!(Vec::from_iter(scene.frame().wanted()), [(dying, 2), (going, 2)]);

    scene.send(Command::SetHealth { agent: dying.into(), health: 0.0 });
    scene.despawn(going);
    scene.run(seconds(1));
    assert_eq!(levels(&scene, dying), [(2, "crime"), (0, "died")]);
    assert_eq!(levels(&scene, going), [(2, "crime"), (0, "despawned")]);
    assert_eq!((levels(&scene, dead).len(), scene.frame().wanted().count()), (0, 0));
}

#[test]
fn another_patrol_takes_over_from_one_that_is_quarantined_and_gets_past_it() {
    let mut scene = town("police.patrols = 1");
    let [near, far] = [-100., -135.].map(|x| patrol_at(&mut scene, at(x, -LANE)));
    let player = watched_player(&mut scene);
    scene.send(Command::act(player, "killed"));
    scene.drive_until(3, |scene| scene.vehicle(near).siren);
    scene.fault(near, FaultSite::Restart, 9);
    scene.fault(near, FaultSite::Now, 1);

    scene.drive_until(55, |scene| levels(scene, player).contains(&(0, "contained")));
    assert!(scene.vehicle(far).pose.position.distance(scene.position(player)) < 11.0);
}

#[test]
fn a_crime_that_nobody_sees_and_a_patrol_that_has_an_order_bring_no_pursuit() {
    let mut scene = town("");
    let patrol = patrol_at(&mut scene, at(-135., -LANE));
    let seen = watched_player(&mut scene);
    let unseen = scene.player_at(at(60., 144.));
    scene.order(patrol, drive_to(at(120., -LANE), "stop"));
    [seen, unseen].into_iter().for_each(|it| _ = scene.send(Command::act(it, "stole")));
    scene.run(seconds(3));
    assert_eq!([seen, unseen].map(|it| levels(&scene, it).len()), [1, 0]);
    assert_eq!(scene.vehicle(patrol).pursuit, None);
}

#[test]
fn a_siren_gets_past_or_else_is_not_held_up_by_those_who_make_room() {
    let cases = [
        ("car", [-135., -100.], true),
        ("van", [-135., -100.], true),
        ("bus", [-135., -100.], true),
        ("car", [-106.5, -100.], false),
        ("car", [-60., -30.], false),
        ("car", [-40., -12.], false),
    ];
    for (model, starts, must_pass) in cases {
        let mut scene = Scene::streets("");
        let [patrol, other] = [("police", starts[0]), (model, starts[1])]
            .map(|(model, x)| scene.spawn_vehicle(VehicleSpawn::new(model, at(x, -LANE))));
        let orders = [
            scene.order(patrol, drive_to(at(130., -LANE), "stop").with("siren", true)),
            scene.order(other, drive_to(at(100., -LANE), "stop")),
        ];
        if must_pass {
            let x = |scene: &Scene, id| scene.vehicle(id).pose.position.x;
            scene.drive_until(15, |scene| x(scene, patrol) > x(scene, other));
            assert!(scene.speed(other) < 0.3 && scene.vehicle(other).pose.position.y < -2.3);
        }
        assert_eq!(
            orders.map(|order| scene.drive_until_finished(order, 60)),
            [ARRIVED; 2],
            "{model} {starts:?}"
        );
    }
}

#[test]
fn a_pursuit_outlasts_a_restart_of_the_police() {
    let mut scene = town("police.patrols = 1");
    let patrol = patrol_at(&mut scene, at(-135., -LANE));
    let player = watched_player(&mut scene);
    scene.send(Command::act(player, "killed"));
    scene.drive_until(3, |scene| scene.vehicle(patrol).pursuit.is_some());

    restart_part(&mut scene, Supervisor::Police);

    scene.drive_until(40, |scene| levels(scene, player).len() == 2);
    assert_eq!(levels(&scene, player), [(2, "crime"), (0, "contained")]);
}

#[test]
fn a_patrol_searches_where_the_culprit_was_last_seen_and_does_not_find_one_who_is_hidden() {
    let mut scene = town("police.lapse_after = 60");
    let patrol = patrol_at(&mut scene, at(-135., -LANE));
    let player = watched_player(&mut scene);
    let scene_of_the_crime = scene.position(player);
    scene.send(Command::act(player, "killed"));
    scene.run(3);
    scene
        .command(json!({"command": "conceal", "agent": player, "stealthy": true, "visibility": 0}));
    scene.command(json!({"command": "teleport", "agent": player, "position": [100, 160]}));

    scene.drive_until(20, |scene| {
        scene.vehicle(patrol).pose.position.distance(scene_of_the_crime) < 20.0
    });
    for _ in 0..35 {
        assert_eq!(scene.vehicle(patrol).pursuit, Some(Pursuit::Search));
        scene.drive_for(1);
    }
    scene.drive_for(30);

    assert_eq!(levels(&scene, player), [(2, "crime"), (0, "lapsed")]);
}

#[test]
fn a_queue_at_a_red_light_clears_the_way_for_a_siren() {
    let world = "tiers.near = 500
        road = [
          { name = 'main', lanes = [1, 0], points = [[-300, 0], [0, 0], [300, 0]] },
          { name = 'side', points = [[0, -100], [0, 0], [0, 100]] },
        ]
        junction = [{ at = [0, 0], control = 'signals', phases = [
          { seconds = 120, permitted = [{ from = 'side' }] }, { seconds = 30, permitted = [{ from = 'main' }] }] }]";
    let has_passed = [false, true].map(|siren| {
        let mut scene = Scene::from_toml(world, true);
        for place in (0..5).map(|it| it as f32) {
            let car = scene.spawn_vehicle(VehicleSpawn::new("car", at(-12. - 7. * place, 0.)));
            scene.order(car, drive_to(at(280. - 12. * place, 0.), "stop"));
        }
        let patrol = scene.spawn_vehicle(VehicleSpawn::new("police", at(-90., 0.)));
        scene.order(patrol, drive_to(at(150., 0.), "stop").with("siren", siren));
        scene.drive_for(60);
        scene.vehicle(patrol).pose.position.x > 0.0
    });
    assert_eq!(has_passed, [false, true]);
}
