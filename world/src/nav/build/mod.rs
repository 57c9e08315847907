//! Derives the edges of one tile from the ground in and round it.
//!
//! The result depends on nothing else: not on other tiles, and not on the order of the layout's items
//! or on the layer that they are in. Two tiles that both see a node therefore give it the same
//! position, which is all that joins them.

mod centre_lines;
mod links;
mod network;
mod open_ground;

use std::collections::BTreeSet;

pub(crate) use centre_lines::{stretch_count, stretches_of};
use glam::{IVec2, Vec3};
pub(super) use open_ground::REACH;
use townsfolk_content::{
    BodySize, Settings,
    geometry::{self, Bounds},
};

use self::network::Network;
use super::{
    Edge, EdgeKind,
    edge::Setting,
    tiles::{EdgeTile, TileKey},
};
use crate::{
    ground::{Ground, MARGIN, TILE_SIZE, Terrain, tile_at},
    layers::{ItemClass, Layers},
};

/// The metres round a tile within which its edges end. It is a little over half of [`REACH`].
pub(super) const OVERHANG: f32 = 10.0;

/// Ground that costs more than this is crossed when it must be, but nobody strolls or appears on it.
const PLEASANT: f32 = 1.5;

/// The bodies that a graph is for.
#[derive(Clone, Copy)]
pub(crate) struct Walkers {
    size: Option<BodySize>,
    pub radius: f32,
    /// The metres off the ground at which the end of a link may lie.
    pub off_way: f32,
    /// How many times longer a metre of ladder takes than a metre of ground.
    ladder_slowness: f32,
}

impl Walkers {
    pub fn new(size: Option<BodySize>, settings: &Settings) -> Self {
        Self {
            size,
            radius: settings.body_radius(size),
            off_way: settings.walking.off_way,
            ladder_slowness: (settings.walking.walk / settings.links.climb).max(1.0),
        }
    }

    /// Returns the metres round a tile within which its builder places nodes.
    fn window_margin(&self) -> f32 {
        OVERHANG.max(self.off_way)
    }

    /// Returns a box that overlaps every tile whose edges may depend on what lies within `area`.
    ///
    /// An obstacle can cut a stretch of a way beside it. That opens the ground tiles along the whole
    /// stretch, and a tile takes waypoints from each ground tile that its window overlaps.
    pub fn influence_of(&self, area: Bounds, layers: &Layers) -> Bounds {
        let ground_tiles = (self.window_margin() / TILE_SIZE).ceil() * TILE_SIZE;
        let stretch =
            centre_lines::MAX_STRETCH + widest_way(layers, geometry::grown(area, TILE_SIZE));
        geometry::grown(area, ground_tiles + stretch + 2.0 * (MARGIN + self.radius))
    }
}

/// Returns the width of the widest way that may overlap `bounds`.
fn widest_way(layers: &Layers, bounds: Bounds) -> f32 {
    layers.ways(bounds).map(|way| way.width).fold(0.0, f32::max)
}

/// Returns the keys of all the tiles that may have edges.
pub(super) fn tiles_with_ground(layers: &Layers) -> BTreeSet<TileKey> {
    let mut keys = rustc_hash::FxHashSet::default();
    for layer in layers.all() {
        let layout = layer.layout();
        for way in &layout.way {
            let reach = way.width / 2.0 + 2.0 * MARGIN;
            let around = |ends: [Vec3; 2]| geometry::bounds(ends.map(Vec3::truncate), reach);
            keys.extend(stretches_of(way).map(around).flat_map(TileKey::over));
        }
        let ends = layout.link.iter().flat_map(|link| [link.from, link.to]);
        keys.extend(ends.map(|end| TileKey::at(end.truncate())));
        keys.extend(layer.open_tiles().iter().map(|&key| TileKey::of_ground_tile(key).0));
    }
    keys.into_iter().collect()
}

/// Derives a tile's edges. Returns `None` if nobody can walk in the tile.
pub(super) fn build_tile(key: TileKey, mut terrain: Terrain, walkers: Walkers) -> Option<EdgeTile> {
    let ground = terrain.ground();
    let mut network = Network::new(key, walkers);
    let ground_tiles = ground_tiles_under(network.window);
    let cut = centre_lines::add_ways(&mut network, &mut terrain);
    let link_keys = links::add_links(&mut network, ground);
    let mut open_mask = 0;
    for ground_tile in ground_tiles {
        if cut.contains(&ground_tile)
            || ground.layers.is_open(ground_tile)
            || terrain.has_blocks(ground_tile)
        {
            open_ground::add_waypoints(&mut network, ground_tile, &mut terrain);
            let (owner, number) = TileKey::of_ground_tile(ground_tile);
            open_mask |= u16::from(owner == key) << number;
        }
    }
    open_ground::connect_waypoints(&mut network, &mut terrain);
    let mut edges: Vec<_> =
        network.edges.iter().filter(|it| network.owns(&it.0)).copied().collect();
    let has_roofs = ground.layers.items(ItemClass::Solid, network.window).next().is_some();
    edges.iter_mut().for_each(|(edge, _)| edge.setting = setting_of(edge, ground, has_roofs));
    edges.extend(links::join_loose_ends(&mut network, &terrain));
    (!edges.is_empty() || open_mask != 0)
        .then(|| EdgeTile::new(key, edges, network.nodes.len(), link_keys, open_mask))
}

fn ground_tiles_under(bounds: Bounds) -> impl Iterator<Item = IVec2> {
    let [low, high] = bounds.map(tile_at);
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

fn setting_of(edge: &Edge, ground: &Ground, has_roofs: bool) -> Setting {
    if !matches!(edge.kind, EdgeKind::Way(_) | EdgeKind::Open)
        || edge.cost > PLEASANT * edge.length()
        || ground.is_in_room_or_building(edge.middle())
    {
        Setting::Private
    } else if has_roofs && edge.ends.iter().any(|&end| ground.is_roofed(end)) {
        Setting::Roofed
    } else {
        Setting::Outdoors
    }
}
