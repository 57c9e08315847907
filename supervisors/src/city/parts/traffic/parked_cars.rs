//! Decides which parking bays have a parked car. That follows from the bay and the seed, so a street looks the
//! same on each visit. The cars exist only around observers, and come and go out of view.

use glam::Vec3;
use townsfolk_messages::{AgentId, Random};
use townsfolk_traffic::{DrivingNetwork, Traffic, VehicleOwner, VehiclePlacement, VehicleSet};

use super::NewVehicle;
use crate::city::{
    context::{CityContext, RandomStream},
    parts::streaming::Streaming,
};

/// A bay with a vehicle within this many metres of its centre is taken.
const TAKEN_WITHIN: f32 = 2.0;
/// The factor on `traffic.parked_within` beyond which a parked car is removed.
const HYSTERESIS: f32 = 1.2;

/// Returns the random numbers of the bay with this centre, if it is to have a car.
fn draw_bay(context: &CityContext, centre: Vec3) -> Option<Random> {
    let [x, y] =
        (centre.truncate() * 10.0).round().as_ivec2().to_array().map(|it| u64::from(it as u32));
    let mut random = context.random_for(RandomStream::Bays, x << 32 | y);
    random.chance(context.world().settings.traffic.parked).then_some(random)
}

/// Returns the cars that the bays around an observer lack, the nearest first.
pub fn lacking(
    context: &CityContext,
    traffic: &Traffic,
    streaming: &Streaming,
    observer: Vec3,
    may_be_seen: bool,
) -> Vec<NewVehicle> {
    let world = context.world();
    let settings = &world.settings.traffic;
    let room =
        (settings.parked_limit as usize).saturating_sub(traffic.vehicles(VehicleSet::Parked).len());
    let Some(network) = traffic.network().filter(|_| room > 0 && settings.parked > 0.0) else {
        return Vec::new();
    };
    let models = &world.settings.vehicle;
    let cars =
        network.bays_around(observer, settings.parked_within).filter_map(|(centre, direction)| {
            let mut random = draw_bay(context, centre)?;
            let is_wanted = traffic.around(centre, TAKEN_WITHIN).is_empty()
                && (may_be_seen || !streaming.is_in_view(centre, world));
            let fit = |it: &townsfolk_content::Handling| {
                !it.police && DrivingNetwork::fits_a_bay(it.length)
            };
            let weights = models.values().map(|it| if fit(it) { it.weight } else { 0.0 });
            let model = models.keys().nth(random.weighted(weights).filter(|_| is_wanted)?)?;
            let placement = VehiclePlacement::InBay(centre, direction);
            Some((
                centre.distance(observer),
                NewVehicle::new(model.clone(), placement, VehicleOwner::Parked),
            ))
        });
    let mut cars: Vec<_> = cars.collect();
    cars.sort_by(|a, b| a.0.total_cmp(&b.0));
    cars.into_iter().take(room).map(|it| it.1).collect()
}

/// Returns the parked cars that are out of view, and far from every observer or in a bay that is to have none.
/// Unless `is_any_wanted`, all that are out of view are returned.
pub fn surplus(
    context: &CityContext,
    traffic: &Traffic,
    streaming: &Streaming,
    is_any_wanted: bool,
) -> Vec<AgentId> {
    let world = context.world();
    let reach = HYSTERESIS * world.settings.traffic.parked_within;
    let cars = traffic.vehicles(VehicleSet::Parked).filter(|car| {
        let position = car.kinematics.position;
        let is_wanted = is_any_wanted
            && streaming.observer_list().iter().any(|it| it.position.distance(position) <= reach)
            && draw_bay(context, position).is_some();
        !is_wanted && car.is_spare() && !streaming.is_in_view(position, world)
    });
    cars.map(|car| car.id).collect()
}
