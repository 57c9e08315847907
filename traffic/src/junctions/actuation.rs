//! Vehicle-actuated signal control. A green ends early once nobody uses it and someone else waits,
//! and runs on for as long as it is used and nobody else does. Stages that nobody waits for are
//! skipped.

use crate::{
    occupancy::MarkKind,
    shared::{MIN_GREEN, SignalState, Surroundings},
};

/// A green is unused once no vehicle has asked for it for this many seconds. A green that is in use
/// and unopposed is extended by as much.
const PASSAGE_TIME: f32 = 3.5;

/// One controller, and what its detectors report.
pub struct Actuation<'a> {
    pub plan: u32,
    /// The connectors for which vehicles are waiting at a red light.
    pub calls: &'a [usize],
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
        let may_extend = is_used && left < PASSAGE_TIME;
        if !plan.is_actuated || left <= 0.0 || !(may_end || may_extend) {
            return None;
        }
        let mut later = (1..plan.stages.len()).map(|it| (state.stage + it) % plan.stages.len());
        match later.find(|&stage| self.is_called(stage)) {
            Some(next_stage) if may_end && !self.has_walkers(state.stage, false) => {
                Some(SignalState { green_ends: time, next_stage, ..state })
            }
            None if may_extend => {
                Some(SignalState { green_ends: time + 2.0 * f64::from(PASSAGE_TIME), ..state })
            }
            _ => None,
        }
    }

    fn phases(&self, stage: usize) -> impl Iterator<Item = &townsfolk_world::roads::SignalPhase> {
        let plan = &self.around.network.signal_plans.all[self.plan as usize];
        let members = plan.junctions.iter().zip(&plan.stages[stage].phases);
        members
            .map(|(&junction, &phase)| &self.around.world.roads.junctions[junction].phases[phase])
    }

    fn is_called(&self, stage: usize) -> bool {
        self.phases(stage).any(|phase| self.calls.iter().any(|&it| phase.has_green(it)))
            || self.has_walkers(stage, true)
    }

    /// Whether people are waiting at the crossings that a stage serves, or else whether any are on
    /// them.
    fn has_walkers(&self, stage: usize, are_waiting: bool) -> bool {
        let Surroundings { world, edges, occupancy, pedestrians, .. } = *self.around;
        let is_sought = |kind: MarkKind| match kind {
            MarkKind::PedestrianAtRed => are_waiting,
            MarkKind::Pedestrian { is_on_crossing } => is_on_crossing && !are_waiting,
            _ => false,
        };
        !pedestrians.is_empty()
            && self.phases(stage).flat_map(|phase| &phase.walk).any(|&id| {
                let crossing = &world.roads.crossings[id];
                crossing.lanes.iter().any(|&lane| {
                    let mut over = world.roads.lanes[lane].crossings.iter().filter(|it| it.0 == id);
                    over.any(|&(_, along)| {
                        let (edge, along) = edges.at(lane as u32, along);
                        let mut marks = occupancy.marks.on(edge);
                        marks.any(|it| {
                            is_sought(it.kind) && (it.span[0] - along).abs() < crossing.width
                        })
                    })
                })
            })
    }
}
