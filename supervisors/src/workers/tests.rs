//! Runs a town with everything between the city and its regions sent through MessagePack, as if the
//! regions were in another process, and compares it with an ordinary run.

use std::{cell::Cell, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};
use townsfolk_actors::{static_data::StaticData, task::TaskRegistry};
use townsfolk_content::Draft;
use townsfolk_messages::{Cause, ObserverId, Tag, Ticket, interrupt::Stimulus};
use townsfolk_world::World;

use super::{RegionJob, TickResults};
use crate::{
    Instruction, QueuedCommand, Service, ServiceConfig, Totals,
    region::{Agent, MigratingAgent, RegionCommand, SharedTick},
    save::InitialState,
};

thread_local! {
    /// Whether the city on this thread serialises what it exchanges with its regions.
    static IS_SERIALISING: Cell<bool> = const { Cell::new(false) };
}

fn round_trip<T: Serialize + DeserializeOwned>(value: &T) -> T {
    rmp_serde::from_slice(&rmp_serde::to_vec_named(value).unwrap()).unwrap()
}

/// Turns an agent's deserialised tasks back into running ones, as loading a save does.
fn restore_tasks(migrating: &mut MigratingAgent, static_data: &StaticData) {
    if let Agent::Npc(npc) = &mut migrating.slot.agent {
        assert!(npc.restore_tasks(TaskRegistry::of(static_data)).is_empty());
    }
}

/// Returns the inputs as a region would read them from bytes, if this thread is serialising.
pub(super) fn transmit_inputs(
    mut tick: SharedTick,
    mut jobs: Vec<RegionJob>,
) -> (SharedTick, Vec<RegionJob>) {
    if !IS_SERIALISING.get() {
        return (tick, jobs);
    }
    tick.inputs = round_trip(&tick.inputs);
    let blackboard = Arc::make_mut(&mut tick.inputs.blackboard);
    Arc::make_mut(&mut blackboard.closures).restore_after_load(&tick.static_data.world);
    for job in &mut jobs {
        job.input = round_trip(&job.input);
        for command in &mut job.input.commands {
            if let RegionCommand::Admit(migrating) = command {
                restore_tasks(migrating, &tick.static_data);
            }
        }
    }
    (tick, jobs)
}

/// Returns the results as the city would read them from bytes, if this thread is serialising.
pub(super) fn transmit_results(mut results: TickResults, static_data: &StaticData) -> TickResults {
    if !IS_SERIALISING.get() {
        return results;
    }
    results.mail = round_trip(&results.mail);
    results.reports = round_trip(&results.reports);
    for (_, migrating) in results.reports.iter_mut().flat_map(|(_, report)| &mut report.departures)
    {
        restore_tasks(migrating, static_data);
    }
    results
}

/// Starts the bundled town with residents, the audit and a history.
fn start_town(is_serialising: bool) -> Service {
    let mut draft = Draft::bundled();
    draft.add_toml("test", "population.residents = 20").unwrap();
    let world = Arc::new(World::build(draft.finish().unwrap(), &[]).unwrap());
    let mut tasks = TaskRegistry::default();
    townsfolk_behaviours::register(&mut tasks);
    let static_data = Arc::new(tasks.join(world, 1).unwrap());
    let config = ServiceConfig {
        workers: 2,
        is_audited: true,
        command_capacity: 8,
        event_capacity: 1 << 18,
        on_thread_start: Some(Arc::new(move |_| IS_SERIALISING.set(is_serialising))),
    };
    let state = InitialState::fresh(&static_data.world);
    let service = Service::start((static_data, Arc::new(())), config, state, Vec::new()).unwrap();
    service.host_channel.change_debug_settings(|settings| settings.history_capacity = 1 << 20);
    service
}

fn send(service: &Service, ticket: u64, instruction: Instruction) {
    let command = QueuedCommand { ticket: Ticket(ticket), instruction, payload: Arc::new(()) };
    assert!(service.host_channel.submit(&mut vec![command]));
}

/// Runs ten seconds with an observer, panics and a gunshot. Returns all that the host can see of them,
/// as lines, and the totals.
fn run_scene(is_serialising: bool) -> (Vec<String>, Totals) {
    let service = start_town(is_serialising);
    let channel = &service.host_channel;
    let world = channel.latest().static_data.as_ref().unwrap().world.clone();
    let position =
        world.regions.busiest_spot(&world.navigation, &world.places.iter().collect::<Vec<_>>());
    let gunshot = Stimulus {
        kind: Tag::new("Stimulus.Threat.Gunshot"),
        position,
        radius: 80.0,
        strength: 1.0,
        cause: Cause::default(),
    };
    send(&service, 1, Instruction::SetObserver(ObserverId(0), Some(position)));
    send(&service, 2, Instruction::SetFaults(5));
    service.step(world.clock.ticks(3.0)).unwrap();
    send(&service, 3, Instruction::Stimulus(gunshot));
    service.step(world.clock.ticks(7.0)).unwrap();

    let publication = channel.latest();
    let history = channel.history();
    assert!(!publication.fleet.is_empty() && !history.numbers().is_empty());
    let mut lines: Vec<_> = channel.take_events().map(|event| format!("{event:?}")).collect();
    lines.extend(
        publication
            .people()
            .map(|it| format!("{} {:?} {:?}", it.entry.id, it.pose, it.entry.snapshot)),
    );
    lines.extend(
        history
            .records_in(history.numbers(), None)
            .map(|(_, it)| format!("{:?} {} {} {}", it.tick, it.agent, it.cause, it.turn_offset)),
    );
    lines.push(format!("{:?}", history.metrics.message_counts));
    lines.push(format!("state hash {}", service.hash().unwrap()));
    (lines, publication.totals)
}

#[test]
fn a_town_whose_inputs_and_reports_go_through_messagepack_has_the_same_history() {
    let (expected, totals) = run_scene(false);
    assert!(totals.hand_offs > 0 && totals.claims_granted > 0 && totals.restarts > 0, "{totals:?}");

    let (found, found_totals) = run_scene(true);
    assert_eq!(expected.iter().zip(&found).find(|(expected, found)| expected != found), None);
    assert_eq!(expected.len(), found.len());
    assert_eq!(totals, found_totals);
}
