//! JavaScript, and TypeScript with and without JSX, which differ from it only in their grammars.

use super::{
    Addition, Backticks, Constants, Definition, Imports, Language, Lexing, Methods, Semantics, StatementEnd, Syntax,
    TestRunner, Tests,
};

pub const JAVASCRIPT: Definition = Definition {
    names: &["javascript", "node"],
    extensions: &["js", "mjs", "cjs", "jsx"],
    lexing: Lexing {
        backticks: Some(Backticks::Template),
        has_regex_literals: true,
        hash_marks_private_names: true,
        ..Lexing::USUAL
    },
    syntax: Syntax {
        grammar: Some(|| tree_sitter_javascript::LANGUAGE.into()),
        wrappers: &[("class C_ { ", "}"), ("o_ = { ", "}")],
        statement_end: StatementEnd::OptionalSemicolon,
        has_optional_braces: true,
        assignment_defines_functions: true,
        methods: Methods::WithoutKeyword,
        ..Syntax::USUAL
    },
    semantics: Semantics {
        words_for_null: &["undefined", "null"],
        library_names: LIBRARY_NAMES,
        is_dynamic: true,
        constants: Constants::CheckedAtRunTime,
        addition: Addition::MayJoinStrings,
        logic_yields_an_operand: true,
        ..Semantics::USUAL
    },
    imports: Imports {
        telltales: &["import", "require("],
        keywords: &["import", "const", "let", "var"],
        is_import,
        ..Imports::USUAL
    },
    tests: Tests {
        runner: Some(TestRunner::Node),
        version_command: Some("version=$(node --version) && echo node $version"),
        ..Tests::USUAL
    },
    ..Definition::USUAL
};

pub const TYPESCRIPT: Definition = Definition {
    names: &["typescript"],
    extensions: &["ts", "mts", "cts"],
    extends: Some(Language::JavaScript),
    syntax: Syntax { grammar: Some(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()), ..JAVASCRIPT.syntax },
    ..JAVASCRIPT
};

pub const TSX: Definition = Definition {
    names: &["tsx"],
    extensions: &["tsx"],
    syntax: Syntax { grammar: Some(|| tree_sitter_typescript::LANGUAGE_TSX.into()), ..JAVASCRIPT.syntax },
    ..TYPESCRIPT
};

fn is_import(tokens: &[&str]) -> bool {
    match tokens {
        ["const" | "let" | "var", ..] => {
            matches!(tokens.strip_suffix(&[";"]).unwrap_or(tokens), [.., "=", "require", "(", _, ")"])
        }
        _ => (Imports::USUAL.is_import)(tokens),
    }
}

const LIBRARY_NAMES: &str = "\
    getComputedStyle matchMedia confirm alert prompt requestIdleCallback requestAnimationFrame cancelAnimationFrame \
    Array BigInt Boolean Buffer Date Number Object RegExp String Symbol atob btoa clearImmediate clearInterval \
    clearTimeout decodeURI decodeURIComponent encodeURI encodeURIComponent escape fetch isFinite isNaN parseFloat \
    parseInt queueMicrotask require setImmediate setInterval setTimeout structuredClone unescape addEventListener \
    allSettled byteLength charAt charCodeAt codePointAt copyWithin defineProperty defineProperties endsWith findIndex \
    findLast findLastIndex flatMap forEach fromCharCode fromCodePoint fromEntries getAttribute getHeader \
    getOwnPropertyDescriptor getOwnPropertyNames getOwnPropertySymbols getPrototypeOf getTime hasHeader hasOwn \
    hasOwnProperty indexOf isAbsolute isArray isBuffer isInteger isSafeInteger isView lastIndexOf localeCompare \
    matchAll nextTick ownKeys padEnd padStart preventDefault querySelector readFileSync existsSync reduceRight \
    removeAllListeners removeEventListener removeHeader removeListener replaceAll setAttribute setHeader \
    setPrototypeOf startsWith statSync toFixed toISOString toJSON toLowerCase toPrecision toReversed toSorted \
    toString toUTCString toUpperCase trimEnd trimLeft trimRight trimStart valueOf writeHead RangeError ReferenceError \
    SyntaxError TypeError URIError";
