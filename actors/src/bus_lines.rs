//! The world's bus lines with their stops looked up, and the choice of a journey on them.

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_messages::{Name, PlaceId};
use townsfolk_world::World;

use crate::blackboard::Situation;

/// What a metre on a bus counts for, beside a metre on foot, when journeys are compared.
const RIDE_COST: f32 = 0.15;

/// A bus serves a stop from a lane within this many metres.
const FROM_THE_LANE: f32 = 30.0;
/// That lane is no more than this many metres above or below the stop.
const SAME_LEVEL: f32 = 2.5;

/// One stop of one line.
#[derive(Clone, Copy, Debug)]
pub struct LineStop {
    /// The stop's index in the line's `stops`.
    pub index: u16,
    pub place: PlaceId,
    pub position: Vec3,
    /// The lane from which it is served.
    pub lane: u32,
    /// The metres from the first stop, in straight lines from each stop to the next.
    pub metres: f32,
}

/// The stops of each line that the world has now. Those that no bus can get to, or whose chunk is not there,
/// are left out.
#[derive(Default)]
pub struct BusLines {
    stops: FxHashMap<Name, Vec<LineStop>>,
    /// The lines that call at each place, and go on from there.
    departures: FxHashMap<PlaceId, Vec<Name>>,
}

impl BusLines {
    pub(crate) fn new(world: &World) -> Self {
        let mut lines = Self::default();
        for (name, line) in &world.settings.bus_line {
            let mut stops = Vec::<LineStop>::new();
            for (index, stop) in (0..).zip(&line.stops) {
                let Some(place) = world.places.named(stop) else { continue };
                let position = world.places.get(place).position;
                let Some(lane) = serving_lane(position, world) else { continue };
                let metres =
                    stops.last().map_or(0.0, |it| it.metres + it.position.distance(position));
                if let Some(last) = stops.last() {
                    lines.departures.entry(last.place).or_default().push(name.clone());
                }
                stops.push(LineStop { index, place, position, lane, metres });
            }
            lines.stops.insert(name.clone(), stops);
        }
        lines
    }

    /// Returns a line's stops from the one with the index `first` on.
    pub fn stops_from(&self, line: &str, first: u16) -> &[LineStop] {
        let stops = self.stops.get(line).map_or(&[][..], |stops| stops);
        &stops[stops.partition_point(|it| it.index < first)..]
    }

    /// Returns the longest headway of the running lines that leave from a place, in seconds.
    pub(crate) fn headway_at(&self, place: PlaceId, situation: Situation) -> Option<f32> {
        let lines = self.departures.get(&place)?.iter();
        let running = lines.filter(|it| is_running(it, situation));
        running.map(|it| situation.world.settings.bus_line[it].headway).reduce(f32::max)
    }

    /// Returns the stops at which to get on and off for the easiest journey without a change. Its two
    /// walks come to at most `most_on_foot` metres, in straight lines.
    pub(crate) fn journey(
        &self,
        [from, to]: [Vec3; 2],
        most_on_foot: f32,
        situation: Situation,
    ) -> Option<[PlaceId; 2]> {
        let lines = situation.world.settings.bus_line.keys().filter(|it| is_running(it, situation));
        let journeys = lines.flat_map(|line| {
            let stops = self.stops_from(line, 0);
            let cost = move |on: &LineStop| on.position.distance(from) - RIDE_COST * on.metres;
            // For each stop, the best of the earlier ones at which to get on.
            stops.windows(2).scan(None, move |best: &mut Option<LineStop>, pair| {
                let on =
                    *best.insert(best.filter(|it| cost(it) <= cost(&pair[0])).unwrap_or(pair[0]));
                let off = pair[1];
                let on_foot = on.position.distance(from) + off.position.distance(to);
                Some((
                    on_foot,
                    on_foot + RIDE_COST * (off.metres - on.metres),
                    [on.place, off.place],
                ))
            })
        });
        let short = journeys.filter(|it| it.0 <= most_on_foot && it.2[0] != it.2[1]);
        short.min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.2)
    }
}

/// Whether buses set off on a line now.
pub fn is_running(line: &str, situation: Situation) -> bool {
    let line = situation.world.settings.bus_line.get(line);
    situation.blackboard.has_buses && line.is_some_and(|it| situation.meets(it.when.as_ref()))
}

/// Returns the kerb lane that is nearest to a stop, among those that lead everywhere, if that is close by
/// and on its level.
fn serving_lane(stop: Vec3, world: &World) -> Option<u32> {
    let near =
        world.roads.lanes_in([stop.truncate() - FROM_THE_LANE, stop.truncate() + FROM_THE_LANE]);
    let connected = near.into_iter().filter(|&it| {
        let lane = &world.roads.lanes[it as usize];
        lane.is_connected && lane.connector.is_none() && lane.beside[0].is_none()
    });
    let places = connected.map(|lane| world.roads.project_on_lane(lane, stop));
    let nearest = places.min_by_key(|it| it.foot.distance(stop).to_bits())?;
    (nearest.foot.distance(stop) <= FROM_THE_LANE && (nearest.foot.z - stop.z).abs() <= SAME_LEVEL)
        .then_some(nearest.lane)
}
