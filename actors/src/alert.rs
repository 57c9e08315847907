//! The alert proxy: what the members of one alert know together, and the actor that passes it on.

use std::{collections::BTreeMap, sync::Arc};

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Tick,
    alert::{Dispatch, Membership, News, Summons, Voucher, Word},
    fault::{self, Fault},
    perception::{AlertTarget, Clue},
    time::Wake,
};
use townsfolk_world::World;

use crate::turn::Turn;

/// Briefings in one tick. A larger alert takes several ticks over a round.
const MOST_BRIEFED: usize = 256;
/// Those round whom one call goes out.
const MOST_CALLERS: usize = 4;
/// Ticks for which a clue that was on its way may still arrive.
const IN_THE_MAIL: u64 = 3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Alert {
    pub dossier: Dossier,
    mind: Mind,
}

/// The part that outlives a failure. Its supervisor files all news in it, whether or not the proxy
/// is running, and that runs no code which could fail.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dossier {
    clue: Clue,
    /// The share of the threat that is passed on.
    propagation: f32,
    pub members: BTreeMap<AgentId, Member>,
    /// Those who know less than it does are briefed, from this one on.
    round: Option<AgentId>,
    /// Whether that round cannot wait.
    is_urgent: bool,
    callers: Vec<(AgentId, Voucher)>,
    /// The greater threats that members have gone over to, each with their influence times its threat.
    rivals: BTreeMap<AlertTarget, (f32, Clue)>,
    /// When its target died, went or was pardoned.
    over: Option<Tick>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Member {
    influence: f32,
    /// The time of the newest position that it knows of, and of the newest act; absent if it knows nothing.
    knows: Option<[Tick; 2]>,
}

/// When it may next brief, and call.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Mind {
    next_round: Tick,
    next_call: Tick,
    /// Whether a member has gone over to another threat since it last weighed them.
    has_a_rival: bool,
}

const FIRST: AgentId = AgentId::from_bits(0);

impl Dossier {
    pub fn file(&mut self, news: &News, now: Tick, world: &World) {
        let before = self.clue;
        match *news {
            News::Join(from, Membership { influence, clue, voucher }) => {
                let knows = (clue.target == self.clue.target && self.over.is_none())
                    .then_some([clue.when, clue.since]);
                self.members.insert(from, Member { influence, knows });
                if let Some(voucher) = voucher.filter(|_| clue.target == self.clue.target) {
                    self.over.take_if(|over| clue.since > *over + IN_THE_MAIL);
                    self.clue.absorb(clue, world.clock.ticks(world.settings.awareness.fresh));
                    self.propagation = self.propagation.max(voucher.propagation);
                    self.note_caller(from, voucher);
                }
                if self.is_behind(&self.members[&from]) {
                    self.round = Some(FIRST);
                }
            }
            News::Leave(from, rival) => {
                let influence = self.members.remove(&from).map_or(0.0, |member| member.influence);
                if let Some(rival) = rival
                    .filter(|it| it.threat > self.clue.threat * world.settings.awareness.margin)
                {
                    let known = self.rivals.entry(rival.target).or_insert((0.0, rival));
                    *known = (known.0 + influence * rival.threat, rival);
                }
            }
            News::Refocus(clue) => {
                (self.clue, self.over, self.callers, self.rivals) =
                    (clue, None, Vec::new(), BTreeMap::new());
                self.tell_everyone();
            }
            News::Conclude => {
                self.over = Some(now);
                self.tell_everyone();
            }
        }
        if before.act != self.clue.act && before.threat < self.clue.threat {
            self.tell_everyone();
        } else if before != self.clue {
            self.round.get_or_insert(FIRST);
        }
    }

    fn tell_everyone(&mut self) {
        (self.round, self.is_urgent) = (Some(FIRST), true);
        self.members.values_mut().for_each(|member| member.knows = None);
    }

    fn note_caller(&mut self, agent: AgentId, voucher: Voucher) {
        self.callers.retain(|it| it.0 != agent);
        if voucher.is_calling {
            self.callers.insert(0, (agent, voucher));
            self.callers.truncate(MOST_CALLERS);
        }
    }

    fn is_behind(&self, member: &Member) -> bool {
        member.knows.is_none_or(|[when, since]| {
            self.over.is_none()
                && (when + IN_THE_MAIL < self.clue.when || since + IN_THE_MAIL < self.clue.since)
        })
    }

    /// The threat whose followers outweigh those who stay. Of equals, the later target wins.
    fn usurper(&self) -> Option<Clue> {
        let &(weight, rival) = self.rivals.values().max_by(|a, b| a.0.total_cmp(&b.0))?;
        (weight
            > self.members.values().map(|member| member.influence).sum::<f32>() * self.clue.threat)
            .then_some(rival)
    }
}

impl Alert {
    pub fn new(first: &Membership) -> Self {
        let (members, round, callers, rivals, over) = Default::default();
        let propagation = first.voucher.map_or(1.0, |it| it.propagation);
        Self {
            dossier: Dossier {
                clue: first.clue,
                propagation,
                members,
                round,
                is_urgent: false,
                callers,
                rivals,
                over,
            },
            mind: Mind::default(),
        }
    }

    fn brief(&mut self, from: AgentId, turn: &mut Turn) {
        let dossier = &mut self.dossier;
        let clue = Clue { threat: dossier.clue.threat * dossier.propagation, ..dossier.clue };
        let word = Arc::new(Word { clue, is_over: dossier.over.is_some() });
        let behind = dossier.members.range(from..).filter(|(_, member)| dossier.is_behind(member));
        let mut due: Vec<_> = behind.map(|(&id, _)| id).take(MOST_BRIEFED + 1).collect();
        dossier.round = due.split_off(due.len().min(MOST_BRIEFED)).pop();
        for member in due {
            dossier.members.entry(member).and_modify(|it| it.knows = Some([clue.when, clue.since]));
            turn.send(member, word.clone());
        }
        if dossier.round.is_none() {
            dossier.is_urgent = false;
            self.mind.next_round = turn.after(turn.stage.world.settings.alert.brief_every);
        }
    }

    /// Sets its timer for whatever is waiting.
    fn plan(&self, soonest: Tick, turn: &mut Turn) {
        let Dossier { round, callers, is_urgent, .. } = &self.dossier;
        let round = round.map(|_| if *is_urgent { turn.now } else { self.mind.next_round });
        let due = round
            .into_iter()
            .chain((!callers.is_empty()).then_some(self.mind.next_call))
            .chain(self.mind.has_a_rival.then_some(turn.now))
            .min();

        turn.more().wake = Some(due.unwrap_or(Tick::NEVER).max(soonest));
    }
}

impl Actor for Alert {
    type Context = Turn;

    fn started(&mut self, turn: &mut Turn) {
        self.plan(turn.now + 1, turn);
    }
}

impl Supervised for Alert {
    /// It cannot tell which of its last briefings went out.
    fn restarting(&mut self, _: &mut Turn) {
        self.mind = Mind::default();
        self.dossier.tell_everyone();
    }
}

impl Handler<News> for Alert {
    type Result = ();

    /// It has been filed already.
    fn handle(&mut self, news: News, turn: &mut Turn) {
        self.mind.has_a_rival |= matches!(news, News::Leave(_, Some(_)));
        // Timers come after mail, so it sees to all of a tick's news at once.
        self.plan(turn.now, turn);
    }
}

impl Handler<Wake> for Alert {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut Turn) {
        let stale = turn.stage.world.clock.ticks(turn.stage.world.settings.awareness.lose_after);
        self.dossier.rivals.retain(|_, (_, rival)| {
            turn.now.since(rival.when) <= stale && !turn.board.is_pardoned(rival)
        });
        if std::mem::take(&mut self.mind.has_a_rival)
            && let Some(rival) = self.dossier.usurper()
        {
            self.dossier.rivals.clear();
            turn.dispatch(Dispatch::Retarget(rival));
        }
        if let Some(from) = self
            .dossier
            .round
            .filter(|_| self.mind.next_round <= turn.now || self.dossier.is_urgent)
        {
            self.brief(from, turn);
        }
        if self.mind.next_call <= turn.now && !self.dossier.callers.is_empty() {
            let callers = self.dossier.callers.drain(..).map(|it| it.1).collect();
            self.mind.next_call = turn.after(turn.stage.world.settings.alert.call_every);
            self.dossier.over.is_none().then(|| {
                turn.dispatch(Dispatch::Call(Summons { clue: self.dossier.clue, callers }))
            });
        }
        turn.more().relocation = Some(self.dossier.clue.position);
        self.plan(turn.now + 1, turn);
    }
}

impl Handler<Fault> for Alert {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut Turn) {
        fault::inject();
    }
}
