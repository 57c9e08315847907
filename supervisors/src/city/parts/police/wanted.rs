//! What the police know of one wanted culprit, and which of their vehicles are after it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_content::PoliceSettings;
use townsfolk_messages::{
    AgentId, Cause, Tick,
    driving::{Authority, StopReason},
    event::EventData,
    reason::WantedReason,
    vehicle::{DRIVER_SEAT, MAX_WANTED_LEVEL, PursuitCall},
};
use townsfolk_traffic::{Traffic, VehicleRecord};

use super::reinforcements::Need;
use crate::city::context::CityContext;

/// A patrol is far behind at this many times the distance from which a new one can come.
const FAR_BEHIND: f32 = 1.5;
/// A patrol is held up if it has not come this many metres in this many seconds.
const HEADWAY: (f32, f32) = (25.0, 8.0);
/// The least seconds between two new patrols for one culprit.
const DISPATCH_INTERVAL: f32 = 3.0;
/// The road is blocked ahead of a culprit who drives at this many metres a second or more.
const DRIVING: f32 = 5.0;
/// A culprit's vehicle is within this many metres of where it was seen in the last second.
const SINCE_SEEN: f32 = 60.0;

/// The patrols that can be called, by their ids.
pub type Patrols<'a> = BTreeMap<AgentId, &'a VehicleRecord>;

/// Whether a vehicle has a crew that is fit to answer a call, in its seats or not.
pub fn is_a_patrol(car: &VehicleRecord) -> bool {
    let command = &car.drive_command;
    command.crew.member(DRIVER_SEAT).is_some()
        && matches!(command.authority, Authority::Driver | Authority::Nobody)
        && command.temporary_stop != Some(StopReason::Recovering)
}

/// What the police know of one wanted culprit.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WantedRecord {
    /// The wanted level, from 1 to [`MAX_WANTED_LEVEL`].
    pub level: u8,
    /// When the level last changed.
    pub raised_at: Tick,
    /// When the culprit was last seen, at a crime or since.
    pub last_seen_at: Tick,
    /// Where that was.
    pub last_seen: Vec3,
    /// The cause of the last report.
    pub cause: Cause,
    #[serde(default)]
    pub is_set_by_host: bool,
    /// The patrol cars that pursue the culprit.
    pursuers: Vec<AgentId>,
    /// The patrol cars that have given up. They are not called again before another crime.
    given_up: BTreeSet<AgentId>,
    /// The cars of the roadblock, and the tick at which it is lifted.
    #[serde(default)]
    roadblock: (Vec<AgentId>, Tick),
    /// The first tick at which another patrol may be dispatched.
    #[serde(default)]
    next_dispatch: Tick,
    /// For each pursuer, where and when it last made headway.
    #[serde(default)]
    headway: BTreeMap<AgentId, (Vec3, Tick)>,
}

impl WantedRecord {
    pub fn note_report(&mut self, position: Vec3, now: Tick, cause: Cause) {
        self.last_seen_at = now;
        self.last_seen = position;
        self.cause = cause;
        self.given_up.clear();
    }

    /// Sets the level, and tells the host if that changes it.
    pub fn set_level(
        &mut self,
        context: &mut CityContext,
        culprit: AgentId,
        level: u8,
        reason: WantedReason,
    ) {
        if std::mem::replace(&mut self.level, level) != level {
            self.raised_at = context.now;
            context.outbox.emit(Some(culprit), self.cause, EventData::Wanted { level, reason });
        }
    }

    pub fn note_given_up(&mut self, patrol: AgentId) {
        self.pursuers.retain(|&pursuer| pursuer != patrol);
        self.given_up.insert(patrol);
    }

    pub fn forget_units(&mut self) {
        self.pursuers.clear();
        self.roadblock.0.clear();
    }

    /// How many patrols pursue a culprit of this level.
    fn quota(&self, settings: &PoliceSettings) -> usize {
        let extra = settings.extra_patrols[usize::from(self.level.clamp(1, MAX_WANTED_LEVEL)) - 1];
        if settings.patrols == 0 { 0 } else { (settings.patrols + extra) as usize }
    }

    fn distance_of(&self, car: &VehicleRecord) -> f32 {
        car.kinematics.position.distance(self.last_seen)
    }

    /// Whether a pursuer gets nowhere, and is still short of where the culprit was last seen.
    fn is_held_up(&self, car: &VehicleRecord, context: &CityContext) -> bool {
        let world = context.world();
        let since = self.headway.get(&car.id).map_or(context.now, |it| it.1);
        context.now.since(since) >= world.clock.ticks(HEADWAY.1)
            && car.drive_command.is_crew_driving()
            && self.distance_of(car) > 2.0 * world.settings.police.get_out_within
    }

    /// Takes the vehicles that are still after the culprit out of the free ones. Of too many pursuers, those that
    /// are held up are let go first, and then the farthest.
    pub fn keep_units(&mut self, free: &mut Patrols, context: &CityContext) {
        let (settings, now) = (&context.world().settings.police, context.now);
        let mut pursuers: Vec<_> =
            self.pursuers.iter().filter_map(|it| free.get(it).copied()).collect();
        let headway = pursuers.iter().map(|car| {
            let here = car.kinematics.position;
            let last = self.headway.get(&car.id).filter(|it| it.0.distance(here) < HEADWAY.0);
            (car.id, last.copied().unwrap_or((here, now)))
        });
        self.headway = headway.collect();
        pursuers
            .sort_by_key(|car| (self.is_held_up(car, context), self.distance_of(car).to_bits()));
        self.pursuers = pursuers.iter().take(self.quota(settings)).map(|car| car.id).collect();
        self.pursuers.retain(|patrol| free.remove(patrol).is_some());
        let (cars, until) = &mut self.roadblock;
        cars.retain(|car| now < *until && free.remove(car).is_some());
    }

    /// Fills the quota with the free patrols that are nearest to where the culprit was last seen.
    pub fn call_up(&mut self, free: &mut Patrols, settings: &PoliceSettings) {
        while self.pursuers.len() < self.quota(settings)
            && let Some(nearest) = self.nearest_patrol(free, settings.respond_within)
        {
            free.remove(&nearest);
            self.pursuers.push(nearest);
        }
    }

    fn nearest_patrol(&self, patrols: &Patrols, radius: f32) -> Option<AgentId> {
        let willing = patrols.values().filter(|car| !self.given_up.contains(&car.id));
        let near = willing.filter(|car| self.distance_of(car) <= radius);
        near.min_by_key(|car| self.distance_of(car).to_bits()).map(|car| car.id)
    }

    /// Tells each of the vehicles what the police know.
    pub fn send_calls(&self, context: &mut CityContext, culprit: AgentId) {
        for (cars, is_roadblock) in [(&self.pursuers, false), (&self.roadblock.0, true)] {
            cars.iter().for_each(|&car| self.call(context, culprit, car, is_roadblock));
        }
    }

    fn call(&self, context: &mut CityContext, culprit: AgentId, car: AgentId, is_roadblock: bool) {
        let last_seen = Some((self.last_seen, self.last_seen_at));
        let call = PursuitCall { culprit, wanted_level: self.level, last_seen, is_roadblock };
        context.send(car, Arc::new(call), self.cause);
    }

    /// Returns what must be dispatched: a patrol if too few are near, and a roadblock ahead of a culprit who has
    /// just been seen driving.
    pub fn needs(
        &self,
        context: &CityContext,
        traffic: &Traffic,
        culprit: AgentId,
    ) -> impl Iterator<Item = Need> + use<> {
        let world = context.world();
        let settings = &world.settings.police;
        let unseen_for = context.now.since(self.last_seen_at) as f32 * world.clock.step();
        let searched = (settings.search_speed * unseen_for).min(settings.search_radius);
        let reach = FAR_BEHIND * settings.dispatch_within[1] + searched;
        let pursuers = self.pursuers.iter().filter_map(|&it| traffic.get(it));
        let in_reach =
            pursuers.filter(|car| self.distance_of(car) <= reach && !self.is_held_up(car, context));
        let lacks_a_patrol = self.next_dispatch <= context.now
            && in_reach.count() + self.given_up.len() < self.quota(settings);
        let patrol =
            lacks_a_patrol.then_some(Need { culprit, position: self.last_seen, heading: None });

        let may_block = self.level >= settings.roadblock_from
            && self.roadblock.1 <= context.now
            && unseen_for <= 1.0;
        let near = if may_block { traffic.around(self.last_seen, SINCE_SEEN) } else { Vec::new() };
        let getaway = near.into_iter().find(|car| {
            car.kinematics.speed >= DRIVING
                && (car.id == culprit || car.drive_command.occupants().any(|it| it.1 == culprit))
        });
        let roadblock = getaway.map(|car| car.outline()).map(|it| Need {
            culprit,
            position: it.middle,
            heading: Some(it.facing),
        });
        roadblock.into_iter().chain(patrol)
    }

    /// Adds a patrol that has been dispatched for a need, and calls it.
    pub fn assign(&mut self, context: &mut CityContext, need: Need, patrol: AgentId) {
        let world = context.world();
        if need.heading.is_some() {
            self.roadblock.0.push(patrol);
            self.roadblock.1 = context.now + world.clock.ticks(world.settings.police.roadblock_for);
        } else {
            self.pursuers.push(patrol);
            self.next_dispatch = context.now + world.clock.ticks(DISPATCH_INTERVAL);
        }
        self.call(context, need.culprit, patrol, need.heading.is_some());
    }
}
