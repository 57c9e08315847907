//! The task `follow`: the person keeps up with someone, matches its posture, and gets in and out of vehicles
//! with it. A member of a group also walks abreast of its leader, is waited for, and sits down with it.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Places, Signal, Step, Task, TaskContext, Tier, Tuning};
use townsfolk_messages::{
    AgentId, Tick, contact::Observation, intent::Gait, motion::Posture, order::TaskSpec,
};

use super::{
    abreast::place_in_group,
    person_tracker::{PersonTracker, find_person, has_elapsed},
};
use crate::{
    boarding::{enter_vehicle::EnterVehicle, leave_vehicle::LeaveVehicle},
    checks::{duration, up_to},
    fear::flee::Flee,
    movement::path_follower::PathProgress,
    scenario::visit::Visit,
};

/// The distance that the follower keeps by default, in metres.
const DEFAULT_DISTANCE: f32 = 2.0;
/// How many metres beyond that distance the other may get before the follower walks, jogs and runs.
const LAG: [f32; 3] = [0.5, 4.0, 12.0];
/// The speed from which the other person counts as moving, in metres a second.
const MOVING: f32 = 0.3;
/// The share of its lag that a follower makes up in a second.
const CATCHING_UP: f32 = 0.4;
/// A gait serves up to this many times its usual speed.
const TOP_OF_GAIT: f32 = 1.3;
/// The seconds between looks at the other person.
const LOOK_INTERVAL: f32 = 0.4;
/// The same for a member of a group that nobody sees from close by: in the mid tier or at rest, and walking in
/// the far tier.
const UNSEEN_LOOK_INTERVALS: [f32; 2] = [2.0, 6.0];
/// A member joins its leader at a place or in a vehicle from within this many metres.
const JOIN_WITHIN: f32 = 25.0;
/// The seconds after which a follower who got no seat asks again.
const ASK_AGAIN_AFTER: f32 = 4.0;
/// The least seconds for which a frightened member stays with its leader.
const SHORTEST_FRIGHT: f32 = 3.0;
/// A member with something else to do gives up on a leader who is this many metres away.
const LEFT_BEHIND: f32 = 150.0;

/// The settings in `[task.follow]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FollowTuning {
    /// The distance between two people who walk abreast, in metres.
    spacing: f32,
    /// A leader waits for a member who is this many metres behind.
    wait_beyond: f32,
    /// The most seconds for which a leader waits at a time.
    patience: f32,
    /// The top speed of a follower, in metres a second.
    sprint: f32,
}

impl Tuning for FollowTuning {
    const NAME: &'static str = Follow::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("spacing", self.spacing, 10.0)?;
        up_to("wait_beyond", self.wait_beyond, 1000.0)?;
        up_to("sprint", self.sprint, 50.0).and(duration(self.patience))
    }
}

/// Follows another person.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Follow {
    /// The other person's name or id. By default it is the first player.
    who: Option<String>,
    /// The distance to keep, in metres.
    distance: Option<f32>,
    /// How long to follow, in seconds. By default the task never ends.
    seconds: Option<f32>,
    /// The follower's place in the other person's group, from 1.
    abreast: Option<u8>,
    /// Whether the follower gets into vehicles with the other person. By default it does.
    rides: Option<bool>,
    /// The task to run instead, if the other person is gone, dead or out of reach.
    otherwise: Option<TaskSpec>,
    tracker: PersonTracker,
    /// The tick at which the other person was first located.
    since: Option<Tick>,
    /// The present gait. It is absent while the follower stands.
    gait: Option<Gait>,
    /// Where the other person was last located, and when.
    last_seen: Option<(Vec3, Tick)>,
    company: Company,
}

/// What a follower does with the other person, beyond going after it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Company {
    /// Whether a child task is getting the follower into or out of a vehicle.
    is_at_a_door: bool,
    /// Whether the follower was in a vehicle at its last look.
    is_aboard: bool,
    /// When the follower last did that.
    last_door: Option<Tick>,
    /// The place that the leader uses. The follower uses it too, unless it has been refused.
    place: Option<(String, Option<Box<Visit>>)>,
    /// The tick since which the follower has been too far behind.
    behind_since: Option<Tick>,
    /// The posture that the follower holds while it stands.
    posture: Posture,
    /// Whether the task stands in for a response to a fright, and ends with the leader's.
    is_frightened: bool,
    /// The seconds until the next look, beyond [`LOOK_INTERVAL`].
    pause: f32,
}

impl Follow {
    /// Returns the step that has a frightened member of a group stay with its leader, if the person is one.
    pub fn stay_with_group(context: &mut TaskContext) -> Option<Step> {
        let leader = context.senses().group_leader()?;
        let number = 1 + context.random().below(2) as u8;
        let company = Company { is_frightened: true, ..Company::default() };
        let task = Self {
            who: Some(leader.to_string()),
            abreast: Some(number),
            company,
            ..Self::default()
        };
        Some(Step::succeed("with_group").then(task))
    }

    /// Ends the task without the other person.
    fn give_up(&self, reason: impl Into<std::borrow::Cow<'static, str>>) -> Step {
        match &self.otherwise {
            _ if self.company.is_frightened => Step::fail(reason).then(Flee::alone()),
            Some(task) => Step::succeed(reason).then_start(task.clone()),
            None => Step::fail(reason),
        }
    }

    /// Asks what the other person is doing, and has it wait if it leads a group that has fallen behind.
    fn look(&mut self, who: AgentId, context: &mut TaskContext) -> Step {
        let interval = LOOK_INTERVAL + self.company.pause;
        let patience = context.tuning::<FollowTuning>().patience;
        let is_awaited =
            self.company.behind_since.is_some_and(|it| context.seconds_since(it) < patience);
        context.others().observe(who, if is_awaited { interval + LOOK_INTERVAL } else { 0.0 });
        Step::wait(interval)
    }

    /// Decides what to do about what the other person is doing.
    fn react(&mut self, other: &Observation, context: &mut TaskContext) -> Step {
        let distance = context.body().position().distance(other.position);
        if other.is_dead || self.otherwise.is_some() && distance > LEFT_BEHIND {
            return self.give_up(if other.is_dead { "dead" } else { "left_behind" });
        }
        if has_elapsed(&mut self.since, self.seconds.unwrap_or(f32::INFINITY), context) {
            return Step::succeed("followed");
        }
        if self.company.is_frightened
            && !other.is_responding
            && has_elapsed(&mut self.since, SHORTEST_FRIGHT, context)
        {
            return Step::succeed("calmed");
        }
        let is_unseen = self.abreast.is_some() && context.body().tier() != Tier::Near;
        self.company.pause = if is_unseen { UNSEEN_LOOK_INTERVALS[0] } else { 0.0 };
        let was_behind_since = self.company.behind_since.take();
        let joined = self.share_vehicle(other, distance, context);
        if let Some(step) = joined.or_else(|| self.share_place(other, distance, context)) {
            return step;
        }
        match self.abreast {
            Some(number) => self.keep_place(number, other, was_behind_since, context),
            None => self.keep_distance(other, context),
        }
        Step::wait(LOOK_INTERVAL + self.company.pause)
    }

    /// Gets into or out of a vehicle as the other person does, or stays in it. Returns `None` if the follower
    /// is to go on foot.
    fn share_vehicle(
        &mut self,
        other: &Observation,
        distance: f32,
        context: &mut TaskContext,
    ) -> Option<Step> {
        self.company.is_aboard = context.vehicles().seat().is_some();
        let wanted = other.vehicle.filter(|_| self.rides != Some(false));
        let may_ask =
            self.company.last_door.is_none_or(|it| context.seconds_since(it) >= ASK_AGAIN_AFTER);
        let step = match (context.vehicles().seat(), wanted) {
            (Some(seat), _) if Some(seat.vehicle) == wanted => {
                return Some(Step::wait(LOOK_INTERVAL));
            }
            (Some(_), _) => Step::run(LeaveVehicle::default()),
            (None, Some(vehicle))
                if may_ask && distance <= JOIN_WITHIN && context.vehicles().is_at_rest(vehicle) =>
            {
                let gait = if distance > LAG[1] || self.abreast.is_none() {
                    Gait::Run
                } else {
                    Gait::Walk
                };
                Step::run(EnterVehicle::new(vehicle, None, Some(gait)))
            }
            (None, _) => return None,
        };
        self.leave_place(context);
        self.stand_up(context);
        self.company.is_at_a_door = true;
        Some(step)
    }

    /// Uses the place that the leader of a group uses, and leaves it when the leader does. Returns `None` if
    /// the follower is at no place.
    fn share_place(
        &mut self,
        other: &Observation,
        distance: f32,
        context: &mut TaskContext,
    ) -> Option<Step> {
        let wanted =
            other.place.as_ref().filter(|_| self.abreast.is_some() && !other.is_responding);
        let progress = match (&mut self.company.place, wanted) {
            (Some((place, visit)), Some(wanted)) if place == wanted => {
                return visit.as_ref().map(|_| Step::wait(LOOK_INTERVAL + self.company.pause));
            }
            (Some((_, Some(visit))), _) if !other.is_responding => {
                visit.handle_signal(Signal::Deadline, context)
            }
            (_, Some(place)) if distance <= JOIN_WITHIN => {
                self.stand_up(context);
                let mut visit = Box::<Visit>::default();
                let progress = visit.claim(place, None, context);
                self.company.place = Some((place.clone(), Some(visit)));
                progress
            }
            _ => {
                self.leave_place(context);
                return None;
            }
        };
        Some(self.follow_visit(progress.ok(), context))
    }

    /// Takes the step that a visit asks for, or `None` if it is over. During the stay the follower goes on
    /// looking at its leader instead.
    fn follow_visit(&mut self, step: Option<Step>, context: &mut TaskContext) -> Step {
        let Some((_, visit)) = &mut self.company.place else { return Step::wait(LOOK_INTERVAL) };
        match (step, &*visit) {
            (Some(step), Some(visit)) if !visit.is_on_its_point() => return step,
            (Some(_), _) => {}
            (None, _) => {
                *visit = None;
                context.claims().release_all();
                context.body().stand(None);
            }
        }
        Step::wait(LOOK_INTERVAL)
    }

    fn leave_place(&mut self, context: &mut TaskContext) {
        if self.company.place.take().is_some_and(|it| it.1.is_some()) {
            context.claims().release_all();
            context.body().stand(None);
        }
    }

    /// Stops, and forgets the move that was under way.
    fn stand_up(&mut self, context: &mut TaskContext) {
        self.tracker.path = Default::default();
        self.gait = None;
        self.company.posture = Posture::Upright;
        context.body().stand(None);
    }

    /// Stops and faces the other person, crouched or with raised hands if the other is.
    fn stand_by(&mut self, other: &Observation, context: &mut TaskContext) {
        let posture = match other.posture {
            Posture::Crouched => Posture::Crouched,
            Posture::HandsUp if self.company.is_frightened => Posture::HandsUp,
            _ => Posture::Upright,
        };
        self.tracker.path.halt(other.position, context);
        let before = std::mem::replace(&mut self.company.posture, posture);
        if posture != Posture::Upright || before != posture {
            let heading = context.body().heading_to(other.position);
            context.body().pose(posture, Some(heading));
        }
        self.gait = None;
    }

    /// Goes towards a point at a speed, and at the gait that suits that.
    fn go_at(&mut self, target: Vec3, speed: f32, other: &Observation, context: &mut TaskContext) {
        let sprint = context.tuning::<FollowTuning>().sprint.max(MOVING);
        let others_speed = |gait| other.walk.filter(|it| it.1 == gait).map_or(0.0, |it| it.2);
        let body = context.body();
        let serves = |&gait: &Gait| speed <= TOP_OF_GAIT * body.speed(gait).max(others_speed(gait));
        let gait = *self
            .gait
            .insert([Gait::Walk, Gait::Jog].into_iter().find(serves).unwrap_or(Gait::Run));
        let is_crouched = other.posture == Posture::Crouched && gait != Gait::Run;
        self.company.posture = if is_crouched { Posture::Crouched } else { Posture::Upright };
        self.tracker.path.go_at(target, (gait, speed.clamp(MOVING, sprint)), is_crouched, context);
    }

    /// Keeps a place in the leader's group.
    fn keep_place(
        &mut self,
        number: u8,
        leader: &Observation,
        behind_since: Option<Tick>,
        context: &mut TaskContext,
    ) {
        let FollowTuning { spacing, wait_beyond, .. } = context.tuning();
        let apart = leader.position - context.body().position();
        let rows = spacing * f32::from(number.div_ceil(3));
        let lag = apart.length() - rows;
        let is_ahead = leader.velocity.dot(apart) < 0.0;
        let pace = leader.walk.map_or(leader.velocity.length(), |it| it.2);
        if lag > wait_beyond || behind_since.is_some() && lag > wait_beyond / 2.0 {
            self.company.behind_since = (!is_ahead).then(|| behind_since.unwrap_or(context.tick()));
            self.company.pause = self.company.pause.min(1.0);
            if is_ahead && lag < JOIN_WITHIN {
                return self.stand_by(leader, context);
            }
            let speed = TOP_OF_GAIT * pace.max(context.body().speed(Gait::Walk));
            return self.go_at(
                leader.position,
                if lag > LAG[2] { 1.5 * speed } else { speed },
                leader,
                context,
            );
        }
        match (leader.walk, context.body().tier()) {
            // Far from an observer it is enough to walk to the same spot at the same speed.
            (Some((target, ..)), tier) if tier != Tier::Near => {
                self.company.pause = UNSEEN_LOOK_INTERVALS[usize::from(tier != Tier::Mid)];
                let ahead = apart.dot(leader.velocity.normalize_or_zero());
                self.go_at(target, pace + ahead / (2.0 * self.company.pause), leader, context);
            }
            _ if leader.velocity.length() > MOVING => {
                let place =
                    place_in_group(number, [leader.position, leader.velocity], spacing, context);
                let ahead =
                    (place.position - context.body().position()).dot(leader.velocity.normalize());
                self.go_at(
                    place.aim,
                    leader.velocity.length() + 2.0 * CATCHING_UP * ahead,
                    leader,
                    context,
                );
            }
            _ if lag > 2.0 * LAG[0] => {
                let speed = context.body().speed(Gait::Walk);
                self.go_at(leader.position, speed, leader, context);
            }
            _ => self.stand_by(leader, context),
        }
    }

    /// Returns how fast the other person has moved away since it was last located, in metres a second.
    fn note_sighting(&mut self, other: Vec3, context: &mut TaskContext) -> f32 {
        let Some((before, tick)) = self.last_seen.replace((other, context.tick())) else {
            return 0.0;
        };
        let moved = other - before;
        let is_leaving = moved.dot(other - context.body().position()) > 0.0;
        if is_leaving { moved.length() / context.seconds_since(tick).max(0.1) } else { 0.0 }
    }

    /// Keeps a distance behind the other person.
    fn keep_distance(&mut self, other: &Observation, context: &mut TaskContext) {
        let distance = context.body().position().distance(other.position);
        let mut lag = distance - self.distance.unwrap_or(DEFAULT_DISTANCE);
        if !context.ways().is_within_reach(other.position, distance + 1.0) {
            lag = lag.max(2.0 * LAG[0]);
        }
        let speed_away = self.note_sighting(other.position, context);
        let is_in_the_road =
            other.vehicle.is_none() && context.ways().is_in_the_road(other.position);
        let is_outrun = speed_away > context.body().speed(Gait::Jog);
        if speed_away > MOVING
            && !is_in_the_road
            && (self.gait.is_some() || lag > 0.0)
            && lag >= -LAG[0]
            && (lag < LAG[1] || is_outrun)
        {
            return self.go_at(
                other.position + other.velocity * LOOK_INTERVAL,
                speed_away + CATCHING_UP * lag,
                other,
                context,
            );
        }
        // Keep a faster gait until most of the gap is closed, so that the gait does not keep
        // changing.
        self.gait = match self.gait {
            _ if lag > LAG[2] => Some(Gait::Run),
            Some(Gait::Run) if lag > LAG[1] => Some(Gait::Run),
            _ if lag > LAG[1] => Some(Gait::Jog),
            Some(Gait::Run | Gait::Jog) if lag > 2.0 * LAG[0] => Some(Gait::Jog),
            _ if lag > LAG[0] => Some(Gait::Walk),
            before => before.filter(|_| lag > 0.0).map(|_| Gait::Walk),
        };
        match self.gait {
            Some(gait) if is_in_the_road => {
                let reach = self.distance.unwrap_or(DEFAULT_DISTANCE);
                self.tracker.path.go_after(other.position, reach, gait, context);
            }
            Some(gait) if other.posture == Posture::Crouched && gait != Gait::Run => {
                let speed = context.body().speed(gait);
                self.go_at(other.position, speed, other, context);
            }
            Some(gait) => self.tracker.path.go(other.position, gait, context),
            None => self.stand_by(other, context),
        }
    }
}

impl Task for Follow {
    const NAME: &'static str = "follow";
    const STATE: &'static [&'static str] = &["tracker", "since", "gait", "last_seen", "company"];
    const EXAMPLE: &'static str = r#"{"who": "friend", "seconds": 3}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        let who =
            match self.tracker.who.map_or_else(|| find_person(self.who.as_deref(), context), Ok) {
                Ok(who) => *self.tracker.who.insert(who),
                Err(reason) => return self.give_up(reason),
            };
        if self.company.is_at_a_door {
            let Signal::ChildEnded(exit) = signal else { return Step::keep_waiting() };
            self.company.is_at_a_door = false;
            self.company.last_door = (!exit.succeeded()).then(|| context.tick());
            return Step::wait(LOOK_INTERVAL);
        }
        if let Some((_, Some(visit))) = &mut self.company.place
            && !(visit.is_on_its_point()
                && matches!(signal, Signal::Deadline | Signal::Observed(..)))
        {
            let step = visit.handle_signal(signal, context).ok();
            return self.follow_visit(step, context);
        }
        match (self.tracker.path.handle_signal(&signal, context), signal) {
            (_, Signal::Observed(other, None)) if other == who => self.give_up("gone"),
            (PathProgress::Busy(step), _) => step,
            (PathProgress::Ended(Some(reason)), _) if self.tracker.path.has_no_way() => {
                self.give_up(reason)
            }
            (PathProgress::Ended(Some(_)), _) => Step::wait(LOOK_INTERVAL),
            (PathProgress::Ended(None), _) | (_, Signal::Started | Signal::Deadline) => {
                self.look(who, context)
            }
            (_, Signal::Observed(other, Some(observation))) if other == who => {
                self.react(&observation, context)
            }
            _ => Step::keep_waiting(),
        }
    }

    fn phase(&self) -> &'static str {
        match &self.company.place {
            Some((_, Some(visit))) => visit.phase(),
            _ if self.gait.is_some() || self.company.is_at_a_door => "following",
            _ => "waiting",
        }
    }

    fn check(&self, _: Places) -> Result<(), String> {
        if self.abreast.is_some_and(|it| it == 0 || self.distance.is_some()) {
            return Err("`abreast` is a number from 1, and does not go with `distance`".into());
        }
        up_to("distance", self.distance, 1000.0).and(duration(self.seconds))
    }

    fn named_tasks(&self) -> Vec<&TaskSpec> {
        self.otherwise.iter().collect()
    }

    fn resume(&self) -> Option<Self> {
        Some(Self {
            who: self.who.clone(),
            otherwise: self.otherwise.clone(),
            tracker: PersonTracker { who: self.tracker.who, ..PersonTracker::default() },
            gait: None,
            last_seen: None,
            company: Company::default(),
            ..*self
        })
    }

    fn group_leader(&self) -> Option<AgentId> {
        self.tracker.who.filter(|_| self.abreast.is_some() || self.company.is_aboard)
    }
}
