//! The layout of a world: the ground, what stands on it, the roads, and the places that people use.

mod approach;
mod ground;
mod junction;
mod person;
mod place;
mod position;
mod road;
mod road_checks;
mod structure;

pub use approach::*;
pub use ground::*;
pub use junction::*;
pub use person::*;
pub use place::*;
pub use position::*;
pub use road::*;
pub(crate) use road_checks::KeyProblems;
pub use structure::*;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schedule::BlockDef;

/// Runs `$body` for each list of a borrowed `Layout`, with its key and its items.
macro_rules! each_list {
    ($layout:expr, |$key:ident, $items:ident| $body:expr) => {
        each_list!($layout, $key, $items, $body;
            way area mesh solid obstacle building room link road lane junction turn crossing place person schedule)
    };
    ($layout:expr, $key:ident, $items:ident, $body:expr; $($list:ident)+) => {{
        let $crate::Layout { $($list),+ } = $layout;
        $({
            let $key = stringify!($list);
            let $items = $list;
            $body;
        })+
    }};
}

pub(crate) use each_list;

/// The name of one of a layout's lists, such as `way`. Read it with [`list_name`]. The alias stops
/// serde from trying to borrow the text from its input.
pub type ListName = &'static str;

/// Reads the name of one of a layout's lists.
pub fn list_name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<ListName, D::Error> {
    let name = String::deserialize(deserializer)?;
    let known = Layout::KEYS.into_iter().find(|&list| list == name);
    known.ok_or_else(|| serde::de::Error::unknown_field(&name, &Layout::KEYS))
}

/// Everything in a world that has a position. Each field is a list of the same name in the world's
/// files.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Layout {
    /// Strips to walk along.
    pub way: Vec<WayDef>,
    /// Areas of open ground.
    pub area: Vec<AreaDef>,
    /// Meshes of walkable triangles.
    pub mesh: Vec<MeshDef>,
    /// A level's solid triangles, which block sight and sound.
    pub solid: Vec<SolidDef>,
    /// Obstacles that block walking or sight.
    pub obstacle: Vec<ObstacleDef>,
    /// Solid buildings, with their doors.
    pub building: Vec<BuildingDef>,
    /// Rooms that people can walk in.
    pub room: Vec<RoomDef>,
    /// Doors, ladders and jumps.
    pub link: Vec<LinkDef>,
    /// Roads, from which lanes and pavements are derived.
    pub road: Vec<RoadDef>,
    /// Single lanes that are given directly, and not derived from a road.
    pub lane: Vec<LaneDef>,
    /// Overrides for junctions.
    pub junction: Vec<JunctionDef>,
    /// Banned and compulsory turns.
    pub turn: Vec<TurnDef>,
    /// Pedestrian crossings.
    pub crossing: Vec<CrossingDef>,
    /// Places that people use, such as benches and stalls.
    pub place: Vec<PlaceDef>,
    /// Named people.
    pub person: Vec<PersonDef>,
    /// Blocks of routines. If a routine has any block here, these replace the blocks in its
    /// `[routine.NAME]` table.
    pub schedule: Vec<BlockDef>,
}

impl Layout {
    pub(crate) const KEYS: [&str; 16] = [
        "way", "area", "mesh", "solid", "obstacle", "building", "room", "link", "road", "lane",
        "junction", "turn", "crossing", "place", "person", "schedule",
    ];

    /// Returns the positions of the layout's lines, outlines, meshes, solids, links and places.
    #[doc(hidden)]
    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        let lines = self
            .way
            .iter()
            .map(|it| &it.points)
            .chain(self.road.iter().map(|it| &it.points))
            .chain(self.lane.iter().map(|it| &it.points));
        let outlines = self
            .area
            .iter()
            .map(|it| &it.outline)
            .chain(self.obstacle.iter().map(|it| &it.outline));
        let walls = self
            .building
            .iter()
            .map(|it| &it.outline)
            .chain(self.room.iter().map(|it| &it.outline));
        let points = self
            .link
            .iter()
            .flat_map(|it| [it.from, it.to])
            .chain(self.place.iter().map(|it| it.at));
        lines
            .chain(outlines)
            .chain(walls)
            .chain(self.mesh.iter().map(|it| &it.vertices))
            .chain(self.solid.iter().map(|it| &it.vertices))
            .flatten()
            .copied()
            .chain(points)
    }

    /// Returns the number of items in each list.
    #[doc(hidden)]
    pub fn list_lengths(&self) -> [usize; Self::KEYS.len()] {
        let mut lengths = [0; _];
        let mut slots = lengths.iter_mut();
        each_list!(self, |_list, items| slots.next().into_iter().for_each(|it| *it = items.len()));
        lengths
    }

    /// Whether the layout has anything from which roads are made.
    #[doc(hidden)]
    pub fn has_roads(&self) -> bool {
        let Self { road, lane, junction, turn, crossing, .. } = self;
        road.len() + lane.len() + junction.len() + turn.len() + crossing.len() > 0
    }

    /// Appends every list of `more` to the same list of this layout.
    pub fn append(&mut self, more: Self) {
        macro_rules! extend { ($($list:ident),+) => { $(self.$list.extend(more.$list);)+ }; }
        extend!(
            way, area, mesh, solid, obstacle, building, room, link, road, lane, junction, turn,
            crossing, place, person, schedule
        );
    }
}
