//! Opens a repository, or says why not and what to do.

use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, Once};

use anyhow::{Result, anyhow, bail};
use git2::{ErrorCode, ObjectType, Repository};

use super::History;

const LARGEST_CACHED_TREE: usize = 1 << 20;
const CACHE_BYTES: isize = 48 << 20;

impl History {
    pub fn open(path: &Path) -> Result<Self> {
        static TUNING: Once = Once::new();
        TUNING.call_once(|| {
            // SAFETY: no repository is open yet, so no other thread is inside libgit2.
            unsafe {
                git2::opts::strict_hash_verification(false);
                let _ = git2::opts::set_cache_object_limit(ObjectType::Tree, LARGEST_CACHED_TREE);
                let _ = git2::opts::set_cache_max_size(CACHE_BYTES);
            }
        });
        let shown = path.display();
        if !path.is_dir() {
            let is_address = path.to_string_lossy().contains("://") || path.starts_with("git@");
            bail!(
                "{shown} is not a folder. {}",
                if is_address {
                    "Clone it first, and give the clone's path."
                } else {
                    "Give the path of a git repository."
                }
            );
        }
        let repository = Repository::discover(path).map_err(|error| match error.code() {
            ErrorCode::NotFound => anyhow!("{shown} is not in a git repository. Give the path of one."),
            ErrorCode::Owner => anyhow!(
                "{shown} belongs to another user. If you trust it, run `git config --global --add safe.directory PATH`."
            ),
            _ => anyhow!("cannot open the repository at {shown}: {}. A plain copy may work: `git clone --no-local {shown} copy`.", error.message()),
        })?;
        let named = path.canonicalize()?;
        let is_in_work_tree = repository.workdir().is_some() && !named.starts_with(repository.path().canonicalize()?);
        // Without a config file to say that it is bare, libgit2 takes the folder around it for a work tree.
        let work_tree = repository.workdir().filter(|_| is_in_work_tree || repository.path().ends_with(".git"));
        let root = work_tree.unwrap_or(repository.path()).canonicalize()?;
        let subfolder = named
            .strip_prefix(&root)
            .ok()
            .filter(|_| is_in_work_tree)
            .map(|inside| inside.to_string_lossy().into_owned());
        Ok(Self {
            git_folder: repository.path().to_owned(),
            root,
            subfolder: subfolder.unwrap_or_default(),
            idle: Mutex::new(vec![repository]),
            uncommitted: Mutex::default(),
        })
    }
}

/// A relative path with its `.` and `..` worked out.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
