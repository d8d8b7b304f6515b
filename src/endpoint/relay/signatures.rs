//! Gives a server back the signatures that it put on its tool calls.
//!
//! Gemini refuses a conversation whose calls lack their `thought_signature`, and most agents drop fields that they do
//! not know (reported: anomalyco/opencode#4832).

use serde_json::Value;

use crate::endpoint::tool_calls::{ToolCall, ToolCalls};

#[derive(Default)]
pub struct Signatures(Vec<ToolCalls>);

/// An agent makes up an id where the server gave none, and may write the arguments anew.
fn is_echo_of(sent: &Value, call: &ToolCall) -> bool {
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    let function = &sent["function"];
    let has_its_arguments = || function["arguments"].as_str().and_then(parsed) == parsed(&call.arguments);
    if call.id.is_empty() { function["name"] == *call.name && has_its_arguments() } else { sent["id"] == *call.id }
}

impl Signatures {
    pub fn remember(&mut self, reply: &ToolCalls) {
        if !reply.encrypted_reasoning.is_empty() || reply.calls.iter().any(|call| call.extra_content.is_some()) {
            self.0.push(reply.clone());
        }
    }

    pub fn restore(&self, request: &mut Value) {
        // In their order, since a server may use an id again.
        let mut unused = &self.0[..];
        for message in request.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
            let is_its_reply =
                |reply: &ToolCalls| reply.calls.first().is_some_and(|call| is_echo_of(&message["tool_calls"][0], call));
            let Some(at) = unused.iter().position(is_its_reply) else { continue };
            let reply = &unused[at];
            unused = &unused[at + 1..];
            if !reply.encrypted_reasoning.is_empty() && message["reasoning_details"].is_null() {
                message["reasoning_details"] = reply.encrypted_reasoning.clone().into();
            }
            for (sent, call) in message["tool_calls"].as_array_mut().into_iter().flatten().zip(&reply.calls) {
                if let Some(extra) = call.extra_content.clone().filter(|_| is_echo_of(sent, call)) {
                    sent["extra_content"] = extra;
                }
            }
        }
    }
}
