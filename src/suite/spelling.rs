//! Rewrites `Must_Mention`, `mustMention` and the like as the fields that they are. Every line keeps its number.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use toml::de::{DeTable, DeValue};

use super::schema::Schema;
use crate::syntax::pattern;

/// The keys of these tables are the user's own.
const FREE_TABLES: [&str; 4] = ["extra_body", "headers", "extra_headers", "env"];
/// The keys of a term.
const TERM_FIELDS: [&str; 2] = ["word", "regex"];

const MOST_ROUNDS: usize = 200;

type Edits = Vec<(Range<usize>, &'static str)>;

fn field_for(key: &str, tables: &[&str], schema: &'static Schema) -> Option<&'static str> {
    let squeezed = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let is_odd = key.contains(|letter: char| letter.is_uppercase() || letter == '-' || letter == ' ');
    let fields = is_odd.then(|| tables.iter().flat_map(|table| schema.fields(table)).chain(TERM_FIELDS))?;
    fields.into_iter().find(|field| squeezed(field) == squeezed(key))
}

fn edited(text: &str, mut edits: Edits) -> Option<String> {
    edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    let mut text = (!edits.is_empty()).then(|| text.to_owned())?;
    edits.into_iter().for_each(|(place, field)| text.replace_range(place, field));
    Some(text)
}

/// None if there is nothing to rewrite.
pub fn in_json(text: &str, schema: &'static Schema) -> Option<String> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?<text>(?:[^"\\]|\\.)*)"(?<colon>\s*:)?"#));
    let keys = STRING.captures_iter(text).filter_map(|found| found.name("colon").and(found.name("text")));
    let field = |key| field_for(key, &["", "code", "other_change", "context", "test", "recall", "source"], schema);
    edited(text, keys.filter_map(|key| Some((key.range(), field(key.as_str())?))).collect())
}

pub fn in_toml(text: &str, schema: &'static Schema) -> Option<String> {
    let rewritten = |text: &str| {
        let mut edits = Edits::new();
        collect(DeTable::parse_recoverable(text).0.get_ref(), "", schema, &mut edits);
        edited(text, edits)
    };
    // The parser gives the place of a repeated header only once, so each round finds the next.
    std::iter::successors(rewritten(text), |text| rewritten(text)).take(MOST_ROUNDS).last()
}

fn collect(table: &DeTable, name: &str, schema: &'static Schema, edits: &mut Edits) {
    for (key, value) in table {
        let field = field_for(key.get_ref(), &[name], schema);
        edits.extend(field.map(|field| (key.span(), field)));
        match (field.unwrap_or(key.get_ref()), value.get_ref()) {
            (own, _) if FREE_TABLES.contains(&own) => {}
            ("models", DeValue::Table(entries)) if name.is_empty() => {
                entries.values().for_each(|entry| collect_in(entry.get_ref(), "models", schema, edits));
            }
            (own, value) => collect_in(value, own, schema, edits),
        }
    }
}

fn collect_in(value: &DeValue, name: &str, schema: &'static Schema, edits: &mut Edits) {
    match value {
        DeValue::Table(table) => collect(table, name, schema, edits),
        DeValue::Array(items) => items.iter().for_each(|item| collect_in(item.get_ref(), name, schema, edits)),
        _ => {}
    }
}
