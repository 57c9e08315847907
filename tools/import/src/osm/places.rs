//! Imports benches, cafés, stops and the like as places, each with a spur to the network.

use glam::Vec3;
use rstar::RTree;
use townsfolk::PlaceSpec;

use super::{
    projected_map::ProjectedMap,
    streets::carriageways::Carriageways,
    tagging::{highway::is_indoors, permissions::bars_walkers},
    tags::Tags,
    walking::spurs::{Spur, SpurFinder, point_outside_wall},
};
use crate::{
    geometry::{Segment, round_to_centimetre},
    summary::Summary,
};

/// The longest spur to a place, in metres. A place that is farther from every way is left out.
const REACH: f32 = 30.0;
/// The distance between seats, in metres.
const SEAT_SPACING: f32 = 0.6;
/// The minimum distance from a place to any other place, any door and their spurs, in metres.
const MIN_SEPARATION: f32 = 1.2;
/// How many positions outside the nearest walls are tried for a place that is mapped behind them.
const SPOTS_TRIED: usize = 18;

/// The kind of place that an element's tags describe.
#[derive(Clone, Copy)]
struct PlaceKind {
    /// The kind's key in the `scenario` settings.
    key: &'static str,
    /// The kind's name in the import's summary.
    plural: &'static str,
    seats: u16,
    /// Whether such a place is moved outside when it is mapped inside a building or in water.
    moves_out: bool,
}

impl PlaceKind {
    fn of(tags: &Tags) -> Option<Self> {
        const CAFES: [&str; 6] = ["cafe", "restaurant", "pub", "bar", "ice_cream", "biergarten"];
        let is = |key, values: &[&str]| tags.is(key, values);
        let (key, plural, seats, moves_out) = match () {
            () if is("amenity", &["bench"]) => ("bench", "benches", 3, false),
            () if is("amenity", &CAFES) && !is("outdoor_seating", &["no"]) => {
                ("cafe_table", "café tables", 2, true)
            }
            () if is("highway", &["bus_stop"]) => ("stop", "stops", 4, true),
            () if is("public_transport", &["platform"]) && !is("railway", &["platform"]) => {
                ("stop", "stops", 4, false)
            }
            () if is("leisure", &["picnic_table"]) => ("picnic_table", "picnic tables", 4, false),
            () if is("amenity", &["fountain", "drinking_water"]) => {
                ("fountain", "fountains", 2, true)
            }
            () if is("tourism", &["viewpoint", "artwork"])
                || is("historic", &["monument", "memorial"]) =>
            {
                ("viewpoint", "viewpoints and sights", 2, false)
            }
            () if is("amenity", &["marketplace"]) || is("shop", &["kiosk"]) => {
                ("stall", "stalls", 2, true)
            }
            () => return None,
        };
        let mapped = tags.number("seats").filter(|_| key == "bench");
        let seats = mapped.map_or(seats, |seats| seats.clamp(1.0, 20.0) as u16);
        let is_open = !is_indoors(tags) && !tags.is_underground() && !bars_walkers(tags);
        is_open.then_some(Self { key, plural, seats, moves_out })
    }
}

/// Returns each element that may become a place, with its id, tags, kind and centre.
fn mapped<'a>(
    projected: &'a ProjectedMap,
) -> impl Iterator<Item = (String, &'a Tags, PlaceKind, Vec3)> {
    let nodes = projected.map.node_tags.iter().filter_map(|(id, tags)| {
        PlaceKind::of(tags)
            .and_then(|kind| Some((id.to_string(), tags, kind, projected.point(*id)?)))
    });
    nodes.chain(projected.map.ways.iter().filter_map(|(id, way)| {
        let kind = PlaceKind::of(&way.tags)?;
        let points = projected.points(&way.nodes);
        let middle = points.iter().sum::<Vec3>() / points.len() as f32;
        middle.is_finite().then(|| (format!("w{id}"), &way.tags, kind, round_to_centimetre(middle)))
    }))
}

/// Returns the places, each with the spur that leads to it.
pub fn read(
    projected: &ProjectedMap,
    spur_finder: &SpurFinder,
    carriageways: &Carriageways,
    doors: &[Spur],
    summary: &mut Summary,
) -> Vec<(PlaceSpec, Spur)> {
    let mut places = Vec::new();
    let mut taken = RTree::bulk_load(doors.iter().map(path).collect());
    let mut rows = RTree::<Segment>::new();
    for (id, tags, kind, at) in mapped(projected) {
        let is_room = |position: Vec3| {
            let mut near = rows
                .locate_in_envelope_intersecting(Segment(position, position).bounds(SEAT_SPACING));
            carriageways.is_clear(position)
                && near.all(|row| row.nearest(position).distance(position) >= SEAT_SPACING)
        };
        let is_free = |spur: &Spur| {
            is_room(spur.position)
                && !taken
                    .locate_in_envelope_intersecting(path(spur).bounds(MIN_SEPARATION))
                    .any(|other| spurs_conflict(path(spur), *other))
        };
        let spurs = candidate_positions(at, kind, spur_finder)
            .into_iter()
            .filter_map(|position| spur_finder.to_place(carriageways.beside(position)?, REACH));
        let Some(spur) = spurs.into_iter().find(is_free) else {
            summary.left_out.one("places out of reach, or in another's way");
            continue;
        };
        let heading =
            bearing(tags).unwrap_or(spur.towards.truncate().to_angle().to_degrees().round());
        let heading = heading.to_radians();
        let place = PlaceSpec::new(format!("{}-{id}", kind.key), kind.key, spur.position);
        let fits = |&seats: &u16| {
            let row = row_of_seats(spur.position, heading, seats);
            spur_finder.is_clear(row) && is_room(row.0) && is_room(row.1)
        };
        let seats = (2..=kind.seats).rev().find(fits).unwrap_or(1);
        taken.insert(path(&spur));
        rows.insert(row_of_seats(spur.position, heading, seats));
        places.push((place.seats(seats).heading(heading), spur));
        summary.made.one(kind.plural);
    }
    places
}

/// Returns the positions to try for a place: first where it is mapped, and then outside the nearest
/// walls.
fn candidate_positions(at: Vec3, kind: PlaceKind, spur_finder: &SpurFinder) -> Vec<Vec3> {
    let around = spur_finder.solids.containing(at).min().filter(|_| kind.moves_out);
    let walls = match around {
        Some(solid) => spur_finder.solids.get(solid).shape.edges().collect(),
        None => spur_finder.solids.walls_touching(at),
    };
    let mut positions: Vec<_> = walls
        .into_iter()
        .flat_map(|wall: Segment| {
            [0.0, -2.0, 2.0].map(|steps| {
                point_outside_wall(
                    wall,
                    wall.nearest(at) + wall.direction().extend(0.0) * steps * MIN_SEPARATION,
                )
            })
        })
        .collect();
    positions.sort_by(|a, b| a.distance(at).total_cmp(&b.distance(at)));
    [at].into_iter().chain(positions).take(1 + SPOTS_TRIED).collect()
}

/// Returns the line from a place's first seat to its last.
fn row_of_seats(at: Vec3, heading: f32, seats: u16) -> Segment {
    let half =
        Vec3::new(-heading.sin(), heading.cos(), 0.0) * SEAT_SPACING * f32::from(seats - 1) / 2.0;
    Segment(at - half, at + half)
}

/// Returns a place's mapped direction, in degrees anticlockwise from east. The map gives it as a
/// compass point, or in degrees clockwise from north.
fn bearing(tags: &Tags) -> Option<f32> {
    const POINTS: [&str; 16] = [
        "N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW",
        "NW", "NNW",
    ];
    let point = POINTS.iter().position(|point| tags.is("direction", &[point]));
    let degrees = point.map(|point| point as f32 * 22.5).or(tags.number("direction"))?;
    Some((90.0 - degrees).rem_euclid(360.0))
}

fn path(spur: &Spur) -> Segment {
    Segment(spur.position, spur.attachment)
}

/// Whether someone who stands at the start of either spur would block the other spur.
fn spurs_conflict(a: Segment, b: Segment) -> bool {
    [(a, b.0), (b, a.0)]
        .into_iter()
        .any(|(path, position)| path.nearest(position).distance(position) < MIN_SEPARATION)
}
