//! Puts a vehicle on the network: when it is new, and when the roads have changed under it.

use glam::{Vec2, Vec3};
use townsfolk_messages::{
    Random, Tick,
    driving::{Manoeuvre, RouteState},
    vehicle::DriveGoal,
};
use townsfolk_world::outline::VehicleOutline;

use super::{Driver, VehicleBody, VehicleRecord, lane_driver::LaneDriver};
use crate::{
    avoidance::Stretch,
    kinematics::KinematicState,
    network::{BAY_LENGTH, DrivingNetwork, EdgeId, Renumbering, STOP_LINE_GAP, SizeClass},
    off_road::{OffRoadDriver, ease_in},
    outbox::Outbox,
    parking,
    path::Path,
    shared::Surroundings,
};

/// How many places are drawn for an ambient vehicle.
const ATTEMPTS: usize = 8;
/// A position within this many metres of a centre line is on that lane.
const ON_A_LANE: f32 = 2.0;
/// The most ways through a junction that are compared, to find the one that a vehicle is on.
const MAX_WAYS: usize = 64;

/// About how many edges before a position are searched for a place on a lane.
const MAX_UPSTREAM: usize = 64;
/// How many of the places there that are out of view are tried.
const PLACES_TRIED: usize = 20;
/// The metres between the places that are tried on a link.
const PLACE_SPACING: f32 = 6.0;

/// Where a new vehicle is to be put.
#[derive(Clone, Copy, Debug)]
pub enum VehiclePlacement {
    /// On any lane, out of view unless it may be seen to appear.
    Anywhere { may_be_seen: bool },
    /// At this position and heading. If a lane is there, the vehicle is put on it.
    At(Vec3, Option<f32>),
    /// In the nearest free bay.
    Parked { near: Vec3, may_be_seen: bool },
    /// In the bay with this centre and direction.
    InBay(Vec3, Vec2),
    /// On the lanes that lead to this position, at least `back` metres before it, where it holds up nobody.
    OnLane { near: Vec3, back: f32, may_be_seen: bool },
}

impl VehicleBody {
    /// Makes the body of a new vehicle, unless there is no room for it.
    pub(crate) fn place(
        record: VehicleRecord,
        placement: VehiclePlacement,
        around: &Surroundings,
    ) -> Option<Self> {
        let mut body = Self::new(record, Driver::OffRoad(Box::default()), around.rules, around.now);
        match placement {
            VehiclePlacement::Anywhere { may_be_seen } => {
                let mut random =
                    Random::keyed([around.seed, around.now.0, body.record.id.to_bits()]);
                (0..ATTEMPTS).find(|_| {
                    body.put_anywhere(&mut random, around)
                        && (may_be_seen || !around.is_in_view(body.record.kinematics.position))
                })?;
            }
            VehiclePlacement::At(position, heading) => {
                body.put_at(position, heading.map(Vec2::from_angle), around)
            }
            VehiclePlacement::Parked { near, may_be_seen } => {
                let outline =
                    body.free_bay(near, |at| may_be_seen || !around.is_in_view(at), around)?;
                body.put_in_bay(outline.middle, outline.facing);
            }
            VehiclePlacement::InBay(centre, direction) => {
                body.put_in_bay(centre, direction);
                let ego = body.ego(0.0, around);
                let is_free = ego.length < BAY_LENGTH
                    && parking::is_clear(&[ego.outline().grown(0.3)], &ego, around);
                is_free.then_some(())?;
            }
            VehiclePlacement::OnLane { near, back, may_be_seen } => {
                let half = body.style.handling.length / 2.0;
                let unseen = body.places_before(near, back, around).filter(|&(link, rear)| {
                    may_be_seen || !around.is_in_view(around.edges.point(link, rear + half))
                });
                unseen
                    .take(PLACES_TRIED)
                    .find(|&(link, rear)| body.put_if_free(link, rear, around))?;
            }
        }
        let own = body.record.outline();
        let others = around.vehicles_around(body.record.id, own.middle, own.half.x);
        others.iter().all(|it| !it.1.overlaps(&own)).then_some(body)
    }

    /// Whether a bay near a position is free for this vehicle.
    pub(crate) fn can_park(record: VehicleRecord, near: Vec3, around: &Surroundings) -> bool {
        Self::new(record, Driver::OffRoad(Box::default()), around.rules, around.now)
            .free_bay(near, |_| true, around)
            .is_some()
    }

    /// Returns the vehicle's outline in the nearest free bay whose centre `is_fit` accepts.
    fn free_bay(
        &self,
        near: Vec3,
        is_fit: impl Fn(Vec3) -> bool,
        around: &Surroundings,
    ) -> Option<VehicleOutline> {
        let ego = self.ego(0.0, around);
        let mut bays = around.network.bays.around(near, around.rules.parking_radius);
        bays.sort_by_cached_key(|it| it.centre.distance(near).to_bits());
        let outlines = bays.iter().map(|bay| VehicleOutline {
            middle: bay.centre,
            facing: bay.direction,
            ..ego.outline()
        });
        let mut fit = outlines.filter(|it| ego.length < BAY_LENGTH && is_fit(it.middle));
        fit.find(|own| {
            let mut others = around.vehicles_around(ego.id, own.middle, BAY_LENGTH).into_iter();
            parking::is_clear(&[own.grown(0.3)], &ego, around)
                && !others.any(|it| it.1.overlaps(own))
        })
    }

    fn put_in_bay(&mut self, centre: Vec3, direction: Vec2) {
        self.record.kinematics = KinematicState::at_rest(centre, direction);
        self.record.status.route = RouteState::Parked;
    }

    /// Returns the places from which the vehicle can drive to a position, the nearest first. Each is a link and
    /// the metres along it to the vehicle's rear. On the position's own link, the front is `back` metres before it.
    fn places_before(
        &self,
        position: Vec3,
        back: f32,
        around: &Surroundings,
    ) -> impl Iterator<Item = (EdgeId, f32)> + use<> {
        let Surroundings { edges, world, .. } = *around;
        let length = self.style.handling.length;
        let nearest = world.roads.nearest_by(position, |at| {
            let links = edges.of_lane.of(at.lane).iter().copied();
            let links = links.filter(move |&it| {
                edges.can_hold(it, length) && world.roads.lanes[at.lane as usize].is_connected
            });
            links.map(move |link| {
                let along = (at.along - edges[link].start).clamp(0.0, edges[link].length);
                (edges.point(link, along).distance(position), (link, along - back))
            })
        });
        let mut upstream = Vec::from_iter(nearest);
        let mut index = 0;
        while let Some(&(edge, _)) = upstream.get(index).filter(|_| upstream.len() < MAX_UPSTREAM) {
            for &earlier in edges.previous.of(edge) {
                if upstream.iter().all(|it| it.0 != earlier) {
                    upstream.push((earlier, edges[earlier].length - around.rules.gap - 0.1));
                }
            }
            index += 1;
        }
        upstream.retain(|it| edges.can_hold(it.0, length));
        upstream.into_iter().flat_map(move |(link, front)| {
            let rears =
                std::iter::successors(Some(front - length), |rear| Some(rear - PLACE_SPACING));
            rears.take_while(|&rear| rear > 0.0).map(move |rear| (link, rear))
        })
    }

    fn put_on(&mut self, link: EdgeId, rear: f32, around: &Surroundings) {
        let mut path = Path::new(vec![link], rear, around.edges);
        let (position, facing) = match self.style.handling.wheelbase > 0.0 {
            true => path.pose(&self.style, around.edges),
            false => {
                let centre = rear + self.style.handling.length / 2.0;
                (
                    around.edges.point(link, centre),
                    around.edges.piece(link, centre).direction.truncate().normalize_or(Vec2::X),
                )
            }
        };
        self.record.kinematics = KinematicState::at_rest(position, facing);
        self.driver = Driver::OnLanes(LaneDriver::new(path));
    }

    /// Tries one random place. Returns whether the vehicle holds up nobody there.
    fn put_anywhere(&mut self, random: &mut Random, around: &Surroundings) -> bool {
        let place = around.network.trip_ends[self.style.class as usize].draw(random);
        place.is_some_and(|(link, rear)| self.put_if_free(link, rear, around))
    }

    /// Puts the vehicle's rear so many metres along a link, and returns true, if it holds up nobody there.
    fn put_if_free(&mut self, link: EdgeId, rear: f32, around: &Surroundings) -> bool {
        let (id, length) = (self.record.id, self.style.handling.length);
        let span = [rear - around.rules.gap, rear + length + around.rules.gap];
        let meets = |other: [f32; 2]| other[0] < span[1] && other[1] > span[0];
        let stretch =
            Stretch { edge: link, span, during: [0.0; 2], is_long_only: false, is_held: false };
        // Nobody may have to brake hard, and nobody who has been granted the way beyond may be
        // behind.
        let is_disturbed = |it: &crate::occupancy::Presence, metres: f32| {
            it.reach + it.speed > metres || it.live_claims != 0
        };
        let beside = around.network.neighbours.of(link);
        let may_change_lanes = beside.is_empty()
            || beside.iter().any(|it| span[1] < it.last_chance(self.style.class, 2));
        let is_free = span[0] > 0.0
            && may_change_lanes
            && span[1] < around.edges[link].length
            && !around.conditions.is_closed(&around.edges[link])
            && around.room_on(link, id) >= 2.0 * around.queue_length(length)
            && stretch.occupant(id, is_disturbed, around).is_none()
            && !around.occupancy.marks.on(link).any(|it| meets(it.span))
            && !(self.style.class == SizeClass::Long
                && around.network.conflicts.sweeps.of(link).iter().any(|it| meets(it.span)));
        if is_free {
            self.put_on(link, rear, around);
        }
        is_free
    }

    fn put_at(&mut self, position: Vec3, facing: Option<Vec2>, around: &Surroundings) {
        let Surroundings { edges, world, .. } = *around;
        let length = self.style.handling.length;
        let lanes = world
            .roads
            .lanes_near(position, ON_A_LANE)
            .filter(|it| facing.is_none_or(|facing| it.direction.dot(facing) > 0.7));
        let mut lanes: Vec<_> = lanes
            .filter(|it| {
                !self.record.is_hosted && world.roads.lanes[it.lane as usize].connector.is_none()
            })
            .collect();
        lanes.sort_by(|a, b| a.foot.distance(position).total_cmp(&b.foot.distance(position)));
        let on_a_link = lanes.iter().find_map(|at| {
            let links =
                edges.of_lane.of(at.lane).iter().copied().filter(|&it| edges.can_hold(it, length));
            let mut places = links.map(|link| {
                let wanted = at.along - edges[link].start - length / 2.0;
                (link, wanted.clamp(0.0, edges[link].length - STOP_LINE_GAP - length), wanted)
            });
            places.find(|it| (it.1 - it.2).abs() < length + STOP_LINE_GAP)
        });
        match on_a_link {
            Some((link, rear, _)) => self.put_on(link, rear, around),
            None => {
                let facing = facing.or(lanes.first().map(|it| it.direction)).unwrap_or(Vec2::X);
                self.record.kinematics = KinematicState::at_rest(position, facing);
            }
        }
    }

    /// Returns what is left of a vehicle without its network: whether it was on the lanes, and if
    /// it held a grant, the tick of the earliest.
    pub(crate) fn lane_state(&self) -> (bool, Option<Tick>) {
        match &self.driver {
            Driver::OnLanes(driver) => (true, driver.claims.earliest_grant()),
            Driver::OffRoad(_) => (false, None),
        }
    }

    /// Gives the vehicle the ids of a new network. Returns `None` if an edge that it is on or has
    /// reserved is gone, and it must then be [placed afresh](Self::placed_afresh).
    pub(crate) fn renumber(&mut self, ids: &Renumbering, network: &DrivingNetwork) -> Option<()> {
        self.marks.retain_mut(|it| ids.apply([&mut it.0]).is_some());
        match &mut self.driver {
            Driver::OnLanes(driver) => driver.renumber(ids, &network.edges),
            Driver::OffRoad(driver) => {
                // A new lane may run under it.
                self.has_changed = true;
                driver.renumber(ids)
            }
        }
    }

    /// Whether the vehicle may stay in a sector, if there is one.
    pub(crate) fn belongs_in(&self, sector: Option<u16>, network: &DrivingNetwork) -> bool {
        match &self.driver {
            Driver::OnLanes(driver) => sector == Some(network.edges[driver.path.edge()].sector),
            Driver::OffRoad(_) => sector.is_some(),
        }
    }

    /// Returns the vehicle on whichever lanes are now under it.
    pub(crate) fn placed_afresh(mut self, around: &Surroundings, outbox: &mut Outbox) -> Self {
        let (was_on_lanes, granted_at) = self.lane_state();
        let turning_towards = match &self.driver {
            Driver::OffRoad(driver) => driver.direction_of_turn(),
            Driver::OnLanes(_) => None,
        };
        self = Self::find_on_lanes(self.record, was_on_lanes, granted_at, around, outbox);
        self.resume_turn(turning_towards, around);
        self
    }

    /// Claims again the ways that the vehicle had been granted, because their grants have ended.
    pub(crate) fn reclaim(&mut self, around: &Surroundings, outbox: &mut Outbox) {
        self.inherit_claims(self.lane_state().1, around, outbox);
    }

    /// Has a vehicle that was placed afresh, in the middle of an ordered turn, end it in the
    /// direction that it meant to.
    pub(super) fn resume_turn(&mut self, towards: Option<Vec2>, around: &Surroundings) {
        if let Some(direction) = towards
            && let DriveGoal::Manoeuvre(Manoeuvre::TurnRound, _) = self.record.drive_command.goal
            && let Driver::OffRoad(_) = self.driver
        {
            let driver = OffRoadDriver::turning_towards(direction, &self.ego(0.0, around), around);
            self.driver = Driver::OffRoad(Box::new(driver));
        }
    }

    fn inherit_claims(
        &mut self,
        granted_at: Option<Tick>,
        around: &Surroundings,
        outbox: &mut Outbox,
    ) {
        let copy = self.clone();
        if let Driver::OnLanes(LaneDriver { path, claims, .. }) = &mut self.driver {
            claims.inherit(
                granted_at.unwrap_or(around.now),
                path,
                &copy.ego(0.0, around),
                around.edges,
                outbox,
            );
        }
    }

    /// Makes a body for a vehicle of which only the record is known. If it `was_on_lanes`, it is
    /// put on those that fit its pose best, and claims the junction that it is in.
    pub(crate) fn find_on_lanes(
        record: VehicleRecord,
        was_on_lanes: bool,
        granted_at: Option<Tick>,
        around: &Surroundings,
        outbox: &mut Outbox,
    ) -> Self {
        let mut body = Self::new(record, Driver::OffRoad(Box::default()), around.rules, around.now);
        let outline = body.record.outline();
        let error = |path: &Path| {
            let offsets = path.axle_offsets(&outline, &body.style, around.edges);
            offsets[0].abs().max(offsets[1].abs()) + 0.001 * path.cleared_edges().len() as f32
        };
        let paths = if was_on_lanes { body.paths_under(around) } else { Vec::new() };
        let best = paths
            .into_iter()
            .min_by(|a, b| error(a).total_cmp(&error(b)))
            .filter(|it| error(it) < ON_A_LANE);
        if let Some(mut path) = best {
            ease_in(&mut path, &outline, body.record.kinematics.speed, &body.style, around.edges);
            body.driver = Driver::OnLanes(LaneDriver::new(path));
            body.inherit_claims(granted_at, around, outbox);
        }
        body
    }

    /// Returns each path that starts under the vehicle's rear axle, up to the first link on which
    /// it can stop.
    fn paths_under(&self, around: &Surroundings) -> Vec<Path> {
        let edges = around.edges;
        let ego = self.ego(0.0, around);
        let rear_axle = ego.outline().point(-self.style.handling.wheelbase / 2.0, 0.0);
        let lanes = around.world.roads.lanes_near(rear_axle, ON_A_LANE).filter(|it| {
            it.direction.dot(ego.kinematics.facing) > 0.5
                && (rear_axle - it.foot).truncate().dot(it.direction).abs() < 0.3
        });
        let mut open: Vec<_> = lanes
            .map(|at| edges.at(at.lane, at.along))
            .map(|(edge, along)| (vec![edge], along - self.style.overhang()))
            .collect();
        let mut paths = Vec::new();
        for _ in 0..MAX_WAYS {
            let Some((route, rear)) = open.pop() else { break };
            let last = route[route.len() - 1];
            let to_end = route.iter().map(|&it| edges[it].length).sum::<f32>() - rear - ego.length;
            let can_stop =
                edges.can_hold(last, ego.length) && to_end >= ego.firm_stopping_distance();
            if can_stop || edges.is_link(last) && edges.next.of(last).is_empty() {
                paths.push(Path::new(route, rear, edges));
            } else {
                open.extend(
                    edges.next.of(last).iter().map(|&next| ([&route[..], &[next]].concat(), rear)),
                );
            }
        }
        paths
    }
}
