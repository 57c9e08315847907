//! What is on each lane and in each junction. All tiers share it.
//!
//! It is kept from tick to tick, and follows from the vehicles alone. A loaded town fills it in another
//! order, so nothing may depend on the order of a lane's entries.

use prefetch_index::prefetch_index;
use smallvec::SmallVec;
use townsfolk_messages::AgentId;

use super::{car::Car, chart::Chart, track::Pass};
use crate::roads::Roads;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sort {
    Traffic,
    /// It is meant to stand, or keeps to no lane, so waiting for it is no use.
    Stopped,
    /// The same, but nobody goes round it.
    Barrier,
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
struct Cell {
    /// Each with its number among the parts of its vehicle.
    entries: Vec<(Entry, u16)>,
    /// Everyone who has room to wait in it, the next one last.
    queue: Vec<(Head, u16)>,
    /// Centimetres, which add up alike in any order.
    stored: i32,
    beggars: u16,
    is_barred: bool,
    is_used: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Entry,
    Hold,
    Queue,
    Beg,
    Store,
}

/// Something that a vehicle has put in.
#[derive(Clone, Copy)]
pub(super) struct Part {
    kind: Kind,
    /// Its lane or its junction.
    place: u32,
    /// What tells it from any other of the vehicle's there; or the centimetres that are stored.
    number: u16,
    /// Where in its list it was last seen.
    hint: u8,
}

/// The first number of the parts that are added in mid-step.
const MID_STEP: u16 = 1 << 15;

pub(super) type Trace = SmallVec<[Part; 7]>;

#[derive(Clone, Default)]
pub(super) struct Occupancy {
    lanes: Vec<Cell>,
    /// The latest grant first.
    junctions: Vec<Vec<(Holder, u16)>>,
    used: Vec<u32>,
    /// The parts of the vehicle in hand. While it is being filed afresh, the first so many are as it is now,
    /// and the rest are as it was.
    pub trace: Trace,
    filing: Option<(AgentId, usize)>,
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
    #[inline]
    pub fn sift(&self, lane: u32, wanted: impl Fn(&Entry) -> bool, mut visit: impl FnMut(&Entry)) {
        for some in self.lanes[lane as usize].entries.chunks(64) {
            let mut chosen = some.iter().rfold(0, |bits, it| bits << 1 | u64::from(wanted(&it.0)));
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

    /// Whether someone has waited so long for room in a lane that the next is to be left to it.
    pub fn is_begged(&self, lane: u32) -> bool {
        self.lanes[lane as usize].beggars > 0
    }

    /// Whether something stands across a lane for good.
    pub fn is_barred(&self, lane: u32) -> bool {
        self.lanes[lane as usize].is_barred
    }

    #[inline]
    fn cell(&mut self, lane: u32) -> &mut Cell {
        let cell = &mut self.lanes[lane as usize];
        if !std::mem::replace(&mut cell.is_used, true) {
            self.used.push(lane);
        }
        cell
    }

    pub fn bar(&mut self, lane: u32) {
        self.cell(lane).is_barred = true;
    }

    /// Has `add` put in a vehicle afresh. Mostly it is on the same lanes as before, and its parts are overwritten.
    #[inline]
    pub fn refile(&mut self, who: AgentId, trace: &mut Trace, add: impl FnOnce(&mut Self)) {
        std::mem::swap(trace, &mut self.trace);
        self.filing = Some((who, 0));
        add(self);
        self.withdraw_the_rest();
        self.filing = None;
        std::mem::swap(trace, &mut self.trace);
    }

    #[inline]
    fn number(&self) -> u16 {
        self.filing.map_or(MID_STEP | self.trace.len() as u16, |it| it.1 as u16)
    }

    /// Notes a part. Returns its place in the trace, and whether it is there already, as it was.
    #[inline(always)]
    fn note(&mut self, kind: Kind, place: u32, number: u16) -> (usize, bool) {
        let done = self.filing.map_or(self.trace.len(), |it| it.1);
        let is_same = |it: &Part| (it.kind == kind) & (it.place == place) & (it.number == number);
        let is_there = self.trace.get(done).is_some_and(is_same);
        if !is_there {
            self.branch_off(Part { kind, place, number, hint: 0 });
        }
        self.filing.iter_mut().for_each(|it| it.1 += 1);
        (done, is_there)
    }

    #[cold]
    fn branch_off(&mut self, part: Part) {
        self.withdraw_the_rest();
        self.trace.push(part);
    }

    #[inline]
    fn withdraw_the_rest(&mut self) {
        while let Some((who, done)) = self.filing
            && self.trace.len() > done
            && let Some(part) = self.trace.pop()
        {
            self.withdraw(who, part);
        }
    }

    fn withdraw(&mut self, who: AgentId, Part { kind, place, number, .. }: Part) {
        let (place, own) = (place as usize, (who, number));
        match kind {
            Kind::Entry => self.lanes[place].entries.retain(|it| (it.0.who, it.1) != own),
            Kind::Hold => self.junctions[place].retain(|it| (it.0.who, it.1) != own),
            Kind::Queue => self.lanes[place].queue.retain(|it| (it.0.who, it.1) != own),
            Kind::Beg => self.lanes[place].beggars -= 1,
            Kind::Store => self.lanes[place].stored -= i32::from(number),
        }
    }

    pub fn beg(&mut self, lane: u32) {
        if !self.note(Kind::Beg, lane, 0).1 {
            self.cell(lane).beggars += 1;
        }
    }

    #[inline]
    pub fn store(&mut self, lane: u32, metres: f32) {
        let centimetres = (metres * 100.0) as u16;
        if !self.note(Kind::Store, lane, centimetres).1 {
            self.cell(lane).stored += i32::from(centimetres);
        }
    }

    /// For a vehicle.
    #[inline]
    pub fn enter(&mut self, lane: u32, entry: Entry) {
        let number = self.number();
        let (part, is_there) = self.note(Kind::Entry, lane, number);
        self.cell(lane);
        let hint = is_there.then(|| &mut self.trace[part].hint);
        overwrite(&mut self.lanes[lane as usize].entries, (entry, number), hint, |it| it.who);
    }

    /// For anything else.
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

    #[inline]
    pub fn queue(&mut self, lane: u32, head: Head) {
        let number = self.number();
        let (part, is_there) = self.note(Kind::Queue, lane, number);
        self.cell(lane);
        let (queue, hint) =
            (&mut self.lanes[lane as usize].queue, is_there.then(|| &mut self.trace[part].hint));
        let at = overwrite(queue, (head, number), hint, |it| it.who);
        settle(queue, at, |it| (it.rank, it.who));
    }

    pub fn hold(&mut self, car: &Car, pass: Pass, resting: u32, chart: &Chart) {
        let junction = chart.lanes[pass.connector as usize].junction;
        let holder = Holder {
            who: car.id,
            pass,
            half: car.half(),
            speed: car.stance.speed,
            resting,
            is_long: car.is_long(),
            standing: car.delays.granted,
        };
        let number = self.number();
        let (part, is_there) = self.note(Kind::Hold, junction, number);
        let (holders, hint) =
            (&mut self.junctions[junction as usize], is_there.then(|| &mut self.trace[part].hint));
        let at = overwrite(holders, (holder, number), hint, |it| it.who);
        settle(holders, at, |it| it.pass.sequence);
    }
}

/// Puts a part over its old self, of which it has a `hint`, or else at the end of a list. Returns where.
#[inline]
fn overwrite<T>(
    list: &mut Vec<(T, u16)>,
    new: (T, u16),
    hint: Option<&mut u8>,
    who: impl Fn(&T) -> AgentId,
) -> usize {
    let is_it = |it: &(T, u16)| (who(&it.0) == who(&new.0)) & (it.1 == new.1);
    let old = hint.and_then(|hint| {
        if list.get(usize::from(*hint)).is_some_and(is_it) {
            return Some(usize::from(*hint));
        }
        list.iter().position(is_it).inspect(|&at| *hint = at as u8)
    });
    match old {
        Some(at) => list[at] = new,
        None => list.push(new),
    }
    old.unwrap_or(list.len() - 1)
}

/// Moves one part to its place in a list whose keys fall.
#[inline]
fn settle<T, K: Ord>(list: &mut [(T, u16)], mut at: usize, key: impl Fn(&T) -> K) {
    // At either end it is compared with itself, which spares a branch that cannot be foreseen.
    let last = list.len() - 1;
    while key(&list[at.saturating_sub(1)].0) < key(&list[at].0) {
        list.swap(at - 1, at);
        at -= 1;
    }
    while key(&list[at].0) < key(&list[last.min(at + 1)].0) {
        list.swap(at, at + 1);
        at += 1;
    }
}
