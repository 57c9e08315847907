//! Tracks, on the game's thread, the world against which the next command must be checked.

use std::{borrow::Cow, sync::Arc};

use townsfolk_actors::{static_data::StaticData, task::TaskRegistry};
use townsfolk_content::geometry::Bounds;
use townsfolk_supervisors::{Instruction, WorldChange};
use townsfolk_world::changes::WorldDiff;

use crate::{AgentId, Command, Error, World};

/// The world that a town will be in once all commands sent so far have taken effect.
#[derive(Clone)]
pub(crate) struct CurrentWorld {
    pub world: World,
    /// That world, with the town's tasks, seed and ids.
    pub static_data: Arc<StaticData>,
}

impl CurrentWorld {
    /// Checks a command and converts it. If the command changes the world, the new one is built and
    /// stored in `this`.
    pub fn resolve(
        this: &mut Cow<Self>,
        command: Command,
        spawned: AgentId,
    ) -> Result<Instruction, Error> {
        let (world, collision) = match command {
            Command::SetChunk { name, chunk, await_collision } => {
                let area = await_collision.then(|| chunk.bounds());
                (this.world.with_chunk(&name, chunk)?, Some((name, area)))
            }
            Command::RemoveChunk { name } => (this.world.without_chunk(&name)?, Some((name, None))),
            Command::Configure { toml } => (this.world.configured(&toml)?, None),
            other => return other.resolve(&this.static_data, spawned).map_err(Error::Invalid),
        };
        Self::switch_to(this, world, collision)
    }

    /// Stores `world` in `this`, and returns the instruction that moves the town there. `collision`
    /// names a chunk, with the area in which it awaits the game's collision geometry.
    pub fn switch_to(
        this: &mut Cow<Self>,
        world: World,
        collision: Option<(String, Option<Bounds>)>,
    ) -> Result<Instruction, Error> {
        let old = &this.static_data.world;
        let new = &world.built.settings;
        if (old.settings.regions.size, old.settings.time.ticks_per_second)
            != (new.regions.size, new.time.ticks_per_second)
        {
            return Err(Error::Invalid(
                "regions.size and time.ticks_per_second cannot change while a town runs".into(),
            ));
        }
        let static_data = world.build_static_data(
            Some(&old.numbering()),
            TaskRegistry::of(&this.static_data).without_content(),
            this.static_data.seed,
        )?;
        let world_source = world.source.clone();
        let diff = WorldDiff::between(old, &static_data.world);
        *this = Cow::Owned(Self { world, static_data: static_data.clone() });
        Ok(Instruction::ChangeWorld(WorldChange { static_data, diff, world_source, collision }))
    }
}
