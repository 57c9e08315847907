//! A getaway, written as a game would write it. The player pulls a driver out of a car, drives off, hits someone, is
//! chased, and meets a roadblock. In one ending he breaks sight and hides, and in the other he is arrested.
//!
//! The game moves the player and the stolen car. Everything that the town does follows from what its people see.

use townsfolk::{
    layout::{BuildingDef, Control, JunctionDef, Layout, RoadDef},
    *,
};

/// The metres from one street to the next.
const BLOCK: f32 = 120.0;
/// The speeds of the player on foot and in the car, in metres a second.
const RUNNING: f32 = 6.0;
const DRIVING: f32 = 24.0;

/// What the player does at the roadblock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// He turns off, and runs for it.
    Escape,
    /// He stops.
    GiveUp,
}

fn at(x: f32, y: f32) -> Vec3 {
    Vec3::new(x, y, 0.0)
}

/// Builds a downtown of ten blocks by six, with lights at the origin.
fn downtown() -> Result<World, Error> {
    let corner = |x: i8, y: i8| at(x.into(), y.into()) * BLOCK;
    let mut layout = Layout::default();
    for y in -3..=3 {
        layout
            .road
            .push(RoadDef::new(format!("street{y}"), (-1..=9).map(|x| corner(x, y)).collect()));
    }
    for x in -1..=9 {
        layout
            .road
            .push(RoadDef::new(format!("avenue{x}"), (-3..=3).map(|y| corner(x, y)).collect()));
    }
    for (x, y) in (-1..9).flat_map(|x| (-3..3).map(move |y| (x, y))) {
        let walls = [at(10., 10.), at(110., 10.), at(110., 110.), at(10., 110.)];
        layout.building.push(BuildingDef::new(
            format!("block{x}_{y}"),
            walls.map(|it| corner(x, y) + it).into(),
            15.0,
        ));
    }
    layout.junction.push(JunctionDef::new(Vec3::ZERO, Control::Signals));
    let settings = "profile.street.lane_width = 4.5\npolice.lapse_after = 45\ncrash.injury = 0";
    WorldBuilder::new().layout(layout).toml(settings)?.people(60).vehicles(50).build()
}

/// The game's side of things.
struct Game {
    town: Town,
    player: AgentId,
    /// The car that the player drives.
    car: Option<AgentId>,
    position: Vec3,
    /// A line for each thing that has happened.
    story: Vec<String>,
}

impl Game {
    /// Runs one frame, in which the player moves at `velocity`.
    fn frame(&mut self, velocity: Vec3) -> Result<Frame, Error> {
        self.position += velocity / self.town.world().ticks_per_second() as f32;
        self.town.send(
            PoseReport::new(self.car.unwrap_or(self.player), self.position).velocity(velocity),
        )?;
        self.town.send(Command::observe(self.position))?;
        self.town.step(1)?;
        for event in self.town.drain_events() {
            if let Some(what) =
                self.describe(&event).filter(|what| !self.story.iter().any(|it| it.ends_with(what)))
            {
                self.story.push(format!("{:5.1} s  {what}", event.time));
            }
        }
        Ok(self.town.frame())
    }

    /// Returns what the game's HUD would say about an event.
    fn describe(&self, event: &Event) -> Option<String> {
        let is_player = event.agent == Some(self.player);
        Some(match &event.kind {
            EventKind::Seated { seat: Some(0), .. } if is_player => {
                "the player takes the wheel".into()
            }
            EventKind::Seated { seat: None, .. } if is_player => "the player gets out".into(),
            EventKind::Acted { act, .. } if is_player => format!("the player's crime is {act}"),
            EventKind::Wanted { level, reason, .. } if is_player => {
                format!("wanted level {level}: {reason}")
            }
            EventKind::Driving { pursuit: Some(tactic), .. } => {
                format!("a patrol's tactic is {tactic:?}")
            }
            EventKind::TaskStarted { task: "arrest", .. } => "officers get out".into(),
            _ => return None,
        })
    }

    /// Moves the player straight to a spot, or until `is_done`.
    fn go_until(
        &mut self,
        spot: Vec3,
        speed: f32,
        is_done: impl Fn(&Frame) -> bool,
    ) -> Result<(), Error> {
        while self.position.distance(spot) > 1.0
            && !is_done(&self.frame((spot - self.position).normalize() * speed)?)
        {}
        Ok(())
    }

    fn go(&mut self, spot: Vec3, speed: f32) -> Result<(), Error> {
        self.go_until(spot, speed, |_| false)
    }

    /// Stands until `find` gives something, for at most ten minutes.
    fn wait_for<T>(&mut self, find: impl Fn(&Frame) -> Option<T>) -> Result<T, Error> {
        for _ in 0..self.town.world().ticks(600.0) {
            if let Some(found) = find(&self.frame(Vec3::ZERO)?) {
                return Ok(found);
            }
        }
        Err(Error::Invalid(format!("the player waited in vain after {:#?}", self.story)))
    }

    /// Waits for a car to stop at the lights, runs up to it, and pulls its driver out.
    fn steal_a_car(&mut self) -> Result<(), Error> {
        let player = self.player;
        while self.car.is_none() {
            let car = self.wait_for(|frame| {
                let mut near = frame.vehicles().filter(|it| it.pose.position.length() < 20.0);
                near.find(|it| {
                    it.model.as_ref() == "car"
                        && it.seats[0].is_some()
                        && it.pose.velocity == Vec3::ZERO
                })
            })?;
            self.go(car.pose.position.move_towards(self.position, 2.0), RUNNING)?;
            self.town.send(Command::carjack(player, car.id))?;
            self.frame(Vec3::ZERO)?;
            let seat = self
                .wait_for(|frame| frame.person(player).filter(|it| it.task != "enter_vehicle"))?
                .aboard;
            self.car = seat.map(|it| it.vehicle);
        }
        self.position = self.wait_for(|frame| frame.person(player))?.pose.position;
        Ok(())
    }

    /// Gets out of the car, whose body goes back to the town.
    fn get_out(&mut self) -> Result<(), Error> {
        let player = self.player;
        self.town.send(Command::leave_vehicle(player))?;
        self.position = self
            .wait_for(|frame| frame.person(player).filter(|it| it.aboard.is_none()))?
            .pose
            .position;
        self.car = None;
        Ok(())
    }
}

/// Plays the getaway, and returns a line for each thing that happened.
pub fn play(choice: Choice, seed: u64) -> Result<Vec<String>, Error> {
    let mut town = Town::builder(&downtown()?).seed(seed).audited(true).lockstep()?;
    let position = at(-8.0, -8.0);
    let player = town.spawn(Spawn::at(position).player())?;
    // The mission has a guard at the lights, and another farther on, where a jaywalker stands in the road.
    for (x, heading) in [(8.0, 4.0), (310.0, 3.3)] {
        town.spawn(
            Spawn::at(at(x, 7.0)).heading(heading).archetype("guard").behaviour(tasks::idle()),
        )?;
    }
    let jaywalker = town.spawn(Spawn::at(at(300.0, 0.0)))?;
    town.send(Lease::new(jaywalker, "getaway", 3600.0).take())?;
    let mut game = Game { town, player, car: None, position, story: Vec::new() };

    game.steal_a_car()?;
    game.go(Vec3::ZERO, DRIVING / 2.0)?;
    let is_blocking = |it: &Vehicle| it.pursuit == Some(Pursuit::Block);
    game.go_until(at(9.0 * BLOCK, 0.0), DRIVING, |frame| {
        let here = frame.observer(ObserverId(0)).unwrap_or_default();
        frame.vehicles().any(|it| is_blocking(&it) && it.pose.position.distance(here) < 40.0)
    })?;

    if choice == Choice::Escape {
        // Back to the last junction, round three corners, and on foot into a doorway.
        let turn = (game.position.x / BLOCK).floor() * BLOCK;
        for (blocks_west, blocks_north) in
            [(0., 0.), (0., 1.), (1., 1.), (1., 2.), (2., 2.), (2., 2.5)]
        {
            game.go(at(turn - blocks_west * BLOCK, blocks_north * BLOCK), DRIVING)?;
        }
        game.get_out()?;
        game.go(at(turn - 2.0 * BLOCK - 9.0, 2.7 * BLOCK), RUNNING)?;
        game.town.send(Command::Conceal {
            agent: player.into(),
            stealthy: Some(true),
            crouched: Some(true),
            visibility: None,
        })?;
    }
    game.wait_for(|frame| frame.wanted().all(|it| it.0 != player).then_some(()))?;
    Ok(game.story)
}

/// Prints both endings.
pub fn main() -> Result<(), Error> {
    for choice in [Choice::Escape, Choice::GiveUp] {
        println!("{choice:?}");
        play(choice, 0)?.iter().for_each(|line| println!("{line}"));
    }
    Ok(())
}
