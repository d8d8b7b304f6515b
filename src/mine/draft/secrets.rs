//! Recognises what looks like a key or a password.

use std::sync::LazyLock;

use regex::Regex;

use crate::mine::message::pattern;

static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\\n|[\s"'+\\])*[A-Za-z0-9+/]{20}|\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bgh[pousr]_[A-Za-z0-9]{30}|\bgithub_pat_\w{30}|\bglpat-[\w-]{20}"#,
        r"|\b[sr]k[-_](?:live_|test_|proj-|ant-|or-)?[A-Za-z0-9][\w-]*[A-Za-z0-9]{20}|\bxox[abprs]-[\w-]{10}|\bAIza[\w-]{35}|\b(?:hf|gsk|npm)_[A-Za-z0-9]{30}|\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.",
    ))
});
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i-u)(?:passw(?:or)?d|passphrase|secret|api_?key|(?:access|private|secret|auth|signing)_?key|(?:auth|access|api|bearer|\b)_?token)["']?(?:\[\d*\])?(?: *: *&?\w+)? *(?:=|:|:=|=>| ) *["']([!#-&(-~]{6,})["']"#,
        r"|://[\w.-]+:([!-.0-?A-~]{6,})@[\w-]+\.",
    ))
});

pub fn holds_secret(text: &str) -> bool {
    // A value that is a plain word, a variable's name or a template is no secret.
    let is_secret = |value: &str| {
        let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
        let is_mixed = has(u8::is_ascii_alphabetic)
            && (has(u8::is_ascii_digit)
                || value.contains(['!', '#', '@'])
                || value.len() >= 20
                    && has(u8::is_ascii_uppercase)
                    && has(u8::is_ascii_lowercase)
                    && !value.contains(['_', '-', '.']));
        is_mixed && !value.contains(['%', '{', '<', '(', '\\']) && !value.starts_with(['$', '-'])
    };
    KNOWN_FORM.is_match(text)
        || ASSIGNED
            .captures_iter(text)
            .any(|found| found.get(1).or(found.get(2)).is_some_and(|value| is_secret(value.as_str())))
}
