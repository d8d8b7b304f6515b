//! Read-only access to a git repository: its commits, trees, diffs and uncommitted changes.
//!
//! It uses libgit2, so no `git` process is started for each commit, and no other module uses git2's types. A libgit2
//! handle serves one thread at a time, so [`History`] keeps a pool of them and can be shared between threads. The
//! user's repository is never written to; `export` writes only into other folders.

mod changes;
mod export;
mod later;
mod opening;
mod snapshot;
mod uncommitted;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use git2::{ErrorCode, ObjectType, Oid, Repository, Sort, TreeWalkMode, TreeWalkResult};

pub use changes::{FileChange, Hunk, hunks};
pub use export::make_repository;
pub use opening::without_dots;
pub use snapshot::Snapshot;

/// The id of a commit or of a file's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(Oid);

impl std::fmt::Display for Id {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Id,
    /// None at the start of the history, or of a shallow clone.
    pub parent: Option<Id>,
    pub is_merge: bool,
    pub message: String,
    /// "Name <address>".
    pub author: String,
    /// Seconds since 1970.
    pub time: i64,
}

impl Commit {
    /// As "2025-06-01".
    pub fn date(&self) -> Option<String> {
        let date = jiff::Timestamp::from_second(self.time).ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).date();
        (date.year() > 0).then(|| date.to_string())
    }

    pub fn subject(&self) -> &str {
        self.message.trim_start().lines().next().unwrap_or_default().trim_end()
    }
}

pub struct History {
    git_folder: PathBuf,
    /// The work tree, or the git folder of a bare repository.
    pub root: PathBuf,
    /// The folder that the user named, inside the work tree; empty for the whole of it.
    pub subfolder: String,
    /// A handle serves one thread at a time.
    idle: Mutex<Vec<Repository>>,
    /// Contents that were read from the work tree, and are not in git.
    uncommitted: Mutex<HashMap<Id, Vec<u8>>>,
}

impl History {
    fn with<T>(&self, work: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Result<T, git2::Error> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let repository = idle.map_or_else(|| Repository::open(&self.git_folder), Ok)?;
        let outcome = work(&repository);
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(repository);
        }
        outcome
    }

    /// Every commit that leads to HEAD, the newest first.
    pub fn ids(&self) -> Result<Vec<Id>> {
        self.ids_after(&[])
    }

    /// The same without these commits and all that leads to them.
    pub fn ids_after(&self, known: &[Id]) -> Result<Vec<Id>> {
        let walked = self.with(|repository| {
            let head = match repository.head() {
                Err(error) if matches!(error.code(), ErrorCode::UnbornBranch | ErrorCode::NotFound) => {
                    return Ok(Vec::new());
                }
                head => head?.peel_to_commit()?.id(),
            };
            let mut walk = repository.revwalk()?;
            walk.set_sorting(Sort::TIME | Sort::TOPOLOGICAL)?;
            walk.push(head)?;
            known.iter().try_for_each(|id| walk.hide(id.0))?;
            walk.map(|id| id.map(Id)).collect()
        });
        walked.map_err(|error| {
            anyhow!(
                "cannot read the history of {}: {}. `git fsck` shows what is damaged.",
                self.root.display(),
                error.message()
            )
        })
    }

    pub fn resolve(&self, revision: &str) -> Result<Id> {
        let found = self.with(|repository| Ok(Id(repository.revparse_single(revision)?.peel_to_commit()?.id())));
        found.map_err(|_| {
            anyhow!("`{revision}` names no one commit of {}. Take an id from `git log`.", self.root.display())
        })
    }

    /// Of `origin`, as it is configured.
    pub fn remote_url(&self) -> Option<String> {
        self.with(|repository| repository.config()?.get_string("remote.origin.url")).ok()
    }

    /// The commit before a fix.
    pub fn parent_of(&self, revision: &str) -> Option<Id> {
        self.commit(self.resolve(revision).ok()?).ok()?.parent
    }

    pub fn commit(&self, id: Id) -> Result<Commit> {
        Ok(self.with(|repository| {
            let commit = repository.find_commit(id.0)?;
            let encoding = commit
                .message_encoding()
                .ok()
                .flatten()
                .and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
            let text = |bytes: &[u8]| encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes).0.replace("\r\n", "\n");
            let author = commit.author();
            Ok(Commit {
                id,
                parent: commit.parent_ids().next().map(Id),
                is_merge: commit.parent_count() > 1,
                message: text(commit.message_bytes()),
                author: format!("{} <{}>", text(author.name_bytes()), text(author.email_bytes())),
                time: commit.time().seconds(),
            })
        })?)
    }

    /// Fails for contents that a partial clone has not downloaded.
    pub fn contents(&self, id: Id) -> Result<Vec<u8>> {
        if let Some(bytes) = self.uncommitted.lock().ok().and_then(|all| all.get(&id).cloned()) {
            return Ok(bytes);
        }
        Ok(self.with(|repository| Ok(repository.find_blob(id.0)?.content().to_vec()))?)
    }

    /// The plain files of a commit for whose names `is_wanted` holds.
    pub fn files(&self, commit: Id, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Id)>> {
        let mut files = Vec::new();
        self.with(|repository| {
            let mut folders = vec![(String::new(), repository.find_commit(commit.0)?.tree_id())];
            while let Some((folder, tree)) = folders.pop() {
                repository.find_tree(tree)?.walk(TreeWalkMode::PreOrder, |_, entry| {
                    let name = String::from_utf8_lossy(entry.name_bytes());
                    if entry.kind() == Some(ObjectType::Tree) {
                        folders.push((format!("{folder}{name}/"), entry.id()));
                    } else if changes::is_plain_file(entry) && is_wanted(&name) {
                        files.push((format!("{folder}{name}"), Id(entry.id())));
                    }
                    TreeWalkResult::Skip
                })?;
            }
            Ok(())
        })?;
        files.sort();
        Ok(files)
    }
}

/// The contents of `REV:PATH`, with the path taken from the current folder.
pub fn read_at_revision(revision: &str, path: &str) -> Result<Vec<u8>> {
    let history = History::open(Path::new("."))?;
    history.resolve(if revision.is_empty() { "HEAD" } else { revision })?;
    let read = |path: &Path| {
        history.with(|repository| {
            let entry = repository.revparse_single(revision)?.peel_to_tree()?.get_path(path)?;
            Ok(repository.find_blob(entry.id())?.content().to_vec())
        })
    };
    // As in git itself, a path from the top of the repository works too.
    let from_here = without_dots(&Path::new(&history.subfolder).join(path));
    let contents = read(&from_here).or_else(|_| read(Path::new(path))).map_err(|error| anyhow!("{}", error.message()));
    contents.with_context(|| format!("cannot read {revision}:{path} from git"))
}
