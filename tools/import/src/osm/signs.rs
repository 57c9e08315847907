//! Signals, stop signs and crossings.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};
use townsfolk::layout::{Control, CrossingDef, JunctionDef, Layout};

use super::{
    lines::{self, Line},
    map::Map,
    tags::Tags,
};
use crate::Summary;

/// Metres along the street within which a signal or a sign belongs to a junction.
const APPROACH: f32 = 35.0;

type Place = (i64, Vec3);

/// The streets as a graph of their nodes.
struct Streets {
    neighbours: FxHashMap<i64, Vec<Place>>,
    arms: FxHashMap<i64, usize>,
}

impl Streets {
    fn new(streets: &[&Line]) -> Self {
        let mut neighbours: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for street in streets {
            let stops = || street.stops().map(|(node, at, _)| (node, at));
            for (a, b) in stops().zip(stops().skip(1)).filter(|(a, b)| a.0 != b.0) {
                neighbours.entry(a.0).or_default().push(b);
                neighbours.entry(b.0).or_default().push(a);
            }
        }
        Self { neighbours, arms: lines::arms(streets.iter().copied()) }
    }

    /// The junction at a node, or the nearest one along the street.
    fn junction_near(&self, start: Place) -> Option<Place> {
        if self.arms[&start.0] > 2 {
            return Some(start);
        }
        let found =
            self.neighbours.get(&start.0)?.iter().filter_map(|next| self.follow(start, *next));
        found.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, junction)| junction)
    }

    fn follow(&self, mut last: Place, mut here: Place) -> Option<(f32, Place)> {
        let (start, mut metres) = (last.0, last.1.distance(here.1));
        while metres <= APPROACH && here.0 != start {
            if self.arms[&here.0] > 2 {
                return Some((metres, here));
            }
            let next = *self.neighbours[&here.0].iter().find(|next| next.0 != last.0)?;
            (metres, last, here) = (metres + here.1.distance(next.1), here, next);
        }
        None
    }
}

/// Whether a node is a crossing, and if so whether it has lights.
fn crossing(tags: &Tags) -> Option<bool> {
    let has_lights = tags.is("crossing", &["traffic_signals", "pelican", "toucan"])
        || tags.is("crossing:signals", &["yes"]);
    let is_crossing = tags.is("highway", &["crossing"]) || tags.is_set("crossing");
    (is_crossing && !tags.is("crossing", &["no"])).then_some(has_lights)
}

/// `on_paths` holds the nodes of footways, where a plain crossing follows from the way itself.
pub fn add(
    map: &Map,
    streets: &[&Line],
    on_paths: &FxHashSet<i64>,
    layout: &mut Layout,
    summary: &mut Summary,
) {
    let (graph, mut seen) = (Streets::new(streets), BTreeSet::new());
    let mut junctions = BTreeMap::new();
    for (node, at, _) in streets.iter().flat_map(|street| street.stops()) {
        let Some(tags) = map.node_tags.get(&node).filter(|_| seen.insert(node)) else { continue };
        let control = match tags.get("highway") {
            Some("traffic_signals") => Some(Control::Signals),
            Some("stop") => Some(Control::Stop),
            _ => None,
        };
        let junction =
            control.and_then(|control| Some((control, graph.junction_near((node, at))?)));
        match junction {
            Some((control, (id, at))) => {
                let has_signals = matches!(junctions.get(&id), Some((_, Control::Signals)));
                junctions.insert(id, (at, if has_signals { Control::Signals } else { control }));
            }
            None if control.is_some() && crossing(tags).is_none() => {
                summary.left_out.one("signals and stop signs away from any junction");
            }
            None => {}
        }
        let lights = crossing(tags).map(|lights| lights || control == Some(Control::Signals));
        if let Some(signals) = lights.filter(|lights| *lights || !on_paths.contains(&node)) {
            let mut crossing = CrossingDef::new(at);
            crossing.signals = signals;
            layout.crossing.push(crossing);
        }
        summary.made.count("crossings", usize::from(lights.is_some()));
    }
    for (node, (at, control)) in junctions {
        let mut junction = JunctionDef::new(at, control);
        junction.name = Some(format!("node-{node}"));
        layout.junction.push(junction);
        let is_stop = control == Control::Stop;
        summary.made.one(if is_stop {
            "junctions with stop signs"
        } else {
            "junctions with signals"
        });
    }
}
