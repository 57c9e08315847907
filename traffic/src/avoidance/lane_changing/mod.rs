//! Lane changes by MOBIL (Kesting, Treiber and Helbing, 2007). A driver changes lanes if that is
//! safe for the vehicle behind, and gains more than it costs that vehicle. Its route adds a bias to
//! the gain.

mod crossing_over;

use townsfolk_messages::AgentId;

pub use self::crossing_over::{LeavingLane, WantedGap};
use super::car_following::{desired_gap, following_acceleration, pull_out_gap};
use crate::{
    kinematics::{Ego, STANDING},
    network::{EdgeId, Neighbour, SizeClass},
    occupancy::MarkKind,
    path::Path,
    shared::Surroundings,
};

/// The hardest that a lane change may make anyone brake, in metres a second squared.
const SAFE_BRAKING: f32 = 3.0;
/// The weight that a driver gives to the loss of the vehicle behind.
const POLITENESS: f32 = 0.3;
/// The least gain in acceleration for which a driver changes lanes, in metres a second squared.
const THRESHOLD: f32 = 0.8;
/// A change that the route needs is made at any cost once the last chance is this many seconds or
/// this many metres away.
const URGENT_WITHIN: [f32; 2] = [5.0, 30.0];
/// The metres of link that must be left, for a driver to leave the lane that its route needs.
const ROOM_TO_RETURN: f32 = 60.0;
/// The metres behind a vehicle in which it looks for traffic in the next lane.
const LOOK_BACK: f32 = 50.0;
/// The metres ahead at which a driver starts to prefer a lane in which nothing stands.
const LOOK_AHEAD: f32 = 40.0;

/// A lane change that a driver wants to make now.
#[derive(Clone, Debug)]
pub struct LaneChange {
    pub to: Neighbour,
    /// The route from the new link on, unless the change is a step of the present route.
    pub new_route: Option<Vec<EdgeId>>,
    /// The most metres that the move may take.
    pub room: f32,
    /// Whether the driver is getting out from behind something that stands.
    pub is_remedy: bool,
}

/// What a driver makes of the lanes beside it.
pub enum LaneChoice {
    Stay,
    Change(LaneChange),
    /// The route needs a change to this lane now, and this vehicle leaves no gap.
    Blocked(Neighbour, Option<AgentId>),
}

/// The nearest thing ahead in one lane.
#[derive(Clone, Copy)]
struct Ahead {
    who: Option<AgentId>,
    gap: f32,
    speed: f32,
}

/// Weighs up the lane changes of a vehicle that is on its resting link.
pub struct Mobil<'a> {
    pub path: &'a Path,
    pub ego: &'a Ego<'a>,
    pub around: &'a Surroundings<'a>,
}

impl Mobil<'_> {
    pub fn choose(&self) -> LaneChoice {
        let Self { path, ego, around } = *self;
        let link = path.edge();
        let front = path.along() + ego.length;
        let own = self.ahead_on(link, path.along());
        let needed =
            path.uncleared_edges().iter().take_while(|&&it| around.edges.is_link(it)).count();
        let is_held_up = own.speed < STANDING && own.gap < LOOK_AHEAD;
        let own_acceleration = self.acceleration_behind(own);
        if needed == 0
            && (own_acceleration > ego.style.acceleration - THRESHOLD
                || ego.style.class == SizeClass::Long)
        {
            return LaneChoice::Stay;
        }
        for &to in around.network.neighbours.of(link) {
            let is_needed = needed > 0 && to.link == path.edge_after_resting();
            let left = to.last_chance(ego.style.class, needed.max(1)) - front;
            if needed > 0 && !is_needed || path.along() < to.span[0] || left < -1.0 {
                continue;
            }
            let is_urgent = is_needed && left < URGENT_WITHIN[1].max(URGENT_WITHIN[0] * ego.speed);
            let shortest = ego.style.class.shortest_shift(to.distance);
            let room = (left + shortest).min(own.gap + own.speed * 2.0);
            let gain = match self.gain_from(&to, own_acceleration) {
                Ok(gain) if room >= shortest - 1.0 => gain,
                Ok(_) if is_urgent => return LaneChoice::Blocked(to, own.who),
                Err(blocker) if is_urgent => return LaneChoice::Blocked(to, blocker),
                _ => continue,
            };
            if is_needed && (is_urgent || gain > -THRESHOLD) {
                return LaneChoice::Change(LaneChange {
                    to,
                    new_route: None,
                    room,
                    is_remedy: false,
                });
            }
            if needed == 0
                && gain > THRESHOLD
                && around.room_on(to.link, ego.id) > 2.0 * around.queue_length(ego.length)
                && let Some(route) = self.route_by(&to, left)
            {
                return LaneChoice::Change(LaneChange {
                    to,
                    new_route: Some(route),
                    room,
                    is_remedy: is_held_up,
                });
            }
        }
        LaneChoice::Stay
    }

    /// Returns the nearest thing on a link that is ahead of a vehicle whose rear is `rear` metres
    /// along it.
    fn ahead_on(&self, link: EdgeId, rear: f32) -> Ahead {
        let Self { ego, around, .. } = *self;
        let queue = around.occupancy.queue(&around.edges[link]).filter(|it| it.id != ego.id);
        let mut vehicles = queue.map(|it| (it.id, it.rear_at(around.now, around.step), it.speed));
        let marks = around.occupancy.marks.on(link).filter(|it| {
            let is_ignored = matches!(
                it.kind,
                MarkKind::PedestrianWaiting { .. }
                    | MarkKind::KeepClear { is_held: false, .. }
                    | MarkKind::KeepClear { is_long_only: true, .. }
            );
            !is_ignored
                && it.who != ego.id
                && it.span[1] > rear - 1.0
                && it.is_across(0.0, ego.half_width() + 0.3)
        });
        let all = vehicles
            .find(|it| it.1 >= rear)
            .into_iter()
            .chain(marks.map(|it| (it.who, it.span[0], it.speed)));
        let nearest = all.min_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map_or(Ahead { who: None, gap: 1e4, speed: ego.speed }, |(who, along, speed)| {
            Ahead { who: Some(who), gap: along - rear - ego.length, speed }
        })
    }

    /// Returns the acceleration that a leader allows. A queue that stands counts from farther off
    /// than it would make the driver brake, so that drivers spread over the lanes before a
    /// junction.
    fn acceleration_behind(&self, ahead: Ahead) -> f32 {
        let Self { ego, around, .. } = *self;
        let speed = if ahead.speed < STANDING { ego.speed.max(6.0) } else { ego.speed };
        let least =
            if ahead.speed < STANDING { pull_out_gap(ego.style.class) } else { around.rules.gap };
        following_acceleration(ego.style, speed, ahead.gap, ahead.speed, least)
            .max(-2.0 * SAFE_BRAKING)
    }

    /// Returns MOBIL's incentive for a change, or the vehicle that makes it unsafe.
    fn gain_from(&self, to: &Neighbour, own_acceleration: f32) -> Result<f32, Option<AgentId>> {
        let Self { path, ego, around } = *self;
        let rear = to.across(path.along());
        let ahead = self.ahead_on(to.link, rear);
        let least = around.rules.gap / 2.0;
        if ahead.gap < least
            || following_acceleration(ego.style, ego.speed, ahead.gap, ahead.speed, least)
                < -SAFE_BRAKING
        {
            return Err(ahead.who);
        }
        let mut loss = 0.0_f32;
        for (other, start) in around.occupancy.on_or_before(to.link, LOOK_BACK - rear, around.edges)
        {
            let gap = rear - start - other.rear - other.length;
            // Until its next step, a vehicle that has just reached the link is in the queue of the
            // edge before, where `ahead_on` does not look.
            let is_behind = start < 0.0 || other.rear_at(around.now, around.step) < rear;
            // Only a vehicle with a grant can come on to the link, and nobody gets ahead of a
            // grant.
            let will_follow = is_behind
                && (other.resting == to.link
                    || other.live_claims != 0 && other.resting != other.edge());
            let has_moved_on = other.resting != to.link
                && (start == 0.0
                    || !other
                        .route
                        .iter()
                        .take_while(|&&it| it != to.link)
                        .any(|&it| it == other.resting));
            if !will_follow || other.id == ego.id || other.resting != to.link && !has_moved_on {
                continue;
            }
            let wanted = desired_gap(ego.style, other.speed, ego.speed, least);
            let braking = ego.style.acceleration * ((wanted / gap.max(0.05)).powi(2) - 1.0);
            // A vehicle that is in a junction must be able to leave it.
            let is_trapped =
                start < 0.0 && ego.is_standing() && rear < around.queue_length(other.length);
            if gap < least / 2.0 || braking > SAFE_BRAKING || has_moved_on || is_trapped {
                return Err(Some(other.id));
            }
            loss = loss.max(braking);
        }
        Ok(self.acceleration_behind(ahead) - own_acceleration - POLITENESS * loss)
    }

    /// Returns the rest of the route as it would be after a change to a neighbour. It joins the
    /// present route after the next junction if it can, and otherwise changes back in the `left`
    /// metres that remain.
    fn route_by(&self, to: &Neighbour, left: f32) -> Option<Vec<EdgeId>> {
        let Self { path, ego, around } = *self;
        let graph = &around.network.graph;
        let rest = path.uncleared_edges();
        let next = rest.iter().position(|&it| around.edges.is_link(it))?;
        let continues = rest.get(next + 1).is_some_and(|&it| !around.edges.is_link(it));
        let open = graph.arcs.of(to.link).iter().filter(|arc| {
            let mut edges = graph.vias.of(arc.via).iter().chain([&arc.to, &to.link]);
            arc.changes == 0 && !edges.any(|&it| around.conditions.is_closed(&around.edges[it]))
        });
        let mut joins = open.filter_map(|arc| {
            let has_room = |it: &Neighbour| {
                continues && it.span[0] < 1.0 && it.last_chance(ego.style.class, 1) > ROOM_TO_RETURN
            };
            let joined = match rest[next..] {
                [first, ..] if first == arc.to => next + 1,
                [_, second, ..] if second == arc.to => next + 2,
                _ if around.network.neighbour(arc.to, rest[next]).is_some_and(has_room) => next,
                _ => return None,
            };
            Some([&[to.link], graph.vias.of(arc.via), &[arc.to], &rest[joined..]].concat())
        });
        joins
            .next()
            .or_else(|| (left > ROOM_TO_RETURN).then(|| [&[to.link, path.edge()], rest].concat()))
    }
}
