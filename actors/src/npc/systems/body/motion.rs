//! Turns a task's intent into a full motion intent, and sends the intent that wins the body to its
//! mover: the built-in one, or the host.
//!
//! An intent is *open* while its task wants the body. It is *closed* when its move or its task
//! ends. The record's motion state decides between the open intents of different channels.

use townsfolk_messages::{
    Tag,
    channel::{Origin, TaskKey},
    impact::Footing,
    intent::{Intent, MoveEnd},
    motion::{Motion, MotionIntent, NotReady, Posture},
    request::Question,
};

use super::presence;
use crate::{
    npc::{NpcRecord, OpenRequest, systems::requests},
    task::TRAVERSE,
    turn::TurnContext,
};

/// The range of speeds at which a gait still looks right, as fractions of the speed that is asked
/// for.
const GAIT_RANGE: [f32; 2] = [0.5, 1.3];

const STAND: Intent = Intent::Stand { heading: None };

/// Submits a task's intent, in place of any other from its channel. `manner` gives the speed and
/// the posture. A dead NPC ignores any intent to walk.
pub fn submit_intent(
    record: &mut NpcRecord,
    task: TaskKey,
    intent: Result<Intent, NotReady>,
    manner: &Motion,
    turn: &mut TurnContext,
) {
    if record.vitals.is_dead() && intent.is_ok_and(|intent| intent.gait().is_some()) {
        return;
    }
    let Some(motion) = build_motion_intent(record, task, intent, manner, turn) else { return };
    // Standing upright with no heading asks for nothing, so it leaves the body to other channels.
    let is_open =
        motion.not_ready.is_none() && (motion.intent, motion.posture) != (STAND, Posture::Upright);
    if record.edit(turn).motion.arbitrate(task, motion, is_open) {
        issue_intent(record, is_open.then_some(task), motion, turn);
        issue_best_waiting(record, turn);
    }
}

/// Adds the task's name and rank, the posture and the speeds to an intent.
fn build_motion_intent(
    record: &NpcRecord,
    task: TaskKey,
    intent: Result<Intent, NotReady>,
    manner: &Motion,
    turn: &TurnContext,
) -> Option<MotionIntent> {
    let open = record.task(task)?;
    let mut motion = MotionIntent::default();
    motion.task = open.name;
    motion.channel = task.channel();
    motion.rank = open.authority.rank;
    motion.intent = intent.unwrap_or(STAND);
    motion.not_ready = intent.err();
    motion.posture = manner.posture;
    if let Some(gait) = motion.intent.gait() {
        let usual_speed = turn.bodies.speed(turn.agent, gait, &turn.static_data.world);
        let speed = match motion.intent {
            Intent::Cross { speed: Some(speed), .. } => speed,
            _ => manner.speed.unwrap_or(usual_speed),
        };
        motion.speed_range = manner.speed_range.unwrap_or(GAIT_RANGE.map(|share| share * speed));
        motion.speed = speed.clamp(motion.speed_range[0], motion.speed_range[1]);
    }
    Some(motion)
}

/// Closes a task's open intent, if it has one, and stops the move that the intent began.
pub fn close_intent(record: &mut NpcRecord, task: TaskKey, turn: &mut TurnContext) {
    record.edit(turn).motion.withdraw_waiting(task);
    if record.motion.owner() == Some(task) {
        // A standing body has nothing to stop, and should finish any turn that it was asked to
        // make.
        let was_moving = record.motion.is_moving();
        mark_closed(record, NotReady::Closed, turn);
        if was_moving {
            send_to_mover(record, task, turn);
        }
        issue_best_waiting(record, turn);
    }
}

/// Closes the intent whose move the mover has reported as ended, and returns the task that made it.
pub fn end_move(record: &mut NpcRecord, end: MoveEnd, turn: &mut TurnContext) -> Option<TaskKey> {
    let task = record.motion.owner().filter(|_| record.motion.is_moving())?;
    let motion = record.motion.current();
    // Reaching a link and crossing it are parts of a trip, so neither is counted as one.
    if motion.task != Tag::new(TRAVERSE) && motion.intent.gait().is_some() {
        match end {
            MoveEnd::AtLink(_) => {}
            MoveEnd::Arrived => turn.effects_mut().trips_walked += 1,
            _ => {
                turn.effects_mut().trips_failed += 1;
                turn.effects.walk_failure = end.name();
            }
        }
    }
    let reason = match end {
        MoveEnd::Arrived | MoveEnd::AtLink(_) => NotReady::Closed,
        _ => NotReady::Invalid(end),
    };
    mark_closed(record, reason, turn);
    issue_best_waiting(record, turn);
    Some(task)
}

/// Issues the present intent again under a new revision, because the body or its mover has changed.
pub fn reissue(record: &mut NpcRecord, turn: &mut TurnContext) {
    issue_intent(record, record.motion.owner(), record.motion.current(), turn);
}

/// The posture of a body that no task is posing.
pub(super) fn resting_posture(footing: Footing) -> Posture {
    if footing == Footing::Down { Posture::Lying } else { Posture::Upright }
}

/// Replaces the present intent with one that stands still and has no owner.
fn mark_closed(record: &mut NpcRecord, reason: NotReady, turn: &mut TurnContext) {
    let mut motion = record.motion.current();
    motion.intent = STAND;
    motion.speed = 0.0;
    motion.speed_range = [0.0; 2];
    motion.not_ready = Some(reason);
    motion.posture = resting_posture(record.vitals.footing);
    record.edit(turn).motion.publish(None, motion, turn);
}

fn issue_best_waiting(record: &mut NpcRecord, turn: &mut TurnContext) {
    if let Some((task, motion)) = record.edit(turn).motion.take_best_waiting() {
        issue_intent(record, Some(task), motion, turn);
    }
}

/// Gives the body to an intent. The NPC first leaves its vehicle, building or scenario point, if
/// the intent needs that. While it stays in a vehicle, the mover is not told.
fn issue_intent(
    record: &mut NpcRecord,
    owner: Option<TaskKey>,
    motion: MotionIntent,
    turn: &mut TurnContext,
) {
    record.edit(turn).motion.publish(owner, motion, turn);
    if !presence::leave_vehicle_for(record, &motion, turn) {
        return;
    }
    if !matches!(motion.intent, Intent::Stand { .. }) {
        presence::go_outside(record, turn);
    }
    if let Intent::Move { target, .. } | Intent::Cross { to: target, .. } = motion.intent {
        record.claims.leave_kept_points(target, turn);
    }
    if motion.posture == Posture::Lying && motion.intent.gait().is_some() {
        record.vitals.footing = Footing::Down;
    } else if motion.intent.gait().is_some() && motion.rank.origin != Origin::Physical {
        record.vitals.footing = Footing::Steady;
    }
    send_to_mover(record, owner.unwrap_or_default(), turn);
    if matches!(motion.intent, Intent::Thrown { .. }) {
        record.motion.clear_push();
    }
}

fn send_to_mover(record: &mut NpcRecord, task: TaskKey, turn: &mut TurnContext) {
    if record.hosted_since().is_some() {
        request_host_move(record, task, turn);
    } else {
        turn.effects.intent = Some((record.motion.current(), turn.cause));
    }
}

/// Passes the present intent to the host as a request. A body has at most one such request, and the
/// host keeps a body that has none standing.
fn request_host_move(record: &mut NpcRecord, task: TaskKey, turn: &mut TurnContext) {
    let MotionIntent { intent, speed, revision, .. } = record.motion.current();
    if matches!(intent, Intent::Stand { heading: None } | Intent::Thrown { .. }) {
        return requests::withdraw(record, OpenRequest::is_move, turn);
    }
    requests::withdraw(record, |request| request.is_move() && request.task != task, turn);
    let question = Question::Move { intent, speed };
    match record.requests().iter().find(|request| request.is_move()) {
        Some(open) if open.question == question => {}
        Some(&OpenRequest { id, .. }) => _ = requests::revise(record, id, question, revision, turn),
        None => _ = requests::start(record, question, revision, task, turn),
    }
}
