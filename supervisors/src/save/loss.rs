//! Finds what a save refers to that a patched world or game no longer has.

use std::fmt;

use serde::Serialize;
use townsfolk_actors::{
    npc::NpcRecord,
    static_data::StaticData,
    task::{LostTask, TaskRegistry},
};
use townsfolk_messages::{AgentId, PlaceId, Tick, routine::Venue};

use crate::{
    city::{WorldSummary, definition_keys},
    region::{Agent, AgentSlot},
};

/// Something in a save that the town had to give up when it loaded that save.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The agent that is affected. A place that is gone gives one loss with no agent, and one for
    /// each person who used it.
    pub agent: Option<AgentId>,
    /// The kind of thing that was lost.
    pub kind: LossKind,
    /// The name of the thing. For a command, this is its ticket.
    pub name: String,
    /// What has become of the thing.
    pub why: String,
}

/// The kinds of thing that a [`Loss`] can be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossKind {
    /// A place, or a person's home or workplace.
    Place,
    /// A person's routine.
    Routine,
    /// A person's archetype.
    Archetype,
    /// A task that a person was running, or had as its default behaviour.
    Task,
    /// An archetype, district, routine, vehicle model, weapon, faction or fact that the content
    /// defined. The name is its key.
    Definition,
    /// A chunk that no longer fits the world.
    Chunk,
    /// The settings that `configure` commands had applied to the world.
    Settings,
    /// A command that was still queued. It fails as `obsolete`.
    Command,
}

pub fn loss(agent: Option<AgentId>, kind: LossKind, name: &str, why: impl ToString) -> Loss {
    Loss { agent, kind, name: name.into(), why: why.to_string() }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = format!("{:?}", self.kind).to_lowercase();
        match self.agent {
            Some(agent) => write!(f, "{agent} has lost the {kind} `{}`: {}", self.name, self.why),
            None => write!(f, "the town has lost the {kind} `{}`: {}", self.name, self.why),
        }
    }
}

/// The usual reason for a loss.
const GONE: &str = "the world no longer has it";

/// Compares a save with the world and the tasks that it is loaded into.
pub(super) struct LoadValidator<'a> {
    static_data: &'a StaticData,
    /// A summary of the world that the save was taken in, if that has been patched since.
    saved_world: Option<&'a WorldSummary>,
    /// Whether the patch may have removed someone's home or workplace.
    has_lost_sites: bool,
    /// The tick of the save.
    now: Tick,
}

impl<'a> LoadValidator<'a> {
    pub fn new(
        static_data: &'a StaticData,
        saved_world: Option<&'a WorldSummary>,
        now: Tick,
    ) -> Self {
        let mut validator = Self { static_data, saved_world, has_lost_sites: false, now };
        validator.has_lost_sites = saved_world
            .is_some_and(|it| !it.has_same_ground(&static_data.world))
            || validator.world_losses().iter().any(|it| it.kind == LossKind::Place);
        validator
    }

    /// Returns the loss of a place, if the saved world had it and the patched one does not.
    fn lost_place(&self, agent: Option<AgentId>, place: PlaceId) -> Option<Loss> {
        let places = &self.static_data.world.places;
        (self.saved_world?.has_place(place) && !places.has(place)).then(|| {
            let name = &places.get(place).name;
            let is_changed = places.named(name).is_some_and(|new| places.has(new));
            loss(agent, LossKind::Place, name, if is_changed { "it has changed" } else { GONE })
        })
    }

    /// Returns the losses that concern no agent in particular.
    pub fn world_losses(&self) -> Vec<Loss> {
        let Some(saved_world) = self.saved_world else { return Vec::new() };
        let world = &self.static_data.world;
        let places =
            (0..world.places.id_count() as u32).filter_map(|id| self.lost_place(None, PlaceId(id)));
        let present = definition_keys(&world.settings);
        let gone = saved_world.definitions.difference(&present);
        places.chain(gone.map(|key| loss(None, LossKind::Definition, key, GONE))).collect()
    }

    /// Turns an agent's saved tasks back into running ones, and adds everything that the agent has
    /// lost to `losses`.
    pub fn restore_agent(&self, slot: &mut AgentSlot, losses: &mut Vec<Loss>) {
        let Agent::Npc(npc) = &mut slot.agent else { return };
        let agent = Some(slot.id);
        for LostTask { name, reason: why } in npc.restore_tasks(TaskRegistry::of(self.static_data))
        {
            slot.wake_at = self.now + 1;
            losses.push(loss(agent, LossKind::Task, &name, why));
        }
        if let Some(spec) = &npc.record.behaviour {
            let why = self.static_data.check_task(spec).err();
            losses.extend(why.map(|why| loss(agent, LossKind::Task, spec.name(), why)));
        }
        if let Some(saved_world) = self.saved_world {
            self.find_record_losses(saved_world, agent, &npc.record, losses);
        }
    }

    /// Adds the places, routines and archetype that a person's record names and the patch has
    /// removed.
    fn find_record_losses(
        &self,
        saved_world: &WorldSummary,
        agent: Option<AgentId>,
        record: &NpcRecord,
        losses: &mut Vec<Loss>,
    ) {
        let world = &self.static_data.world;
        let venue = record.appointment().and_then(|it| match it.venue {
            Venue::Place(place) => Some(place),
            _ => None,
        });
        let used = record.claims.iter().map(|it| it.place).chain(venue);
        losses.extend(used.filter_map(|place| self.lost_place(agent, place)));
        let mut need = |kind, name: &str, exists: bool| {
            // Something that the saved world lacked too was lost in an earlier patch, and is not
            // reported again.
            let was_there = || match kind {
                LossKind::Place => self.has_lost_sites,
                LossKind::Routine => saved_world.definitions.contains(&format!("routine.{name}")),
                _ => saved_world.definitions.contains(&format!("archetype.{name}")),
            };
            losses.extend((!exists && was_there()).then(|| loss(agent, kind, name, GONE)))
        };
        if let Some(name) = record.identity.as_ref().and_then(|who| who.archetype.as_ref()) {
            need(LossKind::Archetype, name, world.settings.archetype.contains_key(name));
        }
        let Some(routine_state) = &record.routine else { return };
        for name in routine_state.current_home().into_iter().chain(routine_state.current_work()) {
            need(LossKind::Place, name, world.places.position(name).is_some());
        }
        let of_quests = routine_state.overrides().iter().filter_map(|it| it.routine.as_ref());
        let followed = routine_state.appointment.as_ref().map(|it| &it.routine);
        for name in of_quests.chain(&routine_state.routine).chain(followed) {
            need(LossKind::Routine, name, world.settings.routine.contains_key(name));
        }
    }
}
