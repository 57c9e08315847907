//! The layouts that a world is made from, each with a spatial index of its items.
//!
//! The first layer is the world's own content. The second has the ways that the roads generate, and
//! the others are the chunks, sorted by name. Worlds that are derived from one another share the
//! layers that they have in common, and the `difference` between two of them says what to remake.

mod difference;
mod item;
mod layer;

use std::{borrow::Cow, sync::Arc};

pub(crate) use difference::{LayerDifference, changed_chunks};
use glam::IVec2;
pub(crate) use item::{Item, ItemClass};
pub(crate) use layer::{Layer, LayerSummary};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use townsfolk_content::{ContentError, Layout, LinkDef, WayDef, geometry::Bounds};

use crate::box_index::BoxIndex;

/// The index of the first chunk among the layers.
const FIRST_CHUNK: usize = 2;

/// The most ground tiles that may contain open ground, which is about 16 km². It bounds the time
/// that building a world takes.
const MAX_OPEN_TILES: usize = 65_536;

/// The most straight stretches that the ways may be cut into. It is far more than the footways of
/// any city have, and it bounds the time that building takes.
const MAX_STRETCHES: usize = 5_000_000;

/// All the layers of one world.
pub(crate) struct Layers {
    all: Vec<Arc<Layer>>,
    /// The chunks, by their bounds.
    chunk_index: BoxIndex,
    /// The ground tiles in which some open ground of a chunk slopes.
    sloping_in_chunks: FxHashSet<IVec2>,
}

impl Layers {
    /// Stacks the layers. The chunks must be sorted by name.
    pub fn new(content: Arc<Layer>, pavements: Arc<Layer>, chunks: Vec<Arc<Layer>>) -> Self {
        let placed = (FIRST_CHUNK..).zip(&chunks).filter_map(|(at, it)| Some((it.bounds()?, at)));
        Self {
            chunk_index: placed.collect(),
            sloping_in_chunks: chunks.iter().flat_map(|it| it.sloping_tiles()).copied().collect(),
            all: [content, pavements].into_iter().chain(chunks).collect(),
        }
    }

    /// Refuses layers that have too much open ground, or too many ways.
    pub fn check_size(&self) -> Result<(), ContentError> {
        if self.all.iter().map(|it| it.stretch_count()).sum::<usize>() > MAX_STRETCHES {
            return Err(ContentError::new("ways", format!("over {MAX_STRETCHES} stretches")));
        }
        let open = || self.all.iter().map(|it| it.open_tiles());
        if open().map(FxHashSet::len).sum::<usize>() > MAX_OPEN_TILES
            && open().flatten().collect::<FxHashSet<_>>().len() > MAX_OPEN_TILES
        {
            let problem = "areas and meshes cover over 16 km²; lay ways across the land that people need not roam";
            return Err(ContentError::new("area", problem));
        }
        Ok(())
    }

    pub fn all(&self) -> &[Arc<Layer>] {
        &self.all
    }

    /// Returns the layer of the world's own content.
    pub fn content(&self) -> &Arc<Layer> {
        &self.all[0]
    }

    /// Returns the layer of the ways that the roads generate.
    pub fn pavements(&self) -> &Arc<Layer> {
        &self.all[1]
    }

    pub fn chunks(&self) -> &[Arc<Layer>] {
        &self.all[FIRST_CHUNK..]
    }

    /// Returns the index of the chunk with this name, among all the layers.
    pub fn chunk_named(&self, name: &str) -> Option<usize> {
        let found = self.chunks().binary_search_by(|it| it.name().cmp(&Some(name)));
        found.ok().map(|at| FIRST_CHUNK + at)
    }

    /// Returns the index of each layer that may have something within `bounds`, in order.
    pub fn near(&self, bounds: Bounds) -> impl Iterator<Item = usize> + use<> {
        let mut chunks: SmallVec<[usize; 4]> = self.chunk_index.overlapping(bounds).collect();
        chunks.sort_unstable();
        (0..FIRST_CHUNK).chain(chunks)
    }

    /// Returns the items of one class whose bounding boxes overlap `bounds`, each with the index of
    /// its layer.
    pub fn items(&self, class: ItemClass, bounds: Bounds) -> impl Iterator<Item = (usize, Item)> {
        self.near(bounds)
            .flat_map(move |at| self.all[at].items(class, bounds).map(move |item| (at, item)))
    }

    /// Returns the layout of the layer with this index.
    pub fn layout(&self, layer: usize) -> &Layout {
        self.all[layer].layout()
    }

    /// Returns the ways whose bounding boxes overlap `bounds`.
    pub fn ways(&self, bounds: Bounds) -> impl Iterator<Item = &WayDef> {
        self.items(ItemClass::Floor, bounds).filter_map(|(layer, item)| match item {
            Item::Way(index) => Some(&self.layout(layer).way[index as usize]),
            _ => None,
        })
    }

    /// Returns the links whose bounding boxes overlap `bounds`.
    pub fn links(&self, bounds: Bounds) -> impl Iterator<Item = &LinkDef> {
        self.items(ItemClass::Feature, bounds).filter_map(|(layer, item)| match item {
            Item::Link(index) => Some(&self.layout(layer).link[index as usize]),
            _ => None,
        })
    }

    /// Whether a ground tile contains open ground.
    pub fn is_open(&self, tile: IVec2) -> bool {
        let bounds = crate::ground::tile_bounds(tile, 0.0);
        self.near(bounds).any(|at| self.all[at].open_tiles().contains(&tile))
    }

    /// Whether some open ground slopes in a ground tile.
    #[inline]
    pub fn is_sloping(&self, tile: IVec2) -> bool {
        self.content().sloping_tiles().contains(&tile) || self.sloping_in_chunks.contains(&tile)
    }
}

/// Returns the content's layout with the chunks' lists appended.
pub(crate) fn merge<'a>(content: &'a Layer, chunks: &[Arc<Layer>]) -> Cow<'a, Layout> {
    let mut merged = Cow::Borrowed(&**content.layout());
    chunks.iter().for_each(|chunk| merged.to_mut().append(Layout::clone(chunk.layout())));
    merged
}
