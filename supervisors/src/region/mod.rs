//! The region supervisor: an actix actor that hosts the agents of one square of the world.

mod annals;
mod coordinator;
mod directions;
mod dormant;
mod exchange;
mod lifecycle;
mod residents;
mod roadside;
mod roster;
mod senses;
mod tick;
mod timers;
mod turns;
mod watchlist;

use std::{cell::RefCell, rc::Rc, sync::Arc};

use actix::{Actor, Context, Handler, Message, MessageResult};
use serde::{Deserialize, Serialize};
use tick::RegionTick;
use timers::Timers;
use townsfolk_actors::turn::Turn;
use townsfolk_messages::{AgentId, RegionId};
use townsfolk_world::bodies::{Bodies, Fringe};
use turns::Turns;

use crate::{
    audit::Statement,
    crew::{Desk, Round},
    ledger::Ledger,
    publication::RegionView,
    region::watchlist::Watchlist,
    save::codec::{self, Part},
};

pub use coordinator::Brief;
pub use exchange::{Directive, Dismissal, Inbound, Report};
pub use residents::Residents;
pub use roster::{Agent, Life, Resident, Traveller};
pub use tick::Agenda;
pub use watchlist::Outlook;

pub struct Region {
    id: RegionId,
    residents: Residents,
    ledger: Ledger,
    timers: Timers,
    turn: Turn,
    watchlist: Watchlist,

    view: RegionView,
    desk: Rc<RefCell<Desk>>,
}

/// All of a region that is state. The rest is rebuilt from it.
#[derive(Default, Serialize, Deserialize)]
pub struct RegionState(pub Residents, pub Ledger, pub Bodies);

impl Region {
    pub fn new(id: RegionId, state: RegionState, mut turn: Turn, desk: Rc<RefCell<Desk>>) -> Self {
        let RegionState(mut residents, ledger, bodies) = state;
        let mut timers = Timers::default();
        turn.bodies = bodies;
        turn.bodies.reindex(turn.stage.world.regions.bounds(id));
        residents.roster.reindex();
        residents.roster.residents.iter().for_each(|resident| timers.watch(resident));
        let watchlist = Watchlist::of(&residents.roster, &turn.stage);
        Self { id, residents, ledger, timers, turn, watchlist, view: RegionView::default(), desk }
    }

    fn outlook(&self) -> Outlook {
        self.watchlist.outlook(&self.residents, &self.turn.bodies, &self.turn.stage)
    }

    fn refresh_view(&mut self) -> RegionView {
        let roster = &self.residents.roster;
        self.view.refresh(&mut self.turn.bodies, |id| roster.get(id)?.agent.npc());
        self.view.clone()
    }
}

impl Actor for Region {
    type Context = Context<Self>;
}

/// Runs one tick. For a region with nothing due, that changes no state.
pub struct Step(pub Arc<Round>, pub Inbound);

impl Message for Step {
    type Result = Report;
}

impl Handler<Step> for Region {
    type Result = MessageResult<Step>;

    fn handle(&mut self, Step(round, inbound): Step, _: &mut Context<Self>) -> Self::Result {
        let _span =
            tracing::debug_span!(parent: &round.span, "region", region = self.id.0).entered();
        if !Arc::ptr_eq(&self.turn.stage, &round.stage) {
            self.turn.stage = round.stage.clone();
            self.watchlist = Watchlist::of(&self.residents.roster, &round.stage);
        }
        let mut report =
            Report { annal: round.watch.is_chronicled().then(Box::default), ..Report::default() };
        let desk = self.desk.clone();
        let Desk { post, router, agenda } = &mut *desk.borrow_mut();
        agenda.directives = inbound.directives.into();
        agenda.inbox.fill(inbound.lanes, post);
        self.turn.open_tick(
            round.now,
            round.directory.clone(),
            round.board.clone(),
            round.fringes.clone(),
            round.figures.clone(),
            round.fleet.clone(),
        );
        let Self { id, residents, ledger, timers, turn, watchlist, .. } = self;
        let turns = Turns {
            region: *id,
            round: &round,
            turn,
            timers,
            watchlist,
            ledger,
            post,
            report: &mut report,
        };
        RegionTick { agenda, residents, router, turns }.run();
        self.turn.close_tick();
        (report.census, report.fringe) = (self.turn.bodies.census(), self.turn.bodies.fringe());
        (report.wishes, report.outlook) = (self.turn.bodies.wishes(), self.outlook());
        report.view = round.is_published.then(|| self.refresh_view());
        MessageResult(report)
    }
}

/// Asks for the region's view, its count of bodies by tier, its fringe and its outlook, between ticks.
pub struct Survey;

impl Message for Survey {
    type Result = (RegionView, ([u32; 4], [u32; 2]), (Option<Fringe>, Outlook));
}

impl Handler<Survey> for Region {
    type Result = MessageResult<Survey>;

    fn handle(&mut self, _: Survey, _: &mut Context<Self>) -> Self::Result {
        MessageResult((
            self.refresh_view(),
            (self.turn.bodies.census(), self.turn.bodies.wishes()),
            (self.turn.bodies.fringe(), self.outlook()),
        ))
    }
}

/// Asks for the region's state, encoded as a [`RegionState`], or only for its hash.
pub struct Save {
    pub is_kept: bool,
}

impl Message for Save {
    type Result = Result<Part, String>;
}

impl Handler<Save> for Region {
    type Result = Result<Part, String>;

    fn handle(&mut self, Save { is_kept }: Save, _: &mut Context<Self>) -> Self::Result {
        codec::part(&(&self.residents, &self.ledger, &self.turn.bodies), is_kept)
    }
}

/// Asks for a short hash of each agent.
pub struct Marks;

impl Message for Marks {
    type Result = Vec<(AgentId, u32)>;
}

impl Handler<Marks> for Region {
    type Result = Vec<(AgentId, u32)>;

    fn handle(&mut self, _: Marks, _: &mut Context<Self>) -> Self::Result {
        let mark = |it: &Resident| {
            (it.id, codec::mark(&(it, self.ledger.book(it.id), self.turn.bodies.state(it.id))))
        };
        self.residents.roster.residents.iter().map(mark).collect()
    }
}

/// Asks for every agent's statement, for the audit.
pub struct Declare;

impl Message for Declare {
    type Result = Vec<Statement>;
}

impl Handler<Declare> for Region {
    type Result = Vec<Statement>;

    fn handle(&mut self, _: Declare, _: &mut Context<Self>) -> Self::Result {
        let state = |resident| {
            Statement::of_resident(resident, &self.residents, &self.ledger, &self.turn.bodies)
        };
        self.residents.roster.residents.iter().map(state).collect()
    }
}
