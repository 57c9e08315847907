//! The glTF nodes whose names make them places, links and occluders.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde_json::Value;
use townsfolk::{
    PlaceSpec,
    layout::{LinkDef, LinkKind, ObstacleDef},
};

use super::{Scene, gltf::Placed, placed};
use crate::{Axis, Options};

/// Metres before and behind a door at which people stand.
const DOOR_STEP: f32 = 0.75;
/// Metres: the thickness of an occluder that is a single plane.
const THIN: f32 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Navmesh,
    Marker(Marker),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Place,
    Link(LinkKind),
    Occluder { is_solid: bool },
}

impl Role {
    /// By the first word of a node's name.
    pub fn of(name: &str) -> Option<Self> {
        let word = name.split(|c: char| !c.is_alphabetic()).next()?.to_lowercase();
        Some(Self::Marker(match word.as_str() {
            "navmesh" => return Some(Self::Navmesh),
            "place" => Marker::Place,
            "door" => Marker::Link(LinkKind::Door),
            "ladder" => Marker::Link(LinkKind::Ladder),
            "jump" => Marker::Link(LinkKind::Jump),
            "occluder" => Marker::Occluder { is_solid: false },
            "obstacle" => Marker::Occluder { is_solid: true },
            _ => return None,
        }))
    }
}

/// A node's custom properties. Those of other tools are none of our business.
struct Extras<'a>(&'a Value);

impl Extras<'_> {
    fn get<'a, T>(
        &'a self,
        key: &str,
        what: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.0
            .get(key)
            .map(|value| read(value).ok_or_else(|| format!("`{key}` is not {what}")))
            .transpose()
    }

    fn text(&self, key: &str) -> Result<Option<&str>, String> {
        self.get(key, "text", Value::as_str)
    }

    fn count(&self, key: &str) -> Result<Option<u16>, String> {
        let whole = |value: &Value| value.as_f64().filter(|it| f64::from(*it as u16) == *it);
        self.get(key, "a small whole number", |value| whole(value).map(|it| it as u16))
    }

    /// Some editors have only numbers for these.
    fn flag(&self, key: &str) -> Result<bool, String> {
        let read = |value: &Value| value.as_bool().or(value.as_f64().map(|it| it != 0.0));
        Ok(self.get(key, "true or false", read)?.unwrap_or(false))
    }
}

pub struct Markers<'a> {
    by_name: BTreeMap<&'a str, &'a Placed<'a>>,
    /// How often each name has been given out.
    uses: BTreeMap<&'a str, usize>,
    /// The way that a node faces, in its own axes.
    front: Vec3,
}

impl<'a> Markers<'a> {
    pub fn new(nodes: &'a [Placed<'a>], options: &Options) -> Self {
        Self {
            by_name: nodes.iter().rev().map(|node| (node.name, node)).collect(),
            uses: BTreeMap::new(),
            front: if options.up == Some(Axis::Z) { Vec3::NEG_Y } else { Vec3::Z },
        }
    }

    /// `family` is the node and its descendants, and `shape` gives their triangles.
    pub fn add(
        &mut self,
        marker: Marker,
        family: &'a [Placed<'a>],
        shape: impl FnOnce() -> Result<Vec<[Vec3; 3]>, String>,
        scene: &mut Scene,
    ) -> Result<(), String> {
        let (node, name) = (&family[0], self.unique(family[0].name));
        match marker {
            Marker::Place => scene.places.push(self.place(name, node)?),
            Marker::Link(kind) => scene.layout.link.push(self.link(name, kind, family)?),
            Marker::Occluder { is_solid } => {
                let mut occluder = occluder(node, shape()?.into_flattened())?;
                (occluder.name, occluder.solid) = (Some(name), is_solid);
                scene.layout.obstacle.push(occluder);
            }
        }
        Ok(())
    }

    fn unique(&mut self, name: &'a str) -> String {
        match *self.uses.entry(name).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name.into(),
            uses => format!("{name}#{uses}"),
        }
    }

    fn facing(&self, node: &Placed) -> Vec2 {
        node.transform.transform_vector3(self.front).truncate().normalize_or(Vec2::X)
    }

    fn place(&self, name: String, node: &Placed) -> Result<PlaceSpec, String> {
        let (extras, lower) = (Extras(&node.node.extras), node.name.to_lowercase());
        let named = lower["place".len()..].split("__").next().unwrap_or("");
        let named = named.trim_matches(|c: char| !c.is_alphabetic());
        let kind = extras.text("kind")?.or(Some(named).filter(|kind| !kind.is_empty()));
        let kind = kind.ok_or("a place needs a kind, as in `place_bench`")?;
        let place = PlaceSpec::new(name, kind, placed(node.transform, Vec3::ZERO)?);
        Ok(place.seats(extras.count("seats")?.unwrap_or(1)).heading(self.facing(node).to_angle()))
    }

    fn link(&self, name: String, kind: LinkKind, family: &[Placed]) -> Result<LinkDef, String> {
        let (node, extras) = (&family[0], Extras(&family[0].node.extras));
        let named =
            |to: &str| self.by_name.get(to).copied().ok_or(format!("no node is named `{to:.100}`"));
        let child = family[1..].iter().find(|child| child.node.mesh.is_none());
        let at = placed(node.transform, Vec3::ZERO)?;
        let step = self.facing(node).extend(0.0) * DOOR_STEP;
        let mut link = match extras.text("to")?.map(named).transpose()?.or(child) {
            Some(end) => LinkDef::new(name, kind, at, placed(end.transform, Vec3::ZERO)?),
            None if kind == LinkKind::Door => LinkDef::new(name, kind, at + step, at - step),
            None => return Err("it needs an empty child at its far end, or the extra `to`".into()),
        };
        (link.one_way, link.locked) = (extras.flag("one_way")?, extras.flag("locked")?);
        (link.capacity, link.owner) =
            (extras.count("capacity")?, extras.text("owner")?.map(Into::into));
        Ok(link)
    }
}

/// The upright prism around `points`, or around an empty node's cube.
fn occluder(node: &Placed, mut points: Vec<Vec3>) -> Result<ObstacleDef, String> {
    if points.is_empty() {
        let corner = |n: u8| Vec3::from([1, 2, 4].map(|bit| if n & bit == 0 { -1.0 } else { 1.0 }));
        points = (0..8).map(|n| placed(node.transform, corner(n))).collect::<Result<_, _>>()?;
    }
    let heights = || points.iter().map(|point| point.z);
    let (bottom, top) = (heights().fold(f32::MAX, f32::min), heights().fold(f32::MIN, f32::max));
    let outline = hull(points.iter().map(|point| point.truncate()).collect());
    let mut occluder =
        ObstacleDef::new(outline.iter().map(|it| it.extend(bottom)).collect(), top - bottom);
    occluder.thickness = (outline.len() == 2).then_some(THIN);
    if outline.len() < 2 { Err("seen from above, it has no size".into()) } else { Ok(occluder) }
}

/// The convex hull, by Andrew's monotone chain.
fn hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    points.dedup();
    let half = |points: &mut dyn Iterator<Item = &Vec2>| {
        let mut half: Vec<Vec2> = Vec::new();
        for &point in points {
            while matches!(half[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                half.pop();
            }
            half.push(point);
        }
        half.pop();
        half
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}
