//! The tests that came with a fix: in its own commit, or in one of only tests just before or after it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::history::{Commit, FileChange, History, Id, hunks};
use crate::suite::cases::case::{TestFile, TestFiles};
use crate::suite::decode;
use crate::syntax::roles::{Role, role_of};
use crate::syntax::{Language, inline_tests, secrets};

#[derive(Default)]
pub struct TestChanges {
    /// The files of tests that were touched.
    pub paths: Vec<String>,
    /// Those of them that are Rust source, of which `files` has only the test modules.
    pub inline: Vec<String>,
    /// With the build files, since a new test often needs a line there.
    pub files: TestFiles,
    /// The lines that are new.
    pub added: String,
}

#[derive(Default)]
pub struct TestFinder {
    /// By repository and commit, the one after it in the log.
    successors: Mutex<HashMap<PathBuf, HashMap<Id, Id>>>,
}

impl TestFinder {
    pub fn has_tests(&self, history: &History, commit: &Commit) -> bool {
        self.tests_of(history, commit, &|_| false).is_some()
    }

    pub(super) fn tests_of(
        &self,
        history: &History,
        commit: &Commit,
        is_case_file: &dyn Fn(&str) -> bool,
    ) -> Option<TestChanges> {
        let next = || {
            let in_order = || history.ids().unwrap_or_default().windows(2).map(|pair| (pair[1], pair[0])).collect();
            let id =
                *self.successors.lock().ok()?.entry(history.root.clone()).or_insert_with(in_order).get(&commit.id)?;
            let next = history.commit(id).ok();
            next.filter(|next| next.parent == Some(commit.id))
        };
        let of_neighbour = |neighbour: Commit| {
            let changes = history.changes(&neighbour).ok().filter(|_| !neighbour.is_merge)?;
            let has_only_tests = changes.iter().all(|change| role_of(&change.path) != Role::Source);
            has_only_tests.then(|| gather(history, &changes, is_case_file))?
        };
        (gather(history, &history.changes(commit).ok()?, is_case_file))
            .or_else(|| of_neighbour(next()?))
            .or_else(|| of_neighbour(history.commit(commit.parent?).ok()?))
    }
}

/// What these changes add to tests, for one who wants to know what those check.
pub fn new_test_lines(history: &History, changes: &[FileChange]) -> String {
    let added = |FileChange { path, old, new }: &FileChange| {
        let (role, language) = (role_of(path), Language::from_path(path));
        let is_inline = role == Role::Source && language.tests.are_inline;
        let tests = |id: Option<Id>| {
            let text = id.and_then(|id| history.contents(id).ok()).map(|bytes| decode(&bytes)).unwrap_or_default();
            // Before the cut, which could part a key from the line that marks it as one.
            secrets::redacted(&if is_inline { inline_tests::of_file(&text) } else { text })
        };
        let [old, new] =
            (is_inline || role == Role::Test && language != Language::Text).then(|| [*old, *new].map(tests))?;
        let lines: Vec<&str> = new.split_inclusive('\n').collect();
        Some(hunks(&old, &new).ok()?.into_iter().flat_map(|hunk| &lines[hunk.new]).copied().collect::<String>())
    };
    changes.iter().filter(|change| !secrets::is_kept_for_secrets(&change.path)).filter_map(added).collect()
}

fn gather(history: &History, changes: &[FileChange], is_case_file: &dyn Fn(&str) -> bool) -> Option<TestChanges> {
    let mut found = TestChanges::default();
    for FileChange { path, old, new } in changes.iter().filter(|change| change.new.is_some()) {
        let role = if path.ends_with(".snap") { Role::Test } else { role_of(path) };
        let is_inline = role == Role::Source && Language::from_path(path).tests.are_inline && old.is_some();
        if !is_inline && (is_case_file(path) || !matches!(role, Role::Test | Role::Build)) {
            continue;
        }
        let [mut old, mut new] =
            [old.map_or(Some(Vec::new()), |id| history.contents(id).ok())?, history.contents((*new)?).ok()?];
        if is_inline {
            [old, new] = [old, new].map(|bytes| inline_tests::of_file(&decode(&bytes)).into_bytes());
            if new.is_empty() || new == old {
                continue;
            }
            found.inline.push(path.clone());
        }
        let old = decode(&old);
        found.added.extend(decode(&new).split_inclusive('\n').filter(|line| !old.contains(line)));
        found.paths.extend((role != Role::Build).then(|| path.clone()));
        found.files.insert(path.clone(), TestFile::new(new));
    }
    Some(found).filter(|found| !found.paths.is_empty())
}
