//! The population supervisor, which owns the budgets. Every spawn is admitted by it.

use actix::{Actor, Context, Handler, Message};
use townsfolk_actors::directory::{Directory, Source};

pub struct Population {
    /// The most people from every source together.
    limit: u32,
    ambient: u32,
    /// Those whom the host or the world asked for.
    wanted: u32,
}

impl Population {
    pub fn new(limit: u32, directory: &Directory) -> Self {
        let count =
            |source| directory.ids().filter(|&(_, other)| other == Some(source)).count() as u32;
        Self {
            limit,
            ambient: count(Source::Ambient),
            wanted: count(Source::Host) + count(Source::Authored),
        }
    }

    fn room(&self) -> u32 {
        self.limit.saturating_sub(self.ambient + self.wanted)
    }

    fn count_mut(&mut self, source: Source) -> Option<&mut u32> {
        match source {
            Source::Ambient => Some(&mut self.ambient),
            Source::Host | Source::Authored => Some(&mut self.wanted),
            Source::Place => None,
        }
    }
}

impl Actor for Population {
    type Context = Context<Self>;
}

/// Asks leave for `count` spawns. The answer is how many may go ahead, and they are counted.
pub struct Admit {
    pub source: Source,
    pub count: u32,
}

impl Message for Admit {
    type Result = u32;
}

impl Handler<Admit> for Population {
    type Result = u32;

    fn handle(&mut self, Admit { source, count }: Admit, _: &mut Context<Self>) -> u32 {
        let room = self.room();
        // A cluster is part of its place, and no person.
        let Some(present) = self.count_mut(source) else { return count };
        *present += count.min(room);
        count.min(room)
    }
}

/// An agent has gone for good.
pub struct Left(pub Source);

impl Message for Left {
    type Result = ();
}

impl Handler<Left> for Population {
    type Result = ();

    fn handle(&mut self, Left(source): Left, _: &mut Context<Self>) {
        if let Some(present) = self.count_mut(source) {
            *present -= 1;
        }
    }
}

/// Asks how many ambient people there are.
pub struct CountAmbient;

impl Message for CountAmbient {
    type Result = u32;
}

impl Handler<CountAmbient> for Population {
    type Result = u32;

    fn handle(&mut self, _: CountAmbient, _: &mut Context<Self>) -> u32 {
        self.ambient
    }
}

/// Asks how many more people there may be, from any source.
pub struct Room;

impl Message for Room {
    type Result = u32;
}

impl Handler<Room> for Population {
    type Result = u32;

    fn handle(&mut self, _: Room, _: &mut Context<Self>) -> u32 {
        self.room()
    }
}
