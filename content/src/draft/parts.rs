//! Takes a draft apart and puts it together again, for a compiled world, which reads each part only
//! when it is needed.

use serde::{Deserialize, Serialize};

use super::{
    Content, Draft, set_key,
    validate::{merge_schedule_rows, valid_settings},
};
use crate::{checks::routines::check_routines, layout::Layout, problems::ProblemLog, tree::Node};

/// A draft's settings, before they have their types.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SettingsTree(Node);

impl Draft {
    /// Returns the layout, the settings, and the log with the source texts.
    pub fn into_parts(self) -> (Layout, SettingsTree, ProblemLog) {
        (self.layout, SettingsTree(self.settings), self.log)
    }

    /// The inverse of [`Self::into_parts`].
    pub fn from_parts(layout: Layout, settings: SettingsTree, log: ProblemLog) -> Self {
        Self { layout, settings: settings.0, log }
    }
}

impl SettingsTree {
    /// Sets `key` in the table `table`.
    pub fn set(&mut self, table: &str, key: &str, value: toml::Value) {
        set_key(&mut self.0, table, key, value);
    }

    /// Joins the settings to a layout whose items have already passed their checks. Returns `None`
    /// if a setting is invalid. [`Draft::validate`] then says why.
    pub fn with_checked_layout(&self, layout: Layout) -> Option<Content> {
        let mut log = ProblemLog::default();
        let (mut settings, tags) = valid_settings(self.0.clone(), &mut log)?;
        merge_schedule_rows(&layout, &mut settings);
        check_routines(&layout, &settings, &mut log);
        (!log.has_errors()).then_some(Content { settings, tags, layout })
    }
}
