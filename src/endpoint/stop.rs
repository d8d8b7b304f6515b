//! Tells the user why a model can be asked no further, or why a prompt does not fit it.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use regex::Regex;

use super::fault::{Fault, Kind};
use super::presets::OPENROUTER;
use super::{Client, Model, tokens_in};
use crate::suite::near_names;

const DAY: i64 = 24 * 3600;

/// Why no further request to a model is worth sending.
#[derive(Clone, Debug)]
pub struct Stop {
    /// With the next step.
    pub cause: String,
    /// A wrong key, model or path, as against an outage.
    pub is_bad_setting: bool,
}

static CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(?:"n_ctx"\s*:\s*|context (?:length|window|size) (?:is|of) |tokens > |\bLimit )(\d+)"#)
        .expect("valid")
});
static PROMPT_TOKENS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""n_prompt_tokens"\s*:\s*(\d+)"#).expect("valid"));

fn number(pattern: &Regex, text: &str) -> Option<u64> {
    pattern.captures(text)?[1].parse().ok()
}

impl Client<'_> {
    pub(super) async fn stop_for(&self, fault: &Fault) -> Option<Stop> {
        let Model { address, name, key, key_env, .. } = self.model;
        let (at, said) = (address.shown(), self.secrets.in_message(&fault.cause));
        let cause = match fault.kind {
            Kind::Passing | Kind::Throttled | Kind::Rejected | Kind::TooLong => return None,
            Kind::Unreachable if said.contains("certificate") => format!(
                "cannot trust {at} ({said}). Add its authority to the system's certificates, or name it in SSL_CERT_FILE."
            ),
            Kind::Unreachable => {
                let next = match address.proxy() {
                    Some(proxy) => format!("the proxy {} on the way", proxy.host()),
                    None if address.is_ollama() => "that `ollama serve` is running".into(),
                    None => "that the server is running".into(),
                };
                format!("cannot connect to {at} ({said}). Check the address, and {next}.")
            }
            Kind::QuotaSpent => format!("the quota at {at} is spent ({said}). {}", self.reset(fault)),
            Kind::BadKey => match (key, key_env) {
                (Some(_), Some(variable)) => format!("{at} refused the key in {variable} ({said}). Check that key."),
                (None, Some(variable)) => format!("{at} wants a key ({said}). Put it in {variable}."),
                _ => format!("{at} wants a key ({said}). Name its variable as `key_env` in the model's entry."),
            },
            Kind::BadModel => {
                let offers = self.listing().await.unwrap_or_default();
                let near = near_names(name, offers.iter().map(|offer| offer.id.trim_end_matches(":latest")));
                let hint =
                    if near.is_empty() { String::new() } else { format!(" Did you mean `{}`?", near.join("`, `")) };
                let hint = self.secrets.in_answer(&hint);
                format!("{at} has no model `{name}` ({said}).{hint} `bugreplay models` lists what it has.")
            }
            Kind::BadPath => format!("{at} does not serve chats ({said}). Check the endpoint's path; most end in /v1."),
        };
        Some(Stop { cause, is_bad_setting: matches!(fault.kind, Kind::BadKey | Kind::BadModel | Kind::BadPath) })
    }

    pub(super) fn outage(&self, fault: &Fault) -> Stop {
        let (at, said) = (self.model.address.shown(), self.secrets.in_message(&fault.cause));
        Stop { cause: format!("{at} gave no answer ({said}). Try again later."), is_bad_setting: false }
    }

    fn reset(&self, fault: &Fault) -> String {
        let now = Timestamp::now();
        let is_daily_at_openrouter = fault.body.contains("free-models-per-day")
            || self.model.address.is_service(OPENROUTER) && fault.body.contains("day");
        let until_midnight = Duration::from_secs((DAY - now.as_second() % DAY) as u64);
        let wait = fault.wait.or(is_daily_at_openrouter.then_some(until_midnight));
        match wait.and_then(|wait| now.checked_add(wait + Duration::from_secs(1)).ok()) {
            // The wait that Gemini suggests beside a daily quota is not when it resets.
            _ if fault.body.contains("PerDay") => "It resets at midnight, Pacific time.".into(),
            Some(time) => format!("It resets at {}.", time.strftime("%Y-%m-%d %H:%M UTC")),
            None => "The server does not say when it resets; see your account there.".into(),
        }
    }

    /// The reason of a skipped row, with both sizes where they can be known.
    pub(super) async fn misfit(&self, prompt: &str, fault: &Fault) -> String {
        let context = match number(&CONTEXT, &fault.body) {
            Some(context) => Some(context),
            None => self.context_size().await,
        };
        let guess = tokens_in(prompt.len()) as u64;
        let size = match (number(&PROMPT_TOKENS, &fault.body), context) {
            (Some(count), _) => count.to_string(),
            // The guess is too low, or the room for the reply was counted too.
            (None, Some(context)) if guess < context => format!("{guess} or more"),
            (None, _) => format!("about {guess}"),
        };
        let limit = context.map_or(String::new(), |tokens| format!(" of {tokens}"));
        format!("The prompt, of {size} tokens, does not fit the model's context{limit}.")
    }
}
