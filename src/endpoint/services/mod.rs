//! The services that `--endpoint` knows by name, each in a file of its own.
//!
//! A file holds all that is particular to its service: the address, the fields that it wants or refuses, its switch for
//! reasoning, and what its errors mean. The replies that the rules were written for are in `tests/services/`, under the
//! same name. To add a service, write such a file, list it in [`ALL`], and add it to the table in `docs/running.md`.
//!
//! Each rule names its source. "Reported" marks one that rests on a user's report and not on the maker's own text.

mod anthropic;
mod cerebras;
mod deepseek;
mod gemini;
mod groq;
mod huggingface;
mod local;
mod mistral;
mod ollama;
mod openai;
mod openrouter;

use serde_json::Value;

use super::fault::FaultKind;

pub static ALL: &[&Service] = &[
    &ollama::OLLAMA,
    &local::LLAMA_CPP,
    &local::LM_STUDIO,
    &local::VLLM,
    &openrouter::OPENROUTER,
    &groq::GROQ,
    &gemini::GEMINI,
    &cerebras::CEREBRAS,
    &mistral::MISTRAL,
    &deepseek::DEEPSEEK,
    &openai::OPENAI,
    &anthropic::ANTHROPIC,
    &huggingface::HUGGING_FACE,
];

/// The ways to switch reasoning on or off, given the output limit. The first that is not refused is sent.
pub(super) type Thinking = fn(bool, Option<u64>) -> Vec<Switch>;
/// The headers that carry a key.
pub(super) type KeyHeaders = fn(&str) -> Vec<(&'static str, String)>;

#[derive(Debug)]
pub struct Service {
    pub name: &'static str,
    pub base: &'static str,
    pub key_env: Option<&'static str>,
    pub(super) thinking: Thinking,
    /// With reasoning on, the output limit must be at least this.
    pub least_limit_for_thinking: u64,
    /// Parts of a request that it is known to refuse, so that no request is spent on finding out.
    pub(super) refuses: &'static [&'static str],
    /// Merged into every request.
    pub(super) own_fields: Option<fn() -> Value>,
    /// What its list of models wants in place of a bearer token, given the key.
    pub(super) listing_headers: Option<KeyHeaders>,
    /// What a model of this name may be asked for free.
    pub(super) free_quota: fn(&str) -> Option<Quota>,
    /// They are tried on the errors of every endpoint, since a gateway passes on those of the service behind it.
    pub(super) errors: &'static [ErrorRule],
}

/// What most services do.
const USUAL: Service = Service {
    name: "",
    base: "",
    key_env: None,
    thinking: by_effort,
    least_limit_for_thinking: 0,
    refuses: &[],
    own_fields: None,
    listing_headers: None,
    free_quota: |_| None,
    errors: &[],
};

/// A field that tells a model whether to reason.
pub(super) struct Switch {
    /// Its name among the parts of a request that may be refused.
    pub part: &'static str,
    pub field: &'static str,
    pub value: Value,
}

impl Switch {
    pub fn new(field: &'static str, value: impl Into<Value>) -> Self {
        Self { part: field, field, value: value.into() }
    }
}

pub(super) fn by_effort(is_on: bool, _: Option<u64>) -> Vec<Switch> {
    vec![Switch::new("reasoning_effort", if is_on { "medium" } else { "none" })]
}

pub(super) fn by_template(is_on: bool, _: Option<u64>) -> Vec<Switch> {
    vec![Switch::new("chat_template_kwargs", serde_json::json!({ "enable_thinking": is_on }))]
}

/// What a free tier is known to allow.
#[derive(Clone, Copy)]
pub struct Quota {
    pub per_minute: f64,
    pub per_day: usize,
    pub note: &'static str,
}

/// What an error with one of these statuses and these words means.
#[derive(Debug)]
pub(super) struct ErrorRule {
    pub statuses: &'static [u16],
    /// A regular expression, in any case.
    pub words: &'static str,
    pub means: FaultKind,
    /// The user's next step.
    pub advice: Option<&'static str>,
}

impl ErrorRule {
    const fn new(statuses: &'static [u16], words: &'static str, means: FaultKind) -> Self {
        Self { statuses, words, means, advice: None }
    }

    const fn advising(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }
}

impl Service {
    pub fn is_ollama(&self) -> bool {
        self.name == ollama::OLLAMA.name
    }
}

pub fn named(name: &str) -> Option<&'static Service> {
    ALL.iter().copied().find(|service| service.name.eq_ignore_ascii_case(name))
}

pub fn at_host(host: &str) -> Option<&'static Service> {
    ALL.iter()
        .copied()
        .find(|service| service.base.strip_prefix("https://").and_then(|it| it.split('/').next()) == Some(host))
}
