//! The ways that roads give people to walk on. Their ends meet at posts: one on each side of each arm.

use glam::Vec3;
use townsfolk_content::{Layout, Settings, WayDef};

use super::{
    Line, Plan, Pose, Roads, curve,
    line::simplify,
    network::{Leg, Network, back},
    section::{LEFT, RIGHT, Section},
    sites::CROSSING_WIDTH,
};

/// Metres by which a pavement may stray from its true line. Every point costs in every route.
const TOLERANCE: f32 = 0.2;
/// A little above a pavement's, so that people cross only when it gets them somewhere.
const CROSSING_COST: f32 = 1.3;
/// Metres by which a pavement that ends reaches onto a carriageway that people may use.
const ONTO_ROAD: f32 = 0.4;
/// Degrees round a junction up to which a pavement goes on over the side roads that have none.
const WIDEST_SWEEP: f32 = 215.0;

/// A pavement that runs over the mouth of an arm, where no crossing is marked.
pub struct Driveway {
    pub arm: usize,
    pub line: Line,
    pub width: f32,
}

impl Plan<'_> {
    /// Where a pavement on one side of an arm ends, or would. It faces away from the junction.
    fn post(&self, arm: usize, side: usize) -> Pose {
        let leg = &self.network.legs[arm];
        leg.pose(self.sites.post[arm], leg.section.pavement_offset(side))
    }

    fn section(&self, leg: usize) -> &Section {
        &self.network.legs[leg].section
    }

    /// The line from the left post of `from` to the right post of `to`.
    fn corner(&self, from: usize, to: usize, via: &[usize], width: f32) -> Vec<Vec3> {
        let posts = [self.post(from, LEFT).reversed(), self.post(to, RIGHT)];
        let offset = |leg: &Leg| leg.section.beyond_kerb(RIGHT, width / 2.0);
        // A stub within the junction is stepped over, not walked round.
        let via: Vec<_> = via.iter().copied().filter(|leg| !via.contains(&back(*leg))).collect();
        curve::through(&self.knots.thread(posts, &via, offset, self.network))
    }

    /// The arm whose right pavement goes on from the left one of `arm`, the inner legs on the way
    /// there, and the minor arms without pavements that lie between.
    fn continuation(&self, arm: usize) -> Option<(usize, Vec<usize>, Vec<usize>)> {
        let ((mut next, mut via), mut skipped) =
            (self.knots.round_corner(arm, self.network), Vec::new());
        while !self.section(next).is_paved(RIGHT) {
            let section = self.section(next);
            if section.is_paved(LEFT) || section.priority > self.section(arm).priority {
                return None;
            }
            skipped.push(next);
            let (after, more) = self.knots.round_corner(next, self.network);
            next = after;
            via.extend(more);
        }
        let [from, to] = [self.post(arm, LEFT), self.post(next, RIGHT)];
        let sweep = from.direction.angle_to(to.direction).to_degrees().rem_euclid(360.0);
        let is_ring = self.section(arm).is_roundabout;
        (skipped.is_empty() || next != arm && (is_ring || sweep <= WIDEST_SWEEP))
            .then_some((next, via, skipped))
    }
}

impl Roads {
    pub(super) fn add_pavements(&mut self, plan: &Plan) -> Vec<Driveway> {
        for leg in plan.network.forward_legs().filter(|&leg| !plan.knots.is_inner[leg]) {
            for side in [LEFT, RIGHT].into_iter().filter(|&side| plan.section(leg).is_paved(side)) {
                self.add_way(pavement(leg, side, plan), plan.section(leg).pavements[side], 1.0);
            }
        }
        for leg in plan.network.forward_legs() {
            for site in plan.sites.on(leg).iter().filter(|site| !site.has_way) {
                let ends = [LEFT, RIGHT].map(|side| station(leg, site.along, side, plan));
                self.add_way(ends.to_vec(), CROSSING_WIDTH, CROSSING_COST);
            }
        }
        let mut driveways = Vec::new();
        plan.knots.all.iter().for_each(|knot| self.add_corners(&knot.arms, plan, &mut driveways));
        driveways
    }

    fn add_corners(&mut self, arms: &[usize], plan: &Plan, driveways: &mut Vec<Driveway>) {
        let mut joined = Vec::new();
        for &arm in arms {
            if plan.sites.is_crossed[arm] {
                self.add_way_across(arm, plan);
                let twin = plan.knots.twin(arm, plan.network);
                if let Some(twin) = twin.filter(|&twin| plan.sites.is_crossed[twin]) {
                    let median = [plan.post(arm, LEFT).position, plan.post(twin, RIGHT).position];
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
            let line = Line::new(points.clone());
            driveways.extend(skipped.into_iter().map(|arm| Driveway {
                arm,
                line: line.clone(),
                width,
            }));
            self.add_way(points, width, 1.0);
            joined.extend([(arm, LEFT), (next, RIGHT)]);
        }
        for (arm, side) in arms.iter().flat_map(|&arm| [(arm, LEFT), (arm, RIGHT)]) {
            if plan.section(arm).is_paved(side) && !joined.contains(&(arm, side)) {
                driveways.extend(self.add_loose_end(arm, side, arms, plan));
            }
        }
    }

    /// Leads a pavement that nothing continues to whatever else there is to walk on.
    fn add_loose_end(
        &mut self,
        arm: usize,
        side: usize,
        arms: &[usize],
        plan: &Plan,
    ) -> Option<Driveway> {
        let after = |arm: usize| plan.knots.round_corner(arm, plan.network).0;
        let neighbour = match side {
            LEFT => Some(after(arm)),
            _ => arms.iter().copied().find(|&other| after(other) == arm),
        };
        let neighbour = neighbour.filter(|&neighbour| neighbour != arm)?;
        let (section, width) = (plan.section(neighbour), plan.section(arm).pavements[side]);
        let is_bare = !section.is_paved(1 - side);
        let is_shared = is_bare && section.walking_cost > 0.0;
        let step = if side == LEFT { -ONTO_ROAD } else { ONTO_ROAD };
        let edge = plan.post(neighbour, 1 - side).aside(if is_shared { step } else { 0.0 });
        let mut points =
            simplify(&curve::through(&[plan.post(arm, side).reversed(), edge]), TOLERANCE);
        let changes_sides =
            is_bare && !is_shared && section.is_paved(side) && !section.is_roundabout;
        let across =
            changes_sides.then(|| vec![edge.position, plan.post(neighbour, side).position]);
        points.extend(across.iter().flatten());
        self.add_way(points, width, 1.0);
        across.map(|points| Driveway { arm: neighbour, line: Line::new(points), width })
    }

    fn add_way_across(&mut self, arm: usize, plan: &Plan) {
        let ends = [LEFT, RIGHT].map(|side| plan.post(arm, side).position);
        self.add_way(ends.to_vec(), CROSSING_WIDTH, CROSSING_COST);
    }

    pub(super) fn add_carriageways(
        &mut self,
        layout: &Layout,
        settings: &Settings,
        network: &Network,
    ) {
        for (road, middle) in layout.road.iter().zip(&network.middles) {
            let section = Section::of(road, settings);
            let width = 2.0 * section.half_width();
            if section.walking_cost > 0.0 {
                self.add_way(middle.clone(), width, section.walking_cost);
            }
            let points = if middle.is_empty() { &road.points } else { middle };
            self.carriageways.push((Line::new(points.clone()), width));
        }
    }

    fn add_way(&mut self, mut points: Vec<Vec3>, width: f32, cost: f32) {
        points.dedup();
        if points.len() > 1 {
            let mut way = WayDef::new(points, width);
            way.cost = cost;
            self.ways.push(way);
        }
    }
}

/// Where a crossing `along` a forward leg meets the pavement. Short of the posts, it uses them.
fn station(leg: usize, along: f32, side: usize, plan: &Plan) -> Vec3 {
    let Leg { line, section, .. } = &plan.network.legs[leg];
    let is_outer = !plan.knots.is_inner[leg];
    if is_outer && along <= plan.sites.post[leg] {
        plan.post(leg, side).position
    } else if is_outer && along >= line.length() - plan.sites.post[back(leg)] {
        plan.post(back(leg), 1 - side).position
    } else {
        line.pose(along).aside(section.pavement_offset(side)).position
    }
}

/// From post to post, with a point at each crossing.
fn pavement(leg: usize, side: usize, plan: &Plan) -> Vec<Vec3> {
    let Leg { line, section, .. } = &plan.network.legs[leg];
    let [start, end] = [plan.sites.post[leg], line.length() - plan.sites.post[back(leg)]];
    let crossings = plan.sites.on(leg).iter().filter(|site| !site.has_way).map(|site| site.along);
    let stops = crossings.filter(|along| start < *along && *along < end).chain([end]);
    let (mut points, mut from) = (vec![plan.post(leg, side).position], start);
    for to in stops {
        let piece = simplify(&line.parallel([from, to], section.pavement_offset(side)), TOLERANCE);
        points.extend(&piece[1..piece.len() - 1]);
        points.push(station(leg, to, side, plan));
        from = to;
    }
    points
}

fn dead_end(arm: usize, width: f32, plan: &Plan) -> Vec<Vec3> {
    let [left, right] = [LEFT, RIGHT].map(|side| plan.post(arm, side));
    let beyond = -plan.sites.post[arm] - width / 2.0;
    [left, left.ahead(beyond), right.ahead(beyond), right].map(|pose| pose.position).to_vec()
}
