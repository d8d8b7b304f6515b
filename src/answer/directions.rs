//! What an answer's prose says of its code: where new lines go, what to replace, and what to import.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::pattern;

static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?<denied>(?:\bnot|n't|\bnever|\bno need to) +)?(?:",
        r"\b(?:(?:change|changing|replace|replacing)\b[^`.\n]{0,40}|and +)`(?<old>[^`\n]+)` +(?:to|with|by|into) +`(?<new>[^`\n]+)`",
        r"|`(?<old2>[^`\n]+)` +(?:should|must|needs to) (?:be|read|become) +`(?<new2>[^`\n]+)`",
        r"|\b(?:use|write) +`(?<new3>[^`\n]+)` +(?:instead of|in place of|rather than) +`(?<old3>[^`\n]+)`)",
    ))
});
static REMOVES_QUOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^|[.,;:] +|\b(?:just|simply|to|so|then) +)\W*(?:remove|delete|drop) (?:this|these|the following)(?: \w+){0,2}\W*$",
    )
});
static REARRANGES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:remov|delet|drop|mov|swap|reorder)(?:e|ing|ping)?\b"));
static BY_A_LOOP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:(?<after>after|below)|(?<start>(?:top|start|beginning) of)|before|above) the (?:`?(?:for|while)`? )?loop\b",
    )
});
static BEFORE_RETURN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:before|above) (?:the (?:final |last )?`?return`?(?:\W|$)|returning\b)"));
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
    BeforeLoop,
    StartOfLoop,
    AfterLoop,
    BeforeLastReturn,
}

pub fn place(lead: &str) -> Option<Place<'_>> {
    if let Some(found) = BY_A_LOOP.captures(lead) {
        let others = if found.name("start").is_some() { Place::StartOfLoop } else { Place::BeforeLoop };
        return Some(if found.name("after").is_some() { Place::AfterLoop } else { others });
    } else if BEFORE_RETURN.is_match(lead) {
        return Some(Place::BeforeLastReturn);
    }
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
    SUBSTITUTION.captures_iter(answer).filter(|found| found.name("denied").is_none()).filter_map(|found| {
        let any = |names: [&str; 3]| names.iter().find_map(|name| found.name(name)).map(|it| it.as_str());
        any(["old", "old2", "old3"]).zip(any(["new", "new2", "new3"]))
    })
}

/// "Remove this line:"
pub fn removes_quote(lead: &str) -> bool {
    REMOVES_QUOTE.is_match(lead)
}

/// Whether it asks for a change that needs no new code.
pub fn rearranges(lead: &str) -> bool {
    REARRANGES.is_match(lead)
}

/// The code in backticks of each line that asks for something, as in "Add `import os` at the top", with that line.
pub fn requested_code(answer: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = answer.lines().filter(|line| line.contains('`') && NEEDS.is_match(line));
    lines.flat_map(|line| line.split('`').skip(1).step_by(2).map(move |code| (code, line)))
}
