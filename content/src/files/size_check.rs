//! Checks a world's files against the size limits before they are parsed.
//!
//! Parsing takes about fifty times a file's size in memory. Counting CSV rows and TOML brackets in
//! one pass takes none, so an oversized world is refused for little more than the cost of reading
//! it.

use std::ops::Range;

use toml_parser::lexer::{Token, TokenKind};

use super::csv::table::CsvTable;
use crate::{
    layout::{Layout, each_list},
    limits::{
        MAX_DEPTH, MAX_ITEMS, MAX_MESH_PARTS, MAX_POINTS, too_deep, too_many_items,
        too_many_mesh_parts, too_many_points,
    },
    problems::ContentError,
    source::SourceSpan,
};

/// How many items each list has so far, in the order of [`Layout::KEYS`].
pub(crate) struct ItemCounts([usize; Layout::KEYS.len()]);

/// The position of a list in [`Layout::KEYS`].
fn list_index(key: &str) -> Option<usize> {
    Layout::KEYS.iter().position(|&list| list == key)
}

impl ItemCounts {
    /// Starts the counts from the items that `layout` already has.
    pub fn of(layout: &Layout) -> Self {
        let mut counts = [0; Layout::KEYS.len()];
        each_list!(layout, |list, items| {
            counts[list_index(list).expect("it is a list")] = items.len();
        });
        Self(counts)
    }

    /// Counts the rows of a CSV file. The error points at the first row over the limit.
    pub fn add_table(
        &mut self,
        table: &CsvTable,
        source: usize,
        text: &str,
    ) -> Result<(), ContentError> {
        let (Some(list), Some(dialect)) = (list_index(table.list), table.detect_dialect(text))
        else {
            return Ok(());
        };
        dialect
            .row_spans(text)
            .try_for_each(|bytes| self.add_item(list, SourceSpan::new(source, bytes)))
    }

    /// Counts the items, points and nesting depth of a TOML file. Syntax errors are left to the
    /// parser.
    pub fn add_toml(&mut self, source: usize, text: &str) -> Result<(), ContentError> {
        let mut scan = TomlScan {
            counts: self,
            source,
            text,
            section: Section::Top,
            header: None,
            key: DottedKey::default(),
            is_in_value: false,
            open: Vec::new(),
        };
        toml_parser::Source::new(text).lex().try_for_each(|token| scan.scan_token(token))
    }

    fn add_item(&mut self, list: usize, span: SourceSpan) -> Result<(), ContentError> {
        self.0[list] += 1;
        if self.0[list] > MAX_ITEMS {
            return Err(ContentError::new(Layout::KEYS[list], too_many_items()).at(Some(span)));
        }
        Ok(())
    }
}

/// What the keys of a TOML table describe, as far as the limits need to know.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    /// The top level of the file, before its first header.
    Top,
    /// An item of the layout list with this index.
    Item(usize),
    Other,
}

/// What an open bracket holds, as far as the limits need to know.
#[derive(Clone, Copy, PartialEq)]
enum BracketContents<'a> {
    /// The keys of an inline table.
    Keys(Section),
    /// The items of the list with this index.
    Items(usize),
    /// The outlines under the key `holes`, in an item of the list with this index.
    Holes(usize),
    /// The positions of a line or an outline. The fields are the index of the item's list, and the
    /// key.
    Points(usize, &'a str),
    /// The vertices or the triangles of a mesh or a solid. The fields are as for `Points`.
    MeshParts(usize, &'a str),
    Other,
}

/// A `[` or `{` of a value that has not been closed yet.
struct Bracket<'a> {
    holds: BracketContents<'a>,
    bytes: Range<usize>,
    /// How many lists and tables have begun directly inside this bracket.
    children: usize,
}

/// The key that is being read, such as `scenario.bench.stay`.
#[derive(Default)]
struct DottedKey<'a> {
    last_part: &'a str,
    dots: usize,
}

impl<'a> DottedKey<'a> {
    fn undotted(&self) -> Option<&'a str> {
        (self.dots == 0).then_some(self.last_part)
    }
}

/// One pass over the tokens of a TOML file.
struct TomlScan<'a> {
    counts: &'a mut ItemCounts,
    source: usize,
    text: &'a str,
    /// The section that the latest header began.
    section: Section,
    /// While a header is being read, the byte range of its opening brackets: one bracket for a
    /// table, and two for a list item.
    header: Option<Range<usize>>,
    key: DottedKey<'a>,
    /// Whether the scan has passed the current key's `=`.
    is_in_value: bool,
    /// The brackets that are open, outermost first.
    open: Vec<Bracket<'a>>,
}

impl<'a> TomlScan<'a> {
    fn scan_token(&mut self, token: Token) -> Result<(), ContentError> {
        let bytes = token.span().start()..token.span().end();
        match token.kind() {
            TokenKind::LeftSquareBracket if self.open.is_empty() && !self.is_in_value => {
                let start = self.header.as_ref().map_or(bytes.start, |header| header.start);
                self.header = Some(start..bytes.end);
                self.check_depth(bytes.end - start, bytes)?;
            }
            TokenKind::RightSquareBracket if self.header.is_some() => self.end_header(bytes.end)?,
            TokenKind::LeftSquareBracket => self.open(self.list_contents(), bytes)?,
            TokenKind::LeftCurlyBracket => {
                self.open(BracketContents::Keys(self.table_contents()), bytes)?
            }
            TokenKind::RightSquareBracket => self.close(false),
            TokenKind::RightCurlyBracket => self.close(true),
            TokenKind::Equals => self.begin_value(),
            TokenKind::Comma if self.keys_here().is_some() => self.expect_key(),
            TokenKind::Newline if self.open.is_empty() => self.expect_key(),
            _ if self.is_in_value => {}
            TokenKind::Dot => {
                self.key.dots += 1;
                self.check_depth(self.key.dots, bytes)?;
            }
            TokenKind::Atom | TokenKind::BasicString | TokenKind::LiteralString => {
                self.key.last_part = self.text[bytes].trim_matches(['"', '\'']);
            }
            _ => {}
        }
        Ok(())
    }

    fn expect_key(&mut self) {
        self.key = DottedKey::default();
        self.is_in_value = false;
        self.header = None;
    }

    fn begin_value(&mut self) {
        self.is_in_value = true;
        // A key directly inside a list means that the list's bracket was never closed. What follows
        // must not be counted as that list's items.
        if let (None, Some(list)) = (self.keys_here(), self.open.last_mut()) {
            list.holds = BracketContents::Other;
        }
    }

    fn end_header(&mut self, end: usize) -> Result<(), ContentError> {
        let brackets = self.header.take().filter(|brackets| brackets.len() == 2);
        let Some((brackets, list)) = brackets.zip(self.key.undotted().and_then(list_index)) else {
            self.section = Section::Other;
            return Ok(());
        };
        self.section = Section::Item(list);
        self.counts.add_item(list, SourceSpan::new(self.source, brackets.start..end + 1))
    }

    /// Returns the table whose keys are being read, or `None` if the scan is directly inside a
    /// list.
    fn keys_here(&self) -> Option<Section> {
        match self.open.last().map(|bracket| bracket.holds) {
            None => Some(self.section),
            Some(BracketContents::Keys(section)) => Some(section),
            Some(_) => None,
        }
    }

    /// Works out what a list that begins at the current token holds.
    fn list_contents(&self) -> BracketContents<'a> {
        if let Some(Bracket { holds: BracketContents::Holes(list), .. }) = self.open.last() {
            return BracketContents::Points(*list, "holes");
        }
        match self.keys_here().zip(self.key.undotted()) {
            Some((Section::Top, key)) => {
                list_index(key).map_or(BracketContents::Other, BracketContents::Items)
            }
            Some((Section::Item(list), "holes")) => BracketContents::Holes(list),
            Some((Section::Item(list), key @ ("points" | "outline" | "path"))) => {
                BracketContents::Points(list, key)
            }
            Some((Section::Item(list), key @ ("vertices" | "triangles"))) => {
                BracketContents::MeshParts(list, key)
            }
            _ => BracketContents::Other,
        }
    }

    /// Works out what an inline table that begins at the current token describes.
    fn table_contents(&self) -> Section {
        match self.open.last() {
            Some(Bracket { holds: BracketContents::Items(list), .. }) => Section::Item(*list),
            _ => Section::Other,
        }
    }

    fn open(
        &mut self,
        holds: BracketContents<'a>,
        bytes: Range<usize>,
    ) -> Result<(), ContentError> {
        self.count_child(bytes.clone())?;
        self.check_depth(self.open.len() + 1, bytes.clone())?;
        self.open.push(Bracket { holds, bytes, children: 0 });
        if matches!(holds, BracketContents::Keys(_)) {
            self.expect_key();
        }
        Ok(())
    }

    /// Counts a list or a table against the limit of the list that holds it.
    fn count_child(&mut self, bytes: Range<usize>) -> Result<(), ContentError> {
        let Some(parent) = self.open.last_mut() else { return Ok(()) };
        parent.children += 1;
        let error = match parent.holds {
            BracketContents::Items(list) => {
                return self.counts.add_item(list, SourceSpan::new(self.source, bytes));
            }
            BracketContents::Points(list, key) if parent.children > MAX_POINTS => {
                ContentError::new(format!("{}, {key}", Layout::KEYS[list]), too_many_points())
            }
            BracketContents::MeshParts(list, key) if parent.children > MAX_MESH_PARTS => {
                ContentError::new(format!("{}, {key}", Layout::KEYS[list]), too_many_mesh_parts())
            }
            _ => return Ok(()),
        };
        Err(error.at(Some(SourceSpan::new(self.source, parent.bytes.clone()))))
    }

    /// Closes the innermost table or list, and any brackets that were left open inside it.
    fn close(&mut self, is_table: bool) {
        let matches =
            |bracket: &Bracket| matches!(bracket.holds, BracketContents::Keys(_)) == is_table;
        if let Some(depth) = self.open.iter().rposition(matches) {
            self.open.truncate(depth);
            self.is_in_value = true;
        }
    }

    fn check_depth(&self, depth: usize, bytes: Range<usize>) -> Result<(), ContentError> {
        if depth > MAX_DEPTH {
            return Err(
                ContentError::new("", too_deep()).at(Some(SourceSpan::new(self.source, bytes)))
            );
        }
        Ok(())
    }
}
