//! `bugreplay.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use toml_edit::DocumentMut;

use super::case_editor::merge_into_toml;
use super::label::Label;
use super::parse::Record;
use super::spec::stays_inside;
use super::{Suite, create_new, disk, lenient, read_text, schema, spelling};

pub const FILE: &str = "bugreplay.toml";
const TEMPLATE: &str = include_str!("settings_template.toml");

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Settings {
    #[serde(default, rename = "format")]
    _format: Option<u32>,
    /// The repository, for tests and agents that need its whole tree.
    pub repo: Option<PathBuf>,
    /// How the repository's tests are run. `mine` and `add-tests` remember it, and try it first.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub test_command: Option<String>,
    /// The JUnit report that `test_command` writes, or a folder of them.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub test_junit: Option<String>,
    /// The newest commit of each repository when it was last mined, where `mine --new` starts.
    #[serde(default, deserialize_with = "lenient::list")]
    pub last_mined: Vec<String>,
    /// Refuse every endpoint outside loopback and private networks.
    #[serde(default)]
    pub local_only: bool,
    /// Folders outside the tree that tests may read.
    #[serde(default, deserialize_with = "lenient::list")]
    pub read_only: Vec<PathBuf>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub models: BTreeMap<String, ModelEntry>,
}

/// What one command in the sandbox may use. Sizes are in MiB.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Limits {
    pub memory: u64,
    pub processes: u64,
    pub disk: u64,
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 2048, processes: 256, disk: 1024, output: 16 }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ModelEntry {
    /// A base URL or a preset.
    pub endpoint: Option<String>,
    /// The endpoint's name for it.
    pub model: Option<String>,
    /// The variable that holds the key.
    pub key_env: Option<String>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub seed: Option<i64>,
    pub timeout: Option<f64>,
    /// Ask for JSON with the explanation and the code.
    pub structured: Option<bool>,
    pub thinking: Option<bool>,
    #[serde(alias = "system_prompt")]
    pub system: Option<String>,
    /// Merged into every request.
    pub extra_body: Option<serde_json::Map<String, serde_json::Value>>,
    #[serde(default, alias = "extra_headers")]
    pub headers: BTreeMap<String, String>,
    /// Ollama's context, in tokens.
    pub num_ctx: Option<u32>,
    pub cold_start: Option<bool>,
    pub requests_per_minute: Option<f64>,
    /// US dollars for one run.
    pub max_cost: Option<f64>,
    /// US dollars for a million tokens, where the endpoint reports no cost.
    pub input_price: Option<f64>,
    pub output_price: Option<f64>,
    /// The end of the model's training data.
    #[serde(default, deserialize_with = "lenient::day")]
    pub cutoff: Option<String>,
    /// A known agent's name, or a command.
    #[serde(default, deserialize_with = "lenient::list")]
    pub agent: Vec<String>,
    /// Folders that the agent may read.
    #[serde(default, deserialize_with = "lenient::list")]
    pub read_only: Vec<PathBuf>,
    /// Open the network to the agent.
    #[serde(default)]
    pub network: bool,
    /// Variables for the agent.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Read only to be refused.
    #[serde(alias = "api_key")]
    #[schemars(skip)]
    pub key: Option<serde::de::IgnoredAny>,
}

impl Settings {
    /// That of the entry with this label, else of one for the same model.
    pub fn cutoff(&self, label: &Label, model: &str) -> Option<&str> {
        let dated = || self.models.iter().filter(|(_, entry)| entry.cutoff.is_some());
        let own = dated().find(|(name, _)| Label::of_model(name) == *label);
        own.or_else(|| dated().find(|(name, entry)| entry.model.as_ref().unwrap_or(name) == model))?.1.cutoff.as_deref()
    }

    pub fn read(suite: &Suite, warnings: &mut Vec<String>) -> Result<Self> {
        let file = suite.path(FILE);
        if !file.exists() {
            return Ok(Self::default());
        }
        let text = disk::read_typed(&file, disk::LARGEST_RECORD)?;
        let record = Record::new(&file, 1, &text);
        let settings: Self = record.toml(&schema::SETTINGS, warnings)?;
        for (name, entry) in &settings.models {
            let is_variable = |name: &String| {
                name.chars().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_')
            };
            // A lower-case name that is not set is most likely the key itself, and must not be echoed.
            let holds_key =
                entry.key_env.as_ref().is_some_and(|name| !is_variable(name) && std::env::var_os(name).is_none());
            // The settings are copied into the results.
            let in_body = entry.extra_body.iter().flatten().any(|(field, _)| field.to_lowercase().ends_with("api_key"));
            if entry.key.is_some() || holds_key || in_body {
                bail!(
                    "{}: [models.{name}] seems to hold a key. Keep the key in a variable, and give that variable's name as `key_env`.",
                    file.display()
                );
            }
        }
        if let Some(path) = settings.test_junit.as_ref().filter(|path| !stays_inside(path)) {
            bail!(
                "{}: `{path}` leaves the repository. Use a relative path without `..`.",
                record.place_of("test_junit")
            );
        }
        for path in settings.read_only.iter().filter(|path| !suite.named_path(path).exists()) {
            warnings.push(format!(
                "{}: `read_only` names {}, which is not there",
                record.place_of("read_only"),
                path.display()
            ));
        }
        Ok(settings)
    }
}

/// Writes the commented settings file. False if there is one already.
pub fn create(suite: &Suite) -> Result<bool> {
    let file = suite.path(FILE);
    if file.exists() {
        return Ok(false);
    }
    create_new(&file, TEMPLATE).map(|()| true)
}

/// Changes the settings file, or a new one, and keeps the rest of it as it is.
fn edit(suite: &Suite, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    let file = suite.path(FILE);
    let text = if file.exists() { read_text(&file)? } else { TEMPLATE.to_owned() };
    let text = spelling::in_toml(&text, &schema::SETTINGS).unwrap_or(text);
    let mut document: DocumentMut = text.parse().with_context(|| format!("cannot parse {}", file.display()))?;
    let before = document.to_string();
    disk::make_parent(&file)?;
    change(&mut document)?;
    if document.to_string() == before { Ok(()) } else { disk::replace(&file, &document.to_string()) }
}

/// Sets `repo` unless it names a folder that exists.
pub fn remember_repo(suite: &Suite, repo: &Path) -> Result<()> {
    edit(suite, |document| {
        let known = document.get("repo").and_then(|repo| repo.as_str());
        if !known.is_some_and(|known| suite.named_path(known.as_ref()).exists()) {
            let relative = pathdiff::diff_paths(repo.canonicalize()?, suite.root().canonicalize()?)
                .unwrap_or_else(|| repo.to_owned());
            let shown = if relative.as_os_str().is_empty() { ".".into() } else { relative.to_string_lossy() };
            document["repo"] = toml_edit::value(shown.as_ref());
        }
        Ok(())
    })
}

pub fn remember_test_command(suite: &Suite, command: &str, junit: Option<&str>) -> Result<()> {
    set(suite, [("test_command".into(), command.into()), ("test_junit".into(), junit.into())])
}

pub fn remember_mining(suite: &Suite, heads: &[String]) -> Result<()> {
    set(suite, [("last_mined".into(), heads.into())])
}

fn set(suite: &Suite, changes: impl IntoIterator<Item = (String, serde_json::Value)>) -> Result<()> {
    edit(suite, |document| {
        merge_into_toml(document.as_table_mut(), &changes.into_iter().collect());
        Ok(())
    })
}
