//! Applies a layout's settings for particular junctions, which override the derived control,
//! crossings, conflicts and signal phases.

use glam::Vec3;
use rstar::{RTree, primitives::GeomWithData};
use townsfolk_content::{Control, JunctionDef, Layout, Movement, PhaseDef};

use super::{junction_groups::JunctionGroups, network::RoadNetwork};
use crate::roads::{
    JunctionId, LaneId, Roads, SignalPhase,
    faults::{RoadFaults, name_of},
    limits::JUNCTION_REACH,
};

/// The layout's junction settings, matched to the junctions that they apply to.
pub struct JunctionOverrides<'a> {
    layout: &'a Layout,
    /// For each junction, the indices of the entries in `layout.junction` that apply to it.
    of_junction: Vec<Vec<usize>>,
}

impl<'a> JunctionOverrides<'a> {
    /// Matches each entry to the nearest fork within reach, or else to the nearest junction of any
    /// kind within reach.
    pub fn find(
        layout: &'a Layout,
        roads: &Roads,
        network: &RoadNetwork,
        groups: &JunctionGroups,
        faults: &mut RoadFaults,
    ) -> Self {
        let nodes = network.nodes.iter().zip(&groups.of_node);
        let of_roads =
            nodes.map(|(node, &group)| (node.position, group, groups.all[group].is_fork()));
        let of_lanes = roads.junctions.iter().enumerate().skip(groups.all.len());
        let of_lanes =
            of_lanes.map(|(id, junction)| (junction.position, id, junction.connectors.len() > 1));
        let entry =
            |(at, id, is_fork): (Vec3, _, bool)| GeomWithData::new(at.to_array(), (!is_fork, id));
        let tree = RTree::bulk_load(of_roads.chain(of_lanes).map(entry).collect());
        let mut of_junction = vec![Vec::new(); roads.junctions.len()];
        for (index, given) in layout.junction.iter().enumerate() {
            let near = tree.locate_within_distance(given.at.to_array(), JUNCTION_REACH.powi(2));
            let ranked = near.map(|found| {
                let centimetres = (given.at.distance(Vec3::from(*found.geom())) * 100.0) as u32;
                (found.data.0, centimetres, found.data.1)
            });
            match ranked.min() {
                Some((.., junction)) => of_junction[junction].push(index),
                None => faults.report_stray_junction(index),
            }
        }
        let overrides = Self { layout, of_junction };
        overrides.check_crossings(network, groups, faults);
        overrides
    }

    /// Returns the entries that apply to a junction, each with its index in the layout.
    fn at(&self, junction: JunctionId) -> impl Iterator<Item = (usize, &'a JunctionDef)> {
        self.of_junction[junction].iter().map(|&index| (index, &self.layout.junction[index]))
    }

    /// Returns the strictest control that any entry gives a junction. Phases imply signals.
    pub fn control(&self, junction: JunctionId) -> Control {
        let is_given = |control| self.at(junction).any(|(_, given)| given.control == control);
        if is_given(Control::Signals)
            || self.at(junction).any(|(_, given)| !given.phases.is_empty())
        {
            Control::Signals
        } else if is_given(Control::MiniRoundabout) {
            Control::MiniRoundabout
        } else if is_given(Control::Stop) {
            Control::Stop
        } else {
            Control::Priority
        }
    }

    /// Returns whether a road has a crossing at a junction, or `None` if the layout does not say.
    pub fn has_crossing(&self, junction: JunctionId, road: usize) -> Option<bool> {
        let lists = self.at(junction).filter_map(|(_, given)| given.crossings.as_ref());
        lists
            .map(|names| names.contains(&self.layout.road[road].name))
            .reduce(|one, other| one || other)
    }

    /// Reports each road in a `crossings` list that is not an arm of its junction.
    fn check_crossings(
        &self,
        network: &RoadNetwork,
        groups: &JunctionGroups,
        faults: &mut RoadFaults,
    ) {
        for junction in 0..self.of_junction.len() {
            let arms = || groups.all.get(junction).into_iter().flat_map(|group| &group.arms);
            for (index, given) in self.at(junction) {
                for name in given.crossings.iter().flatten() {
                    if !arms().any(|&arm| self.layout.road[network.legs[arm].road].name == *name) {
                        faults.unmatched(index, format!("no road `{name}` leaves it"));
                    }
                }
            }
        }
    }

    /// Returns the connectors of `junction` that match a movement. If there are none, it reports a
    /// fault of the layout's entry `index`.
    fn select(
        &self,
        movement: &Movement,
        (junction, index): (JunctionId, usize),
        roads: &Roads,
        faults: &mut RoadFaults,
    ) -> Vec<LaneId> {
        let name = |lane: LaneId| name_of(roads.lanes[lane].source, self.layout);
        let mut found = roads.junctions[junction].connectors.clone();
        found.retain(|&lane| {
            let connector = roads.connector(lane);
            name(connector.from) == movement.from
                && movement.to.as_ref().is_none_or(|to| name(connector.to) == to)
                && movement.turn.is_none_or(|turn| turn == connector.turn)
        });
        if found.is_empty() {
            faults.unmatched(index, format!("no traffic goes {movement} there"));
        }
        found
    }

    /// Applies a junction's conflict rules. Each rule either removes a conflict, or gives right of
    /// way to its first movement.
    pub fn change_conflicts(
        &self,
        junction: JunctionId,
        roads: &mut Roads,
        faults: &mut RoadFaults,
    ) {
        for (index, given) in self.at(junction) {
            for rule in &given.conflicts {
                let [firsts, seconds] = [&rule.first, &rule.second]
                    .map(|movement| self.select(movement, (junction, index), roads, faults));
                let pairs = firsts
                    .iter()
                    .flat_map(|&first| seconds.iter().map(move |&second| [first, second]));
                let mut is_matched = firsts.is_empty() || seconds.is_empty();
                for pair in pairs {
                    let Some(spans) = roads.take_conflict(pair) else { continue };
                    is_matched = true;
                    if !rule.ignore {
                        roads.set_conflict(pair, spans, false);
                    }
                }
                if !is_matched {
                    faults.unmatched(
                        index,
                        format!("traffic {} never meets that {}", rule.first, rule.second),
                    );
                }
            }
        }
    }

    /// Gives a junction the signal phases of the last entry that has any, and checks them.
    pub fn set_phases(&self, junction: JunctionId, roads: &mut Roads, faults: &mut RoadFaults) {
        let Some((index, given)) =
            self.at(junction).filter(|(_, given)| !given.phases.is_empty()).last()
        else {
            return;
        };
        let phases =
            given.phases.iter().map(|phase| self.phase(phase, (junction, index), roads, faults));
        roads.junctions[junction].phases = phases.collect();
        roads.junctions[junction].has_authored_phases = true;
        faults.check_phases(index, junction, roads);
    }

    /// Resolves an authored phase into connectors and crossings. `at` is the junction's id and the
    /// entry's index in the layout.
    fn phase(
        &self,
        given: &PhaseDef,
        at: (JunctionId, usize),
        roads: &Roads,
        faults: &mut RoadFaults,
    ) -> SignalPhase {
        let [mut protected, permitted] = [&given.green, &given.permitted].map(|movements| {
            let mut lanes: Vec<_> = movements
                .iter()
                .flat_map(|movement| self.select(movement, at, roads, faults))
                .collect();
            lanes.sort_unstable();
            lanes.dedup();
            lanes
        });
        protected.retain(|lane| !permitted.contains(lane));
        let road = |crossing: usize| &self.layout.road[roads.crossings[crossing].road].name;
        let mut walk = roads.junctions[at.0].crossings.clone();
        walk.retain(|&crossing| given.walk.contains(road(crossing)));
        for name in
            given.walk.iter().filter(|name| !walk.iter().any(|&crossing| road(crossing) == *name))
        {
            faults.unmatched(at.1, format!("it has no crossing over `{name}`"));
        }
        SignalPhase { seconds: given.seconds, protected, permitted, walk }
    }
}
