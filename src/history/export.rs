//! Writes the files of a commit into a folder, and makes a folder into a repository with one commit.
//!
//! Tests and agents need the project as it was before a fix, without the history that contains the fix. The tree may
//! come from someone else's repository, so entries such as `..` and `.git` are skipped, and no file is written through
//! a symbolic link.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use git2::{FileMode, IndexAddOption, ObjectType, Oid, Repository, RepositoryInitOptions, Signature};

use super::{History, Id};

/// So that no file written later can pass for one of these with a tool that goes by whole seconds.
const AGE: Duration = Duration::from_secs(3600);
const AUTHOR: [&str; 2] = ["bugreplay", "bugreplay@localhost"];

struct Blob {
    path: PathBuf,
    id: Oid,
    mode: i32,
}

impl History {
    /// `folder` must be empty.
    pub fn export(&self, commit: Id, folder: &Path) -> Result<()> {
        let (blobs, time) = (self.make_folders(commit, folder)?, SystemTime::now() - AGE);
        let write = |repository: &Repository, blobs: &[Blob]| {
            blobs.iter().try_for_each(|blob| write_blob(blob, repository.find_blob(blob.id)?.content(), time))
        };
        // Not rayon: a waiting worker would take on other cases, one of which may be waiting for this very tree.
        let share = blobs.len().div_ceil(std::thread::available_parallelism()?.get()).max(1);
        std::thread::scope(|scope| {
            let start = |blobs| scope.spawn(move || self.with(|repository| Ok(write(repository, blobs)))?);
            let workers: Vec<_> = blobs.chunks(share).map(start).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("it does not panic"))
        })
    }

    /// Every folder comes first and every file must be new, so that none is written through a link.
    fn make_folders(&self, commit: Id, root: &Path) -> Result<Vec<Blob>> {
        let (mut blobs, mut folders) = (Vec::new(), Vec::new());
        self.with(|repository| {
            let mut trees = vec![(root.to_owned(), repository.find_commit(commit.0)?.tree_id())];
            while let Some((folder, tree)) = trees.pop() {
                for entry in repository.find_tree(tree)?.iter().filter(|entry| is_plain_name(entry.name_bytes())) {
                    let path = folder.join(OsStr::from_bytes(entry.name_bytes()));
                    if entry.kind() == Some(ObjectType::Blob) {
                        blobs.push(Blob { path, id: entry.id(), mode: entry.filemode() });
                        continue;
                    }
                    // A submodule stays an empty folder.
                    trees.extend((entry.kind() == Some(ObjectType::Tree)).then(|| (path.clone(), entry.id())));
                    folders.push(path);
                }
            }
            Ok(())
        })?;
        folders.iter().try_for_each(fs::create_dir_all)?;
        Ok(blobs)
    }

    /// A file of a commit.
    pub fn read(&self, commit: Id, path: &str) -> Option<Vec<u8>> {
        let entry =
            self.with(|repository| Ok(repository.find_commit(commit.0)?.tree()?.get_path(Path::new(path))?.id()));
        self.contents(Id(entry.ok()?)).ok()
    }
}

/// Makes a folder of files a repository with one commit.
pub fn make_repository(folder: &Path) -> Result<()> {
    let repository = new_repository(folder)?;
    let mut index = repository.index()?;
    index.add_all(["*"], IndexAddOption::FORCE, None)?;
    index.write()?;
    commit_first(&repository, index.write_tree()?)
}

fn new_repository(folder: &Path) -> Result<Repository> {
    // The user's template may hold hooks.
    let repository =
        Repository::init_opts(folder, RepositoryInitOptions::new().external_template(false).initial_head("main")?)?;
    let mut settings = repository.config()?;
    settings.set_str("user.name", AUTHOR[0])?;
    settings.set_str("user.email", AUTHOR[1])?;
    Ok(repository)
}

fn commit_first(repository: &Repository, tree: Oid) -> Result<()> {
    let author = Signature::now(AUTHOR[0], AUTHOR[1])?;
    repository.commit(Some("HEAD"), &author, &author, "Start", &repository.find_tree(tree)?, &[])?;
    Ok(())
}

fn is_plain_name(name: &[u8]) -> bool {
    !(name == b"." || name == b".." || name.eq_ignore_ascii_case(b".git") || name.contains(&b'/'))
}

fn write_blob(blob: &Blob, contents: &[u8], time: SystemTime) -> Result<()> {
    if blob.mode == i32::from(FileMode::Link) {
        return Ok(symlink(OsStr::from_bytes(contents), &blob.path)?);
    }
    let mode = if blob.mode == i32::from(FileMode::BlobExecutable) { 0o755 } else { 0o644 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(&blob.path)?;
    file.write_all(contents)?;
    Ok(file.set_modified(time)?)
}
