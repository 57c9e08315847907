//! The problems that a world's author sees, and how they are displayed.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::source::Location;

/// How many problems are displayed in full. The rest are only counted.
const MAX_SHOWN: usize = 20;

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Severity {
    /// The world cannot run.
    Error,
    /// The world runs, but is unlikely to be what its author meant.
    Fault,
    /// Nothing is wrong, but the reader skipped something or had to guess. See [`Problems::notes`].
    Note,
}

/// One thing that is wrong with a world. It displays with the line at fault and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// Whether the world can run despite the problem.
    pub severity: Severity,
    /// The thing or key at fault, and the cause.
    pub message: String,
    /// How to fix the problem.
    pub remedy: Option<String>,
    /// Where the offending text is. It is `None` if the content came from a call, or if the problem
    /// concerns a whole file or world.
    pub location: Option<Location>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", without_control_characters(&self.message))?;
        let mut group = Group::with_level(Level::ERROR);
        if let Some(Location { file, line, column, excerpt, marked }) = &self.location {
            // The location line is written here, because the renderer would count the column from
            // the start of the excerpt.
            let indent = line.ilog10() as usize + 1;
            write!(f, "\n{:indent$}--> {}:{line}:{column}", "", without_control_characters(file))?;
            let mark = AnnotationKind::Primary.span(marked.clone());
            group = group.element(Snippet::source(excerpt).line_start(*line).annotation(mark));
        }
        if let Some(remedy) = &self.remedy {
            group = group.element(Level::HELP.message(without_control_characters(remedy)));
        }
        if group.is_empty() {
            Ok(())
        } else {
            write!(f, "\n{}", Renderer::plain().render(&[group]))
        }
    }
}

/// Replaces control characters, so that an author's text cannot steer a terminal or forge a line in
/// a log.
fn without_control_characters(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Everything that is wrong with a world. Errors come before faults, and each group is in file
/// order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problems {
    pub(crate) problems: Vec<Problem>,
    pub(crate) notes: Vec<Problem>,
}

impl Problems {
    /// Returns notes on what the reader skipped or had to guess, such as an extra column in a
    /// table. The notes are not counted among the problems.
    pub fn notes(&self) -> &[Problem] {
        &self.notes
    }
}

impl std::ops::Deref for Problems {
    type Target = [Problem];

    fn deref(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.iter().take(MAX_SHOWN).map(Problem::to_string).collect();
        f.write_str(&shown.join("\n\n"))?;
        match self.len() - shown.len() {
            0 => Ok(()),
            more => write!(f, "\n\nand {more} more, which `townsfolk check` lists"),
        }
    }
}
