//! Derives one world from another: with or without a chunk, with other content, or by a merge.

use std::sync::Arc;

use super::{Chunk, World, WorldBuilder, WorldSource, check, edits::EditedPart};
use crate::{Command, Error};

/// The methods that return a world build it on the calling thread. The new world shares all that is
/// unchanged, so the time depends mostly on the size of the change.
impl World {
    /// Returns this world with a chunk added, replacing any chunk of the same name. A world may
    /// have 4,096 chunks.
    pub fn with_chunk(&self, name: &str, chunk: impl Into<Chunk>) -> Result<Self, Error> {
        self.with_chunk_edits([(name, Some(&chunk.into()))])
    }

    /// Returns this world without the chunk of this name.
    pub fn without_chunk(&self, name: &str) -> Result<Self, Error> {
        self.with_chunk_edits([(name, None)])
    }

    /// Returns this world with each named chunk set or removed in turn. It builds once.
    pub(crate) fn with_chunk_edits<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a str, Option<&'a Chunk>)>,
    ) -> Result<Self, Error> {
        Self::from_source(self.source.with_chunk_edits(edits)?, &[self])
    }

    /// Returns a world that is built from other content, with this world's chunks.
    pub fn revised(&self, content: WorldBuilder) -> Result<Self, Error> {
        let mut source = self.source.editing(EditedPart::Content);
        source.base = Arc::new(content.0);
        source.additions.configured = "".into();
        Self::from_source(source, &[self])
    }

    /// Returns the world that a town in this world moves to when the game gives it `other`.
    pub(crate) fn merged_with(&self, other: &Self) -> Result<Self, Error> {
        let Some(source) = self.source.merged_with(&other.source) else { return Ok(other.clone()) };
        source.check_chunk_count()?;
        Self::from_source(source, &[self, other])
    }

    /// Returns this world with `toml` applied on top of its content.
    pub(crate) fn configured(&self, toml: &str) -> Result<Self, Error> {
        let (draft, source) = self.source.configured(toml)?;
        Self::from_draft(draft, source, &[self])
    }

    /// Returns a world with the names and settings that some changes lead to, but with this world's
    /// ground. It is quick to make, and is good only for checking later commands.
    pub(crate) fn preview(&self, changes: &[&Command]) -> Result<Self, Error> {
        let mut source = WorldSource::clone(&self.source);
        for change in changes {
            // A later change may replace this chunk, which would hide its errors.
            if let Some((_, Some(chunk))) = change.chunk_edit() {
                chunk.0.check_items(&self.built.settings).map_err(Error::Content)?;
            }
            source = source.after(change)?;
        }
        let (blueprint, problems) = check(&source, &[self])?;
        let built = self
            .built
            .preview(blueprint)
            .map_err(|error| problems.errors_with(vec![error], &source))?;
        Ok(Self::new(built, problems, source))
    }

    /// Returns the names of the world's chunks, sorted.
    pub fn chunks(&self) -> impl Iterator<Item = &str> {
        self.source.additions.chunks.keys().map(String::as_str)
    }
}
