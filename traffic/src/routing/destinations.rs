//! Chooses where on the lanes a drive ends, and plans the route there.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Random,
    driving::{DriveEnd, Ending},
    vehicle::DriveGoal,
};

use super::search::{RouteQuery, Router};
use crate::{
    kinematics::Ego,
    network::{EdgeId, RouteArc, TripEnds},
    parking::{self, ParkingPlan},
    shared::Surroundings,
};

/// How many destinations a fleeing driver compares, and how many links are tried for a destination.
const ATTEMPTS: usize = 4;
/// The metres that a lane counts as farther off if it is closed, is not at the kerb when it should
/// be, or is cut off from the main network.
const UNSUITABLE: f32 = 300.0;
/// The metres that a vehicle leaves before and behind it when it stops, so that others can pass it.
const PASSING_ROOM: f32 = 10.0;
/// Two lanes whose distances from a target differ by less than this many metres serve it equally.
const SAME_ROAD: f32 = 15.0;
/// The units of routing work that a search for the roads that can still be reached counts for.
const CIRCUIT_WORK: u32 = 32;

/// The place at which a vehicle is to stop.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StopPoint {
    /// The metres along the last link to the vehicle's centre.
    pub along: f32,
    /// The metres to the right of that link's centre line.
    pub offset: f32,
    /// Present if the vehicle goes on from there into a bay.
    pub parking: Option<ParkingPlan>,
}

/// The end of a route.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Destination {
    pub link: EdgeId,
    /// The position that the link was chosen for.
    pub target: Vec3,
    /// It is absent for a vehicle that drives on from there without stopping.
    pub stop: Option<StopPoint>,
}

/// Where a vehicle's next route starts.
#[derive(Clone, Copy)]
pub struct Origin {
    pub link: EdgeId,
    /// The metres along that link to the nearest place at which the vehicle's front can stop.
    pub front: f32,
}

/// Plans one vehicle's routes.
pub struct TripPlanner<'a> {
    pub origin: Origin,
    pub ego: &'a Ego<'a>,
    pub around: &'a Surroundings<'a>,
    pub router: &'a mut Router,
}

impl TripPlanner<'_> {
    /// Chooses a destination for a goal. Returns it with the edges that lead there.
    pub fn plan(&mut self, goal: DriveGoal) -> Result<(Destination, Vec<EdgeId>), DriveEnd> {
        match goal {
            DriveGoal::To(target, Ending::Park) => self.plan_to_bay(target),
            DriveGoal::To(target, ending) => self.plan_to(target, ending),
            DriveGoal::Chase(target) => self.plan_to(target, Ending::Stop),
            DriveGoal::Flee(threat) => self.plan_anywhere(Some(threat)),
            _ => self.plan_anywhere(None),
        }
    }

    /// Returns the route to a destination. `penalty` gives the extra seconds for each possible
    /// first step.
    pub fn route_to(
        &mut self,
        destination: &Destination,
        penalty: impl Fn(&RouteArc) -> f32,
    ) -> Option<Vec<EdgeId>> {
        let Self { origin, ego, around, .. } = *self;
        let is_ahead = |stop: StopPoint| stop.along + ego.length / 2.0 >= origin.front - 0.6;
        if destination.link == origin.link && destination.stop.is_some_and(is_ahead) {
            return Some(Vec::new());
        }
        let first_step = &|arc: &RouteArc| {
            let beside = around.network.graph.vias.of(arc.via).first().copied().unwrap_or(arc.to);
            let has_room = |it: &crate::network::Neighbour| {
                origin.front <= it.last_chance(ego.style.class, arc.changes.into()) + 1.0
            };
            // A change into the last link must be over before the place at which the vehicle stops.
            let overshoots = arc.is_final
                && destination.stop.is_some_and(|it| it.along < origin.front + 2.0 * ego.length);
            let may_change =
                !overshoots && around.network.neighbour(origin.link, beside).is_some_and(has_room);
            if arc.changes == 0 || may_change { penalty(arc) } else { f32::INFINITY }
        };
        let query = RouteQuery {
            from: origin.link,
            to: destination.link,
            class: ego.style.class,
            stops: destination.stop.is_some(),
            first_step,
        };
        self.router.route(&query, around)
    }

    /// Plans a trip to a random place, or to one that is far from a threat. If that place cannot be
    /// reached and left again, the trip keeps to the part of the network that can.
    fn plan_anywhere(
        &mut self,
        threat: Option<Vec3>,
    ) -> Result<(Destination, Vec<EdgeId>), DriveEnd> {
        let Self { ego, around, .. } = *self;
        let mut random = Random::keyed([around.seed, ego.id.to_bits(), around.now.0]);
        let mut draw = |ends: &TripEnds| {
            let drawn = (0..if threat.is_some() { ATTEMPTS } else { 1 })
                .filter_map(|_| ends.draw(&mut random));
            let ends = drawn.map(|(link, along)| Destination {
                link,
                target: around.edges.point(link, along),
                stop: None,
            });
            let distance =
                |it: &Destination| threat.map_or(0.0, |threat| it.target.distance(threat));
            ends.max_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        if !around.conditions.has_closures()
            && let Some(destination) = draw(&around.network.trip_ends[ego.style.class as usize])
            && let Some(route) = self.route_to(&destination, |_| 0.0)
        {
            return Ok((destination, route));
        }
        let circuit = self.router.circuits.reached_from(self.origin.link, ego, around);
        if !circuit.contains(self.origin.link) {
            self.router.spend(CIRCUIT_WORK);
        }
        // Where closures have left no loop, the vehicle goes as far as it can, and turns round there.
        let dead_end = circuit
            .farthest
            .filter(|_| around.conditions.has_closures())
            .map(|link| Destination { link, target: around.edges.point(link, 0.0), stop: None });
        (0..ATTEMPTS)
            .filter_map(|_| draw(&circuit.trip_ends))
            .chain(dead_end)
            .find_map(|destination| Some((destination, self.route_to(&destination, |_| 0.0)?)))
            .ok_or(DriveEnd::NoRoute)
    }

    /// Plans a trip to the open link that is nearest to a position.
    fn plan_to(
        &mut self,
        target: Vec3,
        ending: Ending,
    ) -> Result<(Destination, Vec<EdgeId>), DriveEnd> {
        let Self { ego, around, .. } = *self;
        let edges = around.edges;
        let is_at_kerb = matches!(ending, Ending::PullOver | Ending::DropOff | Ending::PickUp);
        let mut failed = Vec::new();
        let mut least = None;
        for _ in 0..ATTEMPTS {
            let nearest = around.world.roads.nearest_by(target, |at| {
                let lane = &around.world.roads.lanes[at.lane as usize];
                let links = edges.of_lane.of(at.lane).iter().copied();
                let links =
                    links.filter(|it| edges.can_hold(*it, ego.length) && !failed.contains(it));
                let candidates = links.map(|link| {
                    let edge = &edges[link];
                    let margin = (ego.length / 2.0 + PASSING_ROOM).min((edge.length - 1.0) / 2.0);
                    let along =
                        (at.along - edge.start).clamp(margin, (edge.length - margin).max(margin));
                    let along = along.min(edge.length - ego.length / 2.0 - 1.2);
                    let room = (lane.width / 2.0 - ego.half_width()).max(0.05);
                    let offset = if is_at_kerb { around.kerb_side() * room } else { 0.0 };
                    let is_unsuitable = around.conditions.is_closed(edge)
                        || is_at_kerb && lane.beside[0].is_some()
                        || !lane.is_connected
                            && around.world.roads.lanes[edges[self.origin.link].lane as usize]
                                .is_connected;
                    let foot = edges.point(link, (at.along - edge.start).clamp(0.0, edge.length));
                    let score =
                        foot.distance(target) + if is_unsuitable { UNSUITABLE } else { 0.0 };
                    (
                        score,
                        Destination {
                            link,
                            target,
                            stop: Some(StopPoint { along, offset, parking: None }),
                        },
                    )
                });
                Vec::from_iter(candidates)
            });
            let destination = nearest.ok_or(DriveEnd::NoRoute)?;
            // A place that closures have cut off is not reached by stopping far from it.
            let along = destination.stop.map_or(0.0, |it| it.along);
            let distance = edges.point(destination.link, along).distance(target);
            let is_worse = distance > *least.get_or_insert(distance) + SAME_ROAD
                || !failed.is_empty() && around.conditions.is_closed(&edges[destination.link]);
            if around.conditions.has_closures() && is_worse {
                break;
            }
            if let Some(route) = self.route_to(&destination, |_| 0.0) {
                return Ok((destination, route));
            }
            failed.push(destination.link);
        }
        Err(DriveEnd::NoRoute)
    }

    /// Plans a trip to the nearest free bay. Close to the target, bays that lie ahead are
    /// preferred.
    fn plan_to_bay(&mut self, target: Vec3) -> Result<(Destination, Vec<EdgeId>), DriveEnd> {
        let Self { origin, ego, around, .. } = *self;
        let is_close = ego.kinematics.position.distance(target) < around.rules.parking_radius / 4.0;
        let mut bays = around.network.bays.around(target, around.rules.parking_radius);
        bays.retain(|bay| !around.conditions.is_closed(&around.edges[bay.link]));
        bays.sort_by_cached_key(|bay| {
            let is_ahead = bay.link == origin.link && bay.along + ego.length >= origin.front;
            (bay.centre.distance(target)
                + if is_close && !is_ahead { UNSUITABLE / 4.0 } else { 0.0 })
            .to_bits()
        });
        let mut failed = Vec::new();
        for bay in bays {
            let earliest =
                if bay.link == origin.link { origin.front - ego.length / 2.0 } else { 0.0 };
            let Some(plan) =
                parking::plan(bay, earliest, ego, around).filter(|_| !failed.contains(&bay.link))
            else {
                continue;
            };
            let stop = StopPoint { along: plan.start, offset: 0.0, parking: Some(plan) };
            let destination = Destination { link: bay.link, target, stop: Some(stop) };
            match self.route_to(&destination, |_| 0.0) {
                Some(route) => return Ok((destination, route)),
                None if failed.len() + 1 < ATTEMPTS => failed.push(bay.link),
                None => return Err(DriveEnd::NoRoute),
            }
        }
        Err(if failed.is_empty() { DriveEnd::NoParking } else { DriveEnd::NoRoute })
    }
}
