//! Lets the host move an NPC's body: the hand-over in both directions, pose reports, and teleports.

use glam::Vec3;
use townsfolk_messages::{
    event::EventData,
    intent::{Intent, MoveEnd, ReportedPose},
    reason::BodyReturn,
    request::RequestId,
};
use townsfolk_world::bodies::Pose;

use super::requests;
use crate::{
    npc::{
        CommandError, FollowUp, NpcRecord, OpenRequest,
        systems::{motion, presence},
    },
    reasons::RequestEnd,
    task::Signal,
    turn::TurnContext,
};

/// Metres that the host must have moved a body for an overdue move request to get a new deadline.
const MIN_PROGRESS: f32 = 0.25;

/// Metres by which the host's animation may move a body off its scenario point without leaving it.
const MAX_POINT_DRIFT: f32 = 1.5;

/// Makes the host the body's mover.
pub(super) fn give_to_host(
    record: &mut NpcRecord,
    turn: &mut TurnContext,
) -> Result<Option<FollowUp>, CommandError> {
    if record.hosted_since().is_some() {
        return Err(CommandError::AlreadyTaken);
    }
    turn.bodies.set_hosted(turn.agent, true, turn.now, &turn.static_data.world);
    announce_hand_over(record, turn);
    Ok(presence::go_outside(record, turn))
}

/// Tells the host where the body is, and makes every earlier pose report stale.
fn announce_hand_over(record: &mut NpcRecord, turn: &mut TurnContext) {
    let Pose { position, velocity, heading, .. } = *turn.pose();
    let revision = record.motion.revision() + 1;
    record.edit_host_bindings(turn).hosted_since = Some(revision);
    turn.emit_event(EventData::BodyTaken { position, velocity, heading, revision });
    motion::reissue(record, turn);
}

/// Gives the body back to the built-in mover, which carries on with any move that is under way.
pub(super) fn take_back(
    record: &mut NpcRecord,
    reason: BodyReturn,
    turn: &mut TurnContext,
) -> Result<(), CommandError> {
    record.hosted_since().ok_or(CommandError::NotTaken)?;
    requests::withdraw(record, OpenRequest::is_move, turn);
    record.edit_host_bindings(turn).hosted_since = None;
    turn.bodies.set_hosted(turn.agent, false, turn.now, &turn.static_data.world);
    turn.emit_event(EventData::BodyReturned { position: turn.pose().position, reason });
    motion::reissue(record, turn);
    Ok(())
}

/// Moves the body to where the host says that it is. A pose is true whichever intent it answers, so
/// a report for any revision since the hand-over is accepted.
pub(super) fn report_pose(
    record: &mut NpcRecord,
    report: &ReportedPose,
    turn: &mut TurnContext,
) -> Result<Option<FollowUp>, CommandError> {
    if record.vehicle_seat().is_some() {
        return Err(CommandError::Aboard);
    }
    let accepted = record.hosted_since().ok_or(CommandError::Stale)?..=record.motion.revision();
    if report.revision.is_some_and(|revision| !accepted.contains(&revision)) {
        return Err(CommandError::Stale);
    }
    turn.bodies.apply_host_report(turn.agent, report, turn.now, &turn.static_data.world);
    let places = &turn.static_data.world.places;
    let occupied = record.claims.iter().filter(|held| held.on_point_since.is_some());
    let has_left_point = occupied
        .filter_map(|held| {
            Some(places.get(held.place).points[usize::from(held.grant?.slot)].position)
        })
        .any(|point| point.distance(report.position) > MAX_POINT_DRIFT);
    Ok(if has_left_point { move_off_point(record, report.position, turn) } else { None })
}

/// Notes that the body has been moved to `to`. If a task had it on a scenario point, the follow-up
/// cancels that task.
fn move_off_point(record: &mut NpcRecord, to: Vec3, turn: &mut TurnContext) -> Option<FollowUp> {
    let was_on_point =
        record.claims.iter().any(|held| held.on_point_since.is_some() && held.task.is_some());
    record.edit(turn).claims.leave_kept_points(to, turn);
    was_on_point.then_some(FollowUp::Unseated)
}

/// Puts the body somewhere else at once, and out of any vehicle or building. A walk carries on from
/// there, but crossing a link or being carried fails.
pub fn teleport(
    record: &mut NpcRecord,
    to: Vec3,
    heading: Option<f32>,
    turn: &mut TurnContext,
) -> Option<FollowUp> {
    let was_aboard = record.vehicle_seat().is_some();
    presence::leave_vehicle_seat(record, turn);
    turn.effects_mut().has_teleported = true;
    let left_building = presence::go_outside(record, turn);
    turn.bodies.teleport(turn.agent, to, heading, turn.now, turn.static_data.world.clock.step());
    let failed_task = match record.motion.current().intent {
        Intent::Cross { .. } | Intent::Borne { .. } => {
            motion::end_move(record, MoveEnd::NoPath, turn)
        }
        _ => None,
    };
    // Any answer to the open move request would be about the old position.
    requests::withdraw(record, OpenRequest::is_move, turn);
    match record.hosted_since() {
        Some(_) => announce_hand_over(record, turn),
        None => motion::reissue(record, turn),
    }
    move_off_point(record, to, turn)
        .or(was_aboard.then_some(FollowUp::Unseated))
        .or(failed_task.map(|task| FollowUp::Signal(task, Signal::Moved(MoveEnd::NoPath))))
        .or(left_building)
}

/// Tries to save a move request whose deadline has passed, and returns whether the move goes on.
///
/// If the host is making progress, the request gets a new deadline. If the host has sent no pose at
/// all, the built-in mover takes the body back, unless it is a player's.
pub(crate) fn recover_overdue_move(
    record: &mut NpcRecord,
    id: RequestId,
    turn: &mut TurnContext,
) -> bool {
    let pose = *turn.pose();
    let is_player = record.is_player();
    let is_moving = record.motion.is_moving();
    let Some(request) = requests::edit(record, id, turn).filter(|it| it.is_move() && is_moving)
    else {
        return false;
    };
    let (renewed_at, renewed_position) = request.last_renewal;
    if pose.position.distance(renewed_position) >= MIN_PROGRESS {
        request.renew_deadline(turn);
        return true;
    }
    let is_host_silent = pose.as_of <= renewed_at && !is_player;
    if !is_host_silent {
        return false;
    }
    record.edit_host_bindings(turn).remove_request(id, RequestEnd::TimedOut, turn);
    take_back(record, BodyReturn::HostSilent, turn).is_ok()
}
