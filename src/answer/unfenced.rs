//! Tells code from prose in an answer that has no fences.

use std::sync::LazyLock;

use regex::Regex;

use super::blocks::Block;
use super::lines::is_ellipsis;
use crate::syntax::Language;
use crate::syntax::lexer::{self, TokenKind};

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Code,
    /// Code only in the company of code.
    Either,
    Prose,
}

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:#\s*(?:include|define|undef|if|ifdef|ifndef|elif|else|endif|pragma)\b|#\[|@\w+(?:[.(].*)?$",
        r"|(?:async )?(?:def|class) \w+.*[:(,]$|(?:import|from) [\w.]+(?: import .*)?$|(?:else|try|finally|default):$",
        r"|[\w.\[\]*>-]+ *(?:[-+*/|&:]?=) *[^ =]|[\w.:>-]+\(.*\)$)",
    ))
    .expect("valid")
});
static LIST_ITEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[-*+]|\d+[.)]) +(?:[`*]|\w+ \w+ )").expect("valid"));

pub fn find(answer: &str, language: Language, is_known: &dyn Fn(&str) -> bool) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut run: Vec<(&str, Look)> = Vec::new();
    let mut lead = "";
    let mut closer: Option<&str> = None;
    for line in answer.lines().chain(["This line ends the last run of code."]) {
        let look = if closer.is_some() { Look::Either } else { look_of(line, language, is_known) };
        closer = still_open(line, closer, look);
        if look != Look::Prose {
            run.push((line, look));
            continue;
        }
        blocks.extend(block_of(&std::mem::take(&mut run), lead));
        lead = line;
    }
    blocks.extend(block_of(&run[..run.len().saturating_sub(1)], lead));
    blocks
}

/// What will end the comment or long string that is open after this line.
fn still_open<'a>(line: &str, open: Option<&'a str>, look: Look) -> Option<&'a str> {
    match open {
        Some(closer) => (!line.contains(closer)).then_some(closer),
        None if look == Look::Prose => None,
        None if line
            .rsplit_once("/*")
            .is_some_and(|(code, rest)| !rest.contains("*/") && code.matches('"').count() % 2 == 0) =>
        {
            Some("*/")
        }
        None => ["\"\"\"", "'''"].into_iter().find(|quotes| line.matches(quotes).count() % 2 == 1),
    }
}

/// The paragraphs of a run from the first that has sure code to the last.
fn block_of(run: &[(&str, Look)], lead: &str) -> Option<Block> {
    let is_blank = |(line, _): &(&str, Look)| line.trim().is_empty();
    let first = run.iter().position(|(_, look)| *look == Look::Code)?;
    let last = run.iter().rposition(|(line, look)| *look == Look::Code || !lexer::indent_of(line).is_empty())?;
    let start = run[..first].iter().rposition(is_blank).map_or(0, |blank| blank + 1);
    let end = run[last..].iter().position(is_blank).map_or(run.len(), |blank| last + blank);
    let text = run[start..end].iter().map(|(line, _)| *line).collect::<Vec<_>>().join("\n");
    Some(Block { tag: String::new(), lead: lead.to_owned(), text })
}

fn look_of(line: &str, language: Language, is_known: &dyn Fn(&str) -> bool) -> Look {
    let text = line.trim();
    let code: Vec<_> = lexer::tokens(language, text).collect();
    let Some(last) = code.last().filter(|_| !is_ellipsis(text)) else { return Look::Either };
    if is_known(text) {
        return Look::Code;
    }
    let longest_phrase = code.split(|token| token.kind != TokenKind::Word).map(<[_]>::len).max().unwrap_or(0);
    let is_indented = !lexer::indent_of(line).is_empty();
    let has_backticks = code.iter().any(|token| token.text.starts_with('`')) && !(is_indented || last.text == ";");
    if has_backticks || LIST_ITEM.is_match(text) || text.starts_with("**") && !is_indented || longest_phrase > 7 {
        Look::Prose
    } else if matches!(last.text, ";" | "{" | "}") || STATEMENT.is_match(text) {
        Look::Code
    } else if is_indented {
        if longest_phrase < 5 && code.iter().any(|token| "(=[".contains(token.text)) {
            Look::Code
        } else {
            Look::Either
        }
    } else if matches!(last.text, "." | "!" | "?")
        || last.text == ":" && (code.len() > 2 || text.starts_with(char::is_uppercase))
    {
        let opens_block = language.syntax.indentation_makes_blocks
            && ["if ", "elif ", "for ", "while ", "with ", "except"].iter().any(|word| text.starts_with(word));
        if opens_block && last.text == ":" { Look::Code } else { Look::Prose }
    } else if longest_phrase > 4
        || text.starts_with('#')
        || Language::from_path(text) != Language::Text && !text.contains(' ')
    {
        Look::Prose
    } else {
        Look::Either
    }
}
