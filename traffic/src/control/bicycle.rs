//! The kinematic bicycle model, which says what motion a vehicle's controls come to.

use glam::Vec2;
use townsfolk_content::Handling;
use townsfolk_messages::driving::{Controls, Preview};
use townsfolk_world::{math::FastClamp, outline::VehicleOutline};

/// The acceleration of gravity, in metres a second squared.
pub const GRAVITY: f32 = 9.81;
/// The share of full braking that the handbrake gives.
const HANDBRAKE: f32 = 0.5;

/// Predicts one step of `seconds` from a speed, on a slope. It moves nothing.
#[inline]
pub fn preview(
    last: Preview,
    controls: Controls,
    speed: f32,
    handling: &Handling,
    slope: f32,
    seconds: f32,
) -> Preview {
    let top_speed = handling.top_speed_kmh * (1.0 / 3.6);
    let driven = speed + (controls.throttle * handling.acceleration - slope * GRAVITY) * seconds;
    let brake = controls.brake + if controls.handbrake { HANDBRAKE } else { 0.0 };
    let left = (driven.abs() - brake * handling.braking * seconds).at_least(0.0);
    let mut next = last;
    next.speed = left.at_most(top_speed).copysign(driven) + 0.0;
    next.distance = next.speed * seconds;
    next.steering_angle = controls.steering * handling.steering.to_radians();
    next.updates += 1;
    next
}

/// Returns where a body is after its rear axle has rolled so many metres, with its front wheels at
/// this angle to the left.
pub fn roll(
    body: VehicleOutline,
    metres: f32,
    steering_angle: f32,
    wheelbase: f32,
) -> VehicleOutline {
    let turn = metres / wheelbase * tangent(steering_angle);
    let facing = (body.facing + body.facing.perp() * turn).normalize_or(body.facing);
    let course: Vec2 = (body.facing + facing) / 2.0;
    let moved = course * metres + (facing - body.facing) * wheelbase / 2.0;
    VehicleOutline { middle: body.middle + moved.extend(0.0), facing, ..body }
}

/// A Padé approximant of the tangent, which is within a thousandth up to 80°.
fn tangent(radians: f32) -> f32 {
    let square = radians * radians;
    radians * (945.0 - square * (105.0 - square)) / (945.0 - square * (420.0 - 15.0 * square))
}

/// A Padé approximant of the arctangent, which is within a thousandth up to 45°. It is 1.4% too
/// large at 63°, the sharpest angle that a lane asks for, and keeps rising from there.
#[inline]
pub fn arctangent(ratio: f32) -> f32 {
    let square = ratio * ratio;
    ratio * (945.0 + square * (735.0 + 64.0 * square))
        / (945.0 + square * (1050.0 + 225.0 * square))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximants_agree_with_the_library() {
        for angle in (-45..=45).map(|degrees| (degrees as f32).to_radians()) {
            assert!((tangent(angle) - angle.tan()).abs() < 1e-3, "{angle}");
            assert!((arctangent(angle.tan()) - angle).abs() < 1e-3, "{angle}");
        }
        assert!((0..1000).map(|it| arctangent(it as f32 / 10.0)).is_sorted());
    }
}
