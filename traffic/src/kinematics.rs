//! A vehicle's pose and speed, and how its driver handles it.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use townsfolk_content::{Handling, TrafficSettings};
use townsfolk_messages::{AgentId, Cause, Tick};
use townsfolk_world::{math::FastClamp, outline::VehicleOutline};

use crate::network::SizeClass;

/// A vehicle that is slower than this, in metres a second, is standing.
pub const STANDING: f32 = 0.3;
/// A vehicle that is faster than this, in metres a second, hurts whomever it hits.
pub const HARMLESS_SPEED: f32 = 2.4;
/// The factor on its usual braking with which a driver still stops when it is asked to.
pub const FIRM_BRAKING: f32 = 1.6;

/// The position, direction and speed of a vehicle's centre, on the ground. For a far vehicle it
/// lies some ticks in the future, so read it with [`KinematicState::at`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KinematicState {
    pub position: Vec3,
    pub facing: Vec2,
    /// The speed in metres a second, which is negative in reverse.
    pub speed: f32,
    /// The position and the direction at the start of the last step.
    pub(crate) before: (Vec3, Vec2),
    /// The tick at whose end that step started, and its length in ticks.
    pub(crate) span: (Tick, u16),
}

impl KinematicState {
    pub(crate) fn at_rest(position: Vec3, facing: Vec2) -> Self {
        Self { position, facing, speed: 0.0, before: (position, facing), span: (Tick(0), 1) }
    }

    /// Notes that a step of so many ticks begins from the present pose.
    #[inline]
    pub(crate) fn begin_step(&mut self, now: Tick, ticks: u16) {
        self.before = (self.position, self.facing);
        self.span = (now.previous(), ticks);
    }

    /// Returns the position and the direction at the end of a tick.
    pub fn at(&self, tick: Tick) -> (Vec3, Vec2) {
        match tick.since(self.span.0) as f32 / f32::from(self.span.1) {
            1.0.. => (self.position, self.facing),
            share => (
                self.before.0.lerp(self.position, share),
                self.before.1.lerp(self.facing, share).normalize_or(self.facing),
            ),
        }
    }

    /// Returns how sharply the vehicle turned in its last step, in radians to the left for each metre forward.
    pub fn curvature(&self) -> f32 {
        let metres = (self.position - self.before.0).truncate().dot(self.facing);
        if metres.abs() < 1e-3 { 0.0 } else { self.before.1.perp_dot(self.facing) / metres }
    }

    /// Whether the vehicle has begun a step in this tick.
    pub fn has_woken(&self, now: Tick) -> bool {
        self.span.0 + 1 == now
    }

    pub fn velocity(&self) -> Vec3 {
        (self.facing * self.speed).extend(0.0)
    }

    #[inline]
    pub fn is_standing(&self) -> bool {
        self.speed.abs() < STANDING
    }

    pub fn outline(&self, handling: &Handling) -> VehicleOutline {
        let half = Vec2::new(handling.length, handling.width) / 2.0;
        VehicleOutline { middle: self.position, facing: self.facing, half }
    }
}

/// The figures with which one driver drives one vehicle.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DrivingStyle {
    pub handling: Handling,
    pub class: SizeClass,
    /// The order's factor on speed limits, which also makes the driver sharper.
    pub haste: f32,
    /// The driver's own speed, as a share of the limit.
    pub speed_factor: f32,
    /// The comfortable acceleration, in metres a second squared.
    pub acceleration: f32,
    /// The comfortable deceleration, in metres a second squared.
    pub braking: f32,
    /// The time gap to the vehicle ahead, in seconds.
    pub headway: f32,
    /// The metres in which the vehicle stops comfortably, for each unit of its speed squared.
    pub stopping_factor: f32,
    /// The extra gap that the driver wants, for each unit of its speed times its closing speed.
    pub closing_factor: f32,
}

impl DrivingStyle {
    /// `pace` is the driver's own share of the speed limit.
    pub fn new(handling: Handling, pace: f32, haste: f32, rules: &TrafficSettings) -> Self {
        // The game may move a model that has no figures for driving.
        let acceleration =
            (rules.acceleration * haste * haste).min(handling.acceleration).max(0.01);
        let braking = (rules.braking * haste).min(handling.braking / 2.0).max(0.01);
        Self {
            handling,
            class: SizeClass::of(&handling),
            haste,
            speed_factor: pace * haste,
            acceleration,
            braking,
            headway: rules.headway / haste,
            stopping_factor: 0.5 / braking,
            closing_factor: 0.5 / (acceleration * braking).sqrt(),
        }
    }

    /// Returns the metres from either bumper to the nearer axle.
    #[inline]
    pub fn overhang(&self) -> f32 {
        (self.handling.length - self.handling.wheelbase) * 0.5
    }
}

/// The vehicle that is being driven, as the driving layers see it during one step.
#[derive(Clone, Copy)]
pub struct Ego<'a> {
    pub id: AgentId,
    pub cause: Cause,
    pub style: &'a DrivingStyle,
    pub kinematics: &'a KinematicState,
    /// The speed at the start of the step, in metres a second.
    pub speed: f32,
    /// The length, in metres.
    pub length: f32,
    /// The length of the step, in seconds.
    pub seconds: f32,
    /// How long the vehicle has stood still, in seconds.
    pub stood_for: f32,
    pub has_siren: bool,
}

impl Ego<'_> {
    #[inline]
    pub fn is_standing(&self) -> bool {
        self.speed.abs() < STANDING
    }

    #[inline]
    pub fn half_width(&self) -> f32 {
        self.style.handling.width * 0.5
    }

    pub fn outline(&self) -> VehicleOutline {
        self.kinematics.outline(&self.style.handling)
    }

    /// Returns the metres in which the vehicle stops comfortably.
    #[inline]
    pub fn stopping_distance(&self) -> f32 {
        self.speed * self.speed * self.style.stopping_factor
    }

    /// Returns the metres in which the vehicle stops if it brakes firmly.
    #[inline]
    pub fn firm_stopping_distance(&self) -> f32 {
        self.stopping_distance() * (1.0 / FIRM_BRAKING)
    }

    /// Whether slowing to `speed` in this step takes more than firm braking.
    #[inline]
    pub fn is_emergency_stop(&self, speed: f32) -> bool {
        self.speed - speed > FIRM_BRAKING * self.style.braking * self.seconds
    }

    /// Returns the speed after a step of comfortable braking.
    pub fn speed_after_braking(&self) -> f32 {
        (self.speed - self.style.braking * self.seconds).at_least(0.0)
    }

    /// Returns the highest speed for this step from which the vehicle can still slow comfortably to
    /// `speed` within so many metres.
    #[inline]
    pub fn approach_speed(&self, metres: f32, speed: f32) -> f32 {
        let lost = self.style.braking * self.seconds;
        let squared = lost * lost + 2.0 * self.style.braking * metres.at_least(0.0) + speed * speed;
        (squared.sqrt() - lost).at_least(speed)
    }
}
