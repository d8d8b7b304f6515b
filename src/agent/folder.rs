//! Prepares the folder that an agent works in, and afterwards finds what the agent changed there.
//!
//! The folder holds the project as it was before the fix, or the case's own files if the repository is not available.
//! It is a new git repository with one commit, so the agent cannot look up the fix in the history. Changes are found
//! from file metadata and contents, and never from `.git`, which the agent could have written to. New files that tools
//! leave behind, such as caches and object files, stay out of the diff.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::history::{History, Id, make_repository};
use crate::sandbox::Scratch;
use crate::suite::cases::case::{Case, Files};
use crate::suite::cases::spec::stays_inside;
use crate::suite::decode;
use crate::suite::results::agent_work::FilePatch;
use crate::suite::results::answers::LONGEST_REPLY;

/// What tools leave behind, beside what the project's own `.gitignore` lists.
const ARTIFACTS: &str = ".aider* .opencode/ __pycache__/ .pytest_cache/ node_modules/ CMakeFiles/ *.o";
const KIND_AND_RUN_BITS: u32 = 0o170_100;
const LONGEST_FILE: u64 = 8 << 20;
const MOST_FILES: usize = 1000;

/// All of a case that an agent gets. It has nothing of the fix or the tests.
pub struct Start {
    pub question: String,
    tree: Option<(Arc<History>, Id)>,
    files: Files,
    kept: Gitignore,
}

impl Start {
    /// `tree` is the repository at the commit before the fix, if it is here.
    pub fn new(case: &Case, tree: Option<(Arc<History>, Id)>) -> Self {
        let mut files = Files::new();
        if tree.is_none() {
            for context in case.context.iter().filter(|context| stays_inside(&context.path)) {
                files.entry(context.path.clone()).or_default().extend([&context.text, "\n"]);
            }
            files.extend(case.tree.clone());
        }
        Self {
            question: case.question.clone(),
            tree,
            files,
            kept: case.kept_files().unwrap_or_else(|_| Gitignore::empty()),
        }
    }

    fn original(&self, path: &str) -> Option<Vec<u8>> {
        match &self.tree {
            Some((history, commit)) => history.read(*commit, path),
            None => self.files.get(path).map(|text| text.clone().into()),
        }
    }
}

/// A file whose stamp is the same has not been touched: no program can set the time of a change. Its mode is last.
type Stamps = BTreeMap<String, ([i64; 4], u32)>;

pub struct Folder {
    pub scratch: Scratch,
    start: Start,
    stamps: Stamps,
}

fn stamps(scratch: &Scratch) -> Stamps {
    let stamp = |path: String| {
        let facts = scratch.work().join(&path).symlink_metadata().ok()?;
        Some((
            path,
            ([facts.ctime(), facts.ctime_nsec(), facts.mtime(), facts.size() as i64], facts.mode() & KIND_AND_RUN_BITS),
        ))
    };
    let is_own = |path: &String| !path.split('/').any(|part| part == ".git") && !path.contains(char::is_control);
    scratch.files("").into_iter().filter(is_own).filter_map(stamp).collect()
}

impl Folder {
    pub fn prepare(scratch: Scratch, start: Start) -> Result<Self> {
        match &start.tree {
            Some((history, commit)) => history.export(*commit, &scratch.work())?,
            None => {
                let files =
                    start.files.iter().filter(|(path, _)| !path.to_lowercase().split('/').any(|part| part == ".git"));
                files
                    .into_iter()
                    .try_for_each(|(path, text)| scratch.put(path, text.as_bytes(), text.starts_with("#!")))?;
            }
        }
        make_repository(&scratch.work())?;
        Ok(Self { stamps: stamps(&scratch), scratch, start })
    }

    /// A unified diff, and the paths of the changed files.
    pub fn changes(&self) -> (String, Vec<String>) {
        let (now, artifacts) = (stamps(&self.scratch), self.artifacts());
        let is_in = |globs: &Gitignore, path: &str| globs.matched_path_or_any_parents(path, false).is_ignore();
        let is_artifact = |path: &str| !self.stamps.contains_key(path) && is_in(&artifacts, path);
        let touched: BTreeSet<&String> =
            self.stamps.keys().chain(now.keys()).filter(|path| self.stamps.get(*path) != now.get(*path)).collect();
        let mut touched: Vec<&String> =
            touched.into_iter().filter(|path| !is_artifact(path) || is_in(&self.start.kept, path)).collect();
        // If there are too many, it is the new ones that are left out.
        touched.sort_by_key(|path| (!self.stamps.contains_key(*path), is_artifact(path)));
        let (mut diff, mut changed) = (String::new(), Vec::new());
        for path in touched {
            let (old, new) =
                (self.start.original(path), now.get(path).and_then(|_| self.scratch.read(path, LONGEST_FILE)));
            let mode = |stamps: &Stamps| stamps.get(path).map(|(_, mode)| *mode);
            if old == new && mode(&self.stamps) == mode(&now) || changed.len() == MOST_FILES {
                continue;
            }
            changed.push(path.clone());
            let [old, new] = [old, new].map(|bytes| bytes.as_deref().map(decode));
            let is_text = [&old, &new]
                .into_iter()
                .flatten()
                .all(|text| !text.contains('\0') && (text.len() as u64) < LONGEST_FILE);
            if is_text && old != new && !is_artifact(path) {
                let patch = FilePatch::between(path, old.as_deref(), new.as_deref()).to_string();
                diff.extend((diff.len() + patch.len() <= LONGEST_REPLY).then_some(patch));
            }
        }
        changed.sort();
        (diff, changed)
    }

    fn artifacts(&self) -> Gitignore {
        let own = decode(&self.start.original(".gitignore").unwrap_or_default());
        let mut globs = GitignoreBuilder::new("");
        ARTIFACTS.split(' ').chain(own.lines()).for_each(|line| _ = globs.add_line(None, line));
        globs.build().unwrap_or_else(|_| Gitignore::empty())
    }
}
