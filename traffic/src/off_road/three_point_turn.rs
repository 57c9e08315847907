//! The three-point turn: legs at full lock, forwards and backwards by turns, until the vehicle
//! points the right way.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{kinematics::Ego, shared::Surroundings};

/// The speed of a leg, in metres a second.
pub const SHUNTING_SPEED: f32 = 1.5;
/// A vehicle has turned enough when it points within this many radians of where it should.
const TURNED_WITHIN: f32 = 0.5;
/// After this many legs, a vehicle may use the pavement.
const LEGS_ON_THE_ROAD: u8 = 7;
/// The shortest and the longest that a leg lasts, in seconds.
const LEG_TIME: [f32; 2] = [0.8, 4.0];
/// A vehicle that cannot move at full lock tries with its wheels straight, between these seconds of
/// a leg.
const STRAIGHT_TIME: [f32; 2] = [0.6, 2.0];

/// A turn that is under way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ThreePointTurn {
    /// The direction in which the vehicle is to point.
    pub towards: Vec2,
    /// 1 for a turn to the left, and -1 for one to the right.
    side: f32,
    is_reverse: bool,
    /// How long the present leg has lasted, in seconds.
    seconds: f32,
    /// Whether the vehicle could not begin this leg at full lock.
    is_hemmed_in: bool,
}

impl ThreePointTurn {
    /// Begins a turn. One that goes right round turns away from the kerb.
    pub fn begin(towards: Vec2, is_reverse: bool, ego: &Ego, around: &Surroundings) -> Self {
        let angle = ego.kinematics.facing.angle_to(towards);
        let side = if angle.abs() > 2.8 { around.kerb_side() } else { angle.signum() };
        Self { towards, side, is_reverse, seconds: 0.0, is_hemmed_in: false }
    }

    /// Returns the share of full left lock and the speed, or `None` once the vehicle has turned. It
    /// adds to `legs` whenever it begins another.
    pub fn steer(&mut self, legs: &mut u8, ego: &Ego, around: &Surroundings) -> Option<(f32, f32)> {
        let body = ego.outline();
        let way = if self.is_reverse { -1.0 } else { 1.0 };
        let has_turned = body.facing.angle_to(self.towards).abs() < TURNED_WITHIN;
        let is_paved = |point: Vec3| around.world.roads.lanes_under(point, 0.3).next().is_some();
        let is_at_kerb = || {
            !has_turned
                && is_paved(body.middle)
                && !is_paved(body.point(way * 0.8 * body.half.x, 0.0))
        };
        self.seconds += ego.seconds;
        let is_leg_over = self.seconds > LEG_TIME[1]
            || self.seconds > LEG_TIME[0]
                && (ego.speed.abs() < 0.05 && self.seconds > 1.5 * LEG_TIME[0]
                    || *legs < LEGS_ON_THE_ROAD && is_at_kerb());
        // A vehicle that is backing away from something goes some way, even if it points the right
        // way.
        if has_turned && (!self.is_reverse || self.seconds > LEG_TIME[1] / 2.0 || is_leg_over) {
            return None;
        }
        if is_leg_over {
            *self =
                Self { is_reverse: !self.is_reverse, seconds: 0.0, is_hemmed_in: false, ..*self };
            *legs = legs.saturating_add(1);
        }
        // At full lock a corner swings out, which a neighbour close alongside leaves no room for.
        let is_early = (STRAIGHT_TIME[0]..STRAIGHT_TIME[1]).contains(&self.seconds);
        self.is_hemmed_in = is_early && (self.is_hemmed_in || ego.speed == 0.0);
        let lock = if self.is_hemmed_in { 0.0 } else { self.side * way };
        Some((lock, SHUNTING_SPEED * way))
    }
}
