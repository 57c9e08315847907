//! Swept path analysis: finds every place where vehicles on two lanes would touch.
//!
//! Each design vehicle is moved along each lane, and the ground that it sweeps is recorded as a
//! chain of rectangles, called slabs. The slabs are then tested against each
//! other, with a uniform grid as the broad phase. Junctions, roads that a map has drawn too close
//! together, and bends in which a bus takes both lanes are all found in this one way.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use townsfolk_content::geometry::{self, Bounds};
use townsfolk_world::{
    math::grid_cell,
    outline::VehicleOutline,
    roads::{Polyline, Roads, SAME_LEVEL},
};

use super::design_vehicles::{DesignVehicle, SizeClass, pose_on_path};

/// The length of a slab in metres: where the path may bend, and on a straight.
const SLAB_LENGTHS: [f32; 2] = [1.0, 4.0];
/// The metres that are added to each side of a swept path, and of one where a long vehicle swings.
const SIDE_MARGIN: f32 = 0.06;
const SWING_MARGIN: f32 = 0.15;
/// Lanes whose heights differ by less than this many metres are in each other's way. It allows for
/// the two ends of a vehicle on a slope.
const HEADROOM: f32 = SAME_LEVEL + 0.7;
/// Two points of one stream of traffic that are closer than this many metres along it are kept
/// apart by car following.
const SAME_STREAM: f32 = 8.0;
/// A stream doubles back where the cosine of the angle between two such points is below this. Car
/// following does not keep those apart.
const DOUBLING_BACK: f32 = -0.4;
/// The number of slabs that the broad phase takes together.
const SLABS_IN_A_RUN: usize = 8;
/// The side of a cell of the broad phase, in metres.
const CELL: f32 = 16.0;

/// A stretch of one lane on which a vehicle would touch one on a stretch of another lane.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub lanes: [u32; 2],
    /// The size of the vehicle on each lane.
    pub classes: [SizeClass; 2],
    /// The stretch of each lane, in metres along it.
    pub spans: [[f32; 2]; 2],
    /// For each lane, a vehicle on it is safe while its front is less far along than the other
    /// vehicle's rear plus this many metres. This lets vehicles follow each other through a merge.
    pub leads: [f32; 2],
}

/// The ground that each design vehicle sweeps along a short stretch of a lane.
struct Slab {
    /// The stretch, in metres along the lane. A connector's slabs run on beyond its ends, as far as
    /// its turn makes a body swing.
    span: [f32; 2],
    /// The swept rectangle for each size class.
    swept: [VehicleOutline; 2],
    /// The radius of a circle round the larger rectangle, in metres.
    radius: f32,
}

/// Some consecutive slabs of one lane.
struct Run<'a> {
    lane: u32,
    slabs: &'a [Slab],
    bounds: Bounds,
}

/// Returns the most metres, along either axis, from a lane to the point of any of its overlaps.
pub fn reach(longest: DesignVehicle) -> f32 {
    SLABS_IN_A_RUN as f32 * SLAB_LENGTHS[1] / 2.0 + 2.0 * longest.length
}

/// Returns the overlaps among some lanes, in a fixed order. Each comes with a point that is near both.
pub fn find_overlaps(
    roads: &Roads,
    lanes: &[u32],
    vehicles: [DesignVehicle; 2],
) -> Vec<(Vec2, Overlap)> {
    let slabs: Vec<_> = lanes.iter().map(|&it| sweep(roads, it as usize, vehicles)).collect();
    let runs: Vec<_> = lanes
        .iter()
        .zip(&slabs)
        .flat_map(|(&lane, slabs)| {
            slabs.chunks(SLABS_IN_A_RUN).map(move |slabs| {
                let corners = slabs.iter().flat_map(|it| it.swept[1].corners().map(Vec3::truncate));
                Run { lane, slabs, bounds: geometry::bounds(corners, 0.0) }
            })
        })
        .collect();
    let mut cells = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let [low, high] = run.bounds.map(|corner| grid_cell(corner, CELL));
        cells.extend(
            (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| ([x, y], index as u32))),
        );
    }
    cells.sort_unstable();

    let gaps = gaps_downstream(roads, lanes);
    let mut overlaps = Vec::new();
    for in_cell in cells.chunk_by(|a, b| a.0 == b.0) {
        for (first, &(cell, one)) in in_cell.iter().enumerate() {
            for &(_, other) in &in_cell[first + 1..] {
                let pair = [&runs[one as usize], &runs[other as usize]];
                // Two runs may share several cells, and are compared in only one of them.
                let place = pair[0].bounds[0].max(pair[1].bounds[0]);
                if geometry::overlap(pair[0].bounds, pair[1].bounds)
                    && grid_cell(place, CELL).to_array() == cell
                {
                    let found = compare(pair, roads, &gaps).into_iter().flatten();
                    overlaps.extend(found.map(|it| (place, it)));
                }
            }
        }
    }
    overlaps
}

/// For each of some lanes and each lane that soon follows it, returns the metres from the start of the first
/// to the start of the second.
fn gaps_downstream(roads: &Roads, lanes: &[u32]) -> FxHashMap<[u32; 2], f32> {
    let mut gaps = FxHashMap::default();
    for &id in lanes {
        let lane = &roads.lanes[id as usize];
        let length = lane.line.length();
        let mut open: Vec<_> = lane.next.iter().map(|&next| (next, length)).collect();
        while let Some((next, metres)) = open.pop() {
            let known = gaps.entry([id, next as u32]).or_insert(f32::MAX);
            if metres < *known {
                *known = metres;
                let beyond = metres + roads.lanes[next].line.length();
                if beyond < length + 2.0 * SAME_STREAM {
                    open.extend(roads.lanes[next].next.iter().map(|&it| (it, beyond)));
                }
            }
        }
    }
    gaps
}

/// Returns the overlap of two runs for each pair of size classes.
fn compare(
    runs: [&Run; 2],
    roads: &Roads,
    gaps: &FxHashMap<[u32; 2], f32>,
) -> [Option<Overlap>; 4] {
    use SizeClass::{Long, Ordinary};
    const PAIRS: [[SizeClass; 2]; 4] =
        [[Long, Long], [Long, Ordinary], [Ordinary, Long], [Ordinary, Ordinary]];
    let lanes = runs.map(|it| it.lane);
    let starts = [lanes, [lanes[1], lanes[0]]].map(|it| gaps.get(&it).copied().unwrap_or(f32::MAX));
    // A lane that doubles back may be in its own way.
    let is_one_lane = lanes[0] == lanes[1];
    let mut found = [None::<Overlap>; 4];
    for one in runs[0].slabs {
        for other in runs[1].slabs {
            let apart = one.swept[1].middle - other.swept[1].middle;
            let reach = one.radius + other.radius;
            let ahead = other.span[0] - one.span[0];
            let is_one_stream = (starts[0] + ahead).min(starts[1] - ahead) < SAME_STREAM
                || is_one_lane && ahead.abs() < SAME_STREAM;
            if apart.truncate().length_squared() > reach * reach
                || apart.z.abs() > HEADROOM
                || is_one_stream && one.swept[0].facing.dot(other.swept[0].facing) > DOUBLING_BACK
            {
                continue;
            }
            for (overlap, classes) in found.iter_mut().zip(PAIRS) {
                let [own, theirs] = classes.map(|it| it as usize);
                if one.swept[own].depth_from_above(&other.swept[theirs]) > 0.0 {
                    let spans = [one.span, other.span];
                    let it =
                        overlap.get_or_insert(Overlap { lanes, classes, spans, leads: [1e9; 2] });
                    for side in 0..2 {
                        it.spans[side] = hull(it.spans[side], spans[side]);
                        it.leads[side] = it.leads[side].min(spans[side][0] - spans[1 - side][1]);
                    }
                } else if classes == [Long, Long] {
                    break;
                }
            }
        }
    }
    for overlap in found.iter_mut().flatten() {
        for (span, lane) in overlap.spans.iter_mut().zip(lanes) {
            *span = span.map(|it| it.clamp(0.0, roads.lanes[lane as usize].line.length()));
        }
    }
    found
}

/// Returns the smallest span that contains two spans.
pub fn hull(one: [f32; 2], other: [f32; 2]) -> [f32; 2] {
    [one[0].min(other[0]), one[1].max(other[1])]
}

/// Returns a point of a line, which is taken to run straight on beyond its ends.
fn extended(line: &Polyline, along: f32) -> Vec3 {
    line.pose(along).ahead(along - along.clamp(0.0, line.length())).position
}

/// Returns a point of the path along a lane. A connector's path includes the lanes at its ends.
fn path_point(roads: &Roads, lane: usize, along: f32) -> Vec3 {
    let line = &roads.lanes[lane].line;
    match &roads.lanes[lane].connector {
        Some(connector) if along < 0.0 => {
            let before = &roads.lanes[connector.from].line;
            extended(before, before.length() + along)
        }
        Some(connector) if along > line.length() => {
            extended(&roads.lanes[connector.to].line, along - line.length())
        }
        _ => extended(line, along),
    }
}

/// Returns the slabs of one lane.
fn sweep(roads: &Roads, lane: usize, vehicles: [DesignVehicle; 2]) -> Vec<Slab> {
    let point = |along: f32| path_point(roads, lane, along);
    let length = roads.lanes[lane].line.length();
    let reach = vehicles[1].length;
    let is_straight = |[from, to]: [f32; 2]| point(from).distance(point(to)) > to - from - 0.003;
    let overhang = if roads.lanes[lane].connector.is_some() { reach.ceil() } else { 0.0 };
    let mut stations = vec![-overhang];
    while let Some(&last) = stations.last().filter(|&&last| last < length + overhang) {
        let around = [last - reach, last + SLAB_LENGTHS[1] + reach];
        let is_plain = around[0] > 0.0 && around[1] < length && is_straight(around);
        let next = last + SLAB_LENGTHS[usize::from(is_plain)];
        stations.push(if last < length { next.min(length) } else { next });
    }
    let bases: Vec<_> = stations
        .windows(2)
        .map(|ends| {
            let middle = ends[0].midpoint(ends[1]);
            let facing = (point(middle + 0.5) - point(middle - 0.5)).truncate();
            let half = Vec2::new(middle - ends[0], 0.0);
            VehicleOutline { middle: point(middle), facing: facing.normalize_or(Vec2::X), half }
        })
        .collect();

    let widths = vehicles.map(|vehicle| {
        let mut widths = vec![[-vehicle.width / 2.0, vehicle.width / 2.0]; bases.len()];
        let half_base = vehicle.wheelbase / 2.0;
        for step in 0..=((length + vehicle.wheelbase) * 2.0) as u32 {
            let centre = step as f32 / 2.0 - half_base;
            if !is_straight([centre - vehicle.length / 2.0, centre + vehicle.length / 2.0]) {
                let axles = [centre - half_base, centre + half_base].map(point);
                let (middle, facing) = pose_on_path(axles, vehicle.wheelbase, || point(centre));
                let half = Vec2::new(vehicle.length, vehicle.width) / 2.0;
                let body = VehicleOutline { middle, facing, half };
                widen(&mut widths, body, centre, &stations, &bases);
            }
        }
        widths
    });

    let slab = |index: usize| {
        let span = [stations[index], stations[index + 1]];
        let [ordinary, long] = [widths[0][index], widths[1][index]];
        let long = hull(ordinary, long);
        let swings = long[1] - long[0] > vehicles[1].width + 0.1;
        let long = if swings { [long[0] - SWING_MARGIN, long[1] + SWING_MARGIN] } else { long };
        let base = bases[index];
        let neighbours = [index.saturating_sub(1), (index + 1).min(bases.len() - 1)];
        let bend = bases[neighbours[0]].facing.perp_dot(bases[neighbours[1]].facing).abs() / 4.0;
        let swept = [ordinary, long].map(|[right, left]| VehicleOutline {
            middle: base.point(0.0, right.midpoint(left)),
            // In a bend the slabs fan out, and are lengthened to leave no gap on its outside.
            half: Vec2::new(
                base.half.x + bend * left.max(-right),
                (left - right) / 2.0 + SIDE_MARGIN,
            ),
            ..base
        });
        (swings || span[0] >= 0.0 && span[1] <= length).then(|| Slab {
            span,
            swept,
            radius: swept[1].half.length(),
        })
    };
    (0..bases.len()).filter_map(slab).collect()
}

/// Widens the slabs to take in a body whose centre is `centre` metres along the path. Each width is
/// the least and the most metres to the left of the path.
fn widen(
    widths: &mut [[f32; 2]],
    body: VehicleOutline,
    centre: f32,
    stations: &[f32],
    bases: &[VehicleOutline],
) {
    for share in [-1.0, -0.5, 0.0, 0.5, 1.0] {
        let ahead = share * body.half.x;
        let Some(first) = stations.partition_point(|&it| it <= centre + ahead).checked_sub(1)
        else {
            continue;
        };
        for side in [-1.0, 1.0].into_iter().filter(|_| first < bases.len()) {
            let point = body.point(ahead, side * body.half.y);
            let apart = |index: usize| (point - bases[index].middle).truncate();
            let nearby = first.saturating_sub(2)..(first + 3).min(bases.len());
            let beyond = |index: usize| apart(index).dot(bases[index].facing).abs();
            let index = nearby.min_by(|&a, &b| beyond(a).total_cmp(&beyond(b))).unwrap_or(first);
            let left = bases[index].facing.perp_dot(apart(index));
            widths[index] = hull(widths[index], [left; 2]);
        }
    }
}
