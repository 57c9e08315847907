//! Where things are: the ground, what stands on it, the roads, and the places that people use.

mod ground;
mod place;
mod position;
mod road;
mod structure;

pub use ground::{AreaDef, MeshDef, WayDef};
pub use place::PlaceDef;
pub use position::{EXTENT, check_position, optional_point, point};
pub use road::*;
use serde::{Deserialize, Serialize};
pub use structure::{BuildingDef, BuildingUse, LinkDef, LinkKind, ObstacleDef, RoomDef};

use crate::PersonDef;

/// Everything in a world that has a position. Each field is a list in its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub way: Vec<WayDef>,
    pub area: Vec<AreaDef>,
    pub mesh: Vec<MeshDef>,
    pub obstacle: Vec<ObstacleDef>,
    pub building: Vec<BuildingDef>,
    pub room: Vec<RoomDef>,
    pub link: Vec<LinkDef>,
    pub road: Vec<RoadDef>,
    pub lane: Vec<LaneDef>,
    pub junction: Vec<JunctionDef>,
    pub turn: Vec<TurnDef>,
    pub crossing: Vec<CrossingDef>,
    pub place: Vec<PlaceDef>,
    pub person: Vec<PersonDef>,
}

impl Layout {
    pub(crate) const KEYS: [&str; 14] = [
        "way", "area", "mesh", "obstacle", "building", "room", "link", "road", "lane", "junction",
        "turn", "crossing", "place", "person",
    ];

    pub fn append(&mut self, more: Self) {
        macro_rules! extend { ($($list:ident),+) => { $(self.$list.extend(more.$list);)+ }; }
        extend!(
            way, area, mesh, obstacle, building, room, link, road, lane, junction, turn, crossing,
            place, person
        );
    }
}

fn one() -> f32 {
    1.0
}

fn yes() -> bool {
    true
}
