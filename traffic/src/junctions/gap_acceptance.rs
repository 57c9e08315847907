//! Gap acceptance: whether a claimant can cross without holding up those who go before it.
//!
//! A vehicle is granted its way only if it need not wait inside the junction for long. Where two
//! granted ways meet, the earlier grant goes first, so the vehicles in a junction never wait in a
//! cycle.

use smallvec::SmallVec;
use townsfolk_content::RoadSign;
use townsfolk_messages::{AgentId, driving::JunctionWait};

use super::{
    ledger::Holder,
    priority::urgency,
    protocol::{GiveWay, PathClaim},
};
use crate::{
    network::{Conflict, EdgeId, RightOfWay, SizeClass},
    shared::{Light, Surroundings},
};

/// A vehicle with right of way that is slower than this, in metres a second, is itself only
/// waiting.
const COMING: f32 = 1.0;
/// A holder that has stood for this many seconds is not expected to clear the junction soon.
const STALLED_AFTER: f32 = 3.0;
/// The metres that a vehicle keeps from the start of a conflict while it gives way.
const CONFLICT_MARGIN: f32 = 0.3;
/// The further metres that a vehicle keeps behind one that it follows through a conflict, which
/// allow for bends.
const FOLLOWING_MARGIN: f32 = 0.6;

/// The reason for a refusal, and the vehicle that it is because of.
pub type Refused = (JunctionWait, Option<AgentId>);

/// Returns the seconds that it takes to go so many metres, while gaining speed up to `top_speed`.
pub fn travel_time(metres: f32, speed: f32, acceleration: f32, top_speed: f32) -> f32 {
    let metres = metres.max(0.0);
    let speed = speed.clamp(0.0, top_speed);
    let run_up = (top_speed * top_speed - speed * speed) / (2.0 * acceleration);
    ((speed * speed + 2.0 * acceleration * metres.min(run_up)).sqrt() - speed) / acceleration
        + (metres - run_up).max(0.0) / top_speed
}

/// Judges one claim against the traffic at its junction group.
pub struct GapAcceptance<'a> {
    pub claim: &'a PathClaim,
    pub around: &'a Surroundings<'a>,
}

impl GapAcceptance<'_> {
    /// Returns the seconds until the claimant's front has gone so many metres, on its way over an
    /// edge.
    pub fn seconds_to(&self, metres: f32, edge: EdgeId) -> f32 {
        let limit = self.around.conditions.speed_on(&self.around.edges[edge]);
        let claim = self.claim;
        travel_time(metres, claim.speed, claim.acceleration, limit.max(claim.speed * 0.8))
    }

    /// Returns each conflict of the claimed way with a vehicle of this class. It comes with the
    /// index of its edge in the claim.
    fn conflicts(&self, class: SizeClass) -> impl Iterator<Item = (usize, &Conflict)> {
        let larger = if class == SizeClass::Long { class } else { self.claim.class };
        self.claim.via.iter().enumerate().flat_map(move |(index, &(edge, _))| {
            self.around.network.conflicts.of(edge, larger).iter().map(move |it| (index, it))
        })
    }

    /// Returns who has the right of way in a conflict. A protected green overrides the road's own.
    fn right_of_way(&self, index: usize, conflict: &Conflict) -> RightOfWay {
        let edges = self.around.edges;
        let is_protected = |edge: EdgeId| {
            let light = self.around.signals().light(edges[edge].lane as usize);
            matches!(light, Light::Go { is_protected: true, .. })
        };
        match [self.claim.via[index].0, conflict.other].map(is_protected) {
            [true, false] => RightOfWay::Has,
            [false, true] => RightOfWay::Yields,
            _ => conflict.right_of_way,
        }
    }

    /// Returns the claimant's right of way over another claim, if their ways meet.
    pub fn right_of_way_over(&self, other: &PathClaim) -> Option<RightOfWay> {
        let meeting = self
            .conflicts(other.class)
            .filter(|it| other.via.iter().any(|own| own.0 == it.1.other));
        let rights = meeting.map(|(index, conflict)| self.right_of_way(index, conflict));
        rights.min_by_key(|&it| it == RightOfWay::Equal).filter(|_| other.from != self.claim.from)
    }

    /// Returns the earlier grants that the claimant must follow or wait for, and a refusal if any
    /// of them would keep it waiting too long.
    pub fn behind_holders(&self, holders: &[Holder]) -> (SmallVec<[GiveWay; 2]>, Option<Refused>) {
        let Self { claim, around } = *self;
        let mut give_ways = SmallVec::new();
        let mut refusal = None;
        for holder in holders.iter().filter(|it| it.vehicle != claim.vehicle) {
            let Some(presence) = around.occupancy.find(holder.vehicle) else { continue };
            let rear = presence.edge_start + f64::from(presence.rear_at(around.now, around.step));
            // Grants follow the order of a queue, so one that is behind the claimant must lapse
            // first.
            let to_line = (holder.via[0].1 - rear) as f32 - holder.length;
            if holder.from == claim.from {
                refusal = refusal.or((to_line > claim.via[0].1 + 1.0)
                    .then_some((JunctionWait::Taken, Some(holder.vehicle))));
            }
            for (index, conflict) in self.conflicts(holder.class) {
                let Some(theirs) = holder.via.iter().position(|it| it.0 == conflict.other) else {
                    continue;
                };
                let their_start = holder.via[theirs].1;
                let (edge, to_start) = claim.via[index];
                let cleared_at = their_start + f64::from(conflict.other_span[1]);
                let own_next = claim.via.get(index + 1).map_or(claim.to, |it| it.0);
                let merges = own_next == holder.via.get(theirs + 1).map_or(holder.to, |it| it.0);
                if rear > cleared_at && !merges {
                    continue;
                }
                let start = claim.front + f64::from(to_start - CONFLICT_MARGIN);
                let behind = if holder.from == claim.from { FOLLOWING_MARGIN } else { 0.0 };
                let give_way = GiveWay {
                    to: holder.vehicle,
                    claim: holder.number,
                    hold_at: start + f64::from(conflict.span[0] - behind),
                    lead: start + f64::from(conflict.lead - FOLLOWING_MARGIN) - their_start,
                    // After a merge the holder is followed until it is in the queue of the next
                    // link.
                    clear_at: if merges { f64::MAX } else { cleared_at },
                };
                give_ways.push(give_way);

                let to_go = (cleared_at.min(give_way.hold_at - give_way.lead) - rear) as f32;
                let is_stalled = around.seconds_since(presence.stands_since) > STALLED_AFTER;
                if holder.from == claim.from || to_go <= 0.0 && !is_stalled || refusal.is_some() {
                    continue;
                }
                let limit = around.conditions.speed_on(&around.edges[conflict.other]);
                let clears_in =
                    travel_time(to_go, presence.speed, around.rules.acceleration, limit);
                let must_wait = clears_in
                    > self.seconds_to(to_start + conflict.span[0], edge) + around.rules.margin;
                if is_stalled || must_wait && self.right_of_way(index, conflict) != RightOfWay::Has
                {
                    refusal = Some((JunctionWait::Taken, Some(holder.vehicle)));
                }
            }
        }
        (give_ways, refusal)
    }

    /// Refuses the claim if a vehicle with right of way, which has yet to claim, would arrive
    /// before the claimant is clear.
    pub fn check_approaching(&self) -> Result<(), Refused> {
        let Self { claim, around } = *self;
        if urgency(claim, around.rules) > 0 {
            return Ok(());
        }
        let edges = around.edges;
        for (index, conflict) in self.conflicts(claim.class) {
            if conflict.right_of_way == RightOfWay::Equal {
                continue;
            }
            // The link that feeds the other connector, and the metres from that link's start to it.
            let mut feeder = (conflict.other, 0.0);
            for _ in 0..3 {
                if let Some(&before) =
                    edges.previous.of(feeder.0).first().filter(|_| !edges.is_link(feeder.0))
                {
                    feeder = (before, feeder.1 + edges[before].length);
                }
            }
            let head =
                around.occupancy.queue(&edges[feeder.0]).filter(|it| it.resting == feeder.0).last();
            let Some(head) = head.filter(|it| {
                it.speed > COMING && it.id != claim.vehicle && it.route.contains(&conflict.other)
            }) else {
                continue;
            };
            let (edge, to_start) = claim.via[index];
            let distance = feeder.1 - head.rear_at(around.now, around.step) - head.length;
            let clear_in = self.seconds_to(to_start + conflict.span[1] + claim.length, edge);
            let lane = edges[conflict.other].lane as usize;
            // A vehicle that is coming to a red light or a stop sign will halt, so nobody waits for
            // it.
            let limit = around.conditions.speed_on(&edges[feeder.0]).max(head.speed);
            let to_conflict = distance + conflict.other_span[0];
            if travel_time(to_conflict, head.speed, around.rules.acceleration, limit)
                < clear_in + around.rules.margin
                && matches!(
                    around.signals().light(lane),
                    Light::Absent | Light::Go { left: 0.0.., .. }
                )
                && around.world.roads.connector(lane).sign != Some(RoadSign::Stop)
                && self.right_of_way(index, conflict) == RightOfWay::Yields
            {
                return Err((JunctionWait::GiveWay, Some(head.id)));
            }
        }
        Ok(())
    }
}
