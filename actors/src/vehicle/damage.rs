//! A vehicle's damage: from collisions, blows and blasts, until it is a wreck that its occupants leave.

use std::sync::Arc;

use actix::Handler;
use glam::Vec3;
use townsfolk_messages::{
    AgentId, Tag,
    city_request::CityRequest,
    combat::Wounded,
    event::EventData,
    impact::Blow,
    interrupt::Interrupt,
    perception::{ActionStimulus, Concealment, DEALT_DAMAGE, FactionMember, KILLED},
    vehicle::{Crash, DRIVER_SEAT, Jolt, OUSTED_STIMULUS, OccupantHit},
};

use super::VehicleActor;
use crate::{perception::CHEST_HEIGHT, turn::TurnContext};

impl VehicleActor {
    pub(super) fn is_wrecked(&self) -> bool {
        self.record.damage >= 1.0
    }

    /// Sets the share of its health that the vehicle has lost, and tells the host of any change.
    fn set_damage(&mut self, damage: f32, attacker: Option<AgentId>, turn: &mut TurnContext) {
        let damage = damage.clamp(0.0, 1.0);
        if damage == self.record.damage {
            return;
        }
        self.edit_record(turn).damage = damage;
        turn.emit_event(EventData::Damaged { health: 1.0 - damage, attacker });
        if self.is_wrecked() {
            turn.emit_event(EventData::Wrecked { attacker });
        }
    }

    /// Takes a blow's damage. The stand-ins of a vehicle that the blow wrecks take the blow too, once
    /// they have become people.
    pub(super) fn take_blow(&mut self, blow: &Blow, turn: &mut TurnContext) {
        let weapon = &turn.static_data.world.settings.weapon[&blow.weapon];
        let is_unarmed = weapon.unarmed;
        let usual = blow.damage.unwrap_or(weapon.vehicle_damage * blow.force[1]);
        if let Some(attacker) = blow.attacker {
            self.frighten_occupants(turn);
            // An attack on a vehicle is one on those in it.
            let is_occupied =
                self.is_crew_driving() || self.grant_table.grants().any(|it| it.1.is_occupied);
            if is_occupied && !self.is_aboard(attacker) {
                let wounded = Wounded {
                    faction: None,
                    is_fatal: false,
                    is_unarmed,
                    is_a_creature: false,
                    is_self_defence: false,
                };
                turn.send(attacker, wounded);
            }
        }
        let for_stand_ins = Blow { damage: None, is_fatal: false, ..blow.clone() };
        self.add_damage(if blow.is_fatal { 1.0 } else { usual }, for_stand_ins, turn);
    }

    /// Tells everyone in the vehicle, and a stand-in driver, that it is under attack.
    fn frighten_occupants(&self, turn: &mut TurnContext) {
        let Some(position) = turn.fleet().get(turn.agent).map(|it| it.kinematics.position) else {
            return;
        };
        let seated = self.grant_table.grants().filter(|it| it.1.is_occupied).map(|it| it.1.holder);
        for occupant in seated.chain([turn.agent]) {
            turn.send(occupant, Interrupt::new(OUSTED_STIMULUS, position, 1.0));
        }
    }

    /// Repairs or damages the vehicle, without harm to anyone in it.
    pub(super) fn set_health(&mut self, health: f32, turn: &mut TurnContext) {
        self.set_damage(1.0 - health, None, turn);
        if self.is_wrecked() {
            self.eject_crew(DRIVER_SEAT, None, turn);
        }
    }

    fn add_damage(&mut self, damage: f32, for_stand_ins: Blow, turn: &mut TurnContext) {
        self.set_damage(self.record.damage + damage, for_stand_ins.attacker, turn);
        if self.is_wrecked() {
            self.eject_crew(DRIVER_SEAT, Some(Arc::new(for_stand_ins)), turn);
        }
    }

    /// Takes the blast of a stimulus that has one. It falls off as for a person, from the vehicle's
    /// nearest side. The people who sit in the vehicle take it by themselves.
    pub(super) fn take_blast(&mut self, interrupt: &Interrupt, turn: &mut TurnContext) {
        let static_data = turn.static_data.clone();
        let Some((weapon, radius)) = static_data.blast(interrupt.kind) else { return };
        let Some(outline) = turn.fleet().get(turn.agent).map(|it| it.outline()) else { return };
        let nearest = outline.nearest_point(interrupt.position);
        let nearness = 1.0 - nearest.distance(interrupt.position) / radius;
        let [from, to] = [interrupt.position, nearest].map(|it| it + Vec3::Z * CHEST_HEIGHT);
        if nearness > 0.0 && static_data.world.ground.is_line_clear(from, to) {
            let blow = Blow::plain(weapon.to_owned(), outline.middle - interrupt.position);
            self.take_blow(&Blow { force: [nearness, nearness * nearness], ..blow }, turn);
        }
    }
}

impl Handler<Crash> for VehicleActor {
    type Result = ();

    fn handle(&mut self, Crash { change, other }: Crash, turn: &mut TurnContext) {
        let static_data = turn.static_data.clone();
        let settings = &static_data.world.settings;
        let severity = change.length() - settings.crash.harmless;
        if severity <= 0.0 {
            return;
        }
        let blow = Blow {
            damage: Some(severity * settings.crash.injury),
            ..Blow::plain(settings.traffic.weapon.clone(), -change.extend(0.0))
        };
        let jolt = Jolt(Arc::new(blow.clone()));
        for (_, entry) in self.grant_table.grants().filter(|it| it.1.is_occupied) {
            turn.send(entry.holder, jolt.clone());
        }
        self.set_damage(
            self.record.damage + severity / settings.crash.wrecks_at,
            Some(other),
            turn,
        );
        self.add_damage(0.0, blow, turn);
        self.finish_turn(turn);
    }
}

impl Handler<OccupantHit> for VehicleActor {
    type Result = ();

    /// The others take fright, and the vehicle does not wait for a member of its crew who is dead.
    fn handle(&mut self, OccupantHit { is_fatal }: OccupantHit, turn: &mut TurnContext) {
        self.frighten_occupants(turn);
        if let Some(seat) = self.record.crew.seat_of(turn.sender).filter(|_| is_fatal) {
            self.dismiss(seat, turn);
        }
        self.finish_turn(turn);
    }
}

impl Handler<Wounded> for VehicleActor {
    type Result = ();

    /// The vehicle has run the sender over while the game drove it with nobody in its seat. Witnesses can
    /// blame only the vehicle.
    fn handle(&mut self, Wounded { faction, is_fatal, .. }: Wounded, turn: &mut TurnContext) {
        let Some(position) = turn.fleet().get(turn.agent).map(|it| it.kinematics.position) else {
            return;
        };
        let act: Tag = if is_fatal { KILLED } else { DEALT_DAMAGE };
        turn.emit_event(EventData::Acted { act, victim: Some(turn.sender) });
        turn.send_to_city(CityRequest::BroadcastAction(ActionStimulus {
            performer: FactionMember { agent: turn.agent, faction: None },
            victim: Some(FactionMember { agent: turn.sender, faction }),
            act,
            position,
            concealment: Concealment::default(),
            is_lawful: false,
            cause: turn.cause,
        }));
    }
}
