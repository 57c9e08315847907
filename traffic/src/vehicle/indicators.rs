//! Decides which way a vehicle indicates.

use townsfolk_content::{Side, Turn};
use townsfolk_messages::driving::{Indicator, RouteState};

use crate::{kinematics::Ego, path::Path, shared::Surroundings};

/// A driver indicates from this many metres before a turn.
const BEFORE_A_TURN: f32 = 30.0;
/// A driver indicates a move to one side of more than this many metres.
const SIDEWAYS: f32 = 0.6;

/// Returns the indicator of a vehicle on the lanes: for a move to one side, or else for its next turn.
pub fn on_path(path: &Path, ego: &Ego, around: &Surroundings) -> Indicator {
    let to_the_right = path.lateral.final_offset() - path.lateral.offset_at(path.odometer());
    if to_the_right.abs() > SIDEWAYS {
        return if to_the_right > 0.0 { Indicator::Right } else { Indicator::Left };
    }
    let near = path.ahead(around.edges).take_while(|it| it.1 < ego.length + BEFORE_A_TURN);
    let connectors = near.map(|it| &around.edges[it.0]).filter(|it| it.is_connector);
    let mut turns = connectors.map(|it| around.world.roads.connector(it.lane as usize).turn);
    match turns.find(|&turn| turn != Turn::Straight) {
        Some(Turn::Left) => Indicator::Left,
        Some(Turn::Right) => Indicator::Right,
        Some(_) => towards_kerb(false, around),
        None => Indicator::Off,
    }
}

/// Returns the indicator of a vehicle that is pulling in or out, if it is.
pub fn at_the_kerb(route: RouteState, around: &Surroundings) -> Option<Indicator> {
    matches!(route, RouteState::PullIn | RouteState::WaitBeforeMovingAgain)
        .then(|| towards_kerb(route == RouteState::PullIn, around))
}

fn towards_kerb(is_towards: bool, around: &Surroundings) -> Indicator {
    let is_kerb_on_the_left = around.world.settings.world.drive_on == Side::Left;
    if is_towards == is_kerb_on_the_left { Indicator::Left } else { Indicator::Right }
}
