//! The built-in model of an attack, which its victim resolves.

use actix::Handler;
use glam::{Vec2, Vec3};
use townsfolk_content::CombatSettings;
use townsfolk_messages::{
    channel::Channel,
    combat::{AttackResult, DEFENDED, Swing, Wounded},
    event::What,
    impact::Blow,
    note::Note,
    perception::{DEALT_DAMAGE, KILLED, Party},
};

use crate::{
    npc::Npc,
    perception::{CHEST, CROUCHED, EYES, Nature},
    task::Signal,
    turn::Turn,
};

impl Npc {
    fn resolve(&self, Swing { weapon, from, chance }: &Swing, turn: &mut Turn) -> AttackResult {
        let (stage, here) = (turn.stage.clone(), turn.position());
        let &CombatSettings { lunge, scatter, dodging, .. } = &stage.world.settings.combat;
        let Some(wield) = stage.world.settings.weapon.get(weapon).and_then(|it| it.wield.as_ref())
        else {
            return AttackResult::Missed;
        };
        let height = if self.record.concealment().is_crouched { CROUCHED } else { CHEST };
        let share = here.distance(*from) / (wield.reach + lunge);
        let chance = chance * if wield.ranged { 1.0 - scatter * share } else { 1.0 };
        if share > 1.0
            || !turn
                .circumstances()
                .is_line_clear([*from + Vec3::Z * EYES, here + Vec3::Z * height])
            || !turn.random.chance(chance)
        {
            return AttackResult::Missed;
        }
        let Nature { style, fighter, .. } = stage.natures.of(self.record.identity.as_deref());
        let is_on_guard = self.record.awareness().is_some_and(|own| own.stance.is_some())
            && !self.record.is_incapacitated();
        let defence = if is_on_guard {
            (fighter.defence * turn.board.difficulty(&stage.world)).min(0.95)
        } else {
            0.0
        };
        let is_in_front =
            (*from - here).truncate().dot(Vec2::from_angle(turn.pose().heading)) > 0.0;
        if style.blocks && !wield.ranged && is_in_front && turn.random.chance(defence) {
            AttackResult::Blocked
        } else if style.dodges
            && turn.random.chance(defence * dodging * if wield.ranged { dodging } else { 1.0 })
        {
            AttackResult::Dodged
        } else {
            AttackResult::Hit
        }
    }
}

impl Handler<Swing> for Npc {
    type Result = ();

    fn handle(&mut self, swing: Swing, turn: &mut Turn) {
        if self.record.vitals.is_dead() {
            return;
        }
        let (result, attacker) = (self.resolve(&swing, turn), turn.sender);
        turn.tell_host(What::Attacked { attacker, weapon: swing.weapon.clone(), result });
        if result == AttackResult::Hit {
            let blow = Blow {
                attacker: Some(attacker),
                ..Blow::plain(swing.weapon, turn.position() - swing.from)
            };
            let impact = self.record.suffer(&blow, turn);
            self.take_impact(impact, turn);
        } else if result != AttackResult::Missed {
            let note = Note { topic: DEFENDED, value: (result == AttackResult::Blocked).into() };
            self.offer(Some(Channel::Primary), || Signal::Note(note, Some(attacker)), turn);
        }
    }
}

impl Handler<Wounded> for Npc {
    type Result = ();

    fn handle(&mut self, Wounded { faction, is_fatal }: Wounded, turn: &mut Turn) {
        let victim = Party { agent: turn.sender, faction };
        if !self.record.vitals.is_dead() {
            self.record.commit_deed(
                if is_fatal { KILLED } else { DEALT_DAMAGE },
                Some(victim),
                turn,
            );
        }
    }
}
