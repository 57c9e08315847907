//! The route search that walkers and vehicles share: A*, with lower bounds from landmarks.

mod a_star;
mod landmarks;

pub use a_star::{AStar, SettledNode};
pub use landmarks::{LandmarkRow, Landmarks, WeightedArcs};
