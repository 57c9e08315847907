//! An NPC's awareness of one threat.
//!
//! Awareness is a meter from 0 to 1. Percepts raise it, and it decays in steps once they stop.
//! Thresholds on the meter give the NPC's level of alertness, and that level decides whether the
//! NPC is a member of the alert about its target.

use serde::{Deserialize, Serialize};
use townsfolk_content::{AwarenessResponse, Crime, Settings};
use townsfolk_messages::perception::BODY;
use townsfolk_messages::perception::Relation;
use townsfolk_messages::{
    Tick,
    alert::{AlertMembership, Witness},
    channel::TaskKey,
    city_request::CityRequest,
    combat::CombatMode,
    event::EventData,
    identity::Identity,
    perception::{AlertTarget, Alertness, Percept, PerceptSource, ThreatInfo},
};

use crate::{perception::faction_tag, turn::TurnContext};

/// Seconds between the steps in which awareness decays.
const DECAY_STEP: f32 = 0.5;

/// The one threat that an NPC is attending to, and how aware of it the NPC is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreatAwareness {
    /// The awareness meter, from 0 to 1.
    pub value: f32,
    pub level: Alertness,
    /// Who or what the threat is, what it did, and where it was last perceived.
    pub threat_info: ThreatInfo,
    /// When the NPC last saw the target for itself.
    pub last_seen: Option<Tick>,
    /// When the NPC was last hurt.
    pub(crate) last_hurt: Option<Tick>,
    /// When the meter next goes down.
    next_decay: Tick,
    /// The target of the alert that the NPC is a member of.
    pub joined_alert: Option<AlertTarget>,
    /// When the NPC last sent news to its alert.
    last_report: Tick,
    /// The task that picked the target. No other threat can replace the target until that task
    /// ends.
    pub marked_by: Option<TaskKey>,
    /// The response that the NPC last wanted to make, and when it last began a response without
    /// being prompted by a percept.
    pub(in crate::npc) last_response: Option<(AwarenessResponse, Tick)>,
    /// The task that is fighting the target, its combat mode, and the name of its weapon.
    pub combat: Option<(TaskKey, CombatMode, Option<String>)>,
}

impl ThreatAwareness {
    /// Awareness of a threat, with the meter at 0.
    pub(crate) fn new(threat_info: ThreatInfo) -> Self {
        Self {
            value: 0.0,
            level: Alertness::default(),
            threat_info,
            last_seen: None,
            last_hurt: None,
            next_decay: Tick::default(),
            joined_alert: None,
            last_report: Tick::default(),
            marked_by: None,
            last_response: None,
            combat: None,
        }
    }

    /// Full awareness of a target that a task has picked.
    pub(crate) fn marked(threat_info: ThreatInfo, task: TaskKey, turn: &TurnContext) -> Self {
        let next_decay = turn.tick_after(turn.static_data.world.settings.awareness.hold);
        Self { value: 1.0, next_decay, marked_by: Some(task), ..Self::new(threat_info) }
    }

    pub(crate) fn next_decay(&self) -> Tick {
        self.next_decay
    }

    /// Keeps the meter from going down before the given tick.
    pub(crate) fn hold_until(&mut self, tick: Tick) {
        self.next_decay = self.next_decay.max(tick);
    }

    /// Lowers the meter by one step. Returns false, and changes nothing, if that would empty it.
    pub(crate) fn decay(&mut self, turn: &TurnContext) -> bool {
        let step = turn.static_data.world.settings.awareness.decay * DECAY_STEP;
        let remains = self.value > step;
        if remains {
            self.value -= step;
            self.next_decay = turn.tick_after(DECAY_STEP);
        }
        remains
    }

    /// Whether the target has not been perceived for longer than `awareness.lose_after`.
    pub(crate) fn is_lost(&self, turn: &TurnContext) -> bool {
        let world = &turn.static_data.world;
        let limit = world.clock.ticks(world.settings.awareness.lose_after);
        turn.now.since(self.threat_info.perceived_at) > limit
    }

    /// Whether a threat from another target is bad enough to replace this one. It must be worse by
    /// `awareness.margin`, unless the present target is lost or unidentified.
    pub(crate) fn gives_way_to(&self, new: &ThreatInfo, turn: &TurnContext) -> bool {
        let threat = self.threat_info.threat;
        let least = match self.is_lost(turn) || !self.threat_info.is_identified {
            true => threat.min(self.value),
            false => threat * turn.static_data.world.settings.awareness.margin,
        };
        self.marked_by.is_none() && new.threat >= least
    }

    /// The value to which a percept raises the meter, and the cap on what such percepts can raise
    /// it to.
    fn value_after(&self, percept: &Percept, settings: &Settings) -> (f32, f32) {
        let rules = &settings.awareness;
        let threat = percept.threat_info.threat;
        let cap = match percept.source {
            PerceptSource::Hearing => rules.hearing,
            _ if !percept.threat_info.is_identified => threat.min(rules.hearing),
            _ if percept.is_obscured => threat.min(rules.obscured),
            _ => threat.min(1.0),
        };
        let gain = match percept.source {
            PerceptSource::SeenPerson => {
                let tick_seconds = 1.0 / settings.time.ticks_per_second as f32;
                rules.notice * percept.clarity * settings.senses.interval.max(tick_seconds)
            }
            PerceptSource::Hearing => threat,
            PerceptSource::SeenAction | PerceptSource::Pain | PerceptSource::Hearsay => 1.0,
        };
        (self.value.max((self.value + gain).min(cap)), cap)
    }

    /// Takes the percept's subject as the threat, and raises the meter. Returns whether a report to
    /// the alert is due, because the threat has grown or the last report is old.
    pub(crate) fn absorb(&mut self, percept: &Percept, turn: &TurnContext) -> bool {
        let world = &turn.static_data.world;
        let rules = &world.settings.awareness;
        let new = percept.threat_info;
        let threat_before = self.threat_info.threat;
        if self.threat_info.target == new.target {
            self.threat_info.merge(new, world.clock.ticks(rules.fresh));
        } else {
            self.threat_info = new;
            self.last_seen = None;
            self.last_hurt = None;
        }
        let (value, cap) = self.value_after(percept, &world.settings);
        // A sighting too weak to raise the meter this far does not keep it from decaying either.
        if cap >= value.min(rules.alert) || percept.source == PerceptSource::Hearing {
            self.hold_until(turn.tick_after(rules.hold));
        }
        // Awareness that a worse threat built up does not carry over in full to a lesser one.
        self.value = if self.threat_info.threat < threat_before { value.min(cap) } else { value };
        let is_seen =
            matches!(percept.source, PerceptSource::SeenPerson | PerceptSource::SeenAction);
        let is_felt = percept.source == PerceptSource::Pain;
        self.last_seen = self.last_seen.max(is_seen.then_some(turn.now));
        self.last_hurt = self.last_hurt.max(is_felt.then_some(turn.now));
        let report_interval = world.clock.ticks(world.settings.alert.brief_every);
        new.threat > threat_before || turn.now.since(self.last_report) >= report_interval
    }

    /// Sets the level of alertness from the meter, and joins, updates or leaves the target's alert
    /// to match. `first_hand` is how the NPC has just perceived the threat for itself, if it has.
    pub(crate) fn update_alertness(
        &mut self,
        identity: Option<&Identity>,
        first_hand: Option<PerceptSource>,
        is_report_due: bool,
        turn: &mut TurnContext,
    ) {
        let settings = &turn.static_data.world.settings;
        let level = level_at(self.value, settings);
        let level_before = std::mem::replace(&mut self.level, level);
        let target = self.threat_info.target;
        let is_member =
            level >= settings.alert.join_at && self.value > 0.0 && self.marked_by.is_none();
        let joined = is_member.then_some(target);
        let has_switched = std::mem::replace(&mut self.joined_alert, joined) != joined;
        let has_news = first_hand.is_some() && (is_report_due || level > level_before);
        if is_member && (has_switched || has_news) {
            self.report_to_alert(identity, first_hand, turn);
        } else if has_switched {
            turn.send_to_city(CityRequest::LeaveAlert);
        }
        if level != level_before {
            turn.emit_event(EventData::Awareness { level, target });
        }
        if level > level_before {
            self.say(level.name(), identity, turn);
        }
    }

    /// Joins the target's alert, or tells it the latest if the NPC is already a member.
    fn report_to_alert(
        &mut self,
        identity: Option<&Identity>,
        first_hand: Option<PerceptSource>,
        turn: &mut TurnContext,
    ) {
        self.last_report = turn.now;
        let profile = turn.static_data.sense_profiles.of(identity);
        let is_alert = self.level == Alertness::Alert;
        let witness = first_hand.map(|source| Witness {
            position: turn.position(),
            faction: faction_tag(identity),
            propagation: profile.broadcast.propagation,
            is_calling_backup: is_alert && source != PerceptSource::Hearing,
        });
        let mut threat_info = self.threat_info;
        if !is_alert {
            // An NPC cannot make others surer of a threat than it is itself.
            threat_info.threat = threat_info.threat.min(self.value);
        }
        let influence = profile.perception.influence;
        let membership = AlertMembership { influence, threat_info, witness };
        turn.send_to_city(CityRequest::JoinAlert(membership));
    }

    /// Offers the city a voice line about the target. The city picks one speaker from each group.
    pub(crate) fn say(&self, line: &str, identity: Option<&Identity>, turn: &mut TurnContext) {
        turn.send_to_city(CityRequest::Say {
            line: line.into(),
            group: (self.threat_info.target, faction_tag(identity)),
            level: self.level,
            influence: turn.static_data.sense_profiles.of(identity).perception.influence,
        });
    }

    /// What the NPC wants to do about the threat at its present level of alertness.
    pub(crate) fn wanted_response(
        &self,
        identity: Option<&Identity>,
        turn: &TurnContext,
    ) -> AwarenessResponse {
        let profiles = &turn.static_data.sense_profiles;
        let rules = &profiles.of(identity).perception;
        let by_level =
            [AwarenessResponse::Nothing, rules.on_curious, rules.on_suspicious, rules.on_alert];
        let is_an_enemy = || {
            profiles.relation(faction_tag(identity), self.threat_info.faction, &turn.blackboard)
                == Relation::Enemy
        };
        let is_petty = profiles.crime(self.threat_info.act) == Crime::Petty
            && (self.last_hurt.is_none() || rules.keeps_order && !is_an_enemy());
        let has_surrendered = self.threat_info.has_surrendered;
        let is_a_creature = identity.is_some_and(|it| it.is_creature);
        match by_level[self.level as usize] {
            _ if self.marked_by.is_some() => AwarenessResponse::Nothing,
            AwarenessResponse::Angry | AwarenessResponse::Challenge
                if self.is_lost(turn) || !self.threat_info.is_identified =>
            {
                AwarenessResponse::Investigate
            }
            AwarenessResponse::Angry if rules.keeps_order && (is_petty || has_surrendered) => {
                AwarenessResponse::Challenge
            }
            AwarenessResponse::Angry if has_surrendered && !is_a_creature => {
                AwarenessResponse::Nothing
            }
            AwarenessResponse::Afraid | AwarenessResponse::Flee
                if (is_petty || self.threat_info.act == BODY) && !is_a_creature =>
            {
                AwarenessResponse::Stare
            }
            response => response,
        }
    }
}

/// The highest level of alertness whose threshold a value of the meter reaches.
fn level_at(value: f32, settings: &Settings) -> Alertness {
    let thresholds = [
        (settings.awareness.alert, Alertness::Alert),
        (settings.awareness.suspicious, Alertness::Suspicious),
        (settings.awareness.curious, Alertness::Curious),
    ];
    let reached = thresholds.into_iter().find(|&(threshold, _)| value >= threshold);
    reached.map_or(Alertness::Neutral, |(_, level)| level)
}
