//! Conditions over facts, tags and the clock, such as `mill_burned and not has Person.Guard`.

mod parse;

use std::{borrow::Cow, cmp::Ordering};

pub(crate) use parse::KEYWORDS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use townsfolk_messages::{
    TimeOfDay,
    calendar::{Date, Season, Weekday},
    identity::Identity,
};

use crate::{FactValue, Scope, Settings, declare::Names, people::lies_within, suggest};

/// A test of facts, tags and the clock, parsed from text such as `mill_burned and in guards`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    text: String,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    Any(Vec<Node>),
    All(Vec<Node>),
    Not(Box<Node>),
    Has(String),
    In(String),
    Time(TimeOfDay, TimeOfDay),
    Is(Operand),
    Compare(Operand, &'static Operator, Operand),
}

#[derive(Clone, Debug)]
enum Operand {
    Value(FactValue),
    Day,
    Weekday,
    Season,
    Night,
    /// With no faction named, a faction's fact is that of the person's own.
    Fact {
        scope: Scope,
        faction: Option<String>,
        name: String,
    },
}

/// Its sign, and the orderings for which it holds.
type Operator = (&'static str, &'static [Ordering]);

/// What a condition is judged against.
pub trait Circumstances {
    /// The present value of a declared fact.
    fn fact(&self, scope: Scope, faction: Option<&str>, name: &str) -> Option<&FactValue>;
    /// The person whom it is about, unless that is a nameless passer-by or nobody.
    fn identity(&self) -> Option<&Identity>;
    fn date(&self) -> Date;
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self { root: parse::parse(&text)?, text })
    }
}

impl std::str::FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.text
    }
}

impl Condition {
    /// Checks its names and types. Without a person, it may ask nothing about one.
    #[doc(hidden)]
    pub fn check(&self, settings: &Settings, has_person: bool) -> Result<(), String> {
        let checked = self.root.check(settings, has_person);
        checked.map_err(|problem| format!("in `{}`: {problem}", self.text))
    }

    #[doc(hidden)]
    pub fn holds(&self, now: &impl Circumstances) -> bool {
        self.root.holds(now)
    }

    pub(crate) fn note_names(&self, names: &mut Names) {
        self.root.note_names(names);
    }
}

fn need_person(has_person: bool, what: &str) -> Result<(), String> {
    has_person.then_some(()).ok_or_else(|| format!("`{what}` is about a person, and here is none"))
}

impl Node {
    fn note_names(&self, names: &mut Names) {
        match self {
            Self::Any(nodes) | Self::All(nodes) => nodes.iter().for_each(|it| it.note_names(names)),
            Self::Not(node) => node.note_names(names),
            Self::Has(tag) => _ = names.tags.insert(tag.clone()),
            Self::In(faction) => _ = names.factions.insert(faction.clone()),
            Self::Time(..) => {}
            Self::Is(operand) => operand.note_names(&Operand::Value(true.into()), names),
            Self::Compare(left, _, right) => {
                left.note_names(right, names);
                right.note_names(left, names);
            }
        }
    }

    fn check(&self, settings: &Settings, has_person: bool) -> Result<(), String> {
        let sample = |operand: &Operand| operand.sample(settings, has_person);
        match self {
            Self::Any(nodes) | Self::All(nodes) => {
                nodes.iter().try_for_each(|node| node.check(settings, has_person))
            }
            Self::Not(node) => node.check(settings, has_person),
            Self::Has(tag) => {
                need_person(has_person, "has").and(settings.population.check_tag(tag))
            }
            Self::In(name) => {
                need_person(has_person, "in").and(settings.population.check_faction(name))
            }
            Self::Time(..) => Ok(()),
            Self::Is(operand) => match sample(operand)? {
                FactValue::Bool(_) => Ok(()),
                other => Err(format!("{} must be compared with something", other.kind())),
            },
            Self::Compare(left, (sign, _), right) => {
                left.admits(right).and(right.admits(left))?;
                let (left, right) = (sample(left)?, sample(right)?);
                if left.compare(&right).is_none() {
                    Err(format!("{} cannot be compared with {}", left.kind(), right.kind()))
                } else if left.number().is_none() && !["==", "!="].contains(sign) {
                    Err(format!("`{sign}` is for numbers"))
                } else {
                    Ok(())
                }
            }
        }
    }

    fn holds(&self, now: &impl Circumstances) -> bool {
        match self {
            Self::Any(nodes) => nodes.iter().any(|node| node.holds(now)),
            Self::All(nodes) => nodes.iter().all(|node| node.holds(now)),
            Self::Not(node) => !node.holds(now),
            Self::Has(tag) => {
                now.identity().is_some_and(|who| who.tags.iter().any(|own| lies_within(own, tag)))
            }
            Self::In(name) => {
                now.identity().is_some_and(|who| who.faction.as_deref() == Some(name))
            }
            Self::Time(start, end) => now.date().time_of_day.is_between(*start, *end),
            Self::Is(operand) => operand.value(now).as_deref() == Some(&FactValue::Bool(true)),
            Self::Compare(left, (_, orderings), right) => {
                let ordering =
                    left.value(now).zip(right.value(now)).and_then(|(a, b)| a.compare(&b));
                ordering.is_some_and(|ordering| orderings.contains(&ordering))
            }
        }
    }
}

impl Operand {
    /// A fact has the type of what it is compared with.
    fn note_names(&self, other: &Self, names: &mut Names) {
        let Self::Fact { scope, faction, name } = self else { return };
        let first = match other {
            Self::Value(FactValue::Bool(_)) => false.into(),
            Self::Value(FactValue::Text(_)) => "".into(),
            _ => 0.0.into(),
        };
        names.factions.extend(faction.clone());
        names.facts[*scope as usize].entry(name.clone()).or_insert(first);
    }

    /// Refuses a name that no weekday or season has.
    fn admits(&self, other: &Self) -> Result<(), String> {
        let names = match self {
            Self::Weekday => Weekday::ALL.map(Weekday::name).to_vec(),
            Self::Season => Season::ALL.map(Season::name).to_vec(),
            _ => return Ok(()),
        };
        match other {
            Self::Value(FactValue::Text(text)) if !names.contains(&&**text) => {
                Err(format!("it is never `{text}`; {}", suggest(text, names)))
            }
            _ => Ok(()),
        }
    }

    /// A value of its type.
    fn sample(&self, settings: &Settings, has_person: bool) -> Result<FactValue, String> {
        match self {
            Self::Value(value) => Ok(value.clone()),
            Self::Day => Ok(FactValue::Int(1)),
            Self::Weekday | Self::Season => Ok("".into()),
            Self::Night => Ok(false.into()),
            Self::Fact { scope, faction, name } => {
                match (scope, faction) {
                    (Scope::World, _) => {}
                    (Scope::Agent, _) => need_person(has_person, &format!("self.{name}"))?,
                    (Scope::Faction, None) => need_person(has_person, &format!("faction.{name}"))?,
                    (Scope::Faction, Some(faction)) => {
                        settings.population.check_faction(faction)?
                    }
                }
                settings.fact.declared(*scope, name).cloned()
            }
        }
    }

    fn value<'a>(&'a self, now: &'a impl Circumstances) -> Option<Cow<'a, FactValue>> {
        match self {
            Self::Value(value) => Some(Cow::Borrowed(value)),
            Self::Day => Some(Cow::Owned(FactValue::Int(now.date().day as i64))),
            Self::Weekday => Some(Cow::Owned(now.date().weekday.name().into())),
            Self::Season => Some(Cow::Owned(now.date().season.name().into())),
            Self::Night => Some(Cow::Owned(now.date().is_night.into())),
            Self::Fact { scope, faction, name } => {
                now.fact(*scope, faction.as_deref(), name).map(Cow::Borrowed)
            }
        }
    }
}
