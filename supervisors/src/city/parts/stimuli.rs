//! Spreads stimuli, actions and calls for backup to the regions and the drivers within their reach.

use std::{collections::BTreeSet, sync::Arc};
use townsfolk_messages::vehicle::DRIVER_SEAT;

use townsfolk_messages::{
    Cause, RegionId,
    alert::BackupCall,
    fault::Supervisor,
    interrupt::{Interrupt, Stimulus},
    perception::ActionStimulus,
    tag::Tag,
};
use townsfolk_traffic::Traffic;
use townsfolk_world::sense::Sound;

use super::{streaming::Streaming, supervision::Part};
use crate::{city::context::CityContext, region::RegionCommand};

const THREAT: Tag = Tag::new("Stimulus.Threat");

/// Passes on what the host and the agents have asked to be spread. It has no state.
#[derive(Default)]
pub struct StimulusSpreader;

impl StimulusSpreader {
    /// Spreads the stimuli of the host's commands.
    pub fn spread_stimuli(
        &mut self,
        context: &mut CityContext,
        streaming: &Streaming,
        traffic: &Traffic,
        stimuli: &[Stimulus],
    ) {
        spread(context, streaming, traffic, stimuli);
    }

    /// Sends an action to the loaded regions where it may be seen or heard, and to its victim's
    /// region.
    pub fn spread_action(
        &mut self,
        context: &mut CityContext,
        traffic: &Traffic,
        action: ActionStimulus,
        regions_with_outliers: &[RegionId],
    ) {
        let world = context.world();
        let profiles = &context.static_data.sense_profiles;
        if let Some(sound) = profiles.sound_of(&action, world) {
            interrupt_vehicles(context, traffic, sound);
        }
        let victim_region =
            action.victim.and_then(|victim| context.directory.holding_region(victim.agent));
        let included: Vec<_> = regions_with_outliers.iter().copied().chain(victim_region).collect();
        let reach = profiles.reach_of(&action, world);
        let regions = world.regions.around_including(action.position, reach, &included);
        let action = Arc::new(action);
        context.command_loaded(regions, || RegionCommand::ActionStimulus(action.clone()));
    }

    /// Sends a call for backup to the loaded regions within `alert.call_radius` of any caller.
    pub fn spread_backup_call(
        &mut self,
        context: &mut CityContext,
        call: BackupCall,
        cause: Cause,
    ) {
        let world = context.world();
        let radius = world.settings.alert.call_radius;
        let regions: BTreeSet<_> =
            call.callers.iter().flat_map(|it| world.regions.around(it.position, radius)).collect();
        let call = Arc::new(call);
        context.command_loaded(regions, || RegionCommand::BackupCall(call.clone(), cause));
    }
}

impl Part for StimulusSpreader {
    const NAME: Supervisor = Supervisor::Stimuli;

    /// There is nothing to rebuild. Whatever had not been spread yet is lost.
    fn restart(&mut self, _: &mut CityContext) {}
}

/// Sends each stimulus to every region that may hold someone within its radius.
pub(super) fn spread(
    context: &mut CityContext,
    streaming: &Streaming,
    traffic: &Traffic,
    stimuli: &[Stimulus],
) {
    let regions = &context.world().regions;
    let with_outliers = streaming.regions_with_outliers(context.directory);
    for &stimulus in stimuli {
        interrupt_vehicles(context, traffic, stimulus);
        for region in regions.around_including(stimulus.position, stimulus.radius, &with_outliers) {
            context.outbox.command(region, RegionCommand::Stimulus(stimulus));
        }
    }
}

/// Interrupts each vehicle within earshot of a threat whose driver is a stand-in, and each that is
/// within its blast. A driver who is an agent hears the threat in its own region.
fn interrupt_vehicles(context: &mut CityContext, traffic: &Traffic, stimulus: Stimulus) {
    let Stimulus { kind, position, radius, strength, cause } = stimulus;
    let blast = context.static_data.blast(kind).map(|(_, radius)| radius);
    if blast.is_none() && !context.world().tags.is_within(kind, THREAT) {
        return;
    }
    let world = context.world();
    let sound = Sound::new(stimulus, world, &context.blackboard.doors);
    for car in traffic.around(position, radius) {
        let is_in_the_blast =
            blast.is_some_and(|it| car.outline().nearest_point(position).distance(position) < it);
        if is_in_the_blast
            || car.drive_command.crew.has_stand_in(DRIVER_SEAT)
                && sound.hear(car.kinematics.position, world).is_some()
        {
            context.send(car.id, Interrupt::new(kind, position, strength), cause);
        }
    }
}
