//! Recognises what looks like a key or a password.

use std::sync::LazyLock;

use regex::Regex;

use super::{Language, lexer, pattern};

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

/// A value that is a plain word, a variable's name, a template or a made-up address is no secret.
fn is_secret(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_long_jumble = value.len() >= 20
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && !value.contains(['_', '-', '.']);
    let is_mixed =
        has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || value.contains(['!', '#', '@']) || is_long_jumble);
    is_mixed
        && !value.contains(['%', '{', '<', '(', '\\'])
        && !value.starts_with(['$', '-'])
        && !value.contains("@example.")
}

pub fn holds_secret(text: &str) -> bool {
    KNOWN_FORM.is_match(text)
        || ASSIGNED
            .captures_iter(text)
            .any(|found| found.get(1).or(found.get(2)).is_some_and(|value| is_secret(value.as_str())))
}

/// A header that only the compiler reads does as well with empty strings, and one password in it need not cost
/// every fix that includes it.
pub fn without_strings(header: &str) -> String {
    let (mut plain, mut next) = (String::new(), 0);
    for token in lexer::tokens(Language::C, header).filter(|token| token.text.starts_with('"')) {
        let line_start = header[..token.offset].rfind('\n').map_or(0, |at| at + 1);
        if !header[line_start..token.offset].contains("include") && token.text != "\"C\"" {
            plain.extend([&header[next..token.offset], "\"\""]);
            next = token.offset + token.text.len();
        }
    }
    plain + &header[next..]
}

/// A file such as `.env` or `id_rsa`, whatever it holds.
pub fn is_kept_for_secrets(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)(?:^|/)(?:\.env(?:rc|\.[\w.-]*)?|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)|settings\.xml",
            r"|[\w.-]*(?:secrets?|credentials?|passwords?)(?:\.(?:json|ya?ml|toml|ini|txt|xml|properties|conf|cfg))?)$",
            r"|\.(?:env|pem|key|p12|pfx|jks|keystore|tfvars|tfstate)$|(?:^|/)(?:\.ssh|\.aws|\.?secrets)/",
        ))
    });
    NAME.is_match(path)
}

/// With each line that holds something like a key or a password replaced. Every line keeps its number.
pub fn redacted(text: &str) -> String {
    /// As in a settings file or a shell, where a value needs no quotes.
    static UNQUOTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i-u)(?:passw(?:or)?d|passphrase|secret|_?key|token)\s*(?:[:?+]?=|:)\s*([A-Za-z0-9+/_!@#=-]{8,})\s*(?:\s#|$)|://[\w.-]*:([!-.0-?A-~]{6,})@\w",
        )
    });
    static KEY_DATA: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)[A-Za-z0-9+/=]{16}|: |^\s*$"));
    let mut is_in_key = false;
    let redact = |line: &str| {
        let starts_key = line.contains("-----BEGIN") && line.contains("PRIVATE KEY");
        let is_key_data = is_in_key && !line.contains("-----END") && KEY_DATA.is_match(line);
        is_in_key = (starts_key || is_key_data) && !line.contains("-----END");
        let is_unquoted = UNQUOTED
            .captures(line)
            .is_some_and(|found| found.get(1).or(found.get(2)).is_some_and(|value| is_secret(value.as_str())));
        if is_key_data || is_unquoted || holds_secret(line) {
            "[left out: it looks like a secret]".to_owned()
        } else {
            line.to_owned()
        }
    };
    text.split('\n').map(redact).collect::<Vec<_>>().join("\n")
}
