//! Finds the room that a link opens into, and a spot in each room to send people to.

use glam::Vec3;
use townsfolk_content::RoomDef;

use crate::{
    ground::{Patch, PatchBuilder, STEP_HEIGHT, Surface, SurfaceKind, Terrain},
    layers::{Item, ItemClass, Layers},
};

/// Returns the room whose floor is within a step of `point`. Where rooms overlap, the later one wins.
pub(super) fn room_at(point: Vec3, layers: &Layers) -> Option<&RoomDef> {
    let is_under_point = |patch: &Patch| {
        patch
            .height_at(point.truncate())
            .is_some_and(|height| (height - point.z).abs() <= STEP_HEIGHT)
    };
    let rooms =
        layers.items(ItemClass::Feature, [point.truncate(); 2]).filter_map(|(layer, item)| {
            let Item::Room(index) = item else { return None };
            let room = &layers.layout(layer).room[index as usize];
            floor_patches(&room.outline, &room.holes)
                .iter()
                .any(is_under_point)
                .then_some(((layer, index), room))
        });
    rooms.max_by_key(|it| it.0).map(|it| it.1)
}

/// Returns a spot in a room at which a body of this radius fits, preferably the room's middle.
pub(super) fn standing_spot(
    room: &RoomDef,
    layers: &Layers,
    radius: f32,
    terrain: &mut Terrain,
) -> Option<Vec3> {
    let middle = room.outline.iter().sum::<Vec3>() / room.outline.len() as f32;
    let is_middle_inside = room_at(middle, layers).is_some_and(|other| other.name == room.name);
    let candidates = is_middle_inside.then_some(middle).into_iter();
    candidates
        .chain(points_inside(&room.outline, &room.holes))
        .find_map(|spot| terrain.standing_room(spot, radius))
}

/// Triangulates a polygon into floor patches.
fn floor_patches(outline: &[Vec3], holes: &[Vec<Vec3>]) -> Vec<Patch> {
    let mut shapes = PatchBuilder::default();
    shapes.add_polygon(outline, holes, Surface::new(SurfaceKind::Area, 1.0));
    shapes.0
}

/// Returns up to eight points inside a polygon, each in a different triangle.
pub(crate) fn points_inside(outline: &[Vec3], holes: &[Vec<Vec3>]) -> Vec<Vec3> {
    floor_patches(outline, holes).iter().take(8).map(Patch::middle).collect()
}
