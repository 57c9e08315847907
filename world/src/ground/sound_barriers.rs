//! Counts the walls and floors between a sound and its listener.
//!
//! One ray is cast between the two, at ear height. The faces that it meets are sorted by distance,
//! and those that belong to the same wall or floor are counted once.

use glam::Vec3;
use townsfolk_content::geometry;

use super::{Ground, Patch, ROOM_HEIGHT, STEP_HEIGHT, SurfaceKind};
use crate::layers::ItemClass;

/// The height above the ground at which sound travels, in metres.
const EAR_HEIGHT: f32 = 1.5;
/// Faces with no more than this many metres between them are one wall or floor, whichever way they
/// look.
const MAX_THICKNESS: f32 = 0.6;

/// The rooms' part in a sound's path.
#[derive(Clone, Copy)]
pub(crate) enum RoomWalls<'a> {
    /// The sound reaches the listener's room freely, so no room's wall or floor counts.
    Bypassed,
    /// They count from the last point on the path for which this holds: that the sound gets there
    /// freely, as through an open door.
    CountedAfter(&'a dyn Fn(Vec3) -> bool),
}

/// Where a ray passes through a surface.
struct Face {
    /// The metres along the ray.
    distance: f32,
    /// The cosine of the angle between the ray and the surface's normal. It is negative if the ray
    /// meets the front.
    incidence: f32,
    /// Whether the surface may be one side of a thick body, as a triangle or a hillside may.
    may_enclose: bool,
}

impl Face {
    fn is_entry(&self) -> bool {
        self.may_enclose && self.incidence < 0.0
    }

    fn is_exit(&self) -> bool {
        self.may_enclose && self.incidence > 0.0
    }

    /// Whether the next face lies so close behind this one that both belong to one wall.
    fn is_close_to(&self, next: &Self) -> bool {
        let squareness = self.incidence.abs().max(next.incidence.abs());
        (next.distance - self.distance) * squareness <= MAX_THICKNESS
    }
}

impl Ground {
    /// Returns the number of walls, floors and solid props between a sound and its listener.
    pub(crate) fn count_sound_barriers(&self, ends: [Vec3; 2], rooms: RoomWalls) -> usize {
        let changes_level = (ends[0].z - ends[1].z).abs() > EAR_HEIGHT;
        let bounds = geometry::bounds(ends.map(Vec3::truncate), 0.0);
        let solids = self.shapes(&[ItemClass::Solid], bounds);
        if solids.groups.is_empty() && !changes_level && matches!(rooms, RoomWalls::Bypassed) {
            return 0;
        }
        let line @ [from, to] = ends.map(|end| self.ear_position(end));
        let Some(direction) = (to - from).try_normalize() else { return 0 };
        let solid = |(distance, normal): (f32, Vec3)| Face {
            distance,
            incidence: normal.dot(direction),
            may_enclose: true,
        };
        let crossings = solids.groups.iter().flat_map(|it| it.solids.crossings(from, to));
        let mut faces: Vec<_> = crossings.map(solid).collect();
        if changes_level {
            let floors = self.floors(bounds);
            let decks = floors.iter().filter(|it| it.surface.kind < SurfaceKind::Room);
            faces.extend(decks.filter_map(|deck| floor_face(deck, line)));
        }
        if let RoomWalls::CountedAfter(is_reached_freely) = rooms {
            let features = self.features(bounds);
            let rooms = features.iter().filter(|it| it.surface.kind == SurfaceKind::Room);
            faces.extend(room_faces(rooms, line, is_reached_freely));
        }
        count_barriers(faces)
    }

    /// Raises a position to ear height above its floor, or half-way to a ceiling that is too low for
    /// that.
    fn ear_position(&self, point: Vec3) -> Vec3 {
        let mut ceiling = self.distance_above(point, STEP_HEIGHT / 2.0);
        let mut rise = EAR_HEIGHT;
        let spot = point.truncate();
        for floor in self.floors([spot; 2]).iter().filter_map(|floor| floor.height_at(spot)) {
            match floor - point.z {
                above if above > STEP_HEIGHT => ceiling = ceiling.min(above),
                above if above > -ROOM_HEIGHT => rise = rise.min((above + EAR_HEIGHT).max(0.0)),
                _ => {}
            }
        }
        point + Vec3::Z * if ceiling > rise { rise } else { ceiling / 2.0 }
    }
}

/// Returns where a line passes through a floor, whose front is its top.
fn floor_face(floor: &Patch, [from, to]: [Vec3; 2]) -> Option<Face> {
    if !floor.is_pierced(from, to) {
        return None;
    }
    let [a, b, c, d] = floor.corners();
    let normal = (c - a).cross(d - b).normalize();
    let incidence = normal.dot((to - from).normalize());
    let may_enclose = floor.surface.kind != SurfaceKind::Room;
    Some(Face { distance: normal.dot(a - from) / incidence, incidence, may_enclose })
}

/// Returns the walls and floors of rooms that a line passes through, after the last wall behind which
/// `is_reached_freely` holds.
fn room_faces<'a>(
    rooms: impl Iterator<Item = &'a Patch>,
    line @ [from, to]: [Vec3; 2],
    is_reached_freely: &dyn Fn(Vec3) -> bool,
) -> Vec<Face> {
    let (direction, length) = (to - from).normalize_and_length();
    let mut faces = Vec::new();
    let mut free_until = f32::NEG_INFINITY;
    for room in rooms {
        faces.extend(floor_face(room, line));
        let base = room.middle().z;
        for side in room.outline().map(|side| side.map(Vec3::truncate)) {
            let met = geometry::segment_intersection(line.map(Vec3::truncate), side);
            let Some([along, _]) = met else { continue };
            let point = from.lerp(to, along);
            if !(base..base + ROOM_HEIGHT).contains(&point.z) {
                continue;
            }
            let normal = (side[1] - side[0]).perp().normalize_or_zero().extend(0.0);
            let incidence = normal.dot(direction);
            let distance = along * length;
            if is_reached_freely(point + normal * MAX_THICKNESS.copysign(incidence)) {
                free_until = free_until.max(distance);
            }
            faces.push(Face { distance, incidence, may_enclose: false });
        }
    }
    faces.retain(|face| face.distance > free_until);
    faces
}

/// Counts the walls and floors that some faces belong to. A face is part of the same one as the face
/// before if it lies close behind that, or if the ray leaves by it a body that it has just entered.
fn count_barriers(mut faces: Vec<Face>) -> usize {
    faces.sort_unstable_by(|a, b| {
        let by_facing = a.incidence.total_cmp(&b.incidence).then(a.may_enclose.cmp(&b.may_enclose));
        a.distance.total_cmp(&b.distance).then(by_facing)
    });
    let mut count = 0;
    let mut is_inside = false;
    for (index, face) in faces.iter().enumerate() {
        let is_close = index > 0 && faces[index - 1].is_close_to(face);
        if is_close || is_inside && face.is_exit() {
            is_inside &= !face.is_exit();
        } else {
            count += 1;
            is_inside = face.is_entry();
        }
    }
    count
}
