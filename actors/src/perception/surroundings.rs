//! The questions that perception asks of the blackboard and the content together: faction
//! relations, lines of sight, visibility and trespass.

use glam::Vec3;
use townsfolk_content::Zone;
use townsfolk_messages::{
    Tag,
    identity::Identity,
    perception::{CrimeMemory, Relation},
};

use crate::{
    blackboard::{Blackboard, Situation},
    perception::SenseProfiles,
};

/// The tag of the name of a person's faction, if it has one.
pub fn faction_tag(identity: Option<&Identity>) -> Option<Tag> {
    identity?.faction.as_deref().map(Tag::new)
}

impl SenseProfiles {
    /// How the faction `own` regards `other`. The host's overrides come before the content's
    /// relations.
    pub fn relation(
        &self,
        own: Option<Tag>,
        other: Option<Tag>,
        blackboard: &Blackboard,
    ) -> Relation {
        match own.zip(other) {
            Some((own, other)) if own == other => Relation::Own,
            Some(pair) => *blackboard
                .relations
                .get(&pair)
                .or(self.relations.get(&pair))
                .unwrap_or(&Relation::Neutral),
            None => Relation::Neutral,
        }
    }
}

impl Situation<'_> {
    /// Whether no wall or closed door blocks a line of sight.
    pub fn is_line_clear(&self, line: [Vec3; 2]) -> bool {
        self.world.is_line_clear(line, &self.blackboard.doors)
    }

    /// Whether a remembered crime has been neither forgotten nor pardoned.
    pub fn recalls(&self, crime: &CrimeMemory) -> bool {
        self.time.saturating_sub(crime.time) as f32 <= self.world.settings.crime.forget_after * 60.0
            && !self.blackboard.is_pardoned(&crime.threat_info)
    }

    /// The factor on the sight range along a line: the lowest visibility of the zones that it
    /// crosses.
    pub(crate) fn visibility(&self, line: [Vec3; 2]) -> f32 {
        let zones =
            self.world.enclosures.zones_along(line).filter(|zone| self.meets(zone.when.as_ref()));
        zones.map(|zone| zone.visibility).fold(1.0, f32::min)
    }

    /// Whether it is twilight or night.
    pub fn is_dark(&self) -> bool {
        let [dawn, dusk] = self.world.settings.senses.daylight;
        dawn != dusk && !self.date().time_of_day.is_between(dawn, dusk)
    }

    /// The factor on the range from which someone at `position` is seen, by the time of day and the
    /// lit zones.
    pub(crate) fn light_at(&self, position: Vec3) -> f32 {
        const DAY: u32 = 24 * 3600;
        const TWILIGHT: f32 = 3600.0;
        let rules = &self.world.settings.senses;
        let [dawn, dusk] = rules.daylight;
        let time = self.date().time_of_day;
        let is_lit = |zone: &Zone| zone.lit && self.meets(zone.when.as_ref());
        if !self.is_dark() || self.world.enclosures.zones_along([position; 2]).any(is_lit) {
            return 1.0;
        }
        let after_dusk = (time.seconds() + DAY - dusk.seconds()) % DAY;
        let before_dawn = (dawn.seconds() + DAY - time.seconds()) % DAY;
        1.0 + (rules.darkness - 1.0) * (after_dusk.min(before_dawn) as f32 / TWILIGHT).min(1.0)
    }

    /// Whether the person has no right to be at `position`.
    pub(super) fn is_trespassing(&self, position: Vec3) -> bool {
        let is_closed =
            |zone: &Zone| self.meets(zone.when.as_ref()) && !self.meets(zone.access.as_ref());
        self.world.enclosures.access_rule_at(position).is_some_and(|rule| !self.satisfies(rule))
            || self.world.enclosures.zones_along([position; 2]).any(is_closed)
    }
}
