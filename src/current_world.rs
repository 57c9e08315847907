//! Tracks the world against which the next command must be checked.

use std::{borrow::Cow, sync::Arc};

use townsfolk_actors::{static_data::StaticData, task::TaskRegistry};
use townsfolk_content::geometry::Bounds;
use townsfolk_supervisors::{Instruction, WorldChange};
use townsfolk_world::changes::WorldDiff;

use crate::{AgentId, Command, Error, World};

/// The world that a town will be in once all commands in its queue have taken effect.
#[derive(Clone)]
pub(crate) struct CurrentWorld {
    /// The world, with the ids that the town has given to its places and regions.
    pub world: World,
    /// That world, with the town's tasks and seed.
    pub static_data: Arc<StaticData>,
}

/// Returns the name of the chunk that a command changes, and the area in which the chunk awaits the
/// game's collision geometry.
fn collision_of(command: &Command) -> Option<(String, Option<Bounds>)> {
    let (name, chunk) = command.chunk_edit()?;
    let is_awaited = matches!(command, Command::SetChunk { await_collision: true, .. });
    Some((name.into(), chunk.filter(|_| is_awaited).map(|chunk| chunk.bounds())))
}

impl CurrentWorld {
    /// Checks a command and converts it. If the command changes the world, the new one is built and
    /// stored in `this`.
    pub fn resolve(
        this: &mut Cow<Self>,
        command: Command,
        spawned: AgentId,
    ) -> Result<Instruction, Error> {
        match command {
            Command::SetChunk { .. } | Command::RemoveChunk { .. } => {
                Self::resolve_chunks(this, &command, [])
            }
            Command::Configure { toml } => {
                let world = this.world.configured(&toml)?;
                Self::switch_to(this, world, None)
            }
            other => other.resolve(&this.static_data, spawned).map_err(Error::Invalid),
        }
    }

    /// Builds one world with the chunks that `first` and the `later` commands add and remove, and
    /// returns the instruction of `first`. Each later chunk needs a [`Self::merged_chunk`].
    pub fn resolve_chunks<'a>(
        this: &mut Cow<Self>,
        first: &'a Command,
        later: impl IntoIterator<Item = &'a Command>,
    ) -> Result<Instruction, Error> {
        let edits = [first].into_iter().chain(later).filter_map(Command::chunk_edit);
        let world = this.world.with_chunk_edits(edits)?;
        Self::switch_to(this, world, collision_of(first))
    }

    /// Returns the instruction for a chunk's command whose world an earlier command has built.
    pub fn merged_chunk(command: &Command) -> Instruction {
        Instruction::MergedChunk(collision_of(command))
    }

    /// Stores `world` in `this`, and returns the instruction that moves the town there. `collision`
    /// names a chunk, with the area in which it awaits the game's collision geometry.
    pub fn switch_to(
        this: &mut Cow<Self>,
        world: World,
        collision: Option<(String, Option<Bounds>)>,
    ) -> Result<Instruction, Error> {
        this.check_fixed_settings(&world)?;
        let old = &this.static_data.world;
        let world = world.numbered(|it| it.numbered_after(old))?;
        let static_data = world.build_static_data(this.tasks(), this.static_data.seed)?;
        let world_source = world.source.clone();
        let diff = WorldDiff::between(old, &static_data.world);
        *this = Cow::Owned(Self { world, static_data: static_data.clone() });
        Ok(Instruction::ChangeWorld(WorldChange { static_data, diff, world_source, collision }))
    }

    /// Returns a [preview](World::preview) of the world that some changes lead to.
    pub fn preview(&self, changes: &[&Command]) -> Result<Self, Error> {
        let world = self.world.preview(changes)?;
        self.check_fixed_settings(&world)?;
        let static_data = world.build_static_data(self.tasks(), self.static_data.seed)?;
        Ok(Self { world, static_data })
    }

    /// Refuses a world that differs from this one in a setting that a running town cannot change.
    pub fn check_fixed_settings(&self, other: &World) -> Result<(), Error> {
        let [old, new] = [&self.world, other].map(|world| {
            let settings = &world.built.settings;
            (settings.regions.size, settings.time.ticks_per_second)
        });
        if old != new {
            return Err(Error::Invalid(
                "regions.size and time.ticks_per_second cannot change while a town runs".into(),
            ));
        }
        Ok(())
    }

    /// Returns the game's tasks, ready to be joined to another world.
    fn tasks(&self) -> TaskRegistry {
        TaskRegistry::of(&self.static_data).without_content()
    }
}
