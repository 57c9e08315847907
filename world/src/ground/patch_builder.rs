//! Cuts a layout's ways, areas, meshes, rooms and obstacles into patches. Polygons are triangulated
//! by ear clipping.

use std::f32::consts::{FRAC_PI_2, PI};

use earcut::Earcut;
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use townsfolk_content::{
    Layout, LinkDef, LinkKind, MeshDef, ObstacleDef, SolidDef, USUAL_HEIGHT, WayDef,
};

use super::{
    ROOM_HEIGHT, STEP_HEIGHT,
    patch::{FOOTING_DEPTH, Patch, Surface, SurfaceKind},
};
use crate::{layers::Item, places::name_key};

/// The default width of the gap that a door closes, in metres.
pub(crate) const DOOR_WIDTH: f32 = 2.0;
/// The height of a door's leaf, in metres.
const DOOR_HEIGHT: f32 = 2.0;
/// The thickness of a door's leaf, in metres.
const DOOR_THICKNESS: f32 = 0.08;

/// The rank of a chunk's first area. A chunk's areas override those of the world's own content.
const FIRST_CHUNK_RANK: u64 = 1 << 32;

/// Returns the kind of floor that a way is to bodies of this height. An archway is taken to be as
/// high as a room.
pub(crate) fn way_kind(way: &WayDef, height: f32) -> SurfaceKind {
    if way.passage && height <= ROOM_HEIGHT { SurfaceKind::Passage } else { SurfaceKind::Way }
}

/// A growing list of patches, to which shapes are added.
#[derive(Default)]
pub struct PatchBuilder(pub Vec<Patch>);

impl PatchBuilder {
    /// Adds the patches of one item of a layout, as they are for ordinary people.
    pub(crate) fn add_item(&mut self, item: Item, layout: &Layout, is_chunk: bool) {
        match item {
            Item::Way(at) => {
                let way = &layout.way[at as usize];
                let surface = Surface::new(way_kind(way, USUAL_HEIGHT), way.cost);
                self.add_strip(&way.points, way.width, surface);
            }
            Item::Mesh(at) => self.add_mesh(&layout.mesh[at as usize]),
            Item::Area(at) => {
                let area = &layout.area[at as usize];
                let kind = if area.covers { SurfaceKind::CostOverlay } else { SurfaceKind::Area };
                let rank = u64::from(at) + if is_chunk { FIRST_CHUNK_RANK } else { 1 };
                let surface = Surface { rank, ..Surface::new(kind, area.cost) };
                self.add_polygon(&area.outline, &area.holes, surface);
            }
            Item::Room(at) => {
                let room = &layout.room[at as usize];
                self.add_polygon(&room.outline, &room.holes, Surface::new(SurfaceKind::Room, 1.0));
            }
            Item::Building(at) => {
                let building = &layout.building[at as usize];
                let surface = Surface::new(SurfaceKind::Building, building.height);
                self.add_block(&building.outline, &building.holes, surface);
            }
            Item::Obstacle(at) => self.add_obstacle(&layout.obstacle[at as usize]),
            Item::Link(at) => self.add_door_leaf(&layout.link[at as usize]),
            Item::Solid(_) | Item::Place(_) => {}
        }
    }

    fn add_obstacle(&mut self, obstacle: &ObstacleDef) {
        let kind = if obstacle.solid { SurfaceKind::Obstacle } else { SurfaceKind::SightBlocker };
        let surface = Surface::new(kind, obstacle.height);
        let outline = &obstacle.outline;
        match obstacle.thickness {
            Some(thickness) => self.add_strip(&levelled(outline, outline), thickness, surface),
            None => self.add_block(outline, &obstacle.holes, surface),
        }
    }

    /// Fits the patches to walkers of this height, in metres. They cannot pass under anything lower,
    /// and one who is taller than a room fits in no room and under no archway.
    pub fn for_height(mut self, height: f32) -> Self {
        for Patch { surface, .. } in &mut self.0 {
            match surface.kind {
                SurfaceKind::Room if height > ROOM_HEIGHT => {
                    *surface = Surface::new(SurfaceKind::Obstacle, ROOM_HEIGHT)
                }
                SurfaceKind::Passage if height > ROOM_HEIGHT => surface.kind = SurfaceKind::Way,
                SurfaceKind::Obstacle | SurfaceKind::Building => surface.headroom = height,
                _ => {}
            }
        }
        self
    }

    /// Closes the floors under the solid triangles that are too low for walkers of this height. A
    /// level is baked for ordinary people, so only taller walkers need this.
    pub fn under_ceilings<'a>(
        mut self,
        solids: impl Iterator<Item = &'a SolidDef>,
        height: f32,
    ) -> Self {
        for solid in solids.filter(|_| height > USUAL_HEIGHT) {
            for triangle in &solid.triangles {
                let [a, b, c] = triangle.map(|index| solid.vertices[index as usize]);
                // A triangle within a step of a floor is that floor itself.
                let ceiling = a.z.min(b.z).min(c.z);
                let base = ceiling - height + FOOTING_DEPTH;
                let surface = Surface::new(SurfaceKind::Obstacle, ceiling - STEP_HEIGHT - base);
                self.add(
                    [a, b, c, c].map(|it| it.with_z(base)),
                    [true, true, false, true],
                    surface,
                );
            }
        }
        self
    }

    /// Adds one patch, unless its corners enclose no area.
    fn add(&mut self, corners: [Vec3; 4], outline: [bool; 4], surface: Surface) {
        self.0.extend(Patch::new(corners, outline, surface));
    }

    /// Adds a polyline that is `width` metres wide, with round caps and round joins.
    fn add_strip(&mut self, points: &[Vec3], width: f32, surface: Surface) {
        let mut last: Option<(Vec3, Vec2)> = None;
        for ends in points.windows(2) {
            let from = ends[0];
            let to = ends[1];
            let Some(onward) = (to - from).truncate().try_normalize() else { continue };
            let left = onward.perp() * width / 2.0;
            let across = left.extend(0.0);
            self.add(
                [from - across, to - across, to + across, from + across],
                [true, false, true, false],
                surface,
            );
            match last.replace((to, left)).map(|(_, before)| (before, before.angle_to(left))) {
                None => self.add_fan(from, left, PI, surface),
                Some((before, turn)) if turn > 0.0 => self.add_fan(from, -before, turn, surface),
                Some((_, turn)) => self.add_fan(from, left, -turn, surface),
            }
        }
        last.into_iter().for_each(|(end, left)| self.add_fan(end, -left, PI, surface));
    }

    /// Adds the circular sector that `spoke` sweeps when it turns anticlockwise by `angle` radians.
    /// Each side of its rim spans at most 45°.
    fn add_fan(&mut self, centre: Vec3, spoke: Vec2, angle: f32, surface: Surface) {
        let quads = (angle / FRAC_PI_2 - 0.01).ceil().max(1.0);
        let rim = |half: f32| {
            centre + Vec2::from_angle(angle * half / quads / 2.0).rotate(spoke).extend(0.0)
        };
        for quad in (0..quads as u32).filter(|_| angle * spoke.length() > 0.002) {
            let [a, b, c] = [0.0, 1.0, 2.0].map(|half| rim(2.0 * quad as f32 + half));
            if angle < FRAC_PI_2 / 2.0 {
                self.add([centre, a, c, c], [false, true, false, false], surface);
            } else {
                self.add([centre, a, b, c], [false, true, true, false], surface);
            }
        }
    }

    /// Adds a polygon that is flattened to the height of its lowest corner, as the base of a
    /// building or an obstacle.
    pub fn add_block(&mut self, outline: &[Vec3], holes: &[Vec<Vec3>], surface: Surface) {
        let holes: Vec<_> = holes.iter().map(|hole| levelled(hole, outline)).collect();
        self.add_polygon(&levelled(outline, outline), &holes, surface);
    }

    /// Triangulates a polygon with holes, and adds the triangles.
    pub fn add_polygon(&mut self, outline: &[Vec3], holes: &[Vec<Vec3>], surface: Surface) {
        let mut vertices = outline.to_vec();
        let mut starts = Vec::new();
        let mut indices = Vec::<u32>::new();
        for hole in holes.iter().filter(|hole| hole.len() > 2) {
            starts.push(vertices.len() as u32);
            vertices.extend(hole);
        }
        let flat = vertices.iter().map(|vertex| vertex.truncate().as_dvec2().to_array());
        Earcut::new().earcut(flat, &starts, &mut indices);
        self.add_triangles(&vertices, indices.as_chunks().0, surface);
    }

    /// Adds a triangle mesh as open ground.
    fn add_mesh(&mut self, mesh: &MeshDef) {
        let surface = Surface { inset: mesh.inset, ..Surface::new(SurfaceKind::Area, mesh.cost) };
        self.add_triangles(&mesh.vertices, &mesh.triangles, surface);
    }

    /// Adds indexed triangles. A side that belongs to only one triangle is marked as part of the
    /// outline.
    fn add_triangles(&mut self, vertices: &[Vec3], triangles: &[[u32; 3]], surface: Surface) {
        let sides =
            |&[a, b, c]: &[u32; 3]| [(a, b), (b, c), (c, a)].map(|(a, b)| (a.min(b), a.max(b)));
        let corners = |&[a, b, c]: &[u32; 3]| [a, b, c, c].map(|at| vertices[at as usize]);
        let solid =
            || triangles.iter().filter(|&t| Patch::new(corners(t), [false; 4], surface).is_some());
        let mut uses = FxHashMap::<_, u32>::default();
        solid().flat_map(sides).for_each(|side| *uses.entry(side).or_default() += 1);
        for triangle in solid() {
            let [ab, bc, ca] = sides(triangle).map(|side| uses[&side] == 1);
            self.add(corners(triangle), [ab, bc, false, ca], surface);
        }
    }

    /// Adds a thin barrier across the middle of a door, so that people can pass only by the door's
    /// link. A link of another kind has none.
    fn add_door_leaf(&mut self, door: &LinkDef) {
        let onward = (door.to - door.from).truncate().try_normalize();
        let Some(onward) = onward.filter(|_| door.kind == LinkKind::Door) else { return };
        let rank = name_key(&door.name);
        let across = (onward.perp() * door.width.unwrap_or(DOOR_WIDTH) / 2.0).extend(0.0);
        let middle = door.from.midpoint(door.to);
        let half = (onward * DOOR_THICKNESS / 2.0).extend(0.0);
        let corners = [-half - across, half - across, half + across, across - half]
            .map(|corner| middle + corner);
        self.add(
            corners,
            [true; 4],
            Surface { rank, ..Surface::new(SurfaceKind::Barrier, DOOR_HEIGHT) },
        );
    }
}

/// Returns `points`, moved to the height of the lowest corner of `outline`.
fn levelled(points: &[Vec3], outline: &[Vec3]) -> Vec<Vec3> {
    let base = outline.iter().map(|corner| corner.z).fold(f32::MAX, f32::min);
    points.iter().map(|point| point.with_z(base)).collect()
}
