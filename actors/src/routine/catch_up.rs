//! Fast-forwards a person's routine over time that was not simulated, block by block, to find where
//! the person is now.

use glam::Vec3;
use townsfolk_messages::routine::Venue;
use townsfolk_world::nav::PathQuery;

use super::{RoutinePlanner, RoutineState};
use crate::blackboard::Situation;

/// The most seconds of the game clock that are replayed: at a clock scale of 1, and at any scale.
/// Earlier time has little effect on where a person ends up.
const MAX_REPLAYED_SECONDS: [f64; 2] = [3.0 * 3600.0, 24.0 * 3600.0];
/// A person who has time to walk this many times the straight distance to a building is assumed to
/// get there, with no route search.
const AMPLE_TIME_FACTOR: f32 = 3.0;

/// Replays the routine of a person who was at `position` at the game time `since`, and returns
/// where it is now. `speed` is its walking speed in metres a second.
pub fn catch_up(
    state: &mut RoutineState,
    now: Situation,
    seed: u64,
    (mut position, since): (Vec3, i64),
    speed: f32,
) -> Vec3 {
    let clock = &now.blackboard.clock;
    let played =
        (MAX_REPLAYED_SECONDS[0] * clock.scale.max(1.0)).min(MAX_REPLAYED_SECONDS[1]) as i64;
    let first = since.max(now.time as i64 - played).max(0) as u64;
    let mut time = first;
    loop {
        let situation = Situation { time, ..now };
        state.update_appointment(situation, seed, position, time == first);
        let end = RoutinePlanner { situation, state, seed }
            .current_block()
            .map_or(now.time + 1, |occurrence| occurrence.until.min(state.departure));
        position = walk(
            state,
            situation,
            position,
            clock.to_simulated_seconds(end.min(now.time) - time) * speed,
        );
        if end > now.time {
            state.update_appointment(now, seed, position, false);
            return position;
        }
        time = end;
    }
}

/// Moves a person up to `metres` along the route to its appointment, and returns where it ends up.
fn walk(state: &mut RoutineState, situation: Situation, from: Vec3, metres: f32) -> Vec3 {
    let Some(to) = situation.agent.and_then(|agent| state.destination(situation.world, agent))
    else {
        return from;
    };
    let is_a_building =
        state.appointment.as_ref().is_some_and(|it| matches!(it.venue, Venue::Building(_)));
    let settings = &situation.world.settings;
    let archetype =
        situation.identity.and_then(|it| settings.archetype.get(it.archetype.as_ref()?));
    let query = PathQuery {
        size: archetype.and_then(|it| settings.body_size(it)),
        from,
        to,
        lateral_offset: 0.0,
        closures: &situation.blackboard.closures,
        may_pass: &|passage| situation.may_pass(passage),
    };
    let is_sure = from == to || is_a_building && from.distance(to) * AMPLE_TIME_FACTOR <= metres;
    match if is_sure {
        Some((to, true))
    } else {
        situation.world.position_along_path(&query, metres)
    } {
        Some((_, true)) => {
            state.arrive();
            to
        }
        Some((position, false)) => {
            state.inside.take_if(|_| position != from);
            position
        }
        None => from,
    }
}
