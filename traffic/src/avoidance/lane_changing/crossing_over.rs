//! A lane change that is under way, and the asking for a gap that may come before it.

use serde::{Deserialize, Serialize};
use townsfolk_messages::Tick;
use townsfolk_world::math::FastClamp;

use super::LaneChange;
use crate::{
    avoidance::WayAhead,
    kinematics::Ego,
    network::{EdgeId, Neighbour},
    occupancy::{Mark, MarkKind, WHOLE_LANE},
    path::Path,
    shared::Surroundings,
};

/// The seconds that an unhurried lane change takes.
const LANE_CHANGE_TIME: f32 = 3.0;
/// The sideways metres after which a vehicle is clear of the lane that it is leaving.
const CLEAR_OF_LANE: f32 = 2.6;
/// Two vehicles whose fronts are within this many metres are level, and the lower id goes first.
const DRAW_LEVEL: f32 = 2.0;

/// The stretch of the next lane in which a vehicle asks to be let in.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WantedGap {
    pub link: EdgeId,
    /// The stretch, in metres along the link.
    span: [f32; 2],
}

impl WantedGap {
    pub fn beside(to: &Neighbour, path: &Path, ego: &Ego) -> Self {
        let rear = to.across(path.along());
        Self { link: to.link, span: [rear - 1.0, rear + ego.length] }
    }

    pub fn mark(self, ego: &Ego) -> (EdgeId, Mark) {
        let kind = MarkKind::KeepClear { since: Tick::NEVER, is_held: false, is_long_only: false };
        (self.link, Mark { who: ego.id, kind, span: self.span, band: WHOLE_LANE, speed: 0.0 })
    }

    /// Whether a vehicle that is beside this one and a little ahead asks for a gap in its lane. Of
    /// two that each need the other's lane, the one behind makes the gap.
    pub fn must_drop_back(path: &Path, ego: &Ego, around: &Surroundings) -> bool {
        let front = path.along() + ego.length;
        around.occupancy.marks.on(path.edge()).any(|it| {
            matches!(it.kind, MarkKind::KeepClear { since: Tick::NEVER, .. })
                && it.span[0] < front + around.rules.gap
                && it.span[1] + if it.who < ego.id { DRAW_LEVEL } else { -DRAW_LEVEL } > front
        })
    }
}

/// The link that a vehicle is changing out of.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeavingLane {
    pub link: EdgeId,
    /// The odometer reading at that link's start.
    start: f64,
    /// The metres by which that link lies to the right of the new one.
    offset: f32,
}

impl LeavingLane {
    /// Moves a path over to the new link, with a sideways shift that begins on the old one.
    pub fn begin(change: &LaneChange, path: &mut Path, ego: &Ego, around: &Surroundings) -> Self {
        if let Some(route) = &change.new_route {
            path.set_route(route, around.edges);
        }
        let edge = &around.edges[change.to.link];
        let there = around.world.roads.project_on_lane(edge.lane, ego.kinematics.position);
        let leaving = Self { link: path.edge(), start: path.edge_start(), offset: there.offset };
        path.change_link(there.along - edge.start - ego.length / 2.0, around.edges);
        path.fit_to(&ego.outline(), ego.style, around.edges);
        let shortest = ego.style.class.shortest_shift(there.offset);
        path.shift_to(
            0.0,
            (LANE_CHANGE_TIME * ego.speed).min(change.room).max(shortest),
            ego.style,
        );
        leaving
    }

    /// Returns the vehicle's mark on the old link, unless it is clear of that.
    pub fn mark(self, path: &Path, ego: &Ego) -> Option<(EdgeId, Mark)> {
        // A far vehicle is ahead of the present, so the mark is put where its step began.
        let rear = path.odometer() - f64::from(ego.speed * (ego.seconds - 0.1).at_least(0.0));
        let aside = path.lateral.offset_at(rear) - self.offset;
        let along = (rear - self.start) as f32;
        let mark = Mark {
            who: ego.id,
            kind: MarkKind::ChangingLane,
            span: [along, along + ego.length],
            band: [aside - ego.half_width(), aside + ego.half_width()],
            speed: ego.speed,
        };
        (aside.abs() < CLEAR_OF_LANE + 0.3).then_some((self.link, mark))
    }

    /// Stays behind whatever is in the old lane, unless the vehicle will be out of that lane before
    /// it is there.
    pub fn follow(self, ahead: &mut WayAhead, path: &Path, ego: &Ego, around: &Surroundings) {
        let front = path.front(ego);
        let start = (self.start - front) as f32;
        let is_reached_first = |gap: f32| {
            let front_axle = front + f64::from(gap - ego.style.overhang());
            let aside = path.lateral.offset_at(front_axle) - self.offset;
            gap > -ego.style.overhang() && aside.abs() < CLEAR_OF_LANE.min(self.offset.abs() - 0.2)
        };
        for other in around.occupancy.queue(&around.edges[self.link]).filter(|it| it.id != ego.id) {
            // In a bend the two lanes differ in length, so a vehicle that is close is judged by
            // sight.
            let gap = start + other.rear_at(around.now, around.step);
            let middle = other.outline_at(around.now, around.step).middle;
            let by_sight =
                middle.distance(ego.kinematics.position) - other.length.midpoint(ego.length);
            let nearer = (gap - by_sight).between(0.0, gap.at_least(0.0));
            if is_reached_first(gap - nearer) {
                ahead.follow_vehicle(other, start - nearer, ego, around);
            }
        }
        for mark in around.occupancy.marks.on(self.link) {
            if mark.who != ego.id
                && mark.is_across(0.0, ego.half_width() + 0.3)
                && is_reached_first(start + mark.span[0])
                && !matches!(mark.kind, MarkKind::KeepClear { .. })
            {
                ahead.heed(mark, start + mark.span[0], 0.0, ego, around);
            }
        }
    }
}
