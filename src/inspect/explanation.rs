//! Builds the report of what one agent is doing and why, and formats it as text.

use std::fmt;

use glam::Vec3;
use serde::Serialize;
use townsfolk_actors::blackboard::Situation;
use townsfolk_content::MINUTES_PER_DAY;
use townsfolk_messages::{PlaceId, event::EventData, token::COMMONS};
use townsfolk_supervisors::history::{RecordKind, SentMessage};
use townsfolk_world::time::schedule;

use super::{
    Entry, History, Wait,
    causes::claim_change,
    history::{event_of, is_a_failure},
    waits,
    wording::{self, label, variant_name},
};
use crate::{
    AgentId, AgentKind, Alert, Channel, Error, Frame, Person, Subject, Tick, TimeOfDay, Vehicle,
};

/// The most timeline entries in an explanation.
const MAX_TIMELINE_ENTRIES: usize = 60;
/// The most restarts in an explanation.
const MAX_RESTARTS: usize = 10;
/// The most members of an alert in an explanation.
const MAX_MEMBERS: usize = 200;

/// What an agent is doing, and why. It displays as a short report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The agent that is explained.
    pub agent: AgentId,
    /// The agent's name, or else its kind and its id.
    pub who: String,
    /// The kind of agent, or `None` if it has been despawned.
    pub kind: Option<AgentKind>,
    /// The time of the frame, in simulated seconds.
    pub time: f64,
    /// The tick of the frame.
    pub tick: Tick,
    /// The agent's position.
    pub position: Option<Vec3>,
    /// What the agent is doing, worded to follow `who` in a sentence.
    pub summary: String,
    /// The agent's full state, if it is a person.
    pub person: Option<Person>,
    /// The agent's full state, if it is a vehicle.
    pub vehicle: Option<Vehicle>,
    /// What the agent is waiting for.
    pub waits: Vec<Wait>,
    /// The grants that the agent holds. For a cluster, these are the grants that it has made.
    pub claims: Vec<Holding>,
    /// Up to 200 members, if the agent is the proxy of an alert.
    pub members: Vec<AgentId>,
    /// The person's routine from midnight to midnight, assuming that conditions stay as they are
    /// now.
    pub schedule: Vec<Stint>,
    /// The chain of causes of what the agent is doing, starting from the root.
    pub because: Vec<Entry>,
    /// The agent's last 10 restarts and quarantines with their panic messages, the newest first.
    pub restarts: Vec<Entry>,
    /// The agent's last 60 entries, the newest first. Of several in a row with the same text, only
    /// the newest is kept.
    pub timeline: Vec<Entry>,
}

/// A grant that is in force.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Holding {
    /// What was granted, as the text of a [`Slot`](crate::Slot).
    pub slot: String,
    /// The agent that holds the grant.
    pub holder: AgentId,
    /// Whether the holder is on the slot, rather than only having reserved it.
    pub is_occupied: bool,
}

/// A stretch of a day that is covered by one block of a routine, or by a gap between blocks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stint {
    /// The time at which the stretch starts.
    pub start: TimeOfDay,
    /// The length of the stretch, in minutes of the game clock.
    pub minutes: u32,
    /// The block's id, or `None` in a gap.
    pub block: Option<String>,
    /// The block's activity, or the activities from which one is drawn.
    pub activities: Vec<String>,
    /// Whether the game clock is in this stretch now.
    pub is_now: bool,
}

/// Divides the current day into the stretches of a person's routine.
fn schedule_for_today(person: &Person, frame: &Frame) -> Option<Vec<Stint>> {
    let world = &frame.static_data.world;
    let date = frame.date();
    let routine = world.settings.routine.get(&*person.life.as_ref()?.activity.as_ref()?.routine)?;
    let identity = frame.publication.person(person.id)?.entry.snapshot.identity.as_deref();
    let situation = Situation::new(world, &frame.publication.blackboard, frame.tick())
        .about(person.id, identity);
    let mut stints = Vec::new();
    let mut minute = 0;
    while minute < MINUTES_PER_DAY {
        let start = TimeOfDay::from_seconds(u64::from(minute) * 60);
        let reading =
            schedule::read(routine, date.weekday, start, |it| situation.meets(it.when.as_ref()));
        let block = reading.block.map(|it| &routine.blocks[it.0]);
        let minutes = reading.minutes_left.clamp(1, MINUTES_PER_DAY - minute);
        let activities = block
            .into_iter()
            .flat_map(|it| it.activity.iter().chain(it.choices.iter().map(|it| &it.activity)));
        stints.push(Stint {
            start,
            minutes,
            block: block.map(|it| it.id.to_string()),
            activities: activities
                .chain(routine.fallback.iter().filter(|_| block.is_none()))
                .map(ToString::to_string)
                .collect(),
            is_now: (minute..minute + minutes).contains(&(date.time_of_day.seconds() / 60)),
        });
        minute += minutes;
    }
    Some(stints)
}

/// Words the summary of a person's explanation.
fn summarise_person(person: &Person) -> String {
    let activity = person.life.as_ref().and_then(|it| it.activity.as_ref());
    let routine = activity.map(|it| {
        format!(
            "; its routine has it {}{}",
            it.name,
            it.venue.as_ref().map_or(String::new(), |it| format!(" at {it}"))
        )
    });
    let doing = match (person.task, person.phase) {
        _ if person.vitals.is_dead() => return "is dead".into(),
        ("", _) => "is unloaded".into(),
        (task, "") => format!("runs {task}"),
        (task, phase) => format!("runs {task} ({phase})"),
    };
    let place = person
        .seat
        .as_ref()
        .map(|it| format!(" on {it}"))
        .or(person.inside.as_ref().map(|it| format!(" in {it}")));
    doing + &place.unwrap_or_default() + &routine.unwrap_or_default()
}

impl History {
    /// Explains what an agent is doing at the end of this history's frame, and why. A despawned
    /// agent can be explained by its id, as long as the history has entries about it.
    pub fn explain(&self, agent: impl Into<Subject>) -> Result<Explanation, Error> {
        let frame = &self.frame;
        let (agent, unknown) = match agent.into() {
            Subject::Id(id) => (Some(id), format!("there is no agent {id}")),
            Subject::Name(name) => (
                frame.find(&name).or(name.parse().ok()),
                format!("no agent has the name or the id `{name}`"),
            ),
        };
        let is_known =
            |&id: &AgentId| frame.kind(id).is_some() || self.timeline(id).next().is_some();
        let agent = agent
            .filter(is_known)
            .ok_or_else(|| Error::Invalid(format!("{unknown} at {:.2} s", frame.seconds())))?;
        let mut timeline: Vec<_> = self.timeline(agent).take(4 * MAX_TIMELINE_ENTRIES).collect();
        timeline.dedup_by(|older, newer| older.text == newer.text);
        timeline.truncate(MAX_TIMELINE_ENTRIES);
        let failures = self.records_of(agent, self.numbers.end).filter(|it| is_a_failure(it.1));
        let mut explanation = Explanation {
            agent,
            who: label(agent, frame),
            kind: frame.kind(agent),
            time: frame.seconds(),
            tick: frame.tick(),
            position: None,
            summary: "has gone".into(),
            person: frame.person(agent),
            vehicle: frame.vehicle(agent),
            waits: Vec::new(),
            claims: self.held_tokens(agent),
            members: Vec::new(),
            schedule: Vec::new(),
            because: Vec::new(),
            restarts: failures.filter_map(|it| self.entry(it.0)).take(MAX_RESTARTS).collect(),
            timeline,
        };
        let newest = explanation.timeline.first().map(|it| it.id);
        let start = explanation
            .person
            .as_ref()
            .map_or_else(|| self.purpose_entry(agent).or(newest), |it| self.task_start_entry(it));
        explanation.because = start.map(|it| self.causes(it)).unwrap_or_default();
        explanation.fill_in(self);
        Ok(explanation)
    }

    /// Finds the entry at which a person's innermost task began. For an unloaded person, it finds
    /// the last change of activity.
    fn task_start_entry(&self, person: &Person) -> Option<u64> {
        let mut own = self.records_of(person.id, self.numbers.end);
        let found = own.find(|(_, record)| match event_of(record) {
            Some(&EventData::TaskStarted { task, channel: Channel::Primary, .. }) => {
                record.tick == person.task_started
                    && self.frame.static_data.task_name(task) == person.task
            }
            Some(EventData::Activity(_)) => person.task.is_empty(),
            _ => false,
        });
        found.map(|it| it.0)
    }

    /// Finds the entry at which an alert was opened, or at which a vehicle was last told where to
    /// go.
    fn purpose_entry(&self, agent: AgentId) -> Option<u64> {
        let is_a_vehicle = self.frame.kind(agent) == Some(AgentKind::Vehicle);
        let found =
            self.records_of(agent, self.numbers.end).find(|(_, record)| match &record.kind {
                RecordKind::Event(EventData::AlertOpened(_)) => true,
                RecordKind::Event(EventData::Spawned { .. }) => is_a_vehicle,
                RecordKind::Sent { message, .. } => is_a_vehicle && *message == SentMessage::Drive,
                _ => false,
            });
        found.map(|(number, record)| number - u64::from(record.turn_offset))
    }

    /// Finds an agent's grants from the commons, such as cover spots. Frames do not list those, so
    /// they are read from the history.
    fn held_tokens(&self, agent: AgentId) -> Vec<Holding> {
        let mut seen = Vec::new();
        let mut held = Vec::new();
        let claims = self.records_of(agent, self.numbers.end).filter_map(|it| claim_change(it.1));
        for (slot @ (place, index, token), is_granted) in claims.take(4 * MAX_TIMELINE_ENTRIES) {
            if let Some(token) =
                token.filter(|_| place == COMMONS && is_granted && !seen.contains(&slot))
            {
                held.push(Holding { slot: token.name(index), holder: agent, is_occupied: false });
            }
            seen.push(slot);
        }
        held
    }
}

impl Explanation {
    /// Fills in the fields that depend on the kind of agent.
    fn fill_in(&mut self, history: &History) {
        let frame = &history.frame;
        if self.person.is_some() {
            self.fill_in_person(history);
        } else if self.vehicle.is_some() {
            self.fill_in_vehicle();
        } else if let Some(alert) = frame.alerts().find(|it| it.id == self.agent) {
            self.fill_in_alert(&alert, frame);
        } else if self.kind.is_some() {
            match frame.publication.directory.place_of(self.agent) {
                Some(place) => self.fill_in_cluster(place, frame),
                None => self.summary = "answers claims".into(),
            }
        }
    }

    fn fill_in_person(&mut self, history: &History) {
        let Some(person) = &self.person else { return };
        let slots = person
            .tasks
            .iter()
            .flat_map(|it| &it.slots)
            .chain(person.suspended.iter().flat_map(|it| &it.kept).map(|it| &it.0));
        self.claims.extend(slots.map(|slot| Holding {
            slot: slot.to_string(),
            holder: self.agent,
            is_occupied: person.seat.as_ref() == Some(slot),
        }));
        self.position = Some(person.pose.position);
        self.summary = summarise_person(person);
        self.waits = history.waits_of(person);
        self.schedule = schedule_for_today(person, &history.frame).unwrap_or_default();
    }

    fn fill_in_vehicle(&mut self) {
        let Some(vehicle) = &self.vehicle else { return };
        let model = &vehicle.model;
        let speed = vehicle.pose.velocity.length() * 3.6;
        self.summary = format!(
            "is a {model} at {speed:.0} km/h, in the state {}; authority: {}",
            variant_name(vehicle.route),
            variant_name(vehicle.authority)
        );
        self.position = Some(vehicle.pose.position);
        self.waits = waits::of_vehicle(vehicle).into_iter().collect();
    }

    fn fill_in_alert(&mut self, alert: &Alert, frame: &Frame) {
        let everywhere = [glam::Vec2::splat(-f32::MAX / 4.0), glam::Vec2::splat(f32::MAX / 4.0)];
        self.members = frame
            .glances(everywhere)
            .filter(|it| it.alert == Some(alert.target))
            .map(|it| it.id)
            .take(MAX_MEMBERS)
            .collect();
        self.summary = format!(
            "coordinates {} about {}",
            alert.members,
            wording::format_target(alert.target, frame)
        );
        self.position = Some(alert.last_known);
    }

    fn fill_in_cluster(&mut self, id: PlaceId, frame: &Frame) {
        let place = frame.static_data.world.places.get(id);
        self.claims.extend((0..place.points.len() as u16).filter_map(|point| {
            let holder = frame.publication.host_index.holder(id, point)?;
            let seat = frame.person(holder).and_then(|it| it.seat);
            let is_occupied =
                seat.is_some_and(|it| it.place().name == place.name && it.point() == point);
            Some(Holding { slot: format!("{}/{point}", place.name), holder, is_occupied })
        }));
        let kind = place.link.as_ref().map_or(place.kind.clone(), |it| variant_name(it.kind));
        let gathering = frame
            .gathering(&place.name)
            .map_or(String::new(), |it| format!("; its gathering is {}", variant_name(it.stage)));
        let state =
            if place.link.is_some() || frame.is_open(&place.name) { "" } else { ", and is closed" };
        self.summary = format!(
            "is a {kind} with {} of {} points granted{state}{gathering}",
            self.claims.len(),
            place.points.len()
        );
        self.position = Some(place.position);
    }
}

/// Writes a title and its indented lines, or nothing if there are no lines.
fn write_section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    lines: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_some() {
        write!(f, "\n\n{title}")?;
    }
    lines.try_for_each(|line| write!(f, "\n  {line}"))
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "At {:.2} s, {} {}.", self.time, self.who, self.summary)?;
        write_section(f, "Because", self.because.iter().map(Entry::to_string))?;
        write_section(
            f,
            "Tasks",
            self.person.iter().flat_map(|it| &it.tasks).map(|it| {
                let parameters = wording::format_fields(&serde_json::json!(it.parameters), "").1;
                format!("{}: {} {} {parameters}", variant_name(it.channel), it.name, it.phase)
                    .trim_end()
                    .to_owned()
            }),
        )?;
        write_section(
            f,
            "Waits for",
            self.waits.iter().map(|it| {
                let blockers: Vec<_> = it.blockers.iter().map(AgentId::to_string).collect();
                let until = it.until.map_or(String::new(), |it| format!(", until tick {}", it.0));
                format!(
                    "{}{until}{}{}",
                    it.what,
                    if blockers.is_empty() { "" } else { "; held up by " },
                    blockers.join(", ")
                )
            }),
        )?;
        write_section(
            f,
            "Intent",
            self.person.iter().map(|it| {
                format!(
                    "{}, revision {}",
                    wording::format_fields(&serde_json::json!({ "to": it.motion.intent }), "").1,
                    it.motion.revision
                )
            }),
        )?;
        write_section(
            f,
            "Awareness",
            self.person.iter().filter_map(|it| {
                Some(format!(
                    "{} ({:.2}) about {}",
                    variant_name(it.awareness.level),
                    it.awareness.value,
                    it.awareness.target?
                ))
            }),
        )?;
        write_section(
            f,
            "Claims",
            self.claims.iter().map(|it| {
                format!(
                    "{}: {} by {}",
                    it.slot,
                    if it.is_occupied { "occupied" } else { "held" },
                    it.holder
                )
            }),
        )?;
        write_section(
            f,
            "Members",
            self.members
                .chunks(10)
                .map(|it| it.iter().map(AgentId::to_string).collect::<Vec<_>>().join(" ")),
        )?;
        write_section(
            f,
            "Today",
            self.schedule.iter().map(|it| {
                format!(
                    "{} {}  {}",
                    if it.is_now { '>' } else { ' ' },
                    it.start,
                    it.activities.join(" or ")
                )
            }),
        )?;
        write_section(f, "Restarts", self.restarts.iter().map(Entry::to_string))?;
        write_section(
            f,
            "Timeline",
            self.timeline.iter().take(12).rev().map(|it| format!("{:9.2} s  {}", it.time, it.text)),
        )
    }
}
