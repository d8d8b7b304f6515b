//! Field readers for the ways in which people write the same value.

use std::fmt;
use std::marker::PhantomData;

use jiff::civil::Date;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// A list, one entry in place of a list, or null for none.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(reader: D) -> Result<Vec<T>, D::Error> {
    struct List<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a list")
        }

        fn visit_unit<E>(self) -> Result<Vec<T>, E> {
            Ok(Vec::new())
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(StrDeserializer::new(text))?])
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
            Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }

    reader.deserialize_any(List(PhantomData))
}

/// An id, written as text or as a number.
pub fn id<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(reader)? {
        serde_json::Value::String(text) => Ok(text),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        other => Err(de::Error::custom(format!("an id is a string, not {other}"))),
    }
}

/// Text, where an empty string means none.
pub fn unless_blank<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(reader)?.filter(|text| !text.trim().is_empty()))
}

/// Lines of code, without the line breaks that quoting leaves around them.
pub fn code<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    Ok(String::deserialize(reader)?.replace("\r\n", "\n").trim_matches('\n').to_owned())
}

/// `./src/a.c` is `src/a.c`.
pub fn path<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    Ok(String::deserialize(reader)?.split('/').filter(|part| *part != ".").collect::<Vec<_>>().join("/"))
}

/// A TOML date, or a string that holds one.
pub fn date<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<toml::Value>::deserialize(reader)?.map(|value| match value {
        toml::Value::String(text) => text,
        other => other.to_string(),
    }))
}

/// A date as `2025-06-30`. A month alone stands for its last day.
pub fn day<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<String>, D::Error> {
    let parse = |text: String| {
        let month = || format!("{text}-01").parse::<Date>().map(Date::last_of_month);
        let day = text.parse::<Date>().or_else(|_| month());
        day.map(|day| day.to_string()).map_err(|_| de::Error::custom(format!("`{text}` is no date like 2025-06-30")))
    };
    date(reader)?.map(parse).transpose()
}
