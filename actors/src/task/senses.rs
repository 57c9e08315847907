//! The view through which a task knows what has befallen its agent, and what that has perceived.

use std::sync::Arc;

use glam::Vec3;
use townsfolk_messages::{
    AgentId, Tag,
    alert::Dispatch,
    channel::TaskKey,
    event::What,
    impact::Impact,
    interrupt::Interrupt,
    perception::{AlertTarget, Alertness, Clue, ENEMY, Expose, Percept, RESISTED, Relation, Sense},
};
use townsfolk_world::places::Place;

use crate::{
    npc::{Attention, Concern, Record},
    perception::{Figure, Figures, faction_tag},
    turn::Turn,
};

/// The threat of someone whom a task has picked.
const MARKED: f32 = 2.0;
/// Looks that may miss a target which still counts as in sight.
const BLINKS: f32 = 2.5;

/// The one threat that a person minds, as far as it or its alert has perceived it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Threat {
    /// Who or what.
    pub target: AlertTarget,
    /// How much the person is on its guard.
    pub level: Alertness,
    /// The tag of the action that counts against the target.
    pub act: Tag,
    /// Its last known position.
    pub position: Vec3,
    /// Seconds since that was perceived.
    pub age: f32,
    /// Whether that is longer than `awareness.lose_after`.
    pub is_lost: bool,
    /// Whether the person sees it for itself.
    pub is_in_sight: bool,
    /// Whether the task is a response to awareness, and the threat is now one for another response.
    pub calls_for_another: bool,
}

/// What the agent has sensed.
pub struct Senses<'a> {
    pub(super) attention: &'a mut Option<Box<Attention>>,
    pub(super) turn: &'a mut Turn,
    pub(super) record: &'a mut Record,
    pub(super) key: TaskKey,
}

impl Senses<'_> {
    fn concern(&self) -> Option<&Concern> {
        self.attention
            .as_ref()?
            .concerns
            .iter()
            .find(|concern| concern.channel == self.key.channel())
    }

    /// The latest interrupt that this channel is responding to.
    pub fn interrupt(&self) -> Option<Interrupt> {
        self.concern().map(|concern| concern.interrupt)
    }

    /// The place that the interrupt startled the agent off.
    pub fn left_place(&self) -> Option<&Place> {
        Some(self.turn.stage.world.places.get(self.concern()?.left?))
    }

    /// The blow that the agent has taken in this very turn.
    pub fn impact(&self) -> Option<Impact> {
        self.attention.as_ref()?.impact.clone()
    }

    /// Has this channel's tasks take `position` for the source of an interrupt, unless they are a response.
    pub fn attend_to(&mut self, position: Vec3) {
        if self.concern().is_none_or(|concern| concern.row.is_none()) {
            let interrupt = Interrupt::new(Tag::new("Stimulus"), position, 1.0);
            let concern = Concern { channel: self.key.channel(), row: None, interrupt, left: None };
            let concerns = &mut self.attention.get_or_insert_default().concerns;
            concerns.retain(|other| other.channel != concern.channel);
            concerns.push(concern);
        }
    }

    /// What the agent minds. More about it comes to a response as [`Signal::Provoked`](super::Signal::Provoked).
    pub fn threat(&self) -> Option<Threat> {
        let (own, world) = (
            self.record.awareness().filter(|own| !self.turn.board.is_pardoned(&own.clue))?,
            &self.turn.stage.world,
        );
        let since = |tick| self.turn.now.since(tick) as f32 * world.clock.step();
        let blink = BLINKS * world.settings.senses.interval
            + 3.0 * world.clock.step()
            + world.settings.senses.host_timeout;
        let Clue { target, act, position, when, .. } = own.clue;
        // Someone who was only pointed out is not lost before the spot has been reached.
        let is_on_its_way = own.marked_by.is_some()
            && self.turn.position().distance(position) > world.settings.senses.close;
        let answered = self
            .interrupt()
            .map(|it| it.kind)
            .filter(|&kind| world.tags.is_within(kind, Tag::new("Awareness")));
        let calls_for_another = answered.is_some() && answered != self.record.wish(self.turn).tag();
        Some(Threat {
            target,
            level: own.level,
            act,
            position,
            age: since(when),
            is_lost: own.is_lost(self.turn) && !is_on_its_way,
            calls_for_another,
            is_in_sight: own.seen.is_some_and(|seen| since(seen) <= blink),
        })
    }

    /// Makes someone at `position` the agent's one threat, until this task ends. It joins no alert.
    pub fn mark(&mut self, who: AgentId, position: Vec3) {
        let (now, faction) = (self.turn.now, self.turn.faction_of(who));
        let clue = Clue {
            target: AlertTarget::Agent(who),
            faction,
            act: ENEMY,
            threat: MARKED,
            since: now,
            upheld: now,
            is_lawful: false,
            position,
            when: now,
            is_identified: true,
        };
        self.record.mark(clue, self.key, self.turn);
        self.turn.send(who, Expose);
    }

    /// Keeps awareness from decaying for `seconds`.
    pub fn dwell(&mut self, seconds: f32) {
        self.record.hold_awareness(self.turn.after(seconds.clamp(0.0, 1e9)), self.turn);
    }

    /// Drops the threat, and leaves its alert. Crimes stay remembered.
    pub fn stand_down(&mut self) {
        self.record.stand_down(self.turn);
    }

    /// Offers a voice line about the threat. One of a faction speaks for all who share its target.
    pub fn say(&mut self, line: &str) {
        self.record.say(line, self.turn);
    }

    /// Ends a challenge. A culprit who submits is pardoned; one who does not has committed a worse crime.
    pub fn conclude_challenge(&mut self, culprit: AgentId, has_submitted: bool) {
        self.turn.tell_host(What::Challenged { culprit, has_submitted });
        has_submitted.then(|| self.turn.dispatch(Dispatch::Pardon(culprit)));
        let Some(old) = self
            .record
            .awareness()
            .map(|own| own.clue)
            .filter(|it| it.target.agent() == Some(culprit))
        else {
            return;
        };
        if has_submitted {
            return self.stand_down();
        }
        let threat =
            self.turn.stage.natures.action(RESISTED).map_or(0.0, |it| it.threat).max(old.threat);
        let percept = Percept::plain(
            Clue { act: RESISTED, threat, since: self.turn.now, upheld: self.turn.now, ..old },
            Sense::Deed,
        );
        self.record.perceive(&Percept { is_a_crime: true, ..percept }, self.turn);
    }

    /// Whether it knows of a crime that it has yet to tell of.
    pub fn has_news(&self) -> bool {
        self.record.untold(self.turn).is_some()
    }

    /// The nearest keeper of order within `crime.report_radius`, and where that is.
    pub fn keeper_of_order(&self) -> Option<(AgentId, Vec3)> {
        let (turn, here) = (&*self.turn, self.turn.position());
        let (radius, own) = (
            turn.stage.world.settings.crime.report_radius,
            faction_tag(self.record.identity.as_deref()),
        );
        let will_listen = |it: &&Figure| {
            it.party.agent != turn.agent
                && turn.stage.natures.relation(own, it.party.faction, &turn.board)
                    != Relation::Enemy
        };
        let keepers = turn.figures(here, radius).flat_map(Figures::keepers).filter(will_listen);
        let keepers = keepers.map(|it| {
            (it.party.agent, it.pose.position_at(turn.now, turn.stage.world.clock.step()))
        });
        keepers
            .filter(|it| it.1.distance(here) <= radius)
            .min_by_key(|it| (it.1.distance(here).to_bits(), it.0))
    }

    /// Tells someone of every crime that it has yet to tell of; or with nobody, gives up on that.
    pub fn report(&mut self, to: Option<AgentId>) {
        let untold: Vec<_> = self
            .record
            .recollections(&self.turn.circumstances())
            .filter(|it| !it.is_told)
            .copied()
            .collect();
        self.record.edit_wits(self.turn).recollections.iter_mut().for_each(|it| it.is_told = true);
        for crime in untold {
            if let Some((guard, culprit)) = to.zip(crime.clue.target.agent()) {
                self.turn.tell_host(What::CrimeReported { culprit, act: crime.clue.act, guard });
                self.turn.send(guard, Arc::new(crime));
            }
        }
    }
}
