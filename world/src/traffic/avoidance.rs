//! The second layer: what is in the way. It lowers the route owner's speed to one that is safe.

use townsfolk_messages::{
    AgentId,
    driving::{AvoidanceState, Remedy},
};

use super::{
    Drive, News,
    car::STANDING,
    lanes::PULL_OUT_ROOM,
    occupancy::{Entry, Sort},
    route::Lead,
    track::Track,
};

/// Metres of air that it keeps beside a vehicle, and beside someone on foot.
const AIR: [f32; 2] = [0.15, 0.3];
/// Metres that it never comes nearer to a vehicle ahead.
const BUMPERS: f32 = 0.3;
/// Metres a second at which it edges past someone, or passes an obstacle.
pub(super) const EDGING: f32 = 2.4;
const PASSING: f32 = 6.0;
/// Seconds beyond the lanes that it looks into, for which it sees along its own.
const SIGHT: f32 = 3.0;
/// Seconds in which it edges through a pinch or a junction out of turn.
const SQUEEZING: f32 = 8.0;
/// The factor on its usual braking with which it still stops for a light, or to let someone in.
const FIRM: f32 = 1.5;

/// The thing ahead that holds it up most.
#[derive(Clone, Copy)]
struct Hindrance {
    acceleration: f32,
    gap: f32,
    entry: Entry,
}

impl Hindrance {
    /// The least is the worst. Ties go by nothing that depends on the order in which they were found.
    fn order(&self) -> (f32, f32, AgentId, bool, f32) {
        (self.acceleration, self.gap, self.entry.who, self.entry.is_on_track, self.entry.band[0])
    }
}

impl Drive<'_> {
    pub(super) fn can_stop_in(&self, metres: f32) -> bool {
        metres >= self.car.stance.speed.powi(2) / (2.0 * FIRM * self.braking())
    }

    /// The interaction term of IDM+ (Schakel, van Arem and Netten, 2010), which unlike IDM's is not added to the free one.
    /// It takes the gap, the speed of the one ahead, and the least gap that is wanted.
    #[inline]
    pub(super) fn following(&self) -> impl Fn(f32, f32, f32) -> f32 + use<> {
        let (speed, most) = (self.car.stance.speed, self.acceleration());
        let headway = speed * self.rules.headway / self.car.helm.haste;
        let closing = speed / (2.0 * (most * self.braking()).sqrt());
        move |gap, theirs, least| {
            let wanted = least + (headway + closing * (speed - theirs)).max(0.0);
            most * (1.0 - (wanted / gap.max(0.05)).powi(2))
        }
    }

    /// Returns the speed to have at the end of this step, and the metres that it may go.
    pub(super) fn avoid(&mut self, track: &mut Track, lead: Lead) -> (f32, f32) {
        let (speed, mut room) = (self.car.stance.speed, lead.room);
        let (mut vehicle, mut person) = (None::<Hindrance>, None::<Hindrance>);
        self.scan(track, |found| {
            let is_a_person = matches!(found.entry.sort, Sort::Person { .. } | Sort::Approaching);
            let worst = if is_a_person {
                &mut person
            } else {
                room = room.min(found.gap - BUMPERS);
                &mut vehicle
            };
            if worst.as_ref().is_none_or(|it| it.order() > found.order()) {
                *worst = Some(found);
            }
        });
        track.squeezing = (track.squeezing - self.seconds).max(0.0);
        let elder = self.elders(track);
        let awaits_its_turn = elder.is_some_and(|it| it.0 < 1.0)
            || vehicle.is_some_and(|it| {
                matches!(it.entry.sort, Sort::Pinching(_)) || self.is_parting(track)
            });
        if self.car.delays.is_in_a_ring && awaits_its_turn && track.squeezing == 0.0 {
            track.squeezing = SQUEEZING;
            self.tell(News::Remedied(Remedy::Squeeze));
        }
        let free =
            (self.acceleration() * (1.0 - (speed / lead.cruise).powi(4))).max(-self.braking());
        let mut wanted = (speed
            + vehicle.map_or(free, |it| it.acceleration.min(free)) * self.seconds)
            .min(lead.cap)
            .min(lead.cruise.max(speed));
        if track.overtaking.is_some() {
            wanted = wanted.min(PASSING);
        }
        if track.squeezing > 0.0 {
            wanted = wanted.min(EDGING);
        }
        if track.gives_room {
            wanted = wanted.min(
                (speed - self.braking() * self.seconds)
                    .max(if (track.aim - track.offset).abs() > 0.1 { EDGING } else { 0.0 }),
            );
            self.car.status.avoidance = AvoidanceState::Swerve;
        }
        let standing = vehicle.filter(|it| {
            it.entry.speed < STANDING
                && (self.car.is_standing() || !matches!(it.entry.sort, Sort::Pinching(_)))
        });
        track.obstacle = standing.map(|it| (it.gap, it.entry.sort == Sort::Stopped));
        if let Some(ahead) = vehicle.filter(|it| {
            it.acceleration < self.acceleration() / 2.0
                && self.car.is_standing()
                && self.car.status.blocker.is_none()
        }) {
            self.wait_for(ahead.entry.who, AvoidanceState::WaitForTraffic);
        }
        if let Some((metres, who)) = elder.filter(|_| track.squeezing == 0.0) {
            (wanted, room) = (wanted.min(self.approach(metres, 0.0)), room.min(metres + BUMPERS));
            if metres < 1.0 {
                self.wait_for(who, AvoidanceState::WaitForTraffic);
            }
        }
        wanted = self.heed(track, person, wanted).max(0.0);
        if speed - wanted > FIRM * self.braking() * self.seconds {
            self.car.status.avoidance = AvoidanceState::TemporarilyBrake;
        }
        (wanted, room)
    }

    /// Whether it is in a junction, where other ways from the same lane are still close.
    fn is_parting(&self, track: &Track) -> bool {
        let own = &self.chart.lanes[track.lane as usize];
        own.is_connector() && track.along - self.car.half() < own.parting
    }

    fn wait_for(&mut self, who: AgentId, state: AvoidanceState) {
        (self.car.status.blocker, self.car.status.avoidance) = (Some(who), state);
    }

    fn scan(&self, track: &Track, mut note: impl FnMut(Hindrance)) {
        let (speed, half, breadth) = (self.car.stance.speed, self.car.half(), self.car.breadth());
        let (band, clear) = (track.band(self.car), [track.aim - breadth, track.aim + breadth]);
        let horizon =
            half + speed * speed / (2.0 * self.braking()) + 2.0 * speed + 3.0 * PULL_OUT_ROOM;
        let behind = self.following();
        let mut look = |lane: u32, start: f32, shift: f32| {
            let gap = |entry: &Entry| start + entry.along - entry.half - half;
            let is_ahead = |entry: &Entry| {
                (start + entry.along > 0.0)
                    & (gap(entry) < horizon + speed * SIGHT)
                    & (entry.who != self.car.id)
            };
            self.occupancy.sift(lane, is_ahead, |&entry| {
                let gap = gap(&entry);
                let (air, least) = match entry.sort {
                    // One that has drawn abreast in the lane that it is leaving may be waiting for it to go.
                    Sort::Traffic if shift != 0.0 && gap < 0.0 => return,
                    Sort::Traffic => (AIR[0], self.rules.gap),
                    Sort::Stopped | Sort::Barrier => (AIR[0], PULL_OUT_ROOM),
                    // Nobody may get in ahead of a grant, so its holder would wait for ever.
                    Sort::Merging if track.resting(self.chart).0 != lane => return,
                    Sort::Merging
                        if gap < 1.0 || !self.can_stop_in(gap) || entry.speed > EDGING =>
                    {
                        return;
                    }
                    // The nearer goes first.
                    Sort::Pinching(theirs)
                        if gap < 0.0
                            || (gap, self.car.id) < (theirs, entry.who)
                            || track.squeezing > 0.0 =>
                    {
                        return;
                    }
                    Sort::Pinching(_) => (AIR[0], 1.0),
                    Sort::Approaching
                        if gap < speed * speed / (2.0 * self.car.kit.handling.braking) =>
                    {
                        return;
                    }
                    // Someone who walks into its side is past helping.
                    Sort::Person { .. } if gap < -1.0 => return,
                    Sort::Person { is_crossing: false } => (AIR[1], PULL_OUT_ROOM),
                    _ => (AIR[1], self.rules.gap),
                };
                // It is steering round what stands.
                let [low, high] = if entry.sort != Sort::Traffic
                    && (track.overtaking.is_some() || shift != 0.0)
                {
                    clear
                } else {
                    band
                };
                if entry.band[0] + shift < high + air && entry.band[1] + shift > low - air {
                    note(Hindrance { acceleration: behind(gap, entry.speed, least), gap, entry });
                }
            });
        };
        track
            .onward(self.chart)
            .take_while(|it| it.1 < horizon)
            .for_each(|(lane, start)| look(lane, start, 0.0));
        let length = |lane: u32| self.chart.lanes[lane as usize].length;
        let own = &self.chart.lanes[track.lane as usize];
        if self.is_parting(track) && track.squeezing == 0.0 {
            look(own.from, -track.along - length(own.from), 0.0);
        }
        if let Some((lane, shift)) = track.leaving {
            look(lane, -track.along * length(lane) / own.length, shift);
        }
    }

    /// Waits for someone on foot, then sounds its horn, then goes round, and last edges past if nobody would see.
    fn heed(&mut self, track: &mut Track, person: Option<Hindrance>, wanted: f32) -> f32 {
        let speed = self.car.stance.speed;
        let Some(Hindrance { acceleration, gap, entry }) = person
            .filter(|it| speed + it.acceleration * self.seconds < wanted || it.gap < PULL_OUT_ROOM)
        else {
            self.car.delays.heeding = (self.car.delays.heeding - self.seconds).max(0.0);
            return wanted;
        };
        if speed > EDGING && gap < speed * self.seconds + 0.5 {
            self.tell(News::Sweep);
        }
        let is_in_the_road = entry.sort == Sort::Person { is_crossing: false };
        if speed <= EDGING + 0.1 {
            self.car.delays.heeding += self.seconds;
        }
        let (heeding, position) = (self.car.delays.heeding, self.car.stance.position);
        if is_in_the_road && heeding >= self.rules.horn_after {
            if self.is_time(heeding, self.rules.horn_after) {
                self.tell(News::Horn(
                    position
                        + (self.car.stance.facing * (self.car.half() + gap.max(1.0) - 0.7))
                            .extend(0.0),
                ));
            }
            if track.obstacle.is_none() && entry.speed.abs() < STANDING {
                track.obstacle = Some((gap, true));
            }
        }
        if heeding >= self.rules.squeeze_after && !self.around.is_in_view(position) {
            if heeding - self.seconds < self.rules.squeeze_after {
                self.tell(News::Remedied(Remedy::Squeeze));
            }
            return wanted.min(EDGING);
        }
        self.wait_for(entry.who, AvoidanceState::WaitForPedestrian);
        wanted.min(speed + acceleration * self.seconds)
    }
}
