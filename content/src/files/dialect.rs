//! Finds the delimiter, the header and the decimal mark of a CSV file, and splits it into cells.

use std::{cmp::Reverse, ops::Range};

use super::cell::evident_mark;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// Rows with text among which the header must be.
const MAX_HEADER_ROW: usize = 50;

pub(super) struct Row {
    pub bytes: Range<usize>,
    /// Each without the spaces round it, and where it was written.
    pub cells: Vec<(String, Range<usize>)>,
    /// If so, it has swallowed the rows that follow.
    pub has_open_quote: bool,
}

pub(super) struct Sheet {
    /// What stands above the header.
    pub titles: Vec<Row>,
    pub header: Row,
    pub delimiter: u8,
}

impl Row {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|(text, _)| text.as_str()).filter(|text| !text.is_empty())
    }
}

impl Sheet {
    /// The header is the first row with the most known columns, under any delimiter.
    pub fn find(text: &str, is_column: impl Fn(&str) -> bool) -> Option<Self> {
        let best = |delimiter| {
            let mut titles: Vec<_> = rows(text, 0, delimiter).take(MAX_HEADER_ROW).collect();
            let known = titles.iter().map(|row| row.filled().filter(|c| is_column(c)).count());
            let (known, index) = known.map(Reverse).zip(0..).min().filter(|(n, _)| n.0 > 0)?;
            let header = titles.drain(index..).next()?;
            Some((known, Self { titles, header, delimiter }))
        };
        let sheets = DELIMITERS.into_iter().filter_map(best);
        sheets.min_by_key(|(known, _)| *known).map(|(_, sheet)| sheet)
    }

    /// The rows of data: without empty ones, comments, or repeats of the header.
    pub fn rows(&self, text: &str) -> impl Iterator<Item = Row> {
        let is_comment = |row: &Row| {
            row.cells[0].0.starts_with('#')
                && row.filled().all(|cell| !cell.ends_with(|c: char| c.is_ascii_digit()))
        };
        let rows = rows(text, self.header.bytes.end, self.delimiter);
        rows.filter(move |row| {
            (row.has_open_quote || !is_comment(row)) && !row.filled().eq(self.header.filled())
        })
    }

    /// The mark that the file's numbers use, or else the one that goes with its delimiter.
    pub fn decimal_mark(&self, text: &str) -> Option<char> {
        let mut seen = [false; 2];
        for row in self.rows(text) {
            row.filled()
                .filter_map(evident_mark)
                .for_each(|mark| seen[usize::from(mark == ',')] = true);
        }
        match (seen, self.delimiter) {
            ([true, true], _) => None,
            ([false, true], _) | ([false, false], b';') => Some(','),
            _ => Some('.'),
        }
    }
}

/// The rows with any text, from the byte `start` on.
fn rows(text: &str, start: usize, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(&text.as_bytes()[start..]);
    let mut record = csv::StringRecord::new();
    let rows = std::iter::from_fn(move || {
        let from = start + reader.position().byte() as usize;
        reader.read_record(&mut record).ok().filter(|&has_record| has_record)?;
        let written = text[from..start + reader.position().byte() as usize].trim_end_matches('\n');
        let line = written.trim_start_matches('\n');
        let from = from + written.len() - line.len();
        let has_open_quote = line.contains('\n') && line.matches('"').count() % 2 == 1;
        Some(Row {
            bytes: from..from + line.len(),
            cells: cells(&record, line, from),
            has_open_quote,
        })
    });
    rows.filter(|row| row.filled().next().is_some())
}

fn cells(record: &csv::StringRecord, line: &str, start: usize) -> Vec<(String, Range<usize>)> {
    let mut searched = 0;
    let locate = |field: &str| {
        let text =
            field.trim_matches(|c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c));
        // After a space, as in `a, "b"`, the reader takes quotes for part of the text.
        let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let text = inner.filter(|_| field.starts_with(' ')).unwrap_or(text);
        let found = line[searched..].find(text).map(|at| searched + at..searched + at + text.len());
        let bytes = found.unwrap_or(searched..searched);
        searched = bytes.end;
        (text.replace('\u{a0}', " "), start + bytes.start..start + bytes.end)
    };
    record.iter().map(locate).collect()
}
