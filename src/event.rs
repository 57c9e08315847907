//! The events that a town reports to the game, and their conversion from the internal form, in
//! which places and tags are ids.

use std::{fmt, sync::Arc};

use glam::{Vec2, Vec3};
use serde::{Serialize, Serializer};
use townsfolk_actors::static_data::StaticData;
use townsfolk_content::clamp_position;
use townsfolk_messages::{
    PlaceId,
    calendar::Date,
    combat::AttackResult,
    driving::{Pursuit, Remedy},
    event::EventData,
    perception::{AlertTarget, Alertness},
    token::Token,
};

use crate::{
    Activity, AgentId, AgentKind, Authority, Cause, Channel, ClaimEnd, Exit, GatheringState,
    Generation, MotionIntent, Origin, Place, Request, RequestId, Supervisor, Tick, Ticket, Verdict,
};

/// Something that happened in the town.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// When it happened, in simulated seconds since the start.
    pub time: f64,
    /// The tick in which it happened.
    pub tick: Tick,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// The agent that it happened to. For an event about a claim, this is the holder.
    pub agent: Option<AgentId>,
    /// The root of the chain of causes that led to it, such as a command.
    #[serde(serialize_with = "as_text")]
    pub cause: Cause,
}

/// What an [`Event`] reports. "The agent" is always the event's [`agent`](Event::agent).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text describes its fields")]
pub enum EventKind {
    /// The agent was spawned. `reason` is `ambient`, `authored`, `resident`, `rule` (a spawn rule),
    /// `host` (the game), `scenario` (for a scenario point), `place` (a place's cluster), `service`
    /// (an alert proxy or the commons), `fetched` (a vehicle brought for someone's trip), `crew` (a stand-in
    /// who has become a person), `parked` (a parked car) or `dispatched` (a bus or a patrol).
    #[non_exhaustive]
    Spawned { kind: AgentKind, reason: &'static str },
    /// The agent was removed for good. `reason` is `host` (the game), `over_budget`, `recycled`,
    /// `unloaded`, `dead`, `quarantined`, `removed` (its place is gone), `closed` (its alert is
    /// over), `crew` (it is a stand-in again), or for a vehicle `jammed` or `abandoned`.
    #[non_exhaustive]
    Despawned { kind: AgentKind, reason: &'static str },
    /// The agent runs again after a panic. `reason` is the panic's message.
    #[non_exhaustive]
    Restarted { kind: AgentKind, reason: String },
    /// The agent has panicked too often, and is suspended. `reason` is the last panic's message.
    #[non_exhaustive]
    Quarantined { kind: AgentKind, reason: String },
    /// The agent has started a task.
    #[non_exhaustive]
    TaskStarted { task: &'static str, channel: Channel, origin: Origin },
    /// One of the agent's tasks has ended. Every task ends exactly once.
    #[non_exhaustive]
    TaskEnded {
        task: &'static str,
        channel: Channel,
        #[serde(flatten)]
        exit: Exit,
    },
    /// The agent sensed a stimulus that has a row in the response table, but started no task for
    /// it. `verdict` says why not.
    #[non_exhaustive]
    Adjudicated { stimulus: String, verdict: Verdict },
    /// The agent has gone back to `task` after an interruption. `after` is what interrupted it, and
    /// `kept` is the scenario point that stayed reserved meanwhile.
    #[non_exhaustive]
    Resumed { task: &'static str, after: Origin, kept: Option<Slot> },
    /// The task named `task` has changed the agent's motion intent. This is reported only after
    /// `Command::ReportMotion`.
    #[non_exhaustive]
    MotionRevised { task: &'static str, motion: MotionIntent },
    /// The agent has lost `damage` and has `health` left. Both are shares of full health.
    #[non_exhaustive]
    Hurt { damage: f32, health: f32, attacker: Option<AgentId> },
    /// The agent has died. A full event queue still keeps this event, until a million deaths are
    /// unread.
    #[non_exhaustive]
    Died { attacker: Option<AgentId> },
    /// The agent's awareness of `target` has changed to another level.
    #[non_exhaustive]
    Awareness {
        level: Alertness,
        #[serde(serialize_with = "as_text")]
        target: AlertTarget,
    },
    /// An alert about `target` has opened. The agent is the alert's proxy, which coordinates its
    /// members.
    #[non_exhaustive]
    AlertOpened {
        #[serde(serialize_with = "as_text")]
        target: AlertTarget,
    },
    /// The alert about `target` has closed. `reason` is `calmed` (its members have calmed down),
    /// `merged` (with another alert) or `switched` (the proxy has taken up another target).
    #[non_exhaustive]
    AlertClosed {
        #[serde(serialize_with = "as_text")]
        target: AlertTarget,
        reason: &'static str,
    },
    /// The agent speaks a voice line, on behalf of all members of its faction who have this target.
    #[non_exhaustive]
    Voice {
        line: String,
        #[serde(serialize_with = "as_text")]
        target: AlertTarget,
    },
    /// The agent has performed the action with the tag `act`, whether or not anyone noticed.
    #[non_exhaustive]
    Acted { act: String, victim: Option<AgentId> },
    /// The agent has seen a crime and remembers it. `certainty` is from 0 to 1.
    #[non_exhaustive]
    Witnessed { culprit: AgentId, act: String, certainty: f32 },
    /// The agent has come across `body`, who lies dead or knocked out.
    #[non_exhaustive]
    BodyFound { body: AgentId },
    /// The agent has told `guard` about a crime.
    #[non_exhaustive]
    CrimeReported { culprit: AgentId, act: String, guard: AgentId },
    /// The agent has finished challenging `culprit`. A culprit who has submitted is pardoned.
    #[non_exhaustive]
    Challenged { culprit: AgentId, has_submitted: bool },
    /// The built-in combat model has resolved an attack on the agent.
    #[non_exhaustive]
    Attacked { attacker: AgentId, weapon: String, result: AttackResult },
    /// An attempt to spawn people at a place has ended.
    #[non_exhaustive]
    Generated { place: String, result: Generation },
    /// The gathering at a place has reached another stage.
    #[non_exhaustive]
    Gathering {
        place: String,
        #[serde(flatten)]
        state: GatheringState,
    },
    /// Another block of the agent's routine has begun, or a gap between blocks if `block` is
    /// `None`. The agent acts on the change a little later.
    #[non_exhaustive]
    BlockBegan { routine: String, block: Option<String> },
    /// The agent's routine has given it another activity, or another venue for the same one.
    #[non_exhaustive]
    Activity {
        #[serde(flatten)]
        activity: Activity,
    },
    /// A quest's override of the agent has ended. `reason` is `expired`, `died` or `host` (the game
    /// ended it).
    #[non_exhaustive]
    OverrideEnded { quest: String, reason: &'static str },
    /// A place that `opens` another place has got its first occupant, or has lost its last.
    #[non_exhaustive]
    Tended { place: String, opens: String, is_tended: bool },
    /// The game clock has started, or has entered the next `time.interval`.
    #[non_exhaustive]
    Clock {
        #[serde(flatten)]
        date: Date,
    },
    /// The agent, a vehicle, has come under another `authority`, or has changed its tactic in a
    /// pursuit.
    #[non_exhaustive]
    Driving { authority: Authority, pursuit: Option<Pursuit> },
    /// The agent has taken a seat in `vehicle`, or has got out if `seat` is `None`.
    #[non_exhaustive]
    Seated { vehicle: AgentId, seat: Option<u16> },
    /// The traffic system has applied `remedy` to the agent, a vehicle that was held up.
    #[non_exhaustive]
    Remedied { remedy: Remedy },
    /// Each vehicle in `ring` waits for the next one, and the last waits for the first.
    #[non_exhaustive]
    Gridlock { ring: Vec<AgentId> },
    /// The agent's wanted level has changed. At level 0 the police no longer want it.
    #[non_exhaustive]
    Wanted { level: u8, reason: &'static str },
    /// The agent has reached the venue of its routine, and came by `mode`.
    #[non_exhaustive]
    Travelled { mode: crate::TravelMode },
    /// The agent, a vehicle, has sounded its horn.
    Horn,
    /// The agent, a vehicle, has run into the vehicle `other` at `position`. The `impulse` is in newton seconds.
    #[non_exhaustive]
    Collided { other: AgentId, position: Vec3, impulse: f32 },
    /// The agent, a vehicle, has been damaged or repaired, and now has this share of its full `health`.
    #[non_exhaustive]
    Damaged { health: f32, attacker: Option<AgentId> },
    /// The agent, a vehicle, has become a wreck.
    #[non_exhaustive]
    Wrecked { attacker: Option<AgentId> },
    /// A scenario point or another exclusive [`Slot`] was reserved for the agent.
    #[non_exhaustive]
    ClaimGranted { slot: Slot },
    /// The agent's grant of a [`Slot`] has ended.
    #[non_exhaustive]
    ClaimEnded { slot: Slot, reason: ClaimEnd },
    /// A command has ended. It took effect at the tick `applied`. Every command has exactly one
    /// such result.
    ///
    /// A full event queue still keeps this event, as it does `Requested`, `RequestEnded`,
    /// `BodyTaken`, `BodyReturned` and `ControlEnded`.
    #[non_exhaustive]
    Finished {
        ticket: Ticket,
        applied: Tick,
        #[serde(flatten)]
        exit: Exit,
    },
    /// The agent asks the game a question, or has revised a question that it asked.
    #[non_exhaustive]
    Requested { request: Request },
    /// A request was `answered`, was `withdrawn` or has `timed_out`. Every request ends exactly
    /// once.
    #[non_exhaustive]
    RequestEnded {
        request: RequestId,
        #[serde(flatten)]
        exit: Exit,
    },
    /// The game is to move the agent's body on from this pose. It has either just taken the body,
    /// or teleported a body that it had already.
    #[non_exhaustive]
    BodyTaken { position: Vec3, velocity: Vec3, heading: f32, revision: u32 },
    /// The game no longer moves the agent's body. `reason` is `host` (the game returned it),
    /// `host_silent` (the game stopped reporting poses) or `despawned`.
    #[non_exhaustive]
    BodyReturned { position: Vec3, reason: &'static str },
    /// A lease on the agent has ended. `reason` is `handed_back`, `expired`, `preempted`, `died` or
    /// `despawned`.
    #[non_exhaustive]
    ControlEnded { mission: String, reason: &'static str },
    /// The region with this centre was loaded.
    #[non_exhaustive]
    RegionLoaded { centre: Vec2 },
    /// The region with this centre was unloaded.
    #[non_exhaustive]
    RegionUnloaded { centre: Vec2 },
    /// The region with this centre panicked outside any agent's code, and all its agents were
    /// restarted. After a panic in the traffic phase, this has the centre of the sector, and the
    /// sector's vehicles only lose a tick.
    #[non_exhaustive]
    RegionRestarted { centre: Vec2, reason: String },
    /// The junction at this position panicked, and was restarted. Its grants still hold.
    #[non_exhaustive]
    JunctionRestarted { position: Vec3, reason: String },
    /// The population supervisor panicked and was restarted. Nothing was lost.
    PopulationRestarted,
    /// A part of the city panicked, and was restarted from its durable state.
    #[non_exhaustive]
    PartRestarted { part: Supervisor, reason: String },
    /// A command waited for a new world to be built, and then proved to be invalid. It changed
    /// nothing. Its `Finished` event follows, with the reason `refused`.
    #[non_exhaustive]
    CommandRefused { ticket: Ticket, problem: String },
    /// The audit has found a broken invariant. This is a bug in Townsfolk.
    #[non_exhaustive]
    Violation { description: String },
    /// Ticks take longer than real time allows, so the town has begun to run slower than its set
    /// speed.
    FellBehind,
    /// This many events were lost since the last drain, because the event queue was full.
    #[non_exhaustive]
    Gap { lost: u64 },
}

/// Something that only one agent can hold at a time. As text, a slot reads:
///
/// - `place/point` for a scenario point;
/// - `cover@x,y,z/0` for a cover spot;
/// - `melee@12v1/3` for a turn at attacking someone;
/// - `seat@12v1/0` for a seat in a vehicle;
/// - `junction@40/1` for a way through a junction, named by its connector.
#[derive(Clone)]
pub struct Slot {
    world: Arc<townsfolk_world::World>,
    place: PlaceId,
    point: u16,
    /// Says what the slot is, if it is not a scenario point.
    token: Option<Token>,
}

impl Slot {
    pub(crate) fn new(static_data: &StaticData, place: PlaceId, point: u16) -> Self {
        Self { world: static_data.world.clone(), place, point, token: None }
    }

    /// Returns the place that the slot belongs to. For a cover spot or an attack turn, that is the
    /// place `commons`, which has no points.
    pub fn place(&self) -> &Place {
        self.world.places.get(self.place)
    }

    /// Returns the index of the point within its place.
    pub fn point(&self) -> u16 {
        self.point
    }
}

impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        (&self.place().name, self.point, self.token)
            == (&other.place().name, other.point, other.token)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.token {
            Some(token) => f.write_str(&token.name(self.point)),
            None => write!(f, "{}/{}", self.place().name, self.point),
        }
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Slot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        as_text(self, serializer)
    }
}

/// Serialises a value as the text that it displays as.
pub(crate) fn as_text<S: Serializer>(
    value: &impl fmt::Display,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Event {
    /// Returns how the command with this ticket has ended, if this event is that command's result.
    pub fn result_of(&self, command: Ticket) -> Option<&Exit> {
        match &self.kind {
            EventKind::Finished { ticket, exit, .. } if *ticket == command => Some(exit),
            _ => None,
        }
    }

    /// Converts an internal event, looking up the names of its places, tags and tasks.
    pub(crate) fn new(
        event: townsfolk_messages::event::RawEvent,
        static_data: &StaticData,
    ) -> Self {
        use EventKind as Kind;
        let name = |place| static_data.world.places.get(place).name.clone();
        let tag = |tag| static_data.world.tags.name(tag).unwrap_or_default().to_owned();
        let kind = match event.data {
            EventData::Spawned { kind, reason } => Kind::Spawned { kind, reason: reason.name() },
            EventData::Despawned { kind, reason } => {
                Kind::Despawned { kind, reason: reason.name() }
            }
            EventData::Restarted { kind, reason } => Kind::Restarted { kind, reason },
            EventData::Quarantined { kind, reason } => Kind::Quarantined { kind, reason },
            EventData::TaskStarted { task, channel, origin } => {
                Kind::TaskStarted { task: static_data.task_name(task), channel, origin }
            }
            EventData::TaskEnded { task, channel, exit } => {
                Kind::TaskEnded { task: static_data.task_name(task), channel, exit }
            }
            EventData::Adjudicated { stimulus, verdict } => {
                Kind::Adjudicated { stimulus: tag(stimulus), verdict }
            }
            EventData::Resumed { task, after, kept } => {
                let kept = kept.map(|(place, point)| Slot::new(static_data, place, point));
                Kind::Resumed { task: static_data.task_name(task), after, kept }
            }
            EventData::MotionRevised(motion) => {
                Kind::MotionRevised { task: static_data.task_name(motion.task), motion: *motion }
            }
            EventData::Hurt { damage, health, attacker } => Kind::Hurt { damage, health, attacker },
            EventData::Died { attacker } => Kind::Died { attacker },
            EventData::Generated { place, result } => {
                Kind::Generated { place: name(place), result }
            }
            EventData::Gathering { place, state } => {
                Kind::Gathering { place: name(place), state: Arc::unwrap_or_clone(state) }
            }
            EventData::BlockBegan { routine, block } => Kind::BlockBegan {
                routine: routine.to_string(),
                block: block.as_deref().map(Into::into),
            },
            EventData::Activity(appointment) => {
                Kind::Activity { activity: Activity::new(&appointment, static_data) }
            }
            EventData::OverrideEnded { quest, reason } => {
                Kind::OverrideEnded { quest: quest.to_string(), reason: reason.name() }
            }
            EventData::Tended { place, is_tended } => Kind::Tended {
                place: name(place),
                opens: static_data.world.places.get(place).opens.clone().unwrap_or_default(),
                is_tended,
            },
            EventData::Clock(date) => Kind::Clock { date },
            EventData::Driving { authority, pursuit } => Kind::Driving { authority, pursuit },
            EventData::Seated { vehicle, seat } => Kind::Seated { vehicle, seat },
            EventData::Remedied(remedy) => Kind::Remedied { remedy },
            EventData::Gridlock(ring) => Kind::Gridlock { ring },
            EventData::Wanted { level, reason } => Kind::Wanted { level, reason: reason.name() },
            EventData::Travelled(mode) => Kind::Travelled { mode },
            EventData::Horn => Kind::Horn,
            EventData::Collided { other, position, impulse } => {
                Kind::Collided { other, position, impulse }
            }
            EventData::Damaged { health, attacker } => Kind::Damaged { health, attacker },
            EventData::Wrecked { attacker } => Kind::Wrecked { attacker },
            EventData::Awareness { level, target } => Kind::Awareness { level, target },
            EventData::AlertOpened(target) => Kind::AlertOpened { target },
            EventData::AlertClosed(target, reason) => {
                Kind::AlertClosed { target, reason: reason.name() }
            }
            EventData::Voice { line, target } => Kind::Voice { line, target },
            EventData::Acted { act, victim } => Kind::Acted { act: tag(act), victim },
            EventData::Witnessed { culprit, act, certainty } => {
                Kind::Witnessed { culprit, act: tag(act), certainty }
            }
            EventData::BodyFound(body) => Kind::BodyFound { body },
            EventData::CrimeReported { culprit, act, guard } => {
                Kind::CrimeReported { culprit, act: tag(act), guard }
            }
            EventData::Challenged { culprit, has_submitted } => {
                Kind::Challenged { culprit, has_submitted }
            }
            EventData::Attacked { attacker, weapon, result } => {
                Kind::Attacked { attacker, weapon, result }
            }
            EventData::ClaimGranted { place, slot, token } => {
                Kind::ClaimGranted { slot: Slot { token, ..Slot::new(static_data, place, slot) } }
            }
            EventData::ClaimEnded { place, slot, token, reason } => Kind::ClaimEnded {
                slot: Slot { token, ..Slot::new(static_data, place, slot) },
                reason,
            },
            EventData::Finished { ticket, applied, exit } => {
                Kind::Finished { ticket, applied, exit }
            }
            EventData::Requested { request, .. } => Kind::Requested { request: *request },
            EventData::RequestEnded { request, exit } => Kind::RequestEnded { request, exit },
            EventData::BodyTaken { position, velocity, heading, revision } => {
                Kind::BodyTaken { position: clamp_position(position), velocity, heading, revision }
            }
            EventData::BodyReturned { position, reason } => {
                Kind::BodyReturned { position: clamp_position(position), reason: reason.name() }
            }
            EventData::ControlEnded { mission, reason } => {
                Kind::ControlEnded { mission: mission.to_string(), reason: reason.name() }
            }
            EventData::RegionLoaded { centre } => Kind::RegionLoaded { centre },
            EventData::RegionUnloaded { centre } => Kind::RegionUnloaded { centre },
            EventData::RegionRestarted { centre, reason } => {
                Kind::RegionRestarted { centre, reason }
            }
            EventData::JunctionRestarted { position, reason } => {
                Kind::JunctionRestarted { position, reason }
            }
            EventData::Violation { description } => Kind::Violation { description },
            EventData::PopulationRestarted => Kind::PopulationRestarted,
            EventData::PartRestarted { part, reason } => Kind::PartRestarted { part, reason },
            EventData::CommandRefused { ticket, problem } => {
                Kind::CommandRefused { ticket, problem }
            }
            EventData::FellBehind => Kind::FellBehind,
            EventData::Gap { lost } => Kind::Gap { lost },
        };
        let tick = event.tick;
        let agent = event.agent;
        let cause = event.cause;
        Self { time: static_data.world.clock.seconds(tick), tick, kind, agent, cause }
    }
}

impl crate::Frame {
    /// Returns a `Requested` event for each open request of each person. After loading a save, a
    /// game can pass these to its usual event handler.
    ///
    /// Requests whose event was still unread at the time of the save are left out, because
    /// [`Town::drain_events`](crate::Town::drain_events) gives those.
    pub fn open_requests(&self) -> Vec<Event> {
        let asking =
            self.publication.people().filter(|it| it.entry.snapshot.host_bindings().is_some());
        let asked = asking.filter_map(|it| self.person(it.entry.id)).flat_map(|it| it.requests);
        let event = |request: Request| Event {
            time: self.seconds(),
            tick: self.tick(),
            agent: Some(request.id.agent()),
            cause: Cause::default(),
            kind: EventKind::Requested { request },
        };
        let unread = &self.publication.unread_requests;
        asked.filter(|it| !unread.contains(&(it.id, it.revision))).map(event).collect()
    }
}
