//! The part of a record that perception writes: awareness, the memory of crimes, and concealment.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use townsfolk_content::{Crime, Settings, Wish};
use townsfolk_messages::{
    Tag, Tick,
    alert::{Dispatch, Membership, Voucher},
    channel::TaskKey,
    combat::CombatMode,
    event::What,
    motion::Posture,
    perception::{
        AlertTarget, Alertness, Clue, Concealment, Deed, Party, Percept, Recollection, Sense,
    },
};

use crate::{board::Situation, npc::Record, perception::faction_tag, turn::Turn};

/// Seconds between the steps in which awareness decays.
const DECAY_STEP: f32 = 0.5;

/// Absent from most records. Unlike awareness, the rest outlasts a failure and an unload.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wits {
    pub awareness: Option<Awareness>,
    pub recollections: Vec<Recollection>,
    pub concealment: Concealment,
    /// Whether anyone may have reason to look for this person.
    pub is_noticed: bool,
    /// The weapons and rules that it must not use yet.
    pub(crate) cooling: Vec<(Tag, Tick)>,
}

/// The one threat that a person minds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Awareness {
    pub value: f32,
    pub level: Alertness,
    pub clue: Clue,
    /// When it last saw the target for itself, and was last hurt.
    pub seen: Option<Tick>,
    pub(crate) hurt: Option<Tick>,
    /// When it next decays.
    pub(super) alarm: Tick,
    /// The alert that it is a member of, and when it last told that anything.
    pub joined: Option<AlertTarget>,
    reported: Tick,
    /// The task that has picked the target, which stays so until that ends.
    pub marked_by: Option<TaskKey>,
    /// What it last wanted to do about it, and when it last began to of its own accord.
    pub(super) wish: Option<(Wish, Tick)>,
    /// How it fights, and for which task.
    pub stance: Option<(TaskKey, CombatMode, Option<String>)>,
}

impl Awareness {
    fn new(clue: Clue) -> Self {
        let (value, level, seen, hurt, alarm, joined, reported, marked_by, wish, stance) =
            Default::default();
        Self { value, level, clue, seen, hurt, alarm, joined, reported, marked_by, wish, stance }
    }

    pub(crate) fn is_lost(&self, turn: &Turn) -> bool {
        let world = &turn.stage.world;
        turn.now.since(self.clue.when) > world.clock.ticks(world.settings.awareness.lose_after)
    }

    fn gives_way_to(&self, new: &Clue, turn: &Turn) -> bool {
        let least = match self.is_lost(turn) || !self.clue.is_identified {
            true => self.clue.threat.min(self.value),
            false => self.clue.threat * turn.stage.world.settings.awareness.margin,
        };
        self.marked_by.is_none() && new.threat >= least
    }

    /// What a percept brings its value to, and the most that it could.
    fn raised(&self, percept: &Percept, settings: &Settings) -> [f32; 2] {
        let (rules, threat) = (&settings.awareness, percept.clue.threat);
        let most = match percept.sense {
            Sense::Hearing => rules.hearing,
            _ if !percept.clue.is_identified => threat.min(rules.hearing),
            _ if percept.is_obscured => threat.min(rules.obscured),
            _ => threat.min(1.0),
        };
        let gain = match percept.sense {
            Sense::Presence => {
                rules.notice
                    * percept.clarity
                    * settings.senses.interval.max(1.0 / settings.time.ticks_per_second as f32)
            }
            Sense::Hearing => threat,
            Sense::Deed | Sense::Pain | Sense::Hearsay => 1.0,
        };
        [self.value.max((self.value + gain).min(most)), most]
    }
}

impl Record {
    pub fn awareness(&self) -> Option<&Awareness> {
        self.wits.as_ref()?.awareness.as_ref()
    }

    pub(crate) fn edit_wits(&mut self, turn: &mut Turn) -> &mut Wits {
        Arc::make_mut(self.edit(turn).wits.get_or_insert_default())
    }

    pub(crate) fn edit_awareness(&mut self, turn: &mut Turn) -> Option<&mut Awareness> {
        self.awareness()?;
        self.edit_wits(turn).awareness.as_mut()
    }

    pub fn concealment(&self) -> Concealment {
        let mut hiding = self.wits.as_ref().map(|it| it.concealment).unwrap_or_default();
        hiding.is_crouched |= matches!(self.motion().posture, Posture::Crouched | Posture::Lying);
        hiding
    }

    /// The crimes that it has not forgotten, and that have not been answered for.
    pub fn recollections<'a>(
        &'a self,
        situation: &'a Situation,
    ) -> impl Iterator<Item = &'a Recollection> {
        self.wits.iter().flat_map(|it| &it.recollections).filter(|it| situation.recalls(it))
    }

    /// Returns whether it is about the threat that the person minds now.
    pub(crate) fn perceive(&mut self, percept: &Percept, turn: &mut Turn) -> bool {
        let (clue, stage) = (percept.clue, turn.stage.clone());
        if clue.threat <= 0.0 || self.vitals.is_dead() || turn.board.is_pardoned(&clue) {
            return false;
        } else if percept.is_a_crime {
            self.remember(percept, turn);
        }
        if self
            .awareness()
            .is_some_and(|it| it.clue.target != clue.target && !it.gives_way_to(&clue, turn))
        {
            return false;
        }
        let (world, now) = (&stage.world, turn.now);
        let (rules, own) = (
            &world.settings.awareness,
            self.edit_wits(turn).awareness.get_or_insert_with(|| Awareness::new(clue)),
        );
        let before = own.clue;
        if own.clue.target == clue.target {
            own.clue.absorb(clue, world.clock.ticks(rules.fresh));
        } else {
            (own.clue, own.seen) = (clue, None);
        }
        let [value, most] = own.raised(percept, &world.settings);
        // What could not have raised it so far does not hold it there either.
        if most >= value.min(rules.alert) || percept.sense == Sense::Hearing {
            own.alarm = own.alarm.max(turn.after(rules.hold));
        }
        // What it felt about a worse threat is not taken out on a lesser.
        own.value = if own.clue.threat < before.threat { value.min(most) } else { value };
        own.seen =
            own.seen.max(matches!(percept.sense, Sense::Presence | Sense::Deed).then_some(now));
        own.hurt = own.hurt.max((percept.sense == Sense::Pain).then_some(now));
        let is_due = clue.threat > before.threat
            || now.since(own.reported) >= world.clock.ticks(world.settings.alert.brief_every);
        self.take_stock(Some(percept.sense).filter(|&it| it != Sense::Hearsay), is_due, turn);
        true
    }

    /// Makes a clue its one threat, which it keeps to itself, for as long as a task runs.
    pub(crate) fn mark(&mut self, clue: Clue, task: TaskKey, turn: &mut Turn) {
        self.stand_down(turn);
        let alarm = turn.after(turn.stage.world.settings.awareness.hold);
        self.edit_wits(turn).awareness =
            Some(Awareness { value: 1.0, alarm, marked_by: Some(task), ..Awareness::new(clue) });
        self.take_stock(None, false, turn);
    }

    /// Brings its level and its membership into line with its value and its target.
    fn take_stock(&mut self, first_hand: Option<Sense>, is_due: bool, turn: &mut Turn) {
        let (stage, identity) = (turn.stage.clone(), self.identity.clone());
        let (settings, nature) = (&stage.world.settings, stage.natures.of(identity.as_deref()));
        let Some(own) = self.edit_awareness(turn) else { return };
        let thresholds = [
            (settings.awareness.alert, Alertness::Alert),
            (settings.awareness.suspicious, Alertness::Suspicious),
            (settings.awareness.curious, Alertness::Curious),
        ];
        let level = thresholds
            .into_iter()
            .find(|it| own.value >= it.0)
            .map_or(Alertness::Neutral, |it| it.1);
        let (before, clue) = (std::mem::replace(&mut own.level, level), own.clue);
        let joined =
            (level >= settings.alert.join_at && own.value > 0.0 && own.marked_by.is_none())
                .then_some(clue.target);
        let has_moved = std::mem::replace(&mut own.joined, joined) != joined;
        if joined.is_some() && (has_moved || first_hand.is_some() && (is_due || level > before)) {
            own.reported = turn.now;
            let voucher = first_hand.map(|sense| Voucher {
                position: turn.position(),
                faction: faction_tag(identity.as_deref()),
                propagation: nature.broadcast.propagation,
                is_calling: level == Alertness::Alert && sense != Sense::Hearing,
            });
            // It cannot make others surer than it is itself.
            let clue = Clue {
                threat: if level == Alertness::Alert {
                    clue.threat
                } else {
                    clue.threat.min(own.value)
                },
                ..clue
            };
            turn.dispatch(Dispatch::Join(Membership {
                influence: nature.perception.influence,
                clue,
                voucher,
            }));
        } else if has_moved {
            turn.dispatch(Dispatch::Leave);
        }
        if level != before {
            turn.tell_host(What::Awareness { level, target: clue.target });
        }
        if level > before {
            self.say(level.name(), turn);
        }
    }

    /// Offers a voice line about its target.
    pub(crate) fn say(&self, line: &str, turn: &mut Turn) {
        let identity = self.identity.as_deref();
        if let Some(own) = self.awareness() {
            let (group, influence) = (
                (own.clue.target, faction_tag(identity)),
                turn.stage.natures.of(identity).perception.influence,
            );
            turn.dispatch(Dispatch::Say { line: line.into(), group, level: own.level, influence });
        }
    }

    /// Has its proxy hear its own clue again, after a briefing about a target that it will not follow.
    pub(super) fn insist(&mut self, turn: &mut Turn) {
        if self.edit_awareness(turn).and_then(|own| own.joined.take()).is_some() {
            self.take_stock(None, true, turn);
        }
    }

    pub(super) fn decay(&mut self, turn: &mut Turn) {
        let (step, next) =
            (turn.stage.world.settings.awareness.decay * DECAY_STEP, turn.after(DECAY_STEP));
        match self.edit_awareness(turn) {
            Some(own) if own.value > step => (own.value, own.alarm) = (own.value - step, next),
            _ => return self.stand_down(turn),
        }
        self.take_stock(None, false, turn);
    }

    pub(crate) fn stand_down(&mut self, turn: &mut Turn) {
        let Some(own) = self.edit_awareness(turn) else { return };
        own.value = 0.0;
        self.take_stock(None, false, turn);
        self.edit_wits(turn).awareness = None;
    }

    pub(crate) fn hold_awareness(&mut self, until: Tick, turn: &mut Turn) {
        if self.awareness().is_some_and(|own| own.alarm < until) {
            self.edit_awareness(turn).into_iter().for_each(|own| own.alarm = until);
        }
    }

    /// Lets go of what a task has set.
    pub(super) fn forget_task(&mut self, key: TaskKey, turn: &mut Turn) {
        match self.awareness() {
            Some(own) if own.marked_by == Some(key) => self.stand_down(turn),
            Some(Awareness { stance: Some((task, ..)), .. }) if *task == key => {
                self.edit_awareness(turn).into_iter().for_each(|own| own.stance = None)
            }
            _ => {}
        }
    }

    fn remember(
        &mut self,
        &Percept { clue, sense, clarity, is_obscured, .. }: &Percept,
        turn: &mut Turn,
    ) {
        let (situation, Some(culprit)) = (turn.circumstances(), clue.target.agent()) else {
            return;
        };
        let doubt = situation.world.settings.crime.doubt;
        let certainty = match sense {
            Sense::Hearsay => doubt,
            _ => (doubt + (1.0 - doubt) * clarity) * if is_obscured { doubt } else { 1.0 },
        };
        let is_the_same =
            |it: &Recollection| (it.clue.target, it.clue.act) == (clue.target, clue.act);
        let known = self.recollections(&situation).find(|it| is_the_same(it)).copied();
        if known.is_some() && matches!(sense, Sense::Presence | Sense::Hearsay) {
            return;
        }
        let mut kept: Vec<_> =
            self.recollections(&situation).filter(|it| !is_the_same(it)).copied().collect();
        let is_told = sense == Sense::Hearsay || known.is_some_and(|it| it.is_told);
        kept.insert(
            0,
            Recollection {
                clue,
                certainty: known.map_or(certainty, |it| it.certainty.max(certainty)),
                time: situation.time,
                is_told,
            },
        );
        kept.sort_by(|a, b| b.clue.threat.total_cmp(&a.clue.threat));
        kept.truncate(situation.world.settings.crime.memories);
        self.edit_wits(turn).recollections = kept;
        if sense == Sense::Hearsay {
            return;
        }
        turn.tell_host(What::Witnessed { culprit, act: clue.act, certainty });
        let natures = &turn.stage.natures;
        let row = &natures.of(self.identity.as_deref()).perception;
        if row.reports || row.keeps_order {
            let is_grave = natures.crime(clue.act) == Crime::Grave;
            turn.dispatch(Dispatch::Crime { culprit, scene: clue.position, is_grave });
        }
    }

    /// Does something for others to notice.
    pub(crate) fn commit_deed(&mut self, act: Tag, victim: Option<Party>, turn: &mut Turn) {
        self.edit_wits(turn).is_noticed = true;
        let identity = self.identity.as_deref();
        let (doer, is_lawful) = (
            Party { agent: turn.agent, faction: faction_tag(identity) },
            turn.stage.natures.of(identity).perception.keeps_order,
        );
        let position = turn.pose().position_at(turn.now, turn.stage.world.clock.step());
        turn.tell_host(What::Acted { act, victim: victim.map(|it| it.agent) });
        turn.dispatch(Dispatch::Deed(Deed {
            doer,
            victim,
            act,
            position,
            concealment: self.concealment(),
            is_lawful,
            cause: turn.cause,
        }));
    }
}
