//! Where a member of a group walks, beside or behind its leader.

use glam::Vec3;
use townsfolk_actors::task::TaskContext;

/// The seconds of the leader's walk by which a member aims ahead of its place.
const LEAD_SECONDS: f32 = 1.5;
/// A place counts as free if this share of the way to it is walkable.
const ENOUGH_ROOM: f32 = 0.6;
/// The distance between two rows, as a multiple of that between two people in a row.
const ROW_SPACING: f32 = 1.5;

/// A member's place in its group at this moment.
pub struct GroupPlace {
    /// Where the member should be now.
    pub position: Vec3,
    /// The point to walk towards, which is ahead of that.
    pub aim: Vec3,
}

/// Finds the place with a number, from 1, in the group of a leader who is at `leader` with this `velocity`.
/// Three walk in a row: the leader, one on its left and one on its right. Someone who finds no room beside the
/// leader, or only a lane, falls in behind.
pub fn place_in_group(
    number: u8,
    [leader, velocity]: [Vec3; 2],
    spacing: f32,
    context: &mut TaskContext,
) -> GroupPlace {
    let here = context.body().position();
    let ways = context.ways();
    let forward = velocity.with_z(0.0).normalize_or_zero();
    let behind =
        |rows: u8| ways.ahead_of(leader, -forward, f32::from(rows) * ROW_SPACING * spacing);
    let middle = behind(number / 3);
    let side = forward.truncate().perp().extend(0.0) * [0.0, 1.0, -1.0][usize::from(number % 3)];
    let beside = middle + side * spacing;
    let has_room = ways.ahead_of(middle, side, spacing).distance(middle) >= ENOUGH_ROOM * spacing
        && (!ways.is_a_lane_at(beside) || ways.is_a_lane_at(middle));
    let in_file = behind(number / 3 + number % 3);
    let (position, start) = match has_room {
        // Two who must change sides do so one behind the other, or they would block each other.
        true if (here - middle).dot(side) < 0.0 => (in_file, ways.ahead_of(in_file, side, spacing)),
        true => (beside, ways.ahead_of(middle, side, spacing)),
        false => (in_file, in_file),
    };
    let lead = velocity.length() * LEAD_SECONDS;
    let aim = ways.ahead_of(start, forward, lead);
    // Where the ground beside the leader ends, the member goes where the leader does.
    let is_cut_short = aim.distance(start) < ENOUGH_ROOM * lead;
    GroupPlace {
        position,
        aim: if is_cut_short { ways.ahead_of(leader, forward, lead / 2.0) } else { aim },
    }
}
