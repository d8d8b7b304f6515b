//! What a file is for, judged by its path and its first lines.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::{Language, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    Build,
    Test,
    /// Documents, examples, data, and the settings of tools.
    Aside,
    Foreign,
}

static FOREIGN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(?:^|/)(?:vendor|vendored|third[_-]?party|3rd[_-]?party|extern|externals?|deps|node_modules|(?:\w+_)?dist|_vendor|generated|gen)/",
        r"|[._-](?:min|bundle|pb|pb2|generated|gen|tab|yy)\.\w+$|(?:^|/)(?:configure|ltmain\.sh|config\.(?:guess|sub)|Makefile\.in|aclocal\.m4)$",
    ))
});
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)(?:^|/)(?i:_*(?:unit_?)?test(?:s|ing|es|data|suite)?_*|specs?|e2e|regress(?:ion)?|fixtures?|fuzz\w*|oss-?fuzz|bench\w*|t|mocks?|[\w-]+[_-]tests?)/",
        r"|(?:^|/)(?:(?i:tests?)(?:[_.-]\w[\w.-]*)?|conftest\.py)$|[._-](?:tests?|spec|unittest|bench|fuzzer)\.\w+$|Tests?\.java$",
    ))
});
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)(?:^|/)(?:\.[\w-]+|examples|samples|demos)/|(?:^|/)(?:\.[\w.-]*|noxfile\.py)$|\.d\.ts$")
});
/// In a folder of sources, these are names like any other.
static ASIDE_BESIDE_SOURCES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(?:^|/)(?:docs?|documentation|man|example|sample|demo|tutorials?|website|playground|ci|debian|changelog\w*)/",
        r"|^(?:setup\.py|(?:example|demo)\.\w+)$|\.config\.\w+$",
    ))
});
static SOURCES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)(?:^|/)(?:src|source|lib|internal|pkg|app)/"));
/// On the JVM, the folders below a root of sources spell a package, such as `com.example.demo`.
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|/)(?:src/main/(?:java|kotlin|scala|groovy)|com|org|net|io)(/.*)/[^/]+\.(?:java|kt|scala|groovy)$")
});
static BUILD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)(?:^|/)(?:configure\.ac|meson\.build|build\.rs|BUILD(?:\.bazel)?)$|\.(?:m4|gradle|gyp|bzl)$")
});
/// Programs in languages that have no parser here.
static OTHER_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\.(?:rb|pl|pm|php|lua|cs|fs|kt|scala|swift|m|mm|zig|nim|d|dart|ex|exs|erl|hs|ml|clj|el|lisp|scm|r|jl|tcl|awk|sql|s|asm|y|l",
        r"|f|f90|v|sv|vhd|cl|glsl|hlsl|metal|vue|svelte|ps1|bat|fish|vim|jq|pyx|inc|def|ino|groovy|pas|adb)$",
    ))
});
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)@generated|do not (?:edit|modify)|(?:auto-?|automatically |code |file (?:is|was) )generated|generated (?:automatically|by [\w ]{0,8}(?:bison|flex|cython|swig|protoc))|made by gnu bison",
    )
});

pub fn role_of(path: &str) -> Role {
    let language = Language::from_path(path);
    let package = PACKAGE.is_match(path).then(|| PACKAGE.captures(path)?.get(1)).flatten();
    let path = &*package.map_or(Cow::from(path), |it| [&path[..it.start()], &path[it.end()..]].concat().into());
    let beside_sources = SOURCES.find(path).map_or(path, |root| &path[..root.end()]);
    if TEST.is_match(path) {
        Role::Test
    } else if FOREIGN.is_match(path) {
        Role::Foreign
    } else if ASIDE.is_match(path) || ASIDE_BESIDE_SOURCES.is_match(beside_sources) {
        Role::Aside
    } else if language.describes_a_build || BUILD.is_match(path) {
        Role::Build
    } else if language != Language::Text || OTHER_SOURCE.is_match(path) {
        Role::Source
    } else {
        Role::Aside
    }
}

pub fn is_generated(text: &str) -> bool {
    GENERATED.is_match(&text[..text.floor_char_boundary(600)])
}
