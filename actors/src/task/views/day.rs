//! The view through which a task follows its person's routine, and changes its possessions.

use glam::Vec3;
use townsfolk_messages::{
    Tag,
    channel::TaskKey,
    order::TaskSpec,
    routine::{Appointment, TravelMode, Venue},
};

use crate::{
    npc::{
        CommandError, NpcRecord,
        systems::{possessions, routine},
    },
    task::ROUTINE,
    turn::TurnContext,
};

/// What a person's routine asks that person to do now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Duty {
    /// Where to do it.
    pub site: Site,
    /// The task to run there. `None` means whatever is usual at the site.
    pub task: Option<TaskSpec>,
}

/// Where a [`Duty`] is done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Site {
    /// Wherever the person already is.
    Anywhere,
    /// At about this position.
    Spot(Vec3),
    /// At the place with this name, which is to be claimed.
    Place(String),
    /// Inside the building with this name.
    Building(String),
    /// There is nowhere to go for now, because every fallback has failed.
    Nowhere,
}

/// The agent's routine and possessions. [`Signal::Rescheduled`](crate::task::Signal::Rescheduled)
/// says that there is a new duty.
pub struct Day<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Day<'_> {
    /// The present duty. It is `None` if the agent follows no routine, or if this task was itself
    /// started by the task `routine`.
    pub fn duty(&self) -> Option<Duty> {
        if self
            .record
            .tasks
            .iter()
            .any(|task| task.key < self.key && task.name == Tag::new(ROUTINE))
        {
            return None;
        }
        let world = &self.turn.static_data.world;
        let state = self.record.routine.as_ref()?;
        let Appointment { routine, block, activity, venue, fallback_level, .. } =
            state.appointment.as_ref()?;
        let blocks =
            world.settings.routine.get(routine).into_iter().flat_map(|routine| &routine.blocks);
        // The block's own settings do not apply to a fallback activity.
        let block = { blocks }.find(|it| *fallback_level == 0 && Some(&it.id) == block.as_ref());
        let block_task = block.and_then(|block| block.behaviour.clone());
        let activity_task = || world.settings.activity.get(activity)?.task.clone();
        let has_its_own_behaviour = |id| {
            let place = world.places.get(id);
            !place.path.is_empty()
                || world
                    .settings
                    .scenario
                    .get(&place.kind)
                    .and_then(|kind| kind.gathering)
                    .is_some_and(|rule| !rule.open)
        };
        let (site, task) = match *venue {
            Venue::Anywhere => (Site::Anywhere, block_task.or_else(activity_task)),
            Venue::Spot(spot) => (Site::Spot(spot), block_task.or_else(activity_task)),
            // The agent goes to the place without claiming it, if the block reserves nothing or the
            // place's own behaviour would displace the block's task.
            Venue::Place(id)
                if block.is_some_and(|block| !block.reserve)
                    || block_task.is_some() && has_its_own_behaviour(id) =>
            {
                let place = world.places.get(id);
                let kind = world.settings.scenario.get(&place.kind);
                let play = |cue| {
                    TaskSpec::named("play").with("cue", cue).with("seconds", place.stay.ends()[1])
                };
                (
                    Site::Spot(place.position),
                    block_task.or_else(|| kind?.task.clone().or(kind?.cue.as_ref().map(play))),
                )
            }
            Venue::Place(id) => (Site::Place(world.places.get(id).name.clone()), block_task),
            Venue::Building(ref name) => (Site::Building(name.to_string()), None),
            Venue::Nowhere => (Site::Nowhere, None),
        };
        Some(Duty { site, task })
    }

    /// How the agent would travel to `to`, by its habits and what the town offers.
    pub fn usual_mode(&self, to: Vec3) -> TravelMode {
        routine::usual_mode(self.record, to, self.turn)
    }

    /// Notes that the agent makes a part of its trip to the duty's site in this way.
    pub fn note_travel(&mut self, mode: TravelMode) {
        routine::note_travel(self.record, mode, self.turn);
    }

    /// Notes that the agent has reached the duty's site, and tells the game how it has travelled, if it has.
    pub fn note_arrival(&mut self) {
        routine::note_arrival(self.record, self.turn);
    }

    /// Gives up the duty's site for the next best one, or for a fallback if there is none.
    pub fn try_elsewhere(&mut self) {
        routine::try_next_venue(self.record, self.turn);
    }

    /// Searches again for a site for the same activity, from where the agent stands.
    pub fn look_again(&mut self) {
        routine::search_from_here(self.record, self.turn);
    }

    /// The name of the agent's home.
    pub fn home(&self) -> Option<&str> {
        self.record.routine.as_ref()?.current_home().map(|name| &**name)
    }

    /// The name of the agent's workplace.
    pub fn work(&self) -> Option<&str> {
        self.record.routine.as_ref()?.current_work().map(|name| &**name)
    }

    /// The name of the building that the agent is in.
    pub fn inside(&self) -> Option<&str> {
        self.record.routine.as_ref()?.inside.as_deref()
    }

    /// Whether there is such a building, and no lock or rule keeps the agent out of its door.
    pub fn may_enter(&self, building: &str) -> bool {
        let building = self.turn.static_data.world.buildings.named(building);
        building.is_some_and(|it| self.record.situation(self.turn).may_enter(it.door))
    }

    /// Makes the agent count as inside a building until it next moves. Its body stays where it is,
    /// which should be at the door.
    pub fn go_inside(&mut self, building: &str) {
        let name = self.turn.static_data.world.buildings.named(building).map(|it| it.name.clone());
        self.record.edit_routine(self.turn).inside = name;
    }

    /// Gives the agent `count` of an item, or takes some away if `count` is negative. Returns how
    /// many the agent then has.
    ///
    /// # Errors
    /// The error is `too_few` or `too_many`, and nothing has then changed.
    pub fn gain(&mut self, item: &str, count: i32) -> Result<u32, &'static str> {
        possessions::add_or_remove(self.record, &item.into(), count, self.turn)
            .map_err(CommandError::name)
    }
}
