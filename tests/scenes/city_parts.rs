//! A part of the city that panics is restarted, and the town goes on.

use townsfolk::*;

use crate::scene::{ARRIVED, BENCH, Scene, at, plaza, seconds};

/// Makes a part panic, and checks that the command has its one result and that the host is told.
#[track_caller]
pub fn restart_part(scene: &mut Scene, supervisor: Supervisor) {
    let earlier = restarts(&scene.events).len();
    let ticket = scene.send(Command::FaultSupervisor { supervisor });
    scene.run(1);
    assert_eq!(scene.results(ticket), ["succeeded (done)"]);
    assert_eq!(restarts(&scene.events)[earlier..], [supervisor]);
}

fn restarts(events: &[Event]) -> Vec<Supervisor> {
    let part = |event: &Event| match event.kind {
        EventKind::PartRestarted { part, .. } => Some(part),
        _ => None,
    };
    events.iter().filter_map(part).collect()
}

fn people(scene: &Scene) -> Vec<AgentId> {
    let mut ids: Vec<_> = scene.frame().people().map(|person| person.id).collect();
    ids.sort();
    ids
}

#[test]
fn no_restart_costs_anyone_its_place_or_a_later_command_its_result() {
    use Supervisor::*;
    let mut scene = Scene::with_settings("population.people = 20");
    let sitter = scene.seat_someone_on("bench");
    let before = people(&scene);

    let parts = [
        Spawning, Streaming, Budgets, Places, Alerts, Police, SightLines, Recording, Clock,
        Closures, Stimuli, Vehicles, Faults, Traffic,
    ];
    for part in parts {
        restart_part(&mut scene, part);
        scene.send(Command::FaultSupervisor { supervisor: part });
        let visitor = scene.spawn(Spawn::at(at(20., 0.)));
        let despawn = scene.despawn(visitor);
        scene.run(seconds(1));
        assert_eq!(scene.results(despawn), ["succeeded (done)"]);
    }

    assert_eq!(people(&scene), before);
    assert_eq!(scene.claim_ends(sitter), []);
}

#[test]
fn restarted_spawning_still_knows_its_passers_by_and_the_limit() {
    let mut scene = Scene::with_settings("population = { people = 5, limit = 6 }");
    scene.run(1);

    restart_part(&mut scene, Supervisor::Spawning);

    let spawns = [(); 2].map(|()| scene.send_and_finish(Spawn::at(BENCH)));
    assert_eq!(spawns, ["succeeded (done)", "failed (over_budget)"]);
    scene.send(Command::SetPeople { count: 2 });
    scene.run(seconds(1));
    assert_eq!(people(&scene).len(), 3);
}

#[test]
fn restarted_streaming_still_knows_which_regions_are_loaded() {
    let mut scene = Scene::plaza();
    scene.force_region(BENCH, Some(false));
    scene.run(2);

    restart_part(&mut scene, Supervisor::Streaming);

    assert!(!scene.frame().is_loaded(BENCH));
    scene.force_region(BENCH, None);
    scene.run(2);
    assert!(scene.frame().is_loaded(BENCH));
}

#[test]
fn a_restarted_clock_stays_paused_and_announces_no_interval_twice() {
    let mut scene = Scene::plaza();
    scene.send_and_finish(Command::SetClock { scale: None, paused: Some(true) });
    let time = scene.frame().time_of_day();

    restart_part(&mut scene, Supervisor::Clock);
    scene.run(seconds(2));

    assert_eq!(scene.frame().time_of_day(), time);
    let announcements = scene.events.iter().filter(|it| matches!(it.kind, EventKind::Clock { .. }));
    assert_eq!(announcements.count(), 1);
}

#[test]
fn restarted_closures_still_block_an_area_until_it_is_lifted() {
    let mut scene = Scene::open_field("");
    let walker = scene.idler_at(at(0., 0.));
    scene.block("fence", [4., -3., 5., 3.]);
    scene.run(1);

    restart_part(&mut scene, Supervisor::Closures);

    let (result, track) = scene.walk(walker, at(9., 0.), seconds(20));
    assert_eq!(result, ARRIVED);
    assert!(track.iter().any(|position| position.y.abs() > 3.0), "it walked through the fence");
    let lift = Command::Unblock { name: "fence".into() };
    assert_eq!(scene.send_and_finish(lift), "succeeded (done)");
}

#[test]
fn a_gunshot_in_the_tick_of_a_restart_of_stimuli_is_still_heard() {
    let mut scene = Scene::plaza();
    let sitter = scene.seat_someone_on("bench");
    let tasks = scene.tasks(sitter);

    scene.gunshot_at(BENCH);
    restart_part(&mut scene, Supervisor::Stimuli);

    scene.run_until_true(seconds(2), |scene| scene.tasks(sitter) != tasks);
}

#[test]
fn restarted_faults_are_still_dealt() {
    let mut scene = Scene::with_settings("population.people = 5");
    scene.send(Command::SetFaults { per_second: 2 });

    restart_part(&mut scene, Supervisor::Faults);

    scene.events.clear();
    scene.run_until_true(seconds(2), |scene| {
        scene.events.iter().any(|it| matches!(it.kind, EventKind::Restarted { .. }))
    });
}

#[test]
fn a_panic_in_the_recording_ends_only_the_recording() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut town = Town::builder(&plaza("").build().unwrap()).lockstep().unwrap();
    town.start_recording(file.path(), 300).unwrap();
    town.step(4).unwrap();

    town.send(Command::FaultSupervisor { supervisor: Supervisor::Recording }).unwrap();
    town.step(4).unwrap();

    assert_eq!(restarts(&town.drain_events()), [Supervisor::Recording]);
    assert!(town.stop_recording().unwrap_err().to_string().contains("cut short"));
    assert!(!Recording::open(file.path()).unwrap().is_whole());
    town.start_recording(file.path(), 300).unwrap();
    town.step(4).unwrap();
    town.stop_recording().unwrap();
}
