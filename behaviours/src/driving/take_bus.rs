//! The task `take_bus`: the person walks to a stop, waits for a bus, rides it, and gets off at another stop.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{
    Destination, Places, RideState, Signal, Step, Task, TaskContext, Tuning, VehicleNews,
};
use townsfolk_messages::{AgentId, Tick, channel::Origin, claim::ClaimId, intent::Gait};

use crate::{
    Progress, Walk,
    boarding::{enter_vehicle::EnterVehicle, leave_vehicle::LeaveVehicle},
    checks::{duration, up_to},
    movement::go_to::GoTo,
    scenario::{use_scenario::check_point, visit::CLAIM_TIMEOUT},
};

/// The seconds between looks for the bus, and between looks at where it has got to.
const POLL_INTERVAL: f32 = 1.0;
/// A person claims a point of its stop from within this many metres.
const CLAIM_WITHIN: f32 = 40.0;
/// Someone who gets no point of the stop waits within this many metres of it.
const BESIDE_THE_STOP: f32 = 4.0;
/// The metres that a passer-by walks from the stop at which it has got off.
const WALK_AWAY: f32 = 60.0;

/// The settings in `[task.take_bus]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TakeBusTuning {
    /// How long a person waits beyond the headway of its line, in seconds.
    slack: f32,
    /// A bus can be boarded within this many metres of its stop.
    reach: f32,
}

impl Tuning for TakeBusTuning {
    const NAME: &'static str = TakeBus::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        duration(self.slack).and(up_to("reach", self.reach, 500.0))
    }
}

/// Makes a journey by bus. It ends at the stop where the person gets off.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TakeBus {
    /// Where the person wants to get to. By default it gets off at a random stop.
    to: Option<Destination>,
    /// The stop at which to get on. By default it is the best for `to`.
    from: Option<String>,
    /// The point of the stop at which to wait, if the stop's cluster has chosen one.
    point: Option<u16>,
    /// The stops at which the person gets on and off, as far as those are known yet.
    stops: [Option<String>; 2],
    /// When the person first reached the stop.
    since: Option<Tick>,
    phase: Phase,
}

/// The steps of a journey by bus.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Claiming,
    /// Walking to the stop from afar.
    Travelling(Walk),
    /// Walking to the granted point, which faces a heading, or else to a spot beside the stop.
    Approaching(Walk, Option<(ClaimId, f32)>),
    Waiting,
    Boarding,
    Riding,
    /// Getting off, at the right stop or not.
    Alighting(bool),
}

impl TakeBus {
    pub fn to(position: Vec3) -> Self {
        Self { to: Some(position.into()), ..Self::default() }
    }

    /// The journey of a passer-by who is at a stop, and takes whichever bus comes.
    pub fn from_stop(stop: String, point: Option<u16>) -> Self {
        Self { from: Some(stop), point, ..Self::default() }
    }

    fn stop(&self) -> &str {
        self.stops[0].as_deref().unwrap_or_default()
    }

    fn target(&self, context: &TaskContext) -> Option<Vec3> {
        self.to.as_ref()?.find(context.places()).ok()
    }

    fn start(&mut self, context: &mut TaskContext) -> Step {
        if let Some(seat) = context.vehicles().seat() {
            return self.ride(seat.vehicle, context);
        }
        let journey = self.target(context).and_then(|it| context.buses().journey(it, f32::MAX));
        self.stops = match (&self.from, journey) {
            (None, Some(stops)) => stops.map(|it| Some(it.into())),
            (from, _) => [from.clone(), None],
        };
        let position = context.places().position(self.stop());
        let Some(position) = position.filter(|_| context.buses().headway_at(self.stop()).is_some())
        else {
            return Step::fail("no_line");
        };
        if context.body().position().distance(position) <= CLAIM_WITHIN {
            return self.claim(context);
        }
        let (walk, step) = Walk::near(position, BESIDE_THE_STOP, Gait::Walk, context);
        self.phase = Phase::Travelling(walk);
        step
    }

    fn claim(&mut self, context: &mut TaskContext) -> Step {
        self.phase = Phase::Claiming;
        match context.claims().claim(self.stop(), self.point) {
            Ok(_) => Step::wait(CLAIM_TIMEOUT),
            Err(_) => self.stand_beside_stop(context),
        }
    }

    fn stand_beside_stop(&mut self, context: &mut TaskContext) -> Step {
        let Some(position) = context.places().position(self.stop()) else {
            return Step::fail("gone");
        };
        let (walk, step) = Walk::near(position, BESIDE_THE_STOP, Gait::Walk, context);
        self.phase = Phase::Approaching(walk, None);
        step
    }

    /// Boards a bus that stands at the stop, or goes on waiting for one.
    fn look_for_bus(&mut self, context: &mut TaskContext) -> Step {
        let TakeBusTuning { slack, reach } = context.tuning();
        let buses = context.buses();
        if let Some(bus) = buses.standing_at(self.stop(), self.stops[1].as_deref(), reach) {
            context.claims().release_all();
            self.phase = Phase::Boarding;
            return Step::run(EnterVehicle::new(bus, None, None));
        }
        let patience = buses.headway_at(self.stop()).unwrap_or(0.0) + slack;
        if context.seconds_since(*self.since.get_or_insert(context.tick())) > patience {
            return Step::fail("no_bus");
        }
        self.phase = Phase::Waiting;
        Step::wait(POLL_INTERVAL)
    }

    /// Chooses where to get off if that is still open, and gets off when the time has come.
    fn ride(&mut self, bus: AgentId, context: &mut TaskContext) -> Step {
        if self.stops[1].is_none() {
            let draw = context.random().bits() as usize;
            let ahead = context.buses().stops_ahead(bus);
            let metres = |stop: &&&str| {
                let ends = context.places().position(stop).zip(self.target(context));
                ends.map(|(stop, target)| stop.distance(target).to_bits())
            };
            let chosen = match self.to {
                Some(_) => ahead.iter().min_by_key(metres),
                None => ahead.get(draw % ahead.len().max(1)),
            };
            self.stops[1] = chosen.map(|it| (*it).into());
        }
        match context.buses().ride_state(bus, self.stops[1].as_deref().unwrap_or_default()) {
            RideState::UnderWay | RideState::Passed => {
                self.phase = Phase::Riding;
                Step::wait(POLL_INTERVAL)
            }
            state => {
                self.phase = Phase::Alighting(state == RideState::Arrived);
                Step::run(LeaveVehicle::default())
            }
        }
    }

    /// Follows a walk to the stop, and goes on from its end.
    fn follow(&mut self, signal: &Signal, context: &mut TaskContext) -> Step {
        let (Phase::Travelling(walk) | Phase::Approaching(walk, _)) = &mut self.phase else {
            return Step::keep_waiting();
        };
        match (walk.follow(signal, context), self.phase) {
            (Progress::Going(step), _) => step,
            (Progress::Failed(reason), _) => Step::fail(reason),
            (Progress::Arrived, Phase::Approaching(_, point)) => {
                if let Some((claim, heading)) = point {
                    context.claims().occupy(claim);
                    context.body().stand(Some(heading));
                }
                self.look_for_bus(context)
            }
            (Progress::Arrived, _) => self.claim(context),
        }
    }
}

impl Task for TakeBus {
    const NAME: &'static str = "take_bus";
    const STATE: &'static [&'static str] = &["point", "stops", "since", "phase"];
    const EXAMPLE: &'static str = r#"{"from": "bench"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let bus = context.vehicles().seat().map(|it| it.vehicle);
        match (self.phase, signal) {
            (_, Signal::Started) => self.start(context),
            (Phase::Claiming, Signal::Granted(claim, point)) => {
                let (walk, step) = Walk::start(point.position, Gait::Walk, context);
                self.phase = Phase::Approaching(walk, Some((claim, point.heading)));
                step
            }
            // Someone with nowhere to go does not crowd a stop that is full.
            (Phase::Claiming, Signal::Refused(_, reason)) if self.to.is_none() => {
                Step::fail(reason.name())
            }
            (Phase::Claiming, Signal::Refused(..) | Signal::Deadline) => {
                self.stand_beside_stop(context)
            }
            (_, Signal::Revoked(_, reason)) => Step::fail(reason.name()),
            (Phase::Waiting, Signal::Deadline) => self.look_for_bus(context),
            (Phase::Boarding, Signal::ChildEnded(_)) | (Phase::Riding, Signal::Deadline)
                if let Some(bus) = bus =>
            {
                self.ride(bus, context)
            }
            // The bus was full, or has left, so the person waits for the next.
            (Phase::Boarding, Signal::ChildEnded(_)) => self.claim(context),
            (Phase::Riding, Signal::Deadline | Signal::Vehicle(VehicleNews::Unseated)) => {
                Step::fail("unseated")
            }
            (Phase::Riding, Signal::Vehicle(VehicleNews::DropOff)) if let Some(bus) = bus => {
                self.ride(bus, context)
            }
            (Phase::Alighting(is_the_stop), Signal::ChildEnded(exit)) if exit.succeeded() => {
                let end = Step::succeed(if is_the_stop { "arrived" } else { "set_down" });
                // A passer-by who stayed at the stop would get on the same bus again.
                match self.to.is_none() && context.rank().origin < Origin::Order {
                    true => end.then(GoTo::position(context.ways().stroll(WALK_AWAY))),
                    false => end,
                }
            }
            (_, signal) => self.follow(&signal, context),
        }
    }

    fn phase(&self) -> &'static str {
        match self.phase {
            Phase::Claiming | Phase::Travelling(_) | Phase::Approaching(..) => "approaching",
            Phase::Waiting => "waiting",
            Phase::Boarding => "boarding",
            Phase::Riding => "riding",
            Phase::Alighting(_) => "alighting",
        }
    }

    fn check(&self, places: Places) -> Result<(), String> {
        self.to.iter().try_for_each(|to| to.find(places).map(drop))?;
        match &self.from {
            Some(stop) => check_point(stop, None, places),
            None => self.to.as_ref().map(drop).ok_or("give `to`, `from` or both".into()),
        }
    }

    fn resume(&self) -> Option<Self> {
        let (to, from, stops) = (self.to.clone(), self.from.clone(), self.stops.clone());
        let is_over = matches!(self.phase, Phase::Alighting(_));
        (!is_over).then(|| Self { to, from, stops, since: self.since, ..Self::default() })
    }
}
