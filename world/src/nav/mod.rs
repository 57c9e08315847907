//! The navigation graph on which people's routes are planned, and the searches over it.
//!
//! Its edges are the centre lines of ways, straight walks over open ground, and links. Each can be
//! walked as it is, so someone who is far from every observer needs no ground tile.
//!
//! `build` derives the edges, which `tiles` stores, and `graph` holds the tiles of one world. A `view`
//! adds the host's `closures` to a graph. A route starts and ends at an `anchor`, is found by `search`,
//! and is turned into corners by `route`.

mod anchor;
mod blocked_graph;
mod build;
mod closures;
mod coarse_path;
mod components;
mod edge;
mod explore;
mod faults;
mod graph;
mod hazard;
mod landmark_table;
mod nearest;
mod route;
mod search;
mod sizes;
mod tiles;
mod view;

pub use self::hazard::{Hazard, MAX_HAZARDS};
pub use anchor::WAY_BACK;
pub(crate) use build::{stretch_count, stretches_of};
pub(crate) use closures::PreparedTiles;
pub use closures::{Block, Closures, MAX_BLOCKS};
pub(crate) use components::PieceId;
pub use edge::{Edge, EdgeKind};
pub(crate) use faults::faults;
pub(crate) use graph::{CompiledGraph, GraphChanges};
pub use graph::{GraphEdge, NavigationGraph};
pub use nearest::EdgePoint;
pub use route::{Corner, NoRoute, PathQuery, Pathfinder, SegmentKind, try_shortcut};
pub(crate) use sizes::SizedGround;
pub use sizes::Walkable;
pub(crate) use tiles::TileKey;
pub(crate) use view::GraphView;

/// The name of the ways that lie on a road with no pavement. Walkers keep to their very edges.
pub(crate) const CARRIAGEWAY: &str = "carriageway";
