//! Vehicle-actuated signal control. A green ends early once nobody uses it and someone else waits,
//! and runs on for as long as it is used and nobody else does. Stages that nobody waits for are
//! skipped. People call a stage but do not prolong it, since in a busy street one of its crossings
//! is always in use.

use smallvec::SmallVec;

use crate::{
    network::SignalPlan,
    shared::{MIN_GREEN, SignalState, Surroundings},
};

/// A green is unused once no vehicle has asked for it for this many seconds. A green that is in use
/// and unopposed is extended by as much.
const PASSAGE_TIME: f32 = 3.5;

/// One controller, and what its detectors report.
pub struct Actuation<'a> {
    pub plan: u32,
    /// The connectors for which vehicles are waiting at a red light.
    pub connectors: SmallVec<[usize; 8]>,
    /// The crossings at which people are waiting at a red light.
    pub crossings: SmallVec<[usize; 4]>,
    /// The seconds since a vehicle last used the present green.
    pub unused_for: f32,
    pub around: &'a Surroundings<'a>,
}

impl Actuation<'_> {
    /// Returns the controller's new state, if it changes.
    pub fn decide(&self) -> Option<SignalState> {
        let plan = &self.around.network.signal_plans.all[self.plan as usize];
        let state = self.around.signals().state(self.plan);
        let time = self.around.world.clock.seconds(self.around.now);
        let left = (state.green_ends - time) as f32;
        let is_used = self.unused_for < PASSAGE_TIME;
        let may_end = !is_used && time - state.green_began >= f64::from(MIN_GREEN);
        if !plan.is_actuated || left <= 0.0 || !may_end && left >= PASSAGE_TIME {
            return None;
        }
        let mut later = (1..plan.stages.len()).map(|it| (state.stage + it) % plan.stages.len());
        match later.find(|&stage| self.is_called(plan, stage)) {
            Some(next_stage) if may_end => {
                Some(SignalState { green_ends: time, next_stage, ..state })
            }
            Some(next_stage) => {
                (next_stage != state.next_stage).then_some(SignalState { next_stage, ..state })
            }
            None => is_used.then_some(SignalState {
                green_ends: time + 2.0 * f64::from(PASSAGE_TIME),
                ..state
            }),
        }
    }

    /// Whether a vehicle or a person waits for a light that is green in a stage.
    fn is_called(&self, plan: &SignalPlan, stage: usize) -> bool {
        plan.junctions.iter().zip(&plan.stages[stage].phases).any(|(&junction, &phase)| {
            let phase = &self.around.world.roads.junctions[junction].phases[phase];
            self.connectors.iter().any(|&it| phase.has_green(it))
                || self.crossings.iter().any(|it| phase.walk.contains(it))
        })
    }
}
