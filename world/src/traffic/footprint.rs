//! All that one vehicle puts on the lanes and in the junctions, for the others to heed.

use std::collections::BTreeSet;

use townsfolk_messages::driving::RouteState;

use super::{
    car::Car,
    chart::{Chart, NO_LANE, REACH},
    hazards::Pinch,
    occupancy::{Entry, Head, Occupancy, Sort},
    track::{Overtaking, Track},
};
use crate::roads::Roads;

/// A vehicle shows at a pinch from so many seconds before it would have to brake this hard for it.
const PINCH_NOTICE: f32 = 0.8;
const PINCH_BRAKING: f32 = 3.0;

impl Occupancy {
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
            is_on_track: false,
        };
        self.enter(track.lane, Entry { is_on_track: true, ..entry });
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
            self.beg(next);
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
        if !(track.gives_room && car.is_standing()) {
            let connector = track
                .next(chart)
                .filter(|&next| chart.lanes[next as usize].is_connector() && !car.is_halted());
            self.queue(
                resting,
                Head { who: car.id, rank, connector, distance: line - half, speed },
            );
        }
    }

    fn add_at_pinches(&mut self, entry: Entry, track: &Track, chart: &Chart) {
        let reach = entry.half + entry.speed * (PINCH_NOTICE + entry.speed / (2.0 * PINCH_BRAKING));
        let mut show = |lane: u32, start: f32| {
            if chart.lanes[lane as usize].has_pinches {
                self.show_at(chart.pinches.of(lane), entry, start, reach);
            }
        };
        for (lane, start) in track.onward(chart).take_while(|it| it.1 < reach) {
            show(lane, start);
        }
        for pass in
            track.passes.iter().filter(|pass| pass.ahead < 0.0 && pass.connector != track.lane)
        {
            show(pass.connector, pass.ahead);
        }
        let own = &chart.lanes[track.lane as usize];
        if own.is_connector() {
            show(own.from, -track.along - chart.lanes[own.from as usize].length);
        }
    }

    /// On the other lanes of those pinches that it is in, or within `reach` of. Theirs starts so far from its middle.
    fn show_at(&mut self, pinches: &[Pinch], entry: Entry, start: f32, reach: f32) {
        for pinch in pinches
            .iter()
            .filter(|it| start + it.span[0] < reach && start + it.span[1] > -entry.half)
        {
            let ([from, to], sort) =
                (pinch.other_span, Sort::Pinching(start + pinch.span[0] - entry.half));
            let (along, half) = (from.midpoint(to), (to - from) / 2.0);
            self.enter(
                pinch.other,
                Entry { sort, along, half, band: [-REACH, REACH], speed: 0.0, ..entry },
            );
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
                    is_on_track: false,
                },
            );
        }
    }
}
