//! Gets an answer from a model server, through whatever faults can be outlasted.

mod address;
mod assembly;
mod fault;
mod framing;
mod http;
mod presets;
mod request;
mod secrets;
mod waiting;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep_until};

pub use self::address::{Address, Reach};
use self::fault::{Fault, Kind};
use self::http::Connection;
use self::request::Refused;
use self::secrets::Secrets;
use crate::suite::answers::{Reply, Sampling};
use crate::suite::did_you_mean;

/// A model, and how to ask it.
pub struct Model {
    pub address: Address,
    pub name: String,
    pub key: Option<String>,
    /// The variable that holds the key, or would.
    pub key_env: Option<String>,
    pub settings: Sampling,
    pub timeout: Duration,
    pub retries: u32,
}

/// Why no further request to a model is worth sending.
#[derive(Clone, Debug)]
pub struct Stop {
    /// With the next step.
    pub cause: String,
    /// A wrong key, model or path, as against an outage.
    pub is_bad_setting: bool,
}

/// A reply, or an error in its place.
pub struct Exchange {
    pub reply: Reply,
    /// The settings as they were sent.
    pub settings: Sampling,
    pub stop: Option<Stop>,
}

pub struct Client<'a> {
    model: &'a Model,
    connection: Connection<'a>,
    secrets: Secrets,
    context_size: u64,
    refused: RefCell<Refused>,
    /// No request starts before this.
    resting_until: Cell<Instant>,
    has_answered: Cell<bool>,
}

impl<'a> Client<'a> {
    pub fn new(model: &'a Model, longest_prompt_bytes: usize) -> Result<Self> {
        let max_tokens = model.settings.get("max_tokens").and_then(serde_json::Value::as_u64);
        Ok(Self {
            model,
            connection: Connection::new(model)?,
            secrets: Secrets(model.key.iter().cloned().chain(model.address.secrets()).collect()),
            context_size: request::context_size(longest_prompt_bytes, max_tokens),
            refused: RefCell::new(Refused(
                model.address.preset.iter().flat_map(|preset| preset.refuses).copied().collect(),
            )),
            resting_until: Cell::new(Instant::now()),
            has_answered: Cell::new(false),
        })
    }

    /// What tells one release of an Ollama model from the next under the same name.
    pub async fn digest(&self) -> Option<String> {
        if !self.model.address.is_ollama() {
            return None;
        }
        let names = [self.model.name.clone(), format!("{}:latest", self.model.name)];
        let models = self.connection.models().await;
        let listed =
            models.iter().find(|listed| names.iter().any(|name| name.eq_ignore_ascii_case(name_of(listed))))?;
        listed["digest"].as_str().map(str::to_owned)
    }

    /// `on_wait` is told of each pause, and its cause.
    pub async fn ask(&self, prompt: &str, on_wait: impl Fn(Duration, &str)) -> Exchange {
        let mut failures = 0;
        loop {
            while Instant::now() < self.resting_until.get() {
                sleep_until(self.resting_until.get()).await;
            }
            let refused = self.refused.borrow().clone();
            let settings = refused.apply(&self.model.settings);
            let body = request::body(self.model, prompt, &refused, self.context_size);
            let start = Instant::now();
            let outcome = self.connection.chat(&body).await;
            let latency_s = Some(start.elapsed().as_millis() as f64 / 1000.0);
            let fault = match outcome {
                Ok(reply) => {
                    self.has_answered.set(true);
                    return Exchange {
                        reply: Reply { latency_s, ..self.without_secrets(reply) },
                        settings,
                        stop: None,
                    };
                }
                Err(fault) => fault,
            };
            if fault.kind == Kind::Rejected
                && let Some(field) = request::blamed_field(&body, &fault.body)
            {
                self.refused.borrow_mut().0.insert(field);
                continue;
            }
            failures += 1;
            let is_throttled = fault.kind == Kind::Throttled;
            let wait =
                waiting::backoff(failures, is_throttled && fault.wait.is_none()).max(fault.wait.unwrap_or_default());
            if is_throttled {
                self.resting_until.set(self.resting_until.get().max(Instant::now() + wait));
            }
            // A server that has answered may only be restarting.
            let may_pass = is_throttled
                || fault.kind == Kind::Passing
                || fault.kind == Kind::Unreachable && self.has_answered.get();
            let cause = self.secrets.in_message(&fault.cause);
            if !may_pass || failures > self.model.retries {
                let stop = self.stop_for(&fault, &cause).await;
                let skipped = (fault.kind == Kind::TooLong).then(|| "The prompt does not fit the model.".to_owned());
                return Exchange { reply: Reply { latency_s, skipped, ..Reply::error(cause) }, settings, stop };
            }
            on_wait(wait, &cause);
            tokio::time::sleep(wait).await;
        }
    }

    fn without_secrets(&self, mut reply: Reply) -> Reply {
        for text in [&mut reply.answer, &mut reply.reasoning, &mut reply.served_model, &mut reply.finish_reason]
            .into_iter()
            .flatten()
        {
            *text = self.secrets.in_answer(text);
        }
        reply
    }

    async fn stop_for(&self, fault: &Fault, said: &str) -> Option<Stop> {
        let Model { address, name, key, key_env, .. } = self.model;
        let at = address.shown();
        let cause = match fault.kind {
            Kind::Passing | Kind::Throttled | Kind::Rejected | Kind::TooLong => return None,
            Kind::Unreachable => {
                format!("cannot connect to {at} ({said}). Check the address, and that the server is running.")
            }
            Kind::QuotaSpent => {
                let reset = fault.wait.and_then(|wait| jiff::Timestamp::now().checked_add(wait).ok());
                let when = reset.map(|time| format!(" It resets at {}.", time.strftime("%Y-%m-%d %H:%M UTC")));
                format!("the quota at {at} is spent ({said}).{}", when.unwrap_or_default())
            }
            Kind::BadKey => match (key, key_env) {
                (Some(_), Some(variable)) => format!("{at} refused the key in {variable} ({said}). Check that key."),
                (None, Some(variable)) => format!("{at} wants a key ({said}). Put it in {variable}."),
                _ => format!("{at} wants a key ({said}). Name its variable as `key_env` in the model's entry."),
            },
            Kind::BadModel => {
                let models = self.connection.models().await;
                let hint = did_you_mean(name, models.iter().map(|listed| name_of(listed).trim_end_matches(":latest")));
                let next = if address.is_ollama() {
                    "`ollama list` shows what is installed"
                } else {
                    "Check the model's name"
                };
                format!("{at} has no model `{name}` ({said}).{} {next}.", self.secrets.in_answer(&hint))
            }
            Kind::BadPath => format!("{at} does not serve chats ({said}). Check the endpoint's path; most end in /v1."),
        };
        Some(Stop { cause, is_bad_setting: matches!(fault.kind, Kind::BadKey | Kind::BadModel | Kind::BadPath) })
    }
}

fn name_of(listed: &serde_json::Value) -> &str {
    listed["id"].as_str().or(listed["name"].as_str()).unwrap_or_default()
}
