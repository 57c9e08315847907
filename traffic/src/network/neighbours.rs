//! Finds the links that run side by side, between which vehicles change lanes.

use serde::{Deserialize, Serialize};
use townsfolk_world::lists::Lists;
use townsfolk_world::roads::Roads;

use super::{
    design_vehicles::SizeClass,
    edges::{EdgeId, Edges, STOP_LINE_GAP},
};

/// A link that runs beside another, in the same direction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Neighbour {
    pub link: EdgeId,
    /// The stretch along which the two run side by side, in metres along the first link.
    pub span: [f32; 2],
    /// The same stretch, in metres along the neighbour.
    pub other_span: [f32; 2],
    /// The metres between the two centre lines.
    pub distance: f32,
    /// Whether the neighbour is nearer to the kerb.
    pub is_kerbside: bool,
}

impl Neighbour {
    /// Returns how far along the neighbour a point of the first link is.
    #[inline]
    pub fn across(&self, along: f32) -> f32 {
        let scale = (self.other_span[1] - self.other_span[0]) / (self.span[1] - self.span[0]);
        self.other_span[0] + (along - self.span[0]) * scale
    }

    /// Returns the farthest along the first link that a vehicle's front may be, if it is to make
    /// this many lane changes before the stretch ends.
    pub fn last_chance(&self, class: SizeClass, changes: usize) -> f32 {
        // One change must be over for the whole vehicle before the next begins.
        let between = (changes.max(1) - 1) as f32 * class.wheelbase();
        let shifts = changes as f32 * (class.shortest_shift(self.distance) + 1.0);
        self.span[1] - STOP_LINE_GAP - shifts - between
    }
}

/// Returns the neighbours of each link.
pub(super) fn find_neighbours(roads: &Roads, edges: &Edges) -> Lists<Neighbour> {
    let neighbours = |link: EdgeId| {
        let own = edges[link];
        let lane = &roads.lanes[own.lane as usize];
        let mut found = Vec::new();
        for (side, other_lane) in (0..2).filter_map(|side| Some((side, lane.beside[side]?))) {
            let other_lane = other_lane as u32;
            for &other in edges.of_lane.of(other_lane).iter().filter(|&&it| edges.is_link(it)) {
                let project = |from: EdgeId, along: f32, to: EdgeId| {
                    let there = roads.project_on_lane(edges[to].lane, edges.point(from, along));
                    (there.along - edges[to].start).clamp(0.0, edges[to].length)
                };
                let span = [0.0, edges[other].length].map(|it| project(other, it, link));
                let other_span = span.map(|it| project(link, it, other));
                if (span[1] - span[0]).min(other_span[1] - other_span[0]) > 1.0 {
                    let distance = lane.width.midpoint(roads.lanes[other_lane as usize].width);
                    let is_kerbside = side == 0;
                    found.push(Neighbour { link: other, span, other_span, distance, is_kerbside });
                }
            }
        }
        found
    };
    (0..edges.link_count).map(neighbours).collect()
}
