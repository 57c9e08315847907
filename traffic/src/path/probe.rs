//! Finds points on the centre line of a route, and remembers the straight piece that it last found.

use glam::Vec3;

use crate::network::{EdgeId, Edges, NO_EDGE};

/// One straight piece of a route. A probe gives the same points as a fresh search would, so it need
/// not be saved.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe {
    /// The odometer reading at the start of the piece's edge.
    edge_start: f64,
    /// The stretch that the piece covers, in metres along that edge.
    span: [f32; 2],
    origin: Vec3,
    direction: Vec3,
    /// The piece's index among those of its edge.
    index: u32,
    /// Where the route's next piece is, among those of all edges.
    next: u32,
}

impl Probe {
    /// Finds the piece at an odometer reading. `edge_at` gives the edges of the route by their
    /// index, the first of which starts at `edge_start`. Beyond its ends the route runs straight on.
    #[inline]
    pub fn find(
        reading: f64,
        mut edge_start: f64,
        edge_at: impl Fn(usize) -> EdgeId,
        last: &Self,
        edges: &Edges,
    ) -> Self {
        let mut count = 1;
        let mut edge = edge_at(0);
        let mut next_edge = edge_at(1);
        while (reading - edge_start) as f32 >= edges[edge].length && next_edge != NO_EDGE {
            edge_start += f64::from(edges[edge].length);
            count += 1;
            edge = std::mem::replace(&mut next_edge, edge_at(count));
        }
        let along = (reading - edge_start) as f32;
        let pieces = edges.pieces.of(edge);
        let is_on_the_way = last.edge_start == edge_start && last.span[0] <= along;
        let mut index = if is_on_the_way { (last.index as usize).min(pieces.len() - 1) } else { 0 };
        while index + 1 < pieces.len() && pieces[index].end <= along {
            index += 1;
        }
        let from = match index.checked_sub(1) {
            Some(before) => pieces[before].end,
            None if count == 1 => f32::MIN,
            None => 0.0,
        };
        let (to, next) = match index + 1 == pieces.len() {
            true if next_edge == NO_EDGE => (f32::MAX, edges.pieces.start_of(edge)),
            true => (edges[edge].length, edges.pieces.start_of(next_edge)),
            false => (pieces[index].end, edges.pieces.start_of(edge) + index as u32 + 1),
        };
        let piece = &pieces[index];
        Self {
            edge_start,
            span: [from, to],
            origin: piece.origin,
            direction: piece.direction,
            index: index as u32,
            next,
        }
    }

    #[inline]
    fn along(&self, reading: f64) -> f32 {
        (reading - self.edge_start) as f32
    }

    #[inline]
    pub fn covers(&self, reading: f64) -> bool {
        (self.span[0]..self.span[1]).contains(&self.along(reading))
    }

    #[inline]
    pub fn point(&self, reading: f64) -> Vec3 {
        self.origin + self.direction * self.along(reading)
    }

    pub fn direction(&self) -> Vec3 {
        self.direction
    }

    #[inline]
    pub fn prefetch_next(&self, edges: &Edges) {
        edges.pieces.prefetch(self.next);
    }
}
