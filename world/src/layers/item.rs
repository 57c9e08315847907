//! A reference to one item of a layout, and what the item covers.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::{
    Layout,
    geometry::{self, Bounds},
};

use crate::{fingerprint_of, ground::DOOR_WIDTH};

/// An item of a layout, as its list and its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Item {
    Way(u32),
    Area(u32),
    Mesh(u32),
    Solid(u32),
    Obstacle(u32),
    Building(u32),
    Room(u32),
    Link(u32),
    Place(u32),
}

/// The items that one kind of query looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum ItemClass {
    /// Ways, meshes, and areas that do not cover ways.
    Floor,
    /// What can block a way or a line of sight, or change a way's cost: obstacles, buildings,
    /// rooms, links, and areas that cover ways.
    Feature,
    /// A level's solid triangles.
    Solid,
    /// Places, which are no part of the ground.
    Place,
}

impl Item {
    /// Returns the items of a layout, list by list.
    pub fn all_in(layout: &Layout) -> impl Iterator<Item = Self> + use<> {
        let lists = [
            (Self::Way as fn(u32) -> Self, layout.way.len()),
            (Self::Area, layout.area.len()),
            (Self::Mesh, layout.mesh.len()),
            (Self::Solid, layout.solid.len()),
            (Self::Obstacle, layout.obstacle.len()),
            (Self::Building, layout.building.len()),
            (Self::Room, layout.room.len()),
            (Self::Link, layout.link.len()),
            (Self::Place, layout.place.len()),
        ];
        lists.into_iter().flat_map(|(item, count)| (0..count as u32).map(item))
    }

    pub fn class(self, layout: &Layout) -> ItemClass {
        match self {
            Self::Area(at) if layout.area[at as usize].covers => ItemClass::Feature,
            Self::Way(_) | Self::Area(_) | Self::Mesh(_) => ItemClass::Floor,
            Self::Solid(_) => ItemClass::Solid,
            Self::Place(_) => ItemClass::Place,
            _ => ItemClass::Feature,
        }
    }

    /// Calls `read` with all the item's points, and the metres that the item reaches beyond them.
    fn with_points<T>(self, layout: &Layout, read: impl FnOnce([&[Vec3]; 2], f32) -> T) -> T {
        match self {
            Self::Way(at) => {
                let way = &layout.way[at as usize];
                read([&way.points, &[]], way.width / 2.0)
            }
            Self::Area(at) => read([&layout.area[at as usize].outline, &[]], 0.0),
            Self::Mesh(at) => read([&layout.mesh[at as usize].vertices, &[]], 0.0),
            Self::Solid(at) => read([&layout.solid[at as usize].vertices, &[]], 0.0),
            Self::Obstacle(at) => {
                let obstacle = &layout.obstacle[at as usize];
                read([&obstacle.outline, &[]], obstacle.thickness.unwrap_or(0.0) / 2.0)
            }
            Self::Building(at) => {
                let building = &layout.building[at as usize];
                read([&building.outline, &building.doors], 0.0)
            }
            Self::Room(at) => read([&layout.room[at as usize].outline, &[]], 0.0),
            Self::Link(at) => {
                let link = &layout.link[at as usize];
                read([&[link.from, link.to], &[]], link.width.unwrap_or(DOOR_WIDTH) / 2.0)
            }
            Self::Place(at) => {
                let place = &layout.place[at as usize];
                read([&[place.at], &place.path], 0.0)
            }
        }
    }

    /// Returns the item's bounding box, seen from above.
    pub fn bounds(self, layout: &Layout) -> Bounds {
        /// The metres that allow for rounding, and for the thickness of a door's leaf.
        const SLACK: f32 = 0.1;
        self.with_points(layout, |points, reach| {
            geometry::bounds(points.into_iter().flatten().map(|it| it.truncate()), reach + SLACK)
        })
    }

    /// Returns the name by which a task can be sent to the item, if it has one.
    pub fn name(self, layout: &Layout) -> Option<&str> {
        match self {
            Self::Building(at) => Some(&layout.building[at as usize].name),
            Self::Room(at) => Some(&layout.room[at as usize].name),
            Self::Link(at) => Some(&layout.link[at as usize].name),
            Self::Place(at) => Some(&layout.place[at as usize].name),
            _ => None,
        }
    }

    pub fn point_count(self, layout: &Layout) -> usize {
        self.with_points(layout, |[first, second], _| first.len() + second.len())
    }

    /// Returns a hash of the item's definition. It includes the position in the list if a later
    /// item of that list overrides an earlier one.
    pub fn fingerprint(self, layout: &Layout) -> u64 {
        match self {
            Self::Way(at) => fingerprint_of(&layout.way[at as usize]),
            Self::Area(at) => fingerprint_of(&(at, &layout.area[at as usize])),
            Self::Mesh(at) => fingerprint_of(&layout.mesh[at as usize]),
            Self::Solid(at) => fingerprint_of(&layout.solid[at as usize]),
            Self::Obstacle(at) => fingerprint_of(&layout.obstacle[at as usize]),
            Self::Building(at) => fingerprint_of(&layout.building[at as usize]),
            Self::Room(at) => fingerprint_of(&(at, &layout.room[at as usize])),
            Self::Link(at) => fingerprint_of(&layout.link[at as usize]),
            Self::Place(at) => fingerprint_of(&layout.place[at as usize]),
        }
    }
}
