//! Fits a save to the world that it is loaded into, which may have been patched since.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use townsfolk_actors::task::TaskRegistry;
use townsfolk_messages::fault;
use townsfolk_supervisors::save::{InitialState, SaveHeader, loss};

use super::{
    Save, WorldIdentity,
    container::{BUILD, FileKind},
};
use crate::{Error, Loss, LossKind, Tick, World, current_world::CurrentWorld, world::Additions};

fn load_error(problem: impl ToString) -> Error {
    FileKind::Save.load_error(None, problem)
}

impl fmt::Display for WorldIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "the world `{name}`")?,
            None => write!(f, "a world with no name")?,
        }
        self.origin.iter().try_for_each(|[lat, lon]| write!(f, " at {lat}, {lon}"))
    }
}

impl WorldIdentity {
    /// Checks that a save of this world may be loaded into the world `other`.
    fn check_matches(&self, other: &Self) -> Result<(), String> {
        if (&self.name, self.origin) != (&other.name, other.origin) {
            return Err(format!("it is of another world: {self}, where this is {other}"));
        }
        let fixed = [
            ("regions.size", self.region_size, other.region_size),
            ("time.ticks_per_second", self.ticks_per_second as f32, other.ticks_per_second as f32),
        ];
        fixed.into_iter().find(|it| it.1 != it.2).map_or(Ok(()), |(key, was, is)| {
            Err(format!("{key} was {was} and is {is}; no patch may change that"))
        })
    }
}

impl Save {
    /// Decodes the save for `world`, on `threads` threads. Returns the world with the save's
    /// chunks, the state to start from, and whatever could not be carried over.
    pub(crate) fn open(
        &self,
        world: World,
        tasks: TaskRegistry,
        threads: usize,
    ) -> Result<(CurrentWorld, InitialState, Vec<Loss>), Error> {
        let manifest = &self.manifest;
        let identity = WorldIdentity::of(&world.built.settings);
        let SaveHeader { numbering, mut world_summary } =
            SaveHeader::unpack(&self.blocks[1], self.format).map_err(load_error)?;
        // Refuse a save of another world before building anything. That is possible only if no
        // `configure` command can have changed the settings that are compared.
        if manifest.additions.configured.is_empty() {
            manifest.world.check_matches(&identity).map_err(load_error)?;
        }
        let mut losses = Vec::new();
        let world = apply_additions(world, &manifest.additions, &tasks, &mut losses)?;
        manifest
            .world
            .check_matches(&WorldIdentity::of(&world.built.settings))
            .map_err(load_error)?;
        let is_anonymous = identity.name.is_none() && identity.origin.is_none();
        if is_anonymous
            && !world_summary.has_same_ground(&world.built)
            && numbering.is_foreign_to(&world.built)
        {
            return Err(load_error(
                "it is of another world, with other ground and other places; neither has a `world.name`",
            ));
        }
        if manifest.build != BUILD {
            world_summary.forget_fingerprints();
        }
        // Before the first tick nothing has an id, so there is no numbering to keep.
        let has_begun = manifest.tick > Tick(0);
        let world = world.numbered(|it| match has_begun {
            true => it.numbered_as(&numbering, |place| world_summary.has_place(place)),
            false => it.numbered_afresh(),
        })?;
        // Decoding may panic: it runs the code of the game's tasks, and a file with forged
        // checksums can hold any state.
        let opened = catch_unwind(AssertUnwindSafe(|| {
            let static_data = world.build_static_data(tasks, manifest.seed)?;
            let opened = match has_begun {
                true => InitialState::open(
                    &self.blocks[2..],
                    self.format,
                    world_summary,
                    &static_data,
                    threads,
                )
                .map_err(load_error)?,
                false => (InitialState::fresh(&static_data.world), Vec::new()),
            };
            Ok::<_, Error>((static_data, opened))
        }));
        let (static_data, (state, more)) =
            opened.map_err(|panic| load_error(fault::describe(&*panic)))??;
        losses.extend(more);
        Ok((CurrentWorld { world, static_data }, state, losses))
    }
}

/// Returns `world` with a save's chunks and configured settings in place of its own. Each one that
/// no longer fits is left out and added to `losses`.
fn apply_additions(
    world: World,
    wanted: &Additions,
    tasks: &TaskRegistry,
    losses: &mut Vec<Loss>,
) -> Result<World, Error> {
    if world.source.additions == *wanted {
        return Ok(world);
    }
    let attempt = |additions, earlier: &World| {
        let world = World::from_source(
            earlier.source.replaced(earlier.source.base.clone(), additions),
            &[earlier],
        )?;
        world.build_static_data(tasks.duplicate(), 0).map(|_| world)
    };
    if let Ok(world) = attempt(wanted.clone(), &world) {
        return Ok(world);
    }
    // Find the parts that do not fit by bisection, so that a few among many cost only a few builds.
    // In `parts`, `None` stands for the configured settings.
    let mut world = attempt(Additions::default(), &world)?;
    let settings = (!wanted.configured.is_empty()).then_some(None);
    let parts: Vec<_> = settings.into_iter().chain(wanted.chunks.keys().map(Some)).collect();
    let mut groups = vec![&parts[..]];
    while let Some(group) = groups.pop() {
        let mut additions = world.source.additions.clone();
        for part in group {
            match *part {
                Some(name) => {
                    _ = additions.chunks.insert(name.clone(), wanted.chunks[name].clone())
                }
                None => additions.configured = wanted.configured.clone(),
            }
        }
        match (attempt(additions, &world), group) {
            (Ok(wider), _) => world = wider,
            (Err(error), [Some(name)]) => losses.push(loss(None, LossKind::Chunk, name, error)),
            (Err(error), [] | [None]) => {
                losses.push(loss(None, LossKind::Settings, "configure", error))
            }
            (Err(_), _) => groups.extend(group.chunks(group.len().div_ceil(2)).rev()),
        }
    }
    Ok(world)
}
