//! The city's actix actor. It serves the host's calls one at a time, and in background mode it
//! starts each tick when the wall clock says that the tick is due.

mod pace;

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Instant,
};

use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, System,
    WrapFuture,
};
use crossbeam_channel::Sender;
use pace::{Due, Pace};
use townsfolk_messages::event::EventData;

use super::{parts::recording::ReplayWriterFactory, tick::Simulation};
use crate::{
    HostChannel, ServiceError,
    event_queue::EventTap,
    host_channel::QueuePosition,
    save::{Snapshot, StateHashes},
};

/// The root supervisor. A panic that reaches it stops the service.
pub struct City {
    /// `None` while a call or a tick has borrowed the simulation, and after a fatal failure.
    simulation: Option<Box<Simulation>>,
    host_channel: Arc<HostChannel>,
    system: System,
    /// `Some` while the town runs by itself, in background mode.
    pace: Option<Pace>,
}

/// The channel on which the host's thread waits for the answer to a call.
pub type Reply<T> = Sender<Result<T, ServiceError>>;

/// A call from the host's thread. The city serves it between ticks.
pub enum CityCall {
    /// Runs this many ticks, and publishes a frame after the last.
    Step(u64, Reply<()>),
    /// Takes a snapshot, with the queued commands up to the position and the tap's unread events.
    Snapshot(QueuePosition, EventTap, Reply<Snapshot>),
    /// Hashes the whole state.
    Hash(Reply<u64>),
    /// Hashes the whole state, and each agent by itself.
    StateHashes(Reply<StateHashes>),
    BeginRecording(ReplayWriterFactory, Reply<()>),
    EndRecording(Reply<()>),
    /// Audits everything, and answers with the new violations and the number of grants held.
    Audit(Reply<(Vec<String>, u64)>),
    /// Starts ticking by the wall clock.
    Resume,
    /// Ends the actor, and with it the service's threads.
    Stop,
}

impl Message for CityCall {
    type Result = ();
}

/// The city sends this to itself in background mode, to see whether a tick is due.
struct PaceCheck;

impl Message for PaceCheck {
    type Result = ();
}

impl City {
    pub fn new(simulation: Simulation) -> Self {
        Self {
            host_channel: simulation.host_channel().clone(),
            simulation: Some(Box::new(simulation)),
            system: System::current(),
            pace: None,
        }
    }

    /// Runs `work` to its end before the actor reads another message. If the work fails with
    /// [`ServiceError::Stopped`], the service stops.
    fn run_exclusively<T: 'static>(
        &mut self,
        context: &mut Context<Self>,
        reply: Option<Reply<T>>,
        work: impl AsyncFnOnce(&mut Simulation) -> Result<T, ServiceError> + 'static,
    ) {
        let Some(mut simulation) = self.simulation.take() else { return };
        let work = async move { (work(&mut simulation).await, simulation) };
        context.wait(work.into_actor(self).map(|(result, simulation), city, context| {
            if let Err(ServiceError::Stopped(reason)) = &result {
                tracing::error!(reason, "the service has stopped");
                let _ = city.host_channel.failure.set(reason.clone());
                context.stop();
            } else {
                city.simulation = Some(simulation);
            }
            reply.map(|reply| reply.send(result));
        }));
    }
}

impl Actor for City {
    type Context = Context<Self>;
}

/// However the city ends, even by a panic, the threads end with it and the host can tell.
impl Drop for City {
    fn drop(&mut self) {
        if self.simulation.is_none() {
            let _ = self.host_channel.failure.set("the city supervisor panicked".into());
        }
        self.host_channel.running_tick.store(0, Relaxed);
        self.system.stop();
    }
}

impl Handler<CityCall> for City {
    type Result = ();

    fn handle(&mut self, call: CityCall, context: &mut Context<Self>) {
        match call {
            CityCall::Step(ticks, reply) => {
                self.run_exclusively(context, Some(reply), async move |simulation| {
                    for left in (0..ticks).rev() {
                        simulation.tick(left == 0).await?;
                    }
                    Ok(())
                })
            }
            CityCall::Snapshot(until, unread, reply) => {
                self.run_exclusively(context, Some(reply), async move |simulation| {
                    simulation.snapshot(until, unread.into_lossless_events()).await
                })
            }
            CityCall::Hash(reply) => self.run_exclusively(context, Some(reply), Simulation::hash),
            CityCall::StateHashes(reply) => {
                self.run_exclusively(context, Some(reply), Simulation::state_hashes)
            }
            CityCall::BeginRecording(open, reply) => {
                self.run_exclusively(context, Some(reply), async |simulation| {
                    simulation.begin_recording(open).await
                })
            }
            CityCall::EndRecording(reply) => {
                self.run_exclusively(context, Some(reply), Simulation::end_recording)
            }
            CityCall::Audit(reply) => {
                self.run_exclusively(context, Some(reply), async |simulation| {
                    simulation.audit().await.inspect(|_| simulation.flush_events())
                })
            }
            CityCall::Resume if self.pace.is_some() => {}
            CityCall::Resume => {
                self.pace = Some(Pace::new(Instant::now()));
                context.address().do_send(PaceCheck);
            }
            CityCall::Stop => context.stop(),
        }
    }
}

impl Handler<PaceCheck> for City {
    type Result = ();

    fn handle(&mut self, _: PaceCheck, context: &mut Context<Self>) {
        self.pace = self.pace.take().filter(|_| self.host_channel.is_running());
        let (Some(pace), Some(simulation)) = (&mut self.pace, &mut self.simulation) else {
            return self.host_channel.is_behind.store(false, Relaxed);
        };
        let due = pace.next(Instant::now(), simulation.tick_period());
        let was_behind = self.host_channel.is_behind.swap(pace.is_behind(), Relaxed);
        if pace.is_behind() && !was_behind {
            tracing::warn!("ticks take too long, so the town runs slower than asked");
            simulation.announce(EventData::FellBehind);
        }
        match due {
            // The timer may fire while a call has borrowed the simulation. So it only sends a
            // message, which waits in the mailbox until the call has ended.
            Due::In(wait) => {
                context.run_later(wait, |_, context| context.address().do_send(PaceCheck));
            }
            Due::Now => {
                self.run_exclusively(context, None, async |simulation| simulation.tick(true).await);
                // The next check queues behind the host's calls, so that they get their turn.
                context.address().do_send(PaceCheck);
            }
        }
    }
}
