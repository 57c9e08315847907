//! The workers: one actor per arbiter, which is woken once a tick and steps its own regions.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use actix::{
    Actor, Addr, ArbiterHandle, Context, Handler, MailboxError, Message, MessageResult,
    ResponseFuture,
};
use townsfolk_actors::{
    beacon::Beacon, board::Board, directory::Directory, perception::Figures, stage::Stage,
    turn::Turn,
};
use townsfolk_messages::{RegionId, Tick};
use townsfolk_world::{
    World,
    bodies::{Fringe, Surroundings},
    nav::Router,
    observer::Observer,
    traffic::Fleet,
};

use crate::{
    Watch,
    city::Allowances,
    mail::{Lane, Post},
    region::{Agenda, Inbound, Region, RegionState, Report, Step},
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
            observers: &self.observers,
            allowance: self.allowances.of(region),
            unconfirmed: &self.board.unconfirmed,
            closures: &self.board.closures,
            fringes: &self.fringes,
            whereabouts: &*self.directory,
        }
    }
}

/// The working memory that the regions of one arbiter share. None of it is state.
pub struct Desk {
    pub post: Post,
    pub router: Router,
    pub agenda: Agenda,
}

impl Desk {
    fn new(world: &World) -> Self {
        Self {
            post: Post::new(world.regions.count()),
            router: Router::new(&world.ways),
            agenda: Agenda::default(),
        }
    }
}

struct Worker {
    stage: Arc<Stage>,
    desk: Rc<RefCell<Desk>>,
    beacon: Arc<Beacon>,
    /// By region id; present for its own.
    regions: Vec<Option<Addr<Region>>>,
}

impl Actor for Worker {
    type Context = Context<Self>;
}

struct Adopt(RegionId, RegionState);

impl Message for Adopt {
    type Result = Addr<Region>;
}

impl Handler<Adopt> for Worker {
    type Result = MessageResult<Adopt>;

    fn handle(&mut self, Adopt(id, state): Adopt, _: &mut Context<Self>) -> Self::Result {
        let mut turn = Turn::new(self.stage.clone());
        turn.beacon = self.beacon.clone();
        let region = Region::new(id, state, turn, self.desk.clone()).start();
        self.regions[id.index()] = Some(region.clone());
        MessageResult(region)
    }
}

struct Restage(Arc<Stage>);

impl Message for Restage {
    type Result = ();
}

impl Handler<Restage> for Worker {
    type Result = ();

    fn handle(&mut self, Restage(stage): Restage, _: &mut Context<Self>) {
        *self.desk.borrow_mut() = Desk::new(&stage.world);
        self.regions.resize(stage.world.regions.count(), None);
        self.stage = stage;
    }
}

struct Shift(Arc<Round>, Vec<(RegionId, Inbound)>);

/// What comes back at the barrier.
#[derive(Default)]
pub struct Harvest {
    pub reports: Vec<(RegionId, Report)>,
    pub lanes: Vec<(RegionId, Lane)>,
}

impl Message for Shift {
    type Result = Result<Harvest, MailboxError>;
}

impl Handler<Shift> for Worker {
    type Result = ResponseFuture<Result<Harvest, MailboxError>>;

    fn handle(&mut self, Shift(round, work): Shift, _: &mut Context<Self>) -> Self::Result {
        let step = |(id, inbound): (RegionId, Inbound)| {
            let region =
                self.regions[id.index()].as_ref().expect("work goes to its region's worker");
            (id, region.send(Step(round.clone(), inbound)))
        };
        let steps: Vec<_> = work.into_iter().map(step).collect();
        let desk = self.desk.clone();
        Box::pin(async move {
            let mut reports = Vec::with_capacity(steps.len());
            for (id, step) in steps {
                reports.push((id, step.await?));
            }
            Ok(Harvest { reports, lanes: desk.borrow_mut().post.collect() })
        })
    }
}

/// Neighbours go to different workers, since work gathers round observers.
pub fn worker_of(region: RegionId, workers: usize, world: &World) -> usize {
    let (cell, stride) = (world.regions.cell(region), workers.isqrt() as i32);
    (cell.x + cell.y * stride).rem_euclid(workers as i32) as usize
}

pub struct Crew {
    workers: Vec<Addr<Worker>>,
    /// By region id: its actor, and the index of its worker.
    regions: Vec<(Addr<Region>, usize)>,
}

impl Crew {
    /// `arbiters[0]` is the caller's own.
    pub async fn hire(
        arbiters: &[ArbiterHandle],
        beacons: &[Arc<Beacon>],
        stage: &Arc<Stage>,
        states: Vec<RegionState>,
    ) -> Result<Self, MailboxError> {
        let count = states.len();
        let hire = |(arbiter, beacon): (_, &Arc<Beacon>)| {
            let (stage, beacon) = (stage.clone(), beacon.clone());
            Worker::start_in_arbiter(arbiter, move |_| {
                let desk = Desk::new(&stage.world);
                Worker {
                    stage,
                    beacon,
                    desk: Rc::new(RefCell::new(desk)),
                    regions: vec![None; count],
                }
            })
        };
        let mut crew = Self {
            workers: arbiters.iter().zip(beacons).map(hire).collect(),
            regions: Vec::with_capacity(count),
        };
        crew.adopt(&stage.world, states).await?;
        Ok(crew)
    }

    /// Starts the regions that follow those that it has.
    async fn adopt(
        &mut self,
        world: &World,
        states: impl IntoIterator<Item = RegionState>,
    ) -> Result<(), MailboxError> {
        for (id, state) in world.regions.ids().skip(self.regions.len()).zip(states) {
            let worker = worker_of(id, self.workers.len(), world);
            self.regions.push((self.workers[worker].send(Adopt(id, state)).await?, worker));
        }
        Ok(())
    }

    pub async fn restage(&mut self, stage: &Arc<Stage>) -> Result<(), MailboxError> {
        for worker in &self.workers {
            worker.send(Restage(stage.clone())).await?;
        }
        self.adopt(&stage.world, std::iter::repeat_with(RegionState::default)).await
    }

    /// Steps these regions in parallel, and waits for all: the tick's one barrier.
    pub async fn run(
        &self,
        round: Round,
        work: Vec<(RegionId, Inbound)>,
    ) -> Result<Harvest, MailboxError> {
        let round = Arc::new(round);
        let mut shares: Vec<Vec<_>> = self.workers.iter().map(|_| Vec::new()).collect();
        work.into_iter().for_each(|job| shares[self.regions[job.0.index()].1].push(job));
        let busy = self.workers.iter().zip(shares).filter(|(_, share)| !share.is_empty());
        let shifts: Vec<_> =
            busy.map(|(worker, share)| worker.send(Shift(round.clone(), share))).collect();
        let mut all = Harvest::default();
        for shift in shifts {
            let mut harvest = shift.await??;
            all.reports.append(&mut harvest.reports);
            all.lanes.append(&mut harvest.lanes);
        }
        all.reports.sort_unstable_by_key(|&(region, _)| region);
        Ok(all)
    }

    /// Puts a question to every region, between ticks.
    pub async fn ask<M>(&self, question: impl Fn() -> M) -> Result<Vec<M::Result>, MailboxError>
    where
        M: Message<Result: Send> + Send + 'static,
        Region: Handler<M>,
    {
        let asked: Vec<_> =
            self.regions.iter().map(|(region, _)| region.send(question())).collect();
        let mut answers = Vec::with_capacity(asked.len());
        for answer in asked {
            answers.push(answer.await?);
        }
        Ok(answers)
    }
}
