//! An OpenStreetMap element's tags, and readers for the numbers and units that mappers write.

const METRES_PER_FOOT: f32 = 0.3048;
pub const KM_PER_MILE: f32 = 1.609_344;
const KM_PER_NAUTICAL_MILE: f32 = 1.852;

/// The keys and values of one element's tags, in file order.
#[derive(Debug, Default, PartialEq)]
pub struct Tags(Vec<(Box<str>, Box<str>)>);

impl<'a> FromIterator<(&'a str, &'a str)> for Tags {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let mut tags = Self::default();
        pairs.into_iter().for_each(|(key, value)| tags.add(key, value));
        tags
    }
}

/// Splits a value into its leading number and its unit. Of a list such as `2;3`, only the first
/// entry is read.
fn quantity(value: &str) -> Option<(f32, &str)> {
    let value = value.split(';').next()?.trim();
    let end = value.find(|c: char| !c.is_ascii_digit() && !"+-.,".contains(c));
    let (number, unit) = value.split_at(end.unwrap_or(value.len()));
    let number = number.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite())?;
    Some((number, unit.trim()))
}

impl Tags {
    pub fn add(&mut self, key: &str, value: &str) {
        self.0.push((key.trim().into(), value.trim().into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(other, _)| **other == *key).map(|(_, value)| &**value)
    }

    /// Returns the value of the key that is these parts joined by colons, such as `turn:lanes`. It
    /// allocates nothing, because a street's lanes are read by trying hundreds of such keys.
    pub fn get_joined(&self, parts: &[&str]) -> Option<&str> {
        let length = parts.iter().map(|part| part.len() + 1).sum::<usize>();
        let is_joined = |key: &str| {
            key.len() + 1 == length
                && key.split(':').eq(parts.iter().flat_map(|part| part.split(':')))
        };
        self.0.iter().find(|(key, _)| is_joined(key)).map(|(_, value)| &**value)
    }

    /// Whether any key contains `text`.
    pub fn has_key_with(&self, text: &str) -> bool {
        self.0.iter().any(|(key, _)| key.contains(text))
    }

    /// Returns the value of the first of `keys` that the element has.
    pub fn first(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// Whether `key` has one of `values`.
    pub fn is(&self, key: &str, values: &[&str]) -> bool {
        self.get(key).is_some_and(|value| values.contains(&value))
    }

    /// Whether `key` has any value other than `no`.
    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value != "no")
    }

    pub fn number(&self, key: &str) -> Option<f32> {
        self.number_joined(&[key])
    }

    /// Returns the number under a key that is given as for [`Self::get_joined`].
    pub fn number_joined(&self, parts: &[&str]) -> Option<f32> {
        Some(quantity(self.get_joined(parts)?)?.0)
    }

    /// Reads a positive length in metres, from a value such as `2.5`, `2,5 m`, `80 cm`, `12 ft` or
    /// `6'6"`.
    pub fn metres(&self, key: &str) -> Option<f32> {
        let (number, unit) = quantity(self.get(key)?)?;
        let metres = match (unit, unit.strip_prefix('\'')) {
            (_, Some(inches)) => {
                (number + quantity(inches).map_or(0.0, |(inches, _)| inches / 12.0))
                    * METRES_PER_FOOT
            }
            ("" | "m" | "metres" | "meters", _) => number,
            ("cm", _) => number / 100.0,
            ("ft" | "feet", _) => number * METRES_PER_FOOT,
            _ => return None,
        };
        (metres > 0.0).then_some(metres)
    }

    /// Reads a positive speed in kilometres an hour, from a value such as `50`, `20 mph` or `walk`.
    pub fn kmh(&self, key: &str) -> Option<f32> {
        let value = self.get(key)?;
        let kmh = match quantity(value) {
            Some((number, "mph")) => number * KM_PER_MILE,
            Some((number, "knots")) => number * KM_PER_NAUTICAL_MILE,
            Some((number, "" | "km/h" | "kmh" | "kph")) => number,
            None if value == "walk" => 7.0,
            _ => return None,
        };
        (kmh > 0.0).then_some(kmh)
    }

    pub fn layer(&self) -> i8 {
        self.number("layer").map_or(0, |layer| layer.clamp(-5.0, 5.0) as i8)
    }

    pub fn is_underground(&self) -> bool {
        self.is("location", &["underground"])
            || self.is("tunnel", &["yes", "culvert", "flooded"])
            || self.layer() < 0 && self.number("level").is_some_and(|level| level < 0.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tag(value: &str) -> Tags {
        Tags::from_iter([("k", value)])
    }

    #[test]
    fn lengths_and_speeds_read_in_the_units_that_mappers_use() {
        for (value, metres) in [("3,5 m", 3.5), ("2;3", 2.0), ("80 cm", 0.8), ("6'6\"", 1.9812)] {
            assert!((tag(value).metres("k").unwrap() - metres).abs() < 1e-4, "{value}");
        }
        assert_eq!(["NaN", "-2", "wide", "3 km"].map(|value| tag(value).metres("k")), [None; 4]);
        assert_eq!(tag("20 mph").kmh("k").map(f32::round), Some(32.0));
        assert_eq!(tag("DE:urban").kmh("k"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_value_reads_as_nan_or_nothing(value in "[-+0-9.,;'\" eé]{0,8}(m|ft|mph|)") {
            let tags = tag(&value);
            prop_assert!([tags.metres("k"), tags.kmh("k")].into_iter().flatten().all(|n| n > 0.0));
        }
    }
}
