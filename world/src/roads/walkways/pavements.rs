//! Generates the ways that people walk on along roads: pavements, the corners that join them at
//! junctions, and the ways across crossings.
//!
//! All these ways meet at *pavement ends*, of which each arm of a junction has one on each side.

use crate::nav::CARRIAGEWAY;
use glam::Vec3;
use townsfolk_content::{Layout, Settings, WayDef};

use crate::roads::{
    LinePose, Polyline, curve,
    plan::{
        RoadPlan,
        cross_section::{CrossSection, LEFT, RIGHT},
        crossing_sites::CROSSING_WIDTH,
        network::{RoadLeg, reverse_leg},
    },
    polyline::simplify,
};

/// The most metres by which a pavement may deviate from its exact line. It is large, because each
/// extra point slows every route search.
const TOLERANCE: f32 = 0.2;
/// The walking cost of a crossing. It is a little above a pavement's, so that people cross only
/// when it shortens their route.
const CROSSING_COST: f32 = 1.3;
/// How many metres a pavement that ends reaches onto a carriageway on which people may walk.
const ONTO_ROAD: f32 = 0.4;
/// A pavement continues over side roads that have no pavement only if it turns at most this many
/// degrees round the junction.
const WIDEST_SWEEP: f32 = 215.0;

/// A pavement that runs over the mouth of an arm, with no marked crossing.
pub struct Driveway {
    /// The leg that the pavement runs over.
    pub arm: usize,
    /// The pavement's centre line.
    pub line: Polyline,
    /// The pavement's width, in metres.
    pub width: f32,
}

impl RoadPlan<'_> {
    /// Returns the point at which the pavement on one side of an arm ends, or would end if there
    /// were one. The pose faces away from the junction.
    fn pavement_end(&self, arm: usize, side: usize) -> LinePose {
        let leg = &self.network.legs[arm];
        leg.pose(self.sites.pavement_start[arm], leg.section.pavement_offset(side))
    }

    /// Returns a leg's cross-section.
    fn section(&self, leg: usize) -> &CrossSection {
        &self.network.legs[leg].section
    }

    /// Returns the curve from the left pavement end of the arm `from` to the right pavement end of
    /// the arm `to`.
    fn corner(&self, from: usize, to: usize, via: &[usize], width: f32) -> Vec<Vec3> {
        let ends = [self.pavement_end(from, LEFT).reversed(), self.pavement_end(to, RIGHT)];
        let offset = |leg: &RoadLeg| leg.section.beyond_kerb(RIGHT, width / 2.0);
        // The pavement cuts across a dead-end inner leg, and does not go round it.
        let via: Vec<_> =
            via.iter().copied().filter(|leg| !via.contains(&reverse_leg(*leg))).collect();
        curve::through(&self.groups.guide_poses(ends, &via, offset, self.network))
    }

    /// Finds the arm whose right pavement continues the left pavement of `arm`. Returns that arm,
    /// the inner legs on the way to it, and the minor arms without pavements that lie between the
    /// two.
    fn continuation(&self, arm: usize) -> Option<(usize, Vec<usize>, Vec<usize>)> {
        let (mut next, mut via) = self.groups.next_arm(arm, self.network);
        let mut skipped = Vec::new();
        while !self.section(next).is_paved(RIGHT) {
            let section = self.section(next);
            if section.is_paved(LEFT) || section.priority > self.section(arm).priority {
                return None;
            }
            skipped.push(next);
            let (after, more) = self.groups.next_arm(next, self.network);
            next = after;
            via.extend(more);
        }
        let [from, to] = [self.pavement_end(arm, LEFT), self.pavement_end(next, RIGHT)];
        let sweep = from.direction.angle_to(to.direction).to_degrees().rem_euclid(360.0);
        let is_ring = self.section(arm).is_roundabout;
        (skipped.is_empty() || next != arm && (is_ring || sweep <= WIDEST_SWEEP))
            .then_some((next, via, skipped))
    }
}

/// Collects the walkable ways of a road network.
pub struct PavementBuilder<'a> {
    plan: &'a RoadPlan<'a>,
    /// The ways that have been made so far.
    ways: Vec<WayDef>,
    /// The places at which those ways run over a road with no marked crossing.
    driveways: Vec<Driveway>,
}

impl<'a> PavementBuilder<'a> {
    /// Makes a builder that has no ways yet.
    pub fn new(plan: &'a RoadPlan<'a>) -> Self {
        Self { plan, ways: Vec::new(), driveways: Vec::new() }
    }

    /// Returns the ways and the driveways.
    pub fn into_ways_and_driveways(self) -> (Vec<WayDef>, Vec<Driveway>) {
        (self.ways, self.driveways)
    }

    /// Adds the pavements along every leg, the ways over the crossings, and the corners at every
    /// junction.
    pub fn add_pavements(&mut self) {
        let plan = self.plan;
        for leg in plan.network.forward_legs().filter(|&leg| !plan.groups.is_inner[leg]) {
            for side in [LEFT, RIGHT].into_iter().filter(|&side| plan.section(leg).is_paved(side)) {
                self.add_way(pavement(leg, side, plan), plan.section(leg).pavements[side], 1.0);
            }
        }
        for leg in plan.network.forward_legs() {
            for site in plan.sites.on(leg).iter().filter(|site| !site.has_way) {
                let ends = [LEFT, RIGHT].map(|side| crossing_end(leg, site.along, side, plan));
                self.add_way(ends.to_vec(), CROSSING_WIDTH, CROSSING_COST);
            }
        }

        plan.groups.all.iter().for_each(|group| self.add_corners(&group.arms));
    }

    /// Adds the ways at one junction: across the arms that have crossings, and round each corner
    /// from one pavement to the next.
    fn add_corners(&mut self, arms: &[usize]) {
        let plan = self.plan;
        let mut joined = Vec::new();
        for &arm in arms {
            if plan.sites.is_crossed[arm] {
                self.add_way_across(arm);
                let other_half = plan.groups.other_carriageway(arm, plan.network);
                if let Some(other_half) =
                    other_half.filter(|&other_half| plan.sites.is_crossed[other_half])
                {
                    let median = [
                        plan.pavement_end(arm, LEFT).position,
                        plan.pavement_end(other_half, RIGHT).position,
                    ];
                    self.add_way(median.to_vec(), CROSSING_WIDTH, 1.0);
                }
            }
            let width = plan.section(arm).pavements[LEFT];
            let Some((next, via, skipped)) =
                (width > 0.0).then(|| plan.continuation(arm)).flatten()
            else {
                continue;
            };
            let width = width.min(plan.section(next).pavements[RIGHT]);
            let points = if next == arm && via.is_empty() {
                dead_end(arm, width, plan)
            } else {
                simplify(&plan.corner(arm, next, &via, width), TOLERANCE)
            };
            let line = Polyline::new(points.clone());
            self.driveways.extend(skipped.into_iter().map(|arm| Driveway {
                arm,
                line: line.clone(),
                width,
            }));
            self.add_way(points, width, 1.0);
            joined.extend([(arm, LEFT), (next, RIGHT)]);
        }
        for (arm, side) in arms.iter().flat_map(|&arm| [(arm, LEFT), (arm, RIGHT)]) {
            if plan.section(arm).is_paved(side) && !joined.contains(&(arm, side)) {
                let driveway = self.add_loose_end(arm, side, arms);
                self.driveways.extend(driveway);
            }
        }
    }

    /// Joins a pavement that no other pavement continues to the neighbouring arm: either to its
    /// carriageway, or across it to the pavement on its far side.
    fn add_loose_end(&mut self, arm: usize, side: usize, arms: &[usize]) -> Option<Driveway> {
        let plan = self.plan;
        let after = |arm: usize| plan.groups.next_arm(arm, plan.network).0;
        let neighbour = match side {
            LEFT => Some(after(arm)),
            _ => arms.iter().copied().find(|&other| after(other) == arm),
        };
        let neighbour = neighbour.filter(|&neighbour| neighbour != arm)?;
        let section = plan.section(neighbour);
        let width = plan.section(arm).pavements[side];
        let is_bare = !section.is_paved(1 - side);
        let is_shared = is_bare && section.walking_cost > 0.0;
        let step = if side == LEFT { -ONTO_ROAD } else { ONTO_ROAD };
        let edge = plan.pavement_end(neighbour, 1 - side).aside(if is_shared { step } else { 0.0 });
        let mut points =
            simplify(&curve::through(&[plan.pavement_end(arm, side).reversed(), edge]), TOLERANCE);
        let changes_sides =
            is_bare && !is_shared && section.is_paved(side) && !section.is_roundabout;
        let across =
            changes_sides.then(|| vec![edge.position, plan.pavement_end(neighbour, side).position]);
        points.extend(across.iter().flatten());
        self.add_way(points, width, 1.0);
        across.map(|points| Driveway { arm: neighbour, line: Polyline::new(points), width })
    }

    /// Adds the way over an arm's crossing, from one pavement end to the other.
    fn add_way_across(&mut self, arm: usize) {
        let plan = self.plan;
        let ends = [LEFT, RIGHT].map(|side| plan.pavement_end(arm, side).position);
        self.add_way(ends.to_vec(), CROSSING_WIDTH, CROSSING_COST);
    }

    /// Adds a way along each road on which people may walk. Returns the centre line and the width
    /// of every road.
    pub fn add_carriageways(
        &mut self,
        layout: &Layout,
        settings: &Settings,
    ) -> Vec<(Polyline, f32)> {
        let mut carriageways = Vec::new();
        for (road, centre_line) in layout.road.iter().zip(&self.plan.network.centre_lines) {
            let section = CrossSection::of(road, settings);
            let width = 2.0 * section.half_width();
            if section.walking_cost > 0.0 {
                let first = self.ways.len();
                self.add_way(centre_line.clone(), width, section.walking_cost);
                self.ways[first..].iter_mut().for_each(|way| way.name = Some(CARRIAGEWAY.into()));
            }
            let points = if centre_line.is_empty() { &road.points } else { centre_line };
            carriageways.push((Polyline::new(points.clone()), width));
        }
        carriageways
    }

    /// Adds a way, unless it has no length.
    fn add_way(&mut self, mut points: Vec<Vec3>, width: f32, cost: f32) {
        points.dedup();
        if points.len() > 1 {
            let mut way = WayDef::new(points, width);
            way.cost = cost;
            self.ways.push(way);
        }
    }
}

/// Returns the point at which a crossing, `along` metres along a forward leg, meets the pavement on
/// `side`. A crossing that lies beyond the pavement's end uses that end.
fn crossing_end(leg: usize, along: f32, side: usize, plan: &RoadPlan) -> Vec3 {
    let RoadLeg { line, section, .. } = &plan.network.legs[leg];
    let is_outer = !plan.groups.is_inner[leg];
    if is_outer && along <= plan.sites.pavement_start[leg] {
        plan.pavement_end(leg, side).position
    } else if is_outer && along >= line.length() - plan.sites.pavement_start[reverse_leg(leg)] {
        plan.pavement_end(reverse_leg(leg), 1 - side).position
    } else {
        line.pose(along).aside(section.pavement_offset(side)).position
    }
}

/// Returns the centre line of the pavement on one side of a leg, from end to end, with a point at
/// each crossing.
fn pavement(leg: usize, side: usize, plan: &RoadPlan) -> Vec<Vec3> {
    let RoadLeg { line, section, .. } = &plan.network.legs[leg];
    let [start, end] = [
        plan.sites.pavement_start[leg],
        line.length() - plan.sites.pavement_start[reverse_leg(leg)],
    ];
    let crossings = plan.sites.on(leg).iter().filter(|site| !site.has_way).map(|site| site.along);
    let stops = crossings.filter(|along| start < *along && *along < end).chain([end]);
    let mut points = vec![plan.pavement_end(leg, side).position];
    let mut from = start;
    for to in stops {
        let piece = simplify(&line.parallel([from, to], section.pavement_offset(side)), TOLERANCE);
        points.extend(&piece[1..piece.len() - 1]);
        points.push(crossing_end(leg, to, side, plan));
        from = to;
    }
    points
}

/// Returns the line of a pavement that goes round the end of a dead-end road.
fn dead_end(arm: usize, width: f32, plan: &RoadPlan) -> Vec<Vec3> {
    let [left, right] = [LEFT, RIGHT].map(|side| plan.pavement_end(arm, side));
    let beyond = -plan.sites.pavement_start[arm] - width / 2.0;
    [left, left.ahead(beyond), right.ahead(beyond), right].map(|pose| pose.position).to_vec()
}
