//! Finds the spots at which a patrol can appear unseen, to drive up to somewhere.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use townsfolk_traffic::{RoadRoute, Traffic, VehiclePlacement, road_route};

use crate::city::{
    context::{CityContext, RandomStream},
    parts::streaming::Streaming,
};

/// How many directions are tried.
const DIRECTIONS: u32 = 12;
/// How many distances are tried in each direction. The first that is out of view counts.
const DISTANCES: u32 = 4;
/// The seconds that a patrol is taken to lose for each vehicle that stands on its route.
const SECONDS_IN_A_QUEUE: f32 = 6.0;
/// A vehicle within this many metres of a route is on it.
const ON_THE_ROUTE: f32 = 3.0;
/// The metres of lane that a vehicle has before it, when it appears.
const RUN_UP: f32 = 5.0;

/// Returns placements on the lanes that are out of view, between two distances from a destination or else just
/// beyond sight. The one from which it is reached soonest is first.
pub fn unseen_starts(
    context: &CityContext,
    traffic: &Traffic,
    streaming: &Streaming,
    destination: Vec3,
    [least, most]: [f32; 2],
) -> Vec<VehiclePlacement> {
    let world = &context.static_data.world;
    let conditions = traffic.road_conditions();
    let first = context.random(RandomStream::Approaches).between(0.0, TAU);
    let distances =
        (0..DISTANCES).map(|it| least + (most - least) * it as f32 / (DISTANCES - 1) as f32);
    let beyond_sight = most.max(world.settings.sight.range) + least / 2.0;
    let starts = (0..DIRECTIONS).filter_map(|index| {
        let direction =
            Vec2::from_angle(first + TAU * index as f32 / DIRECTIONS as f32).extend(0.0);
        let mut spots = distances.clone().chain([beyond_sight]).filter_map(|distance| {
            let spot = destination + direction * distance;
            world.roads.nearest_by(spot, |at| {
                let lane = &world.roads.lanes[at.lane as usize];
                // Of a road's two directions, this prefers the one towards the destination.
                let cost = at.foot.distance(spot)
                    + 2.0 * lane.width * (1.0 + at.direction.dot(direction.truncate()));
                (lane.is_connected && lane.connector.is_none()).then_some((cost, at.foot))
            })
        });
        let start = spots
            .find(|&it| it.distance(destination) >= least && !streaming.is_in_view(it, world))?;
        let route = road_route(world, Some((&conditions, context.now)), [start, destination])?;
        Some((route.seconds + SECONDS_IN_A_QUEUE * standing_along(&route, traffic) as f32, start))
    });
    let mut starts: Vec<_> = starts.collect();
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let placement = |(_, near)| VehiclePlacement::OnLane { near, back: RUN_UP, may_be_seen: false };
    starts.into_iter().map(placement).collect()
}

/// Counts the vehicles that stand on a route, other than parked ones.
fn standing_along(route: &RoadRoute, traffic: &Traffic) -> usize {
    let spots = (0..(route.line.length() / (2.0 * ON_THE_ROUTE)) as u32)
        .map(|it| route.line.pose(it as f32 * 2.0 * ON_THE_ROUTE));
    let standing = spots.flat_map(|spot| {
        let near = traffic.around(spot.position, ON_THE_ROUTE).into_iter();
        near.filter(move |it| {
            it.kinematics.is_standing()
                && it.kinematics.facing.dot(spot.direction) > 0.5
                && !it.is_parked_car()
        })
    });
    standing.count()
}
