//! The form in which saves and recordings hold the game's commands.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};
use townsfolk_content::Draft;
use townsfolk_messages::id::HOST;
use townsfolk_supervisors::{Instruction, OpaquePayload, ResendableCommand};

use crate::{
    AgentId, Command, Error, Ticket, World, WorldBuilder,
    current_world::CurrentWorld,
    world::{Additions, BaseContent, WorldSource},
};

/// A command, with the ticket and the id that it was given.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedCommand {
    pub ticket: Ticket,
    /// The id of the new agent, if the command is a spawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spawned: Option<AgentId>,
    what: RecordedAction,
}

/// The call that the game made.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RecordedAction {
    /// The game sent a command.
    Command(Box<Command>),
    /// The game called `set_world`. `content` is the new content as TOML, or `None` if that is
    /// unchanged.
    SetWorld { content: Option<String>, additions: Additions },
    /// The game set or removed a chunk, which was built together with the chunk before it.
    MergedChunk(Box<Command>),
    /// The game sent something that waited for a build, and then proved to have this problem.
    Refused(String),
}

/// Returns the world source in a payload that is known to hold no command.
pub(super) fn world_source_in(payload: &OpaquePayload) -> &WorldSource {
    payload.downcast_ref().expect("what is no command is a recipe")
}

pub(super) fn content_as_toml(content: &Draft) -> String {
    content.toml_added_since(&Draft::default())
}

impl RecordedCommand {
    /// Converts a queued command. `content` is the content that a recording has written last. If a
    /// change of world has different content, the result includes all of it, and `content` is
    /// updated.
    pub(super) fn of(queued: &ResendableCommand, content: Option<&mut Arc<BaseContent>>) -> Self {
        let command = queued.payload.downcast_ref::<Command>();
        let action = command.map(|it| RecordedAction::Command(Box::new(it.clone())));
        let what = match action.or_else(|| queued.payload.downcast_ref().cloned()) {
            Some(action) => action,
            None => {
                let WorldSource { base, additions, .. } = world_source_in(&queued.payload);
                let content = content.filter(|known| !Arc::ptr_eq(known, base)).map(|known| {
                    *known = base.clone();
                    content_as_toml(base)
                });
                RecordedAction::SetWorld { content, additions: additions.clone() }
            }
        };
        Self { ticket: queued.ticket, spawned: queued.spawned, what }
    }

    /// Whether the command has a spawned id if it needs one, and none if it cannot have one.
    pub fn has_fitting_spawned_id(&self) -> bool {
        match &self.what {
            RecordedAction::Command(command) => self.spawned.is_some() == command.is_a_spawn(),
            RecordedAction::Refused(_) => true,
            _ => self.spawned.is_none(),
        }
    }

    /// Checks some commands again, starting from the world that they are now sent in. Returns each
    /// one's instruction, and its payload for later saves.
    pub fn resolve_all(all: &[Self], world: &mut Cow<CurrentWorld>) -> Vec<Resolved> {
        // Whether the last change of world has built the merged chunks that follow it. If they do
        // not fit a patched world together, each is tried alone.
        let mut are_merged_built = false;
        let mut resolved = Vec::new();
        for (at, recorded) in all.iter().enumerate() {
            resolved.push(match &recorded.what {
                RecordedAction::Command(command) if command.chunk_edit().is_some() => {
                    let merged = merged_chunks(&all[at + 1..]);
                    let together = (!merged.is_empty())
                        .then(|| CurrentWorld::resolve_chunks(world, command, merged).ok());
                    let together = together.flatten();
                    are_merged_built = together.is_some();
                    match together {
                        Some(it) => (Ok(it), Arc::new(Command::clone(command)) as OpaquePayload),
                        None => recorded.resolve(world),
                    }
                }
                merged @ RecordedAction::MergedChunk(command) if are_merged_built => (
                    Ok(CurrentWorld::merged_chunk(command)),
                    Arc::new(merged.clone()) as OpaquePayload,
                ),
                _ => recorded.resolve(world),
            });
        }
        resolved
    }

    /// Checks this command by itself.
    fn resolve(&self, current_world: &mut Cow<CurrentWorld>) -> Resolved {
        match &self.what {
            RecordedAction::Command(command) | RecordedAction::MergedChunk(command) => {
                let command = Command::clone(command);
                let spawned = self.spawned.unwrap_or(HOST);
                (CurrentWorld::resolve(current_world, command.clone(), spawned), Arc::new(command))
            }
            RecordedAction::SetWorld { content, additions } => {
                let world =
                    rebuild_world(&current_world.world, content.as_deref(), additions.clone());
                let instruction =
                    world.and_then(|world| CurrentWorld::switch_to(current_world, world, None));
                (instruction, current_world.world.source.clone())
            }
            refused @ RecordedAction::Refused(problem) => {
                let problem = problem.clone();
                let instruction = Instruction::Refused { spawned: self.spawned, problem };
                (Ok(instruction), Arc::new(refused.clone()))
            }
        }
    }
}

/// A command's instruction or error, and its payload.
type Resolved = (Result<Instruction, Error>, OpaquePayload);

/// Returns the merged chunks that come before the next change of world in `later`.
fn merged_chunks(later: &[RecordedCommand]) -> Vec<&Command> {
    let mut merged = Vec::new();
    for recorded in later {
        match &recorded.what {
            RecordedAction::MergedChunk(command) => merged.push(&**command),
            RecordedAction::Command(command) if command.changes_world() => break,
            RecordedAction::SetWorld { .. } => break,
            RecordedAction::Command(_) | RecordedAction::Refused(_) => {}
        }
    }
    merged
}

/// Builds the world that a recorded `set_world` led to.
fn rebuild_world(
    current: &World,
    content: Option<&str>,
    additions: Additions,
) -> Result<World, Error> {
    let base = match content {
        Some(text) => Arc::new(WorldBuilder::new().toml(text)?.0),
        None => current.source.base.clone(),
    };
    World::from_source(current.source.replaced(base, additions), &[current])
}
