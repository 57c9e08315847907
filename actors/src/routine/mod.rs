//! Daily routines: which block of a person's routine applies now, which activity it does then, and
//! where.
//!
//! All of this is a function of the NPC's record and the clock, and runs no task. So it also works
//! while the person is unloaded, and can be fast-forwarded over time that was skipped.

mod catch_up;
mod planner;
mod venues;

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::Archetype;
use townsfolk_messages::{
    AgentId, Name, Random, Tick,
    routine::{Appointment, RoutineOverride, TravelMode, Venue},
};
use townsfolk_world::{World, time::clock::GameClock};

use crate::blackboard::Situation;

pub use catch_up::catch_up;
pub use planner::RoutinePlanner;
pub use venues::venue_exists;

/// A time on the game clock that never comes.
const NEVER: u64 = u64::MAX;

/// An unloaded person whose appointment is at a place stops within this many metres' walk of it.
const MAX_WALK_FROM_PLACE: f32 = 20.0;

/// The part of an NPC's record that holds its daily life: home, work, routine and present
/// appointment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoutineState {
    /// Where the person was spawned. This stands in for a home or a workplace that it lacks.
    pub spawn_position: Vec3,
    pub home: Option<Name>,
    pub work: Option<Name>,
    /// The person's own routine, which comes before its archetype's.
    pub routine: Option<Name>,
    /// Whether the archetype's routine applies. It does not apply to a person that was given a
    /// behaviour of its own.
    pub follows_archetype: bool,
    /// The name of the building that the person is in.
    pub inside: Option<Name>,
    pub appointment: Option<Appointment>,
    /// How the person has travelled since it last arrived at a venue.
    #[serde(default)]
    pub travel: Option<TravelMode>,
    /// The stamp of the block that applies now. Until `departure`, the appointment is still that of
    /// the previous block.
    pub(crate) block_stamp: u64,
    /// When the person sets off for the new block, in seconds on the game clock.
    departure: u64,
    /// When the person next replans its routine, in seconds on the game clock.
    next_review: u64,
    /// The tick of that replanning.
    pub alarm: Tick,
    pub extras: Option<Box<RoutineExtras>>,
}

/// The routine fields that few people need. They are boxed to keep every other record small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RoutineExtras {
    /// The quests' overrides, with the one that takes precedence first.
    pub overrides: Vec<RoutineOverride>,
    /// The person's own archetype, which is kept here while the person has overrides.
    pub archetype: Option<Name>,
    /// How many of each item the person has.
    pub possessions: BTreeMap<Name, u32>,
}

impl RoutineState {
    /// The state of a person with no routine, home or work, spawned at this position.
    pub fn at(spawn_position: Vec3) -> Self {
        Self {
            spawn_position,
            home: None,
            work: None,
            routine: None,
            follows_archetype: false,
            inside: None,
            appointment: None,
            travel: None,
            block_stamp: 0,
            departure: NEVER,
            next_review: NEVER,
            alarm: Tick::NEVER,
            extras: None,
        }
    }

    /// The state of a newly spawned person, who starts with its archetype's possessions.
    pub fn new(spawn_position: Vec3, archetype: Option<&Archetype>, has_behaviour: bool) -> Self {
        let possessions =
            archetype.map(|it| it.possessions.clone()).filter(|owned| !owned.is_empty());
        let extras = possessions
            .map(|possessions| Box::new(RoutineExtras { possessions, ..RoutineExtras::default() }));
        Self { follows_archetype: !has_behaviour, extras, ..Self::at(spawn_position) }
    }

    /// The quests' overrides, with the one that takes precedence first.
    pub fn overrides(&self) -> &[RoutineOverride] {
        self.extras.as_ref().map_or(&[], |extras| &extras.overrides)
    }

    /// The person's home, or the one that a quest has put in its place.
    pub fn current_home(&self) -> Option<&Name> {
        self.overrides().iter().find_map(|it| it.home.as_ref()).or(self.home.as_ref())
    }

    /// The person's workplace, or the one that a quest has put in its place.
    pub fn current_work(&self) -> Option<&Name> {
        self.overrides().iter().find_map(|it| it.work.as_ref()).or(self.work.as_ref())
    }

    /// The position to which a person that runs no task goes for its appointment. Such a person
    /// cannot claim a point, so for a place this is a spot of its own in the streets nearby.
    pub fn destination(&self, world: &World, agent: AgentId) -> Option<Vec3> {
        match self.appointment.as_ref()?.venue {
            Venue::Spot(spot) => Some(spot),
            Venue::Place(place) => {
                let mut random = Random::keyed([agent.to_bits(), place.0.into()]);
                let heading = random.between(0.0, std::f32::consts::TAU);
                let length = random.between(0.0, MAX_WALK_FROM_PLACE);
                Some(world.navigation.stroll(
                    world.places.get(place).position,
                    heading,
                    length,
                    &mut random,
                ))
            }
            Venue::Building(ref name) => Some(world.buildings.named(name)?.door),
            Venue::Anywhere | Venue::Nowhere => None,
        }
    }

    /// Records that the person has reached its venue, and so is inside it if it is a building.
    pub(crate) fn arrive(&mut self) {
        self.inside = match self.appointment.as_ref().map(|it| &it.venue) {
            Some(Venue::Building(name)) => Some(name.clone()),
            _ => None,
        };
    }

    /// Replans the routine of a person who is at `here`, and returns whether its appointment has
    /// changed. Unless `is_urgent` is set, the person takes up a new block after a random delay, so
    /// that the whole town does not move at once.
    pub fn update_appointment(
        &mut self,
        situation: Situation,
        seed: u64,
        here: Vec3,
        is_urgent: bool,
    ) -> bool {
        let planner = RoutinePlanner { situation, state: self, seed };
        let occurrence = planner.current_block();
        let time = situation.time;
        let stamp = occurrence.as_ref().map_or(0, |occurrence| occurrence.stamp);
        let departure = match &occurrence {
            _ if stamp == self.block_stamp => self.departure,
            Some(occurrence) if !is_urgent && self.appointment.is_some() => {
                time - time % 60 + planner.departure_delay(occurrence)
            }
            _ => NEVER,
        };
        let departure = if departure <= time { NEVER } else { departure };
        let next = occurrence
            .as_ref()
            .filter(|_| departure == NEVER)
            .and_then(|occurrence| planner.revise_appointment(occurrence, here));
        let has_changed = next.is_some() || occurrence.is_none() && self.appointment.is_some();
        let ends = self
            .overrides()
            .iter()
            .filter_map(|it| it.until)
            .chain(occurrence.map(|occurrence| occurrence.until));

        self.next_review = ends.chain([departure]).fold(planner.next_interval(), u64::min);
        self.block_stamp = stamp;
        self.departure = departure;
        if has_changed {
            self.appointment = next;
        }
        has_changed
    }

    /// Sets `alarm` to the tick of the next replanning, which is always later than `now`.
    pub fn set_alarm(&mut self, clock: &GameClock, now: Tick) {
        self.alarm = clock.tick_at(self.next_review).max(now + 1);
    }

    pub(crate) fn is_replan_due(&self, time: u64) -> bool {
        self.next_review <= time
    }
}
