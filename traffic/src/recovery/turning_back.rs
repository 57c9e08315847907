//! Finds out whether a vehicle can turn round where it is, and leave the way that it came.

use townsfolk_messages::vehicle::DriveGoal;
use townsfolk_world::roads::MAX_LANE_REACH;

use crate::{
    kinematics::Ego,
    routing::{Origin, Router, TripPlanner},
    shared::Surroundings,
};

/// Returns the link beside the vehicle that runs the other way, and how far along it the vehicle
/// is.
pub fn link_back(ego: &Ego, around: &Surroundings) -> Option<Origin> {
    let lanes = around.world.roads.lanes_near(ego.kinematics.position, MAX_LANE_REACH);
    lanes.filter(|it| it.direction.dot(ego.kinematics.facing) < -0.9).find_map(|it| {
        let edges = around.edges.of_lane.of(it.lane).iter().copied();
        let mut links = edges.filter(|&link| around.edges.can_hold(link, ego.length));
        let link =
            links.find(|&link| around.edges[link].start + around.edges[link].length > it.along)?;
        Some(Origin { link, front: it.along - around.edges[link].start + 2.0 * ego.length })
    })
}

/// Whether the vehicle would have a route to its goal if it turned round.
pub fn has_route_back(
    goal: &DriveGoal,
    ego: &Ego,
    around: &Surroundings,
    router: &mut Router,
) -> bool {
    link_back(ego, around)
        .is_some_and(|origin| TripPlanner { origin, ego, around, router }.plan(*goal).is_ok())
}
