//! The part of the lane graph in which every lane leads to every other.

use super::{LaneId, Roads};

impl Roads {
    /// Marks the largest strongly connected component, by Kosaraju's two searches.
    pub(super) fn mark_connected(&mut self) {
        let mut is_taken = vec![false; self.lanes.len()];
        let mut largest = Vec::new();
        for start in self.by_finish().into_iter().rev() {
            let (mut part, mut done) = (Vec::new(), 0);
            part.extend((!std::mem::replace(&mut is_taken[start], true)).then_some(start));
            while let Some(lane) = part.get(done).map(|&lane| &self.lanes[lane]) {
                let before = lane.previous.iter().chain(lane.beside.iter().flatten());
                part.extend(before.filter(|&&lane| !std::mem::replace(&mut is_taken[lane], true)));
                done += 1;
            }
            let has_circuit = || part.iter().any(|&lane| self.lanes[lane].connector.is_some());
            if part.len() > largest.len().max(1) && has_circuit() {
                largest = part;
            }
        }
        largest.into_iter().for_each(|lane| self.lanes[lane].is_connected = true);
    }

    /// The lanes in the order in which a depth-first search is done with them.
    fn by_finish(&self) -> Vec<LaneId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.lanes.len()]);
        let mut stack: Vec<_> = (0..self.lanes.len()).map(|lane| (lane, false)).collect();
        while let Some((id, is_done)) = stack.pop() {
            if is_done {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id], true) {
                let lane = &self.lanes[id];
                stack.push((id, true));
                stack.extend(
                    lane.next.iter().chain(lane.beside.iter().flatten()).map(|&next| (next, false)),
                );
            }
        }
        order
    }
}
