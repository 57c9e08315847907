//! Reads the MessagePack blocks of a format 1 save into today's types.
//!
//! A block is decoded into a tree of values, and the live types are then read from that tree. Each
//! time that serde asks for a struct or an enum by name, that node's keys are changed as the tables
//! in [`format_1`] say. So the live types carry no old names. The traffic has changed more than
//! its names, and [`vehicles`] migrates it.
//!
//! To rename a saved field or variant, or to move a field into or out of a nested struct, add a row to
//! those tables, or change the row that it has. To rename a saved type, rename it there too. A key
//! that no live field takes is an error, so a missing row fails the tests on the released saves.

mod format_1;
mod vehicles;

use std::{cmp::Reverse, vec};

use rmpv::Value;
use serde::{
    Deserializer,
    de::{
        DeserializeOwned, DeserializeSeed, EnumAccess, Error as _, IntoDeserializer, VariantAccess,
        Visitor,
        value::{Error, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

/// Reads a value from the bytes of a format 1 block.
pub fn from_format_1<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<T, Error> {
    T::deserialize(Node(rmpv::decode::read_value(&mut bytes).map_err(Error::custom)?))
}

/// Returns the pairs of old and present names that one of the migration's tables lists for a type.
fn rows(table: format_1::Table, name: &str) -> &'static [(&'static str, &'static str)] {
    table.iter().find(|(key, _)| *key == name).map_or(&[], |(_, rows)| rows)
}

/// Moves each value from its old dotted path to its new one, whatever the order of the rows.
///
/// All values are taken before any is put. A field is taken before the struct that holds it, and
/// put after it, so that both can move.
fn move_fields(tree: &mut Value, rows: &[(&str, &str)]) {
    let depth = |path: &str| path.matches('.').count();
    let mut rows = rows.to_vec();
    rows.sort_by_key(|&(old, _)| Reverse(depth(old)));
    let mut taken: Vec<_> =
        rows.iter().filter_map(|&(old, new)| Some((new, take(tree, old)?))).collect();
    taken.sort_by_key(|&(new, _)| depth(new));
    for (new, value) in taken {
        put(tree, new, value);
    }
}

/// Removes the value at a dotted path, and each map on the way that this leaves empty.
fn take(tree: &mut Value, path: &str) -> Option<Value> {
    let Value::Map(entries) = tree else { return None };
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    let index = entries.iter().position(|(key, _)| key.as_str() == Some(first))?;
    if rest.is_empty() {
        return Some(entries.remove(index).1);
    }
    let value = take(&mut entries[index].1, rest)?;
    if entries[index].1.as_map().is_some_and(Vec::is_empty) {
        entries.remove(index);
    }
    Some(value)
}

/// Puts a value at a dotted path, and makes the maps on the way.
fn put(tree: &mut Value, path: &str, value: Value) {
    let Value::Map(entries) = tree else { return };
    let Some((first, rest)) = path.split_once('.') else {
        return entries.push((path.into(), value));
    };
    let index = entries.iter().position(|(key, _)| key.as_str() == Some(first));
    let index = index.unwrap_or_else(|| {
        entries.push((first.into(), Value::Map(Vec::new())));
        entries.len() - 1
    });
    put(&mut entries[index].1, rest, value);
}

/// Migrates the state of a saved task, which is MessagePack of its own inside the task's node.
fn migrate_task_state(task: &mut Value) -> Result<(), Error> {
    let rows = rows(format_1::TASK_STATE, task["name"].as_str().unwrap_or_default());
    if !rows.is_empty()
        && let Some(Value::Binary(mut bytes)) = take(task, "state")
    {
        let mut state = rmpv::decode::read_value(&mut &bytes[..]).map_err(Error::custom)?;
        move_fields(&mut state, rows);
        bytes.clear();
        rmpv::encode::write_value(&mut bytes, &state).map_err(Error::custom)?;
        put(task, "state", Value::Binary(bytes));
    }
    Ok(())
}

/// A value of the decoded tree, as a source for serde. It follows the encoding of `rmp_serde`.
struct Node(Value);

impl Node {
    /// Gives a struct's keys their present names and places, and checks that each is one of `fields`.
    fn migrated(mut self, name: &str, fields: &[&str]) -> Result<Self, Error> {
        move_fields(&mut self.0, rows(format_1::FIELDS, name));
        match name {
            format_1::SAVED_TASK => migrate_task_state(&mut self.0)?,
            vehicles::TRAFFIC => vehicles::migrate_traffic(&mut self.0),
            "DriveCommand" | "VehicleRecord" => vehicles::migrate_stand_in(&mut self.0),
            _ => {}
        }
        let mut keys = self.0.as_map().into_iter().flatten().map(|(key, _)| key);
        match keys.find(|key| !key.as_str().is_some_and(|key| fields.contains(&key))) {
            Some(key) => Err(Error::custom(format!("`{name}` has no field {key}"))),
            None => Ok(self),
        }
    }

    fn into_map<'de>(
        self,
    ) -> Result<MapDeserializer<'de, vec::IntoIter<(Self, Self)>, Error>, Error> {
        let Value::Map(entries) = self.0 else { return Err(Error::custom("a map is missing")) };
        let entries =
            Vec::from_iter(entries.into_iter().map(|(key, value)| (Self(key), Self(value))));
        Ok(MapDeserializer::new(entries.into_iter()))
    }

    fn into_list(self) -> Result<SeqDeserializer<vec::IntoIter<Self>, Error>, Error> {
        let Value::Array(items) = self.0 else { return Err(Error::custom("a list is missing")) };
        Ok(SeqDeserializer::new(Vec::from_iter(items.into_iter().map(Self)).into_iter()))
    }
}

impl IntoDeserializer<'_> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Nil => visitor.visit_unit(),
            Value::Boolean(value) => visitor.visit_bool(value),
            Value::Integer(value) => match value.as_u64() {
                Some(value) => visitor.visit_u64(value),
                None => visitor.visit_i64(value.as_i64().unwrap_or_default()),
            },
            Value::F32(value) => visitor.visit_f32(value),
            Value::F64(value) => visitor.visit_f64(value),
            Value::String(text) => {
                visitor.visit_string(text.into_str().ok_or(Error::custom("a text is not UTF-8"))?)
            }
            Value::Binary(bytes) => visitor.visit_byte_buf(bytes),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Ext(..) => Err(Error::custom("it has an extension type")),
        }
    }

    // These call only the one method of the visitor that can succeed. Going through
    // `deserialize_any` would compile all of them for every saved type.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(&mut self.into_list()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(&mut self.into_map()?)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0.as_str().unwrap_or_default())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.migrated(name, fields)?.deserialize_map(visitor)
    }

    /// A variant is its name alone, or a map from its name to its contents.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (key, contents) = match self.0 {
            Value::Map(mut entries) if entries.len() == 1 => entries.remove(0),
            key => (key, Value::Nil),
        };
        let old = key.as_str().ok_or_else(|| Error::custom(format!("no variant of `{name}`")))?;
        let row = rows(format_1::VARIANTS, name).iter().find(|row| row.0 == old);
        let variant = row.map_or(old, |row| row.1);
        visitor.visit_enum(Variant { enum_name: name, variant, contents: Node(contents) })
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit tuple_struct
        ignored_any
    }
}

/// One variant of an enum, under its present name.
struct Variant<'a> {
    enum_name: &'a str,
    variant: &'a str,
    contents: Node,
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(Node(self.variant.into()))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.contents)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.contents.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let name = format!("{}::{}", self.enum_name, self.variant);
        self.contents.migrated(&name, fields)?.deserialize_map(visitor)
    }
}
