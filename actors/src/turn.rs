//! The actix context of an agent.
//!
//! A turn is one message. What it does outside the agent is gathered here, and the region
//! commits it together or throws it away.

use std::{iter::once_with, sync::Arc};

use actix::{ActorContext, ActorState};
use glam::Vec3;
use townsfolk_content::MAX_SIGHT;
use townsfolk_messages::{
    AgentId, Cause, Random, Tag, Tick,
    alert::Dispatch,
    channel::{Channel, TaskKey},
    ecology::Requisition,
    event::{Event, What},
    id::HOST,
    mail::{Envelope, Mail},
    motion::MotionIntent,
    order::TaskSpec,
};
use townsfolk_world::{
    bodies::{Bodies, Fringe, Pose},
    traffic::Fleet,
};

use crate::{
    beacon::Beacon,
    board::{Board, Situation},
    claims::{Book, LedgerWrite},
    cluster::Gathering,
    directory::Directory,
    npc::Record,
    perception::Figures,
    stage::Stage,
    vehicle::Log,
};

pub struct Turn {
    pub stage: Arc<Stage>,
    pub board: Arc<Board>,
    /// The region's bodies. An actix context cannot borrow, so it holds them. A turn that can fail
    /// only reads them.
    pub bodies: Bodies,
    pub now: Tick,
    pub agent: AgentId,
    pub sender: AgentId,
    pub cause: Cause,
    pub effects: Effects,
    /// Mail to be routed. The first `committed` are of turns that stand; the rest, of this one.
    pub outbox: Vec<Envelope>,
    pub committed: usize,
    /// An owner's page of the ledger, lent to it when it starts or restarts.
    pub book: Option<Book>,
    /// The agent's record as it was before this turn first changed it.
    pub backup: Option<Record>,
    /// The same, for a cluster's gathering.
    pub gathering_backup: Option<Option<Box<Gathering>>>,
    /// And for a vehicle's log.
    pub log_backup: Option<Box<Log>>,
    pub(crate) random: Random,
    pub beacon: Arc<Beacon>,
    fleet: Option<Arc<Fleet>>,
    pub(crate) notes_left: u32,
    directory: Option<Arc<Directory>>,
    fringes: Option<Arc<Vec<Option<Fringe>>>>,
    figures: Option<Arc<Vec<Option<Arc<Figures>>>>>,
    tick_key: u64,
}

/// What a turn does besides sending mail.
#[derive(Debug, Default)]
pub struct Effects {
    /// Whether any field below is set. Most turns only send mail.
    pub has_more: bool,
    pub events: Vec<Event>,
    pub ledger: Vec<(LedgerWrite, Cause)>,
    pub intent: Option<(MotionIntent, Cause)>,
    pub requisition: Option<Requisition>,
    pub dispatches: Vec<(Dispatch, Cause)>,
    /// Where a proxy now belongs.
    pub relocation: Option<Vec3>,
    /// Walks that have reached their end, and that have failed.
    pub trips: [u8; 2],
    /// The agent has lain dead for long enough.
    pub is_leaving: bool,
    /// Its body has been put somewhere in this turn.
    pub has_teleported: bool,
    /// The tasks to start beside those that asked, and how many have been in this turn.
    pub(crate) sides: Vec<(TaskKey, Channel, TaskSpec)>,
    pub sides_started: u8,
    /// When the agent's one timer is to run out.
    pub wake: Option<Tick>,
    /// Notes beyond the sender's allowance.
    pub notes_dropped: u32,
    /// The agent has found that it cannot go on.
    pub fault: Option<String>,
}

/// Why an agent is being run. Each occasion in a tick has random numbers of its own.
#[derive(Clone, Copy)]
pub enum Occasion {
    Supervision,
    Mail,
    Timer,
    Alarm,
}

impl Turn {
    pub fn new(stage: Arc<Stage>) -> Self {
        Self {
            stage,
            board: Arc::default(),
            bodies: Bodies::default(),
            now: Tick(0),
            agent: HOST,
            sender: HOST,
            cause: Cause::default(),
            effects: Effects::default(),
            outbox: Vec::new(),
            committed: 0,
            book: None,
            backup: None,
            gathering_backup: None,
            log_backup: None,
            beacon: Arc::default(),
            fleet: None,
            random: Random::keyed([]),
            notes_left: 0,
            directory: None,
            fringes: None,
            figures: None,
            tick_key: 0,
        }
    }

    pub fn open_tick(
        &mut self,
        now: Tick,
        directory: Arc<Directory>,
        board: Arc<Board>,
        fringes: Arc<Vec<Option<Fringe>>>,
        figures: Arc<Vec<Option<Arc<Figures>>>>,
        fleet: Arc<Fleet>,
    ) {
        self.fleet = Some(fleet);
        (self.now, self.board) = (now, board);
        (self.directory, self.fringes, self.figures) =
            (Some(directory), Some(fringes), Some(figures));
        self.tick_key = Random::keyed([self.stage.seed, now.0]).bits();
    }

    /// Lets go of the directory, so that the commit can change it in place.
    pub fn close_tick(&mut self) {
        self.fleet = None;
        (self.directory, self.fringes, self.figures) = (None, None, None);
    }

    /// Every vehicle, as this tick has left it.
    pub fn fleet(&self) -> &Fleet {
        self.fleet.as_deref().expect("turns happen within a tick")
    }

    /// By region id, the bodies along its border as they were last published.
    pub(crate) fn fringes(&self) -> &[Option<Fringe>] {
        self.fringes.as_deref().expect("turns happen within a tick")
    }

    /// The figures of the regions round a position, as they were last published.
    pub(crate) fn figures(&self, position: Vec3, radius: f32) -> impl Iterator<Item = &Figures> {
        let all = self.figures.as_deref().expect("turns happen within a tick");
        self.stage
            .world
            .regions
            .around(position, radius)
            .into_iter()
            .filter_map(|region| all[region.index()].as_deref())
    }

    /// That of someone who is among the figures nearby.
    pub(crate) fn faction_of(&self, agent: AgentId) -> Option<Tag> {
        self.figures(self.position(), MAX_SIGHT).find_map(|it| it.get(agent))?.party.faction
    }

    pub(crate) fn dispatch(&mut self, dispatch: Dispatch) {
        let cause = self.cause;
        self.more().dispatches.push((dispatch, cause));
    }

    /// Begins a run of turns of one agent.
    #[inline]
    pub fn visit(&mut self, agent: AgentId, occasion: Occasion) {
        self.agent = agent;
        self.random = Random::keyed([self.tick_key ^ agent.to_bits() ^ (occasion as u64) << 62]);
        self.notes_left = self.stage.world.settings.mail.notes_per_tick;
    }

    #[inline]
    pub fn directory(&self) -> &Directory {
        self.directory.as_deref().expect("turns happen within a tick")
    }

    /// What holds for nobody in particular.
    pub fn circumstances(&self) -> Situation<'_> {
        Situation::new(&self.stage.world, &self.board, self.now)
    }

    /// Where the agent's body was at the end of the last tick.
    pub(crate) fn position(&self) -> Vec3 {
        self.pose().position_at(self.now.previous(), self.stage.world.clock.step())
    }

    pub(crate) fn pose(&self) -> &Pose {
        self.bodies.pose(self.agent).expect("an NPC has a body")
    }

    /// What conditions about the agent in hand are judged against.
    pub(crate) fn situation<'a>(&'a self, record: &'a Record) -> Situation<'a> {
        self.circumstances().about(self.agent, record.identity.as_deref())
    }

    /// Between turns, lends the committed mail and the directory to `post`, and then forgets it.
    pub fn hand_over_mail(&mut self, post: impl FnOnce(&Directory, &mut [Envelope])) {
        let directory = self.directory.as_deref().expect("turns happen within a tick");
        post(directory, &mut self.outbox[..self.committed]);
        self.outbox.drain(..std::mem::take(&mut self.committed));
    }

    /// Throws away the effects of the turn in hand, and returns the record or the gathering to go
    /// back to, if the turn had changed it.
    pub fn abandon(&mut self) -> (Option<Record>, Option<Option<Box<Gathering>>>) {
        self.beacon.put_out();
        self.outbox.truncate(self.committed);
        self.effects = Effects::default();
        (self.backup.take(), self.gathering_backup.take())
    }

    #[inline]
    pub fn send(&mut self, to: AgentId, mail: impl Into<Mail>) {
        let (from, cause) = (self.agent, self.cause);
        // Unlike `push`, this builds the envelope in place, which spares the processor a stall.
        self.outbox.extend(once_with(|| Envelope { to, from, cause, mail: mail.into() }));
    }

    /// The effects beyond mail, marked as set. It also has the agent published afresh.
    pub fn more(&mut self) -> &mut Effects {
        self.effects.has_more = true;
        &mut self.effects
    }

    pub fn tell_host(&mut self, what: What) {
        let event = Event { tick: self.now, agent: Some(self.agent), cause: self.cause, what };
        self.more().events.push(event);
    }

    pub(crate) fn write_ledger(&mut self, write: LedgerWrite) {
        let cause = self.cause;
        self.more().ledger.push((write, cause));
    }

    /// The tick `seconds` from now, and never this one.
    pub fn after(&self, seconds: f32) -> Tick {
        self.now + self.stage.world.clock.ticks(seconds).max(1)
    }

    pub(crate) fn report_fault(&mut self, reason: impl Into<String>) {
        self.more().fault.get_or_insert_with(|| reason.into());
    }
}

/// As under `actix::Supervisor`, an agent that stops is restarted.
impl ActorContext for Turn {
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
