//! The messages between a vehicle's actor, the people in it, and the traffic simulation that moves
//! it.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Tick,
    crew::{BusTrip, Crew},
    driving::{Authority, DriveEnd, Ending, Manoeuvre, Pursuit, StopReason},
    impact::Blow,
};

/// The index of the driver's seat.
pub const DRIVER_SEAT: u16 = 0;
/// The highest level at which the police can want someone.
pub const MAX_WANTED_LEVEL: u8 = 5;
/// The stimulus that a person responds to after being pulled out of a seat.
pub const OUSTED_STIMULUS: crate::Tag = crate::Tag::new("Stimulus.Threat.Attack");

/// The action of pulling someone out of a seat.
pub const CARJACKED: crate::Tag = crate::Tag::new("Action.Crime.Carjacked");
/// The action of a player who takes the wheel of a parked car or of a police vehicle.
pub const STOLE: crate::Tag = crate::Tag::new("Action.Crime.Stole");

/// The goal that a vehicle's route layer is to pursue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DriveGoal {
    /// Stand still, for this reason.
    Halt(StopReason),
    /// Drive from one destination to another, without end.
    Cruise,
    /// Drive away from this position.
    Flee(Vec3),
    /// Drive to this position, and stop there in this way.
    To(Vec3, Ending),
    /// Drive by road towards the present position of a moving target.
    Chase(Vec3),
    /// Drive straight to the moving point `at`, and match its `velocity`. The vehicle does not
    /// avoid the one that `rams` names.
    Track { at: Vec3, velocity: Vec3, rams: Option<AgentId> },
    /// Perform a manoeuvre for this many seconds.
    Manoeuvre(Manoeuvre, f32),
}

/// An order to a vehicle, from its driver or from a script.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriveOrder {
    pub plan: DrivePlan,
    /// A factor on the speed limits.
    pub speed_factor: f32,
    /// Whether to sound the siren. Only a police vehicle has one.
    pub siren: bool,
    /// If present, the order ends after this many seconds.
    pub seconds: Option<f32>,
}

/// What a [`DriveOrder`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DrivePlan {
    /// Pursue a fixed goal.
    Go(DriveGoal),
    /// Chase a target. The higher its wanted level, the more aggressive the tactic.
    Pursue { target: AgentId, wanted_level: u8 },
    /// Drive beside a target, `offset_left` metres to its left.
    Alongside { target: AgentId, offset_left: f32 },
}

/// Everything that a vehicle's actor tells the traffic simulation. Each command replaces the last
/// one whole, so none needs a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriveCommand {
    /// A number that rises whenever another order or another authority takes control.
    pub revision: u32,
    pub authority: Authority,
    pub goal: DriveGoal,
    /// A factor on the speed limits.
    pub speed_factor: f32,
    pub siren: bool,
    /// If present, the vehicle halts for this reason, but keeps its goal.
    pub temporary_stop: Option<StopReason>,
    /// The tactic in use, if the vehicle is in a pursuit.
    pub pursuit: Option<Pursuit>,
    /// For each seat, the agent that holds it and whether that agent is sitting in it yet.
    pub seats: Vec<Option<(AgentId, bool)>>,
    /// A bit mask of the seats whose doors are open.
    #[serde(default)]
    pub open_doors: u64,
    pub crew: Crew,
    /// Present while the vehicle serves a bus line.
    #[serde(default)]
    pub bus_trip: Option<BusTrip>,
    /// The share of its health that the vehicle has lost. At 1 it is a wreck.
    #[serde(default)]
    pub damage: f32,
}

impl DriveCommand {
    /// The command of an empty vehicle with this many seats.
    pub fn idle(seats: u16) -> Self {
        Self {
            revision: 0,
            authority: Authority::Nobody,
            goal: DriveGoal::Halt(StopReason::NoDriver),
            speed_factor: 1.0,
            siren: false,
            temporary_stop: None,
            pursuit: None,
            seats: vec![None; seats.into()],
            open_doors: 0,
            crew: Crew::default(),
            bus_trip: None,
            damage: 0.0,
        }
    }

    /// The person who is sitting in the driver's seat.
    pub fn driver(&self) -> Option<AgentId> {
        self.seats.first().copied().flatten().filter(|it| it.1).map(|it| it.0)
    }

    /// Whether the vehicle is a bus that its crew is driving along its line.
    pub fn is_serving_a_line(&self) -> bool {
        self.bus_trip.is_some()
            && self.authority == Authority::Driver
            && self.temporary_stop != Some(StopReason::Recovering)
    }

    /// Whether a person or a stand-in is at the wheel.
    pub fn has_a_driver(&self) -> bool {
        self.driver().is_some() || self.crew.has_stand_in(DRIVER_SEAT)
    }

    /// Whether the crew's driver is at the wheel, as a stand-in or as a person.
    pub fn is_crew_driving(&self) -> bool {
        self.crew.is_driving(self.driver())
    }

    /// The people who are sitting in the vehicle, each with the index of its seat.
    pub fn occupants(&self) -> impl Iterator<Item = (u16, AgentId)> {
        (0..)
            .zip(&self.seats)
            .filter_map(|(seat, taker)| taker.filter(|it| it.1).map(|it| (seat, it.0)))
    }
}

/// A driver's order to its vehicle, with the driver's number for it. `None` withdraws the order
/// with that number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriveIntent(pub u32, pub Option<DriveOrder>);

/// A [`DriveIntent`] as mail, behind a pointer to keep envelopes small.
pub type Intended = Arc<DriveIntent>;

/// Reports how a drive ended. From the traffic simulation to a vehicle, the number is the revision
/// of the [`DriveCommand`]. From a vehicle to its driver, it is the number of the [`DriveIntent`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Driven(pub u32, pub DriveEnd);

/// Asks a vehicle to stop, so that the sender can get out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LetMeOut;

/// Tells a person in a vehicle that the vehicle has stopped to let it out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halted {
    /// Whether the vehicle stopped to drop off its passengers, and not because this person asked.
    pub is_drop_off: bool,
}

/// Tells a person who has asked to be let out that its door has been open for long enough.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DoorOpened;

/// Tells a vehicle that the sender, who sat in it, has been attacked or has died.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OccupantHit {
    pub is_fatal: bool,
}

/// Tells a slow vehicle that the sender is coming to pull someone out, so that it stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldUp;

/// Tells a vehicle that the sender is opening the door of the seat that it has reserved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenDoor;

/// Tells a vehicle that the sender is pulling out whoever is in this seat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Oust(pub u16);

/// Tells a vehicle that the game takes over its driving (`true`), or gives it back (`false`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TakeWheel(pub bool);

/// The city's call to a police vehicle to pursue a culprit. The city repeats it for as long as the
/// culprit is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PursuitCall {
    pub culprit: AgentId,
    pub wanted_level: u8,
    /// Where and when the culprit was last seen. A call from format 1 lacks it.
    #[serde(default)]
    pub last_seen: Option<(Vec3, Tick)>,
    /// Whether the vehicle is part of a roadblock, and so stays where it is.
    #[serde(default)]
    pub is_roadblock: bool,
}

/// Tells a vehicle that it has been in a collision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    /// The change of the vehicle's velocity, in metres a second.
    pub change: Vec2,
    pub other: AgentId,
}

/// A [`Crash`] as mail, behind a pointer to keep envelopes small.
pub type Crashed = Arc<Crash>;

/// Deals a blow to someone in a vehicle, or who has just been thrown out of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jolt(pub Arc<Blow>);

/// A [`PursuitCall`] as mail, behind a pointer to keep envelopes small.
pub type Hailed = Arc<PursuitCall>;

messages!(
    DriveIntent,
    Driven,
    LetMeOut,
    Halted,
    DoorOpened,
    HoldUp,
    OccupantHit,
    OpenDoor,
    Oust,
    TakeWheel,
    PursuitCall,
    Crash,
    Jolt
);
