//! Tells the user why a model can be asked no further, or why a prompt does not fit it.

use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::fault::{Fault, FaultKind};
use super::quota::{self, Reset, number};
use super::{Client, Model, tokens_in};
use crate::suite::near_names;

/// `--wait` is for a day's quota, and not for a month's.
const LONGEST_SLEEP: SignedDuration = SignedDuration::from_hours(26);
/// How often a daily quota is tried, if the server does not say when it resets.
const BETWEEN_TRIES: SignedDuration = SignedDuration::from_mins(30);
/// A time that the server did not state is by this machine's clock, which may be ahead.
const CLOCK_ERROR: SignedDuration = SignedDuration::from_mins(2);

/// Why no further request to a model is worth sending.
#[derive(Clone, Debug)]
pub struct Stop {
    /// With the next step.
    pub cause: String,
    /// A wrong key, model or path, as against an outage.
    pub is_bad_setting: bool,
    /// When to ask again, if waiting for a day at most would help.
    pub(super) resumes_at: Option<Timestamp>,
}

impl Stop {
    pub fn new(cause: String) -> Self {
        Self { cause, is_bad_setting: false, resumes_at: None }
    }

    pub fn bad_setting(cause: String) -> Self {
        Self { is_bad_setting: true, ..Self::new(cause) }
    }
}

pub fn as_utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

static CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(?:"n_ctx"\s*:\s*|context (?:length|window|size) (?:is|of) |tokens > |\bLimit )(\d+)"#)
        .expect("valid")
});
static PROMPT_TOKENS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""n_prompt_tokens"\s*:\s*(\d+)"#).expect("valid"));

impl Client<'_> {
    pub(super) async fn stop_for(&self, fault: &Fault) -> Option<Stop> {
        let Model { address, name, key, key_env, .. } = self.model;
        let (at, said) = (address.shown(), self.secrets.in_message(&fault.cause));
        let cause = match fault.kind {
            FaultKind::OverTokenLimit => {
                let limit = self.connection.tokens_per_minute.get()?;
                let output = self.model.count("max_tokens").filter(|output| *output >= limit)?;
                format!(
                    "{at} allows {limit} tokens a minute, and counts the output limit of {output} against that ({said}). Give a lower --max-tokens."
                )
            }
            FaultKind::Transient
            | FaultKind::Overloaded
            | FaultKind::Throttled
            | FaultKind::TooManyAtOnce
            | FaultKind::Rejected
            | FaultKind::Filtered
            | FaultKind::TooLong => return None,
            FaultKind::OutputUnaffordable => {
                let most = quota::room_for_output(&fault.body, 0)
                    .map_or(String::new(), |tokens| format!(", {tokens} at most"));
                format!(
                    "the credit at {at} does not cover the longest reply that is allowed ({said}). Give a lower --max-tokens{most}, or add credit."
                )
            }
            FaultKind::Forbidden => {
                format!("{at} will not serve `{name}` ({said}). {}", fault.advice.unwrap_or_default())
            }
            FaultKind::Unreachable if said.contains("certificate") => format!(
                "cannot trust {at} ({said}). Add its authority to the system's certificates, or name it in SSL_CERT_FILE."
            ),
            FaultKind::Unreachable => {
                let next = match address.proxy() {
                    Some(proxy) => format!("the proxy {} on the way", proxy.host()),
                    None if address.is_ollama() => "that `ollama serve` is running".into(),
                    None => "that the server is running".into(),
                };
                format!("cannot connect to {at} ({said}). Check the address, and {next}.")
            }
            FaultKind::QuotaSpent(reset) => return Some(spent_quota(&at, &said, reset, fault)),
            FaultKind::BadKey => match (key, key_env) {
                (Some(_), Some(variable)) => format!("{at} refused the key in {variable} ({said}). Check that key."),
                (None, Some(variable)) => format!("{at} wants a key ({said}). Put it in {variable}."),
                _ => format!("{at} wants a key ({said}). Name its variable as `key_env` in the model's entry."),
            },
            FaultKind::BadModel => {
                let offers = self.listing().await.unwrap_or_default();
                let near = near_names(name, offers.iter().map(|offer| offer.id.trim_end_matches(":latest")));
                let hint =
                    if near.is_empty() { String::new() } else { format!(" Did you mean `{}`?", near.join("`, `")) };
                let hint = self.secrets.in_answer(&hint);
                format!("{at} has no model `{name}` ({said}).{hint} `bugreplay models` lists what it has.")
            }
            FaultKind::BadPath => {
                format!("{at} does not serve chats ({said}). Check the endpoint's path; most end in /v1.")
            }
        };
        Some(Stop { is_bad_setting: fault.kind.is_bad_setting(), ..Stop::new(cause) })
    }

    pub(super) fn outage(&self, fault: &Fault) -> Stop {
        let (at, said) = (self.model.address.shown(), self.secrets.in_message(&fault.cause));
        Stop::new(format!("{at} gave no answer ({said}). Try again later."))
    }

    /// The reason of a skipped row, if the fault is one of a prompt's size.
    pub(super) async fn why_skipped(&self, prompt: &str, fault: &Fault) -> Option<String> {
        match fault.kind {
            FaultKind::TooLong => Some(self.beyond_the_context(prompt, fault).await),
            FaultKind::OverTokenLimit => Some(format!(
                "The prompt, of about {} tokens, and the output limit are more than the {}tokens a minute that the service allows; a lower --max-tokens may make room.",
                tokens_in(prompt.len()),
                self.connection.tokens_per_minute.get().map_or(String::new(), |limit| format!("{limit} "))
            )),
            _ => None,
        }
    }

    /// With both sizes, where they can be known.
    async fn beyond_the_context(&self, prompt: &str, fault: &Fault) -> String {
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

fn spent_quota(at: &str, said: &str, reset: Reset, fault: &Fault) -> Stop {
    let (now, time) = (Timestamp::now(), reset.time(fault.wait, &fault.body));
    let when = match (time, fault.advice) {
        (Some(time), advice) => format!("It resets at {}. {}", as_utc(time), advice.unwrap_or_default()),
        (None, Some(advice)) => advice.into(),
        (None, None) => "The server does not say when it resets; see your account there.".into(),
    };
    let is_stated = fault.wait.is_some() && reset != Reset::MidnightPacific;
    let resumes_at = match time {
        Some(time) if time.duration_since(now) > LONGEST_SLEEP => None,
        Some(time) => Some(time.max(now) + if is_stated { SignedDuration::from_secs(2) } else { CLOCK_ERROR }),
        None => matches!(reset, Reset::Daily | Reset::Sliding).then(|| now + BETWEEN_TRIES),
    };
    Stop { resumes_at, ..Stop::new(format!("the quota at {at} is spent ({said}). {}", when.trim_end())) }
}
