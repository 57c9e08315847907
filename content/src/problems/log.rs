//! Collects a world's errors, faults and notes, and finds the file and line of each.
//!
//! The log also suppresses follow-on errors: those in text that had a syntax error, and those about
//! an item that an earlier error removed.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{
    ContentError, ErrorSite, Problem, Problems, Severity, SyntaxError, cause_and_remedy, shortened,
    without_type_names,
};
use crate::{
    layout::{ListName, list_name},
    names::suggest,
    source::{SourceFile, SourceSpan},
    tree::Node,
};

/// Checking stops after this many errors.
const MAX_ERRORS: usize = 1000;

/// The maximum number of faults to report when an earlier error may have caused them all.
const MAX_UNCERTAIN_FAULTS: usize = 20;

/// A world's source files, where each item was written, and the problems found so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProblemLog {
    /// The source files. A span refers to its file by the index in this list.
    pub(crate) sources: Vec<Arc<SourceFile>>,
    /// Where each layout item was written, by list name. Each vector is parallel to its list.
    #[serde(deserialize_with = "origins_by_list")]
    pub(crate) origins: BTreeMap<ListName, Vec<ItemOrigin>>,
    /// The settings tree, whose spans say where each setting was written.
    pub(crate) settings: Node,
    errors: Vec<LoggedProblem>,
    faults: Vec<LoggedProblem>,
    notes: Vec<LoggedProblem>,
    /// The faults that the world lists in `world.accepted_faults`, which are not reported.
    pub(crate) accepted_faults: BTreeSet<String>,
    /// The spans that have syntax errors. Any values that the parser read from them are guesses.
    syntax_error_spans: Vec<SourceSpan>,
    /// The names of things that were removed because of an error. Later errors that call them
    /// unknown are suppressed.
    pub(crate) removed_names: BTreeSet<String>,
    /// Whether an error has removed geometry or text, which could make valid content seem faulty.
    pub(crate) has_gaps: bool,
}

/// Where an item of the layout was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ItemOrigin {
    pub name: Option<Box<str>>,
    /// The span of the whole item, unless the item came from an API call.
    pub span: Option<SourceSpan>,
    /// The span of each value, by key.
    pub value_spans: Arc<[(Box<str>, SourceSpan)]>,
}

/// Reads the origins of each list's items.
fn origins_by_list<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<ListName, Vec<ItemOrigin>>, D::Error> {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
    struct Key(#[serde(deserialize_with = "list_name")] ListName);

    let lists = BTreeMap::<Key, _>::deserialize(deserializer)?;
    Ok(lists.into_iter().map(|(Key(list), origins)| (list, origins)).collect())
}

/// A problem whose message is final, but whose span has not been turned into a line and column yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct LoggedProblem {
    span: Option<SourceSpan>,
    message: String,
    remedy: Option<String>,
}

impl ProblemLog {
    /// Logs an error, unless the log is full or the error only follows from an earlier one.
    pub fn error(&mut self, error: ContentError) {
        if self.is_full()
            || !matches!(error.site, ErrorSite::Span(_)) && self.refers_to_removed_name(&error)
        {
            return;
        }
        if !self.overlaps_syntax_error(self.span_of(&error)) {
            self.errors.push(self.entry(error));
        }
    }

    pub(crate) fn syntax_error(&mut self, (error, damaged): SyntaxError) {
        if !self.is_full() {
            self.errors.push(self.entry(error));
            self.syntax_error_spans.push(damaged);
        }
        self.has_gaps = true;
    }

    /// Whether `span` touches text that has a syntax error.
    pub(crate) fn overlaps_syntax_error(&self, span: Option<SourceSpan>) -> bool {
        let Some(SourceSpan { source, start, end }) = span else { return false };
        self.syntax_error_spans
            .iter()
            .any(|at| at.source == source && start <= at.end && at.start <= end)
    }

    /// Whether a syntax error may have swallowed keys of the table whose header is at `header`.
    pub(crate) fn may_lack_keys(&self, header: Option<SourceSpan>) -> bool {
        self.overlaps_syntax_error(header.filter(|_| !self.syntax_error_spans.is_empty()).map(
            |span| {
                let text = &self.sources[span.source].text[span.start..];
                let length = text.find("\n[").unwrap_or(text.len());
                if text.starts_with('[') {
                    SourceSpan { end: span.start + length, ..span }
                } else {
                    span
                }
            },
        ))
    }

    /// Records that an item of `list` was dropped or changed. Places, people and schedule rows do
    /// not count, because no geometry depends on them.
    pub(crate) fn note_gap(&mut self, list: &str) {
        self.has_gaps |= !["place", "person", "schedule"].contains(&list);
    }

    /// Resets an invalid value in `tree` to its default, and remembers the names that it declared.
    /// Returns whether the tree changed.
    pub(crate) fn revert(&mut self, tree: &mut Node, path: &[String], defaults: &Node) -> bool {
        let removed = path.last().zip(tree.revert(path, defaults));
        removed
            .map(|(key, node)| node.collect_declared_names(key, &mut self.removed_names))
            .is_some()
    }

    /// Returns the errors so far together with `errors`, without changing the log.
    pub fn errors_with(&self, errors: impl IntoIterator<Item = ContentError>) -> Problems {
        let mut log = self.clone();
        errors.into_iter().for_each(|error| log.error(error));
        log.errors()
    }

    /// Logs a note about something that the reader skipped or had to guess.
    pub(crate) fn note(&mut self, note: ContentError) {
        if self.notes.len() < MAX_ERRORS {
            self.notes.push(self.entry(note));
        }
    }

    pub(crate) fn notes(&self) -> Vec<Problem> {
        self.problems(&self.notes, Severity::Note)
    }

    /// Logs a fault: a problem that does not stop the world from running.
    pub fn fault(&mut self, fault: ContentError) {
        if !self.refers_to_removed_name(&fault) {
            self.faults.push(self.entry(fault));
        }
    }

    /// Logs a fault in data that was derived from the content, such as the navigation graph. If an
    /// error has left gaps in the content, the message says that this may be the cause.
    pub fn derived_fault(&mut self, fault: ContentError, remedy: &str) {
        if self.refers_to_removed_name(&fault)
            || self.has_gaps && self.faults.len() >= MAX_UNCERTAIN_FAULTS
        {
            return;
        }
        let caveat = if self.has_gaps { " (unless this follows from an error)" } else { "" };
        let message = shortened(&format!("{}: {}{caveat}", self.subject(&fault), fault.problem));
        let remedy = Some(shortened(remedy));
        self.faults.push(LoggedProblem { span: self.span_of(&fault), message, remedy });
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    pub fn errors(&self) -> Problems {
        let mut errors = self.problems(&self.errors, Severity::Error);
        errors.extend(self.is_full().then(|| Problem {
            severity: Severity::Error,
            message: format!("the search stopped at {MAX_ERRORS} errors"),
            remedy: Some("mend these, and check again".into()),
            location: None,
        }));
        Problems { problems: errors, notes: self.notes() }
    }

    /// Returns the faults, without those that the world accepts.
    pub fn faults(&self) -> Problems {
        let mut faults = self.problems(&self.faults, Severity::Fault);
        faults.retain(|Problem { message, .. }| {
            let (subject, cause) = message.split_once(": ").unwrap_or((message, message));
            ![message, subject, cause].iter().any(|&text| self.accepted_faults.contains(text))
        });
        Problems { problems: faults, notes: self.notes() }
    }

    /// Returns the errors, followed by the faults.
    pub fn all(&self) -> Problems {
        let mut all = self.errors();
        all.problems.extend(self.faults().problems);
        all
    }

    fn problems(&self, entries: &[LoggedProblem], severity: Severity) -> Vec<Problem> {
        let mut entries: Vec<_> = entries.iter().collect();
        entries.sort_by_key(|entry| entry.span);
        entries.dedup();
        let locate = |span: SourceSpan| self.sources[span.source].locate(span.start, span.end);
        let problem = |LoggedProblem { span, message, remedy }: &LoggedProblem| Problem {
            severity,
            message: message.clone(),
            remedy: remedy.clone(),
            location: span.map(locate),
        };
        entries.into_iter().map(problem).collect()
    }

    /// Whether the error says "no thing `name`" about something that an earlier error removed.
    fn refers_to_removed_name(&self, error: &ContentError) -> bool {
        let parts: Vec<_> = error.problem.split('`').collect();
        parts
            .chunks_exact(2)
            .any(|pair| pair[0].contains("no ") && self.removed_names.contains(pair[1]))
    }

    fn entry(&self, error: ContentError) -> LoggedProblem {
        let problem = without_type_names(&error.problem);
        let (cause, remedy) = cause_and_remedy(&problem);
        let subject = self.subject(&error);
        let message = if subject.is_empty() { cause.into() } else { format!("{subject}: {cause}") };
        let remedy = remedy
            .or_else(|| self.suggest_place(cause).or_else(|| self.suggest_tag(&error)))
            .as_deref()
            .map(shortened);
        LoggedProblem { span: self.span_of(&error), message: shortened(&message), remedy }
    }

    /// Suggests a name for a "no place" error from a task, which does not know the other places'
    /// names.
    fn suggest_place(&self, cause: &str) -> Option<String> {
        let name = cause.split_once("no place `")?.1.strip_suffix('`')?;
        let items =
            ["place", "building", "room"].into_iter().filter_map(|list| self.origins.get(list));
        Some(suggest(name, items.flatten().filter_map(|origin| origin.name.as_deref())))
    }

    /// Suggests a tag for a "no kind of place has this tag" error from a task's tuning. The tuning
    /// keeps only the tag's number, so the tag's name is looked up in the settings.
    fn suggest_tag(&self, error: &ContentError) -> Option<String> {
        let key = error.problem.strip_suffix(": no kind of place has this tag")?;
        let name =
            self.settings.entries_along(&format!("{}.{key}", error.subject)).pop()?.node.text()?;
        let kinds = self.settings.get("scenario")?.entries().iter();
        let tags = kinds.filter_map(|kind| kind.node.get("tag")?.text());
        let ancestors =
            tags.flat_map(|tag| tag.match_indices('.').map(|(dot, _)| &tag[..dot]).chain([tag]));
        Some(suggest(name, ancestors.collect::<BTreeSet<_>>()))
    }

    fn origin(&self, list: &str, index: usize) -> Option<&ItemOrigin> {
        self.origins.get(list)?.get(index)
    }

    fn subject(&self, error: &ContentError) -> String {
        let ErrorSite::Item { list, index, key } = error.site else { return error.subject.clone() };
        let item = match self.origin(list, index) {
            Some(ItemOrigin { name: Some(name), .. }) => format!("{list} `{name}`"),
            Some(ItemOrigin { span: Some(_), .. }) => list.into(),
            _ => format!("{list} {}", index + 1),
        };
        if key.is_empty() { item } else { format!("{item}, {key}") }
    }

    fn span_of(&self, error: &ContentError) -> Option<SourceSpan> {
        match error.site {
            ErrorSite::Span(span) => Some(span),
            ErrorSite::Item { list, index, key } => {
                let origin = self.origin(list, index)?;
                let value = origin.value_spans.iter().find(|(written, _)| **written == *key);
                value.map(|&(_, span)| span).or(origin.span)
            }
            ErrorSite::Subject => {
                // An error from a task's tuning has the rest of the setting's path at the start of
                // its text.
                let deeper = error.problem.split_once(": ").map_or("", |(path, _)| path);
                let entries = self.settings.entries_along(&format!("{}.{deeper}", error.subject));
                let last = entries.last()?;
                let is_table = !last.node.entries().is_empty();
                if is_table { last.key_span } else { last.node.span }
            }
        }
    }

    /// Returns `file:line` for a layout item, so that a message about another item can refer to it.
    pub(crate) fn item_file_and_line(&self, list: &str, index: usize) -> Option<String> {
        self.origin(list, index)?.span.map(|span| self.file_and_line(span))
    }

    pub(crate) fn file_and_line(&self, span: SourceSpan) -> String {
        let location = self.sources[span.source].locate(span.start, span.end);
        format!("{}:{}", location.file, location.line)
    }
}
