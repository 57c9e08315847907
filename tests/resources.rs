//! Tests of threads and memory. Both are counted for the whole process, so these tests have a
//! binary of their own.

use std::{alloc::System, sync::Mutex};

use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use townsfolk::{task::*, *};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;
/// Each test holds this lock, so that no other test disturbs its counts.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

fn bytes_in_use() -> isize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

/// Whether the process has this many threads. Linux still lists a thread for a moment after it has
/// been joined.
#[cfg(target_os = "linux")]
fn has_threads(count: usize) -> bool {
    let name = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("comm")).ok();
    (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        let names = std::fs::read_dir("/proc/self/task").unwrap().flatten().filter_map(name);
        names.filter(|name| name.starts_with("townsfolk-")).count() == count
    })
}

#[cfg(not(target_os = "linux"))]
fn has_threads(_: usize) -> bool {
    true
}

#[test]
fn a_hundred_services_leave_no_thread_and_no_memory() {
    let _alone = ONE_AT_A_TIME.lock();
    let world = World::bundled();
    let live = |round: u32| {
        let mut town = Town::builder(&world).workers(3).background().unwrap();
        town.send(Command::SetFaults { per_second: 100 }).unwrap();
        town.step(3).unwrap();
        assert!(has_threads(3));
        if round.is_multiple_of(2) {
            town.shut_down().unwrap();
        }
    };
    (0..4).for_each(live);
    let before = bytes_in_use();

    (0..100).for_each(live);

    assert!(has_threads(0));
    let left = bytes_in_use() - before;
    assert!(left < 4096, "{left} bytes are left");
}

/// A task that sends its victim 100 notes in every tick.
#[derive(Serialize, Deserialize)]
struct Heckle {
    victim: AgentId,
}

impl Task for Heckle {
    const NAME: &'static str = "heckle";

    fn step(&mut self, _: Signal, context: &mut TaskContext) -> Step {
        (0..100).for_each(|value| {
            _ = context.send(self.victim, Note { topic: Tag::new("boo"), value })
        });
        Step::wait(0.0)
    }
}

#[test]
fn a_million_messages_at_one_npc_are_counted_in_bounded_memory() {
    let _alone = ONE_AT_A_TIME.lock();
    let mut town = Town::builder(&World::bundled()).task::<Heckle>().workers(2).lockstep().unwrap();
    let victim = town.spawn(Spawn::at(Vec3::ZERO)).unwrap();
    for _ in 0..100 {
        town.spawn(
            Spawn::at(Vec3::ZERO).behaviour(TaskSpec::named("heckle").with("victim", victim)),
        )
        .unwrap();
    }
    town.step(10).unwrap();
    let before = bytes_in_use();
    let dropped = town.frame().totals().dropped;

    town.step(100).unwrap();

    assert_eq!(town.frame().totals().dropped - dropped, 1_000_000 - 100 * 64);
    let grown = bytes_in_use() - before;
    assert!(grown < 8 << 20, "{grown} bytes more, where the messages would take 48 MB");
    assert_eq!(town.audit().unwrap().violations, [""; 0]);
}

#[test]
fn a_host_that_floods_commands_and_reads_no_event_is_refused_before_memory_grows_far() {
    let _alone = ONE_AT_A_TIME.lock();
    let mut town = Town::builder(&World::bundled()).event_capacity(1000).lockstep().unwrap();
    let flood = |town: &mut Town| loop {
        match town.send(Command::SetInfluence { radius: 0.0 }) {
            Ok(_) => {}
            Err(Error::QueueFull) => town.step(1).unwrap(),
            Err(error) => return error,
        }
    };
    let before = bytes_in_use();
    assert_eq!(flood(&mut town), Error::ResultsUnread);
    town.step(1).unwrap();
    let full = bytes_in_use();

    assert_eq!(flood(&mut town), Error::ResultsUnread);
    town.step(300).unwrap();

    let all = full - before;
    let since = bytes_in_use() - full;
    assert!(all < 300 << 20 && since < 4 << 20, "{all} bytes, and then {since}");
}

#[test]
fn a_flood_of_reloads_and_of_panics_leaves_memory_as_it_was() {
    let _alone = ONE_AT_A_TIME.lock();
    let world = "way = [{ width = 4, points = [[0, 0], [60, 0]] }]
        place = [{ name = 'bench', kind = 'bench', at = [9, 2] }]
        population.people = 20
        restart.agent = { limit = 2, window = 1, quarantine = 1 }";
    let world = WorldBuilder::new().toml(world).unwrap().build().unwrap();
    let mut town = Town::builder(&world).lockstep().unwrap();
    town.send(Command::SetFaults { per_second: 30 }).unwrap();
    let mut rounds = |rounds: u32| {
        for round in 0..rounds {
            let toml = format!("tiers.near = {}\n# {}", 10 + round % 2, "padding ".repeat(500));
            town.send(Command::Configure { toml }).unwrap();
            town.step(30).unwrap();
            town.drain_events();
        }
        (bytes_in_use(), town.frame().totals().restarts)
    };
    let before = rounds(40);
    let after = rounds(200);

    assert!(
        after.1 - before.1 > 1000 && after.0 - before.0 < 100_000,
        "{before:?}, then {after:?}"
    );
    let queued = (0..99).take_while(|_| town.set_world(&world).is_ok()).count();
    assert_eq!((queued, town.set_world(&world)), (64, Err(Error::QueueFull)));
}
