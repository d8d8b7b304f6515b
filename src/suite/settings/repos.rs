//! The repositories that a suite's cases come from, as the settings name them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Settings, git_files};
use crate::history::History;
use crate::suite::cases::catalog::Catalog;
use crate::suite::parse::Record;
use crate::suite::{Suite, disk, lenient, schema, settings, slug};
use crate::syntax::Language;

/// Settings of one checkout of the suite, which git ignores.
pub const LOCAL_FILE: &str = "bugreplay.local.toml";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RepoEntry {
    /// A clone of it.
    pub path: Option<PathBuf>,
    /// Only to tell a colleague what to clone. Without credentials.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub url: Option<String>,
    /// How its tests are run. `mine` and `add-tests` remember it, and try it first.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub test_command: Option<String>,
    /// The JUnit report that `test_command` writes, or a folder of them.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub test_junit: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct LocalSettings {
    repo: Option<PathBuf>,
    #[serde(default, deserialize_with = "lenient::list")]
    read_only: Vec<PathBuf>,
    #[serde(default)]
    repos: BTreeMap<String, RepoEntry>,
}

/// An entry whose path starts from the current folder.
pub struct Repo {
    /// None for the setting `repo`.
    pub name: Option<String>,
    pub path: PathBuf,
    pub entry: RepoEntry,
}

impl Settings {
    pub fn apply_local(&mut self, suite: &Suite, warnings: &mut Vec<String>) -> Result<()> {
        let file = suite.path(LOCAL_FILE);
        if !file.exists() {
            return Ok(());
        }
        let text = disk::read_typed(&file, disk::LARGEST_RECORD)?;
        let local: LocalSettings = Record::new(&file, 1, &text).toml(&schema::LOCAL_SETTINGS, warnings)?;
        self.repo = local.repo.or(self.repo.take());
        if !local.read_only.is_empty() {
            self.read_only = local.read_only;
        }
        for (name, own) in local.repos {
            let shared = self.repos.entry(name).or_default();
            shared.path = own.path.or(shared.path.take());
            if own.test_command.is_some() {
                (shared.test_command, shared.test_junit) = (own.test_command, own.test_junit);
            }
        }
        Ok(())
    }

    /// That of the setting `repo` first.
    pub fn all_repos(&self, suite: &Suite) -> Vec<Repo> {
        let named = self.repos.iter().filter_map(|(name, entry)| {
            Some(Repo { name: Some(name.clone()), path: suite.named_path(entry.path.as_ref()?), entry: entry.clone() })
        });
        let mut all: Vec<Repo> = named.collect();
        if let Some(path) = self.repo.as_ref().map(|repo| suite.named_path(repo)) {
            // `repo` may name a folder inside a repository that has a name too.
            let twin =
                all.iter().position(|repo| work_tree(&repo.path).is_some_and(|root| Some(root) == work_tree(&path)));
            let mut first = twin.map_or(Repo { name: None, path, entry: RepoEntry::default() }, |at| all.remove(at));
            if first.entry.test_command.is_none() {
                (first.entry.test_command, first.entry.test_junit) =
                    (self.test_command.clone(), self.test_junit.clone());
            }
            all.insert(0, first);
        }
        all
    }

    /// The repository that is given by its path or its name, else that of the settings, else the one around the
    /// current folder.
    pub fn open_repository(&self, suite: &Suite, given: Option<&Path>) -> Result<History> {
        let all = self.all_repos(suite);
        let of_setting = |path: &Path, setting: &str| {
            History::open(path).map_err(|fault| anyhow!("the setting `{setting}`: {fault:#}"))
        };
        let named = |name: &Path| all.iter().find(|repo| repo.name.as_deref().map(Path::new) == Some(name));
        let usual = self.repo.as_ref().map(|repo| suite.named_path(repo));
        match given {
            Some(name) if let Some(repo) = named(name).filter(|_| !name.exists()) => {
                of_setting(&repo.path, &format!("repos.{}", name.display()))
            }
            Some(path) => History::open(path),
            None => match (usual, all.iter().find(|repo| repo.path.exists())) {
                (Some(path), _) if path.exists() => of_setting(&path, "repo"),
                (_, Some(repo)) => of_setting(&repo.path, "repos"),
                (Some(path), None) => of_setting(&path, "repo"),
                (None, None) => History::open(Path::new(".")),
            },
        }
    }

    /// The name that this repository has in the suite, or is to get.
    pub fn name_of(&self, suite: &Suite, catalog: &Catalog, history: &History) -> String {
        let root_of = |entry: &RepoEntry| work_tree(&suite.named_path(entry.path.as_ref()?));
        let has_its_commits = |name: &str| {
            let mut own = catalog.all().filter(|listed| listed.spec.repo() == Some(name));
            own.any(|listed| listed.spec.origin().is_some_and(|commit| history.resolve(commit).is_ok()))
        };
        let at_this_path = self.repos.iter().find(|(_, entry)| root_of(entry).as_ref() == Some(&history.root));
        // Where the named one is here too, this is a fork, which may have commits of its own.
        let cloned_elsewhere =
            || self.repos.iter().find(|(name, entry)| root_of(entry).is_none() && has_its_commits(name));
        if let Some((name, _)) = at_this_path.or_else(cloned_elsewhere) {
            return name.clone();
        }
        let folder = history.root.file_name().unwrap_or_default().to_string_lossy();
        let stem = Some(folder.trim_end_matches(".git"))
            .filter(|it| it.contains(|letter: char| letter.is_ascii_alphanumeric()));
        let stem = stem.map_or("repo".to_owned(), slug);
        // The name becomes a tag, as each case's language does.
        let stem = if Language::from_name(&stem).is_some() { format!("{stem}-repo") } else { stem };
        let numbered = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
        numbered.into_iter().find(|name| !self.repos.contains_key(name)).unwrap_or(stem)
    }
}

/// The top of the repository that a folder is in, or the folder itself, as for a bare one.
pub fn work_tree(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let is_top = |it: &&Path| it.join(".git").exists() || it.join("HEAD").is_file() && it.join("objects").is_dir();
    Some(folder.ancestors().find(is_top).unwrap_or(&folder).to_owned())
}

/// A remote's address without a password or a token. None for a folder, which is no use to a colleague.
pub fn shareable(url: &str) -> Option<String> {
    let Ok(mut parsed) =
        reqwest::Url::parse(url).map_err(drop).and_then(|it| if it.has_host() { Ok(it) } else { Err(()) })
    else {
        let (place, _) = url
            .split_once(':')
            .filter(|(place, rest)| !place.contains('/') && !rest.starts_with("//") && !rest.contains('@'))?;
        return (!place.is_empty()).then(|| url.to_owned());
    };
    if parsed.scheme() != "ssh" {
        parsed.set_username("").ok()?;
    }
    parsed.set_password(None).ok()?;
    parsed.set_query(None);
    Some(parsed.to_string())
}

/// Notes where the repository is. `folder` is the part of it that `mine` reads if it is given no other.
pub fn remember(suite: &Suite, known: &Settings, name: &str, history: &History, folder: &Path) -> Result<()> {
    let relative = |path: &Path| -> Result<String> {
        let path = pathdiff::diff_paths(path.canonicalize()?, suite.root().canonicalize()?).unwrap_or(path.to_owned());
        Ok(if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into_owned() })
    };
    git_files::complete(suite)?;
    let is_there = |path: &PathBuf| suite.named_path(path).exists();
    let path = relative(&history.root)?;
    match known.repos.get(name).and_then(|entry| entry.path.as_ref()) {
        Some(known) if is_there(known) => Ok(()),
        // The shared settings name where someone else has it.
        Some(_) => settings::set(&suite.path(LOCAL_FILE), json!({ "repos": { name: { "path": path } } })),
        None => {
            let url = history.remote_url().as_deref().and_then(shareable);
            let url = known.repos.get(name).and_then(|entry| entry.url.clone()).or(url);
            let mut changes = json!({ "repos": { name: { "path": path, "url": url } } });
            if known.repo.is_none() && known.repos.is_empty() {
                changes["repo"] = relative(folder)?.into();
            }
            settings::set(&suite.path(settings::FILE), changes)
        }
    }
}

/// `name` is None for the repository of the setting `repo`.
pub fn remember_test_command(suite: &Suite, name: Option<&str>, command: &str, junit: Option<&str>) -> Result<()> {
    let fields = json!({ "test_command": command, "test_junit": junit });
    settings::set(&suite.path(settings::FILE), name.map_or(fields.clone(), |name| json!({ "repos": { name: fields } })))
}
