//! A typed builder for each built-in task that a game can order. A function takes the parameters that its task
//! needs, and a method sets each of the others. `docs/tasks.md` says what they mean.
//!
//! ```
//! use townsfolk::{Gait, Spawn, Town, Vec3, World, tasks};
//!
//! let mut town = Town::builder(&World::bundled()).lockstep()?;
//! let smith = town.spawn(Spawn::at(Vec3::ZERO))?;
//! let errand = [tasks::go_to("forge").gait(Gait::Jog).into(), tasks::idle().seconds(30.0).into()];
//! town.order(smith, tasks::sequence(errand))?;
//! # Ok::<(), townsfolk::Error>(())
//! ```

use glam::Vec3;

use crate::{Destination, Ending, Gait, Manoeuvre, Posture, Subject, TaskSpec};

/// The name of the task that a function builds.
macro_rules! name {
    (r#move) => {
        "move"
    };
    ($name:ident) => {
        stringify!($name)
    };
}

/// Defines the builders. Each parameter has the type that a caller passes, and after `as` any other type that it is
/// stored as.
macro_rules! builders {
    ($(
        $name:ident($($needed:ident: $needed_type:ty $(as $needed_as:ty)?),*) -> $builder:ident {
            $($option:ident: $option_type:ty $(as $option_as:ty)?),*
        }
    )*) => {
        $(
            #[doc = concat!("The task `", name!($name), "`, with the parameters that have been set so far.")]
            #[derive(Clone, Debug, PartialEq)]
            #[must_use]
            pub struct $builder(TaskSpec);

            #[doc = concat!("Returns the task `", name!($name), "`.")]
            pub fn $name($($needed: $needed_type),*) -> $builder {
                $($(let $needed: $needed_as = $needed.into();)?)*
                $builder(TaskSpec::named(name!($name))$(.with(stringify!($needed), $needed))*)
            }

            impl $builder {$(
                #[doc = concat!("Sets the parameter `", stringify!($option), "`.")]
                pub fn $option(self, $option: $option_type) -> Self {
                    $(let $option: $option_as = $option.into();)?
                    Self(self.0.with(stringify!($option), $option))
                }
            )*}

            impl From<$builder> for TaskSpec {
                fn from(builder: $builder) -> Self {
                    builder.0
                }
            }
        )*

        /// Each builder's task, with the names of its parameters.
        #[cfg(test)]
        const BUILDERS: &[(&str, &[&str])] = &[$((name!($name), &[$(stringify!($needed),)* $(stringify!($option)),*])),*];
    };
}

builders! {
    wander() -> Wander {}
    roam() -> Roam { radius: f32, cue: &str }
    idle() -> Idle { seconds: f32 }
    go_to(to: impl Into<Destination> as Destination) -> GoTo { gait: Gait, within: f32 }
    return_to_post(to: Vec3, heading: f32) -> ReturnToPost {}
    r#move() -> Move {
        to: impl Into<Destination> as Destination, direction: Vec3, gait: Gait, speed: f32, speed_range: [f32; 2], posture: Posture, seconds: f32
    }
    traverse(link: &str) -> Traverse { reverse: bool, gait: Gait }
    play(cue: &str, seconds: f32) -> Play { asset: &str }
    look_at() -> LookAt { at: impl Into<Destination> as Destination, seconds: f32 }

    use_scenario(place: &str) -> UseScenario { point: u16, seconds: f32, task: impl Into<TaskSpec> as TaskSpec }
    claim_point(place: &str) -> ClaimPoint { point: u16 }
    routine() -> Routine {}
    join(place: &str) -> Join {}
    patrol(place: &str) -> Patrol { seconds: f32 }
    hunt() -> Hunt { prey: &str }

    face() -> Face { at: impl Into<Destination> as Destination, who: impl Into<Subject> as Subject, seconds: f32 }
    converse() -> Converse { who: impl Into<Subject> as Subject, seconds: f32 }
    follow() -> Follow {
        who: impl Into<Subject> as Subject,
        distance: f32,
        seconds: f32,
        abreast: u8,
        rides: bool,
        otherwise: impl Into<TaskSpec> as TaskSpec
    }
    lead(to: impl Into<Destination> as Destination) -> Lead {
        who: impl Into<Subject> as Subject, gait: Gait, within: f32, patience: f32
    }
    wait_for_player() -> WaitForPlayer { within: f32, seconds: f32 }
    carry(who: impl Into<Subject> as Subject, to: impl Into<Destination> as Destination) -> Carry {}
    drag(who: impl Into<Subject> as Subject, to: impl Into<Destination> as Destination) -> Drag {}

    fear() -> Fear { from: Vec3 }
    brace(then: impl Into<TaskSpec> as TaskSpec) -> Brace {}
    flee() -> Flee { from: Vec3, cowers: bool }
    take_cover() -> TakeCover { from: Vec3, seconds: f32 }
    surrender() -> Surrender { from: Vec3, seconds: f32 }
    watch_then_flee() -> WatchThenFlee { from: Vec3 }
    evade() -> Evade { from: Vec3 }
    confront() -> Confront { from: Vec3 }
    stare() -> Stare {}
    investigate() -> Investigate { at: Vec3 }
    challenge() -> Challenge { target: impl Into<Subject> as Subject }
    fight() -> Fight { target: impl Into<Subject> as Subject }
    arrest(target: impl Into<Subject> as Subject) -> Arrest {}
    report_crime() -> ReportCrime {}

    drive() -> Drive {
        to: impl Into<Destination> as Destination,
        end: Ending,
        flee: Vec3,
        pursue: impl Into<Subject> as Subject,
        wanted: u8,
        alongside: impl Into<Subject> as Subject,
        aside: f32,
        manoeuvre: Manoeuvre,
        seconds: f32,
        haste: f32,
        siren: bool
    }
    enter_vehicle(vehicle: impl Into<Subject> as Subject) -> EnterVehicle { seat: u16, force: bool, at_once: bool, gait: Gait }
    leave_vehicle() -> LeaveVehicle { at_once: bool }
    ride() -> Ride {}
    stay_in_vehicle() -> StayInVehicle { from: Vec3 }
    go_by_car(to: impl Into<Destination> as Destination) -> GoByCar {}
    take_bus() -> TakeBus { to: impl Into<Destination> as Destination, from: &str }

    sequence(steps: impl Into<Vec<TaskSpec>> as Vec<TaskSpec>) -> Sequence {}
    choice(options: impl Into<Vec<Alternative>> as Vec<Alternative>) -> Choice {}
    repeat(task: impl Into<TaskSpec> as TaskSpec) -> Repeat { times: u32 }
    retry(task: impl Into<TaskSpec> as TaskSpec, times: u32) -> Retry { delay: f32 }
    timeout(task: impl Into<TaskSpec> as TaskSpec, seconds: f32) -> Timeout { succeeds: bool }
    parallel(task: impl Into<TaskSpec> as TaskSpec) -> Parallel {
        secondary: impl Into<TaskSpec> as TaskSpec,
        movement: impl Into<TaskSpec> as TaskSpec,
        animation: impl Into<TaskSpec> as TaskSpec
    }
    host_action(action: &str, seconds: f32) -> HostAction { with: impl serde::Serialize }
}

/// One of the options of a [`choice`].
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[must_use]
pub struct Alternative {
    task: TaskSpec,
    weight: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<String>,
}

impl Alternative {
    /// Returns an option that always applies, with this relative chance.
    pub fn new(task: impl Into<TaskSpec>, weight: f32) -> Self {
        Self { task: task.into(), weight, when: None }
    }

    /// Has the option apply only while a condition holds.
    pub fn when(self, condition: &str) -> Self {
        Self { when: Some(condition.into()), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Channel, Command, Town, World};

    #[test]
    fn the_options_of_a_choice_are_checked() {
        let town = Town::builder(&World::bundled()).lockstep().unwrap();
        let is_valid = |when| {
            let task =
                choice([Alternative::new(idle(), 2.0).when(when), Alternative::new(wander(), 1.0)]);
            town.check(&Command::order("x", Channel::Primary, task)).is_ok()
        };
        assert!(is_valid("has Creature") && !is_valid("has Nonsense"));
    }

    #[test]
    fn every_builder_names_a_task_and_its_parameters() {
        let town = Town::builder(&World::bundled()).lockstep().unwrap();
        let examples = town.tasks();
        let problem = |task: TaskSpec| {
            town.check(&Command::order("x", Channel::Primary, task)).err().map(|it| it.to_string())
        };
        for &(name, parameters) in BUILDERS {
            let example = examples.iter().find(|it| it.name() == name).expect(name);
            let is_unknown = |parameter| {
                problem(example.clone().with(parameter, 0))
                    .is_some_and(|it| it.contains("unknown field"))
            };
            assert!(is_unknown("nonsense"), "{name}");
            assert_eq!(parameters.iter().find(|it| is_unknown(it)), None, "{name}");
        }
    }
}
