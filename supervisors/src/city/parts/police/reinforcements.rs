//! Decides where new patrols and roadblocks appear.

use glam::{Vec2, Vec3};
use townsfolk_messages::AgentId;
use townsfolk_traffic::{Traffic, VehicleOwner, VehiclePlacement, VehicleSet};
use townsfolk_world::roads::{Lane, Roads};

use super::approach;
use crate::city::{
    context::CityContext,
    parts::{streaming::Streaming, traffic::NewVehicle},
};

/// The metres between the spots that are tried for a roadblock.
const SPOT_SPACING: f32 = 10.0;
/// A roadblock keeps this many metres from the ends of its lane.
const CLEAR_OF_JUNCTIONS: f32 = 12.0;
/// A roadblock covers the lanes within this many metres.
const ROAD_WIDTH: f32 = 12.0;
/// The metres along the road between two cars of a roadblock, which are longer than their lanes are wide.
const STAGGER: f32 = 2.6;
/// A vehicle drives along a lane within this many metres of it.
const ON_THE_ROAD: f32 = 8.0;

/// A call for new police vehicles.
#[derive(Clone, Copy)]
pub struct Need {
    pub culprit: AgentId,
    /// Where the culprit was last seen.
    pub position: Vec3,
    /// For a roadblock, the direction in which the culprit drives. Without it, the need is for one patrol.
    pub heading: Option<Vec2>,
}

/// Returns the vehicles that meet a need, within `police.dispatch_limit`. Each comes as choices, the best first.
pub fn plan(
    context: &CityContext,
    traffic: &Traffic,
    streaming: &Streaming,
    need: Need,
) -> Vec<Vec<NewVehicle>> {
    let settings = &context.world().settings.police;
    let present =
        traffic.vehicles(VehicleSet::Dispatched).filter(|it| it.spec.handling.police).count();
    let room = (settings.dispatch_limit as usize).saturating_sub(present);
    let vehicle =
        |placement| NewVehicle::new(settings.vehicle.clone(), placement, VehicleOwner::Dispatched);
    match need.heading {
        _ if room == 0 => Vec::new(),
        Some(heading) => {
            let cars = roadblock(context, streaming, need.position, heading).unwrap_or_default();
            cars.into_iter().take(room).map(|it| vec![vehicle(it)]).collect()
        }
        None => {
            let starts = approach::unseen_starts(
                context,
                traffic,
                streaming,
                need.position,
                settings.dispatch_within,
            );
            vec![starts.into_iter().map(vehicle).collect()]
        }
    }
}

/// Returns the places of a roadblock's cars, one across each lane, at the first spot ahead that is out of view.
fn roadblock(
    context: &CityContext,
    streaming: &Streaming,
    position: Vec3,
    heading: Vec2,
) -> Option<Vec<VehiclePlacement>> {
    let world = context.world();
    let roads = &world.roads;
    let [least, most] = world.settings.police.roadblock_ahead;
    let under =
        roads.lanes_near(position, ON_THE_ROAD).filter(|it| it.direction.dot(heading) > 0.5);
    let start = under.min_by_key(|it| it.foot.distance(position).to_bits())?;
    let lanes = std::iter::successors(Some(&roads.lanes[start.lane as usize]), |lane| {
        straight_on(roads, lane)
    });
    let stretches = lanes.scan(-start.along, |metres, lane| {
        let from = std::mem::replace(metres, *metres + lane.line.length().max(1.0));
        (from <= most).then_some((lane, from))
    });
    let mut spots = stretches.filter(|it| it.0.connector.is_none()).flat_map(|(lane, from)| {
        let last = (lane.line.length() - CLEAR_OF_JUNCTIONS).min(most - from);
        let spots = std::iter::successors(Some(CLEAR_OF_JUNCTIONS.max(least - from)), |it| {
            Some(it + SPOT_SPACING)
        });
        spots.take_while(move |&it| it <= last).map(|along| lane.line.pose(along))
    });
    let spot = spots.find(|it| !streaming.is_in_view(it.position, world))?;
    let across = spot.direction.perp();
    let abreast = roads.lanes_near(spot.position, ROAD_WIDTH).filter(|it| {
        roads.lanes[it.lane as usize].connector.is_none()
            && (it.foot - spot.position).truncate().dot(spot.direction).abs() < 1.0
            && (it.foot.z - spot.position.z).abs() < 1.0
    });
    let mut feet: Vec<_> = abreast.map(|it| it.foot).collect();
    feet.sort_by(|a, b| a.truncate().dot(across).total_cmp(&b.truncate().dot(across)));
    feet.dedup_by(|a, b| a.distance(*b) < 1.5);
    let cars = feet.into_iter().zip([0.0, STAGGER].into_iter().cycle()).map(|(foot, ahead)| {
        VehiclePlacement::At(foot + (spot.direction * ahead).extend(0.0), Some(across.to_angle()))
    });
    Some(cars.collect())
}

/// Returns the lane that turns least from this one.
fn straight_on<'a>(roads: &'a Roads, lane: &Lane) -> Option<&'a Lane> {
    let alignment = |next: &Lane| next.line.end().direction.dot(lane.line.end().direction);
    let next = lane.next.iter().map(|&it| &roads.lanes[it]);
    next.max_by(|a, b| alignment(a).total_cmp(&alignment(b)))
}
