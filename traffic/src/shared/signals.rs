//! What the traffic lights show, to drivers and to pedestrians alike.
//!
//! A controller that nobody actuates runs through its stages at their full lengths. That follows
//! from the time, so a junction with no traffic costs nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_messages::Tick;
use townsfolk_world::World;

use crate::network::{DrivingNetwork, Renumbering, SignalPlan};

/// The speed at which the last person to step off the kerb must get across, in metres a second.
const HURRYING: f32 = 2.0;
/// The shortest green of an actuated stage, in seconds.
pub const MIN_GREEN: f32 = 7.0;

/// The most seconds by which a cycle starts early.
const LONGEST_STAGGER: u64 = 1000;

/// What a light shows to traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aspect {
    /// Go.
    Green,
    /// Stop, unless it is too late to.
    Amber,
    /// Stop.
    Red,
}

/// The light of one connector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    /// The connector has no light.
    Absent,
    /// The present stage is for other traffic.
    Red,
    /// The present stage is for this connector. The seconds of green that are `left` go below 0
    /// during the amber and the all-red time.
    Go { is_protected: bool, left: f32 },
}

/// Where one controller is in its cycle. Times are in simulated seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SignalState {
    pub stage: usize,
    /// The stage that comes after the amber and the all-red time.
    pub next_stage: usize,
    pub green_began: f64,
    pub green_ends: f64,
}

impl SignalState {
    /// Returns the state at time 0. An actuated cycle starts early by a time of its own, so that
    /// neighbours do not change together.
    fn first(plan: &SignalPlan) -> Self {
        let early = if plan.is_actuated { plan.key % LONGEST_STAGGER } else { 0 };
        Self::starting(plan, 0, -(early as f64))
    }

    fn starting(plan: &SignalPlan, stage: usize, time: f64) -> Self {
        let green_ends = time + f64::from(plan.stages[stage].seconds);
        Self { stage, next_stage: (stage + 1) % plan.stages.len(), green_began: time, green_ends }
    }
}

/// The state in which each controller was last left.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SignalStates {
    by_plan: Vec<SignalState>,
    /// For each crossing with lights of its own whose button has been pressed, the simulated second
    /// in which the traffic's green ends, or last ended.
    by_crossing: BTreeMap<usize, f64>,
}

impl SignalStates {
    /// Returns the first states of a network's controllers.
    pub(crate) fn new(network: &DrivingNetwork) -> Self {
        let by_plan = network.signal_plans.all.iter().map(SignalState::first).collect();
        Self { by_plan, by_crossing: BTreeMap::new() }
    }

    /// Returns the states on a new network. A controller that both have goes on as it was.
    pub(crate) fn renumbered(&self, ids: &Renumbering, network: &DrivingNetwork) -> Self {
        let mut new = Self::new(network);
        let kept = (0..).zip(&self.by_plan).filter_map(|(id, it)| Some((ids.plan(id)?, *it)));
        kept.for_each(|(plan, state)| new.set(plan, state));
        let crossings = self.by_crossing.iter();
        new.by_crossing =
            crossings.filter_map(|(&id, &it)| Some((ids.crossing(id)?, it))).collect();
        new
    }

    pub(crate) fn set(&mut self, plan: u32, state: SignalState) {
        self.by_plan[plan as usize] = state;
    }

    pub(crate) fn last_set(&self, plan: u32) -> Option<SignalState> {
        self.by_plan.get(plan as usize).copied()
    }

    /// Has a crossing with lights of its own stop the traffic, once that has had a whole green.
    pub(crate) fn press_button(&mut self, crossing: usize, world: &World, now: Tick) {
        let settings = &world.settings.signals;
        let time = world.clock.seconds(now);
        let green_ends = self.by_crossing.entry(crossing).or_insert(f64::MIN);
        let red = settings.amber + settings.all_red + settings.walk;
        if time > *green_ends + f64::from(red) {
            *green_ends = time.max(*green_ends + f64::from(red + settings.green));
        }
    }
}

/// All the lights of a town, in one tick.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    pub world: &'a World,
    pub network: &'a DrivingNetwork,
    pub states: &'a SignalStates,
    pub now: Tick,
}

impl Signals<'_> {
    /// Returns a controller's present state.
    pub(crate) fn state(&self, id: u32) -> SignalState {
        let plan = &self.network.signal_plans.all[id as usize];
        let settings = &self.world.settings.signals;
        let intergreen = f64::from(settings.amber + settings.all_red);
        let time = self.world.clock.seconds(self.now);
        let mut state = self.states.last_set(id).unwrap_or_else(|| SignalState::first(plan));
        while time >= state.green_ends + intergreen {
            let cycle: f64 = plan.stages.iter().map(|it| f64::from(it.seconds) + intergreen).sum();
            let began = state.green_ends + intergreen;
            let whole_cycles = ((time - began) / cycle) as i64 as f64 * cycle;
            state = SignalState::starting(plan, state.next_stage, began + whole_cycles);
        }
        state
    }

    /// Returns a junction's present phase, its next phase, and the seconds of green that are left.
    fn phases(&self, junction: usize) -> Option<([usize; 2], f32)> {
        let (id, member) = (*self.network.signal_plans.of_junction.get(junction)?)?;
        let state = self.state(id);
        let stages = &self.network.signal_plans.all[id as usize].stages;
        let phases = [state.stage, state.next_stage].map(|it| stages[it].phases[member as usize]);
        Some((phases, (state.green_ends - self.world.clock.seconds(self.now)) as f32))
    }

    /// Returns the index of a junction's present phase, and its seconds of green that are left.
    pub fn phase(&self, junction: usize) -> Option<(usize, f32)> {
        self.phases(junction).map(|([phase, _], left)| (phase, left))
    }

    pub(crate) fn light(&self, lane: usize) -> Light {
        let junction = self.network.signal_plans.junction_of_lane[lane].map(|it| it as usize);
        let Some((junction, (phases, left))) = junction.and_then(|it| Some((it, self.phases(it)?)))
        else {
            return Light::Absent;
        };
        let [present, next] = phases.map(|it| &self.world.roads.junctions[junction].phases[it]);
        let is_protected = present.protected.contains(&lane);
        match is_protected || present.permitted.contains(&lane) {
            false => Light::Red,
            true if next.has_green(lane) => {
                Light::Go { is_protected, left: left.max(0.0) + MIN_GREEN }
            }
            true => Light::Go { is_protected, left },
        }
    }

    /// Returns what a lane's light shows, if it is a connector that has one.
    pub fn aspect(&self, lane: usize) -> Option<Aspect> {
        let from = self.world.roads.lanes.get(lane)?.connector.as_ref()?.from;
        match self.light(lane) {
            _ if self.network.signal_plans.inner_lanes.binary_search(&from).is_ok() => None,
            Light::Absent => None,
            Light::Go { left: 0.0.., .. } => Some(Aspect::Green),
            Light::Go { left, .. } if left >= -self.world.settings.signals.amber => {
                Some(Aspect::Amber)
            }
            _ => Some(Aspect::Red),
        }
    }

    /// Returns, for a crossing with lights of its own, whether traffic may go and whether people
    /// may.
    pub(crate) fn crossing_lights(&self, crossing: usize) -> [bool; 2] {
        let settings = &self.world.settings.signals;
        let Some(green_ends) = self.states.by_crossing.get(&crossing) else { return [true, false] };
        let seconds = (self.world.clock.seconds(self.now) - green_ends) as f32;
        let walk_begins = settings.amber + settings.all_red;
        [
            !(0.0..walk_begins + settings.walk).contains(&seconds),
            (walk_begins..walk_begins + settings.walk / 2.0).contains(&seconds),
        ]
    }

    /// Whether no light tells people to stay on the kerb of a crossing.
    pub fn may_cross(&self, id: usize) -> bool {
        let crossing = &self.world.roads.crossings[id];
        match crossing.junction.and_then(|junction| Some((junction, self.phase(junction)?))) {
            Some((junction, (phase, left))) => {
                let phases = &self.world.roads.junctions[junction].phases;
                let needed = (crossing.ends[0].distance(crossing.ends[1]) / HURRYING)
                    .min(phases[phase].seconds / 2.0);
                phases[phase].walk.contains(&id) && left >= needed
                    || phases.iter().all(|phase| !phase.walk.contains(&id))
            }
            None => !crossing.has_signals || self.crossing_lights(id)[1],
        }
    }
}
