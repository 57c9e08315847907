//! The sector supervisor: an actix actor that steps the vehicles and the junctions of one block of
//! regions.
//!
//! A step has three phases. Each vehicle **plans** from the last step's occupancy. The junction
//! groups **arbitrate** the claims, and the sector the lane changes. Each vehicle then
//! **integrates** its controls. A sector writes only its own state, so all sectors step in
//! parallel, and the city passes on what crosses a border.

mod junction_host;
pub(crate) mod supervision;

use std::sync::Arc;

use actix::{Actor, ActorContext, ActorState, Handler, Message};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, Tick, fault};
use townsfolk_world::lod::{observer::Observer, tier::Tier};

use self::{
    junction_host::JunctionHost,
    supervision::{contain, supervise, supervise_and_retry},
};
use crate::{
    events::TrafficFailure,
    fleet::FleetPage,
    inputs::TrafficInputs,
    junctions::{self, Decision, JunctionContext, JunctionLedger, PathClaim},
    network::{EdgeId, NO_EDGE, RightOfWay},
    occupancy::{Mark, MarkList, Notice, Presence, Queues},
    outbox::Outbox,
    recovery::Stalled,
    routing::Router,
    shared::{SignalState, Surroundings},
    tiers::{self, NearDemand},
    vehicle::{Motion, VehicleBody, VehicleStep},
};

/// The seconds from one of a sector's *beats* to the next. Drivers decide on the beat, and far
/// vehicles move only then.
pub const BEAT: f32 = 0.5;
/// The short route searches that all sectors together may make in a tick. A long one counts for
/// several.
const ROUTES_PER_TICK: u32 = 256;
/// A vehicle that has stood for this many seconds may be part of a gridlock.
const STALLED_AFTER: f32 = 10.0;

/// What a step has changed that the other sectors will see, once the city has passed it on.
#[derive(Default)]
pub(crate) struct SectorReport {
    /// The vehicles that are now in another sector, each with that sector.
    pub departures: Vec<(AgentId, u16)>,
    /// The index of each vehicle whose marks have changed, with those that it had before.
    pub old_marks: Vec<(usize, MarkList)>,
    /// The vehicles that others must now take special notice of, or need no longer.
    pub notices: Vec<(AgentId, Notice)>,
    /// The decisions on the claims of other sectors' vehicles.
    pub decisions: Vec<Decision>,
    pub signals: Vec<(u32, SignalState)>,
    pub failures: Vec<TrafficFailure>,
    /// The sector's queues after the step.
    pub queues: Queues,
}

impl SectorReport {
    /// Enters a vehicle's new presence in the queues of the sector `own`, and notes what it changes
    /// for others.
    #[inline(always)]
    fn show(&mut self, own: u16, index: usize, presence: Presence, around: &Surroundings) {
        let before = &self.queues.presences()[index];
        if presence.notice != before.notice {
            self.notices.push((presence.id, presence.notice));
        }
        if presence.edge() != before.edge() || presence.edge() == NO_EDGE && presence.speed != 0.0 {
            let sector = around.network.sector_of(presence.edge(), presence.position);
            self.departures.extend((sector != own).then_some((presence.id, sector)));
        }
        self.queues.update(index, presence, around.edges);
    }
}

/// The vehicles and the junction groups of one square of the world.
#[derive(Default, Serialize, Deserialize)]
pub struct Sector {
    pub(crate) id: u16,
    pub(crate) vehicles: Vec<VehicleBody>,
    pub(crate) junctions: JunctionHost,
    /// Before a step, this has the claims and the releases for the sector's junctions. After it, it
    /// has those for other sectors, and the events.
    pub(crate) outbox: Outbox,
    /// The next tick in which a vehicle is due.
    next_due: Tick,
    near_demand: NearDemand,
    /// The vehicles that had stood for long at the last beat.
    pub(crate) stalled: Vec<Stalled>,
    /// Whether the host has asked for the next step to panic.
    pub(crate) must_panic: bool,
    /// The number of vehicles in the near tier.
    pub(crate) near_count: u32,
    /// The vehicles as they were last published, unless they have moved since.
    #[serde(skip)]
    page: Option<Arc<FleetPage>>,
    #[serde(skip)]
    pub(crate) report: SectorReport,
}

/// The actix context of a sector: the buffers and the router that a worker lends to each sector
/// that it steps.
#[derive(Default)]
pub struct SectorContext {
    router: Router,
    /// The vehicles that are due in this step, by index, with what each has planned.
    motions: Vec<(usize, Motion)>,
    observers: Vec<Observer>,
    marks: Vec<(EdgeId, Mark)>,
    claims: Vec<PathClaim>,
}

/// A sector cannot stop itself. It recovers from its own failures, or else the city stops the
/// service.
impl ActorContext for SectorContext {
    fn stop(&mut self) {}

    fn terminate(&mut self) {}

    fn state(&self) -> ActorState {
        ActorState::Running
    }
}

impl Actor for Sector {
    type Context = SectorContext;
}

/// Runs one step of a sector.
pub struct StepSector(pub Arc<TrafficInputs>);

impl Message for StepSector {
    type Result = ();
}

impl Handler<StepSector> for Sector {
    type Result = ();

    fn handle(&mut self, StepSector(inputs): StepSector, context: &mut SectorContext) {
        let around = &inputs.surroundings();
        if let Err(reason) = contain(|| self.step(&inputs, around, context)) {
            let is_recovered = contain(|| self.recover(around)).is_ok();
            let centre = inputs.network.sectors.all[self.index()].centre.extend(0.0);
            self.report.failures.push(TrafficFailure::Sector { centre, reason, is_recovered });
        }
    }
}

/// What the city does with a sector between two steps.
impl Sector {
    pub(crate) fn new(id: u16) -> Self {
        Self { id, ..Self::default() }
    }

    /// Gives the sector its id in a new network, after some of its vehicles may have been taken out.
    pub(crate) fn take_id(&mut self, id: u16) {
        self.id = id;
        self.page = None;
        self.near_count = self.vehicles.iter().map(near_count_of).sum();
    }

    /// The sector's index. It stays the same for as long as the roads do.
    pub fn index(&self) -> usize {
        self.id.into()
    }

    /// A guess at the cost of stepping the sector, in tenths of a microsecond.
    pub fn estimated_cost(&self) -> usize {
        2 + self.near_count as usize + self.vehicles.len() / 4
    }

    pub(crate) fn has_work(&self, around: &Surroundings) -> bool {
        let Outbox { claims, releases, calls, .. } = &self.outbox;
        let has_mail = !(claims.is_empty() && releases.is_empty() && calls.is_empty());
        let is_due = || self.next_due <= around.now || self.beat(around)[1] == 0;
        has_mail || self.must_panic || !self.vehicles.is_empty() && is_due()
    }

    /// Takes, for this tick's review of the tiers, what the sector needs of the `room` that is left
    /// in the near tier. That is `None` if there is room for every vehicle.
    pub(crate) fn take_near_allowance(&mut self, room: Option<&mut u32>, around: &Surroundings) {
        let is_beat = self.beat(around)[1] == 0;
        self.near_demand.allowance = room.map_or(u32::MAX, |room| {
            let share = if is_beat { self.near_demand.waiting.min(*room) } else { 0 };
            *room -= share;
            share
        });
    }

    /// Returns the sector's page of the fleet, and makes it if the step did not.
    pub(crate) fn page(&mut self) -> Arc<FleetPage> {
        self.page.get_or_insert_with(|| Arc::new(FleetPage::of(&self.vehicles))).clone()
    }

    pub(crate) fn push(&mut self, body: VehicleBody) {
        if self.vehicles.is_empty() {
            self.next_due = Tick::NEVER;
        }
        self.vehicles.push(body);
        self.take_note_of(self.vehicles.len() - 1);
    }

    /// Removes a vehicle, and gives its index to the last one.
    pub(crate) fn swap_remove(&mut self, index: usize) -> VehicleBody {
        self.near_count = self.near_count.saturating_sub(near_count_of(&self.vehicles[index]));
        edit_page(&mut self.page, |page| page.swap_remove(index));
        self.vehicles.swap_remove(index)
    }

    pub(crate) fn edit<T>(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut VehicleBody) -> T,
    ) -> T {
        self.near_count = self.near_count.saturating_sub(near_count_of(&self.vehicles[index]));
        let result = change(&mut self.vehicles[index]);
        self.take_note_of(index);
        result
    }

    /// Counts and shows a vehicle that is new or has changed.
    fn take_note_of(&mut self, index: usize) {
        let body = &self.vehicles[index];
        self.near_count += near_count_of(body);
        self.next_due = self.next_due.min(body.due());
        edit_page(&mut self.page, |page| page.set(index, body));
    }
}

fn near_count_of(body: &VehicleBody) -> u32 {
    u32::from(body.record.tier == Tier::Near)
}

/// Changes a page in place. One that a frame shares is dropped instead of copied, since the next
/// step usually replaces it.
fn edit_page(page: &mut Option<Arc<FleetPage>>, change: impl FnOnce(&mut FleetPage)) {
    match page.as_mut().and_then(Arc::get_mut) {
        Some(unshared) => change(unshared),
        None => *page = None,
    }
}

/// The step.
impl Sector {
    /// Returns the ticks from one beat to the next, and since the sector's last. The sectors' beats
    /// are staggered.
    fn beat(&self, around: &Surroundings) -> [u16; 2] {
        let period = around.world.clock.ticks(BEAT).max(1);
        let stagger = around.network.sectors.all[self.index()].stagger;
        [period as u16, ((around.now.0 + u64::from(stagger)) % period) as u16]
    }

    fn step(
        &mut self,
        inputs: &Arc<TrafficInputs>,
        around: &Surroundings,
        context: &mut SectorContext,
    ) {
        let SectorContext { router, motions, observers, marks, claims } = context;
        let [period, since_beat] = self.beat(around);
        let is_beat = since_beat == 0;
        let beat_ticks = [period, period - since_beat];
        let published = &around.occupancy.queues[self.index()];
        self.page = None;
        self.report.queues.copy_from(published);
        if is_beat {
            self.review_tiers(observers, around);
        }
        let share = ROUTES_PER_TICK / inputs.populated_sectors.max(1);
        router.set_budget(share.max(1) * if is_beat { period.into() } else { 1 });

        let step =
            &mut VehicleStep { around, is_beat, beat_ticks, router, outbox: &mut self.outbox };
        plan(&mut self.vehicles, published, &mut self.report.queues, motions, step);
        change_lanes(&mut self.vehicles, motions, step);
        if std::mem::take(&mut self.must_panic) {
            fault::inject();
        }
        self.arbitrate(claims, inputs, around);
        let step =
            &mut VehicleStep { around, is_beat, beat_ticks, router, outbox: &mut self.outbox };
        for (index, motion) in &*motions {
            let body = &mut self.vehicles[*index];
            supervise(body, around, step, |body, step| body.integrate(*motion, step));
        }
        self.publish(motions.iter().map(|it| it.0), marks, around);
        if inputs.is_watched {
            self.page();
        }
    }

    fn review_tiers(&mut self, observers: &mut Vec<Observer>, around: &Surroundings) {
        let settings = &around.world.settings.tiers;
        let [low, high] = around.network.sectors.all[self.index()].bounds;
        // A vehicle's centre may be a little beyond its sector's edges, and one off the lanes may
        // be anywhere.
        let range = settings.mid.max(settings.near) + settings.hysteresis + 60.0;
        let has_strays = self.report.queues.presences().iter().any(|it| it.edge() == NO_EDGE);
        observers.clear();
        observers.extend(around.town.observers.iter().filter(|it| {
            has_strays
                || it.position.truncate().clamp(low, high).distance(it.position.truncate()) <= range
        }));
        self.near_demand.waiting = 0;
        self.near_count = 0;
        self.stalled.clear();
        for (index, body) in self.vehicles.iter_mut().enumerate() {
            let reviewed = supervise(body, around, &mut self.outbox, |body, outbox| {
                body.prepare_for_beat(self.report.queues.ahead_of(index), around);
                let stays_far = observers.is_empty() && body.record.tier > Tier::Mid;
                if !stays_far || body.due() <= around.now {
                    tiers::review(body, observers, &mut self.near_demand, around, outbox);
                }
            });
            if reviewed.is_none() {
                // Only a vehicle that is due is published.
                body.wake(around.now, around.step);
            }
            self.near_count += near_count_of(body);
            if let Some(waits_for) = body.record.status.blocker
                && around.seconds_since(body.stands_since()) >= STALLED_AFTER
            {
                self.stalled.push(Stalled { id: body.record.id, waits_for });
            }
        }
    }

    /// Has the sector's junctions answer their claims, the most urgent first, and then take in the
    /// releases. A grant that ends in this step therefore still counts, as its holder does in the
    /// published queues.
    fn arbitrate(
        &mut self,
        own: &mut Vec<PathClaim>,
        inputs: &Arc<TrafficInputs>,
        around: &Surroundings,
    ) {
        let Self { id, outbox, junctions, report, vehicles, .. } = self;
        own.clear();
        own.extend(outbox.claims.extract_if(.., |it| around.edges[it.via[0].0].sector == *id));
        own.sort_by(|a, b| {
            let group = |it: &PathClaim| around.edges[it.via[0].0].group;
            group(a)
                .cmp(&group(b))
                .then_with(|| junctions::order(a, b, RightOfWay::Equal, around.rules))
        });
        let mut context = None;
        let new_context =
            || JunctionContext { inputs: inputs.clone(), ledger: JunctionLedger::default() };
        for claim in own.drain(..) {
            let context = context.get_or_insert_with(new_context);
            match junctions.answer(claim, context, &mut outbox.events) {
                Ok(Some(mut decision)) => {
                    report.signals.extend(decision.signal.take());
                    let location = around.occupancy.locations.get(decision.claim.vehicle);
                    let local = location.filter(|it| it.sector == *id);
                    // A vehicle that is asleep is answered between the steps, as one in another
                    // sector is.
                    match local.map(|it| &mut vehicles[it.index as usize]) {
                        Some(body) if body.due() <= around.now => {
                            supervision::deliver(decision, body, around, outbox)
                        }
                        _ => report.decisions.push(decision),
                    }
                }
                Ok(None) => {}
                Err(failure) => report.failures.push(failure),
            }
        }
        for call in outbox.calls.drain(..) {
            match junctions.hear(call, context.get_or_insert_with(new_context)) {
                Ok(signal) => report.signals.extend(signal),
                Err(failure) => report.failures.push(failure),
            }
        }
        for release in outbox.releases.extract_if(.., |it| around.edges[it.edge].sector == *id) {
            junctions.release(release, around.edges, &mut outbox.events);
        }
    }

    /// Brings the sector's queues up to date for the vehicles that have moved, and reports what
    /// others must be told.
    fn publish(
        &mut self,
        moved: impl Iterator<Item = usize>,
        marks: &mut Vec<(EdgeId, Mark)>,
        around: &Surroundings,
    ) {
        let Self { id, vehicles, outbox, report, .. } = self;
        for index in moved {
            supervise_and_retry(
                &mut vehicles[index],
                around,
                outbox,
                #[inline(always)]
                |body| {
                    let presence = body.presence(around);
                    if body.may_have_marks() {
                        report
                            .old_marks
                            .extend(body.update_marks(marks, around).map(|it| (index, it)));
                    }
                    report.show(*id, index, presence, around);
                },
            );
        }
        let queues = &mut report.queues;
        (0..vehicles.len()).for_each(|index| queues.restore_order(index, around.edges));
        self.next_due = queues.presences().iter().map(|it| it.due).min().unwrap_or(Tick::NEVER);
    }

    /// Finishes a step after a panic outside any vehicle's or junction's own code. The vehicles and
    /// the ledgers are durable, and the queues are built again from them. A vehicle that had not
    /// moved yet loses one tick.
    fn recover(&mut self, around: &Surroundings) {
        self.report.queues.copy_from(&around.occupancy.queues[self.index()]);
        self.report.departures.clear();
        self.vehicles.iter_mut().for_each(|body| body.skip_tick(around.now));
        self.near_count = self.vehicles.iter().map(near_count_of).sum();
        self.publish(0..self.vehicles.len(), &mut Vec::new(), around);
    }
}

/// Has each vehicle that is due plan its motion. One that only continues its action has nothing to
/// ask of the others, so it is moved at once, and shown in the `next` queues.
fn plan(
    vehicles: &mut [VehicleBody],
    published: &Queues,
    next: &mut Queues,
    motions: &mut Vec<(usize, Motion)>,
    step: &mut VehicleStep,
) {
    motions.clear();
    let around = step.around;
    for (index, body) in vehicles.iter_mut().enumerate().filter(|it| it.1.due() <= around.now) {
        let planned = supervise(body, around, step, |body, step| {
            if !body.continue_action(next.presence_mut(index), step) {
                let own = &published.presences()[index];
                motions.push((index, body.plan(own, published.ahead_of(index), step)));
            }
        });
        if planned.is_none() {
            motions.push((index, Motion::coasting(body.record.kinematics.speed)));
        }
    }
}

/// Lets the vehicles make the lane changes that they have asked for. Each has judged its gap
/// without knowing of the others, so a link takes part in only one change in a step.
fn change_lanes(vehicles: &mut [VehicleBody], motions: &[(usize, Motion)], step: &mut VehicleStep) {
    let mut touched = SmallVec::<[EdgeId; 16]>::new();
    for &(index, _) in motions.iter().filter(|it| it.1.asks_for_lane_change()) {
        supervise(&mut vehicles[index], step.around, step, |body, step| {
            if let Some((change, from)) = body.take_lane_change()
                && !touched.contains(&from)
                && !touched.contains(&change.to.link)
            {
                touched.extend([from, change.to.link]);
                body.begin_lane_change(&change, step);
            }
        });
    }
}
