//! Builds a world, from scratch or from an earlier one. Both ways give the same world, except for the
//! ids of its places and regions, which carry on from the earlier world's.

use std::sync::Arc;

use townsfolk_content::{Content, ContentError, geometry::Bounds};

use crate::{
    Blueprint, World,
    areas::{
        buildings::Buildings,
        districts::Districts,
        enclosures::Enclosures,
        regions::{RegionContents, Regions},
    },
    compiled::CompiledPlaces,
    geometry::Geometry,
    layers::{Item, LayerDifference, Layers},
    nav::GraphChanges,
    numbering::Lineage,
    places::{self, scatter::Scatter},
    time::clock::Clock,
};

/// What differs between an earlier world and the one that is being built.
pub(crate) struct Changes<'a> {
    pub earlier: &'a World,
    pub items: LayerDifference<'a>,
    /// Boxes that cover all the ground that differs.
    pub ground_areas: Vec<Bounds>,
    /// Boxes that cover all the authored places that differ.
    pub place_areas: Vec<Bounds>,
    /// The tiles of the usual size's graph that differ.
    pub graph: GraphChanges,
}

impl<'a> Changes<'a> {
    fn new(earlier: &'a World, layers: &'a Layers, geometry: &Geometry) -> Self {
        let items = LayerDifference::between(&earlier.layers, layers);
        Self {
            earlier,
            ground_areas: items.ground_areas(),
            place_areas: items.place_areas(),
            graph: geometry.sizes[0].graph.changes_since(&earlier.navigation),
            items,
        }
    }

    /// Returns the names of the buildings, rooms, links and places that have gone or have been edited.
    pub fn removed_names(&self) -> impl Iterator<Item = (Item, &'a str)> {
        self.items.removed.iter().filter_map(|&(layout, item)| Some((item, item.name(layout)?)))
    }
}

/// A world's layers and geometry, on which its places and buildings are put.
pub(crate) struct Site<'a> {
    pub blueprint: &'a Blueprint,
    /// The blueprint's layers. They differ from those of the geometry only in a preview.
    pub layers: &'a Layers,
    pub geometry: &'a Geometry,
    /// What has changed, unless everything must be made afresh.
    pub changes: Option<&'a Changes<'a>>,
}

impl World {
    /// Builds a world from checked content that has no chunks.
    pub fn build(content: Content, earlier: &[&Self]) -> Result<Self, ContentError> {
        Self::from_blueprint(Blueprint::new(content, earlier), earlier)
    }

    /// Builds a world. It remakes only the tiles, places and regions in which it differs from the first
    /// of the `earlier` worlds, and shares the roads of any that has the same.
    pub fn from_blueprint(blueprint: Blueprint, earlier: &[&Self]) -> Result<Self, ContentError> {
        let geometry = Geometry::build(&blueprint, earlier)?;
        let earlier = earlier.first().copied();
        let has_new_content = earlier.is_none_or(|it| {
            let [old, new] = [&it.blueprint, &blueprint];
            old.fingerprints.walkers != new.fingerprints.walkers
                || !Arc::ptr_eq(&old.content, &new.content)
        });
        let world = Self::assemble(blueprint, geometry.layers.clone(), geometry, earlier, None)?;
        if has_new_content && earlier.is_none_or(|it| !Arc::ptr_eq(&it.ground, &world.ground)) {
            world.geometry.unload_ground();
        }
        Ok(world)
    }

    /// Returns a world with the names and settings of `blueprint`, on this world's ground. Commands can
    /// be checked against it, but no town can run in it.
    pub fn preview(&self, blueprint: Blueprint) -> Result<Self, ContentError> {
        let pavements = self.layers.pavements().clone();
        let layers = Layers::new(blueprint.content.clone(), pavements, blueprint.chunks.clone());
        Self::assemble(blueprint, Arc::new(layers), self.geometry.clone(), Some(self), None)
    }

    /// Puts the buildings, the places and the regions on a geometry.
    pub(crate) fn assemble(
        blueprint: Blueprint,
        layers: Arc<Layers>,
        geometry: Geometry,
        earlier: Option<&Self>,
        compiled: Option<CompiledPlaces>,
    ) -> Result<Self, ContentError> {
        let settings = &blueprint.settings;
        let has_same_walkers =
            |it: &&Self| it.blueprint.fingerprints.walkers == blueprint.fingerprints.walkers;
        let changes =
            earlier.filter(has_same_walkers).map(|it| Changes::new(it, &layers, &geometry));
        let site = Site {
            blueprint: &blueprint,
            layers: &layers,
            geometry: &geometry,
            changes: changes.as_ref(),
        };
        let (scatter, buildings) = match compiled {
            Some(compiled) => {
                (compiled.scatter, Buildings::with_door_pieces(&blueprint, compiled.door_pieces))
            }
            None => (Scatter::on(&site), Buildings::on(&site)),
        };

        // Any setting may matter to a place or a region.
        let with_same_settings =
            earlier.filter(|it| it.blueprint.fingerprints.all == blueprint.fingerprints.all);
        let site = Site { changes: with_same_settings.and(site.changes), ..site };
        let places = places::build(&site, &scatter, earlier.map(|it| &it.places))?;
        let districts = Districts::new(settings);
        let navigation = geometry.sizes[0].graph.clone();
        let contents =
            RegionContents { navigation: &navigation, places: &places, districts: &districts };
        let regions = match site.changes {
            Some(changes) => changes.earlier.regions.updated(&contents, changes)?,
            None => {
                let same_grid =
                    earlier.filter(|it| it.settings.regions.size == settings.regions.size);
                let cells = same_grid.map(|it| it.regions.cells()).unwrap_or_default();
                Regions::build(settings.regions.size, &contents, &cells)?
            }
        };

        let with_same_rooms = with_same_settings
            .filter(|it| it.blueprint.has_same_layers(&blueprint, |it| !it.room.is_empty()));
        let enclosures = with_same_rooms.map(|it| it.enclosures.clone());
        let rooms = blueprint.layouts().flat_map(|it| &it.room);
        let with_same_people = earlier
            .filter(|it| it.blueprint.has_same_layers(&blueprint, |it| !it.person.is_empty()));
        let people = with_same_people.map(|it| it.people.clone());
        Ok(Self {
            enclosures: enclosures.unwrap_or_else(|| Arc::new(Enclosures::new(rooms, settings))),
            people: people.unwrap_or_else(|| {
                blueprint.layouts().flat_map(|it| &it.person).cloned().collect()
            }),
            settings: settings.clone(),
            tags: blueprint.tags.clone(),
            clock: Clock::new(&settings.time),
            ground: geometry.sizes[0].ground.clone(),
            roads: geometry.roads.clone(),
            fingerprint: blueprint.fingerprint(),
            ground_fingerprint: blueprint.ground_fingerprint(),
            routine_fingerprint: blueprint.fingerprints.routines,
            lineage: Lineage::after(earlier.map(|it| it.lineage)),
            spare_pathfinders: earlier.map(|it| it.spare_pathfinders.clone()).unwrap_or_default(),
            prepared_tiles: earlier.map(|it| it.prepared_tiles.clone()).unwrap_or_default(),
            navigation,
            buildings,
            districts,
            places,
            regions,
            scatter,
            blueprint,
            layers,
            geometry,
        })
    }
}
