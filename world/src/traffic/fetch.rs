//! Draws what the next few vehicles will read into the processor's cache, while one takes its step.
//!
//! A city's traffic is larger than that cache, and a step would wait on memory longer than it runs. What
//! one stage fetches tells the next what to.

use prefetch_index::prefetch_index;

use super::{Car, Scratch, chart::Chart};

/// Bytes that are fetched together.
const LINE: usize = 64;
/// Lanes of a route that a step mostly looks into.
const AHEAD: usize = 2;

/// Both ends of an element, if there is one at this index.
#[inline]
pub(super) fn fetch<T>(list: &[T], at: usize) {
    if at < list.len() {
        prefetch_index(list, at);
        prefetch_index(list, at + 1);
    }
}

impl Scratch {
    /// `cars` begins with the one whose turn it is, which is at this place among all.
    #[inline]
    pub(super) fn fetch_ahead(&self, cars: &[Car], at: usize, chart: &Chart) {
        let (now, next) = (&self.survey.occupancy, &self.next.occupancy);
        let track = |ahead: usize| cars.get(ahead)?.track.as_ref();
        if let Some(car) = cars.get(6) {
            let byte = std::slice::from_ref(&car.is_hosted);
            (0..size_of::<Car>().div_ceil(LINE)).for_each(|line| prefetch_index(byte, line * LINE));
        }
        if let Some(track) = track(2) {
            for lane in track.route.lanes(0).take(AHEAD).chain([track.lane]) {
                fetch(&chart.lanes, lane as usize);
                now.fetch_lane(lane);
            }
            next.fetch_lane(track.lane);
            track.passes.iter().for_each(|pass| fetch(&chart.lanes, pass.connector as usize));
            self.survey.clearance.fetch_own(at + 2, &cars[2]);
            self.next.clearance.fetch_own(at + 2, &cars[2]);
        }
        if let Some(track) = track(1) {
            track
                .route
                .lanes(0)
                .take(AHEAD)
                .chain([track.lane])
                .for_each(|lane| now.fetch_entry(lane));
            for way in track.passes.iter().map(|pass| &chart.lanes[pass.connector as usize]) {
                next.fetch_junction(way.junction);
                [way.from, way.to].into_iter().for_each(|lane| next.fetch_lane(lane));
            }
        }
    }
}
