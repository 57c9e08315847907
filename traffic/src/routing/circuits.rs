//! Finds the part of the network on which a vehicle can go on circulating while roads are closed.
//!
//! The search visits every link, so each worker remembers the circuits that it has found. A result
//! is the same with or without that memory, and so is the work that it counts for.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    kinematics::Ego,
    network::{EdgeId, RouteArc, TripEnds},
    shared::Surroundings,
};

/// The largest set of links that lead to each other, among those that a vehicle can reach.
pub struct Circuit {
    /// The links, in order.
    links: Vec<EdgeId>,
    /// The length of the vehicle that it was found for, in metres.
    length: f32,
    pub trip_ends: TripEnds,
    /// The link that is the most steps away, among all that the vehicle can reach.
    pub farthest: Option<EdgeId>,
}

impl Circuit {
    pub fn contains(&self, link: EdgeId) -> bool {
        self.links.binary_search(&link).is_ok()
    }

    fn find(origin: EdgeId, ego: &Ego, around: &Surroundings) -> Self {
        let graph = &around.network.graph;
        let is_open = |from: EdgeId, arc: &RouteArc| {
            let edges = graph.vias.of(arc.via).iter().chain([&arc.to]).map(|&it| &around.edges[it]);
            // A vehicle may leave the lane that it is on, even if that is closed.
            let mut entered = edges.filter(|it| it.lane != around.edges[from].lane);
            !arc.is_final
                && arc.seconds[ego.style.class as usize].is_finite()
                && !entered.any(|it| around.conditions.is_closed(it))
        };
        let mut is_reached = vec![false; graph.link_count as usize];
        let mut open = VecDeque::from([origin]);
        let mut farthest = None;
        while let Some(link) = open.pop_front() {
            farthest = (link != origin && around.edges.can_hold(link, ego.length))
                .then_some(link)
                .or(farthest);
            let onward =
                graph.arcs.of(link).iter().filter(|arc| is_open(link, arc)).map(|arc| arc.to);
            open.extend(
                onward.filter(|&to| !std::mem::replace(&mut is_reached[to as usize], true)),
            );
        }
        let links = graph.largest_circuit(ego.style.class, |link, arc| {
            is_reached[link as usize] && is_open(link, arc)
        });
        let trip_ends = TripEnds::among(&links, around.edges, ego.length);
        Self { links, length: ego.length, trip_ends, farthest }
    }
}

/// The circuits that one worker has found.
#[derive(Default)]
pub struct Circuits {
    /// The fingerprints of the network and of the closures that they were found with.
    valid_for: [u64; 2],
    known: Vec<Arc<Circuit>>,
}

impl Circuits {
    /// Returns the circuit for a vehicle on a link.
    pub fn reached_from(&mut self, link: EdgeId, ego: &Ego, around: &Surroundings) -> Arc<Circuit> {
        let roads = [around.network.fingerprint, around.conditions.closures()];
        if std::mem::replace(&mut self.valid_for, roads) != roads {
            self.known.clear();
        }
        let mut known = self.known.iter().filter(|it| it.length == ego.length);
        known.find(|it| it.contains(link)).cloned().unwrap_or_else(|| {
            let circuit = Arc::new(Circuit::find(link, ego, around));
            // All the links of a circuit reach the same roads, so any of them would find the same.
            self.known.extend(circuit.contains(link).then(|| circuit.clone()));
            circuit
        })
    }
}
