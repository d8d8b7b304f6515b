//! How a model is asked: from the flags, its entry in the settings, and the variables, in that order.

use std::num::NonZeroU64;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use crate::endpoint::{Address, Model, Reach};
use crate::suite::did_you_mean;
use crate::suite::results::answers::Sampling;
use crate::suite::results::label::Label;
use crate::suite::settings::{self, ModelEntry, Settings};

pub const DEFAULT_RETRIES: u32 = 4;
const DEFAULT_TIMEOUT_S: f64 = 180.0;
const LONGEST_TIMEOUT_S: f64 = 1e7;

/// What the command line says about models.
#[derive(Clone, Debug)]
pub struct ModelChoice {
    pub names: Vec<String>,
    pub label: Option<Label>,
    /// What is set here outranks each model's entry.
    pub flags: ModelEntry,
    pub retries: u32,
    pub waits_for_quota: bool,
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl ModelChoice {
    pub fn of_endpoint(endpoint: Option<String>) -> Self {
        let flags = ModelEntry { endpoint, ..ModelEntry::default() };
        Self { names: Vec::new(), label: None, flags, retries: DEFAULT_RETRIES, waits_for_quota: false }
    }

    /// Whether the user has said anything of which model to ask.
    pub fn is_made(&self) -> bool {
        self.has_names() || self.flags.endpoint.is_some()
    }

    pub fn chosen_names(&self) -> Vec<String> {
        if self.names.is_empty() { variable("EVAL_MODEL").into_iter().collect() } else { self.names.clone() }
    }

    pub fn has_names(&self) -> bool {
        !self.chosen_names().is_empty()
    }

    pub fn has_endpoint(&self) -> bool {
        self.flags.endpoint.is_some() || variable("EVAL_ENDPOINT").is_some()
    }

    pub fn model(&self, name: &str, settings: &Settings) -> Result<Model> {
        let model = self.model_without_key_check(name, settings)?;
        let is_named = settings.models.get(name).is_some_and(|entry| entry.key_env == model.key_env);
        let is_needed = is_named || model.address.preset.is_some() && model.address.reach() == Reach::Public;
        match &model.key_env {
            Some(variable) if is_needed && model.key.is_none() => {
                bail!("{variable} is not set, and `{name}` needs it. Export the key under that name.")
            }
            _ => Ok(model),
        }
    }

    /// For what may work without a key, such as listing the models.
    pub fn model_without_key_check(&self, name: &str, settings: &Settings) -> Result<Model> {
        let (flags, entry) = (&self.flags, settings.models.get(name).cloned().unwrap_or_default());
        let (address, is_own) = self.address(name, &entry, settings)?;
        let is_given = flags.endpoint.is_some() || entry.endpoint.is_none();
        let usual = address.preset.map_or(is_given.then_some("EVAL_API_KEY"), |preset| preset.key_env);
        let key_env = entry.key_env.clone().filter(|_| is_own).or(usual.map(str::to_owned));
        let key = key_env.as_deref().and_then(variable);
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')) {
            bail!("{} holds a character that no key has. Copy the key again.", key_env.unwrap_or_default());
        }
        let number = |setting: &str, value: Option<f64>, may_be_zero: bool| match value {
            Some(value) if value.is_nan() || value < 0.0 || value == 0.0 && !may_be_zero => {
                bail!(
                    "the {setting} of `{name}` is {value}. Give a number {} 0.",
                    if may_be_zero { "from" } else { "above" }
                )
            }
            _ => Ok(value),
        };
        let prices =
            [number("`input_price`", entry.input_price, true)?, number("`output_price`", entry.output_price, true)?];
        if prices[0].is_some() != prices[1].is_some() {
            bail!("`{name}` has only one of `input_price` and `output_price`. Give both.");
        }
        let model = Model {
            settings: self.sampling(name, &entry)?,
            headers: entry
                .headers
                .iter()
                .filter(|_| is_own)
                .map(|header| filled(header, name))
                .collect::<Result<_>>()?,
            header_secrets: entry
                .headers
                .values()
                .flat_map(|value| value.split("${").skip(1))
                .filter_map(|part| variable(part.split('}').next()?))
                .collect(),
            name: entry.model.unwrap_or_else(|| name.to_owned()),
            timeout: timeout_of(name, flags.timeout.or(entry.timeout).unwrap_or(DEFAULT_TIMEOUT_S))?,
            retries: self.retries,
            requests_per_minute: number(
                "`requests_per_minute`",
                flags.requests_per_minute.or(entry.requests_per_minute),
                false,
            )?,
            tokens_per_minute: flags.tokens_per_minute.or(entry.tokens_per_minute).map(NonZeroU64::get),
            waits_for_quota: self.waits_for_quota,
            max_cost: number("`max_cost`", flags.max_cost.or(entry.max_cost), true)?,
            prices: prices[0].zip(prices[1]).map(Into::into),
            cold_start: flags.cold_start.or(entry.cold_start).unwrap_or(false),
            local_only: settings.local_only,
            address,
            key,
            key_env,
        };
        refuse_conflicting_settings(name, &model).map(|()| model)
    }

    /// The endpoint, and whether it is the entry's own, to which alone its key and headers may go.
    fn address(&self, name: &str, entry: &ModelEntry, settings: &Settings) -> Result<(Address, bool)> {
        let parse = |text: &Option<String>, place: &str| {
            text.as_deref().map(Address::parse).transpose().with_context(|| place.to_owned())
        };
        let own = parse(&entry.endpoint, &format!("{}: `endpoint` of [models.{name}]", settings::FILE))?;
        let given = match parse(&self.flags.endpoint, "--endpoint")? {
            None if own.is_none() => parse(&variable("EVAL_ENDPOINT"), "EVAL_ENDPOINT")?,
            flag => flag,
        };
        let is_own = given.as_ref().is_none_or(|given| own.as_ref().is_some_and(|own| own.shown() == given.shown()));
        let address = given.or(own).ok_or_else(|| {
            let hint = did_you_mean(name, settings.models.keys().map(String::as_str).filter(|known| *known != name));
            let whose = if name.is_empty() { String::new() } else { format!(" for `{name}`") };
            anyhow!("no endpoint is set{whose}.{hint} Give `--endpoint ollama`, another preset or a base URL, or set EVAL_ENDPOINT.")
        })?;
        Ok((address, is_own))
    }

    fn sampling(&self, name: &str, entry: &ModelEntry) -> Result<Sampling> {
        let flags = &self.flags;
        let temperature = flags.temperature.or(entry.temperature).unwrap_or(0.0);
        if !(0.0..=10.0).contains(&temperature) {
            bail!("the temperature of `{name}` is {temperature}. Give a number from 0, usually at most 2.");
        }
        let limits =
            [("max_tokens", flags.max_tokens.or(entry.max_tokens)), ("num_ctx", flags.num_ctx.or(entry.num_ctx))];
        if let Some((limit, _)) = limits.iter().find(|(_, tokens)| *tokens == Some(0)) {
            bail!("`{limit}` of `{name}` is 0. Give a number above 0, or leave it out.");
        }
        let temperature = if temperature.fract() == 0.0 { (temperature as u64).into() } else { temperature.into() };
        let others: [(_, Option<Value>); _] = [
            ("temperature", Some(temperature)),
            ("seed", flags.seed.or(entry.seed).map(Into::into)),
            ("structured", flags.structured.or(entry.structured).filter(|is_on| *is_on).map(Into::into)),
            ("thinking", flags.thinking.or(entry.thinking).map(Into::into)),
            ("system", flags.system.clone().or(entry.system.clone()).map(Into::into)),
            ("extra_body", entry.extra_body.clone().map(Into::into)),
        ];
        let all = limits.map(|(name, tokens)| (name, tokens.map(Into::into))).into_iter().chain(others);
        Ok(all.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
    }
}

pub(super) fn timeout_of(name: &str, seconds: f64) -> Result<Duration> {
    if seconds.is_nan() || seconds <= 0.0 {
        bail!("the timeout of `{name}` is {seconds}. Give a number of seconds above 0.");
    }
    Ok(Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT_S)))
}

/// A header or a variable with each `${NAME}` in its value filled in, so that no key need stand in the file.
pub(super) fn filled((header, value): (&String, &String), entry: &str) -> Result<(String, String)> {
    let mut parts = value.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or((part, ""));
        let held = variable(name)
            .with_context(|| format!("{name} is not set, and `{header}` of `{entry}` needs it. Export it."))?;
        text.extend([&held, rest]);
    }
    Ok((header.clone(), text))
}

fn refuse_conflicting_settings(name: &str, model: &Model) -> Result<()> {
    if let Some(host) = model.local_only.then(|| model.public_host()).flatten() {
        bail!(
            "the prompts for `{name}` would go to {host}, which is public, and {} has `local_only = true`. Choose a local endpoint and model, or change that setting.",
            settings::FILE
        );
    }
    let least = model.address.service().map_or(0, |service| service.least_limit_for_thinking);
    if model.settings.get("thinking") == Some(&true.into()) && model.count("max_tokens").is_some_and(|it| it < least) {
        bail!(
            "`{name}` has `thinking = true`, for which this service wants `max_tokens` of {least} at least. Raise it."
        );
    }
    let ollamas_own = [("num_ctx", model.settings.contains_key("num_ctx")), ("cold_start", model.cold_start)];
    if let Some((setting, _)) = ollamas_own.iter().find(|(_, is_set)| *is_set && !model.address.is_ollama()) {
        bail!(
            "`{setting}` of `{name}` needs Ollama's own API. Use the endpoint `ollama`, with OLLAMA_HOST, or leave it out."
        );
    }
    Ok(())
}
