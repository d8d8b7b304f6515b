//! Lines of code in the form in which two texts are lined up.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::Language;
use crate::syntax::languages::Comments;
use crate::syntax::lexer::{self, TokenKind};

/// A line that is not blank.
#[derive(Clone, Debug)]
pub struct NormalLine<'a> {
    /// In its text, counted from 0.
    pub number: usize,
    pub text: &'a str,
    /// Equal for lines that differ only in layout and trailing comments.
    pub key: String,
    pub tokens: Vec<&'a str>,
    /// Brackets opened less brackets closed.
    pub balance: i32,
}

impl NormalLine<'_> {
    pub fn is_code(&self) -> bool {
        !self.tokens.is_empty()
    }

    /// An `if` stays the same line when a branch is put before it.
    fn as_first_branch(&self) -> Vec<&str> {
        let start = self
            .tokens
            .iter()
            .take(3)
            .position(|token| *token == "if")
            .filter(|at| self.tokens[..*at].contains(&"else"));
        self.tokens[start.unwrap_or(0)..].iter().map(|token| if *token == "elif" { "if" } else { token }).collect()
    }

    /// The last name of what it assigns to, if that stands outside brackets.
    pub fn assigned(&self) -> Option<&str> {
        let left = &self.tokens[..self.tokens.iter().position(|token| matches!(*token, "=" | ":="))?];
        left.split(|token| *token == ":").next()?.last().copied().filter(|_| !left.contains(&"("))
    }

    /// Whether it says enough to show where it belongs, unlike `}` or `else`.
    pub fn is_telling(&self) -> bool {
        let is_filler = |token: &&str| {
            !token.starts_with(|first: char| lexer::is_word_letter(first) || first == '"' || first == '\'')
                || ["else", "break", "continue", "return", "endif", "try", "do", "pass"].contains(token)
        };
        !self.tokens.iter().all(is_filler)
    }
}

pub fn of(language: Language, text: &str) -> Vec<NormalLine<'_>> {
    let mut lines: Vec<NormalLine> = (text.lines().enumerate())
        .map(|(number, text)| NormalLine { number, text, key: String::new(), tokens: Vec::new(), balance: 0 })
        .collect();
    // A fragment may begin in the middle of a comment.
    let skipped = text
        .find("*/")
        .filter(|end| {
            language.lexing.comments != Comments::Hash && !text[..*end].contains("/*") && !text[..*end].contains('"')
        })
        .map_or(0, |end| end + 2);
    let first_line = text[..skipped].matches('\n').count();
    let mut previous = ":";
    for token in lexer::tokens(language, &text[skipped..]) {
        let is_long_string = token.kind == TokenKind::Quoted && token.text.contains('\n');
        let is_docstring = language.syntax.has_docstrings && matches!(previous, ":" | "r");
        let own = lines.iter_mut().skip(first_line + token.line);
        match is_long_string {
            true if is_docstring => {}
            // A fragment of a template or a script comes without the quotes around it, and is split as if it were code.
            true => own
                .zip(token.text.lines())
                .for_each(|(line, part)| line.tokens.extend(lexer::tokens(language, part).map(|it| it.text))),
            false => own.take(1).for_each(|line| line.tokens.push(token.text)),
        }
        previous = token.text;
    }
    lines.retain(|line| !line.text.trim().is_empty());
    for line in &mut lines {
        line.balance = line.tokens.iter().map(|token| lexer::bracket_step(token)).sum();
        line.key = if line.is_code() { line.tokens.join(" ") } else { line.text.split_whitespace().collect() };
    }
    lines
}

static ELLIPSIS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)^(?:\[?\(?(?:\.\.\.+|…)\)?\]?;?(?:\s*(?:$|//|/\*|#|[a-z ]+(?:\.\.\.|…)$)|\s+\(|[a-z]* [a-z ]+$|\([a-z ]+\)$)",
        r"|(?://+|/\*+|#)\s*[\[(]?\s*(?:\.\.\.|…|snip\b|(?:the )?(?:rest|remainder) of (?:the )?(?:\w+ )?(?:function|code|method|file|loop|body|class|implementation)",
        r"|(?:existing|previous|remaining|other|more|earlier) (?:code|cases|checks|logic|lines|methods|functions)",
        r"|.{0,50}\b(?:omitted|as before|same as (?:above|before|(?:the |in the )?original)|no (?:other |further )?changes? (?:here|below|above)|(?:remains?|stays?) (?:the same|unchanged))\b|(?:\w+ ){0,3}unchanged\W*$))",
    ))
    .expect("valid")
});

/// Whether a line stands for code that the answer leaves out.
pub fn is_ellipsis(trimmed: &str) -> bool {
    trimmed.starts_with(['.', '…', '/', '#', '[', '(']) && ELLIPSIS.is_match(trimmed)
}

/// How alike two lines are, from 0 to 1, by the tokens that they share.
pub fn likeness(a: &NormalLine, b: &NormalLine) -> f32 {
    let weight = |token: &&str| if token.starts_with(lexer::is_word_letter) || token.len() > 2 { 1.0 } else { 0.3 };
    let [own, mut unused] = [a, b].map(NormalLine::as_first_branch);
    let (left, right): (f32, f32) = (own.iter().map(weight).sum(), unused.iter().map(weight).sum());
    let starts_alike = own.first() == unused.first();
    let mut shared = 0.0;
    for token in &own {
        if let Some(at) = unused.iter().position(|other| other == token) {
            unused.swap_remove(at);
            shared += weight(token);
        }
    }
    if shared == 0.0 {
        return 0.0;
    }
    // A line that only gained or lost a clause is still that line.
    let (both, smaller) = (2.0 * shared / (left + right), shared / left.min(right));
    if let Some((own_target, other_target)) = a.assigned().zip(b.assigned()) {
        if own_target == other_target { 0.55 + 0.45 * both } else { both * 0.8 }
    } else if starts_alike {
        (2.0 * both + smaller) / 3.0
    } else {
        both * 0.9
    }
}
