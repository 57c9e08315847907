//! The table of a world's places, with its indexes. An edited copy shares all that it has not changed.

use std::sync::{Arc, LazyLock};

use glam::{IVec2, Vec3};
use townsfolk_content::{
    ContentError,
    geometry::{self, Bounds},
};
use townsfolk_messages::{PlaceId, token::COMMONS};

use super::{Place, PlaceKey, name_key};
use crate::{fingerprint_of, ground::SharedMap, math::grid_cell};

/// The number of places that are copied together when one of them changes.
const PAGE_SIZE: usize = 128;

/// The side of the grid cells by which places are found, in metres.
const CELL_SIZE: f32 = 128.0;

/// The most place ids that a town can use. A place that has been removed still takes up its id.
const MAX_PLACE_IDS: usize = 4_000_000;

/// All the places of a world. This is static data: whether a place is free is known only to its
/// cluster.
#[derive(Clone, Default)]
pub struct PlaceTable {
    /// The places, indexed by id. A removed place leaves a tombstone.
    pages: Vec<Arc<Vec<Arc<Place>>>>,
    /// The id of each place that has not been removed, by the key of its name.
    by_name: SharedMap<u64, PlaceId>,
    /// The id of each tombstone, by the hash of its identity. A place that comes back has its old id.
    retired: SharedMap<u64, PlaceId>,
    /// The usable places in each grid cell.
    by_cell: SharedMap<IVec2, Vec<(Vec3, PlaceId)>>,
    /// The places that have a patrol path, sorted.
    patrols: Arc<Vec<PlaceId>>,
    /// For each place that others open, by the key of its name, the number of those others.
    opener_counts: SharedMap<u64, usize>,
    /// For each room and building, by the key of its name, where a person goes when sent there.
    pub(super) spots: SharedMap<u64, Vec3>,
}

impl PlaceTable {
    /// Returns a table with these `places`, and this table's rooms and buildings. Each of the `earlier`
    /// places keeps its id, as a tombstone if it no longer exists.
    pub(crate) fn renumbered(
        &self,
        earlier: &[PlaceKey],
        places: impl Iterator<Item = PlaceId>,
    ) -> Result<Self, ContentError> {
        let mut table = Self { spots: self.spots.clone(), ..Self::default() };
        earlier.iter().for_each(|key| table.bury(PlaceId(table.id_count() as u32), key.clone()));
        places.for_each(|id| table.insert(self.shared(id).clone()));
        table.check_size()
    }

    pub(super) fn check_size(self) -> Result<Self, ContentError> {
        match self.id_count() {
            ..=MAX_PLACE_IDS => Ok(self),
            _ => Err(ContentError::new(
                "place",
                format!("the town has known over {MAX_PLACE_IDS}; use old ones again"),
            )),
        }
    }

    /// Adds a place, and removes any of the same name. It gets a new id unless it has had one before.
    pub(crate) fn insert(&mut self, place: Arc<Place>) {
        self.remove(&place.name);
        let identity = (!self.retired.is_empty()).then(|| fingerprint_of(&place.key()));
        let old_id = identity.and_then(|it| self.retired.get(&it).copied());
        identity.iter().for_each(|it| _ = self.retired.remove_mut(it));
        let id = old_id.unwrap_or(PlaceId(self.id_count() as u32));
        self.by_name.insert_mut(name_key(&place.name), id);
        if place.is_usable() {
            self.edit_cell(place.position, |cell| cell.push((place.position, id)));
        }
        if !place.path.is_empty() {
            let at = self.patrols.partition_point(|&it| it < id);
            Arc::make_mut(&mut self.patrols).insert(at, id);
        }
        self.count_opener(&place, 1);
        self.set(id, place);
    }

    /// Replaces the place or link of this name, if there is one, with a tombstone.
    pub(crate) fn remove(&mut self, name: &str) {
        let Some(id) = self.named(name) else { return };
        let place = self.shared(id).clone();
        self.by_name.remove_mut(&name_key(name));
        self.edit_cell(place.position, |cell| cell.retain(|it| it.1 != id));
        if let Ok(at) = self.patrols.binary_search(&id) {
            Arc::make_mut(&mut self.patrols).remove(at);
        }
        self.count_opener(&place, -1);
        self.bury(id, place.key());
    }

    fn bury(&mut self, id: PlaceId, key: PlaceKey) {
        self.retired.insert_mut(fingerprint_of(&key), id);
        self.set(id, Arc::new(Place::tombstone(key)));
    }

    /// Stores a place under an id that is in use, or under the next new one.
    fn set(&mut self, id: PlaceId, place: Arc<Place>) {
        let index = id.0 as usize;
        self.pages.resize_with(self.pages.len().max(index / PAGE_SIZE + 1), Arc::default);
        let page = Arc::make_mut(&mut self.pages[index / PAGE_SIZE]);
        match page.get_mut(index % PAGE_SIZE) {
            Some(slot) => *slot = place,
            None => page.push(place),
        }
    }

    fn edit_cell(&mut self, position: Vec3, edit: impl FnOnce(&mut Vec<(Vec3, PlaceId)>)) {
        let key = grid_cell(position.truncate(), CELL_SIZE);
        let mut cell = self.by_cell.get_mut(&key).map(std::mem::take).unwrap_or_default();
        edit(&mut cell);
        match cell.is_empty() {
            true => _ = self.by_cell.remove_mut(&key),
            false => self.by_cell.insert_mut(key, cell),
        }
    }

    fn count_opener(&mut self, opener: &Place, change: isize) {
        let Some(key) = opener.opens.as_deref().map(name_key) else { return };
        match self.opener_counts.get(&key).map_or(0, |it| *it).saturating_add_signed(change) {
            0 => _ = self.opener_counts.remove_mut(&key),
            count => self.opener_counts.insert_mut(key, count),
        }
    }

    /// Returns the ids that may stand for something else in `other`. It skips the pages that the two
    /// tables share.
    pub(crate) fn ids_that_differ(&self, other: &Self) -> impl Iterator<Item = PlaceId> {
        let count = self.id_count().max(other.id_count());
        let is_shared = |page: usize| {
            self.pages.get(page).map(Arc::as_ptr) == other.pages.get(page).map(Arc::as_ptr)
        };
        let pages = (0..count.div_ceil(PAGE_SIZE)).filter(move |&page| !is_shared(page));
        let ids = pages
            .flat_map(|page| page * PAGE_SIZE..(page + 1) * PAGE_SIZE)
            .map(|it| PlaceId(it as u32));
        ids.filter(|&id| self.slot(id).map(Arc::as_ptr) != other.slot(id).map(Arc::as_ptr))
    }

    #[inline]
    fn slot(&self, id: PlaceId) -> Option<&Arc<Place>> {
        self.pages.get(id.0 as usize / PAGE_SIZE)?.get(id.0 as usize % PAGE_SIZE)
    }

    #[inline]
    fn shared(&self, id: PlaceId) -> &Arc<Place> {
        self.slot(id).expect("a place id comes from this world or an earlier one")
    }

    /// Returns the number of ids that have been given out, including those of removed places.
    pub fn id_count(&self) -> usize {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * PAGE_SIZE + last.len())
    }

    /// Returns the places and the tombstones, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &Place> {
        self.pages.iter().flat_map(|page| page.iter()).map(|it| &**it)
    }

    /// Whether an id stands for a place or a link that exists in this world.
    pub fn has(&self, id: PlaceId) -> bool {
        self.slot(id).is_some_and(|place| !place.is_gone)
    }

    /// Whether a place is open only while somebody uses another place.
    pub fn is_opened_by_another(&self, id: PlaceId) -> bool {
        !self.opener_counts.is_empty()
            && self.has(id)
            && self.opener_counts.contains_key(&name_key(&self.get(id).name))
    }

    /// Returns the places that have a patrol path.
    pub fn patrols(&self) -> &[PlaceId] {
        &self.patrols
    }

    /// Returns a place. The id of the commons, which is not a real place, gets a tombstone.
    #[inline]
    pub fn get(&self, id: PlaceId) -> &Place {
        static NOWHERE: LazyLock<Place> = LazyLock::new(|| {
            Place::tombstone(PlaceKey {
                name: "commons".into(),
                kind: String::new(),
                position: Vec3::ZERO,
                points: Vec::new(),
            })
        });
        if id == COMMONS { &NOWHERE } else { self.shared(id) }
    }

    /// Returns the id of the place or link with this name.
    pub fn named(&self, name: &str) -> Option<PlaceId> {
        self.with_key(name_key(name))
    }

    /// Returns the id of the place or link whose name has this [key](name_key).
    pub(crate) fn with_key(&self, key: u64) -> Option<PlaceId> {
        self.by_name.get(&key).copied()
    }

    /// Looks up a scenario point by a name such as `bench/0`, and returns its place and its index.
    pub fn point(&self, name: &str) -> Option<(PlaceId, u16)> {
        let (place, index) = name.rsplit_once('/')?;
        let place = self.named(place)?;
        let index = index.parse().ok()?;
        (usize::from(index) < self.get(place).points.len()).then_some((place, index))
    }

    /// Returns the position of the place, scenario point, link, room or building with this name.
    pub fn position(&self, name: &str) -> Option<Vec3> {
        let point =
            || self.point(name).map(|(place, at)| self.get(place).points[usize::from(at)].position);
        self.named(name)
            .map(|place| self.get(place).position)
            .or_else(|| self.spots.get(&name_key(name)).copied())
            .or_else(point)
    }

    /// Returns the usable places within `radius` metres of `position`, sorted by id.
    pub fn around(&self, position: Vec3, radius: f32) -> Vec<PlaceId> {
        let bounds = geometry::bounds([position.truncate()], radius);
        self.within(bounds, |other| other.distance_squared(position) <= radius * radius)
    }

    /// Returns the usable places whose positions are chosen, sorted by id. All must lie within `bounds`.
    pub(crate) fn within(&self, bounds: Bounds, is_chosen: impl Fn(Vec3) -> bool) -> Vec<PlaceId> {
        let [low, high] = bounds.map(|corner| grid_cell(corner, CELL_SIZE));
        let mut ids = Vec::new();
        let mut add = |cell: &Vec<(Vec3, PlaceId)>| {
            ids.extend(cell.iter().filter(|it| is_chosen(it.0)).map(|it| it.1))
        };
        if (high.as_vec2() - low.as_vec2() + 1.0).element_product() > self.by_cell.size() as f32 {
            self.by_cell.values().for_each(add);
        } else {
            let keys =
                (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
            keys.filter_map(|key| self.by_cell.get(&key)).for_each(&mut add);
        }
        ids.sort_unstable();
        ids
    }
}
