//! The built-in tasks, one to a file. They use only what a game's own tasks can use.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.

mod ambient {
    pub mod look_at;
    pub mod wander;
}
mod fear {
    pub mod flee;
}
mod scenario {
    pub mod play;
    pub mod use_scenario;
}
mod traverse {
    pub mod cross;
    pub mod go_to;
    pub mod walk;
}

use townsfolk_actors::task::Registry;
pub use traverse::{
    go_to::Destination,
    walk::{Progress, Walk},
};

use crate::{
    ambient::{
        look_at::LookAt,
        wander::{Wander, WanderTuning},
    },
    fear::flee::{Flee, FleeTuning},
    scenario::{play::Play, use_scenario::UseScenario},
    traverse::{
        cross::{Traverse, TraverseTuning},
        go_to::GoTo,
    },
};

pub fn register(registry: &mut Registry) {
    registry.add::<Wander>();
    registry.add_tuning::<WanderTuning>();
    registry.add::<GoTo>();
    registry.add::<Traverse>();
    registry.add_tuning::<TraverseTuning>();
    registry.add::<UseScenario>();
    registry.add::<Play>();
    registry.add::<LookAt>();
    registry.add::<Flee>();
    registry.add_tuning::<FleeTuning>();
}
