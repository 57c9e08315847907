//! Keeps a vehicle that is off the lanes from running into anything, by testing outlines.

use glam::{Vec2, Vec3};
use townsfolk_messages::{AgentId, driving::Preview};
use townsfolk_world::{
    outline::VehicleOutline,
    roads::{LanePosition, MAX_LANE_REACH},
    time::slow_tick::KERB_CHECK_INTERVAL,
};

use crate::{
    control,
    kinematics::Ego,
    occupancy::{PersonNearby, Presence},
    shared::{BUMPER_HEIGHT, Surroundings},
};

/// The metres within which a driver heeds other vehicles and people.
const SIGHT: f32 = 40.0;
/// The metres that a moving vehicle keeps from any other.
const CONTACT: f32 = 0.08;

/// What has stopped a vehicle dead.
pub enum Contact {
    Wall,
    Vehicle(AgentId),
}

/// The vehicles and the people round one that is off the lanes.
pub struct Neighbourhood<'a> {
    vehicles: Vec<(&'a Presence, VehicleOutline)>,
    people: Vec<PersonNearby>,
    ego: &'a Ego<'a>,
    around: &'a Surroundings<'a>,
}

impl<'a> Neighbourhood<'a> {
    /// `rams` is a vehicle that the driver does not avoid.
    pub fn of(rams: Option<AgentId>, ego: &'a Ego<'a>, around: &'a Surroundings<'a>) -> Self {
        let mut vehicles = around.vehicles_around(ego.id, ego.kinematics.position, SIGHT);
        vehicles.retain(|it| Some(it.0.id) != rams);
        Self { vehicles, people: around.people_around(ego.kinematics.position, SIGHT), ego, around }
    }

    /// Returns a point beside the nearest vehicle that stands on the straight line to `target`.
    pub fn way_round(&self, target: Vec3) -> Option<Vec3> {
        let here = self.ego.kinematics.position;
        let (way, length) = (target - here).truncate().normalize_and_length();
        let in_the_way =
            self.vehicles.iter().filter(|it| it.0.speed.abs() < 1.0).filter_map(|(_, other)| {
                let apart = (other.middle - here).truncate();
                let berth = other.extent(way.perp()) + self.ego.half_width() + 0.5;
                let (ahead, left) = (apart.dot(way), way.perp_dot(apart));
                let aside =
                    way.perp() * (berth + 0.5).copysign(0.3 * self.around.kerb_side() - left);
                let point =
                    other.middle + (aside - way * other.extent(way).min(ahead / 2.0)).extend(0.0);
                ((0.0..length).contains(&ahead) && left.abs() < berth).then_some((ahead, point))
            });
        in_the_way.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// Returns the metres to something of this half length and half width, if it is straight ahead.
    /// With a `way` of -1 it looks behind.
    fn gap_to(&self, middle: Vec3, half: [f32; 2], way: f32) -> Option<f32> {
        let facing = self.ego.kinematics.facing * way;
        let apart = (middle - self.ego.kinematics.position).truncate();
        let is_in_line = apart.perp_dot(facing).abs() < self.ego.half_width() + half[1] + 0.1;
        (apart.dot(facing) > 0.0 && is_in_line)
            .then(|| apart.dot(facing) - self.ego.length / 2.0 - half[0])
    }

    /// Returns the highest speed that the vehicles straight ahead allow, and the vehicle that
    /// allows no more.
    pub fn speed_behind_vehicles(&self) -> Option<(f32, AgentId)> {
        let facing = self.ego.kinematics.facing;
        let speeds = self.vehicles.iter().filter_map(|(other, outline)| {
            let gap = self.gap_to(
                outline.middle,
                [facing, facing.perp()].map(|it| outline.extent(it)),
                1.0,
            )?;
            let speed = (other.facing.dot(facing) * other.speed).max(0.0);
            Some((self.ego.approach_speed(gap - 1.0, speed), other.id))
        });
        speeds.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Returns the highest speed that the people in the vehicle's path allow, and the person who
    /// allows no more. With a `way` of -1 it looks behind.
    pub fn speed_before_people(&self, way: f32) -> Option<(f32, AgentId)> {
        let radius = self.around.world.settings.walking.radius;
        let margin = 0.7 + self.ego.speed.abs() * KERB_CHECK_INTERVAL;
        let speeds = self.people.iter().filter_map(|&PersonNearby { who, position, .. }| {
            Some((
                self.ego.approach_speed(self.gap_to(position, [radius; 2], way)? - margin, 0.0),
                who,
            ))
        });
        speeds.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Returns a vehicle that this outline would come closer to than `berth` metres, and closer
    /// than it is now. Each other vehicle counts both where it is and where it is going, so two
    /// that would meet both stop.
    pub fn touched_by(&self, new: &VehicleOutline, berth: f32) -> Option<AgentId> {
        let old = self.ego.outline();
        let is_touched = |other: &VehicleOutline| {
            new.grown(berth).overlaps(other)
                && new.depth_from_above(other) > old.depth_from_above(other)
        };
        let mut others = self.vehicles.iter();
        let touched = others.find(|(presence, now)| {
            let moved: Vec2 = presence.facing * presence.speed * self.around.step;
            is_touched(now)
                || is_touched(&VehicleOutline { middle: now.middle + moved.extend(0.0), ..*now })
        });
        touched.map(|it| it.0.id)
    }

    /// Returns where the vehicle is after the motion of a preview, unless something is in the way.
    pub fn roll(&self, preview: &Preview) -> Result<VehicleOutline, Contact> {
        let Self { ego, around, .. } = *self;
        let mut new = control::roll(
            ego.outline(),
            preview.distance,
            preview.steering_angle,
            ego.style.handling.wheelbase,
        );
        // Of two roads that cross at nearly one level, the vehicle stays on the one that it is on.
        let remoteness =
            |it: &LanePosition| it.offset.abs() + MAX_LANE_REACH * (it.foot.z - new.middle.z).abs();
        let lanes = around.world.roads.lanes_near(new.middle, MAX_LANE_REACH);
        let lanes = lanes.filter(|it| (it.foot.z - new.middle.z).abs() <= BUMPER_HEIGHT);
        let road = lanes.min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
        let ground =
            || around.town.closures.terrain(around.world).snap_to_ground(new.middle, BUMPER_HEIGHT);
        new.middle.z = road.map(|it| it.foot).or_else(ground).map_or(new.middle.z, |it| it.z);
        let end = new.half.x.copysign(preview.distance);
        if [1.0, -1.0]
            .into_iter()
            .any(|side| !around.is_open(new.middle, new.point(end, side * new.half.y)))
        {
            return Err(Contact::Wall);
        }
        self.touched_by(&new, CONTACT).map_or(Ok(new), |other| Err(Contact::Vehicle(other)))
    }
}
