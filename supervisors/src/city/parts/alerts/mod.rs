//! The table of alerts: which proxy stands for which target, and who its members are.
//!
//! Only the city changes the table, and serially. So a target has one proxy, wherever in the world
//! its witnesses are.

mod open_alert;
mod voices;

use std::{collections::BTreeMap, sync::Arc};

pub use open_alert::OpenAlert;
use serde::{Deserialize, Serialize};
use townsfolk_actors::{alert::AlertProxy, directory::AgentSource};
use townsfolk_messages::{
    AgentId, Cause,
    alert::{AlertMembership, AlertNews},
    event::EventData,
    fault::Supervisor,
    mail::Mail,
    perception::{AlertTarget, ThreatInfo},
    reason::{AlertEnd, DespawnReason},
};
pub use voices::{VoiceLine, Voices};

use super::supervision::Part;
use crate::{
    city::context::{CityContext, SpawnOrigin},
    region::Agent,
};

/// The open alerts and their members.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AlertTable {
    /// Each open alert, by its proxy. Frames share this map.
    open: Arc<BTreeMap<AgentId, OpenAlert>>,
    proxy_by_target: BTreeMap<AlertTarget, AgentId>,
    /// For each member, its proxy and its influence in that alert.
    members: BTreeMap<AgentId, (AgentId, f32)>,
    /// The proxies that have lost their last member in this tick, and how each alert would end.
    #[serde(skip)]
    emptied: Vec<(AgentId, AlertEnd, Cause)>,
}

fn notify(context: &mut CityContext, proxy: AgentId, news: AlertNews, cause: Cause) {
    context.send(proxy, Mail::Alert(Arc::new(news)), cause);
}

impl AlertTable {
    /// Each open alert, by its proxy.
    pub fn open(&self) -> &Arc<BTreeMap<AgentId, OpenAlert>> {
        &self.open
    }

    /// Lets a test corrupt the table.
    #[cfg(test)]
    pub fn open_mut(&mut self) -> &mut BTreeMap<AgentId, OpenAlert> {
        Arc::make_mut(&mut self.open)
    }

    pub fn proxy_of_member(&self, member: AgentId) -> Option<AgentId> {
        self.members.get(&member).map(|&(proxy, _)| proxy)
    }

    pub fn proxy_for_target(&self, target: AlertTarget) -> Option<AgentId> {
        self.proxy_by_target.get(&target).copied()
    }

    fn alert_mut(&mut self, proxy: AgentId) -> &mut OpenAlert {
        Arc::make_mut(&mut self.open).get_mut(&proxy).expect("a member's proxy is open")
    }

    /// Puts a person into the alert about its threat, and takes it out of any other. If the threat
    /// has no alert, the person's own proxy is reused if it has no other member, or else one is
    /// spawned.
    pub fn join(
        &mut self,
        context: &mut CityContext,
        member: AgentId,
        membership: AlertMembership,
        cause: Cause,
    ) {
        let threat = membership.threat_info;
        let old_proxy = self.proxy_of_member(member);
        let proxy = match (self.proxy_for_target(threat.target), old_proxy) {
            (Some(proxy), _) => proxy,
            (None, Some(own)) if self.open[&own].members == 1 => {
                self.switch_target(context, own, threat, cause);
                own
            }
            (None, _) => self.spawn_proxy(context, &membership, cause),
        };
        let is_a_witness = membership.witness.is_some();
        if old_proxy != Some(proxy) {
            self.leave(context, member, is_a_witness.then_some(threat), AlertEnd::Calmed, cause);
            self.alert_mut(proxy).members += 1;
        }
        let (_, last_seen) = self.open[&proxy].last_known;
        if is_a_witness && threat.perceived_at > last_seen {
            self.alert_mut(proxy).last_known = (threat.position, threat.perceived_at);
        }
        self.members.insert(member, (proxy, membership.influence));
        notify(context, proxy, AlertNews::Join(member, membership), cause);
        // A pardon in this same tick found no alert to end.
        if self.open[&proxy].members == 1 && context.blackboard.is_pardoned(&threat) {
            notify(context, proxy, AlertNews::Conclude, cause);
        }
    }

    /// Takes a person out of its alert, if it is in one. `rival` is the greater threat that it
    /// leaves for, if any. If the alert is left empty, it ends as merged, or with no rival as
    /// `end`.
    pub fn leave(
        &mut self,
        context: &mut CityContext,
        member: AgentId,
        rival: Option<ThreatInfo>,
        end: AlertEnd,
        cause: Cause,
    ) {
        let Some((proxy, _)) = self.members.remove(&member) else { return };
        self.alert_mut(proxy).members -= 1;
        if self.open[&proxy].members == 0 {
            let end = if rival.is_some() { AlertEnd::Merged } else { end };
            self.emptied.push((proxy, end, cause));
        }
        notify(context, proxy, AlertNews::Leave(member, rival), cause);
    }

    /// Turns an alert towards a greater threat that its proxy has found. If that threat has an
    /// alert already, all the members go over to that one.
    pub fn retarget(
        &mut self,
        context: &mut CityContext,
        proxy: AgentId,
        rival: ThreatInfo,
        cause: Cause,
    ) {
        let old_target = self.open.get(&proxy).map(|alert| alert.target);
        let Some(old_target) = old_target.filter(|&target| target != rival.target) else { return };
        let Some(other) = self.proxy_for_target(rival.target) else {
            return self.switch_target(context, proxy, rival, cause);
        };
        let members = self.members.iter().filter(|&(_, &(own, _))| own == proxy);
        let members: Vec<_> = members.map(|(&id, &(_, influence))| (id, influence)).collect();
        for (member, influence) in members {
            self.leave(context, member, None, AlertEnd::Merged, cause);
            self.members.insert(member, (other, influence));
            self.alert_mut(other).members += 1;
            // The member joins as knowing of the old target, so the proxy will tell it of the new
            // one.
            let threat_info = ThreatInfo { target: old_target, ..rival };
            let membership = AlertMembership { influence, threat_info, witness: None };
            notify(context, other, AlertNews::Join(member, membership), cause);
        }
    }

    /// Closes the alerts that are still empty after all of a tick's joins.
    pub fn close_empty_alerts(&mut self, context: &mut CityContext) {
        for (proxy, end, cause) in std::mem::take(&mut self.emptied) {
            if self.open.get(&proxy).is_some_and(|alert| alert.members == 0) {
                self.close_alert(context, proxy, end, cause);
                context.outbox.despawn_next_tick(proxy, DespawnReason::Closed, cause);
            }
        }
    }

    fn spawn_proxy(
        &mut self,
        context: &mut CityContext,
        first_member: &AlertMembership,
        cause: Cause,
    ) -> AgentId {
        let threat = first_member.threat_info;
        let agent = Agent::Alert(AlertProxy::new(first_member).into());
        let proxy = context.ids.allocate();
        let origin = SpawnOrigin::unbudgeted(AgentSource::Service, cause);
        context.add_bodiless_agent(proxy, agent, threat.position, None, &origin);
        self.open_alert(context, proxy, threat, 0, cause);
        proxy
    }

    /// Gives a proxy a target that has no proxy. To the host, one alert closes and another opens.
    fn switch_target(
        &mut self,
        context: &mut CityContext,
        proxy: AgentId,
        threat: ThreatInfo,
        cause: Cause,
    ) {
        let members = self.close_alert(context, proxy, AlertEnd::Switched, cause);
        self.open_alert(context, proxy, threat, members, cause);
        notify(context, proxy, AlertNews::Retarget(threat), cause);
    }

    fn open_alert(
        &mut self,
        context: &mut CityContext,
        proxy: AgentId,
        threat: ThreatInfo,
        members: u32,
        cause: Cause,
    ) {
        let alert = OpenAlert {
            target: threat.target,
            members,
            last_known: (threat.position, threat.perceived_at),
            opened: context.now,
        };
        Arc::make_mut(&mut self.open).insert(proxy, alert);
        self.proxy_by_target.insert(threat.target, proxy);
        context.outbox.emit(Some(proxy), cause, EventData::AlertOpened(threat.target));
    }

    /// Returns how many members the alert had.
    fn close_alert(
        &mut self,
        context: &mut CityContext,
        proxy: AgentId,
        end: AlertEnd,
        cause: Cause,
    ) -> u32 {
        let Some(alert) = Arc::make_mut(&mut self.open).remove(&proxy) else { return 0 };
        self.proxy_by_target.remove(&alert.target);
        context.outbox.emit(Some(proxy), cause, EventData::AlertClosed(alert.target, end));
        alert.members
    }
}

impl Part for AlertTable {
    const NAME: Supervisor = Supervisor::Alerts;

    /// Keeps the open alerts and the memberships, and rebuilds the index and the counts from them.
    /// An alert that has no member closes at the end of the tick.
    fn restart(&mut self, context: &mut CityContext) {
        let open = Arc::make_mut(&mut self.open);
        open.values_mut().for_each(|alert| alert.members = 0);
        self.members.retain(|&member, (proxy, _)| {
            let alert = open.get_mut(proxy).filter(|_| context.is_alive(member));
            alert.map(|alert| alert.members += 1).is_some()
        });
        self.proxy_by_target = open.iter().map(|(&proxy, alert)| (alert.target, proxy)).collect();
        let empty = open.iter().filter(|(_, alert)| alert.members == 0);
        self.emptied.extend(empty.map(|(&proxy, _)| (proxy, AlertEnd::Calmed, Cause::default())));
    }
}
