//! The durable state of an NPC, which outlives a failure and an unload.
//!
//! The record is made of parts, one to a module. Each part keeps its own invariants. Rules that
//! span several parts are in [`systems`](super::systems).
//!
//! A turn must call [`NpcRecord::edit`] before it changes anything, so that a failed turn can be
//! rolled back. The record lists the running tasks, the claims and the requests, so all of them can
//! be ended without running any task's code.

mod awareness;
mod claims;
mod host_bindings;
mod motion;
mod perception;
mod request;
mod snapshot;
mod tasks;

pub(crate) use self::perception::Attack;
use crate::task::{CREW, KNOCKED_OUT};
use std::{cell::OnceCell, sync::Arc};
use townsfolk_messages::request::Question;

pub use awareness::ThreatAwareness;
pub(crate) use claims::PlaceClaim;
pub use claims::{HeldClaims, Seat};
pub use host_bindings::{HostBindings, MissionLease};
use motion::MotionState;
pub use perception::PerceptionMemory;
pub use request::OpenRequest;
pub(super) use request::physics_answer;
use serde::{Deserialize, Serialize};
pub use snapshot::{NpcSnapshot, TaskSnapshot};
pub use tasks::{OpenTask, OpenTasks, TaskAuthority};
use townsfolk_messages::{
    Tag, Tick,
    channel::{Origin, TaskKey},
    claim::ClaimId,
    contact::Observation,
    identity::Identity,
    impact::{Footing, Vitals},
    intent::Intent,
    motion::Posture,
    order::TaskSpec,
    perception::{Concealment, CrimeMemory},
    routine::Appointment,
    token::Token,
};
use townsfolk_world::bodies::{Pose, Presence};

use crate::{blackboard::Situation, routine::RoutineState, turn::TurnContext};

/// The fraction of full health that an essential NPC keeps, unless the host kills it.
pub(super) const MIN_ESSENTIAL_HEALTH: f32 = 0.01;

/// The cue of the animation that a sleeper plays.
const SLEEP_CUE: &str = "sleep";

/// Everything about an NPC that a failure or an unload must not lose.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NpcRecord {
    /// `None` for a nameless passer-by.
    pub identity: Option<Arc<Identity>>,
    /// The task that the NPC runs when it has nothing else to do. `None` means the default of its
    /// archetype, or of the world.
    pub behaviour: Option<Arc<TaskSpec>>,
    /// The first task that the population gave the NPC. It is cleared when that task starts.
    pub assignment: Option<Arc<TaskSpec>>,
    pub tasks: OpenTasks,
    pub claims: HeldClaims,
    /// `None` while it would be empty, as it is for most NPCs.
    pub host_bindings: Option<Box<HostBindings>>,
    pub vitals: Vitals,
    /// The NPC's home, work, appointment and possessions. `None` for a passer-by.
    pub routine: Option<Arc<RoutineState>>,
    /// `None` while it would be empty, as it is for most NPCs.
    pub perception: Option<Arc<PerceptionMemory>>,
    /// The number of the newest claim.
    last_claim: u32,
    /// The number of the newest request to the host, or drive order to a vehicle.
    last_request: u32,
    pub(super) motion: MotionState,
    /// Built when a frame first needs it, and dropped after any change.
    #[serde(skip)]
    snapshot: OnceCell<Arc<NpcSnapshot>>,
}

/// Write access. Each of these backs the record up first.
impl NpcRecord {
    /// A record for a new NPC. A player's body is moved by the host from the start.
    pub(super) fn new(identity: Option<Arc<Identity>>) -> Self {
        let is_player = identity.as_ref().is_some_and(|identity| identity.is_player);
        let host_bindings = is_player
            .then(|| Box::new(HostBindings { hosted_since: Some(0), ..HostBindings::default() }));
        Self { identity, host_bindings, ..Self::default() }
    }

    /// Backs the record up, if this turn has not yet done so, and returns it for changing.
    pub(crate) fn edit(&mut self, turn: &mut TurnContext) -> &mut Self {
        turn.back_up::<Self>(self);
        self
    }

    pub(crate) fn edit_host_bindings(&mut self, turn: &mut TurnContext) -> &mut HostBindings {
        self.edit(turn).host_bindings.get_or_insert_default()
    }

    /// An NPC that has no routine state is given one, based where it stands.
    pub(crate) fn edit_routine(&mut self, turn: &mut TurnContext) -> &mut RoutineState {
        let routine = &mut self.edit(turn).routine;
        Arc::make_mut(routine.get_or_insert_with(|| Arc::new(RoutineState::at(turn.position()))))
    }

    pub(crate) fn edit_perception(&mut self, turn: &mut TurnContext) -> &mut PerceptionMemory {
        Arc::make_mut(self.edit(turn).perception.get_or_insert_default())
    }

    /// Returns `None`, and makes no backup, if the NPC is aware of no threat.
    pub(crate) fn edit_awareness(
        &mut self,
        turn: &mut TurnContext,
    ) -> Option<&mut ThreatAwareness> {
        self.awareness()?;
        self.edit_perception(turn).awareness.as_mut()
    }

    pub(crate) fn next_claim_id(&mut self, turn: &mut TurnContext) -> ClaimId {
        self.edit(turn).last_claim = self.last_claim.wrapping_add(1);
        ClaimId(self.last_claim)
    }

    pub(super) fn next_request_number(&mut self, turn: &mut TurnContext) -> u32 {
        self.edit(turn).last_request = self.last_request.wrapping_add(1);
        self.last_request
    }
}

/// Upkeep, which the region does between turns.
impl NpcRecord {
    /// Drops the cached snapshot, and any part that has become empty. The region calls this after
    /// every committed turn that may have changed the NPC.
    pub fn after_commit(&mut self) {
        self.snapshot.take();
        self.host_bindings.take_if(|bindings| **bindings == HostBindings::default());
        self.perception.take_if(|memory| **memory == PerceptionMemory::default());
    }

    /// Drops the last motion intent of an NPC that is being unloaded, unless that intent is needed
    /// to keep the body in a posture.
    pub fn drop_closed_motion(&mut self) {
        self.motion.drop_if_upright();
        self.snapshot.take();
    }
}

/// Queries.
impl NpcRecord {
    pub fn task(&self, key: TaskKey) -> Option<&OpenTask> {
        self.tasks.find(key)
    }

    /// The vehicle seat that the NPC is in.
    pub fn vehicle_seat(&self) -> Option<Seat> {
        self.claims.vehicle_seat()
    }

    /// The lease of the mission that controls the NPC.
    pub fn lease(&self) -> Option<&MissionLease> {
        self.host_bindings.as_ref()?.lease.as_ref()
    }

    /// While the host moves the body, the motion revision at which the body was handed over.
    pub fn hosted_since(&self) -> Option<u32> {
        self.host_bindings.as_ref()?.hosted_since
    }

    /// The requests that are waiting for an answer.
    pub fn requests(&self) -> &[OpenRequest] {
        self.host_bindings.as_ref().map_or(&[], |bindings| &bindings.requests)
    }

    /// The activity and the venue that the NPC's routine has chosen for now.
    pub fn appointment(&self) -> Option<&Appointment> {
        self.routine.as_ref()?.appointment.as_ref()
    }

    /// The one threat that the NPC is attending to.
    pub fn awareness(&self) -> Option<&ThreatAwareness> {
        self.perception.as_ref()?.awareness.as_ref()
    }

    /// The crimes that the NPC has not forgotten, and whose culprits have not been pardoned since.
    pub fn remembered_crimes<'a>(
        &'a self,
        situation: &'a Situation,
    ) -> impl Iterator<Item = &'a CrimeMemory> {
        let crimes = self.perception.iter().flat_map(|memory| &memory.crimes);
        crimes.filter(|crime| situation.recalls(crime))
    }

    /// How hard the NPC is to see: what the host has set, combined with the body's posture.
    pub fn concealment(&self) -> Concealment {
        let mut concealment =
            self.perception.as_ref().map(|memory| memory.concealment).unwrap_or_default();
        concealment.is_crouched |=
            matches!(self.motion.current().posture, Posture::Crouched | Posture::Lying);
        concealment
    }

    /// Whether the body is in a vehicle, indoors, dead or out of doors.
    pub fn presence(&self) -> Presence {
        match &self.routine {
            _ if self.vehicle_seat().is_some() => Presence::Aboard,
            Some(routine) if routine.inside.is_some() => Presence::Indoors,
            _ if self.vitals.is_dead() => Presence::Dead,
            _ => Presence::Outdoors,
        }
    }

    /// The facts and the clock, for testing conditions about this NPC during its turn.
    pub(crate) fn situation<'a>(&'a self, turn: &'a TurnContext) -> Situation<'a> {
        turn.situation(self.identity.as_deref())
    }

    pub fn is_player(&self) -> bool {
        self.identity.as_ref().is_some_and(|identity| identity.is_player)
    }

    /// Whether the runtime must not despawn the NPC, because the host or a vehicle counts on it.
    pub fn is_retained(&self) -> bool {
        self.is_needed_by_host() || self.vehicle_seat().is_some()
    }

    /// Whether the NPC is essential, is in a quest or a mission, or has a body that the host moves.
    pub(crate) fn is_needed_by_host(&self) -> bool {
        let is_essential = self.identity.as_ref().is_some_and(|identity| identity.is_essential);
        let is_in_a_quest =
            self.routine.as_ref().is_some_and(|routine| !routine.overrides().is_empty());
        is_essential || is_in_a_quest || self.lease().is_some() || self.hosted_since().is_some()
    }

    /// Whether the NPC belongs to a vehicle's crew, in its seat or not.
    pub(crate) fn is_crew(&self) -> bool {
        self.behaviour.as_ref().is_some_and(|it| it.name() == CREW)
    }

    /// Describes the NPC, whose body has this pose, to someone who goes with it.
    pub fn observation(&self, pose: &Pose, turn: &TurnContext) -> Observation {
        let world = &turn.static_data.world;
        let motion = self.motion.current();
        let granted = || self.claims.iter().filter(|held| held.grant.is_some());
        let mut points = granted().filter(|held| held.token.is_none() && held.task.is_some());
        let place = points
            .find_map(|held| Some(world.places.get(held.place)).filter(|it| it.link.is_none()));
        let mut it = Observation::default();
        it.position = pose.position_at(turn.now.previous(), world.clock.step());
        it.velocity = pose.velocity_at(turn.now);
        match motion.intent {
            Intent::Move { target, gait, .. } => it.walk = Some((target, gait, motion.speed)),
            // No route leads to the middle of a door or a ladder.
            Intent::Cross { to, .. } => (it.position, it.velocity) = (to, glam::Vec3::ZERO),
            _ => {}
        }
        let is_sneaking = motion.posture == Posture::Upright && self.concealment().is_crouched;
        it.posture = if is_sneaking { Posture::Crouched } else { motion.posture };
        it.vehicle =
            granted().find(|held| matches!(held.token, Some(Token::Seat(..)))).map(|it| it.owner);
        it.place = place.map(|it| it.name.clone());
        it.is_responding = self.tasks.primary_origin() == Some(Origin::Response);
        it.is_dead = self.vitals.is_dead();
        it
    }

    /// Whether the NPC decides where it goes: it is alive, no mission controls it, and the host
    /// does not move its body.
    pub fn is_autonomous(&self) -> bool {
        self.lease().is_none() && self.hosted_since().is_none() && !self.vitals.is_dead()
    }

    /// The tick at which the NPC next heals or restocks, if it needs to.
    pub(super) fn next_recovery(&self) -> Option<Tick> {
        Some(self.perception.as_ref()?.recovery?.0)
    }

    /// Whether the NPC lies in a bed or the like, or plays the animation of sleep.
    pub fn is_asleep(&self) -> bool {
        let is_sleep = |it: &OpenRequest| matches!(&it.question, Question::Play { cue, .. } if cue == SLEEP_CUE);
        self.vitals.footing == Footing::Steady && self.motion.current().posture == Posture::Lying
            || self.requests().iter().any(is_sleep)
    }

    /// Whether the NPC lies dead or knocked out.
    pub fn is_a_body(&self) -> bool {
        self.vitals.is_dead()
            || self.vitals.footing == Footing::Down && self.tasks.is_running(KNOCKED_OUT)
    }

    pub(crate) fn has_hands_up(&self) -> bool {
        self.motion.current().posture == Posture::HandsUp
    }

    /// Whether the NPC is off balance, down or dead, or is running a physical reaction.
    pub(super) fn is_incapacitated(&self) -> bool {
        self.vitals.footing != Footing::Steady
            || self.tasks.primary_origin() == Some(Origin::Physical)
    }

    /// Whether the NPC is following a block of its routine from which nothing may call it away.
    pub(super) fn is_uninterruptible(&self) -> bool {
        self.appointment().is_some_and(|appointment| !appointment.is_interruptible)
            && self.tasks.primary_origin().is_some_and(|origin| origin <= Origin::Scenario)
    }

    /// Whether the NPC's mission, or else its routine, allows it to respond to a stimulus.
    pub(super) fn may_respond_to(&self, stimulus: Tag, turn: &TurnContext) -> bool {
        let covers = |&allowed: &Tag| turn.static_data.world.tags.is_within(stimulus, allowed);
        match self.lease() {
            Some(lease) => lease.terms.allowed_stimuli.iter().any(covers),
            None => !self.is_uninterruptible(),
        }
    }

    /// Whether damage stops short of killing the NPC. That is so for essential NPCs other than
    /// players.
    pub(super) fn is_unkillable(&self) -> bool {
        self.identity.as_ref().is_some_and(|identity| identity.is_essential && !identity.is_player)
    }

    /// Whether the NPC is dead, or would be if it were not essential.
    pub(crate) fn is_defeated(&self) -> bool {
        self.vitals.is_dead()
            || self.is_unkillable() && self.vitals.harm >= 1.0 - MIN_ESSENTIAL_HEALTH
    }

    /// The next tick at which something in the record is due: a request's deadline, the end of a
    /// kept point or of the lease, a replanning of the routine, or a step in the decay of
    /// awareness or in healing.
    pub fn next_alarm(&self) -> Tick {
        let deadlines = self.requests().iter().map(|request| request.deadline);
        deadlines
            .chain(self.claims.iter().filter_map(|held| held.kept_until))
            .chain(self.lease().map(|lease| lease.until))
            .chain(self.routine.as_ref().map(|routine| routine.alarm))
            .chain(self.awareness().map(ThreatAwareness::next_decay))
            .chain(self.next_recovery())
            .min()
            .unwrap_or(Tick::NEVER)
    }

    /// Whether the alarm is set only for replanning the routine. Nobody is waiting for such an
    /// alarm, so the region may handle it late.
    pub fn has_only_routine_alarm(&self) -> bool {
        self.routine.is_some()
            && self.host_bindings.is_none()
            && self.awareness().is_none()
            && self.claims.iter().all(|held| held.kept_until.is_none())
            && !self.is_retained()
    }

    /// The cached snapshot. If there is none, `build` makes it.
    pub(super) fn snapshot(&self, build: impl FnOnce() -> NpcSnapshot) -> &Arc<NpcSnapshot> {
        self.snapshot.get_or_init(|| Arc::new(build()))
    }
}
