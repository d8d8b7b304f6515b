//! The files that a writer may be shown: the repository's before the fix, or the case's own if it has no commit.

use crate::grade::Tools;
use crate::history::Snapshot;
use crate::project_tests::NO_REPOSITORY;
use crate::suite::cases::case::Case;
use crate::syntax::roles::{Role, role_of};
use crate::syntax::secrets;

const LARGEST_FILE: usize = 1 << 20;
const SHORTEST_SECRET: usize = 8;

pub struct Project<'a> {
    pub case: &'a Case,
    pub tree: Option<Snapshot>,
}

impl<'a> Project<'a> {
    pub fn of(case: &'a Case, tools: &Tools) -> Result<Self, String> {
        let tree = || tools.tree_before(case).and_then(|(history, commit)| Snapshot::of(history, commit).ok());
        Ok(Self { case, tree: case.origin().map(|_| tree().ok_or(NO_REPOSITORY)).transpose()? })
    }

    /// For work that can do without the repository.
    pub fn or_own_files(case: &'a Case, tools: &Tools) -> Self {
        Self::of(case, tools).unwrap_or(Self { case, tree: None })
    }

    pub fn paths(&self) -> Vec<&str> {
        self.tree
            .as_ref()
            .map_or_else(|| self.case.tree.keys().map(String::as_str).collect(), |tree| tree.paths().collect())
    }

    /// Headers that the project's build would generate, and the case has in its place.
    pub fn generated(&self) -> impl Iterator<Item = (&String, &String)> {
        self.case.tree.iter().filter(|(path, _)| self.tree.as_ref().is_some_and(|tree| !tree.has(path)))
    }

    /// By its path, or by the end of its path where only one file has that.
    pub fn find(&self, name: &str) -> Option<String> {
        let paths = || self.paths().into_iter().chain(self.generated().map(|(path, _)| path.as_str()));
        let mut namesakes = paths().filter(|path| name.contains('.') && path.ends_with(&format!("/{name}")));
        let only = namesakes.next().filter(|_| namesakes.next().is_none());
        paths().find(|path| *path == name).or(only).map(str::to_owned)
    }

    /// None for a file that is not text, or is kept for secrets.
    pub fn text(&self, path: &str) -> Option<String> {
        let text = self.tree.as_ref().and_then(|tree| tree.text(path)).or_else(|| self.case.tree.get(path).cloned())?;
        (!secrets::is_kept_for_secrets(path) && text.len() <= LARGEST_FILE && !text.contains('\0')).then_some(text)
    }

    /// Without the values in files that are kept for secrets, which a test may have printed.
    pub fn without_secrets(&self, text: &str) -> String {
        let Some(tree) = &self.tree else { return secrets::redacted(text) };
        let files: String = tree
            .paths()
            .filter(|path| secrets::is_kept_for_secrets(path))
            .filter_map(|path| Some(tree.text(path)? + "\n"))
            .collect();
        let values = files
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(|line| line.split_once(['=', ':']).map_or(line, |(_, value)| value));
        let values = values
            .map(|value| value.trim_matches([' ', '"', '\'', ',']))
            .filter(|value| value.len() >= SHORTEST_SECRET);
        secrets::redacted(&values.fold(text.to_owned(), |text, value| text.replace(value, "[left out]")))
    }

    pub fn is_under_test(&self, path: &str) -> bool {
        let is_source = self
            .tree
            .as_ref()
            .map_or(self.case.tree.contains_key(path), |tree| tree.has(path) && role_of(path) == Role::Source);
        is_source || self.case.code.iter().any(|code| code.path == path)
    }
}
