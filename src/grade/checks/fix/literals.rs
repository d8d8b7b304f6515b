//! Numbers and strings by their values, whichever way they are written.

use crate::syntax::Language;
use crate::syntax::tree::Node;

pub fn is_number(node: &Node) -> bool {
    const ENDS_OF_KINDS: [&str; 5] = ["number_literal", "integer_literal", "int_literal", "integer", "number"];
    node.named && node.children.is_empty() && ENDS_OF_KINDS.iter().any(|end| node.kind.ends_with(end))
}

/// A suffix stays, since it decides the type.
pub fn number(language: Language, text: &str) -> String {
    if text.ends_with('\'') {
        return if text == r"'\0'" { "0" } else { text }.to_owned();
    }
    let plain = text.to_lowercase().replace(['_', '\''], "");
    let has_octals = language.lexing.leading_zero_means_octal;
    let (radix, rest) = match plain.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ if has_octals && plain.starts_with('0') && !plain.contains(['.', 'e']) => (8, &*plain),
        _ => (10, &*plain),
    };
    let (digits, suffix) = rest.split_at(rest.find(|it: char| !it.is_digit(radix)).unwrap_or(rest.len()));
    // In C and Java, a large number has another type or sign in hexadecimal.
    let is_plain = |value: &u128| *value <= i32::MAX as u128 || !language.semantics.radix_affects_type;
    let value = u128::from_str_radix(digits, radix)
        .ok()
        .filter(is_plain)
        .filter(|_| radix == 10 || !suffix.contains(['.', 'p']));
    value.map_or(plain.clone(), |value| format!("{value}{suffix}"))
}

/// A string of Python or JavaScript, as it would be written between double quotes.
pub fn double_quoted(text: &str) -> String {
    let (prefix, quoted) = text.split_at(text.find(['"', '\'', '`']).unwrap_or(0));
    let marks = ["\"\"\"", "'''", "\"", "'", "`"];
    let Some(body) = marks.iter().find_map(|mark| quoted.strip_prefix(mark)?.strip_suffix(mark)) else {
        return text.to_owned();
    };
    let prefix = prefix.to_lowercase();
    let pieces = body.split(r"\\").map(|piece| match prefix.contains('r') {
        true => piece.to_owned(),
        false => piece.replace(r"\'", "'").replace("\\\"", "\""),
    });
    format!("{prefix}\"{}\"", pieces.collect::<Vec<_>>().join(r"\\"))
}
