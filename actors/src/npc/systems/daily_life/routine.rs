//! Keeps an NPC's appointment in step with its routine, whether the NPC is loaded or not.
//!
//! The planning itself is in [`crate::routine`]. This module runs it on the record, and tells the
//! host what has changed.

use glam::Vec3;
use townsfolk_messages::{
    Random,
    event::EventData,
    intent::Gait,
    routine::{Appointment, TravelMode},
};

use super::overrides;
use crate::{
    blackboard::Situation,
    npc::{FollowUp, NpcRecord, systems::presence},
    routine::{RoutinePlanner, RoutineState, catch_up},
    task::RoutineTuning,
    turn::TurnContext,
};

/// An unloaded NPC that is this close to its destination, in metres, has arrived.
const ARRIVAL_RADIUS: f32 = 3.0;

/// Updates the appointment and ends expired overrides, if that is due or `is_urgent` is set. In any
/// case it sets the routine's alarm. Returns a follow-up if the NPC must set off somewhere else.
pub fn replan_if_due(
    record: &mut NpcRecord,
    is_urgent: bool,
    turn: &mut TurnContext,
) -> Option<FollowUp> {
    let time = turn.blackboard.clock.time(turn.now);
    let mut has_changed = false;
    if is_urgent || record.routine.as_ref()?.is_replan_due(time) {
        overrides::end_expired(record, time, turn);
        replan(record, turn, |state, situation, seed, here| {
            has_changed = state.update_appointment(situation, seed, here, is_urgent)
        });
    }
    record.edit_routine(turn).set_alarm(&turn.blackboard.clock, turn.now);
    has_changed.then_some(FollowUp::Rescheduled)
}

/// Gives up the appointment's venue for the next best one, or for a fallback if there is none.
pub fn try_next_venue(record: &mut NpcRecord, turn: &mut TurnContext) {
    search_venue(record, turn, |old, _| (old.venues_tried.saturating_add(1), old.search_origin));
}

/// Searches for the best venue again, from where the NPC now stands.
pub(crate) fn search_from_here(record: &mut NpcRecord, turn: &mut TurnContext) {
    search_venue(record, turn, |_, here| (0, here));
}

/// Searches for another venue for the appointment. `start` is given the appointment and the NPC's
/// position, and returns how many of the best venues to skip and where to search from. If the
/// appointment's block is over, the next block is taken up instead.
fn search_venue(
    record: &mut NpcRecord,
    turn: &mut TurnContext,
    start: impl FnOnce(&Appointment, Vec3) -> (u8, Vec3),
) {
    replan(record, turn, |state, situation, seed, here| {
        let planner = RoutinePlanner { situation, state, seed };
        let Some((block, old)) = planner.current_block().zip(state.appointment.as_ref()) else {
            return;
        };
        let (skipped, origin) = start(old, here);
        state.appointment = Some(match old.block_stamp == block.stamp {
            true => {
                planner.make_appointment(&block, old.redraws, (old.fallback_level, skipped), origin)
            }
            false => planner.make_appointment(&block, 0, (0, 0), here),
        });
    });
}

/// Lets `plan` change the routine state, given the situation, the town's seed and the NPC's
/// position. The host is then told of any new block or appointment, unless the NPC is dead.
fn replan(
    record: &mut NpcRecord,
    turn: &mut TurnContext,
    plan: impl FnOnce(&mut RoutineState, Situation, u64, Vec3),
) {
    let identity = record.identity.clone();
    let is_dead = record.vitals.is_dead();
    let state = record.edit_routine(turn);
    let old_appointment = state.appointment.clone();
    let old_block = state.block_stamp;
    let situation = turn.situation(identity.as_deref());
    let seed = turn.static_data.seed;
    plan(state, situation, seed, turn.position());
    if is_dead {
        return;
    }
    let new_block = (state.block_stamp != old_block)
        .then(|| RoutinePlanner { situation, state, seed }.current_block())
        .flatten();
    let block_began = new_block.map(|current| EventData::BlockBegan {
        routine: current.routine.clone(),
        block: current.block.map(|block| block.id.clone()),
    });
    if let Some(event) = block_began {
        turn.emit_event(event);
    }
    if let Some(new) = &state.appointment
        && old_appointment.is_none_or(|old| {
            old.block_stamp != new.block_stamp
                || old.activity != new.activity
                || old.venue != new.venue
        })
    {
        turn.emit_event(EventData::Activity(Box::new(new.clone())));
    }
}

/// Plays the NPC's routine forward from the game time `since` to now, after the host has skipped
/// time. Returns the position that the NPC has reached.
pub fn skip_time(record: &mut NpcRecord, since: u64, turn: &mut TurnContext) -> Vec3 {
    if record.routine.is_none() {
        return turn.position();
    }
    presence::leave_vehicle_seat(record, turn);
    record.edit_routine(turn).travel = None;
    let mut position = turn.position();
    let speed = turn.bodies.speed(turn.agent, Gait::Walk, &turn.static_data.world);
    overrides::end_expired(record, turn.blackboard.clock.time(turn.now), turn);
    replan(record, turn, |state, situation, seed, here| {
        position = catch_up(state, situation, seed, (here, since as i64), speed)
    });
    record.edit_routine(turn).set_alarm(&turn.blackboard.clock, turn.now);
    position
}

/// Returns where an unloaded NPC has yet to walk to. If it is already there, it arrives instead,
/// which takes it inside if the venue is a building.
pub fn unloaded_destination(record: &mut NpcRecord, turn: &mut TurnContext) -> Option<Vec3> {
    let state = record.routine.as_ref().filter(|_| record.is_autonomous())?;
    let destination = state.destination(&turn.static_data.world, turn.agent)?;
    if destination.distance(turn.position()) > ARRIVAL_RADIUS {
        return Some(destination);
    }
    record.edit_routine(turn).arrive();
    note_arrival(record, turn);
    None
}

/// Sends an unloaded NPC off to `to`. Returns its speed in metres a second, unless it walks.
pub fn set_off_unloaded(record: &mut NpcRecord, to: Vec3, turn: &mut TurnContext) -> Option<f32> {
    presence::go_outside(record, turn);
    let mode = usual_mode(record, to, turn);
    note_travel(record, mode, turn);
    let speeds = &turn.static_data.tuning::<RoutineTuning>()?.unloaded_speeds;
    match mode {
        TravelMode::Car => Some(speeds.car),
        TravelMode::Bus => Some(speeds.bus),
        _ => None,
    }
}

/// Decides how the NPC travels to `to`. Each NPC always draws the same habit: to drive, to ride or to walk.
pub(crate) fn usual_mode(record: &NpcRecord, to: Vec3, turn: &TurnContext) -> TravelMode {
    let Some(tuning) = turn.static_data.tuning::<RoutineTuning>() else { return TravelMode::Foot };
    let has_a_home = record.routine.as_ref().is_some_and(|it| it.current_home().is_some());
    if !has_a_home || turn.fleet().is_empty() {
        return TravelMode::Foot;
    }
    let here = turn.position();
    let distance = here.distance(to);
    let habit = Random::keyed([turn.agent.to_bits()]).between(0.0, 1.0);
    let has_a_line = || {
        let lines = &turn.static_data.bus_lines;
        lines.journey([here, to], tuning.ride_walk * distance, turn.world_situation()).is_some()
    };
    // Someone who set off by car while unloaded drives on, as long as there is a bay to make for.
    let is_driving = record.routine.as_ref().is_some_and(|it| it.travel == Some(TravelMode::Car));
    let parking_radius = turn.static_data.world.settings.traffic.parking_radius;
    match habit < tuning.drives {
        true if distance > tuning.drive_beyond || is_driving && distance > parking_radius => {
            TravelMode::Car
        }
        false
            if habit < tuning.drives + tuning.rides
                && distance > tuning.ride_beyond
                && has_a_line() =>
        {
            TravelMode::Bus
        }
        _ => TravelMode::Foot,
    }
}

pub(crate) fn note_travel(record: &mut NpcRecord, mode: TravelMode, turn: &mut TurnContext) {
    if record.routine.as_ref().is_some_and(|it| it.travel < Some(mode)) {
        record.edit_routine(turn).travel = Some(mode);
    }
}

/// Tells the host how the NPC has come to its venue, if it has travelled.
pub(crate) fn note_arrival(record: &mut NpcRecord, turn: &mut TurnContext) {
    if let Some(mode) = record.routine.as_ref().and_then(|it| it.travel) {
        record.edit_routine(turn).travel = None;
        turn.emit_event(EventData::Travelled(mode));
    }
}
