//! Carries the unloaded through their days, and everyone through time that is skipped.

use townsfolk_actors::board::Situation;
use townsfolk_messages::{
    Cause,
    claim::ClaimEnd,
    intent::{MoveEnd, Passage},
    order::{Exit, Outcome},
};
use townsfolk_world::bodies::{Bodies, Surroundings};

use super::{Agent, Life, Resident, Residents, turns::Turns};

/// Metres from a building's door within which those inside it stand.
const DOORSTEP: f32 = 8.0;

impl Turns<'_> {
    /// Does something to the body of the person in hand, who may pass only the links that it may.
    fn with_body(
        &mut self,
        resident: &Resident,
        work: impl FnOnce(&mut Bodies, &Surroundings, &dyn Fn(Passage) -> bool),
    ) {
        let identity = resident.agent.npc().and_then(|npc| npc.record.identity.as_deref());
        let situation = Situation::new(&self.round.stage.world, &self.round.board, self.round.now)
            .about(resident.id, identity);
        work(&mut self.turn.bodies, &self.round.surroundings(self.region), &|passage| {
            situation.may_pass(passage)
        });
    }

    /// Stops someone unloaded where it really is.
    pub fn break_journey(&mut self, resident: &Resident) {
        if resident.life == Life::Dormant {
            self.with_body(resident, |bodies, around, may_pass| {
                bodies.break_journey(resident.id, around, may_pass)
            });
        }
    }

    /// Has someone unloaded who is on no walk go in where it is due, or if it `may_set_off`, go there.
    pub fn carry_on(&mut self, resident: &mut Resident, may_set_off: bool) {
        let Agent::Npc(npc) = &mut resident.agent else { return };
        if npc.record.living.is_none()
            || resident.life != Life::Dormant
            || !self.turn.bodies.is_parked(resident.id)
        {
            return;
        }
        if let Some(destination) = npc.record.errand(self.turn).filter(|_| may_set_off) {
            npc.record.go_outside(self.turn);
            self.with_body(resident, |bodies, around, may_pass| {
                bodies.send_on(resident.id, destination, around, may_pass)
            });
        }
        self.commit(resident);
    }

    /// One that has found no way goes elsewhere, as it would if it were loaded.
    pub fn end_journey(&mut self, resident: &mut Resident, end: MoveEnd) {
        let has_failed = matches!(end, MoveEnd::NoPath | MoveEnd::Barred)
            && self.turn.bodies.is_parked(resident.id);
        if let Agent::Npc(npc) = &mut resident.agent
            && has_failed
            && npc.record.appointment().is_some()
        {
            npc.record.try_elsewhere(self.turn);
            self.commit(resident);
        }
        self.carry_on(resident, has_failed);
    }

    /// Puts someone whose ground has gone on the nearest that is left, and someone whose building has moved at its door.
    pub fn rescue(&mut self, resident: &mut Resident) {
        self.attend(resident, Cause::default());
        let (world, position) =
            (&self.round.stage.world, self.turn.bodies.pose(resident.id).map(|pose| pose.position));
        let inside =
            resident.agent.npc().and_then(|npc| npc.record.living.as_ref()?.inside.as_ref());
        let door = inside.and_then(|name| Some(world.buildings.named(name)?.door));
        let shore = position.and_then(|position| {
            door.filter(|door| door.distance(position) > DOORSTEP).or_else(|| world.shore(position))
        });
        if let (Agent::Npc(npc), Some(shore)) = (&mut resident.agent, shore)
            && npc.record.hosted().is_none()
        {
            let reaction = npc.record.teleport(shore, None, self.turn);
            self.report.totals.rescues += 1;
            self.commit(resident);
            self.react(resident, reaction)
                .into_iter()
                .for_each(|reason| self.fail(resident, reason));
            self.carry_on(resident, true);
        }
    }

    /// Has someone look at its routine, or only set its alarm afresh.
    pub fn keep_time(&mut self, resident: &mut Resident, is_urgent: bool) {
        self.attend(resident, Cause::default());
        if let Agent::Npc(npc) = &mut resident.agent
            && npc.record.living.is_some()
        {
            let reaction = npc.record.keep_time(is_urgent, self.turn);
            self.commit(resident);
            self.react(resident, reaction)
                .into_iter()
                .for_each(|reason| self.fail(resident, reason));
            self.note_hold(resident);
        }
    }
}

impl Residents {
    /// Ends what everyone was doing, and puts them where their days have taken them. Those whom the
    /// host or death has stay as they are.
    pub fn skip(&mut self, since: u64, cause: Cause, turns: &mut Turns) {
        let (world, exit) =
            (&turns.round.stage.world, Exit::new(Outcome::Cancelled, "time_skipped"));
        for resident in &mut self.roster.residents {
            let is_its_own = resident.agent.npc().is_some_and(|npc| {
                npc.record.is_its_own()
                    && (npc.record.berth().is_none() || npc.record.living.is_some())
            });
            if !is_its_own || !matches!(resident.life, Life::Running | Life::Dormant) {
                turns.keep_time(resident, true);
                continue;
            }
            turns.attend(resident, cause);
            turns.break_journey(resident);
            turns.put_to_rest(resident, &exit, ClaimEnd::TaskEnded);
            let (Agent::Npc(npc), Some(here)) = (
                &mut resident.agent,
                turns.turn.bodies.pose(resident.id).map(|pose| pose.position),
            ) else {
                continue;
            };
            let there = npc.record.skip(since, turns.turn);
            turns.commit(resident);
            turns.note_hold(resident);
            if there != here {
                turns.turn.bodies.teleport(
                    resident.id,
                    there,
                    None,
                    turns.turn.now,
                    world.clock.step(),
                );
            }
            // Anyone else starts in the region that it is handed to.
            if there == here || world.regions.leaves(turns.region, there).is_none() {
                self.unsettled.push(resident.id);
            }
        }
    }
}
