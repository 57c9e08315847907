//! The workers: one actor per arbiter, which is woken at most once a tick. Each steps its own regions,
//! and then takes over those that another has yet to reach.

use std::{collections::VecDeque, sync::Arc};

use actix::{Actor, Addr, ArbiterHandle, Context, Handler, MailboxError, Message, MessageResult};
use parking_lot::Mutex;
use townsfolk_actors::{beacon::Beacon, stage::Stage};
use townsfolk_messages::RegionId;
use townsfolk_world::World;

use crate::{
    desk::{Desk, Round},
    mail::Lane,
    region::{Inbound, Region, RegionState, Report, Step},
};

/// The [weight](Job::weight) of a tick from which it pays to wake other workers.
const WORTH_SHARING: usize = 1000;

/// One region's part of a tick.
pub struct Job {
    pub region: RegionId,
    pub inbound: Inbound,
    /// A guess at its tenths of a microsecond. It decides who does it and when, and so never the result.
    pub weight: usize,
}

/// By region id. Only the worker that has a region's job takes its lock.
type Regions = Arc<Vec<Arc<Mutex<Region>>>>;

struct Worker {
    number: usize,
    desk: Desk,
}

impl Actor for Worker {
    type Context = Context<Self>;
}

struct Restage(Arc<Stage>);

impl Message for Restage {
    type Result = ();
}

impl Handler<Restage> for Worker {
    type Result = ();

    fn handle(&mut self, Restage(stage): Restage, _: &mut Context<Self>) {
        self.desk = Desk::new(stage, self.desk.turn.beacon.clone());
    }
}

/// A tick's jobs, by worker and the heaviest first.
struct Shift(Arc<Round>, Regions, Arc<Vec<Mutex<VecDeque<Job>>>>);

/// What comes back at the barrier.
#[derive(Default)]
pub struct Harvest {
    pub reports: Vec<(RegionId, Box<Report>)>,
    pub lanes: Vec<(RegionId, Lane)>,
}

impl Message for Shift {
    type Result = Harvest;
}

impl Handler<Shift> for Worker {
    type Result = MessageResult<Shift>;

    fn handle(
        &mut self,
        Shift(round, regions, shares): Shift,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let next = || {
            let own = shares[self.number].lock().pop_front();
            own.or_else(|| shares.iter().find_map(|share| share.lock().pop_back()))
        };
        self.desk.open(round);
        let step = |Job { region, inbound, .. }| {
            (region, regions[region.index()].lock().handle(Step(inbound), &mut self.desk).0)
        };
        let reports = std::iter::from_fn(next).map(step).collect();
        MessageResult(Harvest { reports, lanes: self.desk.close() })
    }
}

/// A question for each of these regions.
struct Ask<M>(Vec<(RegionId, M)>, Regions);

impl<M: Message> Message for Ask<M> {
    type Result = Vec<(RegionId, M::Result)>;
}

impl<M: Message + 'static> Handler<Ask<M>> for Worker
where
    Region: Handler<M, Result = MessageResult<M>>,
{
    type Result = MessageResult<Ask<M>>;

    fn handle(&mut self, Ask(questions, regions): Ask<M>, _: &mut Context<Self>) -> Self::Result {
        let answer = |(id, question): (RegionId, M)| {
            (id, regions[id.index()].lock().handle(question, &mut self.desk).0)
        };
        MessageResult(questions.into_iter().map(answer).collect())
    }
}

/// Neighbours go to different workers, since work gathers round observers.
pub fn worker_of(region: RegionId, workers: usize, world: &World) -> usize {
    let (cell, stride) = (world.regions.cell(region), workers.isqrt() as i32);
    (cell.x + cell.y * stride).rem_euclid(workers as i32) as usize
}

pub struct Crew {
    workers: Vec<Addr<Worker>>,
    regions: Regions,
    /// By region id, the index of its own worker.
    owners: Vec<usize>,
}

impl Crew {
    /// `arbiters[0]` is the caller's own.
    pub fn hire(
        arbiters: &[ArbiterHandle],
        beacons: &[Arc<Beacon>],
        stage: &Arc<Stage>,
        states: Vec<RegionState>,
    ) -> Self {
        let hire = |(number, (arbiter, beacon)): (_, (_, &Arc<Beacon>))| {
            let (stage, beacon) = (stage.clone(), beacon.clone());
            Worker::start_in_arbiter(arbiter, move |_| Worker {
                number,
                desk: Desk::new(stage, beacon),
            })
        };
        let workers = arbiters.iter().zip(beacons).enumerate().map(hire).collect();
        let mut crew = Self { workers, regions: Regions::default(), owners: Vec::new() };
        crew.adopt(stage, states);
        crew
    }

    /// Starts the regions that follow those that it has.
    fn adopt(&mut self, stage: &Arc<Stage>, states: impl IntoIterator<Item = RegionState>) {
        for (id, state) in stage.world.regions.ids().skip(self.owners.len()).zip(states) {
            Arc::make_mut(&mut self.regions)
                .push(Arc::new(Mutex::new(Region::new(id, state, stage))));
            self.owners.push(worker_of(id, self.workers.len(), &stage.world));
        }
    }

    pub async fn restage(&mut self, stage: &Arc<Stage>) -> Result<(), MailboxError> {
        for worker in &self.workers {
            worker.send(Restage(stage.clone())).await?;
        }
        self.adopt(stage, std::iter::repeat_with(RegionState::default));
        Ok(())
    }

    /// Steps these regions in parallel, and waits for all: the tick's one barrier.
    pub async fn run(&self, round: Round, mut jobs: Vec<Job>) -> Result<Harvest, MailboxError> {
        let hands = 1 + jobs.iter().map(|job| job.weight).sum::<usize>() / WORTH_SHARING;
        let hands = hands.min(jobs.len()).min(self.workers.len());
        let mut shares: Vec<_> =
            (0..hands).map(|_| VecDeque::with_capacity(jobs.len() / hands)).collect();
        if hands > 1 {
            jobs.sort_by_key(|job| job.weight.leading_zeros());
        }
        jobs.into_iter()
            .for_each(|job| shares[self.owners[job.region.index()] % hands].push_back(job));

        let (round, shares) =
            (Arc::new(round), Arc::new(shares.into_iter().map(Mutex::new).collect::<Vec<_>>()));
        let begin = |worker: &Addr<Worker>| {
            worker.send(Shift(round.clone(), self.regions.clone(), shares.clone()))
        };
        let mut all = Harvest::default();
        for shift in self.workers[..hands].iter().map(begin).collect::<Vec<_>>() {
            let mut harvest = shift.await?;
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
        Region: Handler<M, Result = MessageResult<M>>,
    {
        let ask = |(number, worker): (usize, &Addr<Worker>)| {
            let own = self.owners.iter().enumerate().filter(|it| *it.1 == number);
            worker.send(Ask(
                own.map(|(id, _)| (RegionId(id as u16), question())).collect(),
                self.regions.clone(),
            ))
        };
        let mut answers = Vec::with_capacity(self.owners.len());
        for asked in self.workers.iter().enumerate().map(ask).collect::<Vec<_>>() {
            answers.append(&mut asked.await?);
        }
        answers.sort_by_key(|it| it.0);
        Ok(answers.into_iter().map(|it| it.1).collect())
    }
}
