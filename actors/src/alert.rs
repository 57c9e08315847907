//! The alert proxy: the actor that pools what the members of one alert know about a threat.
//!
//! Members report to the proxy through the city. The proxy merges their reports, sends updates to
//! the members that know less, calls for backup, and switches target when a greater threat has
//! drawn enough of its members away.

use std::{collections::BTreeMap, sync::Arc};

use actix::{Actor, Handler, Supervised};
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    AgentId, Tick,
    alert::{AlertMembership, AlertNews, AlertUpdate, BackupCall, Witness},
    city_request::CityRequest,
    fault::{self, Fault},
    perception::{AlertTarget, ThreatInfo},
    time::Wake,
};
use townsfolk_world::World;

use crate::turn::TurnContext;

/// The most members that get an update in one tick. A larger alert takes several ticks to update
/// them all.
const MAX_UPDATES_PER_TICK: usize = 256;
/// The most witnesses around whom one call for backup goes out.
const MAX_CALLERS: usize = 4;
/// How many ticks a report may spend in the mail. Times that differ by no more than this count as
/// the same.
const MAIL_DELAY_TICKS: u64 = 3;

/// The actor of one alert.
#[derive(Debug, Serialize, Deserialize)]
pub struct AlertProxy {
    pub state: AlertState,
    schedule: AlertSchedule,
}

/// The part of an alert proxy that survives a failure. The region applies all news to it directly,
/// whether or not the proxy is running, and by code that cannot fail.
#[derive(Debug, Serialize, Deserialize)]
pub struct AlertState {
    /// What the members know together.
    threat_info: ThreatInfo,
    /// The factor on the threat level in the updates to members.
    propagation: f32,
    pub members: BTreeMap<AgentId, AlertMember>,
    /// Present while a pass of updates is due or under way. The pass goes on from the member with
    /// this id.
    next_to_update: Option<AgentId>,
    /// Whether that pass must start at once, without waiting for `alert.brief_every`.
    is_urgent: bool,
    /// The witnesses that want backup, with the most recent first.
    callers: Vec<(AgentId, Witness)>,
    /// The greater threats that members have left this alert for. Each has a weight: the sum, over
    /// those members, of influence times threat level.
    rival_threats: BTreeMap<AlertTarget, (f32, ThreatInfo)>,
    /// The tick at which the target died, was removed or was pardoned.
    ended_at: Option<Tick>,
}

/// What an alert proxy knows about one of its members.
#[derive(Debug, Serialize, Deserialize)]
pub struct AlertMember {
    /// The member's weight when the proxy decides whether to switch target.
    influence: f32,
    /// The ticks of the newest position and of the newest action that the member knows of. It is
    /// absent if the member knows nothing.
    known_ticks: Option<[Tick; 2]>,
}

/// When an alert proxy may next act. A restart resets this.
#[derive(Debug, Default, Serialize, Deserialize)]
struct AlertSchedule {
    /// The earliest tick for the next pass of updates that is not urgent.
    next_update: Tick,
    /// The earliest tick for the next call for backup.
    next_call: Tick,
    /// Whether a member has left for another threat since the proxy last weighed the rival threats.
    has_new_rival: bool,
}

/// The id from which a pass over all members starts.
const LOWEST_ID: AgentId = AgentId::from_bits(0);

impl AlertState {
    /// Applies a message from the city, and schedules the updates that it makes necessary.
    pub fn apply_news(&mut self, news: &AlertNews, now: Tick, world: &World) {
        let before = self.threat_info;
        match *news {
            AlertNews::Join(member, membership) => self.join(member, membership, world),
            AlertNews::Leave(member, rival) => self.leave(member, rival, world),
            AlertNews::Retarget(threat_info) => {
                self.threat_info = threat_info;
                self.ended_at = None;
                self.callers = Vec::new();
                self.rival_threats = BTreeMap::new();
                self.update_everyone();
            }
            AlertNews::Conclude => {
                self.ended_at = Some(now);
                self.update_everyone();
            }
        }
        if before.act != self.threat_info.act && before.threat < self.threat_info.threat {
            self.update_everyone();
        } else if before != self.threat_info {
            self.next_to_update.get_or_insert(LOWEST_ID);
        }
    }

    /// Adds or updates a member. Only a member's own observations add to what the alert knows.
    fn join(&mut self, member: AgentId, membership: AlertMembership, world: &World) {
        let AlertMembership { influence, threat_info, witness } = membership;
        let is_same_target = threat_info.target == self.threat_info.target;
        let known_ticks = (is_same_target && self.ended_at.is_none())
            .then_some([threat_info.perceived_at, threat_info.acted_at]);
        self.members.insert(member, AlertMember { influence, known_ticks });
        if let Some(witness) = witness.filter(|_| is_same_target) {
            // An action that came after the alert ended starts it again.
            self.ended_at.take_if(|ended_at| threat_info.acted_at > *ended_at + MAIL_DELAY_TICKS);
            self.threat_info.merge(threat_info, world.clock.ticks(world.settings.awareness.fresh));
            self.propagation = self.propagation.max(witness.propagation);
            self.note_caller(member, witness);
        }
        if self.needs_update(&self.members[&member]) {
            self.next_to_update = Some(LOWEST_ID);
        }
    }

    /// Removes a member. If it has left for a clearly greater threat, that rival gains its weight.
    fn leave(&mut self, member: AgentId, rival: Option<ThreatInfo>, world: &World) {
        let influence = self.members.remove(&member).map_or(0.0, |member| member.influence);
        let threshold = self.threat_info.threat * world.settings.awareness.margin;
        if let Some(rival) = rival.filter(|rival| rival.threat > threshold) {
            let (weight, latest) = self.rival_threats.entry(rival.target).or_insert((0.0, rival));
            *weight += influence * rival.threat;
            *latest = rival;
        }
    }

    /// Schedules an urgent update for every member.
    fn update_everyone(&mut self) {
        self.next_to_update = Some(LOWEST_ID);
        self.is_urgent = true;
        self.members.values_mut().for_each(|member| member.known_ticks = None);
    }

    /// Adds a witness to the callers or removes it, according to whether it is calling for backup.
    fn note_caller(&mut self, agent: AgentId, witness: Witness) {
        self.callers.retain(|it| it.0 != agent);
        if witness.is_calling_backup {
            self.callers.insert(0, (agent, witness));
            self.callers.truncate(MAX_CALLERS);
        }
    }

    /// Whether the member knows less than the alert does.
    fn needs_update(&self, member: &AlertMember) -> bool {
        member.known_ticks.is_none_or(|[perceived_at, acted_at]| {
            self.ended_at.is_none()
                && (perceived_at + MAIL_DELAY_TICKS < self.threat_info.perceived_at
                    || acted_at + MAIL_DELAY_TICKS < self.threat_info.acted_at)
        })
    }

    /// The rival threat whose weight exceeds that of this alert's remaining members, if any. Of
    /// rivals with equal weights, the one with the greater target id wins.
    fn dominant_rival(&self) -> Option<ThreatInfo> {
        let &(weight, rival) = self.rival_threats.values().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let influence: f32 = self.members.values().map(|member| member.influence).sum();
        (weight > influence * self.threat_info.threat).then_some(rival)
    }
}

impl AlertProxy {
    /// Creates a proxy from its first member's report. The member itself joins by a later
    /// [`AlertNews::Join`].
    pub fn new(first: &AlertMembership) -> Self {
        let propagation = first.witness.map_or(1.0, |it| it.propagation);
        Self {
            state: AlertState {
                threat_info: first.threat_info,
                propagation,
                members: BTreeMap::new(),
                next_to_update: None,
                is_urgent: false,
                callers: Vec::new(),
                rival_threats: BTreeMap::new(),
                ended_at: None,
            },
            schedule: AlertSchedule::default(),
        }
    }

    /// Sends an update to the members that need one, starting at the id `from`, up to the limit for
    /// one tick.
    fn send_updates(&mut self, from: AgentId, turn: &mut TurnContext) {
        let state = &mut self.state;
        let threat_info = ThreatInfo {
            threat: state.threat_info.threat * state.propagation,
            ..state.threat_info
        };
        let update = Arc::new(AlertUpdate { threat_info, is_over: state.ended_at.is_some() });
        let behind = state.members.range(from..).filter(|(_, member)| state.needs_update(member));
        let mut due: Vec<_> = behind.map(|(&id, _)| id).take(MAX_UPDATES_PER_TICK + 1).collect();
        state.next_to_update = due.split_off(due.len().min(MAX_UPDATES_PER_TICK)).pop();
        for member in due {
            state.members.entry(member).and_modify(|it| {
                it.known_ticks = Some([threat_info.perceived_at, threat_info.acted_at])
            });
            turn.send(member, update.clone());
        }
        if state.next_to_update.is_none() {
            state.is_urgent = false;
            self.schedule.next_update =
                turn.tick_after(turn.static_data.world.settings.alert.brief_every);
        }
    }

    /// Forgets the rival threats that are stale or pardoned, and asks the city to retarget the alert
    /// if a remaining one now outweighs it.
    fn switch_to_dominant_rival(&mut self, turn: &mut TurnContext) {
        let world = &turn.static_data.world;
        let stale = world.clock.ticks(world.settings.awareness.lose_after);
        self.state.rival_threats.retain(|_, (_, rival)| {
            turn.now.since(rival.perceived_at) <= stale && !turn.blackboard.is_pardoned(rival)
        });
        if std::mem::take(&mut self.schedule.has_new_rival)
            && let Some(rival) = self.state.dominant_rival()
        {
            self.state.rival_threats.clear();
            turn.send_to_city(CityRequest::RetargetAlert(rival));
        }
    }

    /// Sends out the witnesses' call for backup if one is due, unless the alert has ended.
    fn call_for_backup(&mut self, turn: &mut TurnContext) {
        if self.schedule.next_call > turn.now || self.state.callers.is_empty() {
            return;
        }
        let callers = self.state.callers.drain(..).map(|(_, witness)| witness).collect();
        self.schedule.next_call = turn.tick_after(turn.static_data.world.settings.alert.call_every);
        if self.state.ended_at.is_none() {
            let threat_info = self.state.threat_info;
            turn.send_to_city(CityRequest::CallBackup(BackupCall { threat_info, callers }));
        }
    }

    /// Sets the timer for the next piece of work that is due, but no earlier than `soonest`.
    fn set_timer(&self, soonest: Tick, turn: &mut TurnContext) {
        let AlertState { next_to_update, callers, is_urgent, .. } = &self.state;
        let update =
            next_to_update.map(|_| if *is_urgent { turn.now } else { self.schedule.next_update });
        let due = update
            .into_iter()
            .chain((!callers.is_empty()).then_some(self.schedule.next_call))
            .chain(self.schedule.has_new_rival.then_some(turn.now))
            .min();

        turn.effects_mut().wake_at = Some(due.unwrap_or(Tick::NEVER).max(soonest));
    }
}

impl Actor for AlertProxy {
    type Context = TurnContext;

    fn started(&mut self, turn: &mut TurnContext) {
        self.set_timer(turn.now + 1, turn);
    }
}

impl Supervised for AlertProxy {
    /// Updates every member again, because the proxy cannot tell which of its last updates were
    /// sent.
    fn restarting(&mut self, _: &mut TurnContext) {
        self.schedule = AlertSchedule::default();
        self.state.update_everyone();
    }
}

impl Handler<AlertNews> for AlertProxy {
    type Result = ();

    /// The region has already applied the news to the state, so only the timer is left to set.
    fn handle(&mut self, news: AlertNews, turn: &mut TurnContext) {
        self.schedule.has_new_rival |= matches!(news, AlertNews::Leave(_, Some(_)));
        // Timers run after mail, so a timer for this tick deals with all the tick's news at once.
        self.set_timer(turn.now, turn);
    }
}

impl Handler<Wake> for AlertProxy {
    type Result = ();

    fn handle(&mut self, _: Wake, turn: &mut TurnContext) {
        self.switch_to_dominant_rival(turn);
        let may_update = self.schedule.next_update <= turn.now || self.state.is_urgent;
        if let Some(from) = self.state.next_to_update.filter(|_| may_update) {
            self.send_updates(from, turn);
        }
        self.call_for_backup(turn);
        turn.effects_mut().relocation = Some(self.state.threat_info.position);
        self.set_timer(turn.now + 1, turn);
    }
}

impl Handler<Fault> for AlertProxy {
    type Result = ();

    fn handle(&mut self, _: Fault, _: &mut TurnContext) {
        fault::inject();
    }
}
