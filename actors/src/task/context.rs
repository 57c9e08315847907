//! The narrow views through which a task reaches its agent and the world.

use glam::Vec3;
use townsfolk_content::check_position;
use townsfolk_messages::{
    AgentId, Random, Tag, Tick, TimeOfDay,
    claim::{ClaimEnd, ClaimId, Queuing, Refused},
    intent::{self, Gait, Intent, Passage},
    interrupt::Interrupt,
    note::Note,
    order::TaskSpec,
};
use townsfolk_world::{World, bodies::Pose, links, places::Place};

use super::{Facts, Host, Next, Step, Tuning};
use crate::{npc::Record, turn::Turn};

/// Metres round a target over which people may spread. It bounds the search for a free spot.
pub const MAX_SPREAD: f32 = 10.0;

/// A task's reach during one step.
pub struct TaskContext<'a> {
    pub(crate) turn: &'a mut Turn,
    pub(crate) record: &'a mut Record,
    pub(crate) depth: u8,
    pub(crate) interrupt: Option<&'a Interrupt>,
}

impl TaskContext<'_> {
    /// The agent that runs the task.
    #[inline]
    pub fn agent(&self) -> AgentId {
        self.turn.agent
    }

    /// The present tick.
    pub fn tick(&self) -> Tick {
        self.turn.now
    }

    /// Simulated seconds from the end of `tick` to the present.
    pub fn seconds_since(&self, tick: Tick) -> f32 {
        self.turn.now.since(tick) as f32 * self.turn.stage.world.clock.step()
    }

    /// The time on the game clock.
    pub fn time_of_day(&self) -> TimeOfDay {
        self.turn.stage.world.clock.time_of_day(self.turn.now)
    }

    /// Random numbers that are the same in every run with this seed.
    #[inline]
    pub fn random(&mut self) -> &mut Random {
        &mut self.turn.random
    }

    /// The content's tuning of type `T`.
    ///
    /// # Panics
    /// If the town was built without that tuning.
    pub fn tuning<T: Tuning>(&self) -> T {
        let tuning = self.turn.stage.tasks.tuning::<T>().cloned();
        tuning.unwrap_or_else(|| panic!("the tuning `{}` is not registered", T::NAME))
    }

    /// Sends a note, which arrives in the next tick. Returns false, and counts the note as
    /// dropped, if the agent has used up its allowance (`mail.notes_per_tick`).
    #[inline]
    pub fn send(&mut self, to: AgentId, note: Note) -> bool {
        if self.turn.notes_left == 0 {
            self.turn.more().notes_dropped += 1;
            return false;
        }
        self.turn.notes_left -= 1;
        self.turn.send(to, note);
        true
    }

    /// The agent's body.
    pub fn body(&mut self) -> Body<'_> {
        Body { turn: self.turn, record: self.record, depth: self.depth }
    }

    /// The task's claims.
    pub fn claims(&mut self) -> Claims<'_> {
        Claims { turn: self.turn, record: self.record, depth: self.depth }
    }

    /// The step that runs the registered task `traverse`, to cross a link that a move has come to.
    pub fn traverse(&self, passage: Passage, gait: Gait) -> Step {
        let spec = TaskSpec::named("traverse")
            .with("link", &self.places().link(passage).name)
            .with("reverse", passage.is_reversed())
            .with("gait", gait);
        self.turn.stage.tasks.build(&spec).map_or_else(Step::fault, |task| Step(Next::Run(task)))
    }

    /// Whether the region at `position` is loaded.
    pub fn is_loaded(&self, position: Vec3) -> bool {
        self.turn.board.is_unloaded.get(self.turn.stage.world.regions.at(position).index())
            != Some(&true)
    }

    /// The task's requests to the host.
    pub fn host(&mut self) -> Host<'_> {
        Host { turn: self.turn, record: self.record, depth: self.depth }
    }

    /// The facts that the host has set.
    pub fn facts(&self) -> Facts<'_> {
        Facts(self.turn.situation(self.record))
    }

    /// What the agent has sensed.
    pub fn senses(&self) -> Senses<'_> {
        Senses { interrupt: self.interrupt }
    }

    /// The world's places.
    pub fn places(&self) -> Places<'_> {
        Places::new(&self.turn.stage.world)
    }

    /// The ways around the agent.
    pub fn ways(&mut self) -> Ways<'_> {
        let (position, heading) = (self.body().position(), self.body().heading());
        Ways { world: &self.turn.stage.world, random: &mut self.turn.random, position, heading }
    }
}

/// Where the agent is, and where it means to go. Tasks state intents; they never move a body.
pub struct Body<'a> {
    turn: &'a mut Turn,
    record: &'a mut Record,
    depth: u8,
}

impl Body<'_> {
    fn pose(&self) -> &Pose {
        self.turn.bodies.pose(self.turn.agent).expect("an NPC has a body")
    }

    /// Where it was at the end of the last tick.
    pub fn position(&self) -> Vec3 {
        self.pose().position_at(self.turn.now.previous(), self.turn.stage.world.clock.step())
    }

    /// Which way it faces, in radians anticlockwise from east.
    pub fn heading(&self) -> f32 {
        self.pose().heading
    }

    /// Whether a body that the host moves, such as the player's, stands on a short, straight line.
    pub fn is_obstructed(&self, from: Vec3, to: Vec3) -> bool {
        let line = [from, from.move_towards(to, MAX_SPREAD)];
        self.turn.bodies.is_obstructed(
            self.turn.agent,
            line,
            self.turn.fringes(),
            &self.turn.stage.world,
        )
    }

    /// Sets off for `target`. [`Signal::Moved`](super::Signal::Moved) tells how that ended.
    pub fn move_to(&mut self, target: Vec3, gait: Gait) {
        self.intend(Intent::Move { target, gait, within: 0.0 });
    }

    /// Stops, and faces `heading` if one is given.
    pub fn stand(&mut self, heading: Option<f32>) {
        self.intend(Intent::Stand { heading });
    }

    /// Replaces the body's intent. A target outside the world, or a NaN, is a fault.
    pub fn intend(&mut self, intent: Intent) {
        match check_intent(intent) {
            Ok(()) => self.record.intend(intent, self.depth, self.turn),
            Err(problem) => self.turn.report_fault(problem),
        }
    }
}

pub(super) fn check_intent(intent: Intent) -> Result<(), String> {
    match intent {
        Intent::Move { within, .. } if !(0.0..=MAX_SPREAD).contains(&within) => {
            Err(format!("cannot stop within {within} m; the most is {MAX_SPREAD}"))
        }
        Intent::Move { target, .. } => check_position(target),
        Intent::Cross { speed: Some(speed), .. } if !(0.01..=100.0).contains(&speed) => {
            Err(format!("cannot cross at {speed} m/s"))
        }
        Intent::Cross { from, to, .. } => check_position(from).and(check_position(to)),
        Intent::Stand { heading: Some(heading) } if !heading.is_finite() => {
            Err(format!("heading {heading} is not a finite number"))
        }
        _ => Ok(()),
    }
}

/// Claims on scenario points. Whatever a task holds when it ends is released for it.
pub struct Claims<'a> {
    turn: &'a mut Turn,
    record: &'a mut Record,
    depth: u8,
}

impl Claims<'_> {
    /// Asks for one point of the place called `place`, or for any. The answer comes as
    /// [`Signal::Granted`](super::Signal::Granted) or [`Signal::Refused`](super::Signal::Refused).
    ///
    /// # Errors
    /// At once, if there is no such place, its kind bars the agent, or the agent has too many
    /// claims.
    pub fn claim(&mut self, place: &str, point: Option<u16>) -> Result<ClaimId, Refused> {
        let place = self.turn.stage.world.places.named(place).ok_or(Refused::Gone)?;
        self.record.claim(place, (point, None), self.depth, self.turn)
    }

    /// Asks for a turn to cross a link. Until it is granted, the answer is [`Refused::Queued`], and
    /// asking again within two seconds keeps the place. Only one who is close by gets a token.
    ///
    /// # Errors
    /// At once, if a lock or a rule bars the agent, or it has too many claims.
    pub fn queue(&mut self, passage: Passage) -> Result<ClaimId, Refused> {
        let here = Body { turn: self.turn, record: self.record, depth: self.depth }.position();
        let link = self
            .turn
            .stage
            .world
            .places
            .get(intent::link_of(passage))
            .link
            .as_ref()
            .ok_or(Refused::Gone)?;
        let distance = (here.distance(link.ends[usize::from(passage.is_reversed())]) * 10.0) as u16;
        let queuing = Queuing { is_reversed: passage.is_reversed(), distance };
        self.record.claim(intent::link_of(passage), (None, Some(queuing)), self.depth, self.turn)
    }

    /// Tells the owner that the agent has reached the point that it was granted.
    pub fn occupy(&mut self, claim: ClaimId) {
        self.record.occupy(claim, self.turn);
    }

    /// Gives up all of the task's claims.
    pub fn release_all(&mut self) {
        self.record.release(
            |holding| holding.task == Some(self.depth),
            ClaimEnd::Released,
            self.turn,
        );
    }

    /// Gives up a claim, granted or not. Doing so twice is harmless.
    pub fn release(&mut self, claim: ClaimId) {
        self.record.release(|holding| holding.claim == claim, ClaimEnd::Released, self.turn);
    }
}

/// What the agent has sensed.
#[derive(Clone, Copy)]
pub struct Senses<'a> {
    interrupt: Option<&'a Interrupt>,
}

impl Senses<'_> {
    /// The latest interrupt that the agent is responding to.
    pub fn interrupt(self) -> Option<Interrupt> {
        self.interrupt.copied()
    }
}

/// The world's places.
#[derive(Clone, Copy)]
pub struct Places<'a>(&'a World);

impl<'a> Places<'a> {
    pub(crate) fn new(world: &'a World) -> Self {
        Self(world)
    }

    /// The place with this name.
    pub fn named(self, name: &str) -> Option<&'a Place> {
        self.0.places.named(name).map(|place| self.0.places.get(place))
    }

    /// Where the place, link, room, building or scenario point (`bench/0`) with this name is.
    pub fn position(self, name: &str) -> Option<Vec3> {
        self.0.places.position(name)
    }

    /// One direction through the link with this name.
    pub fn passage(self, link: &str, is_reversed: bool) -> Option<Passage> {
        let id = self.0.places.named(link).filter(|&id| self.0.places.get(id).link.is_some())?;
        Some(intent::passage(id, is_reversed))
    }

    /// The link that a passage leads through.
    pub fn link(self, passage: Passage) -> &'a Place {
        self.0.places.get(intent::link_of(passage))
    }

    /// Where people wait for a passage, in their order. A cramped one has few spots, or none.
    pub fn queue(self, passage: Passage) -> &'a [Vec3] {
        self.link(passage)
            .link
            .as_ref()
            .map_or(&[], |link| links::queue(link, passage.is_reversed(), self.0))
    }

    /// Whether any kind of place has this tag, or one within it.
    pub fn has_tag(self, tag: Tag) -> bool {
        let mut kinds = self.0.settings.scenario.values();
        kinds.any(|kind| self.0.tags.is_within(Tag::new(&kind.tag), tag))
    }

    /// The places within `radius` metres whose tags lie within `tag`, always in the same order.
    pub fn around(self, position: Vec3, radius: f32, tag: Tag) -> impl Iterator<Item = &'a Place> {
        let places = self.0.places.around(position, radius).into_iter();
        let places = places.map(move |place| self.0.places.get(place));
        places.filter(move |place| self.0.tags.is_within(place.tag, tag))
    }
}

/// Searches for somewhere to go, from where the agent stands. Each has a bound on its work.
pub struct Ways<'a> {
    world: &'a World,
    random: &'a mut Random,
    position: Vec3,
    heading: f32,
}

impl Ways<'_> {
    /// Where `length` metres of turning at whim would lead.
    pub fn stroll(self, length: f32) -> Vec3 {
        self.world.ways.stroll(self.position, self.heading, length, self.random)
    }

    /// Somewhere within about `length` metres that is well away from `threat`, by a route that
    /// does not pass it. `None` means that the agent is cornered.
    pub fn escape(self, threat: Vec3, length: f32) -> Option<Vec3> {
        self.world.ways.escape(self.position, threat, length, self.random)
    }
}
