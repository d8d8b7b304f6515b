//! Reading and writing whole files.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::text::decode;

const TEMPORARY: &str = ".tmp-bugreplay-";

/// One case, or the settings.
pub const LARGEST_RECORD: usize = 8 << 20;
/// One file that a case names.
pub const LARGEST_SOURCE: usize = 32 << 20;
/// A file of many cases or answers, or all the files of one case.
pub const LARGEST_FILE: usize = 256 << 20;

/// For files that this program writes, which grow with use and have no limit.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
}

pub fn read_up_to(path: &Path, most_bytes: usize) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let size = file.metadata()?.len();
        // A pipe has no size beforehand.
        let size = if size > most_bytes as u64 {
            size
        } else {
            file.take(most_bytes as u64 + 1).read_to_end(&mut bytes)? as u64
        };
        io::Result::Ok((size, bytes))
    };
    let (size, bytes) = read().with_context(|| format!("cannot read {}", path.display()))?;
    if size > most_bytes as u64 {
        bail!("{} is over the limit of {} MiB. Split or shorten it.", path.display(), most_bytes >> 20);
    }
    Ok(bytes)
}

/// For files that people write, where a wrong guess at a letter would silently change a check.
pub fn read_typed(path: &Path, most_bytes: usize) -> Result<String> {
    let bytes = read_up_to(path, most_bytes)?;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(at) = text.find(|letter| letter == '\0' || has_errors && letter == char::REPLACEMENT_CHARACTER) {
        let line = text[..at].matches('\n').count() + 1;
        bail!("{}:{line}: this is not UTF-8, or UTF-16 with a byte-order mark. Save it as UTF-8.", path.display());
    }
    Ok(text.replace("\r\n", "\n"))
}

pub fn make_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    Ok(folder)
}

/// Locked for as long as it is open, which tells it from one that a killed process left.
fn temporary_file(folder: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let mut file =
        tempfile::Builder::new().prefix(TEMPORARY).permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    let _ = file.as_file().try_lock();
    file.write_all(contents)?;
    Ok(file)
}

/// Writes a file that must not exist yet, whole or not at all.
pub fn create_new(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written =
        temporary_file(make_parent(path)?, contents.as_ref()).and_then(|file| Ok(file.persist_noclobber(path)?));
    written.map(drop).with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces a file so that a reader, or a crash, sees the old text or the new and nothing between.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = make_parent(path)?;
    let write = || -> io::Result<()> {
        let file = temporary_file(folder, text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a folder whole or not at all, in place of any that is there. Each file has its path, its contents, and
/// whether it is executable.
pub fn replace_folder<'a>(folder: &Path, files: impl Iterator<Item = (&'a str, &'a [u8], bool)>) -> Result<()> {
    let parent = make_parent(folder)?;
    let write = || -> io::Result<()> {
        let staging = tempfile::Builder::new().prefix(TEMPORARY).tempdir_in(parent)?;
        let (lock, new) = (File::open(staging.path())?, staging.path().join("new"));
        let _ = lock.try_lock();
        fs::create_dir(&new)?;
        for (path, contents, is_executable) in files {
            let file = new.join(path);
            file.parent().map(fs::create_dir_all).transpose()?;
            let mode = if is_executable { 0o777 } else { 0o666 };
            File::options().write(true).create_new(true).mode(mode).open(file)?.write_all(contents)?;
        }
        if folder.exists() {
            fs::rename(folder, staging.path().join("old"))?;
        }
        fs::rename(new, folder)
    };
    write().with_context(|| format!("cannot write {}", folder.display()))
}

/// Removes the temporary files and folders that killed processes left in one of the suite's own folders.
pub fn remove_leftovers(folder: &Path) {
    let is_temporary = |name: &str| {
        // Format 1 wrote its results under the shorter prefix, which elsewhere could be a file of the user's.
        (name.strip_prefix(TEMPORARY).or(name.strip_prefix(".tmp").filter(|_| folder.ends_with("results"))))
            .is_some_and(|rest| rest.len() == 6 && rest.bytes().all(|it| it.is_ascii_alphanumeric()))
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_name().to_str().is_some_and(is_temporary)
            && File::open(&path).is_ok_and(|it| it.try_lock().is_ok())
        {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

/// Makes a folder that git ignores. A failure shows when something is written to it.
pub fn make_ignored(folder: &Path) {
    let file = folder.join(".gitignore");
    if !file.exists() {
        let _ = create_new(&file, "*\n");
    }
}

/// Adds a line, even while other processes do, and whether or not an editor left the last one open.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    make_parent(path)?;
    let write = || -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(path)?;
        file.lock()?;
        let is_open = fs::read(path)?.last().is_some_and(|last| *last != b'\n');
        file.write_all(format!("{}{line}\n", if is_open { "\n" } else { "" }).as_bytes())?;
        file.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
