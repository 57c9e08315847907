//! What a body makes of a stimulus.

use glam::Vec3;
use townsfolk_messages::interrupt::{Interrupt, Stimulus};

/// The stimulus as it is heard at `listener`, if it carries that far.
pub fn hear(stimulus: &Stimulus, listener: Vec3) -> Option<Interrupt> {
    let nearness = 1.0 - listener.distance(stimulus.position) / stimulus.radius;
    (nearness >= 0.0).then_some(Interrupt {
        kind: stimulus.kind,
        position: stimulus.position,
        strength: stimulus.strength * nearness,
    })
}
