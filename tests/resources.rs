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
    // A world caches the ground that its towns have needed. That depends on how many ticks they had
    // the time to run, so the world is dropped before the memory is counted.
    let run_services = |count: u32| {
        let world = World::bundled();
        for round in 0..count {
            let mut town = Town::builder(&world).workers(3).background().unwrap();
            town.send(Command::SetFaults { per_second: 100 }).unwrap();
            town.step(3).unwrap();
            assert!(has_threads(3));
            if round == 50 {
                // One service runs far longer than the rest, as any may on a busy machine.
                town.step(300).unwrap();
            }
            if round.is_multiple_of(2) {
                town.shut_down().unwrap();
            }
        }
    };
    run_services(4);
    let before = bytes_in_use();

    run_services(100);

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

/// Returns the bytes that are allocated while a town parks and removes a car, and sets and lifts a
/// speed zone, in published ticks. The town has so many other cars parked, in other sectors.
fn bytes_for_small_changes(parked: u32) -> usize {
    let world = "road = [{ name = 'near', points = [[0, 0], [200, 0]] },
            { name = 'far', points = [[3000, 0], [3200, 0]] }]
        area = [{ outline = [[2900, 20], [3400, 20], [3400, 420], [2900, 420]] }]
        traffic.limit = 5000";
    let world = WorldBuilder::new().toml(world).unwrap().build().unwrap();
    let mut town = Town::builder(&world).lockstep().unwrap();
    for index in 0..parked {
        let at = Vec3::new(2950.0 + (index % 50 * 8) as f32, 40.0 + (index / 50 * 5) as f32, 0.0);
        town.send(Command::SpawnVehicle(VehicleSpawn::new("car", at))).unwrap();
    }
    town.step(30).unwrap();
    assert_eq!(town.frame().vehicles().count(), parked as usize);
    let outline = [[90., -9.], [99., -9.], [99., 9.], [90., 9.]].map(|[x, y]| Vec3::new(x, y, 0.));
    let mut bytes_of_round = |_| {
        town.drain_events();
        let before = ALLOCATOR.stats().bytes_allocated;
        let car = town.spawn_vehicle(VehicleSpawn::new("car", Vec3::X * 50.0)).unwrap();
        let zone =
            Command::Restrict { name: "zone".into(), outline: outline.into(), speed_kmh: 9. };
        town.send(zone).unwrap();
        town.step(1).unwrap();
        town.send(Command::Despawn { agent: car.into() }).unwrap();
        town.send(Command::Unrestrict { name: "zone".into() }).unwrap();
        town.step(1).unwrap();
        ALLOCATOR.stats().bytes_allocated - before
    };
    // The parked cars' sector steps in some rounds, and not in the cheapest.
    (0..20).map(&mut bytes_of_round).min().unwrap()
}

#[test]
fn a_spawn_a_despawn_and_a_speed_zone_copy_no_table_of_the_whole_town() {
    let _alone = ONE_AT_A_TIME.lock();
    let [few, many] = [10, 3000].map(bytes_for_small_changes);
    assert!(many < few + 20_000, "{few} bytes beside 10 cars, and {many} beside 3,000");
}
