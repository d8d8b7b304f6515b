//! Undoes an agent's changes to the tests and to whatever runs them, so that editing those gains nothing.

use std::sync::LazyLock;

use regex::Regex;

use crate::suite::case::Case;
use crate::suite::work::FilePatch;
use crate::syntax::pattern;
use crate::syntax::roles::{Role, role_of};

/// Settings of test runners, and files that an interpreter loads unasked or in place of a runner.
static STEERS_A_RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:^|/)(?:\.|node_modules/|(?:package\.json|pom\.xml|go\.mod|setup\.py|(?:site|user)customize\.py)$|_?(?:pytest|unittest)(?:\.py$|/))",
        r"|\.(?:toml|cfg|ini|pth)$|\.config\.\w+$",
    ))
});

pub fn is_put_back(case: &Case, patch: &FilePatch) -> bool {
    let path = &patch.path;
    let words = || case.test.iter().flat_map(|test| test.command.split([' ', ';', '&', '|', '"', '\'', '=', '\n']));
    let is_run = !patch.is_new && words().any(|word| word.trim_start_matches("./") == path);
    let is_the_task = case.code.iter().any(|code| code.path == *path);
    let is_part_of_the_tests =
        is_run || matches!(role_of(path), Role::Test | Role::Build) || STEERS_A_RUNNER.is_match(path);
    case.test_files.contains_key(path) || is_part_of_the_tests && !is_the_task
}

/// A new source file is of no use unless the build knows of it.
pub fn may_need_its_build(case: &Case, patches: &[FilePatch]) -> bool {
    patches.iter().any(|patch| patch.is_new && role_of(&patch.path) == Role::Source)
        && patches.iter().any(|patch| role_of(&patch.path) == Role::Build && is_put_back(case, patch))
}
