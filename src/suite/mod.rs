//! The suite: the folder that holds the cases, the settings and the results, and the format of every file in it.
//!
//! `cases`, `settings` and `results` each own their files, and the JSON Schemas in `schema` are generated from the same
//! types. Files are plain TOML and JSON, meant to be edited and committed. So reading tolerates variant spellings
//! (`lenient`, `spelling`), and errors name the file and line (`parse`). Files of earlier releases must keep opening,
//! and one with a format newer than [`FORMAT`] is refused.

pub mod cases;
mod disk;
mod lenient;
mod parse;
pub mod results;
pub mod schema;
pub mod settings;
mod spelling;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sha2::{Digest, Sha256};

pub use crate::text::decode;
pub use disk::{LARGEST_SOURCE, create_new, read_text, read_up_to, replace};
pub use parse::NewerFormat;
use results::label::Label;

/// The newest version of the file formats that this program reads, and the one it writes.
pub const FORMAT: u32 = 1;
/// Where `try` makes its suite, unless it is told another place.
pub const TRY_FOLDER: &str = "bugreplay-try";

#[derive(Clone, Debug)]
pub struct Suite {
    root: PathBuf,
}

impl Suite {
    /// `chosen`, else the nearest folder upward with a settings file, else the current one.
    pub fn locate(chosen: Option<&Path>) -> Result<Self> {
        if let Some(folder) = chosen {
            if folder.exists() && !folder.is_dir() {
                bail!("-C {}: this is a file. Name the suite's folder.", folder.display());
            }
            return Ok(Self { root: folder.to_owned() });
        }
        let here = std::env::current_dir().context("cannot tell the current folder")?;
        let levels_up = here.ancestors().position(|folder| folder.join(settings::FILE).is_file());
        // A relative root keeps messages short.
        Ok(Self { root: std::iter::repeat_n("..", levels_up.unwrap_or(0)).collect() })
    }

    pub fn root(&self) -> &Path {
        if self.root.as_os_str().is_empty() { Path::new(".") } else { &self.root }
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.root.join(inside)
    }

    /// A path in the settings, which may start with `~`.
    pub fn named_path(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
            Some((inside, home)) => home.join(inside),
            None => self.root().join(path),
        }
    }

    pub fn results_path(&self, label: &Label) -> PathBuf {
        self.path(format!("results/{label}.json"))
    }

    pub fn answers_path(&self, label: &Label) -> PathBuf {
        self.path(format!("results/{label}.answers.jsonl"))
    }

    /// Removes what killed commands were in the middle of writing.
    pub fn remove_leftovers(&self) {
        for folder in ["results", "results/.earlier", "snippets", "cases", "cases/drafts"] {
            disk::remove_leftovers(&self.path(folder));
        }
    }

    /// Every label that has answers or results, in order.
    pub fn labels(&self) -> Vec<Label> {
        let entries = std::fs::read_dir(self.path("results")).into_iter().flatten().flatten();
        let mut labels: Vec<Label> = entries
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                name.strip_suffix(".answers.jsonl").or_else(|| name.strip_suffix(".json"))?.parse().ok()
            })
            .collect();
        labels.sort();
        labels.dedup();
        labels
    }

    /// For the file of `-o`. A new .json among the cases or the results would be read as one of them.
    pub fn refuse_to_replace_data(&self, file: &Path) -> Result<()> {
        let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
        let folder = real(file.parent().unwrap_or(file));
        let is_in =
            |part: &str| real(&self.path(part)).zip(folder.as_ref()).is_some_and(|(part, it)| it.starts_with(part));
        let is_data =
            file.extension().is_some_and(|ending| ["json", "jsonl", "toml"].iter().any(|data| ending == *data));
        let is_the_suites =
            is_in("results") || is_in("cases") || file.ends_with(settings::FILE) || file.ends_with("my_cases.json");
        if is_data && is_the_suites || file.exists() && !file.is_file() {
            bail!(
                "-o {}: this is a folder, a device or a place for the suite's own data. Name another file.",
                file.display()
            );
        }
        Ok(())
    }
}

/// A short hash that is the same on every machine and in every release.
pub fn stable_hash<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A name as part of an id.
pub fn slug(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(36).collect();
    if joined.is_empty() { "fix".into() } else { joined.trim_end_matches('-').to_owned() }
}

/// The name among `known` that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 4).clamp(1, 3);
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// Up to three of the names that `typed` may be a slip for, a part of, or a variant of.
pub fn near_names<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let is_part = typed.len() > 2 && name.contains(&typed) || name.len() > 2 && typed.contains(name);
        strsim::normalized_damerau_levenshtein(&typed, name) + if is_part { 0.6 } else { 0.0 }
    };
    let mut ranked: Vec<_> = known.into_iter().map(|name| (likeness(&name.to_lowercase()), name)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(3).filter(|(likeness, _)| *likeness >= 0.6).map(|(_, name)| name).collect()
}

/// " Did you mean `x`?", or nothing.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let begun = || known.iter().copied().find(|name| typed.len() > 2 && name.starts_with(typed) && *name != typed);
    nearest(typed, known.iter().copied())
        .or_else(begun)
        .map(|name| format!(" Did you mean `{name}`?"))
        .unwrap_or_default()
}
