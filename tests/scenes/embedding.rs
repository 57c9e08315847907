//! Running a town inside a game's loop, in lockstep and in the background.

use std::{
    sync::{Condvar, Mutex},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use townsfolk::{task::*, *};

use crate::scene::{BENCH, at, eventually, plaza};

fn plaza_town() -> TownBuilder {
    Town::builder(&plaza("").build().unwrap())
}

#[test]
fn a_background_town_runs_by_itself_pauses_and_resumes() {
    let mut town = plaza_town().workers(2).background().unwrap();
    town.set_speed(100.0).unwrap();
    let sitter = town.spawn(Spawn::at(at(0., 0.))).unwrap();
    town.order(sitter, use_scenario("bench")).unwrap();
    eventually(|| town.frame().person(sitter).is_some_and(|person| person.seat.is_some()));

    town.pause();
    let paused = town.state_hash().unwrap();
    std::thread::sleep(Duration::from_millis(50));
    assert_eq!(town.state_hash().unwrap(), paused);

    let tick = town.frame().tick();
    town.resume();
    eventually(|| town.frame().tick() > tick);
    assert_eq!(town.shut_down(), Ok(()));
}

#[test]
fn background_and_lockstep_share_one_history() {
    let world = World::bundled();
    let background = Town::builder(&world).background().unwrap();
    background.set_speed(1000.0).unwrap();
    eventually(|| background.frame().tick() > Tick(100));
    background.pause();
    let hash = background.state_hash().unwrap();

    let mut lockstep = Town::builder(&world).lockstep().unwrap();
    lockstep.step(background.frame().tick().0).unwrap();
    assert_eq!(lockstep.state_hash().unwrap(), hash);
}

/// Two flags for [`Stall`]: whether the task has been entered, and whether it may go on.
static GATE: (Mutex<[bool; 2]>, Condvar) = (Mutex::new([false; 2]), Condvar::new());

/// A task that holds up the tick until [`GATE`] opens.
#[derive(Serialize, Deserialize)]
struct Stall {}

impl Task for Stall {
    const NAME: &'static str = "stall";

    fn step(&mut self, _: Signal, _: &mut TaskContext) -> Step {
        let mut gate = GATE.0.lock().unwrap();
        gate[0] = true;
        drop(GATE.1.wait_while(gate, |gate| !gate[1]));
        Step::wait(1000.0)
    }
}

#[test]
fn the_game_never_waits_for_a_stalled_tick_and_is_told_that_the_town_fell_behind() {
    let mut town = plaza_town().task::<Stall>().command_capacity(4).background().unwrap();
    town.spawn(Spawn::at(BENCH).behaviour(TaskSpec::named("stall"))).unwrap();
    eventually(|| GATE.0.lock().unwrap()[0]);

    // The tick cannot end before the gate opens, so a call that waited for it would hang here.
    let sent: Vec<_> = (0..5).map(|_| town.send(Command::SetPeople { count: 0 }).err()).collect();
    assert_eq!(sent, [None, None, None, None, Some(Error::QueueFull)]);
    assert_eq!(town.frame().people().count(), 0);
    town.drain_events();
    town.set_speed(2.0).unwrap();
    std::thread::sleep(Duration::from_millis(400));
    GATE.0.lock().unwrap()[1] = true;
    GATE.1.notify_all();

    eventually(|| town.drain_events().iter().any(|event| event.kind == EventKind::FellBehind));
    eventually(|| !town.is_behind());
}

#[test]
fn several_towns_live_in_one_process_even_inside_a_tokio_runtime() {
    let world = World::bundled();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mut towns =
            [1, 1, 2].map(|seed| Town::builder(&world).seed(seed).workers(2).lockstep().unwrap());
        for _ in 0..10 {
            towns.iter_mut().for_each(|town| town.step(3).unwrap());
        }
        let [first, same, other] = towns.map(|town| town.state_hash().unwrap());
        assert!(first == same && first != other);
    });
}

#[test]
fn undrained_events_are_bounded_and_the_gap_loses_no_result() {
    let mut town = Town::builder(&World::bundled()).event_capacity(10).lockstep().unwrap();
    town.step(1).unwrap();
    let ticket = town.send(Command::SetPeople { count: 0 }).unwrap();
    town.step(5).unwrap();

    let events = town.drain_events();
    assert_eq!(events.len(), 12);
    assert!(
        matches!(events[10].kind, EventKind::Finished { ticket: finished, .. } if finished == ticket)
    );
    assert!(matches!(events[11].kind, EventKind::Gap { lost, .. } if lost > 1000));
}

#[test]
fn an_unsound_command_is_refused_by_name_and_changes_nothing() {
    let mut town = plaza_town().lockstep().unwrap();
    let agent = town.spawn(Spawn::at(BENCH)).unwrap();
    let shot =
        |kind: &str, position, radius| Command::Stimulus { kind: kind.into(), position, radius };
    let order = |task| Command::order(agent, Channel::Primary, task);
    for (command, cause) in [
        (shot("gunshot", Vec3::NAN, None), "not a finite number"),
        (shot("gunshot", at(1e6, 0.), None), "more than 32000 m"),
        (shot("gunshot", BENCH, Some(f32::NAN)), "radius NaN"),
        (shot("gunshoot", BENCH, None), "no stimulus `gunshoot`; did you mean `gunshot`?"),
        (Command::Spawn(Spawn::at(Vec3::INFINITY)), "not a finite number"),
        (
            Command::SetObserver { observer: ObserverId(0), position: Vec3::NAN },
            "not a finite number",
        ),
        (Command::SetPeople { count: u32::MAX }, "count 4294967295"),
        (
            Command::Steer {
                agent: agent.into(),
                position: Some(Vec3::NAN),
                gait: Gait::Walk,
                mission: None,
            },
            "not a finite number",
        ),
        (order(go_to(Vec3::NAN)), "finite numbers"),
        (order(go_to(at(0., 40_000.))), "more than 32000 m"),
        (order(go_to("moon")), "no place `moon`"),
        (order(use_scenario("bench").with("point", 1)), "points 0 to 0"),
        (order(use_scenario("bench").with("secs", 1)), "unknown field `secs`"),
        (order(use_scenario("bench").with("seconds", f32::NAN)), "`seconds`"),
        (order(use_scenario("bench").with("visit", "using")), "`visit` is its own state"),
        (order(TaskSpec::named("dance")), "no task `dance`"),
    ] {
        let error = town.send(command).unwrap_err();
        assert!(matches!(&error, Error::Invalid(text) if text.contains(cause)), "{error}");
    }
    assert!(town.set_speed(f64::NAN).is_err() && plaza_town().workers(0).lockstep().is_err());
    assert_eq!(town.send(Command::cancel(agent)), Ok(Ticket(2)));
}

#[test]
fn the_readme_quotes_the_embedding_example_whole() {
    let example = include_str!("../../examples/embed.rs");
    assert!(include_str!("../../README.md").contains(example) && example.lines().count() < 40);
}

#[test]
fn the_quest_is_played_to_its_end() {
    let mut game = crate::quest::play().unwrap();
    let expected = [
        "succeeded (talked)",
        "saved and loaded",
        "succeeded (arrived)",
        "reported to the watchman",
        "Day 2, 07:00",
    ];
    assert!(
        expected.iter().zip(&game.journal).all(|(words, line)| line.contains(words)),
        "{:#?}",
        game.journal
    );
    // The pardon reaches the guard by way of the alert's proxy, which must say it again if the night has just
    // moved him to another region.
    game.town.step(60).unwrap();
    let frame = game.town.frame();
    assert_eq!(Vec::from_iter(frame.alerts()), []);
    assert!(frame.people().all(|it| it.mission.is_none()));
    assert_eq!((game.journal.len(), game.town.audit().unwrap().violations), (5, Vec::new()));
}
