//! A body's current movement: its target, the route there, and its progress along that route.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Cause, Tick, intent::Passage, motion::MotionIntent};

use super::{area_set::AreaSet, flight::Flight, pose::Pose};
use crate::{
    nav::{Corner, SegmentKind},
    packed,
};

/// A walker tries at most this many ways round vehicles within this many metres.
const MAX_DODGES: u8 = 10;
const ONE_PLACE: f32 = 20.0;

/// Two spots within this many metres of each other are one blockage.
const SAME_BLOCKAGE: f32 = 1.5;

/// One movement of a body, from the intent that started it until the body stops.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Trip {
    /// The position that the body is going to.
    pub target: Vec3,
    /// How many metres from the target the body may stop, if other people stand there.
    pub within: f32,
    /// The desired speed, in metres a second.
    pub speed: f32,
    /// The cause of the intent. Reports about this trip carry it.
    pub cause: Cause,
    /// The corners that are still ahead, in reverse order, so the next corner is the last element.
    /// Until this trip's route is planned, these are the corners of the previous trip, so that a
    /// walker who changes target does not stop.
    pub corners: Vec<Corner>,
    /// The target for which the corners were planned, or `None` while the trip waits for a route.
    pub planned_for: Option<Vec3>,
    /// The link (door, ladder or jump) at which the corners end, and whether the actor has been
    /// sent the report that the body is near that link.
    pub link: Option<(Passage, bool)>,
    /// Set if this trip takes the body across a link.
    pub crossing: Option<Box<LinkCrossing>>,
    /// Set if the body is thrown or carried, and does not walk.
    pub passive_motion: Option<Box<PassiveMotion>>,
    /// The direction of a trip that has no target yet. Route planning turns it into a target.
    pub direction: Option<Vec2>,
    /// The tick at which the body last made progress, and its distance in metres from the next
    /// corner at that time. The distance is `f32::MAX` until it has been measured.
    pub progress: (Tick, f32),
    /// Whether other walkers have pressed against the body since it last made progress.
    pub was_crowded: bool,
    /// A tick and the body's position at that tick, which are renewed whenever the body gets a
    /// few metres from the position. An old tick shows that the body is going round in circles.
    pub stuck_anchor: Option<(Tick, Vec3)>,
    /// How many detours the body has made round people who stand in its way.
    pub detours: u8,
    /// The tick until which the body waits at a kerb for traffic.
    pub kerb_wait_until: Tick,
    /// How many checks for traffic in a row have made the body wait.
    pub kerb_checks: u16,
    /// The tick until which the body squeezes past people, and the crowd leaves it alone.
    #[serde(default)]
    pub squeeze_until: Tick,
    /// Set if the body is only making way for someone. Its actor knows nothing of such a trip.
    #[serde(default)]
    pub giving_way: Option<Box<GivingWay>>,
    /// Where a person or a vehicle stands that will not make way. Later routes are planned round that spot.
    #[serde(default)]
    pub blocked_at: Option<Box<Vec3>>,
    /// How often the walker has tried to get round a vehicle, and where it was when the count began.
    #[serde(default)]
    pub vehicle_dodges: (u8, Vec2),
}

/// A body's passage across a door, a ladder or a jump. The body always finishes at one of the ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LinkCrossing {
    /// The end at which the body enters the link, and the end at which it leaves.
    pub ends: [Vec3; 2],
    /// An intent that arrived during the crossing. It starts once the body is off the link.
    pub pending_intent: Option<(MotionIntent, Cause)>,
}

/// What a body that steps aside for someone does next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GivingWay {
    /// The corners of the way back, with the next one last. There are none once the body is on it.
    pub way_back: Vec<Corner>,
    /// The tick at which the body starts back.
    pub until: Tick,
    /// The direction that the body faced, in radians.
    pub heading: f32,
}

/// A way in which a body moves without walking.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum PassiveMotion {
    /// The body has been thrown, and the built-in physics moves it.
    Flight(Flight),
    /// The agent `by` carries or drags the body, which follows `behind` metres behind that agent.
    Carried { by: AgentId, behind: f32 },
}

impl Trip {
    /// Makes a trip that has no route yet.
    pub fn new(target: Vec3, speed: f32, cause: Cause, now: Tick) -> Self {
        Self {
            target,
            within: 0.0,
            speed,
            cause,
            corners: Vec::new(),
            planned_for: None,
            link: None,
            crossing: None,
            passive_motion: None,
            direction: None,
            progress: (now, f32::MAX),
            was_crowded: false,
            stuck_anchor: None,
            detours: 0,
            kerb_wait_until: Tick(0),
            kerb_checks: 0,
            squeeze_until: Tick(0),
            giving_way: None,
            blocked_at: None,
            vehicle_dodges: (0, Vec2::ZERO),
        }
    }

    /// Whether the walker may try to get round one more vehicle. One that has tried many times in one
    /// place would only go to and fro, so it stays where it is and gets stuck.
    pub fn may_dodge_a_vehicle(&mut self, here: Vec3) -> bool {
        if self.vehicle_dodges.0 == 0 || self.vehicle_dodges.1.distance(here.truncate()) > ONE_PLACE
        {
            self.vehicle_dodges = (0, here.truncate());
        }
        self.vehicle_dodges.0 < MAX_DODGES
    }

    /// Asks for a new route round a spot at which the way is blocked, and returns whether the caller must
    /// queue it. A walker tries that once for each spot.
    pub fn avoid(&mut self, spot: Vec3) -> bool {
        let is_new = self.planned_for.is_some()
            && !self.has_reported_link()
            && self.blocked_at.as_ref().is_none_or(|it| it.distance(spot) > SAME_BLOCKAGE);
        if is_new {
            self.blocked_at = Some(Box::new(spot));
            self.planned_for = None;
        }
        is_new
    }

    /// Stores a planned route, cut off at its first link. The actor must claim a link before the
    /// body crosses it.
    pub fn set_route(&mut self, mut corners: Vec<Corner>) {
        let link = corners.iter().enumerate().rev().find_map(|(index, corner)| match corner.kind {
            SegmentKind::Link(passage) => Some((index, passage)),
            _ => None,
        });
        corners.drain(..link.map_or(0, |(index, _)| index + 1));
        corners.shrink_to_fit();
        self.corners = corners;
        self.planned_for = Some(self.target);
        self.link = link.map(|(_, passage)| (passage, false));
        self.progress.1 = f32::MAX;
    }

    /// Whether this is an ordinary walk, and not a link crossing or a passive motion.
    pub fn is_walk(&self) -> bool {
        self.crossing.is_none() && self.passive_motion.is_none()
    }

    /// Whether the actor has been told that the body is near the link at the end of the route.
    pub fn has_reported_link(&self) -> bool {
        self.link.is_some_and(|(_, is_reported)| is_reported)
    }

    /// Restarts the timer that detects a stuck body.
    #[inline]
    pub fn reset_progress(&mut self, now: Tick) {
        self.progress = (now, f32::MAX);
    }

    /// Returns the straight segments of the remaining route, starting at `here`.
    pub fn segments(&self, here: Vec3) -> impl Iterator<Item = [Vec3; 2]> {
        self.corners.iter().rev().scan(here, |last, corner| {
            Some([std::mem::replace(last, corner.position), corner.position])
        })
    }

    /// Returns the length of the remaining route, unless it is longer than `max_metres`.
    pub fn remaining_within(&self, here: Vec3, max_metres: f32) -> Option<f32> {
        self.segments(here).try_fold(0.0, |sum, [from, to]| {
            Some(sum + from.distance(to)).filter(|&sum| sum <= max_metres)
        })
    }

    /// Whether the remaining route passes through any of the `areas`.
    pub fn leads_through(&self, here: Vec3, areas: &AreaSet) -> bool {
        self.segments(here).any(|segment| areas.is_crossed_by(segment.map(Vec3::truncate)))
    }

    /// Moves `pose` along the route for `seconds`, with no avoidance. Returns the seconds that
    /// remain to the next corner, or `None` if the body has reached the end of the route.
    pub fn follow(&mut self, pose: &mut Pose, seconds: f32) -> Option<f32> {
        let mut stride = self.speed * seconds;
        while let Some(corner) = self.corners.last() {
            let (direction, distance) = (corner.position - pose.position).normalize_and_length();
            if distance > stride {
                let velocity = direction * self.speed;
                // An arc tangent costs more than the rest of the step, so the heading is computed
                // only when the velocity changes, which is once for each corner.
                if !velocity.abs_diff_eq(pose.velocity, 0.01) && velocity.truncate() != Vec2::ZERO {
                    pose.heading = velocity.truncate().to_angle();
                }
                pose.position += direction * stride;
                pose.velocity = velocity;
                return Some((distance - stride) / self.speed);
            }
            stride -= distance;
            pose.position = corner.position;
            self.corners.pop();
            packed::trim(&mut self.corners);
        }
        None
    }
}
