//! Grants, renews, expires and ends the lease by which a mission controls an NPC.
//!
//! The lease is in the record, so it outlasts a failure and an unload.

use townsfolk_messages::{agent_command::LeaseTerms, event::EventData, reason::LeaseEnd};

use crate::{
    npc::{CommandError, FollowUp, MissionLease, NpcRecord, follow_up::EndedLease},
    turn::TurnContext,
};

/// Checks who a command is from. While there is a lease, only its mission may command the NPC.
/// While there is none, no mission may.
pub fn authorise(record: &NpcRecord, mission: Option<&str>) -> Result<(), CommandError> {
    let holder = record.lease().map(|lease| &*lease.terms.mission);
    match mission {
        _ if mission == holder => Ok(()),
        None => Err(CommandError::Controlled),
        Some(_) => Err(CommandError::NotInControl),
    }
}

/// Gives the lease to a mission. If that mission already holds it, only the terms change. To take
/// it from another mission needs a higher priority.
pub fn take(
    record: &mut NpcRecord,
    terms: &LeaseTerms,
    turn: &mut TurnContext,
) -> Result<Option<FollowUp>, CommandError> {
    let before = record.lease().cloned();
    let rival = before.as_ref().map(|lease| &lease.terms).filter(|it| it.mission != terms.mission);
    if let Some(rival) = rival {
        if rival.priority >= terms.priority {
            return Err(CommandError::Outranked);
        }
        turn.emit_event(EventData::ControlEnded {
            mission: rival.mission.clone(),
            reason: LeaseEnd::Preempted,
        });
    }
    let is_first = before.is_none();
    let follow_up = (is_first || rival.is_some()).then_some(FollowUp::LeaseTaken { is_first });
    let was_keeping_points = before.as_ref().is_some_and(|lease| lease.terms.keeps_seat);
    record.edit_host_bindings(turn).lease = Some(MissionLease {
        terms: terms.clone(),
        until: turn.tick_after(terms.seconds),
        parked_task: before.and_then(|lease| lease.parked_task),
    });
    if !terms.keeps_seat {
        record.claims.stop_keeping_points(turn);
    } else if !was_keeping_points {
        record.claims.keep_points_for_mission(turn);
    }
    Ok(follow_up)
}

/// Has the lease last for `seconds` from now, or by default for as long as its terms say.
pub fn renew(record: &mut NpcRecord, seconds: Option<f32>, turn: &mut TurnContext) {
    if let Some(lease) = &mut record.edit_host_bindings(turn).lease {
        lease.until = turn.tick_after(seconds.unwrap_or(lease.terms.seconds));
    }
}

/// Ends the lease because its mission has not renewed it in time. The caller has found it due.
pub fn expire(record: &mut NpcRecord, turn: &mut TurnContext) -> Option<FollowUp> {
    end(record, LeaseEnd::Expired, turn)
}

/// Ends the lease, if there is one, and tells the host.
pub fn end(record: &mut NpcRecord, reason: LeaseEnd, turn: &mut TurnContext) -> Option<FollowUp> {
    record.lease()?;
    let MissionLease { terms, parked_task, .. } = record.edit_host_bindings(turn).lease.take()?;
    turn.emit_event(EventData::ControlEnded { mission: terms.mission, reason });
    Some(FollowUp::LeaseEnded(EndedLease { reason, parked_task }))
}
