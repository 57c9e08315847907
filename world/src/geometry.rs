//! The parts of a world that are slow to build: its roads, and the ground and the navigation graph for
//! each size of body. They are derived from those of an earlier world where there is one.

use std::sync::Arc;

use glam::Vec2;
use townsfolk_content::ContentError;

use crate::{
    Blueprint, World,
    compiled::{CompiledGeometry, CompiledGraphs},
    layers::{self, Item, Layer, LayerDifference, Layers, changed_chunks},
    nav::SizedGround,
    roads::Roads,
};

/// A world's roads, grounds and graphs. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Geometry {
    /// What it was built from.
    blueprint: Blueprint,
    pub layers: Arc<Layers>,
    pub roads: Arc<Roads>,
    /// The ground and the graph for the usual size, and then for the others, from the narrowest.
    pub sizes: Vec<SizedGround>,
}

impl Geometry {
    /// Builds the geometry of a blueprint. It remakes only what differs from the first `earlier` world,
    /// and shares the roads of any that has the same.
    pub fn build(blueprint: &Blueprint, earlier: &[&World]) -> Result<Self, ContentError> {
        let roads: Vec<_> = earlier.iter().map(|world| &world.roads).collect();
        // The landmarks are those of the world without its chunks, so that world comes first.
        let bare = Blueprint { chunks: Vec::new(), ..blueprint.clone() };
        let start = earlier.first().map(|world| &world.geometry);
        let start = match start
            .filter(|it| it.blueprint.fingerprints.walkers == bare.fingerprints.walkers)
        {
            None => Self::from_scratch(bare, &roads)?,
            Some(start) if start.has_landmarks_of(&bare) => start.clone(),
            Some(start) => start.updated(bare, &roads, true)?,
        };
        let geometry = start.updated(blueprint.clone(), &roads, false)?;
        match geometry.sizes[0].graph.is_empty() {
            true => Err(ContentError::new(
                "ways",
                "the world has no way, area or mesh, so nobody could walk",
            )),
            false => Ok(geometry),
        }
    }

    fn from_scratch(
        blueprint: Blueprint,
        earlier_roads: &[&Arc<Roads>],
    ) -> Result<Self, ContentError> {
        let roads = Roads::build(blueprint.content.layout(), &blueprint.settings, earlier_roads);
        let pavements = Arc::new(Layer::new(None, roads.walkways.clone()));
        let layers = Arc::new(Layers::new(blueprint.content.clone(), pavements, Vec::new()));
        layers.check_size()?;
        let sizes = SizedGround::for_each_size(&layers, &blueprint.settings, Vec::new());
        Ok(Self { blueprint, layers, roads, sizes })
    }

    pub fn from_compiled(
        blueprint: Blueprint,
        compiled: CompiledGeometry,
        graphs: CompiledGraphs,
    ) -> Self {
        let CompiledGeometry { roads, pavements } = compiled;
        let pavements =
            Arc::new(Layer::with_summary(None, roads.walkways.clone(), Some(pavements)));
        let layers = Arc::new(Layers::new(blueprint.content.clone(), pavements, Vec::new()));
        let sizes = SizedGround::for_each_size(&layers, &blueprint.settings, graphs.0);
        Self { blueprint, layers, roads, sizes }
    }

    pub fn compiled(&self) -> CompiledGeometry {
        CompiledGeometry {
            roads: self.roads.clone(),
            pavements: self.layers.pavements().summary().clone(),
        }
    }

    /// Whether this geometry without its chunks would be that of `bare`.
    fn has_landmarks_of(&self, bare: &Blueprint) -> bool {
        let [own, other] = [&self.blueprint, bare]
            .map(|it| (it.fingerprints.roads, it.content.ground_fingerprint()));
        own == other
    }

    /// Returns the geometry of a blueprint that has the same settings for walkers.
    fn updated(
        &self,
        blueprint: Blueprint,
        earlier_roads: &[&Arc<Roads>],
        needs_landmarks: bool,
    ) -> Result<Self, ContentError> {
        let has_same_ground = blueprint.ground_fingerprint() == self.blueprint.ground_fingerprint();
        let roads = match has_same_ground || self.has_roads_of(&blueprint) {
            true => self.roads.clone(),
            false => {
                let layout = layers::merge(&blueprint.content, &blueprint.chunks);
                Roads::build(
                    &layout,
                    &blueprint.settings,
                    &[&[&self.roads], earlier_roads].concat(),
                )
            }
        };
        let pavements = match Arc::ptr_eq(&roads, &self.roads) {
            true => self.layers.pavements().clone(),
            false => Arc::new(Layer::new(None, roads.walkways.clone())),
        };
        let layers =
            Arc::new(Layers::new(blueprint.content.clone(), pavements, blueprint.chunks.clone()));
        if has_same_ground {
            return Ok(Self { blueprint, layers, roads, sizes: self.sizes.clone() });
        }
        layers.check_size()?;
        let changed = LayerDifference::between(&self.layers, &layers).ground_areas();
        let sizes =
            self.sizes.iter().map(|it| it.updated(&layers, &changed, needs_landmarks)).collect();
        Ok(Self { blueprint, layers, roads, sizes })
    }

    /// Whether a blueprint is sure to lead to the same roads. A way matters to them where it crosses one.
    fn has_roads_of(&self, blueprint: &Blueprint) -> bool {
        let leaves_roads_alone = |chunk: &Arc<Layer>| !chunk.layout().has_roads();
        let mut chunks =
            changed_chunks(&self.blueprint.chunks, &blueprint.chunks).flatten().flatten();
        let meets_a_road = |(layout, item): (&townsfolk_content::Layout, Item)| match item {
            Item::Way(at) => self.roads.is_touched_by(&layout.way[at as usize].points),
            _ => false,
        };
        self.has_landmarks_of(blueprint)
            && chunks.all(leaves_roads_alone)
            && !LayerDifference::between_chunks(&self.blueprint.chunks, &blueprint.chunks)
                .items()
                .any(meets_a_road)
    }

    /// Frees all the ground tiles. A town builds them again where it needs them.
    pub fn unload_ground(&self) {
        self.sizes.iter().for_each(|it| it.ground.unload_tiles([Vec2::MIN, Vec2::MAX]));
    }
}
