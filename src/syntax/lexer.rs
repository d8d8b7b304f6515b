//! Splits any text into tokens. Unlike a parser, it copes with a few lines cut from anywhere.

use super::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Quoted,
    Symbol,
    Comment,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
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
    let (mut offset, mut line) = (0, 0);
    std::iter::from_fn(move || {
        let gap = blank_length(&text[offset..]);
        line += count_breaks(&text[offset..offset + gap]);
        offset += gap;
        let rest = &text[offset..];
        let first = rest.chars().next()?;
        let (kind, length) = if is_word_letter(first) {
            (if first.is_ascii_digit() { Kind::Number } else { Kind::Word }, word_length(rest))
        } else if matches!(first, '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';') {
            (Kind::Symbol, 1)
        } else if let Some(length) = comment_length(language, rest, gap > 0 || offset == 0) {
            (Kind::Comment, length)
        } else if let Some(length) = quoted_length(language, rest) {
            (Kind::Quoted, length)
        } else {
            let starts_rest =
                |operator: &&&str| operator.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**operator);
            (Kind::Symbol, OPERATORS.iter().find(starts_rest).map_or(first.len_utf8(), |operator| operator.len()))
        };
        let token = Token { kind, text: &rest[..length], offset, line };
        offset += length;
        if matches!(kind, Kind::Comment | Kind::Quoted) {
            line += count_breaks(token.text);
        }
        Some(token)
    })
}

pub fn tokens(language: Language, text: &str) -> impl Iterator<Item = Token<'_>> {
    with_comments(language, text).filter(|token| token.kind != Kind::Comment)
}

/// The names and keywords of the code, outside comments and strings.
pub fn words(language: Language, text: &str) -> impl Iterator<Item = &str> {
    tokens(language, text).filter(|token| token.kind == Kind::Word).map(|token| token.text)
}

/// Whether two texts differ only in comments and layout.
pub fn same_code(language: Language, a: &str, b: &str) -> bool {
    let same_tokens = tokens(language, a).map(|token| token.text).eq(tokens(language, b).map(|token| token.text));
    same_tokens
        && (!matches!(language, Language::Python | Language::Make) || nesting(language, a) == nesting(language, b))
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
    let (hash, slashes) = match language {
        Language::Python => (true, false),
        Language::CMake | Language::Make | Language::Shell => (after_blank, false),
        Language::Text => (after_blank && rest.starts_with("# "), after_blank),
        _ => (false, true),
    };
    if (hash && rest.starts_with('#')) || (slashes && rest.starts_with("//")) {
        return Some(rest.find('\n').unwrap_or(rest.len()));
    }
    (slashes && rest.starts_with("/*")).then(|| rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
}

fn quoted_length(language: Language, rest: &str) -> Option<usize> {
    let (quote, spans_lines) = match rest.as_bytes() {
        [b'"', b'"', b'"', ..] if matches!(language, Language::Python | Language::Java) => ("\"\"\"", true),
        [b'\'', b'\'', b'\'', ..] if language == Language::Python => ("'''", true),
        [b'`', ..] if language == Language::Go || language.is_script() => ("`", true),
        [b'"', ..] => ("\"", language == Language::Rust),
        // In Rust, a quote that does not close after one character starts a lifetime.
        [b'\'', second, ..] if language == Language::Rust && *second != b'\\' && rest.chars().nth(2) != Some('\'') => {
            return None;
        }
        [b'\'', ..] => ("'", false),
        _ => return None,
    };
    let bytes = rest.as_bytes();
    let mut at = quote.len();
    while at < bytes.len() {
        match bytes[at] {
            first if first == bytes[0] && bytes[at..].starts_with(quote.as_bytes()) => return Some(at + quote.len()),
            b'\n' if !spans_lines => return None,
            b'\\' if !(language == Language::Go && quote == "`") => at += 2,
            _ => at += 1,
        }
    }
    None
}
