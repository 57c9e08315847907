//! The actix context of a region: what its worker lends it for a message. None of it is state.

use std::sync::Arc;

use actix::{ActorContext, ActorState};
use townsfolk_actors::{
    beacon::Beacon, board::Board, directory::Directory, perception::Figures, stage::Stage,
    turn::Turn,
};
use townsfolk_messages::{RegionId, Tick};
use townsfolk_world::{
    bodies::{Fringe, Surroundings},
    nav::Router,
    observer::Observer,
    traffic::{Danger, Fleet},
};

use crate::{
    Watch,
    city::Allowances,
    mail::{Lane, Post},
    region::Agenda,
};

/// What every region reads during one tick.
pub struct Round {
    pub now: Tick,
    pub stage: Arc<Stage>,
    pub directory: Arc<Directory>,
    pub board: Arc<Board>,
    pub observers: Vec<Observer>,
    pub allowances: Arc<Allowances>,
    /// By region id.
    pub fringes: Arc<Vec<Option<Fringe>>>,
    pub figures: Arc<Vec<Option<Arc<Figures>>>>,
    pub has_figures: bool,
    pub fleet: Arc<Fleet>,
    /// Present while there are vehicles.
    pub danger: Option<Arc<Danger>>,
    pub watch: Arc<Watch>,
    pub is_published: bool,
    pub is_audited: bool,
    pub span: tracing::Span,
}

impl Round {
    pub fn surroundings(&self, region: RegionId) -> Surroundings<'_> {
        Surroundings {
            world: &self.stage.world,
            now: self.now,
            region,
            beat: self.stage.world.beat(region),
            haste: self.board.clock.lived(1).recip(),
            observers: &self.observers,
            allowance: self.allowances.of(region),
            unconfirmed: &self.board.unconfirmed,
            closures: &self.board.closures,
            fringes: &self.fringes,
            whereabouts: &*self.directory,
        }
    }
}

pub struct Desk {
    /// Present during a tick.
    pub round: Option<Arc<Round>>,
    pub turn: Turn,
    pub post: Post,
    pub router: Router,
    pub agenda: Agenda,
}

impl Desk {
    pub fn new(stage: Arc<Stage>, beacon: Arc<Beacon>) -> Self {
        let (post, router) =
            (Post::new(stage.world.regions.count()), Router::new(&stage.world.ways));
        let mut turn = Turn::new(stage);
        turn.beacon = beacon;
        Self { round: None, turn, post, router, agenda: Agenda::default() }
    }

    pub fn open(&mut self, round: Arc<Round>) {
        let Round { now, stage, directory, board, fringes, figures, fleet, .. } = &*round;
        self.turn.stage = stage.clone();
        self.turn.open_tick(
            *now,
            directory.clone(),
            board.clone(),
            fringes.clone(),
            figures.clone(),
            fleet.clone(),
        );
        self.round = Some(round);
    }

    /// Lets go of the round, so that the city can change its parts in place. Returns the tick's mail.
    pub fn close(&mut self) -> Vec<(RegionId, Lane)> {
        self.turn.close_tick();
        self.round = None;
        self.post.collect()
    }
}

/// A region lasts as long as its worker. It recovers from its own failures, or the city stops them all.
impl ActorContext for Desk {
    fn stop(&mut self) {}

    fn terminate(&mut self) {}

    fn state(&self) -> ActorState {
        ActorState::Running
    }
}
