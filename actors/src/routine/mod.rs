//! A person's day: which block of its routine holds, what it does then, and where.
//!
//! All of it is a function of the record and the clock, and runs no task. So it goes on while the
//! person is unloaded, and can be played forward over time that was skipped.

mod catch_up;
mod planner;
mod venues;

use std::{collections::BTreeMap, sync::Arc};

pub use catch_up::catch_up;
use glam::Vec3;
pub use planner::Planner;
use serde::{Deserialize, Serialize};
use townsfolk_content::Archetype;
use townsfolk_messages::{
    Tick,
    routine::{Appointment, Override, Venue},
};
use townsfolk_world::{World, clock::GameClock};

use crate::board::Situation;

/// A time on the game clock that never comes.
const NEVER: u64 = u64::MAX;

/// The part of a record that says how someone lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Living {
    /// Where it was spawned, which stands in for a home and a workplace.
    pub base: Vec3,
    pub home: Option<Arc<str>>,
    pub work: Option<Arc<str>>,
    pub routine: Option<Arc<str>>,
    /// Whether its archetype's routine applies. It does not to someone with a behaviour of its own.
    pub follows_archetype: bool,
    /// The building that it is in.
    pub inside: Option<Arc<str>>,
    pub appointment: Option<Appointment>,
    /// When it is to set off for that, and to look at its routine again, on the game clock.
    departure: u64,
    review: u64,
    /// The tick of the sooner.
    pub alarm: Tick,
    pub extras: Option<Box<Extras>>,
}

/// What few people have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extras {
    /// The one that counts most comes first.
    pub overrides: Vec<Override>,
    /// While it has any, its own archetype.
    pub archetype: Option<Arc<str>>,
    pub possessions: BTreeMap<Arc<str>, u32>,
}

impl Living {
    pub fn at(base: Vec3) -> Self {
        let (home, work, routine, inside, appointment, extras) = Default::default();
        Self {
            base,
            home,
            work,
            routine,
            follows_archetype: false,
            inside,
            appointment,
            departure: NEVER,
            review: NEVER,
            alarm: Tick::NEVER,
            extras,
        }
    }

    /// For someone new, who starts with what its archetype gives.
    pub fn new(base: Vec3, archetype: Option<&Archetype>, has_behaviour: bool) -> Self {
        let possessions =
            archetype.map(|it| it.possessions.clone()).filter(|owned| !owned.is_empty());
        let extras =
            possessions.map(|possessions| Box::new(Extras { possessions, ..Extras::default() }));
        Self { follows_archetype: !has_behaviour, extras, ..Self::at(base) }
    }

    pub fn overrides(&self) -> &[Override] {
        self.extras.as_ref().map_or(&[], |extras| &extras.overrides)
    }

    pub fn present_home(&self) -> Option<&Arc<str>> {
        self.overrides().iter().find_map(|it| it.home.as_ref()).or(self.home.as_ref())
    }

    pub fn present_work(&self) -> Option<&Arc<str>> {
        self.overrides().iter().find_map(|it| it.work.as_ref()).or(self.work.as_ref())
    }

    /// Whether it is not yet time to set off for its appointment.
    pub fn is_early(&self) -> bool {
        self.departure != NEVER
    }

    /// Where its appointment is, if that is anywhere in particular.
    pub fn destination(&self, world: &World) -> Option<Vec3> {
        match &self.appointment.as_ref()?.venue {
            Venue::Spot(spot) => Some(*spot),
            Venue::Place(place) => Some(world.places.get(*place).position),
            Venue::Building(name) => Some(world.buildings.named(name)?.door),
            Venue::Anywhere | Venue::Nowhere => None,
        }
    }

    /// Notes that it has got there.
    pub(crate) fn arrive(&mut self) {
        self.inside = match self.appointment.as_ref().map(|it| &it.venue) {
            Some(Venue::Building(name)) => Some(name.clone()),
            _ => None,
        };
    }

    /// Looks at its routine, from `here`. Returns whether it has another appointment now. Unless
    /// that `is_urgent`, it sets off a little later, so that a town does not move as one.
    pub fn look(&mut self, situation: Situation, seed: u64, here: Vec3, is_urgent: bool) -> bool {
        let planner = Planner { situation, living: self, seed };
        let (due, time) = (planner.due(), situation.time);
        let next = due.as_ref().and_then(|due| planner.revise(due, here));
        let delay = due.as_ref().filter(|_| !is_urgent).map_or(0, |due| planner.delay(due));
        let expiries = self.overrides().iter().filter_map(|it| it.until);
        let (review, is_over) = (
            expiries
                .chain(due.as_ref().map(|due| due.until))
                .fold(planner.next_interval(), u64::min),
            due.is_none(),
        );

        let has_changed = next.is_some() || is_over && self.appointment.is_some();
        if has_changed {
            (self.appointment, self.departure) = (next, time - time % 60 + delay);
        }
        self.review = review;
        has_changed
    }

    /// Sets its alarm, and returns whether it is time to set off.
    pub fn wind(&mut self, clock: &GameClock, now: Tick) -> bool {
        let is_time = self.departure <= clock.time(now);
        if is_time {
            self.departure = NEVER;
        }
        self.alarm = clock.tick_at(self.departure.min(self.review)).max(now + 1);
        is_time
    }

    pub(crate) fn is_due_to_look(&self, time: u64) -> bool {
        self.review <= time
    }
}
