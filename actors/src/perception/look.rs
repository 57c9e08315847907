//! What one person would make of the figures, deeds, sounds and calls around it.

use std::{cmp::Reverse, sync::Arc};

use glam::{Vec2, Vec3};
use townsfolk_content::Crime;
use townsfolk_messages::{
    AgentId, Random, Tag, Tick,
    alert::Summons,
    interrupt::Interrupt,
    perception::{
        AlertTarget, Alertness, Clue, Concealment, DEALT_DAMAGE, Deed, ENEMY, Party, Percept,
        RECOGNISED, Relation, SOUND, Sense, TRESPASS, spot_of,
    },
};
use townsfolk_world::bodies::{Pose, Presence};

use crate::{
    board::{Board, Situation},
    npc::Record,
    perception::{
        CHEST, CROUCHED, EYES, Figure, Figures, faction_tag,
        natures::{Nature, Natures},
    },
    stage::Stage,
};

/// The share of looks that take in all the enemies in range, however many are close.
const THOROUGH: f32 = 0.1;

/// A percept that holds if its line is clear.
pub struct Candidate {
    pub percept: Percept,
    pub line: [Vec3; 2],
}

/// One person's senses in one tick.
pub struct Onlooker<'a> {
    situation: Situation<'a>,
    natures: &'a Natures,
    nature: &'a Nature,
    record: &'a Record,
    own: Party,
    position: Vec3,
    heading: f32,
    now: Tick,
}

impl<'a> Onlooker<'a> {
    /// The dead and the players perceive nothing.
    pub fn new(
        agent: AgentId,
        record: &'a Record,
        pose: &Pose,
        (stage, board, now): (&'a Stage, &'a Board, Tick),
    ) -> Option<Self> {
        let identity = record.identity.as_deref();
        (!record.is_player() && !record.vitals.is_dead()).then(|| Self {
            situation: Situation::new(&stage.world, board, now),
            natures: &stage.natures,
            nature: stage.natures.of(identity),
            own: Party { agent, faction: faction_tag(identity) },
            position: pose.position_at(now, stage.world.clock.step()),
            heading: pose.heading,
            record,
            now,
        })
    }

    fn regards(&self, faction: Option<Tag>) -> Relation {
        self.natures.relation(self.own.faction, faction, self.situation.board)
    }

    fn relation(&self, other: Party) -> Relation {
        match self.regards(other.faction) {
            Relation::Neutral
                if self.nature.perception.hostile
                    && self.situation.board.players.contains(&other.agent) =>
            {
                Relation::Enemy
            }
            relation => relation,
        }
    }

    fn weigh(&self, act: Tag, relation: Relation) -> f32 {
        self.nature.broadcast.of(act, relation, self.situation.world)
    }

    fn clue(
        &self,
        who: Option<Party>,
        (act, threat, since): (Tag, f32, Tick),
        position: Vec3,
    ) -> Clue {
        let target = who.map_or(spot_of(position), |who| AlertTarget::Agent(who.agent));
        Clue {
            target,
            faction: who.and_then(|who| who.faction),
            act,
            threat,
            since,
            upheld: self.now,
            is_lawful: false,
            position,
            when: self.now,
            is_identified: true,
        }
    }

    /// Whether a point is in range and in its cone. It keeps track of a known threat all round.
    fn faces(&self, who: AgentId, point: Vec3) -> bool {
        let apart = (point - self.position).truncate();
        let is_tracked = || {
            self.record.awareness().is_some_and(|it| {
                it.level == Alertness::Alert && it.clue.target.agent() == Some(who)
            })
        };
        who != self.own.agent
            && point.distance(self.position) <= self.nature.perception.sight
            && (apart.dot(Vec2::from_angle(self.heading)) >= self.nature.edge * apart.length()
                || apart.length() <= self.situation.world.settings.senses.close
                || is_tracked())
    }

    /// How a clue would be seen, unless stealth, zones or distance hide it.
    fn sight(&self, clue: Clue, sense: Sense, hiding: Concealment) -> Option<Candidate> {
        let line = [
            self.position + Vec3::Z * EYES,
            clue.position + Vec3::Z * if hiding.is_crouched { CROUCHED } else { CHEST },
        ];
        let (distance, senses) = (self.position.distance(clue.position), &self.nature.perception);
        let mut percept = Percept::plain(clue, sense);
        if distance > self.situation.world.settings.senses.close {
            let veil = self.situation.visibility(line);
            let range = senses.sight * hiding.visibility.min(1.0) * veil;
            if distance > range || hiding.is_stealthy && !senses.perceives_stealth {
                return None;
            }
            (percept.clarity, percept.is_obscured) = (
                ((1.0 - self.situation.world.settings.senses.fading * distance / range)
                    * hiding.visibility)
                    .min(1.0),
                veil < 1.0,
            );
        }
        Some(Candidate { percept, line })
    }

    /// The worst that it has against someone: an act, its threat, and when it was done.
    fn grudge(&self, figure: &Figure, position: Vec3) -> Option<(Tag, f32, Tick)> {
        let (who, relation, world) =
            (figure.party.agent, self.relation(figure.party), self.situation.world);
        let stands = |clue: &&Clue| {
            clue.target.agent() == Some(who) && !self.situation.board.is_pardoned(clue)
        };
        let judged = |act| (act, self.natures.threat(act) * self.weigh(act, relation), self.now);
        let watched = self.record.awareness().filter(|it| {
            {
                let is_fresh = self.now.since(it.clue.since)
                    <= world.clock.ticks(world.settings.awareness.fresh);
                // Enmity, and what friends may do, go by the relation as it is now.
                it.marked_by.is_some()
                    || is_fresh
                        && it.clue.is_identified
                        && it.clue.act != ENEMY
                        && self.weigh(it.clue.act, relation) > 0.0
            }
        });
        let remembered =
            self.record.recollections(&self.situation).map(|it| &it.clue).filter(stands);
        let is_trespassing = figure.is_player()
            && self.situation.about(who, figure.identity.as_deref()).is_trespassing(position);
        remembered
            .map(|it| (it.act, it.threat.min(judged(RECOGNISED).1), it.since))
            .chain(
                watched.map(|it| &it.clue).filter(stands).map(|it| (it.act, it.threat, it.since)),
            )
            .chain((relation == Relation::Enemy).then(|| judged(ENEMY)))
            .chain(is_trespassing.then(|| judged(TRESPASS)))
            .filter(|it| it.1 > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Whether there is anyone who could be a threat to it on sight.
    pub fn has_cause_to_look(&self) -> bool {
        matches!(self.record.presence(), Presence::Outdoors | Presence::Aboard)
            && (self.own.faction.is_some()
                || self.record.wits.is_some()
                || !self.situation.board.players.is_empty())
    }

    /// Up to `most` threats that may be in sight: the worst, and last any one of the others. `figures` goes by region.
    pub fn look(&self, figures: &[Option<Arc<Figures>>], most: usize) -> Vec<Candidate> {
        let (world, range) = (self.situation.world, self.nature.perception.sight);
        let spot = |figure: &Figure| figure.pose.position_at(self.now, world.clock.step());
        let is_ahead = |figure: &Figure| self.faces(figure.party.agent, spot(figure));
        let present = self.record.awareness().and_then(|it| it.clue.target.agent());
        // Now and then it looks past the nearest, who may all be behind walls.
        let mut random = Random::keyed([self.now.0, self.own.agent.to_bits()]);
        let is_thorough = random.chance(THOROUGH);
        let mut found = Vec::new();
        for figures in world
            .regions
            .around(self.position, range)
            .into_iter()
            .filter_map(|region| figures[region.index()].as_deref())
        {
            let known = self
                .record
                .recollections(&self.situation)
                .filter_map(|it| it.clue.target.agent())
                .chain(present);
            found.extend(
                known
                    .filter_map(|who| figures.get(who))
                    .chain(figures.players())
                    .filter(|it| is_ahead(it)),
            );
            for faction in
                figures.factions().filter(|&faction| self.regards(Some(faction)) == Relation::Enemy)
            {
                figures.gather(faction, (self.position, range), is_thorough, is_ahead, &mut found);
            }
        }
        let ranked = found.into_iter().filter_map(|figure| {
            let (who, grudge) = (figure.party.agent, self.grudge(figure, spot(figure))?);
            let weight =
                grudge.1 * if present == Some(who) { world.settings.awareness.margin } else { 1.0 };
            // The bits of a positive float sort as the float does.
            Some((
                (Reverse(weight.to_bits()), spot(figure).distance(self.position).to_bits(), who),
                figure,
                grudge,
            ))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable_by_key(|it| it.0);
        ranked.dedup_by_key(|it| it.0);
        if let Some(rest) = ranked.get_mut((most - 1).max(1)..) {
            rest.rotate_left(random.below(rest.len()));
        }
        let seen = ranked.into_iter().filter_map(|(_, figure, grudge)| {
            let mut seen = self.sight(
                self.clue(Some(figure.party), grudge, spot(figure)),
                Sense::Presence,
                figure.concealment,
            )?;
            seen.percept.clue.is_lawful = self
                .record
                .awareness()
                .is_some_and(|it| it.clue.is_lawful && it.clue.since == grudge.2);
            seen.percept.is_a_crime = grudge.0 == TRESPASS
                && grudge.2 == self.now
                && self.natures.crime(TRESPASS) != Crime::None;
            Some(seen)
        });
        seen.take(most).collect()
    }

    /// One keeper of order leaves another to its work.
    fn condones(&self, clue: &Clue, relation: Relation) -> bool {
        clue.is_lawful && self.nature.perception.keeps_order && relation != Relation::Enemy
    }

    /// What a deed would count for, if it were seen.
    fn appraise(&self, deed: &Deed) -> Option<(Clue, bool)> {
        let (settings, is_its_victim) = (
            &self.situation.world.settings,
            deed.victim.is_some_and(|it| it.agent == self.own.agent),
        );
        let for_the_victim = match deed.victim {
            Some(_) if is_its_victim => settings.awareness.pain,
            Some(victim) => settings.crime.victim.factors()[self.regards(victim.faction) as usize],
            None => 1.0,
        };
        let threat = self.natures.threat(deed.act)
            * self.weigh(deed.act, self.relation(deed.doer))
            * for_the_victim;
        let clue = Clue {
            is_lawful: deed.is_lawful,
            ..self.clue(Some(deed.doer), (deed.act, threat, self.now), deed.position)
        };
        let is_against_its_own = is_its_victim
            || deed.victim.is_some_and(|it| {
                matches!(self.regards(it.faction), Relation::Own | Relation::Friendly)
            });
        if self.condones(&clue, self.relation(deed.doer)) && !is_against_its_own {
            return None;
        }
        (threat > 0.0 && deed.doer.agent != self.own.agent)
            .then_some((clue, !deed.is_lawful && self.natures.crime(deed.act) != Crime::None))
    }

    pub fn witness(&self, deed: &Deed) -> Option<Candidate> {
        self.natures
            .action(deed.act)
            .filter(|it| it.visible && self.faces(deed.doer.agent, deed.position))?;
        let (clue, is_a_crime) = self.appraise(deed)?;
        let mut seen = self.sight(clue, Sense::Deed, deed.concealment)?;
        seen.percept.is_a_crime = is_a_crime;
        Some(seen)
    }

    /// Whoever is hurt knows by whom. Of a theft, its victim must see it as anyone must.
    pub fn feel(&self, deed: &Deed) -> Option<Percept> {
        let (clue, is_a_crime) = self.appraise(deed).filter(|_| {
            deed.act == DEALT_DAMAGE && deed.victim.is_some_and(|it| it.agent == self.own.agent)
        })?;
        Some(Percept { is_a_crime, ..Percept::plain(clue, Sense::Pain) })
    }

    /// A sound, from someone or from nobody that is known. Its threat may be 0.
    pub fn hear(&self, heard: Interrupt, maker: Option<Party>) -> Percept {
        let relation = maker.map_or(Relation::Neutral, |maker| self.relation(maker));
        let threat = self.natures.alarm(&heard)
            * self.nature.perception.hearing
            * self.weigh(SOUND, relation);

        let clue = Clue {
            is_identified: false,
            ..self.clue(maker, (SOUND, threat, self.now), heard.position)
        };
        Percept { interrupt: Some(heard), ..Percept::plain(clue, Sense::Hearing) }
    }

    /// What it makes of a clue that is passed on to it.
    pub(crate) fn hearsay(&self, clue: Clue) -> Option<Percept> {
        let relation = clue.target.agent().map_or(Relation::Neutral, |agent| {
            self.relation(Party { agent, faction: clue.faction })
        });
        let receiving = &self.nature.receiving;
        let threat = clue.threat
            * receiving.propagation
            * receiving.of(clue.act, relation, self.situation.world);
        let is_a_crime = self.nature.perception.keeps_order
            && !clue.is_lawful
            && self.natures.crime(clue.act) != Crime::None;
        (threat > 0.0
            && !self.condones(&clue, relation)
            && clue.target.agent() != Some(self.own.agent))
        .then(|| Percept { is_a_crime, ..Percept::plain(Clue { threat, ..clue }, Sense::Hearsay) })
    }

    /// A proxy's call, if it is near a caller who is no enemy, and is no member already.
    pub fn answer(&self, summons: &Summons) -> Option<Percept> {
        let radius = self.situation.world.settings.alert.call_radius;
        let heard = summons.callers.iter().filter(|it| {
            it.position.distance(self.position) <= radius
                && self.regards(it.faction) != Relation::Enemy
        });
        let share = heard.map(|it| it.propagation).reduce(f32::max)?;
        let is_a_member =
            self.record.awareness().is_some_and(|it| it.joined == Some(summons.clue.target));
        self.hearsay(Clue { threat: summons.clue.threat * share, ..summons.clue })
            .filter(|_| !is_a_member)
    }
}
