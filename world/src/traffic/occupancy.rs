//! What is on each lane and in each junction. It is made afresh from the vehicles before they move,
//! and all tiers share it.

use std::collections::BTreeSet;

use prefetch_index::prefetch_index;
use townsfolk_messages::{AgentId, driving::RouteState};

use super::{
    car::Car,
    chart::{Chart, NO_LANE, REACH},
    fetch::fetch,
    kerb::Mark,
    track::{Overtaking, Pass, Track},
};
use crate::roads::Roads;

const END: u32 = u32::MAX;
/// A vehicle shows at a pinch from so many seconds before it would have to brake this hard for it.
const PINCH_NOTICE: f32 = 0.8;
const PINCH_BRAKING: f32 = 3.0;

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

#[derive(Clone, Copy, Debug)]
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
    rank: (u64, u32),
    pub connector: Option<u32>,
    /// Metres from its front to the line.
    pub distance: f32,
    pub speed: f32,
}

#[derive(Clone, Copy)]
struct Cell {
    entries: u32,
    head: u32,
    stored: f32,
    is_begged: bool,
    is_barred: bool,
}

const EMPTY: Cell =
    Cell { entries: END, head: END, stored: 0.0, is_begged: false, is_barred: false };

/// Each list is threaded through one vector.
#[derive(Default)]
pub(super) struct Occupancy {
    lanes: Vec<Cell>,
    junctions: Vec<u32>,
    entries: Vec<(Entry, u32)>,
    holders: Vec<(Holder, u32)>,
    heads: Vec<Head>,
    used: [Vec<u32>; 2],
}

fn thread<T>(list: &[(T, u32)], first: u32) -> impl Iterator<Item = &T> {
    std::iter::successors(list.get(first as usize), |it| list.get(it.1 as usize)).map(|it| &it.0)
}

impl Occupancy {
    pub fn clear(&mut self, roads: &Roads) {
        self.used[0].drain(..).for_each(|lane| self.lanes[lane as usize] = EMPTY);
        self.used[1].drain(..).for_each(|junction| self.junctions[junction as usize] = END);
        self.lanes.resize(roads.lanes.len(), EMPTY);
        self.junctions.resize(roads.junctions.len(), END);
        self.entries.clear();
        self.holders.clear();
        self.heads.clear();
    }

    pub fn on(&self, lane: u32) -> impl Iterator<Item = &Entry> {
        thread(&self.entries, self.lanes[lane as usize].entries)
    }

    #[inline]
    pub fn fetch_lane(&self, lane: u32) {
        prefetch_index(&self.lanes, lane as usize);
    }

    #[inline]
    pub fn fetch_junction(&self, junction: u32) {
        prefetch_index(&self.junctions, junction as usize);
    }

    /// A lane's first. The lane should have been fetched.
    #[inline]
    pub fn fetch_entry(&self, lane: u32) {
        fetch(&self.entries, self.lanes[lane as usize].entries as usize);
    }

    pub fn holders(&self, junction: u32) -> impl Iterator<Item = &Holder> {
        thread(&self.holders, self.junctions[junction as usize])
    }

    pub fn head(&self, lane: u32) -> Option<&Head> {
        self.heads.get(self.lanes[lane as usize].head as usize)
    }

    /// Metres of a lane that are promised.
    pub fn stored(&self, lane: u32) -> f32 {
        self.lanes[lane as usize].stored
    }

    /// Whether someone has waited so long for room in a lane that the next is to be left to it.
    pub fn is_begged(&self, lane: u32) -> bool {
        self.lanes[lane as usize].is_begged
    }

    /// Whether something stands across a lane for good.
    pub fn is_barred(&self, lane: u32) -> bool {
        self.lanes[lane as usize].is_barred
    }

    pub fn bar(&mut self, lane: u32) {
        self.cell(lane).is_barred = true;
    }

    fn cell(&mut self, lane: u32) -> &mut Cell {
        self.used[0].push(lane);
        &mut self.lanes[lane as usize]
    }

    pub fn store(&mut self, lane: u32, metres: f32) {
        self.cell(lane).stored += metres;
    }

    pub fn enter(&mut self, lane: u32, entry: Entry) {
        let at = self.entries.len() as u32;
        let next = std::mem::replace(&mut self.cell(lane).entries, at);
        self.entries.push((entry, next));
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
        let next =
            std::mem::replace(&mut self.junctions[junction as usize], self.holders.len() as u32);
        self.holders.push((holder, next));
        self.used[1].push(junction);
    }

    pub fn add_person(
        &mut self,
        &Mark { who, lane, along, offset, speed, is_crossing, .. }: &Mark,
        radius: f32,
    ) {
        let (sort, band) = offset.map_or((Sort::Approaching, [-REACH, REACH]), |offset| {
            (Sort::Person { is_crossing }, [offset - radius, offset + radius])
        });
        if lane != NO_LANE {
            self.enter(lane, Entry { who, sort, along, half: radius, band, speed, resting: lane });
        }
    }

    /// `gap` is the room that it keeps ahead of itself in a queue.
    pub fn add(&mut self, car: &Car, track: Option<&Track>, gap: f32, roads: &Roads) {
        match track {
            Some(track) => self.add_on_track(car, track, gap, roads.chart()),
            None if car.status.route == RouteState::Parked
                || car.bay.is_some() && car.roam.is_none() => {}
            None => self.add_astray(car, roads),
        }
    }

    fn add_on_track(&mut self, car: &Car, track: &Track, gap: f32, chart: &Chart) {
        let ((resting, line), half, speed) = (track.resting(chart), car.half(), car.stance.speed);
        let is_stopped = car.is_halted() && track.passes.is_empty();
        let sort = match is_stopped {
            true if car.helm.siren => Sort::Barrier,
            true => Sort::Stopped,
            false => Sort::Traffic,
        };
        let entry = Entry {
            who: car.id,
            sort,
            along: track.along,
            half,
            band: track.band(car),
            speed,
            resting,
        };
        self.enter(track.lane, entry);
        self.store(resting, 2.0 * half + gap);
        if let Some((lane, shift)) = track.leaving {
            let along = track.along * chart.lanes[lane as usize].length
                / chart.lanes[track.lane as usize].length;
            self.enter(lane, Entry { along, band: entry.band.map(|side| side - shift), ..entry });
        }
        if let Some(Overtaking { lane, span: [from, to], .. }) = track.overtaking {
            self.enter(
                lane,
                Entry {
                    sort: Sort::Barrier,
                    along: from.midpoint(to),
                    half: (to - from) / 2.0,
                    band: [-REACH, REACH],
                    speed: 0.0,
                    ..entry
                },
            );
        }
        if let Some(lane) = track.route.get(0).filter(|_| track.must_change && !is_stopped) {
            let along = track.along * chart.lanes[lane as usize].length
                / chart.lanes[track.lane as usize].length;
            self.enter(lane, Entry { sort: Sort::Merging, along, band: [-REACH, REACH], ..entry });
        }
        if car.is_starved()
            && let Some(next) = track
                .next(chart)
                .map(|next| chart.lanes[next as usize].to)
                .filter(|&to| to != NO_LANE)
        {
            self.cell(next).is_begged = true;
        }
        self.add_at_pinches(entry, track, chart);
        for &pass in &track.passes {
            let way = &chart.lanes[pass.connector as usize];
            self.hold(car, pass, resting, chart);
            // Its tail is still in the way of those behind, wherever they turn.
            if pass.ahead <= 0.0 && way.from != track.lane && -pass.ahead - half < way.parting {
                self.enter(
                    way.from,
                    Entry { along: chart.lanes[way.from as usize].length - pass.ahead, ..entry },
                );
            }
            if pass.ahead <= 0.0 && pass.connector != track.lane {
                self.enter(pass.connector, Entry { along: -pass.ahead, ..entry });
            }
        }
        let rank = (
            track.passes.last().filter(|_| resting != track.lane).map_or(0, |pass| pass.sequence),
            line.max(0.0).to_bits(),
        );
        if !(track.gives_room && car.is_standing())
            && self.head(resting).is_none_or(|head| rank < head.rank)
        {
            let connector = track
                .next(chart)
                .filter(|&next| chart.lanes[next as usize].is_connector() && !car.is_halted());
            self.cell(resting).head = self.heads.len() as u32;
            self.heads.push(Head { who: car.id, rank, connector, distance: line - half, speed });
        }
    }

    fn add_at_pinches(&mut self, entry: Entry, track: &Track, chart: &Chart) {
        let reach = entry.half + entry.speed * (PINCH_NOTICE + entry.speed / (2.0 * PINCH_BRAKING));
        let own = &chart.lanes[track.lane as usize];
        let passed = track
            .passes
            .iter()
            .filter(|pass| pass.ahead < 0.0 && pass.connector != track.lane)
            .map(|pass| (pass.connector, pass.ahead));
        let behind = passed.chain(
            own.is_connector()
                .then(|| (own.from, -track.along - chart.lanes[own.from as usize].length)),
        );
        for (lane, start) in track
            .onward(chart)
            .take_while(|it| it.1 < reach)
            .chain(behind)
            .filter(|it| chart.lanes[it.0 as usize].has_pinches)
        {
            for pinch in chart
                .pinches
                .of(lane)
                .iter()
                .filter(|it| start + it.span[0] < reach && start + it.span[1] > -entry.half)
            {
                let ([from, to], sort) =
                    (pinch.other_span, Sort::Pinching(start + pinch.span[0] - entry.half));
                self.enter(
                    pinch.other,
                    Entry {
                        sort,
                        along: from.midpoint(to),
                        half: (to - from) / 2.0,
                        band: [-REACH, REACH],
                        speed: 0.0,
                        ..entry
                    },
                );
            }
        }
    }

    /// One that keeps to no lane is on every lane that it reaches into.
    fn add_astray(&mut self, car: &Car, roads: &Roads) {
        let (outline, sort) =
            (car.outline(), if car.helm.siren { Sort::Barrier } else { Sort::Stopped });
        let ends = [0.0, 0.8, -0.8]
            .map(|share| outline.middle + (outline.facing * share * outline.half.x).extend(0.0));
        let lanes: BTreeSet<_> = ends
            .into_iter()
            .flat_map(|end| roads.spots(end, REACH))
            .map(|spot| spot.lane)
            .collect();
        for spot in lanes.into_iter().map(|lane| roads.spot_on(lane, outline.middle)) {
            let (across, along) = (
                outline.extent(spot.direction.perp()),
                spot.along + (outline.middle - spot.foot).truncate().dot(spot.direction),
            );
            let speed = car.stance.speed * outline.facing.dot(spot.direction);
            self.enter(
                spot.lane,
                Entry {
                    who: car.id,
                    sort,
                    along,
                    half: outline.extent(spot.direction),
                    band: [spot.offset - across, spot.offset + across],
                    speed,
                    resting: spot.lane,
                },
            );
        }
    }
}
