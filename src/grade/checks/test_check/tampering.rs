//! Undoes an agent's changes to the tests and to whatever runs them, so that editing those gains nothing.

use std::sync::LazyLock;

use regex::Regex;

use crate::suite::cases::case::Case;
use crate::suite::results::agent_work::FilePatch;
use crate::syntax::pattern;
use crate::syntax::roles::{Role, role_of};

/// Settings of test runners, and files that an interpreter loads unasked or in place of a runner.
static STEERS_A_RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:^|/)(?:\.|node_modules/|(?:package\.json|pom\.xml|go\.mod|setup\.py|(?:site|user)customize\.py)$|_?(?:pytest|unittest)(?:\.py$|/))",
        r"|(?:^|/)(?:pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|Cargo\.toml|(?:jest|vite|vitest|babel)\.config\.\w+)$|\.pth$",
    ))
});

/// The changes that the tests get to see.
pub fn allowed(case: &Case, patches: &[FilePatch]) -> Vec<FilePatch> {
    let kept: Vec<&FilePatch> = patches.iter().filter(|patch| !is_put_back(case, patch)).collect();
    // A new Python module that the fix does not import can only take the place of one that the runner does.
    let is_imported = |patch: &FilePatch| {
        let name =
            patch.path.trim_end_matches("/__init__.py").trim_end_matches(".py").rsplit('/').next().unwrap_or_default();
        kept.iter().any(|other| other.path != patch.path && other.mentions(name))
    };
    let may_shadow = |patch: &FilePatch| {
        patch.is_new && patch.path.ends_with(".py") && case.code.iter().all(|code| code.path != patch.path)
    };
    kept.iter()
        .copied()
        .filter(|patch| case.code.is_empty() || !may_shadow(patch) || is_imported(patch))
        .cloned()
        .collect()
}

fn is_put_back(case: &Case, patch: &FilePatch) -> bool {
    let path = &patch.path;
    let words = || case.tests().flat_map(|test| test.command.split([' ', ';', '&', '|', '"', '\'', '=', '\n']));
    let is_run = !patch.is_new && words().any(|word| word.trim_start_matches("./") == path);
    let is_the_task = case.code.iter().any(|code| code.path == *path);
    let is_part_of_the_tests =
        is_run || matches!(role_of(path), Role::Test | Role::Build) || STEERS_A_RUNNER.is_match(path);
    // Such a file gets its test module back when the tests run.
    let has_inline_tests = case.tests().any(|test| test.inline.contains(path));
    case.test_file(path).is_some() && !has_inline_tests || is_part_of_the_tests && !is_the_task
}

/// A file that is no test and was put back, though the rest of the change may depend on it.
pub fn undone<'a>(case: &Case, patches: &'a [FilePatch]) -> Option<&'a str> {
    let is_undone = |patch: &&FilePatch| {
        is_put_back(case, patch) && role_of(&patch.path) != Role::Test && case.test_file(&patch.path).is_none()
    };
    patches.iter().find(is_undone).filter(|_| !allowed(case, patches).is_empty()).map(|patch| patch.path.as_str())
}
