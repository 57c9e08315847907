//! Carries out physics requests, and stands in for a ragdoll when the host has no physics.
//!
//! The built-in mover throws the body as a point mass. Its flight reports are turned into the
//! answers that a ragdoll would give.

use townsfolk_messages::{
    impact::{FlightReport, Footing, PhysicsMode},
    intent::Intent,
    motion::Motion,
    request::{Answer, Question, RequestId},
};

use super::motion;
use crate::{
    npc::{
        FollowUp, NpcRecord, OpenRequest,
        record::physics_answer,
        systems::{answers, requests},
    },
    turn::TurnContext,
};

/// Seconds that are longer than any fall. This deadline only ends the wait for a flight that was
/// broken off.
const MAX_FLIGHT_SECONDS: f32 = 15.0;

/// Sets the footing and the motion that a new or revised physics request calls for. Any other kind
/// of request is ignored.
pub fn apply_request(record: &mut NpcRecord, id: RequestId, turn: &mut TurnContext) {
    let is_hosted = record.hosted_since().is_some();
    let Some(request) = requests::edit(record, id, turn) else { return };
    let Question::Physics { mode, shove, seconds, .. } = request.question else { return };
    let task = request.task;
    let is_thrown = !request.is_served_by_host && !is_hosted && mode != PhysicsMode::Blend;
    request.physics_answer = None;
    if is_thrown && mode != PhysicsMode::Balance {
        request.deadline = turn.tick_after(seconds + MAX_FLIGHT_SECONDS);
    }
    record.vitals.footing = match mode {
        PhysicsMode::Fall | PhysicsMode::Limp => Footing::Down,
        PhysicsMode::Blend => Footing::Unsteady,
        _ => record.vitals.footing.max(Footing::Unsteady),
    };
    let posture = motion::resting_posture(record.vitals.footing);
    let intent = match is_thrown {
        true => Intent::Thrown { push: shove.push },
        false => Intent::Stand { heading: None },
    };
    motion::submit_intent(record, task, Ok(intent), &Motion::posed(posture, None), turn);
}

/// Decides the built-in answer to a physics request from the mover's report of the body's flight.
///
/// A body at rest is answered for once the request's duration is over. A body that is falling
/// alarmingly fast is answered for at once.
pub fn apply_flight_report(
    record: &mut NpcRecord,
    report: FlightReport,
    turn: &mut TurnContext,
) -> Option<FollowUp> {
    let threw_the_body = |request: &&OpenRequest| {
        !request.is_served_by_host
            && Some(request.task) == record.motion.owner()
            && report.revision == record.motion.revision()
            && matches!(request.question, Question::Physics { .. })
    };
    let id = record.requests().iter().find(threw_the_body)?.id;
    let request = requests::edit(record, id, turn)?;
    let Question::Physics { mode, shove, alarming, seconds } = request.question else {
        return None;
    };
    if report.is_at_rest {
        let (began, _) = request.last_renewal;
        let end = began + turn.static_data.world.clock.ticks(seconds);
        request.physics_answer = Some(physics_answer(mode, &shove, report.speed));
        request.deadline = end.max(turn.now + 1);
    } else if report.speed > alarming {
        request.physics_answer = Some(Answer::Falling(report.speed));
        return answers::finish_request(record, id, None, turn);
    }
    None
}
