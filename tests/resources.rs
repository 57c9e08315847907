//! Threads and memory. These are counted for the whole process, so they have a binary of their own.

use std::{alloc::System, sync::Mutex};

use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use townsfolk::{task::*, *};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

fn bytes_in_use() -> isize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

/// Linux lists a thread for a moment after it has been joined.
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
    let (before, dropped) = (bytes_in_use(), town.frame().totals().dropped);

    town.step(100).unwrap();

    assert_eq!(town.frame().totals().dropped - dropped, 1_000_000 - 100 * 64);
    let grown = bytes_in_use() - before;
    assert!(grown < 8 << 20, "{grown} bytes more, where the messages would take 48 MB");
    assert_eq!(town.audit().unwrap().violations, [""; 0]);
}
