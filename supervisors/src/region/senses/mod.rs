//! The sense phase of a region's tick. It works out what the region's people hear and see, and
//! mails them the results.
//!
//! Sight lines are the expensive part, so they have budgets, and people take turns to look around.

mod target_index;

use std::{cmp::Reverse, sync::Arc};
use townsfolk_messages::interrupt::Interrupt;

use glam::Vec3;
pub use target_index::PerceptionTargetIndex;
use townsfolk_actors::{
    perception::{Perceiver, SightCandidate},
    static_data::StaticData,
};
use townsfolk_messages::{
    AgentId, Cause, Random,
    alert::BackupCall,
    cause::initiative,
    id::HOST,
    interrupt::Stimulus,
    mail::Envelope,
    perception::{ActionStimulus, Percept, SightQuery},
    request::QuestionKind,
};
use townsfolk_world::{
    World,
    bodies::Bodies,
    lod::tier::Tier,
    sense::{Sound, hear_strongest},
};

use super::{
    LifecycleState, RegionReport, TickInputs, agent::AgentTable, pending_work::SenseInputs,
    turn_runner::TurnRunner,
};

/// The most actions that one region lets its people notice in a tick, the most threatening first.
/// The same limit applies to backup calls.
const MAX_ACTIONS_PER_TICK: usize = 64;

/// The state of one region's sense phase.
struct SensePass<'a> {
    inputs: &'a TickInputs,
    static_data: &'a StaticData,
    table: &'a AgentTable,
    bodies: &'a Bodies,
    perception_index: &'a PerceptionTargetIndex,
    report: &'a mut RegionReport,
    /// The percepts and interrupts to send when the phase ends.
    mail: Vec<Envelope>,
}

/// Runs the sense phase: first stimuli, then actions, then backup calls, and last the regular look
/// around.
pub fn sense(
    SenseInputs { stimuli, mut actions, backup_calls }: SenseInputs,
    table: &AgentTable,
    runner: &mut TurnRunner,
) {
    let inputs = runner.inputs;
    let sense_profiles = &runner.static_data.sense_profiles;
    let mut pass = SensePass {
        inputs,
        static_data: runner.static_data,
        table,
        bodies: &runner.turn.bodies,
        perception_index: runner.perception_index,
        report: runner.report,
        mail: Vec::new(),
    };
    pass.hear_stimuli(stimuli);
    actions.sort_by_key(|action| {
        Reverse(sense_profiles.action(action.act).map(|it| it.threat.to_bits()))
    });
    actions.iter().take(MAX_ACTIONS_PER_TICK).for_each(|action| pass.notice_action(action));
    backup_calls
        .iter()
        .take(MAX_ACTIONS_PER_TICK)
        .for_each(|(call, cause)| pass.deliver_backup_call(call, *cause));
    if inputs.has_perception_targets {
        pass.look_for_targets(runner.region);
    }
    pass.mail.into_iter().for_each(|envelope| runner.send(envelope));
}

impl<'a> SensePass<'a> {
    fn world(&self) -> &'a World {
        &self.static_data.world
    }

    /// Returns a person's senses, if the person is running and able to perceive.
    fn perceiver(&self, id: AgentId) -> Option<Perceiver<'a>> {
        let record = &self
            .table
            .get(id)
            .filter(|it| it.lifecycle == LifecycleState::Running)?
            .agent
            .npc()?
            .record;
        Perceiver::new(
            id,
            record,
            self.bodies.pose(id)?,
            (self.static_data, &self.inputs.blackboard, self.inputs.now),
        )
    }

    /// Returns everyone who is loaded and not in a building, with tier and position.
    fn outdoors(&self) -> impl Iterator<Item = (AgentId, Tier, Vec3)> + use<'a> {
        let now = self.inputs.now;
        let step = self.world().clock.step();
        self.bodies.outdoors().map(move |(id, pose)| (id, pose.tier, pose.position_at(now, step)))
    }

    fn send_percept(&mut self, to: AgentId, percept: Percept, cause: Cause) {
        self.mail.push(Envelope { to, from: HOST, cause, mail: Arc::new(percept).into() });
    }

    /// Returns whether a sight line is clear. If the host tests sight lines, this asks the host and
    /// returns `false`; the percept is then delivered when the host answers.
    fn test_sight_line(
        &mut self,
        perceiver: AgentId,
        &SightCandidate { percept, line }: &SightCandidate,
        cause: Cause,
    ) -> bool {
        self.report.totals.sight_lines += 1;
        let is_host_tested =
            self.inputs.blackboard.host_answers.contains(&QuestionKind::SightLines);
        let is_behind_vehicle = || self.inputs.fleet.blocks_sight(line, self.inputs.now);
        self.report.sight_queries.extend(is_host_tested.then(|| SightQuery {
            perceiver,
            line,
            is_behind_vehicle: is_behind_vehicle(),
            percept: Arc::new(percept),
            cause,
        }));
        !is_host_tested
            && self.world().is_line_clear(line, &self.inputs.blackboard.doors)
            && !is_behind_vehicle()
    }

    /// Sends each person outdoors an interrupt for each of the strongest stimuli that it hears.
    fn hear_stimuli(&mut self, stimuli: Vec<Stimulus>) {
        let world = self.world();
        let mut heard = Vec::new();
        let sounds: Vec<_> = stimuli
            .into_iter()
            .map(|it| Sound::new(it, world, &self.inputs.blackboard.doors))
            .collect();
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
        self.hear_indoors(&sounds);
    }

    /// Sends each person inside a building the loudest of the sounds that come through its walls.
    fn hear_indoors(&mut self, sounds: &[Sound]) {
        let rules = &self.world().settings.senses;
        let loud: Vec<_> =
            sounds.iter().map(|it| it.stimulus).filter(|it| it.strength > rules.wake).collect();
        for (to, pose) in self.bodies.indoors().take_while(|_| !loud.is_empty()) {
            let strength = |it: &Stimulus| {
                it.strength
                    * (1.0 - it.position.distance(pose.position) / (it.radius * rules.muffle))
            };
            let heard = loud.iter().map(|it| (strength(it), it)).filter(|it| it.0 >= rules.wake);
            if let Some((strength, it)) = heard.max_by(|a, b| a.0.total_cmp(&b.0)) {
                let mail = Interrupt::new(it.kind, it.position, strength).into();
                self.mail.push(Envelope { to, from: HOST, cause: it.cause, mail });
            }
        }
    }

    /// Sends each person nearby at most one percept of an action: felt, or else seen, or else
    /// heard. The nearest people get the limited sight lines.
    fn notice_action(&mut self, action: &ActionStimulus) {
        let world = self.world();
        let sense_profiles = &self.static_data.sense_profiles;
        let sound = sense_profiles
            .sound_of(action, world)
            .map(|it| Sound::new(it, world, &self.inputs.blackboard.doors));
        let reach = sense_profiles.reach_of(action, world);
        let victim = action.victim.map(|it| it.agent);
        let nearby = self.outdoors().filter(|&(id, _, spot)| {
            id != action.performer.agent
                && (spot.distance(action.position) <= reach || Some(id) == victim)
        });
        let mut nearby: Vec<_> = nearby.collect();
        nearby
            .sort_unstable_by_key(|&(id, _, spot)| (spot.distance(action.position).to_bits(), id));
        let mut lines = world.settings.senses.witnesses;
        for (id, tier, spot) in nearby {
            let Some(perceiver) = self.perceiver(id) else { continue };
            let interrupt = sound.as_ref().and_then(|sound| sound.hear(spot, world));
            let noticed = perceiver.feel_damage(action).or_else(|| {
                let seen = (lines > 0
                    && (tier == Tier::Near || self.perception_index.is_aware(id)))
                .then(|| perceiver.action_sight_candidate(action))??;
                lines -= 1;
                self.test_sight_line(id, &seen, action.cause).then_some(seen.percept)
            });
            let percept = noticed
                .map(|it| Percept { interrupt, ..it })
                .or_else(|| Some(perceiver.hear(interrupt?, Some(action.performer))));
            percept.into_iter().for_each(|percept| self.send_percept(id, percept, action.cause));
        }
    }

    /// Sends a percept to each person near a caller who will answer the call.
    fn deliver_backup_call(&mut self, call: &BackupCall, cause: Cause) {
        let radius = self.world().settings.alert.call_radius;
        for (id, ..) in self
            .outdoors()
            .filter(|it| call.callers.iter().any(|caller| caller.position.distance(it.2) <= radius))
        {
            if let Some(percept) = self.perceiver(id).and_then(|it| it.hear_backup_call(call)) {
                self.send_percept(id, percept, cause);
            }
        }
    }

    /// Lets the people who are due to look do so. Those are people in the near tier, and people
    /// in any tier who are aware of a threat.
    ///
    /// Each person has one of 256 fixed phases, and each tick of `senses.interval` covers a range
    /// of them.
    fn look_for_targets(&mut self, region: townsfolk_messages::RegionId) {
        let world = self.world();
        let now = self.inputs.now;
        let rules = &world.settings.senses;
        let period = world.clock.ticks(world.settings.senses.interval).clamp(1, 256);
        let [first, end] = [0, 1].map(|next| (now.0 % period + next) * 256 / period);
        let phases = first as u8..=(end - 1) as u8;
        let is_not_near =
            |id: &AgentId| self.bodies.pose(*id).is_some_and(|pose| pose.tier != Tier::Near);
        let mut perceivers: Vec<_> = self
            .bodies
            .near_in_phases(phases.clone())
            .chain(self.perception_index.aware_in_phases(phases).filter(is_not_near))
            .collect();
        // Start at a random person, so that the budget does not always leave out the same ones.
        let start = Random::keyed([now.0]).below(perceivers.len());
        perceivers.rotate_left(start);
        let around = || world.regions.neighbours(region).into_iter().chain([region]);
        let has_bodies = !perceivers.is_empty()
            && around().any(|it| {
                self.inputs.perception_targets[it.index()]
                    .as_ref()
                    .is_some_and(|it| !it.bodies().is_empty())
            });
        let budget = rules.lines_per_tick;
        let mut tested = 0;
        for id in perceivers {
            let Some(perceiver) =
                self.perceiver(id).filter(|it| tested < budget && it.needs_to_look(has_bodies))
            else {
                continue;
            };
            let cause = initiative(id, now);
            let seen = perceiver
                .sight_candidates(
                    &self.inputs.perception_targets,
                    rules.lines_per_look.min(budget - tested),
                )
                .into_iter()
                .find(|it| {
                    tested += 1;
                    self.test_sight_line(id, it, cause)
                });
            seen.into_iter().for_each(|seen| self.send_percept(id, seen.percept, cause));
        }
    }
}
