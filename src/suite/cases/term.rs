//! One entry of `must_mention` or `must_not_say`.

use std::fmt;

use regex::{Regex, RegexBuilder};
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

const LONGEST: usize = 10_000;

#[derive(Clone, Debug)]
pub enum Term {
    Substring(String),
    Word(String),
    Pattern(Regex),
    AnyOf(Vec<Term>),
}

impl Term {
    fn from_value(value: Value) -> Result<Self, String> {
        let filled = |text: &str| match text.trim() {
            "" => Err("an empty term is found in every answer; remove it".to_owned()),
            _ if text.len() > LONGEST => Err(format!("a term is over the limit of {LONGEST} bytes; shorten it")),
            _ => Ok(text.to_owned()),
        };
        let unknown = || format!("{value} is no term; write a string, a list, {{ word = … }} or {{ regex = … }}");
        match &value {
            Value::String(text) => filled(text).map(Self::Substring),
            Value::Number(number) => Ok(Self::Substring(number.to_string())),
            Value::Array(choices) if choices.is_empty() => Err("an empty list of alternatives; remove it".into()),
            Value::Array(choices) => {
                choices.iter().cloned().map(Self::from_value).collect::<Result<_, _>>().map(Self::AnyOf)
            }
            Value::Object(table) if table.len() == 1 => match (&value["word"], &value["regex"]) {
                (Value::String(word), _) => filled(word).map(Self::Word),
                (_, Value::String(pattern)) => compile(&filled(pattern)?).map(Self::Pattern),
                _ => Err(unknown()),
            },
            _ => Err(unknown()),
        }
    }

    /// The term as a case file has it.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Substring(text) => text.as_str().into(),
            Self::Word(word) => serde_json::json!({ "word": word }),
            Self::Pattern(pattern) => serde_json::json!({ "regex": pattern.as_str() }),
            Self::AnyOf(choices) => choices.iter().map(Self::to_value).collect(),
        }
    }
}

fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).case_insensitive(true).build().map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("the regex `{pattern}` is not valid: {cause}")
    })
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        Self::from_value(Value::deserialize(reader)?).map_err(D::Error::custom)
    }
}

impl schemars::JsonSchema for Term {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Term".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "A substring, a list of alternatives, { word = … } or { regex = … }.",
            "type": ["string", "number", "array", "object"],
            "properties": { "word": { "type": "string" }, "regex": { "type": "string" } },
            "additionalProperties": false,
        })
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Substring(text) | Self::Word(text) => out.write_str(text),
            Self::Pattern(pattern) => out.write_str(pattern.as_str()),
            Self::AnyOf(choices) => out.write_str(&choices.iter().map(Self::to_string).collect::<Vec<_>>().join(" | ")),
        }
    }
}
