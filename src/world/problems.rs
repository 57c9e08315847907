//! What a built world remembers of its problems.

use townsfolk_content::{ContentError, Draft, ProblemLog, Problems};

use super::WorldSource;

/// A world's faults, and the way to give later errors their files and lines.
pub(super) enum WorldProblems {
    /// The log of the checks, which has the source texts.
    Logged(Box<ProblemLog>),
    /// The faults of a compiled world, whose source texts are packed.
    Compiled(Problems),
}

impl From<ProblemLog> for WorldProblems {
    fn from(log: ProblemLog) -> Self {
        Self::Logged(Box::new(log))
    }
}

impl WorldProblems {
    pub fn faults(&self) -> Problems {
        match self {
            Self::Logged(log) => log.faults(),
            Self::Compiled(faults) => faults.clone(),
        }
    }

    /// Locates errors that were found after the world was built from `source`.
    pub fn errors_with(&self, errors: Vec<ContentError>, source: &WorldSource) -> Problems {
        match self {
            Self::Logged(log) => log.errors_with(errors),
            Self::Compiled(_) => Draft::clone(&source.base).validate().1.errors_with(errors),
        }
    }
}
