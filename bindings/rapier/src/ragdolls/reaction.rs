//! One person's way down the ladder. It goes by what each frame shows, so that it need not know
//! whether a request ended by an answer, a cancel, a panic or an unload.

use rapier3d::prelude::PhysicsWorld;
use townsfolk::{AgentId, Answer, Command, Error, Footing, Person, PhysicsMode, Town};

use super::{
    ask::{Ask, Course},
    figure::{Bearing, Figure},
    placing,
};
use crate::axes::Axes;

/// Metres a second below which a limb is still.
const STILL: f32 = 0.12;

#[derive(Debug, Default)]
pub(super) struct Reaction {
    ask: Option<Ask>,
    pub figure: Option<Figure>,
    course: Course,
    /// Whether the body was taken for the ragdoll. One that the game had is not given back.
    has_taken: bool,
    /// As the last frame had them.
    hand_over: Option<u32>,
    teleports: u16,
    was_down: bool,
}

impl Reaction {
    /// Whether nothing is left to do or to remember.
    pub fn is_over(&self) -> bool {
        self.ask.is_none() && self.figure.is_none() && !self.has_taken && !self.was_down
    }

    pub fn drop_figure(&mut self, physics: &mut PhysicsWorld) {
        self.figure.take().into_iter().for_each(|figure| figure.remove(physics));
        self.course = Course::default();
    }

    pub fn read(&mut self, person: &Person, axes: Axes, physics: &mut PhysicsWorld) {
        let ask = person.requests.iter().find_map(Ask::of);
        let is_wanted = ask.as_ref().map_or(person.task == "dead", Ask::needs_ragdoll);
        let is_broken = self.figure.as_ref().is_some_and(|figure| !figure.is_whole(physics));
        let is_moved = self.figure.is_some() && self.is_teleported(person);
        if !is_wanted || is_broken || is_moved {
            self.drop_figure(physics);
        }
        match (ask, &self.ask) {
            (None, _) => self.ask = None,
            (Some(ask), Some(known)) if known.is_same(&ask) && !is_moved => {}
            (Some(ask), _) => self.begin(ask, person, axes, physics),
        }
        self.has_taken &= person.hosted.is_some() || self.hand_over.is_none();
        (self.hand_over, self.teleports) = (person.hosted, person.pose.teleports);
        self.was_down = person.vitals.footing == Footing::Down;
    }

    /// A report may itself count as a teleport, but only the game's own is a new hand-over.
    fn is_teleported(&self, person: &Person) -> bool {
        match (self.hand_over, person.hosted) {
            (Some(before), Some(now)) => before != now,
            (None, None) => self.teleports != person.pose.teleports,
            _ => false,
        }
    }

    fn begin(&mut self, ask: Ask, person: &Person, axes: Axes, physics: &mut PhysicsWorld) {
        if ask.needs_ragdoll() && self.figure.is_none() {
            self.figure = self.make_figure(&ask, person, axes, physics);
        }
        if let Some(figure) = &mut self.figure {
            let bearing = match ask.mode {
                _ if figure.is_upright() && ask.is_withstood() => Bearing::Upright,
                PhysicsMode::Limp => Bearing::Slack,
                _ => Bearing::Braced,
            };
            figure.bear(bearing, ask.shove.stiffness, physics);
            figure.push(axes.vector(ask.shove.push), ask.shove.part, physics);
            (self.course.is_upright, self.course.rested) = (figure.is_upright(), 0.0);
        }
        if matches!(self.ask.replace(ask).and_then(|it| it.answer), Some(Answer::Settled(_))) {
            self.course.landing = 0.0;
        }
    }

    fn make_figure(
        &self,
        ask: &Ask,
        person: &Person,
        axes: Axes,
        physics: &mut PhysicsWorld,
    ) -> Option<Figure> {
        let frame = placing::grounded(axes.frame(&person.pose), physics)?;
        let frame = match self.was_down {
            true => placing::prone(frame),
            false => placing::clear(frame, axes.vector(ask.shove.push), physics),
        };
        Some(Figure::new(frame, axes.vector(person.pose.velocity), physics))
    }

    pub fn step(&mut self, axes: Axes, physics: &PhysicsWorld) {
        let (Some(ask), seconds) = (&mut self.ask, physics.integration_parameters.dt) else {
            return;
        };
        ask.age += seconds;
        if let (Some(figure), course) = (&self.figure, &mut self.course) {
            course.descent = -figure.velocity(physics).dot(axes.up());
            course.landing = course.landing.max(course.descent);
            let is_still = figure.unrest(physics) < STILL;
            course.rested = if is_still { course.rested + seconds } else { 0.0 };
        }
    }

    /// The body is held only while there is a request: the town removes no corpse that the game has.
    pub fn report_body(
        &mut self,
        id: AgentId,
        axes: Axes,
        town: &mut Town,
        physics: &PhysicsWorld,
    ) -> Result<(), Error> {
        let figure = self.figure.as_ref().filter(|_| self.ask.is_some());
        let Some(motion) = figure.and_then(|figure| figure.motion(axes.up(), physics)) else {
            return self.return_body(id, town);
        };
        if !self.has_taken && self.hand_over.is_none() {
            town.send(Command::TakeBody { agent: id.into() })?;
            self.has_taken = true;
        }
        let report = axes.report(id, motion);
        town.send(self.hand_over.into_iter().fold(report, |it, at| it.revision(at))).map(drop)
    }

    fn return_body(&mut self, id: AgentId, town: &mut Town) -> Result<(), Error> {
        if self.has_taken {
            town.send(Command::ReturnBody { agent: id.into() })?;
            self.has_taken = false;
        }
        Ok(())
    }

    pub fn answer(&mut self, town: &mut Town) -> Result<(), Error> {
        let Some(ask) = self.ask.as_mut().filter(|ask| ask.answer.is_none()) else { return Ok(()) };
        let verdict = ask.verdict(self.figure.is_some().then_some(self.course));
        if let Some(command) = verdict.map(|it| ask.reply(it)).or_else(|| ask.extension()) {
            town.send(command)?;
        }
        ask.answer = verdict;
        Ok(())
    }
}
