//! Merges the phases of the signalled junctions that lie too close together to wait between, so
//! that one controller runs them all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use townsfolk_world::{disjoint_sets::DisjointSets, roads::Roads};

use super::{
    edges::{EdgeId, Edges, lanes_between_lights},
    renumbering::{bits, key_of},
};

/// One step in a controller's cycle.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stage {
    /// The longest that the stage stays green while others wait, in seconds.
    pub seconds: f32,
    /// The phase that each of the plan's junctions shows.
    pub phases: Vec<usize>,
}

/// The cycle of one signal controller.
#[derive(Debug, Serialize, Deserialize)]
pub struct SignalPlan {
    /// The junctions whose lights the controller runs.
    pub junctions: Vec<usize>,
    pub stages: Vec<Stage>,
    /// Whether the controller fits its stages to the traffic.
    pub is_actuated: bool,
    /// A hash of the first junction's position and the number of stages.
    pub key: u64,
}

/// Every signal plan.
#[derive(Debug, Serialize, Deserialize)]
pub struct SignalPlans {
    pub all: Vec<SignalPlan>,
    /// For each junction with lights, its plan and its index among that plan's junctions.
    pub of_junction: Vec<Option<(u32, u32)>>,
    /// For each lane that is a connector with a light, its junction.
    pub junction_of_lane: Vec<Option<u32>>,
    /// The lanes between two sets of lights on which nobody can wait, in order. No light is shown
    /// at their ends, because the one before lets a vehicle through both junctions.
    pub inner_lanes: Vec<usize>,
}

impl SignalPlans {
    /// `adjacent` says which edges are too close together to wait between. A junction whose phases
    /// a designer has listed keeps a plan of its own.
    pub(super) fn new(roads: &Roads, edges: &Edges, adjacent: &mut DisjointSets) -> Self {
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for (id, junction) in
            roads.junctions.iter().enumerate().filter(|it| !it.1.phases.is_empty())
        {
            let first = junction.connectors.first().filter(|_| !junction.has_authored_phases);
            let group = first.map(|&it| adjacent.find(edges.of_lane.of(it as u32)[0] as usize));
            members.entry(group.ok_or(id)).or_default().push(id);
        }
        let all: Vec<_> = members.into_values().map(|it| merge(it, roads)).collect();
        let mut of_junction = vec![None; roads.junctions.len()];
        for (plan, id) in all.iter().zip(0..) {
            (0..).zip(&plan.junctions).for_each(|(at, &it)| of_junction[it] = Some((id, at)));
        }
        let has_a_link =
            |lane: usize| edges.of_lane.of(lane as u32).iter().any(|&it| edges.is_link(it));
        let inner_lanes = lanes_between_lights(roads).filter(|&it| !has_a_link(it)).collect();
        let junctions = roads.lanes.iter().map(|it| Some(it.connector.as_ref()?.junction as u32));
        let junction_of_lane =
            junctions.map(|it| it.filter(|&it| of_junction[it as usize].is_some())).collect();
        Self { all, of_junction, junction_of_lane, inner_lanes }
    }
}

/// Makes one plan for some junctions. Each junction's cycle is rotated so that as many movements as
/// possible have green at the same time as those that lead into them or out of them.
fn merge(junctions: Vec<usize>, roads: &Roads) -> SignalPlan {
    let phases_of = |junction: usize| &roads.junctions[junction].phases;
    let count = junctions.iter().map(|&it| phases_of(it).len()).max().unwrap_or(0);
    let mut stages: Vec<_> = (0..count).map(|_| Stage { seconds: 0.0, phases: vec![] }).collect();
    let green = |junction: usize, phase: usize| {
        let phase = &phases_of(junction)[phase];
        phase.protected.iter().chain(&phase.permitted).map(|&it| roads.connector(it))
    };
    for &junction in &junctions {
        let own = phases_of(junction).len();
        // A junction with fewer phases than the plan has stages stays in its last one.
        let phase_in = |stage: usize, rotation: usize| ((stage + rotation) % count).min(own - 1);
        let through_greens = |rotation: &usize| -> usize {
            let in_stage = |(index, stage): (usize, &Stage)| {
                let others = junctions.iter().zip(&stage.phases).flat_map(|it| green(*it.0, *it.1));
                let pairs = others.flat_map(|other| {
                    green(junction, phase_in(index, *rotation)).map(move |own| (own, other))
                });
                pairs.filter(|(own, other)| own.to == other.from || own.from == other.to).count()
            };
            stages.iter().enumerate().map(in_stage).sum()
        };
        let rotation = (0..count).rev().max_by_key(through_greens).unwrap_or(0);
        for (index, stage) in stages.iter_mut().enumerate() {
            let phase = phase_in(index, rotation);
            stage.seconds = stage.seconds.max(phases_of(junction)[phase].seconds);
            stage.phases.push(phase);
        }
    }
    let first = &roads.junctions[junctions[0]];
    let key = key_of(first.position.to_array().map(bits).into_iter().chain([count as u64]));
    SignalPlan { is_actuated: !first.has_authored_phases, key, junctions, stages }
}

/// A pedestrian crossing with lights of its own, where it lies over an edge.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CrossingLight {
    pub crossing: usize,
    /// The metres along the edge to the crossing's near side.
    pub along: f32,
}

/// Returns each place where a crossing with lights of its own lies over an edge.
pub(super) fn crossing_lights(roads: &Roads, edges: &Edges) -> Vec<(EdgeId, CrossingLight)> {
    let mut lights = Vec::new();
    for (lane, id) in roads.lanes.iter().zip(0..) {
        for &(crossing, along) in &lane.crossings {
            let it = &roads.crossings[crossing];
            if it.has_signals && it.junction.is_none_or(|at| roads.junctions[at].phases.is_empty())
            {
                let (edge, along) = edges.at(id, along - it.width / 2.0);
                lights.push((edge, CrossingLight { crossing, along }));
            }
        }
    }
    lights
}
