//! Puts history records into words for people to read.

use glam::Vec3;
use serde::Serialize;
use serde_json::Value;
use townsfolk_messages::{
    Tag,
    alert::AlertNews,
    event::RawEvent as Told,
    id::HOST,
    mail::{ClusterMail, Mail, NpcMail},
    perception::PerceptSource,
};
use townsfolk_supervisors::history::{HistoryRecord, RecordKind};

use crate::{AgentId, AlertTarget, Command, Event, EventKind, Frame, Origin};

/// A value that is longer than this many characters is cut off.
const MAX_VALUE_CHARS: usize = 80;

/// Returns an agent's name, or else its kind and its id.
pub(super) fn label(agent: AgentId, frame: &Frame) -> String {
    match (frame.name(agent), frame.kind(agent)) {
        (Some(name), _) => name.replace(char::is_control, "\u{fffd}"),
        (None, Some(kind)) => format!("{} {agent}", variant_name(kind)),
        (None, None) => agent.to_string(),
    }
}

/// Returns the serialised name of an enum's variant, with spaces for underscores.
pub(super) fn variant_name(value: impl Serialize) -> String {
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

/// Formats a position in whole metres. Adding 0 turns -0 into 0.
pub(super) fn format_position(position: Vec3) -> String {
    format!("{:.0}, {:.0}", position.x.round() + 0.0, position.y.round() + 0.0)
}

pub(super) fn format_target(target: AlertTarget, frame: &Frame) -> String {
    match target {
        AlertTarget::Agent(agent) => label(agent, frame),
        other => other.to_string(),
    }
}

fn format_value(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            format!("{}", (number.as_f64().unwrap_or(0.0) * 100.0).round() / 100.0)
        }
        Value::Array(all) => format!(
            "[{}]",
            all.iter().take(MAX_VALUE_CHARS).map(self::format_value).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(_) => format!("({})", format_fields(value, "").1),
        other => other.to_string(),
    };
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Returns the text in a JSON object's field `tag`, and a list of its other fields that are not
/// null.
pub(super) fn format_fields(object: &Value, tag: &str) -> (String, String) {
    let rest = object.as_object().into_iter().flatten().filter(|it| it.0 != tag && !it.1.is_null());
    let rest: Vec<_> =
        rest.map(|(key, it)| format!("{} {}", key.replace('_', " "), format_value(it))).collect();
    (object[tag].as_str().unwrap_or_default().into(), rest.join(", "))
}

/// Returns the name of a tagged enum's variant, and a text with that name and the variant's fields.
fn format_tagged(tagged: impl Serialize, tag: &str) -> (String, String) {
    let (name, rest) = format_fields(&serde_json::to_value(tagged).unwrap_or_default(), tag);
    let text = name.replace('_', " ") + if rest.is_empty() { "" } else { ": " } + &rest;
    (name, text)
}

/// Returns a record's kind, subject and text. The record of a sent message has none, since it is
/// not shown as an entry.
pub(super) fn describe(record: &HistoryRecord, frame: &Frame) -> Option<(String, String, String)> {
    Some(match &record.kind {
        RecordKind::Sent { .. } => return None,
        RecordKind::Command(payload) => {
            let (name, text) = match payload.as_ref().and_then(|it| it.downcast_ref::<Command>()) {
                Some(Command::Stimulus { kind, position, .. }) => {
                    ("stimulus".into(), format!("{kind} at {}", format_position(*position)))
                }
                Some(Command::Order { task, .. }) => {
                    ("order".into(), format!("ordered {}", task.name()))
                }
                Some(command) => format_tagged(command, "command"),
                None if payload.is_some() => ("refused".into(), "sent an invalid command".into()),
                None => ("set_world".into(), "changed the world".into()),
            };
            ("command".into(), name, text)
        }
        RecordKind::Turn { mail: None, .. } => {
            ("timer".into(), "Wake".into(), "its timer ran out".into())
        }
        RecordKind::Turn { from, mail: Some(mail) } => {
            ("message".into(), mail.name().into(), describe_mail(mail, *from, frame))
        }
        RecordKind::Event(what) => {
            let raw =
                Told { tick: record.tick, agent: None, cause: record.cause, data: what.clone() };
            let kind = Event::new(raw, &frame.static_data).kind;
            let (name, plain) = format_tagged(&kind, "event");
            let (subject, text) = describe_event(&kind, frame).unwrap_or((String::new(), plain));
            (name, subject, text)
        }
    })
}

/// Returns the last part of a tag in lower case, such as `gunshot`.
fn tag_leaf(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().to_lowercase()
}

/// Words a message from the point of view of its recipient.
fn describe_mail(mail: &Mail, from: AgentId, frame: &Frame) -> String {
    let sender = if from == HOST { "the host".into() } else { label(from, frame) };
    let tag =
        |tag: Tag| frame.static_data.world.tags.name(tag).map_or("something".into(), tag_leaf);
    match mail {
        Mail::Npc(NpcMail::Interrupt(it)) => {
            format!("sensed {} at {}", tag(it.kind), format_position(it.position))
        }
        Mail::Npc(NpcMail::Perceived(it)) => {
            let how = match it.source {
                PerceptSource::SeenPerson | PerceptSource::SeenAction => "saw",
                PerceptSource::Pain => "felt",
                PerceptSource::Hearing => "heard",
                PerceptSource::Hearsay => "was called to",
            };
            let act = it.interrupt.map_or(it.threat_info.act, |it| it.kind);
            format!("{how} {}: {}", tag(act), format_target(it.threat_info.target, frame))
        }
        Mail::Npc(NpcMail::Briefing(it)) if it.is_over => format!("was stood down by {sender}"),
        Mail::Npc(NpcMail::Briefing(it)) => {
            format!("was briefed by {sender} about {}", format_target(it.threat_info.target, frame))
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
            format!(
                "point {} was given back by {sender}: {}",
                it.grant.slot,
                variant_name(it.reason)
            )
        }
        Mail::Cluster(ClusterMail::Volunteer(_)) => format!("{sender} volunteered"),
        Mail::Cluster(ClusterMail::Activate(_)) => "was activated".into(),
        Mail::Alert(news) => match **news {
            AlertNews::Join(member, it) => {
                format!(
                    "was told by {} of {}",
                    label(member, frame),
                    format_target(it.threat_info.target, frame)
                )
            }
            AlertNews::Leave(member, _) => format!("was left by {}", label(member, frame)),
            AlertNews::Retarget(threat) => {
                format!("turned to {}", format_target(threat.target, frame))
            }
            AlertNews::Conclude => "was concluded".into(),
        },
        Mail::Fault(_) => "was made to panic".into(),
        _ => format!("got {} from {sender}", mail.name()),
    }
}

/// Returns the subject and the text of an event, if its kind has a wording of its own.
fn describe_event(kind: &EventKind, frame: &Frame) -> Option<(String, String)> {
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
            (slot.to_string(), format!("let go of {slot}: {}", variant_name(reason)))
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
            plain(format!("its response to {} was {}", tag_leaf(stimulus), variant_name(verdict)))
        }
        EventKind::Awareness { level, target: it } => {
            plain(format!("became {} about {}", variant_name(level), format_target(*it, frame)))
        }
        EventKind::AlertOpened { target: it } => {
            plain(format!("opened, about {}", format_target(*it, frame)))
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
