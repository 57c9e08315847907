//! From events to tasks: whether an interrupt gets a response, and when.

use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    Cause, PlaceId, Tag, Tick,
    channel::{self, Channel, Origin, Rank, TaskKey, Verdict},
    event::What,
    impact::Impact,
    interrupt::Interrupt,
    order::{Exit, Outcome},
};

use super::{Npc, continuity::Suspended};
use crate::{
    stage::Row,
    task::{Signal, TaskBox},
    turn::Turn,
};

/// Candidates that wait. Beyond it the least urgent gives way.
const MAX_CANDIDATES: usize = 8;

/// Present only while something is on a person's mind.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Attention {
    /// At most one for each channel.
    pub concerns: Vec<Concern>,
    candidates: Vec<Candidate>,
    /// Rows of the response table, and when each may begin again.
    cooling: Vec<(Tag, Tick)>,
    pub(super) suspended: Option<Suspended>,
    /// Until when it awaits the word of a place that it has volunteered for.
    pub(super) promised: Tick,
    /// When it last set off to tell of a crime.
    pub(super) reported: Tick,
    /// The blow that the present turn is about.
    #[serde(skip)]
    pub impact: Option<Impact>,
}

/// What a channel's tasks are responding to.
#[derive(Serialize, Deserialize)]
pub(crate) struct Concern {
    pub channel: Channel,
    /// Absent if a task has set it, and not the response table.
    pub row: Option<Tag>,
    pub interrupt: Interrupt,
    /// The place that it startled the person off.
    pub left: Option<PlaceId>,
}

#[derive(Serialize, Deserialize)]
struct Candidate {
    row: Tag,
    interrupt: Interrupt,
    until: Tick,
    cause: Cause,
}

impl Attention {
    pub(super) fn is_idle(&self, now: Tick) -> bool {
        let is_cool = self.cooling.iter().all(|&(_, until)| until <= now);
        is_cool
            && self.promised <= now
            && self.concerns.is_empty()
            && self.candidates.is_empty()
            && self.suspended.is_none()
            && self.impact.is_none()
    }

    pub(super) fn drop_candidates(&mut self) {
        self.candidates.clear();
    }

    /// Notes that a channel's response is over.
    pub(super) fn conclude(&mut self, channel: Channel, turn: &Turn) {
        self.cooling.retain(|&(_, until)| until > turn.now);
        for tag in self
            .concerns
            .extract_if(.., |concern| concern.channel == channel)
            .filter_map(|concern| concern.row)
        {
            let cooldown = turn.stage.row(tag).response.cooldown;
            self.cooling.extend((cooldown > 0.0).then(|| (tag, turn.after(cooldown))));
        }
    }

    /// Has the primary response wait for its turn again, since something has overridden it.
    pub(super) fn postpone(&mut self, cause: Cause, turn: &Turn) {
        let concern =
            self.concerns.extract_if(.., |concern| concern.channel == Channel::Primary).next();
        if let Some(Concern { row: Some(row), interrupt, .. }) = concern {
            self.queue(turn.stage.row(row), interrupt, cause, turn);
        }
    }

    /// Of two for one row, the newer stays. Returns whether the row waits at all.
    fn queue(&mut self, row: &Row, interrupt: Interrupt, cause: Cause, turn: &Turn) -> bool {
        self.candidates.retain(|other| other.row != row.tag && other.until > turn.now);
        if row.response.waits > 0.0 {
            let is_above = |other: &Candidate| {
                turn.stage.row(other.row).response.priority >= row.response.priority
            };
            let at = self.candidates.partition_point(is_above);
            self.candidates.insert(
                at,
                Candidate { row: row.tag, interrupt, until: turn.after(row.response.waits), cause },
            );
            self.candidates.truncate(MAX_CANDIDATES);
        }
        row.response.waits > 0.0
    }

    fn suppresses(&self, row: &Row, stimulus: Tag, turn: &Turn) -> bool {
        let running = self.concerns.iter().filter_map(|concern| Some(turn.stage.row(concern.row?)));
        running
            .flat_map(|running| &running.suppresses)
            .any(|&tag| turn.stage.world.tags.is_within(stimulus, tag))
            || self.cooling.iter().any(|&(tag, until)| tag == row.tag && until > turn.now)
    }
}

fn rank_of(row: &Row) -> Rank {
    channel::rank(Origin::Response, row.response.priority)
}

impl Npc {
    /// The row that applies to this person.
    fn row_for(&self, stimulus: Tag, turn: &Turn) -> Option<Tag> {
        let ignored = &turn.stage.natures.of(self.record.identity.as_deref()).ignores;
        let is_deaf = self.record.is_player()
            || self.record.vitals.is_dead()
            || ignored.iter().any(|&tag| turn.stage.world.tags.is_within(stimulus, tag));
        turn.stage.response(stimulus, &turn.situation(&self.record)).filter(|_| !is_deaf)
    }

    /// Returns whether it has a row.
    pub(super) fn consider(&mut self, interrupt: Interrupt, turn: &mut Turn) -> bool {
        let weighed = self.weigh(interrupt, turn);
        if let Some(Some(verdict)) = weighed {
            turn.tell_host(What::Adjudicated { stimulus: interrupt.kind, verdict });
        }
        weighed.is_some()
    }

    /// The same, without a word to the host. It returns what became of it, if it has a row.
    pub(super) fn weigh(
        &mut self,
        interrupt: Interrupt,
        turn: &mut Turn,
    ) -> Option<Option<Verdict>> {
        let (tag, stage) = (self.row_for(interrupt.kind, turn)?, turn.stage.clone());
        Some(self.adjudicate(stage.row(tag), interrupt, turn))
    }

    /// The response to an interrupt, for a primary channel that is free.
    pub(super) fn take_up(
        &mut self,
        interrupt: Interrupt,
        turn: &mut Turn,
    ) -> Option<(TaskBox, Rank)> {
        let stage = turn.stage.clone();
        let row = stage.row(self.row_for(interrupt.kind, turn)?);
        let is_barred = row.response.channel != Channel::Primary
            || self
                .mind
                .attention
                .as_ref()
                .is_some_and(|it| it.suppresses(row, interrupt.kind, turn));
        let task = row
            .response
            .task
            .as_ref()
            .filter(|_| !is_barred && turn.random.chance(row.response.chance))?;
        self.mind.attention().concerns.push(Concern {
            channel: Channel::Primary,
            row: Some(row.tag),
            interrupt,
            left: None,
        });
        Some((stage.build(task), rank_of(row)))
    }

    /// Returns why no task has heard of it, if none has.
    fn adjudicate(&mut self, row: &Row, interrupt: Interrupt, turn: &mut Turn) -> Option<Verdict> {
        let (channel, rank) = (row.response.channel, rank_of(row));
        let Some(task) = &row.response.task else { return Some(Verdict::Declined) };
        if !self.record.may_respond_to(interrupt.kind, turn) {
            return Some(Verdict::Suppressed);
        } else if self.provoke(row, interrupt, turn) {
            return None;
        } else if self
            .mind
            .attention
            .as_ref()
            .is_some_and(|it| it.suppresses(row, interrupt.kind, turn))
        {
            return Some(Verdict::Suppressed);
        } else if row.response.chance < 1.0 && !turn.random.chance(row.response.chance) {
            return Some(Verdict::Declined);
        }
        let is_outranked = self.record.rank(channel) >= Some(rank)
            || self.record.rank(Channel::Primary) > Some(rank);
        if is_outranked || self.record.is_incapacitated() {
            let is_queued = self.mind.attention().queue(row, interrupt, turn.cause, turn);
            return Some(if is_queued { Verdict::Queued } else { Verdict::Suppressed });
        }
        let left = match channel {
            Channel::Primary => self.displace(rank, "stimulus", turn),
            _ => {
                self.end_channel(channel, &Exit::new(Outcome::Interrupted, "stimulus"), turn);
                None
            }
        };
        self.mind.attention().concerns.push(Concern {
            channel,
            row: Some(row.tag),
            interrupt,
            left,
        });
        self.begin(channel, turn.stage.build(task), rank.into(), turn);
        None
    }

    /// Tells a running response of the same task that it has been set off again.
    fn provoke(&mut self, row: &Row, interrupt: Interrupt, turn: &mut Turn) -> bool {
        let channel = row.response.channel;
        let is_same = |concern: &&mut Concern| {
            concern.channel == channel
                && concern
                    .row
                    .is_some_and(|other| turn.stage.row(other).response.task == row.response.task)
        };
        let concern = self.mind.attention.iter_mut().flat_map(|it| &mut it.concerns).find(is_same);
        let Some(concern) = concern else { return false };
        concern.interrupt = interrupt;
        if self.record.rank(channel) < Some(rank_of(row)) {
            concern.row = Some(row.tag);
            let tasks = self
                .record
                .edit(turn)
                .tasks
                .iter_mut()
                .filter(|task| task.key.channel() == channel);
            tasks.for_each(|task| task.warrant.rank = rank_of(row));
        }
        self.mind
            .task_mut(TaskKey::root(channel))
            .into_iter()
            .for_each(|root| root.running_mut().cause = turn.cause);
        self.offer(Some(channel), || Signal::Provoked, turn);
        true
    }

    /// The most urgent response that still waits for a channel that has come free.
    pub(super) fn next_response(
        &mut self,
        channel: Channel,
        turn: &mut Turn,
    ) -> Option<(TaskBox, Rank)> {
        let (attention, stage) = (self.mind.attention.as_mut()?, turn.stage.clone());
        attention.candidates.retain(|it| {
            it.until > turn.now && self.record.may_respond_to(it.interrupt.kind, turn)
        });
        let at = attention
            .candidates
            .iter()
            .position(|it| stage.row(it.row).response.channel == channel)?;
        let Candidate { row, interrupt, cause, .. } = attention.candidates.remove(at);
        attention.concerns.push(Concern { channel, row: Some(row), interrupt, left: None });
        turn.cause = cause;
        Some((stage.build(stage.row(row).response.task.as_ref()?), rank_of(stage.row(row))))
    }
}
