//! The seam between the town's driving logic and the game's own vehicle physics.

use std::mem::MaybeUninit;

use townsfolk::{
    AgentId, Frame,
    physics::{Adapter, Integration, Request, Seam},
};

use crate::{
    agents::TfAgent,
    frames::TfFrame,
    pointers::{Versioned, write_struct},
    service::{HandleTarget, TfService, call},
    status::{TfStatus, nothing},
};

/// Carries one vehicle's controls to the game's physics, each set of them once.
pub type TfSeam = u64;

impl HandleTarget for Seam {
    const NAME: &'static str = "seam";
}

/// What the game's physics is to do with a vehicle.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TfDrive {
    pub size: u32,
    /// The steering, from -1 to 1. A value of 1 turns the wheels by `lock`.
    pub steering: f32,
    /// The vehicle to apply the controls to, or 0 if there are none. They hold until the next.
    pub vehicle: TfAgent,
    /// A vehicle that the town no longer drives, or 0. Drop its controls.
    pub released: TfAgent,
    /// The throttle, from -1 to 1.
    pub throttle: f32,
    /// The brake, from 0 to 1.
    pub brake: f32,
    /// The handbrake: 0 or 1.
    pub handbrake: f32,
    /// The speed that the town expects from the controls, in metres per second.
    pub speed: f32,
    /// The vehicle's mass, in kilograms.
    pub mass: f32,
    /// The metres between its axles.
    pub wheelbase: f32,
    /// The greatest angle of its front wheels, in radians.
    pub lock: f32,
    /// Its acceleration at full throttle, in metres per second squared.
    pub acceleration: f32,
    /// Its deceleration at full brake, in metres per second squared.
    pub braking: f32,
    /// Its top speed, in metres per second.
    pub top_speed: f32,
}

unsafe impl Versioned for TfDrive {}

impl Adapter for TfDrive {
    fn apply(
        &mut self,
        Request { vehicle, handling, controls, sample, .. }: &Request,
    ) -> Integration {
        *self = Self {
            vehicle: vehicle.map_or(0, AgentId::to_bits),
            steering: controls.steering,
            throttle: controls.throttle,
            brake: controls.brake,
            handbrake: controls.handbrake.into(),
            speed: sample.speed,
            mass: handling.mass,
            wheelbase: handling.wheelbase,
            lock: handling.steering.to_radians(),
            acceleration: handling.acceleration,
            braking: handling.braking,
            top_speed: handling.top_speed_kmh / 3.6,
            ..*self
        };
        Integration::Applied
    }

    fn release(&mut self, vehicle: AgentId) {
        self.released = vehicle.to_bits();
    }
}

/// Creates a seam.
#[unsafe(no_mangle)]
pub extern "C" fn tf_seam_create(
    service: Option<&TfService>,
    seam: Option<&mut MaybeUninit<TfSeam>>,
) -> TfStatus {
    call(service, |objects| objects.add(seam, |_| Ok(Seam::default())))
}

/// Takes in a vehicle's controls from a frame. Call this for each new frame, even if the vehicle is gone.
#[unsafe(no_mangle)]
pub extern "C" fn tf_seam_submit(
    service: Option<&TfService>,
    seam: TfSeam,
    frame: TfFrame,
    vehicle: TfAgent,
) -> TfStatus {
    call(service, |objects| {
        let vehicle = objects.get::<Frame>(frame)?.vehicle(AgentId::from_bits(vehicle));
        objects.get::<Seam>(seam).map(|seam| seam.submit(vehicle.as_ref()))
    })
}

/// Writes what has changed since the last call, or gives TF_STATUS_NOTHING. Call this in each step of the physics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_seam_integrate(
    service: Option<&TfService>,
    seam: TfSeam,
    drive: *mut TfDrive,
) -> TfStatus {
    call(service, |objects| {
        let seam = objects.get::<Seam>(seam)?;
        let next = || {
            let mut drive = TfDrive::default();
            seam.integrate(&mut drive);
            (drive.vehicle != 0 || drive.released != 0).then_some(drive).ok_or_else(nothing)
        };
        unsafe { write_struct(drive, "drive", next) }
    })
}
