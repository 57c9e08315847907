//! Draws what the next few vehicles will read into the processor's cache, while one has its turn.
//!
//! A city's traffic is larger than that cache, and a step would wait on memory longer than it runs. What
//! one stage fetches tells the next what to. Each list of `places` begins with the one whose turn it is.

use prefetch_index::prefetch_index;

use super::{
    Car,
    chart::Chart,
    clearance::Clearance,
    occupancy::{Occupancy, Trace},
    track::Track,
};
use crate::packed::fetch;

/// Bytes that are fetched together.
const LINE: usize = 64;
/// Vehicles from which it pays to fetch what is on the lanes ahead.
const MANY: usize = 4000;

#[inline]
pub(super) fn fetch_car(place: Option<&usize>, cars: &[Car]) {
    if let Some(&at) = place {
        // Bytes are counted from a field that is one long.
        let start = std::ptr::from_ref(&cars[at]).addr();
        let byte = std::slice::from_ref(&cars[at].is_hosted);
        let back = start.wrapping_sub(byte.as_ptr().addr());
        (0..=size_of::<Car>() / LINE)
            .for_each(|line| prefetch_index(byte, back.wrapping_add(line * LINE)));
    }
}

#[inline]
pub(super) fn for_stepping(
    places: &[usize],
    cars: &[Car],
    occupancy: &Occupancy,
    clearance: &Clearance,
    chart: &Chart,
) {
    let track = |ahead: usize| cars[*places.get(ahead)?].track.as_ref();
    let lanes = |track: &Track| {
        let ahead = |n| track.route.get(n).unwrap_or(track.lane);
        [track.lane, ahead(0), ahead(1)]
    };
    fetch_car(places.get(5), cars);
    if let Some(track) = track(3) {
        for lane in lanes(track) {
            fetch(&chart.lanes[lane as usize]);
            occupancy.fetch_lane(lane);
        }
        track.passes.iter().for_each(|pass| fetch(&chart.lanes[pass.connector as usize]));
        clearance.fetch_own(places[3], &cars[places[3]]);
    }
    if let Some(track) = track(1).filter(|_| cars.len() >= MANY) {
        lanes(track).into_iter().for_each(|lane| occupancy.fetch_lists(lane));
    }
}

#[inline]
pub(super) fn for_filing(places: &[usize], cars: &[Car], traces: &[Trace], occupancy: &Occupancy) {
    let lane = |ahead: usize| Some(cars[*places.get(ahead)?].track.as_ref()?.lane);
    fetch_car(places.get(10), cars);
    places.get(10).into_iter().for_each(|&at| fetch(&traces[at]));
    lane(6).into_iter().for_each(|lane| occupancy.fetch_lane(lane));
    lane(2).into_iter().for_each(|lane| occupancy.fetch_lists(lane));
}
