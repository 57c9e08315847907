//! Flattens a glTF scene's node tree into a list in depth-first order, with world transforms.

use std::collections::BTreeSet;

use glam::{Mat4, Quat, Vec3};
use gltf::json::{Index, Mesh, Node};
use serde_json::Value;

use super::{
    document::{Document, lookup, malformed},
    instances::Instances,
};

/// How deeply nodes may nest. Real scenes nest about a dozen deep.
const MAX_DEPTH: usize = 256;

/// A node of the flattened scene. Its descendants follow it directly in the list.
pub struct SceneNode<'a> {
    pub name: &'a str,
    pub mesh: Option<Index<Mesh>>,
    /// The copies of the mesh that stand in for it, if the node has any.
    pub instances: Option<Instances>,
    /// The node's custom properties, or null if it has none.
    pub extras: Value,
    /// The transform from the node's own axes to the world's.
    pub transform: Mat4,
    /// The number of the node's descendants.
    pub descendants: usize,
}

/// The state of the depth-first walk over a scene.
struct Flattener<'a> {
    document: &'a Document,
    /// Whether each of the document's nodes has been visited. A second visit is an error.
    seen: Vec<bool>,
    nodes: Vec<SceneNode<'a>>,
}

/// Returns the nodes of the document's scene. `to_world` converts the file's axes and units.
pub fn flatten(document: &Document, to_world: Mat4) -> Result<Vec<SceneNode<'_>>, String> {
    let seen = vec![false; document.nodes.len()];
    let mut flattener = Flattener { document, seen, nodes: Vec::new() };
    for root in root_nodes(document)? {
        flattener.visit(root, to_world, 1)?;
    }
    Ok(flattener.nodes)
}

/// Returns the root nodes of the default scene, or else of the first scene. In a file without
/// scenes, the roots are the nodes that have no parent.
fn root_nodes(document: &Document) -> Result<Vec<Index<Node>>, String> {
    if !document.scenes.is_empty() {
        let scene = document.scene.unwrap_or(Index::new(0));
        return Ok(lookup(&document.scenes, scene, "scene")?.nodes.clone());
    }
    let children = document.nodes.iter().flat_map(|node| node.children.iter().flatten());
    let children: BTreeSet<_> = children.collect();
    let all = (0..).take(document.nodes.len()).map(Index::new);
    Ok(all.filter(|node| !children.contains(node)).collect())
}

impl Flattener<'_> {
    fn visit(&mut self, index: Index<Node>, parent: Mat4, depth: usize) -> Result<(), String> {
        let node = lookup(&self.document.nodes, index, "node")?;
        if std::mem::replace(&mut self.seen[index.value()], true) {
            return Err(format!("node {index} is its own ancestor, or has two parents"));
        } else if depth > MAX_DEPTH {
            return Err(format!("its nodes nest more than {MAX_DEPTH} deep"));
        }
        let extras = node.extras.as_ref().map(|text| serde_json::from_str(text.get()));
        let transform = parent * local_transform(node);
        let own = self.nodes.len();
        self.nodes.push(SceneNode {
            name: node.name.as_deref().unwrap_or(""),
            mesh: node.mesh,
            instances: Instances::of(node)?,
            extras: extras.transpose().map_err(malformed)?.unwrap_or_default(),
            transform,
            descendants: 0,
        });
        for child in node.children.iter().flatten() {
            self.visit(*child, transform, depth + 1)?;
        }
        self.nodes[own].descendants = self.nodes.len() - own - 1;
        Ok(())
    }
}

fn local_transform(node: &Node) -> Mat4 {
    let by_parts = Mat4::from_scale_rotation_translation(
        node.scale.map_or(Vec3::ONE, Vec3::from),
        node.rotation.map_or(Quat::IDENTITY, |turn| Quat::from_array(turn.0).normalize()),
        node.translation.map_or(Vec3::ZERO, Vec3::from),
    );
    node.matrix.as_ref().map_or(by_parts, Mat4::from_cols_array)
}
