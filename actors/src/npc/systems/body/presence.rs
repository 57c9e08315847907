//! Gets an NPC into and out of vehicle seats, and out of buildings.
//!
//! A vehicle seat is in the record, so whichever task runs next finds the NPC in it. A task that
//! needs the NPC on foot gets that once the vehicle has stopped.

use townsfolk_messages::{
    AgentId,
    channel::Origin,
    claim::{ClaimEnd, ClaimId, Occupy, Release, Revoke},
    driving::StopReason,
    intent::Intent,
    motion::{MotionIntent, Posture},
    vehicle::LetMeOut,
};

use crate::{
    claims::HeldClaim,
    npc::{FollowUp, NpcRecord},
    turn::TurnContext,
};

/// Has an NPC that is inside a building count as outside. If it has an appointment, the follow-up
/// makes its routine start again from there.
pub fn go_outside(record: &mut NpcRecord, turn: &mut TurnContext) -> Option<FollowUp> {
    record.routine.as_ref()?.inside.as_ref()?;
    record.edit_routine(turn).inside = None;
    record.appointment().map(|_| FollowUp::Rescheduled)
}

/// Puts the NPC in a vehicle seat that it has been granted, and out of any other. Returns false if
/// it has no such grant.
pub(crate) fn take_vehicle_seat(
    record: &mut NpcRecord,
    claim: ClaimId,
    turn: &mut TurnContext,
) -> bool {
    let Some((vehicle, grant)) = record.claims.seat_grant(claim) else { return false };
    leave_vehicle_seat(record, turn);
    go_outside(record, turn);
    record.edit(turn).claims.occupy_vehicle_seat(claim);
    turn.send(vehicle, Occupy { grant });
    true
}

/// Releases the vehicle seat that the NPC is in, if any.
pub(crate) fn leave_vehicle_seat(record: &mut NpcRecord, turn: &mut TurnContext) {
    let Some(index) = record.claims.iter().position(HeldClaim::is_vehicle_seat) else { return };
    let seat = record.edit(turn).claims.remove(index);
    if let Some(grant) = seat.grant {
        turn.send(seat.owner, Release { grant, reason: ClaimEnd::Released });
    }
}

/// Gives up the NPC's vehicle seat, if that is the grant which the turn's sender has revoked. The
/// region calls this when the NPC cannot handle the revocation itself.
pub fn give_up_revoked_vehicle_seat(
    record: &mut NpcRecord,
    revoke: Revoke,
    turn: &mut TurnContext,
) {
    let Revoke { grant, has_ended, .. } = revoke;
    let is_revoked_seat = |held: &HeldClaim| {
        held.is_vehicle_seat() && held.owner == turn.sender && held.grant == Some(grant)
    };
    let Some(index) = record.claims.iter().position(is_revoked_seat) else { return };
    record.edit(turn).claims.remove(index);
    if !has_ended {
        turn.send(turn.sender, Release { grant, reason: ClaimEnd::Revoked });
    }
}

/// Whether an intent cannot be followed from a vehicle seat.
pub(crate) fn must_be_on_foot(motion: &MotionIntent) -> bool {
    !matches!(motion.intent, Intent::Stand { .. })
        || matches!(motion.posture, Posture::HandsUp | Posture::Lying)
}

/// Whether a vehicle's actor has failed, and so opens no door.
pub(crate) fn is_recovering(vehicle: AgentId, turn: &TurnContext) -> bool {
    let stop = turn.fleet().get(vehicle).and_then(|it| it.drive_command.temporary_stop);
    stop == Some(StopReason::Recovering)
}

/// Asks the NPC's vehicle to stop and open the door, if an intent needs the NPC on foot. A physical reaction
/// does not wait for that. Returns whether the NPC is now on foot.
pub(super) fn leave_vehicle_for(
    record: &mut NpcRecord,
    motion: &MotionIntent,
    turn: &mut TurnContext,
) -> bool {
    let Some(seat) = record.vehicle_seat() else { return true };
    let can_leave = motion.rank.origin == Origin::Physical
        || turn
            .fleet()
            .get(seat.vehicle)
            .is_none_or(|it| it.is_at_rest && is_recovering(it.id, turn));
    match (must_be_on_foot(motion), can_leave) {
        (true, true) => leave_vehicle_seat(record, turn),
        (true, false) => turn.send(seat.vehicle, LetMeOut),
        (false, _) => {}
    }
    record.vehicle_seat().is_none()
}
