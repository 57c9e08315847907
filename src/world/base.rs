//! The content below a world's chunks. If it comes from a compiled file, it stays packed until
//! something reads it.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    sync::OnceLock,
};

use townsfolk_content::{Draft, SettingValue};

use super::compiled::{DerivedBlocks, PackedDraft};

/// A [`Draft`], to which it dereferences. Reading it unpacks a compiled one, and changing it also
/// discards what was derived from it.
#[derive(Clone)]
pub(crate) struct BaseContent {
    /// It is empty only while `packed` has the content.
    draft: OnceLock<Draft>,
    packed: Option<PackedDraft>,
    /// What was derived from `packed`, until a world is built from it.
    derived: Option<DerivedBlocks>,
}

impl From<Draft> for BaseContent {
    fn from(draft: Draft) -> Self {
        Self { draft: draft.into(), packed: None, derived: None }
    }
}

impl Default for BaseContent {
    fn default() -> Self {
        Draft::default().into()
    }
}

impl BaseContent {
    /// Makes the content of a compiled file.
    pub(super) fn compiled(packed: PackedDraft, derived: DerivedBlocks) -> Self {
        Self { draft: OnceLock::new(), packed: Some(packed), derived: Some(derived) }
    }

    /// Returns the content of a compiled file, and gives up what was derived from it.
    pub(super) fn take_compiled(&mut self) -> Option<(&PackedDraft, DerivedBlocks)> {
        self.packed.as_ref().zip(self.derived.take())
    }

    /// Sets a key on which no derived part and no check of a layout's item depends. Compiled content
    /// stays compiled.
    pub(super) fn set_run_setting(
        &mut self,
        table: &str,
        key: &str,
        value: impl Into<SettingValue>,
    ) {
        let value = value.into();
        if let Some(packed) = &mut self.packed {
            packed.settings.set(table, key, value.clone());
        }
        if let Some(draft) = self.draft.get_mut() {
            draft.set(table, key, value);
        }
    }

    pub fn into_draft(mut self) -> Draft {
        self.draft.take().unwrap_or_else(|| self.unpack())
    }

    fn unpack(&self) -> Draft {
        self.packed.as_ref().expect("content that has no draft is packed").unpack()
    }
}

impl Deref for BaseContent {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        self.draft.get_or_init(|| self.unpack())
    }
}

impl DerefMut for BaseContent {
    fn deref_mut(&mut self) -> &mut Draft {
        if let Some(packed) = self.packed.take() {
            self.draft.get_or_init(|| packed.unpack());
            self.derived = None;
        }
        self.draft.get_mut().expect("content that is not packed has a draft")
    }
}

impl fmt::Debug for BaseContent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.draft.get() {
            Some(draft) => draft.fmt(f),
            None => f.write_str("Compiled"),
        }
    }
}
