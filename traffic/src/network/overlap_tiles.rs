//! Keeps the results of the swept path analysis in square tiles, each with a hash of the lanes that
//! it was made from. When the roads change, only the tiles near the change are analysed again.

use std::{collections::BTreeMap, sync::Arc};

use glam::{IVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;
use townsfolk_content::geometry;
use townsfolk_world::{math::grid_cell, roads::Roads};

use super::{
    design_vehicles::DesignVehicle,
    renumbering::{bits, key_of},
    swept_paths::{self, Overlap},
};

/// The side of a tile, in metres.
const SIDE: f32 = 128.0;

/// The overlaps of each tile, by its hash. Their lanes are indices into the tile's own lanes.
#[derive(Debug, Default)]
pub struct OverlapTiles(FxHashMap<u64, Arc<[Overlap]>>);

/// One tile of the present roads.
struct Tile {
    /// The lanes that matter to it, in order.
    lanes: Vec<u32>,
    hash: u64,
}

impl OverlapTiles {
    /// Returns the tiles of a road network and all its overlaps, in a fixed order. The result is the
    /// same whatever `self` has.
    pub fn updated(&self, roads: &Roads, vehicles: [DesignVehicle; 2]) -> (Self, Vec<Overlap>) {
        let tiles = tiles_of(roads, vehicles);
        let is_new = |tile: &&Tile| !self.0.contains_key(&tile.hash);
        let mut lanes =
            Vec::from_iter(tiles.values().filter(is_new).flat_map(|it| &it.lanes).copied());
        lanes.sort_unstable();
        lanes.dedup();
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (place, overlap) in swept_paths::find_overlaps(roads, &lanes, vehicles) {
            let cell = grid_cell(place, SIDE).to_array();
            if let Some(tile) = tiles.get(&cell).filter(is_new)
                && let [Ok(one), Ok(other)] = overlap.lanes.map(|it| tile.lanes.binary_search(&it))
            {
                let lanes = [one as u32, other as u32];
                found.entry(cell).or_default().push(Overlap { lanes, ..overlap });
            }
        }
        let mut updated = Self::default();
        let mut overlaps = Vec::new();
        for (cell, tile) in &tiles {
            let known = self.0.get(&tile.hash).cloned();
            let own = known.unwrap_or_else(|| found.remove(cell).unwrap_or_default().into());
            let in_roads =
                |it: &Overlap| Overlap { lanes: it.lanes.map(|it| tile.lanes[it as usize]), ..*it };
            overlaps.extend(own.iter().map(in_roads));
            updated.0.insert(tile.hash, own);
        }
        (updated, overlaps)
    }
}

fn tiles_of(roads: &Roads, vehicles: [DesignVehicle; 2]) -> BTreeMap<[i32; 2], Tile> {
    let mut by_cell = BTreeMap::<_, Vec<u32>>::new();
    for (id, lane) in (0..).zip(&roads.lanes) {
        for ends in lane.line.points().windows(2) {
            let bounds =
                geometry::bounds(ends.iter().map(|it| it.xy()), swept_paths::reach(vehicles[1]));
            let [low, high]: [IVec2; 2] = bounds.map(|corner| grid_cell(corner, SIDE));
            for cell in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| [x, y])) {
                let lanes = by_cell.entry(cell).or_default();
                lanes.extend((lanes.last() != Some(&id)).then_some(id));
            }
        }
    }
    let shapes = Vec::from_iter(roads.lanes.iter().map(|lane| {
        key_of(lane.line.points().iter().flat_map(|point| point.to_array().map(bits)))
    }));
    let sizes = vehicles.iter().flat_map(|it| [it.length, it.width, it.wheelbase].map(bits));
    let tile = |(cell, lanes): ([i32; 2], Vec<u32>)| {
        // A connector's path runs on over the lanes at its ends.
        let paths = lanes.iter().flat_map(|&id| {
            let ends = roads.lanes[id as usize].connector.iter().flat_map(|it| [it.from, it.to]);
            ends.chain([id as usize]).map(|it| shapes[it])
        });
        let hash = key_of(sizes.clone().chain(cell.map(|it| it as u64)).chain(paths));
        (cell, Tile { lanes, hash })
    };
    by_cell.into_iter().map(tile).collect()
}
