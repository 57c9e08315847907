//! How a cluster finds people for its place: it recruits passers-by if enough volunteer, and
//! otherwise has new people spawned.

use std::collections::BTreeSet;

use actix::Handler;
use townsfolk_messages::{
    AgentId,
    channel::Origin,
    contact::Invite,
    ecology::{
        Activate, Call, GatheringStage, Generation, MAX_SPAWN_WAIT_TICKS, SpawnRequest, Supplied,
        Volunteer,
    },
    event::EventData,
    id::HOST,
    order::TaskSpec,
};
use townsfolk_world::places::Place;

use super::{Cluster, gathering::RestReason};
use crate::{scenario::models, task::USE_SCENARIO, turn::TurnContext};

/// The ticks that a message and its reply take, plus one to spare.
const ROUND_TRIP_TICKS: u64 = 3;

/// How many more passers-by are asked than the gathering needs.
const SPARE_CALLS: usize = 12;

/// For this many seconds after asking for a gathering, a person is called to any that starts here.
const REQUESTER_WAIT_SECONDS: f32 = 10.0;
/// The most such people that a cluster remembers.
const MAX_REQUESTERS: usize = 64;

/// The task for a person whom a place has recruited or spawned for this point.
pub fn scenario_task(place: &Place, point: u16, is_member: bool) -> TaskSpec {
    let task = TaskSpec::named(USE_SCENARIO).with("place", &place.name).with("point", point);
    if is_member { task.with("member", true) } else { task }
}

impl Cluster {
    /// The free points, among the first `open`, that can be reached on foot.
    fn valid_points(&self, open: usize, turn: &TurnContext) -> Vec<u16> {
        let world = &turn.static_data.world;
        let is_queue = self.is_queue(&turn.static_data.world);
        let is_reachable =
            |&slot: &usize| world.is_reachable(world.places.get(self.place).points[slot].position);
        let free = (0..open).filter(|&slot| self.grant_table.entries[slot].is_none());
        match is_queue {
            true => {
                (self.queue_tail()..open).take_while(is_reachable).map(|slot| slot as u16).collect()
            }
            false => free.filter(is_reachable).map(|slot| slot as u16).collect(),
        }
    }

    /// Asks the passers-by whether they are free to take these points.
    fn begin_recruiting(&mut self, points: Vec<u16>, may_spawn: bool, turn: &mut TurnContext) {
        for passer_by in self.passers_by(points.len() + SPARE_CALLS, turn) {
            turn.send(passer_by, Call(self.place));
        }
        let gathering = self.edit_gathering(turn);
        gathering.points = points;
        gathering.may_spawn = may_spawn;
        self.enter_stage(GatheringStage::Recruiting, turn.now + ROUND_TRIP_TICKS, turn);
    }

    /// Ends the recruiting stage. It takes the nearest volunteers if there are enough, and
    /// otherwise chooses models to spawn, if the place may spawn people.
    pub(super) fn recruit_or_spawn(&mut self, turn: &mut TurnContext) {
        let static_data = turn.static_data.clone();
        let is_for_anyone = static_data.world.places.get(self.place).users.is_none();
        let kind = self.kind(&static_data.world);
        let gathering = self.edit_gathering(turn);
        gathering.volunteers.sort_unstable();
        if gathering.volunteers.len() >= gathering.points.len() {
            return self.ask_for_assets(turn);
        }
        let Some(kind) = kind.filter(|kind| kind.spawns && gathering.may_spawn && is_for_anyone)
        else {
            return self.end_gathering_and_rest(RestReason::TooFewVolunteers, turn);
        };
        let mut random = turn.random.clone();
        let chosen = gathering.points.iter().map(|_| {
            models::choose(&kind.models, kind.when.as_ref(), turn.world_situation(), &mut random)
        });
        match chosen.collect() {
            Ok(models) => gathering.models = models,
            Err(models::NoModel) => {
                return self.report_spawn_result(Generation::ModelUnavailable, turn);
            }
        }
        self.ask_for_assets(turn);
    }

    /// Invites the volunteers or requests the spawns, once the assets are loaded.
    pub(super) fn send_for_members(&mut self, turn: &mut TurnContext) {
        let static_data = turn.static_data.clone();
        let is_member = self.has_members(turn);
        let id = self.place;
        let place = static_data.world.places.get(id);
        let gathering = self.edit_gathering(turn);
        if gathering.models.is_empty() {
            for (&point, &(_, recruit)) in gathering.points.iter().zip(&gathering.volunteers) {
                turn.send(
                    recruit,
                    Invite {
                        task: scenario_task(place, point, is_member).into(),
                        origin: Origin::Scenario,
                    },
                );
            }
            return self.await_members(turn);
        }
        let mut spots =
            gathering.points.iter().map(|&point| place.points[usize::from(point)].position);
        if spots.any(|spot| {
            turn.bodies.is_spot_taken(spot, static_data.world.settings.walking.radius * 0.8)
                || turn.blackboard.closures.is_blocked(spot)
        }) {
            return self.report_spawn_result(Generation::Collision, turn);
        }
        let members =
            gathering.points.iter().copied().zip(gathering.models.iter().cloned()).collect();
        turn.effects_mut().requisition =
            Some(SpawnRequest { cluster: turn.agent, place: id, members, ticks_waited: 0 });
        self.enter_stage(
            GatheringStage::Generating,
            turn.now + ROUND_TRIP_TICKS + u64::from(MAX_SPAWN_WAIT_TICKS),
            turn,
        );
    }

    /// Whether the place's kind has a gathering rule, so that its users begin and end together.
    fn has_members(&self, turn: &TurnContext) -> bool {
        self.kind(&turn.static_data.world).is_some_and(|kind| kind.gathering.is_some())
    }

    /// Waits for a gathering's members to arrive. Any other place has nothing more to do, and
    /// rests.
    fn await_members(&mut self, turn: &mut TurnContext) {
        match self.has_members(turn) {
            true => self.enter_stage(
                GatheringStage::Assembling,
                turn.tick_after(turn.static_data.world.settings.ecology.assemble_within),
                turn,
            ),
            false => self.end_gathering_and_rest(RestReason::SentFor, turn),
        }
    }

    /// Tells the host how an attempt to spawn members ended. The cluster then waits for them, or
    /// rests if it failed.
    pub(super) fn report_spawn_result(&mut self, result: Generation, turn: &mut TurnContext) {
        turn.emit_event(EventData::Generated { place: self.place, result });
        match result {
            Generation::Admitted => self.await_members(turn),
            failure => self.end_gathering_and_rest(RestReason::SpawnFailed(failure), turn),
        }
    }

    /// The people to ask: the `count` nearest in the cluster's own region, and everyone from any
    /// region who has asked for a gathering here.
    fn passers_by(&self, count: usize, turn: &TurnContext) -> BTreeSet<AgentId> {
        let world = &turn.static_data.world;
        let place = turn.static_data.world.places.get(self.place);
        let nearest = turn.bodies.nearest(
            place.position,
            world.settings.ecology.match_radius,
            count,
            turn.now,
            world,
        );
        nearest.into_iter().chain(self.gathering_requesters.iter().map(|it| it.0)).collect()
    }

    /// Remembers that the sender wants a gathering here, and forgets the requests that have lapsed.
    fn note_requester(&mut self, turn: &TurnContext) {
        let newest =
            (turn.sender != HOST).then(|| (turn.sender, turn.tick_after(REQUESTER_WAIT_SECONDS)));
        let others = self
            .gathering_requesters
            .iter()
            .copied()
            .filter(|&(who, until)| who != turn.sender && until > turn.now);
        self.gathering_requesters = newest.into_iter().chain(others).take(MAX_REQUESTERS).collect();
    }
}

impl Handler<Activate> for Cluster {
    type Result = ();

    fn handle(&mut self, Activate { may_spawn }: Activate, turn: &mut TurnContext) {
        self.note_requester(turn);
        let rule = self.kind(&turn.static_data.world).and_then(|kind| kind.gathering);
        let [least, most] = rule.map_or([1; 2], |rule| rule.members).map(usize::from);
        let held = self.grant_table.grants().count();
        let is_busy = self.gathering.is_some() || rule.is_some_and(|rule| !rule.open) && held > 0;
        let Some(open) = turn
            .world_situation()
            .open_points(self.place)
            .ok()
            .filter(|&open| !is_busy && open > held)
        else {
            return;
        };
        let mut points = self.valid_points(open, turn);
        self.edit_gathering(turn).valid_points = points.len() as u16;
        if points.len() < least {
            // Report invalid points only if points are unreachable, and not if they are merely
            // closed, taken or too few.
            return if open < least || held > 0 {
                self.end_gathering_and_rest(RestReason::TooFewPoints, turn)
            } else {
                self.report_spawn_result(Generation::InvalidPoint, turn)
            };
        }
        // A place for one person offers a random point. A group takes the first few.
        if rule.is_none() && !self.is_queue(&turn.static_data.world) {
            let first = turn.random.below(points.len());
            points.swap(0, first);
        }
        points.truncate(least + turn.random.below(most.min(points.len()) - least + 1));
        self.begin_recruiting(points, may_spawn, turn);
        self.finish_turn(turn);
    }
}

impl Handler<Volunteer> for Cluster {
    type Result = ();

    fn handle(&mut self, Volunteer(distance): Volunteer, turn: &mut TurnContext) {
        if self.stage() == GatheringStage::Recruiting {
            let volunteer = (distance, turn.sender);
            self.edit_gathering(turn).volunteers.push(volunteer);
        }
    }
}

impl Handler<Supplied> for Cluster {
    type Result = ();

    fn handle(&mut self, Supplied(result): Supplied, turn: &mut TurnContext) {
        if self.stage() == GatheringStage::Generating {
            self.report_spawn_result(result, turn);
            self.finish_turn(turn);
        }
    }
}
