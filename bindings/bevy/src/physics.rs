//! Hands the controls that the town's drivers set to the game's own vehicle physics.

use bevy_ecs::prelude::*;
use townsfolk::{
    AgentId,
    physics::{Adapter, Integration, Request, Seam},
};

use crate::{HostedBody, Townsfolk};

/// The controls for a vehicle that the town drives and the game's physics moves. Add it beside the vehicle's
/// [`HostedBody`], and the plugin keeps it up to date. It changes only when the controls do.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TownControls {
    seam: Seam,
    request: Option<Request>,
}

impl TownControls {
    /// The controls and the handling figures to apply. There are none while the town does not drive the vehicle.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_ref()
    }
}

/// An adapter that only keeps the newest request.
struct Newest(Option<Request>);

impl Adapter for Newest {
    fn apply(&mut self, request: &Request) -> Integration {
        self.0 = Some(*request);
        Integration::Applied
    }

    fn release(&mut self, _: AgentId) {
        self.0 = None;
    }
}

pub(crate) fn update_controls(
    town: Res<Townsfolk>,
    vehicles: Query<(&HostedBody, &mut TownControls)>,
) {
    let frame = town.frame();
    for (body, mut controls) in vehicles {
        let mut newest = Newest(controls.request);
        let seam = &mut controls.bypass_change_detection().seam;
        seam.submit(frame.vehicle(body.0).as_ref());
        seam.integrate(&mut newest);
        controls.map_unchanged(|it| &mut it.request).set_if_neq(newest.0);
    }
}
