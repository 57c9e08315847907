//! What a built world knows of its problems.

use std::sync::OnceLock;

use townsfolk_content::{ContentError, Draft, ProblemLog, Problems};

use super::WorldSource;
use crate::Error;

/// A world's faults, and the way to give later errors their files and lines.
#[derive(Default)]
pub(super) struct WorldProblems {
    /// The log of the checks, which has the source texts. It is absent if the world was built without
    /// checking its whole content, which is then checked if the log is needed.
    log: Option<Box<ProblemLog>>,
    /// The faults are found on first use.
    faults: OnceLock<Problems>,
}

impl From<ProblemLog> for WorldProblems {
    fn from(log: ProblemLog) -> Self {
        Self { log: Some(Box::new(log)), faults: OnceLock::new() }
    }
}

impl WorldProblems {
    /// Takes the faults of a compiled world.
    pub fn with_faults(faults: Problems) -> Self {
        Self { log: None, faults: faults.into() }
    }

    /// Returns the faults of the `world` that was built from `source`.
    pub fn faults(&self, world: &townsfolk_world::World, source: &WorldSource) -> Problems {
        let find = || {
            let mut log = self.log(source);
            log_faults(world, &mut log);
            log.faults()
        };
        self.faults.get_or_init(find).clone()
    }

    /// Locates errors that were found after the content of `source` was checked.
    pub fn errors_with(&self, errors: Vec<ContentError>, source: &WorldSource) -> Error {
        Error::Content(self.log(source).errors_with(errors))
    }

    fn log(&self, source: &WorldSource) -> ProblemLog {
        self.log.as_deref().cloned().unwrap_or_else(|| {
            let draft = source.draft().unwrap_or_else(|_| Draft::clone(&source.base));
            source.with_chunks_in(draft).validate().1
        })
    }
}

/// Surveys `world` for likely mistakes, and adds them to `log`.
pub(crate) fn log_faults(world: &townsfolk_world::World, log: &mut ProblemLog) {
    for fault in world.find_faults() {
        log.derived_fault(
            ContentError::item(fault.list, fault.index, "", &fault.problem),
            &fault.remedy,
        );
    }
}
