//! The tiles in which the navigation graph is stored.
//!
//! Each edge belongs to one [`EdgeTile`], which is derived from the ground in and near its square.
//! Each node belongs to one [`NodeTile`], which lists the edges that end there, whichever tile they
//! belong to. Nothing in a tile depends on a numbering of the whole world, so worlds share the tiles
//! that a change has not touched.

mod edge_tile;
mod keys;
mod node_tile;
mod tile_set;

pub(crate) use edge_tile::EdgeTile;
pub(super) use edge_tile::{Piece, PieceKind};
pub(super) use keys::NodeKey;
pub(crate) use keys::{NAVIGATION_TILE_SIZE, TileKey};
pub(super) use node_tile::{CompiledEntry, GraphArc, NodeTile, NodeTileEntry};
pub(super) use tile_set::TileSet;
