//! A region's tick, and its recovery from a panic of its own.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

use townsfolk_actors::{board::Situation, npc::Npc, turn::Occasion};
use townsfolk_messages::{
    AgentId, Tick,
    fault::{self, Phase},
    intent::Passage,
    mail::{Envelope, Mail},
    order::{Exit, Outcome},
};
use townsfolk_world::{
    bodies::{Moved, Review},
    nav::Router,
};

use super::{
    coordinator::coordinate,
    exchange::{Directive, Failure},
    residents::Residents,
    roster::Roster,
    turns::Turns,
};
use crate::{audit::Statement, desk::Round, mail::Inbox, region::senses::Happenings};

/// Messages ahead at which a recipient is fetched from memory, and at which its task is. A turn would wait
/// on those far longer than it runs.
const FETCH_AHEAD: [usize; 2] = [12, 6];
/// Turns whose mail is routed together.
const POSTED_TOGETHER: usize = 64;

/// What a tick has yet to get through. It is empty once the tick is over, so a worker's regions share
/// one; after a panic it shows what is still owed.
#[derive(Default)]
pub struct Agenda {
    pub directives: VecDeque<Directive>,
    pub inbox: Inbox,
    is_planned: bool,
    happenings: Happenings,
    moved: Moved,
    review_tiers: Option<Review>,
    fault: Option<Phase>,
}

pub struct RegionTick<'a> {
    pub agenda: &'a mut Agenda,
    pub residents: &'a mut Residents,
    pub router: &'a mut Router,
    pub turns: Turns<'a>,
}

impl RegionTick<'_> {
    pub fn run(&mut self) {
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.phases())) else { return };
        let reason = fault::describe(&*panic);
        let is_recovered = catch_unwind(AssertUnwindSafe(|| self.recover(&reason))).is_ok();
        if !is_recovered {
            // The next region on this worker must not inherit what is left.
            *self.agenda = Agenda::default();
        }
        self.turns.report.failure = Some(Failure { reason, is_recovered });
    }

    fn phases(&mut self) {
        self.phase("deliver", Self::deliver);
        self.phase("move", Self::move_bodies);
        self.phase("sense", Self::sense);
        self.phase("publish", Self::publish);
    }

    fn phase(&mut self, phase: &'static str, work: fn(&mut Self)) {
        let _span = tracing::debug_span!("phase", phase).entered();
        let began = self.turns.report.annal.is_some().then(Instant::now);
        work(self);
        if let Some((annal, began)) = self.turns.report.annal.as_mut().zip(began) {
            annal.spend(phase, began.elapsed());
        }
    }

    fn trip(&mut self, phase: Phase) {
        if self.agenda.fault.take_if(|fault| *fault == phase).is_some() {
            fault::inject();
        }
    }

    fn deliver(&mut self) {
        self.prepare();
        // An injected fault comes half-way, so that it leaves turns both committed and owed.
        self.deliver_mail(self.agenda.inbox.planned() / 2);
        self.trip(Phase::Deliver);
        self.deliver_mail(usize::MAX);
        self.residents.run_timers(&mut self.turns);
        self.residents.drop_the_released(&mut self.turns);
    }

    /// Follows the city's directives and orders the mail. It carries on where it left off.
    fn prepare(&mut self) {
        while let Some(directive) = self.agenda.directives.pop_front() {
            self.follow(directive);
        }
        self.residents.settle(&mut self.turns);
        if !std::mem::replace(&mut self.agenda.is_planned, true) {
            let Residents { roster, backlog, .. } = self.residents;
            let (settings, totals) =
                (&self.turns.round.stage.world.settings, &mut self.turns.report.totals);
            self.agenda.inbox.plan(
                roster.residents.len(),
                |id| roster.slot(id),
                backlog,
                settings,
                totals,
            );
            for envelope in self.agenda.inbox.superseded.drain(..) {
                self.turns.finish(&envelope, Exit::new(Outcome::Cancelled, "superseded"));
            }
        }
    }

    fn follow(&mut self, directive: Directive) {
        match directive {
            Directive::Admit(traveller) => self.residents.admit(*traveller, &mut self.turns),
            Directive::Despawn { agent, reason, cause } => {
                self.residents.remove(agent, reason, cause, &mut self.turns);
            }
            Directive::SetLoaded(is_loaded) => self.residents.set_loaded(is_loaded),
            Directive::Recycle { agent, reason } => {
                self.residents.recycle(agent, reason, &mut self.turns)
            }
            Directive::Pin(agent, is_pinned) => self.turns.turn.bodies.pin(agent, is_pinned),
            Directive::Rewind => self.keep_time(false),
            Directive::Skip { since, cause } => self.residents.skip(since, cause, &mut self.turns),
            Directive::Restage { is_ground_new } => {
                if is_ground_new {
                    self.residents
                        .roster
                        .residents
                        .iter_mut()
                        .for_each(|resident| self.turns.rescue(resident));
                    self.turns.turn.bodies.replan_all();
                }
                self.keep_time(true);
            }
            Directive::ReviewTiers(why) => {
                self.agenda.review_tiers = self.agenda.review_tiers.max(Some(why))
            }
            Directive::Reconsider(blocked) => {
                let (round, roster) = (self.turns.round, &self.residents.roster);
                let may_pass = |id, passage| may_pass(roster, round, id, passage);
                self.turns.turn.bodies.reconsider(
                    blocked,
                    &round.surroundings(self.turns.region),
                    &may_pass,
                );
            }
            Directive::Stimulus(stimulus) => self.agenda.happenings.stimuli.push(stimulus),
            Directive::Deed(deed) => self.agenda.happenings.deeds.push(deed),
            Directive::Call(summons, cause) => self.agenda.happenings.calls.push((summons, cause)),
            Directive::Coordinate(brief) => {
                coordinate(&brief, &self.residents.roster, &mut self.turns)
            }
            Directive::Arm { agent, site, times } => {
                if let Some(resident) = self.residents.roster.get_mut(agent) {
                    resident.troubles.get_or_insert_default().armed = Some((site, times));
                }
            }
            Directive::Convey(agent, carriage) => self.turns.turn.bodies.convey(
                agent,
                carriage,
                &self.turns.round.surroundings(self.turns.region),
            ),
            Directive::Sweep(outline, blow, cause) => self.turns.sweep(&outline, &blow, cause),
            Directive::Fault(phase) => self.agenda.fault = Some(phase),
        }
    }

    fn keep_time(&mut self, is_urgent: bool) {
        self.residents
            .roster
            .residents
            .iter_mut()
            .for_each(|resident| self.turns.keep_time(resident, is_urgent));
    }

    /// Delivers at least `enough` messages, if there are so many, and ends between recipients.
    fn deliver_mail(&mut self, enough: usize) {
        let (inbox, mut visiting) = (&mut self.agenda.inbox, None);
        for delivered in 0.. {
            if delivered >= enough && inbox.upcoming().next() != visiting {
                return;
            }
            if delivered % POSTED_TOGETHER == 0 {
                self.turns.post_mail();
            }
            let [later, sooner] = FETCH_AHEAD
                .map(|ahead| self.residents.roster.residents.get(inbox.fetch(ahead)? as usize));
            later.into_iter().for_each(townsfolk_world::packed::fetch);
            sooner.and_then(|it| it.agent.npc()).into_iter().for_each(Npc::warm);
            let Some((slot, envelope)) = inbox.next() else { return };
            let Some(resident) = self.residents.roster.residents.get_mut(slot as usize) else {
                self.turns.bury(envelope, None);
                continue;
            };
            if visiting.replace(slot) != Some(slot) {
                self.turns.turn.visit(resident.id, Occasion::Mail);
            }
            self.turns.deliver(resident, envelope);
        }
    }

    fn move_bodies(&mut self) {
        self.trip(Phase::Move);
        let turns = &mut self.turns;
        let around = turns.round.surroundings(turns.region);
        if let Some(danger) = turns.round.danger.as_ref().filter(|_| around.beat.is_at(around.now))
        {
            turns.report.marks = turns.turn.bodies.watch_roads(danger, &around);
        }
        let may_pass = |id, passage| may_pass(&self.residents.roster, turns.round, id, passage);
        turns.report.next_work =
            turns.turn.bodies.advance(&around, self.router, &may_pass, &mut self.agenda.moved);

        for (id, report, cause) in self.agenda.moved.reports.drain(..) {
            turns.send(Envelope { to: id, from: id, cause, mail: report.into() });
        }
        for (id, report, cause) in self.agenda.moved.flights.drain(..) {
            turns.send(Envelope { to: id, from: id, cause, mail: report.into() });
        }
        self.review_tiers();
    }

    fn review_tiers(&mut self) {
        let around = self.turns.round.surroundings(self.turns.region);
        let bodies = &mut self.turns.turn.bodies;
        let asked = self.agenda.review_tiers.take().filter(|_| !self.residents.is_unloaded);
        let own = bodies.is_over(around.allowance).then_some(Review::Contest);
        if let Some(why) = asked.or(own).or(bodies.owes_a_review().then_some(Review::Sequel)) {
            bodies.review_tiers(why, &around);
            self.turns.report.next_work = around.now + 1;
        }
    }

    fn sense(&mut self) {
        self.trip(Phase::Sense);
        super::senses::sense(
            std::mem::take(&mut self.agenda.happenings),
            &self.residents.roster,
            &mut self.turns,
        );
    }

    fn publish(&mut self) {
        self.trip(Phase::Publish);
        let (turns, residents) = (&mut self.turns, &mut *self.residents);
        turns.post_mail();
        let mut changed = std::mem::take(&mut turns.report.changed);
        changed.sort_unstable();
        changed.dedup();
        let present = changed.iter().filter_map(|&id| residents.roster.get(id));
        let state = |resident| {
            Statement::of_resident(resident, residents, turns.ledger, &turns.turn.bodies)
        };
        turns.report.statements = present.map(state).collect();
        self.agenda.moved.strays.append(&mut turns.report.relocations);
        residents.hand_off(&mut self.agenda.moved.strays, turns);
        let is_busy = !residents.leaving.is_empty() || !residents.backlog.is_empty();
        let soonest = if is_busy { turns.turn.now + 1 } else { Tick::NEVER };
        turns.report.next_work = turns
            .report
            .next_work
            .min(soonest)
            .min(turns.timers.next(turns.turn.now, turns.round.stage.world.beat(turns.region)));
        self.agenda.inbox.clear();
        self.agenda.is_planned = false;
    }

    /// Committed turns stand. Mail that was not reached gets what it is owed, and all restart.
    fn recover(&mut self, reason: &str) {
        self.turns.turn.abandon();
        self.turns.turn.log_backup = None;
        self.turns.report.annal.iter_mut().for_each(|annal| annal.turn = None);
        self.prepare();
        self.agenda.fault = None;
        while let Some((slot, envelope)) = self.agenda.inbox.next() {
            match (self.residents.roster.residents.get_mut(slot as usize), &envelope.mail) {
                // What the host does to a record or a body is not lost to a failure.
                (Some(resident), Mail::Host(direction)) if !direction.act.needs_mind() => {
                    self.turns.attend(resident, envelope.cause);
                    self.turns.direct(resident, envelope, direction);
                }
                (Some(resident), Mail::Alert(news)) => {
                    self.turns.file(resident, news);
                    self.turns.bury(envelope, Some(resident.life));
                }
                (Some(resident), _) => {
                    self.turns.attend(resident, envelope.cause);
                    self.turns.heed_revocation(resident, envelope);
                    self.turns.bury(envelope, Some(resident.life));
                }
                (None, _) => self.turns.bury(envelope, None),
            }
        }
        self.residents.restart_all(reason, &mut self.turns);
        self.residents.run_timers(&mut self.turns);
        self.residents.drop_the_released(&mut self.turns);
        self.agenda.moved.reports.clear();
        self.agenda.moved.flights.clear();
        let around = self.turns.round.surroundings(self.turns.region);
        self.turns.turn.bodies.review_placed(&around, &mut self.agenda.moved);
        self.review_tiers();
        self.sense();
        self.turns.report.next_work = self.turns.turn.now + 1;
        self.publish();
    }
}

fn may_pass(roster: &Roster, round: &Round, agent: AgentId, passage: Passage) -> bool {
    let identity =
        roster.get(agent).and_then(|resident| resident.agent.npc()?.record.identity.as_deref());
    Situation::new(&round.stage.world, &round.board, round.now)
        .about(agent, identity)
        .may_pass(passage)
}
