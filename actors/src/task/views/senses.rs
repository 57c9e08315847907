//! The view through which a task learns what has happened to its agent, and what the agent has
//! perceived.

use std::sync::Arc;
use townsfolk_messages::{combat::ROUSE, note::Note};

use glam::Vec3;
use townsfolk_messages::{
    AgentId, Tag,
    channel::TaskKey,
    city_request::CityRequest,
    event::EventData,
    impact::Impact,
    interrupt::Interrupt,
    perception::{
        AlertTarget, Alertness, ENEMY, Expose, Percept, PerceptSource, RESISTED, Relation,
        ThreatInfo,
    },
};
use townsfolk_world::places::Place;

use crate::{
    npc::{
        ActiveResponse, InterruptState, NpcRecord,
        systems::{awareness, crimes},
    },
    perception::{PerceptionTarget, PerceptionTargets, faction_tag},
    turn::TurnContext,
};

/// The threat value of a target that a task has picked.
const MARKED_THREAT: f32 = 2.0;
/// How many intervals between looks may pass without a sighting while the target still counts as in
/// sight.
const MISSED_LOOKS: f32 = 2.5;

/// The one threat that a person is attending to, as far as the person or its alert has perceived
/// it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Threat {
    /// Who or what the threat is.
    pub target: AlertTarget,
    /// How alert the person is.
    pub level: Alertness,
    /// The tag of the action that counts against the target.
    pub act: Tag,
    /// The target's last known position.
    pub position: Vec3,
    /// Seconds since that position was perceived.
    pub age: f32,
    /// Whether the target has not been perceived for longer than `awareness.lose_after`.
    pub is_lost: bool,
    /// Whether the person can see the target for itself.
    pub is_in_sight: bool,
    /// Whether this task is a response to the person's awareness, and the threat now calls for a
    /// different response.
    pub calls_for_another: bool,
    /// Whether the target had its hands up when it was last perceived.
    pub has_surrendered: bool,
    /// Whether the target has hurt the person within `awareness.fresh` seconds.
    pub has_hurt: bool,
    /// Whether the chase has taken the person beyond its perception's `chase` limit, and the target is
    /// farther out still.
    pub is_beyond_the_limit: bool,
}

/// What the agent has perceived.
pub struct Senses<'a> {
    pub(in crate::task) interrupts: &'a mut Option<Box<InterruptState>>,
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Senses<'_> {
    fn active_response(&self) -> Option<&ActiveResponse> {
        self.interrupts.as_ref()?.active_response(self.key.channel())
    }

    /// The latest interrupt that this channel is responding to.
    pub fn interrupt(&self) -> Option<Interrupt> {
        self.active_response().map(|response| response.interrupt)
    }

    /// The place that the agent was using when the interrupt came.
    pub fn left_place(&self) -> Option<&Place> {
        Some(self.turn.static_data.world.places.get(self.active_response()?.left_place?))
    }

    /// The [leader](crate::task::Task::group_leader) of the group that the agent was in when the interrupt
    /// came.
    pub fn group_leader(&self) -> Option<AgentId> {
        self.interrupts.as_ref()?.group_leader()
    }

    /// The blow that the agent has taken in the present turn.
    pub fn impact(&self) -> Option<Impact> {
        self.interrupts.as_ref()?.impact.clone()
    }

    /// Makes [`interrupt`](Self::interrupt) give `position` as the source of a stimulus, for this
    /// channel's tasks. It does nothing if they are already a response to a real one.
    pub fn attend_to(&mut self, position: Vec3) {
        if self.active_response().is_none_or(|response| response.row.is_none()) {
            let interrupt = Interrupt::new(Tag::new("Stimulus"), position, 1.0);
            self.interrupts.get_or_insert_default().attend_to(self.key.channel(), interrupt);
        }
    }

    /// The threat that the agent is attending to. A running response hears of news about it as
    /// [`Signal::Provoked`](crate::task::Signal::Provoked).
    pub fn threat(&self) -> Option<Threat> {
        let awareness = self
            .record
            .awareness()
            .filter(|awareness| !self.turn.blackboard.is_pardoned(&awareness.threat_info))?;
        let world = &self.turn.static_data.world;
        let since = |tick| self.turn.now.since(tick) as f32 * world.clock.step();
        let sight_timeout = MISSED_LOOKS * world.settings.senses.interval
            + 3.0 * world.clock.step()
            + world.settings.senses.host_timeout;
        let ThreatInfo { target, act, position, perceived_at, .. } = awareness.threat_info;
        // A target that a task has picked is not lost until the agent has reached its last known
        // position.
        let is_on_its_way = awareness.marked_by.is_some()
            && self.turn.position().distance(position) > world.settings.senses.close;
        let responding_to = self
            .interrupt()
            .map(|it| it.kind)
            .filter(|&kind| world.tags.is_within(kind, Tag::new("Awareness")));
        let calls_for_another = responding_to.is_some()
            && responding_to != awareness::wanted_response(self.record, self.turn).tag();
        let limit = self
            .turn
            .static_data
            .sense_profiles
            .of(self.record.identity.as_deref())
            .perception
            .chase;
        let departure = self.interrupts.as_ref().and_then(|it| it.departure.as_ref());
        let is_beyond_the_limit = limit.zip(departure).is_some_and(|(limit, it)| {
            let own = it.position.distance(self.turn.position());
            responding_to.is_some()
                && own > limit
                && it.position.distance(position) > own + world.settings.senses.close
        });
        Some(Threat {
            has_surrendered: awareness.threat_info.has_surrendered,
            has_hurt: awareness
                .last_hurt
                .is_some_and(|it| since(it) <= world.settings.awareness.fresh),
            is_beyond_the_limit,
            target,
            level: awareness.level,
            act,
            position,
            age: since(perceived_at),
            is_lost: awareness.is_lost(self.turn) && !is_on_its_way,
            calls_for_another,
            is_in_sight: awareness.last_seen.is_some_and(|seen| since(seen) <= sight_timeout),
        })
    }

    /// Returns the spot nearest to `position` to which the agent may go after a threat, by the `chase`
    /// of its perception row. A task that is no response has no such limit.
    pub fn within_chase_limit(&self, position: Vec3) -> Vec3 {
        let profile = self.turn.static_data.sense_profiles.of(self.record.identity.as_deref());
        let departure = self.interrupts.as_ref().and_then(|it| it.departure.as_ref());
        let here = self.turn.position();
        match profile.perception.chase.zip(departure) {
            Some((limit, it)) if it.position.distance(position) > limit => {
                here.move_towards(position, (limit - it.position.distance(here)).max(0.0))
            }
            _ => position,
        }
    }

    /// Makes someone at `position` the agent's one threat, until this task ends. The agent joins no
    /// alert about that target.
    pub fn mark(&mut self, who: AgentId, position: Vec3) {
        let now = self.turn.now;
        let faction = self.turn.faction_of(who);
        let target = ThreatInfo {
            target: AlertTarget::Agent(who),
            faction,
            act: ENEMY,
            threat: MARKED_THREAT,
            acted_at: now,
            confirmed_at: now,
            is_lawful: false,
            position,
            perceived_at: now,
            is_identified: true,
            has_surrendered: false,
            victim_faction: None,
        };
        awareness::mark_target(self.record, target, self.key, self.turn);
        self.turn.send(who, Expose);
    }

    /// Wakes the person whom the agent last found lying, if that person is only knocked out, is within
    /// `metres`, and is neither an enemy nor a known culprit.
    pub fn rouse_body(&mut self, metres: f32) {
        let turn = &*self.turn;
        let Some(&body) = self.record.perception.as_ref().and_then(|it| it.known_bodies.last())
        else {
            return;
        };
        let own = faction_tag(self.record.identity.as_deref());
        let is_fit = |it: &&PerceptionTarget| {
            it.member.agent == body
                && it.pose.position.distance(turn.position()) <= metres
                && turn.static_data.sense_profiles.relation(
                    own,
                    it.member.faction,
                    &turn.blackboard,
                ) != Relation::Enemy
        };
        let situation = turn.world_situation();
        let mut bodies =
            turn.perception_targets_around(turn.position(), metres).flat_map(|it| it.bodies());
        let is_wanted = self
            .record
            .remembered_crimes(&situation)
            .any(|it| it.threat_info.target.agent() == Some(body));
        if bodies.any(|it| is_fit(&it)) && !is_wanted {
            drop(bodies);
            self.turn.send(body, Note { topic: ROUSE, value: 0 });
        }
    }

    /// Keeps the agent's awareness from decaying for `seconds`.
    pub fn dwell(&mut self, seconds: f32) {
        awareness::postpone_decay(
            self.record,
            self.turn.tick_after(seconds.clamp(0.0, 1e9)),
            self.turn,
        );
    }

    /// Drops the threat, and leaves its alert. The agent still remembers any crimes.
    pub fn stand_down(&mut self) {
        awareness::stand_down(self.record, self.turn);
    }

    /// Offers a voice line about the threat. Of the members of a faction who share a target, only
    /// one is picked to speak.
    pub fn say(&mut self, line: &str) {
        if let Some(awareness) = self.record.awareness() {
            awareness.say(line, self.record.identity.as_deref(), self.turn);
        }
    }

    /// Ends a challenge to a culprit. A culprit who submits is pardoned. One who does not has
    /// committed the worse crime of resisting.
    pub fn conclude_challenge(&mut self, culprit: AgentId, has_submitted: bool) {
        self.turn.emit_event(EventData::Challenged { culprit, has_submitted });
        if has_submitted {
            self.turn.send_to_city(CityRequest::Pardon(culprit));
        }
        let Some(old) = self
            .record
            .awareness()
            .map(|awareness| awareness.threat_info)
            .filter(|it| it.target.agent() == Some(culprit))
        else {
            return;
        };
        if has_submitted {
            return self.stand_down();
        }
        let threat = self
            .turn
            .static_data
            .sense_profiles
            .action(RESISTED)
            .map_or(0.0, |it| it.threat)
            .max(old.threat);
        let percept = Percept::plain(
            ThreatInfo {
                act: RESISTED,
                threat,
                acted_at: self.turn.now,
                confirmed_at: self.turn.now,
                ..old
            },
            PerceptSource::SeenAction,
        );
        awareness::perceive(self.record, &Percept { is_a_crime: true, ..percept }, self.turn);
    }

    /// Arrests a culprit, who is then pardoned.
    pub fn arrest(&mut self, culprit: AgentId) {
        self.turn.emit_event(EventData::Challenged { culprit, has_submitted: true });
        self.turn.send_to_city(CityRequest::Arrest(culprit));
        self.stand_down();
    }

    /// Whether the agent knows of a crime that it has yet to report.
    pub fn has_news(&self) -> bool {
        crimes::unreported(self.record, self.turn).is_some()
    }

    /// The nearest person within `crime.report_radius` who keeps order, such as a police officer,
    /// and that person's position. Enemies of the agent do not count.
    pub fn keeper_of_order(&self) -> Option<(AgentId, Vec3)> {
        let turn = &*self.turn;
        let here = self.turn.position();
        let radius = turn.static_data.world.settings.crime.report_radius;
        let own_faction = faction_tag(self.record.identity.as_deref());
        let will_listen = |it: &&PerceptionTarget| {
            it.member.agent != turn.agent
                && turn.static_data.sense_profiles.relation(
                    own_faction,
                    it.member.faction,
                    &turn.blackboard,
                ) != Relation::Enemy
        };
        let keepers = turn
            .perception_targets_around(here, radius)
            .flat_map(PerceptionTargets::order_keepers)
            .filter(will_listen);
        let keepers = keepers.map(|it| {
            (it.member.agent, it.pose.position_at(turn.now, turn.static_data.world.clock.step()))
        });
        keepers
            .filter(|it| it.1.distance(here) <= radius)
            .min_by_key(|it| (it.1.distance(here).to_bits(), it.0))
    }

    /// Tells someone of every crime that the agent has yet to report. If `to` is `None`, the agent
    /// gives up on reporting those crimes.
    pub fn report(&mut self, to: Option<AgentId>) {
        let unreported: Vec<_> = self
            .record
            .remembered_crimes(&self.turn.world_situation())
            .filter(|it| !it.is_reported)
            .copied()
            .collect();
        for crime in &mut self.record.edit_perception(self.turn).crimes {
            crime.is_reported = true;
        }
        for crime in unreported {
            if let Some((guard, culprit)) = to.zip(crime.threat_info.target.agent()) {
                self.turn.emit_event(EventData::CrimeReported {
                    culprit,
                    act: crime.threat_info.act,
                    guard,
                });
                self.turn.send(guard, Arc::new(crime));
            }
        }
    }
}
