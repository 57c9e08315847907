//! The region supervisor: an actix actor that hosts the agents in one square of the world.
//!
//! Start with `tick`, which has the four phases of a region's tick. `exchange` has the data that
//! goes in and out, `turn_runner` runs single agents, and `region_agents` adds and removes them.

mod agent;
mod audit_snapshot;
mod coordinator;
mod exchange;
mod exit;
mod incidents;
mod pending_work;
mod region_agents;
mod senses;
mod tick;
mod timers;
mod turn_runner;
mod worker_context;

use actix::{Actor, Handler, Message, MessageResult};
use senses::PerceptionTargetIndex;
use serde::Deserialize;
use tick::RegionTick;
use timers::Timers;
use townsfolk_actors::static_data::StaticData;
use townsfolk_content::geometry::Bounds;
use townsfolk_messages::{AgentId, RegionId};
use townsfolk_world::bodies::{Bodies, GhostBodies};
use turn_runner::TurnRunner;

use crate::{
    ledger::Ledger,
    publication::RegionView,
    save::codec::{self, EncodedState},
};

pub use agent::{Agent, AgentSlot, LifecycleState, MigratingAgent};
pub use audit_snapshot::AuditSnapshot;
pub use exchange::{
    CoordinatorInput, PerceptionSummary, RegionCommand, RegionFailure, RegionInput, RegionReport,
    TickInputs,
};
pub use region_agents::RegionAgents;
pub use turn_runner::CHANGE_REACH;
pub use worker_context::{SharedTick, WorkerContext};

/// The agents, bodies and grants of one square of the world.
pub struct Region {
    id: RegionId,
    agents: RegionAgents,
    ledger: Ledger,
    /// An index of the agents' timers. It is rebuilt after a load.
    timers: Timers,
    bodies: Bodies,
    perception_index: PerceptionTargetIndex,
    /// The people as they were last published.
    view: RegionView,
}

/// The saved state of a region. Everything else in a [`Region`] is rebuilt from it.
///
/// A save has the three fields as a list, without their names. [`SaveRegion`] writes it.
#[derive(Default, Deserialize)]
#[serde(from = "(RegionAgents, Ledger, Bodies)")]
pub struct RegionState {
    pub agents: RegionAgents,
    pub ledger: Ledger,
    pub bodies: Bodies,
}

impl From<(RegionAgents, Ledger, Bodies)> for RegionState {
    fn from((agents, ledger, bodies): (RegionAgents, Ledger, Bodies)) -> Self {
        Self { agents, ledger, bodies }
    }
}

impl Region {
    /// Builds a region from its saved state.
    pub fn new(id: RegionId, state: RegionState, static_data: &StaticData) -> Self {
        let RegionState { mut agents, ledger, mut bodies } = state;
        let mut timers = Timers::default();
        bodies.reindex(static_data.world.regions.bounds(id));
        agents.table.reindex();
        agents.table.slots.iter_mut().for_each(|slot| timers.insert(slot));
        let perception_index = PerceptionTargetIndex::of(&agents.table, static_data);
        Self { id, agents, ledger, timers, bodies, perception_index, view: RegionView::default() }
    }

    fn perception_summary(&self, static_data: &StaticData) -> PerceptionSummary {
        self.perception_index.summary(
            &self.agents.table,
            self.agents.is_unloaded,
            &self.bodies,
            static_data,
        )
    }

    /// Brings the published pages up to date, and returns them.
    fn refresh_view(&mut self) -> RegionView {
        let table = &self.agents.table;
        self.view.refresh(&mut self.bodies, |id| table.get(id)?.agent.npc());
        self.view.clone()
    }
}

impl Actor for Region {
    type Context = WorkerContext;
}

/// Runs one tick of a region. If nothing is due, no state changes.
pub struct StepRegion(pub RegionInput);

impl Message for StepRegion {
    type Result = Box<RegionReport>;
}

impl Handler<StepRegion> for Region {
    type Result = MessageResult<StepRegion>;

    fn handle(
        &mut self,
        StepRegion(input): StepRegion,
        context: &mut WorkerContext,
    ) -> Self::Result {
        let WorkerContext { tick, turn, outgoing_mail, router, pending, phase_times } = context;
        let SharedTick { driving_network, inputs, static_data, span } =
            tick.as_deref().expect("a step is part of a tick");
        let _span = tracing::debug_span!(parent: span, "region", region = self.id.0).entered();
        let mut report = Box::<RegionReport>::default();
        report.history = inputs.debug_settings.keeps_history().then(Box::default);
        pending.commands = input.commands.into();
        pending.inbox.fill(input.mail, outgoing_mail);

        // An actix context cannot borrow, so the turn owns the bodies for the length of the step.
        std::mem::swap(&mut self.bodies, &mut turn.bodies);
        turn.begin_region();
        let runner = TurnRunner {
            region: self.id,
            inputs,
            static_data,
            turn,
            timers: &mut self.timers,
            perception_index: &mut self.perception_index,
            ledger: &mut self.ledger,
            outgoing_mail,
            report: &mut report,
        };
        let driving_network = driving_network.as_deref();
        RegionTick {
            driving_network,
            pending,
            agents: &mut self.agents,
            router,
            phase_times,
            runner,
        }
        .run();
        std::mem::swap(&mut self.bodies, &mut turn.bodies);

        report.tier_counts = self.bodies.tier_counts();
        report.ghost_bodies = self.bodies.ghosts();
        report.desired_tier_counts = self.bodies.desired_tier_counts();
        report.route_bounds = self.bodies.route_bounds();
        debug_assert!(!inputs.is_audited || self.bodies.are_routes_in_bounds());
        report.perception = self.perception_summary(static_data);
        report.view = inputs.is_published.then(|| self.refresh_view());
        MessageResult(report)
    }
}

/// Asks for what the city keeps of a region's reports. The city needs that before the first tick.
pub struct GetSummary;

/// The answer to [`GetSummary`]. Each field is as in a [`RegionReport`].
pub struct InitialSummary {
    pub view: RegionView,
    pub tier_counts: [u32; 4],
    pub desired_tier_counts: [u32; 2],
    pub route_bounds: Option<Bounds>,
    pub ghost_bodies: Option<GhostBodies>,
    pub perception: PerceptionSummary,
}

impl Message for GetSummary {
    type Result = InitialSummary;
}

impl Handler<GetSummary> for Region {
    type Result = MessageResult<GetSummary>;

    fn handle(&mut self, _: GetSummary, context: &mut WorkerContext) -> Self::Result {
        MessageResult(InitialSummary {
            view: self.refresh_view(),
            tier_counts: self.bodies.tier_counts(),
            desired_tier_counts: self.bodies.desired_tier_counts(),
            ghost_bodies: self.bodies.ghosts(),
            route_bounds: self.bodies.route_bounds(),
            perception: self.perception_summary(&context.turn.static_data),
        })
    }
}

/// Asks for the hash of the region's state, encoded as a [`RegionState`].
pub struct SaveRegion {
    /// Whether to return the encoded state as well.
    pub keep_bytes: bool,
}

impl Message for SaveRegion {
    type Result = Result<EncodedState, String>;
}

impl Handler<SaveRegion> for Region {
    type Result = MessageResult<SaveRegion>;

    fn handle(
        &mut self,
        SaveRegion { keep_bytes }: SaveRegion,
        _: &mut WorkerContext,
    ) -> Self::Result {
        MessageResult(codec::hash_and_pack(&(&self.agents, &self.ledger, &self.bodies), keep_bytes))
    }
}

/// Asks for a short hash of each agent, so that a replay can name those that differ.
pub struct GetAgentHashes;

impl Message for GetAgentHashes {
    type Result = Vec<(AgentId, u32)>;
}

impl Handler<GetAgentHashes> for Region {
    type Result = MessageResult<GetAgentHashes>;

    fn handle(&mut self, _: GetAgentHashes, _: &mut WorkerContext) -> Self::Result {
        let hash = |it: &AgentSlot| {
            (
                it.id,
                codec::short_hash(&(it, self.ledger.grants_of(it.id), self.bodies.state(it.id))),
            )
        };
        MessageResult(self.agents.table.slots.iter().map(hash).collect())
    }
}

/// Asks for a snapshot of every agent, for a full audit.
pub struct GetAuditSnapshots;

impl Message for GetAuditSnapshots {
    type Result = Vec<AuditSnapshot>;
}

impl Handler<GetAuditSnapshots> for Region {
    type Result = MessageResult<GetAuditSnapshots>;

    fn handle(&mut self, _: GetAuditSnapshots, _: &mut WorkerContext) -> Self::Result {
        let state =
            |slot| AuditSnapshot::of_agent(slot, &self.agents.backlog, &self.ledger, &self.bodies);
        MessageResult(self.agents.table.slots.iter().map(state).collect())
    }
}
