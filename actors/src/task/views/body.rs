//! The view through which a task moves its agent's body.

use glam::Vec3;
use townsfolk_content::{check_position, clamp_position};
use townsfolk_messages::{
    channel::TaskKey,
    intent::{Gait, Intent},
    motion::{Motion, NotReady, Posture},
};
use townsfolk_world::lod::tier::Tier;

use crate::{
    npc::{NpcRecord, systems::motion},
    perception::EYE_HEIGHT,
    turn::TurnContext,
};

/// The greatest distance from a target, in metres, over which people may spread out. It bounds the
/// search for a free spot.
pub const MAX_SPREAD: f32 = 10.0;

/// A point that is looked at must move by this many metres for frames to show the change.
const SAME_GAZE: f32 = 0.2;

/// The speeds that a task may ask for, in metres a second.
const SPEED_RANGE: std::ops::RangeInclusive<f32> = 0.01..=100.0;

/// The agent's body. A task only states an intent, such as a walk to a target, and the mover
/// carries that out.
pub struct Body<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Body<'_> {
    /// Where the body was at the end of the last tick.
    pub fn position(&self) -> Vec3 {
        self.turn.position()
    }

    /// How much detail the body is simulated in.
    pub fn tier(&self) -> Tier {
        self.turn.pose().tier
    }

    /// Turns the head towards a point until the task ends, or with `None` lets it look ahead. Frames show
    /// this as `look_at`.
    pub fn look_at(&mut self, point: Option<Vec3>) {
        let gaze = point.filter(|it| it.is_finite()).map(|it| (self.key, clamp_position(it)));
        let before = self.record.host_bindings.as_ref().and_then(|it| it.gaze);
        let has_changed = match (before, gaze) {
            (Some(old), Some(new)) => old.0 != new.0 || old.1.distance(new.1) > SAME_GAZE,
            (Some(old), None) => old.0 == self.key,
            (None, new) => new.is_some(),
        };
        if has_changed {
            self.record.edit_host_bindings(self.turn).gaze = gaze;
        }
    }

    /// Turns the head towards the eyes of someone who stands at `position`.
    pub fn look_at_person(&mut self, position: Vec3) {
        self.look_at(Some(position + Vec3::Z * EYE_HEIGHT));
    }

    /// Which way the body faces, in radians anticlockwise from east.
    pub fn heading(&self) -> f32 {
        self.turn.pose().heading
    }

    /// The heading at which the body would face `point`.
    pub fn heading_to(&self, point: Vec3) -> f32 {
        (point - self.position())
            .truncate()
            .try_normalize()
            .map_or(self.heading(), |way| way.to_angle())
    }

    /// The agent's usual speed at a gait, in metres a second.
    pub fn speed(&self, gait: Gait) -> f32 {
        self.turn.bodies.speed(self.turn.agent, gait, &self.turn.static_data.world)
    }

    /// Whether a body that the host moves, such as the player's, or a vehicle stands on the
    /// straight line between two points. Only the first 10 metres are tested.
    pub fn is_obstructed(&self, from: Vec3, to: Vec3) -> bool {
        let line = [from, from.move_towards(to, MAX_SPREAD)];
        let radius = self.turn.static_data.world.settings.walking.radius;
        self.turn.fleet().standing_across(line, radius, self.turn.now).next().is_some()
            || self.turn.bodies.is_obstructed(
                self.turn.agent,
                line,
                self.turn.ghost_bodies(),
                &self.turn.static_data.world,
            )
    }

    /// Sets off for `target`. [`Signal::Moved`](crate::task::Signal::Moved) says how the move
    /// ended.
    pub fn move_to(&mut self, target: Vec3, gait: Gait) {
        self.intend(Intent::Move { target, gait, within: 0.0 });
    }

    /// Stops, and faces `heading` if one is given.
    pub fn stand(&mut self, heading: Option<f32>) {
        self.intend(Intent::Stand { heading });
    }

    /// Stays in a posture until the task ends or says otherwise, facing `heading` if one is given.
    pub fn pose(&mut self, posture: Posture, heading: Option<f32>) {
        self.request_motion(Ok(Intent::Stand { heading }), &Motion::posed(posture, None));
    }

    /// Replaces the channel's motion intent. A target beyond the world's edge is moved to the edge,
    /// and a NaN is a fault.
    pub fn intend(&mut self, intent: Intent) {
        let is_low = intent.gait() == Some(Gait::Crawl) || matches!(intent, Intent::Borne { .. });
        self.request_motion(
            Ok(intent),
            &Motion::posed(if is_low { Posture::Lying } else { Posture::Upright }, None),
        );
    }

    /// Like [`intend`](Self::intend), for a motion that also gives a speed or a posture.
    ///
    /// # Errors
    /// If the motion is not ready. The body then stands, and the game sees the reason in the motion
    /// intent.
    pub fn submit(&mut self, motion: &Motion) -> Result<(), NotReady> {
        let [least, most] = motion.speed_range.unwrap_or([1.0; 2]);
        if least > most
            || ![least, most, motion.speed.unwrap_or(1.0)]
                .iter()
                .all(|speed| SPEED_RANGE.contains(speed))
        {
            self.turn.report_fault(format!(
                "a speed is not within {SPEED_RANGE:?} m/s, or its range is reversed"
            ));
            return Ok(());
        }
        self.request_motion(motion.intent(), motion);
        motion.intent().map(drop)
    }

    /// Checks an intent and submits it. An invalid intent is a fault.
    fn request_motion(&mut self, intent: Result<Intent, NotReady>, manner: &Motion) {
        let intent = intent.map(within_world);
        match intent.map_or(Ok(()), check_intent) {
            Ok(()) => motion::submit_intent(self.record, self.key, intent, manner, self.turn),
            Err(problem) => self.turn.report_fault(problem),
        }
    }
}

/// Clamps each of an intent's positions to the largest extent that a world can have.
fn within_world(mut intent: Intent) -> Intent {
    match &mut intent {
        Intent::Move { target, .. } => *target = clamp_position(*target),
        Intent::Cross { from, to, .. } => {
            *from = clamp_position(*from);
            *to = clamp_position(*to);
        }
        Intent::Head { direction: vector, .. } | Intent::Thrown { push: vector } => {
            *vector = clamp_position(*vector);
        }
        _ => {}
    }
    intent
}

/// Checks that each of an intent's numbers is finite and in range.
pub(in crate::task) fn check_intent(intent: Intent) -> Result<(), String> {
    match intent {
        Intent::Move { within, .. } if !(0.0..=MAX_SPREAD).contains(&within) => {
            Err(format!("cannot stop within {within} m; the most is {MAX_SPREAD}"))
        }
        Intent::Move { target, .. } => check_position(target),
        Intent::Cross { speed: Some(speed), .. } if !SPEED_RANGE.contains(&speed) => {
            Err(format!("cannot cross at {speed} m/s"))
        }
        Intent::Cross { from, to, .. } => check_position(from).and(check_position(to)),
        Intent::Head { direction: vector, .. } | Intent::Thrown { push: vector } => {
            check_position(vector)
        }
        Intent::Borne { behind, .. } if !(0.0..=MAX_SPREAD).contains(&behind) => {
            Err(format!("cannot be borne {behind} m behind"))
        }
        Intent::Stand { heading: Some(heading) } if !heading.is_finite() => {
            Err(format!("heading {heading} is not a finite number"))
        }
        _ => Ok(()),
    }
}
