//! What the vehicles' actors and the host can ask of the traffic between two steps, including
//! injected faults.

use std::sync::Arc;

use glam::Vec3;
use townsfolk_messages::{AgentId, Cause, intent::ReportedPose, vehicle::DriveCommand};

use super::Traffic;
use crate::{inputs::TrafficContext, network::NO_EDGE, vehicle::VehicleOwner};

impl Traffic {
    /// Takes a vehicle actor's new drive command, which holds from the next tick.
    pub fn set_drive_command(
        &mut self,
        id: AgentId,
        command: Arc<DriveCommand>,
        cause: Cause,
        context: &TrafficContext,
    ) {
        let TrafficContext { world, now, .. } = context;
        self.edit_and_classify(id, context, |body| {
            body.wake(*now + 1, world.clock.step());
            body.set_drive_command(command, cause, &world.settings.traffic, *now + 1);
        });
    }

    /// Takes back the vehicles that are lent to an agent. They stay where they are, with no owner.
    pub fn end_loans(&mut self, borrower: AgentId, context: &TrafficContext) {
        for id in self.lent_to(borrower).map(|it| it.id).collect::<Vec<_>>() {
            self.edit_and_classify(id, context, |it| it.record.owner = VehicleOwner::Lent(None));
        }
    }

    /// Gives a body to the host's physics, or takes it back, before this tick's step.
    pub fn set_hosted(&mut self, id: AgentId, is_hosted: bool, context: &TrafficContext) {
        self.edit_and_classify(id, context, |body| {
            body.wake(context.now, context.world.clock.step());
            body.set_hosted(is_hosted);
        });
    }

    /// Gives a body to the host's physics for as long as its driver stays in it, or takes it back. This is
    /// for after the tick's step.
    pub fn set_hosted_for_driver(
        &mut self,
        id: AgentId,
        is_hosted: bool,
        context: &TrafficContext,
    ) {
        self.edit_and_classify(id, context, |body| {
            body.wake(context.now + 1, context.world.clock.step());
            body.set_hosted(is_hosted);
            body.record.is_hosted_for_driver = is_hosted;
        });
    }

    /// Takes the host's word on where a body that it moves is, before this tick's step.
    pub fn apply_host_report(
        &mut self,
        id: AgentId,
        pose: &ReportedPose,
        context: &TrafficContext,
    ) {
        let step = context.world.clock.step();
        self.edit(id, context, |body| body.apply_host_report(pose, context.now, step));
    }

    /// Stops a vehicle for a few seconds, because another has run into it in this tick's step.
    pub fn stun(&mut self, id: AgentId, context: &TrafficContext) {
        let step = context.world.clock.step();
        self.edit(id, context, |body| {
            body.wake(context.now + 1, step);
            body.stun(context.now, step);
        });
    }

    /// Makes a vehicle's next steps panic.
    pub fn inject_vehicle_fault(&mut self, id: AgentId, times: u32, context: &TrafficContext) {
        self.edit(id, context, |body| {
            body.wake(context.now, context.world.clock.step());
            body.inject_faults(times);
        });
    }

    /// Makes the next step of the sector at a position panic.
    pub fn inject_sector_fault(&mut self, position: Vec3, context: &TrafficContext) {
        self.exchange(context, |it| {
            it.sectors.get_mut(it.network.sector_of(NO_EDGE, position)).must_panic = true
        });
    }

    /// Makes the junction group that is nearest to a position panic at its next claim.
    pub fn inject_junction_fault(&mut self, position: Vec3, context: &TrafficContext) {
        self.exchange(context, |exchange| {
            let edges = &exchange.network.edges;
            let nearest = context.world.roads.nearest_by(position, |at| {
                let edge = edges[edges.at(at.lane, at.along).0];
                edge.is_connector.then(|| (at.foot.distance(position), edge))
            });
            if let Some(edge) = nearest {
                exchange.sectors.get_mut(edge.sector).junctions.inject_fault(edge.group);
            }
        });
    }
}
