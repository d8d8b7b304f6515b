//! What a question may say.

use crate::grade::proof;
use crate::suite::case::Case;
use crate::syntax::lexer;
use crate::syntax::secrets;

pub fn about(symptom: &str) -> String {
    format!("This code has a bug. {symptom} Find the cause and fix it.")
}

/// Why a text cannot stand in the case's question, if it cannot. `author` is "Name <address>".
pub fn flaw(case: &Case, text: &str, author: &str) -> Option<String> {
    let words: Vec<&str> = text.split(|letter| !lexer::is_word_letter(letter)).collect();
    let mut names = author.split(" <").next().unwrap_or_default().split(' ');
    if names.any(|name| name.len() > 2 && words.contains(&name)) || secrets::holds_secret(text) {
        return Some("it holds a person's name or a secret".to_owned());
    }
    let is_named_as_code = |name: &&str| {
        let is_code = name.contains('_')
            || name.chars().skip(1).any(char::is_uppercase)
            || text.contains(&format!("{name}("))
            || text.contains(&format!("`{name}`"));
        let is_symptom = *name == "NULL" || name.ends_with("Error") || name.ends_with("Exception");
        is_code && !is_symptom && words.contains(name)
    };
    let is_shown = |name: &str| case.code.iter().any(|code| code.before.contains(name));
    let fix_words = case.code.iter().flat_map(|code| lexer::words(case.language_of(&code.path), &code.after));
    let brought_in = fix_words.filter(is_named_as_code).find(|name| !is_shown(name));
    proof::leak(case, text).or_else(|| brought_in.map(|name| format!("it names `{name}`, which the fix brings in")))
}
