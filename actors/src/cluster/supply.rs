//! How a cluster finds its people: passers-by if there are enough, and else new ones.

use std::collections::BTreeSet;

use actix::Handler;
use townsfolk_messages::{
    AgentId,
    channel::Origin,
    contact::Invite,
    ecology::{
        Activate, Call, GatheringStage as Stage, Generation, LONGEST_WAIT, Requisition, Supplied,
        Volunteer,
    },
    event::What,
    id::HOST,
    order::TaskSpec,
};
use townsfolk_world::places::Place;

use super::Cluster;
use crate::{scenario::models, task::USE_SCENARIO, turn::Turn};

/// Ticks for a message and its answer, and one more.
const ROUND_TRIP: u64 = 3;

/// Passers-by who are asked, beyond the number that is wanted.
const SPARE_CALLS: usize = 12;

/// Seconds for which someone who has asked for a gathering is called to one, and how many such are.
const CONVENER_WAITS: f32 = 10.0;
const MAX_CONVENERS: usize = 64;

/// The task of someone whom a place has sent for.
pub fn assignment(place: &Place, point: u16, is_member: bool) -> TaskSpec {
    let task = TaskSpec::named(USE_SCENARIO).with("place", &place.name).with("point", point);
    if is_member { task.with("member", true) } else { task }
}

impl Cluster {
    /// The free points that are open and can be walked to.
    fn valid_points(&self, open: usize, turn: &Turn) -> Vec<u16> {
        let (world, is_queue) = (&turn.stage.world, self.is_queue(&turn.stage.world));
        let is_reachable =
            |&slot: &usize| world.is_reachable(world.places.get(self.place).points[slot].position);
        let free = (0..open).filter(|&slot| self.book.entries[slot].is_none());
        match is_queue {
            true => (self.tail()..open).take_while(is_reachable).map(|slot| slot as u16).collect(),
            false => free.filter(is_reachable).map(|slot| slot as u16).collect(),
        }
    }

    pub(super) fn choose_supply(&mut self, turn: &mut Turn) {
        let stage = turn.stage.clone();
        let is_for_anyone = stage.world.places.get(self.place).users.is_none();
        let (kind, gathering) = (self.kind(&stage.world), self.edit(turn));
        gathering.volunteers.sort_unstable();
        if gathering.volunteers.len() >= gathering.points.len() {
            return self.ask_for_assets(turn);
        }
        let Some(kind) = kind.filter(|kind| kind.spawns && gathering.may_spawn && is_for_anyone)
        else {
            return self.rest("too_few", turn);
        };
        let mut random = turn.random.clone();
        let chosen = gathering.points.iter().map(|_| {
            models::choose(&kind.models, kind.when.as_ref(), turn.circumstances(), &mut random)
        });
        match chosen.collect() {
            Ok(models) => gathering.models = models,
            Err(models::NoModel) => return self.report(Generation::ModelUnavailable, turn),
        }
        self.ask_for_assets(turn);
    }

    /// Sends for its people, now that all that they need is there.
    pub(super) fn send_for_members(&mut self, turn: &mut Turn) {
        let (stage, is_member, id) = (turn.stage.clone(), self.has_members(turn), self.place);
        let (place, gathering) = (stage.world.places.get(id), self.edit(turn));
        if gathering.models.is_empty() {
            for (&point, &(_, recruit)) in gathering.points.iter().zip(&gathering.volunteers) {
                turn.send(
                    recruit,
                    Invite {
                        task: assignment(place, point, is_member).into(),
                        origin: Origin::Scenario,
                    },
                );
            }
            return self.await_members(turn);
        }
        let mut spots =
            gathering.points.iter().map(|&point| place.points[usize::from(point)].position);
        if spots.any(|spot| {
            turn.bodies.is_taken(spot, stage.world.settings.walking.radius * 0.8)
                || turn.board.closures.is_blocked(spot)
        }) {
            return self.report(Generation::Collision, turn);
        }
        let members =
            gathering.points.iter().copied().zip(gathering.models.iter().cloned()).collect();
        turn.more().requisition =
            Some(Requisition { cluster: turn.agent, place: id, members, waited: 0 });
        self.enter(Stage::Generating, turn.now + ROUND_TRIP + u64::from(LONGEST_WAIT), turn);
    }

    fn has_members(&self, turn: &Turn) -> bool {
        self.kind(&turn.stage.world).is_some_and(|kind| kind.gathering.is_some())
    }

    fn await_members(&mut self, turn: &mut Turn) {
        match self.has_members(turn) {
            true => self.enter(
                Stage::Assembling,
                turn.after(turn.stage.world.settings.ecology.assemble_within),
                turn,
            ),
            false => self.rest("sent_for", turn),
        }
    }

    /// Tells the host how an attempt to spawn has ended, and goes on accordingly.
    pub(super) fn report(&mut self, result: Generation, turn: &mut Turn) {
        turn.tell_host(What::Generated { place: self.place, result });
        match result {
            Generation::Admitted => self.await_members(turn),
            failure => self.rest(failure.name(), turn),
        }
    }

    /// The nearest in its own region, and whoever has asked for a gathering from any.
    fn passers_by(&self, count: usize, turn: &Turn) -> BTreeSet<AgentId> {
        let (world, place) = (&turn.stage.world, turn.stage.world.places.get(self.place));
        let nearest = turn.bodies.nearest(
            place.position,
            world.settings.ecology.match_radius,
            count,
            turn.now,
            world,
        );
        nearest.into_iter().chain(self.conveners.iter().map(|it| it.0)).collect()
    }

    fn note_convener(&mut self, turn: &Turn) {
        let newest = (turn.sender != HOST).then(|| (turn.sender, turn.after(CONVENER_WAITS)));
        let others = self
            .conveners
            .iter()
            .copied()
            .filter(|&(who, until)| who != turn.sender && until > turn.now);
        self.conveners = newest.into_iter().chain(others).take(MAX_CONVENERS).collect();
    }
}

impl Handler<Activate> for Cluster {
    type Result = ();

    fn handle(&mut self, Activate { may_spawn }: Activate, turn: &mut Turn) {
        self.note_convener(turn);
        let rule = self.kind(&turn.stage.world).and_then(|kind| kind.gathering);
        let ([least, most], held) =
            (rule.map_or([1; 2], |rule| rule.members).map(usize::from), self.book.grants().count());
        let is_busy = self.gathering.is_some() || rule.is_some_and(|rule| !rule.open) && held > 0;
        let Some(open) = turn
            .circumstances()
            .open_points(self.place)
            .ok()
            .filter(|&open| !is_busy && open > held)
        else {
            return;
        };
        let mut points = self.valid_points(open, turn);
        self.edit(turn).valid = points.len() as u16;
        if points.len() < least {
            // A place that has lost points, or has few, is not at fault.
            return if open < least || held > 0 {
                self.rest("too_few_points", turn)
            } else {
                self.report(Generation::InvalidPoint, turn)
            };
        }
        if rule.is_none() && !self.is_queue(&turn.stage.world) {
            let first = turn.random.below(points.len());
            points.swap(0, first);
        }
        points.truncate(least + turn.random.below(most.min(points.len()) - least + 1));
        for passer_by in self.passers_by(points.len() + SPARE_CALLS, turn) {
            turn.send(passer_by, Call(self.place));
        }
        let gathering = self.edit(turn);
        (gathering.points, gathering.may_spawn) = (points, may_spawn);
        self.enter(Stage::Recruiting, turn.now + ROUND_TRIP, turn);
        self.carry_on(turn);
    }
}

impl Handler<Volunteer> for Cluster {
    type Result = ();

    fn handle(&mut self, Volunteer(distance): Volunteer, turn: &mut Turn) {
        if self.stage() == Stage::Recruiting {
            let volunteer = (distance, turn.sender);
            self.edit(turn).volunteers.push(volunteer);
        }
    }
}

impl Handler<Supplied> for Cluster {
    type Result = ();

    fn handle(&mut self, Supplied(result): Supplied, turn: &mut Turn) {
        if self.stage() == Stage::Generating {
            self.report(result, turn);
            self.carry_on(turn);
        }
    }
}
