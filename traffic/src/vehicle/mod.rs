//! One vehicle's body, and its step: it *plans* through the driving layers, and later *integrates*
//! its controls.

mod doors;
mod indicators;
mod lane_driver;
mod motion;
mod placement;
mod record;
mod step;
mod unplaced;

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use townsfolk_content::TrafficSettings;
use townsfolk_messages::{
    AgentId, Cause, Tick, claim::ClaimEnd, intent::ReportedPose, vehicle::DriveCommand,
};
use townsfolk_world::lod::tier::Tier;

pub use self::{
    doors::SeatLayout,
    motion::Motion,
    placement::VehiclePlacement,
    record::{VehicleOwner, VehicleRecord, VehicleSpec},
    step::VehicleStep,
    unplaced::UnplacedVehicle,
};
use self::{lane_driver::LaneDriver, motion::Action};
use crate::{
    junctions::{Answer, PathClaim, PathRelease},
    kinematics::{DrivingStyle, KinematicState},
    network::{EdgeId, Edges},
    occupancy::Mark,
    off_road::OffRoadDriver,
    recovery::Recovery,
};

/// The seconds for which a vehicle that has been rammed stands.
const STUNNED_FOR: f32 = 4.0;

/// Which layers drive a vehicle.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly all vehicles are on the lanes, and are read at every step"
)]
enum Driver {
    OnLanes(LaneDriver),
    OffRoad(Box<OffRoadDriver>),
}

/// A vehicle, with the state of its driving.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VehicleBody {
    pub record: VehicleRecord,
    /// The tick of the vehicle's next step.
    due: Tick,
    /// The tick of the driver's last decision.
    decided_at: Tick,
    /// The tick since which the vehicle has stood still, or [`Tick::NEVER`].
    stands_since: Tick,
    /// Whether the goal is to follow a route. That is so of most vehicles, and spares reading their
    /// command.
    is_travelling: bool,
    has_siren: bool,
    /// Whether `marks` may be out of date although the vehicle is at rest.
    has_changed: bool,
    /// How many more of the vehicle's steps are to panic, on the host's request.
    injected_faults: u32,
    action: Action,
    /// The vehicle ahead, while this one sleeps behind it in a queue that stands.
    queued_behind: Option<AgentId>,
    /// The speed at the end of the leg, while the vehicle rides its lane's queue.
    speed_after_leg: Option<f32>,
    style: DrivingStyle,
    recovery: Recovery,
    /// The marks that the vehicle has on the edges.
    marks: Vec<(EdgeId, Mark)>,
    driver: Driver,
}

impl VehicleBody {
    fn new(record: VehicleRecord, driver: Driver, rules: &TrafficSettings, now: Tick) -> Self {
        let kinematics = &record.kinematics;
        let mut body = Self {
            due: now.max(kinematics.span.0 + u64::from(kinematics.span.1) + 1),
            decided_at: now,
            stands_since: if kinematics.is_standing() { now } else { Tick::NEVER },
            is_travelling: false,
            has_siren: false,
            has_changed: true,
            injected_faults: 0,
            action: Action::default(),
            queued_behind: None,
            speed_after_leg: None,
            style: DrivingStyle::new(record.spec.handling, record.pace, 1.0, rules),
            recovery: Recovery::default(),
            marks: Vec::new(),
            driver,
            record,
        };
        body.adopt_settings(rules);
        body
    }

    /// Works out again what follows from the drive command and the settings.
    pub(crate) fn adopt_settings(&mut self, rules: &TrafficSettings) {
        let VehicleRecord { spec, pace, drive_command, .. } = &self.record;
        self.style = DrivingStyle::new(spec.handling, *pace, drive_command.speed_factor, rules);
        self.has_siren = drive_command.siren;
        self.is_travelling = false;
        self.has_changed = true;
        if let Driver::OnLanes(driver) = &mut self.driver {
            driver.note_command(false);
        }
    }

    #[inline]
    pub(crate) fn due(&self) -> Tick {
        self.due
    }

    pub(crate) fn marks(&self) -> &[(EdgeId, Mark)] {
        &self.marks
    }

    pub fn stands_since(&self) -> Tick {
        self.stands_since
    }

    /// Whether the vehicle stands, and is in no junction.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.record.kinematics.is_standing()
            && !matches!(&self.driver, Driver::OnLanes(it) if !it.claims.is_empty())
    }

    /// Whether the vehicle follows a lane, or stands where it is in the way of one.
    pub(crate) fn is_on_a_lane(&self) -> bool {
        matches!(self.driver, Driver::OnLanes(_))
            || self.marks.iter().any(|it| it.1.is_across(0.0, 1.0))
    }

    /// Has the vehicle stepped in the tick `now`. A far vehicle is brought back from the future to
    /// do so.
    pub(crate) fn wake(&mut self, now: Tick, step: f32) {
        let kinematics = &mut self.record.kinematics;
        if self.due > now && kinematics.speed != 0.0 {
            if let Driver::OnLanes(driver) = &mut self.driver {
                driver.path.retreat(kinematics.speed * self.due.since(now) as f32 * step);
            }
            (kinematics.position, kinematics.facing) = kinematics.at(now.previous());
            kinematics.span.1 = now.previous().since(kinematics.span.0).max(1) as u16;
        }
        self.due = self.due.min(now);
        self.action = Action::default();
        self.speed_after_leg = None;
    }

    /// Takes a new drive command from the vehicle's actor, which holds from the tick `now`.
    pub(crate) fn set_drive_command(
        &mut self,
        command: Arc<DriveCommand>,
        cause: Cause,
        rules: &TrafficSettings,
        now: Tick,
    ) {
        let record = &mut self.record;
        let old = std::mem::replace(&mut record.drive_command, command);
        let new = &record.drive_command;
        let is_new_order = new.revision != old.revision
            || std::mem::discriminant(&new.goal) != std::mem::discriminant(&old.goal);
        if is_new_order || new.goal != old.goal || new.seats != old.seats {
            record.goal_set_at = now;
        }
        record.owner = record.owner_by_crew();
        // After a restart of its actor, a vehicle is given the same goal again, and keeps its
        // route.
        if is_new_order && (record.is_done || new.goal != old.goal) {
            record.is_done = false;
            record.stranded_until = Tick(0);
            record.cause = cause;
            self.recovery = Recovery::default();
            match &mut self.driver {
                Driver::OnLanes(driver) => driver.note_command(true),
                Driver::OffRoad(driver) => driver.begin_new_goal(record.kinematics.is_standing()),
            }
        }
        self.adopt_settings(rules);
    }

    /// Gives the body to the host's physics, or takes it back.
    pub(crate) fn set_hosted(&mut self, is_hosted: bool) {
        self.record.is_hosted = is_hosted;
        self.record.is_hosted_for_driver = false;
        self.record.tier = if is_hosted { Tier::Near } else { self.record.tier };
        self.has_changed = true;
    }

    /// Takes the host's word on where a body that it moves is.
    pub(crate) fn apply_host_report(&mut self, report: &ReportedPose, now: Tick, step: f32) {
        let old = self.record.kinematics;
        let seconds = now.previous().since(old.span.0).clamp(1, 8) as f32 * step;
        let velocity =
            report.velocity.unwrap_or((report.position - old.position) / seconds).truncate();
        let facing =
            report.heading.map(Vec2::from_angle).or(velocity.try_normalize()).unwrap_or(old.facing);
        self.record.kinematics = KinematicState {
            position: report.position,
            facing,
            speed: velocity.dot(facing),
            before: (old.position, old.facing),
            span: (now.previous(), 1),
        };
        self.has_changed |= (report.position, facing) != (old.position, old.facing);
    }

    /// Stops the vehicle for a few seconds, because another has run into it.
    pub(crate) fn stun(&mut self, now: Tick, step: f32) {
        self.record.stunned_until = now + (STUNNED_FOR / step) as u64;
        self.is_travelling = false;
    }

    pub(crate) fn inject_faults(&mut self, times: u32) {
        self.injected_faults = times;
    }

    /// Has the driver look at the speed limits ahead at its next decision.
    pub(crate) fn note_new_limits(&mut self) {
        if let Driver::OnLanes(driver) = &mut self.driver {
            driver.note_command(false);
        }
    }

    pub(crate) fn set_gridlocked(&mut self, is_gridlocked: bool) {
        self.recovery.set_gridlocked(is_gridlocked);
    }

    /// Takes a junction's answer. A vehicle that has left the lanes since it asked returns a grant.
    pub(crate) fn take_answer(
        &mut self,
        claim: &PathClaim,
        answer: Answer,
        edges: &Edges,
        now: Tick,
        releases: &mut Vec<PathRelease>,
    ) {
        match (&mut self.driver, answer) {
            (Driver::OnLanes(driver), answer) => {
                driver.take_answer(claim, answer, edges, now, releases)
            }
            (Driver::OffRoad(_), Answer::Grant(_)) => {
                releases.push(claim.release(ClaimEnd::Returned))
            }
            (Driver::OffRoad(_), Answer::Refusal(..)) => {}
        }
    }

    /// Takes the vehicle off the lanes, and ends its claims.
    pub(crate) fn leave_lanes(
        &mut self,
        driver: Box<OffRoadDriver>,
        reason: ClaimEnd,
        releases: &mut Vec<PathRelease>,
    ) {
        if let Driver::OnLanes(mut old) =
            std::mem::replace(&mut self.driver, Driver::OffRoad(driver))
        {
            old.release_claims(reason, (self.record.id, self.record.cause), releases);
        }
        self.record.status.wait = None;
        self.speed_after_leg = None;
        self.has_changed = true;
    }

    /// Discards the state of the vehicle's driving after a panic. It finds its lane and its route
    /// again.
    pub(crate) fn restart(&mut self, now: Tick, releases: &mut Vec<PathRelease>) {
        self.leave_lanes(Box::default(), ClaimEnd::HolderFailed, releases);
        self.recovery = Recovery::default();
        self.queued_behind = None;
        self.skip_tick(now);
    }

    /// Has a vehicle that was due in this tick, and has not moved, stay where it is until the next.
    pub(crate) fn skip_tick(&mut self, now: Tick) {
        if self.due <= now {
            self.due = now + 1;
            self.record.kinematics.before =
                (self.record.kinematics.position, self.record.kinematics.facing);
            self.take_lane_change();
        }
    }
}
