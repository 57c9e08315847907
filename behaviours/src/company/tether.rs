//! Ties one person's task to another's. The follower keeps asking and the leader keeps answering, so
//! however either task ends, the other soon knows.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{Signal, Step, TaskContext};
use townsfolk_messages::{AgentId, Tag, Tick, note::Note};

const ASKING: Note = Note { topic: Tag::new("tether.asking"), value: 0 };
const HOLDING: Note = Note { topic: Tag::new("tether.holding"), value: 0 };

/// Seconds between questions. At least three ticks pass, which an answer needs.
const ASK_EVERY: f32 = 0.25;
const ROUND_TRIP: u64 = 3;

/// Seconds of silence after which the leader has lost its follower.
const SILENCE: f32 = 4.0;

/// The follower's end.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tether {
    /// When it asked the question that is still open.
    asked: Option<Tick>,
}

impl Tether {
    /// The step to take, unless the leader has let go.
    pub fn follow(
        &mut self,
        leader: AgentId,
        signal: &Signal,
        context: &mut TaskContext,
    ) -> Option<Step> {
        match (signal, self.asked) {
            (Signal::Started | Signal::Deadline, None) => {
                context.send(leader, ASKING);
                self.asked = Some(context.tick());
            }
            (Signal::Deadline, Some(asked)) if context.tick().since(asked) >= ROUND_TRIP => {
                return None;
            }
            (Signal::Deadline, _) => {}
            _ => {
                self.asked.take_if(|_| *signal == Signal::Note(HOLDING, Some(leader)));
                return Some(Step::keep_waiting());
            }
        }
        Some(Step::wait(ASK_EVERY))
    }
}

/// The leader's end.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Anchor {
    heard: Option<Tick>,
}

impl Anchor {
    /// Takes a look at every signal.
    pub fn heed(&mut self, follower: Option<AgentId>, signal: &Signal, context: &mut TaskContext) {
        if let Some(follower) = follower.filter(|_| *signal == Signal::Note(ASKING, follower)) {
            context.send(follower, HOLDING);
            self.heard = Some(context.tick());
        }
    }

    pub fn is_held(&self, context: &TaskContext) -> bool {
        self.heard.is_some_and(|heard| context.seconds_since(heard) < SILENCE)
    }

    /// Whether there was a follower, and is none now.
    pub fn is_lost(&self, context: &TaskContext) -> bool {
        self.heard.is_some() && !self.is_held(context)
    }
}
