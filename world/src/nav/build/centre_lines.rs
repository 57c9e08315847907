//! The edges along the centre lines of ways. They are split where ways meet, and left out where
//! something blocks them.

use glam::{IVec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use townsfolk_content::{
    WayDef,
    geometry::{self, Bounds},
};

use super::{network::Network, widest_way};
use crate::{
    box_index::BoxIndex,
    ground::{MARGIN, STEP_HEIGHT, TILE_SIZE, Terrain, tiles_over, way_kind},
    layers::Layers,
    nav::{Edge, EdgeKind, tiles::NodeKey},
};

/// The longest stretch, in metres. A longer segment of a way is split, so that an edge stays near its
/// tile, and a waypoint beside it has both its ends within reach.
pub(super) const MAX_STRETCH: f32 = 16.0;

/// The metres that a walker who keeps to one side stays off the very edge.
const VERGE: f32 = 0.05;

/// A meeting within this many metres of a stretch's end is taken to be at that end.
const AT_THE_END: f32 = 0.02;

/// Returns the segments of a way that have any length.
fn segments_of(way: &WayDef) -> impl DoubleEndedIterator<Item = [Vec3; 2]> {
    let has_length = |[from, to]: &[Vec3; 2]| {
        from.distance_squared(*to) > 0.001 || NodeKey::at(*from) != NodeKey::at(*to)
    };
    way.points.windows(2).map(|ends| [ends[0], ends[1]]).filter(has_length)
}

/// Splits a segment into equal stretches.
fn split([from, to]: [Vec3; 2]) -> impl ExactSizeIterator<Item = [Vec3; 2]> {
    let count = (from.distance(to) / MAX_STRETCH).ceil() as u32;
    let point = move |index: u32| {
        if index == count { to } else { from + (to - from) * (index as f32 / count as f32) }
    };
    (0..count).map(move |index| [point(index), point(index + 1)])
}

/// Returns the ends of each straight stretch that a way is cut into.
pub(crate) fn stretches_of(way: &WayDef) -> impl Iterator<Item = [Vec3; 2]> {
    segments_of(way).flat_map(split)
}

pub(crate) fn stretch_count(way: &WayDef) -> usize {
    segments_of(way).map(|segment| split(segment).len()).sum()
}

/// A straight part of a way.
struct Stretch<'a> {
    ends: [Vec3; 2],
    way: &'a WayDef,
    /// Which of its ends are the ends of the whole way.
    is_tip: [bool; 2],
}

impl Stretch<'_> {
    fn line(&self) -> geometry::Segment {
        self.ends.map(Vec3::truncate)
    }

    /// Returns the bounding box of the ground that the stretch covers.
    fn bounds(&self) -> Bounds {
        geometry::bounds(self.line(), self.way.width / 2.0)
    }

    fn at(&self, along: f32) -> Vec3 {
        let point = self.ends[0].lerp(self.ends[1], along);
        self.ends.into_iter().find(|end| end.distance(point) < AT_THE_END).unwrap_or(point)
    }

    /// Returns the metres from a line on the stretch to the nearest obstacle, up to half its width.
    fn clearance(&self, line: [Vec3; 2], terrain: &Terrain) -> f32 {
        terrain.clearance(line, way_kind(self.way, terrain.ground().height), self.way.width / 2.0)
    }
}

/// Returns the stretches whose ground overlaps `bounds`, in an order that follows from their shapes.
fn stretches_near(layers: &Layers, bounds: Bounds) -> Vec<Stretch<'_>> {
    let mut stretches = Vec::new();
    for way in layers.ways(bounds) {
        let is_near = |ends: &[Vec3; 2]| {
            geometry::overlap(bounds, geometry::bounds(ends.map(Vec3::truncate), way.width / 2.0))
        };
        let (Some(first), Some(last)) = (segments_of(way).next(), segments_of(way).next_back())
        else {
            continue;
        };
        for segment in segments_of(way).filter(is_near) {
            stretches.extend(split(segment).filter(is_near).map(|ends| {
                let is_tip = [
                    segment == first && ends[0] == first[0],
                    segment == last && ends[1] == last[1],
                ];
                Stretch { ends, way, is_tip }
            }));
        }
    }
    stretches.sort_by_cached_key(|Stretch { ends, way, is_tip }| {
        let shape = ends.map(|end| end.to_array().map(f32::to_bits));
        (shape, way.width.to_bits(), way.cost.to_bits(), way.passage, *is_tip)
    });
    stretches
}

/// Adds the edges of the ways that reach a tile's window. Returns the ground tiles in which a way is
/// cut, since there may be ground to go round on.
pub(super) fn add_ways(network: &mut Network, terrain: &mut Terrain) -> FxHashSet<IVec2> {
    let layers = &terrain.ground().layers;
    let ground_tiles = network.window.map(|corner| (corner / TILE_SIZE).floor() * TILE_SIZE);
    let ground_tiles = geometry::grown([ground_tiles[0], ground_tiles[1] + TILE_SIZE], MARGIN);
    // A way's tip joins the nearest other way, and all of those must be known.
    let round_tips = geometry::grown(network.window, widest_way(layers, ground_tiles));
    let stretches = stretches_near(layers, geometry::union(ground_tiles, round_tips));
    let Meetings { mut cuts, spurs } = Meetings::among(&stretches);
    cuts.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));

    let mut builder = EdgeBuilder { network, terrain, edge_between: FxHashMap::default() };
    let mut cut_tiles = FxHashSet::default();
    let mut cuts = cuts.into_iter().peekable();
    for (index, stretch) in stretches.iter().enumerate() {
        let clearance = stretch.clearance(stretch.ends, builder.terrain);
        if builder.is_too_narrow(clearance) {
            cut_tiles.extend(tiles_over(stretch.bounds()));
        }
        let mut last = stretch.ends[0];
        let points = std::iter::from_fn(|| cuts.next_if(|cut| cut.0 == index).map(|cut| cut.2));
        for point in points.chain([stretch.ends[1]]) {
            let line = [std::mem::replace(&mut last, point), point];
            let is_known = line == stretch.ends || clearance >= stretch.way.width / 2.0;
            builder.add(line, stretch, is_known.then_some(clearance));
        }
    }
    for (index, line) in spurs {
        builder.add(line, &stretches[index], None);
    }
    cut_tiles
}

/// Adds the edges along ways to a network. Of two between the same nodes, it keeps the cheaper.
struct EdgeBuilder<'a, 'b> {
    network: &'a mut Network,
    terrain: &'a mut Terrain<'b>,
    edge_between: FxHashMap<[u32; 2], usize>,
}

impl EdgeBuilder<'_, '_> {
    fn is_too_narrow(&self, clearance: f32) -> bool {
        clearance < self.network.walkers.radius - 0.005
    }

    /// Adds a line on a stretch, if it reaches the window. `clearance` is given if it is known.
    fn add(&mut self, line: [Vec3; 2], stretch: &Stretch, clearance: Option<f32>) {
        if !geometry::overlap(self.network.window, geometry::bounds(line.map(Vec3::truncate), 0.0))
        {
            return;
        }
        let nodes = line.map(|end| self.network.node(end));
        if nodes[0] == nodes[1] {
            return;
        }
        let clearance = clearance.unwrap_or_else(|| stretch.clearance(line, self.terrain));
        if self.is_too_narrow(clearance) {
            return line.into_iter().for_each(|end| _ = self.network.waypoint(end));
        }
        let mut edge = Edge::new(line, EdgeKind::Way(stretch.way.width / 2.0));
        let has_overlay = self.terrain.ground().has_cost_overlay(line);
        let covered = has_overlay.then(|| self.terrain.walk_cost(line[0], line[1], 0.0)).flatten();
        edge.cost = covered.unwrap_or(edge.cost * stretch.way.cost);
        edge.is_on_a_road = stretch.way.name.as_deref() == Some(crate::nav::CARRIAGEWAY);
        edge.room = (clearance - self.network.walkers.radius - VERGE).max(0.0);

        let edges = &mut self.network.edges;
        let pair = [nodes[0].min(nodes[1]), nodes[0].max(nodes[1])];
        let at = *self.edge_between.entry(pair).or_insert(edges.len());
        match edges.get_mut(at) {
            None => edges.push((edge, nodes)),
            Some(twin) if (edge.cost, -edge.room) < (twin.0.cost, -twin.0.room) => {
                *twin = (edge, nodes)
            }
            Some(_) => {}
        }
    }
}

/// The points at which stretches cross, or at which a way ends on the ground of another.
#[derive(Default)]
struct Meetings {
    /// Each has a stretch's index, the fraction of the way along it, and the point there.
    cuts: Vec<(usize, f32, Vec3)>,
    /// The short lines that join a stretch, whose index is given, to another.
    spurs: Vec<(usize, [Vec3; 2])>,
}

impl Meetings {
    fn among(stretches: &[Stretch]) -> Self {
        let index: BoxIndex = stretches.iter().map(Stretch::bounds).zip(0..).collect();
        let mut meetings = Self::default();
        for (at, stretch) in stretches.iter().enumerate() {
            let mut near: Vec<_> = index.overlapping(stretch.bounds()).collect();
            near.sort_unstable();
            for &other in near.iter().filter(|&&other| other > at) {
                meetings.add_crossing(stretches, [at, other]);
            }
            for end in (0..2).filter(|&end| stretch.is_tip[end]) {
                meetings.add_tip(stretches, at, end, &near);
            }
        }
        meetings
    }

    fn add_crossing(&mut self, stretches: &[Stretch], pair: [usize; 2]) {
        let [one, other] = pair.map(|index| &stretches[index]);
        if !other.ends.iter().any(|end| one.ends.contains(end))
            && let Some([own, its]) = geometry::segment_intersection(one.line(), other.line())
            && (one.at(own).z - other.at(its).z).abs() <= STEP_HEIGHT
        {
            self.join(stretches, [(pair[0], own), (pair[1], its)]);
        }
    }

    /// Joins one end of a stretch to the nearest of the `near` stretches that it touches.
    fn add_tip(&mut self, stretches: &[Stretch], index: usize, end: usize, near: &[usize]) {
        let stretch = &stretches[index];
        let tip = stretch.ends[end];
        let touched = near.iter().filter_map(|&at| {
            let other = Some(&stretches[at]).filter(|it| !std::ptr::eq(it.way, stretch.way))?;
            let along = geometry::nearest_fraction(other.line(), tip.truncate());
            let apart = other.at(along) - tip;
            let reach = other.way.width.max(stretch.way.width) / 2.0;
            (apart.z.abs() <= STEP_HEIGHT && apart.truncate().length() <= reach).then_some((
                apart.length(),
                at,
                along,
            ))
        });
        if let Some((_, at, along)) = touched.min_by(|a, b| a.0.total_cmp(&b.0)) {
            self.join(stretches, [(index, end as f32), (at, along)]);
        }
    }

    fn join(&mut self, stretches: &[Stretch], pair: [(usize, f32); 2]) {
        let points = pair.map(|(index, along)| stretches[index].at(along));
        self.cuts.extend([0, 1].map(|side| (pair[side].0, pair[side].1, points[side])));
        self.spurs.push((pair[0].0, points));
    }
}
