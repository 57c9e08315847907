//! Asks the host whether lines of sight are clear, in batches, and passes on what is seen along
//! those that are. Each request ends exactly once: with the host's answer, or at its deadline.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Cause, Tick,
    agent_command::AgentCommand,
    event::EventData,
    fault::Supervisor,
    id::HOST,
    order::{Exit, Outcome},
    perception::SightQuery,
    request::{self, Answer, Question, RequestId},
};

use super::supervision::Part;
use crate::city::context::{CityContext, CommandFailure};

/// The most lines in one request. The answer has one bit for each.
const BATCH_SIZE: usize = u32::BITS as usize;
/// The most requests that are open at once. Beyond that, the town tests the lines itself.
const MAX_OPEN: usize = 1024;

/// The sight-line requests that the host has yet to answer.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SightLineRequests {
    /// The serial number in the id of the last request.
    last_serial: u32,
    /// Each request, with its deadline and its queries.
    open: Vec<(RequestId, Tick, Vec<SightQuery>)>,
}

impl SightLineRequests {
    /// Ends the requests that are overdue, and opens requests for this tick's queries.
    pub fn ask_host(&mut self, context: &mut CityContext, queries: &[SightQuery]) {
        let now = context.now;
        for (request, _, batch) in self.open.extract_if(.., |&mut (_, deadline, _)| deadline <= now)
        {
            let exit = Exit::new(Outcome::Failed, "timed_out");
            context.outbox.announce(EventData::RequestEnded { request, exit });
            send_percepts(context, &batch, None);
        }
        let world = context.world();
        let deadline = now + world.clock.ticks(world.settings.senses.host_timeout).max(1);
        for batch in queries.chunks(BATCH_SIZE) {
            if self.open.len() >= MAX_OPEN {
                send_percepts(context, batch, None);
                continue;
            }
            self.last_serial = self.last_serial.wrapping_add(1);
            let id = request::id(HOST, self.last_serial);
            let lines = batch.iter().map(|query| query.line).collect();
            let request = Box::new(request::new(id, 1, deadline, Question::SightLines { lines }));
            self.open.push((id, deadline, batch.into()));
            context.outbox.announce(EventData::Requested { request, is_new: true });
        }
    }

    /// Takes the host's answer to a request, or its request for more time. Returns `Ok(false)` if
    /// the request is not open.
    pub fn take_answer(
        &mut self,
        context: &mut CityContext,
        reply: &AgentCommand,
        cause: Cause,
    ) -> Result<bool, CommandFailure> {
        let (AgentCommand::Answer { request, revision: 1, .. }
        | AgentCommand::ExtendRequest { request, .. }) = *reply
        else {
            return Ok(false);
        };
        let Some(index) = self.open.iter().position(|&(id, ..)| id == request) else {
            return Ok(false);
        };
        let clear_lines = match *reply {
            AgentCommand::ExtendRequest { seconds, .. } => {
                let (_, deadline, _) = &mut self.open[index];
                *deadline = context.now + context.world().clock.ticks(seconds).max(1);
                return Ok(true);
            }
            AgentCommand::Answer { answer: Answer::Clear(bits), .. } => Some(bits),
            AgentCommand::Answer { answer: Answer::Failed, .. } => None,
            _ => return Err(CommandFailure::WrongAnswer),
        };
        let (.., batch) = self.open.remove(index);
        let exit = Exit::new(Outcome::Succeeded, "answered");
        context.outbox.emit(None, cause, EventData::RequestEnded { request, exit });
        send_percepts(context, &batch, clear_lines);
        Ok(true)
    }
}

impl Part for SightLineRequests {
    const NAME: Supervisor = Supervisor::SightLines;

    /// There is nothing to rebuild. A request joins and leaves the list together with its event,
    /// and a perceiver whose percept was lost sees the same thing at its next look.
    fn restart(&mut self, _: &mut CityContext) {}
}

/// Mails each perceiver its percept, if its line is clear. `clear_lines` has one bit for each
/// query. Without it, the town tests the lines itself.
fn send_percepts(context: &mut CityContext, batch: &[SightQuery], clear_lines: Option<u32>) {
    for (index, query) in batch.iter().enumerate() {
        let is_clear = match clear_lines {
            Some(bits) => bits >> index & 1 == 1,
            None => !query.is_behind_vehicle && context.situation().is_line_clear(query.line),
        };
        if is_clear {
            context.send(query.perceiver, query.percept.clone(), query.cause);
        }
    }
}
