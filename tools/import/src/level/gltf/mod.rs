//! Reads a level from a glTF or GLB file, with the `gltf` crate.
//!
//! The scene's nodes are walked in depth-first order. Each node's name decides whether it is part
//! of the geometry, a marker for a place, a link or an occluder, or left out.

mod accessors;
mod buffers;
mod document;
mod extras;
mod instances;
mod markers;
mod nodes;
mod roles;

use std::path::Path;

use glam::{Mat4, Vec3};
use gltf::{
    Semantic,
    json::{Accessor, Index, mesh::Primitive, validation::Checked::Valid},
    mesh::Mode,
};

use self::{
    accessors::Accessors,
    buffers::Buffers,
    document::{Document, lookup},
    markers::Markers,
    nodes::SceneNode,
    roles::{Role, is_model_of_link, likely_name},
};
use super::{LevelScene, MAX_TRIANGLES, to_world, too_many_triangles, world_position};
use crate::{Options, Summary};

/// The maximum number of vertices and indices that are read in all. A mesh counts once for each
/// node or instance that uses it.
const MAX_READ: usize = 8 * MAX_TRIANGLES;

/// Reads the triangles of a document's meshes, within the limits.
struct SceneReader<'a> {
    document: &'a Document,
    accessors: Accessors<'a>,
    /// The number of primitives, vertices and indices that have been read so far.
    read: usize,
}

/// Reads a level. `folder` is the folder of the file, in which its buffer files are looked for.
pub fn read(bytes: &[u8], folder: &Path, options: &Options) -> Result<LevelScene, String> {
    let (document, binary) = document::read(bytes)?;
    let nodes = nodes::flatten(&document, to_world(options))?;
    let buffers = Buffers::new(&document.buffers, folder, binary);
    let accessors = Accessors::new(&document, buffers);
    SceneReader { document: &document, accessors, read: 0 }.scene(&nodes, options)
}

fn position_accessor(primitive: &Primitive) -> Option<Index<Accessor>> {
    primitive.attributes.get(&Valid(Semantic::Positions)).copied()
}

/// Lists a node with no role in the summary. An empty node with children only groups them, so it is
/// listed only if its name nearly has a role.
fn leave_out(node: &SceneNode, summary: &mut Summary) {
    let meant = likely_name(node.name);
    if node.mesh.is_some() {
        summary.left_out.named("meshes outside the navmesh", node.name, meant);
    } else if node.descendants == 0 || meant.is_some() {
        summary.left_out.named("empties whose names give them no role", node.name, meant);
    }
}

impl SceneReader<'_> {
    /// Sorts the nodes into ground, markers and nodes that are left out. If no node is named as the
    /// navigation mesh, every mesh that is not a marker is ground.
    fn scene(&mut self, nodes: &[SceneNode], options: &Options) -> Result<LevelScene, String> {
        let has_navmesh = nodes.iter().any(|node| Role::of(node.name) == Some(Role::Navmesh));
        let mut scene = LevelScene::default();
        let mut markers = Markers::new(nodes, options);
        let mut next = 0;
        // The nodes before this index descend from a navmesh node, or count as if they did.
        let mut navmesh_end = if has_navmesh { 0 } else { nodes.len() };
        let mut unused = Vec::new();
        while let Some(node) = nodes.get(next) {
            let family = &nodes[next..=next + node.descendants];
            let named = |problem| format!("node `{:.100}`: {problem}", node.name);
            let is_model = is_model_of_link(family);
            match Role::of(node.name).filter(|_| !is_model) {
                Some(Role::Marker(marker)) => {
                    let shape = || self.triangles(family);
                    markers.add(marker, family, shape, &mut scene).map_err(named)?;
                    next += node.descendants;
                }
                None if is_model && !(has_navmesh && next < navmesh_end) => {
                    let what = "meshes named like links, with no far end";
                    scene.summary.left_out.named(what, node.name, None);
                    next += if has_navmesh { 0 } else { node.descendants };
                }
                None if node.mesh.is_none() || next >= navmesh_end => unused.push(node),
                _ => {
                    navmesh_end = navmesh_end.max(next + family.len());
                    scene.triangles.extend(self.triangles(&family[..1]).map_err(named)?);
                }
            }
            if scene.triangles.len() > MAX_TRIANGLES {
                return Err(too_many_triangles());
            }
            next += 1;
        }
        unused.retain(|node| !markers.is_far_end(node.name));
        unused.iter().for_each(|node| leave_out(node, &mut scene.summary));
        Ok(scene)
    }

    fn triangles(&mut self, nodes: &[SceneNode]) -> Result<Vec<[Vec3; 3]>, String> {
        let mut triangles = Vec::new();
        for (node, mesh) in nodes.iter().filter_map(|node| Some((node, node.mesh?))) {
            for transform in self.placements(node)? {
                for primitive in &lookup(&self.document.meshes, mesh, "mesh")?.primitives {
                    self.add_primitive(primitive, transform, &mut triangles)?;
                }
                if triangles.len() > MAX_TRIANGLES {
                    return Err(too_many_triangles());
                }
            }
        }
        Ok(triangles)
    }

    /// Returns the transform to the world of each copy of a node's mesh.
    fn placements(&mut self, node: &SceneNode) -> Result<Vec<Mat4>, String> {
        let Some(instances) = node.instances else { return Ok(vec![node.transform]) };
        let count = instances.count(&self.accessors)?;
        self.read = self.read.saturating_add(count);
        if self.read > MAX_READ || count > MAX_TRIANGLES {
            return Err(too_many_triangles());
        }
        let transforms = instances.transforms(&mut self.accessors)?;
        Ok(transforms.into_iter().map(|instance| node.transform * instance).collect())
    }

    /// Refuses a primitive whose accessors declare more than may be read.
    fn count_before_reading(&mut self, primitive: &Primitive) -> Result<(), String> {
        let count = |index| self.accessors.count(index);
        let vertices = position_accessor(primitive).map_or(Ok(0), count)?;
        let corners = primitive.indices.map_or(Ok(vertices), count)?;
        let triangles = match primitive.mode {
            Valid(Mode::Triangles) => corners / 3,
            Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
            _ => 0,
        };
        self.read = (self.read + 1).saturating_add(vertices).saturating_add(corners);
        if self.read > MAX_READ || triangles > MAX_TRIANGLES {
            return Err(too_many_triangles());
        }
        Ok(())
    }

    fn add_primitive(
        &mut self,
        primitive: &Primitive,
        transform: Mat4,
        triangles: &mut Vec<[Vec3; 3]>,
    ) -> Result<(), String> {
        self.count_before_reading(primitive)?;
        let positions = position_accessor(primitive);
        let positions = positions.map_or(Ok(Vec::new()), |it| self.accessors.positions(it))?;
        let all = || Ok((0..positions.len()).collect());
        let indices = primitive.indices.map_or_else(all, |it| self.accessors.indices(it))?;
        let corner = |index: &usize| {
            world_position(transform, *positions.get(*index).ok_or("an index names no vertex")?)
        };
        let corners = indices.iter().map(corner).collect::<Result<Vec<_>, _>>()?;
        let first = triangles.len();
        match primitive.mode {
            Valid(Mode::Triangles) => triangles.extend(corners.as_chunks().0),
            Valid(Mode::TriangleStrip) => {
                // Every other triangle of a strip is listed clockwise.
                let numbered = corners.windows(3).enumerate();
                triangles.extend(numbered.map(|(n, it)| [it[0], it[1 + n % 2], it[2 - n % 2]]))
            }
            Valid(Mode::TriangleFan) => {
                triangles.extend(corners.windows(3).map(|it| [corners[0], it[1], it[2]]))
            }
            _ => {}
        }
        // A mirrored mesh still shows the same sides, though its corners now run the other way.
        if transform.determinant() < 0.0 {
            triangles[first..].iter_mut().for_each(|triangle| triangle.reverse());
        }
        Ok(())
    }
}
