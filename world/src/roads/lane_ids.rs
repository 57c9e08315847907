//! Ids for lanes that follow from their shapes. A lane therefore keeps its id when other roads come
//! and go, although its index changes.

use rustc_hash::FxHashMap;
use townsfolk_content::geometry::{self, Bounds};
use xxhash_rust::xxh3::xxh3_64;

use super::{Lane, LaneId, Roads};

/// The stable id of every lane, and the way back from an id to the lane.
#[derive(Debug)]
pub(super) struct StableIds {
    by_lane: Vec<u64>,
    lanes: FxHashMap<u64, LaneId>,
}

/// Hashes the centre lines of some lanes, to the centimetre.
fn hash_shapes(lanes: &[&Lane]) -> u64 {
    let coordinates = lanes.iter().flat_map(|it| it.line.points()).flat_map(|it| it.to_array());
    let centimetres = coordinates.map(|metres| (metres * 100.0).round() as i32);
    xxh3_64(&Vec::from_iter(centimetres.flat_map(i32::to_le_bytes)))
}

impl StableIds {
    fn of(roads: &Roads) -> Self {
        let mut ids = Self { by_lane: Vec::new(), lanes: FxHashMap::default() };
        for (index, lane) in roads.lanes.iter().enumerate() {
            // Two connectors may have one shape, so the lanes that each joins count too.
            let mut id = match &lane.connector {
                Some(it) => hash_shapes(&[&roads.lanes[it.from], lane, &roads.lanes[it.to]]),
                None => hash_shapes(&[lane]),
            };
            // Lanes that lie exactly on top of each other take the next free ids.
            while id == 0 || ids.lanes.contains_key(&id) {
                id = id.wrapping_add(1);
            }
            ids.lanes.insert(id, index);
            ids.by_lane.push(id);
        }
        ids
    }
}

impl Roads {
    fn stable_ids(&self) -> &StableIds {
        self.stable_ids.get_or_init(|| StableIds::of(self))
    }

    /// Returns a lane's stable id, which is never 0.
    pub fn stable_id(&self, lane: LaneId) -> u64 {
        self.stable_ids().by_lane[lane]
    }

    /// Returns boxes that cover the lanes which only these roads have, or only the `other` ones.
    pub(crate) fn areas_that_differ(&self, other: &Self) -> Vec<Bounds> {
        let pairs =
            [[self, other], [other, self]].into_iter().filter(|_| !std::ptr::eq(self, other));
        let lanes = pairs.flat_map(|[one, other]| {
            one.lanes.iter().enumerate().filter(move |&(id, lane)| {
                let same = other.lane_with_stable_id(one.stable_id(id)).map(|it| &other.lanes[it]);
                same.is_none_or(|it| {
                    it.width != lane.width || it.line.points() != lane.line.points()
                })
            })
        });
        let boxes = lanes.flat_map(|(_, lane)| {
            let segments = lane.line.points().windows(2);
            segments.map(|ends| geometry::bounds(ends.iter().map(|it| it.truncate()), lane.width))
        });
        boxes.collect()
    }

    /// Returns the lane with a stable id, if these roads have it.
    pub fn lane_with_stable_id(&self, id: u64) -> Option<LaneId> {
        self.stable_ids().lanes.get(&id).copied()
    }
}
