//! Writes a commit's tree into a folder, bare or as a new repository that has nothing else of the history.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use git2::{FileMode, IndexAddOption, ObjectType, Oid, Repository, RepositoryInitOptions, Signature};

use super::pack::Pack;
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
        self.write_blobs(&self.make_folders(commit, folder)?.0, None)
    }

    pub fn export_as_repository(&self, commit: Id, folder: &Path) -> Result<()> {
        let (repository, packs) = (new_repository(folder)?, folder.join(".git/objects/pack"));
        let (blobs, trees) = self.make_folders(commit, folder)?;
        self.write_blobs(&blobs, Some(&packs))?;
        let distinct: HashSet<Oid> = trees.iter().copied().collect();
        let mut pack = Pack::create(&packs, "trees", distinct.len())?;
        for id in distinct {
            pack.add(id, ObjectType::Tree, &self.with(|source| Ok(source.odb()?.read(id)?.data().to_vec()))?)?;
        }
        pack.finish()?;
        let mut index = repository.index()?;
        index.read_tree(&repository.find_tree(trees[0])?)?;
        index.write()?;
        commit_first(&repository, trees[0])
    }

    fn write_blobs(&self, blobs: &[Blob], packs: Option<&Path>) -> Result<()> {
        let time = SystemTime::now() - AGE;
        let write = |repository: &Repository, number: usize, blobs: &[Blob]| {
            let mut unpacked: HashSet<Oid> = blobs.iter().map(|blob| blob.id).collect();
            let mut pack = packs.map(|folder| Pack::create(folder, &number.to_string(), unpacked.len())).transpose()?;
            for blob in blobs {
                let found = repository.find_blob(blob.id)?;
                write_blob(blob, found.content(), time)?;
                if let Some(pack) = pack.as_mut().filter(|_| unpacked.remove(&blob.id)) {
                    pack.add(blob.id, ObjectType::Blob, found.content())?;
                }
            }
            anyhow::Ok(pack.map(Pack::finish).transpose()?)
        };
        // Not rayon: a waiting worker would take on other cases, one of which may be waiting for this very tree.
        let share = blobs.len().div_ceil(std::thread::available_parallelism()?.get()).max(1);
        std::thread::scope(|scope| {
            let start =
                |(number, blobs)| scope.spawn(move || self.with(|repository| Ok(write(repository, number, blobs)))?);
            let workers: Vec<_> = blobs.chunks(share).enumerate().map(start).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("it does not panic").map(drop))
        })
    }

    /// Every folder comes first and every file must be new, so that none is written through a link.
    /// Returns the files, and the ids of the trees with the top one first.
    fn make_folders(&self, commit: Id, root: &Path) -> Result<(Vec<Blob>, Vec<Oid>)> {
        let (mut blobs, mut folders, mut seen) = (Vec::new(), Vec::new(), Vec::new());
        self.with(|repository| {
            let mut trees = vec![(root.to_owned(), repository.find_commit(commit.0)?.tree_id())];
            while let Some((folder, tree)) = trees.pop() {
                seen.push(tree);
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
        Ok((blobs, seen))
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
