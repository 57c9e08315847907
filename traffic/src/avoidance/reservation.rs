//! Reserves stretches of other lanes, for a long vehicle's swing, for passing, and for parking.
//!
//! A vehicle first *asks* for all its stretches, by marking them. Whoever can still stop then keeps
//! out. It *holds* them once the marks have been seen and the stretches are empty. Of two vehicles
//! that ask for each other's lane, the one that asked first goes first.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{AgentId, Tick};
use townsfolk_world::outline::VehicleOutline;

use crate::{
    kinematics::Ego,
    network::{EdgeId, Renumbering, SizeClass, hull},
    occupancy::{Mark, MarkKind, Presence, WHOLE_LANE},
    path::Path,
    shared::Surroundings,
};

/// The seconds within which every other driver has reacted to a mark.
pub const NOTICE_TIME: f32 = 0.95;
/// A vehicle that has asked in vain for this many seconds lets the others go, for this many.
const BACK_OFF: [f32; 2] = [45.0, 8.0];
/// The metres before a stretch from which a vehicle may be committed to entering it.
const COMMITMENT_RANGE: f32 = 70.0;
/// An outline within this many metres of a centre line is in the way of the traffic on it.
const TRAFFIC_HALF_WIDTH: f32 = 1.3;

/// A stretch of an edge that a vehicle needs to itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stretch {
    pub edge: EdgeId,
    /// The stretch, in metres along the edge.
    pub span: [f32; 2],
    /// The vehicle needs the stretch from when its front passes the first of these odometer
    /// readings, until its rear passes the second.
    pub during: [f64; 2],
    /// Whether only long vehicles must keep out.
    pub is_long_only: bool,
    pub is_held: bool,
}

impl Stretch {
    /// Returns the stretches that some outlines are in the way of, on the edges that `is_wanted`
    /// accepts.
    pub fn under(
        outlines: &[VehicleOutline],
        during: [f64; 2],
        is_wanted: impl Fn(EdgeId) -> bool,
        around: &Surroundings,
    ) -> Vec<Self> {
        let mut stretches = Vec::<Self>::new();
        for outline in outlines {
            let marks = around.marks_of(
                outline,
                glam::Vec3::ZERO,
                townsfolk_messages::id::HOST,
                MarkKind::Vehicle,
            );
            for (edge, mark) in marks
                .into_iter()
                .filter(|it| is_wanted(it.0) && it.1.is_across(0.0, TRAFFIC_HALF_WIDTH))
            {
                match stretches.iter_mut().find(|it| it.edge == edge) {
                    Some(known) => known.span = hull(known.span, mark.span),
                    None => stretches.push(Self {
                        edge,
                        span: mark.span,
                        during,
                        is_long_only: false,
                        is_held: false,
                    }),
                }
            }
        }
        stretches
    }

    /// Returns a vehicle that is on the stretch, or that `enters` says will be. `enters` is given
    /// the metres from the vehicle's rear to the stretch.
    pub fn occupant(
        &self,
        own: AgentId,
        enters: impl Fn(&Presence, f32) -> bool,
        around: &Surroundings,
    ) -> Option<AgentId> {
        let mut coming = around.occupancy.on_or_before(self.edge, COMMITMENT_RANGE, around.edges);
        let in_queue = coming.find(|&(it, start)| {
            it.id != own
                && (!self.is_long_only || it.class == SizeClass::Long)
                && start + it.rear_at(around.now, around.step) < self.span[1]
                && enters(it, self.span[0] - start - it.rear)
        });
        let lies_across = |it: &&Mark| {
            matches!(it.kind, MarkKind::Vehicle | MarkKind::ChangingLane)
                && it.who != own
                && !self.is_long_only
                && it.span[0] < self.span[1]
                && it.span[1] > self.span[0]
                && it.is_across(0.0, TRAFFIC_HALF_WIDTH)
        };
        in_queue
            .map(|it| it.0.id)
            .or_else(|| around.occupancy.marks.on(self.edge).find(lies_across).map(|it| it.who))
    }

    /// Returns a vehicle that is on the stretch, or is committed to entering it, and does not
    /// follow this one.
    fn committed_occupant(&self, ego: &Ego, around: &Surroundings) -> Option<AgentId> {
        self.occupant(ego.id, |it, metres| it.reach > metres && !follows(it, ego), around)
    }
}

/// Whether another vehicle is behind this one and in line with it, so that it cannot get anywhere
/// first.
fn follows(other: &Presence, ego: &Ego) -> bool {
    let apart = (ego.kinematics.position - other.position).truncate();
    other.facing.dot(ego.kinematics.facing) > 0.7
        && apart.dot(other.facing) > other.length.midpoint(ego.length)
        && apart.perp_dot(other.facing).abs() < TRAFFIC_HALF_WIDTH
}

/// Whether a mark asks for a stretch, and the vehicle is in another stretch of the same request, or
/// is `committed` to going far enough to be. Such a vehicle helps most by driving on.
pub fn is_asked_to_drive_on(
    mark: &Mark,
    committed: f32,
    path: &Path,
    ego: &Ego,
    around: &Surroundings,
) -> bool {
    let is_a_request = |it: &Mark| match it.kind {
        MarkKind::KeepClear { since, is_held: false, is_long_only } => {
            since != Tick::NEVER && (!is_long_only || ego.style.class == SizeClass::Long)
        }
        _ => false,
    };
    let reach = ego.length + committed;
    is_a_request(mark)
        && path.ahead(around.edges).take_while(|it| it.1 < reach).any(|(edge, start)| {
            let mut others = around.occupancy.marks.on(edge).filter(|it| it.who == mark.who);
            others.any(|it| {
                is_a_request(it) && start + it.span[0] < reach && start + it.span[1] > 0.0
            })
        })
}

/// The stretches that one vehicle holds or needs next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reservation {
    stretches: Vec<Stretch>,
    /// The tick since which the vehicle has been asking for the stretches that it does not hold.
    asked_at: Option<Tick>,
    /// The tick until which it does not ask.
    backs_off_until: Tick,
    /// Whoever last kept it from holding them.
    pub blocker: Option<AgentId>,
}

impl Reservation {
    /// Finds the stretches on a new network. Returns `None` if one is gone.
    pub fn renumber(&mut self, ids: &Renumbering) -> Option<()> {
        ids.apply(self.stretches.iter_mut().map(|it| &mut it.edge))
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    pub fn add(&mut self, stretches: impl IntoIterator<Item = Stretch>) {
        self.stretches.extend(stretches);
    }

    fn wanted(&self) -> impl Iterator<Item = &Stretch> {
        self.stretches.iter().filter(|it| !it.is_held)
    }

    /// Returns the odometer readings between which the vehicle needs the stretches that it does not
    /// hold.
    pub fn waits_for(&self) -> Option<[f64; 2]> {
        self.wanted().map(|it| it.during).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// Returns the odometer reading up to which the vehicle holds stretches.
    pub fn held_until(&self) -> Option<f64> {
        self.stretches.iter().filter(|it| it.is_held).map(|it| it.during[1]).reduce(f64::max)
    }

    /// Keeps only the stretches that the vehicle needs between two odometer readings.
    pub fn trim(&mut self, [from, to]: [f64; 2]) {
        self.stretches.retain(|it| it.during[1] > from && it.during[0] < to);
    }

    /// Stops asking for now, and lets go of all stretches. A vehicle that is committed to going as
    /// far as one of them, by the odometer reading `committed`, keeps them all, so that it never
    /// waits for one inside another.
    pub fn withdraw(&mut self, committed: f64) {
        if !self
            .stretches
            .iter()
            .any(|it| it.is_held && !it.is_long_only && it.during[0] < committed)
        {
            self.stretches.iter_mut().for_each(|it| it.is_held &= it.during[0] < committed);
            self.asked_at = None;
        }
    }

    /// Lets go of the stretches that the vehicle's front has yet to reach, and lets the others go
    /// for a while. Returns whether it held any.
    pub fn give_up(&mut self, front: f64, around: &Surroundings) -> bool {
        let unreached = self.stretches.iter_mut().filter(|it| it.is_held && it.during[0] > front);
        let had_any = unreached.map(|it| it.is_held = false).count() > 0;
        if had_any {
            self.back_off(around);
        }
        had_any
    }

    fn back_off(&mut self, around: &Surroundings) {
        self.asked_at = None;
        self.backs_off_until = around.tick_after(BACK_OFF[1]);
    }

    /// Asks for the stretches that are not held, and takes them if they are free. `rival` says when
    /// someone else asked for this vehicle's own way, if anyone has. Returns whether all are held.
    pub fn ask(
        &mut self,
        rival: Option<(Tick, AgentId)>,
        ego: &Ego,
        around: &Surroundings,
    ) -> bool {
        if self.wanted().next().is_none() {
            self.asked_at = None;
            return true;
        }
        if around.now < self.backs_off_until {
            return false;
        }
        let asked_at = *self.asked_at.get_or_insert(around.now);
        let senior = rival.filter(|&it| it < (asked_at, ego.id)).map(|it| it.1);
        self.blocker =
            senior.or_else(|| self.wanted().find_map(|it| it.committed_occupant(ego, around)));
        let waited = around.seconds_since(asked_at);
        let is_free = self.blocker.is_none() && waited >= NOTICE_TIME;
        if is_free {
            self.stretches.iter_mut().for_each(|it| it.is_held = true);
            self.asked_at = None;
        } else if waited > BACK_OFF[0] {
            self.back_off(around);
        }
        is_free
    }

    /// Returns a vehicle that a courteous driver lets by before it asks: one that is within a few
    /// seconds of a wanted stretch, or has been waiting before it.
    pub fn has_right_of_way(&self, ego: &Ego, around: &Surroundings) -> Option<AgentId> {
        let is_due = |it: &Presence, metres: f32| {
            metres - it.length < 3.0 + 5.0 * it.speed && !follows(it, ego)
        };
        self.wanted()
            .find_map(|it| it.occupant(ego.id, is_due, around))
            .filter(|_| self.asked_at.is_none())
    }

    /// Returns who first asked for a stretch of the vehicle's own way, where it needs its
    /// reservation.
    pub fn rival(&self, path: &Path, ego: &Ego, around: &Surroundings) -> Option<(Tick, AgentId)> {
        let until = (self.waits_for()?[1] - path.odometer()) as f32;
        let edges = path.ahead(around.edges).take_while(|it| it.1 < until + ego.length);
        let marks = edges
            .flat_map(|(edge, start)| around.occupancy.marks.on(edge).map(move |it| (it, start)));
        let rivals = marks.filter_map(|(mark, start)| match mark.kind {
            MarkKind::KeepClear { is_long_only: true, .. }
                if ego.style.class != SizeClass::Long =>
            {
                None
            }
            MarkKind::KeepClear { since, .. } => {
                let is_ahead = (ego.length..until + ego.length).contains(&(start + mark.span[0]));
                (is_ahead && mark.who != ego.id).then_some((since, mark.who))
            }
            _ => None,
        });
        rivals.min()
    }

    pub fn marks(&self, who: AgentId) -> impl Iterator<Item = (EdgeId, Mark)> {
        self.stretches.iter().filter_map(move |it| {
            let since = if it.is_held { Tick(0) } else { self.asked_at? };
            let kind =
                MarkKind::KeepClear { since, is_held: it.is_held, is_long_only: it.is_long_only };
            Some((it.edge, Mark { who, kind, span: it.span, band: WHOLE_LANE, speed: 0.0 }))
        })
    }
}
