//! The view through which a task finds a journey by bus, and the bus that makes it.

use glam::Vec3;
use townsfolk_messages::{AgentId, PlaceId};

use crate::{bus_lines::LineStop, turn::TurnContext};

/// The bus lines and their buses. A stop is given by the name of its place.
pub struct Buses<'a>(pub(in crate::task) &'a TurnContext);

/// What a vehicle is to someone who rides it to a stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RideState {
    /// The vehicle is a bus that has yet to reach the stop.
    UnderWay,
    /// The vehicle stands at the stop.
    Arrived,
    /// The vehicle has passed the stop without calling there, and is on its way to another.
    Passed,
    /// The vehicle stands at a later stop, or serves no line.
    Ended,
}

impl<'a> Buses<'a> {
    fn name(&self, place: PlaceId) -> &'a str {
        &self.0.static_data.world.places.get(place).name
    }

    /// The stops that a bus has yet to leave, and whether it stands at the first of them.
    fn stops_left(&self, bus: AgentId) -> Option<(&'a [LineStop], bool)> {
        let trip = self.0.fleet().get(bus)?.drive_command.bus_trip.as_ref()?;
        Some((self.0.static_data.bus_lines.stops_from(&trip.line, trip.stop), trip.is_at_stop))
    }

    /// The stops at which to get on and off for the easiest journey to `to` without a change. Its two walks
    /// come to at most `most_on_foot` metres, in straight lines.
    pub fn journey(&self, to: Vec3, most_on_foot: f32) -> Option<[&'a str; 2]> {
        let lines = &self.0.static_data.bus_lines;
        let stops =
            lines.journey([self.0.position(), to], most_on_foot, self.0.world_situation())?;
        Some(stops.map(|it| self.name(it)))
    }

    /// The most seconds between two buses of a line that leaves from a stop, if one does now.
    pub fn headway_at(&self, stop: &str) -> Option<f32> {
        let place = self.0.static_data.world.places.named(stop)?;
        self.0.static_data.bus_lines.headway_at(place, self.0.world_situation())
    }

    /// The stops that a bus has yet to call at, in order.
    pub fn stops_ahead(&self, bus: AgentId) -> Vec<&'a str> {
        let (stops, is_at_stop) = self.stops_left(bus).unwrap_or_default();
        stops.iter().skip(usize::from(is_at_stop)).map(|it| self.name(it.place)).collect()
    }

    /// A bus that calls at a stop now, within `reach` metres of it, and goes on to `onward` or by default to
    /// any other stop.
    pub fn standing_at(&self, stop: &str, onward: Option<&str>, reach: f32) -> Option<AgentId> {
        let position = self.0.static_data.world.places.position(stop)?;
        let mut near = self.0.fleet().around(position, reach).map(|it| it.id);
        near.find(|&bus| match self.stops_left(bus) {
            Some(([here, later @ ..], true)) if self.name(here.place) == stop => {
                later.iter().any(|it| onward.is_none_or(|name| self.name(it.place) == name))
            }
            _ => false,
        })
    }

    /// How a ride in a vehicle to a stop stands.
    pub fn ride_state(&self, vehicle: AgentId, stop: &str) -> RideState {
        let Some((stops, is_at_stop)) = self.stops_left(vehicle) else { return RideState::Ended };
        match (stops.iter().position(|it| self.name(it.place) == stop), is_at_stop) {
            (Some(0), true) => RideState::Arrived,
            (Some(_), _) => RideState::UnderWay,
            (None, true) => RideState::Ended,
            (None, false) => RideState::Passed,
        }
    }
}
