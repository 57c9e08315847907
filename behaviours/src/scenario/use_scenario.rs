//! The task `use_scenario`: the person claims a point of a place, walks to it, stays a while, and
//! leaves. The same task brings the person back there after an interruption. Someone who comes to a bus
//! stop by its own choice takes a bus.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, USE_SCENARIO};
use townsfolk_messages::{channel::Origin, order::TaskSpec};

use super::visit::{Visit, VisitEnd};
use crate::{checks::up_to, driving::take_bus::TakeBus};

/// Uses a place, such as by sitting on a bench.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UseScenario {
    place: String,
    /// The index of the point. By default it is any free one.
    point: Option<u16>,
    /// How long to stay, in seconds. By default it is drawn from the kind's `stay`.
    seconds: Option<f32>,
    /// A task to run at the point, in place of the one that the place's kind names.
    task: Option<TaskSpec>,
    /// True if the place's cluster has recruited the person for a gathering.
    member: Option<bool>,
    #[serde(default)]
    visit: Visit,
}

impl UseScenario {
    pub fn at(place: String) -> Self {
        Self {
            place,
            point: None,
            seconds: None,
            task: None,
            member: None,
            visit: Visit::default(),
        }
    }

    /// The use of a point by someone whom the place's cluster has recruited, whatever the task's rank.
    pub fn as_member(place: String, point: Option<u16>) -> Self {
        let mut task = Self { point, ..Self::at(place) };
        task.visit.is_member = true;
        task
    }

    pub fn doing(self, task: Option<TaskSpec>) -> Self {
        Self { task, ..self }
    }
}

/// Refuses a place, or a point of it, that does not exist.
pub fn check_point(place: &str, point: Option<u16>, places: Places) -> Result<(), String> {
    let place = places
        .named(place)
        .filter(|place| place.link.is_none())
        .ok_or_else(|| format!("no place `{place}`"))?;
    match point.filter(|&point| usize::from(point) >= place.points.len()) {
        Some(point) => {
            Err(format!("`{}` has points 0 to {}, not {point}", place.name, place.points.len() - 1))
        }
        None => Ok(()),
    }
}

impl Task for UseScenario {
    const NAME: &'static str = USE_SCENARIO;
    const STATE: &'static [&'static str] = &["visit"];
    const EXAMPLE: &'static str = r#"{"place": "bench", "seconds": 1}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let progress = if signal == Signal::Started {
            let is_left_to_choose = context.rank().origin < Origin::Order
                && self.seconds.is_none()
                && self.task.is_none();
            if is_left_to_choose && context.buses().headway_at(&self.place).is_some() {
                return Step::succeed("is_a_stop")
                    .then(TakeBus::from_stop(self.place.clone(), self.point));
            }
            self.visit.seconds = self.seconds;
            self.visit.is_member |=
                self.member == Some(true) && context.rank().origin == Origin::Scenario;
            self.visit.task = self.task.clone();
            self.visit.claim(&self.place, self.point, context)
        } else {
            self.visit.handle_signal(signal, context)
        };
        match progress {
            Ok(step) => step,
            Err(VisitEnd::Succeeded(reason)) => Step::succeed(reason),
            Err(VisitEnd::Failed(reason)) => Step::fail(reason),
        }
    }

    fn phase(&self) -> &'static str {
        self.visit.phase()
    }

    fn check(&self, places: Places) -> Result<(), String> {
        check_point(&self.place, self.point, places).and(up_to("seconds", self.seconds, 1e9))
    }

    fn named_tasks(&self) -> Vec<&TaskSpec> {
        self.task.iter().collect()
    }

    fn resume(&self) -> Option<Self> {
        let mut visit = Visit::default();
        visit.has_begun = self.visit.has_begun;
        visit.stay = self.visit.stay;
        (!self.visit.is_leaving()).then(|| Self {
            place: self.place.clone(),
            task: self.task.clone(),
            visit,
            ..*self
        })
    }
}
