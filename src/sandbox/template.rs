//! A work folder from which many commands start.
//!
//! Copying a large tree takes longer than many a test. So a copy that has been used is put back as it was, and used
//! again. What a command changed is known by the time of each file's last change of status, which no program can set.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::scratch::copy_entry;
use super::{Sandbox, Scratch};

pub struct Template {
    original: Scratch,
    /// Each path in it with its metadata, a folder before what it holds.
    entries: OnceLock<Vec<(PathBuf, Metadata)>>,
    /// Each used copy, with the time when it was last like the original.
    used: Mutex<Vec<(Scratch, SystemTime)>>,
}

impl Template {
    pub fn new(original: Scratch) -> Self {
        Self { original, entries: OnceLock::new(), used: Mutex::default() }
    }

    /// Lends a copy whose files have the original's times, so that a build redoes only what has changed.
    pub fn with_copy<T>(&self, sandbox: &Sandbox, work: impl FnOnce(&Scratch) -> io::Result<T>) -> io::Result<T> {
        // A new scratch folder either way, so that nothing is left in its home or /tmp.
        let used = self.used.lock().ok().and_then(|mut used| used.pop());
        let restored = used.and_then(|(old, since)| {
            let new = sandbox.scratch().ok()?;
            fs::rename(old.work(), new.work()).and_then(|()| self.restore(&new, since)).ok().map(|()| new)
        });
        let copied = || sandbox.scratch().and_then(|new| self.restore(&new, SystemTime::UNIX_EPOCH).map(|()| new));
        let copy = restored.map_or_else(copied, Ok)?;
        let since = copy.now()?;
        let outcome = work(&copy)?;
        self.used.lock().into_iter().zip([copy]).for_each(|(mut used, copy)| used.push((copy, since)));
        Ok(outcome)
    }

    fn restore(&self, copy: &Scratch, since: SystemTime) -> io::Result<()> {
        let (from, to) = (self.original.work(), copy.work());
        let entries = self.entries.get_or_init(|| {
            let all = WalkDir::new(&from).min_depth(1).into_iter().flatten();
            all.filter_map(|it| {
                Some((it.path().strip_prefix(&from).ok()?.to_owned(), it.path().symlink_metadata().ok()?))
            })
            .collect()
        });
        let mut missing: HashMap<_, _> = entries.iter().map(|(path, metadata)| (path.as_path(), metadata)).collect();
        let mut walk = WalkDir::new(&to).min_depth(1).into_iter();
        while let Some(entry) = walk.next().transpose()? {
            let (own, path) =
                (entry.path().symlink_metadata()?, entry.path().strip_prefix(&to).map_err(io::Error::other)?);
            let changed = SystemTime::UNIX_EPOCH + Duration::new(own.ctime() as u64, own.ctime_nsec() as u32);
            if missing.get(path).is_some_and(|it| it.mode() == own.mode() && (own.is_dir() || changed < since)) {
                missing.remove(path);
            } else if own.is_dir() {
                walk.skip_current_dir();
                fs::remove_dir_all(entry.path())?;
            } else {
                fs::remove_file(entry.path())?;
            }
        }
        let mut to_copy = entries.iter().filter(|(path, _)| missing.contains_key(path.as_path()));
        to_copy.try_for_each(|(path, metadata)| copy_entry(&from.join(path), metadata, &to.join(path), Duration::ZERO))
    }
}
