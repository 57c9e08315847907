//! Puts the parts of a vehicle in the occupancy. Mostly it is on the same lanes as before, and each part
//! is written over its old self.

use prefetch_index::prefetch_index;
use smallvec::SmallVec;
use townsfolk_messages::AgentId;

use super::{
    car::Car,
    chart::Chart,
    occupancy::{Entry, Head, Holder, Occupancy},
    track::Pass,
};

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
    /// Where in its list it was last seen; the centimetres that are stored; or its hunger.
    number: u16,
}

impl Part {
    /// What says where its list is. To tell a lane from a junction would cost more than both do.
    #[inline]
    pub fn fetch_list(&self, occupancy: &Occupancy) {
        prefetch_index(&occupancy.lanes, self.place as usize);
        prefetch_index(&occupancy.junctions, self.place as usize);
    }

    #[inline]
    pub fn fetch(&self, occupancy: &Occupancy) {
        let (place, at) = (self.place as usize, usize::from(self.number));
        match self.kind {
            Kind::Entry => prefetch_index(&occupancy.lanes[place].entries, at),
            Kind::Queue => prefetch_index(&occupancy.lanes[place].queue, at),
            Kind::Hold => prefetch_index(&occupancy.junctions[place], at),
            _ => {}
        }
    }
}

/// A part's place in this tells it from any other of the vehicle's in the same list.
pub(super) type Trace = SmallVec<[Part; 7]>;

pub(super) struct Filing<'a> {
    who: AgentId,
    occupancy: &'a mut Occupancy,
    trace: &'a mut Trace,
    /// So many parts are as the vehicle is now, and the rest are as it was.
    done: usize,
}

impl<'a> Filing<'a> {
    /// Has `add` put in a vehicle afresh.
    #[inline(always)]
    pub fn afresh(
        who: AgentId,
        occupancy: &'a mut Occupancy,
        trace: &'a mut Trace,
        add: impl FnOnce(&mut Self),
    ) {
        let mut filing = Self { who, occupancy, trace, done: 0 };
        add(&mut filing);
        if filing.done < filing.trace.len() {
            filing.withdraw_the_rest();
        }
    }

    /// Adds to what it has put in, for those whose turn is yet to come in this tick.
    pub fn more(who: AgentId, occupancy: &'a mut Occupancy, trace: &'a mut Trace) -> Self {
        Self { who, occupancy, done: trace.len(), trace }
    }

    /// The number of the part that came next before, if that is of this kind and place.
    #[inline(always)]
    fn old(&self, kind: Kind, place: u32) -> Option<u16> {
        let part = self.trace.get(self.done)?;
        (part.kind == kind && part.place == place).then_some(part.number)
    }

    #[cold]
    fn branch_off(&mut self, part: Part) {
        self.withdraw_the_rest();
        self.trace.push(part);
    }

    #[cold]
    fn withdraw_the_rest(&mut self) {
        let Occupancy { lanes, junctions, .. } = self.occupancy;
        for (index, part) in (self.done..).zip(self.trace.drain(self.done..)) {
            let (place, own) = (part.place as usize, (self.who, index as u16));
            match part.kind {
                Kind::Entry => lanes[place].entries.retain(|it| (it.0.who, it.1) != own),
                Kind::Hold => junctions[place].retain(|it| (it.0.who, it.1) != own),
                Kind::Queue => lanes[place].queue.retain(|it| (it.0.who, it.1) != own),
                Kind::Beg => lanes[place].beggars[usize::from(part.number) - 1] -= 1,
                Kind::Store => lanes[place].stored -= i32::from(part.number),
            }
        }
    }

    /// Notes a part that is only a count. Returns whether it has yet to be counted.
    #[inline(always)]
    fn count(&mut self, kind: Kind, place: u32, number: u16) -> bool {
        let is_new = self.old(kind, place) != Some(number);
        if is_new {
            self.branch_off(Part { kind, place, number });
        }
        self.done += 1;
        is_new
    }

    /// Puts a part over its old self, or else at the end of its list. Returns the list, and where in it.
    #[inline(always)]
    fn write<T: Copy>(
        &mut self,
        (kind, place): (Kind, u32),
        new: T,
        list: impl Fn(&mut Occupancy) -> &mut Vec<(T, u16)> + Copy,
        who: impl Fn(&T) -> AgentId,
    ) -> (&mut [(T, u16)], usize) {
        let own = (self.who, self.done as u16);
        let is_it = |it: &(T, u16)| (who(&it.0), it.1) == own;
        let at = match self.old(kind, place).map(usize::from) {
            Some(at) if list(self.occupancy).get(at).is_some_and(is_it) => at,
            _ => self.find((kind, place), new, list, is_it),
        };
        self.done += 1;
        let list = list(self.occupancy);
        list[at].0 = new;
        (list, at)
    }

    /// Where in its list a part belongs that is new, or is not where it was last seen.
    #[cold]
    #[inline(never)]
    fn find<T>(
        &mut self,
        (kind, place): (Kind, u32),
        new: T,
        list: impl Fn(&mut Occupancy) -> &mut Vec<(T, u16)>,
        is_it: impl Fn(&(T, u16)) -> bool,
    ) -> usize {
        if self.old(kind, place).is_none() {
            self.branch_off(Part { kind, place, number: 0 });
            if kind != Kind::Hold {
                self.occupancy.cell(place);
            }
        }
        let list = list(self.occupancy);
        let at = list.iter().position(is_it).unwrap_or_else(|| {
            list.push((new, self.done as u16));
            list.len() - 1
        });
        self.trace[self.done].number = at as u16;
        at
    }

    pub fn beg(&mut self, lane: u32, hunger: u16) {
        if self.count(Kind::Beg, lane, hunger) {
            self.occupancy.cell(lane).beggars[usize::from(hunger) - 1] += 1;
        }
    }

    #[inline(always)]
    pub fn store(&mut self, lane: u32, metres: f32) {
        let centimetres = (metres * 100.0) as u16;
        if self.count(Kind::Store, lane, centimetres) {
            self.occupancy.cell(lane).stored += i32::from(centimetres);
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, lane: u32, entry: Entry) {
        let at = lane as usize;
        self.write((Kind::Entry, lane), entry, move |it| &mut it.lanes[at].entries, |it| it.who);
    }

    #[inline(always)]
    pub fn queue(&mut self, lane: u32, head: Head) {
        let at = lane as usize;
        let (queue, at) =
            self.write((Kind::Queue, lane), head, move |it| &mut it.lanes[at].queue, |it| it.who);
        settle(queue, at, |it| (it.rank, it.who));
    }

    #[inline(always)]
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
        let at = junction as usize;
        let (holders, at) = self.write(
            (Kind::Hold, junction),
            holder,
            move |it| &mut it.junctions[at],
            |it| it.who,
        );
        settle(holders, at, |it| it.pass.sequence);
    }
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
