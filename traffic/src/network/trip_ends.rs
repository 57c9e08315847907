//! The links on which ambient trips begin and end.

use serde::{Deserialize, Serialize};
use townsfolk_messages::Random;

use super::edges::{EdgeId, Edges};

/// Trips begin and end on links of at least this many metres, if there are any.
const SHORTEST_TRIP_END: f32 = 25.0;

/// Some links, each with the running total of metres up to its end.
#[derive(Debug, Serialize, Deserialize)]
pub struct TripEnds(Vec<(EdgeId, f32)>);

impl TripEnds {
    /// Takes the links of a circuit that can hold a vehicle of `length` metres.
    pub fn among(circuit: &[EdgeId], edges: &Edges, length: f32) -> Self {
        let at_least = |length: f32| -> Vec<_> {
            let fit = circuit.iter().filter(|&&link| edges.can_hold(link, length));
            let totals = fit.scan(0.0, |total, &link| {
                *total += edges[link].length;
                Some((link, *total))
            });
            totals.collect()
        };
        let long = at_least(SHORTEST_TRIP_END.max(length));
        Self(if long.len() < 2 { at_least(length) } else { long })
    }

    /// Draws a link and a distance along it. Every metre is as likely as any other.
    pub fn draw(&self, random: &mut Random) -> Option<(EdgeId, f32)> {
        let metres = random.between(0.0, self.0.last()?.1);
        let (link, end) = self.0[self.0.partition_point(|it| it.1 < metres).min(self.0.len() - 1)];
        Some((link, end - metres))
    }
}
