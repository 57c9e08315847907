//! Plans a way round whatever stands in a vehicle's lane, on a straight road or in a junction.
//!
//! The vehicle keeps its route, and moves sideways for a stretch of it. A plan is valid if the
//! outline stays on the road and touches nothing that stands. The lanes that it swings into are
//! then reserved.

use serde::{Deserialize, Serialize};
use townsfolk_world::outline::VehicleOutline;

use super::{
    car_following::{Obstruction, WayAhead, needed_half_width, pull_out_gap},
    reservation::Stretch,
};
use crate::{
    kinematics::{Ego, STANDING},
    network::hull,
    occupancy::{Mark, MarkKind},
    path::{LateralProfile, Path},
    shared::Surroundings,
};

/// The metres that a vehicle keeps from what it passes.
const BERTH: f32 = 0.45;
/// The metres before an obstacle by which the front axle has moved out.
const LEAD_IN: f32 = 1.0;
/// The longest row of obstacles that is passed, in metres.
const LONGEST_ROW: f32 = 70.0;
/// The farthest that a vehicle moves sideways, in metres.
const MAX_OFFSET: f32 = 4.5;
/// The steps in which wider offsets are tried, in metres, and how many are.
const OFFSET_STEP: f32 = 0.4;
const OFFSET_STEPS: u8 = 3;
/// The lowest speed at which a vehicle passes, in metres a second.
const PASSING_SPEED: f32 = 5.0;

/// A way round an obstacle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    /// The sideways move, until the vehicle has begun it.
    pub profile: Option<LateralProfile>,
    /// The odometer reading at which the vehicle's front is back in its lane.
    pub ends_at: f64,
    /// The most speed while passing, in metres a second.
    pub speed: f32,
}

impl Pass {
    pub fn has_begun(&self) -> bool {
        self.profile.is_none()
    }
}

/// Why a vehicle cannot pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoPass {
    /// The vehicle must first back up by this many decimetres.
    TooClose(u16),
    /// The vehicle's drive ends before it would be back in its lane.
    PastItsStop,
    NoWay,
}

/// Whether a mark is something that stays put, and may be passed.
pub fn is_passable(mark: &Mark) -> bool {
    mark.kind == MarkKind::Obstacle
        || matches!(mark.kind, MarkKind::Pedestrian { .. }) && mark.speed.abs() < STANDING
}

/// Plans a pass of the next obstacles on the route. `to_end` is the metres from the vehicle's front
/// to the end of its drive. Returns the plan with the stretches that it needs.
pub fn plan(
    path: &Path,
    to_end: Option<f32>,
    ego: &Ego,
    around: &Surroundings,
) -> Result<(Pass, Vec<Stretch>), NoPass> {
    let ([from, to], band) = next_row(path, ego, around).ok_or(NoPass::NoWay)?;
    if to_end.is_some_and(|metres| metres < to + ego.length) {
        return Err(NoPass::PastItsStop);
    }
    let clearance = ego.half_width() + BERTH;
    let mut offsets: Vec<_> = (0..OFFSET_STEPS)
        .flat_map(|step| {
            let wider = clearance + f32::from(step) * OFFSET_STEP;
            [band[0] - wider, band[1] + wider]
        })
        .filter(|it| it.abs() <= MAX_OFFSET)
        .collect();
    // Of two equal ways round, the one away from the kerb is taken.
    offsets.sort_by_key(|it| (it.abs() + 0.3 + 0.3 * it.signum() * around.kerb_side()).to_bits());

    let style = ego.style;
    let available = from + style.overhang() - LEAD_IN;
    let mut failure = NoPass::NoWay;
    for offset in offsets {
        let shortest = style.class.shortest_shift(offset);
        let ramp = available.clamp(shortest, shortest.max(1.5 * ego.speed).max(5.0));
        let back_in = to + style.overhang() + style.handling.wheelbase / 2.0 + 0.3;
        let knots = [
            (available - ramp, 0.0),
            (available, offset),
            (back_in, offset),
            (back_in + ramp, 0.0),
        ];
        let profile = path.profile_through(&knots[usize::from(available <= ramp)..], style);
        let metres = back_in + ramp + style.handling.wheelbase;
        if available < shortest {
            let lacking = ((shortest - available + 0.5) * 10.0) as u16;
            failure = if failure == NoPass::NoWay { NoPass::TooClose(lacking) } else { failure };
        } else if has_room_beyond(path, metres, ego, around)
            && let Some(stretches) = check(path, &profile, metres, ego, around)
        {
            let ends_at = path.odometer() + f64::from(ego.length + back_in + ramp);
            return Ok((
                Pass { profile: Some(profile), ends_at, speed: ramp.max(PASSING_SPEED) },
                stretches,
            ));
        }
    }
    Err(failure)
}

/// Returns the next obstacles that are too close together to pull in between: their span in metres
/// from the vehicle's front, and their band.
pub fn next_row(path: &Path, ego: &Ego, around: &Surroundings) -> Option<([f32; 2], [f32; 2])> {
    let mut marks = Vec::new();
    for (edge, start) in path.ahead(around.edges).take_while(|it| it.1 < 2.0 * LONGEST_ROW) {
        let reach = needed_half_width(ego, &around.edges[edge]);
        let in_the_way = around
            .occupancy
            .marks
            .on(edge)
            .filter(|it| is_passable(it) && it.who != ego.id && it.is_across(0.0, reach));
        marks.extend(
            in_the_way.map(|it| (it.span.map(|along| start + along - ego.length), it.band)),
        );
    }
    marks.retain(|it| it.0[1] > 0.0);
    marks.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    let room_to_pull_in = ego.length + 2.0 * pull_out_gap(ego.style.class);
    let row =
        marks.into_iter().reduce(|row, (span, band)| match span[0] < row.0[1] + room_to_pull_in {
            true => (hull(row.0, span), hull(row.1, band)),
            false => row,
        });
    row.filter(|it| it.0[1] - it.0[0] <= LONGEST_ROW)
}

/// Whether the route goes on for so many metres, with no queue standing in them.
fn has_room_beyond(path: &Path, metres: f32, ego: &Ego, around: &Surroundings) -> bool {
    let needed = metres + ego.length;
    let mut end = 0.0;
    for (edge, start) in path.ahead(around.edges).take_while(|it| it.1 < needed) {
        end = start + around.edges[edge].length;
        let mut queue = around.occupancy.queue(&around.edges[edge]);
        if queue.any(|it| {
            it.id != ego.id && it.speed < 1.0 && (0.0..needed).contains(&(start + it.rear))
        }) {
            return false;
        }
    }
    end >= needed - ego.style.handling.wheelbase
}

/// Checks that a vehicle can follow a lateral profile for so many metres. Returns the stretches of
/// other lanes that it would need.
pub fn check(
    path: &Path,
    profile: &LateralProfile,
    metres: f32,
    ego: &Ego,
    around: &Surroundings,
) -> Option<Vec<Stretch>> {
    let outline_after = |metres: f32| {
        let (middle, facing) = path.pose_after(metres, profile, ego.style, around.edges);
        VehicleOutline { middle, facing, ..ego.outline() }
    };
    let outlines: Vec<_> = (1..=metres.ceil() as u32).map(|it| outline_after(it as f32)).collect();
    let position = ego.kinematics.position;
    let mut standing = around.vehicles_around(ego.id, position, metres + 2.0 * ego.length);
    standing.retain(|it| it.0.is_at_rest);
    let people = around.people_around(position, metres + ego.length);
    let is_free = |outline: &VehicleOutline| {
        let wider = outline.grown(BERTH / 2.0);
        around.world.roads.lanes_under(outline.middle, 0.0).next().is_some()
            && !standing.iter().any(|it| it.1.overlaps(&wider))
            && !people
                .iter()
                .any(|it| wider.touches(it.position, around.world.settings.walking.radius))
            && around.has_room_for(outline)
    };
    let own: Vec<_> = path
        .ahead(around.edges)
        .take_while(|it| it.1 < metres + ego.length)
        .map(|it| it.0)
        .collect();
    let during = [ego.length + 0.2, metres].map(|it| path.odometer() + f64::from(it));
    outlines
        .iter()
        .all(is_free)
        .then(|| Stretch::under(&outlines, during, |edge| !own.contains(&edge), around))
}

/// Stops for anyone whom the vehicle would touch on its way round.
pub fn watch_for_people(ahead: &mut WayAhead, path: &Path, ego: &Ego, around: &Surroundings) {
    let range = ego.stopping_distance() + 3.0;
    let people = around.people_around(ego.kinematics.position, range + ego.length);
    for metres in (1..=range as u32).map(|it| it as f32).filter(|_| !people.is_empty()) {
        let (middle, facing) = path.pose_after(metres, &path.lateral, ego.style, around.edges);
        let outline = VehicleOutline { middle, facing, ..ego.outline() };
        if let Some(person) = people
            .iter()
            .find(|it| outline.touches(it.position, around.world.settings.walking.radius + 0.1))
        {
            return ahead.follow(
                person.who,
                Obstruction::Pedestrian { is_crossing: false, is_passing: person.is_passing },
                [metres - 1.0, 0.0, 1.0],
                ego,
            );
        }
    }
}
