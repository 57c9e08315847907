//! The text of a source file, which is kept so that problems can quote it.

use std::{fmt, ops::Range, sync::OnceLock};

use serde::{Deserialize, Serialize};

/// How much of a long line is quoted, in bytes: before the offending text, of that text, and after
/// it.
const CONTEXT: [usize; 3] = [50, 60, 20];

/// The name and the text of one of a world's files.
#[derive(Serialize, Deserialize)]
pub(crate) struct SourceFile {
    name: String,
    /// The file's text, without a byte-order mark, and with every line ending converted to `\n`.
    pub text: String,
    /// The byte offset of each line. The offsets are computed when they are first needed.
    #[serde(skip)]
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(name: &str, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            text = text.replace('\r', "\n");
        }
        Self { name: name.into(), text, line_starts: OnceLock::new() }
    }

    /// Returns the number of the line that holds a byte, counted from 1, and the byte offset of
    /// that line.
    pub fn line_of(&self, byte: usize) -> (usize, usize) {
        let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| [0].into_iter().chain(after_breaks).collect());
        let line = starts.partition_point(|&start| start <= byte);
        (line, starts[line - 1])
    }

    /// Turns a byte range into a line, a column and an excerpt.
    pub fn locate(&self, start: usize, end: usize) -> Location {
        let text = &self.text;
        let start = text.floor_char_boundary(start.min(text.trim_end().len()));
        let (line, line_start) = self.line_of(start);
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let end = text.floor_char_boundary(end.clamp(start, line_end).min(start + CONTEXT[1]));
        let is_short = line_end - line_start <= CONTEXT.iter().sum();
        let [from, to] = if is_short {
            [line_start, line_end]
        } else {
            [start.saturating_sub(CONTEXT[0]).max(line_start), line_end.min(end + CONTEXT[2])]
        }
        .map(|byte| text.floor_char_boundary(byte));
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let [before, marked, after] = [from..start, start..end, end..to]
            .map(|part| text[part].replace(|c: char| c.is_control() && c != '\t', "\u{fffd}"));
        let before = format!("{}{before}", dots(from > line_start));
        Location {
            file: self.name.clone(),
            line,
            column: text[line_start..start].chars().count() + 1,
            marked: before.len()..before.len() + marked.len(),
            excerpt: format!("{before}{marked}{after}{}", dots(to < line_end)),
        }
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A stretch of text in one of a world's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The file's path.
    pub file: String,
    /// The line number, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// The line's text. A long line is cut down to the part round the offending text.
    pub(crate) excerpt: String,
    /// The byte range of the offending text in `excerpt`.
    pub(crate) marked: Range<usize>,
}

impl Location {
    /// Returns the offending text, up to the end of its first line.
    pub fn text(&self) -> &str {
        &self.excerpt[self.marked.clone()]
    }
}

/// A byte range in one of a world's source files. Content that came from an API call has no span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SourceSpan {
    /// The file's index in the problem log's sources.
    pub source: usize,
    pub start: usize,
    pub end: usize,
}

impl SourceSpan {
    pub fn new(source: usize, bytes: Range<usize>) -> Self {
        Self { source, start: bytes.start, end: bytes.end }
    }

    /// Returns the smallest span that covers both spans, which must be in one file.
    pub fn join(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end), ..self }
    }
}
