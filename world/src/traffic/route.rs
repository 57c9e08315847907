//! The first layer: the owner of a vehicle's route. It reduces the route, its lanes and its junctions
//! to one point ahead and one greatest speed.

use glam::Vec3;
use townsfolk_messages::{
    Random,
    driving::{DriveEnd, Ending, JunctionWait, Remedy, RouteState},
    vehicle::Goal,
};

use super::{
    Drive, News,
    car::{STANDING, Stance},
    chart::{CHANGE_ROOM, Chart, Spot},
    junction::AT_THE_LINE,
    occupancy::Occupancy,
    router::Search,
    track::{End, GENTLE, Probe, STEEP, Track},
};

/// Destinations that are drawn for someone who cruises or flees.
const DRAWS: usize = 6;
/// Metres that a target may move before its route is planned afresh.
const SAME_TARGET: f32 = 20.0;
/// Seconds that each metre of a full lane counts for, the most of those that a route is left to have, and what a lane counts for that is to be got round.
const CONGESTION: f32 = 0.8;
const BEARABLE: f32 = 60.0;
const SHUNNED: f32 = 300.0;
/// Metres before the end of a drive at which it draws in, and at which it is in; and its speed meanwhile.
const PULL_IN: [f32; 2] = [7.5, 1.5];
const PULL_IN_SPEED: f32 = 3.0;
/// Metres from the end of a drive within which it has arrived.
const THERE: f32 = 0.6;
/// Metres ahead of its middle at which it aims: at a stand, and for each metre a second.
const LOOK_AHEAD: [f32; 2] = [2.5, 0.3];

/// What the route owner hands down.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    /// Metres a second: what it would keep on this lane, and the most that it may have at the end of this step.
    pub cruise: f32,
    pub cap: f32,
    /// Metres that it must not go beyond.
    pub room: f32,
}

/// Seconds that those on a lane add to a way through it.
fn queueing(occupancy: &Occupancy, chart: &Chart, lane: u32) -> f32 {
    let stored = occupancy.stored(lane).max(0.0);
    let queue = CONGESTION
        * stored
        * (stored / chart.lanes[lane as usize].length.max(CHANGE_ROOM)).min(1.0);
    if occupancy.is_barred(lane) { queue + 3.0 * SHUNNED } else { queue }
}

impl Drive<'_> {
    /// The most speed after this step, from which it can be down to `speed` in so many metres.
    pub(super) fn approach(&self, metres: f32, speed: f32) -> f32 {
        let (braking, lost) = (self.braking(), self.braking() * self.seconds);
        ((lost * lost + 2.0 * braking * metres.max(0.0) + speed * speed).sqrt() - lost).max(speed)
    }

    pub(super) fn lead(&mut self, track: &mut Track) -> Lead {
        let is_halted = self.car.is_halted();
        self.car.status.route = if is_halted { RouteState::Stop } else { RouteState::Cruise };
        if !is_halted {
            self.keep_route(track);
            self.change_lane(track);
            self.claim(track);
        }
        let ((resting, line), half, speed) =
            (track.resting(self.chart), self.car.half(), self.car.stance.speed);
        let line = line - track.setback(resting, self.chart);
        let room = line - half - AT_THE_LINE;
        let factor = self.car.pace * self.car.helm.haste;
        let cruise =
            (self.pace_on(track.lane) * factor).min(self.car.kit.handling.top_speed_kmh / 3.6);
        let mut lead =
            Lead { cruise, cap: self.approach(room, 0.0), room: room + AT_THE_LINE / 2.0 };
        let horizon = half + speed * speed / (2.0 * self.braking()) + speed + 5.0;
        for (lane, start) in track.onward(self.chart).take_while(|it| it.1 < horizon) {
            if start > 0.0 {
                lead.cap = lead.cap.min(self.approach(start, self.pace_on(lane) * factor));
            }
            if self.chart.lanes[lane as usize].has_bends {
                let bends = self.chart.bends.of(lane).iter().filter(|it| start + it.0 > -half);
                lead.cap = bends
                    .map(|&(along, most)| self.approach(start + along - 2.0 * half, most * factor))
                    .fold(lead.cap, f32::min);
            }
            if self.chart.lanes[lane as usize].has_lights && !self.car.helm.siren {
                let cap = self.heed_crossing_lights(lane, start);
                if cap < STANDING {
                    self.car.status.wait.get_or_insert(JunctionWait::Red);
                }
                lead.cap = lead.cap.min(cap);
            }
        }
        if track.must_change {
            lead.cap =
                lead.cap.min(self.approach(line - half - super::lanes::LAST_CHANCE - 1.0, 0.0));
        }
        // It does not stop in a junction.
        if is_halted && track.passes.is_empty() {
            lead.cap = lead.cap.min((speed - self.braking() * self.seconds).max(0.0));
        }
        if !is_halted {
            self.draw_in(track, &mut lead);
        }
        match self.car.status.wait {
            Some(JunctionWait::Unloaded) => {
                self.car.status.route = RouteState::PauseForUnloadedRoads
            }
            Some(_) => self.car.status.route = RouteState::StopForJunction,
            None => {}
        }
        lead
    }

    pub(super) fn target(&self, track: &mut Track) -> Vec3 {
        track
            .point(
                Probe::Target,
                LOOK_AHEAD[0].max(self.car.kit.handling.wheelbase)
                    + LOOK_AHEAD[1] * self.car.stance.speed,
                self.roads,
            )
            .aside(track.aim)
            .position
    }

    fn heed_crossing_lights(&self, lane: u32, start: f32) -> f32 {
        let red = self.roads.lanes[lane as usize].crossings.iter().filter(|it| {
            self.roads.has_own_lights(it.0)
                && !self.around.world.crossing_lights(it.0, self.around.now)[0]
        });
        let rooms = red.map(|&(crossing, along)| {
            start + along - self.roads.crossings[crossing].width / 2.0 - self.car.half()
        });
        rooms
            .filter(|&room| self.can_stop_in(room))
            .map(|room| self.approach(room - AT_THE_LINE, 0.0))
            .fold(f32::MAX, f32::min)
    }

    /// Brings it to the end of its drive.
    fn draw_in(&mut self, track: &mut Track, lead: &mut Lead) {
        let Some(End { along, offset }) =
            track.end.filter(|_| track.bound.is_some() && track.beyond(self.chart) == 0)
        else {
            return;
        };
        let (resting, line) = track.resting(self.chart);
        let left = line - self.chart.lanes[resting as usize].length + along;
        lead.cap = lead.cap.min(self.approach(left, 0.0));
        if offset != 0.0 {
            lead.cap = lead.cap.min(self.approach(left - PULL_IN[0], PULL_IN_SPEED));
        }
        if left < PULL_IN[0] && resting == track.lane && offset != 0.0 {
            (track.aim, track.rate) = (
                offset,
                ((offset - track.offset).abs() / (left - PULL_IN[1]).max(0.1)).clamp(GENTLE, STEEP),
            );
            self.car.status.route = RouteState::PullIn;
        }
        match self.car.helm.goal {
            Goal::To(to, Ending::OffRoad) if left < PULL_IN[0] => self.make_for(to),
            Goal::To(..) if left < THERE && self.car.is_standing() => {
                self.finish(DriveEnd::Arrived)
            }
            Goal::Chase(to)
                if left < THERE && to.distance(self.car.stance.position) > SAME_TARGET =>
            {
                self.make_for(to)
            }
            _ => {}
        }
    }

    /// Plans whenever the goal is new, its target has moved, the route has run out or it is held up.
    fn keep_route(&mut self, track: &mut Track) {
        let (goal, is_spent) = (self.car.helm.goal, track.beyond(self.chart) == 0);
        match (goal, track.bound) {
            (Goal::Cruise | Goal::Flee(_), Some(_)) if is_spent => {
                self.tell(News::Trip(true));
                track.bound = None;
            }
            (Goal::Chase(to), Some((_, planned))) if planned.distance(to) > SAME_TARGET => {
                track.bound = None
            }
            (_, Some((lane, _)))
                if self.is_time(self.car.delays.full, self.rules.reroute_after)
                    && self.car.delays.full > 0.0
                    && self.car.is_standing() =>
            {
                self.car.delays.full += self.seconds;
                return self.reroute(track, lane);
            }
            _ => {}
        }
        if track.bound.is_some() {
            return;
        }
        self.car.status.route = RouteState::FindRoute;
        if self.shared.work >= super::ROUTES_PER_TICK {
            return;
        }
        let planned = match goal {
            Goal::To(to, ending) => self.plan_to(track, to, ending),
            Goal::Chase(to) => self.plan_to(track, to, Ending::Stop),
            Goal::Cruise => self.plan_away(track, None),
            Goal::Flee(from) => self.plan_away(track, Some(from)),
            _ => Ok(()),
        };
        match (planned, goal) {
            (Ok(()), _) => {}
            (Err(_), Goal::To(to, Ending::OffRoad)) => self.make_for(to),
            (Err(_), Goal::Chase(to)) => track.bound = Some((track.lane, to)),
            (Err(end), _) => self.finish(end),
        }
    }

    /// The quickest way on empty roads.
    fn usual(&mut self, search: Search) -> Option<Vec<u32>> {
        self.router.route(self.roads, search, |_| Some(0.0), &mut self.shared.work)
    }

    fn delay_on(&self, route: &[u32]) -> f32 {
        route.iter().map(|&lane| queueing(self.occupancy, self.chart, lane)).sum()
    }

    fn plan_away(&mut self, track: &mut Track, threat: Option<Vec3>) -> Result<(), DriveEnd> {
        let mut random =
            Random::keyed([self.around.seed, self.car.id.to_bits(), self.around.now.0]);
        let drawn = (0..DRAWS).filter_map(|_| self.chart.draw(self.car.is_long(), &mut random));
        let mut drawn: Vec<_> = drawn
            .map(|(lane, _)| (lane, self.roads.lanes[lane as usize].line.end().position))
            .filter(|it| self.limit(it.0) > 0.0)
            .collect();
        if let Some(threat) = threat {
            drawn.sort_by(|a, b| b.1.distance(threat).total_cmp(&a.1.distance(threat)));
        }
        track.end = None;
        // With nowhere that it must be, it goes where the queues are bearable, or else shortest.
        let (from, is_long) = (track.resting(self.chart).0, self.car.is_long());
        let mut best = None::<(f32, usize)>;
        for (index, &(lane, _)) in drawn.iter().enumerate() {
            let route = self.usual(Search { from, to: lane, may_change: true, is_long });
            let Some(delay) = route.map(|route| self.delay_on(&route)) else { continue };
            best = best.filter(|it| it.0 <= delay).or(Some((delay, index)));
            if delay <= BEARABLE {
                break;
            }
        }
        drawn.rotate_left(best.map_or(0, |it| it.1));
        track.bound = drawn.into_iter().find(|&(lane, _)| self.plan(track, lane, true, None));
        track.bound.map(drop).ok_or(DriveEnd::NoRoute)
    }

    /// Only a speed zone brings it below a crawl. A lane that has been closed under it is left at one.
    fn pace_on(&self, lane: u32) -> f32 {
        let zone = self.limits.get(&lane).copied().filter(|&limit| limit > 0.0);
        self.limit(lane).max(PULL_IN_SPEED).min(zone.unwrap_or(f32::MAX))
    }

    fn plan_to(&mut self, track: &mut Track, to: Vec3, ending: Ending) -> Result<(), DriveEnd> {
        let (half, kerb) = (self.car.half(), self.kerb());
        let (lane, end) = if ending == Ending::Park {
            self.shared.take_bay(self.car, None);
            let bay = self
                .shared
                .free_bay(to, &self.car.kit, self.around.world, |spot, position| {
                    let span = (self.around.now.previous(), 1);
                    let parked =
                        Stance { position, facing: spot.direction, span, ..self.car.stance };
                    self.limit(spot.lane) > 0.0
                        && self.clearance.obstruction(self.car, &parked).is_none()
                })
                .ok_or(DriveEnd::NoParking)?;
            self.shared.take_bay(self.car, Some(bay));
            let spot = self.chart.bays[bay as usize].0;
            (spot.lane, End { along: spot.along, offset: spot.offset })
        } else {
            let is_at_the_kerb = matches!(ending, Ending::PullOver | Ending::DropOff);
            let handicap = |spot: &Spot| {
                if self.limit(spot.lane) == 0.0
                    || is_at_the_kerb && self.roads.lanes[spot.lane as usize].beside[0].is_some()
                {
                    SHUNNED
                } else {
                    0.0
                }
            };
            let spot =
                self.roads.nearest_spot(to, 2.0 * half, handicap).ok_or(DriveEnd::NoRoute)?;
            let (length, width) = (
                self.chart.lanes[spot.lane as usize].length,
                self.roads.lanes[spot.lane as usize].width,
            );
            // It leaves others room to go round it, if the lane has any.
            let clear = (half + CHANGE_ROOM / 2.0).min(length / 2.0);
            (
                spot.lane,
                End {
                    along: spot.along.clamp(clear, length - clear),
                    offset: if is_at_the_kerb {
                        kerb * (width / 2.0 - self.car.breadth()).max(0.05)
                    } else {
                        0.0
                    },
                },
            )
        };
        track.end = Some(end);
        track.bound = self.plan(track, lane, true, None).then_some((lane, to));
        if track.bound.is_none() {
            self.shared.take_bay(self.car, None);
        }
        track.bound.map(drop).ok_or(DriveEnd::NoRoute)
    }

    /// Replaces the route beyond the lane in which it can wait. It keeps that lane unless it `may_change`.
    pub(super) fn plan(
        &mut self,
        track: &mut Track,
        to: u32,
        may_change: bool,
        shunned: Option<u32>,
    ) -> bool {
        let ((from, line), speed) = (track.resting(self.chart), self.car.stance.speed);
        let length = self.chart.lanes[from as usize].length;
        let needed = |end: End| {
            speed * speed / (3.0 * self.braking())
                + if (end.offset - track.offset).abs() > 1.0 { PULL_IN[0] } else { -THERE }
        };
        let is_ahead =
            from == to && track.end.is_some_and(|end| line - length + end.along >= needed(end));
        let search = Search {
            from,
            to,
            may_change: may_change
                && (line.min(length) >= CHANGE_ROOM || !self.chart.leads_on(from, self.roads)),
            is_long: self.car.is_long(),
        };
        let usual = if is_ahead { Some(Vec::new()) } else { self.usual(search) };
        let route = match usual {
            Some(route)
                if shunned.is_some()
                    || self.delay_on(&route) > 2.0 * BEARABLE
                        && self.shared.work < super::ROUTES_PER_TICK / 2
                    || route.iter().any(|&lane| self.limit(lane) == 0.0) =>
            {
                let (occupancy, limits, chart, roads) =
                    (&*self.occupancy, self.limits, self.chart, self.roads);
                let shunning = if self.car.delays.is_in_a_ring || self.car.is_starved() {
                    10.0 * SHUNNED
                } else {
                    SHUNNED
                };
                let is_closed = |lane: &usize| limits.get(&(*lane as u32)) == Some(&0.0);
                let delay = |lane: u32| {
                    let is_open = limits.is_empty()
                        || !is_closed(&(lane as usize))
                            && !roads.lanes[lane as usize].previous.iter().any(is_closed);
                    is_open.then(|| {
                        queueing(occupancy, chart, lane)
                            + if shunned == Some(lane) { shunning } else { 0.0 }
                    })
                };
                self.router.route(self.roads, search, delay, &mut self.shared.work)
            }
            route => route,
        };
        let Some(route) = route else { return false };
        let beyond = track.beyond(self.chart);
        track.route.edit(|all| drop(all.splice(..beyond, route)));
        track.must_change = false;
        true
    }

    /// Looks for a way that does not begin with the lane that is full.
    fn reroute(&mut self, track: &mut Track, to: u32) {
        let Some(before) =
            track.next(self.chart).filter(|&next| self.chart.lanes[next as usize].is_connector())
        else {
            return;
        };
        let has_a_choice = self.roads.lanes[track.resting(self.chart).0 as usize].next.len() > 1;
        if has_a_choice
            && self.shared.work < super::ROUTES_PER_TICK
            && self.plan(track, to, false, Some(self.chart.lanes[before as usize].to))
            && track.next(self.chart) != Some(before)
        {
            self.tell(News::Remedied(Remedy::Reroute));
        }
    }
}
