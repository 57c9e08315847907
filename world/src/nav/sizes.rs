//! The ground and the navigation graph for each size of body.
//!
//! As with Recast's agent types, each size that an archetype has gets a graph of its own. It also
//! gets a ground of its own, on which whatever hangs too low for it is a wall.

use std::sync::Arc;

use townsfolk_content::{BodySize, Settings, USUAL_HEIGHT, geometry::Bounds};

use super::{CompiledGraph, NavigationGraph, build::Walkers};
use crate::{World, ground::Ground, layers::Layers};

/// The ground and the graph for one size of body.
#[derive(Clone)]
pub(crate) struct SizedGround {
    /// The size, unless it is the usual one.
    size: Option<BodySize>,
    pub ground: Arc<Ground>,
    pub graph: Arc<NavigationGraph>,
}

impl SizedGround {
    /// Builds one for the usual size, and then one for each size that the archetypes have. The layers
    /// must have no chunks. The graphs are taken from `compiled`, if that has any.
    pub fn for_each_size(
        layers: &Arc<Layers>,
        settings: &Settings,
        compiled: Vec<CompiledGraph>,
    ) -> Vec<Self> {
        let mut compiled = compiled.into_iter();
        let build = |(index, size): (usize, Option<BodySize>)| {
            let height = size.map_or(USUAL_HEIGHT, BodySize::height);
            let ground = Ground::new(layers.clone(), index, height);
            let walkers = Walkers::new(size, settings);
            let graph = match compiled.next() {
                Some(compiled) => NavigationGraph::from_compiled(walkers, compiled),
                None => NavigationGraph::build(walkers, &ground),
            };
            Self { size, ground: Arc::new(ground), graph: Arc::new(graph) }
        };
        let others = settings.body_sizes().into_iter().map(Some);
        [None].into_iter().chain(others).enumerate().map(build).collect()
    }

    /// Returns the ground and the graph of other layers, which differ only within the `changed` areas.
    /// The landmarks are worked out again if the layers have no chunks and `has_new_content`.
    pub fn updated(&self, layers: &Arc<Layers>, changed: &[Bounds], has_new_content: bool) -> Self {
        let ground = self.ground.with_layers(layers.clone(), changed);
        let graph = self.graph.updated(&self.ground.layers, &ground, changed);
        let graph = if has_new_content { graph.with_new_landmarks() } else { graph };
        Self { size: self.size, ground: Arc::new(ground), graph: Arc::new(graph) }
    }

    fn walkable(&self) -> Walkable<'_> {
        Walkable { ground: &self.ground, graph: Some(&*self.graph).filter(|it| !it.is_empty()) }
    }
}

/// Where the bodies of one size can walk.
#[derive(Clone, Copy)]
pub struct Walkable<'a> {
    pub ground: &'a Ground,
    /// It is absent if such a body fits nowhere.
    pub graph: Option<&'a NavigationGraph>,
}

impl World {
    /// Returns where a body of this size can walk. A body whose size no archetype has any longer
    /// is treated as the narrowest size that is as large, or else as an ordinary person.
    #[inline]
    pub fn walkable(&self, size: Option<BodySize>) -> Walkable<'_> {
        let sizes = &self.geometry.sizes;
        let is_as_large = |it: &&SizedGround| {
            it.size
                .zip(size)
                .is_some_and(|(own, size)| own >= size && own.height() >= size.height())
        };
        size.and_then(|_| sizes.iter().find(is_as_large)).unwrap_or(&sizes[0]).walkable()
    }

    /// Returns the graph on which a body of this size looks for somewhere to go.
    pub fn graph_for(&self, size: Option<BodySize>) -> &NavigationGraph {
        self.walkable(size).graph.unwrap_or(&self.navigation)
    }

    /// Returns where each size of body can walk, with the usual size first.
    pub fn walkables(&self) -> impl Iterator<Item = Walkable<'_>> {
        self.geometry.sizes.iter().map(SizedGround::walkable)
    }
}
