//! Routes the requests that agents sent to the city during a tick to the parts that serve them.

use townsfolk_messages::{
    AgentId, Cause,
    city_request::CityRequest,
    reason::{AlertEnd, WantedReason},
};

use crate::city::{
    context::CityContext,
    parts::{Parts, alerts::VoiceLine, traffic::VehicleRequest},
};

/// Serves the requests in order. Each comes with the agent that sent it.
pub fn serve_requests(
    context: &mut CityContext,
    parts: &mut Parts,
    requests: Vec<(AgentId, CityRequest, Cause)>,
) {
    let mut lines = Vec::new();
    let regions_with_outliers = match requests.is_empty() {
        true => Vec::new(),
        false => parts.streaming.regions_with_outliers(context.directory),
    };
    for (agent, request, cause) in requests {
        match request {
            CityRequest::JoinAlert(membership) if context.is_alive(agent) => {
                parts.alerts.run(context, |it, context| it.join(context, agent, membership, cause));
            }
            CityRequest::JoinAlert(_) | CityRequest::LeaveAlert => {
                parts.alerts.run(context, |it, context| {
                    it.leave(context, agent, None, AlertEnd::Calmed, cause)
                });
            }
            CityRequest::RetargetAlert(rival) => {
                parts.alerts.run(context, |it, context| it.retarget(context, agent, rival, cause));
            }
            CityRequest::Say { line, group, level, influence } => {
                lines.push(VoiceLine { speaker: agent, line, group, level, influence, cause });
            }
            CityRequest::CallBackup(call) => {
                parts
                    .stimuli
                    .run(context, |it, context| it.spread_backup_call(context, call, cause));
            }
            CityRequest::BroadcastAction(action) => {
                parts.police.run(context, |it, context| it.note_performer(context, agent));
                parts.stimuli.run(context, |it, context| {
                    it.spread_action(context, &parts.traffic, action, &regions_with_outliers)
                });
            }
            // Only patrol cars answer a crime, so nobody is wanted in a town without vehicles.
            CityRequest::ReportCrime { .. } if parts.traffic.is_empty() => {}
            CityRequest::ReportCrime { culprit, scene, is_grave } => {
                parts.police.run(context, |it, context| {
                    it.report_crime(context, culprit, scene, is_grave, cause)
                });
            }
            CityRequest::PursuitEnded(culprit, end) => {
                parts.police.run(context, |it, context| {
                    it.end_pursuit(context, agent, culprit, end, cause)
                });
            }
            CityRequest::Pardon(culprit) => {
                parts.pardon(context, culprit, WantedReason::Pardoned, cause);
            }
            CityRequest::Drive(command) => {
                parts.traffic.run(context, |it, context| {
                    it.drive(context, &parts.streaming, agent, command, cause)
                });
            }
            CityRequest::StopFailedVehicle(seats, crew) => {
                parts.traffic.run(context, |it, context| {
                    it.stop_failed_vehicle(context, &parts.streaming, agent, (seats, *crew), cause)
                });
            }
            CityRequest::EjectStandIn(ejection) => {
                let request = VehicleRequest::SpawnDriver(agent, cause, ejection);
                parts.vehicles.run(context, |it, _| it.queue_request(request));
            }
            CityRequest::BecomeStandIn(vehicle) => {
                let request = VehicleRequest::BecomeStandIn { person: agent, vehicle };
                parts.vehicles.run(context, |it, _| it.queue_request(request));
            }
            CityRequest::LeftCrew => {
                parts.spawning.run(context, |it, context| it.note_left_crew(context, agent));
            }
            CityRequest::HostBodyForDriver(vehicle) => {
                parts.traffic.run(context, |it, context| {
                    it.host_body_for_driver(context, &parts.streaming, [vehicle, agent], cause)
                });
            }
            CityRequest::SetWanted(0, _) => {
                parts.pardon(context, agent, WantedReason::Host, cause);
            }
            CityRequest::SetWanted(level, position) => {
                parts.police.run(context, |it, context| {
                    it.set_level(context, agent, level, position, cause)
                });
            }
            CityRequest::Arrest(culprit) => {
                parts.pardon(context, culprit, WantedReason::Arrested, cause);
            }
            CityRequest::Sighted(culprit, position) => {
                parts
                    .police
                    .run(context, |it, context| it.note_sighting(culprit, position, context.now));
            }
            CityRequest::FetchVehicle { model, from, to } => {
                let request = VehicleRequest::Fetch { owner: agent, model, from, to };
                parts.vehicles.run(context, |it, _| it.queue_request(request));
            }
        }
    }
    parts.alerts.run(context, |it, context| it.close_empty_alerts(context));
    parts.voices.run(context, |it, context| it.speak(context, lines));
}
