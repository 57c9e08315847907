//! Each test corrupts the state of a real town in one way, and checks that the audit reports it.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{
    directory::AgentSource,
    npc::{HostBindings, NpcRecord, OpenRequest},
    task::{Signal, Step, Task, TaskContext, TaskRegistry},
};
use townsfolk_content::Draft;
use townsfolk_messages::{
    AgentId, RegionId, Tick,
    channel::TaskKey,
    claim::{ClaimEnd, Release},
    event::EventData,
    grant_table::GrantTable,
    mail::Envelope,
    request::Question,
};
use townsfolk_world::World;

use crate::{
    Service, ServiceConfig,
    city::{CityState, WorldSummary},
    region::{Agent, AgentSlot, LifecycleState, RegionState},
    save::InitialState,
};

/// A task that claims the bench and keeps it.
#[derive(Serialize, Deserialize)]
struct Hold {}

impl Task for Hold {
    const NAME: &'static str = "hold";

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        if signal == Signal::Started {
            context.claims().claim("bench", None).unwrap();
        }
        Step::wait(100.0)
    }
}

/// The state of a town with one region. Its agents are, in order, the bench's cluster, the bench's
/// holder, a person who was refused, and the commons.
struct TestState {
    city: CityState,
    region: RegionState,
}

impl TestState {
    fn slot(&mut self, slot: usize) -> &mut AgentSlot {
        &mut self.region.agents.table.slots[slot]
    }

    fn record(&mut self, slot: usize) -> &mut NpcRecord {
        let Agent::Npc(npc) = &mut self.slot(slot).agent else { panic!("no NPC") };
        &mut npc.record
    }

    fn own_grants(&mut self) -> &mut GrantTable {
        let Agent::Cluster(cluster) = &mut self.slot(0).agent else { panic!("no cluster") };
        &mut cluster.grant_table
    }

    fn holder(&mut self) -> AgentId {
        self.slot(1).id
    }
}

fn violations_after(corrupt: impl FnOnce(&mut TestState)) -> Vec<String> {
    let service = start_corrupted(corrupt);
    service.step(3).unwrap();
    violations(&service)
}

/// Runs a town for a few ticks, corrupts its state, and starts an audited town from the result.
fn start_corrupted(corrupt: impl FnOnce(&mut TestState)) -> Service {
    let content = "way = [{ width = 2, points = [[5, 5], [20, 5]] }]
        place = [{ name = 'bench', kind = 'bench', at = [9, 6] }]
        population = { people = 2, behaviour = 'hold' }
        health = { reaction = 'idle', when_unsteady = 'idle', when_down = 'idle' }";
    let mut draft = Draft::default();
    draft.add_toml("test", content).unwrap();
    let mut content = draft.finish().unwrap();
    content.settings.task.clear();
    content.settings.response.clear();
    content.settings.weapon.clear();
    let mut tasks = TaskRegistry::default();
    tasks.add::<Hold>(); // The defaults name these, which this crate does not know.
    tasks.retired.extend(
        ["flee", "hunt", "play", "ride", "roam", "sequence", "wander"]
            .map(|name| (name.into(), Hold::NAME.into())),
    );
    let static_data =
        Arc::new(tasks.join(Arc::new(World::build(content, &[]).unwrap()), 0).unwrap());
    let config = ServiceConfig {
        workers: 1,
        is_audited: true,
        command_capacity: 1,
        event_capacity: 1000,
        on_thread_start: None,
    };
    let start = |state| {
        Service::start((static_data.clone(), Arc::new(())), config.clone(), state, Vec::new())
            .unwrap()
    };
    let service = start(InitialState::fresh(&static_data.world));
    service.step(5).unwrap();

    let blocks = service.snapshot(Vec::new()).unwrap().wait().unwrap().blocks;
    let (mut state, _) = InitialState::open(
        &blocks,
        crate::save::Format::CURRENT,
        WorldSummary::of(&static_data.world),
        &static_data,
        1,
    )
    .unwrap();
    let mut town = TestState { city: state.city, region: state.regions.remove(0) };
    corrupt(&mut town);
    start(InitialState { city: town.city, regions: vec![town.region], saved_world: None })
}

fn violations(service: &Service) -> Vec<String> {
    let events = service.host_channel.take_events();
    events
        .filter_map(|e| {
            if let EventData::Violation { description } = e.data { Some(description) } else { None }
        })
        .collect()
}

#[track_caller]
fn assert_caught(violation: &str, corrupt: impl FnOnce(&mut TestState)) {
    let found = violations_after(corrupt);
    assert_eq!(found.iter().filter(|found| found.contains(violation)).count(), 1, "{found:#?}");
}

#[test]
fn a_sound_town_passes() {
    assert_eq!(violations_after(|town| assert_eq!(town.record(1).claims.len(), 1)), [""; 0]);
}

#[test]
fn a_grant_that_outlives_its_holder_is_caught() {
    assert_caught("outlives its holder", |town| {
        let holder = town.holder();
        town.region.agents.table.slots.remove(1);
        town.region.bodies.reindex(Default::default());
        town.region.bodies.remove(holder);
        Arc::make_mut(&mut town.city.directory).retire(holder);
    });
}

#[test]
fn a_grant_that_its_holder_has_forgotten_is_caught() {
    assert_caught("is unknown to its holder", |town| town.record(1).claims = Default::default());
}

#[test]
fn a_second_holder_of_one_slot_is_caught() {
    assert_caught("is held but not in the ledger", |town| {
        town.record(2).claims = town.record(1).claims.clone()
    });
}

#[test]
fn an_owner_that_disagrees_with_its_ledger_is_caught() {
    assert_caught("disagrees with its ledger", |town| town.own_grants().entries[0] = None);
}

#[test]
fn a_claim_of_the_dead_is_caught() {
    assert_caught("though it is dead", |town| town.record(1).vitals.harm = 1.0);
}

#[test]
fn a_claim_that_outlives_its_task_is_caught() {
    assert_caught("for a task that has ended", |town| {
        town.record(1).claims.entries_mut()[0].task = Some(TaskKey(1))
    });
}

#[test]
fn an_agent_without_a_task_a_deadline_or_a_body_is_caught() {
    assert_caught("has no task", |town| town.record(2).tasks = Default::default());
    assert_caught("runs a task while unloaded", |town| {
        town.slot(2).lifecycle = LifecycleState::Dormant
    });
    assert_caught("waits with no deadline", |town| town.slot(2).wake_at = Tick::NEVER);
    assert_caught("missed its timer", |town| town.slot(2).wake_at = Tick(1));
    assert_caught("no body at a finite position", |town| {
        let holder = town.holder();
        town.region.bodies.reindex(Default::default());
        let mut body = town.region.bodies.remove(holder).unwrap();
        body.pose.position = Vec3::NAN;
        town.region.bodies.insert(body);
    });
}

#[test]
fn a_tie_to_the_host_that_has_come_loose_is_caught() {
    assert_caught("for a mission that has ended", |town| {
        town.record(1).claims.entries_mut()[0].kept_until = Some(Tick::NEVER)
    });
    assert_caught("about who moves it", |town| {
        town.record(1).host_bindings =
            Some(Box::new(HostBindings { hosted_since: Some(0), ..HostBindings::default() }))
    });
    assert_caught("a request for a task that has ended", |town| {
        let id = "1v1#1".parse().unwrap();
        let question = Question::AssetLoaded { asset: "cup".into() };
        let cause = Default::default();
        let since = Default::default();
        let request = OpenRequest {
            id,
            revision: 1,
            deadline: Tick(99),
            question,
            task: TaskKey(1),
            physics_answer: None,
            cause,
            is_served_by_host: true,
            last_renewal: since,
        };
        town.record(1).host_bindings.get_or_insert_default().requests.push(request);
    });
}

#[test]
fn a_directory_that_disagrees_with_the_regions_is_caught() {
    assert_caught("the directory says otherwise", |town| {
        let holder = town.holder();
        Arc::make_mut(&mut town.city.directory).retire(holder);
    });
    assert_caught("in the directory and in no region", |town| {
        Arc::make_mut(&mut town.city.directory).insert(
            "h9v1".parse().unwrap(),
            AgentSource::Host,
            &Default::default(),
            RegionId(0),
        );
    });
}

#[test]
fn an_alert_with_no_member_is_caught() {
    assert_caught("is a proxy that has no member", |town| {
        let target = townsfolk_messages::perception::AlertTarget::Agent(town.holder());
        let open = crate::city::OpenAlert {
            target,
            members: 0,
            last_known: Default::default(),
            opened: Tick(1),
        };
        let id = town.slot(3).id;
        town.city.parts.alerts.unsupervised().open_mut().insert(id, open);
    });
}

#[test]
fn a_grant_a_task_or_a_message_that_goes_missing_is_caught() {
    assert_caught("count of grants is out by 1", |town| town.city.totals.claims_granted += 1);
    assert_caught("count of tasks is out by -1", |town| town.city.totals.tasks_ended += 1);
    assert_caught("count of messages is out by 1", |town| town.city.totals.sent += 1);
}

#[test]
fn a_holder_that_disagrees_about_the_stage_of_its_grant_is_caught() {
    assert_caught("at another stage", |town| {
        town.record(1).claims.entries_mut()[0].is_revoked = true
    });
}

#[test]
fn a_grant_lost_while_the_town_runs_is_caught_within_two_ticks() {
    let service = start_corrupted(|town| {
        let from = town.holder();
        let held = town.record(1).claims[0];
        let mail = Release { grant: held.grant.unwrap(), reason: ClaimEnd::Released }.into();
        town.city.totals.sent += 1;
        town.city.inbound[0].mail.push(vec![Envelope {
            to: held.owner,
            from,
            cause: Default::default(),
            mail,
        }]);
    });
    assert_eq!(violations(&service), [""; 0], "the forged release has yet to arrive");

    service.step(3).unwrap();
    assert!(matches!(&violations(&service)[..], [found] if found.contains("not in the ledger")));
}
