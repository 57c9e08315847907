//! The kinds of fault that the simulator injects, and how often.

mod agents;
mod any_command;
mod world;

use townsfolk::{AgentKind, Command, Phase, Supervisor, Vec3};

use super::{Abort, harness::Harness, unreliable_host::QUESTION_KINDS};

/// A kind of fault. Many are ordinary commands, sent at an awkward moment.
#[derive(Clone, Copy)]
pub enum FaultKind {
    /// One agent of this kind panics.
    AgentPanic(AgentKind),
    /// The rate at which random agents panic changes.
    PanicRate,
    /// One vehicle's driving panics.
    DrivingPanic,
    /// A junction panics at its next claim.
    JunctionPanic,
    /// A sector panics in the traffic phase.
    SectorPanic,
    RegionPanic,
    PopulationPanic,
    /// One of the city's parts panics.
    PartPanic,
    Despawn,
    Spawn,
    Order,
    /// Any command at all, with random fields.
    AnyCommand,
    /// Someone is ordered into or out of a vehicle, or its driving changes hands.
    Boarding,
    /// A frightening stimulus, a blow or a crime.
    Violence,
    /// The game takes control of a person, takes its body, pins it or teleports it.
    Possession,
    /// Up to hundreds of commands arrive in one tick.
    Flood,
    /// The game changes which questions it answers.
    ServedQuestions,
    /// A region is forced to load or unload.
    ForcedRegion,
    ObserverJump,
    TimeSkip,
    /// A place, a link or an area is closed.
    Closure,
    HotReload,
    SaveAndLoad,
    /// The town is saved and loaded, and then the city of the old town panics.
    CityPanic,
}

impl FaultKind {
    /// Each kind, with its name in the results and its highest rate in faults per second.
    pub const ALL: [(Self, &'static str, f32); 28] = [
        (Self::AgentPanic(AgentKind::Person), "person_panic", 6.0),
        (Self::AgentPanic(AgentKind::Cluster), "cluster_panic", 3.0),
        (Self::AgentPanic(AgentKind::Vehicle), "vehicle_panic", 2.0),
        (Self::AgentPanic(AgentKind::Alert), "alert_panic", 1.0),
        (Self::AgentPanic(AgentKind::Commons), "commons_panic", 0.3),
        (Self::PanicRate, "scattered_panics", 0.1),
        (Self::DrivingPanic, "driving_panic", 2.0),
        (Self::JunctionPanic, "junction_panic", 2.0),
        (Self::SectorPanic, "sector_panic", 0.5),
        (Self::RegionPanic, "region_panic", 0.5),
        (Self::PopulationPanic, "population_panic", 0.2),
        (Self::PartPanic, "part_panic", 0.5),
        (Self::Despawn, "despawn", 1.5),
        (Self::Spawn, "spawn", 1.5),
        (Self::Order, "order", 5.0),
        (Self::AnyCommand, "any_command", 40.0),
        (Self::Boarding, "boarding", 1.5),
        (Self::Violence, "violence", 1.5),
        (Self::Possession, "possession", 1.5),
        (Self::Flood, "flood", 0.2),
        (Self::ServedQuestions, "host_service", 0.1),
        (Self::ForcedRegion, "forced_unload", 0.6),
        (Self::ObserverJump, "observer_jump", 0.4),
        (Self::TimeSkip, "time_skip", 0.08),
        (Self::Closure, "closure", 0.6),
        (Self::HotReload, "hot_reload", 0.12),
        (Self::SaveAndLoad, "save_and_load", 0.12),
        (Self::CityPanic, "city_panic", 0.04),
    ];
}

/// Injects one fault, at a random position or on a random person. If the fault needs a person and
/// the town has none, something is spawned instead.
pub fn inject(harness: &mut Harness, kind: FaultKind) -> Result<(), Abort> {
    use FaultKind::*;
    let position = harness.picker().somewhere();
    let person = harness.picker().someone();
    match (kind, person) {
        (AgentPanic(kind), _) => agents::panic(harness, kind),
        (PanicRate, _) => change_panic_rate(harness),
        (DrivingPanic, _) => agents::panic_driving(harness),
        (JunctionPanic, _) => {
            harness.send(Command::FaultRegion { position, phase: Phase::Junction })
        }
        (SectorPanic, _) => harness.send(Command::FaultRegion { position, phase: Phase::Traffic }),
        (RegionPanic, _) => panic_region(harness, position),
        (PopulationPanic, _) => {
            harness.send(Command::FaultSupervisor { supervisor: Supervisor::Population })
        }
        (PartPanic, _) => panic_part(harness),
        (Despawn, _) => agents::despawn(harness),
        (Spawn, _) => agents::spawn(harness, position),
        (Order, Some(person)) => agents::order_any_task(harness, person, position),
        (AnyCommand, _) => any_command::send(harness),
        (Boarding, _) => agents::board_or_drive(harness, position),
        (Violence, Some(person)) => agents::frighten_or_hurt(harness, person, position),
        (Possession, Some(person)) => agents::take_over(harness, person, position),
        (Flood, Some(person)) => agents::flood(harness, person, position),
        (ServedQuestions, _) => change_served_questions(harness),
        (ForcedRegion, _) => world::force_region(harness, position),
        (ObserverJump, _) => world::move_observer(harness, position),
        (TimeSkip, _) => world::skip_or_pause_time(harness),
        (Closure, _) => world::close_something(harness, position),
        (HotReload, _) => world::change_content(harness, position),
        (SaveAndLoad, _) => harness.save_and_load(false),
        (CityPanic, _) => harness.save_and_load(true),
        (Order | Violence | Possession | Flood, None) => agents::spawn(harness, position),
    }
}

fn change_panic_rate(harness: &mut Harness) -> Result<(), Abort> {
    let per_second = harness.picker().min_panics_per_second() + harness.random().below(60) as u32;
    harness.send(Command::SetFaults { per_second })
}

/// The recording is spared, since a run that fails needs it whole.
fn panic_part(harness: &mut Harness) -> Result<(), Abort> {
    use Supervisor::*;
    let parts = [
        Spawning, Streaming, Budgets, Places, Alerts, Police, SightLines, Clock, Closures, Stimuli,
        Vehicles, Faults, Traffic,
    ];
    let supervisor = harness.picker().one_of(parts);
    harness.send(Command::FaultSupervisor { supervisor })
}

fn panic_region(harness: &mut Harness, position: Vec3) -> Result<(), Abort> {
    let phases = [Phase::Deliver, Phase::Move, Phase::Sense, Phase::Publish];
    let phase = harness.picker().one_of(phases);
    harness.send(Command::FaultRegion { position, phase })
}

/// Makes the host serve a random subset of the kinds of question.
pub fn change_served_questions(harness: &mut Harness) -> Result<(), Abort> {
    let random = harness.random();
    let share = random.between(-0.3, 1.3);
    let kinds = QUESTION_KINDS.into_iter().filter(|_| random.between(0.0, 1.0) < share).collect();
    harness.send_with_undo(Command::Serve { kinds }, Command::Serve { kinds: Vec::new() })
}
