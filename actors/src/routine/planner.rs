//! Chooses the block of a person's routine that applies at a time, and the activity for that block,
//! with its fallbacks.

use glam::Vec3;
use townsfolk_content::{BlockDef, Schedule};
use townsfolk_messages::{
    AgentId, Name, Random,
    routine::{Appointment, Venue},
};
use townsfolk_world::time::schedule;

use super::{RoutineState, venue_exists};
use crate::blackboard::Situation;

/// The most routines that are followed along their `otherwise` links. The limit ends a cycle.
const MAX_OTHERWISE_CHAIN: usize = 8;
/// The number of sources of an activity: the block's own activity, and the fallbacks of the block,
/// the routine and the world.
const FALLBACK_LEVELS: u8 = 4;

/// Plans one person's appointments at one moment.
#[derive(Clone, Copy)]
pub struct RoutinePlanner<'a> {
    pub situation: Situation<'a>,
    pub state: &'a RoutineState,
    /// The town's random seed.
    pub seed: u64,
}

/// One occurrence of a routine's block, or of a gap between blocks.
pub struct BlockOccurrence<'a> {
    pub routine: &'a Name,
    schedule: &'a Schedule,
    /// Absent in a gap.
    pub block: Option<&'a BlockDef>,
    /// When the occurrence ends, in seconds on the game clock.
    pub until: u64,
    /// A hash that identifies the occurrence, and keys the random draws for it.
    random_key: u64,
    /// A hash of `random_key` and of everything else that an appointment depends on.
    pub stamp: u64,
}

/// Hashes a name for use in a random key. An absent name gives 0.
fn hash_name(name: Option<&Name>) -> u64 {
    name.map_or(0, |name| {
        name.bytes().fold(1, |sum: u64, byte| sum.wrapping_mul(257).wrapping_add(byte.into()))
    })
}

impl<'a> RoutinePlanner<'a> {
    /// A random stream of this person's own. The same key and purpose always give the same stream.
    pub(super) fn random(&self, key: u64, purpose: u64) -> Random {
        Random::keyed([self.seed, self.situation.agent.map_or(0, AgentId::to_bits), key, purpose])
    }

    /// The routine that applies: the first whose condition holds, of a quest's, the person's own,
    /// and its archetype's.
    fn routine(&self) -> Option<(&'a Name, &'a Schedule)> {
        let settings = &self.situation.world.settings;
        let state = self.state;
        let of_archetype =
            |name: &Option<Name>| settings.archetype.get(name.as_ref()?)?.routine.as_ref();
        let quests = state
            .overrides()
            .iter()
            .filter_map(|it| it.routine.as_ref().or_else(|| of_archetype(&it.archetype)));
        let usual = self
            .situation
            .identity
            .filter(|_| state.follows_archetype)
            .and_then(|who| of_archetype(&who.archetype));
        quests.chain(&state.routine).chain(usual).find_map(|name| {
            let first = settings.routine.get_key_value(name);
            let chain = std::iter::successors(first, |(_, it)| {
                settings.routine.get_key_value(it.otherwise.as_ref()?)
            });
            chain.take(MAX_OTHERWISE_CHAIN).find(|(_, it)| self.situation.meets(it.when.as_ref()))
        })
    }

    /// The block or the gap that applies now, or `None` if the person has no routine.
    pub fn current_block(&self) -> Option<BlockOccurrence<'a>> {
        let (name, schedule) = self.routine()?;
        let date = self.situation.date();
        let minute = self.situation.time / 60;
        let reading = schedule::read(schedule, date.weekday, date.time_of_day, |block| {
            self.situation.meets(block.when.as_ref())
        });
        let block = reading.block.map(|(index, _)| &schedule.blocks[index]);
        let start = reading.block.map_or(0, |(_, elapsed)| minute.wrapping_sub(elapsed.into()));
        let key =
            Random::keyed([hash_name(Some(name)), hash_name(block.map(|it| &it.id)), start]).bits();
        let [home, work] = [self.state.current_home(), self.state.current_work()].map(hash_name);
        let stamp =
            Random::keyed([key, home, work, self.situation.world.routine_fingerprint]).bits();
        Some(BlockOccurrence {
            routine: name,
            schedule,
            block,
            until: (minute + u64::from(reading.minutes_left)) * 60,
            random_key: key,
            stamp,
        })
    }

    /// The game time of the person's next periodic replanning. Each person has its own offset
    /// within `time.interval`, which spreads the work.
    pub(super) fn next_interval(&self) -> u64 {
        let time = self.situation.time;
        let interval = u64::from(self.situation.world.settings.time.interval) * 60;
        time + interval - (time + self.random(0, 0).bits() % interval) % interval
    }

    /// The delay from the change of block until the person sets off, in seconds on the game clock.
    pub(super) fn departure_delay(&self, occurrence: &BlockOccurrence) -> u64 {
        let minutes = occurrence
            .block
            .and_then(|block| block.stagger)
            .unwrap_or(self.situation.world.settings.daily.stagger);
        let most = (minutes * 60.0).min((occurrence.until - self.situation.time) as f32 / 2.0);
        let mut random = self.random(occurrence.random_key, 1);
        // The sum of two draws has a triangular distribution, so that a rush hour builds up and
        // dies down.
        (random.between(0.0, most / 2.0) + random.between(0.0, most / 2.0)) as u64
    }

    /// The activity at this fallback level, if that level names one.
    fn activity(
        &self,
        occurrence: &BlockOccurrence<'a>,
        redraws: u16,
        level: u8,
    ) -> Option<&'a Name> {
        let drawn = |block: &'a BlockDef| {
            let weights = block
                .choices
                .iter()
                .map(|it| if self.situation.meets(it.when.as_ref()) { it.weight } else { 0.0 });
            Some(
                &block.choices[self
                    .random(occurrence.random_key, 2 + u64::from(redraws))
                    .weighted(weights)?]
                .activity,
            )
        };
        match level {
            0 => {
                occurrence.block.and_then(|block| block.activity.as_ref().or_else(|| drawn(block)))
            }
            1 => occurrence.block?.fallback.as_ref(),
            2 => occurrence.schedule.fallback.as_ref(),
            _ => Some(&self.situation.world.settings.daily.fallback),
        }
    }

    /// Finds the first activity that has a venue, starting at the fallback level `first` and
    /// skipping the `tried` venues of that level.
    pub(crate) fn make_appointment(
        &self,
        occurrence: &BlockOccurrence<'a>,
        redraws: u16,
        (first, tried): (u8, u8),
        origin: Vec3,
    ) -> Appointment {
        let found = (first..FALLBACK_LEVELS).find_map(|level| {
            let activity = self.activity(occurrence, redraws, level)?;
            let tried = if level == first { tried } else { 0 };
            let venues = self.venues(
                activity,
                occurrence.block.filter(|_| level == 0),
                origin,
                occurrence.random_key,
            );
            Some((activity, venues.into_iter().nth(tried.into())?, level, tried))
        });
        let (activity, venue, level, tried) = found.unwrap_or((
            &self.situation.world.settings.daily.fallback,
            Venue::Nowhere,
            FALLBACK_LEVELS,
            0,
        ));
        Appointment {
            routine: occurrence.routine.clone(),
            block: occurrence.block.map(|block| block.id.clone()),
            activity: activity.clone(),
            venue,
            fallback_level: level,
            venues_tried: tried,
            redraws,
            search_origin: origin,
            block_stamp: occurrence.stamp,
            is_interruptible: occurrence.block.is_none_or(|block| block.interruptible),
        }
    }

    /// The appointment that the person should have now, or `None` if its present one stands. A
    /// person on a fallback tries for the block's own activity again.
    pub(super) fn revise_appointment(
        &self,
        occurrence: &BlockOccurrence<'a>,
        here: Vec3,
    ) -> Option<Appointment> {
        let Some(old) =
            self.state.appointment.as_ref().filter(|old| old.block_stamp == occurrence.stamp)
        else {
            return Some(self.make_appointment(occurrence, 0, (0, 0), here));
        };
        let is_redrawn = occurrence.block.is_some_and(|block| block.redraw)
            && self.state.is_replan_due(self.situation.time);
        let redraws = old.redraws.wrapping_add(is_redrawn.into());
        let stands = venue_exists(&old.venue, self.situation.world);
        if stands
            && old.fallback_level == 0
            && !is_redrawn
            && self.activity(occurrence, redraws, 0) == Some(&old.activity)
        {
            return None;
        }
        Some(self.make_appointment(occurrence, redraws, (0, 0), here)).filter(|new| {
            !stands
                || is_redrawn
                || (&new.activity, new.fallback_level) != (&old.activity, old.fallback_level)
        })
    }
}
