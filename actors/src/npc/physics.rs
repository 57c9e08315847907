//! The built-in end of the physical bridge, for a host that has no physics. The mover carries the
//! body as a point, and its reports become the answers that a ragdoll would give.

use townsfolk_messages::{
    impact::{FlightReport, Footing, PhysicsMode, Shove},
    intent::Intent,
    motion::{Motion, Posture},
    request::{Answer, Question, RequestId},
};

use super::{Ask, Reaction, Record};
use crate::turn::Turn;

/// The fraction of its balance that someone absorbs without a step.
const ABSORBED: f32 = 0.45;

/// Metres a second. A stumbler who lands harder goes down.
const HARD_LANDING: f32 = 3.0;

/// Seconds: longer than any fall. It only ends a wait for a flight that was broken off.
const LONGEST_FLIGHT: f32 = 15.0;

/// For a body that has come to rest, after landing at this speed.
pub(super) fn built_in_answer(mode: PhysicsMode, shove: &Shove, landing: f32) -> Answer {
    match mode {
        PhysicsMode::Balance | PhysicsMode::Stumble if shove.push.length() > shove.balance => {
            Answer::Toppled
        }
        PhysicsMode::Balance if shove.push.length() > shove.balance * ABSORBED => {
            Answer::Staggering
        }
        PhysicsMode::Balance | PhysicsMode::Stumble if landing > HARD_LANDING => Answer::Toppled,
        PhysicsMode::Balance | PhysicsMode::Stumble => Answer::Balanced,
        PhysicsMode::Fall | PhysicsMode::Limp => Answer::Settled(landing),
        _ => Answer::Done,
    }
}

impl Record {
    /// Follows a request's opening or revision, if it is for physics.
    pub(super) fn put_under_physics(&mut self, id: RequestId, turn: &mut Turn) {
        let is_hosted = self.hosted().is_some();
        let Some(ask) = self.edit_ask(id, turn) else { return };
        let Question::Physics { mode, shove, seconds, .. } = ask.question else { return };
        let (task, is_thrown) =
            (ask.task, !ask.is_served && !is_hosted && mode != PhysicsMode::Blend);
        ask.outcome = None;
        if is_thrown && mode != PhysicsMode::Balance {
            ask.deadline = turn.after(seconds + LONGEST_FLIGHT);
        }
        self.vitals.footing = match mode {
            PhysicsMode::Fall | PhysicsMode::Limp => Footing::Down,
            PhysicsMode::Blend => Footing::Unsteady,
            _ => self.vitals.footing.max(Footing::Unsteady),
        };
        let posture =
            if self.vitals.footing == Footing::Down { Posture::Lying } else { Posture::Upright };
        let intent = if is_thrown {
            Intent::Thrown { push: shove.push }
        } else {
            Intent::Stand { heading: None }
        };
        self.submit(task, Ok(intent), &Motion::posed(posture, None), turn);
    }

    pub(super) fn hear_of_flight(
        &mut self,
        report: FlightReport,
        turn: &mut Turn,
    ) -> Option<Reaction> {
        let is_own = |ask: &&Ask| {
            !ask.is_served && Some(ask.task) == self.mover && report.revision == self.revision
        };
        let ask = self
            .asks()
            .iter()
            .filter(is_own)
            .find(|ask| matches!(ask.question, Question::Physics { .. }))?;
        let ask = self.edit_ask(ask.id, turn)?;
        let Question::Physics { mode, shove, alarming, seconds } = ask.question else {
            return None;
        };
        if report.is_at_rest {
            ask.outcome = Some(built_in_answer(mode, &shove, report.speed));
            ask.deadline = (ask.since.0 + turn.stage.world.clock.ticks(seconds)).max(turn.now + 1);
        } else if report.speed > alarming {
            let id = ask.id;
            ask.outcome = Some(Answer::Falling(report.speed));
            return self.conclude(id, None, turn);
        }
        None
    }
}
