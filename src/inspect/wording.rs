//! Puts the records of a history into words.

use glam::Vec3;
use serde::Serialize;
use serde_json::Value;
use townsfolk_messages::{
    Tag,
    alert::News,
    event::Event as Told,
    id::HOST,
    mail::{ClusterMail, Mail, NpcMail},
    perception::Sense,
};
use townsfolk_supervisors::chronicle::{Happening, Record};

use crate::{AgentId, AlertTarget, Command, Event, EventKind, Frame, Origin};

/// Characters of one value, beyond which it is cut.
const LONGEST_VALUE: usize = 80;

/// An agent's name, or else its sort and its id.
pub(super) fn label(agent: AgentId, frame: &Frame) -> String {
    match (frame.name(agent), frame.kind(agent)) {
        (Some(name), _) => name.replace(char::is_control, "\u{fffd}"),
        (None, Some(kind)) => format!("{} {agent}", word(kind)),
        (None, None) => agent.to_string(),
    }
}

/// The name of a variant, with spaces.
pub(super) fn word(value: impl Serialize) -> String {
    match serde_json::to_value(value).unwrap_or_default() {
        Value::String(word) => word.replace('_', " "),
        Value::Object(fields) => fields
            .get("kind")
            .and_then(Value::as_str)
            .or(fields.keys().next().map(|it| &**it))
            .unwrap_or_default()
            .replace('_', " "),
        other => other.to_string(),
    }
}

/// In whole metres. Adding 0 turns -0 into 0.
pub(super) fn spot(position: Vec3) -> String {
    format!("{:.0}, {:.0}", position.x.round() + 0.0, position.y.round() + 0.0)
}

pub(super) fn target(target: AlertTarget, frame: &Frame) -> String {
    match target {
        AlertTarget::Agent(agent) => label(agent, frame),
        other => other.to_string(),
    }
}

fn value(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            format!("{}", (number.as_f64().unwrap_or(0.0) * 100.0).round() / 100.0)
        }
        Value::Array(all) => format!(
            "[{}]",
            all.iter().take(LONGEST_VALUE).map(self::value).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(_) => format!("({})", fields(value, "").1),
        other => other.to_string(),
    };
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// The value of the field `tag`, and the others that are set.
pub(super) fn fields(object: &Value, tag: &str) -> (String, String) {
    let rest = object.as_object().into_iter().flatten().filter(|it| it.0 != tag && !it.1.is_null());
    let rest: Vec<_> =
        rest.map(|(key, it)| format!("{} {}", key.replace('_', " "), value(it))).collect();
    (object[tag].as_str().unwrap_or_default().into(), rest.join(", "))
}

fn spelt_out(tagged: impl Serialize, tag: &str) -> (String, String) {
    let (name, rest) = fields(&serde_json::to_value(tagged).unwrap_or_default(), tag);
    let text = name.replace('_', " ") + if rest.is_empty() { "" } else { ": " } + &rest;
    (name, text)
}

/// Its kind, its subject and its text. What a turn has sent is no entry.
pub(super) fn describe(record: &Record, frame: &Frame) -> Option<(String, String, String)> {
    Some(match &record.happening {
        Happening::Sent { .. } => return None,
        Happening::Command(words) => {
            let (name, text) = match words.as_ref().and_then(|it| it.downcast_ref::<Command>()) {
                Some(Command::Stimulus { kind, position, .. }) => {
                    ("stimulus".into(), format!("{kind} at {}", spot(*position)))
                }
                Some(Command::Order { task, .. }) => {
                    ("order".into(), format!("ordered {}", task.name()))
                }
                Some(command) => spelt_out(command, "command"),
                None => ("set_world".into(), "changed the world".into()),
            };
            ("command".into(), name, text)
        }
        Happening::Turn { mail: None, .. } => {
            ("timer".into(), "Wake".into(), "its timer ran out".into())
        }
        Happening::Turn { from, mail: Some(mail) } => {
            ("message".into(), mail.name().into(), message(mail, *from, frame))
        }
        Happening::Told(what) => {
            let told =
                Told { tick: record.tick, agent: None, cause: record.cause, what: what.clone() };
            let kind = Event::new(told, &frame.stage).kind;
            let (name, plain) = spelt_out(&kind, "event");
            let (subject, text) = event(&kind, frame).unwrap_or((String::new(), plain));
            (name, subject, text)
        }
    })
}

/// The last part of a tag, such as `gunshot`.
fn leaf(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().to_lowercase()
}

fn message(mail: &Mail, from: AgentId, frame: &Frame) -> String {
    let sender = if from == HOST { "the host".into() } else { label(from, frame) };
    let tag = |tag: Tag| frame.stage.world.tags.name(tag).map_or("something".into(), leaf);
    match mail {
        Mail::Npc(NpcMail::Interrupt(it)) => {
            format!("sensed {} at {}", tag(it.kind), spot(it.position))
        }
        Mail::Npc(NpcMail::Perceived(it)) => {
            let how = match it.sense {
                Sense::Presence | Sense::Deed => "saw",
                Sense::Pain => "felt",
                Sense::Hearing => "heard",
                Sense::Hearsay => "was called to",
            };
            let act = it.interrupt.map_or(it.clue.act, |it| it.kind);
            format!("{how} {}: {}", tag(act), target(it.clue.target, frame))
        }
        Mail::Npc(NpcMail::Briefing(it)) if it.is_over => format!("was stood down by {sender}"),
        Mail::Npc(NpcMail::Briefing(it)) => {
            format!("was briefed by {sender} about {}", target(it.clue.target, frame))
        }
        Mail::Npc(NpcMail::Grant(it)) => format!("got point {} from {sender}", it.grant.slot),
        Mail::Npc(NpcMail::Refusal(it)) => format!("was refused by {sender}: {}", it.reason.name()),
        Mail::Npc(NpcMail::Revoke(it)) => format!("was sent off by {sender}: {}", it.reason.name()),
        Mail::Npc(NpcMail::MoveReport(it)) => format!("its move ended: {}", it.end.name()),
        Mail::Npc(NpcMail::Driven(it)) => format!("its drive ended: {}", it.1.name()),
        Mail::Npc(NpcMail::Invite(it)) => format!("was invited by {sender} to {}", it.task.name()),
        Mail::Npc(NpcMail::Call(_)) => format!("was called by {sender}"),
        Mail::Cluster(ClusterMail::Claim(_) | ClusterMail::ClaimToken(_)) => {
            format!("was claimed by {sender}")
        }
        Mail::Cluster(ClusterMail::Occupy(it)) => {
            format!("point {} was occupied by {sender}", it.grant.slot)
        }
        Mail::Cluster(ClusterMail::Release(it)) => {
            format!("point {} was given back by {sender}: {}", it.grant.slot, word(it.reason))
        }
        Mail::Cluster(ClusterMail::Volunteer(_)) => format!("{sender} volunteered"),
        Mail::Cluster(ClusterMail::Activate(_)) => "was activated".into(),
        Mail::Alert(news) => match **news {
            News::Join(member, it) => {
                format!("was told by {} of {}", label(member, frame), target(it.clue.target, frame))
            }
            News::Leave(member, _) => format!("was left by {}", label(member, frame)),
            News::Refocus(clue) => format!("turned to {}", target(clue.target, frame)),
            News::Conclude => "was concluded".into(),
        },
        Mail::Fault(_) => "was made to panic".into(),
        _ => format!("got {} from {sender}", mail.name()),
    }
}

/// The subject and the text of an event that has words of its own.
fn event(kind: &EventKind, frame: &Frame) -> Option<(String, String)> {
    let plain = |text: String| (String::new(), text);
    Some(match kind {
        EventKind::TaskStarted { task, origin, .. } => {
            let why = match origin {
                Origin::Scenario => ", for a place",
                Origin::Invitation => ", by invitation",
                Origin::Order => ", by order",
                Origin::Response => ", in response",
                _ => "",
            };
            ((*task).into(), format!("began {task}{why}"))
        }
        EventKind::TaskEnded { task, exit, .. } => ((*task).into(), format!("{task} {exit}")),
        EventKind::Resumed { task, .. } => ((*task).into(), format!("went back to {task}")),
        EventKind::ClaimGranted { slot } => (slot.to_string(), format!("was granted {slot}")),
        EventKind::ClaimEnded { slot, reason } => {
            (slot.to_string(), format!("let go of {slot}: {}", word(reason)))
        }
        EventKind::Spawned { reason, .. } => plain(format!("was spawned: {reason}")),
        EventKind::Despawned { reason, .. } => plain(format!("was despawned: {reason}")),
        EventKind::Restarted { reason, .. } => {
            plain(format!("was restarted after a panic: {reason}"))
        }
        EventKind::Quarantined { reason, .. } => {
            plain(format!("was quarantined after a panic: {reason}"))
        }
        EventKind::Adjudicated { stimulus, verdict } => {
            plain(format!("its response to {} was {}", leaf(stimulus), word(verdict)))
        }
        EventKind::Awareness { level, target: it } => {
            plain(format!("became {} about {}", word(level), target(*it, frame)))
        }
        EventKind::AlertOpened { target: it } => {
            plain(format!("opened, about {}", target(*it, frame)))
        }
        EventKind::AlertClosed { reason, .. } => plain(format!("closed: {reason}")),
        EventKind::Voice { line, .. } => plain(format!("said {line}")),
        EventKind::Activity { activity } => {
            let venue = activity.venue.as_ref().map_or(String::new(), |it| format!(" at {it}"));
            plain(format!("its routine turned to {}{venue}", activity.name))
        }
        EventKind::Finished { ticket, exit, .. } => plain(format!("command {} {exit}", ticket.0)),
        _ => return None,
    })
}
