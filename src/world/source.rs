//! The inputs from which a world is built. They are kept so that other worlds can be derived from
//! it.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use townsfolk_content::{Draft, Layout, check_name, look_up};
use townsfolk_supervisors::MAX_CHUNKS;

use super::{
    BaseContent, Chunk, WorldBuilder,
    edits::{EditHistory, EditedPart},
};
use crate::{Command, Error};

/// The most TOML that `configure` commands may add in total.
const MAX_CONFIGURED_BYTES: usize = 16 << 20;

/// Everything that a world was built from.
#[derive(Clone)]
pub(crate) struct WorldSource {
    /// The content from files and builder calls.
    pub base: Arc<BaseContent>,
    pub additions: Additions,
    /// The edits that have led to this world.
    pub(super) history: EditHistory,
}

/// What a running town has added to its content. A save holds these, but not the content.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Additions {
    /// Everything that `configure` commands have applied on top of the content, as one TOML text.
    pub configured: Arc<str>,
    pub chunks: BTreeMap<String, Chunk>,
}

impl WorldSource {
    /// Returns the source of a world that is not derived from another.
    pub fn new(base: BaseContent, additions: Additions) -> Self {
        Self { base: Arc::new(base), additions, history: EditHistory::default() }
    }

    /// Returns the source of a world that follows this one, and may differ from it in anything.
    pub fn replaced(&self, base: Arc<BaseContent>, additions: Additions) -> Self {
        Self { base, additions, history: self.history.with_edit(EditedPart::Everything) }
    }

    /// Returns a copy whose history says that `part` has changed. The caller makes the change.
    pub(super) fn editing(&self, part: EditedPart) -> Self {
        let history = self.history.with_edit(part);
        Self { base: self.base.clone(), additions: self.additions.clone(), history }
    }

    /// Returns a copy in which each named chunk has been set or removed in turn.
    pub(super) fn with_chunk_edits<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a str, Option<&'a Chunk>)>,
    ) -> Result<Self, Error> {
        let mut source = self.clone();
        for (name, chunk) in edits {
            let chunks = &mut source.additions.chunks;
            if let Some(chunk) = chunk {
                check_name("chunk", name).map_err(Error::Invalid)?;
                chunks.insert(name.into(), chunk.clone());
            } else {
                look_up("chunk", name, chunks).map_err(Error::Invalid)?;
                chunks.remove(name);
            }
            source.history.add_edit(EditedPart::Chunk(name.into()));
            source.check_chunk_count()?;
        }
        Ok(source)
    }

    /// Applies `toml` on top of the content. Returns the resulting draft, and its source.
    pub(super) fn configured(&self, toml: &str) -> Result<(Draft, Self), Error> {
        let draft = WorldBuilder(self.draft()?.into()).toml(toml)?.0.into_draft();
        let mut source = self.editing(EditedPart::Content);
        source.additions.configured = draft.toml_added_since(&source.base).into();
        if source.additions.configured.len() > MAX_CONFIGURED_BYTES {
            let most = MAX_CONFIGURED_BYTES >> 20;
            return Err(Error::Invalid(format!(
                "`configure` may add {most} MiB in all; use chunks"
            )));
        }
        Ok((draft, source))
    }

    /// Returns the source of the world that a command leads to.
    pub fn after(&self, command: &Command) -> Result<Self, Error> {
        match command {
            Command::Configure { toml } => self.configured(toml).map(|(_, source)| source),
            _ => self.with_chunk_edits(command.chunk_edit()),
        }
    }

    /// Returns this source with the edits that only `other` has, or `None` if a town that is given
    /// `other` should take it as it is.
    pub fn merged_with(&self, other: &Self) -> Option<Self> {
        let (history, parts) = self.history.merge(&other.history)?;
        let mut source = Self { history, ..self.clone() };
        parts.iter().for_each(|part| source.copy_part(part, other));
        Some(source)
    }

    /// Replaces one part with its version in `other`.
    fn copy_part(&mut self, part: &EditedPart, other: &Self) {
        match part {
            EditedPart::Chunk(name) => match other.additions.chunks.get(&**name) {
                Some(chunk) => _ = self.additions.chunks.insert(name.to_string(), chunk.clone()),
                None => _ = self.additions.chunks.remove(&**name),
            },
            EditedPart::Content => {
                self.base = other.base.clone();
                self.additions.configured = other.additions.configured.clone();
            }
            EditedPart::Everything => {
                self.base = other.base.clone();
                self.additions = other.additions.clone();
            }
        }
    }

    pub(super) fn check_chunk_count(&self) -> Result<(), Error> {
        match self.additions.chunks.len() {
            ..=MAX_CHUNKS => Ok(()),
            _ => Err(Error::Invalid(format!("a world has at most {MAX_CHUNKS} chunks"))),
        }
    }

    /// Whether this source and `other` differ at most in their chunks.
    pub(super) fn has_same_content(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.base, &other.base)
            && self.additions.configured == other.additions.configured
    }

    /// Returns the name and the layout of each chunk, sorted by name.
    pub(super) fn chunk_layouts(&self) -> impl Iterator<Item = (&str, &Arc<Layout>)> {
        self.additions.chunks.iter().map(|(name, chunk)| (&**name, &chunk.0))
    }

    /// Appends the lists of the chunks to those of `draft`.
    pub(super) fn with_chunks_in(&self, mut draft: Draft) -> Draft {
        self.chunk_layouts().for_each(|(_, layout)| draft.layout.append(Layout::clone(layout)));
        draft
    }

    /// Returns the content with the configured settings applied, but without the chunks.
    pub fn draft(&self) -> Result<Draft, Error> {
        let mut draft = Draft::clone(&self.base);
        let text = &self.additions.configured;
        if !text.is_empty() {
            draft.add_toml("what was configured", text).map_err(Error::Content)?;
        }
        Ok(draft)
    }
}
