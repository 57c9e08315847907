//! People who walk, sit and flee together, and a companion who keeps up with the player.

use townsfolk::*;

use crate::{
    scene::{Scene, at, seconds},
    stage::{FIELD, on_five_seeds},
};

/// Spawns a leader and two who walk with it.
fn family(scene: &mut Scene) -> [AgentId; 3] {
    let leader = scene.idler_at(at(-30., 0.));
    let [one, two] = [1, 2].map(|number| {
        let follow = tasks::follow().who(leader).abreast(number);
        scene.spawn(Spawn::at(at(-31., f32::from(number) * 2.0 - 3.0)).behaviour(follow))
    });
    [leader, one, two]
}

fn spread(scene: &Scene, group: [AgentId; 3]) -> Vec3 {
    let positions = group.map(|it| scene.position(it));
    let [least, most] =
        [Vec3::min, Vec3::max].map(|pick| positions.into_iter().reduce(pick).unwrap());
    most - least
}

#[test]
fn a_group_walks_abreast_and_waits_for_whoever_falls_behind() {
    on_five_seeds(FIELD, |scene| {
        let group @ [leader, straggler, _] = family(scene);
        scene.order(leader, go_to(at(50., 0.)));
        scene.run(seconds(15));
        let size = spread(scene, group);
        assert!(size.x < 0.8 && (1.0..2.5).contains(&size.y), "{size}");

        scene.teleport(straggler, scene.position(leader) - at(15., 0.));

        scene.run_until_true(seconds(3), |it| it.person(leader).pose.velocity == Vec3::ZERO);
        scene.run_until_true(seconds(25), |it| {
            spread(it, group).x < 1.5 && it.person(leader).pose.velocity.x > 0.5
        });
    });
}

#[test]
fn a_group_sits_down_together_and_flees_together() {
    let bench = "place = [{ name = 'bench', kind = 'bench', at = [-10, 0], seats = 3 }]\ntask.fear.options = [{ task = 'flee' }]";
    on_five_seeds(&format!("{FIELD}{bench}"), |scene| {
        let group = family(scene);
        scene.order(group[0], tasks::use_scenario("bench").seconds(600.0).into());
        scene.run_until_true(seconds(45), |it| {
            group.iter().all(|&person| it.person(person).seat.is_some())
        });

        scene.gunshot_at(at(-10., 4.));
        scene.run(seconds(10));

        assert!(group.iter().all(|&it| scene.position(it).distance(at(-10., 4.)) > 15.0));
        assert!(spread(scene, group).length() < 8.0, "{}", spread(scene, group));
    });
}

#[test]
fn a_share_of_the_passers_by_come_in_groups_and_stay_together() {
    let mut scene = Scene::with_settings("population = { people = 60, groups = [1, 1] }");
    scene.observe(Vec3::ZERO);
    scene.run(seconds(90));

    let frame = scene.frame();
    let leader_of = |it: &Person| {
        Some(
            serde_json::to_value(&it.tasks[0].parameters).unwrap()["who"]
                .as_str()?
                .parse()
                .unwrap(),
        )
    };
    let gaps = frame.people().filter_map(|it| {
        Some(it.pose.position.distance(frame.person(leader_of(&it)?)?.pose.position))
    });
    let gaps: Vec<_> = gaps.collect();
    assert!(frame.people().count() == 60 && (12..=28).contains(&gaps.len()), "{gaps:?}");
    assert!(gaps.iter().all(|&it| it < 8.0), "{gaps:?}");
}

#[test]
fn a_companion_keeps_up_with_a_sprint_and_crouches_with_the_player() {
    on_five_seeds(FIELD, |scene| {
        let player = scene.player_at(at(-50., 0.));
        let companion = scene.spawn(Spawn::at(at(-52., 0.)).behaviour(tasks::follow()));

        scene.slide(player, at(-50., 0.), at(7., 0.), seconds(14), |_| {});
        assert!(scene.position(companion).distance(scene.position(player)) < 8.0);

        scene.send(Command::crouch(player, true));
        scene.run_until_true(seconds(6), |it| {
            it.person(companion).motion.posture == Posture::Crouched
        });
    });
}

#[test]
fn a_companion_gets_in_and_out_with_the_player() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-60.);
    let player = scene.player_at(at(-60., -6.));
    let companion = scene.spawn(Spawn::at(at(-66., -6.5)).behaviour(tasks::follow()));

    scene.send(Command::enter_vehicle(player, car, 0));
    scene.run_until_true(seconds(10), |it| it.person(companion).aboard.is_some());
    let from = scene.vehicle(car).pose.position;
    scene.slide(car, from, at(10., 0.), seconds(3), |_| {});
    scene.slide(car, from + at(30., 0.), Vec3::ZERO, 5, |_| {});
    scene.send(Command::leave_vehicle(player));

    scene.run_until_true(seconds(6), |it| it.person(companion).aboard.is_none());
    assert!(scene.position(companion).distance(scene.position(player)) < 6.0);
}
