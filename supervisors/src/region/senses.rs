//! A region's sense phase: what its people see, hear and are told, in one batch and within a budget.

use std::{cmp::Reverse, sync::Arc};

use super::turns::Turns;
use glam::Vec3;
use townsfolk_actors::perception::{Candidate, Onlooker};
use townsfolk_messages::{
    AgentId, Cause, Random,
    alert::Summons,
    cause::initiative,
    id::HOST,
    interrupt::Stimulus,
    mail::Envelope,
    perception::{Deed, Glimpse, Percept},
    request::QuestionKind,
};
use townsfolk_world::{
    World,
    bodies::Bodies,
    sense::{Sound, hear_strongest},
    tier::Tier,
};

use crate::{
    desk::Round,
    region::{Life, Report, roster::Roster, watchlist::Watchlist},
};

/// Deeds that one region attends to in a tick, the greatest threats first; and as many calls.
const MOST_DEEDS: usize = 64;

/// What the city has passed on for this tick.
#[derive(Default)]
pub struct Happenings {
    pub stimuli: Vec<Stimulus>,
    pub deeds: Vec<Arc<Deed>>,
    pub calls: Vec<(Arc<Summons>, Cause)>,
}

struct Sensing<'a> {
    round: &'a Round,
    roster: &'a Roster,
    bodies: &'a Bodies,
    watchlist: &'a Watchlist,
    report: &'a mut Report,
    mail: Vec<Envelope>,
}

pub fn sense(
    Happenings { stimuli, mut deeds, calls }: Happenings,
    roster: &Roster,
    turns: &mut Turns,
) {
    let (round, natures) = (turns.round, &turns.round.stage.natures);
    let mut sensing = Sensing {
        round,
        roster,
        bodies: &turns.turn.bodies,
        watchlist: turns.watchlist,
        report: turns.report,
        mail: Vec::new(),
    };
    sensing.listen(stimuli);
    deeds.sort_by_key(|deed| Reverse(natures.action(deed.act).map(|it| it.threat.to_bits())));
    deeds.iter().take(MOST_DEEDS).for_each(|deed| sensing.notice(deed));
    calls.iter().take(MOST_DEEDS).for_each(|(summons, cause)| sensing.summon(summons, *cause));
    if round.has_figures {
        sensing.look();
    }
    sensing.mail.into_iter().for_each(|envelope| turns.send(envelope));
}

impl<'a> Sensing<'a> {
    fn world(&self) -> &'a World {
        &self.round.stage.world
    }

    fn onlooker(&self, id: AgentId) -> Option<Onlooker<'a>> {
        let record =
            &self.roster.get(id).filter(|it| it.life == Life::Running)?.agent.npc()?.record;
        Onlooker::new(
            id,
            record,
            self.bodies.pose(id)?,
            (&self.round.stage, &self.round.board, self.round.now),
        )
    }

    /// Everyone who is loaded and in no building, with its tier and its position.
    fn outdoors(&self) -> impl Iterator<Item = (AgentId, Tier, Vec3)> + use<'a> {
        let (now, step) = (self.round.now, self.world().clock.step());
        self.bodies.outdoors().map(move |(id, pose)| (id, pose.tier, pose.position_at(now, step)))
    }

    fn tell(&mut self, to: AgentId, percept: Percept, cause: Cause) {
        self.mail.push(Envelope { to, from: HOST, cause, mail: Arc::new(percept).into() });
    }

    /// Whether a line is clear. If that is for the host to say, it is asked, and for now it is not.
    fn test(
        &mut self,
        looker: AgentId,
        &Candidate { percept, line }: &Candidate,
        cause: Cause,
    ) -> bool {
        self.report.totals.sight_lines += 1;
        let is_served = self.round.board.served.contains(&QuestionKind::SightLines);
        self.report.glimpses.extend(is_served.then(|| Glimpse {
            looker,
            line,
            percept: Arc::new(percept),
            cause,
        }));
        !is_served && self.world().is_line_clear(line, &self.round.board.doors)
    }

    fn listen(&mut self, stimuli: Vec<Stimulus>) {
        let (world, mut heard) = (self.world(), Vec::new());
        let sounds: Vec<_> =
            stimuli.into_iter().map(|it| Sound::new(it, world, &self.round.board.doors)).collect();
        for (to, _, listener) in self.outdoors().take_while(|_| !sounds.is_empty()) {
            let dropped =
                hear_strongest(&sounds, listener, world, world.settings.mail.capacity, &mut heard);
            self.report.totals.sent += dropped;
            self.report.totals.dropped += dropped;
            self.mail.extend(heard.drain(..).map(|(index, interrupt)| Envelope {
                to,
                from: HOST,
                cause: sounds[index].stimulus.cause,
                mail: interrupt.into(),
            }));
        }
    }

    /// Each person gets one percept of a deed: felt, or else seen, or else heard.
    fn notice(&mut self, deed: &Deed) {
        let (world, natures) = (self.world(), &self.round.stage.natures);
        let sound =
            natures.sound_of(deed, world).map(|it| Sound::new(it, world, &self.round.board.doors));
        let (reach, victim) = (natures.reach_of(deed, world), deed.victim.map(|it| it.agent));
        let around = self.outdoors().filter(|&(id, _, spot)| {
            id != deed.doer.agent && (spot.distance(deed.position) <= reach || Some(id) == victim)
        });
        let mut around: Vec<_> = around.collect();
        around.sort_unstable_by_key(|&(id, _, spot)| (spot.distance(deed.position).to_bits(), id));
        let mut lines = world.settings.senses.witnesses;
        for (id, tier, spot) in around {
            let Some(onlooker) = self.onlooker(id) else { continue };
            let interrupt = sound.as_ref().and_then(|sound| sound.hear(spot, world));
            let noticed = onlooker.feel(deed).or_else(|| {
                let seen = (lines > 0 && (tier == Tier::Near || self.watchlist.is_aware(id)))
                    .then(|| onlooker.witness(deed))??;
                lines -= 1;
                self.test(id, &seen, deed.cause).then_some(seen.percept)
            });
            let percept = noticed
                .map(|it| Percept { interrupt, ..it })
                .or_else(|| Some(onlooker.hear(interrupt?, Some(deed.doer))));
            percept.into_iter().for_each(|percept| self.tell(id, percept, deed.cause));
        }
    }

    fn summon(&mut self, summons: &Summons, cause: Cause) {
        let radius = self.world().settings.alert.call_radius;
        for (id, ..) in self.outdoors().filter(|it| {
            summons.callers.iter().any(|caller| caller.position.distance(it.2) <= radius)
        }) {
            if let Some(percept) = self.onlooker(id).and_then(|it| it.answer(summons)) {
                self.tell(id, percept, cause);
            }
        }
    }

    /// Those whose turn it is take a look: the near, and whoever minds something.
    fn look(&mut self) {
        let (world, now) = (self.world(), self.round.now);
        let (rules, period) = (
            &world.settings.senses,
            world.clock.ticks(world.settings.senses.interval).clamp(1, 256),
        );
        let [first, end] = [0, 1].map(|next| (now.0 % period + next) * 256 / period);
        let beats = first as u8..=(end - 1) as u8;
        let is_not_near =
            |id: &AgentId| self.bodies.pose(*id).is_some_and(|pose| pose.tier != Tier::Near);
        let mut lookers: Vec<_> = self
            .bodies
            .near_on(beats.clone())
            .chain(self.watchlist.aware_on(beats).filter(is_not_near))
            .collect();
        // From another one on each time, lest the budget always leave out the same.
        let start = Random::keyed([now.0]).below(lookers.len());
        lookers.rotate_left(start);
        let (budget, mut tested) = (rules.lines_per_tick, 0);
        for id in lookers {
            let Some(onlooker) =
                self.onlooker(id).filter(|it| tested < budget && it.has_cause_to_look())
            else {
                continue;
            };
            let cause = initiative(id, now);
            let seen = onlooker
                .look(&self.round.figures, rules.lines_per_look.min(budget - tested))
                .into_iter()
                .find(|it| {
                    tested += 1;
                    self.test(id, it, cause)
                });
            seen.into_iter().for_each(|seen| self.tell(id, seen.percept, cause));
        }
    }
}
