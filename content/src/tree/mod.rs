//! The untyped value tree that TOML and CSV files are read into and written from. Each value
//! remembers where it was written, so that errors can point at it.

mod edit;

use std::fmt;

use serde::{
    Deserialize, Serialize,
    de::{self, MapAccess, SeqAccess},
};

use crate::source::SourceSpan;

/// A value and its source span. Comparisons ignore the span.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Node {
    #[serde(with = "TaggedValue")]
    pub value: Value,
    pub span: Option<SourceSpan>,
}

/// An untyped value from a file or a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
    /// A CSV cell, which gets its type when it is decoded.
    Cell(CsvCell),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

/// The form of a [`Value`] in a compiled world. It names each variant, so that a tree is read back
/// exactly, with its spans.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Value")]
enum TaggedValue {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
    Cell(CsvCell),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

/// One key of a table, with its value. Comparisons ignore the key's span.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub key: String,
    pub key_span: Option<SourceSpan>,
    pub node: Node,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.node == other.node
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, span: None }
    }
}

impl Value {
    /// Converts a float such as `3.0` or `6e2` to an integer, unless it is too large to be exact.
    pub fn whole_if_exact(self) -> Self {
        let largest_exact = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        match self {
            Self::Float(number) if number.fract() == 0.0 && number.abs() < largest_exact => {
                Self::Int(number as i128)
            }
            other => other,
        }
    }
}

impl Entry {
    pub fn new(key: impl Into<String>, node: impl Into<Node>) -> Self {
        Self { key: key.into(), key_span: None, node: node.into() }
    }
}

impl Node {
    /// Converts any serialisable value to a tree. The conversion goes through JSON text, which
    /// keeps the order of fields and the shortest digits of each `f32`.
    pub fn of(value: &impl Serialize) -> Self {
        let text = serde_json::to_string(value).expect("content is plain data");
        serde_json::from_str::<Value>(&text).map_or(Value::Null.into(), Self::from)
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) | Value::Cell(CsvCell { text, .. }) => Some(text),
            _ => None,
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn entries(&self) -> &[Entry] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    pub fn retain(&mut self, keep: impl FnMut(&Entry) -> bool) {
        if let Value::Table(entries) = &mut self.value {
            entries.retain(keep);
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

/// Builds a [`Value`] from any self-describing format.
struct ValueVisitor;

macro_rules! scalars {
    ($($visit:ident($type:ty) => $variant:ident),+) => {
        $(fn $visit<E>(self, value: $type) -> Result<Value, E> {
            Ok(Value::$variant(value.into()))
        })+
    };
}

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_bool(bool) => Bool, visit_i64(i64) => Int, visit_u64(u64) => Int);
    scalars!(visit_f64(f64) => Float, visit_str(&str) => Text);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(value) = items.next_element::<Value>()? {
            list.push(value.into());
        }
        Ok(Value::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut table = Vec::new();
        while let Some((key, value)) = entries.next_entry::<String, Value>()? {
            table.push(Entry::new(key, value));
        }
        Ok(Value::Table(table))
    }
}

/// The text of one CSV cell. Its type is unknown until a field is decoded from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CsvCell {
    pub text: String,
    /// The decimal mark of the cell's file, if that is certain.
    pub decimal_mark: Option<char>,
}
