//! Works out what an agent is waiting for, and who is in its way.

use glam::{Vec2, Vec3};
use serde::Serialize;
use townsfolk_messages::{
    PlaceId,
    event::EventData,
    mail::{Mail, NpcMail},
};
use townsfolk_supervisors::history::RecordKind;

use super::{
    History,
    wording::{format_position, label, variant_name},
};
use crate::{AgentId, Channel, Frame, Intent, JunctionWait, Person, Tick, Tier, Vehicle};

/// A walker who is slower than this, in metres a second, counts as held up.
const BLOCKED_SPEED: f32 = 0.15;
/// A person who is this many metres ahead of a walker, or fewer, is in its way.
const BLOCKER_RADIUS: f32 = 1.0;
/// A walker within this many metres of the end of a crossing is taken to wait there.
const CROSSING_RADIUS: f32 = 5.0;
/// A walker at a crossing waits for approaching vehicles within this many metres.
const ONCOMING_RADIUS: f32 = 40.0;
/// For this many seconds, a refusal is given as the reason why a person has no grant.
const RECENT_REFUSAL_SECONDS: f64 = 5.0;

/// Something that an agent is waiting for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// What the agent waits for, worded to follow "waits for".
    pub what: String,
    /// The agents that are in its way.
    pub blockers: Vec<AgentId>,
    /// The tick at which the agent expects the wait to end, or will give up.
    pub until: Option<Tick>,
}

fn wait(what: impl Into<String>, blockers: impl IntoIterator<Item = AgentId>) -> Wait {
    Wait { what: what.into(), blockers: blockers.into_iter().collect(), until: None }
}

fn wait_until(what: String, tick: Tick) -> Wait {
    Wait { until: Some(tick), ..wait(what, []) }
}

/// Returns what a vehicle is waiting for, if anything.
pub(super) fn of_vehicle(vehicle: &Vehicle) -> Option<Wait> {
    let what = match (vehicle.junction_wait, vehicle.stop_reason) {
        (Some(JunctionWait::Red), _) => "a green light".into(),
        (Some(JunctionWait::StopSign), _) => "its halt at a stop sign".into(),
        (Some(JunctionWait::GiveWay), _) => "traffic that has priority".into(),
        (Some(JunctionWait::Taken), _) => "the junction to clear".into(),
        (Some(JunctionWait::NoRoom), _) => "room beyond the junction".into(),
        (Some(JunctionWait::Unloaded), _) => "the road ahead to load".into(),
        (Some(_), _) => "the road ahead to open".into(),
        (None, Some(reason)) => format!("a reason to drive on ({})", variant_name(reason)),
        (None, None) => vehicle.blocker.map(|_| "the way ahead to clear".to_owned())?,
    };
    Some(wait(what, vehicle.blocker))
}

fn holders(place: PlaceId, frame: &Frame) -> impl Iterator<Item = AgentId> {
    let points = 0..frame.static_data.world.places.get(place).points.len() as u16;
    points.filter_map(move |point| frame.publication.host_index.holder(place, point))
}

/// Returns what a walking person is waiting for. The mover does not record who holds a walker up,
/// so this infers it from everyone's positions.
fn of_walker(person: &Person, target: Vec3, frame: &Frame) -> Wait {
    let here = person.pose.position;
    let facing = Vec2::from_angle(person.pose.heading);
    if person.pose.velocity.length() >= BLOCKED_SPEED || person.tier > Tier::Mid {
        return wait(
            format!(
                "its arrival at ({}), {:.0} m away",
                format_position(target),
                here.distance(target)
            ),
            [],
        );
    }
    let around =
        frame.glances([here.truncate() - BLOCKER_RADIUS, here.truncate() + BLOCKER_RADIUS]);
    let ahead =
        around.filter(|it| !it.is_inside && (it.pose.position - here).truncate().dot(facing) > 0.0);
    let crossings = &frame.static_data.world.roads.crossings;
    let Some(at) = crossings
        .iter()
        .position(|it| it.ends.iter().any(|end| end.distance(here) < CROSSING_RADIUS))
    else {
        return wait(format!("a way to ({})", format_position(target)), ahead.map(|it| it.id));
    };
    if frame.may_cross(at) == Some(false) {
        return wait("a green light to cross by", []);
    }
    let is_coming = |it: &Vehicle| {
        it.pose.position.distance(here) < ONCOMING_RADIUS
            && it.pose.velocity.dot(here - it.pose.position) > 0.0
    };
    wait(
        "a gap in which to cross",
        frame.vehicles().filter(is_coming).map(|it| it.id).chain(ahead.map(|it| it.id)),
    )
}

impl History {
    /// Describes a person's latest refused claim, unless the person has had a grant or ended a task
    /// since.
    fn recent_refusal(&self, agent: AgentId) -> Option<Wait> {
        let frame = &self.frame;
        let is_recent = |tick| {
            frame.tick().since(tick) <= frame.static_data.world.clock.ticks(RECENT_REFUSAL_SECONDS)
        };
        let mut recent =
            self.records_of(agent, self.numbers.end).take_while(|it| is_recent(it.1.tick));
        let (owner, reason) = recent.find_map(|(_, record)| match record.kind {
            RecordKind::Turn { from, mail: Some(Mail::Npc(NpcMail::Refusal(it))) } => {
                Some(Some((from, it.reason)))
            }
            RecordKind::Turn { mail: Some(Mail::Npc(NpcMail::Grant(_))), .. }
            | RecordKind::Event(EventData::TaskEnded { .. }) => Some(None),
            _ => None,
        })??;
        let users = frame
            .publication
            .directory
            .place_of(owner)
            .into_iter()
            .flat_map(|it| holders(it, frame));
        Some(wait(
            format!(
                "another chance, having been refused by {} ({})",
                label(owner, frame),
                reason.name()
            ),
            users,
        ))
    }

    /// Returns everything that a person is waiting for.
    pub(super) fn waits_of(&self, person: &Person) -> Vec<Wait> {
        let frame = &self.frame;
        let mut all = Vec::new();
        let link = person.parameters.get::<String>("link").filter(|_| person.phase == "queuing");
        match link.and_then(|name| Some((frame.link(&name)?, name))) {
            Some((link, name)) => all.push(wait(format!("its turn at {name}"), link.users)),
            None => all.extend(self.recent_refusal(person.id)),
        }
        for request in &person.requests {
            all.push(wait_until(
                format!("the game's answer about {}", variant_name(&request.question)),
                request.deadline,
            ));
        }
        match (person.aboard.and_then(|it| frame.vehicle(it.vehicle)), person.motion.intent) {
            (Some(vehicle), _) => all.extend(of_vehicle(&vehicle)),
            (None, Intent::Move { target, .. }) if person.motion.not_ready.is_none() => {
                all.push(of_walker(person, target, frame))
            }
            _ => {}
        }
        let timed = person
            .tasks
            .iter()
            .rfind(|it| it.channel == Channel::Primary && it.expected > Some(frame.tick()));
        all.extend(timed.and_then(|task| {
            Some(wait_until(format!("the end of {}", task.name), task.expected?))
        }));
        match (person.task, person.phase) {
            ("recovering", _) => all.push(wait("its restart", [])),
            ("", _) => all.push(wait("its region to load", [])),
            (_, "claiming") => all.push(wait("an answer to its claim", [])),
            (_, "waiting") if all.is_empty() => all.push(wait("others to come", [])),
            _ => {}
        }
        all.extend(
            person
                .mission
                .as_ref()
                .map(|it| wait_until(format!("the mission {} to hand it back", it.name), it.until)),
        );
        all
    }
}
