//! Mistakes in a layout that is well formed but cannot be what its author meant, such as a lane
//! that leads nowhere.

use serde::{Deserialize, Serialize};

use crate::{World, layers, nav};

/// One mistake in a layout. A world with faults still runs, and `townsfolk check` reports them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutFault {
    /// The name of the layout's list that holds the faulty item, such as `way`.
    #[serde(deserialize_with = "townsfolk_content::list_name")]
    pub list: townsfolk_content::ListName,
    /// The item's index in that list.
    pub index: usize,
    /// What is wrong, in words for the author.
    pub problem: String,
    /// What the author can do about it.
    pub remedy: String,
}

impl World {
    /// Surveys the whole world for mistakes, which takes about as long as building it. An item's index
    /// counts through the world's own layout, and then through its chunks.
    pub fn find_faults(&self) -> Vec<LayoutFault> {
        let layout = layers::merge(&self.blueprint.content, &self.blueprint.chunks);
        let faults = [self.roads.faults.clone(), nav::faults(&layout, self)].concat();
        self.geometry.unload_ground();
        faults
    }
}
