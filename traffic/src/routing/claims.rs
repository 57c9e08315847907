//! A vehicle's side of the junction protocol: the claims that it holds, and the earlier grants that
//! it must give way to.

use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, Cause, Tick, claim::ClaimEnd, driving::JunctionWait};

use crate::{
    junctions::{Answer, GiveWay, PathClaim, PathRelease, Standing},
    kinematics::Ego,
    network::{EdgeId, Edges, Renumbering, STOP_LINE_GAP},
    outbox::Outbox,
    path::Path,
    shared::{Light, Surroundings},
};

/// A vehicle claims when it is this many seconds and this many metres farther from the line than it
/// needs to stop.
const CLAIM_NOTICE: [f32; 2] = [0.7, 4.0];
/// A grant lapses if its holder stands before the line for this many seconds.
const LAPSE_AFTER: f32 = 6.0;
/// The metres before a link within which others are looked for that have been granted room on it.
const LONGEST_WAY: f32 = 100.0;
/// The most claims that a vehicle holds at once. Their numbers run from 0 to 7.
const MAX_HELD: usize = 4;

/// A claim that has been granted. Places are odometer readings.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct HeldClaim {
    number: u8,
    /// The number of edges from the link before to the link after.
    edge_count: u16,
    /// The first crossing edge, which names the junction group.
    first_edge: EdgeId,
    /// The link after.
    to: EdgeId,
    /// Where the crossing edges begin and end.
    span: [f64; 2],
    granted_at: Tick,
}

/// The stretch of a route that one claim covers.
pub struct Way {
    /// The edges up to the next link that can hold the vehicle, each with the metres from its
    /// front.
    pub via: SmallVec<[(EdgeId, f32); 4]>,
    /// That link, with the metres from the vehicle's front.
    pub to: (EdgeId, f32),
}

impl Way {
    /// Returns the way over the first of some edges, which starts `start` metres from the vehicle's
    /// front.
    fn over(route: &[EdgeId], mut start: f32, length: f32, edges: &Edges) -> Option<Self> {
        let mut via = SmallVec::new();
        for (index, &edge) in route.iter().enumerate() {
            let leads_on = route.get(index + 1).is_some_and(|&next| !edges.is_link(next));
            if edges.can_hold(edge, length) || edges.is_link(edge) && !leads_on {
                return (!via.is_empty()).then_some(Self { via, to: (edge, start) });
            }
            via.push((edge, start));
            start += edges[edge].length;
        }
        None
    }

    /// Returns the way that follows a path's resting link, unless the route ends or changes lanes
    /// there.
    pub fn next(path: &Path, ego: &Ego, edges: &Edges) -> Option<Self> {
        let start = path.to_stop_line() + STOP_LINE_GAP - ego.length;
        Self::over(path.uncleared_edges(), start, ego.length, edges)
            .filter(|it| !edges.is_link(it.via[0].0))
    }
}

/// The claims of one vehicle.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JunctionClaims {
    /// One bit for each claim that is held, by its number.
    live: u8,
    next_number: u8,
    /// Why the next way is refused, and perhaps because of whom.
    pub refusal: Option<(JunctionWait, Option<AgentId>)>,
    /// The seconds for which the vehicle has stood refused, not counting red lights.
    waited: f32,
    pub give_ways: Vec<GiveWay>,
    /// The claims, in the order of the route.
    held: Vec<HeldClaim>,
    /// Where the crossing edges of the last of those end. Every step reads this copy.
    end_of_crossing: f64,
}

impl JunctionClaims {
    #[inline]
    pub fn live(&self) -> u8 {
        self.live
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// Returns the odometer at the end of the last crossing edge that has been granted.
    #[inline]
    pub fn end_of_crossing(&self) -> Option<f64> {
        (!self.is_empty()).then_some(self.end_of_crossing)
    }

    /// Returns the metres from the vehicle's front to the stop line of the first claim that it has
    /// yet to enter.
    pub fn to_next_line(&self, path: &Path, ego: &Ego) -> Option<f32> {
        let entries = self.held.iter().map(|it| (it.span[0] - path.odometer()) as f32 - ego.length);
        entries.filter(|&it| it > 0.5).map(|it| it - STOP_LINE_GAP).next()
    }

    /// Returns the tick of the earliest grant that is held.
    pub fn earliest_grant(&self) -> Option<Tick> {
        self.held.first().map(|it| it.granted_at)
    }

    /// Returns the metres from its stop line at which a vehicle claims the way beyond.
    #[inline]
    pub fn claiming_distance(ego: &Ego) -> f32 {
        ego.stopping_distance()
            + ego.speed * (CLAIM_NOTICE[0] + 2.0 * ego.seconds)
            + CLAIM_NOTICE[1]
    }

    fn claim_on(
        &self,
        way: Way,
        from: EdgeId,
        standing: Standing,
        path: &Path,
        ego: &Ego,
    ) -> PathClaim {
        PathClaim {
            vehicle: ego.id,
            cause: ego.cause,
            number: self.next_number,
            standing,
            from,
            has_halted: false,
            via: way.via,
            to: way.to.0,
            front: path.front(ego),
            class: ego.style.class,
            length: ego.length,
            speed: ego.speed,
            acceleration: ego.style.acceleration,
            waited: self.waited,
        }
    }

    /// Counts the time since the last decision, if the vehicle has stood refused for it.
    pub fn count_wait(&mut self, seconds: f32, ego: &Ego) {
        let is_kept_waiting = |wait| !matches!(wait, JunctionWait::Red | JunctionWait::StopSign);
        if ego.is_standing() && self.refusal.is_some_and(|it| is_kept_waiting(it.0)) {
            self.waited += seconds;
        }
    }

    /// Claims the way after the resting link. `is_at_line` says that the vehicle can go no nearer
    /// to it.
    pub fn ask(
        &self,
        way: Way,
        standing: Standing,
        is_at_line: bool,
        path: &Path,
        ego: &Ego,
        outbox: &mut Outbox,
    ) {
        if self.held.len() < MAX_HELD && self.live >> self.next_number & 1 == 0 {
            let claim = self.claim_on(way, path.resting_link(), standing, path, ego);
            outbox.claims.push(PathClaim { has_halted: ego.is_standing() && is_at_line, ..claim });
        }
    }

    /// Takes a junction's answer. A grant that no longer fits the route is returned at once.
    /// Returns whether the vehicle may now go farther.
    pub fn accept(
        &mut self,
        claim: &PathClaim,
        answer: Answer,
        path: &mut Path,
        around: (&Edges, Tick),
        releases: &mut Vec<PathRelease>,
    ) -> bool {
        let (edges, now) = around;
        let is_inherited = matches!(claim.standing, Standing::Inherited(_));
        let wanted = claim.via.iter().map(|it| it.0).chain([claim.to]);
        let count = claim.via.len() + 1;
        let fits = claim.number == self.next_number
            && claim.from == path.resting_link()
            && wanted.eq(path.uncleared_edges().iter().copied().take(count));
        match answer {
            Answer::Refusal(wait, blocker) => self.refusal = fits.then_some((wait, blocker)),
            Answer::Grant(give_ways) if is_inherited => self.give_ways.extend(give_ways),
            Answer::Grant(give_ways) if fits => {
                self.give_ways.extend(give_ways);
                self.hold(claim, now, edges);
                path.move_resting_link(count as i32, edges);
                return true;
            }
            Answer::Grant(_) => releases.push(claim.release(ClaimEnd::Returned)),
        }
        false
    }

    fn hold(&mut self, claim: &PathClaim, granted_at: Tick, edges: &Edges) {
        let (last, to_last) = claim.via[claim.via.len() - 1];
        self.held.push(HeldClaim {
            number: claim.number,
            edge_count: claim.via.len() as u16 + 1,
            first_edge: claim.via[0].0,
            to: claim.to,
            span: [claim.via[0].1, to_last + edges[last].length]
                .map(|it| claim.front + f64::from(it)),
            granted_at,
        });
        self.note_last_claim();
        self.live |= 1 << claim.number;
        self.next_number = (claim.number + 1) % 8;
        self.refusal = None;
        self.waited = 0.0;
    }

    /// Asks the processor for the claims that a decision reads.
    #[inline]
    pub fn prefetch(&self) {
        if !self.is_empty() {
            prefetch_index(&self.held, 0);
            prefetch_index(&self.give_ways, 0);
        }
    }

    pub fn renumber(&mut self, ids: &Renumbering) {
        for claim in &mut self.held {
            // A claim whose first edge is gone has ended with its junction, and will be made afresh.
            ids.apply([&mut claim.to, &mut claim.first_edge]);
        }
    }

    fn note_last_claim(&mut self) {
        self.end_of_crossing = self.held.last().map_or(0.0, |it| it.span[1]);
    }

    /// Claims afresh all the crossing edges up to the resting link, because the junctions' ledgers
    /// have been made anew. These claims cannot be refused. `granted_at` is used if no earlier
    /// grant is known.
    pub fn inherit(
        &mut self,
        granted_at: Tick,
        path: &Path,
        ego: &Ego,
        edges: &Edges,
        outbox: &mut Outbox,
    ) {
        let earlier = std::mem::take(&mut self.held);
        let mut ticks = earlier.iter().map(|it| it.granted_at).chain(std::iter::repeat(granted_at));
        *self = Self::default();
        let mut route = path.cleared_edges();
        let mut start = -path.along() - ego.length;
        while let [first, ..] = *route {
            let skipped = usize::from(edges.is_link(first));
            start += if skipped == 1 { edges[first].length } else { 0.0 };
            let Some(way) = Way::over(&route[skipped..], start, ego.length, edges) else { break };
            route = &route[skipped + way.via.len()..];
            start = way.to.1;
            let tick = ticks.next().unwrap_or(granted_at);
            let claim = self.claim_on(way, first, Standing::Inherited(tick), path, ego);
            self.hold(&claim, tick, edges);
            outbox.claims.push(claim);
        }
    }

    fn release(
        &mut self,
        index: usize,
        reason: ClaimEnd,
        (vehicle, cause): (AgentId, Cause),
    ) -> PathRelease {
        let HeldClaim { number, first_edge, .. } = self.held.remove(index);
        self.note_last_claim();
        self.live &= !(1 << number);
        if self.held.is_empty() {
            self.give_ways.clear();
        }
        PathRelease { vehicle, cause, number, edge: first_edge, reason }
    }

    /// Ends the first claim, if the vehicle's rear has now reached the link after it.
    pub fn release_if_passed(&mut self, edge: EdgeId, ego: &Ego, outbox: &mut Outbox) {
        if self.held.first().is_some_and(|it| it.to == edge) {
            outbox.releases.push(self.release(0, ClaimEnd::Released, (ego.id, ego.cause)));
        }
    }

    /// Ends every claim, because the vehicle leaves the lanes or the town.
    pub fn release_all(
        &mut self,
        reason: ClaimEnd,
        holder: (AgentId, Cause),
        releases: &mut Vec<PathRelease>,
    ) {
        while !self.held.is_empty() {
            releases.push(self.release(0, reason, holder));
        }
    }

    /// Gives back the claims that the vehicle has yet to enter and will not use soon: if it is
    /// halting, has stood before the line for too long, has been held up until its light has
    /// changed, or is behind a vehicle that has no grant.
    pub fn lapse_unused(
        &mut self,
        is_halting: bool,
        path: &mut Path,
        ego: &Ego,
        around: &Surroundings,
        outbox: &mut Outbox,
    ) {
        let stops_at = path.odometer() + f64::from(ego.length + ego.stopping_distance() + 0.3);
        while let Some(&last) = self.held.last().filter(|it| it.span[0] > stops_at) {
            let stood_for = ego.stood_for.min(around.seconds_since(last.granted_at));
            let is_red = || {
                around.signals().light(around.edges[last.first_edge].lane as usize) == Light::Red
            };
            let is_stale = stood_for > LAPSE_AFTER || stood_for > 1.0 && !ego.has_siren && is_red();
            let cleared = path.cleared_edges();
            let link = cleared[(cleared.len() - 1).saturating_sub(last.edge_count.into())];
            if !(is_halting
                || is_behind_a_waiter(path, ego, around)
                || is_stale && has_room_to_wait(link, ego, around))
            {
                break;
            }
            outbox.releases.push(self.release(
                self.held.len() - 1,
                ClaimEnd::Lapsed,
                (ego.id, ego.cause),
            ));
            self.give_ways.retain(|it| it.hold_at < last.span[0] - 1.0);
            path.move_resting_link(-i32::from(last.edge_count), around.edges);
        }
    }
}

/// Whether a vehicle ahead must wait on a link that this one has been granted the way beyond.
pub fn is_behind_a_waiter(path: &Path, ego: &Ego, around: &Surroundings) -> bool {
    let before_resting = path.ahead(around.edges).take(path.cleared_edges().len() - 1);
    before_resting.filter(|it| around.edges.is_link(it.0)).any(|(link, start)| {
        let mut queue = around.occupancy.queue(&around.edges[link]);
        queue.any(|it| it.resting == link && it.id != ego.id && start + it.rear > 0.0)
    })
}

/// Whether a vehicle can wait on a link again, although its room there may have been granted to
/// others.
fn has_room_to_wait(link: EdgeId, ego: &Ego, around: &Surroundings) -> bool {
    let coming = around.occupancy.on_or_before(link, LONGEST_WAY, around.edges);
    let granted = coming.filter(|(it, start)| *start < 0.0 && it.resting == link);
    let promised: f32 = granted.map(|it| around.queue_length(it.0.length)).sum();
    around.room_on(link, ego.id) - promised >= around.queue_length(ego.length)
}
