//! Checks a command on the host's thread, and resolves the names that the world fixes.

use std::{fmt::Display, sync::Arc};

use glam::Vec3;
use townsfolk_actors::stage::Stage;
use townsfolk_content::{
    EVERYWHERE, LONGEST, Scope, check_agent_name, check_name, check_position, listed,
};
use townsfolk_messages::{
    Cause,
    direction::{Act, Direction, Terms},
    identity::{Amendment, Identity},
    intent::{self, IntentRevision},
    interrupt::Stimulus,
    note::Note,
};
use townsfolk_supervisors::{FactHolder, Instruction, Target};
use townsfolk_world::{nav::Block, plane};

use super::{Command, Lease, PoseReport, Spawn, Subject};
use crate::{AgentId, FactValue, Intent, Tag, TaskSpec};

const MAX_FAULTS_PER_SECOND: u32 = 1_000_000;
const MAX_FAULT_REPEATS: u32 = 100;

/// They bound the work of one block: a count, and metres.
const MAX_BLOCK_CORNERS: usize = 256;
const MAX_BLOCK_BREADTH: f32 = 256.0;

/// Tags of one person, or allowed by one lease.
const MAX_TAGS: usize = 64;

/// Metres a second.
const MAX_SPEED: f32 = 10_000.0;

type Checked<T> = Result<T, String>;

pub(crate) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    least: T,
    most: T,
) -> Checked<T> {
    if least <= value && value <= most {
        Ok(value)
    } else {
        Err(format!("{name} {value} is not from {least} to {most}"))
    }
}

fn position(position: Vec3) -> Checked<Vec3> {
    check_position(position).map(|()| position)
}

fn heading(heading: Option<f32>) -> Checked<Option<f32>> {
    match heading {
        Some(heading) if !heading.is_finite() => {
            Err(format!("heading {heading} is not a finite number"))
        }
        _ => Ok(heading),
    }
}

fn seconds(seconds: f32) -> Checked<f32> {
    within("seconds", seconds, 0.0, LONGEST)
}

fn block(outline: Vec<Vec3>, height: Option<f32>) -> Checked<Block> {
    within("the number of corners", outline.len(), 3, MAX_BLOCK_CORNERS)?;
    outline.iter().copied().try_for_each(check_position)?;
    let [low, high] = plane::bounds(outline.iter().map(|corner| corner.truncate()), 0.0);
    within("the block's breadth", (high - low).max_element(), 0.0, MAX_BLOCK_BREADTH)?;
    let from_first = |at: usize| (outline[at] - outline[0]).truncate();
    if (2..outline.len()).map(|at| from_first(at - 1).perp_dot(from_first(at))).sum::<f32>().abs()
        < 1e-3
    {
        return Err("the block's outline encloses nothing, or crosses itself".into());
    }
    Ok(Block { outline, height: within("height", height.unwrap_or(2.0), 0.0, EVERYWHERE)? })
}

fn mission(name: String) -> Checked<Arc<str>> {
    check_name("mission", &name).map(|()| name.into())
}

impl Command {
    /// A spawn gets the id `spawned`.
    pub(crate) fn resolve(self, stage: &Stage, spawned: AgentId) -> Checked<Instruction> {
        let check = Checker(stage);
        Ok(match self {
            Self::Spawn(spawn) => Instruction::Spawn(Box::new(check.spawn(spawn, spawned)?)),
            Self::Despawn { agent } => Instruction::Despawn(check.target(agent)?),
            Self::Note { agent, topic, value } => {
                Instruction::Note(check.target(agent)?, Note { topic: Tag::new(&topic), value })
            }
            Self::Evict { place } => {
                let id = stage.world.places.named(&place);
                Instruction::Evict(id.ok_or_else(|| format!("no place `{place}`"))?)
            }
            Self::Lock { link, locked } => {
                let places = &stage.world.places;
                let id = places.named(&link).filter(|&id| places.get(id).link.is_some());
                Instruction::Lock(id.ok_or_else(|| format!("no link `{link}`"))?, locked)
            }
            Self::Block { name, outline, height } => {
                check_name("block", &name)?;
                Instruction::Block(name, Some(block(outline, height)?))
            }
            Self::Unblock { name } => Instruction::Block(name, None),
            Self::Stimulus { kind, position: at, radius } => {
                Instruction::Stimulus(check.stimulus(&kind, position(at)?, radius)?)
            }
            Self::SetObserver { observer, position: at } => {
                Instruction::Observer(observer, Some(position(at)?))
            }
            Self::RemoveObserver { observer } => Instruction::Observer(observer, None),
            Self::SetFact { name, value, agent, faction } => {
                check.fact(name, value, agent, faction)?
            }
            Self::Serve { mut kinds } => {
                kinds.sort_unstable_by_key(|&kind| kind as u8);
                kinds.dedup();
                Instruction::Serve(kinds)
            }
            Self::SetPeople { count } => {
                let limit = stage.world.settings.population.limit;
                Instruction::SetPeople(within("count", count, 0, limit)?)
            }
            Self::ForceRegion { position: at, loaded } => {
                Instruction::ForceRegion(position(at)?, loaded)
            }
            Self::Fault { agent, site, times } => {
                let times = within("times", times.unwrap_or(1), 1, MAX_FAULT_REPEATS)?;
                Instruction::Fault { target: check.target(agent)?, site, times }
            }
            Self::FaultRegion { position: at, phase } => {
                Instruction::FaultRegion(position(at)?, phase)
            }
            Self::SetFaults { per_second } => {
                let rate = within("faults per second", per_second, 0, MAX_FAULTS_PER_SECOND)?;
                Instruction::SetFaults(rate)
            }
            to_a_person => {
                let (agent, name, act) = check.direction(to_a_person)?;
                let direction = Direction { mission: name.map(mission).transpose()?, act };
                Instruction::Direct(check.target(agent)?, Arc::new(direction))
            }
        })
    }
}

#[derive(Clone, Copy)]
struct Checker<'a>(&'a Stage);

impl Checker<'_> {
    /// To whom, in which mission's name, and what.
    fn direction(self, command: Command) -> Checked<(Subject, Option<String>, Act)> {
        Ok(match command {
            Command::Order { agent, task, mission } => {
                (agent, mission, Act::Order(self.task(task)?))
            }
            Command::Cancel { agent, mission } => (agent, mission, Act::Cancel),
            Command::Steer { agent, position: at, gait, mission } => {
                let moving = at.map(position).transpose()?.map(|target| Intent::Move {
                    target,
                    gait,
                    within: 0.0,
                });
                let intent = moving.unwrap_or(Intent::Stand { heading: None });
                (agent, mission, Act::Steer(IntentRevision { revision: 0, intent }))
            }
            Command::Amend { agent, essential, game_tag, faction, tags } => {
                let or_none =
                    |name: String| if name.is_empty() { Ok("".into()) } else { self.faction(name) };
                let faction = faction.map(or_none).transpose()?;
                let tags = tags.map(|tags| self.tags(tags)).transpose()?;
                (
                    agent,
                    None,
                    Act::Amend(Amendment { game_tag, faction, tags, is_essential: essential }),
                )
            }
            Command::Teleport { agent, position: at, heading: facing } => {
                (agent, None, Act::Teleport(position(at)?, heading(facing)?))
            }
            Command::TakeControl(lease) => {
                (lease.agent.clone(), None, Act::TakeControl(self.terms(lease)?))
            }
            Command::Renew { agent, mission, seconds: length } => {
                (agent, Some(mission), Act::Renew(length.map(seconds).transpose()?))
            }
            Command::HandBack { agent, mission } => (agent, Some(mission), Act::HandBack),
            Command::TakeBody { agent } => (agent, None, Act::TakeBody),
            Command::ReturnBody { agent } => (agent, None, Act::ReturnBody),
            Command::Pose(PoseReport {
                agent,
                position: at,
                heading: facing,
                velocity,
                revision,
            }) => {
                within("speed", velocity.unwrap_or_default().length(), 0.0, MAX_SPEED)?;
                let (position, heading) = (position(at)?, heading(facing)?);
                (
                    agent,
                    None,
                    Act::Pose(intent::PoseReport { position, heading, velocity, revision }),
                )
            }
            Command::Answer { request, revision, answer } => {
                (request.agent().into(), None, Act::Answer { request, revision, answer })
            }
            Command::Extend { request, seconds: length } => {
                (request.agent().into(), None, Act::Extend { request, seconds: seconds(length)? })
            }
            other => unreachable!("{other:?} is for the city"),
        })
    }

    fn target(self, subject: Subject) -> Checked<Target> {
        Ok(match subject {
            Subject::Id(id) => Target::Agent(id),
            Subject::Name(name) => match self.0.world.places.named(&name) {
                Some(place) => Target::Place(place),
                None => check_name("agent", &name)
                    .map(|()| name.parse().map_or(Target::Named(name), Target::Agent))?,
            },
        })
    }

    fn task(self, task: TaskSpec) -> Checked<Arc<TaskSpec>> {
        self.0.check(&task).map(|()| Arc::new(task))
    }

    fn faction(self, name: String) -> Checked<Arc<str>> {
        self.0.world.settings.population.check_faction(&name).map(|()| name.into())
    }

    fn tags(self, tags: Vec<String>) -> Checked<Vec<Arc<str>>> {
        within("the number of tags", tags.len(), 0, MAX_TAGS)?;
        let population = &self.0.world.settings.population;
        tags.into_iter().map(|tag| population.check_tag(&tag).map(|()| tag.into())).collect()
    }

    fn name(self, name: String) -> Checked<Arc<str>> {
        check_agent_name("person", &name)?;
        match self.0.world.places.named(&name) {
            Some(_) => Err(format!("`{name}` is the name of a place")),
            None => Ok(name.into()),
        }
    }

    fn spawn(self, spawn: Spawn, id: AgentId) -> Checked<townsfolk_supervisors::Spawn> {
        let identity = Identity {
            name: spawn.name.map(|name| self.name(name)).transpose()?,
            game_tag: spawn.game_tag,
            faction: spawn.faction.map(|name| self.faction(name)).transpose()?,
            tags: self.tags(spawn.tags)?,
            is_essential: spawn.essential || spawn.player,
            is_player: spawn.player,
        };
        let (position, heading) = (position(spawn.position)?, heading(spawn.heading)?);
        let behaviour = spawn.behaviour.map(|task| self.task(task)).transpose()?;
        Ok(townsfolk_supervisors::Spawn { id, position, heading, identity, behaviour })
    }

    fn terms(self, lease: Lease) -> Checked<Terms> {
        within("the number of allowed tags", lease.allows.len(), 0, MAX_TAGS)?;
        let world = &self.0.world;
        let allowed = |name: &String| {
            let mut tags = world.settings.stimulus.values().map(|kind| Tag::new(&kind.tag));
            let is_known = tags.any(|tag| world.tags.is_within(tag, Tag::new(name)));
            is_known.then(|| Tag::new(name)).ok_or_else(|| {
                let known = listed(world.settings.stimulus.values().map(|kind| &kind.tag));
                format!("no stimulus has the tag `{name}`; {known}")
            })
        };
        Ok(Terms {
            allows: lease.allows.iter().map(allowed).collect::<Checked<_>>()?,
            mission: mission(lease.mission)?,
            priority: lease.priority,
            seconds: seconds(lease.seconds)?,
            keeps_seat: lease.keep_seat,
        })
    }

    fn fact(
        self,
        name: String,
        value: FactValue,
        agent: Option<Subject>,
        faction: Option<String>,
    ) -> Checked<Instruction> {
        let (scope, holder) = match (agent, faction) {
            (None, None) => (Scope::World, FactHolder::World),
            (Some(agent), None) => (Scope::Agent, FactHolder::Agent(self.target(agent)?)),
            (None, Some(faction)) => (Scope::Faction, FactHolder::Faction(self.faction(faction)?)),
            _ => return Err("a fact is about an agent or a faction, and not both".into()),
        };
        let value = self.0.world.settings.fact.conform(scope, &name, value)?;
        Ok(Instruction::SetFact(holder, name, value))
    }

    fn stimulus(self, kind: &str, position: Vec3, radius: Option<f32>) -> Checked<Stimulus> {
        let kinds = &self.0.world.settings.stimulus;
        let usual = kinds
            .get(kind)
            .ok_or_else(|| format!("no stimulus `{kind}`; {}", listed(kinds.keys())))?;
        let radius = within("radius", radius.unwrap_or(usual.radius), 0.01, EVERYWHERE)?;
        let (kind, strength) = (Tag::new(&usual.tag), usual.strength);
        Ok(Stimulus { kind, position, radius, strength, cause: Cause::default() })
    }
}
