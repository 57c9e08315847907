//! The ground and the navigation graph for each size of body.
//!
//! As with Recast's agent types, each size that an archetype has gets a graph of its own. It also
//! gets a ground of its own, on which whatever hangs too low for it is a wall.

use townsfolk_content::{BodySize, ContentError, Layout, Settings, WayDef};

use super::NavigationGraph;
use crate::{
    World,
    ground::{Ground, PatchBuilder, ROOM_HEIGHT},
};

/// The ground and the graph for one size other than the usual.
pub(super) struct SizedGround {
    size: BodySize,
    ground: Ground,
    /// It is absent if a body of this size fits nowhere.
    graph: Option<NavigationGraph>,
}

impl SizedGround {
    /// Builds one for each size that the archetypes have. `usual` is an ordinary person's ground.
    pub fn for_archetypes(
        layout: &Layout,
        ways: &[WayDef],
        usual: &Ground,
        settings: &Settings,
    ) -> Result<Vec<Self>, ContentError> {
        let build = |size: BodySize| {
            // An archway is taken to be as high as a room.
            let mut ways = ways.to_vec();
            ways.iter_mut().for_each(|way| way.passage &= size.height() <= ROOM_HEIGHT);
            let patches = PatchBuilder::of(layout, &ways).for_height(size.height());
            let ground = Ground::new(
                patches.under_ceilings(&layout.solid, usual, size.height()),
                &layout.solid,
            );
            let graph =
                NavigationGraph::for_size(Some(size), &ways, &layout.link, &ground, settings)?;
            ground.unload_tiles([glam::Vec2::MIN, glam::Vec2::MAX]);
            Ok(Self { size, ground, graph })
        };
        settings.body_sizes().into_iter().map(build).collect()
    }
}

/// Where the bodies of one size can walk.
#[derive(Clone, Copy)]
pub struct Walkable<'a> {
    /// The size's number in this world. The usual size has 0.
    pub(super) index: usize,
    pub ground: &'a Ground,
    /// It is absent if such a body fits nowhere.
    pub graph: Option<&'a NavigationGraph>,
}

impl World {
    /// Returns where a body of this size can walk. A body whose size no archetype has any longer
    /// is treated as the narrowest size that is as large, or else as an ordinary person.
    #[inline]
    pub fn walkable(&self, size: Option<BodySize>) -> Walkable<'_> {
        let others = &self.navigation.other_sizes;
        let fitting = size.and_then(|size| {
            others.iter().position(|it| it.size >= size && it.size.height() >= size.height())
        });
        self.walkable_at(fitting.map_or(0, |it| it + 1))
    }

    /// Returns the graph on which a body of this size looks for somewhere to go.
    pub fn graph_for(&self, size: Option<BodySize>) -> &NavigationGraph {
        self.walkable(size).graph.unwrap_or(&self.navigation)
    }

    /// Returns where each size of body can walk, with the usual size first.
    pub fn walkables(&self) -> impl Iterator<Item = Walkable<'_>> {
        (0..=self.navigation.other_sizes.len()).map(|index| self.walkable_at(index))
    }

    #[inline]
    fn walkable_at(&self, index: usize) -> Walkable<'_> {
        match index.checked_sub(1).map(|it| &self.navigation.other_sizes[it]) {
            Some(it) => Walkable { index, ground: &it.ground, graph: it.graph.as_ref() },
            None => Walkable { index, ground: &self.ground, graph: Some(&self.navigation) },
        }
    }
}
