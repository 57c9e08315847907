//! Parallel parking, and pulling out again.
//!
//! Every move is a *leg*, forwards or backwards, in which one feedback law steers the rear axle on
//! to a line along an S-curve. A leg ends with a stop. The same law is simulated beforehand, to
//! choose a bay and to find the lanes that the vehicle will swing into.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::Handling;
use townsfolk_world::outline::VehicleOutline;

use crate::{
    control,
    kinematics::Ego,
    network::{BAY_LENGTH, Bay},
    shared::Surroundings,
};

/// The speed of a leg, in metres a second.
const PARKING_SPEED: f32 = 1.3;
/// The metres that a vehicle keeps from its neighbours.
const BERTH: f32 = 0.2;
/// The factor on the tightest turning circle with which the S-curve is laid out, which leaves the
/// driver some lock to correct with.
const SPARE_LOCK: f32 = 1.12;
/// The full locks by which the driver corrects for each radian that the heading is out.
const STEERING_GAIN: f32 = 12.0;
/// A vehicle is parked once it is within these metres along and across its bay, and these radians.
const PARKED_WITHIN: [f32; 3] = [0.3, 0.2, 0.07];
/// The most legs in which a driver tries to do better, once the vehicle is in its bay.
const MAX_LEGS: u8 = 6;
/// The metres of each step of a simulated leg.
const SIMULATION_STEP: f32 = 0.2;

/// How a vehicle is to get into a bay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ParkingPlan {
    pub bay: Bay,
    /// The metres along the bay's link at which the vehicle's centre stops to begin.
    pub start: f32,
    pub is_reverse: bool,
}

/// One move on to a line, which ends when the vehicle's centre is level with `end`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Leg {
    /// A point of the line.
    pub end: Vec3,
    pub direction: Vec2,
    pub is_reverse: bool,
}

/// Returns the radius of the circle that the rear axle's S-curve is laid out with, in metres.
fn planned_radius(handling: &Handling) -> f32 {
    SPARE_LOCK * handling.wheelbase / handling.steering.to_radians().tan()
}

/// Returns the metres along a line that an S-curve takes, to move a vehicle this far across.
pub fn s_curve_length(sideways: f32, handling: &Handling) -> f32 {
    let radius = planned_radius(handling);
    (4.0 * radius * sideways.abs() - sideways * sideways).max(4.0 * sideways.abs()).sqrt()
}

impl Leg {
    fn way(&self) -> f32 {
        if self.is_reverse { -1.0 } else { 1.0 }
    }

    /// Returns the metres by which a body is short of the leg's end, the metres by which its rear
    /// axle is to the left of the line, and the radians by which it points to the left.
    fn errors(&self, body: &VehicleOutline, handling: &Handling) -> [f32; 3] {
        let rear_axle = (body.point(-handling.wheelbase / 2.0, 0.0) - self.end).truncate();
        let left = (self.end - body.middle).truncate().dot(self.direction) * self.way();
        [left, self.direction.perp_dot(rear_axle), self.direction.angle_to(body.facing)]
    }

    /// Returns the share of full left lock and the speed, or `None` once the leg is over.
    pub fn steer(&self, body: &VehicleOutline, handling: &Handling) -> Option<(f32, f32)> {
        let [left, aside, heading] = self.errors(body, handling);
        let on_the_arc = (1.0 - aside.abs() / planned_radius(handling)).max(0.5).acos();
        let wanted = -on_the_arc.min(2.0 * aside.abs()).copysign(aside) * self.way();
        let lock = (STEERING_GAIN * self.way() * (wanted - heading)).clamp(-1.0, 1.0);
        (left > 0.05).then(|| (lock, self.way() * PARKING_SPEED.min(0.3 + left)))
    }

    /// Returns the outlines that a body goes through in this leg.
    pub fn simulate(&self, mut body: VehicleOutline, handling: &Handling) -> Vec<VehicleOutline> {
        let next = std::iter::from_fn(|| {
            let (lock, _) = self.steer(&body, handling)?;
            body = control::roll(
                body,
                SIMULATION_STEP * self.way(),
                lock * handling.steering.to_radians(),
                handling.wheelbase,
            );
            Some(body)
        });
        next.take(150).collect()
    }
}

/// Whether a vehicle could go through some outlines without touching a wall, a block or a vehicle
/// at rest.
pub fn is_clear(outlines: &[VehicleOutline], ego: &Ego, around: &Surroundings) -> bool {
    let Some(last) = outlines.last() else { return true };
    let mut others = around.vehicles_around(ego.id, last.middle, 4.0 * BAY_LENGTH);
    others.retain(|it| it.0.is_at_rest);
    outlines.iter().rev().all(|own| !others.iter().any(|it| it.1.overlaps(&own.grown(BERTH / 2.0))))
        && outlines.iter().rev().step_by(5).all(|own| around.has_room_for(own))
}

impl ParkingPlan {
    /// Returns the leg that takes the vehicle from the lane into the bay. It overshoots the middle,
    /// so that the vehicle's other end swings clear of its neighbour.
    pub fn first_leg(&self, handling: &Handling) -> Leg {
        let spare =
            ((2.0 * BAY_LENGTH - 2.0 * handling.length) / 2.0 - 2.0 * BERTH).clamp(0.0, 1.0);
        let overshoot = if self.is_reverse { -spare } else { spare };
        let end = self.bay.centre + (self.bay.direction * overshoot).extend(0.0);
        Leg { end, direction: self.bay.direction, is_reverse: self.is_reverse }
    }

    /// Returns the leg that corrects a vehicle's place in its bay, or `None` if it is parked well
    /// enough. `legs` is how many it has made.
    pub fn correction(&self, legs: u8, body: &VehicleOutline, handling: &Handling) -> Option<Leg> {
        let to_middle =
            Leg { end: self.bay.centre, direction: self.bay.direction, is_reverse: false };
        let errors = to_middle.errors(body, handling);
        let is_lined_up = errors[1].abs() < PARKED_WITHIN[1] && errors[2].abs() < PARKED_WITHIN[2];
        if is_lined_up && errors[0].abs() < PARKED_WITHIN[0] || legs >= MAX_LEGS {
            return None;
        }
        // A vehicle that is askew needs a run, so it goes past the middle and comes back.
        let is_reverse = errors[0] < 0.0;
        let beyond =
            if is_lined_up || legs + 1 == MAX_LEGS { 0.0 } else { 1.0_f32.copysign(errors[0]) };
        Some(Leg {
            end: self.bay.centre + (self.bay.direction * beyond).extend(0.0),
            is_reverse,
            ..to_middle
        })
    }

    /// Whether a vehicle is far enough into the bay to be out of the traffic's way.
    pub fn is_inside(&self, body: &VehicleOutline) -> bool {
        self.bay.direction.perp_dot((body.middle - self.bay.centre).truncate()).abs() < 0.5
    }
}

/// Whether a vehicle can park by a plan, among the vehicles that are at rest now.
pub fn is_possible(plan: &ParkingPlan, ego: &Ego, around: &Surroundings) -> bool {
    let handling = &ego.style.handling;
    let in_bay =
        VehicleOutline { middle: plan.bay.centre, facing: plan.bay.direction, ..ego.outline() };
    if !is_clear(&[in_bay], ego, around) {
        return false;
    }
    let [behind, middle, ahead] =
        [-1.0, 0.0, 1.0].map(|it| around.edges.point(plan.bay.link, plan.start + it));
    let start = VehicleOutline {
        middle,
        facing: (ahead - behind).truncate().normalize_or(Vec2::X),
        ..in_bay
    };
    is_clear(&plan.first_leg(handling).simulate(start, handling), ego, around)
}

/// Plans how a vehicle gets into a bay: forwards if there is room to, and otherwise backwards. Its
/// centre cannot stop less than `earliest` metres along the bay's link.
pub fn plan(bay: Bay, earliest: f32, ego: &Ego, around: &Surroundings) -> Option<ParkingPlan> {
    let length = s_curve_length(bay.offset, &ego.style.handling);
    let latest = around.edges[bay.link].length - ego.length / 2.0 - 1.2;
    // Between two neighbours, the S-curve must end beyond the bay's middle for the front to swing
    // clear.
    [(-length - 0.5, false), (length - 0.2, true), (length - 0.9, true)]
        .map(|(ahead, is_reverse)| (bay.along + ahead, is_reverse))
        .into_iter()
        .filter(|it| ego.length < BAY_LENGTH && (ego.length / 2.0..latest).contains(&it.0))
        .filter(|it| (it.1 || it.0 >= earliest) && bay.has_neighbours[usize::from(it.1)])
        .map(|(start, is_reverse)| ParkingPlan { bay, start, is_reverse })
        .find(|plan| is_possible(plan, ego, around))
}
