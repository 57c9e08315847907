//! Turns glTF marker nodes into places, links and occluders.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use townsfolk::{
    PlaceSpec,
    layout::{LinkDef, LinkKind, ObstacleDef},
    tooling::{built_in_kinds, closest_name, geometry::convex_hull},
};

use super::{extras::Extras, nodes::SceneNode, roles::Marker};
use crate::{
    Options,
    level::{LevelScene, axes::node_front, world_position},
};

/// How far in front of a door and behind it people stand, in metres.
const DOOR_STEP: f32 = 0.75;
/// The thickness that an occluder gets if its mesh is a single plane, in metres.
const PLANE_THICKNESS: f32 = 0.1;

const PLACE_EXTRAS: [&str; 2] = ["kind", "seats"];
const LINK_EXTRAS: [&str; 7] = ["to", "one_way", "locked", "capacity", "width", "owner", "access"];

/// Converts the marker nodes of one scene.
pub struct Markers<'a> {
    /// The first node with each name, for the extra `to` to refer to.
    by_name: BTreeMap<&'a str, &'a SceneNode<'a>>,
    /// How many markers have had each name so far.
    uses: BTreeMap<&'a str, usize>,
    /// The names of the nodes that links give as their far ends.
    far_ends: BTreeSet<&'a str>,
    /// The direction that a node faces, in the node's own axes.
    front: Vec3,
}

impl<'a> Markers<'a> {
    pub fn new(nodes: &'a [SceneNode<'a>], options: &Options) -> Self {
        Self {
            by_name: nodes.iter().rev().map(|node| (node.name, node)).collect(),
            uses: BTreeMap::new(),
            far_ends: BTreeSet::new(),
            front: node_front(options),
        }
    }

    /// Adds one marker to `scene`. `family` is the marker's node and its descendants, and `shape`
    /// reads their triangles.
    pub fn add(
        &mut self,
        marker: Marker,
        family: &'a [SceneNode<'a>],
        shape: impl FnOnce() -> Result<Vec<[Vec3; 3]>, String>,
        scene: &mut LevelScene,
    ) -> Result<(), String> {
        let node = &family[0];
        let name = self.unique_name(family[0].name);
        let keys = match marker {
            Marker::Place => &PLACE_EXTRAS[..],
            Marker::Link(_) => &LINK_EXTRAS,
            Marker::Occluder { .. } => &[],
        };
        let extras = Extras::new(&node.extras, keys, &mut scene.summary)?;
        match marker {
            Marker::Place => scene.places.push(self.place(name, node, &extras)?),
            Marker::Link(kind) => {
                self.far_ends.extend(extras.text("to")?);
                scene.layout.link.push(self.link(name, kind, family, &extras)?);
            }
            Marker::Occluder { is_solid } => {
                let mut occluder = occluder(node, shape()?.into_flattened())?;
                occluder.name = Some(name);
                occluder.solid = is_solid;
                scene.layout.obstacle.push(occluder);
            }
        }
        Ok(())
    }

    pub fn is_far_end(&self, name: &str) -> bool {
        self.far_ends.contains(name)
    }

    /// Returns `name`, with `#2`, `#3` and so on added to a repeat.
    fn unique_name(&mut self, name: &'a str) -> String {
        match *self.uses.entry(name).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name.into(),
            uses => format!("{name}#{uses}"),
        }
    }

    fn facing(&self, node: &SceneNode) -> Vec2 {
        node.transform.transform_vector3(self.front).truncate().normalize_or(Vec2::X)
    }

    fn place(&self, name: String, node: &SceneNode, extras: &Extras) -> Result<PlaceSpec, String> {
        let kind =
            extras.text("kind")?.map_or_else(|| kind_in(node.name), |kind| Ok(kind.into()))?;
        let place = PlaceSpec::new(name, kind, world_position(node.transform, Vec3::ZERO)?);
        Ok(place.seats(extras.count("seats")?.unwrap_or(1)).heading(self.facing(node).to_angle()))
    }

    fn link(
        &self,
        name: String,
        kind: LinkKind,
        family: &[SceneNode],
        extras: &Extras,
    ) -> Result<LinkDef, String> {
        let node = &family[0];
        let named =
            |to: &str| self.by_name.get(to).copied().ok_or(format!("no node is named `{to:.100}`"));
        let child = family[1..].iter().find(|child| child.mesh.is_none());
        let at = world_position(node.transform, Vec3::ZERO)?;
        let step = self.facing(node).extend(0.0) * DOOR_STEP;
        let mut link = match extras.text("to")?.map(named).transpose()?.or(child) {
            Some(end) => LinkDef::new(name, kind, at, world_position(end.transform, Vec3::ZERO)?),
            None if kind == LinkKind::Door => LinkDef::new(name, kind, at + step, at - step),
            None => return Err("it needs an empty child at its far end, or the extra `to`".into()),
        };
        link.one_way = extras.flag("one_way")?;
        link.locked = extras.flag("locked")?;
        link.capacity = extras.count("capacity")?;
        link.owner = extras.text("owner")?.map(Into::into);
        link.width = extras.number("width")?;
        let access = extras.text("access")?.map(str::parse).transpose();
        link.access = access.map_err(|problem| format!("`access`: {problem}"))?;
        Ok(link)
    }
}

/// Reads the kind from a place node's name. A kind that is nearly a built-in one is refused as a
/// typo.
fn kind_in(name: &str) -> Result<String, String> {
    let lower = name["place".len()..].to_lowercase();
    let kind = lower.split("__").next().unwrap_or("").trim_matches(|c: char| !c.is_alphabetic());
    match closest_name(kind, built_in_kinds()) {
        _ if kind.is_empty() => Err("a place needs a kind, as in `place_bench`".into()),
        Some(meant) if meant != kind => Err(format!(
            "no kind `{kind}`; did you mean `{meant}`? If it is your own, give it as the extra `kind`"
        )),
        _ => Ok(kind.into()),
    }
}

/// Returns the upright convex prism round `points`. With no points, the prism encloses the node's
/// cube from -1 to 1.
fn occluder(node: &SceneNode, mut points: Vec<Vec3>) -> Result<ObstacleDef, String> {
    if points.is_empty() {
        let corner = |n: u8| Vec3::from([1, 2, 4].map(|bit| if n & bit == 0 { -1.0 } else { 1.0 }));
        points =
            (0..8).map(|n| world_position(node.transform, corner(n))).collect::<Result<_, _>>()?;
    }
    let heights = || points.iter().map(|point| point.z);
    let bottom = heights().fold(f32::MAX, f32::min);
    let top = heights().fold(f32::MIN, f32::max);
    let outline = convex_hull(points.iter().map(|point| point.truncate()).collect());
    let mut occluder =
        ObstacleDef::new(outline.iter().map(|it| it.extend(bottom)).collect(), top - bottom);
    occluder.thickness = (outline.len() == 2).then_some(PLANE_THICKNESS);
    if outline.len() < 2 { Err("seen from above, it has no size".into()) } else { Ok(occluder) }
}
