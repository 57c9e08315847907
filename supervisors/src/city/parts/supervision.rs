//! Contains a panic to the part of the city in which it happened: one-for-one supervision, as in
//! Erlang's OTP.
//!
//! Nothing is rolled back, so no state is copied while all goes well. What a part had written to
//! the outbox and the shared tables stands. The part then rebuilds whatever it derives from durable
//! state, and the tick goes on with its next step.

use std::{
    any::Any,
    future::poll_fn,
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    task::Poll,
};

use actix::MailboxError;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    event::EventData,
    fault::{self, Supervisor},
};

use crate::city::context::{CityContext, CommandFailure};

/// A part of the city that can be restarted.
pub trait Part {
    /// The name by which events and the `fault_supervisor` command refer to the part.
    const NAME: Supervisor;

    /// Makes the part consistent again after a panic that may have come at any point in its work.
    /// A panic in here stops the service.
    fn restart(&mut self, context: &mut CityContext);
}

/// A part under supervision. Anyone may read it, but it can be changed only inside one of the `run`
/// methods, which restart it if it panics.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Supervised<P>(P);

impl<P> Deref for Supervised<P> {
    type Target = P;

    fn deref(&self) -> &P {
        &self.0
    }
}

impl<P: Part> Supervised<P> {
    pub fn new(part: P) -> Self {
        Self(part)
    }

    /// Runs `work` on the part. If it panics, this restarts the part and returns `None`.
    pub fn run<'a, T>(
        &mut self,
        context: &mut CityContext<'a>,
        work: impl FnOnce(&mut P, &mut CityContext<'a>) -> T,
    ) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut self.0, context)));
        result.map_err(|panic| self.restart(context, &*panic)).ok()
    }

    /// Like [`run`](Self::run), for work that waits for the population supervisor.
    pub async fn run_async<'a, T>(
        &mut self,
        context: &mut CityContext<'a>,
        work: impl AsyncFnOnce(&mut P, &mut CityContext<'a>) -> Result<T, MailboxError>,
    ) -> Result<Option<T>, MailboxError> {
        match catch_unwind_async(work(&mut self.0, context)).await {
            Ok(result) => result.map(Some),
            Err(panic) => {
                self.restart(context, &*panic);
                Ok(None)
            }
        }
    }

    /// Runs a command of the host's that can fail only by a panic.
    pub fn run_command<'a>(
        &mut self,
        context: &mut CityContext<'a>,
        work: impl FnOnce(&mut P, &mut CityContext<'a>),
    ) -> Result<(), CommandFailure> {
        self.run(context, work).ok_or(CommandFailure::PartFailed)
    }

    /// Runs a command of the host's that the part may refuse. A panic fails the command too.
    pub fn try_run<'a, T>(
        &mut self,
        context: &mut CityContext<'a>,
        work: impl FnOnce(&mut P, &mut CityContext<'a>) -> Result<T, CommandFailure>,
    ) -> Result<T, CommandFailure> {
        self.run(context, work).unwrap_or(Err(CommandFailure::PartFailed))
    }

    /// Makes the part panic, and so restart.
    pub fn inject_fault(&mut self, context: &mut CityContext) {
        self.run(context, |_, _| fault::inject());
    }

    #[cold]
    fn restart(&mut self, context: &mut CityContext, panic: &(dyn Any + Send)) {
        let reason = fault::describe(panic);
        tracing::warn!(part = ?P::NAME, reason, "a part of the city failed, and was restarted");
        self.0.restart(context);
        context.outbox.announce(EventData::PartRestarted { part: P::NAME, reason });
    }

    /// Gives access to the part for work from which it could not be restarted. A panic in that
    /// work stops the service.
    pub fn unsupervised(&mut self) -> &mut P {
        &mut self.0
    }
}

/// Awaits `future`, and catches a panic in any of its polls.
async fn catch_unwind_async<T>(future: impl Future<Output = T>) -> std::thread::Result<T> {
    let mut future = pin!(future);
    poll_fn(|waker| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(waker))) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    })
    .await
}
