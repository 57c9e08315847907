//! Turns the speed that a vehicle has planned into controls, and the controls into motion.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Tick,
    driving::{AvoidanceState, Controls, Manoeuvre, RouteState},
    vehicle::DriveGoal,
};
use townsfolk_world::math::FastClamp;

use super::VehicleRecord;
use crate::{
    control::{self, ControlWriter, STEEPEST_SLOPE, Steering},
    kinematics::DrivingStyle,
    path::Path,
    shared::Surroundings,
};

/// The metres ahead of its centre that a vehicle steers for: at a stand, and for each metre a
/// second.
const LOOK_AHEAD: [f32; 2] = [2.5, 0.3];

/// The motion that a vehicle has planned.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// The speed to reach, in metres a second.
    pub(super) speed: f32,
    /// The most metres that a vehicle on the lanes may go until then.
    pub(super) room: f32,
    /// How a vehicle off the lanes is steered.
    pub(super) steering: Option<Steering>,
    /// The ticks in which the speed is reached.
    pub(super) ticks: u16,
    /// Whether the vehicle is moved at each of those ticks, and not once for them all.
    pub(super) is_tick_by_tick: bool,
    pub(super) asks_for_lane_change: bool,
}

impl Motion {
    /// Returns the motion of a vehicle that keeps its speed for one tick.
    pub(crate) fn coasting(speed: f32) -> Self {
        Self { speed, room: f32::MAX, ticks: 1, ..Self::default() }
    }

    #[inline]
    pub(crate) fn asks_for_lane_change(&self) -> bool {
        self.asks_for_lane_change
    }

    /// Writes a vehicle's controls for this motion, and the preview of what they come to.
    #[inline]
    pub(super) fn write_controls(
        &self,
        steering: Steering,
        manoeuvre: Option<Controls>,
        record: &mut VehicleRecord,
        style: &DrivingStyle,
        step: f32,
    ) {
        let VehicleRecord { kinematics, status, is_hosted, .. } = record;
        let moved = kinematics.position - kinematics.before.0;
        let is_moving = moved.truncate().length_squared() > 1e-4 && kinematics.speed > 0.0;
        let slope = match is_moving && moved.z != 0.0 {
            true => (moved.z / moved.truncate().length()).between(-STEEPEST_SLOPE, STEEPEST_SLOPE),
            false => 0.0,
        };
        let is_sliding = *is_hosted && is_moving && kinematics.speed > 2.0;
        let slip =
            if is_sliding { kinematics.facing.angle_to(moved.truncate()).abs() } else { 0.0 };
        let seconds = f32::from(self.ticks) * step;
        let handling = &style.handling;
        let last = status.controls;
        let writer =
            ControlWriter { handling, kinematics, last, haste: style.haste, seconds, slope, slip };
        status.controls = manoeuvre.unwrap_or_else(|| writer.write(steering, self.speed));
        status.preview = control::preview(
            status.preview,
            status.controls,
            kinematics.speed,
            handling,
            slope,
            seconds,
        );
    }
}

/// Returns how a vehicle at this speed is steered along its path.
#[inline]
pub fn steer_along(
    path: &mut Path,
    speed: f32,
    style: &DrivingStyle,
    around: &Surroundings,
) -> Steering {
    let metres = LOOK_AHEAD[0].at_least(style.handling.wheelbase) + LOOK_AHEAD[1] * speed;
    Steering::Towards(path.steering_target(style.handling.length / 2.0 + metres, around.edges))
}

/// Returns the controls of a timed manoeuvre, which bypasses the layers.
#[inline(never)]
pub fn controls_of_manoeuvre(record: &mut VehicleRecord, now: Tick) -> Option<Controls> {
    let DriveGoal::Manoeuvre(manoeuvre, _) = record.goal(now) else { return None };
    let status = &mut record.status;
    match manoeuvre {
        Manoeuvre::Brake => {
            status.avoidance = AvoidanceState::TemporarilyBrake;
            Some(control::controls(status.controls.steering, 0.0, 1.0, false))
        }
        Manoeuvre::Burnout => {
            status.route = RouteState::Burnout;
            Some(control::controls(0.0, 1.0, 1.0, true))
        }
        Manoeuvre::Rev => {
            status.route = RouteState::RevEngine;
            Some(control::controls(0.0, 0.5, 0.0, true))
        }
        _ => None,
    }
}

/// What a driver on the lanes does over the next few ticks, unless something calls for its
/// attention: it holds the pedals, and turns the wheel evenly. In traffic simulation, that time is
/// known as the action step length.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Action {
    /// The speed to reach, in metres a second.
    speed: f32,
    /// The position of the wheel to reach.
    steering: f32,
    /// The most metres that the vehicle may still go.
    room: f32,
    /// The ticks that are left.
    ticks: u16,
}

impl Action {
    /// Begins the action that a vehicle's new controls come to. `wheel` is where the wheel was.
    #[inline]
    pub fn begin(motion: &Motion, wheel: f32, record: &mut VehicleRecord) -> Self {
        let steering = std::mem::replace(&mut record.status.controls.steering, wheel);
        Self {
            speed: record.status.preview.speed,
            steering,
            room: motion.room,
            ticks: motion.ticks,
        }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.ticks == 0
    }

    /// Moves a vehicle along its path for so many of the ticks that are left.
    #[inline(always)]
    pub fn advance(
        &mut self,
        ticks: u16,
        record: &mut VehicleRecord,
        path: &mut Path,
        style: &DrivingStyle,
        around: &Surroundings,
    ) {
        let VehicleRecord { kinematics, status, .. } = record;
        let rest = f32::from(self.ticks - ticks) / f32::from(self.ticks);
        let seconds = f32::from(ticks) * around.step;
        self.ticks -= ticks;
        status.controls.steering =
            self.steering + (status.controls.steering - self.steering) * rest;
        let preview = &mut status.preview;
        preview.steering_angle = status.controls.steering * style.handling.steering.to_radians();
        preview.speed = self.speed + (kinematics.speed - self.speed) * rest;
        preview.distance = preview.speed * seconds;
        let metres = preview.distance.at_most(self.room).at_least(0.0);
        self.room -= metres;
        kinematics.begin_step(around.now, ticks);
        kinematics.speed =
            if metres == preview.distance { preview.speed } else { metres / seconds };
        if metres > 0.0 {
            path.advance(metres);
            (kinematics.position, kinematics.facing) = path.pose(style, around.edges);
        }
    }
}
