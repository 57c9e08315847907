//! Panics in the middle of a part's work, which the public API has no way to cause.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{
    static_data::StaticData,
    task::{Signal, Step, Task, TaskContext, TaskRegistry},
};
use townsfolk_content::Draft;
use townsfolk_messages::{
    ObserverId,
    event::EventData,
    fault::{self, Supervisor},
};
use townsfolk_world::World;

use super::{
    CityState,
    context::{CityRuntime, CommandFailure, EventLog},
    parts::Parts,
};
use crate::{HostChannel, Service, ServiceConfig, save::InitialState};

#[derive(Serialize, Deserialize)]
struct Wait {}

impl Task for Wait {
    const NAME: &'static str = "wait";

    fn step(&mut self, _: Signal, _: &mut TaskContext) -> Step {
        Step::wait(100.0)
    }
}

/// A world of one street, with three passers-by.
fn world(more: &str) -> World {
    let content = "population = { people = 3, behaviour = 'wait' }
        health = { reaction = 'idle', when_unsteady = 'idle', when_down = 'idle' }";
    let mut draft = Draft::default();
    for text in ["way = [{ width = 2, points = [[5, 5], [20, 5]] }]", content, more] {
        draft.add_toml("test", text).unwrap();
    }
    let mut content = draft.finish().unwrap();
    content.settings.task.clear();
    content.settings.response.clear();
    content.settings.weapon.clear();
    World::build(content, &[]).unwrap()
}

fn static_data(world: World) -> Arc<StaticData> {
    let mut tasks = TaskRegistry::default();
    tasks.add::<Wait>();
    // The default content names these tasks, which this crate does not know.
    let unknown = ["flee", "hunt", "play", "ride", "roam", "sequence", "wander"];
    tasks.retired.extend(unknown.map(|name| (name.into(), Wait::NAME.into())));
    Arc::new(tasks.join(Arc::new(world), 0).unwrap())
}

const CONFIG: ServiceConfig = ServiceConfig {
    workers: 1,
    is_audited: true,
    command_capacity: 1,
    event_capacity: 1000,
    on_thread_start: None,
};

fn start(world: World, state: InitialState) -> Service {
    Service::start((static_data(world), Arc::new(())), CONFIG, state, Vec::new()).unwrap()
}

/// The parts that have been restarted. The audit must have found nothing.
fn restarts(service: &Service) -> Vec<Supervisor> {
    let part = |data| match data {
        EventData::PartRestarted { part, .. } => Some(part),
        EventData::Violation { description } => panic!("{description}"),
        _ => None,
    };
    service.host_channel.take_events().filter_map(|event| part(event.data)).collect()
}

#[test]
fn a_spawner_that_awaits_an_unknown_person_is_repaired_by_one_restart() {
    let state = InitialState::fresh(&world("person = [{ name = 'ada', at = [9, 5] }]"));
    let service = start(world(""), state);

    service.step(100).unwrap();

    assert_eq!(restarts(&service), [Supervisor::Spawning]);
    assert_eq!(service.host_channel.latest().people().count(), 3);
}

#[test]
fn streaming_that_has_lost_track_of_regions_is_repaired_by_one_restart() {
    let larger = world("[[way]]\nwidth = 2\npoints = [[20, 5], [600, 5]]");
    let mut state = InitialState::fresh(&larger);
    state.city.parts.streaming = Parts::new(&world("")).streaming;
    let service = start(larger, state);

    service.step(100).unwrap();

    assert_eq!(restarts(&service), [Supervisor::Streaming]);
    assert_eq!(service.host_channel.latest().people().count(), 3);
}

#[test]
fn a_command_in_which_a_part_panics_fails_and_the_next_is_carried_out() {
    let static_data = static_data(world(""));
    let mut state = CityState::new(&static_data.world);
    let host_channel = Arc::new(HostChannel::new(&CONFIG, Vec::new()));
    let mut runtime = CityRuntime {
        troubles: Default::default(),
        static_data,
        host_channel,
        log: EventLog::new(),
    };
    let (mut context, parts) = state.split(&mut runtime);

    let failed = parts.streaming.run_command(&mut context, |_, _| fault::inject());
    let next = parts
        .streaming
        .try_run(&mut context, |it, _| it.set_observer(ObserverId(0), Some(Vec3::ZERO)));

    assert_eq!([failed, next], [Err(CommandFailure::PartFailed), Ok(())]);
    assert_eq!(context.outbox.log.event_count(), 1);
}
