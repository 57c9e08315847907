//! The open list and the labels of an A* search. The caller supplies the graph and the estimates.

use std::{cmp::Reverse, collections::BinaryHeap};

/// The cost in the label of a settled node. No other path can better it.
const SETTLED: f32 = -1.0;

/// What a search has found out about one node.
#[derive(Clone, Copy, Default)]
struct Label<T> {
    /// The number of the search that wrote the label. Older labels count as unreached.
    search: u32,
    cost: f32,
    step: T,
}

/// A node whose cheapest path is known.
#[derive(Clone, Copy)]
pub struct SettledNode {
    pub node: u32,
    /// The cost of the path to the node.
    pub cost: f32,
    /// The estimated cost of the whole route through the node.
    pub estimate: f32,
}

/// The working memory of searches over nodes that are numbered from 0. For each node it keeps a
/// `T`, which describes the last step of the cheapest path there.
#[derive(Default)]
pub struct AStar<T> {
    labels: Vec<Label<T>>,
    /// The number of nodes in the present search.
    node_count: u32,
    search: u32,
    /// The bits of each open node's estimate, followed by the node. The bits of a positive float
    /// sort as the float does.
    open: BinaryHeap<Reverse<u64>>,
}

impl<T: Copy + Default> AStar<T> {
    /// Starts a search over `node_count` nodes, none of which has been reached.
    pub fn begin(&mut self, node_count: usize) {
        if self.search == u32::MAX {
            *self = Self::default();
        }
        self.search += 1;
        self.open.clear();
        self.node_count = 0;
        self.add_nodes(node_count);
    }

    /// Adds nodes to the present search, and returns the number of the first.
    pub fn add_nodes(&mut self, count: usize) -> u32 {
        let first = self.node_count;
        self.node_count += count as u32;
        if self.labels.len() < self.node_count as usize {
            self.labels.resize(self.node_count as usize, Label::default());
        }
        first
    }

    /// Returns the cost that a path to a node must beat. It is negative if the node is settled.
    #[inline]
    pub fn cost_to_beat(&self, node: u32) -> f32 {
        let label = &self.labels[node as usize];
        if label.search == self.search { label.cost } else { f32::INFINITY }
    }

    /// Records a cheaper path to a node, and opens the node with an estimate for the whole route.
    #[inline]
    pub fn reach(&mut self, node: u32, cost: f32, estimate: f32, step: T) {
        self.labels[node as usize] = Label { search: self.search, cost, step };
        self.open.push(Reverse(u64::from(estimate.to_bits()) << 32 | u64::from(node)));
    }

    /// Settles the open node with the lowest estimate. A node is settled for good, even if the
    /// estimates were too high.
    #[inline]
    pub fn settle_next(&mut self) -> Option<SettledNode> {
        loop {
            let Reverse(entry) = self.open.pop()?;
            let node = entry as u32;
            let cost = std::mem::replace(&mut self.labels[node as usize].cost, SETTLED);
            if cost != SETTLED {
                return Some(SettledNode {
                    node,
                    cost,
                    estimate: f32::from_bits((entry >> 32) as u32),
                });
            }
        }
    }

    /// Returns the last step of the cheapest path to a node that has been reached.
    #[inline]
    pub fn step_to(&self, node: u32) -> T {
        self.labels[node as usize].step
    }
}
