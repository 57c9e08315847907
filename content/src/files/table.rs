//! Lists that may be written as CSV. A row becomes the tree that its TOML would have given.

use super::{
    cell::{Cell, guarded},
    dialect::{Row, Sheet},
    node::{Entry, Node, Spot, Value},
};
use crate::{ContentError, Log, PlaceDef, names::nearest, suggest};

/// Columns that are the author's own.
const REMARKS: [&str; 4] = ["note", "notes", "comment", "comments"];

/// A column is a key of its list's items. But `x`, `y` and `z` make up the position `at`, and
/// `from_x`, `from_y` and `from_z` the position `from`.
pub(crate) struct Table {
    pub file: &'static str,
    pub list: &'static str,
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    /// Whether a column that resembles none of these is passed over, and not refused.
    pub allows_others: bool,
}

pub(crate) const TABLES: [Table; 4] = [
    Table {
        file: "places.csv",
        list: "place",
        required: &["name", "kind", "x", "y"],
        allows_others: false,
        optional: &["z", "facing", "seats", "group", "for", "opens"],
    },
    Table {
        file: "people.csv",
        list: "person",
        required: &["name", "x", "y"],
        optional: &[
            "z",
            "facing",
            "behaviour",
            "when",
            "in_view",
            "essential",
            "game_tag",
            "faction",
            "tags",
            "archetype",
            "routine",
            "home",
            "work",
            "district",
            "respawn",
        ],
        allows_others: false,
    },
    Table {
        file: "links.csv",
        list: "link",
        required: &["name", "from_x", "from_y", "to_x", "to_y"],
        optional: &[
            "from_z", "to_z", "kind", "one_way", "capacity", "width", "locked", "owner", "access",
        ],
        allows_others: false,
    },
    Table {
        file: "schedules.csv",
        list: "schedule",
        required: &["id", "start", "end"],
        optional: &[
            "routine",
            "days",
            "activity",
            "fallback",
            "location",
            "behaviour",
            "interaction",
            "priority",
            "tags",
            "interruptible",
            "reserve",
            "stagger",
            "when",
        ],
        allows_others: false,
    },
];

/// A heading without its case, spaces and punctuation.
fn letters(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_total(text: &str) -> bool {
    ["total", "totals", "grandtotal", "sum"].contains(&&*letters(text))
}

/// The position that a column is part of, and its axis.
fn axis(column: &'static str) -> Option<(&'static str, usize)> {
    let (key, axis) = column.rsplit_once('_').unwrap_or(("at", column));
    Some((key, ["x", "y", "z"].iter().position(|&name| name == axis)?))
}

/// One file as it is being read.
struct Reading<'a> {
    table: &'a Table,
    source: usize,
    /// For each heading, its column, unless it is blank, unknown or for remarks.
    columns: Vec<Option<&'static str>>,
    log: &'a mut Log,
}

impl Table {
    fn columns(&self) -> impl Iterator<Item = &'static str> {
        self.required.iter().chain(self.optional).copied()
    }

    fn column(&self, heading: &str) -> Option<&'static str> {
        let heading = letters(heading);
        self.columns().find(|column| letters(column) == heading)
    }

    /// The table whose columns make up most of the header of `text`, if it has all that it needs.
    pub fn resembling(text: &str) -> Option<&'static Self> {
        let likeness = |table: &'static Self| {
            let header = Sheet::find(text, |heading| table.column(heading).is_some())?.header;
            let known: Vec<_> = header.filled().filter_map(|it| table.column(it)).collect();
            let is_whole = table.required.iter().all(|column| known.contains(column));
            (is_whole && 2 * known.len() > header.filled().count()).then_some((known.len(), table))
        };
        TABLES.iter().filter_map(likeness).max_by_key(|&(known, _)| known).map(|(_, table)| table)
    }

    /// Hands `take` the tree of each sound row, and logs what is wrong with the others.
    pub fn read(
        &self,
        source: usize,
        text: &str,
        log: &mut Log,
        mut take: impl FnMut(Node, &mut Log),
    ) {
        let mut reading = Reading { table: self, source, columns: Vec::new(), log };
        let Some(sheet) = Sheet::find(text, |heading| self.column(heading).is_some()) else {
            let problem =
                format!("it has no header; begin with the row {}", self.required.join(","));
            return reading.refuse(0..text.len(), problem);
        };
        if !reading.read_header(&sheet) {
            return;
        }
        let decimal_mark = sheet.decimal_mark(text);
        let shortest = sheet.rows(text).map(|row| row.cells.len()).min().unwrap_or(0);
        for row in sheet.rows(text) {
            if reading.log.is_full() {
                break;
            } else if reading.fits(&row, &sheet, shortest) {
                take(reading.tree(row, decimal_mark), reading.log);
            } else {
                reading.log.lost.extend(reading.cell(&row, "name").map(String::from));
                reading.log.note_gap(self.list);
            }
        }
    }
}

impl Reading<'_> {
    fn refuse(&mut self, bytes: std::ops::Range<usize>, problem: String) {
        let spot = Spot::new(self.source, bytes);
        self.log.error(ContentError::new(self.table.file, problem).at(Some(spot)));
    }

    /// Says whether every required column is there.
    fn read_header(&mut self, sheet: &Sheet) -> bool {
        let table = self.table;
        let is_data = |row: &&Row| {
            let numbers = row.filled().filter(|text| Cell::new(text, Some('.')).number().is_ok());
            row.filled().count() >= table.required.len() && numbers.count() >= 2
        };
        for row in sheet.titles.iter().filter(is_data) {
            self.refuse(row.bytes.clone(), "this row is above the header; move it below".into());
        }
        for (heading, bytes) in &sheet.header.cells {
            let column = self.read_heading(heading, bytes, &sheet.header);
            self.columns.push(column);
        }
        let lacks = |column: &&&str| !self.columns.contains(&Some(column));
        let missing: Vec<_> = table.required.iter().filter(lacks).collect();
        for column in &missing {
            self.refuse(
                sheet.header.bytes.clone(),
                format!("it has no column `{column}`; add one"),
            );
        }
        self.log.has_gaps |= !missing.is_empty();
        missing.is_empty()
    }

    fn read_heading(
        &mut self,
        heading: &str,
        bytes: &std::ops::Range<usize>,
        header: &Row,
    ) -> Option<&'static str> {
        let table = self.table;
        let is_free = |column: &&'static str| !self.columns.contains(&Some(column));
        match table.column(heading) {
            Some(column) if is_free(&column) => return Some(column),
            Some(column) => {
                self.refuse(bytes.clone(), format!("a second column `{column}`; remove one"))
            }
            None if heading.is_empty() || REMARKS.contains(&&*letters(heading)) => {}
            None => {
                let is_absent =
                    |column: &&str| header.filled().all(|h| table.column(h) != Some(column));
                let meant = nearest(heading, table.columns().filter(is_absent).filter(is_free));
                if meant.is_none() && table.allows_others {
                    return None;
                }
                let choices: Vec<_> =
                    meant.map_or_else(|| table.columns().chain(["notes"]).collect(), |m| vec![m]);
                self.refuse(
                    bytes.clone(),
                    format!("unknown column `{heading}`; {}", suggest(heading, choices)),
                );
                return meant;
            }
        }
        None
    }

    fn cell<'r>(&self, row: &'r Row, column: &str) -> Option<&'r str> {
        let index = self.columns.iter().position(|&known| known == Some(column))?;
        row.cells.get(index).map(|(text, _)| text.as_str()).filter(|text| !text.is_empty())
    }

    fn fits(&mut self, row: &Row, sheet: &Sheet, shortest: usize) -> bool {
        let headings = &sheet.header.cells;
        let has_heading = |index: usize| {
            headings
                .get(index)
                .is_some_and(|(text, _)| self.table.allows_others || !text.is_empty())
        };
        let stray = row
            .cells
            .iter()
            .enumerate()
            .find(|(i, (text, _))| !text.is_empty() && !has_heading(*i));
        // A decimal comma pushes the later cells along, even where the last of them are empty.
        let is_shifted = sheet.delimiter == b',' && row.cells.len() > headings.len().max(shortest);
        let empty = self.table.required.iter().find(|column| self.cell(row, column).is_none());
        let problem = if row.has_open_quote {
            "a quote is never closed; close it, or remove it".into()
        } else if row.filled().next().is_some_and(is_total) {
            "this row looks like a spreadsheet's total; remove it, or choose another name".into()
        } else if is_shifted || stray.is_some() {
            "this row has more cells than the header; name every column, and put quotes round a cell with a comma in it, such as \"1,5\"".into()
        } else if let Some(column) = empty {
            format!("this row has no `{column}`; fill it in, or begin a remark with #")
        } else {
            return true;
        };
        self.refuse(row.bytes.clone(), problem);
        false
    }

    fn tree(&self, row: Row, decimal_mark: Option<char>) -> Node {
        let mut entries: Vec<Entry> = Vec::new();
        let mut positions: Vec<(&str, usize, Node)> = Vec::new();
        for (column, (text, bytes)) in self.columns.iter().zip(row.cells) {
            let Some(column) = column.filter(|_| !text.is_empty()) else { continue };
            let value = Value::Cell(Cell::new(&text, decimal_mark));
            let node = Node { value, spot: Some(Spot::new(self.source, bytes)) };
            match axis(column) {
                Some((key, axis)) => positions.push((key, axis, node)),
                None => entries.push(Entry::new(column, node)),
            }
        }
        positions.sort_by_key(|&(key, axis, _)| (key, axis));
        for position in positions.chunk_by(|a, b| a.0 == b.0) {
            let axes: Vec<_> = position.iter().map(|(.., node)| node.clone()).collect();
            let spot = axes.iter().filter_map(|node| node.spot).reduce(Spot::join);
            entries.push(Entry::new(position[0].0, Node { value: Value::List(axes), spot }));
        }
        Node { value: Value::Table(entries), spot: Some(Spot::new(self.source, row.bytes)) }
    }
}

/// The text of `places.csv`, unless a place has a path, or a name would not come back from a cell.
pub(crate) fn places_csv(places: &[PlaceDef]) -> Option<String> {
    let is_plain = |text: &str| {
        let is_odd = |c: char| c.is_control() || ";\u{a0}\u{200b}\u{feff}".contains(c);
        !text.is_empty()
            && text.trim() == text
            && !text.starts_with('#')
            && !is_total(text)
            && !text.contains(is_odd)
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(TABLES[0].columns()).ok()?;
    for PlaceDef { name, kind, at, facing, seats, group, users, opens, path } in places {
        path.is_empty().then_some(())?;
        // A name such as `1,5` would be taken for a sign of decimal commas.
        let is_sound = |text: &&String| is_plain(text) && super::cell::evident_mark(text).is_none();
        let [name, kind] = [name, kind].map(|text| Some(text).filter(is_sound).map(|t| guarded(t)));
        let [x, y, z] = at.to_array().map(|metres| metres.to_string());
        let facing = facing.map(|degrees| degrees.to_string()).unwrap_or_default();
        let [group, users, opens] = [group, users, opens].map(|text| {
            text.as_ref()
                .map_or(Some(String::new()), |text| Some(text).filter(is_sound).map(|t| guarded(t)))
        });
        writer
            .write_record([
                name?,
                kind?,
                x,
                y,
                z,
                facing,
                seats.to_string(),
                group?,
                users?,
                opens?,
            ])
            .ok()?;
    }
    let text = String::from_utf8(writer.into_inner().ok()?).ok()?;
    // Without the mark, Excel reads it in the local code page.
    Some(if text.is_ascii() { text } else { format!("\u{feff}{text}") })
}
