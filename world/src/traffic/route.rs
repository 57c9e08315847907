//! The first layer: the owner of a vehicle's route. It reduces the route, its lanes and its junctions
//! to one point ahead and one greatest speed.

use glam::{Vec3, Vec4};
use townsfolk_messages::{
    Random,
    driving::{DriveEnd, Ending, JunctionWait, Remedy, RouteState},
    vehicle::Goal,
};

use super::{
    Drive, News,
    car::{STANDING, Stance},
    chart::{CHANGE_ROOM, Chart},
    drive::Gait,
    junction::AT_THE_LINE,
    occupancy::Occupancy,
    outlook::{Run, fours},
    router::Search,
    spots::Spot,
    track::{End, GENTLE, STEEP, Track},
};
use crate::plain::Plain;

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
    let stored = occupancy.stored(lane).at_least(0.0);
    let queue = CONGESTION
        * stored
        * (stored / chart.lanes[lane as usize].length.at_least(CHANGE_ROOM)).at_most(1.0);
    if occupancy.is_barred(lane) { queue + 3.0 * SHUNNED } else { queue }
}

impl Drive<'_> {
    /// The most speed after this step, from which it can be down to `speed` in so many metres.
    pub(super) fn approach(&self, metres: f32, speed: f32) -> f32 {
        let (braking, lost) = (self.gait.braking, self.gait.braking * self.seconds);
        ((lost * lost + 2.0 * braking * metres.at_least(0.0) + speed * speed).sqrt() - lost)
            .at_least(speed)
    }

    /// The least [`approach`](Self::approach) to the lanes of a run that start ahead, within the horizon.
    #[inline]
    fn heed_limits(&self, run: &Run, along: f32, horizon: f32, factor: f32) -> f32 {
        let paces = match self.limits.is_empty() {
            true => run.speeds.map(|speed| speed.at_least(PULL_IN_SPEED)),
            false => std::array::from_fn(|at| self.pace_on(run.lanes[at], run.speeds[at])),
        };
        let (braking, lost) = (self.gait.braking, self.gait.braking * self.seconds);
        let [near, far] = [0, 1].map(|half| {
            let (metres, speed) = (fours(&run.starts)[half] - along, fours(&paces)[half] * factor);
            let cap = (lost * lost + 2.0 * braking * metres + speed * speed).sqrt() - lost;
            let counts = metres.cmpgt(Vec4::ZERO) & metres.cmplt(Vec4::splat(horizon));
            Vec4::select(counts, Vec4::max(cap, speed), Vec4::MAX)
        });
        Vec4::min(near, far).min_element()
    }

    pub(super) fn lead(&mut self, track: &mut Track, is_halted: bool) -> Lead {
        self.car.status.route = if is_halted { RouteState::Stop } else { RouteState::Cruise };
        if !is_halted {
            self.keep_route(track);
            self.change_lane(track);
            self.claim(track);
        }
        let (Gait { half, stopping, .. }, speed) = (self.gait, self.car.stance.speed);
        let line = track.line() - track.outlook.setback;
        let room = line - half - AT_THE_LINE;
        let factor = self.car.pace * self.car.helm.haste;
        let own = self.pace_on(track.lane, track.outlook.run.speeds[0]);
        let cruise = (own * factor).at_most(self.car.kit.handling.top_speed_kmh / 3.6);
        let mut lead =
            Lead { cruise, cap: self.approach(room, 0.0), room: room + AT_THE_LINE / 2.0 };
        let horizon = half + stopping + speed + 5.0;
        let run = &track.outlook.run;
        if run.first(run.with_bends | run.with_lights | !1) - track.along < horizon {
            lead.cap = lead.cap.at_most(self.heed_way(track, horizon, factor));
        }
        if track.must_change {
            lead.cap =
                lead.cap.at_most(self.approach(line - half - super::lanes::LAST_CHANCE - 1.0, 0.0));
        }
        // It does not stop in a junction.
        if is_halted && track.passes.is_empty() {
            lead.cap = lead.cap.at_most((speed - self.gait.braking * self.seconds).at_least(0.0));
        }
        if !is_halted && track.outlook.beyond == 0 {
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

    /// The most speed that the limits, bends and lights within the horizon allow.
    #[inline(always)]
    fn heed_way(&mut self, track: &Track, horizon: f32, factor: f32) -> f32 {
        let (half, mut cap) = (self.gait.half, f32::MAX);
        track.within(horizon, self.chart, |run, set| {
            cap = cap.at_most(self.heed_limits(run, track.along, horizon, factor));
            for (lane, start) in run.each(set & run.with_bends, track.along) {
                for &(along, most) in self.chart.bends.of(lane) {
                    let there = self.approach(start + along - 2.0 * half, most * factor);
                    cap = cap.at_most(if start + along > -half { there } else { f32::MAX });
                }
            }
            for (lane, start) in run.each(set & run.with_lights, track.along) {
                cap = cap.at_most(self.heed_crossing_lights(lane, start));
            }
        });
        cap
    }

    pub(super) fn target(&self, track: &mut Track) -> Vec3 {
        let least = LOOK_AHEAD[0].at_least(self.car.kit.handling.wheelbase);
        track.target(least + LOOK_AHEAD[1] * self.car.stance.speed, self.chart)
    }

    fn heed_crossing_lights(&mut self, lane: u32, start: f32) -> f32 {
        let red = self.chart.lights.of(lane).iter().filter(|it| {
            !self.car.helm.siren && !self.around.world.crossing_lights(it.0, self.around.now)[0]
        });
        let rooms = red.map(|&(_, along, half)| start + along - half - self.gait.half);
        let cap = rooms
            .filter(|&room| self.can_stop_in(room))
            .map(|room| self.approach(room - AT_THE_LINE, 0.0))
            .fold(f32::MAX, f32::min);
        if cap < STANDING {
            self.car.status.wait.get_or_insert(JunctionWait::Red);
        }
        cap
    }

    /// Brings it to the end of its drive.
    fn draw_in(&mut self, track: &mut Track, lead: &mut Lead) {
        let Some(End { along, offset }) = track.end.filter(|_| track.bound.is_some()) else {
            return;
        };
        let (resting, line) = (track.outlook.resting, track.line());
        let left = line - self.chart.lanes[resting as usize].length + along;
        lead.cap = lead.cap.at_most(self.approach(left, 0.0));
        if offset != 0.0 {
            lead.cap = lead.cap.at_most(self.approach(left - PULL_IN[0], PULL_IN_SPEED));
        }
        if left < PULL_IN[0] && resting == track.lane && offset != 0.0 {
            (track.aim, track.rate) = (
                offset,
                ((offset - track.offset).abs() / (left - PULL_IN[1]).at_least(0.1))
                    .between(GENTLE, STEEP),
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
        let is_spent = track.outlook.beyond == 0;
        match (&self.car.helm.goal, track.bound) {
            (Goal::Cruise | Goal::Flee(_), Some(_)) if is_spent => {
                self.tell(News::Trip(true));
                track.bound = None;
            }
            (&Goal::Chase(to), Some((_, planned))) if planned.distance(to) > SAME_TARGET => {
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
        if track.bound.is_none() {
            self.find_route(track);
        }
    }

    #[inline(never)]
    fn find_route(&mut self, track: &mut Track) {
        let goal = self.car.helm.goal;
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
            .filter(|it| !self.is_closed(it.0))
            .collect();
        if let Some(threat) = threat {
            drawn.sort_by(|a, b| b.1.distance(threat).total_cmp(&a.1.distance(threat)));
        }
        track.end = None;
        // With nowhere that it must be, it goes where the queues are bearable, or else shortest.
        let (from, is_long) = (track.outlook.resting, self.car.is_long());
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
    #[inline]
    fn pace_on(&self, lane: u32, usual: f32) -> f32 {
        match self.limits.get(&lane) {
            None => usual.at_least(PULL_IN_SPEED),
            Some(0.0) => PULL_IN_SPEED,
            Some(&zone) => usual.at_least(PULL_IN_SPEED).at_most(zone),
        }
    }

    fn plan_to(&mut self, track: &mut Track, to: Vec3, ending: Ending) -> Result<(), DriveEnd> {
        let (half, kerb) = (self.gait.half, self.kerb());
        let (lane, end) = if ending == Ending::Park {
            self.shared.take_bay(self.car, None);
            let bay = self
                .shared
                .free_bay(
                    to,
                    &self.car.kit,
                    (self.around.world, self.around.closures),
                    |spot, position| {
                        let span = (self.around.now.previous(), 1);
                        let parked =
                            Stance { position, facing: spot.direction, span, ..self.car.stance };
                        !self.is_closed(spot.lane)
                            && self.clearance.obstruction(self.car, &parked).is_none()
                    },
                )
                .ok_or(DriveEnd::NoParking)?;
            self.shared.take_bay(self.car, Some(bay));
            let spot = self.chart.bays[bay as usize].0;
            (spot.lane, End { along: spot.along, offset: spot.offset })
        } else {
            let is_at_the_kerb = matches!(ending, Ending::PullOver | Ending::DropOff);
            let handicap = |spot: &Spot| {
                if self.is_closed(spot.lane)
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
            let clear = (half + CHANGE_ROOM / 2.0).at_most(length / 2.0);
            (
                spot.lane,
                End {
                    along: spot.along.between(clear, length - clear),
                    offset: if is_at_the_kerb {
                        kerb * (width / 2.0 - self.car.breadth()).at_least(0.05)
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
        let (from, line, speed) = (track.outlook.resting, track.line(), self.car.stance.speed);
        let length = self.chart.lanes[from as usize].length;
        let needed = |end: End| {
            speed * speed / (3.0 * self.gait.braking)
                + if (end.offset - track.offset).abs() > 1.0 { PULL_IN[0] } else { -THERE }
        };
        let is_ahead =
            from == to && track.end.is_some_and(|end| line - length + end.along >= needed(end));
        let search = Search {
            from,
            to,
            may_change: may_change
                && (line.at_most(length) >= CHANGE_ROOM || !self.chart.leads_on(from, self.roads)),
            is_long: self.car.is_long(),
        };
        let usual = if is_ahead { Some(Vec::new()) } else { self.usual(search) };
        let route = match usual {
            Some(route)
                if shunned.is_some()
                    || self.delay_on(&route) > 2.0 * BEARABLE
                        && self.shared.work < super::ROUTES_PER_TICK / 2
                    || route.iter().any(|&lane| self.is_closed(lane)) =>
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
        track.route.splice(..track.outlook.beyond as usize, route);
        track.refresh_outlook(self.chart);
        track.must_change = false;
        true
    }

    /// Looks for a way that does not begin with the lane that is full.
    fn reroute(&mut self, track: &mut Track, to: u32) {
        let Some(before) = track.outlook.connector else { return };
        let has_a_choice = self.roads.lanes[track.outlook.resting as usize].next.len() > 1;
        if has_a_choice
            && self.shared.work < super::ROUTES_PER_TICK
            && self.plan(track, to, false, Some(self.chart.lanes[before as usize].to))
            && track.outlook.connector != Some(before)
        {
            self.tell(News::Remedied(Remedy::Reroute));
        }
    }
}
