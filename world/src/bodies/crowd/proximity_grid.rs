//! Finds each crowd agent's neighbours with a sorted uniform grid.
//!
//! The agents are sorted by cell, so the three cells of a row are one contiguous run of agents.
//! Runs are tested four agents at a time with SIMD, using only operations that every processor
//! rounds in the same way.

use glam::{Vec2, Vec4};

use super::agent::{AVOIDANCE_RANGE, CrowdAgent, SAME_FLOOR, cell_of};

/// The most neighbours that an agent considers. Only a pile of people has more within range.
pub const MAX_NEIGHBOURS: usize = 64;

/// The difference between the keys of two cells in the same column and in consecutive rows.
const ROW_STRIDE: u32 = 1 << 16;

/// The metres beyond its radius within which an agent counts as touching another.
const CONTACT_MARGIN: f32 = 0.05;

/// The number of agents that are tested in one iteration, as two groups of four.
const BATCH: usize = 8;

/// For each four-bit mask, the positions of its set bits, packed at the front.
const SET_BIT_INDICES: [[u32; 4]; 16] = {
    let mut table = [[0; 4]; 16];
    let mut entry = 0;
    while entry < 64 {
        let mask = entry / 4;
        let bit = entry % 4;
        if mask >> bit & 1 == 1 {
            table[mask][(mask & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        }
        entry += 1;
    }
    table
};

/// Counts the set bits of a four-bit mask by table lookup, since older processors lack `popcnt`.
fn count_bits(mask: u32) -> usize {
    (0x4332_3221_3221_2110_u64 >> (4 * mask) & 7) as usize
}

/// A short list of agent indices. It is filled without branches, because the processor cannot
/// predict which agents are near.
pub struct IndexList {
    /// The indices, with room for four more to be written past the longest list.
    indices: [u32; MAX_NEIGHBOURS + 4],
    len: usize,
}

impl IndexList {
    const EMPTY: Self = Self { indices: [0; MAX_NEIGHBOURS + 4], len: 0 };

    /// Adds `first + n` for each bit `n` that is set in the four-bit `mask`.
    #[inline]
    fn add(&mut self, first: usize, mask: u32) {
        self.indices[self.len..self.len + 4]
            .copy_from_slice(&SET_BIT_INDICES[mask as usize & 15].map(|it| it + first as u32));
        self.len = (self.len + count_bits(mask)).min(MAX_NEIGHBOURS);
    }

    /// Returns the indices in the list.
    pub fn indices(&self) -> &[u32] {
        &self.indices[..self.len]
    }
}

/// The neighbours of one crowd agent, within avoidance range. One value is reused for all agents.
pub struct Neighbourhood {
    /// The number of other agents within range, in any direction.
    pub in_range: usize,
    /// The agents within range that are in the half circle ahead.
    pub ahead: IndexList,
    /// The agents that this one could touch in this step, including itself.
    pub within_reach: IndexList,
    /// For each of the three rows round the agent, the start and end of the run of agents in the
    /// three nearest cells. Agents are visited in order, so the runs only move forward.
    runs: [[usize; 2]; 3],
}

impl Neighbourhood {
    /// Makes an empty neighbourhood, for a search that starts at the first agent.
    pub fn new() -> Self {
        Self {
            in_range: 0,
            ahead: IndexList::EMPTY,
            within_reach: IndexList::EMPTY,
            runs: [[0; 2]; 3],
        }
    }
}

/// The agents' data as a structure of arrays, sorted by grid cell. The arrays are padded by
/// [`BATCH`] elements, so that a SIMD read past the last agent stays in bounds.
#[derive(Default)]
pub struct ProximityGrid {
    /// Each agent's cell key.
    cells: Vec<u32>,
    /// Each agent's x, y and height, and the metres from its centre that it could touch in this step.
    columns: [Vec<f32>; 4],
    /// The pairs of agents that are beyond [`AVOIDANCE_RANGE`], but must heed each other because one
    /// is large. Each pair is listed both ways round, and the list is sorted.
    distant_pairs: Vec<(u32, u32)>,
    /// Scratch for sorting: a cell key in the high half, and an agent's index in the low half.
    order: Vec<u64>,
    /// Scratch for sorting: the agents in their new order.
    sorted: Vec<CrowdAgent>,
}

/// Returns a key for the cell that contains `position`. Keys sort by row, and then by column.
fn cell_key(position: Vec2) -> u32 {
    let cell = cell_of(position).map(|it| it.clamp(-32_000, 32_000) + 32_768);
    cell.y as u32 * ROW_STRIDE + cell.x as u32
}

impl ProximityGrid {
    /// Sorts the agents by cell, and rebuilds the grid from them for a step of `seconds`.
    pub fn sort(&mut self, agents: &mut Vec<CrowdAgent>, seconds: f32) {
        self.order.clear();
        let numbered = agents.iter().zip(0..);
        self.order
            .extend(numbered.map(|(it, index)| u64::from(cell_key(it.position)) << 32 | index));
        self.order.sort_unstable();
        self.sorted.clear();
        self.sorted.extend(self.order.iter().map(|&it| agents[it as u32 as usize]));
        std::mem::swap(agents, &mut self.sorted);

        self.cells.clear();
        self.cells.extend(self.order.iter().map(|it| (it >> 32) as u32).chain([u32::MAX; BATCH]));
        self.columns.iter_mut().for_each(|column| column.resize(agents.len() + BATCH, 0.0));
        let [east, north, height, reach] = &mut self.columns;
        for (index, agent) in agents.iter().enumerate() {
            east[index] = agent.position.x;
            north[index] = agent.position.y;
            height[index] = agent.height;
            reach[index] = agent.desired_speed * seconds + agent.radius + CONTACT_MARGIN;
        }
        self.distant_pairs.clear();
        for index in (0..agents.len()).filter(|&it| agents[it].extra_range() > 0.0) {
            self.pair_with_distant(index, agents);
        }
        self.distant_pairs.sort_unstable();
        self.distant_pairs.dedup();
    }

    /// Lists the distant neighbours of a large agent. One that is larger still finds it in turn.
    fn pair_with_distant(&mut self, index: usize, agents: &[CrowdAgent]) {
        let own = &agents[index];
        let span = 1 + (2.0 * own.extra_range() / AVOIDANCE_RANGE).ceil() as u32;
        for row in 0..=2 * span {
            let middle = self.cells[index] - span * ROW_STRIDE + row * ROW_STRIDE;
            let [first, end] = [middle - span, middle + span + 1]
                .map(|limit| self.cells.partition_point(|&cell| cell < limit));
            for (other, it) in (first as u32..).zip(&agents[first..end]).take(2 * MAX_NEIGHBOURS) {
                let range = AVOIDANCE_RANGE + own.extra_range() + it.extra_range();
                let squared = own.position.distance_squared(it.position);
                if (AVOIDANCE_RANGE * AVOIDANCE_RANGE..range * range).contains(&squared)
                    && (it.height - own.height).abs() < SAME_FLOOR
                {
                    self.distant_pairs.extend([(index as u32, other), (other, index as u32)]);
                }
            }
        }
    }

    #[cold]
    fn add_distant(&self, index: usize, own: &CrowdAgent, nearby: &mut Neighbourhood) {
        let [east, north, _, reach] = &self.columns;
        let first = self.distant_pairs.partition_point(|it| (it.0 as usize) < index);
        for &(_, other) in
            self.distant_pairs[first..].iter().take_while(|it| it.0 as usize == index)
        {
            let other = other as usize;
            let offset = Vec2::new(east[other], north[other]) - own.position;
            nearby.ahead.add(other, u32::from(offset.dot(own.desired_direction) > 0.0));
            nearby
                .within_reach
                .add(other, u32::from(offset.length() < reach[index] + reach[other]));
        }
    }

    /// Fills `nearby` with the neighbours of `own`, the agent at `index`. Calls must come in
    /// increasing order of `index`.
    #[inline]
    pub fn find(&self, index: usize, own: &CrowdAgent, nearby: &mut Neighbourhood) {
        nearby.in_range = 0;
        nearby.ahead.len = 0;
        nearby.within_reach.len = 0;
        if !self.distant_pairs.is_empty() {
            self.add_distant(index, own, nearby);
        }
        let own_reach = self.columns[3][index];
        for row in 0..3 {
            // Move the row's run forward, to the three cells round the agent's column.
            let middle = self.cells[index] - ROW_STRIDE + row as u32 * ROW_STRIDE;
            for (end, limit) in nearby.runs[row].iter_mut().zip([middle - 1, middle + 2]) {
                let mut passed = 4;
                while passed == 4 {
                    passed =
                        self.cells[*end..*end + 4].iter().filter(|&&cell| cell < limit).count();
                    *end += passed;
                }
            }
            // Test the agents of the run, and mask out any that lie past its end.
            let [mut first, end] = nearby.runs[row];
            let end = end.min(first + 2 * MAX_NEIGHBOURS);
            loop {
                for first in [first, first + 4] {
                    let [east, north, height, reach] =
                        self.columns.each_ref().map(|it| Vec4::from_slice(&it[first..first + 4]));
                    let east = east - own.position.x;
                    let north = north - own.position.y;
                    let squared = east * east + north * north;
                    let reach = reach + own_reach;
                    let is_in_range = squared.cmplt(Vec4::splat(AVOIDANCE_RANGE * AVOIDANCE_RANGE))
                        & (height - own.height).abs().cmplt(Vec4::splat(SAME_FLOOR));
                    let mask =
                        is_in_range.bitmask() & ((1 << end.saturating_sub(first).min(4)) - 1);
                    nearby.in_range += count_bits(mask);
                    let forward = east * own.desired_direction.x + north * own.desired_direction.y;
                    nearby.ahead.add(first, mask & forward.cmpgt(Vec4::ZERO).bitmask());
                    nearby.within_reach.add(first, mask & squared.cmplt(reach * reach).bitmask());
                }
                first += BATCH;
                if first >= end {
                    break;
                }
            }
        }
        // The agent has counted itself.
        nearby.in_range = nearby.in_range.saturating_sub(1);
    }
}
