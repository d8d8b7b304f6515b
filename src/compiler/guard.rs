//! Keeps an answer from making the compiler read a file of its choice.
//!
//! The compiler runs outside the sandbox, and its messages are stored with the verdict, so an `#include` of an absolute
//! path could copy a private file into the results. Directives that could reach such a file are rewritten into errors
//! before compiling, also where they are spelled with digraphs, trigraphs or continued lines.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Every spelling of a continued line, trigraph included.
static SPLICE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\\|\?\?/)[ \t\x0B\x0C\x00]*(?:\r\n|\n|\r)").expect("valid"));

/// A word that opens a file, wherever it could be a directive. A comment may stand between the `#` and the
/// word, so the end of a comment counts as a `#`.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?<lead>(?:#|%:|\?\?=|\*/)[\s\x00]*)(?<word>include_next|include|import|embed)\b",
        r#"(?<header>[ \t]*(?:<[\w./+-]+>|"[\w./+-]+"))?"#,
        r"|(?<other>\b__has_(?:include|include_next|embed)\b|\b(?:GCC|clang)\s+(?:dependency|pch_preprocess|__debug|module)\b)",
    ))
    .expect("valid")
});

/// A relative name that cannot climb out of the folder in which it is looked up.
pub fn is_plain_header_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && part != "..")
}

/// The text with each such directive made into an error, unless `original` has the same one.
///
/// Nothing here tries to tell code from comments or strings, where a compiler might disagree: renaming a word
/// in those does no harm.
pub fn defuse<'a>(text: &'a str, original: &str) -> Cow<'a, str> {
    let is_safe = |found: &Captures| match (found.name("word"), found.name("header")) {
        (Some(word), Some(header)) => {
            let name = header.as_str().trim().trim_matches(['<', '>', '"']);
            word.as_str() != "embed" && (is_plain_header_name(name) || original.contains(&found[0]))
        }
        (Some(_), None) => false,
        (None, _) => found[0].starts_with("__has_include") && original.contains(&found[0]),
    };
    let joined = SPLICE.replace_all(text, "");
    if OPENER.captures_iter(&joined).all(|found| is_safe(&found)) && !SPLICE.is_match(&joined) {
        return Cow::Borrowed(text);
    }
    // Joining lines can bring a backslash to the end of one, which the compiler would join again.
    let joined = SPLICE.replace_all(&joined, "@\n");
    let defused = OPENER.replace_all(&joined, |found: &Captures| match found.name("word") {
        _ if is_safe(found) => found[0].to_owned(),
        Some(word) => format!("{}refused_{} ", &found["lead"], word.as_str()),
        None => format!("refused_{}", &found[0]),
    });
    Cow::Owned(defused.into_owned())
}
