//! Decides who comes with a new passer-by.

use std::{f32::consts::TAU, sync::Arc};

use glam::{Vec2, Vec3};
use townsfolk_messages::{AgentId, order::TaskSpec};

use crate::city::context::{CityContext, RandomStream};

/// The metres from their leader at which the others of a group appear.
const RADIUS: f32 = 0.8;
/// How many spots round the leader there are.
const SPOTS: u32 = 7;

/// Draws the size of a passer-by's group, and returns a spot and a behaviour for each of the others in it.
pub fn companions<'a>(
    context: &CityContext<'a>,
    leader: AgentId,
    position: Vec3,
) -> impl Iterator<Item = (Vec3, Arc<TaskSpec>)> + use<'a> {
    let world = context.world();
    let population = &world.settings.population;
    let drawn = context
        .random_for(RandomStream::Groups, leader.to_bits())
        .weighted(population.groups.iter().copied());
    let count = drawn.filter(|_| population.behaviour.name() == "wander").unwrap_or(0);
    let around = (0..SPOTS).map(move |it| {
        position + (Vec2::from_angle(TAU * it as f32 / SPOTS as f32) * RADIUS).extend(0.0)
    });
    let spots = around.filter(move |&spot| {
        world.nearest_ground_if_stranded(spot).is_none()
            && world.ground.is_line_clear(position + Vec3::Z, spot + Vec3::Z)
            && world.roads.lanes_under(spot, world.settings.walking.radius).next().is_none()
    });
    spots.zip(1u8..).take(count).map(move |(spot, number)| {
        let follow =
            TaskSpec::named("follow").with("who", leader.to_string()).with("abreast", number);
        (spot, Arc::new(follow.with("otherwise", &population.behaviour)))
    })
}
