//! What the work tree has changed since the last commit, whether it is staged or not.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use git2::{DiffOptions, ObjectType, Oid, Repository};

use super::changes::is_plain_file;
use super::{FileChange, History, Id};

/// A larger one is data, and is not read.
const LARGEST_FILE: u64 = 32 << 20;

impl History {
    /// With the files that git neither tracks nor ignores.
    pub fn uncommitted_changes(&self, head: Id, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<FileChange>> {
        let paths = self.with(|repository| changed_paths(repository, head));
        let paths = paths.map_err(|error| {
            anyhow!(
                "cannot read the uncommitted changes of {}: {}. Commit the fix, and use `mine --commit HEAD`.",
                self.root.display(),
                error.message()
            )
        })?;
        let mut changes = Vec::new();
        for path in paths.into_iter().filter(|path| is_wanted(path)) {
            let file = self.root.join(&path);
            let is_plain = file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE);
            let bytes =
                is_plain.then(|| std::fs::read(&file).with_context(|| format!("cannot read {}", file.display())));
            let new = bytes.transpose()?.map(|bytes| self.hold(bytes)).transpose()?;
            changes.push(FileChange { old: self.file_at(head, &path), new, path });
        }
        Ok(changes)
    }

    /// The id of a plain file's contents at a commit.
    pub(super) fn file_at(&self, commit: Id, path: &str) -> Option<Id> {
        let entry = self.with(|repository| repository.find_commit(commit.0)?.tree()?.get_path(Path::new(path)));
        entry.ok().filter(is_plain_file).map(|entry| Id(entry.id()))
    }

    /// In memory, since nothing is ever written to the repository.
    fn hold(&self, bytes: Vec<u8>) -> Result<Id> {
        let id = Id(Oid::hash_object(ObjectType::Blob, &bytes)?);
        if let Ok(mut all) = self.uncommitted.lock() {
            all.insert(id, bytes);
        }
        Ok(id)
    }
}

fn changed_paths(repository: &Repository, head: Id) -> Result<Vec<String>, git2::Error> {
    let (tree, mut options) = (repository.find_commit(head.0)?.tree()?, DiffOptions::new());
    options.include_untracked(true).recurse_untracked_dirs(true).ignore_submodules(true);
    let diff = repository.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options))?;
    Ok(diff.deltas().filter_map(|delta| Some(delta.new_file().path()?.to_str()?.to_owned())).collect())
}
