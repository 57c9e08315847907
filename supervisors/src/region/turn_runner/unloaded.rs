//! Moves unloaded people through their daily routines, and adjusts people to a change of world or
//! clock.
//!
//! An unloaded person runs no task. Its record says where the routine wants it, and its body makes
//! a coarse walk there.

use townsfolk_actors::{blackboard::Situation, npc::systems, routine::venue_exists};
use townsfolk_content::geometry;
use townsfolk_messages::{
    Cause,
    intent::{MoveEnd, Passage},
};
use townsfolk_world::bodies::{AreaSet, Bodies, MoveContext};
use townsfolk_world::nav::WAY_BACK;

use super::TurnRunner;
use crate::region::{Agent, AgentSlot, LifecycleState};

/// The body of a person who is inside a building is within this many metres of its door.
const MAX_DOOR_DISTANCE: f32 = 8.0;

/// A change of world concerns the people within this many metres. Their ground may have been there.
pub const CHANGE_REACH: f32 = WAY_BACK;

impl TurnRunner<'_> {
    /// Runs `work` on the region's bodies, with a test for which links this person may pass.
    fn with_body(
        &mut self,
        slot: &AgentSlot,
        work: impl FnOnce(&mut Bodies, &MoveContext, &dyn Fn(Passage) -> bool),
    ) {
        let identity = slot.agent.npc().and_then(|npc| npc.record.identity.as_deref());
        let situation =
            Situation::new(&self.static_data.world, &self.inputs.blackboard, self.inputs.now)
                .about(slot.id, identity);
        let context = self.move_context();
        work(&mut self.turn.bodies, &context, &|passage| situation.may_pass(passage));
    }

    /// Stops an unloaded person's walk, at the point that it has reached by now.
    pub fn stop_unloaded_walk(&mut self, slot: &AgentSlot) {
        if slot.lifecycle == LifecycleState::Dormant {
            self.with_body(slot, |bodies, context, may_pass| {
                bodies.stop_unloaded_walk(slot.id, context, may_pass)
            });
        }
    }

    /// Continues the routine of an unloaded person who is not walking. The person goes indoors if
    /// it is at its venue, and otherwise sets off for the venue if `may_set_off`.
    pub fn resume_unloaded_routine(&mut self, slot: &mut AgentSlot, may_set_off: bool) {
        let Agent::Npc(npc) = &mut slot.agent else { return };
        if npc.record.routine.is_none()
            || slot.lifecycle != LifecycleState::Dormant
            || !self.turn.bodies.is_unloaded_and_idle(slot.id)
        {
            return;
        }
        if let Some(destination) =
            systems::routine::unloaded_destination(&mut npc.record, self.turn)
                .filter(|_| may_set_off)
        {
            let speed = systems::routine::set_off_unloaded(&mut npc.record, destination, self.turn);
            self.with_body(slot, |bodies, context, may_pass| {
                bodies.start_unloaded_walk(slot.id, (destination, speed), context, may_pass)
            });
        }
        self.commit(slot);
    }

    /// Handles the end of an unloaded person's walk. If there was no route, or the venue has left
    /// the world meanwhile, the person picks another, as it would if it were loaded.
    pub fn end_unloaded_walk(&mut self, slot: &mut AgentSlot, end: MoveEnd) {
        let appointment = slot.agent.npc().and_then(|npc| npc.record.appointment());
        let is_venue_gone =
            appointment.is_some_and(|it| !venue_exists(&it.venue, &self.static_data.world));
        let has_failed = (is_venue_gone || matches!(end, MoveEnd::NoPath | MoveEnd::Barred))
            && self.turn.bodies.is_unloaded_and_idle(slot.id);
        if let Agent::Npc(npc) = &mut slot.agent
            && has_failed
            && npc.record.appointment().is_some()
        {
            systems::routine::try_next_venue(&mut npc.record, self.turn);
            self.commit(slot);
        }
        self.resume_unloaded_routine(slot, has_failed);
    }

    /// Whether an agent has a body within [`CHANGE_REACH`] of one of the changed `areas`.
    pub fn is_near_change(&self, slot: &AgentSlot, areas: &AreaSet) -> bool {
        let position = self.turn.bodies.pose(slot.id).map(|pose| pose.position.truncate());
        position.is_some_and(|it| areas.overlaps(geometry::bounds([it], CHANGE_REACH)))
    }

    /// After a change of world, teleports a person whose ground is gone to the nearest that is
    /// left. A person whose building has moved is put at its door.
    pub fn move_to_valid_ground(&mut self, slot: &mut AgentSlot) {
        self.begin_supervision(slot, Cause::default());
        let world = &self.static_data.world;
        let position = self.turn.bodies.pose(slot.id).map(|pose| pose.position);
        let inside = slot.agent.npc().and_then(|npc| npc.record.routine.as_ref()?.inside.as_ref());
        let door = inside.and_then(|name| Some(world.buildings.named(name)?.door));
        let ground = position.and_then(|position| {
            door.filter(|door| door.distance(position) > MAX_DOOR_DISTANCE)
                .or_else(|| world.nearest_ground_if_stranded(position))
        });
        if let (Agent::Npc(npc), Some(ground)) = (&mut slot.agent, ground)
            && npc.record.hosted_since().is_none()
        {
            let follow_up = systems::host_body::teleport(&mut npc.record, ground, None, self.turn);
            self.report.totals.rescues += 1;
            self.commit(slot);
            self.run_follow_up(slot, follow_up)
                .into_iter()
                .for_each(|reason| self.handle_failure(slot, reason));
            self.resume_unloaded_routine(slot, true);
        }
    }

    /// Makes a person look at its routine again if `is_urgent`, and otherwise only recomputes its
    /// alarm.
    pub fn reschedule_routine(&mut self, slot: &mut AgentSlot, is_urgent: bool) {
        self.begin_supervision(slot, Cause::default());
        if let Agent::Npc(npc) = &mut slot.agent
            && npc.record.routine.is_some()
        {
            let follow_up = systems::routine::replan_if_due(&mut npc.record, is_urgent, self.turn);
            self.commit(slot);
            self.run_follow_up(slot, follow_up)
                .into_iter()
                .for_each(|reason| self.handle_failure(slot, reason));
            self.report_retention(slot);
        }
    }
}
