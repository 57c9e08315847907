//! Starts the physical reaction to a blow, whether from an attack, a vehicle, a blast or the host.

use actix::Handler;
use glam::Vec3;
use townsfolk_messages::{
    Tag,
    channel::{self, Channel, Origin},
    impact::{Blow, Footing, Impact},
    interrupt::Interrupt,
    vehicle::Jolt,
};
use townsfolk_world::bodies::Presence;

use super::responses;
use crate::{
    npc::{EndReason, Npc, systems::health},
    task::{Signal, build_task},
    turn::TurnContext,
};

/// Metres back along a blow's direction at which the victim assumes the attacker to be.
const ASSUMED_ATTACKER_DISTANCE: f32 = 2.0;

/// The seconds that a vehicle takes to pass over someone.
const ONE_COLLISION: f32 = 4.0;

/// A body that is slower than this, in metres a second, lies still or crawls.
const LYING_STILL: f32 = 0.5;

impl Handler<Blow> for Npc {
    type Result = ();

    /// Takes the blow of a vehicle that runs the NPC over. A vehicle overlaps its victim for
    /// several ticks, so an NPC that is already reacting is struck again only once it lies still.
    fn handle(&mut self, blow: Blow, turn: &mut TurnContext) {
        let lies_still = self.record.vitals.footing == Footing::Down
            && turn.pose().velocity.length() < LYING_STILL
            && self.runner.interrupts().is_none_or(|it| it.run_over_until <= turn.now);
        if (lies_still || !self.record.is_incapacitated()) && self.record.vehicle_seat().is_none() {
            self.runner.interrupts_mut().run_over_until = turn.tick_after(ONE_COLLISION);
            take_blow(self, &blow, turn);
        }
    }
}

impl Handler<Jolt> for Npc {
    type Result = ();

    fn handle(&mut self, Jolt(blow): Jolt, turn: &mut TurnContext) {
        // A reload may have removed the weapon while the mail was on its way.
        if turn.static_data.world.settings.weapon.contains_key(&blow.weapon)
            && !self.record.vitals.is_dead()
        {
            take_blow(self, &blow, turn);
        }
    }
}

/// Applies a blow's damage, and reacts to it.
pub(super) fn take_blow(npc: &mut Npc, blow: &Blow, turn: &mut TurnContext) {
    let impact = health::apply_blow(&mut npc.record, blow, turn);
    react_to_impact(npc, impact, turn);
}

/// Takes a blow if the stimulus has a blast, and the NPC is within it and not behind a wall. The
/// push falls off linearly with distance, and the damage as the square of that. Players are left to
/// the host.
pub(super) fn take_blast(npc: &mut Npc, interrupt: &Interrupt, turn: &mut TurnContext) {
    let Some((weapon, radius)) = turn.static_data.blast(interrupt.kind) else { return };
    let offset = turn.position() - interrupt.position;
    let nearness = 1.0 - offset.length() / radius;
    let ground = &turn.static_data.world.ground;
    let at_chest = |point: Vec3| point + Vec3::Z * health::CHEST_HEIGHT;
    if nearness <= 0.0
        || npc.record.is_player()
        || npc.record.presence() == Presence::Indoors
        || npc.record.vitals.is_dead()
        || !ground.is_line_clear(at_chest(interrupt.position), at_chest(turn.position()))
    {
        return;
    }
    let force = [nearness, nearness * nearness];
    take_blow(npc, &Blow { force, ..Blow::plain(weapon.to_owned(), offset) }, turn);
}

/// Offers an impact to the running tasks, so that a reaction under way can absorb it. If none takes
/// it, the weapon's reaction begins. The NPC then responds to the weapon's stimulus, if it has one.
pub(super) fn react_to_impact(npc: &mut Npc, impact: Impact, turn: &mut TurnContext) {
    let Npc { runner, record } = npc;
    let static_data = turn.static_data.clone();
    let settings = &static_data.world.settings;
    let source = turn.position() - impact.direction * ASSUMED_ATTACKER_DISTANCE;
    let weapon = &settings.weapon[&impact.weapon];
    let reaction = weapon.reaction.as_ref().unwrap_or(&settings.health.reaction);
    let is_fatal = impact.is_fatal;
    let reason = if is_fatal { EndReason::Died } else { EndReason::Impact };
    let exit = reason.interrupted_by(&impact.weapon);
    runner.interrupts_mut().impact = Some(impact);
    // A weapon's own reaction always begins, unless it is the one that is running.
    let may_be_absorbed = weapon.reaction.is_none() || record.tasks.is_running(reaction.name());
    // A vehicle seat holds up an NPC whom the blow would only knock off balance.
    let is_held_up = weapon.reaction.is_none() && !is_fatal && record.vehicle_seat().is_some();
    let is_absorbed = is_held_up
        || may_be_absorbed
            && runner.offer_signal(Some(Channel::Primary), || Signal::Hit, record, turn);
    if !is_absorbed {
        let rank = channel::rank(Origin::Physical, 0);
        runner.interrupt_primary(rank, exit, record, turn);
        let task = build_task(&static_data, reaction);
        runner.start_task(Channel::Primary, task, rank.into(), record, turn);
    }
    runner.interrupts_mut().impact = None;
    // Someone who has picked a fight expects blows.
    let has_picked_a_fight = record.awareness().is_some_and(|it| it.marked_by.is_some());
    if let Some(kind) = weapon.stimulus.as_ref().map(|name| &settings.stimulus[name])
        && !has_picked_a_fight
    {
        let interrupt = Interrupt::new(Tag::new(&kind.tag), source, kind.strength);
        responses::respond_to(npc, interrupt, turn);
    }
}
