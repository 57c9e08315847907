//! The actor of a junction group. It answers claims, and actuates the group's lights.
//!
//! It owns the room at the start of the links that leave the group, so that a grant and its room
//! are one decision. A turn changes nothing outside the actor: it returns a [`Decision`], which the
//! sector commits.

use std::sync::Arc;

use actix::{Actor, ActorContext, ActorState, Handler, MessageResult, Supervised};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use townsfolk_messages::{AgentId, Tick, driving::JunctionWait};

use super::{
    actuation::Actuation,
    gap_acceptance::{GapAcceptance, Refused},
    ledger::{Holder, JunctionLedger},
    priority::{order, urgency, walker_goes_first},
    protocol::{Answer, CrossingCall, Decision, PathClaim, Standing},
};
use crate::{
    inputs::TrafficInputs,
    kinematics::STANDING,
    network::{Renumbering, RightOfWay},
    occupancy::MarkKind,
    shared::{Light, SignalState, Surroundings},
};

/// A refused claim or a call that has not been made again for this many seconds is forgotten.
const FORGET_AFTER: f32 = 1.2;
/// The share of the amber in which a vehicle may still cross the line.
const AMBER_RUN: f32 = 0.8;

/// A claim that was refused, and that its vehicle keeps making.
#[derive(Debug, Serialize, Deserialize)]
struct Waiter {
    claim: PathClaim,
    reason: JunctionWait,
    /// Which of the claim's edges has the light that it depends on, if any.
    light: Option<usize>,
    asked_at: Tick,
}

/// The state of a junction group that a restart discards. The waiting vehicles soon claim again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JunctionActor {
    waiters: Vec<Waiter>,
    /// The crossings at whose red lights people wait, each with the tick of its last call.
    calls: Vec<(usize, Tick)>,
    /// For each of the group's signal plans, when a vehicle last used its green.
    green_used_at: SmallVec<[(u32, Tick); 1]>,
}

/// The actix context of a junction group's turn.
pub struct JunctionContext {
    pub inputs: Arc<TrafficInputs>,
    /// The group's ledger, which the actor only reads.
    pub ledger: JunctionLedger,
}

/// A junction group cannot stop itself.
impl ActorContext for JunctionContext {
    fn stop(&mut self) {}

    fn terminate(&mut self) {}

    fn state(&self) -> ActorState {
        ActorState::Running
    }
}

impl Actor for JunctionActor {
    type Context = JunctionContext;
}

impl Supervised for JunctionActor {
    fn restarting(&mut self, _: &mut JunctionContext) {
        self.forget();
    }
}

impl Handler<PathClaim> for JunctionActor {
    type Result = MessageResult<PathClaim>;

    fn handle(&mut self, claim: PathClaim, context: &mut JunctionContext) -> Self::Result {
        let around = &context.inputs.surroundings();
        let holders = context.ledger.holders();
        self.waiters.retain(|it| {
            it.claim.vehicle != claim.vehicle && around.seconds_since(it.asked_at) < FORGET_AFTER
        });
        let gaps = GapAcceptance { claim: &claim, around };
        let light = first_light(&claim, around);
        let answer = match self.judge(&gaps, light, holders) {
            Ok(answer) => answer,
            Err((reason, blocker)) => {
                let light = light.map(|it| it.index);
                self.waiters.push(Waiter {
                    claim: claim.clone(),
                    reason,
                    light,
                    asked_at: around.now,
                });
                Answer::Refusal(reason, blocker)
            }
        };
        let junction = light.map(|it| around.world.roads.connector(it.lane).junction);
        let plan = junction.and_then(|it| around.network.signal_plans.of_junction[it]);
        let uses_green = match answer {
            Answer::Refusal(JunctionWait::Red, _) => false,
            // A queue that discharges through a short link waits for room after each vehicle.
            Answer::Refusal(JunctionWait::NoRoom, blocker) => {
                let blocker = blocker.and_then(|it| around.occupancy.find(it));
                blocker.is_some_and(|it| it.speed > STANDING)
            }
            _ => true,
        };
        let signal = plan.and_then(|(plan, _)| self.actuate(plan, uses_green, around));
        MessageResult(Decision { claim, answer, signal })
    }
}

impl Handler<CrossingCall> for JunctionActor {
    type Result = Option<(u32, SignalState)>;

    fn handle(&mut self, call: CrossingCall, context: &mut JunctionContext) -> Self::Result {
        let around = &context.inputs.surroundings();
        self.calls.retain(|it| it.0 != call.crossing);
        self.calls.push((call.crossing, around.now));
        self.actuate(call.plan, false, around)
    }
}

/// The first light on a claimed way. The lights after it belong to the same controller, and a
/// vehicle cannot wait before them.
#[derive(Clone, Copy)]
struct FirstLight {
    /// The index of its edge among those of the claim.
    index: usize,
    lane: usize,
    shows: Light,
}

fn first_light(claim: &PathClaim, around: &Surroundings) -> Option<FirstLight> {
    let edges = claim.via.iter().map(|it| &around.edges[it.0]).enumerate();
    let lanes = edges.filter(|it| it.1.is_connector).map(|(index, it)| (index, it.lane as usize));
    lanes
        .map(|(index, lane)| FirstLight { index, lane, shows: around.signals().light(lane) })
        .find(|it| it.shows != Light::Absent)
}

impl JunctionActor {
    /// Whether the actor remembers nothing that still matters.
    pub fn is_idle(&self) -> bool {
        self.waiters.is_empty()
    }

    /// Becomes as a new actor is, but keeps its memory.
    pub fn forget(&mut self) {
        let Self { waiters, calls, green_used_at } = self;
        waiters.clear();
        calls.clear();
        green_used_at.clear();
    }

    /// Finds what the actor remembers on a new network, and forgets what is gone.
    pub fn renumber(&mut self, ids: &Renumbering) {
        self.waiters.retain_mut(|it| it.claim.renumber(ids).is_some());
        self.calls.retain_mut(|it| ids.crossing(it.0).map(|new| it.0 = new).is_some());
        self.green_used_at.retain(|it| ids.plan(it.0).map(|new| it.0 = new).is_some());
    }

    fn judge(
        &self,
        gaps: &GapAcceptance,
        light: Option<FirstLight>,
        holders: &[Holder],
    ) -> Result<Answer, Refused> {
        if let Standing::Inherited(_) = gaps.claim.standing {
            return Ok(Answer::Grant(gaps.behind_holders(holders).0));
        }
        check_control(gaps, light)?;
        self.check_room(gaps, holders)?;
        self.check_waiters(gaps)?;
        check_walkers(gaps)?;
        let (give_ways, refusal) = gaps.behind_holders(holders);
        refusal.map_or(Ok(()), Err)?;
        gaps.check_approaching()?;
        match gaps.claim.standing {
            Standing::Unready(_) => Err((JunctionWait::Taken, None)),
            _ => Ok(Answer::Grant(give_ways)),
        }
    }

    /// Refuses a claim unless the link beyond has room for it, and for any waiter who goes before
    /// it.
    fn check_room(&self, gaps: &GapAcceptance, holders: &[Holder]) -> Result<(), Refused> {
        let GapAcceptance { claim, around } = *gaps;
        let others = || holders.iter().filter(|it| it.vehicle != claim.vehicle);
        // A long vehicle needs all of a link that is too short for it to wait on.
        for link in claim.short_links(around.edges) {
            let on_it = around.occupancy.queue(&around.edges[link]).map(|it| it.id);
            let bound_for_it = others().filter(|it| it.to == link).map(|it| it.vehicle);
            if let Some(other) = on_it.chain(bound_for_it).find(|&it| it != claim.vehicle) {
                return Err((JunctionWait::NoRoom, Some(other)));
            }
        }
        // A holder that has been granted a way beyond the link no longer needs room on it.
        let coming = others().filter(|holder| {
            holder.to == claim.to
                && !around.occupancy.find(holder.vehicle).is_some_and(|it| {
                    it.live_claims >> holder.number & 1 == 1 && it.resting != holder.to
                })
        });
        let promised: f32 = coming.clone().map(|it| around.queue_length(it.length)).sum();
        let room = around.room_on(claim.to, claim.vehicle) - promised;
        let needed = around.queue_length(claim.length);

        let link = &around.edges[claim.to];
        let head = || around.occupancy.queue(link).filter(|it| it.resting == claim.to).last();
        let filler = || -> Option<AgentId> {
            let lying = || around.occupancy.marks.on(claim.to).next().map(|it| it.who);
            head()
                .map(|it| it.id)
                .or_else(|| coming.clone().next().map(|it| it.vehicle))
                .or_else(lying)
        };
        if claim.standing == Standing::Squeezing && room > -claim.length {
            return Ok(());
        }
        // A roundabout that fills up locks itself, so its last room is for those who are on it
        // already.
        let enters_roundabout = link.is_roundabout && !around.edges[claim.from].is_roundabout;
        let keeps_spare = enters_roundabout && head().is_some_and(|it| it.speed < 1.0);
        if room < needed * if keeps_spare { 2.0 } else { 1.0 } {
            return Err((JunctionWait::NoRoom, filler()));
        }
        let own = urgency(claim, around.rules);
        let unlit = self
            .waiters
            .iter()
            .filter(|it| it.reason != JunctionWait::Red || it.claim.to == claim.to);
        let senior = unlit.map(|it| &it.claim).find(|it| {
            urgency(it, around.rules) > own
                && (it.to == claim.to && room < needed + around.queue_length(it.length)
                    || it.short_links(around.edges).any(|link| link == claim.to))
                && it.standing != Standing::Unready(Some(claim.vehicle))
                && !(link.is_roundabout && around.edges[claim.from].is_roundabout)
                // Whoever is on the link and comes back to it frees as much room as it takes.
                && claim.from != claim.to
                // Nor does a long vehicle gain by holding up whoever is on a link that it needs.
                && !it.short_links(around.edges).chain([it.to]).any(|link| link == claim.from)
        });
        senior.map_or(Ok(()), |it| Err((JunctionWait::NoRoom, Some(it.vehicle))))
    }

    /// Refuses a claim that crosses the way of a waiter who goes before it, and whom only traffic
    /// holds.
    fn check_waiters(&self, gaps: &GapAcceptance) -> Result<(), Refused> {
        let GapAcceptance { claim, around } = *gaps;
        let held_by_traffic = self.waiters.iter().filter(|it| {
            matches!(it.reason, JunctionWait::GiveWay | JunctionWait::Taken)
                && !matches!(it.claim.standing, Standing::Unready(_))
                // Below the first step of urgency, nobody waits for one who is itself only waiting.
                && urgency(&it.claim, around.rules) > 0
        });
        for Waiter { claim: other, .. } in held_by_traffic {
            // Among urgent claims only the time counts, because the right of way may run in a
            // circle.
            if order(other, claim, RightOfWay::Equal, around.rules).is_lt()
                && gaps.right_of_way_over(other).is_some()
            {
                return Err((JunctionWait::GiveWay, Some(other.vehicle)));
            }
        }
        Ok(())
    }

    /// Tells a signal plan's controller who waits for it, and whether a vehicle has just used its
    /// green. Returns the controller's new state, if it changes.
    fn actuate(
        &mut self,
        plan: u32,
        uses_green: bool,
        around: &Surroundings,
    ) -> Option<(u32, SignalState)> {
        let index = self.green_used_at.iter().position(|it| it.0 == plan).unwrap_or_else(|| {
            self.green_used_at.push((plan, Tick(0)));
            self.green_used_at.len() - 1
        });
        if uses_green {
            self.green_used_at[index].1 = around.now;
        }
        let is_recent = |tick| around.seconds_since(tick) < FORGET_AFTER;
        let at_red = self
            .waiters
            .iter()
            .filter(|it| it.reason == JunctionWait::Red && is_recent(it.asked_at));
        let actuation = Actuation {
            plan,
            connectors: at_red
                .filter_map(|it| Some(around.edges[it.claim.via[it.light?].0].lane as usize))
                .collect(),
            crossings: self.calls.iter().filter(|it| is_recent(it.1)).map(|it| it.0).collect(),
            unused_for: around.seconds_since(self.green_used_at[index].1),
            around,
        };
        Some((plan, actuation.decide()?))
    }
}

/// Refuses a claim whose way someone waits to walk across, if that person goes before it. A walker
/// asks only if it has the right of way, or has waited for long enough to gain it.
fn check_walkers(&GapAcceptance { claim, around }: &GapAcceptance) -> Result<(), Refused> {
    let urgency = urgency(claim, around.rules);
    let mut marks = claim.via.iter().flat_map(|it| around.occupancy.marks.on(it.0));
    let walker = marks.find(|it| {
        matches!(it.kind, MarkKind::PedestrianWaiting { waited, is_giving_way: false }
            if walker_goes_first(waited, RightOfWay::Has, urgency, around.rules))
    });
    walker.map_or(Ok(()), |it| Err((JunctionWait::GiveWay, Some(it.who))))
}

/// Refuses a claim for a red light, or for a stop sign at which the vehicle has yet to halt.
fn check_control(gaps: &GapAcceptance, light: Option<FirstLight>) -> Result<(), Refused> {
    let GapAcceptance { claim, around } = *gaps;
    if claim.standing == Standing::Siren {
        return Ok(());
    }
    let (edge, to_line) = claim.via[0];
    let is_in_time = match light.map(|it| it.shows) {
        // A vehicle that has waited to turn across oncoming traffic goes as that traffic stops.
        Some(Light::Go { left, .. }) => {
            gaps.seconds_to(to_line, edge) < left + AMBER_RUN * around.world.settings.signals.amber
                || claim.has_halted && claim.waited > 0.0
        }
        Some(_) => false,
        None => true,
    };
    if !is_in_time {
        return Err((JunctionWait::Red, None));
    }
    let connector = claim.via.iter().map(|it| &around.edges[it.0]).find(|it| it.is_connector);
    let must_stop =
        connector.is_some_and(|it| around.world.roads.connector(it.lane as usize).must_stop);
    if must_stop && !claim.has_halted { Err((JunctionWait::StopSign, None)) } else { Ok(()) }
}
