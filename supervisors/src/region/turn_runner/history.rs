//! Records each turn in the history, with the mail and the requests that it has sent.

use townsfolk_actors::turn::TurnContext;
use townsfolk_messages::{
    AgentId, Cause,
    id::HOST,
    mail::{Mail, NpcMail},
};

use crate::{
    history::{HistoryRecord, RecordKind, SentMessage},
    region::RegionReport,
};

/// A turn that is being recorded. It remembers what had been sent before, to tell what the turn adds.
pub struct RecordedTurn {
    /// The length of the outbox when the turn began.
    earlier_mail: usize,
    /// The number of requests to the city when the turn began.
    earlier_requests: usize,
}

impl RecordedTurn {
    /// Records that `agent` handles `mail`, or its timer if there is no mail. Returns `None` if no
    /// history is kept.
    #[inline]
    pub fn begin(
        report: &mut RegionReport,
        turn: &TurnContext,
        agent: AgentId,
        from: AgentId,
        cause: Cause,
        mail: Option<&Mail>,
    ) -> Option<Self> {
        let history = report.history.as_mut()?;
        history.count_messages(mail.map_or("Wake", Mail::name), 1);
        history.open_turn = Some(history.records.len());
        let kind = RecordKind::Turn { from, mail: mail.cloned() };
        history.push(HistoryRecord { tick: turn.now, agent, cause, turn_offset: 0, kind });
        Some(Self {
            earlier_mail: turn.outbox.mail().len(),
            earlier_requests: report.city_requests.len(),
        })
    }

    /// Records what the turn has sent. If it has neither sent nor reported anything, its own record
    /// is usually removed again.
    #[cold]
    pub fn end(self, report: &mut RegionReport, turn: &TurnContext) {
        let Some(history) = &mut report.history else { return };
        let mut record_sent = |agent, to, cause, message| {
            let kind = RecordKind::Sent { to, message };
            history.push(HistoryRecord { tick: turn.now, agent, cause, turn_offset: 0, kind });
        };
        for envelope in turn.outbox.mail().iter().skip(self.earlier_mail) {
            record_sent(
                envelope.from,
                envelope.to,
                envelope.cause,
                SentMessage::Mail(envelope.mail.name()),
            );
        }
        for (agent, request, cause) in report.city_requests.iter().skip(self.earlier_requests) {
            record_sent(*agent, HOST, *cause, request.into());
        }
        history.open_turn = None;
        history.records.pop_if(|last| is_dropped_if_idle(&last.kind));
    }
}

/// Whether this is the record of a turn that is of no interest unless something follows from it.
/// A refusal or a revocation explains why an agent waits, and an alert proxy acts on its news only
/// later, so those are always kept.
fn is_dropped_if_idle(kind: &RecordKind) -> bool {
    let RecordKind::Turn { mail, .. } = kind else { return false };
    !matches!(mail, Some(Mail::Npc(NpcMail::Refusal(_) | NpcMail::Revoke(_)) | Mail::Alert(_)))
}
