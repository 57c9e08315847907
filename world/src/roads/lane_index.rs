//! Finds the lanes at a position, and where on each the position is. The index is a uniform grid of
//! the lanes' segments, in blocks that are filled on first use.

use std::sync::OnceLock;

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;
use townsfolk_content::geometry::{self, Bounds, Segment};

use super::{Lane, Roads};

/// The side of a cell of the grid, in metres.
const CELL: f32 = 8.0;
/// A cell lists every segment that comes within this many metres of it, so this is the longest
/// reach of a search in one cell.
pub const MAX_LANE_REACH: f32 = 4.0;
/// A segment is listed in the cells within this many metres of points a metre apart along it.
const SAMPLE_REACH: f32 = MAX_LANE_REACH + 0.5;
/// The side of a block, in cells.
const BLOCK_SIDE: i32 = 8;
const CELLS_IN_BLOCK: usize = (BLOCK_SIDE * BLOCK_SIDE) as usize;
/// A search over more cells than this takes the lanes of whole blocks, so that it fills none.
const MAX_CELLS_SEARCHED: f32 = 100.0;
/// Two things whose heights differ by less than this many metres are on the same road.
pub const SAME_LEVEL: f32 = 2.0;

/// A position in the coordinates of one lane.
#[derive(Clone, Copy, Debug)]
pub struct LanePosition {
    /// The lane's index in [`Roads::lanes`].
    pub lane: u32,
    /// The metres from the lane's start to `foot`.
    pub along: f32,
    /// The metres to the right of the lane's centre line.
    pub offset: f32,
    /// The nearest point of the centre line.
    pub foot: Vec3,
    /// The lane's direction at `foot`.
    pub direction: Vec2,
}

/// One segment of a lane, with what is needed to reject it without reading the lane.
#[derive(Debug)]
struct IndexedSegment {
    lane: u32,
    /// The segment's index in the lane's centre line.
    index: u32,
    ends: Segment,
    /// Half the lane's width, in metres.
    half_width: f32,
}

/// The blocks that any lane comes near, by their columns and rows.
#[derive(Debug)]
pub(crate) struct LaneIndex(FxHashMap<IVec2, Block>);

/// A square of cells. They are filled when a search first needs one of them, so that memory follows
/// the parts of the world that are in use.
#[derive(Debug, Default)]
struct Block {
    /// The lanes that may come near the block, in order.
    lanes: Vec<u32>,
    cells: OnceLock<Box<Cells>>,
}

/// The segments in each cell of a block, as compressed sparse rows.
#[derive(Debug)]
struct Cells {
    /// Where each cell begins in `entries`, row by row, followed by where the last one ends.
    starts: [u32; CELLS_IN_BLOCK + 1],
    /// Indices into `segments`. Those of a cell are sorted by lane.
    entries: Box<[u32]>,
    segments: Box<[IndexedSegment]>,
}

fn cell(position: Vec2) -> IVec2 {
    crate::math::grid_cell(position, CELL)
}

fn block_of(cell: IVec2) -> IVec2 {
    cell >> BLOCK_SIDE.ilog2()
}

fn index_in_block(cell: IVec2) -> usize {
    let within = cell & (BLOCK_SIDE - 1);
    (within.y * BLOCK_SIDE + within.x) as usize
}

/// Returns every column and row from the first to the second.
fn squares([low, high]: [IVec2; 2]) -> impl Iterator<Item = IVec2> {
    (low.x..high.x + 1).flat_map(move |x| (low.y..high.y + 1).map(move |y| IVec2::new(x, y)))
}

fn segments_of(lane: &Lane) -> impl Iterator<Item = Segment> {
    lane.line.points().windows(2).map(|ends| [ends[0].truncate(), ends[1].truncate()])
}

/// Returns points at most `spacing` metres apart along a segment. It may leave out those that are
/// outside `bounds`.
fn samples(ends: Segment, spacing: f32, bounds: Bounds) -> impl Iterator<Item = Vec2> {
    let steps = (ends[0].distance(ends[1]) / spacing).ceil().max(1.0);
    let span = ends[1] - ends[0];
    let axis = span.abs().max_position();
    let [enters, leaves] = bounds.map(|side| (side - ends[0])[axis] / span[axis] * steps);
    // Both are infinite or NaN for a segment of no length, and `min` and `max` ignore NaN.
    let first = (enters.min(leaves) - 1.0).max(0.0).min(steps) as u32;
    let last = (enters.max(leaves) + 1.0).min(steps) as u32;
    (first..last + 1).map(move |step| ends[0].lerp(ends[1], step as f32 / steps))
}

impl LaneIndex {
    fn of(lanes: &[Lane]) -> Self {
        let mut blocks = FxHashMap::<_, Block>::default();
        let reach = SAMPLE_REACH + CELL;
        for (lane, id) in lanes.iter().zip(0..) {
            let everywhere = [Vec2::NEG_INFINITY, Vec2::INFINITY];
            for point in segments_of(lane).flat_map(|ends| samples(ends, 2.0 * CELL, everywhere)) {
                for block in squares([point - reach, point + reach].map(cell).map(block_of)) {
                    let near = &mut blocks.entry(block).or_default().lanes;
                    if near.last() != Some(&id) {
                        near.push(id);
                    }
                }
            }
        }
        blocks.values_mut().for_each(|block| block.lanes.shrink_to_fit());
        Self(blocks)
    }

    /// Returns the segments that the entries of a cell refer to, and those entries.
    fn cell(&self, cell: IVec2, lanes: &[Lane]) -> (&[IndexedSegment], &[u32]) {
        let Some(block) = self.0.get(&block_of(cell)) else { return (&[], &[]) };
        let cells = block.cells.get_or_init(|| Cells::of(block_of(cell), &block.lanes, lanes));
        let index = index_in_block(cell);
        let entries = cells.starts[index] as usize..cells.starts[index + 1] as usize;
        (&cells.segments, &cells.entries[entries])
    }
}

impl Cells {
    fn of(block: IVec2, near: &[u32], lanes: &[Lane]) -> Box<Self> {
        let [first, last] = [block * BLOCK_SIDE, (block + 1) * BLOCK_SIDE - 1];
        let bounds =
            [first.as_vec2() * CELL - SAMPLE_REACH, (last + 1).as_vec2() * CELL + SAMPLE_REACH];
        let mut rows = [const { Vec::new() }; CELLS_IN_BLOCK];
        let mut segments = Vec::new();
        for &lane in near {
            let half_width = lanes[lane as usize].width / 2.0;
            for (ends, index) in segments_of(&lanes[lane as usize]).zip(0..) {
                let entry = segments.len() as u32;
                let mut is_listed = false;
                for point in samples(ends, 1.0, bounds) {
                    let [low, high] = [point - SAMPLE_REACH, point + SAMPLE_REACH].map(cell);
                    for cell in squares([low.max(first), high.min(last)]) {
                        let row = &mut rows[index_in_block(cell)];
                        if row.last() != Some(&entry) {
                            row.push(entry);
                        }
                        is_listed = true;
                    }
                }
                segments.extend(is_listed.then_some(IndexedSegment {
                    lane,
                    index,
                    ends,
                    half_width,
                }));
            }
        }
        let mut starts = [0; _];
        for (index, row) in rows.iter().enumerate() {
            starts[index + 1] = starts[index] + row.len() as u32;
        }
        Box::new(Self { starts, entries: rows.concat().into(), segments: segments.into() })
    }
}

impl Roads {
    /// Sorts the lanes into blocks now, if no search has needed that yet.
    pub fn prepare_lane_index(&self) {
        self.lane_index();
    }

    fn lane_index(&self) -> &LaneIndex {
        self.lane_index.get_or_init(|| LaneIndex::of(&self.lanes))
    }

    /// Returns the lanes whose centre lines pass within `reach` metres of a position, on its level.
    /// `reach` is at most [`MAX_LANE_REACH`].
    pub fn lanes_near(&self, position: Vec3, reach: f32) -> impl Iterator<Item = LanePosition> {
        self.lanes_within(position, move |_| reach)
    }

    /// Returns the lanes that a position is on, or is at most `margin` metres beside.
    pub fn lanes_under(&self, position: Vec3, margin: f32) -> impl Iterator<Item = LanePosition> {
        self.lanes_within(position, move |it| (it.half_width + margin).min(MAX_LANE_REACH))
    }

    fn lanes_within(
        &self,
        position: Vec3,
        reach: impl Fn(&IndexedSegment) -> f32,
    ) -> impl Iterator<Item = LanePosition> {
        let point = position.truncate();
        let (segments, entries) = self.lane_index().cell(cell(point), &self.lanes);
        let segment = |entry: &u32| &segments[*entry as usize];
        entries.chunk_by(move |a, b| segment(a).lane == segment(b).lane).filter_map(
            move |entries| {
                let feet = entries.iter().map(segment).map(|it| {
                    let fraction = geometry::nearest_fraction(it.ends, point);
                    (it, fraction, it.ends[0].lerp(it.ends[1], fraction).distance_squared(point))
                });
                let (segment, fraction, _) = feet
                    .filter(|&(it, _, squared)| squared <= reach(it) * reach(it))
                    .min_by(|a, b| a.2.total_cmp(&b.2))?;
                let line = &self.lanes[segment.lane as usize].line;
                let along = line.along(segment.index as usize, fraction);
                Some(self.lane_position(segment.lane, along, position))
                    .filter(|it| (it.foot.z - position.z).abs() < SAME_LEVEL)
            },
        )
    }

    fn lane_position(&self, lane: u32, along: f32, position: Vec3) -> LanePosition {
        let pose = self.lanes[lane as usize].line.pose(along);
        let offset = (position - pose.position).truncate().perp_dot(pose.direction);
        LanePosition { lane, along, offset, foot: pose.position, direction: pose.direction }
    }

    /// Returns a position in the coordinates of one lane, however far from it that is.
    pub fn project_on_lane(&self, lane: u32, position: Vec3) -> LanePosition {
        let (along, _) = self.lanes[lane as usize].line.nearest(position, f32::INFINITY);
        self.lane_position(lane, along, position)
    }

    /// Returns, in order, every lane that passes through some bounds, and some that pass close by.
    pub fn lanes_in(&self, bounds: Bounds) -> Vec<u32> {
        let index = self.lane_index();
        let cell_count = ((bounds[1] - bounds[0]) / CELL + 1.0).element_product();
        if cell_count > (index.0.len() * CELLS_IN_BLOCK) as f32 {
            return (0..self.lanes.len() as u32).collect();
        }
        let mut lanes = Vec::new();
        if cell_count > MAX_CELLS_SEARCHED {
            let blocks = squares(bounds.map(cell).map(block_of)).filter_map(|it| index.0.get(&it));
            lanes.extend(blocks.flat_map(|block| &block.lanes));
        } else {
            for cell in squares(bounds.map(cell)) {
                let (segments, entries) = index.cell(cell, &self.lanes);
                lanes.extend(entries.iter().map(|&entry| segments[entry as usize].lane));
            }
            lanes.dedup();
        }
        lanes.sort_unstable();
        lanes.dedup();
        lanes
    }

    /// Returns the candidate with the least score. `rate` gives a lane's candidates with their
    /// scores, and no score may be less than the metres from `position` to the lane.
    pub fn nearest_by<T, I: IntoIterator<Item = (f32, T)>>(
        &self,
        position: Vec3,
        mut rate: impl FnMut(LanePosition) -> I,
    ) -> Option<T> {
        let mut reach = 2.0 * CELL;
        loop {
            let lanes = self.lanes_in([position.truncate() - reach, position.truncate() + reach]);
            let is_everything = lanes.len() == self.lanes.len();
            let rated = lanes.into_iter().flat_map(|it| rate(self.project_on_lane(it, position)));
            match rated.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((score, best)) if score <= reach || is_everything => return Some(best),
                None if is_everything => return None,
                _ => reach *= 4.0,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roads::{LaneSource, Polyline};

    #[test]
    fn searches_find_what_a_scan_of_every_lane_finds() {
        let lines: [&[[f32; 2]]; 4] = [
            &[[-900.0, -700.0], [800.0, 650.0]],
            &[[64.0, 130.0], [64.0, -130.0], [60.0, -131.0]],
            &[[100.0, -3.9], [-100.0, -3.9]],
            &[[-66.0, 66.0], [-66.0, 66.0]],
        ];
        let lane = |points: &[[f32; 2]]| {
            let line = Polyline::new(points.iter().map(|&[x, y]| Vec3::new(x, y, 0.0)).collect());
            Lane::new(line, 3.0, 10.0, LaneSource::Lane(0))
        };
        let roads = Roads { lanes: lines.map(lane).into(), ..Roads::default() };
        let scan = |position, reach| {
            let is_near =
                |&it: &u32| roads.project_on_lane(it, position).foot.distance(position) <= reach;
            Vec::from_iter((0..4).filter(is_near))
        };

        for square in squares([IVec2::splat(-100), IVec2::splat(100)]) {
            let point = square.as_vec2() * 1.37;
            let position = point.extend(0.0);
            let near = roads.lanes_near(position, MAX_LANE_REACH).map(|it| it.lane);
            assert_eq!(Vec::from_iter(near), scan(position, MAX_LANE_REACH), "{point}");
            for reach in [10.0, 70.0] {
                let found = roads.lanes_in([point - reach, point + reach]);
                assert!(scan(position, reach).iter().all(|lane| found.contains(lane)), "{point}");
            }
        }
    }
}
