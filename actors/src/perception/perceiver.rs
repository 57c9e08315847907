//! One NPC's senses: turns the people, actions, sounds and backup calls around it into percepts.
//!
//! Sight is a test of range and view cone, scaled by concealment and by zones of poor visibility.
//! Walls are not tested here: a sighting is returned with its line, for the caller to test.

use std::{cmp::Reverse, sync::Arc};

use glam::{Vec2, Vec3};
use townsfolk_content::Crime;
use townsfolk_messages::{
    AgentId, Random, Tag, Tick,
    alert::BackupCall,
    channel::Origin,
    interrupt::Interrupt,
    perception::{
        ARMED, ActionStimulus, AlertTarget, Alertness, BODY, BRAWLED, Concealment, DEALT_DAMAGE,
        ENEMY, FactionMember, KILLED, Percept, PerceptSource, RECOGNISED, RECOGNISED_FELON,
        Relation, SOUND, TRESPASS, ThreatInfo, spot_of,
    },
};
use townsfolk_world::bodies::{Pose, Presence};

use crate::{
    blackboard::{Blackboard, Situation},
    npc::NpcRecord,
    perception::{
        CHEST_HEIGHT, CROUCHED_HEIGHT, EYE_HEIGHT, PerceptionTarget, PerceptionTargets,
        faction_tag,
        profiles::{SenseProfile, SenseProfiles},
    },
    static_data::StaticData,
};

/// The seconds for which an NPC ignores a drawn weapon that it has looked into.
const TOLERANCE: f32 = 600.0;

/// The probability that a look considers enemies in the whole sight range, however many are close
/// by.
const THOROUGH_LOOK_CHANCE: f32 = 0.1;

/// The sort key of a threat: its weight in descending order, then its distance, then its id. The
/// floats are stored as bits, which for positive floats sort in the same order.
type ThreatRank = (Reverse<u32>, u32, AgentId);

/// A percept that holds only if its line of sight is clear. The region tests that afterwards, in
/// `test_sight_line`.
pub struct SightCandidate {
    pub percept: Percept,
    /// The line from the perceiver's eyes to the target.
    pub line: [Vec3; 2],
}

/// Something that an NPC holds against another person.
#[derive(Clone, Copy)]
struct Offence {
    /// The tag of the action.
    act: Tag,
    /// The threat level of the action to this NPC.
    threat: f32,
    acted_at: Tick,
    victim_faction: Option<Tag>,
}

impl From<&ThreatInfo> for Offence {
    fn from(known: &ThreatInfo) -> Self {
        let &ThreatInfo { act, threat, acted_at, victim_faction, .. } = known;
        Self { act, threat, acted_at, victim_faction }
    }
}

/// One NPC's senses during one tick.
pub struct Perceiver<'a> {
    situation: Situation<'a>,
    sense_profiles: &'a SenseProfiles,
    /// The sense profile of the NPC's own archetype.
    profile: &'a SenseProfile,
    record: &'a NpcRecord,
    /// The NPC's own id and faction.
    own: FactionMember,
    position: Vec3,
    /// The direction that the NPC faces, in radians anticlockwise from east.
    heading: f32,
    now: Tick,
}

impl<'a> Perceiver<'a> {
    /// Returns `None` for a player, and for someone dead or knocked out, since they perceive nothing.
    pub fn new(
        agent: AgentId,
        record: &'a NpcRecord,
        pose: &Pose,
        (static_data, blackboard, now): (&'a StaticData, &'a Blackboard, Tick),
    ) -> Option<Self> {
        let identity = record.identity.as_deref();
        (!record.is_player() && !record.is_a_body()).then(|| Self {
            situation: Situation::new(&static_data.world, blackboard, now),
            sense_profiles: &static_data.sense_profiles,
            profile: static_data.sense_profiles.of(identity),
            own: FactionMember { agent, faction: faction_tag(identity) },
            position: pose.position_at(now, static_data.world.clock.step()),
            heading: pose.heading,
            record,
            now,
        })
    }

    fn relation_to_faction(&self, faction: Option<Tag>) -> Relation {
        self.sense_profiles.relation(self.own.faction, faction, self.situation.blackboard)
    }

    /// How the NPC regards another person. A hostile NPC regards a neutral player as an enemy.
    fn relation(&self, other: FactionMember) -> Relation {
        match self.relation_to_faction(other.faction) {
            Relation::Neutral
                if self.profile.perception.hostile
                    && self.situation.blackboard.players.contains(&other.agent) =>
            {
                Relation::Enemy
            }
            relation => relation,
        }
    }

    /// The factor on the threat level of an action that the NPC perceives itself, given its
    /// relation to the performer.
    fn sensitivity(&self, act: Tag, relation: Relation) -> f32 {
        self.profile.broadcast.factor(act, relation, self.situation.world)
    }

    fn threat_info(
        &self,
        who: Option<FactionMember>,
        Offence { act, threat, acted_at, victim_faction }: Offence,
        position: Vec3,
    ) -> ThreatInfo {
        let target = who.map_or(spot_of(position), |who| AlertTarget::Agent(who.agent));
        ThreatInfo {
            target,
            faction: who.and_then(|who| who.faction),
            act,
            victim_faction,
            threat,
            acted_at,
            confirmed_at: self.now,
            is_lawful: false,
            position,
            perceived_at: self.now,
            is_identified: true,
            has_surrendered: false,
        }
    }

    /// Whether the person `who`, at `point`, is within the NPC's sight range and view cone. The
    /// cone does not matter for someone who is very close, or for the threat that the NPC is alert
    /// to. A sleeper sees nothing.
    fn is_in_view_cone(&self, who: AgentId, point: Vec3) -> bool {
        let apart = (point - self.position).truncate();
        let is_tracked = || {
            self.record.awareness().is_some_and(|it| {
                it.level == Alertness::Alert && it.threat_info.target.agent() == Some(who)
            })
        };
        who != self.own.agent
            && point.distance(self.position) <= self.profile.perception.sight
            && (apart.dot(Vec2::from_angle(self.heading))
                >= self.profile.cos_half_cone * apart.length()
                || apart.length() <= self.situation.world.settings.senses.close
                || is_tracked())
            && !self.record.is_asleep()
    }

    /// The candidate for seeing a threat, or `None` if stealth, poor visibility or distance hides
    /// it.
    fn sight_candidate(
        &self,
        threat_info: ThreatInfo,
        source: PerceptSource,
        concealment: Concealment,
    ) -> Option<SightCandidate> {
        let line = [
            self.position + Vec3::Z * EYE_HEIGHT,
            threat_info.position
                + Vec3::Z * if concealment.is_crouched { CROUCHED_HEIGHT } else { CHEST_HEIGHT },
        ];
        let distance = self.position.distance(threat_info.position);
        let senses = &self.profile.perception;
        let mut percept = Percept::plain(threat_info, source);
        if distance > self.situation.world.settings.senses.close {
            let zone_visibility = self.situation.visibility(line);
            let range = senses.sight
                * concealment.visibility.min(1.0)
                * zone_visibility
                * self.situation.light_at(threat_info.position);
            if distance > range || concealment.is_stealthy && !senses.perceives_stealth {
                return None;
            }
            let fading = self.situation.world.settings.senses.fading * distance / range;
            percept.clarity = ((1.0 - fading) * concealment.visibility).min(1.0);
            percept.is_obscured = zone_visibility < 1.0;
        }
        Some(SightCandidate { percept, line })
    }

    /// The worst thing that the NPC holds against a target: a remembered crime, a recent action,
    /// being an enemy, trespassing, or having a weapon in hand.
    fn worst_offence(&self, target: &PerceptionTarget, position: Vec3) -> Option<Offence> {
        let who = target.member.agent;
        let relation = self.relation(target.member);
        let world = self.situation.world;
        let is_unpardoned = |threat_info: &&ThreatInfo| {
            threat_info.target.agent() == Some(who)
                && !self.situation.blackboard.is_pardoned(threat_info)
        };
        let happening_now = |act| Offence {
            act,
            threat: self.sense_profiles.threat(act) * self.sensitivity(act, relation),
            acted_at: self.now,
            victim_faction: None,
        };
        let recognised = |act| match self.sense_profiles.crime(act) {
            Crime::Grave => RECOGNISED_FELON,
            _ => RECOGNISED,
        };
        let watched = self.record.awareness().filter(|it| {
            let is_fresh = self.now.since(it.threat_info.acted_at)
                <= world.clock.ticks(world.settings.awareness.fresh);
            // Judge by the relation as it is now: an enemy may have become neutral, or a friend
            // whose actions are tolerated.
            it.marked_by.is_some()
                || is_fresh
                    && it.threat_info.is_identified
                    && it.threat_info.act != ENEMY
                    && self.sensitivity(it.threat_info.act, relation) > 0.0
        });
        let remembered = self
            .record
            .remembered_crimes(&self.situation)
            .map(|it| &it.threat_info)
            .filter(is_unpardoned);
        let is_tolerated = || {
            let tolerated = self.record.perception.as_ref().and_then(|it| it.tolerated);
            tolerated.is_some_and(|(it, since)| {
                it == who && self.now.since(since) < world.clock.ticks(TOLERANCE)
            })
        };
        let is_trespassing = target.is_player()
            && self.situation.about(who, target.identity.as_deref()).is_trespassing(position);
        remembered
            .map(|it| Offence {
                threat: it.threat.min(happening_now(recognised(it.act)).threat),
                ..it.into()
            })
            .chain(watched.map(|it| &it.threat_info).filter(is_unpardoned).map(Offence::from))
            .chain((relation == Relation::Enemy).then(|| happening_now(ENEMY)))
            .chain(
                (target.is_armed && !target.keeps_order && !is_tolerated())
                    .then(|| happening_now(ARMED)),
            )
            .chain(is_trespassing.then(|| happening_now(TRESPASS)))
            .filter(|offence| offence.threat > 0.0)
            .max_by(|a, b| a.threat.total_cmp(&b.threat))
    }

    /// Whether the NPC is out of doors or in a vehicle, and anyone could be a threat to it on
    /// sight. `has_bodies` says that someone lies dead or knocked out in or near its region.
    pub fn needs_to_look(&self, has_bodies: bool) -> bool {
        matches!(self.record.presence(), Presence::Outdoors | Presence::Aboard)
            && (has_bodies
                || self.own.faction.is_some()
                || self.record.perception.is_some()
                || !self.situation.blackboard.players.is_empty())
    }

    /// Returns up to `most` threats that may be in sight. None is seen until the region's
    /// `test_sight_line` finds its line clear.
    ///
    /// The worst come first, and the last is drawn at random from the rest, so that each is seen in
    /// time. `by_region` holds every region's targets, indexed by region id.
    pub fn sight_candidates(
        &self,
        by_region: &[Option<Arc<PerceptionTargets>>],
        most: usize,
    ) -> Vec<SightCandidate> {
        let mut random = Random::keyed([self.now.0, self.own.agent.to_bits()]);
        // Now and then, look beyond the nearest enemies, who may all be behind walls.
        let is_thorough = random.chance(THOROUGH_LOOK_CHANCE);
        let in_view = self.targets_in_view(by_region, is_thorough);
        let mut ranked = self.rank_by_threat(in_view);
        if let Some(rest) = ranked.get_mut((most - 1).max(1)..) {
            rest.rotate_left(random.below(rest.len()));
        }
        let seen = ranked
            .into_iter()
            .filter_map(|(_, target, offence)| self.person_sight_candidate(target, offence));
        let mut seen: Vec<_> = seen.take(most).collect();
        // Someone who is under orders minds its own business, unless its business is to watch.
        let is_watchful = self.profile.perception.keeps_order || self.profile.perception.hostile;
        if seen.len() < most
            && (is_watchful || self.record.tasks.primary_origin() != Some(Origin::Order))
        {
            seen.extend(self.body_sight_candidate(by_region, &mut random));
        }
        seen
    }

    /// The candidate for seeing one of the bodies in view that the NPC does not know of yet.
    fn body_sight_candidate(
        &self,
        by_region: &[Option<Arc<PerceptionTargets>>],
        random: &mut Random,
    ) -> Option<SightCandidate> {
        let known = self.record.perception.as_ref().map_or(&[][..], |it| &it.known_bodies);
        let threat_of = |body: &PerceptionTarget| {
            self.sense_profiles.threat(BODY)
                * self.sensitivity(BODY, self.relation_to_faction(body.member.faction))
        };
        let regions =
            self.situation.world.regions.around(self.position, self.profile.perception.sight);
        let bodies = regions
            .into_iter()
            .filter_map(|it| by_region[it.index()].as_deref())
            .flat_map(|it| it.bodies());
        let in_view = bodies.filter(|it| {
            !known.contains(&it.member.agent)
                && self.is_in_view_cone(it.member.agent, it.pose.position)
                && threat_of(it) > 0.0
        });
        let in_view: Vec<_> = in_view.collect();
        let body = in_view.get(random.below(in_view.len()))?;
        let offence = Offence {
            act: BODY,
            threat: threat_of(body),
            acted_at: self.now,
            victim_faction: None,
        };
        let threat_info = ThreatInfo {
            is_identified: false,
            ..self.threat_info(None, offence, body.pose.position)
        };
        let mut seen =
            self.sight_candidate(threat_info, PerceptSource::SeenAction, body.concealment)?;
        seen.percept.body = Some(body.member.agent);
        Some(seen)
    }

    /// The agent that the NPC is already aware of as a threat, if any.
    fn current_threat(&self) -> Option<AgentId> {
        self.record.awareness().and_then(|it| it.threat_info.target.agent())
    }

    fn position_of(&self, target: &PerceptionTarget) -> Vec3 {
        target.pose.position_at(self.now, self.situation.world.clock.step())
    }

    /// The players, enemies, remembered culprits and present threat that are in the NPC's view cone.
    /// One person may be listed more than once.
    fn targets_in_view<'t>(
        &self,
        by_region: &'t [Option<Arc<PerceptionTargets>>],
        is_thorough: bool,
    ) -> Vec<&'t PerceptionTarget> {
        let range = self.profile.perception.sight;
        let is_in_view = |target: &PerceptionTarget| {
            self.is_in_view_cone(target.member.agent, self.position_of(target))
        };
        let is_enemy = |faction: &Tag| self.relation_to_faction(Some(*faction)) == Relation::Enemy;
        let current = self.current_threat();
        let regions = self.situation.world.regions.around(self.position, range);
        let mut found = Vec::new();
        for targets in regions.into_iter().filter_map(|region| by_region[region.index()].as_deref())
        {
            let crimes = self.record.remembered_crimes(&self.situation);
            let known = crimes.filter_map(|it| it.threat_info.target.agent()).chain(current);
            let known = known.filter_map(|who| targets.get(who));
            found.extend(known.chain(targets.players()).filter(|it| is_in_view(it)));
            for faction in targets.factions().filter(is_enemy) {
                targets.collect_nearby(
                    faction,
                    (self.position, range),
                    is_thorough,
                    is_in_view,
                    &mut found,
                );
            }
        }
        found
    }

    /// Keeps the targets that the NPC has something against, once each, with the greatest threat
    /// first. The present threat is favoured by `awareness.margin`, so that the NPC does not keep
    /// switching.
    fn rank_by_threat<'t>(
        &self,
        targets: Vec<&'t PerceptionTarget>,
    ) -> Vec<(ThreatRank, &'t PerceptionTarget, Offence)> {
        let margin = self.situation.world.settings.awareness.margin;
        let current = self.current_threat();
        let ranked = targets.into_iter().filter_map(|target| {
            let who = target.member.agent;
            let position = self.position_of(target);
            let offence = self.worst_offence(target, position)?;
            let weight = offence.threat * if current == Some(who) { margin } else { 1.0 };
            let rank = (Reverse(weight.to_bits()), position.distance(self.position).to_bits(), who);
            Some((rank, target, offence))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable_by_key(|(rank, ..)| *rank);
        ranked.dedup_by_key(|(rank, ..)| *rank);
        ranked
    }

    /// The candidate for seeing a person who has committed this offence, unless it is hidden.
    fn person_sight_candidate(
        &self,
        target: &PerceptionTarget,
        offence: Offence,
    ) -> Option<SightCandidate> {
        let threat_info = self.threat_info(Some(target.member), offence, self.position_of(target));
        let threat_info = ThreatInfo { has_surrendered: target.has_surrendered, ..threat_info };
        let mut seen =
            self.sight_candidate(threat_info, PerceptSource::SeenPerson, target.concealment)?;
        seen.percept.threat_info.is_lawful = self.record.awareness().is_some_and(|it| {
            it.threat_info.is_lawful && it.threat_info.acted_at == offence.acted_at
        });
        seen.percept.is_a_crime = offence.act == TRESPASS
            && offence.acted_at == self.now
            && self.sense_profiles.crime(TRESPASS) != Crime::None;
        Some(seen)
    }

    /// Whether the NPC keeps order, and so ignores a lawful action by someone who is not its enemy.
    fn condones(&self, threat_info: &ThreatInfo, relation: Relation) -> bool {
        threat_info.is_lawful && self.profile.perception.keeps_order && relation != Relation::Enemy
    }

    /// The threat that an action would be to the NPC if it saw it, and whether the action is a
    /// crime. Returns `None` if the NPC would not care.
    fn assess_action(&self, action: &ActionStimulus) -> Option<(ThreatInfo, bool)> {
        let settings = &self.situation.world.settings;
        let is_its_victim = action.victim.is_some_and(|it| it.agent == self.own.agent);
        let for_the_victim = match action.victim {
            Some(_) if is_its_victim => settings.awareness.pain,
            Some(victim) => {
                settings.crime.victim.factors()[self.relation_to_faction(victim.faction) as usize]
            }
            None => 1.0,
        };
        let threat = self.sense_profiles.threat(action.act)
            * self.sensitivity(action.act, self.relation(action.performer))
            * for_the_victim;
        let victim_faction = action.victim.and_then(|it| it.faction);
        let offence = Offence { act: action.act, threat, acted_at: self.now, victim_faction };
        let threat_info = ThreatInfo {
            is_lawful: action.is_lawful,
            ..self.threat_info(Some(action.performer), offence, action.position)
        };
        let is_against_its_own = is_its_victim
            || action.victim.is_some_and(|it| {
                matches!(self.relation_to_faction(it.faction), Relation::Own | Relation::Friendly)
            });
        if self.condones(&threat_info, self.relation(action.performer)) && !is_against_its_own {
            return None;
        }
        (threat > 0.0 && action.performer.agent != self.own.agent).then_some((
            threat_info,
            !action.is_lawful && self.sense_profiles.crime(action.act) != Crime::None,
        ))
    }

    /// The candidate for seeing an action, if it is visible, in view, and a threat to the NPC.
    pub fn action_sight_candidate(&self, action: &ActionStimulus) -> Option<SightCandidate> {
        self.sense_profiles.action(action.act).filter(|it| {
            it.visible && self.is_in_view_cone(action.performer.agent, action.position)
        })?;
        let (threat_info, is_a_crime) = self.assess_action(action)?;
        let mut seen =
            self.sight_candidate(threat_info, PerceptSource::SeenAction, action.concealment)?;
        seen.percept.is_a_crime = is_a_crime;
        seen.percept.body = action.victim.map(|it| it.agent).filter(|_| action.act == KILLED);
        Some(seen)
    }

    /// The percept of being hurt by an action. A victim always knows who hurt it, but must see any
    /// other action against it, such as a theft, as a bystander would.
    pub fn feel_damage(&self, action: &ActionStimulus) -> Option<Percept> {
        let (threat_info, is_a_crime) = self.assess_action(action).filter(|_| {
            [DEALT_DAMAGE, BRAWLED].contains(&action.act)
                && action.victim.is_some_and(|it| it.agent == self.own.agent)
        })?;
        Some(Percept { is_a_crime, ..Percept::plain(threat_info, PerceptSource::Pain) })
    }

    /// The percept of hearing a sound, whose `maker` may be unknown. Its threat level may be 0.
    pub fn hear(&self, heard: Interrupt, maker: Option<FactionMember>) -> Percept {
        let relation = maker.map_or(Relation::Neutral, |maker| self.relation(maker));
        let threat = self.sense_profiles.sound_threat(&heard)
            * self.profile.perception.hearing
            * self.sensitivity(SOUND, relation);

        let offence = Offence { act: SOUND, threat, acted_at: self.now, victim_faction: None };
        let threat_info =
            ThreatInfo { is_identified: false, ..self.threat_info(maker, offence, heard.position) };
        Percept { interrupt: Some(heard), ..Percept::plain(threat_info, PerceptSource::Hearing) }
    }

    /// The percept of being told about a threat, or `None` if the NPC does not care.
    pub(crate) fn hearsay(&self, threat_info: ThreatInfo) -> Option<Percept> {
        let relation = threat_info.target.agent().map_or(Relation::Neutral, |agent| {
            self.relation(FactionMember { agent, faction: threat_info.faction })
        });
        let receiving = &self.profile.receiving;
        let threat = threat_info.threat
            * receiving.propagation
            * receiving.factor(threat_info.act, relation, self.situation.world);
        let is_a_crime = self.profile.perception.keeps_order
            && !threat_info.is_lawful
            && self.sense_profiles.crime(threat_info.act) != Crime::None;
        // What a witness would not mind, because the victim is its enemy, it does not mind hearing of.
        let victim_factors = self.situation.world.settings.crime.victim.factors();
        (threat > 0.0
            && victim_factors[self.relation_to_faction(threat_info.victim_faction) as usize] > 0.0
            && !self.condones(&threat_info, relation)
            && threat_info.target.agent() != Some(self.own.agent))
        .then(|| Percept {
            is_a_crime,
            ..Percept::plain(ThreatInfo { threat, ..threat_info }, PerceptSource::Hearsay)
        })
    }

    /// The percept of hearing a call for backup. The NPC must be near a caller who is not its
    /// enemy, and must not be a member of that alert already. Anyone may raise the alarm over a crime, but
    /// only an ally passes on an enemy, and a hostile NPC heeds only its allies.
    pub fn hear_backup_call(&self, call: &BackupCall) -> Option<Percept> {
        let radius = self.situation.world.settings.alert.call_radius;
        let heeds_strangers = !self.profile.perception.hostile && call.threat_info.act != ENEMY;
        let heard = call.callers.iter().filter(|it| {
            it.position.distance(self.position) <= radius
                && match self.relation_to_faction(it.faction) {
                    Relation::Own | Relation::Friendly => true,
                    Relation::Neutral => heeds_strangers,
                    Relation::Enemy => false,
                }
        });
        let share = heard.map(|it| it.propagation).reduce(f32::max)?;
        let is_a_member = self
            .record
            .awareness()
            .is_some_and(|it| it.joined_alert == Some(call.threat_info.target));
        self.hearsay(ThreatInfo { threat: call.threat_info.threat * share, ..call.threat_info })
            .filter(|_| !is_a_member)
    }
}
