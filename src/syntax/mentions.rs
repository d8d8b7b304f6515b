//! Quick looks at a text, which spare the parser the files that cannot matter.

use super::lexer::{indent_of, is_word_letter};

/// Where the word stands, other than as a part of a longer one.
fn places<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    // `contains` is many times faster than the search for every place.
    let text = if !word.is_empty() && text.contains(word) { text } else { " " };
    let is_whole = move |at: &usize| {
        !text[..*at].ends_with(is_word_letter) && !text[at + word.len()..].starts_with(is_word_letter)
    };
    text.match_indices(word).map(|(at, _)| at).filter(is_whole).filter(|_| !word.is_empty())
}

pub fn has_word(text: &str, word: &str) -> bool {
    places(text, word).next().is_some()
}

/// False for a text that only uses the name: in a call's arguments, after `=`, or as a member.
pub fn may_define(text: &str, name: &str) -> bool {
    places(text, name).any(|at| {
        let before = &text[text[..at].rfind('\n').map_or(0, |start| start + 1)..at];
        let (line, after) = (before.trim_start(), &text[at + name.len()..]);
        let is_comment = line.starts_with(['*', '/']) || line.contains("/*");
        // Closed brackets may be a macro around the type, as in `EXPORT(int) name(`.
        let is_in_brackets = line.matches('(').count() > line.matches(')').count();
        let is_after_call = line.contains('(') && !indent_of(before).is_empty();
        let is_in_expression =
            line.contains(['=', '"', '.']) || (is_in_brackets || is_after_call) && !line.starts_with("func");
        let is_after_keyword =
            ["def ", "fn ", "function ", "class ", "struct ", "enum ", "const "].iter().any(|it| line.ends_with(it));
        let is_call = !indent_of(before).is_empty()
            && matches!(line, "" | "return ")
            && after.starts_with('(')
            && after.lines().next().is_some_and(|rest| rest.ends_with(';'));
        !is_comment && !is_call && (is_after_keyword || !is_in_expression || line.ends_with("(*"))
    })
}
