//! The view through which a task finds other people and sends them messages.

use townsfolk_content::tag_is_within;
use townsfolk_messages::{
    AgentId,
    channel::Origin,
    contact::{Invite, Locate, Observe},
    ecology::Activate,
    mail::Mail,
    order::TaskSpec,
};

use crate::turn::TurnContext;

/// Other people. Every message that is sent through this view counts against `mail.notes_per_tick`.
pub struct Others<'a>(pub(in crate::task) &'a mut TurnContext);

impl Others<'_> {
    /// The agent with this name or id, unless it has been despawned.
    pub fn find(&self, name: &str) -> Option<AgentId> {
        let named = self.0.blackboard.agent_named(name);
        named
            .or_else(|| name.parse().ok())
            .filter(|&id| self.0.directory().holding_region(id).is_some())
    }

    /// Every player, in the order in which they were spawned.
    pub fn players(&self) -> &[AgentId] {
        &self.0.blackboard.players
    }

    /// The nearest other person within `radius` metres whose archetype has this tag, or a tag
    /// within it. Only the agent's own region is searched.
    pub fn nearest(&self, tag: &str, radius: f32) -> Option<AgentId> {
        let turn = &*self.0;
        let world = &self.0.static_data.world;
        let has_tag = |id| {
            let archetype = world
                .settings
                .archetype
                .get(turn.directory().budget_group(id)?.archetype.as_ref()?)?;
            Some(archetype.tags.iter().any(|own| tag_is_within(own, tag)))
        };
        let near = turn.bodies.nearest(turn.position(), radius, usize::MAX, turn.now, world);
        near.into_iter().find(|&id| id != turn.agent && has_tag(id) == Some(true))
    }

    /// Asks a place to call the people around it to a gathering, unless it already has one.
    pub fn convene(&mut self, place: &str) {
        if let Some(place) = self.0.static_data.world.places.named(place) {
            self.send_limited(self.0.directory().owner(place), Activate { may_spawn: false });
        }
    }

    /// Asks where someone is. [`Signal::Located`](crate::task::Signal::Located) follows in two
    /// ticks.
    pub fn locate(&mut self, who: AgentId) {
        self.send_limited(who, Locate);
    }

    /// Asks what someone is doing. [`Signal::Observed`](crate::task::Signal::Observed) follows in two ticks.
    /// If that person is out walking and is calm, it also stands for `wait` seconds, and at most for 10.
    pub fn observe(&mut self, who: AgentId, wait: f32) {
        self.send_limited(who, Observe { wait: if wait > 0.0 { wait.min(10.0) } else { 0.0 } });
    }

    /// Asks someone to run a task. That person accepts, unless it is a player or is busy with an
    /// order, a mission, a response or another invitation. A physical task is accepted only by
    /// someone who is down.
    pub fn invite(&mut self, who: AgentId, task: TaskSpec) {
        match self.0.static_data.check_task(&task) {
            Ok(()) => {
                _ = self.send_limited(who, Invite { task: task.into(), origin: Origin::Invitation })
            }
            Err(problem) => self.0.report_fault(problem),
        }
    }

    /// Sends mail if the agent has any of its allowance left. Otherwise it counts the mail as
    /// dropped, and returns false.
    #[inline]
    pub(in crate::task) fn send_limited(&mut self, to: AgentId, mail: impl Into<Mail>) -> bool {
        if self.0.notes_left == 0 {
            self.0.effects_mut().notes_dropped += 1;
            return false;
        }
        self.0.notes_left -= 1;
        self.0.send(to, mail);
        true
    }
}
