//! Detects what must never be seen on a road: vehicles that overlap, leave the road or go the wrong
//! way.
//!
//! It uses only what a game could, which is lanes and frames. Lanes are looked up in an R-tree, and
//! overlaps are found by sweep and prune along x.

use rstar::{
    RTree,
    primitives::{GeomWithData, Line},
};
use serde::Serialize;
use townsfolk::{AgentId, Vec2, Vec3, Vehicle, World};

/// Two things whose heights differ by less than this many metres are on the same road.
const SAME_LEVEL: f32 = 2.0;
/// Metres from a vehicle within which lanes are looked for.
const LANE_SEARCH_RADIUS: f32 = 6.0;
/// Below this speed, in metres per second, a vehicle cannot be going the wrong way.
const MIN_MOVING_SPEED: f32 = 0.5;
/// Below this speed, in metres per second, a vehicle that reverses is parking or making room. It is
/// then judged by where it faces.
const MANOEUVRING_SPEED: f32 = 2.5;

/// Something that a vehicle must never be seen doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Offence {
    /// The vehicle's outline overlaps that of this other vehicle.
    Overlap(AgentId),
    /// The vehicle's centre is on no lane and in no parking strip.
    OffRoad,
    /// Neither the lane that the vehicle is on nor a neighbouring lane runs in its direction.
    WrongWay,
}

/// One straight piece of a lane or a parking strip, with its width in metres.
struct LaneSegment {
    ends: [Vec3; 2],
    width: f32,
}

/// A world's lane segments, indexed by position.
pub struct OffenceDetector(RTree<GeomWithData<Line<[f32; 2]>, LaneSegment>>);

impl OffenceDetector {
    pub fn new(world: &World) -> Self {
        let lanes = world.roads().lanes().map(|lane| (lane.points, lane.width));
        let pieces = lanes.chain(world.roads().parking()).flat_map(|(points, width)| {
            points.windows(2).map(move |ends| {
                let line = Line::new(ends[0].truncate().into(), ends[1].truncate().into());
                GeomWithData::new(line, LaneSegment { ends: [ends[0], ends[1]], width })
            })
        });
        Self(RTree::bulk_load(pieces.collect()))
    }

    /// Returns every offence in one frame's vehicles. An overlap is listed under the vehicle with
    /// the lower id.
    pub fn find_offences(&self, mut vehicles: Vec<Vehicle>) -> Vec<(Vehicle, Offence)> {
        vehicles.sort_by(|a, b| a.pose.position.x.total_cmp(&b.pose.position.x));
        let span = |it: &Vehicle| it.handling.length.hypot(it.handling.width);
        let longest = vehicles.iter().map(span).fold(0.0, f32::max);
        let mut found = Vec::new();
        for (at, one) in vehicles.iter().enumerate() {
            found.extend(self.lane_offence(one).map(|offence| (one.clone(), offence)));
            let close = vehicles[at + 1..]
                .iter()
                .take_while(|it| it.pose.position.x < one.pose.position.x + longest);
            for other in close.filter(|other| overlap(one, other)) {
                let [first, second] = if one.id < other.id { [one, other] } else { [other, one] };
                found.push((first.clone(), Offence::Overlap(second.id)));
            }
        }
        found
    }

    /// Whether a vehicle is off the road, or going the wrong way.
    fn lane_offence(&self, Vehicle { pose, .. }: &Vehicle) -> Option<Offence> {
        let here = pose.position.truncate();
        let mut is_on_road = false;
        let mut is_lawful = pose.velocity.length() < MIN_MOVING_SPEED;
        let is_manoeuvring = pose.velocity.length() < MANOEUVRING_SPEED;
        let facing = Vec2::from_angle(pose.heading).extend(0.0);
        let course = if is_manoeuvring { facing } else { pose.velocity };
        for piece in
            self.0.locate_within_distance(here.into(), LANE_SEARCH_RADIUS * LANE_SEARCH_RADIUS)
        {
            let LaneSegment { ends: [from, to], width } = piece.data;
            let apart = here.distance(piece.geom().nearest_point(&here.into()).into());
            let heights = from.z.min(to.z) - SAME_LEVEL..from.z.max(to.z) + SAME_LEVEL;
            if heights.contains(&pose.position.z) {
                // A little more than half the width is allowed, so that no gap is left between
                // adjacent lanes.
                is_on_road |= apart < 0.55 * width;
                is_lawful |= apart < 1.5 * width && (to - from).dot(course) > 0.0;
            }
            if is_on_road && is_lawful {
                return None;
            }
        }
        Some(if is_on_road { Offence::WrongWay } else { Offence::OffRoad })
    }
}

/// Whether two vehicles' rectangles overlap, by the separating axis test.
fn overlap(one: &Vehicle, other: &Vehicle) -> bool {
    let apart = other.pose.position - one.pose.position;
    if apart.z.abs() > SAME_LEVEL || apart.length() > one.handling.length + other.handling.length {
        return false;
    }
    let sides = [one, other].map(|Vehicle { pose, handling, .. }| {
        let ahead = Vec2::from_angle(pose.heading);
        [ahead * handling.length, ahead.perp() * handling.width]
    });
    let sides = sides.as_flattened();
    sides.iter().all(|axis| {
        2.0 * apart.truncate().dot(*axis).abs() < sides.iter().map(|it| it.dot(*axis).abs()).sum()
    })
}

#[cfg(test)]
mod tests {
    use townsfolk::{Town, VehicleSpawn, WorldBuilder};

    use super::*;

    #[test]
    fn each_offence_is_seen() {
        let world = "road = [{ name = 'one-way', lanes = [1, 0], points = [[-90, 0], [90, 0]] }]";
        let world = WorldBuilder::new().toml(world).unwrap().build().unwrap();
        let mut town = Town::builder(&world).lockstep().unwrap();
        let [_, second] =
            [0.0, 20.0].map(|x| town.spawn_vehicle(VehicleSpawn::new("car", Vec3::X * x)).unwrap());
        town.step(2).unwrap();
        let offences_facing = |by: Vec3, speed: f32, heading: f32| {
            let mut all: Vec<_> = town.frame().vehicles().collect();
            all[0].pose.position += by;
            all[0].pose.heading = heading;
            all[0].pose.velocity = Vec3::X * speed;
            OffenceDetector::new(&world)
                .find_offences(all)
                .into_iter()
                .map(|it| it.1)
                .collect::<Vec<_>>()
        };
        let offences = |by, speed| offences_facing(by, speed, 0.0);

        assert_eq!(offences(Vec3::X * 15.5, 5.0), []);
        assert_eq!(offences(Vec3::X * 15.7, 5.0), [Offence::Overlap(second)]);
        assert_eq!(offences(Vec3::Y * 7.0, 0.0), [Offence::OffRoad]);
        assert_eq!(offences(Vec3::ZERO, -5.0), [Offence::WrongWay]);
        assert_eq!(offences(Vec3::ZERO, -1.5), []);
        assert_eq!(offences_facing(Vec3::ZERO, -1.5, std::f32::consts::PI), [Offence::WrongWay]);
    }
}
