//! The tasks of a body under physical control, and those that carry such a body.
//!
//! A reaction to a blow is a state machine. Each stage is a task, which hands over to the next:
//!
//! ```text
//! hit, explosion -> stumble -> return_to_animation       if the person keeps its feet
//! hit, stumble, fire -> fall                             if it does not
//! fall, high_fall, explosion, shock -> relax
//! relax -> get_up -> return_to_animation
//! relax -> injured_on_ground -> crawl -> get_up          if it is badly hurt
//! ```
//!
//! A stage names its own successors, except for the transitions in this file, which many stages
//! share or which lead back to an earlier stage.

pub mod carried;
pub mod carry;
pub mod crawl;
pub mod explosion;
pub mod fall;
pub mod fire;
pub mod get_up;
pub mod high_fall;
pub mod hit;
pub mod hit_tuning;
pub mod injured_on_ground;
pub mod knocked_out;
pub mod reaction_stage;
pub mod relax;
pub mod return_to_animation;
pub mod shock;
pub mod stumble;

use townsfolk_actors::task::{Step, TaskContext};
use townsfolk_messages::{impact::Shove, request::Answer};

use self::{high_fall::HighFall, hit_tuning::HitTuning, relax::Relax};

/// Ends any stage whose body has begun to drop fast, and hands over to `high_fall`.
fn become_high_fall(shove: Shove) -> Step {
    Step::succeed("falling").then(HighFall::already_pushed(shove))
}

/// Ends a stage whose body has hit the ground: deals the damage of the landing, and hands over to
/// `relax`.
fn land(answer: Answer, shove: Shove, context: &mut TaskContext) -> Step {
    let HitTuning { high_fall, fall_damage, .. } = context.tuning();
    if let Answer::Settled(speed) = answer {
        context.health().hurt((speed - high_fall) * fall_damage);
    }
    Step::succeed("landed").then(Relax::already_pushed(shove))
}

/// Ends a stage whose person has died on the ground, and hands back to `relax`.
fn lie_still(shove: Shove) -> Step {
    Step::succeed("still").then(Relax::already_pushed(shove))
}
