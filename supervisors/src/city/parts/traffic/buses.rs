//! The timetable of the bus lines: when a bus sets off, and where the buses of a town that has just opened are.

use std::collections::BTreeSet;

use townsfolk_actors::bus_lines::{self, LineStop};
use townsfolk_messages::{Name, Tick, crew::BusTrip};
use townsfolk_traffic::{DrivingNetwork, Traffic, VehicleOwner, VehiclePlacement, VehicleSet};

use super::NewVehicle;
use crate::city::context::CityContext;

/// The metres a second at which a bus is taken to get along its line, in straight lines and with its stops.
const PACE: f32 = 4.0;
/// A bus appears this many metres before a stop.
const BEFORE_STOP: f32 = 25.0;
/// The golden ratio's fraction, whose multiples spread the lines' departures evenly over their headways.
const STAGGER: f64 = 0.618_033_988_749_895;

/// Returns each line with its headway, and the ticks since a bus was last due to set off on it.
fn timetable<'a>(
    context: &CityContext<'a>,
) -> impl Iterator<Item = (&'a Name, u64, u64)> + use<'a> {
    let (world, Tick(now)) = (context.world(), context.now);
    world.settings.bus_line.iter().zip(0..).map(move |((name, line), index)| {
        let headway = world.clock.ticks(line.headway).max(1);
        let offset = ((f64::from(index) * STAGGER).fract() * headway as f64) as u64;
        (name, headway, (now + offset) % headway)
    })
}

/// Returns the lines on which a bus has become due in the last second.
pub(super) fn lines_due(context: &CityContext) -> impl Iterator<Item = Name> {
    let second = context.world().clock.ticks(1.0);
    timetable(context).filter(move |it| it.2 < second).map(|it| it.0.clone())
}

/// Returns the model that serves a line.
fn model_for(context: &CityContext, line: &Name) -> Name {
    let world = context.world();
    world.settings.bus_line[line].vehicle.clone().unwrap_or_else(|| {
        let network = DrivingNetwork::of(world);
        let mut stops = context.static_data.bus_lines.stops_from(line, 0).iter();
        match stops.all(|stop| network.suits_long_vehicles(stop.lane)) {
            true => world.settings.buses.vehicle.clone(),
            false => world.settings.buses.small_vehicle.clone(),
        }
    })
}

/// Returns a bus that heads for a stop.
fn bus(context: &CityContext, line: &Name, stop: &LineStop, may_be_seen: bool) -> NewVehicle {
    let placement =
        VehiclePlacement::OnLane { near: stop.position, back: BEFORE_STOP, may_be_seen };
    let bus_trip = Some(BusTrip { line: line.clone(), stop: stop.index, is_at_stop: false });
    NewVehicle {
        bus_trip,
        ..NewVehicle::new(model_for(context, line), placement, VehicleOwner::Dispatched)
    }
}

/// Returns the bus that sets off on a line, unless the line lacks the stops.
pub fn departure(context: &CityContext, line: &Name) -> Option<NewVehicle> {
    let [first, _, ..] = context.static_data.bus_lines.stops_from(line, 0) else { return None };
    Some(bus(context, line, first, false))
}

/// Returns the buses that would be under way by now, on each running line that has none.
pub fn under_way(context: &CityContext, traffic: &Traffic) -> Vec<NewVehicle> {
    let trips = traffic
        .vehicles(VehicleSet::Dispatched)
        .filter_map(|it| it.drive_command.bus_trip.as_ref());
    let served: BTreeSet<_> = trips.map(|it| &it.line).collect();
    let step = context.world().clock.step();
    let mut buses = Vec::new();
    for (line, headway, since) in timetable(context) {
        if served.contains(line) || !bus_lines::is_running(line, context.situation()) {
            continue;
        }
        let mut next_bus = since as f32 * step * PACE;
        for pair in context.static_data.bus_lines.stops_from(line, 0).windows(2) {
            if next_bus < pair[1].metres {
                buses.push(bus(context, line, &pair[0], true));
                next_bus += headway as f32 * step * PACE;
            }
        }
    }
    buses
}
