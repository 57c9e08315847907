//! Every vehicle, as tasks, tactics and frames see it.

use std::sync::Arc;
use townsfolk_messages::driving::Authority;
use townsfolk_messages::vehicle::DRIVER_SEAT;
use townsfolk_world::{
    World,
    bodies::{SolidVehicle, VehicleLocator},
    ground::STEP_HEIGHT,
    roads::SAME_LEVEL,
};

use glam::{Vec2, Vec3};
use rpds::RedBlackTreeSetSync;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    Side,
    geometry::{self, Bounds},
};
use townsfolk_messages::{AgentId, Tick, driving::StopReason, vehicle::DriveCommand};
use townsfolk_world::{lod::tier::Tier, outline::VehicleOutline};

use crate::{
    avoidance::NOTICE_TIME,
    control::STEEPEST_SLOPE,
    kinematics::{HARMLESS_SPEED, KinematicState, STANDING},
    occupancy::Locations,
    status::DriveStatus,
    vehicle::{SeatLayout, VehicleBody, VehicleOwner, VehicleRecord, VehicleSpec},
};

/// The town's own drivers stop for people off the lanes, up to this speed in metres a second.
const RECKLESS_OFF_LANE_SPEED: f32 = 6.5;

/// The most metres from the last position of a vehicle to its outline.
const MAX_EXTENT: f32 = 12.0;

/// The metres within which every vehicle is taken to be able to stop.
const LONGEST_STOP: f32 = 100.0;
/// The metres to either side that a vehicle may go, for each metre ahead.
const SPREAD: f32 = 0.4;

/// One vehicle, as it was published.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CarView {
    pub id: AgentId,
    pub spec: Arc<VehicleSpec>,
    pub drive_command: Arc<DriveCommand>,
    pub kinematics: KinematicState,
    pub status: DriveStatus,
    pub tier: Tier,
    pub is_hosted: bool,
    /// Whether the vehicle stands, outside any junction.
    pub is_at_rest: bool,
    /// Whether the vehicle follows a lane, or stands in one.
    pub is_on_a_lane: bool,
    pub stop_reason: Option<StopReason>,
    /// The agent that the vehicle was brought for.
    pub owner: Option<AgentId>,
    /// Whether nobody may take the vehicle unasked, because it is the host's or a parked car.
    pub is_locked: bool,
    /// Whether the host has spawned the vehicle.
    pub is_the_games: bool,
    /// Whether the vehicle counts towards `traffic.vehicles`.
    pub is_ambient: bool,
    /// Whether the vehicle is one of the parked cars that line the streets.
    pub is_parked_car: bool,
}

/// The vehicles of one sector. A page is shared between ticks for as long as none of them changes.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FleetPage {
    views: Vec<CarView>,
    /// Bounds round the vehicles' positions.
    bounds: Bounds,
}

impl FleetPage {
    pub fn of(bodies: &[VehicleBody]) -> Self {
        let views: Vec<_> = bodies.iter().map(CarView::of).collect();
        Self {
            bounds: geometry::bounds(views.iter().map(|it| it.kinematics.position.truncate()), 0.0),
            views,
        }
    }

    /// Replaces the view with this index, or adds it if it is the next.
    pub fn set(&mut self, index: usize, body: &VehicleBody) {
        let position = body.record.kinematics.position.truncate();
        self.bounds = [self.bounds[0].min(position), self.bounds[1].max(position)];
        match self.views.get_mut(index) {
            Some(view) => *view = CarView::of(body),
            None => self.views.push(CarView::of(body)),
        }
    }

    pub fn swap_remove(&mut self, index: usize) {
        self.views.swap_remove(index);
    }
}

/// All the vehicles at the end of one step.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fleet {
    pub(crate) pages: Vec<Arc<FleetPage>>,
    pub(crate) locations: Locations,
    pub(crate) ids: RedBlackTreeSetSync<AgentId>,
}

impl Fleet {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Returns every vehicle, in the order of their ids.
    pub fn all(&self) -> impl ExactSizeIterator<Item = &CarView> {
        self.ids.iter().map(|&id| self.get(id).expect("every id has a location"))
    }

    /// Returns every vehicle, sector by sector. This is much faster than [`all`](Self::all).
    pub fn unordered(&self) -> impl Iterator<Item = &CarView> {
        self.pages.iter().flat_map(|page| &page.views)
    }

    pub fn get(&self, id: AgentId) -> Option<&CarView> {
        let at = self.locations.get(id)?;
        Some(&self.pages[usize::from(at.sector)].views[at.index as usize])
    }

    /// Returns the vehicles whose positions are within `bounds`, in no particular order.
    fn within(&self, bounds: Bounds) -> impl Iterator<Item = &CarView> {
        let pages = self.pages.iter().filter(move |page| geometry::overlap(page.bounds, bounds));
        let views = pages.flat_map(|page| &page.views);
        views.filter(move |it| geometry::overlap([it.kinematics.position.truncate(); 2], bounds))
    }

    /// Returns the vehicles that stand across a short walk of a body with this radius.
    pub fn standing_across(
        &self,
        walk: [Vec3; 2],
        radius: f32,
        now: Tick,
    ) -> impl Iterator<Item = &CarView> {
        let near = self.within(geometry::bounds(walk.map(Vec3::truncate), MAX_EXTENT));
        near.filter(move |vehicle| {
            let outline = vehicle.outline_at(now).grown(0.8 * radius);
            vehicle.kinematics.speed.abs() < STANDING
                && outline.crossing_of(walk).is_some_and(|[enters, leaves]| {
                    outline.depth_of(walk[0].lerp(walk[1], enters.midpoint(leaves))) > 0.0
                })
        })
    }

    /// Whether a vehicle hides one end of a line from the other at the end of a tick. A vehicle hides
    /// nothing from those inside it, and does not hide them.
    pub fn blocks_sight(&self, line: [Vec3; 2], now: Tick) -> bool {
        self.within(geometry::bounds(line.map(Vec3::truncate), MAX_EXTENT)).any(|vehicle| {
            let outline = vehicle.outline_at(now);
            let Some([enters, leaves]) = outline.crossing_of(line) else { return false };
            let heights = [enters, leaves].map(|at| line[0].lerp(line[1], at).z - outline.middle.z);
            enters > 0.0
                && leaves < 1.0
                && heights[0].min(heights[1]) < vehicle.spec.handling.opaque_height()
                && heights[0].max(heights[1]) > 0.0
        })
    }

    /// Whether a position is on or beside a lane, on which a vehicle is coming that could not stop for
    /// someone who stepped there at the end of a tick.
    pub fn is_too_late_to_stop_for(&self, position: Vec3, now: Tick, world: &World) -> bool {
        let settings = &world.settings;
        let mut lanes = world.roads.lanes_under(position, 2.0 * settings.walking.radius);
        lanes.any(|lane| {
            let near = self.within(geometry::bounds([position.truncate()], LONGEST_STOP));
            near.filter(|it| it.kinematics.speed > HARMLESS_SPEED).any(|it| {
                let (speed, outline) = (it.kinematics.speed, it.outline_at(now));
                let apart = position - outline.middle;
                let ahead = apart.truncate().dot(outline.facing);
                let stops_in = speed * (NOTICE_TIME + speed / (2.0 * settings.traffic.braking));
                // The vehicle may follow a bend, or be swerving.
                let aside = outline.half.y + 2.0 * settings.walking.radius + SPREAD * ahead.abs();
                (-outline.half.x..outline.half.x + stops_in).contains(&ahead)
                    && apart.truncate().perp_dot(outline.facing).abs() < aside
                    && apart.z.abs() < SAME_LEVEL + STEEPEST_SLOPE * ahead.abs()
                    && outline.facing.dot(lane.direction) > 0.0
            })
        })
    }

    /// Returns the vehicle that an agent is, or sits in, if that is within `radius` metres of a position.
    pub fn vehicle_of(&self, agent: AgentId, centre: Vec3, radius: f32) -> Option<&CarView> {
        let mut near = self.within(geometry::bounds([centre.truncate()], radius));
        near.find(|it| it.id == agent || it.drive_command.occupants().any(|it| it.1 == agent))
    }

    /// Returns the vehicles within `radius` metres of a position, at any height, in the order of
    /// their ids.
    pub fn around(&self, centre: Vec3, radius: f32) -> impl Iterator<Item = &CarView> + use<'_> {
        let centre = centre.truncate();
        let pages = self
            .pages
            .iter()
            .filter(|page| geometry::overlap(page.bounds, [centre - radius, centre + radius]));
        let views = pages.flat_map(|page| &page.views);
        let mut near: Vec<_> = views
            .filter(|it| {
                it.kinematics.position.truncate().distance_squared(centre) <= radius * radius
            })
            .collect();
        near.sort_unstable_by_key(|it| it.id);
        near.into_iter()
    }
}

impl VehicleLocator for Fleet {
    fn list_within(&self, bounds: Bounds, now: Tick, found: &mut Vec<SolidVehicle>) {
        found.extend(self.within(bounds).filter(|it| it.tier <= Tier::Mid).map(|it| {
            let speed = it.kinematics.speed;
            let is_reckless = match it.drive_command.authority {
                Authority::Host => speed.abs() > HARMLESS_SPEED,
                _ => !it.is_on_a_lane && speed.abs() > RECKLESS_OFF_LANE_SPEED,
            };
            SolidVehicle { outline: it.outline_at(now), speed, is_reckless }
        }));
    }
}

impl CarView {
    fn of(body: &VehicleBody) -> Self {
        let record @ &VehicleRecord { id, kinematics, status, tier, is_hosted, .. } = &body.record;
        Self {
            id,
            spec: record.spec.clone(),
            drive_command: record.drive_command.clone(),
            kinematics,
            status,
            tier,
            is_hosted,
            is_at_rest: body.is_at_rest(),
            is_on_a_lane: body.is_on_a_lane(),
            stop_reason: record.stop_reason(body.due()),
            owner: record.owner.borrower(),
            is_locked: record.owner == VehicleOwner::Host && !record.spec.is_unlocked
                || record.is_parked_car(),
            is_the_games: record.owner == VehicleOwner::Host,
            is_ambient: record.owner == VehicleOwner::Ambient,
            is_parked_car: record.is_parked_car(),
        }
    }

    pub fn outline(&self) -> VehicleOutline {
        self.kinematics.outline(&self.spec.handling)
    }

    fn seats(&self, drive_on: Side) -> SeatLayout<'_> {
        SeatLayout { handling: &self.spec.handling, drive_on }
    }

    /// Returns the outline at the end of a tick.
    pub fn outline_at(&self, tick: Tick) -> VehicleOutline {
        let (middle, facing) = self.kinematics.at(tick);
        VehicleOutline { middle, facing, ..self.outline() }
    }

    /// Returns the seat by whose door a person gets to `seat`. A passenger uses the kerb side, and anyone
    /// uses the other side if a wall is in the way.
    fn seat_with_usable_door(&self, seat: u16, world: &World) -> u16 {
        let seats = self.seats(world.settings.world.drive_on);
        let is_usable = |&seat: &u16| {
            let line = [seats.seat(self.outline(), seat), seats.door(self.outline(), seat)];
            let [from, to] = line.map(|end| end + Vec3::Z * STEP_HEIGHT);
            world.ground.is_line_clear(from, to)
        };
        let seat = if seat == DRIVER_SEAT { seat } else { seat | 1 };
        [seat, seat ^ 1].into_iter().find(is_usable).unwrap_or(seat)
    }

    /// Returns where a person stands to get into a seat.
    pub fn door(&self, seat: u16, world: &World) -> Vec3 {
        let seat = self.seat_with_usable_door(seat, world);
        self.seats(world.settings.world.drive_on).door(self.outline(), seat)
    }

    /// Returns the corners of a walk from a position to a seat's door.
    pub fn way_to_door(&self, from: Vec3, seat: u16, world: &World) -> Vec<Vec3> {
        let seat = self.seat_with_usable_door(seat, world);
        self.seats(world.settings.world.drive_on).way_to_door(self.outline(), from, seat)
    }

    /// Whether the vehicle would come within `berth` metres of a point, on any slope, if it went
    /// straight on from the end of a tick for so many seconds. A vehicle that is only held up is
    /// taken to creep on.
    pub fn would_pass(&self, point: Vec3, berth: f32, tick: Tick, seconds: f32) -> bool {
        let speed = self.kinematics.speed;
        let is_held_up = self.status.blocker.is_some() && speed >= 0.0;
        let metres = seconds * if is_held_up { speed.max(HARMLESS_SPEED) } else { speed };
        let (position, facing) = self.kinematics.at(tick);
        let most = STEEPEST_SLOPE * position.distance(point);
        let climb = (point.z - position.z).max(-most).min(most);
        let swept = VehicleOutline {
            middle: position + (facing * metres / 2.0).extend(climb),
            facing,
            half: self.outline().half + Vec2::X * metres.abs() / 2.0,
        };
        swept.touches(point, berth)
    }
}
