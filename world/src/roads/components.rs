//! Finds the largest strongly connected component of a graph, by Kosaraju's algorithm.

use super::Roads;

/// Sets `is_connected` on the lanes of the largest component in which every lane leads to every
/// other. Lane changes count as edges, and the component must contain a connector.
pub fn mark_connected(roads: &mut Roads) {
    let onward: Vec<Vec<_>> = roads
        .lanes
        .iter()
        .map(|lane| lane.next.iter().chain(lane.beside.iter().flatten()).copied().collect())
        .collect();
    let part = largest_strong_component(&onward, |part| {
        part.iter().any(|&lane| roads.lanes[lane].connector.is_some())
    });
    part.into_iter().for_each(|lane| roads.lanes[lane].is_connected = true);
}

/// Returns the nodes of the largest strongly connected component that has at least two nodes and
/// passes the test `counts`. `onward` lists each node's successors.
pub fn largest_strong_component(
    onward: &[Vec<usize>],
    counts: impl Fn(&[usize]) -> bool,
) -> Vec<usize> {
    let mut before = vec![Vec::new(); onward.len()];
    for (node, next) in onward.iter().enumerate() {
        next.iter().for_each(|&next| before[next].push(node));
    }
    let mut is_taken = vec![false; onward.len()];
    let mut largest = Vec::new();
    for start in post_order(onward).into_iter().rev() {
        let mut part = Vec::new();
        let mut done = 0;
        part.extend((!std::mem::replace(&mut is_taken[start], true)).then_some(start));
        while let Some(&node) = part.get(done) {
            part.extend(
                before[node].iter().filter(|&&node| !std::mem::replace(&mut is_taken[node], true)),
            );
            done += 1;
        }
        if part.len() > largest.len().max(1) && counts(&part) {
            largest = part;
        }
    }
    largest
}

/// Returns the nodes in the order in which a depth-first search finishes them.
fn post_order(onward: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; onward.len()];
    let mut stack: Vec<_> = (0..onward.len()).map(|node| (node, false)).collect();
    while let Some((node, is_done)) = stack.pop() {
        if is_done {
            order.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            stack.push((node, true));
            stack.extend(onward[node].iter().map(|&next| (next, false)));
        }
    }
    order
}
