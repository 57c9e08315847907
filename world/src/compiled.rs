//! The derived parts of a world that a compiled file holds, so that opening it need not derive them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_content::{Content, ContentError};

use crate::{World, fault::LayoutFault, roads::Roads};

/// Everything that is slow to derive from a world's content.
///
/// No part may depend on the numbers of people, residents and vehicles, on `tiers.near`, or on the
/// clock's start and scale, because a game may set those when it opens the file. The parts are
/// written without their field names, so none may use `skip_serializing_if`.
#[derive(Serialize, Deserialize)]
pub struct CompiledParts {
    pub(crate) roads: Arc<Roads>,
    pub(crate) faults: Vec<LayoutFault>,
}

impl World {
    /// Returns the parts to write to a compiled file.
    pub fn compiled_parts(&self) -> CompiledParts {
        CompiledParts { roads: self.roads.clone(), faults: self.faults.clone() }
    }

    /// Puts a world together from its content, and the parts that were derived from that content.
    pub fn from_compiled(content: Content, parts: CompiledParts) -> Result<Self, ContentError> {
        Self::build_with(content, &[], Some(parts))
    }
}
