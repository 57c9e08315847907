//! The police's dispatch, roadblocks and arrests.

use townsfolk::*;

use crate::{
    city_parts::restart_part,
    getaway::{self, Choice},
    police::levels,
    scene::{Scene, at, seconds},
};

fn patrols(scene: &Scene) -> Vec<Vehicle> {
    scene.frame().vehicles().filter(|it| it.handling.police).collect()
}

#[track_caller]
fn assert_in_order(story: &[String], lines: &[&str]) {
    let mut rest = story.iter();
    assert!(lines.iter().all(|line| rest.any(|it| it.contains(line))), "{story:#?}");
}

#[test]
fn the_getaway_ends_in_an_escape_or_in_an_arrest() {
    let opening = ["Carjack", "takes the wheel", "level 3", "Block"];
    let escape = getaway::play(Choice::Escape, 0).unwrap();
    assert_in_order(&escape, &[&opening[..], &["the player gets out", "level 0: lapsed"]].concat());
    let arrest = getaway::play(Choice::GiveUp, 0).unwrap();
    assert_in_order(&arrest, &[&opening[..], &["officers get out", "level 0: arrested"]].concat());
}

#[test]
fn a_level_that_the_game_sets_brings_its_patrols_from_out_of_view_and_officers_make_the_arrest() {
    for fault in [None, Some(Supervisor::Police), Some(Supervisor::Traffic)] {
        let mut scene = Scene::streets("sight.range = 70");
        let player = scene.player_at(at(-30., -6.5));

        scene.send(Command::set_wanted(player, 3));

        scene.drive_until(2, |it| !patrols(it).is_empty());
        assert!(patrols(&scene)[0].pose.position.length() >= 70.0);
        fault.into_iter().for_each(|it| restart_part(&mut scene, it));
        scene.drive_until(10, |it| patrols(it).len() == 3);
        scene.drive_until(60, |it| levels(it, player).len() == 2);
        assert_eq!(levels(&scene, player), [(3, "host"), (0, "arrested")]);
        assert!(
            scene
                .frame()
                .near(scene.position(player), 2.5)
                .unwrap()
                .iter()
                .any(|it| it.tags == ["Person.Police"])
        );
        // The officers go back to their cars, which are removed once they are out of view.
        scene.drive_until(120, |it| patrols(it).is_empty() && it.frame().people().count() == 1);
    }
}

#[test]
fn a_culprit_who_has_gone_without_trace_is_searched_for_where_he_was_and_his_level_lapses() {
    let mut scene = Scene::streets(
        "sight.range = 70\npolice = { lapse_after = 50, search_radius = 60, sight = 40 }",
    );
    let player = scene.player_at(at(-120., -6.5));
    scene.send(Command::set_wanted(player, 2));
    scene.run(2);

    scene.teleport(player, at(100., 145.));

    scene.drive_until(40, |it| {
        patrols(it).iter().any(|it| it.pose.position.distance(at(-120., 0.)) < 20.0)
    });
    scene.run_until_true(seconds(52), |it| levels(it, player).len() == 2);
    assert_eq!(levels(&scene, player), [(2, "host"), (0, "lapsed")]);
}

#[test]
fn the_game_clears_a_level_and_may_not_set_one_above_five() {
    let mut scene = Scene::streets("");
    let car = scene.car_at(-60.);
    for level in [5, 1, 0] {
        scene.send(Command::set_wanted(car, level));
        scene.run(3);
    }
    assert_eq!(levels(&scene, car), [(5, "host"), (1, "host"), (0, "host")]);
    assert!(scene.check_error(Command::set_wanted(car, 6)).contains("level"));
}

#[test]
fn officers_cross_the_carriageway_to_make_one_arrest_and_fight_someone_who_shoots_them() {
    for shoots in [false, true] {
        let mut scene =
            Scene::streets("sight.range = 70\nprofile.street.lanes = [3, 3]\npolice.patrols = 1");
        let player = scene.player_at(at(-60., 0.));
        scene.send(Command::set_wanted(player, 2));
        let officer =
            |it: &Scene| it.frame().people().find(|it| it.task == "arrest" && it.aboard.is_none());
        scene.drive_until(60, |it| officer(it).is_some());
        let officer = officer(&scene).unwrap().id;
        if shoots {
            scene.send(Strike::new(officer, "pistol").attacker(player).damage(0.1));
        }

        scene.run(seconds(20));

        let arrests =
            scene.pick_events(|it| matches!(it, EventKind::Challenged { .. }).then_some(()));
        assert_eq!(
            (arrests.len().min(2), scene.attacks(officer, player) > 0),
            (usize::from(!shoots), shoots)
        );
    }
}
