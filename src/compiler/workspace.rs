//! A temporary folder with the files of one compile.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;
use tempfile::TempDir;

use super::guard::is_plain_header_name;

pub struct Workspace {
    folder: TempDir,
}

static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m-u)^[ \t]*#[ \t]*include[ \t]*([<"])([\w./+-]+)[>"]"#).expect("valid"));

/// The headers that a text names, each with whether it is in quotes.
pub fn includes(text: &str) -> impl Iterator<Item = (&str, bool)> {
    INCLUDE.captures_iter(text).map(|found| {
        let (_, [opening, name]) = found.extract();
        (name, opening == "\"")
    })
}

impl Workspace {
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> io::Result<Self> {
        let workspace = Self { folder: tempfile::Builder::new().prefix("bugreplay-").tempdir()? };
        files.into_iter().try_for_each(|(path, text)| workspace.write(path, text))?;
        Ok(workspace)
    }

    pub fn write(&self, path: &str, text: &str) -> io::Result<()> {
        write_file(&self.sources().join(path), text)
    }

    /// A missing header would end the compile. An empty one, found last of all, lets it go on.
    pub fn stub<'a>(&self, headers: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
        let headers: BTreeSet<_> = headers.into_iter().filter(|name| is_plain_header_name(name)).collect();
        headers.into_iter().try_for_each(|name| write_file(&self.stubs().join(name), ""))
    }

    pub(super) fn sources(&self) -> PathBuf {
        self.folder.path().join("sources")
    }

    pub(super) fn stubs(&self) -> PathBuf {
        self.folder.path().join("stubs")
    }
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    fs::write(path, text).or_else(|_| {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(path, text)
    })
}
