//! Finds which room a point is in, and which perception zones (such as smoke or tall grass) a line
//! of sight passes through.

use glam::{Vec2, Vec3};
use townsfolk_content::{RoomDef, Settings, Zone, geometry};

use crate::{
    box_index::BoxIndex,
    ground::{ROOM_HEIGHT, STEP_HEIGHT},
    places::links::AccessRule,
};

/// A polygon that is extruded upwards.
struct Prism {
    outline: Vec<Vec2>,
    /// The heights of the bottom and the top, in metres.
    heights: [f32; 2],
}

impl Prism {
    /// Makes a prism that reaches from a step below the outline's lowest corner to `height` metres
    /// above that corner.
    fn new(outline: &[Vec3], height: f32) -> Self {
        let base = outline.iter().map(|corner| corner.z).fold(f32::MAX, f32::min);
        Self {
            outline: outline.iter().map(|corner| corner.truncate()).collect(),
            heights: [base - STEP_HEIGHT, base + height],
        }
    }

    /// Whether a height lies between the bottom and the top.
    fn spans_height(&self, height: f32) -> bool {
        (self.heights[0]..self.heights[1]).contains(&height)
    }

    fn contains(&self, point: Vec3) -> bool {
        self.spans_height(point.z)
            && geometry::contains(self.outline.iter().copied(), point.truncate())
    }

    /// Whether a line of sight ends inside the prism or passes through it. A line that starts
    /// inside and ends outside is not obscured.
    fn obscures(&self, [from, to]: [Vec3; 2]) -> bool {
        let sides = geometry::ring_edges(self.outline.iter().copied());
        let mut crossings = sides.filter_map(|side| {
            geometry::segment_intersection([from.truncate(), to.truncate()], side)
        });
        self.contains(to)
            || !self.contains(from)
                && crossings.any(|[along, _]| self.spans_height(from.lerp(to, along).z))
    }
}

/// Indexes the prisms' bounding boxes.
fn index_prisms<'a>(prisms: impl Iterator<Item = &'a Prism>) -> BoxIndex {
    prisms.map(|prism| geometry::bounds(prism.outline.iter().copied(), 0.0)).zip(0..).collect()
}

/// Returns the indices of the prisms whose bounding boxes overlap the line's.
fn prisms_near(index: &BoxIndex, line: [Vec3; 2]) -> impl Iterator<Item = usize> {
    index.overlapping(geometry::bounds(line.map(Vec3::truncate), 0.0))
}

/// The rooms and the perception zones of a world.
pub struct Enclosures {
    /// Each room's volume, and its access rule if it is private.
    rooms: Vec<(Prism, Option<AccessRule>)>,
    /// Each zone's volume and settings.
    zones: Vec<(Prism, Zone)>,
    room_index: BoxIndex,
    zone_index: BoxIndex,
}

/// A room's index among those of the world's own layout and its chunks.
pub type RoomId = usize;

impl Enclosures {
    /// Indexes a world's rooms and the settings' zones.
    pub(crate) fn new<'a>(rooms: impl Iterator<Item = &'a RoomDef>, settings: &Settings) -> Self {
        let room = |room: &RoomDef| {
            (Prism::new(&room.outline, ROOM_HEIGHT), AccessRule::of(&room.owner, &room.access))
        };
        let rooms: Vec<_> = rooms.map(room).collect();
        let zones: Vec<_> = settings
            .zone
            .values()
            .map(|zone| (Prism::new(&zone.outline, zone.height), zone.clone()))
            .collect();
        Self {
            room_index: index_prisms(rooms.iter().map(|it| &it.0)),
            zone_index: index_prisms(zones.iter().map(|it| &it.0)),
            rooms,
            zones,
        }
    }

    /// Returns the room that contains a point. Where rooms overlap, the later one in the layout
    /// wins.
    pub fn room_at(&self, point: Vec3) -> Option<RoomId> {
        prisms_near(&self.room_index, [point; 2])
            .filter(|&at| self.rooms[at].0.contains(point))
            .max()
    }

    /// Returns the rule for who may be in the room at `point`, or `None` if anyone may be there.
    pub fn access_rule_at(&self, point: Vec3) -> Option<&AccessRule> {
        self.rooms[self.room_at(point)?].1.as_ref()
    }

    /// Returns the zones that a line ends in or passes through. The caller must check whether each
    /// zone is active at the moment.
    pub fn zones_along(&self, line: [Vec3; 2]) -> impl Iterator<Item = &Zone> {
        prisms_near(&self.zone_index, line)
            .map(|at| &self.zones[at])
            .filter(move |it| it.0.obscures(line))
            .map(|it| &it.1)
    }
}
