//! The outbox, through which the city's parts send events to the host and commands and mail to
//! the regions.

use townsfolk_messages::{
    AgentId, Cause, RegionId, Tick,
    event::{EventData, RawEvent},
    id::HOST,
    mail::{Envelope, Mail},
    reason::DespawnReason,
};

use super::event_log::EventLog;
use crate::{
    Totals,
    region::{RegionCommand, RegionInput},
};

/// The queues that the city writes to. Each keeps the order of writing.
pub struct Outbox<'a> {
    pub(in crate::city) now: Tick,
    /// The commands and mail that await each region, by region id.
    pub(in crate::city) inbound: &'a mut [RegionInput],
    pub(in crate::city) pending_despawns: &'a mut Vec<(AgentId, DespawnReason, Cause)>,
    pub totals: &'a mut Totals,
    pub log: &'a mut EventLog,
}

impl Outbox<'_> {
    /// Queues an event for the host.
    pub fn emit(&mut self, agent: Option<AgentId>, cause: Cause, data: EventData) {
        self.log.push(RawEvent { tick: self.now, agent, cause, data });
    }

    /// Queues an event that concerns no agent and has no cause.
    pub fn announce(&mut self, data: EventData) {
        self.emit(None, Cause::default(), data);
    }

    /// Queues a command, which the region carries out when it next runs.
    pub fn command(&mut self, region: RegionId, command: RegionCommand) {
        self.inbound[region.index()].commands.push(command);
    }

    /// Whether any command awaits the region.
    pub fn has_commands_for(&self, region: RegionId) -> bool {
        !self.inbound[region.index()].commands.is_empty()
    }

    /// Queues mail for an agent in `region`, behind the mail that is already on its way.
    pub fn post(&mut self, region: RegionId, to: AgentId, mail: impl Into<Mail>, cause: Cause) {
        self.totals.sent += 1;
        let envelope = Envelope { to, from: HOST, cause, mail: mail.into() };
        let batches = &mut self.inbound[region.index()].mail;
        match batches.last_mut() {
            Some(last) => last.push(envelope),
            None => batches.push(vec![envelope]),
        }
    }

    /// Has the city despawn an agent at the start of the next tick.
    pub fn despawn_next_tick(&mut self, agent: AgentId, reason: DespawnReason, cause: Cause) {
        self.pending_despawns.push((agent, reason, cause));
    }
}
