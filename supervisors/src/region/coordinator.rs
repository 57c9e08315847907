//! The scenario coordinator, which decides which of a region's places are activated.
//!
//! The city runs a pass every `ecology.interval`. In each pass some of the places are due,
//! and each of those is activated with its kind's probability. The coordinator keeps no state. An
//! activated place's cluster finds its own people, and their tasks decide what they do there.

use townsfolk_actors::{cluster::Cluster, turn::TurnContext};
use townsfolk_messages::{
    Cause, PlaceId, Random,
    ecology::{Activate, Review},
    id::HOST,
    mail::{Envelope, Mail},
};
use townsfolk_world::{
    World,
    lod::{observer::is_in_view, tier::distance_to_nearest},
    places::Place,
};

use super::{Agent, CoordinatorInput, TickInputs, agent::AgentTable, turn_runner::TurnRunner};

/// The most places that one pass may send mail to in a region. The town's first pass has no limit.
const MAX_ACTIVATIONS_PER_PASS: usize = 16;

/// Runs one pass over the places of the runner's region.
pub fn activate_places(input: &CoordinatorInput, table: &AgentTable, runner: &mut TurnRunner) {
    let inputs = runner.inputs;
    let world = &*runner.static_data.world;
    let turn = &*runner.turn;
    let cluster_of = |&place: &PlaceId| match &table.get(inputs.directory.owner(place))?.agent {
        Agent::Cluster(cluster) => Some(&**cluster),
        _ => None,
    };
    let clusters: Vec<&Cluster> =
        world.regions.places(runner.region).iter().filter_map(cluster_of).collect();
    let mut pass = CoordinatorPass {
        input,
        inputs,
        world,
        turn,
        random: Random::keyed([runner.static_data.seed, inputs.now.0, runner.region.0.into()]),
        gatherings: clusters.iter().filter(|cluster| cluster.is_gathering(turn)).count() as u32,
        mail: Vec::new(),
    };

    // Start at a random place, so that the same places do not always use up the region's limits.
    let first = pass.random.below(clusters.len());
    for cluster in clusters[first..].iter().chain(&clusters[..first]) {
        pass.notify_if_near_player(cluster);
        if pass.is_due_for_activation(cluster.place) && cluster.gathering.is_none() {
            pass.try_to_activate(cluster.place);
        }
    }
    for (place, mail) in pass.mail {
        let to = inputs.directory.owner(place);
        runner.send(Envelope { to, from: HOST, cause: Cause::default(), mail });
    }
}

/// The state of one pass over one region's places.
struct CoordinatorPass<'a> {
    input: &'a CoordinatorInput,
    inputs: &'a TickInputs,
    world: &'a World,
    turn: &'a TurnContext,
    random: Random,
    /// The number of gatherings in the region, including those that this pass has activated.
    gatherings: u32,
    /// The mail for each place's cluster, which is sent when the pass ends.
    mail: Vec<(PlaceId, Mail)>,
}

impl CoordinatorPass<'_> {
    /// Tells a place for groups that it is within the host's radius of influence around a player.
    fn notify_if_near_player(&mut self, cluster: &Cluster) {
        let radius = self.input.influence_radius;
        if radius > 0.0
            && cluster.is_for_several(self.turn)
            && self.distance_to_player(self.world.places.get(cluster.place)) < radius
        {
            self.mail.push((cluster.place, Review { is_near_player: true }.into()));
        }
    }

    /// Whether this pass may activate a place. Each is due once in `ecology.period`, and all are
    /// due in the town's first pass.
    fn is_due_for_activation(&self, place: PlaceId) -> bool {
        let ecology = &self.world.settings.ecology;
        let passes_per_period = ((ecology.period / ecology.interval) as u64).max(1);
        let offset = Random::keyed([place.0.into()]).bits();
        let is_due = self.input.pass.wrapping_add(offset).is_multiple_of(passes_per_period);
        self.input.pass == 0 || is_due && self.mail.len() < MAX_ACTIVATIONS_PER_PASS
    }

    /// Activates a place if it is near an observer, is open, and draws its kind's probability. A
    /// gathering must also be within the region's limit, and away from players.
    fn try_to_activate(&mut self, id: PlaceId) {
        let place = self.world.places.get(id);
        let ecology = &self.world.settings.ecology;
        let kind = &self.world.settings.scenario[&place.kind];
        let is_gathering_barred = kind.gathering.is_some()
            && (self.gatherings >= ecology.gatherings_per_region
                || self.distance_to_player(place)
                    < ecology.player_influence.max(self.input.influence_radius));
        if self.distance_to_observer(place) <= ecology.radius
            && !is_gathering_barred
            && self.random.chance(kind.probability)
            && self.turn.world_situation().open_points(id).is_ok()
        {
            self.gatherings += u32::from(kind.gathering.is_some());
            let may_spawn = self.input.pass == 0 || !self.is_in_view(place);
            self.mail.push((id, Activate { may_spawn }.into()));
        }
    }

    fn distance_to_player(&self, place: &Place) -> f32 {
        distance_to_nearest(place.position, &self.input.players)
    }

    fn distance_to_observer(&self, place: &Place) -> f32 {
        let distances =
            self.inputs.observers.iter().map(|observer| observer.distance(place.position));
        distances.fold(f32::INFINITY, f32::min)
    }

    /// Whether an observer can see any point of a place, so that nobody may be spawned there.
    fn is_in_view(&self, place: &Place) -> bool {
        place
            .points
            .iter()
            .any(|point| is_in_view(point.position, &self.inputs.observers, self.world))
    }
}
