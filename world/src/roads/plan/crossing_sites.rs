//! Decides where people cross the roads, and from that where stop lines are and where pavements
//! start.

use glam::Vec3;
use rstar::{AABB, RTree, primitives::GeomWithData};
use townsfolk_content::{Layout, WayDef};

use super::{
    junction_groups::{CROSSING_ROOM, JunctionGroups},
    network::{RoadNetwork, reverse_leg},
    overrides::JunctionOverrides,
};
use crate::roads::{
    faults::RoadFaults,
    limits::CROSSING_REACH,
    polyline::{intersect, project},
};

/// The width of a crossing along the road, in metres.
pub const CROSSING_WIDTH: f32 = 3.0;
/// A way crosses a road, and does not pass over or under it, if their heights differ by at most
/// this many metres.
const SAME_LEVEL: f32 = 0.6;
/// A way crosses a road, and does not run along it, if the sine of the angle between them is at
/// least this.
const LEAST_SINE: f32 = 0.4;
/// Two crossings that are closer than this many metres along a road are merged.
const SAME_CROSSING: f32 = 4.0;
/// A crossing within this many metres of an arm's mouth belongs to the junction, so traffic stops
/// before it.
const ARM_REACH: f32 = 10.0;

/// The position of a crossing on a forward leg, which is a leg that runs in the order of its road's
/// points.
#[derive(Clone, Copy, Debug)]
pub struct CrossingSite {
    /// The distance from the start of the leg, in metres.
    pub along: f32,
    /// Whether the layout gives the crossing lights of its own.
    pub has_signals: bool,
    /// Whether one of the layout's ways already leads across the road here.
    pub has_way: bool,
}

/// The crossings, stop lines and pavement ends of every leg.
pub struct CrossingSites {
    /// For each pair of legs, the crossings that the layout gives or implies, in order along the
    /// forward leg.
    on_pair: Vec<Vec<CrossingSite>>,
    /// For each leg, the metres from its node to the line at which outgoing lanes start and
    /// incoming lanes stop.
    pub stop_line: Vec<f32>,
    /// For each leg, the metres from its node to where its pavements start.
    pub pavement_start: Vec<f32>,
    /// For each leg, whether a crossing is generated between the starts of its two pavements.
    pub is_crossed: Vec<bool>,
}

/// An R-tree of the segments of all the forward legs, each with its leg's index and its own index
/// in that leg.
type SegmentIndex = RTree<GeomWithData<rstar::primitives::Line<[f32; 3]>, (usize, usize)>>;

impl CrossingSites {
    /// Sites the crossings that the layout lists or that its ways make, and then those at the
    /// mouths of junctions.
    pub fn find(
        layout: &Layout,
        network: &RoadNetwork,
        groups: &JunctionGroups,
        overrides: &JunctionOverrides,
        faults: &mut RoadFaults,
    ) -> Self {
        let mut sites = Self {
            on_pair: vec![Vec::new(); network.legs.len() / 2],
            stop_line: groups.mouth.clone(),
            pavement_start: groups.mouth.clone(),
            is_crossed: vec![false; network.legs.len()],
        };
        let segments = index_segments(network);
        sites.add_ways(&layout.way, network, &segments);
        for (index, crossing) in layout.crossing.iter().enumerate() {
            match nearest(crossing.at, network, &segments) {
                Some((leg, along)) => {
                    sites.add(
                        leg,
                        CrossingSite { along, has_signals: crossing.signals, has_way: false },
                    );
                }
                None => faults.report_stray_crossing(index),
            }
        }
        sites
            .on_pair
            .iter_mut()
            .for_each(|sites| sites.sort_by(|a, b| a.along.total_cmp(&b.along)));
        for (index, group) in groups.all.iter().enumerate() {
            for &arm in &group.arms {
                let chosen = overrides.has_crossing(index, network.legs[arm].road);
                let is_wanted = chosen.unwrap_or_else(|| groups.wants_crossing(arm, network));
                sites.settle_arm(arm, is_wanted, network, groups);
            }
        }
        sites
    }

    /// Returns the crossings on a leg or on its reverse, apart from those that are generated at
    /// junctions.
    pub fn on(&self, leg: usize) -> &[CrossingSite] {
        &self.on_pair[leg / 2]
    }

    /// Adds a crossing to a forward leg, or merges it with one that is close by.
    fn add(&mut self, leg: usize, site: CrossingSite) {
        let sites = &mut self.on_pair[leg / 2];
        match sites.iter_mut().find(|old| (old.along - site.along).abs() < SAME_CROSSING) {
            Some(old) => old.has_signals |= site.has_signals,
            None => sites.push(site),
        }
    }

    /// Adds a crossing wherever the layout's ways reach a road's centre line from both sides,
    /// whether as one way or as two.
    fn add_ways(&mut self, ways: &[WayDef], network: &RoadNetwork, segments: &SegmentIndex) {
        let pairs = ways.iter().flat_map(|way| way.points.windows(2));
        let mut touches: Vec<_> =
            pairs.flat_map(|ends| touches([ends[0], ends[1]], network, segments)).collect();
        touches.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        for group in touches.chunk_by(|one, next| one.0 == next.0 && next.1 - one.1 < 1.0) {
            if (0..2).all(|side| group.iter().any(|touch| touch.2[side])) {
                self.add(
                    group[0].0,
                    CrossingSite { along: group[0].1, has_signals: false, has_way: true },
                );
            }
        }
    }

    /// Returns where the layout's ways cross roads, each as a pair of legs and the metres along it.
    pub fn way_crossings(&self) -> Vec<(usize, f32)> {
        let pairs = self.on_pair.iter().enumerate();
        let all = pairs.flat_map(|(pair, sites)| sites.iter().map(move |site| (pair, site)));
        all.filter(|(_, site)| site.has_way).map(|(pair, site)| (pair, site.along)).collect()
    }

    /// Places an arm's stop line and the start of its pavements. If the arm has no crossing near
    /// its mouth and `is_wanted` is set, it gets one.
    fn settle_arm(
        &mut self,
        arm: usize,
        is_wanted: bool,
        network: &RoadNetwork,
        groups: &JunctionGroups,
    ) {
        let mouth = groups.mouth[arm];
        let length = network.legs[arm].line.length();
        let spare = (groups.length_between_mouths(arm, network) * 0.4).max(0.0);
        let from_node = |site: &CrossingSite| {
            if arm < reverse_leg(arm) { site.along } else { length - site.along }
        };
        let nearest = self.on(arm).iter().map(from_node).fold(f32::INFINITY, f32::min);
        let group = groups.of(arm, network);
        let beyond = CROSSING_ROOM - CROSSING_WIDTH / 2.0;
        if group.is_fork() && nearest < mouth + ARM_REACH.min(spare) {
            self.stop_line[arm] = (nearest + beyond).clamp(mouth, mouth + spare);
        } else if is_wanted {
            self.is_crossed[arm] = true;
            self.stop_line[arm] = mouth + CROSSING_ROOM.min(spare);
            self.pavement_start[arm] = self.stop_line[arm] - beyond.min(self.stop_line[arm] / 2.0);
        } else if group.arms.len() == 1 && group.nodes.len() == 1 {
            self.pavement_start[arm] = 0.0;
        }
    }
}

/// Builds the R-tree of the forward legs' segments.
fn index_segments(network: &RoadNetwork) -> SegmentIndex {
    let of_leg = |leg: usize| {
        network.legs[leg].line.points().windows(2).enumerate().map(move |(index, ends)| {
            let line = rstar::primitives::Line::new(ends[0].to_array(), ends[1].to_array());
            GeomWithData::new(line, (leg, index))
        })
    };
    RTree::bulk_load(network.forward_legs().flat_map(of_leg).collect())
}

/// Returns the forward leg that is nearest to a position, and the distance along it, if one is
/// within reach.
fn nearest(position: Vec3, network: &RoadNetwork, segments: &SegmentIndex) -> Option<(usize, f32)> {
    let near = segments.locate_within_distance(position.to_array(), CROSSING_REACH.powi(2));
    let measured = near.map(|found| {
        let (leg, segment) = found.data;
        let line = &network.legs[leg].line;
        let (fraction, squared) = project(position, line.segment(segment));
        (squared, leg, line.along(segment, fraction))
    });
    let best = measured.min_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
    best.map(|(_, leg, along)| (leg, along))
}

/// Finds where a segment of a way meets roads. Each result has the leg, the distance along it, and
/// whether the way reaches to the leg's left and to its right.
fn touches<'a>(
    way: [Vec3; 2],
    network: &'a RoadNetwork,
    segments: &'a SegmentIndex,
) -> impl Iterator<Item = (usize, f32, [bool; 2])> + 'a {
    let [least, most] = [way[0].min(way[1]) - SAME_LEVEL, way[0].max(way[1]) + SAME_LEVEL];
    let around = AABB::from_corners(least.to_array(), most.to_array());
    segments.locate_in_envelope_intersecting(around).filter_map(move |found| {
        let (leg, segment) = found.data;
        let line = &network.legs[leg].line;
        let road = line.segment(segment);
        let [on_road, on_way] = intersect(road, way)?;
        let meeting = road[0].lerp(road[1], on_road);
        let direction = road[1] - road[0];
        let left = direction.truncate().normalize_or_zero().perp();
        let aside = way.map(|end| (end - meeting).truncate().dot(left));
        let is_level = (way[0].lerp(way[1], on_way).z - meeting.z).abs() <= SAME_LEVEL;
        let is_across = (aside[1] - aside[0]).abs() >= LEAST_SINE * way[0].distance(way[1]);
        let sides = [aside[0].max(aside[1]) > 0.05, aside[0].min(aside[1]) < -0.05];
        (is_level && is_across).then(|| (leg, line.along(segment, on_road), sides))
    })
}
