//! The third layer of driving, the control writer. It turns one point and one speed into the
//! positions of the wheel and the pedals, and knows nothing of roads or traffic.
//!
//! It steers by pure pursuit (Coulter, 1992). `bicycle` predicts the motion that the controls give.

mod bicycle;

use glam::{Vec2, Vec3};
use townsfolk_content::Handling;
use townsfolk_messages::driving::Controls;
use townsfolk_world::math::FastClamp;

use self::bicycle::{GRAVITY, arctangent};
pub use self::bicycle::{preview, roll};
use crate::kinematics::{KinematicState, STANDING};

/// How fast an unhurried driver turns the wheel, in full locks a second.
const STEERING_RATE: f32 = 3.0;
/// How fast an unhurried driver opens the throttle, in full throttles a second.
const THROTTLE_RATE: f32 = 4.0;
/// The skid at which the driver closes the throttle, in radians.
const LOST_GRIP: f32 = 0.5;
/// A driver with at least this haste takes a turn of full lock on the handbrake, above this speed
/// in metres a second.
const HANDBRAKE_TURN: [f32; 2] = [1.4, 12.0];
/// The steepest slope that counts, in metres of rise for each metre ahead. The joints between roads
/// may be steeper for a moment.
pub const STEEPEST_SLOPE: f32 = 0.12;

/// How the layer above wants the vehicle steered.
#[derive(Clone, Copy, Debug)]
pub enum Steering {
    /// Steer for this point.
    Towards(Vec3),
    /// Hold the wheel at this share of full left lock.
    Wheel(f32),
}

/// Works the controls of one vehicle for one step.
pub struct ControlWriter<'a> {
    pub handling: &'a Handling,
    pub kinematics: &'a KinematicState,
    /// The controls of the step before.
    pub last: Controls,
    /// The order's factor on how sharply the controls are moved.
    pub haste: f32,
    /// The length of the step, in seconds.
    pub seconds: f32,
    /// The metres of rise for each metre ahead.
    pub slope: f32,
    /// The radians between where the vehicle points and where it goes. Only a game's physics has
    /// any.
    pub slip: f32,
}

/// Returns controls with each figure clamped to its range.
#[inline]
pub fn controls(steering: f32, throttle: f32, brake: f32, handbrake: bool) -> Controls {
    let mut controls = Controls::default();
    controls.steering = steering.between(-1.0, 1.0);
    controls.throttle = throttle.between(-1.0, 1.0);
    controls.brake = brake.between(0.0, 1.0);
    controls.handbrake = handbrake;
    controls
}

impl ControlWriter<'_> {
    /// Returns the controls that give the vehicle `speed` at the end of the step. A negative speed
    /// reverses.
    #[inline(always)]
    pub fn write(&self, steering: Steering, speed: f32) -> Controls {
        let Self { handling, last, haste, seconds, .. } = *self;
        let own = self.kinematics.speed;
        let must_stand = speed == 0.0 && own.abs() < STANDING || own * speed.signum() < -STANDING;
        // The game may move a model that lacks what driving needs.
        if must_stand
            || handling.acceleration * handling.braking * handling.steering * handling.wheelbase
                <= 0.0
        {
            return controls(last.steering, 0.0, 1.0, false);
        }
        let (wanted, skid) = match steering {
            Steering::Towards(point) => self.pursue(point),
            Steering::Wheel(lock) => (lock, 0.0),
        };
        let turn = match steering {
            Steering::Towards(_) => STEERING_RATE * haste * seconds,
            Steering::Wheel(_) => 2.0,
        };
        let way = speed.signum();
        let needed = way * ((speed - own) / seconds + self.slope * GRAVITY);
        let opened = (way * last.throttle).at_least(0.0) + THROTTLE_RATE * haste * seconds;
        let grip = (1.0 - skid * (1.0 / LOST_GRIP)).at_least(0.0);
        let throttle = (needed / handling.acceleration).between(0.0, opened) * grip;
        let handbrake =
            haste >= HANDBRAKE_TURN[0] && own > HANDBRAKE_TURN[1] && wanted.abs() >= 1.0;
        let wheel = wanted.between(last.steering - turn, last.steering + turn);
        controls(wheel, way * throttle, -needed / handling.braking, handbrake)
    }

    /// Returns the share of full left lock that leads to a point, and the radians by which the
    /// tyres skid.
    #[inline(always)]
    fn pursue(&self, point: Vec3) -> (f32, f32) {
        let KinematicState { position, facing, .. } = *self.kinematics;
        let full_lock = self.handling.steering.to_radians();
        // Real wheels turn a vehicle about its rear axle, so its centre moves to the inside of
        // where it points. That part of the slip is no skid, and ignoring it would cut every
        // corner.
        let (course, skid) = if self.slip > 0.0 {
            let inward = ((self.last.steering * full_lock).tan() / 2.0)
                .atan()
                .between(-self.slip, self.slip);
            (Vec2::from_angle(inward).rotate(facing), self.slip - inward.abs())
        } else {
            (facing, 0.0)
        };
        let apart = (point - position).truncate();
        let curvature = 2.0 * course.perp_dot(apart) / apart.length_squared().at_least(0.25);
        let lock = match apart.dot(facing) < 0.0 {
            true => curvature.signum(),
            false => arctangent(curvature * self.handling.wheelbase) / full_lock,
        };
        (lock, skid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_driver_in_haste_takes_a_fast_sharp_turn_on_the_handbrake() {
        let mut handling = Handling::default();
        handling.acceleration = 3.0;
        handling.braking = 8.0;
        handling.steering = 35.0;
        handling.wheelbase = 2.7;
        let is_pulled = |haste: f32, speed: f32, point: Vec3| {
            let kinematics =
                KinematicState { speed, ..KinematicState::at_rest(Vec3::ZERO, Vec2::X) };
            let writer = ControlWriter {
                handling: &handling,
                kinematics: &kinematics,
                last: Controls::default(),
                haste,
                seconds: 0.1,
                slope: 0.0,
                slip: 0.0,
            };
            writer.write(Steering::Towards(point), speed).handbrake
        };
        let sharp = Vec3::new(1.0, 3.0, 0.0);
        assert!(is_pulled(1.5, 15.0, sharp));
        assert!(!is_pulled(1.0, 15.0, sharp));
        assert!(!is_pulled(1.5, 5.0, sharp));
        assert!(!is_pulled(1.5, 15.0, Vec3::new(20.0, 1.0, 0.0)));
    }
}
