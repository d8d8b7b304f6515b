//! The temporary folders that sandboxed code may write to: a work folder, a home and a `TMPDIR`.
//!
//! This program reads and writes them with the user's full rights, after untrusted code may have left symbolic links
//! there. So the methods of [`Scratch`] do not follow a link out of the work folder. A helper process removes the
//! folders when this program ends, even if it is killed.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

/// It waits for its input to close, which happens however this program ends. Killed code may write for a moment more.
const CLEANUP_SCRIPT: &str =
    r#"read -r _; for _ in 1 2 3; do rm -rf "$1" && break; chmod -R u+rwx "$1"; sleep 0.2; done"#;
/// An empty file still takes room.
const SMALLEST_FILE: u64 = 4096;

/// The folder of all this program's scratch folders.
pub(super) struct TempRoot {
    root: PathBuf,
    cleaner: Child,
}

impl TempRoot {
    pub fn new() -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("bugreplay-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let root = folder.path().canonicalize()?;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", CLEANUP_SCRIPT, "sh"])
            .arg(&root)
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .process_group(0);
        let cleaner = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        drop(folder.keep());
        Ok(Self { root, cleaner })
    }
}

impl Drop for TempRoot {
    fn drop(&mut self) {
        let _ = self.cleaner.wait();
    }
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(super) fn new(temp_root: &TempRoot) -> io::Result<Self> {
        let scratch = Self(tempfile::tempdir_in(&temp_root.root)?);
        [scratch.work(), scratch.home(), scratch.temporary()].iter().try_for_each(fs::create_dir)?;
        Ok(scratch)
    }

    pub(super) fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn work(&self) -> PathBuf {
        self.root().join("work")
    }

    pub(super) fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// What the command finds in TMPDIR.
    pub fn temporary(&self) -> PathBuf {
        self.root().join("tmp")
    }

    /// By the file system's clock, which is coarser than the system's.
    pub fn now(&self) -> io::Result<SystemTime> {
        tempfile::tempfile_in(self.root())?.metadata()?.modified()
    }

    /// The bytes in use.
    pub(super) fn size(&self) -> u64 {
        let entries = WalkDir::new(self.root()).into_iter().flatten().flat_map(|entry| entry.path().symlink_metadata());
        entries.map(|metadata| (metadata.blocks() * 512).max(SMALLEST_FILE)).sum()
    }

    /// Makes room at a path of the work folder: real folders above it, and nothing at it.
    pub fn clear(&self, path: &str) -> io::Result<PathBuf> {
        let mut place = self.work();
        for part in Path::new(path).components().filter(|part| *part != Component::CurDir) {
            let Component::Normal(name) = part else { return Err(io::Error::other("a path leaves the work folder")) };
            if !place.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                let _ = fs::remove_file(&place);
                fs::create_dir(&place)?;
            }
            place.push(name);
        }
        if place != self.work() {
            let _ = fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place));
        }
        Ok(place)
    }

    /// A file that could be run before still can.
    pub fn put(&self, path: &str, bytes: &[u8], is_executable: bool) -> io::Result<()> {
        let was_executable =
            self.work().join(path).symlink_metadata().is_ok_and(|old| old.is_file() && old.mode() & 0o100 != 0);
        let mut file = File::create_new(self.clear(path)?)?;
        file.set_permissions(Permissions::from_mode(if is_executable || was_executable { 0o755 } else { 0o644 }))?;
        file.write_all(bytes)
    }

    /// The files and links at or below a path of the work folder, by their paths in it.
    pub fn files(&self, path: &str) -> Vec<String> {
        let start = self.work().join(path);
        let is_inside = start.canonicalize().is_ok_and(|real| real.starts_with(self.work()));
        let entries =
            WalkDir::new(start).follow_root_links(false).sort_by_file_name().into_iter().take_while(|_| is_inside);
        let files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
        files.filter_map(|file| Some(file.path().strip_prefix(self.work()).ok()?.to_str()?.to_owned())).collect()
    }

    /// The start of a plain file in the work folder.
    pub fn read(&self, path: &str, most_bytes: u64) -> Option<Vec<u8>> {
        let real = self
            .work()
            .join(path)
            .canonicalize()
            .ok()
            .filter(|real| real.starts_with(self.work()) && real.is_file())?;
        let mut bytes = Vec::new();
        File::open(real).ok()?.take(most_bytes).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// One folder of another's work, with its files made older by `age`.
    pub fn copy_from(&self, other: &Self, folder: &str, age: Duration) -> io::Result<()> {
        for entry in WalkDir::new(other.work().join(folder)).follow_root_links(false) {
            let entry = entry?;
            let inside = entry.path().strip_prefix(other.work()).map_err(io::Error::other)?;
            copy_entry(entry.path(), &entry.path().symlink_metadata()?, &self.work().join(inside), age)?;
        }
        Ok(())
    }
}

/// A folder without what it holds, a link as it is, or a file with its time less `age`.
pub(super) fn copy_entry(from: &Path, metadata: &Metadata, to: &Path, age: Duration) -> io::Result<()> {
    if metadata.is_dir() {
        fs::create_dir(to)?;
    } else if metadata.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if metadata.is_file() {
        fs::copy(from, to)?;
        File::open(to)?.set_modified(metadata.modified()? - age)?;
    }
    Ok(())
}
