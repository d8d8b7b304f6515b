//! Finds the pieces of code in an answer, however they are marked.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{patch, unfenced};
use crate::syntax::{Language, lexer, pattern};

/// Each block is tried against whole files, so a reply that repeats itself without end must not cost without end.
const MOST_BLOCKS: usize = 100;
const LONGEST_DOCSTRING: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The word after the fence.
    pub tag: String,
    /// The last line of prose before it.
    pub lead: String,
    pub text: String,
}

static ILLUSTRATES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:examples?|usage|e\.g|tests?|verify|outputs?|prints?|reproduces?|callers?|demo\w*)\b")
});
static ASKS_FOR_EDIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\W*(?:(?:then|also|and|now|next|finally)\W+)*(?:fix|change|replace|correct|adjust)\b")
});
static ALTERNATIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\balternativ|^\W*or\b|\boptionally\b"));

impl Block {
    pub fn replaces_previous(&self) -> bool {
        static LEAD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i)^\W*(?:to|with|into|becomes|should (?:be|read|become))(?: this| the following)?\W*$")
        });
        LEAD.is_match(&self.lead)
    }

    pub fn illustrates(&self) -> bool {
        ILLUSTRATES.is_match(&self.lead) && !ASKS_FOR_EDIT.is_match(&self.lead)
    }

    pub fn is_alternative(&self) -> bool {
        ALTERNATIVE.is_match(&self.lead)
    }

    /// Its code; of a patch, the new side.
    pub fn new_text(&self) -> String {
        let new_side =
            |hunks: Vec<patch::QuotedHunk>| hunks.into_iter().flat_map(|hunk| hunk.new).collect::<Vec<_>>().join("\n");
        patch::hunks(&self.tag, &self.text).map_or_else(|| self.text.clone(), new_side)
    }
}

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<indent>[ \t>]*)(?<lead>(?:[^`]|`[^`]+`)*?)(?<fence>`{3,}|~{3,})[ \t]*(?<tag>[^\s`~]*)(?<rest>.*)$")
});
static BEFORE_OR_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^\s*(?://|/\*|#)\s*-*\s*(?:(?<old>before|old|original|buggy|wrong|instead of|change(?: this)?|replace(?: this)?|from)",
        r"|after|new|fixed|corrected|correct|right|to|with|use)(?: this| code| version| lines?)?\s*(?:\(.*\))?\s*[:-]*\s*(?:\*/)?\s*$",
    ))
});

/// The code that an answer marks as such, in JSON or in fences.
pub fn marked(answer: &str) -> Vec<Block> {
    let unwrapped =
        |block: Block| in_json(&block.text).filter(|_| ["", "json"].contains(&&*block.tag)).unwrap_or(vec![block]);
    in_json(answer).unwrap_or_else(|| fenced(answer)).into_iter().flat_map(unwrapped).collect()
}

/// `is_known` tells whether a line stands in the case's code.
pub fn find(answer: &str, language: Language, is_known: &dyn Fn(&str) -> bool) -> Vec<Block> {
    let mut blocks = marked(answer);
    if blocks.is_empty() {
        blocks = if patch::is_patch(answer) {
            vec![Block { text: answer.to_owned(), ..Block::default() }]
        } else {
            unfenced::find(answer, language, is_known)
        };
    }
    let blocks = blocks.into_iter().map(|block| without_line_numbers(block, is_known)).flat_map(split_before_and_after);
    blocks.filter(|block| !block.text.trim().is_empty()).take(MOST_BLOCKS).collect()
}

/// Of code as an editor's tools print it, with `10 | ` before each line.
fn without_line_numbers(block: Block, is_known: &dyn Fn(&str) -> bool) -> Block {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^ *(?:(?<number>\d+)(?: *[|│→] ?|: ?|\t)|\+? *[|│] ?)"));
    let lines = || block.text.lines().filter(|line| !line.trim().is_empty());
    let numbers: Vec<usize> =
        lines().filter_map(|line| NUMBER.captures(line)?.name("number")?.as_str().parse().ok()).collect();
    // The entries of a table may start with numbers too.
    let is_table =
        || lines().any(is_known) || !block.text.contains(['|', '│']) && lines().all(|line| line.ends_with(','));
    if numbers.is_empty() || !numbers.is_sorted() || !lines().all(|line| NUMBER.is_match(line)) || is_table() {
        return block;
    }
    Block { text: NUMBER.replace_all(&block.text, "").into_owned(), ..block }
}

/// A reply in JSON as the text that it stands for, so that escapes hide no word from the rubric.
pub fn as_prose(answer: &str) -> Option<String> {
    let fields = json_object(answer)?;
    Some(fields.values().filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n"))
}

/// The JSON at the start of a text. Models leave trailing commas, and line breaks and tabs in strings unescaped.
pub fn loose_json<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    let mut reader =
        serde_json_lenient::Deserializer::from_slice_with_options(text.as_bytes(), true, true, true, true, true);
    T::deserialize(&mut reader).ok()
}

fn json_object(text: &str) -> Option<serde_json::Map<String, Value>> {
    let key = text.find("\"code\"")?;
    let start = text[..key].match_indices('{').map(|(at, _)| at).find(|at| {
        text[..*at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| matches!(last, '\n' | ':'))
    })?;
    let object: Value = loose_json(&text[start..])?;
    object.as_object().filter(|fields| fields.get("code").is_some_and(Value::is_string)).cloned()
}

fn in_json(text: &str) -> Option<Vec<Block>> {
    let fields = json_object(text)?;
    // An object inside a fence is found with that fence, beside the other blocks.
    if text[..text.find('{')?].contains("```") {
        return None;
    }
    let code = fields["code"].as_str()?.replace("\r\n", "\n");
    Some(
        Some(fenced(&code))
            .filter(|blocks| !blocks.is_empty())
            .unwrap_or(vec![Block { text: code, ..Block::default() }]),
    )
}

pub fn fenced(answer: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lead = "";
    let mut lines = answer.lines();
    while let Some(line) = lines.next() {
        let opening = Some(line)
            .filter(|line| line.contains("```") || line.contains("~~~"))
            .and_then(|line| OPENING.captures(line))
            .filter(|opening| !is_in_a_sentence(opening));
        let Some(opening) = opening else {
            lead = if line.trim().is_empty() { lead } else { line };
            continue;
        };
        let fence = &opening["fence"];
        let own_lead = if opening["lead"].trim().is_empty() { lead } else { &opening["lead"] };
        let mut block = Block { tag: opening["tag"].to_lowercase(), lead: own_lead.to_owned(), text: String::new() };
        if let Some((code, _)) = line[opening.name("tag").map_or(0, |tag| tag.start())..].split_once(fence) {
            let is_tagged = Language::from_name(&block.tag).is_some();
            block.text = if is_tagged { &code[opening["tag"].len()..] } else { code }.trim().to_owned();
            block.tag.clear();
        } else {
            let mut body = Vec::new();
            let (mut is_in_docstring, mut quoted_lines) = (false, 0usize);
            while let Some(line) = lines.next() {
                let line = line.strip_prefix(&opening["indent"]).unwrap_or(line);
                if quoted_lines > 0 {
                    (quoted_lines, is_in_docstring) = (quoted_lines - 1, false);
                    body.push(line);
                    continue;
                }
                if let Some(quotes) = ["\"\"\"", "'''"].into_iter().find(|quotes| line.matches(quotes).count() % 2 == 1)
                {
                    is_in_docstring = !is_in_docstring;
                    quoted_lines =
                        docstring_with_examples(lines.clone(), quotes, fence).filter(|_| is_in_docstring).unwrap_or(0);
                }
                if line.trim_start().starts_with(fence) {
                    break;
                }
                // A closing fence may follow the last line of code directly.
                let last = line.trim_end().strip_suffix(fence).filter(|code| code.ends_with([';', '}', ')']));
                body.push(last.unwrap_or(line));
                if last.is_some() {
                    break;
                }
            }
            block.text = body.join("\n");
        }
        blocks.push(block);
        lead = "";
    }
    blocks
}

/// A fence that prose only mentions.
fn is_in_a_sentence(opening: &regex::Captures) -> bool {
    !opening["lead"].trim().is_empty()
        && !opening["tag"].is_empty()
        && Language::from_name(&opening["tag"].to_lowercase()).is_none()
        && opening[0].matches(&opening["fence"]).count() == 1
        && (opening["tag"].ends_with('.') || !opening["rest"].trim().is_empty())
}

/// How many lines are left of a docstring, if the fences in it open and close examples of its own.
fn docstring_with_examples<'a>(lines: impl Iterator<Item = &'a str>, quotes: &str, fence: &str) -> Option<usize> {
    let mut is_in_example = false;
    for (at, line) in lines.take(LONGEST_DOCSTRING).enumerate() {
        if let Some(tag) = line.trim().strip_prefix(fence) {
            let opens = !tag.is_empty() || line.starts_with([' ', '\t']);
            (if is_in_example { tag.is_empty() } else { opens }).then_some(())?;
            is_in_example = !is_in_example;
        } else if line.contains(quotes) {
            return (!is_in_example).then_some(at + 1);
        }
    }
    None
}

/// One block that shows the old code and the new, each under a comment that says so, is two blocks.
fn split_before_and_after(block: Block) -> Vec<Block> {
    let is_comment =
        |line: &str| lexer::indent_of(line).len() < line.len() && line.trim_start().starts_with(['/', '#']);
    let mark = |line: &str| {
        is_comment(line).then(|| BEFORE_OR_AFTER.captures(line).map(|found| found.name("old").is_some()))?
    };
    let first = block.text.lines().find(|line| !line.trim().is_empty()).and_then(mark);
    if first != Some(true) || !block.text.lines().any(|line| mark(line) == Some(false)) {
        return vec![block];
    }
    let mut parts: Vec<Block> = Vec::new();
    for line in block.text.lines() {
        match (mark(line), parts.last_mut()) {
            (Some(_), _) => parts.push(Block { text: String::new(), ..block.clone() }),
            (None, Some(part)) => part.text.extend([line, "\n"]),
            (None, None) => {}
        }
    }
    parts
}
