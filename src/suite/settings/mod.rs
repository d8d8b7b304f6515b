//! `bugreplay.toml`: the suite's repositories, models and sandbox limits.
//!
//! The file is meant to be committed, so one that seems to contain an API key or a password is refused; keys are read
//! from environment variables. When a command records something in it, [`set`] edits the document in place and keeps
//! the user's comments and layout. The doc comments on these types are the descriptions in the JSON Schema.

pub mod git_files;
pub mod repos;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use toml_edit::{DocumentMut, Item};

use self::repos::{RepoEntry, shareable};
use super::cases::case_editor::merge_into_toml;
use super::cases::spec::stays_inside;
use super::parse::Record;
use super::results::label::Label;
use super::{Suite, create_new, disk, lenient, read_text, schema, spelling};

pub const FILE: &str = "bugreplay.toml";
const TEMPLATE: &str = include_str!("settings_template.toml");

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Settings {
    #[serde(default, rename = "format")]
    _format: Option<u32>,
    /// The repository of a case that names none, and the one that `mine` reads if it is given none.
    pub repo: Option<PathBuf>,
    /// The repositories that cases name, for tests and agents that need the whole tree.
    #[serde(default)]
    pub repos: BTreeMap<String, RepoEntry>,
    /// How the tests of `repo` are run, unless its `[repos.NAME]` says.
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
    pub tokens_per_minute: Option<std::num::NonZeroU64>,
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
        let text = if file.exists() { disk::read_typed(&file, disk::LARGEST_RECORD)? } else { String::new() };
        let record = Record::new(&file, 1, &text);
        let mut settings: Self = record.toml(&schema::SETTINGS, warnings)?;
        settings.apply_local(suite, warnings)?;
        for (name, url) in settings.repos.iter().filter_map(|(name, entry)| Some((name, entry.url.as_ref()?))) {
            // Some hosts put the user's name into the address that they offer. A token is far longer.
            let is_only_a_name =
                url::Url::parse(url).is_ok_and(|it| it.password().is_none() && it.username().len() < 20);
            if url.contains('@')
                && !is_only_a_name
                && shareable(url).is_none_or(|plain| plain.trim_end_matches('/') != url.trim_end_matches('/'))
            {
                bail!(
                    "{}: the `url` of [repos.{name}] seems to hold a password or a token. Take that out.",
                    file.display()
                );
            }
        }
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
        let mut reports = settings.test_junit.iter().chain(settings.repos.values().flat_map(|entry| &entry.test_junit));
        if let Some(path) = reports.find(|path| !stays_inside(path)) {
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

/// Changes some fields of a settings file, or of a new one, and keeps the rest of it as it is.
pub fn set(file: &Path, changes: serde_json::Value) -> Result<()> {
    let template = if file.ends_with(FILE) { TEMPLATE } else { "" };
    let text = if file.exists() { read_text(file)? } else { template.to_owned() };
    let text = spelling::in_toml(&text, &schema::SETTINGS).unwrap_or(text);
    let mut document: DocumentMut = text.parse().with_context(|| format!("cannot parse {}", file.display()))?;
    let (before, had_repos) = (document.to_string(), document.contains_key("repos"));
    changes.as_object().into_iter().for_each(|fields| merge_into_toml(document.as_table_mut(), fields));
    // The comments at the end stay above a new table, so that a line of them that is brought to life is no part of it.
    let comments = document.trailing().as_str().unwrap_or_default().to_owned();
    if let Some(repos) = document.get_mut("repos").and_then(Item::as_table_mut).filter(|_| !had_repos) {
        repos.set_implicit(true);
        let first = repos.iter_mut().find_map(|(_, entry)| entry.as_table_mut());
        first.into_iter().for_each(|table| table.decor_mut().set_prefix(format!("{comments}\n")));
        document.set_trailing("");
    }
    if document.to_string() == before { Ok(()) } else { disk::replace(file, &document.to_string()) }
}

pub fn remember_mining(suite: &Suite, heads: &[String]) -> Result<()> {
    set(&suite.path(FILE), serde_json::json!({ "last_mined": heads }))
}
