//! Divides the parking strips into bays.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use townsfolk_world::{math::grid_cell, roads::Roads};

use super::edges::{EdgeId, Edges};

/// The shortest bay, in metres. A strip is divided evenly, so most bays are a little longer.
pub const BAY_LENGTH: f32 = 6.0;
/// The metres of its link that a bay needs after its centre, to be reversed into, and before it.
const ROOM_TO_PARK: [f32; 2] = [10.0, 3.0];
/// The side of a cell of the index, in metres.
const CELL: f32 = 64.0;

/// A parking space along the kerb.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bay {
    pub centre: Vec3,
    pub direction: Vec2,
    /// The link beside the bay.
    pub link: EdgeId,
    /// The metres along that link to the bay's centre.
    pub along: f32,
    /// The metres to the right of the link's centre line.
    pub offset: f32,
    /// Whether the strip goes on before the bay, and after it. A vehicle swings in over that part.
    pub has_neighbours: [bool; 2],
}

/// Every bay, in a uniform grid.
#[derive(Debug, Serialize, Deserialize)]
pub struct Bays(FxHashMap<[i32; 2], Vec<Bay>>);

impl Bays {
    pub(super) fn new(roads: &Roads, edges: &Edges) -> Self {
        let mut cells = FxHashMap::<_, Vec<_>>::default();
        for strip in roads.parking.iter().filter(|it| roads.lanes[it.lane].is_connected) {
            let count = (strip.line.length() / BAY_LENGTH).floor();
            for index in 0..count as u32 {
                let pose = strip.line.pose((index as f32 + 0.5) * strip.line.length() / count);
                let beside = roads.project_on_lane(strip.lane as u32, pose.position);
                let (link, along) = edges.at(beside.lane, beside.along);
                if edges.is_link(link)
                    && (ROOM_TO_PARK[1]..edges[link].length - ROOM_TO_PARK[0]).contains(&along)
                {
                    let centre = pose.position;
                    let bay = Bay {
                        centre,
                        direction: pose.direction,
                        link,
                        along,
                        offset: beside.offset,
                        has_neighbours: [index > 0, index + 1 < count as u32],
                    };
                    cells
                        .entry(grid_cell(centre.truncate(), CELL).to_array())
                        .or_default()
                        .push(bay);
                }
            }
        }
        Self(cells)
    }

    /// Returns the bays within `radius` metres of a position, in a fixed order.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<Bay> {
        let [low, high] = [-radius, radius].map(|it| grid_cell(position.truncate() + it, CELL));
        let mut cells: Vec<_> = match (high - low + 1).as_vec2().element_product() {
            count if count > self.0.len() as f32 => self.0.keys().copied().collect(),
            _ => (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| [x, y])).collect(),
        };
        cells.sort_unstable();
        let bays = cells.iter().filter_map(|cell| self.0.get(cell)).flatten();
        bays.filter(|it| it.centre.distance(position) <= radius).copied().collect()
    }
}

impl super::DrivingNetwork {
    /// Whether a vehicle that is this many metres long can park.
    pub fn fits_a_bay(length: f32) -> bool {
        length < BAY_LENGTH
    }

    /// Returns the centre and the direction of each bay within `radius` metres of a position.
    pub fn bays_around(
        &self,
        position: Vec3,
        radius: f32,
    ) -> impl Iterator<Item = (Vec3, Vec2)> + use<> {
        self.bays.around(position, radius).into_iter().map(|it| (it.centre, it.direction))
    }
}
