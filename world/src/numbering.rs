//! Keeps the ids of places and regions stable when a running or saved town switches to another
//! world.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use glam::IVec2;
use serde::{Deserialize, Serialize};
use townsfolk_content::ContentError;
use townsfolk_messages::PlaceId;

use crate::{
    World,
    areas::regions::{RegionContents, Regions},
    build::Site,
    places::{Place, PlaceKey},
};

/// Tells one world in this process from every other, and says which one its ids carry on from.
#[derive(Clone, Copy)]
pub(crate) struct Lineage {
    own: u64,
    /// It is `None` if the ids were given out afresh, as those of a new town must be.
    parent: Option<u64>,
}

impl Lineage {
    pub fn after(parent: Option<Self>) -> Self {
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        Self { own: COUNTER.fetch_add(1, Relaxed), parent: parent.map(|it| it.own) }
    }
}

/// A record of which place or region each id stands for in one world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IdNumbering {
    /// The identity of each place, indexed by place id.
    places: Vec<PlaceKey>,
    /// The grid cell of each region, indexed by region id.
    cells: Vec<IVec2>,
}

impl IdNumbering {
    /// Whether this numbering seems to come from an unrelated map: it has places, and `world` has
    /// none with the same name as any of them.
    pub fn is_foreign_to(&self, world: &World) -> bool {
        !self.places.is_empty()
            && self.places.iter().all(|place| world.places.named(&place.name).is_none())
    }
}

impl World {
    /// Records what this world's place ids and region ids stand for.
    pub fn numbering(&self) -> IdNumbering {
        IdNumbering {
            places: self.places.iter().map(Place::key).collect(),
            cells: self.regions.cells(),
        }
    }

    /// Returns this world with the ids that it would have if it were built from scratch.
    pub fn numbered_afresh(self: &Arc<Self>) -> Result<Arc<Self>, ContentError> {
        match self.lineage.parent {
            None => Ok(self.clone()),
            Some(_) => self.renumbered(&IdNumbering::default(), None),
        }
    }

    /// Returns this world with ids that carry on from those of `earlier`. That costs nothing if it was
    /// derived straight from that world.
    pub fn numbered_after(self: &Arc<Self>, earlier: &Self) -> Result<Arc<Self>, ContentError> {
        let Lineage { own, parent } = self.lineage;
        match own == earlier.lineage.own || parent == Some(earlier.lineage.own) {
            true => Ok(self.clone()),
            false => self.renumbered(&earlier.numbering(), Some(earlier.lineage)),
        }
    }

    /// Returns this world with the ids that a save has recorded. `existed` tells the ids of the saved
    /// world's places from those of its tombstones.
    pub fn numbered_as(
        self: &Arc<Self>,
        numbering: &IdNumbering,
        existed: impl Fn(PlaceId) -> bool,
    ) -> Result<Arc<Self>, ContentError> {
        if self.numbering() == *numbering {
            return Ok(self.clone());
        }
        let saved = (0..).zip(&numbering.places).filter(|it| existed(PlaceId(it.0))).map(|it| it.1);
        self.with_saved_places(saved).renumbered(numbering, Some(Lineage::after(None)))
    }

    /// Returns this world with what no author chose as a save has it: the scattered places that still
    /// fit, and the directions of places with no `facing`. A patch or a later version may derive those
    /// differently, and the people who use the places must not notice.
    fn with_saved_places<'a>(&self, saved: impl Iterator<Item = &'a PlaceKey>) -> Self {
        let own = |key: &PlaceKey| self.places.named(&key.name).map(|id| self.places.get(id));
        let missing: Vec<_> =
            saved.filter(|key| own(key).is_none_or(|it| it.key() != **key)).collect();
        let mut places = self.places.clone();
        let turned = missing.iter().filter_map(|key| own(key)?.turned_as(key));
        turned.for_each(|place| places.insert(Arc::new(place)));

        let Self { blueprint, layers, geometry, .. } = self;
        let site = Site { blueprint, layers, geometry, changes: None };
        let scatter = self.scatter.keeping(missing.into_iter(), &site);
        let [gone, new] = scatter.changes_since(&self.scatter);
        gone.iter().for_each(|spot| places.remove(&spot.name()));
        new.iter().for_each(|spot| places.insert(spot.place(&self.settings)));
        Self { places, scatter, ..self.clone() }
    }

    /// Returns a copy of this world in which the ids of `numbering` keep their meaning, and other
    /// places and regions get new ids. An id whose place this world lacks gets a tombstone.
    fn renumbered(
        &self,
        numbering: &IdNumbering,
        parent: Option<Lineage>,
    ) -> Result<Arc<Self>, ContentError> {
        let places = self.places.renumbered(&numbering.places, self.places_in_order())?;
        let contents = RegionContents {
            navigation: &self.navigation,
            places: &places,
            districts: &self.districts,
        };
        let regions = Regions::build(self.settings.regions.size, &contents, &numbering.cells)?;
        Ok(Arc::new(Self { places, regions, lineage: Lineage::after(parent), ..self.clone() }))
    }

    /// Returns the ids of the links, then those of the authored places, and last those of the scattered
    /// ones. That order does not depend on how the world was derived.
    pub fn places_in_order(&self) -> impl Iterator<Item = PlaceId> {
        let links = self.blueprint.layouts().flat_map(|layout| &layout.link).map(|it| &it.name);
        let places = self.blueprint.layouts().flat_map(|layout| &layout.place).map(|it| &it.name);
        let scattered =
            self.scatter.spots().into_iter().map(|spot| self.places.named(&spot.name()));
        links.chain(places).map(|name| self.places.named(name)).chain(scattered).flatten()
    }
}
