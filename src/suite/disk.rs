//! Reading and writing whole files.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// One case, or the settings.
pub const LARGEST_RECORD: usize = 8 << 20;
/// One file that a case names.
pub const LARGEST_SOURCE: usize = 32 << 20;
/// A file of many cases or answers, or all the files of one case.
pub const LARGEST_FILE: usize = 256 << 20;

/// Bytes as text with LF line ends. A byte-order mark decides the encoding.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // `contains` is many times faster than `replace`, and mining decodes every version of every file.
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() }
}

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
        std::io::Result::Ok((size, bytes))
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

/// Writes a file that must not exist yet.
pub fn create_new(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    make_parent(path)?;
    let written = File::create_new(path).and_then(|mut file| file.write_all(contents.as_ref()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces a file so that a reader, or a crash, sees the old text or the new and nothing between.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = make_parent(path)?;
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Adds a line, even while other processes do, and whether or not an editor left the last one open.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    make_parent(path)?;
    let write = || -> std::io::Result<()> {
        let mut file = File::options().append(true).create(true).open(path)?;
        file.lock()?;
        let is_open = fs::read(path)?.last().is_some_and(|last| *last != b'\n');
        file.write_all(format!("{}{line}\n", if is_open { "\n" } else { "" }).as_bytes())?;
        file.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
