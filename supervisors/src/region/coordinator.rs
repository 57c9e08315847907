//! Decides which of a region's places are to be used now. It keeps no state: how a place then finds
//! its people is for its cluster, and what they do there is for their tasks.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::cluster::Cluster;
use townsfolk_messages::{
    Cause, PlaceId, Random,
    ecology::{Activate, Review},
    id::HOST,
    mail::{Envelope, Mail},
};
use townsfolk_world::{observer::is_in_view, tier::distance_to_nearest};

use super::{
    roster::{Agent, Roster},
    turns::Turns,
};

/// Places that one look may bring to life, but for the first.
const MOST_AT_ONCE: usize = 16;

/// What the city knows, and a region does not.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    /// How many looks there have been before. At the first, nobody has seen the town yet.
    pub look: u64,
    pub players: Vec<Vec3>,
    /// Metres round the players in which the host wants no gathering.
    pub influence: f32,
}

pub fn coordinate(brief: &Brief, roster: &Roster, turns: &mut Turns) {
    let (round, turn) = (turns.round, &*turns.turn);
    let (world, ecology) = (&round.stage.world, &round.stage.world.settings.ecology);
    let cluster = |place: PlaceId| match &roster.get(round.directory.owner(place))?.agent {
        Agent::Cluster(cluster) => Some(&**cluster),
        _ => None,
    };
    let clusters: Vec<&Cluster> =
        world.regions.places(turns.region).iter().copied().filter_map(cluster).collect();
    let mut gatherings =
        clusters.iter().filter(|cluster| cluster.is_gathering(turn)).count() as u32;
    let mut random = Random::keyed([round.stage.seed, round.now.0, turns.region.0.into()]);
    let looks = ((ecology.period / ecology.interval) as u64).max(1);
    let (first, mut mail) = (random.below(clusters.len()), Vec::<(PlaceId, Mail)>::new());

    // From a random one on, lest the same places always use up the region's share.
    for cluster in clusters[first..].iter().chain(&clusters[..first]) {
        let place = world.places.get(cluster.place);
        let to_player = || distance_to_nearest(place.position, &brief.players);
        if brief.influence > 0.0 && cluster.is_for_several(turn) && to_player() < brief.influence {
            mail.push((cluster.place, Review { is_under_influence: true }.into()));
        }
        let is_its_turn = brief
            .look
            .wrapping_add(Random::keyed([cluster.place.0.into()]).bits())
            .is_multiple_of(looks);
        if brief.look > 0 && (!is_its_turn || mail.len() >= MOST_AT_ONCE)
            || cluster.gathering.is_some()
        {
            continue;
        }
        let (kind, to_observer) = (
            &world.settings.scenario[&place.kind],
            round
                .observers
                .iter()
                .map(|it| it.distance(place.position))
                .fold(f32::INFINITY, f32::min),
        );
        let is_gated = kind.gathering.is_some()
            && (gatherings >= ecology.gatherings_per_region
                || to_player() < ecology.player_influence.max(brief.influence));
        if to_observer <= ecology.radius
            && !is_gated
            && random.chance(kind.probability)
            && turn.circumstances().open_points(cluster.place).is_ok()
        {
            gatherings += u32::from(kind.gathering.is_some());
            mail.push((
                cluster.place,
                Activate {
                    may_spawn: brief.look == 0
                        || !place
                            .points
                            .iter()
                            .any(|point| is_in_view(point.position, &round.observers, world)),
                }
                .into(),
            ));
        }
    }
    for (place, mail) in mail {
        turns.send(Envelope {
            to: round.directory.owner(place),
            from: HOST,
            cause: Cause::default(),
            mail,
        });
    }
}
