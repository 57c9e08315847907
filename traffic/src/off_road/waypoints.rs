//! Routes off the lanes: straight to a point or over the navigation mesh, and back to a road.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_world::nav::PathQuery;

use crate::{kinematics::Ego, network::EdgeId, routing::Router, shared::Surroundings};

/// A vehicle within this many metres of a waypoint has reached it.
pub const REACHED_WITHIN: f32 = 2.5;
/// The metres of a link along which a vehicle means to drive, to line up with it.
const RUN_IN: f32 = 16.0;
/// The metres that a link counts as farther off: for each failure to join it, and if it is cut off
/// from the main network.
const HANDICAP: f32 = 40.0;
/// How many of the links that it has tried a vehicle remembers.
const REMEMBERED: usize = 8;
/// The units of routing work that a search of the navigation mesh counts for.
const MESH_SEARCH_WORK: u32 = 8;

/// The points that a vehicle drives through.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Waypoints {
    /// The points, with the next one last.
    pub corners: Vec<Vec3>,
    /// Whether they lead to the vehicle's goal, and not to a road.
    pub is_to_goal: bool,
    /// The links that the vehicle has made for, with the latest last.
    pub tried: Vec<EdgeId>,
}

/// The place at which a vehicle is to get back on the road.
pub struct RoadEntry {
    link: EdgeId,
    /// The metres along the link.
    along: f32,
    /// The metres from the vehicle to the link.
    pub distance: f32,
}

impl Waypoints {
    /// Finds the link that the vehicle can best get on to.
    pub fn nearest_entry(&self, ego: &Ego, around: &Surroundings) -> Option<RoadEntry> {
        let Surroundings { edges, world, .. } = *around;
        let position = ego.kinematics.position;
        world.roads.nearest_by(position, |at| {
            let links = edges
                .of_lane
                .of(at.lane)
                .iter()
                .copied()
                .filter(|&it| edges.can_hold(it, ego.length));
            let entries = links.map(|link| {
                let beside = at.along - edges[link].start;
                // The last metres of a link are too few to join it in.
                let latest = (edges[link].length - ego.length - RUN_IN).max(0.0);
                let along = (beside + 2.0 * ego.length).min(latest).max(0.0);
                let distance =
                    edges.point(link, beside.clamp(0.0, edges[link].length)).distance(position);
                let handicaps = self.tried.iter().filter(|&&it| it == link).count()
                    + usize::from(!world.roads.lanes[at.lane as usize].is_connected)
                    + usize::from(around.conditions.is_closed(&edges[link]));
                let turning = 6.0 * (1.0 - at.direction.dot(ego.kinematics.facing));
                let score =
                    distance + turning + (beside - latest).max(0.0) + HANDICAP * handicaps as f32;
                (score, RoadEntry { link, along, distance })
            });
            Vec::from_iter(entries)
        })
    }

    /// Plans the way on to a link. Returns whether there is one.
    pub fn plan_to_road(
        &mut self,
        entry: &RoadEntry,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) -> bool {
        let run_in = RUN_IN.min(around.edges[entry.link].length - entry.along);
        let [end, middle, start] = [1.0, 0.5, 0.0]
            .map(|share| around.edges.point(entry.link, entry.along + share * run_in));
        self.tried.drain(..self.tried.len().saturating_sub(REMEMBERED));
        self.tried.push(entry.link);
        self.is_to_goal = false;
        self.corners = corners_to(start, ego, around, router)
            .map_or(Vec::new(), |it| [&[end, middle], &it[..]].concat());
        !self.corners.is_empty()
    }

    /// Plans the way to the vehicle's goal. Returns whether there is one.
    pub fn plan_to_goal(
        &mut self,
        target: Vec3,
        ego: &Ego,
        around: &Surroundings,
        router: &mut Router,
    ) -> bool {
        let corners = corners_to(target, ego, around, router).unwrap_or_default();
        *self = Self { corners, is_to_goal: true, tried: Vec::new() };
        !self.corners.is_empty()
    }
}

/// Returns the corners of a way to a point, with the next one last. It is straight if nothing is in
/// between.
fn corners_to(
    to: Vec3,
    ego: &Ego,
    around: &Surroundings,
    router: &mut Router,
) -> Option<Vec<Vec3>> {
    let from = ego.kinematics.position;
    if around.is_open(from, to) {
        return Some(vec![to]);
    }
    router.spend(MESH_SEARCH_WORK);
    let query = PathQuery {
        from,
        to,
        lateral_offset: 0.0,
        size: None,
        closures: &around.town.closures,
        may_pass: &|_| false,
    };
    let mut corners = around.world.path(&query).ok()?;
    // A walker's route hugs the walls, so each corner is taken wide.
    for index in 1..corners.len().saturating_sub(1) {
        let [before, after] = [index - 1, index + 1]
            .map(|other| (corners[index] - corners[other]).normalize_or_zero());
        let wide = corners[index]
            + (before + after).normalize_or_zero() * (ego.half_width() + REACHED_WITHIN);
        if around.is_open(corners[index], wide) {
            corners[index] = wide;
        }
    }
    corners.reverse();
    Some(corners)
}
