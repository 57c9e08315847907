//! Checks the parts of a command that depend on the world, such as the names of places, factions
//! and tasks.

use std::sync::Arc;
use townsfolk_messages::vehicle::MAX_WANTED_LEVEL;

use glam::Vec3;
use townsfolk_actors::{routine::RoutineState, static_data::StaticData};
use townsfolk_content::{
    HitFactors, MAX_DISTANCE, MAX_FACTOR, Scope, check_agent_name, check_name, look_up,
};
use townsfolk_messages::{
    Cause, Name, PlaceId,
    agent_command::{AgentCommand, LeaseTerms},
    identity::{Identity, IdentityChange},
    impact::Blow,
    intent::{self, IntentRevision},
    interrupt::Stimulus,
    routine,
};
use townsfolk_supervisors::{CommandTarget, FactHolder, Instruction};

use super::{
    Command, Lease, PoseReport, Spawn, Strike, Subject,
    values::{
        Checked, check_range, checked_heading, checked_name, checked_position, checked_seconds,
        game_seconds,
    },
};
use crate::{AgentId, Answer, Channel, FactValue, Intent, Tag, TaskSpec, tasks};

/// The most tags that one person may have, or that one lease may allow.
const MAX_TAGS: usize = 64;

/// The highest speed that a command may report, in metres a second.
const MAX_SPEED: f32 = 10_000.0;

/// Checks a command's fields against one world, and converts them to internal types.
#[derive(Clone, Copy)]
pub(super) struct CommandChecker<'a> {
    pub static_data: &'a StaticData,
}

impl CommandChecker<'_> {
    /// Converts a command that an agent carries out itself. Returns that agent, the mission in
    /// whose name the command is given, and the converted command.
    pub fn check_agent_command(
        self,
        command: Command,
    ) -> Checked<(Subject, Option<String>, AgentCommand)> {
        Ok(match command {
            Command::Order { task, channel, .. }
                if channel != Channel::Primary && self.static_data.tasks.is_physical(&task) =>
            {
                return Err(format!(
                    "`{}` takes the whole body, so it runs on the primary channel",
                    task.name()
                ));
            }
            Command::Order { agent, task, channel, mission } => {
                (agent, mission, AgentCommand::Order(self.check_task(task)?, channel))
            }
            Command::EnterVehicle { agent, vehicle, seat, force } => {
                let task = tasks::enter_vehicle(vehicle).seat(seat).force(force).at_once(true);
                return self.check_agent_command(Command::order(agent, Channel::Primary, task));
            }
            Command::LeaveVehicle { agent } => {
                let task = tasks::leave_vehicle().at_once(true);
                return self.check_agent_command(Command::order(agent, Channel::Primary, task));
            }
            Command::SetWanted { agent, level } => (
                agent,
                None,
                AgentCommand::SetWanted(check_range("level", level, 0, MAX_WANTED_LEVEL)?),
            ),
            Command::Cancel { agent, channel, mission } => {
                (agent, mission, AgentCommand::Cancel(channel))
            }
            Command::Strike(strike) => {
                (strike.agent.clone(), None, AgentCommand::Strike(self.check_blow(strike)?.into()))
            }
            Command::SetHealth { agent, health } => {
                (agent, None, AgentCommand::SetHealth(check_range("health", health, 0.0, 1.0)?))
            }
            Command::Steer { agent, position: at, gait, mission } => {
                let moving = at.map(checked_position).transpose()?.map(|target| Intent::Move {
                    target,
                    gait,
                    within: 0.0,
                });
                let intent = moving.unwrap_or(Intent::Stand { heading: None });
                (agent, mission, AgentCommand::Steer(IntentRevision { revision: 0, intent }))
            }
            Command::Amend { agent, essential, game_tag, faction, tags, armour, armed } => {
                let armour =
                    armour.map(|share| check_range("armour", share, 0.0, 1.0)).transpose()?;
                let or_none = |name: String| {
                    if name.is_empty() { Ok("".into()) } else { self.check_faction(name) }
                };
                let faction = faction.map(or_none).transpose()?;
                let tags = tags.map(|tags| self.check_tags(tags)).transpose()?;
                (
                    agent,
                    None,
                    AgentCommand::AmendIdentity(IdentityChange {
                        game_tag,
                        faction,
                        tags,
                        is_essential: essential,
                        armour,
                        is_armed: armed,
                    }),
                )
            }
            Command::Teleport { agent, position: at, heading: facing } => (
                agent,
                None,
                AgentCommand::Teleport(checked_position(at)?, checked_heading(facing)?),
            ),
            Command::TakeControl(lease) => (
                lease.agent.clone(),
                None,
                AgentCommand::TakeControl(self.check_lease_terms(lease)?),
            ),
            Command::Renew { agent, mission, seconds: length } => (
                agent,
                Some(mission),
                AgentCommand::RenewLease(length.map(checked_seconds).transpose()?),
            ),
            Command::HandBack { agent, mission } => (agent, Some(mission), AgentCommand::HandBack),
            Command::Override(new) => {
                let [routine, home, work, archetype] =
                    self.check_routine_names([new.routine, new.home, new.work, new.archetype])?;
                let quest = checked_name("quest", new.quest)?;
                let until = new.minutes.map(game_seconds).transpose()?;
                (
                    new.agent,
                    None,
                    AgentCommand::OverrideRoutine(Box::new(routine::RoutineOverride {
                        quest,
                        priority: new.priority,
                        until,
                        routine,
                        home,
                        work,
                        archetype,
                    })),
                )
            }
            Command::EndOverride { agent, quest } => {
                (agent, None, AgentCommand::EndOverride(checked_name("quest", quest)?))
            }
            Command::Give { agent, item, count } => {
                (agent, None, AgentCommand::GiveItem(checked_name("item", item)?, count))
            }
            Command::Conceal { agent, stealthy, crouched, visibility } => (
                agent,
                None,
                AgentCommand::SetConcealment(
                    stealthy,
                    crouched,
                    visibility.map(|it| check_range("visibility", it, 0.0, 10.0)).transpose()?,
                ),
            ),
            Command::Calm { agent, forget } => {
                (agent, None, AgentCommand::Calm { forgets: forget })
            }
            Command::TakeBody { agent } => (agent, None, AgentCommand::TakeBody),
            Command::ReturnBody { agent } => (agent, None, AgentCommand::ReturnBody),
            Command::Pose(PoseReport {
                agent,
                position: at,
                heading: facing,
                velocity,
                revision,
            }) => {
                check_range("speed", velocity.unwrap_or_default().length(), 0.0, MAX_SPEED)?;
                let position = checked_position(at)?;
                let heading = checked_heading(facing)?;
                (
                    agent,
                    None,
                    AgentCommand::ReportPose(intent::ReportedPose {
                        position,
                        heading,
                        velocity,
                        revision,
                    }),
                )
            }
            Command::Answer { request, revision, answer } => {
                if let Answer::Falling(speed) | Answer::Settled(speed) = answer {
                    check_range("speed", speed, 0.0, MAX_SPEED)?;
                }
                (request.agent().into(), None, AgentCommand::Answer { request, revision, answer })
            }
            Command::Extend { request, seconds: length } => (
                request.agent().into(),
                None,
                AgentCommand::ExtendRequest { request, seconds: checked_seconds(length)? },
            ),
            other => unreachable!("{other:?} is for the city"),
        })
    }

    /// Resolves a subject as far as the world can. A person's name is left for the city to look up
    /// when the command takes effect.
    pub fn check_target(self, subject: Subject) -> Checked<CommandTarget> {
        Ok(match subject {
            Subject::Id(id) => CommandTarget::Agent(id),
            Subject::Name(name) => match self.static_data.world.places.named(&name) {
                Some(place) => CommandTarget::Place(place),
                None => check_name("agent", &name).map(|()| {
                    name.parse().map_or(CommandTarget::Named(name), CommandTarget::Agent)
                })?,
            },
        })
    }

    fn check_task(self, task: TaskSpec) -> Checked<Arc<TaskSpec>> {
        self.static_data.check_task(&task).map(|()| Arc::new(task))
    }

    pub fn check_faction(self, name: String) -> Checked<Name> {
        self.static_data.world.settings.population.check_faction(&name).map(|()| name.into())
    }

    fn check_tags(self, tags: Vec<String>) -> Checked<Vec<Name>> {
        check_range("the number of tags", tags.len(), 0, MAX_TAGS)?;
        let population = &self.static_data.world.settings.population;
        tags.into_iter().map(|tag| population.check_tag(&tag).map(|()| tag.into())).collect()
    }

    /// Checks a name for a new person or vehicle. It must not be the name of a place.
    pub fn check_new_name(self, name: String) -> Checked<Name> {
        check_agent_name("person", &name)?;
        match self.static_data.world.places.named(&name) {
            Some(_) => Err(format!("`{name}` is the name of a place")),
            None => Ok(name.into()),
        }
    }

    pub fn check_spawn(
        self,
        spawn: Spawn,
        id: AgentId,
    ) -> Checked<townsfolk_supervisors::PersonSpawn> {
        let mut identity = Identity {
            name: spawn.name.map(|name| self.check_new_name(name)).transpose()?,
            game_tag: spawn.game_tag,

            faction: spawn.faction.map(|name| self.check_faction(name)).transpose()?,
            tags: self.check_tags(spawn.tags)?,
            is_essential: spawn.essential || spawn.player,
            is_player: spawn.player,
            ..Identity::default()
        };
        let position = checked_position(spawn.position)?;
        let heading = checked_heading(spawn.heading)?;
        let behaviour = spawn.behaviour.map(|task| self.check_task(task)).transpose()?;
        let settings = &self.static_data.world.settings;
        let [routine, home, work, archetype] =
            self.check_routine_names([spawn.routine, spawn.home, spawn.work, spawn.archetype])?;
        let has_a_life = [&routine, &home, &work, &archetype].iter().any(|it| it.is_some());
        let mut routine_state = RoutineState::new(
            position,
            archetype.as_ref().map(|name| &settings.archetype[name]),
            behaviour.is_some() || spawn.player,
        );
        routine_state.routine = routine;
        routine_state.home = home;
        routine_state.work = work;
        settings.apply_archetype(&mut identity, archetype);
        let identity = (identity != Identity::default()).then(|| Arc::new(identity));
        Ok(townsfolk_supervisors::PersonSpawn {
            id,
            position,
            heading,
            identity,
            behaviour,
            routine_state: has_a_life.then_some(routine_state),
        })
    }

    /// Checks the names of a routine, a home, a workplace and an archetype, in that order.
    fn check_routine_names(self, names: [Option<String>; 4]) -> Checked<[Option<Name>; 4]> {
        let [routine, home, work, archetype] = &names;
        let world = &self.static_data.world;
        world.settings.known_routine(routine.as_deref())?;
        archetype
            .iter()
            .try_for_each(|name| look_up("archetype", name, &world.settings.archetype).map(drop))?;
        match home.iter().chain(work).find(|name| world.places.position(name).is_none()) {
            Some(name) => Err(format!("no place `{name}`")),
            None => Ok(names.map(|name| name.map(Into::into))),
        }
    }

    pub fn check_place(self, name: &str) -> Checked<PlaceId> {
        self.static_data.world.places.named(name).ok_or_else(|| format!("no place `{name}`"))
    }

    /// Checks that `name` is a scenario kind or a group of places.
    pub fn check_kind_or_group(self, name: String) -> Checked<String> {
        let world = &self.static_data.world;
        if !world.places.iter().any(|place| place.group.as_ref() == Some(&name)) {
            look_up("kind or group", &name, &world.settings.scenario)?;
        }
        Ok(name)
    }

    fn check_blow(self, strike: Strike) -> Checked<Blow> {
        let settings = &self.static_data.world.settings;
        look_up("weapon", &strike.weapon, &settings.weapon)?;
        let action = strike
            .action
            .map(|name| look_up("action", &name, &settings.health.action).copied())
            .transpose()?;
        let HitFactors { push, damage } = action.unwrap_or(HitFactors { push: 1.0, damage: 1.0 });
        let strength = check_range("strength", strike.strength.unwrap_or(1.0), 0.0, MAX_FACTOR)?;
        check_range("speed", strike.velocity.unwrap_or_default().length(), 0.0, MAX_SPEED)?;
        Ok(Blow {
            weapon: strike.weapon,
            direction: checked_position(strike.direction.unwrap_or_default())?,
            position: strike.position.map(checked_position).transpose()?,
            part: strike.part,
            velocity: strike.velocity,
            force: [push * strength, damage * strength],
            damage: strike
                .damage
                .map(|damage| check_range("damage", damage, 0.0, MAX_FACTOR))
                .transpose()?,
            is_fatal: strike.fatal,
            is_on_stairs: strike.on_stairs,
            attacker: strike.attacker,
        })
    }

    fn check_lease_terms(self, lease: Lease) -> Checked<LeaseTerms> {
        check_range("the number of allowed tags", lease.allows.len(), 0, MAX_TAGS)?;
        let allowed = |name: &String| self.static_data.world.settings.stimulus_tag(name);
        Ok(LeaseTerms {
            allowed_stimuli: lease.allows.iter().map(allowed).collect::<Checked<_>>()?,
            mission: checked_name("mission", lease.mission)?,
            priority: lease.priority,
            seconds: checked_seconds(lease.seconds)?,
            keeps_seat: lease.keep_seat,
        })
    }

    pub fn check_fact(
        self,
        name: String,
        value: FactValue,
        agent: Option<Subject>,
        faction: Option<String>,
    ) -> Checked<Instruction> {
        let (scope, holder) = match (agent, faction) {
            (None, None) => (Scope::World, FactHolder::World),
            (Some(agent), None) => (Scope::Agent, FactHolder::Agent(self.check_target(agent)?)),
            (None, Some(faction)) => {
                (Scope::Faction, FactHolder::Faction(self.check_faction(faction)?))
            }
            _ => return Err("a fact is about an agent or a faction, and not both".into()),
        };
        let value = self.static_data.world.settings.fact.coerce(scope, &name, value)?;
        Ok(Instruction::SetFact(holder, name, value))
    }

    pub fn check_stimulus(
        self,
        kind: &str,
        position: Vec3,
        radius: Option<f32>,
    ) -> Checked<Stimulus> {
        let usual = look_up("stimulus", kind, &self.static_data.world.settings.stimulus)?;
        let radius = check_range("radius", radius.unwrap_or(usual.radius), 0.01, MAX_DISTANCE)?;
        let kind = Tag::new(&usual.tag);
        let strength = usual.strength;
        Ok(Stimulus { kind, position, radius, strength, cause: Cause::default() })
    }
}
