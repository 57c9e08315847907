//! A composed task that the host has ordered to a vehicle. A vehicle has no task runner, so this steps through
//! the drives that `sequence`, `repeat`, `retry` and `idle` come to.

use serde::{Deserialize, Serialize};
use townsfolk_content::MAX_DURATION;
use townsfolk_messages::{driving::Manoeuvre, order::TaskSpec};

use crate::task::{DRIVE, DriveSpec, TaskRegistry};

/// A tree of drives, and how far it has got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Script {
    Drive(DriveSpec),
    Sequence { steps: Vec<Script>, done: usize },
    Repeat { task: Box<Script>, times: Option<u32>, done: u32 },
    Retry { task: Box<Script>, times: u32, failed: u32 },
}

impl Script {
    /// Reads a task that has been checked. Returns `None` if any part of it is not for a vehicle, or is empty.
    pub fn of(task: &TaskSpec, registry: &TaskRegistry) -> Option<Self> {
        let task = registry.expand_behaviour(task);
        let parameter = |key: &str| task.parameters().get(key);
        let read = |value| Self::of(&TaskSpec::deserialize(value).ok()?, registry);
        let times = parameter("times").and_then(|it| u32::deserialize(it).ok());
        Some(match task.name() {
            DRIVE => Self::Drive(DriveSpec::deserialize(task.parameters()).ok()?),
            "idle" => {
                let seconds = parameter("seconds").and_then(|it| f32::deserialize(it).ok());
                let seconds = Some(seconds.unwrap_or(MAX_DURATION));
                Self::Drive(DriveSpec {
                    manoeuvre: Some(Manoeuvre::Stop),
                    seconds,
                    ..Default::default()
                })
            }
            "sequence" => {
                let steps = parameter("steps")?.as_array().filter(|it| !it.is_empty())?;
                Self::Sequence { steps: steps.iter().map(read).collect::<Option<_>>()?, done: 0 }
            }
            "repeat" if times != Some(0) => {
                Self::Repeat { task: read(parameter("task")?)?.into(), times, done: 0 }
            }
            "retry" => {
                Self::Retry { task: read(parameter("task")?)?.into(), times: times?, failed: 0 }
            }
            _ => return None,
        })
    }

    /// The drive that is under way.
    pub fn drive(&self) -> &DriveSpec {
        match self {
            Self::Drive(spec) => spec,
            Self::Sequence { steps, done } => steps[*done].drive(),
            Self::Repeat { task, .. } | Self::Retry { task, .. } => task.drive(),
        }
    }

    /// Takes the end of the drive that was under way, and returns whether another follows. A part that is
    /// over is left ready to run again.
    pub fn advance(&mut self, has_succeeded: bool) -> bool {
        match self {
            Self::Drive(_) => false,
            Self::Sequence { steps, done } => {
                steps[*done].advance(has_succeeded) || {
                    *done = if has_succeeded { (*done + 1) % steps.len() } else { 0 };
                    *done > 0
                }
            }
            Self::Repeat { task, times, done } => {
                task.advance(has_succeeded) || {
                    let goes_on = has_succeeded && Some(done.saturating_add(1)) != *times;
                    *done = if goes_on { done.saturating_add(1) } else { 0 };
                    goes_on
                }
            }
            Self::Retry { task, times, failed } => {
                task.advance(has_succeeded) || {
                    let goes_on = !has_succeeded && *failed + 1 < *times;
                    *failed = if goes_on { *failed + 1 } else { 0 };
                    goes_on
                }
            }
        }
    }
}
