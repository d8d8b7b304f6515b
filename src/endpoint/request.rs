//! The body of a request, and how it gives way to what an endpoint refuses.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Model;
use crate::suite::answers::Sampling;

/// Fields that a request can do without, each with the name to try in its place.
const OPTIONAL: [(&str, Option<&str>); 7] = [
    ("stream_options", None),
    ("max_completion_tokens", None),
    ("max_tokens", Some("max_completion_tokens")),
    ("temperature", None),
    ("random_seed", None),
    ("seed", Some("random_seed")),
    ("stream", None),
];

/// The fields that an endpoint has refused.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Refused(pub BTreeSet<&'static str>);

impl Refused {
    /// The settings that are left to send.
    pub fn apply(&self, wanted: &Sampling) -> Sampling {
        let mut sent = wanted.clone();
        for (field, stand_in) in OPTIONAL.iter().filter(|(field, _)| self.0.contains(field)) {
            let stand_in = stand_in.filter(|name| !self.0.contains(name));
            if let Some((value, name)) = sent.remove(*field).zip(stand_in) {
                sent.insert(name.to_owned(), value);
            }
        }
        sent
    }
}

/// The optional field of `body` that a complaint names first.
pub fn blamed_field(body: &Value, complaint: &str) -> Option<&'static str> {
    let mut words = complaint.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find_map(|word| {
        OPTIONAL
            .iter()
            .map(|(field, _)| *field)
            .find(|field| word.eq_ignore_ascii_case(field) && body.get(field).is_some())
    })
}

pub fn body(model: &Model, prompt: &str, refused: &Refused, context_size: u64) -> Value {
    let mut body = json!({ "model": model.name, "messages": [{ "role": "user", "content": prompt }] });
    let settings = refused.apply(&model.settings);
    if model.address.is_ollama() {
        body["options"] = json!({ "num_ctx": context_size });
        for (name, value) in settings {
            body["options"][if name == "max_tokens" { "num_predict" } else { &name }] = value;
        }
        // Left to itself, Ollama drops the start of a long prompt and says nothing.
        (body["truncate"], body["shift"]) = (false.into(), false.into());
        return body;
    }
    settings.into_iter().for_each(|(name, value)| body[name] = value);
    if !refused.0.contains("stream") {
        body["stream"] = true.into();
        if !refused.0.contains("stream_options") {
            body["stream_options"] = json!({ "include_usage": true });
        }
    }
    if model.address.host() == "openrouter.ai" {
        // Left to itself, OpenRouter drops the middle of a long prompt.
        body["plugins"] = json!([{ "id": "context-compression", "enabled": false }]);
    }
    body
}

/// A context with room for the longest prompt and its reply. Few sizes, since a new one reloads the model.
pub fn context_size(longest_prompt_bytes: usize, max_tokens: Option<u64>) -> u64 {
    let prompt_tokens = longest_prompt_bytes as u64 * 2 / 5;
    (prompt_tokens + max_tokens.unwrap_or(4096)).next_power_of_two().max(4096)
}
