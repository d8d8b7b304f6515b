//! The entry that a fix added to the project's changelog. It is written for users, so it often tells the symptom
//! where the commit's message tells the edit.

use std::sync::LazyLock;

use regex::Regex;

use crate::history::{FileChange, History, hunks};
use crate::suite::decode;
use crate::syntax::{Language, pattern};

static CHANGELOG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:^|/)(?:change(?:s|log)|news|history|release[_-]?notes)(?:\.\w+)?$"));
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*[-*+] +"));
/// Tickets and links before or after the words.
static REFERENCES: LazyLock<Regex> = LazyLock::new(|| {
    let one = r"(?:\[[^\]]*\]\([^)]*\)|(?::|\{)(?:issue|pr)[:}]`[^`]*`|\(?`?#\d+`?_?\)?|<https?:[^>]*>)";
    pattern(&format!(r"^(?:{one}[:,]? *)+|(?: See(?: also)?)?(?:(?:,| and)? *{one}\.?)+$"))
});

/// On one line. None if the fix added several, since it is not known which is its own.
pub fn new_entry(history: &History, changes: &[FileChange]) -> Option<String> {
    let change =
        changes.iter().find(|it| CHANGELOG.is_match(&it.path) && Language::from_path(&it.path) == Language::Text)?;
    let [old, new] =
        [change.old?, change.new?].map(|id| history.contents(id).map(|bytes| decode(&bytes)).unwrap_or_default());
    let lines: Vec<&str> = new.lines().collect();
    let added: Vec<String> = hunks(&old, &new).ok()?.into_iter().map(|hunk| lines[hunk.new].join("\n")).collect();
    let entries: Vec<&str> = added.iter().flat_map(|text| BULLET.split(text).skip(1)).collect();
    let [entry] = entries[..] else { return None };
    let words = entry.split("\n\n").next()?.split_whitespace().collect::<Vec<_>>().join(" ");
    Some(REFERENCES.replace_all(&words, "").into_owned())
}
