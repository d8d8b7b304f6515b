//! From files, folders and globs to the texts that can be asked about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use crate::suite::{LARGEST_SOURCE, decode, read_up_to};
use crate::syntax::Language;
use crate::syntax::roles::{Role, role_of};

/// No person writes lines of this many bytes on average.
const MINIFIED_LINE: usize = 250;

pub struct SourceText {
    /// As the prompt names it.
    pub path: String,
    pub language: Language,
    pub text: String,
}

/// Each file once, in the order given. Of a folder or a glob, only those in a language that has a parser.
pub fn expand(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in given {
        let found = if path.is_file() {
            vec![path.clone()]
        } else if path.is_dir() {
            in_folder(path)
        } else {
            let matches = glob::glob(&path.to_string_lossy())
                .map_err(|fault| anyhow!("{}: {}. Correct the pattern.", path.display(), fault.msg))?;
            matches
                .flatten()
                .flat_map(|path| if path.is_dir() { in_folder(&path) } else { vec![path] })
                .filter(|file| has_parser(file))
                .collect()
        };
        if found.is_empty() {
            bail!("{}: there is no source file there. Check the path; {}.", path.display(), languages());
        }
        files.extend(found);
    }
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn has_parser(file: &Path) -> bool {
    Language::from_path(&file.to_string_lossy()).has_parser()
}

fn languages() -> String {
    let names: Vec<&str> =
        Language::ALL.iter().filter(|language| language.has_parser()).map(|language| language.name()).collect();
    format!("recall reads {}", names.join(", "))
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = entry.file_type().is_dir() && role_of(&format!("{name}/")) == Role::Foreign;
        let is_made_here = entry.path().ends_with("snippets/recall") || entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(name.starts_with('.') || is_foreign || is_made_here)
    };
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|file| file.is_file() && has_parser(file)).collect()
}

/// `top` is the folder from which the prompt names the file.
pub fn read(file: &Path, top: &Path) -> Result<SourceText> {
    let (shown, text) = (file.display(), decode(&read_up_to(file, LARGEST_SOURCE)?));
    if text.contains('\0') {
        bail!("{shown} is a binary file. Name a source file.");
    } else if !has_parser(file) {
        bail!("{shown} is in no language that is parsed here; {}.", languages());
    } else if text.len() > MINIFIED_LINE * text.lines().count().max(1) {
        bail!("{shown} is minified, so it has no lines to recall. Name the unminified file.");
    }
    let path = file.strip_prefix(top).unwrap_or(file).to_string_lossy().into_owned();
    let language = match Language::from_path(&path) {
        Language::C
            if path.ends_with(".h")
                && ["\nclass ", "\nnamespace ", "\ntemplate"].iter().any(|mark| text.contains(mark)) =>
        {
            Language::Cpp
        }
        language => language,
    };
    Ok(SourceText { path, language, text })
}

/// The deepest folder that holds all of these files.
pub fn common_folder(files: &[PathBuf]) -> &Path {
    let mut around = files.first().into_iter().flat_map(|file| file.ancestors().skip(1));
    around.find(|folder| files.iter().all(|file| file.starts_with(folder))).unwrap_or(Path::new(""))
}
