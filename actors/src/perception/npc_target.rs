//! Decides whether an NPC can be noticed by others, and describes it as a perception target.

use townsfolk_messages::{AgentId, perception::FactionMember};
use townsfolk_world::{
    bodies::{Pose, Presence},
    lod::tier::Tier,
};

use super::{PerceptionTarget, SenseProfiles, faction_tag};
use crate::npc::NpcRecord;

impl PerceptionTarget {
    /// Describes a person as a target. Returns `None` for one who is indoors, unloaded, or defeated
    /// but conscious, because nobody takes notice of such a person.
    pub fn of(
        agent: AgentId,
        record: &NpcRecord,
        pose: &Pose,
        profiles: &SenseProfiles,
    ) -> Option<Self> {
        let identity = record.identity.as_deref();
        (pose.tier != Tier::Unloaded
            && record.presence() != Presence::Indoors
            && (record.is_a_body() || !record.is_defeated()))
        .then(|| Self {
            member: FactionMember { agent, faction: faction_tag(identity) },
            pose: *pose,
            concealment: record.concealment(),
            identity: record.identity.clone(),
            is_a_body: record.is_a_body(),
            is_armed: record.vitals.is_armed,
            has_surrendered: record.has_hands_up(),
            last_assault: record.perception.as_ref().and_then(|it| it.last_assault),
            keeps_order: profiles.of(identity).perception.keeps_order,
        })
    }
}
