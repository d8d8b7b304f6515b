//! Who is asked: from `-m`, the flags, the settings and the variables.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::control::Control;
use crate::endpoint::{Address, Model, Reach};
use crate::suite::answers::{Origin, Sampling};
use crate::suite::did_you_mean;
use crate::suite::label::Label;
use crate::suite::results::Outcome;
use crate::suite::settings::{self, ModelEntry, Settings};

pub const DEFAULT_RETRIES: u32 = 4;
const DEFAULT_TIMEOUT_S: f64 = 180.0;
const LONGEST_TIMEOUT_S: f64 = 1e7;

/// What the command line says about models.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub names: Vec<String>,
    pub endpoint: Option<String>,
    pub label: Option<Label>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub seed: Option<i64>,
    pub timeout: Option<f64>,
    pub retries: u32,
}

pub enum Source {
    Control(Control),
    Model(Box<Model>),
}

pub struct Contestant {
    /// As the user named it.
    pub name: String,
    pub label: Label,
    pub source: Source,
}

impl Contestant {
    pub fn control(control: Control) -> Self {
        Self {
            name: control.name().to_owned(),
            label: Label::of_model(control.name()),
            source: Source::Control(control),
        }
    }

    pub fn model(&self) -> Option<&Model> {
        match &self.source {
            Source::Model(model) => Some(model),
            Source::Control(_) => None,
        }
    }

    /// What a control gets on a sound case.
    pub fn expected_outcome(&self) -> Option<Outcome> {
        match self.source {
            Source::Control(Control::Fix) => Some(Outcome::Pass),
            Source::Control(Control::Unchanged) => Some(Outcome::Fail),
            Source::Model(_) => None,
        }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            model: self.model().map_or(&self.name, |model| &model.name).clone(),
            endpoint: self.model().map(|model| model.address.shown()),
            settings: self.model().map(|model| model.settings.clone()).unwrap_or_default(),
            ..Origin::default()
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Choice {
    /// Whether the user has said anything of which model to ask.
    pub fn is_made(&self) -> bool {
        !self.names.is_empty() || self.endpoint.is_some() || variable("EVAL_MODEL").is_some()
    }

    pub fn contestants(&self, settings: &Settings) -> Result<Vec<Contestant>> {
        let names =
            if self.names.is_empty() { variable("EVAL_MODEL").into_iter().collect() } else { self.names.clone() };
        if names.is_empty() {
            let entries: String = settings.models.keys().map(|name| format!("`-m {name}`, ")).collect();
            bail!(
                "no model is chosen. Give {entries}`-m MODEL --endpoint URL` or `-m control:fix`, or set EVAL_MODEL and EVAL_ENDPOINT."
            );
        }
        if names.len() > 1 && self.label.is_some() {
            bail!(
                "--label names the results of one model, and several are given. Run them one at a time, or drop --label."
            );
        }
        let mut all: Vec<Contestant> = Vec::new();
        for name in names {
            let label = self.label.clone().map_or_else(|| Label::of_model(&name).as_str().parse(), Ok);
            let label = label.map_err(|cause| anyhow!("-m `{name}` cannot serve as a label: {cause}."))?;
            match all.iter().find(|other| other.label == label) {
                Some(other) if other.name == name => continue,
                Some(other) => bail!(
                    "`{}` and `{name}` would share the label `{label}`. Run one of them apart, with --label.",
                    other.name
                ),
                None => {}
            }
            let source = match Control::named(&name)? {
                Some(control) => Source::Control(control),
                None => Source::Model(Box::new(self.model(&name, settings)?)),
            };
            all.push(Contestant { name, label, source });
        }
        Ok(all)
    }

    pub fn model(&self, name: &str, settings: &Settings) -> Result<Model> {
        let entry = settings.models.get(name).cloned().unwrap_or_default();
        let (address, key_env) = self.address(name, &entry, settings)?;
        if settings.local_only && address.reach() == Reach::Public {
            bail!(
                "{} is a public host, and {} has `local_only = true`. Choose a local endpoint, or change that setting.",
                address.host(),
                settings::FILE
            );
        }
        let key = key_env.as_deref().and_then(variable);
        if let Some(variable) = &key_env {
            let is_needed = entry.key_env == key_env || address.preset.is_some() && address.reach() == Reach::Public;
            match &key {
                None if is_needed => {
                    bail!("{variable} is not set, and `{name}` needs it. Export the key under that name.")
                }
                Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') => {
                    bail!("{variable} holds a character that no key has. Copy the key again.")
                }
                _ => {}
            }
        }
        let timeout = self.timeout.or(entry.timeout).unwrap_or(DEFAULT_TIMEOUT_S);
        if timeout.is_nan() || timeout <= 0.0 {
            bail!("the timeout of `{name}` is {timeout}. Give a number of seconds above 0.");
        }
        Ok(Model {
            settings: self.sampling(name, &entry)?,
            name: entry.model.unwrap_or_else(|| name.to_owned()),
            timeout: Duration::from_secs_f64(timeout.min(LONGEST_TIMEOUT_S)),
            retries: self.retries,
            address,
            key,
            key_env,
        })
    }

    /// The endpoint, and the only variable whose key may go there.
    fn address(&self, name: &str, entry: &ModelEntry, settings: &Settings) -> Result<(Address, Option<String>)> {
        let parse = |text: &Option<String>, place: &str| {
            text.as_deref().map(Address::parse).transpose().with_context(|| place.to_owned())
        };
        let own = parse(&entry.endpoint, &format!("{}: `endpoint` of [models.{name}]", settings::FILE))?;
        let given = match parse(&self.endpoint, "--endpoint")? {
            None if own.is_none() => parse(&variable("EVAL_ENDPOINT"), "EVAL_ENDPOINT")?,
            flag => flag,
        };
        let is_own = given.as_ref().is_none_or(|given| own.as_ref().is_some_and(|own| own.shown() == given.shown()));
        let was_given = given.is_some();
        let Some(address) = given.or(own) else {
            let hint = did_you_mean(name, settings.models.keys().map(String::as_str).filter(|known| *known != name));
            bail!(
                "no endpoint is set for `{name}`.{hint} Give `--endpoint ollama`, another preset or a base URL, or set EVAL_ENDPOINT."
            );
        };
        let usual = address.preset.map_or(was_given.then_some("EVAL_API_KEY"), |preset| preset.key_env);
        Ok((address, entry.key_env.clone().filter(|_| is_own).or(usual.map(str::to_owned))))
    }

    fn sampling(&self, name: &str, entry: &ModelEntry) -> Result<Sampling> {
        let temperature = self.temperature.or(entry.temperature).unwrap_or(0.0);
        if !(0.0..=10.0).contains(&temperature) {
            bail!("the temperature of `{name}` is {temperature}. Give a number from 0, usually at most 2.");
        }
        let max_tokens = self.max_tokens.or(entry.max_tokens);
        if max_tokens == Some(0) {
            bail!("`max_tokens` of `{name}` is 0. Give a number above 0, or leave it out.");
        }
        let temperature = if temperature.fract() == 0.0 { (temperature as u64).into() } else { temperature.into() };
        let all = [
            ("temperature", Some(temperature)),
            ("max_tokens", max_tokens.map(Into::into)),
            ("seed", self.seed.or(entry.seed).map(Into::into)),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
    }
}
