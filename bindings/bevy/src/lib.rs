#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod mirror;
mod physics;
mod report;

use std::{
    collections::HashMap,
    ops::{Deref, DerefMut},
};

use bevy_app::{App, Plugin, PostUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_transform::TransformSystems;
pub use mirror::{Agent, TownPose, TownVehicle, Townsperson};
pub use physics::TownControls;
pub use report::{HostedBody, TownObserver};
pub use townsfolk;
use townsfolk::{AgentId, Command, Error, Space, Town, Vec3};

/// The most ticks that one frame steps. Time beyond that is dropped, so that a slow frame does not
/// cause an even slower one.
const MAX_TICKS_PER_FRAME: f64 = 8.0;

/// The plugin. It runs the town of the [`Townsfolk`] resource, whenever that resource exists.
#[derive(Clone, Copy, Debug, Default)]
pub struct TownsfolkPlugin;

/// The plugin's system sets. A game can order its own systems before or after them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TownsfolkSystems {
    /// Runs in `PreUpdate`. It steps the town, updates the mirror entities, and passes on the
    /// town's events.
    Mirror,
    /// Runs in `PostUpdate`, after transforms have been propagated. It sends commands, observers
    /// and hosted bodies to the town.
    Report,
}

/// The resource that holds the town, and derefs to it. To load a save, insert a new resource in its
/// place. The mirror entities are then spawned afresh.
#[derive(Resource)]
pub struct Townsfolk {
    town: Town,
    /// The conversion between the town's axes and Bevy's.
    space: Space,
    /// The ticks that have fallen due, or `None` for a town that runs in the background. The
    /// fraction that remains after a step is used to blend poses.
    ticks_due: Option<f64>,
    mirrors: mirror::Mirrors,
    /// The entity of each [`HostedBody`].
    hosted_entities: HashMap<AgentId, Entity>,
    reported: report::LastReport,
}

/// An event of the town, as a Bevy message. Its positions are in the town's axes: see
/// [`Townsfolk::space`].
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct TownEvent {
    /// The town's event.
    pub event: townsfolk::Event,
    /// The mirror or the [`HostedBody`] of the event's agent, if there is one.
    pub entity: Option<Entity>,
}

/// A command to send to the town. A system that needs the command's ticket calls `send` on
/// [`Townsfolk`] instead.
#[derive(Message, Clone, Debug)]
pub struct TownCommand(pub Command);

/// Why a [`TownCommand`], a report or a step was refused.
#[derive(Message, Clone, Debug)]
pub struct TownError(pub Error);

impl Townsfolk {
    /// Wraps a town. A town in lockstep is stepped by Bevy's virtual time, so it pauses and speeds
    /// up with that. A town in the background keeps its own time, and no frame waits for it.
    pub fn new(town: Town) -> Self {
        let ticks_due = (!town.is_running()).then_some(0.0);
        Self {
            town,
            space: Space::BEVY,
            ticks_due,
            mirrors: mirror::Mirrors::default(),
            hosted_entities: HashMap::new(),
            reported: report::LastReport::default(),
        }
    }

    /// The conversion between the town's axes and Bevy's.
    pub fn space(&self) -> Space {
        self.space
    }

    /// Puts Bevy's origin at this position in the town. Every mirror moves at the next frame.
    pub fn set_origin(&mut self, origin: Vec3) {
        self.space = Space::BEVY.with_origin(origin);
    }

    /// The mirror or the [`HostedBody`] of an agent.
    pub fn entity(&self, agent: AgentId) -> Option<Entity> {
        self.hosted_entities.get(&agent).copied().or_else(|| self.mirrors.entity(agent))
    }
}

impl Deref for Townsfolk {
    type Target = Town;

    fn deref(&self) -> &Town {
        &self.town
    }
}

impl DerefMut for Townsfolk {
    fn deref_mut(&mut self) -> &mut Town {
        &mut self.town
    }
}

impl Plugin for TownsfolkPlugin {
    fn build(&self, app: &mut App) {
        let has_a_town = resource_exists::<Townsfolk>;
        let mirroring = (
            step_town,
            report::index_hosted_bodies,
            mirror::update_mirrors,
            mirror::update_transforms,
            physics::update_controls,
        )
            .chain();
        let reporting = (send_commands, report::report_observers_and_bodies)
            .chain()
            .after(TransformSystems::Propagate);
        app.add_message::<TownEvent>()
            .add_message::<TownCommand>()
            .add_message::<TownError>()
            .add_systems(
                PreUpdate,
                (mirror::despawn_stale_mirrors, mirroring.run_if(has_a_town))
                    .chain()
                    .in_set(TownsfolkSystems::Mirror),
            )
            .add_systems(PostUpdate, reporting.run_if(has_a_town).in_set(TownsfolkSystems::Report));
    }
}

/// Steps a town that is in lockstep by the whole ticks that have fallen due.
fn step_town(
    mut townsfolk: ResMut<Townsfolk>,
    time: Res<Time>,
    mut errors: MessageWriter<TownError>,
) {
    let Townsfolk { town, ticks_due: Some(ticks_due), .. } = &mut *townsfolk else { return };
    *ticks_due = (*ticks_due + time.delta_secs_f64() * f64::from(town.world().ticks_per_second()))
        .min(MAX_TICKS_PER_FRAME);
    if *ticks_due >= 1.0 {
        errors.write_batch(town.step(*ticks_due as u64).err().map(TownError));
        *ticks_due = ticks_due.fract();
    }
}

fn send_commands(
    mut town: ResMut<Townsfolk>,
    mut commands: MessageReader<TownCommand>,
    mut errors: MessageWriter<TownError>,
) {
    errors
        .write_batch(commands.read().filter_map(|it| town.send(it.0.clone()).err()).map(TownError));
}
