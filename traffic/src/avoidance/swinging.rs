//! Finds the stretches of other lanes that a long vehicle is about to swing over.

use super::reservation::Stretch;
use crate::{kinematics::Ego, path::Path, shared::Surroundings};

/// Sweeps are reserved together unless the vehicle fits between them with this many metres to
/// spare, since it would otherwise wait for one while it blocks the other.
const CHAINED_WITHIN: f32 = 3.0;

/// Returns the stretches for the sweeps that begin within `horizon` metres of the vehicle's rear,
/// and for all that follow on from those without a break. Sweeps that begin by the odometer reading
/// `known_until` are left out. Also returns the reading up to which the route has now been covered.
pub fn stretches_ahead(
    known_until: f64,
    mut horizon: f32,
    path: &Path,
    ego: &Ego,
    around: &Surroundings,
) -> (Vec<Stretch>, f64) {
    let reading = |metres: f32| path.odometer() + f64::from(metres);
    let mut stretches = Vec::new();
    let mut passed = Vec::new();
    let mut route_end = 0.0;
    for (edge, start) in path.ahead(around.edges) {
        if start > horizon {
            break;
        }
        route_end = start + around.edges[edge].length;
        for sweep in around.network.conflicts.sweeps.of(edge) {
            let [from, to] = sweep.span.map(|it| start + it);
            // Whoever is on an edge that the vehicle has just left is behind it.
            if from <= horizon && to > 0.0 && !passed.contains(&sweep.other) {
                horizon = horizon.max(to + ego.length + CHAINED_WITHIN);
                stretches.extend((reading(from) > known_until + 0.001).then_some(Stretch {
                    edge: sweep.other,
                    span: sweep.other_span,
                    during: [reading(from), reading(to)],
                    is_long_only: sweep.is_long_only,
                    is_held: from < ego.length,
                }));
            }
        }
        passed.push(edge);
    }
    (stretches, reading(horizon.min(route_end - 0.01)).max(known_until))
}
