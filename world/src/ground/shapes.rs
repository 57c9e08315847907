//! The patches and solid triangles of each group of a layer's items. They are made when a query
//! first comes near the group, and freed again when nobody is near.

use std::sync::{Arc, PoisonError, RwLock};

use glam::Vec2;
use rstar::RTree;
use smallvec::SmallVec;
use townsfolk_content::geometry::Bounds;

use super::{Patch, PatchBuilder, solids::Solids};
use crate::{
    box_index::envelope,
    layers::{Item, Layer},
};

/// The geometry of one group of items.
pub(super) struct Shapes {
    patches: RTree<Patch>,
    pub solids: Solids,
}

/// The shapes of one layer for bodies of one height, as far as they have been made.
pub(super) struct LayerShapes {
    pub layer: Arc<Layer>,
    /// The height of the bodies, in metres.
    height: f32,
    /// The shapes of each of the layer's groups.
    groups: Box<[RwLock<Option<Arc<Shapes>>>]>,
}

impl LayerShapes {
    pub fn new(layer: Arc<Layer>, height: f32) -> Self {
        Self { groups: layer.groups().iter().map(|_| RwLock::default()).collect(), layer, height }
    }

    /// Returns a group's shapes, and makes them first if necessary.
    #[inline]
    pub fn group(&self, index: usize) -> Arc<Shapes> {
        let slot = &self.groups[index];
        let made = slot.read().unwrap_or_else(PoisonError::into_inner).clone();
        made.unwrap_or_else(|| {
            let mut slot = slot.write().unwrap_or_else(PoisonError::into_inner);
            slot.get_or_insert_with(|| Arc::new(self.make(index))).clone()
        })
    }

    fn make(&self, index: usize) -> Shapes {
        let layout = self.layer.layout();
        let items = || self.layer.groups()[index].items.iter().map(|it| it.0);
        let solids = || {
            items().filter_map(|item| match item {
                Item::Solid(at) => Some(&layout.solid[at as usize]),
                _ => None,
            })
        };
        let mut patches = PatchBuilder::default();
        items().for_each(|item| patches.add_item(item, layout, self.layer.name().is_some()));
        let patches = patches.for_height(self.height).under_ceilings(solids(), self.height);
        Shapes { patches: RTree::bulk_load(patches.0), solids: Solids::new(solids()) }
    }

    /// Frees those of some groups that are quick to make again, and whose middles are not wanted.
    pub fn free(&self, groups: impl Iterator<Item = usize>, is_wanted: impl Fn(Vec2) -> bool) {
        for index in groups {
            let group = &self.layer.groups()[index];
            if group.is_light && !is_wanted(group.bounds[0].midpoint(group.bounds[1])) {
                *self.groups[index].write().unwrap_or_else(PoisonError::into_inner) = None;
            }
        }
    }
}

/// The shapes that one query has come near. Holding this keeps them in memory.
pub(crate) struct NearbyShapes {
    pub(super) bounds: Bounds,
    pub(super) groups: SmallVec<[Arc<Shapes>; 8]>,
}

impl NearbyShapes {
    /// Returns the patches whose bounding boxes overlap the query's.
    pub fn iter(&self) -> impl Iterator<Item = &Patch> {
        let near = envelope(self.bounds);
        self.groups.iter().flat_map(move |it| it.patches.locate_in_envelope_intersecting(near))
    }
}
