//! The public vocabulary of driving: how a drive is ordered, and the states that a vehicle reports.

use serde::{Deserialize, Serialize};

/// Who controls a vehicle. Each variant outranks those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Authority {
    /// Nobody controls the vehicle, so it stops where it can.
    #[default]
    Nobody,
    /// The person in the driver's seat controls it.
    Driver,
    /// An order that was given to the vehicle itself controls it.
    Script,
    /// The game controls it, or a player in the driver's seat does.
    Host,
}

/// Where a vehicle stops at the end of a drive to a destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The vehicle stops at the kerb of the nearest road.
    #[default]
    PullOver,
    /// The vehicle stops in its lane, on the nearest road.
    Stop,
    /// The vehicle parks in the nearest free parking space.
    Park,
    /// The vehicle stops at the kerb, and the drive ends once its passengers have got out.
    DropOff,
    /// The vehicle drives to the exact spot, whether or not a road leads there.
    OffRoad,
    /// The vehicle stops at the kerb, and the drive ends once a passenger has got in.
    PickUp,
}

/// Which of a vehicle's indicators are blinking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Indicator {
    /// None of them.
    #[default]
    Off,
    /// Those on the left.
    Left,
    /// Those on the right.
    Right,
    /// All of them.
    Hazard,
}

/// A short action that a vehicle performs where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Manoeuvre {
    /// The vehicle halts, clear of any junction.
    #[default]
    Stop,
    /// The vehicle makes a three-point turn.
    TurnRound,
    /// The vehicle brakes as hard as it can, for a given time.
    Brake,
    /// The vehicle backs up in a straight line, for a given time.
    Reverse,
    /// The vehicle steers towards the kerb, for a given time.
    Swerve,
    /// The vehicle applies full throttle against the brakes, for a given time.
    Burnout,
    /// The vehicle applies a gentler throttle against the handbrake, for a given time.
    Rev,
}

/// Why a vehicle has been told to stand still.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// Nobody is in the driver's seat.
    #[default]
    NoDriver,
    /// The driver has given no order.
    NoOrder,
    /// The vehicle was ordered to stop.
    Ordered,
    /// The vehicle has finished its drive.
    Arrived,
    /// Someone has reserved a seat, and has yet to take it.
    Boarding,
    /// Someone wants to get out.
    Alighting,
    /// The vehicle's actor has failed, and is waiting to be restarted.
    Recovering,
    /// The stand-in driver can find no way to a road, and looks again every few seconds.
    NoRoute,
    /// The vehicle is a wreck.
    Wrecked,
}

/// The state of the layer that plans and follows a vehicle's route.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RouteState {
    /// The vehicle has been told to stand still.
    #[default]
    Stop,
    /// The vehicle is waiting for a route to be found.
    FindRoute,
    /// The vehicle is following its route.
    Cruise,
    /// The vehicle has been refused entry to the junction ahead.
    StopForJunction,
    /// The vehicle is waiting for a gap in which to pull out.
    WaitBeforeMovingAgain,
    /// The vehicle is driving straight towards a point.
    GoToStraightLine,
    /// The vehicle is following a path over the navigation mesh.
    GoToNavmesh,
    /// The vehicle is heading for the nearest lane.
    GetToRoad,
    /// The vehicle is spinning its wheels.
    Burnout,
    /// The vehicle is revving its engine.
    RevEngine,
    /// The road ahead is kept unloaded, or the host has yet to confirm its collision geometry.
    PauseForUnloadedRoads,
    /// The vehicle is pulling in to the kerb, or to its parking space.
    PullIn,
    /// The vehicle is in a parking space.
    Parked,
}

/// The state of the layer that steers a vehicle round nearby obstacles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AvoidanceState {
    /// Nothing is in the vehicle's way.
    #[default]
    GoToPoint,
    /// The vehicle is turning round, or backing away from something.
    ThreePointTurn,
    /// The vehicle is waiting behind another vehicle.
    WaitForTraffic,
    /// The vehicle is giving way to a pedestrian.
    WaitForPedestrian,
    /// The vehicle is braking hard.
    TemporarilyBrake,
    /// The vehicle is going round something, or making room for a vehicle with a siren.
    Swerve,
}

/// Why a vehicle was refused entry to a junction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JunctionWait {
    /// The traffic light is not green.
    #[default]
    Red,
    /// The vehicle has yet to halt at the stop line.
    StopSign,
    /// Traffic with priority is coming.
    GiveWay,
    /// Traffic that crosses the vehicle's path has yet to clear the junction.
    Taken,
    /// The lane beyond the junction is full.
    NoRoom,
    /// The lane beyond the junction is closed.
    Closed,
    /// The lane beyond the junction is not loaded.
    Unloaded,
}

/// The tactic of a vehicle that is pursuing a target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pursuit {
    /// The target is not wanted, so the vehicle just cruises.
    #[default]
    Cruise,
    /// The vehicle stays behind its target.
    Follow,
    /// The vehicle gets in front of its target and brings it to a stop.
    Contain,
    /// The vehicle drives into its target.
    Ram,
    /// The patrol does not see its target, and looks for it where it was last seen.
    Search,
    /// The patrol stands across the road, as part of a roadblock.
    Block,
}

/// A way of freeing a vehicle that is stuck in traffic. They are tried in the order of this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// The vehicle goes round by another lane.
    #[default]
    LaneChange,
    /// The vehicle takes another route.
    Reroute,
    /// The vehicle enters a junction with no room beyond it, edges past someone, or backs up to let
    /// another vehicle by.
    Squeeze,
    /// The vehicle is removed while no observer can see it.
    Removal,
}

/// How a drive ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DriveEnd {
    /// The vehicle has reached its destination.
    #[default]
    Arrived,
    /// The manoeuvre is finished, or the order's time has run out.
    Done,
    /// The target of the pursuit has been brought to a stop.
    Contained,
    /// No road leads to the destination.
    NoRoute,
    /// No parking space is free near the destination.
    NoParking,
    /// The vehicle could make no progress.
    Stuck,
    /// The target no longer exists, or is too far away.
    TargetLost,
    /// The person who gave the order is not in the driver's seat.
    NotDriver,
    /// The vehicle's model lacks a handling value that driving needs.
    IncompleteHandling,
    /// The vehicle no longer exists, or is waiting to be restarted.
    Unavailable,
    /// The vehicle is a wreck.
    Wrecked,
}

impl DriveEnd {
    /// The result as a word, for use in a task's exit.
    pub fn name(self) -> &'static str {
        [
            "arrived",
            "done",
            "contained",
            "no_route",
            "no_parking",
            "stuck",
            "target_lost",
            "not_driver",
            "incomplete_handling",
            "unavailable",
            "wrecked",
        ][self as usize]
    }

    /// Whether the drive did what it set out to do.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Arrived | Self::Done | Self::Contained)
    }
}

/// The positions of a vehicle's steering wheel, pedals and handbrake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Controls {
    /// The steering, from -1 at full right lock to 1 at full left lock.
    pub steering: f32,
    /// The throttle, from -1 at full reverse to 1 at full ahead.
    pub throttle: f32,
    /// The foot brake, from 0 to 1.
    pub brake: f32,
    /// Whether the handbrake is on.
    pub handbrake: bool,
}

/// The motion that the built-in kinematic model computed from a vehicle's latest controls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preview {
    /// The speed in metres a second. It is negative in reverse.
    pub speed: f32,
    /// The distance covered in the latest update, in metres.
    pub distance: f32,
    /// The angle of the front wheels in radians, positive to the left.
    pub steering_angle: f32,
    /// The number of updates so far.
    pub updates: u64,
}
