//! A model, and how to ask it.

use std::time::Duration;

use serde_json::Value;

use super::services::Quota;
use super::{Address, Reach};
use crate::suite::results::answers::{Reply, Sampling};

const HOSTED_JOBS: usize = 4;

pub struct Model {
    pub address: Address,
    pub name: String,
    pub key: Option<String>,
    /// The variable that holds the key, or would.
    pub key_env: Option<String>,
    pub headers: Vec<(String, String)>,
    /// What the headers took from variables.
    pub header_secrets: Vec<String>,
    /// As the user set them.
    pub settings: Sampling,
    pub timeout: Duration,
    pub retries: u32,
    pub requests_per_minute: Option<f64>,
    pub tokens_per_minute: Option<u64>,
    /// A spent quota is slept through, if it comes back within a day.
    pub waits_for_quota: bool,
    pub max_cost: Option<f64>,
    /// US dollars for a million tokens of the prompt, and of the reply.
    pub prices: Option<[f64; 2]>,
    pub cold_start: bool,
    pub local_only: bool,
}

impl Model {
    pub fn count(&self, setting: &str) -> Option<u64> {
        self.settings.get(setting).and_then(Value::as_u64)
    }

    /// How many requests to have under way, unless the user says.
    pub fn usual_jobs(&self) -> usize {
        if self.address.reach() == Reach::Public { HOSTED_JOBS } else { 1 }
    }

    pub fn quota(&self) -> Option<Quota> {
        (self.address.service()?.free_quota)(&self.name)
    }

    /// The least time from one request to the next.
    pub fn spacing(&self) -> Duration {
        let per_minute = self.requests_per_minute.or(self.quota().map(|quota| quota.per_minute));
        per_minute.map_or(Duration::ZERO, |count| Duration::from_secs_f64((60.0 / count).min(1e6)))
    }

    /// Models with the same lane share a local server or a key's quota.
    pub fn lane(&self) -> (String, Option<String>) {
        (self.address.machine(), self.key.clone().filter(|_| self.address.reach() == Reach::Public))
    }

    /// A local Ollama passes the requests for such a model on to its makers' servers.
    pub fn is_ollama_cloud(&self) -> bool {
        let tag = self.name.rsplit_once(':').map(|(_, tag)| tag.to_lowercase());
        self.address.reach() != Reach::Public && tag.is_some_and(|tag| tag == "cloud" || tag.ends_with("-cloud"))
    }

    /// The public host that would see the prompts, if one would.
    pub fn public_host(&self) -> Option<String> {
        let public = |address: Address| (address.reach() == Reach::Public).then(|| address.host().to_owned());
        (public(self.address.clone()).or_else(|| self.is_ollama_cloud().then(|| "Ollama's cloud".to_owned())))
            .or_else(|| Some(format!("the proxy {}", public(self.address.proxy()?)?)))
    }

    /// The server's own figure, else one from the prices.
    pub(super) fn cost_of(&self, reply: &Reply) -> Option<f64> {
        let is_own_machine = self.address.preset.is_some() && self.public_host().is_none();
        reply.cost.or_else(|| match self.prices {
            Some([0.0, 0.0]) => Some(0.0),
            Some([input, output]) => {
                Some((reply.prompt_tokens? as f64 * input + reply.completion_tokens? as f64 * output) / 1e6)
            }
            None => is_own_machine.then_some(0.0),
        })
    }
}

/// Roughly, for code.
pub fn tokens_in(bytes: usize) -> usize {
    bytes.div_ceil(3)
}
