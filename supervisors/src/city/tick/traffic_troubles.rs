//! Notes the horns and the long stands of a traffic step, for the log of troubles.

use townsfolk_messages::{AgentId, event::EventData};

use super::Simulation;
use crate::troubles::{Incident, TroubleKind};

/// The seconds for which a vehicle must stand for that to be a trouble.
const LONG_STAND: f32 = 180.0;

/// The seconds between two looks for such vehicles.
const CHECK_INTERVAL: f32 = 10.0;

impl Simulation {
    /// `first_event` is the index of the first event of the step.
    pub(super) fn note_traffic_troubles(&mut self, first_event: usize) {
        let now = self.state.tick;
        let traffic = &self.state.parts.traffic;
        let clock = &self.runtime.static_data.world.clock;
        let mut note = |kind, agent: AgentId, reason: &'static str| {
            let Some(vehicle) = traffic.get(agent) else { return };
            let position = vehicle.kinematics.position;
            let incident = Incident { kind, agent, name: None, position, reason: reason.into() };
            self.runtime.troubles.note(incident, now, clock);
        };
        for event in self.runtime.log.events_since(first_event) {
            if let (EventData::Horn, Some(vehicle)) = (&event.data, event.agent) {
                note(TroubleKind::HornStorm, vehicle, "at someone in the road");
            }
        }
        let interval = clock.ticks(CHECK_INTERVAL).max(1);
        let newly_long = clock.ticks(LONG_STAND)..clock.ticks(LONG_STAND) + interval;
        for body in traffic.bodies().take_while(|_| now.0.is_multiple_of(interval)) {
            let record = &body.record;
            if newly_long.contains(&now.since(body.stands_since().max(record.goal_set_at)))
                && record.stop_reason(now).is_none()
                && !record.is_hosted
            {
                let reason = match (record.status.wait, record.status.blocker) {
                    (Some(_), _) => "at a junction",
                    (None, Some(_)) => "behind someone or something",
                    (None, None) => "with nothing in its way",
                };
                note(TroubleKind::LongStand, record.id, reason);
            }
        }
    }
}
