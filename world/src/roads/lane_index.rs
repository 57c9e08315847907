//! Finds the lanes at a position, and where on each the position is. The index is a uniform grid of
//! the lanes' segments.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use townsfolk_content::geometry::{self, Bounds, Segment};

use super::Roads;

/// The side of a cell of the grid, in metres.
const CELL: f32 = 8.0;
/// A cell lists every segment that comes within this many metres of it, so this is the longest
/// reach of a search in one cell.
pub const MAX_LANE_REACH: f32 = 4.0;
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

/// The segments in each cell, sorted by lane.
#[derive(Debug)]
pub(crate) struct LaneIndex(FxHashMap<[i32; 2], Vec<IndexedSegment>>);

fn cell(position: Vec2) -> [i32; 2] {
    crate::math::grid_cell(position, CELL).to_array()
}

fn cells_over(bounds: Bounds) -> impl Iterator<Item = [i32; 2]> {
    let [low, high] = bounds.map(cell);
    (low[0]..=high[0]).flat_map(move |x| (low[1]..=high[1]).map(move |y| [x, y]))
}

impl LaneIndex {
    fn of(roads: &Roads) -> Self {
        let mut cells = FxHashMap::<_, Vec<IndexedSegment>>::default();
        for (lane, id) in roads.lanes.iter().zip(0..) {
            for (ends, index) in lane.line.points().windows(2).zip(0..) {
                let ends = [ends[0].truncate(), ends[1].truncate()];
                let half_width = lane.width / 2.0;
                let steps = ends[0].distance(ends[1]).ceil().max(1.0);
                let points = (0..=steps as u32).map(|it| ends[0].lerp(ends[1], it as f32 / steps));
                let reach = MAX_LANE_REACH + 0.5;
                for cell in points.flat_map(|point| cells_over([point - reach, point + reach])) {
                    let segments = cells.entry(cell).or_default();
                    if segments.last().is_none_or(|it| (it.lane, it.index) != (id, index)) {
                        segments.push(IndexedSegment { lane: id, index, ends, half_width });
                    }
                }
            }
        }
        cells.values_mut().for_each(Vec::shrink_to_fit);
        Self(cells)
    }
}

impl Roads {
    /// Builds the index now, if no search has needed it yet.
    pub fn prepare_lane_index(&self) {
        self.lane_index();
    }

    fn lane_index(&self) -> &LaneIndex {
        self.lane_index.get_or_init(|| LaneIndex::of(self))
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
        let segments = self.lane_index().0.get(&cell(point)).map_or(&[][..], Vec::as_slice);
        segments.chunk_by(|a, b| a.lane == b.lane).filter_map(move |segments| {
            let feet = segments.iter().map(|it| {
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
        })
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
        let cells = &self.lane_index().0;
        let size = (bounds[1] - bounds[0]) / CELL + 1.0;
        if size.element_product() > cells.len() as f32 {
            return (0..self.lanes.len() as u32).collect();
        }
        let mut lanes = Vec::new();
        for segments in cells_over(bounds).filter_map(|cell| cells.get(&cell)) {
            lanes.extend(segments.chunk_by(|a, b| a.lane == b.lane).map(|it| it[0].lane));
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
