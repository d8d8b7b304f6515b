//! Finds what a test demands that only the real fix has: no other right answer could guess a new name or message.

use crate::answer::subject::{Subject, Version};
use crate::suite::cases::case::Case;
use crate::syntax::Language;
use crate::syntax::lexer::{self, Token, TokenKind};
use crate::syntax::outline::{self, ItemKind, bare_name};

/// Whether one who answers could know this text.
fn is_known(case: &Case, text: &str) -> bool {
    case.prompt.contains(text) || case.tree.values().any(|file| file.contains(text))
}

/// The sentences in some code's strings that the fix brought in, each with its string.
fn new_messages<'a>(case: &Case, language: Language, code: &'a str) -> impl Iterator<Item = (Token<'a>, &'a str)> {
    let strings =
        lexer::tokens(language, code).filter(|token| token.kind == TokenKind::Quoted && !token.text.contains('\n'));
    let texts = strings.map(|token| (token, token.text.trim_matches(['"', '\'', '`'])));
    texts.filter(|(_, text)| text.split(' ').filter(|word| is_plain_word(word)).count() > 2 && !is_known(case, text))
}

fn is_plain_word(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ':', '!']);
    !word.is_empty() && word.chars().all(char::is_alphabetic)
}

/// A name or a whole message that the fix brought in and the text of a test has.
pub fn known_only_to_the_fix(case: &Case, test: &str) -> Option<String> {
    let shown = case.code.iter().map(|code| (&code.path, &code.after, code.symbol.is_some()));
    // Its own new tests are no part of the fix.
    let others = case.other_change.iter().filter(|it| !it.after.contains("#[test]"));
    shown.chain(others.map(|it| (&it.path, &it.after, !it.after.starts_with([' ', '\t'])))).find_map(
        |(path, after, is_whole)| {
            let language = case.language_of(path);
            let is_definition = |kind| matches!(kind, ItemKind::Function | ItemKind::Declaration);
            // In a window of lines, local variables would pass for declarations.
            let defined = outline::of_file(language, after).into_iter().filter(|item| {
                !item.in_function && is_definition(item.kind) && (item.kind == ItemKind::Function || is_whole)
            });
            let is_used = |name: &String| lexer::words(language, test).any(|word| word == bare_name(name));
            let name = defined.flat_map(|item| item.names).find(|name| !is_known(case, name) && is_used(name));
            let message = new_messages(case, language, after).find(|(_, text)| test.contains(text));
            name.map(|name| format!("the name `{name}`")).or(message.map(|(_, text)| format!("the words \"{text}\"")))
        },
    )
}

/// The real fix with other words in its new messages, if it has any. A fair test passes this too.
pub fn in_other_words(subject: &Subject) -> Option<Version> {
    let (case, mut version) = (subject.case, subject.fixed());
    let mut has_changed = false;
    for (unit, text) in subject.units.iter().zip(&mut version.units) {
        let old_words: Vec<&str> =
            [&unit.before, &case.question].into_iter().flat_map(|it| it.split([' ', '"', '\'', '`'])).collect();
        for (token, message) in new_messages(case, unit.language, &unit.after).collect::<Vec<_>>().into_iter().rev() {
            let reword = |word| if is_plain_word(word) && !old_words.contains(&word) { "other" } else { word };
            let reworded = message.split(' ').map(reword).collect::<Vec<_>>().join(" ");
            has_changed |= reworded != message;
            text.replace_range(token.offset..token.offset + token.text.len(), &token.text.replace(message, &reworded));
        }
    }
    has_changed.then_some(version)
}
