//! Tells the members of each gridlock, and as a last resort has one of them removed.

use townsfolk_messages::{AgentId, driving::Remedy};

use super::exchange::Exchange;
use crate::{events::TrafficEvent, recovery::Gridlocks, vehicle::VehicleBody};

/// The seconds between searches for gridlocks.
pub const SEARCH_INTERVAL: f32 = 2.0;

/// Searches for gridlocks among the vehicles that the sectors have found stalled.
pub fn resolve(gridlocks: &mut Gridlocks, exchange: &mut Exchange) {
    let stalled = exchange.sectors.populated().flat_map(|it| &it.stalled).copied().collect();
    let search = gridlocks.search(stalled);
    search.freed.into_iter().for_each(|id| exchange.edit(id, |it| it.set_gridlocked(false)));
    for (cycle, is_new) in search.cycles {
        cycle.iter().for_each(|&id| exchange.edit(id, |it| it.set_gridlocked(true)));
        let event = |body: &VehicleBody, event| (body.record.id, body.record.cause, event);
        let first = cycle.iter().find_map(|&id| exchange.body(id)).filter(|_| is_new);
        let report = first.map(|it| event(it, TrafficEvent::Gridlock(cycle.clone())));
        let removal = member_to_remove(&cycle, exchange)
            .map(|it| event(it, TrafficEvent::Remedied(Remedy::Removal)));
        exchange.outbox.events.extend(report.into_iter().chain(removal));
    }
}

/// Returns a member that nobody needs or sees, once any has stood for `traffic.remove_after`.
fn member_to_remove<'a>(cycle: &[AgentId], exchange: &'a Exchange) -> Option<&'a VehicleBody> {
    let around = exchange.surroundings();
    let patience = around.world.clock.ticks(around.rules.remove_after);
    let members = || cycle.iter().filter_map(|&id| exchange.body(id));
    members().find(|it| around.now.since(it.stands_since()) >= patience)?;
    members()
        .filter(|it| it.record.is_spare() && !around.is_in_view(it.record.kinematics.position))
        // The longest vehicle is the likeliest cause.
        .min_by_key(|it| (!it.record.spec.handling.length.to_bits(), it.stands_since()))
}
