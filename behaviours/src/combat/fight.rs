//! The task `fight`: a state machine that moves into position, takes turns to attack, and defends.
//!
//! Perception picks the target, and the person's combat style picks the tactic. This task only
//! carries the tactic out, so it knows no particular weapon or archetype.

use serde::{Deserialize, Serialize};
use townsfolk_actors::task::{
    Places, Signal, Step, Tactic, Task, TaskContext, Threat, Tuning, Wielding,
};
use townsfolk_messages::{
    AgentId, Tick,
    claim::{ClaimId, Refused},
    combat::{CombatMode, DEFENDED},
    intent::Gait,
    motion::Posture,
    token::Engagement,
};

use crate::{
    checks::up_to,
    combat::{
        cover_seeker::{CoverProgress, CoverSeeker},
        target::{DECISION_INTERVAL, current_target, mark_ordered_target},
    },
    fear::threat::face_and_play,
    movement::path_follower::{PathFollower, PathProgress},
};

/// A melee fighter claims a turn to attack once it is within this many metres of its reach or its
/// waiting distance, whichever is greater.
const TOKEN_REQUEST_MARGIN: f32 = 2.0;
/// A fighter attacks only from within this share of its weapon's reach.
const REACH_SHARE: f32 = 0.9;

/// A target to which no route leads counts as at least this many metres away.
const OUT_OF_REACH: f32 = 20.0;

/// The settings in `[task.fight]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FightTuning {
    /// The distance at which a melee fighter waits for its turn to attack, in metres.
    ring: f32,
    /// The longest that a fighter keeps its turn without getting within reach, in seconds.
    turn: f32,
    /// A fighter that has made no attack for this many seconds gives up.
    stalemate: f32,
    /// How long a tactic stands, in seconds, unless an attack or a new target ends it.
    rethink: f32,
    /// The length of a step aside, in metres.
    sidestep: f32,
    /// The probability of a step aside at each decision while the fighter waits.
    strafe_chance: f32,
    /// How long a block or a dodge takes, in seconds.
    parry: f32,
}

impl Tuning for FightTuning {
    const NAME: &'static str = Fight::NAME;

    fn check(&self, _: Places) -> Result<(), String> {
        up_to("ring", self.ring, 50.0).and(up_to("turn", self.turn, 3600.0)).and(up_to(
            "stalemate",
            self.stalemate,
            3600.0,
        ))?;
        up_to("rethink", self.rethink, 3600.0).and(up_to("sidestep", self.sidestep, 50.0))?;
        up_to("strafe_chance", self.strafe_chance, 1.0).and(up_to("parry", self.parry, 60.0))
    }
}

/// Fights one target until it is no longer a threat.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fight {
    /// The target's name or id. By default it is the threat that the person is responding to.
    target: Option<String>,
    /// Whether `target` has been located and made the person's threat.
    is_marked: bool,
    combat: CombatState,
}

/// The running state of a fight. Its methods that return a `Result` give the step that ends the
/// task as their error.
#[derive(Debug, Default, Serialize, Deserialize)]
struct CombatState {
    phase: Phase,
    path: PathFollower,
    /// The search for cover to shoot from.
    shelter: CoverSeeker,
    is_in_cover: bool,
    /// The tactic in use, with the target that it was chosen for and the tick of that choice.
    tactic: Option<(Tactic, AgentId, Tick)>,
    /// The fighter's claim on a turn to attack.
    claim: Option<ClaimId>,
    /// The tick since which the fighter has had its turn to attack.
    turn: Option<Tick>,
    /// The tick of the last attack, or of the start of the fight if there has been none.
    attacked: Option<Tick>,
    /// How long after that attack the fighter waits before it claims another turn, in seconds.
    pause: f32,
}

/// What a fighter is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Closing,
    Waiting,
    Strafing,
    TakingCover,
    WindingUp,
    Aiming,
    Recovering,
    Blocking,
    Dodging,
    /// Running a task that the combat style has chosen in place of an attack.
    Overriding,
    /// Running the task by which the fighter withdraws.
    FallingBack,
    /// Running the reaction to a blow.
    Reeling,
}

impl CombatState {
    fn enter_phase(&mut self, phase: Phase, step: Step) -> Step {
        self.phase = phase;
        step
    }

    /// Gives up the turn to attack, or the claim on one.
    fn release_token(&mut self, context: &mut TaskContext) {
        self.turn = None;
        self.claim.take().into_iter().for_each(|claim| context.claims().release(claim));
    }

    fn leave_cover(&mut self, context: &mut TaskContext) {
        self.is_in_cover = false;
        self.shelter.leave(context);
    }

    /// The tactic to use against this target. A new one is chosen if the last is too old, or was
    /// for another target.
    fn tactic(&mut self, target: AgentId, distance: f32, context: &mut TaskContext) -> Tactic {
        let stands = |(_, who, since): &(Tactic, AgentId, Tick)| {
            *who == target
                && (self.turn.is_some()
                    || context.seconds_since(*since) < context.tuning::<FightTuning>().rethink)
        };
        if let Some((tactic, ..)) = self.tactic.as_ref().filter(|it| stands(it)) {
            return tactic.clone();
        }
        self.release_token(context);
        self.tactic.insert((context.combat().tactic(distance), target, context.tick())).0.clone()
    }

    /// Chooses the fighter's next move: take cover, attack, claim a turn to attack, or change
    /// position.
    fn decide(&mut self, context: &mut TaskContext) -> Result<Step, Step> {
        let (threat, target) = current_target(context)?;
        let tuning = context.tuning::<FightTuning>();
        let idle = context.seconds_since(*self.attacked.get_or_insert(context.tick()));
        if idle > tuning.stalemate {
            context.senses().stand_down();
            return Err(Step::fail("stalemate"));
        } else if self.turn.is_some_and(|since| context.seconds_since(since) > tuning.turn) {
            self.release_token(context);
        }
        let distance = context.body().position().distance(threat.position);
        // A target that cannot be reached calls for a weapon that suits any distance.
        let is_cut_off = self.path.is_cut_off();
        let mut tactic = self.tactic(
            target,
            if is_cut_off { distance.max(OUT_OF_REACH) } else { distance },
            context,
        );
        if is_cut_off && threat.has_hurt && tactic.weapon.as_ref().is_some_and(|it| !it.is_ranged) {
            self.release_token(context);
            tactic = context.combat().withdrawal();
        }
        let Some(weapon) = &tactic.weapon else {
            return Ok(self.run_tactic_task(tactic, threat, context));
        };

        if let Some(step) = self.update_cover(&tactic, weapon, threat, distance, context) {
            return Ok(step);
        }
        let reach = weapon.reach * REACH_SHARE;
        let can_strike = match weapon.is_ranged {
            true => distance <= reach,
            false => context.ways().is_within_reach(threat.position, reach),
        };
        if self.turn.is_some() && threat.is_in_sight && can_strike {
            return Ok(self.wind_up(weapon, threat, context));
        }
        let (engagement, claim_within) = if weapon.is_ranged {
            (Engagement::Ranged, weapon.reach)
        } else {
            (Engagement::Melee, weapon.reach.max(tuning.ring) + TOKEN_REQUEST_MARGIN)
        };
        let wants_turn = self.claim.is_none() && self.turn.is_none() && idle >= self.pause;
        if wants_turn && threat.is_in_sight && distance <= claim_within {
            self.claim = context.claims().turn(engagement, target).ok();
        }
        let distances = if weapon.is_ranged {
            tactic.distance.map(|it| it.min(weapon.reach * REACH_SHARE))
        } else {
            [0.0, tuning.ring]
        };
        self.phase = self.take_position(threat, distances, tactic.strafes, context);
        Ok(Step::wait(DECISION_INTERVAL))
    }

    /// Leaves cover that is no longer of use, and looks for cover to shoot from if the tactic wants
    /// it. Returns the step to take if a search for cover has begun.
    fn update_cover(
        &mut self,
        tactic: &Tactic,
        weapon: &Wielding,
        threat: Threat,
        distance: f32,
        context: &mut TaskContext,
    ) -> Option<Step> {
        let can_shoot =
            weapon.is_ranged && threat.is_in_sight && distance <= weapon.reach * REACH_SHARE;
        if !can_shoot || self.is_in_cover && !is_sheltered(threat, context) {
            self.leave_cover(context);
        }
        if can_shoot
            && tactic.takes_cover
            && !self.is_in_cover
            && self.turn.is_none()
            && self.shelter.has_cooled_down(context)
            && context.ways().may_search()
            && let CoverProgress::Going(step) =
                self.shelter.search(threat.position, Some(tactic.distance), context)
        {
            self.release_token(context);
            self.path = PathFollower::default();
            return Some(self.enter_phase(Phase::TakingCover, step));
        }
        None
    }

    /// Moves to keep between `least` and `most` metres from the threat, or closes in if it is the
    /// fighter's turn. Returns the new phase.
    fn take_position(
        &mut self,
        threat: Threat,
        [least, most]: [f32; 2],
        strafes: bool,
        context: &mut TaskContext,
    ) -> Phase {
        let FightTuning { sidestep, strafe_chance, .. } = context.tuning();
        let away = context.body().position() - threat.position;
        if self.turn.is_some() || !self.is_in_cover && (away.length() > most || !threat.is_in_sight)
        {
            self.leave_cover(context);
            self.path.go(threat.position, Gait::Run, context);
            return Phase::Closing;
        } else if self.is_in_cover {
            let heading = context.body().heading_to(threat.position);
            context.body().pose(Posture::Crouched, Some(heading));
        } else if away.length() < least {
            let spot = context.ways().ahead(away, least - away.length() + sidestep);
            self.path.go(spot, Gait::Jog, context);
            return Phase::Strafing;
        } else if self.phase == Phase::Strafing && self.path.is_going() {
            return Phase::Strafing;
        } else if strafes && context.random().chance(strafe_chance) {
            self.step_aside(threat, Gait::Walk, context);
            return Phase::Strafing;
        } else {
            self.path.halt(threat.position, context);
        }
        Phase::Waiting
    }

    /// Takes a step to a random side, across the line to the threat.
    fn step_aside(&mut self, threat: Threat, gait: Gait, context: &mut TaskContext) {
        let FightTuning { sidestep, .. } = context.tuning();
        let side = (context.body().position() - threat.position).truncate().perp()
            * if context.random().chance(0.5) { 1.0 } else { -1.0 };
        let spot = context.ways().ahead(side.extend(0.0), sidestep);
        self.path.go(spot, gait, context);
    }

    /// Carries out a tactic that has no weapon: runs its task, or only watches the threat if it has
    /// none.
    fn run_tactic_task(
        &mut self,
        tactic: Tactic,
        threat: Threat,
        context: &mut TaskContext,
    ) -> Step {
        self.leave_cover(context);
        self.path.halt(threat.position, context);
        let Some(task) = tactic.task else {
            return self.enter_phase(Phase::Waiting, Step::wait(DECISION_INTERVAL));
        };
        self.tactic = None;
        self.enter_phase(
            if tactic.mode == CombatMode::Fallback {
                Phase::FallingBack
            } else {
                Phase::Overriding
            },
            Step::start(task),
        )
    }

    /// Starts the animation of an attack.
    fn wind_up(&mut self, weapon: &Wielding, threat: Threat, context: &mut TaskContext) -> Step {
        self.path = PathFollower::default();
        let _ = face_and_play(
            threat.position,
            Posture::Upright,
            &weapon.cue,
            weapon.windup + weapon.recovery,
            context,
        );
        self.enter_phase(
            if weapon.is_ranged { Phase::Aiming } else { Phase::WindingUp },
            Step::wait(weapon.windup),
        )
    }

    /// Makes the attack, once the wind-up is over.
    fn strike(&mut self, context: &mut TaskContext) -> Step {
        let Some((Tactic { weapon: Some(weapon), pause, .. }, target, _)) = self.tactic.take()
        else {
            return Step::wait(0.0);
        };
        // The target may have died, surrendered or been pardoned during the wind-up.
        if context.senses().threat().is_some_and(|it| !(it.has_surrendered && it.calls_for_another))
        {
            context.combat().attack(target, &weapon.name);
        }
        self.attacked = Some(context.tick());
        self.pause = weapon.recovery + pause;
        self.enter_phase(Phase::Recovering, Step::wait(weapon.recovery))
    }

    /// Shows the block or the dodge by which the fighter has just avoided an attack.
    fn parry(&mut self, is_a_block: bool, context: &mut TaskContext) -> Result<Step, Step> {
        let (threat, _) = current_target(context)?;
        let FightTuning { parry, .. } = context.tuning();
        if is_a_block {
            self.path = PathFollower::default();
            let step = face_and_play(threat.position, Posture::Upright, "block", parry, context);
            return Ok(self.enter_phase(Phase::Blocking, step));
        }
        self.leave_cover(context);
        self.step_aside(threat, Gait::Run, context);
        Ok(self.enter_phase(Phase::Dodging, Step::wait(parry)))
    }

    /// Passes a signal on to the search for cover, and resumes the fight when that has ended.
    fn take_cover(&mut self, signal: &Signal, context: &mut TaskContext) -> Result<Step, Step> {
        let (threat, _) = current_target(context)?;
        match self.shelter.handle_signal(signal, threat.position, context) {
            CoverProgress::Going(step) => return Ok(step),
            progress => self.is_in_cover = matches!(progress, CoverProgress::Reached(..)),
        }
        Ok(self.enter_phase(Phase::Waiting, Step::wait(0.0)))
    }

    /// Runs the reaction to a blow as a child, so that the fight goes on afterwards.
    fn reel(&mut self, context: &mut TaskContext) -> Step {
        self.release_token(context);
        self.leave_cover(context);
        self.path = PathFollower::default();
        self.tactic = None;
        context.host().withdraw_all();
        let patience = context.tuning::<FightTuning>().stalemate;
        context.senses().dwell(patience);
        self.enter_phase(Phase::Reeling, Step::start(context.health().reaction()))
    }

    /// Handles one signal.
    fn handle_signal(&mut self, signal: Signal, context: &mut TaskContext) -> Result<Step, Step> {
        match signal {
            Signal::Granted(claim, _) if self.claim == Some(claim) => {
                self.turn = Some(context.tick())
            }
            // If the commons is being restarted, attack without a token and do not wait.
            Signal::Refused(claim, reason) if self.claim == Some(claim) => {
                self.claim = None;
                self.turn = (reason == Refused::Unavailable).then(|| context.tick());
            }
            Signal::Revoked(..) if self.is_in_cover => self.leave_cover(context),
            _ => {}
        }
        match (self.phase, &signal) {
            (Phase::TakingCover, _) => return self.take_cover(&signal, context),
            (Phase::FallingBack, Signal::ChildEnded(_)) => {
                context.senses().stand_down();
                return Err(Step::succeed("withdrew"));
            }
            (Phase::Overriding | Phase::Reeling, Signal::ChildEnded(_)) => {
                return Ok(self.enter_phase(Phase::Waiting, Step::wait(DECISION_INTERVAL)));
            }
            (Phase::FallingBack | Phase::Overriding | Phase::Reeling, _) => {
                return Ok(Step::keep_waiting());
            }
            _ => {}
        }
        match (self.path.handle_signal(&signal, context), self.phase, signal) {
            (PathProgress::Busy(step), ..) => Ok(step),
            (_, _, Signal::ChildEnded(_)) => Ok(Step::wait(DECISION_INTERVAL)),
            (_, Phase::WindingUp | Phase::Aiming, Signal::Deadline) => Ok(self.strike(context)),
            (_, Phase::Recovering, Signal::Deadline) => {
                self.release_token(context);
                self.decide(context)
            }
            (_, Phase::Closing | Phase::Waiting | Phase::Strafing, Signal::Note(note, _))
                if note.topic == DEFENDED =>
            {
                self.parry(note.value == 1, context)
            }
            (_, _, Signal::Started | Signal::Deadline) => self.decide(context),
            _ => Ok(Step::keep_waiting()),
        }
    }
}

/// Whether the person's position is in cover from the threat.
fn is_sheltered(threat: Threat, context: &mut TaskContext) -> bool {
    let here = context.body().position();
    context.ways().is_sheltered(here, threat.position)
}

impl Task for Fight {
    const NAME: &'static str = "fight";
    const STATE: &'static [&'static str] = &["is_marked", "combat"];
    const EXAMPLE: &'static str = r#"{"target": "friend"}"#;

    fn step(&mut self, signal: Signal, context: &mut TaskContext) -> Step {
        // A fight that is a response begins again after a blow. One with a named target must outlast it.
        if signal == Signal::Hit
            && self.is_marked
            && self.combat.phase != Phase::Reeling
            && !context.health().vitals().is_dead()
        {
            return self.combat.reel(context);
        }
        let was_marked = self.is_marked;
        let stepped =
            mark_ordered_target(self.target.as_deref(), &mut self.is_marked, &signal, context)
                .and_then(|()| {
                    self.combat.handle_signal(
                        if was_marked == self.is_marked { signal } else { Signal::Started },
                        context,
                    )
                });
        stepped.unwrap_or_else(|step| step)
    }

    fn phase(&self) -> &'static str {
        match self.combat.phase {
            Phase::Closing => "closing",
            Phase::Waiting if self.combat.is_in_cover => "in_cover",
            Phase::Waiting => "waiting",
            Phase::Strafing => "strafing",
            Phase::TakingCover => "taking_cover",
            Phase::WindingUp => "winding_up",
            Phase::Aiming => "aiming",
            Phase::Recovering => "recovering",
            Phase::Blocking => "blocking",
            Phase::Dodging => "dodging",
            Phase::Overriding => "overriding",
            Phase::FallingBack => "falling_back",
            Phase::Reeling => "reeling",
        }
    }
}
