//! Gives each avenue of the generated city a bus line in each direction.

use std::ops::RangeInclusive;

use townsfolk::{
    Vec2,
    layout::{Layout, PlaceDef},
};

use super::{BLOCK_SIZE, is_avenue, kerb_and_pavement};
use crate::bus_lines::BusLine;

/// The blocks from one stop to the next.
const BLOCKS_PER_STOP: usize = 2;
/// The metres from a junction to the stop after it.
const AFTER_JUNCTION: f32 = 36.0;
/// The metres from the kerb to those who wait.
const FROM_KERB: f32 = 0.9;
/// The seconds between two buses.
const HEADWAY: u32 = 300;

/// Adds the stops on the right-hand pavements, and returns the lines. `streets` has the streets' grid coordinates.
pub fn add_stops(streets: RangeInclusive<i32>, layout: &mut Layout) -> Vec<BusLine> {
    let (first, last) = (*streets.start(), *streets.end());
    let directions =
        [("east", Vec2::X), ("west", Vec2::NEG_X), ("north", Vec2::Y), ("south", Vec2::NEG_Y)];
    let mut lines = Vec::new();
    for avenue in streets.filter(|&it| is_avenue(it) && last - first > BLOCKS_PER_STOP as i32) {
        for (word, direction) in directions {
            let name = format!("{word}-{}", avenue - first + 1);
            let along = direction.abs();
            let from = if direction == along { first } else { last };
            let start = (along * from as f32 + (1.0 - along) * avenue as f32) * BLOCK_SIZE;
            let aside = -direction.perp() * (kerb_and_pavement(avenue).0 + FROM_KERB);
            let stops =
                (0..last - first).step_by(BLOCKS_PER_STOP).zip(1..).map(|(block, number)| {
                    let at =
                        start + direction * (block as f32 * BLOCK_SIZE + AFTER_JUNCTION) + aside;
                    let mut stop =
                        PlaceDef::new(format!("stop-{name}-{number}"), "stop", at.extend(0.0));
                    stop.facing = Some(direction.perp().to_angle().to_degrees().round());
                    stop.seats = 3;
                    stop
                });
            let stops: Vec<_> = stops.collect();
            lines.push(BusLine {
                name,
                stops: stops.iter().map(|it| it.name.clone()).collect(),
                headway: HEADWAY,
            });
            layout.place.extend(stops);
        }
    }
    lines
}
