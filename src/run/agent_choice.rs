//! How an agent is run: from its entry in the settings, and the flags.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::model_choice::{ModelChoice, filled, timeout_of};
use crate::agent::{Agent, Launch};
use crate::suite::results::answers::Sampling;
use crate::suite::settings::{self, Settings};
use crate::suite::{Suite, stable_hash};

const DEFAULT_TIMEOUT_S: f64 = 600.0;

impl ModelChoice {
    /// None if the name stands for a plain model.
    pub(super) fn agent(&self, name: &str, settings: &Settings, suite: &Suite) -> Result<Option<Agent>> {
        let (flags, entry) = (&self.flags, settings.models.get(name).cloned().unwrap_or_default());
        let words = if flags.agent.is_empty() { &entry.agent } else { &flags.agent };
        if words.is_empty() {
            return Ok(None);
        }
        let launch = Launch::new(words, suite).with_context(|| format!("the agent of `{name}`"))?;
        let has_endpoint = self.has_endpoint() || entry.endpoint.is_some();
        let mut model = (has_endpoint || launch.needs_an_endpoint()).then(|| self.model(name, settings)).transpose()?;
        if let Some(model) = &mut model {
            // Unless the user has chosen one, the agent's own is part of what is measured.
            model
                .settings
                .retain(|setting, _| setting != "temperature" || flags.temperature.or(entry.temperature).is_some());
            let is_set =
                |setting: &&str| model.settings.contains_key(*setting) || *setting == "cold_start" && model.cold_start;
            if let Some(setting) = ["structured", "system", "num_ctx", "cold_start"].into_iter().find(is_set) {
                bail!(
                    "`{setting}` of `{name}` does not apply to an agent, which makes its own requests. Leave it out."
                );
            }
        }
        if entry.network && settings.local_only {
            bail!("`{name}` has `network = true`, and {} has `local_only = true`. Change one of them.", settings::FILE);
        }
        if let Some(path) = entry.read_only.iter().find(|path| !suite.named_path(path).exists()) {
            bail!("`read_only` of `{name}` names {}, which is not there. Correct the path.", path.display());
        }
        let timeout = timeout_of(name, flags.timeout.or(entry.timeout).unwrap_or(DEFAULT_TIMEOUT_S))?;
        let mut recorded: Sampling = model.as_ref().map(|model| model.settings.clone()).unwrap_or_default();
        recorded.extend([("agent".into(), launch.name().into()), ("timeout".into(), timeout.as_secs_f64().into())]);
        // The command may hold paths, which results do not. Its hash still tells when it has changed.
        recorded.extend((!launch.needs_an_endpoint()).then(|| ("command".into(), stable_hash(words).into())));
        recorded.extend(entry.network.then(|| ("network".into(), true.into())));
        let folders: Vec<String> = entry.read_only.iter().map(|path| without_root(path)).collect();
        recorded.extend((!folders.is_empty()).then(|| ("read_only".into(), folders.into())));
        Ok(Some(Agent {
            names_the_model: entry.model.is_some() || entry.agent.is_empty(),
            read_only: entry.read_only.iter().map(|path| suite.named_path(path)).collect(),
            has_network: entry.network,
            variables: entry.env.iter().map(|variable| filled(variable, name)).collect::<Result<_>>()?,
            settings: recorded,
            launch,
            model,
            timeout,
        }))
    }
}

fn without_root(path: &Path) -> String {
    match path.file_name().filter(|_| path.is_absolute()) {
        Some(name) => format!("…/{}", name.to_string_lossy()),
        None => path.to_string_lossy().into_owned(),
    }
}
