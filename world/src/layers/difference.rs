//! Works out which items differ between two stacks of layers, and where they lie. Layers that the
//! two share are not looked at.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use rustc_hash::FxHashMap;
use townsfolk_content::{
    Layout,
    geometry::{self, Bounds},
};

use super::{Item, ItemClass, Layer, Layers};
use crate::math::grid_cell;

/// The side of the grid cells, in metres, by which the boxes of changed items are joined.
const CELL_SIZE: f32 = 64.0;

/// What has been added, removed or edited between two stacks of layers.
#[derive(Default)]
pub(crate) struct LayerDifference<'a> {
    /// The items that only the old layers have, each with its layout.
    pub removed: Vec<(&'a Layout, Item)>,
    /// The items that only the new layers have.
    pub added: Vec<(&'a Layout, Item)>,
}

impl<'a> LayerDifference<'a> {
    pub fn between(old: &'a Layers, new: &'a Layers) -> Self {
        let mut difference = Self::between_chunks(old.chunks(), new.chunks());
        difference.compare(Some(old.content()), Some(new.content()));
        difference.compare(Some(old.pavements()), Some(new.pavements()));
        difference
    }

    /// Compares two lists of chunks, which must be sorted by name.
    pub fn between_chunks(old: &'a [Arc<Layer>], new: &'a [Arc<Layer>]) -> Self {
        let mut difference = Self::default();
        changed_chunks(old, new).for_each(|[was, is]| difference.compare(was, is));
        difference
    }

    /// Adds the items that differ between two versions of one layer.
    fn compare(&mut self, old: Option<&'a Arc<Layer>>, new: Option<&'a Arc<Layer>>) {
        if old.zip(new).is_some_and(|(old, new)| Arc::ptr_eq(old, new)) {
            return;
        }
        let [old, new] = [old, new].map(|layer| -> Vec<_> {
            let layouts = layer.into_iter().map(|it| &**it.layout());
            layouts.flat_map(|it| Item::all_in(it).map(move |item| (it, item))).collect()
        });
        if old.is_empty() || new.is_empty() {
            self.removed.extend(old);
            return self.added.extend(new);
        }
        let mut unmatched = FxHashMap::<u64, Vec<_>>::default();
        for (layout, item) in old {
            unmatched.entry(item.fingerprint(layout)).or_default().push((layout, item));
        }
        self.added.extend(new.into_iter().filter(|(layout, item)| {
            unmatched.get_mut(&item.fingerprint(layout)).and_then(Vec::pop).is_none()
        }));
        self.removed.extend(unmatched.into_values().flatten());
    }

    /// Returns the removed items and the added ones.
    pub fn items(&self) -> impl Iterator<Item = (&'a Layout, Item)> {
        self.removed.iter().chain(&self.added).copied()
    }

    /// Returns boxes that cover all the ground that differs.
    pub fn ground_areas(&self) -> Vec<Bounds> {
        let mut boxes = Vec::new();
        for (layout, item) in self.items().filter(|it| it.1.class(it.0) != ItemClass::Place) {
            match item {
                // The bounding box of a long way is mostly empty, so each stretch has its own.
                Item::Way(at) => {
                    let way = &layout.way[at as usize];
                    let around = |ends: [Vec3; 2]| {
                        geometry::bounds(ends.map(Vec3::truncate), way.width / 2.0)
                    };
                    boxes.extend(crate::nav::stretches_of(way).map(around));
                }
                _ if item.point_count(layout) > 0 => boxes.push(item.bounds(layout)),
                _ => {}
            }
        }
        join_boxes(boxes)
    }

    /// Returns boxes that cover all the places that differ.
    pub fn place_areas(&self) -> Vec<Bounds> {
        let places = self.items().filter(|it| matches!(it.1, Item::Place(_)));
        join_boxes(places.map(|(layout, item)| item.bounds(layout)).collect())
    }
}

/// Returns the old and the new version of each chunk that has come, gone or been replaced. Both
/// lists must be sorted by name.
pub(crate) fn changed_chunks<'a>(
    old: &'a [Arc<Layer>],
    new: &'a [Arc<Layer>],
) -> impl Iterator<Item = [Option<&'a Arc<Layer>>; 2]> {
    let mut old = old.iter().peekable();
    let mut new = new.iter().peekable();
    let pairs = std::iter::from_fn(move || {
        let names = [old.peek(), new.peek()].map(|it| it.and_then(|it| it.name()));
        let first = names.into_iter().flatten().min()?;
        Some([&mut old, &mut new].map(|it| it.next_if(|it| it.name() == Some(first))))
    });
    pairs.filter(|[was, is]| was.zip(*is).is_none_or(|(was, is)| !Arc::ptr_eq(was, is)))
}

/// Joins the boxes whose corners are in the same grid cells, so that none grows by more than a cell.
fn join_boxes(boxes: Vec<Bounds>) -> Vec<Bounds> {
    let mut joined = BTreeMap::new();
    for bounds in boxes {
        let cells = bounds.map(|corner| grid_cell(corner, CELL_SIZE).to_array());
        let all = joined.entry(cells).or_insert(bounds);
        *all = geometry::union(*all, bounds);
    }
    joined.into_values().collect()
}
