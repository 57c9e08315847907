//! Contains panics. All of a vehicle's code runs under [`supervise`], in a step and between steps.

use std::panic::{AssertUnwindSafe, catch_unwind};

use townsfolk_messages::{claim::ClaimEnd, fault};

use crate::{
    events::TrafficEvent,
    junctions::{Answer, Decision},
    outbox::Outbox,
    shared::Surroundings,
    vehicle::{VehicleBody, VehicleStep},
};

/// Runs `work`, and returns the message of its panic if it has one.
#[inline(always)]
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| fault::describe(&*panic))
}

/// Runs `work` on a vehicle. If it panics, the vehicle is restarted and `None` is returned. `mail`
/// is an outbox, or something that has one.
#[inline(always)]
pub fn supervise<M: AsMut<Outbox>, T>(
    body: &mut VehicleBody,
    around: &Surroundings,
    mail: &mut M,
    work: impl FnOnce(&mut VehicleBody, &mut M) -> T,
) -> Option<T> {
    contain(|| work(body, mail)).map_err(|reason| restart(body, reason, around, mail.as_mut())).ok()
}

/// Like [`supervise`], for work whose result is needed: it is tried again on the restarted vehicle.
/// A second panic is left to the caller's own supervisor.
#[inline(always)]
pub fn supervise_and_retry<T>(
    body: &mut VehicleBody,
    around: &Surroundings,
    outbox: &mut Outbox,
    mut work: impl FnMut(&mut VehicleBody) -> T,
) -> T {
    supervise(body, around, outbox, |body, _| work(body)).unwrap_or_else(|| work(body))
}

#[cold]
fn restart(body: &mut VehicleBody, reason: String, around: &Surroundings, outbox: &mut Outbox) {
    body.restart(around.now, &mut outbox.releases);
    body.wake(around.now + 1, around.step);
    outbox.events.push((body.record.id, body.record.cause, TrafficEvent::Failed(reason)));
}

/// Gives a junction's answer to a vehicle. If the vehicle fails to take a grant, the grant ends.
pub fn deliver(
    Decision { claim, answer, .. }: Decision,
    body: &mut VehicleBody,
    around: &Surroundings,
    outbox: &mut Outbox,
) {
    let is_grant = matches!(answer, Answer::Grant(_));
    let taken = supervise(body, around, outbox, |body, outbox| {
        body.take_answer(&claim, answer, around.edges, around.now, &mut outbox.releases)
    });
    if is_grant && taken.is_none() {
        outbox.releases.push(claim.release(ClaimEnd::HolderFailed));
    }
}

impl AsMut<Outbox> for Outbox {
    fn as_mut(&mut self) -> &mut Outbox {
        self
    }
}

impl AsMut<Outbox> for VehicleStep<'_> {
    fn as_mut(&mut self) -> &mut Outbox {
        self.outbox
    }
}
