//! The derived parts of a world that a compiled file holds, so that opening it need not derive them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_content::{Content, ContentError};

use crate::{
    Blueprint, World, areas::buildings::DoorPieces, geometry::Geometry, layers::LayerSummary,
    nav::CompiledGraph, places::scatter::Scatter, roads::Roads,
};

/// Everything that is slow to derive from a world's content.
///
/// No part may depend on the numbers of people, residents and vehicles, on `tiers.near`, or on the
/// clock's start and scale, because a game may set those when it opens the file. The parts are
/// written without their field names, so none may use `skip_serializing_if`.
#[derive(Serialize, Deserialize)]
pub struct CompiledParts {
    content: LayerSummary,
    geometry: CompiledGeometry,
    places: CompiledPlaces,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CompiledGeometry {
    pub roads: Arc<Roads>,
    pub pavements: LayerSummary,
}

/// The navigation graph for each size of body. It is stored apart from the other parts, so that only
/// one of the two is in memory twice over while a file is opened.
#[derive(Serialize, Deserialize)]
pub struct CompiledGraphs(pub(crate) Vec<CompiledGraph>);

#[derive(Serialize, Deserialize)]
pub(crate) struct CompiledPlaces {
    pub scatter: Scatter,
    pub door_pieces: DoorPieces,
}

impl World {
    /// Returns the parts to write to a compiled file. The world must have no chunks.
    pub fn compiled_parts(&self) -> CompiledParts {
        CompiledParts {
            content: self.blueprint.content.summary().clone(),
            geometry: self.geometry.compiled(),
            places: CompiledPlaces {
                scatter: self.scatter.clone(),
                door_pieces: self.buildings.door_pieces().clone(),
            },
        }
    }

    pub fn compiled_graphs(&self) -> CompiledGraphs {
        CompiledGraphs(self.geometry.sizes.iter().map(|it| it.graph.compiled()).collect())
    }

    /// Puts a world together from its content, and the parts that were derived from that content.
    pub fn from_compiled(
        content: Content,
        parts: CompiledParts,
        graphs: CompiledGraphs,
    ) -> Result<Self, ContentError> {
        let blueprint = Blueprint::with_summary(content, Some(parts.content));
        let geometry = Geometry::from_compiled(blueprint.clone(), parts.geometry, graphs);
        Self::assemble(blueprint, geometry.layers.clone(), geometry, None, Some(parts.places))
    }
}
