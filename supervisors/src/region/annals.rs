//! Notes the turns of a region for the chronicle, with what each has sent.

use townsfolk_messages::{
    AgentId, Cause,
    alert::Dispatch,
    id::HOST,
    mail::{Mail, NpcMail},
};

use super::turns::Turns;
use crate::chronicle::{Happening, Record};

/// How much mail, and how many dispatches, there were before a turn.
pub struct Opened(usize, usize);

/// Where it becomes mail, it has that mail's name.
fn name(dispatch: &Dispatch) -> &'static str {
    match dispatch {
        Dispatch::Join(_) => "JoinAlert",
        Dispatch::Leave => "LeaveAlert",
        Dispatch::Retarget(_) => "Refocus",
        Dispatch::Pardon(_) => "Conclude",
        Dispatch::Call(_) => "Summons",
        Dispatch::Deed(_) => "Deed",
        Dispatch::Say { .. } => "Say",
        Dispatch::Helm(_) => "Helm",
        Dispatch::Crime { .. } => "Crime",
        Dispatch::Pursued(..) => "Pursued",
        Dispatch::PullUp(_) => "PullUp",
        Dispatch::Eject => "Eject",
        Dispatch::Fetch { .. } => "Fetch",
    }
}

impl Turns<'_> {
    #[inline]
    pub fn open_note(
        &mut self,
        [agent, from]: [AgentId; 2],
        cause: Cause,
        mail: Option<&Mail>,
    ) -> Option<Opened> {
        let annal = self.report.annal.as_mut()?;
        annal.count(mail.map_or("Wake", Mail::name), 1);
        annal.turn = Some(annal.records.len());
        let happening = Happening::Turn { from, mail: mail.cloned() };
        annal.push(Record { tick: self.turn.now, agent, cause, turn: 0, happening });
        Some(Opened(self.turn.outbox.len(), self.report.dispatches.len()))
    }

    /// A turn that has come to nothing is struck out, unless it was bad news, or news that a proxy acts on later.
    #[cold]
    pub fn close_note(&mut self, Opened(mail, dispatches): Opened) {
        let Some(annal) = &mut self.report.annal else { return };
        let mail =
            self.turn.outbox.iter().skip(mail).map(|it| (it.from, it.to, it.cause, it.mail.name()));
        let dispatches = self.report.dispatches.iter().skip(dispatches);
        for (agent, to, cause, message) in
            mail.chain(dispatches.map(|it| (it.0, HOST, it.2, name(&it.1))))
        {
            let happening = Happening::Sent { to, message };
            annal.push(Record { tick: self.turn.now, agent, cause, turn: 0, happening });
        }
        annal.turn = None;
        annal.records.pop_if(|last| match &last.happening {
            Happening::Turn {
                mail: Some(Mail::Npc(NpcMail::Refusal(_) | NpcMail::Revoke(_)) | Mail::Alert(_)),
                ..
            } => false,
            happening => matches!(happening, Happening::Turn { .. }),
        });
    }
}
