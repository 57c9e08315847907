//! Traffic on several workers has the history that it has on one.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    thread::{self, ThreadId},
};

use townsfolk::*;
use tracing::{Metadata, Subscriber, span};

use crate::scene::at;

/// The streets in each direction, and the metres between them.
const STREETS: i32 = 17;
const SPACING: i32 = 120;

/// A grid over sixteen sectors, with enough near vehicles to be worth five workers.
fn busy_grid() -> World {
    let metres = |index: i32| (index - STREETS / 2) * SPACING;
    let street = |index: i32, is_avenue: bool| {
        let points = (0..STREETS).map(|along| match is_avenue {
            true => [metres(index), metres(along)],
            false => [metres(along), metres(index)],
        });
        let kind = if is_avenue { "avenue" } else { "street" };
        format!("{{ name = '{kind} {index}', points = {:?} }}", points.collect::<Vec<_>>())
    };
    let roads: Vec<_> = (0..STREETS).flat_map(|it| [street(it, false), street(it, true)]).collect();
    let text = format!(
        "road = [{}]
        junction = [{{ at = [0, 0], control = 'signals' }}]
        time.ticks_per_second = 10
        ecology.radius = 0
        restart.region.limit = 100",
        roads.join(", ")
    );
    let world = WorldBuilder::new().toml(&text).unwrap();
    world.vehicles(3400).people(60).near_radius(f32::INFINITY).build().unwrap()
}

/// Notes each thread on which a sector's span is opened.
#[derive(Clone, Default)]
struct SectorThreads(Arc<Mutex<HashSet<ThreadId>>>);

impl Subscriber for SectorThreads {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.name() == "sector"
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        self.0.lock().unwrap().insert(thread::current().id());
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn event(&self, _: &tracing::Event) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Runs some seconds. In each, a vehicle's driving, a junction and a sector panic. Returns the
/// events, and the hash after each second.
fn run_with_faults(town: &mut Town, seconds: std::ops::Range<usize>) -> (Vec<Event>, Vec<u64>) {
    let mut events = Vec::new();
    let mut hashes = Vec::new();
    for second in seconds {
        if let Some(vehicle) = town.frame().vehicles().nth(second * 97) {
            let position = vehicle.pose.position;
            let agent = vehicle.id.into();
            town.send(Command::Fault { agent, site: FaultSite::Drive, times: None }).unwrap();
            town.send(Command::FaultRegion { position, phase: Phase::Junction }).unwrap();
            town.send(Command::FaultRegion { position: -position, phase: Phase::Traffic }).unwrap();
        }
        town.step(10).unwrap();
        events.extend(town.drain_events());
        hashes.push(town.state_hash().unwrap());
    }
    (events, hashes)
}

fn start(builder: TownBuilder) -> Town {
    let mut town = builder.lockstep().unwrap();
    town.send(Command::observe(at(0., 0.))).unwrap();
    town.send(Command::SetFaults { per_second: 5 }).unwrap();
    town
}

#[test]
fn one_two_and_five_workers_share_the_sectors_and_give_one_hash_under_faults() {
    let world = busy_grid();
    let [one, two, five] = [1, 2, 5].map(|workers| {
        let threads = SectorThreads::default();
        let subscriber = threads.clone();
        // The subscriber stays the thread's default until the thread ends.
        let listen =
            move |_| std::mem::forget(tracing::subscriber::set_default(subscriber.clone()));
        let mut town = start(Town::builder(&world).workers(workers).on_thread_start(listen));
        let (events, hashes) = run_with_faults(&mut town, 0..15);
        assert_eq!(town.audit().unwrap().violations, [""; 0]);
        let thread_count = threads.0.lock().unwrap().len();
        (events, hashes, thread_count)
    });

    assert_eq!((&one.1, &one.1), (&two.1, &five.1));
    assert!(one.0 == two.0 && one.0 == five.0, "the events differ");
    assert!(two.2 == 2 && five.2 > 2, "sectors ran on {} and on {} threads", two.2, five.2);
    let count = |is_it: fn(&EventKind) -> bool| one.0.iter().filter(|it| is_it(&it.kind)).count();
    assert!(count(|it| matches!(it, EventKind::Restarted { kind: AgentKind::Vehicle, .. })) >= 14);
    assert!(count(|it| matches!(it, EventKind::JunctionRestarted { .. })) > 0);
    assert_eq!(count(|it| matches!(it, EventKind::RegionRestarted { .. })), 14);
}

#[test]
fn a_save_in_the_middle_of_heavy_traffic_resumes_to_the_same_hash() {
    let world = busy_grid();
    let mut town = start(Town::builder(&world).workers(2));
    run_with_faults(&mut town, 0..10);
    town.step(3).unwrap();
    town.drain_events();
    assert!(town.audit().unwrap().claims_held > 100, "few vehicles are in junctions");

    let save = town.save().unwrap();
    let mut loaded = Town::builder(&world).workers(3).load(&save).lockstep().unwrap();
    assert_eq!(loaded.state_hash(), town.state_hash());
    let [original, resumed] = [&mut town, &mut loaded].map(|it| run_with_faults(it, 10..18));
    assert_eq!(original.1, resumed.1);
    assert!(original.0 == resumed.0, "the events differ");
}
