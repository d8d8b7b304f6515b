//! Splits any text into tokens. Unlike a parser, it copes with a few lines cut from anywhere, but it has to guess
//! where a regular expression starts. So wherever two texts parse, it is their trees that say whether they are the same.

use super::Language;
use super::languages::{Comments, StatementEnd};
use super::literals::Literals;
use super::tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Quoted,
    Symbol,
    Comment,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub offset: usize,
    /// Counted from 0.
    pub line: usize,
}

const OPERATORS: [&str; 31] = [
    "<<=", ">>=", "===", "!==", "...", "..=", "->", "=>", "::", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", ":=", "..", "##", "??",
];

pub fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub fn with_comments(language: Language, text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut offset, mut line, mut previous) = (0, 0, "");
    let mut literals = Literals::new(language);
    std::iter::from_fn(move || {
        let gap = blank_length(&text[offset..]);
        line += count_breaks(&text[offset..offset + gap]);
        offset += gap;
        let rest = &text[offset..];
        let first = rest.chars().next()?;
        let (kind, length) = if first.is_ascii_digit() {
            (TokenKind::Number, word_length(rest))
        } else if is_word_letter(first) {
            let word = word_length(rest);
            literals.raw_string(rest, word).map_or((TokenKind::Word, word), |length| (TokenKind::Quoted, length))
        } else if matches!(first, '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';') {
            (TokenKind::Symbol, 1)
        } else if let Some(length) = comment_length(language, rest, gap > 0 || offset == 0) {
            (TokenKind::Comment, length)
        } else if let Some(length) = literals.length(rest, previous) {
            (TokenKind::Quoted, length)
        } else {
            let starts_rest =
                |operator: &&&str| operator.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**operator);
            (TokenKind::Symbol, OPERATORS.iter().find(starts_rest).map_or(first.len_utf8(), |operator| operator.len()))
        };
        let token = Token { kind, text: &rest[..length], offset, line };
        offset += length;
        previous = if kind == TokenKind::Comment { previous } else { token.text };
        if matches!(kind, TokenKind::Comment | TokenKind::Quoted) {
            line += count_breaks(token.text);
        }
        Some(token)
    })
}

pub fn tokens(language: Language, text: &str) -> impl Iterator<Item = Token<'_>> {
    with_comments(language, text).filter(|token| token.kind != TokenKind::Comment)
}

/// The names and keywords of the code, outside comments and strings.
pub fn words(language: Language, text: &str) -> impl Iterator<Item = &str> {
    tokens(language, text).filter(|token| token.kind == TokenKind::Word).map(|token| token.text)
}

/// Whether two texts differ only in comments and layout.
pub fn same_code(language: Language, a: &str, b: &str) -> bool {
    let same_tokens = tokens(language, a).map(|token| token.text).eq(tokens(language, b).map(|token| token.text));
    let indentation_counts = language.syntax.indentation_makes_blocks || language.syntax.tab_starts_a_recipe;
    let has_same_nesting = || !indentation_counts || nesting(language, a) == nesting(language, b);
    // In these a line break can end a statement, and what looks like a comment can be the text of some markup.
    let has_same_tree = || {
        let leaves = |text| {
            Some(Tree::of_fragment(language, text)).filter(|tree| tree.errors.is_empty()).map(|tree| tree.leaves())
        };
        language.syntax.statement_end != StatementEnd::OptionalSemicolon
            || leaves(a).zip(leaves(b)).is_none_or(|(a, b)| a == b)
    };
    a == b || same_tokens && has_same_nesting() && has_same_tree()
}

/// As [`same_code`], but Python's docstrings count as comments.
pub fn same_statements(language: Language, a: &str, b: &str) -> bool {
    let without_docstrings = |text: &str| {
        let (mut plain, mut done, mut previous) = (String::new(), 0, ":");
        for token in tokens(language, text) {
            if token.text.starts_with("\"\"\"") && previous == ":" {
                plain += text[done..token.offset].trim_end_matches('r');
                done = token.offset + token.text.len();
            }
            previous = if token.text == "r" { previous } else { token.text };
        }
        plain + &text[done..]
    };
    if language.syntax.has_docstrings {
        same_code(language, &without_docstrings(a), &without_docstrings(b))
    } else {
        same_code(language, a, b)
    }
}

pub fn balance(language: Language, text: &str) -> i32 {
    tokens(language, text).map(|token| bracket_step(token.text)).sum()
}

/// For languages in which indentation has meaning: how deep each statement stands.
fn nesting(language: Language, text: &str) -> Vec<usize> {
    let mut open_brackets = 0;
    let mut indents: Vec<usize> = Vec::new();
    let mut depths = Vec::new();
    for line in code_lines(language, text) {
        if open_brackets <= 0 {
            indents.retain(|outer| *outer < line.indent);
            depths.push(indents.len());
            indents.push(line.indent);
        }
        open_brackets += line.balance;
    }
    depths
}

/// A line that holds code.
#[derive(Clone, Debug)]
pub struct CodeLine {
    /// Counted from 0.
    pub number: usize,
    /// Its tokens, with one space between.
    pub key: String,
    pub indent: usize,
    /// Brackets opened less brackets closed.
    pub balance: i32,
}

pub fn code_lines(language: Language, text: &str) -> Vec<CodeLine> {
    let mut lines: Vec<CodeLine> = Vec::new();
    for token in tokens(language, text) {
        match lines.last_mut() {
            Some(line) if line.number == token.line => line.key.extend([" ", token.text]),
            _ => {
                let start = text[..token.offset].rfind('\n').map_or(0, |at| at + 1);
                let indent = indent_of(&text[start..]).len();
                let key = String::with_capacity(64) + token.text;
                lines.push(CodeLine { number: token.line, key, indent, balance: 0 });
            }
        }
        if let Some(line) = lines.last_mut() {
            line.balance += bracket_step(token.text);
        }
    }
    lines
}

pub fn bracket_step(token: &str) -> i32 {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

pub fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn word_length(text: &str) -> usize {
    let ascii = text.bytes().position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_').unwrap_or(text.len());
    ascii + text[ascii..].find(|letter| !is_word_letter(letter)).unwrap_or(text.len() - ascii)
}

fn count_breaks(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

/// White space, with the backslashes that only continue a line.
fn blank_length(text: &str) -> usize {
    let rest = text.trim_ascii_start();
    if rest.as_bytes().first().is_some_and(|byte| byte.is_ascii_graphic() && *byte != b'\\') {
        return text.len() - rest.len();
    }
    let mut rest = rest.trim_start();
    while let Some(continued) = rest.strip_prefix("\\\n") {
        rest = continued.trim_start();
    }
    text.len() - rest.len()
}

fn comment_length(language: Language, rest: &str, after_blank: bool) -> Option<usize> {
    let (hash, slashes) = match language.lexing.comments {
        Comments::Hash => (true, false),
        Comments::HashAfterBlank => (after_blank, false),
        Comments::Any => (after_blank && rest.starts_with("# "), after_blank),
        Comments::Slashes => (false, true),
    };
    if (hash && rest.starts_with('#')) || (slashes && rest.starts_with("//")) {
        return Some(rest.find('\n').unwrap_or(rest.len()));
    }
    (slashes && rest.starts_with("/*")).then(|| rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
}
