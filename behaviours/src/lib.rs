//! The built-in tasks, one to a file. They use only what a game's own tasks can use.
//!
//! A task's struct holds both its parameters, which content and orders set, and its running state,
//! whose keys it lists in `Task::STATE`. Errors show those keys and saves hold them, so a few
//! fields have a key that differs from their name. A `...Tuning` struct is the task's table under
//! `[task]` in the settings.
//!
//! This crate is internal to Townsfolk and promises no stable interface: depend on `townsfolk`.

mod ambient;
mod boarding;
mod checks;
mod combat;
mod compose;
mod daily;
mod driving;
mod fear;
mod movement;
mod physical;
mod scenario;
mod social;

pub use movement::walk::{Progress, Walk};
use townsfolk_actors::task::{BoardingTuning, RoutineTuning, TaskRegistry};

/// Registers every built-in task, with its tuning.
pub fn register(registry: &mut TaskRegistry) {
    macro_rules! add {
        ($($task:ty $(: $tuning:ty)?),+ $(,)?) => {
            $(registry.add::<$task>(); $(registry.add_tuning::<$tuning>();)?)+
        };
    }
    use ambient::*;
    use boarding::*;
    use combat::*;
    use compose::*;
    use daily::*;
    use driving::*;
    use fear::*;
    use movement::*;
    use physical::*;
    use scenario::*;
    use social::*;
    add! {
        look_at::LookAt,
        wander::Wander: wander::WanderTuning,
        roam::Roam: roam::RoamTuning,
        routine::Routine: RoutineTuning, join::Join, patrol::Patrol, hunt::Hunt: hunt::HuntTuning,
        converse::Converse,
        face::Face,
        follow::Follow: follow::FollowTuning,
        lead::Lead,
        wait_for_player::WaitForPlayer,
        choice::Choice,
        host_action::HostAction,
        parallel::Parallel,
        repeat::Repeat,
        retry::Retry,
        sequence::Sequence,
        timeout::Timeout,
        selector::Fear: selector::FearTuning,
        brace::Brace: brace::BraceTuning,
        confront::Confront: confront::ConfrontTuning,
        evade::Evade: evade::EvadeTuning,
        flee::Flee: flee_tuning::FleeTuning,
        stare::Stare: stare::StareTuning,
        surrender::Surrender: surrender::SurrenderTuning,
        take_cover::TakeCover,
        watch_then_flee::WatchThenFlee: watch_then_flee::WatchThenFleeTuning,
        investigate::Investigate: investigate::InvestigateTuning,
        arrest::Arrest: arrest::ArrestTuning,
        challenge::Challenge: challenge::ChallengeTuning,
        report_crime::ReportCrime: report_crime::ReportCrimeTuning,
        fight::Fight: fight::FightTuning,
        hit::Hit: hit_tuning::HitTuning,
        stumble::Stumble,
        fall::Fall,
        high_fall::HighFall,
        relax::Relax,
        injured_on_ground::InjuredOnGround: injured_on_ground::InjuredTuning,
        knocked_out::KnockedOut: knocked_out::KnockedOutTuning,
        crawl::Crawl: crawl::CrawlTuning,
        get_up::GetUp,
        return_to_animation::ReturnToAnimation,
        explosion::Explosion,
        fire::Fire: fire::FireTuning,
        shock::Shock: shock::ShockTuning,
        carry::Carry<false>,
        carry::Carry<true>,
        carried::Carried<false>,
        carried::Carried<true>,
        enter_vehicle::EnterVehicle: BoardingTuning, leave_vehicle::LeaveVehicle, ride::Ride: ride::RideTuning,
        drive::Drive, go_by_car::GoByCar, stay_in_vehicle::StayInVehicle: stay_in_vehicle::StayInVehicleTuning,
        crew::Crew: crew::CrewTuning, take_bus::TakeBus: take_bus::TakeBusTuning,
        claim_point::ClaimPoint,
        play::Play,
        use_scenario::UseScenario,
        traverse::Traverse: traverse::TraverseTuning,
        go_to::GoTo,
        return_to_post::ReturnToPost,
        move_as::Move,
    }
}
