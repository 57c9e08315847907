//! Takes in stimuli, percepts and what others tell an NPC, and responds to the threat that results.
//!
//! The NPC's level of alertness gives a wanted response, such as fleeing or investigating. That is
//! turned into an interrupt, so the content's response table chooses the task.

use actix::Handler;
use townsfolk_content::AwarenessResponse;
use townsfolk_messages::Tag;
use townsfolk_messages::{
    Tick,
    alert::AlertUpdate,
    channel::Channel,
    interrupt::Interrupt,
    perception::{CrimeMemory, Expose, Percept, PerceptSource, ThreatInfo},
};
use townsfolk_world::bodies::Presence;

use super::{impacts, responses};
use crate::{
    npc::{
        Npc,
        runner::threat_interrupt,
        systems::{awareness, crimes},
    },
    perception::Perceiver,
    task::Signal,
    turn::TurnContext,
};

/// The NPC's senses. A player and a dead NPC have none.
fn perceiver<'a>(npc: &'a Npc, turn: &'a TurnContext) -> Option<Perceiver<'a>> {
    let surroundings = (&*turn.static_data, &*turn.blackboard, turn.now);
    Perceiver::new(turn.agent, &npc.record, turn.pose(), surroundings)
}

/// Whether the NPC is asleep, and the stimulus is too faint to wake it.
fn sleeps_through(npc: &Npc, interrupt: &Interrupt, turn: &TurnContext) -> bool {
    interrupt.strength < turn.static_data.world.settings.senses.wake && npc.record.is_asleep()
}

/// Takes a stimulus's blast, and responds to the stimulus itself. Returns whether the response
/// table has a row for it.
fn react_to_stimulus(npc: &mut Npc, interrupt: Interrupt, turn: &mut TurnContext) -> bool {
    if npc.record.presence() == Presence::Indoors {
        let settings = &turn.static_data.world.settings;
        let muffled = Tag::new(&settings.stimulus[&settings.senses.indoors].tag);
        let is_heeded = responses::has_row_for(npc, interrupt.kind, turn);
        return is_heeded
            && responses::respond_to(
                npc,
                Interrupt::new(muffled, interrupt.position, interrupt.strength),
                turn,
            );
    }
    impacts::take_blast(npc, &interrupt, turn);
    if npc.record.is_a_body() || sleeps_through(npc, &interrupt, turn) {
        return false;
    }
    responses::respond_to(npc, interrupt, turn)
}

/// Responds to the threat that a percept has just updated. `has_stimulus_row` says that the
/// response table had a row for the percept's own stimulus, in which case fear needs no second
/// response.
fn react_to_threat(
    npc: &mut Npc,
    percept: &Percept,
    has_stimulus_row: bool,
    turn: &mut TurnContext,
) {
    let has_stared = npc.record.awareness().is_some_and(|it| it.last_response.is_some());
    let wanted = match awareness::wanted_response(&npc.record, turn) {
        AwarenessResponse::Stare
            if has_stared && crimes::unreported(&npc.record, turn).is_some() =>
        {
            AwarenessResponse::Report
        }
        AwarenessResponse::Nothing if crimes::unreported(&npc.record, turn).is_some() => {
            AwarenessResponse::Report
        }
        wanted => wanted,
    };
    let Some(awareness) = npc.record.edit_awareness(turn) else { return };
    let threat_info = awareness.threat_info;
    let is_new = awareness.last_response.is_none_or(|(last, _)| last != wanted);
    let began = awareness.last_response.map_or(Tick(0), |(_, began)| began);
    awareness.last_response = Some((wanted, began));
    if awareness.marked_by.is_some() {
        npc.runner.offer_signal(Some(Channel::Primary), || Signal::Provoked, &mut npc.record, turn);
        return;
    }
    // Being told again of a distant threat does not keep a frightened NPC running.
    let is_distant_hearsay = percept.source == PerceptSource::Hearsay
        && threat_info.position.distance(turn.position())
            > turn.static_data.world.settings.alert.call_radius;
    let is_redundant = matches!(wanted, AwarenessResponse::Afraid | AwarenessResponse::Flee)
        && (has_stimulus_row
            || npc.record.presence() == Presence::Indoors
            || is_distant_hearsay && !is_new);
    match threat_interrupt(wanted, threat_info).filter(|_| !is_redundant) {
        Some(interrupt) if is_new => _ = responses::respond_to(npc, interrupt, turn),
        Some(interrupt) => _ = responses::respond_silently(npc, interrupt, turn),
        None => {}
    }
}

/// Takes in an alert's news as hearsay, if the threat is within `alert.reach` of the NPC.
fn perceive_alert_update(npc: &mut Npc, threat_info: ThreatInfo, turn: &mut TurnContext) {
    let reach = turn.static_data.world.settings.alert.reach;
    let is_in_reach = threat_info.position.distance(turn.position()) <= reach;
    let perceiver = perceiver(npc, turn).filter(|_| is_in_reach);
    if let Some(percept) = perceiver.and_then(|perceiver| perceiver.hearsay(threat_info)) {
        npc.handle(percept, turn);
    }
}

impl Handler<Interrupt> for Npc {
    type Result = ();

    /// Takes a stimulus whose maker is unknown. An alarming one also raises awareness.
    fn handle(&mut self, interrupt: Interrupt, turn: &mut TurnContext) {
        let percept = perceiver(self, turn)
            .filter(|_| turn.static_data.sense_profiles.is_alarming(interrupt.kind))
            .map(|perceiver| perceiver.hear(interrupt, None));
        match percept {
            Some(percept) => self.handle(percept, turn),
            None => _ = react_to_stimulus(self, interrupt, turn),
        }
    }
}

impl Handler<Percept> for Npc {
    type Result = ();

    fn handle(&mut self, percept: Percept, turn: &mut TurnContext) {
        let has_stimulus_row =
            percept.interrupt.is_some_and(|interrupt| react_to_stimulus(self, interrupt, turn));
        let is_missed = percept.source == PerceptSource::Hearing
            && percept.interrupt.is_some_and(|it| sleeps_through(self, &it, turn));
        if !is_missed && awareness::perceive(&mut self.record, &percept, turn) {
            react_to_threat(self, &percept, has_stimulus_row, turn);
        }
        crimes::report_sighting(&self.record, &percept, turn);
    }
}

impl Handler<AlertUpdate> for Npc {
    type Result = ();

    /// Takes news from the NPC's alert. If the news is of another target, and the NPC does not
    /// switch to that, it rejoins the alert about its own.
    fn handle(
        &mut self,
        AlertUpdate { threat_info, is_over }: AlertUpdate,
        turn: &mut TurnContext,
    ) {
        let joined = |npc: &Self| npc.record.awareness().and_then(|it| it.joined_alert);
        if is_over && joined(self) == Some(threat_info.target) {
            awareness::stand_down(&mut self.record, turn);
        } else if !is_over && joined(self).is_some() {
            perceive_alert_update(self, threat_info, turn);
        }
        if joined(self).is_some_and(|target| target != threat_info.target) {
            awareness::rejoin_alert(&mut self.record, turn);
        }
    }
}

impl Handler<CrimeMemory> for Npc {
    type Result = ();

    /// Takes in a witness's report as hearsay, unless the NPC already knows of the crime.
    fn handle(&mut self, report: CrimeMemory, turn: &mut TurnContext) {
        let told = report.threat_info;
        let is_known = self.record.remembered_crimes(&turn.world_situation()).any(|memory| {
            let known = &memory.threat_info;
            known.target == told.target && known.act == told.act && known.acted_at >= told.acted_at
        });
        let perceiver = perceiver(self, turn).filter(|_| !is_known);
        if let Some(percept) = perceiver.and_then(|perceiver| perceiver.hearsay(told)) {
            self.handle(percept, turn);
        }
    }
}

impl Handler<Expose> for Npc {
    type Result = ();

    /// Another NPC has picked this one as its target, and needs to be able to see it.
    fn handle(&mut self, _: Expose, turn: &mut TurnContext) {
        self.record.edit_perception(turn).is_perception_target = true;
    }
}
