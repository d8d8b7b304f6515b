//! What an answer's prose says of its code: where new lines go, what to replace, and what to import.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::pattern;

static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:change|changing|replace|replacing)\b[^`.\n]{0,40}`([^`\n]+)` +(?:to|with|by|into) +`([^`\n]+)`")
});
static BESIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:(?<after>after|below|following)|before|above)\b(?:[^`.,]{0,40}`(?<line>[^`]+)`)?")
});
static AT_THE_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:at|to) the (?:very )?(?:top|start|beginning)\b|\bfirst (?:thing|statement)\b"));
static ADDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:add|insert|put)\w*\b"));
static NEEDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:add\w*|need\w*|requir\w+|sure|ensur\w+)\b"));

/// Where lines go that share nothing with the code around them.
pub enum Place<'a> {
    /// Beside the line that holds this text, or, without one, beside the lines that the answer has just quoted.
    Beside {
        line: Option<&'a str>,
        is_after: bool,
    },
    StartOfFunction,
}

pub fn place(lead: &str) -> Option<Place<'_>> {
    let beside = |found: regex::Captures<'_>| (found.name("line").map(|it| it.range()), found.name("after").is_some());
    let all: Vec<_> = BESIDE.captures_iter(lead).map(beside).collect();
    match all.iter().find(|(line, _)| line.is_some()).or(all.first().filter(|_| ADDS.is_match(lead))) {
        _ if AT_THE_START.is_match(lead) => Some(Place::StartOfFunction),
        Some((line, is_after)) => Some(Place::Beside { line: line.clone().map(|it| &lead[it]), is_after: *is_after }),
        None => None,
    }
}

/// Each "change `this` to `that`".
pub fn substitutions(answer: &str) -> impl Iterator<Item = (&str, &str)> {
    SUBSTITUTION.captures_iter(answer).map(|found| {
        let (_, [old, new]) = found.extract();
        (old, new)
    })
}

/// The code in backticks of each line that asks for something, as in "Add `import os` at the top", with that line.
pub fn requested_code(answer: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = answer.lines().filter(|line| line.contains('`') && NEEDS.is_match(line));
    lines.flat_map(|line| line.split('`').skip(1).step_by(2).map(move |code| (code, line)))
}
