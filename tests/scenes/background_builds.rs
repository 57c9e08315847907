//! A town that runs by itself builds its new worlds on a thread of its own.

use std::sync::{Mutex, MutexGuard};

use townsfolk::{task::*, *};

use crate::{
    saves::{chunk, results},
    scene::{at, eventually, plaza},
};

/// One lock for each test. While a test holds its lock, its town can finish no build.
static GATES: [Mutex<()>; 6] = [const { Mutex::new(()) }; 6];

/// A tuning is checked in every build, so this one can hold a build up.
#[derive(Clone, serde::Deserialize)]
struct Gate {
    number: usize,
}

impl Tuning for Gate {
    const NAME: &'static str = "gate";

    fn check(&self, _: Places) -> Result<(), String> {
        if std::thread::current().name() == Some("townsfolk-build") {
            drop(GATES[self.number].lock());
        }
        Ok(())
    }
}

/// A town that runs by itself, with all the events that it has reported.
struct Game {
    /// Declared first, so that a test that fails does not wait for its build for ever.
    gate: Option<MutexGuard<'static, ()>>,
    town: Town,
    events: Vec<Event>,
}

impl Game {
    /// Starts a town whose builds are held up until `gate` is dropped.
    fn start(number: usize) -> Self {
        let world = plaza(&format!("task.gate.number = {number}")).build().unwrap();
        let town = Town::builder(&world).tuning::<Gate>().audited(true).background().unwrap();
        Self { gate: Some(GATES[number].lock().unwrap()), town, events: Vec::new() }
    }

    fn send(&mut self, command: impl Into<Command>) -> Ticket {
        self.town.send(command).unwrap()
    }

    fn result(&mut self, of: Ticket) -> Option<String> {
        self.events.extend(self.town.drain_events());
        results(&self.events).into_iter().find(|it| it.0 == of).map(|it| it.1)
    }

    fn await_result(&mut self, of: Ticket) -> String {
        eventually(|| self.result(of).is_some());
        self.result(of).unwrap()
    }

    /// Sends a command that depends on nothing, and waits until a tick has carried it out.
    fn await_tick(&mut self) {
        let ticket = self.send(Command::observe(Vec3::ZERO));
        assert_eq!(self.await_result(ticket), DONE);
    }
}

const DONE: &str = "succeeded (done)";

/// A chunk with a bench of the same name, and a way that leads to it.
fn bench(name: &str, y: f32) -> Command {
    let toml = format!(
        "place = [{{ name = '{name}', kind = 'bench', at = [110, {y}] }}]
        way = [{{ width = 3, points = [[96, 0], [110, {y}]] }}]"
    );
    chunk(name, &toml)
}

fn evict(place: &str) -> Command {
    Command::Evict { place: place.into() }
}

#[test]
fn only_the_commands_that_depend_on_a_chunk_wait_for_its_build() {
    let mut game = Game::start(0);
    let sitter = game.town.spawn(Spawn::at(at(90., 0.)).named("sitter")).unwrap();
    game.await_tick();

    let added = game.send(bench("far", 30.));
    let sit = game.town.order("sitter", use_scenario("far")).unwrap();
    let cancel = game.send(Command::cancel(sitter));
    let on_new_ground = game.town.spawn(Spawn::at(at(109., 28.))).unwrap();
    let elsewhere = game.town.spawn(Spawn::at(at(0., 0.))).unwrap();
    game.await_tick();

    assert_eq!([added, sit, cancel].map(|it| game.result(it)), [None, None, None]);
    assert!(game.town.frame().person(elsewhere).is_some());
    assert!(game.town.frame().person(on_new_ground).is_none());
    assert!(game.town.world().place("far").is_none());
    assert!(game.town.send(evict("nowhere")).unwrap_err().to_string().contains("no place"));

    game.gate = None;
    assert_eq!(game.await_result(added), DONE);
    assert!(game.town.world().place("far").is_some());
    assert!(game.await_result(sit).starts_with("cancelled"));
    eventually(|| game.town.frame().person(on_new_ground).is_some());
}

#[test]
fn a_bad_chunk_among_good_ones_is_refused_with_its_problem_and_changes_nothing() {
    let mut game = Game::start(1);
    let misspelt = chunk("typo", "place = [{ name = 'seat', kind = 'bench', at = [1, 1] }]");
    let misspelt = serde_json::to_string(&misspelt).unwrap().replace("bench", "bnech");
    let refusal = game.town.send(serde_json::from_str::<Command>(&misspelt).unwrap()).unwrap_err();
    assert!(refusal.to_string().contains("did you mean `bench`"), "{refusal}");
    assert!(game.town.send(Command::RemoveChunk { name: "none".into() }).is_err());

    let first = game.send(bench("a", 10.));
    let second = game.send(bench("b", 20.));
    let clash = "place = [{ name = 'a', kind = 'bench', at = [1, 1] },
        { name = 'stool', kind = 'bench', at = [9, 1] }]";
    let bad = game.send(chunk("clash", clash));
    let dependent = game.send(evict("stool"));
    let last = game.send(bench("c", 30.));
    game.gate = None;

    let refused = "failed (refused)";
    let all = [first, second, bad, dependent, last].map(|it| game.await_result(it));
    assert_eq!(all, [DONE, DONE, refused, refused, DONE]);
    assert!(game.town.world().chunks().eq(["a", "b", "c"]));
    assert!(game.events.iter().any(|event| matches!(&event.kind,
        EventKind::CommandRefused { ticket, problem, .. }
            if *ticket == bad && problem.contains("has this name"))));
}

#[test]
fn a_save_during_builds_has_every_chunk_and_the_commands_that_wait() {
    let mut game = Game::start(2);
    let Command::SetChunk { chunk: built_elsewhere, .. } = bench("c", 30.) else { unreachable!() };
    let world = game.town.world().with_chunk("c", built_elsewhere).unwrap();
    let waiting = [
        game.send(bench("a", 10.)),
        game.send(bench("b", 20.)),
        game.send(evict("b")),
        game.town.set_world(&world).unwrap(),
    ];
    let newcomer = game.town.spawn(Spawn::at(at(109., 28.))).unwrap();
    game.await_tick();

    let save = Save::from_bytes(&game.town.save().unwrap().to_bytes()).unwrap();
    let builder = Town::builder(game.town.world()).tuning::<Gate>().audited(true);
    let mut loaded = builder.load(&save).lockstep().unwrap();
    let next = loaded.send(Command::Fill {}).unwrap();
    loaded.step(3).unwrap();

    assert!(loaded.losses().is_empty() && loaded.world().chunks().eq(["a", "b", "c"]));
    assert!(loaded.frame().person(newcomer).is_some());
    let results = results(&loaded.drain_events());
    assert!(waiting.iter().all(|&it| it < next && results.contains(&(it, DONE.into()))));
}

#[test]
fn a_recording_repeats_builds_that_were_overtaken_merged_and_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording");
    let mut game = Game::start(3);
    game.send(bench("a", 10.));
    game.town.start_recording(&path, 1).unwrap();
    game.await_tick();
    game.send(bench("b", 20.));
    game.town.spawn(Spawn::at(at(109., 19.))).unwrap();
    game.send(bench("c", 30.));
    game.send(Command::RemoveChunk { name: "a".into() });
    game.town.spawn(Spawn::at(at(0., 0.))).unwrap();
    game.await_tick();
    let bad = game.send(Command::Configure { toml: "tiers.nera = 1".into() });
    game.gate = None;
    assert_eq!(game.await_result(bad), "failed (refused)");
    game.await_tick();
    game.town.stop_recording().unwrap();

    let recording = Recording::open(&path).unwrap();
    let builder = Town::builder(recording.world()).tuning::<Gate>();
    let mut replay = recording.replay(builder).unwrap();

    assert_eq!(replay.step(u64::MAX), Ok(false));
    assert!(replay.hashes() > 2 && replay.town().world().chunks().eq(["b", "c"]));
    assert!(results(&replay.drain_events()).contains(&(bad, "failed (refused)".into())));
}

#[test]
fn a_step_waits_for_the_builds_that_were_begun_before_a_pause() {
    let mut game = Game::start(4);
    game.send(bench("a", 10.));
    game.town.pause();
    let last = game.send(bench("b", 20.));
    game.gate = None;

    game.town.step(1).unwrap();

    assert_eq!(game.result(last).as_deref(), Some(DONE));
    assert!(game.town.world().chunks().eq(["a", "b"]));
}

#[test]
fn a_binding_waits_for_a_lockstep_build_without_the_town_and_gets_its_error() {
    let mut town = Town::builder(&plaza("").build().unwrap()).lockstep().unwrap();
    let clash = chunk("clash", "place = [{ name = 'a', kind = 'bench', at = [1, 1] }]");

    let good = tooling::send_all(&mut town, vec![bench("a", 10.), evict("a")]).unwrap();
    let bad = tooling::send_all(&mut town, vec![clash]).unwrap();

    let tickets = good.wait().unwrap();
    assert!(bad.wait().unwrap_err().to_string().contains("has this name"));
    town.step(2).unwrap();
    assert_eq!(results(&town.drain_events()), [0, 1].map(|at| (tickets[at], DONE.into())));
    assert!(town.world().chunks().eq(["a"]));
}

#[test]
fn blocks_take_effect_in_order_and_do_not_wait_for_a_chunk_that_is_elsewhere() {
    let mut game = Game::start(5);
    let wall =
        |x: f32| Command::block("wall", &[at(x, -3.), at(x + 1., -3.), at(x + 1., 3.), at(x, 3.)]);
    let metres = |game: &Game| {
        game.town.frame().walking_distance(None, at(20., 0.), at(30., 0.)).unwrap().unwrap()
    };

    let [.., last] = [wall(25.), Command::unblock("wall"), wall(24.)].map(|it| game.send(it));
    assert_eq!(game.await_result(last), DONE);
    assert!(metres(&game) > 11.0);

    let added = game.send(bench("far", 30.));
    let lifted = game.send(Command::unblock("wall"));
    assert_eq!(game.await_result(lifted), DONE);
    assert!(metres(&game) < 10.5 && game.result(added).is_none());
}
