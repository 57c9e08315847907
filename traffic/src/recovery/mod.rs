//! Recovery: the one state machine that decides what a vehicle does when it is held up.
//!
//! It knows only what holds the vehicle up and for how long, and escalates from the gentlest remedy
//! to the last. `gridlock` finds the vehicles that wait for each other in a cycle, and tells their
//! machines.

mod gridlock;
mod turning_back;

use serde::{Deserialize, Serialize};
use townsfolk_content::TrafficSettings;

pub use self::{
    gridlock::{Gridlocks, Stalled},
    turning_back::{has_route_back, link_back},
};
use crate::kinematics::HARMLESS_SPEED;

/// The seconds for which a vehicle edges past a person.
const EDGING_TIME: f32 = 8.0;
/// The seconds between attempts to pass something.
const PASSING_RETRY: f32 = 2.0;
/// How often a driver sounds the horn at one obstruction.
const MAX_HORNS: f32 = 3.0;
/// How often a vehicle turns back on the way to one destination.
const MAX_TURNS_BACK: u8 = 2;

/// What holds a vehicle up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holdup {
    /// A queue, a light, or traffic that has the right of way.
    Traffic,
    /// The next step of the route, which is full or blocked.
    BlockedRoute,
    /// Something that is not going to move.
    Obstacle,
    /// People who are crossing the road.
    CrossingPedestrians,
    /// A person who is in the road.
    Pedestrian,
    /// The vehicle is off the road, and is making little headway back to it.
    OffRoad,
}

impl Holdup {
    fn is_on_foot(self) -> bool {
        matches!(self, Self::CrossingPedestrians | Self::Pedestrian)
    }
}

/// What a vehicle is to try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    SoundHorn,
    /// Go round the obstruction.
    Pass,
    /// Plan a route on which the blocked step counts for this many more seconds.
    Reroute(f32),
    /// Edge past a person, whom no observer can see.
    EdgePast,
    /// Give up the room on other lanes that the vehicle has reserved, or back out of the way.
    MakeWay,
    /// Turn round, and leave the way that it came.
    TurnBack,
    /// Fail the drive, or be removed.
    GiveUp,
}

/// The states of the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum State {
    #[default]
    Driving,
    /// The vehicle has been held up in this way for so many seconds.
    Waiting(Holdup, f32),
    /// The same, and it is part of a cycle of vehicles that wait for each other.
    Gridlocked(Holdup, f32),
    /// The vehicle is edging past a person, for so many more seconds.
    EdgingPast(f32),
}

/// One vehicle's recovery.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Recovery {
    state: State,
    /// How often the vehicle has turned back since it was given its goal.
    turns_back: u8,
}

impl Recovery {
    /// Returns what holds the vehicle up, and for how many seconds it has.
    pub fn holdup(&self) -> Option<(Holdup, f32)> {
        match self.state {
            State::Waiting(holdup, seconds) | State::Gridlocked(holdup, seconds) => {
                Some((holdup, seconds))
            }
            State::Driving | State::EdgingPast(_) => None,
        }
    }

    #[inline]
    pub fn is_driving(&self) -> bool {
        self.state == State::Driving
    }

    #[inline]
    pub fn is_edging_past(&self) -> bool {
        matches!(self.state, State::EdgingPast(_))
    }

    /// Whether the vehicle may enter a junction although the link beyond is full.
    pub fn may_block_junction(&self, rules: &TrafficSettings) -> bool {
        matches!(self.state, State::Gridlocked(Holdup::BlockedRoute, seconds) if seconds >= rules.squeeze_after)
    }

    /// Whether the vehicle may back up to pass something. A person will usually move on before that
    /// is worth it.
    pub fn may_back_up(&self, rules: &TrafficSettings) -> bool {
        self.holdup().is_none_or(|(holdup, seconds)| {
            !holdup.is_on_foot() || seconds >= 2.0 * rules.squeeze_after
        })
    }

    /// Whether pedestrians are to let the vehicle go. That is after half the time that it would
    /// give way to other vehicles, because it must then still wait for those who are already in the
    /// road.
    pub fn has_its_turn(&self, rules: &TrafficSettings) -> bool {
        self.holdup().is_some_and(|(holdup, seconds)| {
            holdup.is_on_foot() && seconds >= rules.push_in_after / 2.0
        })
    }

    /// Says whether the vehicle is part of a gridlock.
    pub fn set_gridlocked(&mut self, is_gridlocked: bool) {
        if let Some((holdup, seconds)) = self.holdup() {
            self.state = if is_gridlocked {
                State::Gridlocked(holdup, seconds)
            } else {
                State::Waiting(holdup, seconds)
            };
        }
    }

    pub fn begin_edging_past(&mut self) {
        self.state = State::EdgingPast(EDGING_TIME);
    }

    /// Notes that the vehicle turns back. Returns false if it has done so too often for a
    /// destination.
    pub fn count_turn_back(&mut self) -> bool {
        self.turns_back = self.turns_back.saturating_add(1);
        self.turns_back <= MAX_TURNS_BACK
    }

    /// Moves on by `elapsed` seconds, and returns the remedies that are due, the gentlest first. A
    /// vehicle that only creeps between two holdups of one kind goes on counting.
    pub fn update(
        &mut self,
        holdup: Option<Holdup>,
        speed: f32,
        elapsed: f32,
        rules: &TrafficSettings,
    ) -> impl Iterator<Item = Remedy> + use<> {
        let is_same = |a: Holdup, b: Holdup| a == b || a.is_on_foot() && b.is_on_foot();
        self.state = match (self.state, holdup) {
            (State::EdgingPast(left), _) if left > elapsed => State::EdgingPast(left - elapsed),
            (State::Waiting(old, seconds), Some(new)) if is_same(old, new) => {
                State::Waiting(new, seconds + elapsed)
            }
            (State::Gridlocked(old, seconds), Some(new)) if is_same(old, new) => {
                State::Gridlocked(new, seconds + elapsed)
            }
            // A light that turns red does not end the wait for the route behind it.
            (
                state @ State::Waiting(Holdup::BlockedRoute | Holdup::Obstacle, _),
                Some(Holdup::Traffic),
            ) => state,
            (_, Some(new)) => State::Waiting(new, elapsed),
            (State::Waiting(old, seconds) | State::Gridlocked(old, seconds), None)
                if speed.abs() <= HARMLESS_SPEED && old != Holdup::Traffic =>
            {
                State::Waiting(old, seconds)
            }
            (_, None) => State::Driving,
        };
        let due = self
            .holdup()
            .filter(|it| holdup == Some(it.0))
            .map(|(holdup, seconds)| self.remedies(holdup, seconds, elapsed, rules));
        due.into_iter().flatten().flatten()
    }

    fn remedies(
        &self,
        holdup: Holdup,
        seconds: f32,
        elapsed: f32,
        rules: &TrafficSettings,
    ) -> [Option<Remedy>; 4] {
        let every = |period: f32, remedy| {
            (seconds >= period && seconds % period < elapsed).then_some(remedy)
        };
        let after = |time: f32, remedy: Option<Remedy>| remedy.filter(|_| seconds >= time);
        let is_gridlocked = matches!(self.state, State::Gridlocked(..));
        let urgency = if is_gridlocked { 100.0 } else { 4.0 };
        let make_way = every(rules.reroute_after, Remedy::MakeWay).filter(|_| is_gridlocked);
        let reroute = every(rules.reroute_after, Remedy::Reroute(urgency * seconds));
        let turn_back = every(rules.horn_after + rules.squeeze_after, Remedy::TurnBack);
        let give_up = after(rules.remove_after, every(PASSING_RETRY, Remedy::GiveUp));
        let pass = every(PASSING_RETRY, Remedy::Pass);
        let horn = every(rules.horn_after, Remedy::SoundHorn);
        match holdup {
            Holdup::Traffic => [make_way, None, None, None],
            Holdup::BlockedRoute => [reroute, make_way, None, None],
            Holdup::Obstacle => [pass, reroute, turn_back, give_up],
            Holdup::OffRoad => [give_up, None, None, None],
            Holdup::CrossingPedestrians if seconds < rules.squeeze_after => [None; 4],
            Holdup::CrossingPedestrians | Holdup::Pedestrian => [
                horn.filter(|_| {
                    seconds % (rules.remove_after / 2.0) < rules.horn_after * (MAX_HORNS + 0.5)
                        || (0.0..rules.horn_after).contains(&(seconds - rules.squeeze_after))
                }),
                after(rules.horn_after + 1.0, pass),
                after(rules.squeeze_after, every(PASSING_RETRY, Remedy::EdgePast)),
                give_up.or(after(rules.remove_after / 2.0, turn_back)),
            ],
        }
    }
}
