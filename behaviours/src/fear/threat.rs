//! Helpers for the tasks that respond to a threat: where the threat is, and how to face it.

use glam::{Vec2, Vec3};
use townsfolk_actors::task::{Step, TaskContext};
use townsfolk_messages::{motion::Posture, request::Question};

/// The position of the threat: `given` if the task has one, or else the source of the latest
/// interrupt, or else a spot just ahead of the person. It also turns the person's attention to that
/// position.
pub fn threat_position(given: Option<Vec3>, context: &mut TaskContext) -> Vec3 {
    let here = context.body().position();
    let heading = context.body().heading();
    if given.is_some() || context.senses().interrupt().is_none() {
        context
            .senses()
            .attend_to(given.unwrap_or(here + Vec2::from_angle(heading).extend(0.0) * 0.01));
    }
    context.senses().interrupt().map_or(here, |interrupt| interrupt.position)
}

/// Faces a threat in a posture, and plays the animation `cue` for `seconds`. Any earlier request of
/// the task is withdrawn.
pub fn face_and_play(
    threat: Vec3,
    posture: Posture,
    cue: &str,
    seconds: f32,
    context: &mut TaskContext,
) -> Step {
    let heading = context.body().heading_to(threat);
    context.body().pose(posture, Some(heading));
    context.body().look_at_person(threat);
    context.expect(seconds);
    context.host().withdraw_all();
    context.host().ask(Question::Play { cue: cue.into(), seconds });
    Step::wait(seconds)
}
