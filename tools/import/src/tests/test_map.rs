//! Builds small OpenStreetMap files for tests, from coordinates in metres.

use std::collections::BTreeMap;

use glam::Vec3;
use townsfolk::{
    Town, World,
    layout::{Layout, RoadDef, WayDef},
};

use super::try_import;
use crate::{Import, geometry::segments};

/// The length of a degree of longitude on the equator, in metres.
const EAST: f64 = 111_319.49;
/// The length of a degree of latitude on the equator, in metres.
const NORTH: f64 = 110_574.28;
/// The longitude of the test maps, which are far out in the Pacific.
const LONGITUDE: f64 = -130.0;

pub type Point = (i32, i32);

/// A map that is being drawn. Ways share a node wherever they share a point. Ways and relations are
/// numbered together, from 1.
#[derive(Clone, Default)]
pub struct TestMap {
    nodes: BTreeMap<Point, String>,
    others: Vec<String>,
}

/// The result of importing a [`TestMap`].
pub struct ImportedMap(pub Import);

fn id((x, y): Point) -> i64 {
    i64::from(x) * 1_000_000 + i64::from(y)
}

fn tags(tags: &str) -> String {
    let pairs = tags.split(' ').filter_map(|tag| tag.split_once('='));
    pairs.map(|(key, value)| format!("<tag k='{key}' v='{value}'/>")).collect()
}

pub fn block([west, south, east, north]: [i32; 4]) -> [Point; 5] {
    [(west, south), (east, south), (east, north), (west, north), (west, south)]
}

impl TestMap {
    pub fn node(mut self, at: Point, text: &str) -> Self {
        self.nodes.insert(at, tags(text));
        self
    }

    pub fn way(mut self, points: &[Point], text: &str) -> Self {
        let nodes: String = points.iter().map(|at| format!("<nd ref='{}'/>", id(*at))).collect();
        points.iter().for_each(|at| self.nodes.entry(*at).or_default().push(' '));
        self.others.push(format!(
            "<way id='{}'>{nodes}{}</way>",
            self.others.len() + 1,
            tags(text)
        ));
        self
    }

    pub fn relation(mut self, ways: &[(&str, i64)], via: Option<Point>, text: &str) -> Self {
        let ways =
            ways.iter().map(|(role, id)| format!("<member type='way' ref='{id}' role='{role}'/>"));
        let via = via.map(|at| format!("<member type='node' ref='{}' role='via'/>", id(at)));
        let members = ways.chain(via).collect::<String>();
        let id = self.others.len() + 1;
        self.others.push(format!("<relation id='{id}'>{members}{}</relation>", tags(text)));
        self
    }

    /// Adds a route whose platforms are the nodes at these points.
    pub fn route(mut self, stops: &[Point], text: &str) -> Self {
        let members = stops
            .iter()
            .map(|&at| format!("<member type='node' ref='{}' role='platform'/>", id(at)));
        let id = self.others.len() + 1;
        self.others.push(format!(
            "<relation id='{id}'>{}{}</relation>",
            members.collect::<String>(),
            tags(text)
        ));
        self
    }

    pub fn without_node(mut self, at: Point) -> Self {
        self.nodes.remove(&at);
        self
    }

    pub fn elements(&self) -> Vec<String> {
        let node = |(&at, tags): (&Point, &String)| {
            let lat = f64::from(at.1) / NORTH;
            let lon = LONGITUDE + f64::from(at.0) / EAST;
            format!("<node id='{}' lat='{lat:.8}' lon='{lon:.8}'>{tags}</node>", id(at))
        };
        self.nodes.iter().map(node).chain(self.others.iter().cloned()).collect()
    }

    pub fn xml(&self) -> String {
        format!("<osm>\n{}\n</osm>", self.elements().join("\n"))
    }

    #[track_caller]
    pub fn import(&self) -> ImportedMap {
        ImportedMap(try_import(self.xml()).unwrap())
    }
}

impl ImportedMap {
    pub fn layout(&self) -> &Layout {
        self.0.world.contents()
    }

    /// Builds the world, with nobody in it.
    pub fn world(&self) -> World {
        self.0.world.clone().people(0).build().unwrap()
    }

    pub fn town(&self) -> Town {
        Town::builder(&self.world()).lockstep().unwrap()
    }

    /// Converts a point of the test map to its position in the world.
    pub fn at(&self, (x, y): Point) -> Vec3 {
        let origin = self.0.origin.unwrap();
        let x = f64::from(x) - (origin.lon - LONGITUDE) * EAST;
        let y = f64::from(y) - origin.lat * NORTH;
        Vec3::new(x as f32, y as f32, 0.0)
    }

    pub fn road(&self, way: i64) -> &RoadDef {
        self.layout().road.iter().find(|road| road.name == format!("way-{way}")).unwrap()
    }

    /// Returns the ways whose centre lines pass over a point.
    pub fn ways_at(&self, point: Point) -> Vec<&WayDef> {
        self.layout().way.iter().filter(|way| self.passes(&way.points, point)).collect()
    }

    pub fn passes(&self, line: &[Vec3], point: Point) -> bool {
        let at = self.at(point);
        segments(line).any(|segment| (segment.nearest(at) - at).truncate().length() < 0.1)
    }
}
