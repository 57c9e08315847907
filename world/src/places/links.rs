//! Links are doors, ladders and jumps. This module works out who may pass through a link, and where
//! people queue for it.

use std::{f32::consts::FRAC_PI_6, sync::OnceLock};

use glam::{Vec2, Vec3};
use townsfolk_content::{Condition, LinkDef, LinkKind, RoomDef, Settings, geometry};

use crate::{
    World,
    ground::{STEP_HEIGHT, Terrain},
};

/// The distance between people in a queue, in metres.
const QUEUE_SPACING: f32 = 0.7;

/// The most spots in one queue.
const QUEUE_LENGTH: usize = 96;
/// The number of spots in one row of a queue, after which the queue doubles back.
const QUEUE_ROW_LENGTH: usize = 10;

/// Half the width, in metres, of the strip that a queue leaves clear for people who come out of the
/// link.
const EXIT_LANE_HALF_WIDTH: f32 = 0.65;

/// The preferred and the minimum length of that clear strip, in metres. The long one keeps a queue
/// along one wall of a corridor.
const EXIT_LANE_LENGTHS: [f32; 2] = [100.0, 3.0];

/// A door, a ladder or a jump. A link belongs to a [`Place`](super::Place), whose scenario points
/// are the tokens that a person must claim to cross.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Link {
    /// Whether the link is a door, a ladder or a jump.
    pub kind: LinkKind,
    /// Where a person stands at each end.
    pub ends: [Vec3; 2],
    /// Whether the link leads only from the first end to the second.
    pub is_one_way: bool,
    /// The speed across the link in metres a second, or `None` if people cross at their own pace.
    pub speed: Option<f32>,
    /// Whether the link is locked when the town starts.
    pub(crate) starts_locked: bool,
    /// The access rules for crossing forwards, and for crossing in reverse.
    rules: [Vec<AccessRule>; 2],
    /// The queue spots for crossing forwards and in reverse. Each list is computed on first use.
    queues: [OnceLock<Vec<Vec3>>; 2],
}

/// Says who may enter a private room, or cross a link in one direction.
#[derive(Clone, Debug)]
pub struct AccessRule {
    /// The person or faction that may always pass, even through a lock.
    pub owner: Option<String>,
    /// The condition under which other people may pass. Without one, only the owner may.
    pub access: Option<Condition>,
}

impl AccessRule {
    /// Makes a rule, or returns `None` if there is neither an owner nor a condition.
    pub(crate) fn of(owner: &Option<String>, access: &Option<Condition>) -> Option<Self> {
        (owner.is_some() || access.is_some())
            .then(|| Self { owner: owner.clone(), access: access.clone() })
    }
}

/// Returns the rules for crossing a link forwards, and the rules for crossing it in reverse.
pub fn access_rules(link: &Link) -> &[Vec<AccessRule>; 2] {
    &link.rules
}

/// Builds a link from its definition. `rooms` holds the room at each end, if there is one. Crossing
/// into a room takes on that room's access rule.
pub(crate) fn new(
    link: &LinkDef,
    rooms: [Option<&RoomDef>; 2],
    terrain: &mut Terrain,
    settings: &Settings,
) -> Link {
    let is_within_one = rooms[0].map(|room| &room.name) == rooms[1].map(|room| &room.name);
    let entering = |end: usize| {
        rooms[end]
            .filter(|_| !is_within_one)
            .and_then(|room| AccessRule::of(&room.owner, &room.access))
    };
    Link {
        kind: link.kind,
        ends: [link.from, link.to]
            .map(|end| terrain.snap_to_ground(end, STEP_HEIGHT).unwrap_or(end)),
        is_one_way: link.one_way,
        speed: match link.kind {
            LinkKind::Ladder => Some(settings.links.climb),
            LinkKind::Jump => Some(settings.links.jump),
            _ => None,
        },
        starts_locked: link.locked,
        rules: [
            AccessRule::of(&link.owner, &link.access).into_iter().chain(entering(1)).collect(),
            entering(0).into_iter().collect(),
        ],
        queues: Default::default(),
    }
}

/// Returns the spots at which people wait for a link, from the front of the queue to the back. The
/// queue keeps to its right, and out of the way of people who come out.
pub fn queue_spots<'a>(link: &'a Link, is_reversed: bool, world: &World) -> &'a [Vec3] {
    link.queues[usize::from(is_reversed)].get_or_init(|| {
        let entrance = link.ends[usize::from(is_reversed)];
        let exit = link.ends[usize::from(!is_reversed)];
        let builder = QueueBuilder {
            entrance,
            outward: (entrance - exit).truncate().normalize_or(Vec2::NEG_Y),
            radius: world.settings.walking.radius,
            terrain: Terrain::new(&world.ground),
            spots: Vec::new(),
        };
        builder.build()
    })
}

/// Lays out the queue at one end of a link greedily, one spot after another.
struct QueueBuilder<'a> {
    /// The end of the link at which the queue forms.
    entrance: Vec3,
    /// The unit vector in which people come out of that end.
    outward: Vec2,
    /// The radius of a body, in metres.
    radius: f32,
    terrain: Terrain<'a>,
    /// The spots so far, from the front of the queue.
    spots: Vec<Vec3>,
}

impl QueueBuilder<'_> {
    /// Adds spots until the queue is full or no more fit.
    fn build(mut self) -> Vec<Vec3> {
        let mut row_direction = self.outward;
        while self.spots.len() < QUEUE_LENGTH {
            if let Some(spot) = self.start_of_next_row() {
                row_direction = -row_direction;
                self.spots.push(spot);
                continue;
            }
            let wanted = if self.spots.is_empty() { self.outward.perp() } else { row_direction };
            let Some(spot) = self.next_spot(wanted) else { break };
            self.spots.push(spot);
        }
        self.spots
    }

    /// Returns the spot at which the queue doubles back, if its row is full and there is room. The
    /// rows are far enough apart to walk between.
    fn start_of_next_row(&mut self) -> Option<Vec3> {
        let is_row_full =
            !self.spots.is_empty() && self.spots.len().is_multiple_of(QUEUE_ROW_LENGTH);
        is_row_full
            .then(|| self.try_step(self.outward.perp() * 2.0, EXIT_LANE_LENGTHS[0]))
            .flatten()
    }

    /// Returns the first spot that fits. It tries directions ever farther from `wanted`, then
    /// longer steps, and last a shorter exit lane.
    fn next_spot(&mut self, wanted: Vec2) -> Option<Vec3> {
        let directions = [0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, 6]
            .map(|sixths| Vec2::from_angle(sixths as f32 * FRAC_PI_6).rotate(wanted));
        let steps = [1.0, 2.0, 5.0].into_iter().flat_map(|length| directions.map(|it| it * length));
        EXIT_LANE_LENGTHS
            .into_iter()
            .find_map(|lane_length| steps.clone().find_map(|step| self.try_step(step, lane_length)))
    }

    /// Returns the spot that is `step` queue spacings from the last one, if a person can walk to it
    /// and stand there, clear of the other spots and of an exit lane of `lane_length` metres.
    fn try_step(&mut self, step: Vec2, lane_length: f32) -> Option<Vec3> {
        let Self { entrance, outward, radius, .. } = *self;
        let last = self.spots.last().copied().unwrap_or(entrance);
        let spot = self.terrain.standing_room(last + (step * QUEUE_SPACING).extend(0.0), radius)?;
        let lane = [entrance.truncate(), entrance.truncate() + outward * lane_length];
        let is_beside_lane = geometry::segment_distance(lane, [spot.truncate(); 2])
            >= EXIT_LANE_HALF_WIDTH
            && (spot - entrance).truncate().dot(outward) > -0.3;
        let is_free = self.spots.iter().all(|other| other.distance(spot) > 0.9 * QUEUE_SPACING);
        (is_beside_lane && is_free && self.terrain.walk_cost(last, spot, radius / 2.0).is_some())
            .then_some(spot)
    }
}
