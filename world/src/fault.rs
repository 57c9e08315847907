//! Mistakes in a layout that is well formed but cannot be what its author meant, such as a lane
//! that leads nowhere.

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{World, nav, places::Place};

/// One mistake in a layout. A world with faults still runs, and `townsfolk check` reports them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutFault {
    /// The name of the layout's list that holds the faulty item, such as `way`.
    #[serde(deserialize_with = "townsfolk_content::list_name")]
    pub list: townsfolk_content::ListName,
    /// The item's index in that list.
    pub index: usize,
    /// What is wrong, in words for the author.
    pub problem: String,
    /// What the author can do about it.
    pub remedy: String,
}

/// Returns the faults of a world that has the ground of the `earlier` one. Only the places and the
/// people that have moved or are new are surveyed. The other faults are carried over.
pub(crate) fn on_same_ground(world: &World, earlier: &World) -> Vec<LayoutFault> {
    let is_of_a_spot = |fault: &&LayoutFault| matches!(fault.list, "place" | "person");
    let (of_roads, others) = earlier.faults.split_at(earlier.roads.faults.len());
    let known: FxHashMap<_, _> =
        others.iter().filter(is_of_a_spot).map(|it| ((it.list, it.index), it)).collect();
    let earlier_indices: FxHashMap<_, _> =
        spots(earlier).map(|(list, index, name, at)| ((list, name), (index, at))).collect();

    let mut faults = Vec::new();
    let mut unknown = Vec::new();
    for (list, index, name, positions) in spots(world) {
        match earlier_indices.get(&(list, name)).filter(|it| it.1 == positions) {
            Some(&(was, _)) => faults
                .extend(known.get(&(list, was)).map(|&it| LayoutFault { index, ..it.clone() })),
            None => unknown.push((list, index, positions)),
        }
    }
    faults.extend(nav::spot_faults(unknown, world));
    faults.sort_by_key(|it| (it.list == "person", it.index));
    let of_ground = others.iter().filter(|it| !is_of_a_spot(it));
    of_roads.iter().chain(&faults).chain(of_ground).cloned().collect()
}

/// Returns a world's authored places and people, each as its list, its index there, its name and
/// the positions that must be reachable.
fn spots(world: &World) -> impl Iterator<Item = (&'static str, usize, &str, Vec<Vec3>)> {
    let seats = |place: &Place| place.points.iter().map(|point| point.position).collect();
    let places = world.places.all()[world.places.links.len()..][..world.authored_places].iter();
    let places = places.enumerate().map(move |(index, it)| ("place", index, &*it.name, seats(it)));
    let people = world.people.iter().enumerate();
    places.chain(people.map(|(index, it)| ("person", index, &*it.name, vec![it.at])))
}
