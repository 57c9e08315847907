//! Makes the text of an error fit to show.

use crate::suggest;

/// Bytes of a message, which may quote any amount of an author's text.
const MAX_MESSAGE: usize = 600;

/// Parts a problem at its first semicolon outside quoted text. Where serde lists what a task's
/// parameters may be, that becomes the remedy.
pub(crate) fn cause_and_remedy(problem: &str) -> (&str, Option<String>) {
    let is_unquoted = |&(at, _): &(usize, _)| problem[..at].matches('`').count().is_multiple_of(2);
    if let Some((at, _)) = problem.match_indices("; ").take(MAX_MESSAGE).find(is_unquoted) {
        return (&problem[..at], Some(problem[at + 2..].into()));
    }
    match problem.split_once("`, expected ") {
        Some((cause, choices)) if cause.contains("unknown ") => {
            let name = cause.rsplit('`').next().unwrap_or_default();
            (&problem[..=cause.len()], Some(suggest(name, choices.split('`').skip(1).step_by(2))))
        }
        _ => (problem, None),
    }
}

pub(crate) fn shortened(text: &str) -> String {
    if text.len() <= MAX_MESSAGE {
        return text.into();
    }
    let head = text.floor_char_boundary(MAX_MESSAGE / 2);
    let tail = text.floor_char_boundary(text.len() - MAX_MESSAGE / 2);
    format!("{} ... {}", &text[..head], &text[tail..])
}
