use std::{fmt::Display, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::stage::Stage;
use townsfolk_content::{EVERYWHERE, check_position, optional_point, point};
use townsfolk_messages::{Cause, PlaceId, interrupt::Stimulus, note::Note};
use townsfolk_supervisors::{Instruction, Target};

use crate::{AgentId, Destination, FaultSite, Gait, Intent, ObserverId, Phase, Tag, TaskSpec};

const MAX_FAULTS_PER_SECOND: u32 = 1_000_000;
const MAX_FAULT_REPEATS: u32 = 100;

/// Something that the host asks of the town. It takes effect at the start of the next tick, and
/// ends in exactly one [`EventKind::Finished`](crate::EventKind::Finished).
///
/// As JSON it is an object whose `command` key names the variant in snake case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text describes its fields")]
pub enum Command {
    /// Adds a person. It fails as `over_budget` beyond `population.limit`.
    Spawn(Spawn),
    /// Removes an agent for good. Removing a place's cluster revokes its grants and closes it.
    Despawn { agent: Subject },
    /// Has a person drop what it is doing and run `task`. The result is that task's exit.
    Order { agent: AgentId, task: TaskSpec },
    /// Has a person drop what it is doing and return to its default behaviour.
    Cancel { agent: AgentId },
    /// Has a person head for `position`, or stand if there is none. Of those sent in one tick the
    /// newest wins. Two seconds after it stops, it goes its own way again.
    Steer {
        agent: AgentId,
        #[serde(default, deserialize_with = "optional_point")]
        position: Option<Vec3>,
        #[serde(default)]
        gait: Gait,
    },
    /// Gives a person's tasks a [`Note`](crate::task::Note).
    Note {
        agent: AgentId,
        topic: String,
        #[serde(default)]
        value: u64,
    },
    /// Revokes every grant of a place.
    Evict { place: String },
    /// Makes one of the world's `stimulus` kinds happen, with its usual radius unless one is given.
    Stimulus {
        kind: String,
        #[serde(deserialize_with = "point")]
        position: Vec3,
        radius: Option<f32>,
    },
    /// Adds or moves an observer. Tiers and loading follow the nearest; there may be 1,024.
    SetObserver {
        #[serde(default)]
        observer: ObserverId,
        #[serde(deserialize_with = "point")]
        position: Vec3,
    },
    /// Removes an observer. With none left, every region is loaded and everyone is far.
    RemoveObserver { observer: ObserverId },
    /// Changes how many ambient people are kept on the streets.
    SetPeople { count: u32 },
    /// Holds the region at `position` loaded or unloaded; with neither, observers decide again.
    ForceRegion {
        #[serde(deserialize_with = "point")]
        position: Vec3,
        loaded: Option<bool>,
    },
    /// Makes an agent panic at `site`, once or up to 100 `times`.
    Fault {
        agent: Subject,
        #[serde(default)]
        site: FaultSite,
        times: Option<u32>,
    },
    /// Makes the region at `position` panic in one of its own phases.
    FaultRegion {
        #[serde(deserialize_with = "point")]
        position: Vec3,
        phase: Phase,
    },
    /// Makes this many agents, chosen by the seed, panic in each simulated second.
    SetFaults { per_second: u32 },
}

/// An agent: by its id, or a place's cluster by the place's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an agent's id or a place's name")]
#[non_exhaustive]
pub enum Subject {
    /// The agent with this id.
    Agent(AgentId),
    /// The cluster of the place with this name.
    Place(String),
}

impl From<AgentId> for Subject {
    fn from(id: AgentId) -> Self {
        Self::Agent(id)
    }
}

impl From<&str> for Subject {
    fn from(place: &str) -> Self {
        Self::Place(place.into())
    }
}

/// A person to spawn. Unlike an ambient one, it is kept as a record while its region is unloaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Spawn {
    #[serde(deserialize_with = "point")]
    position: Vec3,
    #[serde(default)]
    essential: bool,
    behaviour: Option<TaskSpec>,
}

impl Spawn {
    /// A person at `position`, with the world's default behaviour.
    pub fn at(position: Vec3) -> Self {
        Self { position, essential: false, behaviour: None }
    }

    /// The runtime never removes it: after a quarantine it is restarted.
    pub fn essential(self) -> Self {
        Self { essential: true, ..self }
    }

    /// What it does when it has nothing else to do, and after a restart.
    pub fn behaviour(self, task: TaskSpec) -> Self {
        Self { behaviour: Some(task), ..self }
    }
}

/// The task of walking to a place or a position.
pub fn go_to(to: impl Into<Destination>) -> TaskSpec {
    TaskSpec::named("go_to").with("to", to.into())
}

/// The task of claiming a point of `place`, walking there and staying a while.
pub fn use_scenario(place: &str) -> TaskSpec {
    TaskSpec::named("use_scenario").with("place", place)
}

pub(crate) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    least: T,
    most: T,
) -> Result<T, String> {
    if least <= value && value <= most {
        Ok(value)
    } else {
        Err(format!("{name} {value} is not from {least} to {most}"))
    }
}

impl Command {
    /// Checks the command, and resolves its names. A spawn gets the id `spawned`.
    pub(crate) fn resolve(self, stage: &Stage, spawned: AgentId) -> Result<Instruction, String> {
        let checked = |position| check_position(position).map(|()| position);
        let task = |task| stage.check(&task).map(|()| Arc::new(task));
        let target = |subject| match subject {
            Subject::Agent(id) => Ok(Target::Agent(id)),
            Subject::Place(name) => place(stage, &name).map(Target::Place),
        };
        Ok(match self {
            Self::Spawn(spawn) => Instruction::Spawn(townsfolk_supervisors::Spawn {
                id: spawned,
                position: checked(spawn.position)?,
                is_essential: spawn.essential,
                behaviour: spawn.behaviour.map(task).transpose()?,
            }),
            Self::Despawn { agent } => Instruction::Despawn(target(agent)?),
            Self::Order { agent, task: spec } => {
                Instruction::Order(Target::Agent(agent), task(spec)?)
            }
            Self::Cancel { agent } => Instruction::Cancel(Target::Agent(agent)),
            Self::Steer { agent, position, gait } => {
                let moving =
                    position.map(checked).transpose()?.map(|target| Intent::Move { target, gait });
                Instruction::Steer(
                    Target::Agent(agent),
                    moving.unwrap_or(Intent::Stand { heading: None }),
                )
            }
            Self::Note { agent, topic, value } => {
                Instruction::Note(Target::Agent(agent), Note { topic: Tag::new(&topic), value })
            }
            Self::Evict { place: name } => Instruction::Evict(place(stage, &name)?),
            Self::Stimulus { kind, position, radius } => {
                Instruction::Stimulus(stimulus(stage, &kind, checked(position)?, radius)?)
            }
            Self::SetObserver { observer, position } => {
                Instruction::Observer(observer, Some(checked(position)?))
            }
            Self::RemoveObserver { observer } => Instruction::Observer(observer, None),
            Self::SetPeople { count } => Instruction::SetPeople(within(
                "count",
                count,
                0,
                stage.world.settings.population.limit,
            )?),
            Self::ForceRegion { position, loaded } => {
                Instruction::ForceRegion(checked(position)?, loaded)
            }
            Self::Fault { agent, site, times } => {
                let times = within("times", times.unwrap_or(1), 1, MAX_FAULT_REPEATS)?;
                Instruction::Fault { target: target(agent)?, site, times }
            }
            Self::FaultRegion { position, phase } => {
                Instruction::FaultRegion(checked(position)?, phase)
            }
            Self::SetFaults { per_second } => Instruction::SetFaults(within(
                "faults per second",
                per_second,
                0,
                MAX_FAULTS_PER_SECOND,
            )?),
        })
    }
}

fn place(stage: &Stage, name: &str) -> Result<PlaceId, String> {
    stage.world.places.named(name).ok_or_else(|| format!("no place `{name}`"))
}

fn stimulus(
    stage: &Stage,
    kind: &str,
    position: Vec3,
    radius: Option<f32>,
) -> Result<Stimulus, String> {
    let kinds = &stage.world.settings.stimulus;
    let usual = kinds.get(kind).ok_or_else(|| {
        let names: Vec<_> = kinds.keys().map(String::as_str).collect();
        format!("no stimulus `{kind}`; there are {}", names.join(", "))
    })?;
    let radius = within("radius", radius.unwrap_or(usual.radius), 0.01, EVERYWHERE)?;
    Ok(Stimulus {
        kind: Tag::new(&usual.tag),
        position,
        radius,
        strength: usual.strength,
        cause: Cause::default(),
    })
}
