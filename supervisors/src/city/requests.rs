//! Carries out the host's commands. Each ends in exactly one result.

use actix::MailboxError;
use townsfolk_actors::directory::Source;
use townsfolk_messages::{
    AgentId, Cause, RegionId, Ticket,
    claim::Evict,
    event::What,
    fault::{Fault, FaultSite},
    id::HOST,
    intent::IntentRevision,
    interrupt::Stimulus,
    mail::{Envelope, Mail},
    order::{Cancel, Exit, Order, Outcome},
};

use super::{Purpose, Town};
use crate::{
    Instruction, Request, Target,
    region::{Directive, Dismissal},
};

/// Draws at an id before a second's fault is given up, in a town that has emptied.
const FAULT_DRAWS: usize = 10_000;

/// The agent that a command concerned, or why it failed.
type Done = Result<Option<AgentId>, &'static str>;

impl Town {
    pub(super) async fn take_requests(&mut self) -> Result<(), MailboxError> {
        for (Request { ticket, instruction }, place) in
            self.port.take_requests().into_iter().zip(1..)
        {
            self.state.last_ticket = ticket;
            let is_mail = instruction.is_mail();
            let done = match instruction {
                Instruction::Spawn(spawn) => {
                    let id = spawn.id;
                    let is_admitted = self.spawn_for_host(spawn, ticket.into()).await?;
                    is_admitted.then_some(Some(id)).ok_or("over_budget")
                }
                other => self.carry_out(other, ticket, place),
            };
            let exit = match done {
                // Its recipient's region gives the result.
                Ok(_) if is_mail => continue,
                Ok(_) => Exit::new(Outcome::Succeeded, "done"),
                Err(reason) => Exit::new(Outcome::Failed, reason),
            };
            self.tell_host(done.ok().flatten(), ticket.into(), What::Finished { ticket, exit });
        }
        Ok(())
    }

    /// `place` is the command's place among this tick's, which ranks intent revisions.
    fn carry_out(&mut self, instruction: Instruction, ticket: Ticket, place: u32) -> Done {
        let (cause, regions) = (Cause::from(ticket), &self.stage.world.regions);
        match instruction {
            Instruction::Spawn(_) => unreachable!("a spawn awaits its admission"),
            Instruction::Order(to, task) => {
                return self.mail(to, Order { ticket, task }.into(), cause);
            }
            Instruction::Cancel(to) => return self.mail(to, Cancel.into(), cause),
            Instruction::Note(to, note) => return self.mail(to, note.into(), cause),
            Instruction::Evict(place) => {
                return self.mail(Target::Place(place), Evict.into(), cause);
            }
            Instruction::Steer(to, intent) => {
                return self.mail(to, IntentRevision { revision: place, intent }.into(), cause);
            }
            Instruction::Despawn(target) => {
                let (agent, _) = self.find(target)?;
                self.despawn(agent, Dismissal::Host, cause);
                return Ok(Some(agent));
            }
            Instruction::Fault { target, site, times } => {
                return self.plant_fault(target, site, times, cause);
            }
            Instruction::Stimulus(stimulus) => {
                for region in regions.around(stimulus.position, stimulus.radius) {
                    self.state.direct(region, Directive::Stimulus(Stimulus { cause, ..stimulus }));
                }
            }
            Instruction::Observer(id, position) => {
                self.state
                    .streaming
                    .set_observer(id, position)
                    .then_some(())
                    .ok_or("too_many_observers")?;
            }
            Instruction::ForceRegion(at, is_loaded) => {
                self.state.streaming.force(regions.at(at), is_loaded)
            }
            Instruction::FaultRegion(at, phase) => {
                self.state.direct(regions.at(at), Directive::Fault(phase))
            }
            Instruction::SetPeople(count) => self.state.ambient_wanted = count,
            Instruction::SetFaults(rate) => self.state.faults_per_second = rate,
        }
        Ok(None)
    }

    fn find(&self, target: Target) -> Result<(AgentId, RegionId), &'static str> {
        let id = match target {
            Target::Agent(id) => id,
            Target::Place(place) => self.state.directory.owner(place),
        };
        Ok((id, self.state.directory.home(id).ok_or("gone")?))
    }

    fn mail(&mut self, target: Target, mail: Mail, cause: Cause) -> Done {
        let (to, home) = self.find(target)?;
        if matches!(mail, Mail::Npc(_)) && self.state.directory.source(to) == Some(Source::Place) {
            return Err("not_a_person");
        }
        self.state.post(home, Envelope { to, from: HOST, cause, mail });
        Ok(Some(to))
    }

    fn plant_fault(&mut self, target: Target, site: FaultSite, times: u32, cause: Cause) -> Done {
        let (agent, home) = self.find(target)?;
        if site == FaultSite::Now {
            (0..times).try_for_each(|_| self.mail(target, Mail::Fault(Fault), cause).map(drop))?;
        } else {
            self.state.direct(home, Directive::Arm { agent, site, times });
        }
        Ok(Some(agent))
    }

    /// Makes this tick's share of the agents that are to panic each second do so.
    pub(super) fn scatter_faults(&mut self) {
        let ticks_per_second = u64::from(self.stage.world.settings.time.ticks_per_second);
        let by = |tick: u64| tick * u64::from(self.state.faults_per_second) / ticks_per_second;
        let count = by(self.state.tick.0) - by(self.state.tick.0 - 1);
        let mut random = self.random(Purpose::Faults);
        for _ in 0..count {
            let mut draws =
                (0..FAULT_DRAWS).map(|_| self.state.directory.draw(random.bits() as u32));
            let is_awake = |&id: &AgentId| {
                self.state
                    .directory
                    .home(id)
                    .is_some_and(|home| self.state.streaming.is_loaded(home))
            };
            let Some(victim) = draws.find_map(|id| id.filter(is_awake)) else { return };
            let _ = self.mail(Target::Agent(victim), Mail::Fault(Fault), Cause::default());
        }
    }
}
