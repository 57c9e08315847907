//! Keeps a box round the routes of a region's loaded walkers, so that the city can leave the region
//! asleep when the ground changes elsewhere.
//!
//! The box grows whenever a route gains a corner, and shrinks only when the routes are checked. It
//! is not saved, so it may decide whether routes are checked, and nothing else.

use glam::Vec2;
use townsfolk_content::geometry::{self, Bounds};

use super::{store::Bodies, trip::Trip};
use crate::lod::tier::Tier;

/// A box that contains every corner and target of the loaded walkers.
#[derive(Clone, Copy, Debug)]
pub(super) struct RouteBounds(Bounds);

impl Default for RouteBounds {
    fn default() -> Self {
        Self(geometry::bounds([], 0.0))
    }
}

impl RouteBounds {
    fn cover(&mut self, trip: &Trip) {
        for point in points_of(trip) {
            self.0 = [self.0[0].min(point), self.0[1].max(point)];
        }
    }
}

/// Returns a trip's corners, and its target once that has a route.
fn points_of(trip: &Trip) -> impl Iterator<Item = Vec2> {
    let corners = trip.corners.iter().map(|corner| corner.position);
    corners.chain(trip.planned_for.map(|_| trip.target)).map(|point| point.truncate())
}

impl Bodies {
    /// Returns a box that contains every loaded walker and its whole route, unless there is no such
    /// walker.
    pub fn route_bounds(&self) -> Option<Bounds> {
        if self.tier_counts()[..Tier::Unloaded as usize] == [0; 3] {
            return None;
        }
        let [low, high] = geometry::bounds(
            self.loaded_walkers().map(|it| self.poses[it].position.truncate()),
            0.0,
        );
        let RouteBounds(routes) = self.route_bounds;
        (low.x <= high.x).then(|| [low.min(routes[0]), high.max(routes[1])])
    }

    /// Whether the box contains all that it should, for the audit.
    pub fn are_routes_in_bounds(&self) -> bool {
        let trips = self.loaded_walkers().filter_map(|it| self.move_states[it].trip.as_deref());
        trips.flat_map(points_of).all(|point| geometry::overlap(self.route_bounds.0, [point; 2]))
    }

    /// Returns the index of each body that is loaded and has a trip.
    fn loaded_walkers(&self) -> impl Iterator<Item = usize> {
        (0..self.moving_count()).filter(|&index| self.poses[index].tier != Tier::Unloaded)
    }

    /// Grows the box to cover a body's trip, if the body is loaded. Call it whenever a trip gains a
    /// corner.
    pub(super) fn cover_route_of(&mut self, index: usize) {
        if self.poses[index].tier != Tier::Unloaded
            && let Some(trip) = &self.move_states[index].trip
        {
            self.route_bounds.cover(trip);
        }
    }

    /// Shrinks the box to the present routes.
    pub(super) fn refit_route_bounds(&mut self) {
        self.route_bounds = RouteBounds::default();
        (0..self.moving_count()).for_each(|index| self.cover_route_of(index));
    }
}
