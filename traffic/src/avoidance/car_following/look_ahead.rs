//! Looks along a vehicle's route for all that it must follow, stop for or keep out of.

use townsfolk_messages::AgentId;
use townsfolk_world::math::FastClamp;

use super::{WayAhead, desired_gap, needed_half_width, pull_out_gap};
use crate::{
    avoidance::{LocalAvoidance, passing::is_passable, reservation::is_asked_to_drive_on},
    kinematics::Ego,
    network::{EdgeId, STOP_LINE_GAP, SizeClass},
    occupancy::{MarkKind, Presence},
    path::Path,
    routing::{JunctionClaims, Way},
    shared::Surroundings,
};

/// The metres beyond a stop line within which a vehicle could not stop for someone without blocking
/// the junction.
const JUST_BEYOND_THE_LINE: f32 = 8.0;

/// What keeps a vehicle from using the way through a junction, whatever the junction says.
pub enum WayBlocked {
    /// This obstacle stands on this edge.
    Obstacle(AgentId, EdgeId),
    /// Someone else has asked for a stretch of it.
    Reserved(AgentId),
}

/// One driver's view of the road ahead.
pub struct LookAhead<'a> {
    pub avoidance: &'a LocalAvoidance,
    pub path: &'a Path,
    pub ego: &'a Ego<'a>,
    pub around: &'a Surroundings<'a>,
}

impl LookAhead<'_> {
    /// Looks along the granted route. `leader` is the next vehicle on the same edge, and `to_end`
    /// is the metres to the end of the drive.
    #[inline]
    pub fn scan(
        &self,
        leader: Option<&Presence>,
        claims: &mut JunctionClaims,
        to_end: Option<f32>,
    ) -> WayAhead {
        let Self { path, ego, around, .. } = *self;
        let mut ahead = WayAhead::clear(to_end);
        let horizon = desired_gap(ego.style, ego.speed, 0.0, 15.0);
        let mut leader = leader;
        let mut is_following = false;
        // The metres from the vehicle's front to the start of each edge.
        let mut start = -path.along() - ego.length;
        for (index, &id) in path.cleared_edges().iter().enumerate() {
            let edge = &around.edges[id];
            if !is_following {
                if index > 0 {
                    leader = around.occupancy.queue(edge).find(|it| it.id != ego.id);
                }
                if let Some(leader) = leader {
                    ahead.follow_vehicle(leader, start, ego, around);
                    ahead.is_queuing |= leader.resting == path.resting_link();
                    is_following = true;
                }
            }
            if around.occupancy.marks.on(id).len() > 0 || edge.has_crossing_lights {
                self.heed_edge(id, start, &mut ahead, claims);
            }
            start += edge.length;
            if start > horizon {
                break;
            }
        }
        if !is_following && start < ego.stopping_distance() + 3.0 {
            self.watch_beyond_line(start, &mut ahead);
        }
        if !claims.give_ways.is_empty() {
            let front = path.front(ego);
            claims
                .give_ways
                .retain(|it| ahead.give_way(it, front, path.resting_link(), ego, around));
        }
        // A vehicle that must stop for someone just beyond its line does so before the line, from
        // where it can give its grant back.
        if let Some(person) = ahead.person
            && let Some(to_line) = claims.to_next_line(path, ego)
            && (to_line..to_line + JUST_BEYOND_THE_LINE).contains(&person.gap)
        {
            ahead.follow(person.who, person.kind, [person.gap, 0.0, person.gap - to_line], ego);
        }
        self.avoidance.restrict(&mut ahead, path, ego, around);
        ahead
    }

    /// Follows any vehicle whose rear is just beyond the resting link's end, which is `start`
    /// metres from the front.
    #[inline(never)]
    fn watch_beyond_line(&self, start: f32, ahead: &mut WayAhead) {
        let Self { path, ego, around, .. } = *self;
        for &next in around.edges.next.of(path.resting_link()) {
            let rearmost = around.occupancy.queue(&around.edges[next]).next();
            if let Some(other) = rearmost.filter(|it| it.id != ego.id && it.rear < around.rules.gap)
            {
                ahead.follow_vehicle(other, start, ego, around);
            }
        }
    }

    /// Reacts to the marks and the crossing lights of an edge that starts `start` metres from the
    /// front.
    #[inline(never)]
    fn heed_edge(&self, id: EdgeId, start: f32, ahead: &mut WayAhead, claims: &JunctionClaims) {
        let Self { avoidance, path, ego, around } = *self;
        let front = path.front(ego);
        let passing_until =
            avoidance.pass().filter(|it| it.has_begun()).map_or(f64::MIN, |it| it.ends_at);
        let reach = needed_half_width(ego, &around.edges[id]);
        let committed = avoidance.committed(path, claims, ego);
        for mark in around.occupancy.marks.on(id) {
            let gap = start + mark.span[0];
            let at = front + f64::from(gap.at_least(0.0));
            // What lies beside the vehicle's rear half is behind it.
            if mark.who != ego.id
                && start + mark.span[1] > -ego.style.overhang()
                && mark.is_across(path.lateral.offset_at(at), reach)
                && !(is_passable(mark) && at < passing_until)
                && !is_asked_to_drive_on(mark, committed, path, ego, around)
            {
                ahead.heed(mark, gap, committed, ego, around);
            }
        }
        for light in around.network.crossing_lights.of(id).iter().filter(|_| !ego.has_siren) {
            let gap = start + light.along;
            if gap >= ego.firm_stopping_distance()
                && !around.signals().crossing_lights(light.crossing)[0]
            {
                ahead.cap = ahead.cap.at_most(ego.approach_speed(gap - STOP_LINE_GAP, 0.0));
                ahead.is_at_red_crossing |= gap < 3.0 * STOP_LINE_GAP;
            }
        }
    }

    /// Checks the marks on a way that the vehicle is about to claim, and on the room that it needs
    /// beyond.
    pub fn check_way(&self, way: &Way) -> Option<WayBlocked> {
        let Self { avoidance, path, ego, around } = *self;
        let front = path.front(ego);
        let passing_until = avoidance.pass().map_or(f64::MIN, |it| it.ends_at);
        let own_reach = avoidance.reserved_until().unwrap_or(f64::MIN);
        for &(edge, start) in way.via.iter().chain([&way.to]) {
            let reach = needed_half_width(ego, &around.edges[edge]);
            for mark in around
                .occupancy
                .marks
                .on(edge)
                .filter(|it| it.who != ego.id && it.is_across(0.0, reach))
            {
                let gap = start + mark.span[0];
                let beyond = gap - way.to.1 - ego.length;
                let at = front + f64::from(gap);
                match mark.kind {
                    MarkKind::Obstacle
                        if beyond < pull_out_gap(ego.style.class) && at >= passing_until =>
                    {
                        return Some(WayBlocked::Obstacle(mark.who, edge));
                    }
                    MarkKind::Vehicle if beyond < 2.0 && mark.speed < 1.0 => {
                        return Some(WayBlocked::Reserved(mark.who));
                    }
                    MarkKind::KeepClear { is_held, is_long_only, .. }
                        if beyond < 2.0
                            && (!is_long_only || ego.style.class == SizeClass::Long)
                            && (is_held
                                || at > own_reach
                                    && !is_asked_to_drive_on(mark, 0.0, path, ego, around)) =>
                    {
                        return Some(WayBlocked::Reserved(mark.who));
                    }
                    _ => {}
                }
            }
        }
        None
    }
}
