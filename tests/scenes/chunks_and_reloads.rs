//! Adding and removing chunks, and reloading content.

use townsfolk::{layout::Layout, *};

use crate::{
    routines::*,
    scene::{State::*, *},
};

/// A street that continues from the village's end, with a gate, a bench, a road and a wall.
fn annex(bench_x: f32) -> Layout {
    let wall = rectangle([170., 4., 180., 5.], 0.);
    let text = format!(
        "way = [{{ width = 4, points = [[140, 0], [150, 0]] }}, {{ width = 4, points = [[152, 0], [200, 0]] }}]
        link = [{{ name = 'gate', from = [149.5, 0], to = [152.5, 0], width = 9 }}]
        road = [{{ name = 'bypass', points = [[150, 40], [200, 40]] }}]
        obstacle = [{{ height = 2, {wall} }}]
        place = [{{ name = 'new-bench', kind = 'bench', at = [{bench_x}, 1] }}]"
    );
    WorldBuilder::new().toml(&text).unwrap().contents().clone()
}

fn set_chunk(layout: Layout, await_collision: bool) -> Command {
    Command::SetChunk { name: "annex".into(), chunk: layout.into(), await_collision }
}

const OLD: &str = "scenario.bench.stay = [900, 900]\nplace = [{ name = 'old-bench', kind = 'bench', at = [130, 2] }]";

#[test]
fn a_chunk_is_added_replaced_and_removed_and_only_claims_on_what_went_are_revoked() {
    let mut scene = village(OLD);
    let stayer = scene.seat_someone_on("old-bench");
    let visitor = scene.idler_at(at(138., 0.));
    assert!(
        scene
            .check_error(Command::order(visitor, Channel::Primary, use_scenario("new-bench")))
            .contains("no place")
    );
    scene.send(set_chunk(annex(165.), false));
    let visit = scene.order(visitor, use_scenario("new-bench"));
    scene.run_until(visitor, Occupying("new-bench"), seconds(40));
    assert_eq!(scene.exits(visitor, "traverse").len(), 1);

    scene.send(set_chunk(annex(168.), false));
    assert_eq!(scene.run_until_finished(visit, 3), "failed (revoked)");
    let visit = scene.order(visitor, use_scenario("new-bench"));
    scene.run_until(visitor, Occupying("new-bench"), seconds(9));
    assert_eq!(scene.position(visitor), at(168., 1.));

    scene.send(Command::RemoveChunk { name: "annex".into() });
    assert_eq!(scene.run_until_finished(visit, 3), "failed (revoked)");
    assert!(
        scene.is(stayer, Occupying("old-bench"))
            && scene.claims_held() == 1
            && scene.frame().find("gate").is_none()
    );
    assert_eq!(
        (scene.frame().path(at(130., 0.), at(190., 0.)), scene.totals().restarts),
        (Ok(None), 0)
    );
    assert!(
        scene
            .check_error(Command::RemoveChunk { name: "annex".into() })
            .contains("no chunk `annex`")
    );
}

#[test]
fn a_chunk_may_go_at_any_moment_of_a_walk_into_it() {
    for wait in (1..seconds(24)).step_by(23) {
        let mut scene = village("");
        let visitor = scene.idler_at(at(138., 0.));
        scene.observe(at(150., 0.));
        scene.send(set_chunk(annex(160.), false));
        let visit = scene.order(visitor, use_scenario("new-bench"));
        scene.run(wait);
        scene.send(Command::RemoveChunk { name: "annex".into() });
        scene.run(9);
        assert_eq!(
            (scene.results(visit).len(), scene.claims_held(), scene.totals().restarts),
            (1, 0, 0),
            "after {wait} ticks"
        );
    }
}

#[test]
fn a_walker_goes_round_a_wall_that_a_chunk_brings_and_lanes_come_with_it() {
    let mut scene = village("");
    let walker = scene.idler_at(at(5., 0.));
    scene.observe(at(20., 0.));
    let order = scene.order(walker, go_to(at(35., 0.)));
    scene.run(seconds(2));
    let wall = format!("obstacle = [{{ height = 2, {} }}]", rectangle([20., -7., 21., 3.], 0.));
    scene.send(set_chunk(WorldBuilder::new().toml(&wall).unwrap().contents().clone(), false));
    scene.run_until_true(seconds(20), |scene| scene.position(walker).x > 20.5);
    assert!(scene.position(walker).y > 3.0);
    assert_eq!(scene.run_until_finished(order, seconds(20)), ARRIVED);

    let with = scene.world.with_chunk("annex", annex(160.)).unwrap();
    assert!(
        with.roads().lanes().len() >= 2
            && with.without_chunk("annex").unwrap().roads().lanes().len() == 0
    );
}

#[test]
fn no_body_is_near_in_a_chunk_until_its_collision_is_confirmed() {
    let mut scene = village("");
    scene.send(set_chunk(annex(160.), true));
    let people = [120., 165.].map(|x| scene.idler_at(at(x, 0.)));
    scene.observe(at(140., 0.));
    scene.run(9);
    assert_eq!(people.map(|id| scene.person(id).tier), [Tier::Near, Tier::Mid]);
    scene.send_and_finish(Command::ConfirmCollision { name: "annex".into() });
    assert_eq!(people.map(|id| scene.person(id).tier), [Tier::Near; 2]);
}

#[test]
fn a_reload_changes_routines_and_kinds_in_place_and_an_unsound_one_changes_nothing() {
    let mut scene = village(&(all_day("activity = 'rest'") + OLD));
    let sitter = scene.seat_someone_on("old-bench");
    let resident = scene.spawn(cottager("day"));
    scene.run(2);
    for (toml, problem) in [
        (all_day("activity = 'wrok'"), "did you mean `work`"),
        ("regions.size = 64".into(), "cannot change"),
        ("task.flee.distance = 3".into(), "task.flee"),
    ] {
        assert!(scene.check_error(Command::Configure { toml }).contains(problem));
    }
    scene.configure(&all_day("activity = 'work'"));
    scene.run(2);
    assert!(scene.is(resident, InPhase("travelling")) && scene.is(sitter, Occupying("old-bench")));
    scene.configure("ecology.off = ['bench']\nperson = [{ name = 'newcomer', at = [9, 0] }]");
    scene.run(3);
    assert!(scene.claims_held() == 0 && scene.frame().find("newcomer").is_some());
}

#[test]
fn a_world_built_elsewhere_takes_away_what_people_were_doing_and_they_go_on() {
    let extra = format!(
        "{}{OLD}\nbehaviour.nap = 'idle'\nresponse.'Stimulus.Threat.Gunshot' = {{ task = 'nap' }}",
        all_day("activity = 'sit'")
    );
    let mut town = Town::builder(&lane(&extra).build().unwrap()).audited(true).lockstep().unwrap();
    let napper = town.spawn(Spawn::at(at(0., 0.)).behaviour(TaskSpec::named("nap"))).unwrap();
    let sitter = town.spawn(Spawn::at(at(130., 0.)).routine("day")).unwrap();
    town.send(Command::Stimulus { kind: "gunshot".into(), position: Vec3::ZERO, radius: None })
        .unwrap();
    town.step(seconds(4)).unwrap();
    let before = town.frame();
    let old = town.world().clone();

    let plain = std::thread::spawn(move || old.revised(lane("")).unwrap()).join().unwrap();
    assert!(
        town.batch(|batch| batch
            .set_world(&plain)
            .and_then(|_| batch.order(napper, TaskSpec::named("nap"))))
            .is_err()
    );
    assert!(town.world().place("old-bench").is_some());
    town.set_world(&plain).unwrap();
    town.send(Command::cancel(napper)).unwrap();
    town.step(seconds(2)).unwrap();
    assert_eq!([napper, sitter].map(|id| town.frame().person(id).unwrap().task), ["idle"; 2]);
    let audit = town.audit().unwrap();
    assert_eq!(
        (audit.claims_held, audit.violations.len(), town.frame().totals().restarts),
        (0, 0, 0)
    );
    assert_eq!(before.person(sitter).unwrap().seat.unwrap().to_string(), "old-bench/0");
}

#[test]
fn someone_whose_ground_goes_is_put_on_what_is_left() {
    let mut scene = village(&all_day("activity = 'rest'"));
    scene.send(set_chunk(annex(160.), false));
    let stranded = scene.spawn(Spawn::at(at(199., 0.)).routine("day").home("manor"));
    scene.run(2);
    scene.send(Command::RemoveChunk { name: "annex".into() });
    scene.run_until_inside(stranded, "manor", seconds(30));
    assert_eq!(scene.totals().rescues, 1);
}

#[test]
fn a_chunk_on_old_ground_has_the_faults_and_places_of_a_fresh_build() {
    let stray = |name: &str| format!("{{ name = '{name}', kind = 'bench', at = [900, 900] }}");
    let base = || WorldBuilder::bundled().toml("scenario.bench.scatter = 40").unwrap();
    let world = base().build().unwrap();
    let scattered = world.places().last().unwrap();
    let [x, y, _] = scattered.position.to_array();
    let parts = [
        format!("place = [{}, {{ name = 'near', kind = 'bench', at = [{x}, {y}] }}]", stray("a")),
        format!("place = [{}]\nperson = [{{ name = 'lost', at = [900, 800] }}]", stray("b")),
    ];
    let layout = |toml: &str| WorldBuilder::new().toml(toml).unwrap().contents().clone();

    let streamed = world.with_chunk("b", layout(&parts[1])).unwrap();
    let streamed = streamed.with_chunk("a", layout(&parts[0])).unwrap();
    let fresh = base().layout(layout(&parts[0])).layout(layout(&parts[1])).build().unwrap();

    let places = |world: &World| format!("{:?}", world.places());
    assert!(streamed.place(&scattered.name).is_none_or(|it| it.position != scattered.position));
    assert_eq!(places(&streamed), places(&fresh));
    assert!(fresh.faults().iter().count() >= 3);
    assert_eq!(streamed.faults(), fresh.faults());
}
