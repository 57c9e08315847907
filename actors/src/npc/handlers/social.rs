//! Handles notes, invitations, calls for volunteers from places, and answers about where others
//! are.

use actix::Handler;
use townsfolk_messages::{
    channel::{self, Channel, Origin},
    contact::{Invite, Located, Observed},
    ecology::{Call, Volunteer},
    id::HOST,
    impact::Footing,
    intent::Intent,
    note::Note,
    routine::Venue,
};

use crate::{
    npc::{EndReason, Npc},
    task::{Signal, build_task},
    turn::TurnContext,
};

/// Ticks within which a place invites the volunteers that it picks. Until then, they answer no
/// other call.
const VOLUNTEER_WAIT_TICKS: u64 = 4;

/// Whether a place may call the NPC away: it is running its default behaviour, every task of that
/// has time to spare, and the host does not need it where it is.
fn is_at_leisure(Npc { runner, record }: &Npc) -> bool {
    record.tasks.primary_origin() == Some(Origin::Default)
        && (!record.is_retained() || record.appointment().is_some() && record.is_autonomous())
        && runner.primary_tasks().all(|task| task.task().is_at_leisure())
}

/// The place whose call the NPC awaits in a task that no invitation may replace, such as an order.
fn ordered_to_await(npc: &Npc) -> Option<&str> {
    npc.runner.primary_tasks().last()?.task().awaited_place().filter(|_| !is_at_leisure(npc))
}

/// Whether the NPC accepts an invitation to a task that would run with this origin.
fn accepts_invitation(npc: &Npc, origin: Origin) -> bool {
    let record = &npc.record;
    match origin {
        Origin::Scenario => is_at_leisure(npc),
        Origin::Physical => {
            record.vitals.footing == Footing::Down
                && !matches!(record.motion.current().intent, Intent::Borne { .. })
        }
        _ => {
            record.tasks.primary_origin().is_some_and(|running| running < origin)
                && !record.is_uninterruptible()
                && !record.is_incapacitated()
                && record.lease().is_none()
                && !record.is_player()
        }
    }
}

impl Handler<Note> for Npc {
    type Result = ();

    #[inline]
    fn handle(&mut self, note: Note, turn: &mut TurnContext) {
        let from = (turn.sender != HOST).then_some(turn.sender);
        self.runner.offer_signal(None, || Signal::Note(note, from), &mut self.record, turn);
    }
}

impl Handler<Call> for Npc {
    type Result = ();

    /// Volunteers for the place if the NPC is free to go, and gives its distance in decimetres.
    fn handle(&mut self, Call(place): Call, turn: &mut TurnContext) {
        let has_volunteered =
            self.runner.interrupts().is_some_and(|state| state.volunteered_until > turn.now);
        let may_come = !self.record.is_uninterruptible()
            || self.record.appointment().is_some_and(|it| it.venue == Venue::Place(place));
        let name = &turn.static_data.world.places.get(place).name;
        if !has_volunteered
            && (may_come && is_at_leisure(self) || ordered_to_await(self) == Some(name))
            && self.record.situation(turn).may_use(place)
        {
            self.runner.interrupts_mut().volunteered_until = turn.now + VOLUNTEER_WAIT_TICKS;
            let position = turn.static_data.world.places.get(place).position;
            let metres = turn.position().distance(position);
            turn.send(turn.sender, Volunteer((metres * 10.0) as u16));
        }
    }
}

impl Handler<Invite> for Npc {
    type Result = ();

    fn handle(&mut self, Invite { task, origin }: Invite, turn: &mut TurnContext) {
        if origin == Origin::Scenario
            && ordered_to_await(self)
                .is_some_and(|it| task.parameters().get("place") == Some(&it.into()))
        {
            let signal = || Signal::Invited(task.clone());
            self.runner.offer_signal(Some(Channel::Primary), signal, &mut self.record, turn);
            return;
        }
        let task = build_task(&turn.static_data, &task);
        let origin = if task.task().is_physical() { Origin::Physical } else { origin };
        if accepts_invitation(self, origin) {
            let rank = channel::rank(origin, 0);
            let exit = EndReason::Invited.interrupted_by(task.task().name());
            self.runner.interrupt_primary(rank, exit, &mut self.record, turn);
            self.runner.start_task(Channel::Primary, task, rank.into(), &mut self.record, turn);
        }
    }
}

impl Handler<Located> for Npc {
    type Result = ();

    /// The answer does not say which task asked, so it is offered to every channel.
    fn handle(&mut self, Located(sighting): Located, turn: &mut TurnContext) {
        if sighting.is_some_and(|it| it.is_dead) {
            self.record.edit_perception(turn).note_body(turn.sender);
        }
        let signal = Signal::Located(turn.sender, sighting);
        for channel in Channel::ALL {
            self.runner.offer_signal(Some(channel), || signal.clone(), &mut self.record, turn);
        }
    }
}

impl Handler<Observed> for Npc {
    type Result = ();

    fn handle(&mut self, Observed(observation): Observed, turn: &mut TurnContext) {
        let signal = Signal::Observed(turn.sender, observation);
        for channel in Channel::ALL {
            self.runner.offer_signal(Some(channel), || signal.clone(), &mut self.record, turn);
        }
    }
}
