//! The actix context in which every agent runs.
//!
//! A turn is one agent's handling of one message, and it is a transaction. Everything that the
//! agent does to the outside world is collected here. The region then commits all of it, or, if the
//! turn failed, discards all of it and rolls the agent's durable state back.
//!
//! This module knows no kind of agent. Each kind chooses what to
//! [back up](TurnContext::back_up).

mod effects;
mod outbox;
mod rollback;
mod searches;

use self::searches::Searches;
use std::sync::Arc;

use actix::{ActorContext, ActorState};
pub use effects::TurnEffects;
use glam::Vec3;
pub use outbox::Outbox;
use rollback::Rollback;
use townsfolk_content::MAX_SIGHT;
use townsfolk_messages::{
    AgentId, Cause, Random, Tag, Tick,
    city_request::CityRequest,
    event::{EventData, RawEvent},
    grant_table::{GrantTable, LedgerWrite},
    id::HOST,
    identity::Identity,
    mail::{Envelope, Mail},
};
use townsfolk_traffic::Fleet;
use townsfolk_world::bodies::{Bodies, GhostBodies, Pose};

use crate::{
    blackboard::{Blackboard, Situation},
    directory::Directory,
    perception::{PerceptionTarget, PerceptionTargets},
    static_data::StaticData,
    watchdog_slot::WatchdogSlot,
};

/// What an agent can read and do during a turn. Each worker has one, and reuses it for every turn.
pub struct TurnContext {
    pub static_data: Arc<StaticData>,
    pub blackboard: Arc<Blackboard>,
    /// The bodies of the region that is being stepped. An actix context cannot borrow, so they are
    /// moved in here meanwhile. They are not rolled back, so a turn that can fail only reads them.
    pub bodies: Bodies,
    pub now: Tick,
    /// The agent whose turn it is.
    pub agent: AgentId,
    /// The sender of the message that is being handled.
    pub sender: AgentId,
    /// The root cause that this turn's mail and events carry.
    pub cause: Cause,
    pub effects: TurnEffects,
    pub outbox: Outbox,
    /// A copy of the agent's grants from the ledger. The region sets it for an owner of claims that
    /// is starting or restarting.
    pub grant_table: Option<GrantTable>,
    pub watchdog_slot: Arc<WatchdogSlot>,
    /// Random numbers keyed by the seed, the tick, the agent and the [`TurnTrigger`].
    pub(crate) random: Random,
    /// How many more messages the agent's tasks may send, out of `mail.notes_per_tick`.
    pub(crate) notes_left: u32,
    /// The searches for an escape or for cover that the region has made in this tick.
    pub(crate) searches: Searches,
    rollback: Rollback,
    /// `None` between ticks.
    shared: Option<SharedState>,
    /// A hash of the town's seed and the present tick.
    tick_seed: u64,
}

/// State of the whole town that every turn of a tick may read. It is frozen during the tick.
struct SharedState {
    directory: Arc<Directory>,
    fleet: Arc<Fleet>,
    /// Indexed by region id.
    ghost_bodies: Arc<Vec<Option<GhostBodies>>>,
    /// Indexed by region id.
    perception_targets: Arc<Vec<Option<Arc<PerceptionTargets>>>>,
}

/// Why an agent is being run. Within a tick, each trigger has its own stream of random numbers.
#[derive(Clone, Copy)]
pub enum TurnTrigger {
    /// The region is starting, restarting, unloading or removing the agent.
    Supervision,
    /// The agent has mail.
    Mail,
    /// The agent's timer has run out.
    Timer,
    /// Something in an NPC's record is due, such as the end of a lease.
    Alarm,
}

impl TurnContext {
    pub fn new(static_data: Arc<StaticData>) -> Self {
        Self {
            static_data,
            blackboard: Arc::default(),
            bodies: Bodies::default(),
            now: Tick(0),
            agent: HOST,
            sender: HOST,
            cause: Cause::default(),
            effects: TurnEffects::default(),
            outbox: Outbox::default(),
            grant_table: None,
            watchdog_slot: Arc::default(),
            random: Random::keyed([]),
            notes_left: 0,
            searches: Searches::default(),
            rollback: Rollback::default(),
            shared: None,
            tick_seed: 0,
        }
    }

    /// Takes the state that all turns of the tick `now` will read.
    pub fn open_tick(
        &mut self,
        now: Tick,
        directory: Arc<Directory>,
        blackboard: Arc<Blackboard>,
        ghost_bodies: Arc<Vec<Option<GhostBodies>>>,
        perception_targets: Arc<Vec<Option<Arc<PerceptionTargets>>>>,
        fleet: Arc<Fleet>,
    ) {
        self.now = now;
        self.blackboard = blackboard;
        self.shared = Some(SharedState { directory, fleet, ghost_bodies, perception_targets });
        self.tick_seed = Random::keyed([self.static_data.seed, now.0]).bits();
    }

    /// Forgets the searches of the region that the worker has stepped before. They must not affect this
    /// one, or the result would depend on which worker steps which region.
    pub fn begin_region(&mut self) {
        self.searches = Searches::default();
    }

    /// Drops the references to the shared state, so that the city can change it without a copy.
    pub fn close_tick(&mut self) {
        self.shared = None;
    }

    /// Begins a run of turns of one agent. The run shares one random stream and one allowance of
    /// notes.
    #[inline]
    pub fn begin_agent(&mut self, agent: AgentId, trigger: TurnTrigger) {
        self.agent = agent;
        self.random = Random::keyed([self.tick_seed ^ agent.to_bits() ^ (trigger as u64) << 62]);
        self.notes_left = self.static_data.world.settings.mail.notes_per_tick;
    }

    #[inline]
    fn shared(&self) -> &SharedState {
        self.shared.as_ref().expect("turns happen within a tick")
    }

    #[inline]
    pub fn directory(&self) -> &Directory {
        &self.shared().directory
    }

    /// Every vehicle, as this tick's traffic pass has left it.
    pub fn fleet(&self) -> &Fleet {
        &self.shared().fleet
    }

    /// Whether no wall, closed door or vehicle blocks a line of sight.
    pub(crate) fn is_line_clear(&self, line: [Vec3; 2]) -> bool {
        self.world_situation().is_line_clear(line) && !self.fleet().blocks_sight(line, self.now)
    }

    /// The bodies along each region's border as they were last published, indexed by region id.
    pub(crate) fn ghost_bodies(&self) -> &[Option<GhostBodies>] {
        &self.shared().ghost_bodies
    }

    /// The last published perception targets of each region within `radius` metres of a position.
    pub(crate) fn perception_targets_around(
        &self,
        position: Vec3,
        radius: f32,
    ) -> impl Iterator<Item = &PerceptionTargets> {
        let all = &self.shared().perception_targets;
        let regions = self.static_data.world.regions.around(position, radius);
        regions.into_iter().filter_map(|region| all[region.index()].as_deref())
    }

    /// The faction of another agent, if that agent is a perception target in a nearby region.
    pub(crate) fn faction_of(&self, agent: AgentId) -> Option<Tag> {
        self.perception_target(agent)?.member.faction
    }

    /// What can be seen of another agent, if it is a perception target in a nearby region.
    pub(crate) fn perception_target(&self, agent: AgentId) -> Option<&PerceptionTarget> {
        let mut nearby = self.perception_targets_around(self.position(), MAX_SIGHT);
        nearby.find_map(|targets| targets.get(agent))
    }

    /// The facts and the clock, for testing conditions that are about no particular agent.
    pub fn world_situation(&self) -> Situation<'_> {
        Situation::new(&self.static_data.world, &self.blackboard, self.now)
    }

    /// The facts and the clock, for testing conditions about this turn's agent, who has `identity`.
    pub(crate) fn situation<'a>(&'a self, identity: Option<&'a Identity>) -> Situation<'a> {
        self.world_situation().about(self.agent, identity)
    }

    /// Where the agent's body was at the end of the last tick.
    pub(crate) fn position(&self) -> Vec3 {
        self.pose().position_at(self.now.previous(), self.static_data.world.clock.step())
    }

    /// The pose of the agent's body. Panics if the agent has no body.
    pub(crate) fn pose(&self) -> &Pose {
        self.bodies.pose(self.agent).expect("an NPC has a body")
    }

    /// The tick that is `seconds` from now. It is always later than the present tick.
    pub fn tick_after(&self, seconds: f32) -> Tick {
        self.now + self.static_data.world.clock.ticks(seconds).max(1)
    }

    /// Sends mail, which arrives in the next tick if this turn is committed.
    #[inline]
    pub fn send(&mut self, to: AgentId, mail: impl Into<Mail>) {
        let from = self.agent;
        let cause = self.cause;
        self.outbox.push_with(|| Envelope { to, from, cause, mail: mail.into() });
    }

    /// Marks the turn as having effects other than mail, and returns those effects for writing.
    /// The mark also makes the region publish the agent again.
    pub fn effects_mut(&mut self) -> &mut TurnEffects {
        self.effects.is_dirty = true;
        &mut self.effects
    }

    /// Emits an event about this turn's agent, for the host to read.
    pub fn emit_event(&mut self, data: EventData) {
        let event = RawEvent { tick: self.now, agent: Some(self.agent), cause: self.cause, data };
        self.effects_mut().events.push(event);
    }

    /// Queues a request, which the city handles when it commits the tick.
    pub(crate) fn send_to_city(&mut self, request: CityRequest) {
        let cause = self.cause;
        self.effects_mut().city_requests.push((request, cause));
    }

    /// Queues a change to the agent's grants in the region's ledger.
    pub(crate) fn write_ledger(&mut self, write: LedgerWrite) {
        let cause = self.cause;
        self.effects_mut().ledger_writes.push((write, cause));
    }

    /// Makes the turn fail, as a panic would, once the handler returns. The first reason is kept.
    pub(crate) fn report_fault(&mut self, reason: impl Into<String>) {
        self.effects_mut().fault.get_or_insert_with(|| reason.into());
    }

    /// Keeps a copy of the agent's durable state, unless this turn has already done so. An agent
    /// calls this before each change to that state, and [`restore`](Self::restore) after a failure.
    #[inline]
    pub fn back_up<T: Clone + Send + 'static>(&mut self, state: &T) {
        if !self.rollback.holds::<T>() {
            self.effects_mut();
            self.rollback.put(state.clone());
        }
    }

    /// The agent's durable state as it was before this turn, if the turn has changed it.
    pub fn backup<T: 'static>(&self) -> Option<&T> {
        self.rollback.get()
    }

    /// Puts the agent's durable state back to how it was before this turn.
    pub fn restore<T: 'static>(&mut self, state: &mut T) {
        if let Some(before) = self.rollback.take() {
            *state = before;
        }
    }

    /// Drops the copy of the agent's durable state, because the turn is being committed.
    pub fn discard_backup(&mut self) {
        self.rollback.clear();
    }

    /// Discards the mail, the effects and the backup of a turn that has failed.
    pub fn abandon(&mut self) {
        self.watchdog_slot.clear();
        self.outbox.discard_uncommitted();
        self.effects = TurnEffects::default();
        self.rollback.clear();
    }

    /// Passes the committed mail and the directory to `post`, and then removes that mail from the
    /// outbox. The region calls this between turns.
    pub fn drain_committed_mail(&mut self, post: impl FnOnce(&Directory, &mut [Envelope])) {
        let shared = self.shared.as_ref().expect("turns happen within a tick");
        self.outbox.drain_committed(|mail| post(&shared.directory, mail));
    }
}

/// As under `actix::Supervisor`, an agent that stops is restarted.
impl ActorContext for TurnContext {
    fn stop(&mut self) {
        self.report_fault("the actor stopped");
    }

    fn terminate(&mut self) {
        self.stop();
    }

    fn state(&self) -> ActorState {
        if self.effects.fault.is_some() { ActorState::Stopping } else { ActorState::Running }
    }
}
