//! The body of a request, without the optional parts that the endpoint has refused.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Model;
use super::services::{self, Switch};
use crate::suite::results::answers::Sampling;

const AS_JSON: &str =
    "Reply with one JSON object that has two strings: \"explanation\", and \"code\" for all of the code.";

/// What a request can do without, each with the other words by which a complaint names it.
const OPTIONAL: &[(&str, &[&str])] = &[
    ("stream_options", &["include_usage"]),
    ("stream", &["streaming"]),
    ("max_tokens", &[]),
    ("max_completion_tokens", &["max_tokens"]),
    ("temperature", &[]),
    ("seed", &[]),
    ("random_seed", &[]),
    ("json_schema", &["response_format", "schema", "structured"]),
    ("response_format", &["json_object"]),
    ("format", &["schema", "structured"]),
    ("think", &["thinking"]),
    ("thinking", &[]),
    ("adaptive_thinking", &["thinking"]),
    ("reasoning", &[]),
    ("reasoning_effort", &["reasoning", "thinking"]),
    ("chat_template_kwargs", &["enable_thinking"]),
    ("system", &["developer"]),
    ("top_p", &[]),
    ("parallel_tool_calls", &[]),
    ("store", &[]),
    ("reasoning_content", &[]),
    ("reasoning_details", &[]),
];

/// What an agent may send of its own accord, and can do without.
const AGENTS_FIELDS: [&str; 7] =
    ["temperature", "top_p", "seed", "reasoning_effort", "parallel_tool_calls", "store", "stream_options"];
const AGENTS_MESSAGE_FIELDS: [&str; 2] = ["reasoning_content", "reasoning_details"];
const LIMIT_FIELDS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// What goes ahead of each prompt under these settings. It may be empty.
pub fn system_prompt(settings: &Sampling) -> String {
    let own = settings.get("system").and_then(Value::as_str);
    own.into_iter().chain(settings.contains_key("structured").then_some(AS_JSON)).collect::<Vec<_>>().join("\n\n")
}

/// The output limit that an agent's request has.
pub fn own_limit(body: &Value) -> Option<u64> {
    LIMIT_FIELDS.iter().find_map(|field| body[field].as_u64())
}

/// The optional parts that an endpoint has refused.
pub type Refused = BTreeSet<&'static str>;

pub struct Request<'a> {
    pub body: Value,
    /// The settings as they go out.
    pub sent: Sampling,
    refused: &'a Refused,
    /// The optional parts that it has.
    offered: Vec<&'static str>,
}

impl<'a> Request<'a> {
    /// `context` is Ollama's `num_ctx`.
    pub fn new(model: &Model, prompt: &str, refused: &'a Refused, context: u64) -> Self {
        let body = json!({ "model": model.name });
        let mut request = Self { body, sent: model.settings.clone(), refused, offered: Vec::new() };
        request.add_messages(prompt);
        if model.address.is_ollama() {
            request.add_ollama_fields(context);
        } else {
            request.add_openai_fields();
        }
        request.finish(model, model.address.service().map(|service| service.thinking));
        request
    }

    /// An agent's own request, with `limit` for its output limit and the user's settings laid over it.
    pub fn relayed(model: &Model, body: Value, limit: Option<u64>, refused: &'a Refused) -> Self {
        let mut request = Self { body, sent: model.settings.clone(), refused, offered: Vec::new() };
        let is_the_newer_name = request.body[LIMIT_FIELDS[0]].is_null() && !model.address.is_ollama();
        LIMIT_FIELDS.iter().for_each(|field| _ = take_field(&mut request.body, field));
        if let Some(limit) = limit.filter(|_| !model.settings.contains_key("max_tokens")) {
            let first = usize::from(is_the_newer_name);
            let _ = [first, 1 - first].iter().any(|at| request.offer(LIMIT_FIELDS[*at], limit.into()));
        }
        for field in AGENTS_FIELDS {
            take_field(&mut request.body, field).into_iter().for_each(|value| _ = request.offer(field, value));
        }
        for field in AGENTS_MESSAGE_FIELDS {
            let is_sent = request.body["messages"].as_array().into_iter().flatten().any(|it| it.get(field).is_some());
            if is_sent && !request.may_have(field) {
                request.body["messages"].as_array_mut().into_iter().flatten().for_each(|it| _ = take_field(it, field));
            }
        }
        request.add_sampling();
        if request.body["stream"] == true && request.body["stream_options"].is_null() {
            request.offer("stream_options", json!({ "include_usage": true }));
        }
        // Ollama is asked through its OpenAI API here.
        let switch = model.address.service().map(|it| if it.is_ollama() { services::by_effort } else { it.thinking });
        request.finish(model, switch);
        request
    }

    /// The optional part that a complaint names first.
    pub fn blamed(&self, complaint: &str) -> Option<&'static str> {
        let gist = serde_json::from_str(complaint).map_or(complaint.to_owned(), |value| gist(&value));
        let mut words = gist.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        words.find_map(|word| {
            let word = word.to_lowercase();
            let is_named = |(part, others): &&(&str, &[&str])| *part == word || others.contains(&word.as_str());
            OPTIONAL.iter().filter(is_named).map(|(part, _)| *part).find(|part| self.offered.contains(part))
        })
    }

    fn may_have(&mut self, part: &'static str) -> bool {
        let is_allowed = !self.refused.contains(part);
        self.offered.extend(is_allowed.then_some(part));
        is_allowed
    }

    fn offer(&mut self, field: &'static str, value: Value) -> bool {
        let is_allowed = self.may_have(field);
        if is_allowed {
            self.body[field] = value;
        }
        is_allowed
    }

    fn offer_first(&mut self, switches: Vec<Switch>) -> bool {
        let taken = switches.into_iter().find(|switch| self.may_have(switch.part));
        taken.map(|switch| self.body[switch.field] = switch.value).is_some()
    }

    fn is_structured(&self) -> bool {
        self.sent.contains_key("structured")
    }

    fn add_messages(&mut self, prompt: &str) {
        let system = system_prompt(&self.sent);
        let message = |role: &str, content: &str| json!({ "role": role, "content": content });
        self.body["messages"] = if system.is_empty() {
            json!([message("user", prompt)])
        } else if self.may_have("system") {
            json!([message("system", &system), message("user", prompt)])
        } else {
            self.sent.insert("system_role".into(), "user".into());
            json!([message("user", &format!("{system}\n\n{prompt}"))])
        };
    }

    fn add_ollama_fields(&mut self, context: u64) {
        self.sent.insert("num_ctx".into(), context.into());
        let names =
            [("num_ctx", "num_ctx"), ("temperature", "temperature"), ("seed", "seed"), ("max_tokens", "num_predict")];
        for (setting, option) in names {
            if let Some(value) = self.sent.get(setting) {
                self.body["options"][option] = value.clone();
            }
        }
        // Left to itself, Ollama drops the start of a long prompt and says nothing.
        (self.body["truncate"], self.body["shift"]) = (false.into(), false.into());
        if self.is_structured() && !self.offer("format", schema()) {
            self.sent.insert("structured".into(), "prompt".into());
        }
    }

    fn add_openai_fields(&mut self) {
        self.add_sampling();
        if self.offer("stream", true.into()) {
            self.offer("stream_options", json!({ "include_usage": true }));
        }
        if self.is_structured() && self.may_have("json_schema") {
            let named = json!({ "name": "answer", "strict": true, "schema": schema() });
            self.body["response_format"] = json!({ "type": "json_schema", "json_schema": named });
        } else if self.is_structured() {
            let is_taken = self.offer("response_format", json!({ "type": "json_object" }));
            self.sent.insert("structured".into(), if is_taken { "json_object" } else { "prompt" }.into());
        }
    }

    fn add_sampling(&mut self) {
        for names in [&["temperature"][..], &["max_tokens", "max_completion_tokens"], &["seed", "random_seed"]] {
            if let Some(value) = self.sent.remove(names[0])
                && let Some(name) = names.iter().find(|name| self.offer(name, value.clone()))
            {
                self.sent.insert((*name).to_owned(), value);
            }
        }
    }

    /// `thinking` is the service's, if that is known.
    fn finish(&mut self, model: &Model, thinking: Option<services::Thinking>) {
        if let Some(is_on) = self.sent.get("thinking").and_then(Value::as_bool) {
            // An unknown server gets the two commonest switches; most ignore a field that they do not know.
            let ways = thinking.map_or(vec![services::by_effort, services::by_template], |way| vec![way]);
            let limit = own_limit(&self.body);
            if ways.into_iter().filter(|way| self.offer_first(way(is_on, limit))).count() == 0 {
                self.sent.remove("thinking");
            }
        }
        if let Some(own_fields) = model.address.service().and_then(|service| service.own_fields) {
            merge(&mut self.body, &own_fields());
        }
        if let Some(extra) = model.settings.get("extra_body") {
            merge(&mut self.body, extra);
            // These are never dropped: one may be what keeps the code from a provider that trains on it.
            self.offered.retain(|part| extra.get(part).is_none());
        }
    }
}

/// The words of a complaint, with the field that it points at first, and without its echo of the request.
fn gist(complaint: &Value) -> String {
    match complaint {
        Value::Array(items) => items.iter().map(gist).collect(),
        Value::Object(fields) => {
            let others = fields
                .iter()
                .filter(|(name, _)| *name != "input")
                .map(|(name, value)| format!("{name} {}", gist(value)));
            [&complaint["param"], &complaint["loc"]].into_iter().map(gist).chain(others).collect()
        }
        other => format!("{} ", other.as_str().unwrap_or_default()),
    }
}

fn schema() -> Value {
    json!({
        "type": "object",
        "properties": { "explanation": { "type": "string" }, "code": { "type": "string" } },
        "required": ["explanation", "code"],
        "additionalProperties": false,
    })
}

fn take_field(object: &mut Value, field: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(field)
}

fn merge(into: &mut Value, extra: &Value) {
    match extra.as_object() {
        Some(fields) if into.is_object() => fields.iter().for_each(|(name, value)| merge(&mut into[name], value)),
        _ => *into = extra.clone(),
    }
}
