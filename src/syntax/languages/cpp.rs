//! C++.

use super::c::INCLUDES;
use super::{Definition, Imports, Language, Lexing, Semantics, Syntax};

pub const CPP: Definition = Definition {
    names: &["cpp", "c++"],
    extensions: &["cpp", "cc", "cxx", "hh", "hpp", "hxx", "ipp", "tpp", "inl"],
    extends: Some(Language::C),
    lexing: Lexing { raw_string, leading_zero_means_octal: true, ..Lexing::USUAL },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_cpp::LANGUAGE.into()),
        wrappers: &[("struct s_ { ", "};"), ("void f_() { ", "}"), ("int a_[] = { ", "};")],
        is_slow_to_parse: true,
        has_optional_braces: true,
        type_precedes_name: true,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        words_for_null: &["nullptr", "null"],
        has_implicit_this: true,
        declarations_run_code: true,
        radix_affects_type: true,
        ..Semantics::USUAL
    },
    imports: Imports { standard_headers: &STANDARD_HEADERS, ..INCLUDES },
    ..Definition::USUAL
};

/// `R"x(…)x"`
pub fn raw_string(prefix: &str, body: &str) -> Option<(usize, String)> {
    matches!(prefix, "R" | "LR" | "u8R" | "uR" | "UR").then_some(())?;
    let name = body.strip_prefix('"')?;
    let length = name.bytes().take(17).position(|byte| byte == b'(')?;
    Some((length + 2, format!("){}\"", &name[..length])))
}

const STANDARD_HEADERS: [(&str, &str); 7] = [
    ("algorithm", "all_of any_of clamp copy fill find find_if max min remove_if sort"),
    ("atomic", "atomic"),
    ("limits", "numeric_limits"),
    ("memory", "make_shared make_unique shared_ptr unique_ptr"),
    ("mutex", "lock_guard scoped_lock unique_lock"),
    ("stdexcept", "invalid_argument out_of_range overflow_error runtime_error"),
    ("utility", "exchange forward move swap"),
];
