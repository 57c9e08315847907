//! All that a frame shows of an NPC besides its pose.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use townsfolk_messages::{
    PlaceId, Tag, Tick,
    channel::{Origin, TaskKey},
    identity::Identity,
    impact::Vitals,
    motion::MotionIntent,
};

use super::{Npc, OpenTask, Ties};
use crate::{npc::wits::Wits, routine::Living, task::Seat};

#[derive(Debug, PartialEq)]
pub struct Profile {
    pub identity: Option<Arc<Identity>>,
    pub living: Option<Arc<Living>>,
    pub vitals: Vitals,
    revision: u32,
    doings: Option<Box<Doings>>,
}

/// What someone who is unloaded mostly lacks.
#[derive(Debug, Default, PartialEq)]
struct Doings {
    wits: Option<Arc<Wits>>,
    tasks: Box<[TaskProfile]>,
    engagements: Option<Box<Engagements>>,
    motion: Option<Arc<MotionIntent>>,
    ties: Option<Box<Ties>>,
}

/// What few people have at any one time.
#[derive(Debug, PartialEq)]
pub struct Engagements {
    /// The points that it has been granted, each with the task that holds it.
    pub grants: Vec<(Option<TaskKey>, PlaceId, u16)>,
    /// The scenario point that it is on, and since when.
    pub seat: Option<(PlaceId, u16, Tick)>,
    /// What it will go back to and what interrupted that; and the point that is kept, and until when.
    pub suspended: Option<(Tag, Origin)>,
    pub kept: Option<(PlaceId, u16, Tick)>,
    pub berth: Option<Seat>,
}

static NONE: Engagements =
    Engagements { grants: Vec::new(), seat: None, suspended: None, kept: None, berth: None };

impl Profile {
    pub fn engagements(&self) -> &Engagements {
        self.doings.as_ref().and_then(|it| it.engagements.as_deref()).unwrap_or(&NONE)
    }

    pub fn wits(&self) -> Option<&Wits> {
        self.doings.as_ref()?.wits.as_deref()
    }

    pub fn ties(&self) -> Option<&Ties> {
        self.doings.as_ref()?.ties.as_deref()
    }

    pub fn tasks(&self) -> &[TaskProfile] {
        self.doings.as_ref().map_or(&[], |it| &it.tasks)
    }

    pub fn motion(&self) -> MotionIntent {
        super::motion::stated(
            self.doings.as_ref().and_then(|it| it.motion.as_deref()),
            self.revision,
        )
    }
}

#[derive(Debug, PartialEq)]
pub struct TaskProfile {
    pub open: OpenTask,
    pub phase: &'static str,
    /// As a JSON object.
    pub parameters: Option<Arc<str>>,
}

impl Npc {
    /// It is the same allocation for as long as the NPC has not changed.
    pub fn profile(&self) -> &Arc<Profile> {
        self.record.profile.get_or_init(|| {
            let record = &self.record;
            let describe = |(at, &open): (usize, &OpenTask)| {
                // Looking must change nothing, so a task that panics here is only shown as blank.
                let look =
                    || self.mind.stack.get(at).map(|task| (task.live().phase(), task.parameters()));
                let (phase, parameters) =
                    catch_unwind(AssertUnwindSafe(look)).ok().flatten().unwrap_or_default();
                TaskProfile { open, phase, parameters }
            };
            let holdings = || record.holdings.iter();
            let engagements = Engagements {
                grants: holdings()
                    .filter(|held| held.token.is_none())
                    .filter_map(|held| Some((held.task, held.place, held.grant?.slot)))
                    .collect(),
                seat: holdings()
                    .find_map(|held| Some((held.place, held.grant?.slot, held.seated?))),
                suspended: self.mind.suspended().map(|it| (it.task.tag(), it.by)),
                kept: record.kept_seat(),
                berth: record.berth(),
            };
            let doings = Doings {
                wits: record.wits.clone(),
                tasks: record.tasks.iter().enumerate().map(describe).collect(),
                engagements: (engagements != NONE).then(|| Box::new(engagements)),
                motion: record.motion.clone(),
                ties: record.ties.clone(),
            };
            Arc::new(Profile {
                identity: record.identity.clone(),
                living: record.living.clone(),
                vitals: record.vitals,
                revision: record.revision,
                doings: (doings != Doings::default()).then(|| Box::new(doings)),
            })
        })
    }
}
