//! The `#if` structure of C and C++.

use std::ops::Range;

use super::Language;
use super::lexer::{self, Token};

/// One `#if`, `#elif`, `#else` or `#endif`.
#[derive(Clone, Debug)]
pub struct Directive {
    pub name: String,
    /// The condition's tokens, with `#ifdef X` spelt as `defined X`.
    pub condition: Vec<String>,
    pub bytes: Range<usize>,
    pub line: usize,
}

/// The directives from one `#if` to its `#endif`. A text cut from a file may lack either end.
pub type Group = Vec<Directive>;

/// Where the directive that starts at `offset` ends, past continued lines.
pub fn directive_end(text: &str, offset: usize) -> usize {
    let mut breaks = text[offset..].match_indices('\n').map(|(at, _)| offset + at);
    breaks.find(|at| !text[..*at].ends_with('\\')).unwrap_or(text.len())
}

pub fn groups(text: &str) -> Vec<Group> {
    if !text.contains('#') {
        return Vec::new();
    }
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = (Vec::new(), Vec::new());
    let mut tokens = lexer::tokens(Language::C, text).peekable();
    let mut previous_line = None;
    while let Some(hash) = tokens.next() {
        if previous_line.replace(hash.line) == Some(hash.line) || hash.text != "#" {
            continue;
        }
        let end = directive_end(text, hash.offset);
        let parts: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|token| token.offset < end)).collect();
        let Some((name, rest)) = parts.split_first() else { continue };
        let prefix: &[&str] = match name.text {
            "ifdef" | "elifdef" => &["defined"],
            "ifndef" | "elifndef" => &["!", "defined"],
            "if" | "elif" | "else" | "endif" => &[],
            _ => continue,
        };
        let directive = Directive {
            name: name.text.to_owned(),
            condition: prefix.iter().copied().chain(rest.iter().map(|token| token.text)).map(str::to_owned).collect(),
            // A trailing comment may run on past the line, so it stays outside.
            bytes: hash.offset..parts.last().map_or(end, |last| last.offset + last.text.len()),
            line: hash.line,
        };
        let mut group = if name.text.starts_with("if") { Group::new() } else { open.pop().unwrap_or_default() };
        group.push(directive);
        if name.text == "endif" { closed.push(group) } else { open.push(group) }
    }
    closed.extend(open);
    closed
}

/// What a parser must not see: the directives, and alternatives that would open one bracket twice.
pub fn hidden_from_parser(text: &str) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    for group in groups(text) {
        let balance = |pair: &[Directive]| {
            let branch = &text[pair[0].bytes.end..pair[1].bytes.start];
            lexer::tokens(Language::C, branch).map(|token| lexer::bracket_step(token.text)).sum::<i32>()
        };
        match group.as_slice() {
            [first, second, .., last] if group.windows(2).any(|pair| balance(pair) != 0) => {
                hidden.extend([first.bytes.clone(), second.bytes.start..last.bytes.end]);
            }
            all => hidden.extend(all.iter().map(|directive| directive.bytes.clone())),
        }
    }
    hidden.sort_by_key(|range| range.start);
    hidden
}

/// The conditions on the way to a line, each with the value that it must have.
pub fn conditions_at(groups: &[Group], line: usize) -> Vec<(&[String], bool)> {
    let mut conditions = Vec::new();
    for group in groups {
        let Some(branch) = group.windows(2).position(|pair| pair[0].line < line && line <= pair[1].line) else {
            continue;
        };
        let tested = group[..=branch].iter().enumerate().filter(|(_, directive)| directive.name != "else");
        conditions.extend(tested.map(|(index, directive)| (directive.condition.as_slice(), index == branch)));
    }
    conditions
}
