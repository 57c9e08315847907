//! The wanted system: who is wanted and at what level, which patrols pursue them, and pardons.

mod approach;
pub mod reinforcements;
mod wanted;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Cause, Tick,
    alert::AlertNews,
    driving::DriveEnd,
    event::EventData,
    fault::Supervisor,
    mail::Mail,
    perception::AlertTarget,
    reason::WantedReason,
    vehicle::{DriveGoal, MAX_WANTED_LEVEL},
};
use townsfolk_traffic::{Traffic, VehicleSet};

use self::{reinforcements::Need, wanted::WantedRecord};
use super::{alerts::AlertTable, supervision::Part};
use crate::city::context::CityContext;

/// Once this many dispatches are due in one second, the less wanted culprits wait for the next.
const MAX_NEEDS: usize = 2;

/// The police's records.
#[derive(Default, Serialize, Deserialize)]
pub struct Police {
    /// The record of each culprit who is wanted.
    #[serde(default)]
    wanted: BTreeMap<AgentId, WantedRecord>,
    /// Everyone who has performed an action that a witness may remember.
    performers: BTreeSet<AgentId>,
}

impl Police {
    /// The level of each culprit who is wanted.
    pub fn wanted_levels(&self) -> BTreeMap<AgentId, u8> {
        self.wanted.iter().map(|(&culprit, record)| (culprit, record.level)).collect()
    }

    /// Notes that witnesses may remember this agent, so that it must be pardoned when it despawns.
    pub fn note_performer(&mut self, context: &CityContext, agent: AgentId) {
        if context.is_alive(agent) {
            self.performers.insert(agent);
        }
    }

    /// Takes a witness's report of a crime, and raises the culprit's wanted level if it should.
    pub fn report_crime(
        &mut self,
        context: &mut CityContext,
        culprit: AgentId,
        scene: Vec3,
        is_grave: bool,
        cause: Cause,
    ) {
        let world = context.world();
        let settings = &world.settings.police;
        let lowest_level = if is_grave { settings.grave } else { settings.petty };
        if lowest_level == 0 {
            return;
        }
        let now = context.now;
        let record = self.wanted.entry(culprit).or_default();
        let escalates =
            is_grave && now.since(record.raised_at) >= world.clock.ticks(settings.escalate_after);
        let level = (record.level + u8::from(escalates)).clamp(lowest_level, MAX_WANTED_LEVEL);
        record.note_report(scene, now, cause);
        record.set_level(context, culprit, level.max(record.level), WantedReason::Crime);
    }

    /// Sets the level of a culprit who counts as seen at this position, as the game has asked.
    pub fn set_level(
        &mut self,
        context: &mut CityContext,
        culprit: AgentId,
        level: u8,
        position: Vec3,
        cause: Cause,
    ) {
        let record = self.wanted.entry(culprit).or_default();
        record.note_report(position, context.now, cause);
        record.is_set_by_host = true;
        record.set_level(context, culprit, level, WantedReason::Host);
    }

    /// Takes the report of a patrol or a keeper of order who sees a culprit.
    pub fn note_sighting(&mut self, culprit: AgentId, position: Vec3, now: Tick) {
        if let Some(record) = self.wanted.get_mut(&culprit) {
            record.last_seen = position;
            record.last_seen_at = now;
        }
    }

    /// Takes a patrol's report that it has contained the culprit, or has given up.
    pub fn end_pursuit(
        &mut self,
        context: &mut CityContext,
        patrol: AgentId,
        culprit: AgentId,
        end: DriveEnd,
        cause: Cause,
    ) {
        if end == DriveEnd::Contained {
            self.clear_wanted_level(context, culprit, WantedReason::Contained, cause);
        } else if let Some(record) = self.wanted.get_mut(&culprit) {
            record.note_given_up(patrol);
        }
    }

    /// Runs once a second. It lets old records lapse, and calls the nearest free patrols for the other culprits,
    /// the most wanted first. A patrol pursues only for as long as the calls go on. Returns what must be
    /// dispatched, which in a town without traffic is only for levels that the game has set.
    pub fn dispatch_patrols(
        &mut self,
        context: &mut CityContext,
        traffic: &Traffic,
        has_traffic: bool,
    ) -> Vec<Need> {
        if self.wanted.is_empty() {
            return Vec::new();
        }
        self.lapse_records(context);
        let settings = &context.world().settings.police;
        let patrols = traffic.vehicles(VehicleSet::Police).filter(|car| wanted::is_a_patrol(car));
        let mut free: BTreeMap<_, _> = patrols.map(|car| (car.id, car)).collect();
        let mut records: Vec<_> = self.wanted.iter_mut().collect();
        records.sort_by_key(|(_, record)| Reverse(record.level));
        for (_, record) in &mut records {
            record.keep_units(&mut free, context);
        }
        free.retain(|_, car| {
            let command = &car.drive_command;
            command.is_crew_driving()
                && (command.pursuit.is_some() || !matches!(command.goal, DriveGoal::Halt(_)))
        });
        let mut needs = Vec::new();
        for (&culprit, record) in records {
            record.call_up(&mut free, settings);
            record.send_calls(context, culprit);
            if settings.dispatch
                && (has_traffic || record.is_set_by_host)
                && needs.len() < MAX_NEEDS
            {
                needs.extend(record.needs(context, traffic, culprit));
            }
        }
        needs
    }

    /// Sends a patrol that has just been dispatched about its business.
    pub fn assign(&mut self, context: &mut CityContext, need: Need, patrol: AgentId) {
        if let Some(record) = self.wanted.get_mut(&need.culprit) {
            record.assign(context, need, patrol);
        }
    }

    /// Clears the records of culprits who are gone, or have not been seen for `police.lapse_after`.
    fn lapse_records(&mut self, context: &mut CityContext) {
        let world = context.world();
        let lapse_after = world.clock.ticks(world.settings.police.lapse_after);
        let lapsed = self.wanted.iter().filter(|&(&culprit, record)| {
            !context.is_alive(culprit) || context.now.since(record.last_seen_at) >= lapse_after
        });
        for (culprit, cause) in lapsed.map(|(&id, record)| (id, record.cause)).collect::<Vec<_>>() {
            self.clear_wanted_level(context, culprit, WantedReason::Lapsed, cause);
        }
    }

    fn clear_wanted_level(
        &mut self,
        context: &mut CityContext,
        culprit: AgentId,
        reason: WantedReason,
        cause: Cause,
    ) {
        if let Some(mut record) = self.wanted.remove(&culprit) {
            record.level = 0;
            record.send_calls(context, culprit);
            context.outbox.emit(Some(culprit), cause, EventData::Wanted { level: 0, reason });
        }
    }

    /// Clears a culprit's wanted level, has witnesses disregard its crimes so far, and ends the
    /// alert about it. Those who die or despawn are pardoned too.
    pub fn pardon(
        &mut self,
        context: &mut CityContext,
        alerts: &AlertTable,
        culprit: AgentId,
        reason: WantedReason,
        cause: Cause,
    ) {
        self.clear_wanted_level(context, culprit, reason, cause);
        if !context.is_alive(culprit) {
            return;
        }
        // A person's last action is seen only in the tick after its death, so the pardon covers
        // that.
        let covers_until = context.now + u64::from(reason == WantedReason::Died);
        let game_time = context.situation().time;
        context.blackboard_mut().pardons.insert_mut(culprit, (covers_until, game_time));
        if let Some(proxy) = alerts.proxy_for_target(AlertTarget::Agent(culprit)) {
            context.send(proxy, Mail::Alert(Arc::new(AlertNews::Conclude)), cause);
        }
    }

    /// Pardons an agent that is about to despawn, if anyone may hold anything against it.
    pub fn forget_agent(&mut self, context: &mut CityContext, alerts: &AlertTable, agent: AgentId) {
        if self.performers.remove(&agent)
            || context.players.contains_key(&agent)
            || alerts.proxy_for_target(AlertTarget::Agent(agent)).is_some()
        {
            self.pardon(context, alerts, agent, WantedReason::Despawned, Cause::default());
        }
    }

    /// Drops the pardons that are older than `crime.forget_after`. Witnesses have forgotten those
    /// crimes anyway.
    pub fn forget_old_pardons(&self, context: &mut CityContext) {
        let now = context.situation().time;
        let max_age = context.world().settings.crime.forget_after * 60.0;
        let pardons = context.blackboard.pardons.iter();
        let old = pardons.filter(|&(_, &(_, granted))| (now - granted) as f32 > max_age);
        for culprit in old.map(|(&culprit, _)| culprit).collect::<Vec<_>>() {
            context.blackboard_mut().pardons.remove_mut(&culprit);
        }
    }
}

impl Part for Police {
    const NAME: Supervisor = Supervisor::Police;

    /// Keeps the wanted levels that the host has been told of. The next dispatch chooses the
    /// pursuers afresh.
    fn restart(&mut self, context: &mut CityContext) {
        self.wanted.retain(|_, record| record.level > 0);
        self.wanted.values_mut().for_each(WantedRecord::forget_units);
        self.performers.retain(|&agent| context.is_alive(agent));
    }
}
