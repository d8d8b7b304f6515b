//! C. Its standard headers are in `standard_names.rs`, since C++ has them too.

use super::{Addition, Constants, Definition, Imports, Lexing, Semantics, Syntax, Tests};

pub const C: Definition = Definition {
    names: &["c"],
    extensions: &["c", "h"],
    lexing: Lexing { leading_zero_means_octal: true, ..Lexing::USUAL },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_c::LANGUAGE.into()),
        wrappers: &[("void f_(void) { ", "}"), ("int a_[] = { ", "};"), ("struct s_ { ", "};")],
        has_optional_braces: true,
        type_precedes_name: true,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        words_for_null: &["NULL"],
        function_names_are_unique: true,
        // A `.h` file counts as C by its name, and may hold a C++ class.
        has_implicit_this: true,
        constants: Constants::OnlyForTheCompiler,
        addition: Addition::Commutes,
        indexing_is_pointer_arithmetic: true,
        radix_affects_type: true,
        ..Semantics::USUAL
    },
    imports: INCLUDES,
    tests: Tests { old_code_still_builds: true, ..Tests::USUAL },
    ..Definition::USUAL
};

pub const INCLUDES: Imports = Imports {
    telltales: &["include"],
    keywords: &["#"],
    is_import: |tokens| matches!(tokens, ["#", "include", _, ..]),
    ..Imports::USUAL
};
