//! What is on each lane and in each junction. All tiers share it.
//!
//! It is kept from tick to tick, and follows from the vehicles alone. A loaded town fills it in another
//! order, so nothing may depend on the order of a lane's entries.

use prefetch_index::prefetch_index;
use townsfolk_messages::AgentId;

use super::track::Pass;
use crate::roads::Roads;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sort {
    Traffic,
    /// It is meant to stand, or keeps to no lane, so waiting for it is no use.
    Stopped,
    /// The same, but nobody goes round it.
    Barrier,
    /// The open door of a vehicle, which will soon be shut.
    Door,
    /// It waits beside the lane to be let in.
    Merging,
    /// It is on another lane, so many metres from where that runs into this.
    Pinching(f32),
    Person {
        is_crossing: bool,
    },
    /// Someone who is about to step on to the lane.
    Approaching,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry {
    pub who: AgentId,
    pub sort: Sort,
    /// Metres along the lane to its middle, and from that to either end.
    pub along: f32,
    pub half: f32,
    /// From where to where it reaches across the lane.
    pub band: [f32; 2],
    pub speed: f32,
    /// The lane in which it has room to wait.
    pub resting: u32,
    /// Whether it is a vehicle, and keeps to this very lane.
    pub is_on_track: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Holder {
    pub who: AgentId,
    pub pass: Pass,
    pub half: f32,
    pub speed: f32,
    pub resting: u32,
    pub is_long: bool,
    pub standing: f32,
}

/// The vehicle that is next to claim the junction at a lane's end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub who: AgentId,
    /// Those in the lane come by their distance, and then those on their way to it by their grants.
    pub rank: (u64, u32),
    pub connector: Option<u32>,
    /// Metres from its front to the line.
    pub distance: f32,
    pub speed: f32,
}

#[derive(Clone, Default)]
#[repr(align(64))]
pub(super) struct Cell {
    /// Each with its number among the parts of its vehicle.
    pub entries: Vec<(Entry, u16)>,
    /// Everyone who has room to wait in it, the next one last.
    pub queue: Vec<(Head, u16)>,
    /// Centimetres, which add up alike in any order.
    pub stored: i32,
    /// How many are starved of its room, by their hunger.
    pub beggars: [u16; super::car::HUNGER.len()],
    is_barred: bool,
    is_used: bool,
}

#[derive(Clone, Default)]
pub(super) struct Occupancy {
    pub lanes: Vec<Cell>,
    /// The latest grant first.
    pub junctions: Vec<Vec<(Holder, u16)>>,
    used: Vec<u32>,
}

impl Occupancy {
    pub fn clear(&mut self, roads: &Roads) {
        for lane in self.used.drain(..) {
            let cell = &mut self.lanes[lane as usize];
            cell.entries.clear();
            cell.queue.clear();
            (cell.stored, cell.beggars, cell.is_barred, cell.is_used) = Default::default();
        }
        self.junctions.iter_mut().for_each(Vec::clear);
        self.lanes.resize(roads.lanes.len(), Cell::default());
        self.junctions.resize(roads.junctions.len(), Vec::new());
    }

    pub fn on(&self, lane: u32) -> impl Iterator<Item = &Entry> {
        self.lanes[lane as usize].entries.iter().map(|it| &it.0)
    }

    /// Calls `visit` with the entries of a lane that are `wanted`. They are sifted without a branch.
    #[inline(always)]
    pub fn sift<'a>(
        &'a self,
        lane: u32,
        wanted: impl Fn(&Entry) -> bool,
        mut visit: impl FnMut(&'a Entry),
    ) {
        let mut rest = self.lanes[lane as usize].entries.as_slice();
        while !rest.is_empty() {
            let (some, mut bit, mut chosen) = (rest, 1u64, 0);
            while bit != 0
                && let Some((first, others)) = rest.split_first()
            {
                chosen |= if wanted(&first.0) { bit } else { 0 };
                (bit, rest) = (bit << 1, others);
            }
            while chosen != 0 {
                visit(&some[chosen.trailing_zeros() as usize].0);
                chosen &= chosen - 1;
            }
        }
    }

    #[inline]
    pub fn fetch_lane(&self, lane: u32) {
        prefetch_index(&self.lanes, lane as usize);
    }

    /// The lane itself should have been fetched.
    #[inline]
    pub fn fetch_lists(&self, lane: u32) {
        let Cell { entries, queue, .. } = &self.lanes[lane as usize];
        [0, 2].into_iter().for_each(|at| prefetch_index(entries, at));
        prefetch_index(queue, queue.len().saturating_sub(1));
    }

    pub fn holders(&self, junction: u32) -> impl Iterator<Item = &Holder> {
        self.junctions[junction as usize].iter().map(|it| &it.0)
    }

    pub fn head(&self, lane: u32) -> Option<&Head> {
        self.lanes[lane as usize].queue.last().map(|it| &it.0)
    }

    /// Metres of a lane that are promised.
    pub fn stored(&self, lane: u32) -> f32 {
        self.lanes[lane as usize].stored as f32 * 0.01
    }

    /// The greatest hunger for room in a lane; 0 if nobody is starved of it.
    pub fn hunger_for(&self, lane: u32) -> u16 {
        let beggars = &self.lanes[lane as usize].beggars;
        beggars.iter().rposition(|&count| count > 0).map_or(0, |at| at as u16 + 1)
    }

    /// Whether something stands across a lane for good.
    pub fn is_barred(&self, lane: u32) -> bool {
        self.lanes[lane as usize].is_barred
    }

    #[inline]
    pub fn cell(&mut self, lane: u32) -> &mut Cell {
        let cell = &mut self.lanes[lane as usize];
        if !std::mem::replace(&mut cell.is_used, true) {
            self.used.push(lane);
        }
        cell
    }

    pub fn bar(&mut self, lane: u32) {
        self.cell(lane).is_barred = true;
    }

    /// For what is no vehicle.
    pub fn put(&mut self, lane: u32, entry: Entry) {
        self.cell(lane).entries.push((entry, 0));
    }

    pub fn take_out(&mut self, lane: u32, entry: &Entry) {
        let entries = &mut self.lanes[lane as usize].entries;
        entries
            .iter()
            .position(|it| it.0 == *entry)
            .into_iter()
            .for_each(|at| _ = entries.swap_remove(at));
    }
}
