//! Writes a commit's tree into a folder.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use git2::{FileMode, ObjectType, Oid};

use super::{History, Id};

/// So that no file written later can pass for one of these with a tool that goes by whole seconds.
const AGE: Duration = Duration::from_secs(3600);

struct Blob {
    path: PathBuf,
    id: Oid,
    mode: i32,
}

impl History {
    /// `folder` must be empty.
    pub fn export(&self, commit: Id, folder: &Path) -> Result<()> {
        let blobs = self.make_folders(commit, folder)?;
        let time = SystemTime::now() - AGE;
        let write = |blobs: &[Blob]| {
            self.with(|repository| {
                Ok(blobs.iter().try_for_each(|blob| write_blob(blob, repository.find_blob(blob.id)?.content(), time)))
            })?
        };
        // Not rayon: a waiting worker would take on other cases, one of which may be waiting for this very tree.
        let share = blobs.len().div_ceil(std::thread::available_parallelism()?.get()).max(1);
        std::thread::scope(|scope| {
            let workers: Vec<_> = blobs.chunks(share).map(|blobs| scope.spawn(|| write(blobs))).collect();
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
