//! The tool calls of a reply, put together from the pieces of a stream.

use serde_json::Value;

#[derive(Clone, Default)]
pub struct ToolCall {
    index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// What the server attached and wants back, such as Gemini's signature.
    pub extra_content: Option<Value>,
}

#[derive(Clone, Default)]
pub struct ToolCalls {
    pub calls: Vec<ToolCall>,
    /// The same signatures as OpenRouter sends them, beside the calls.
    pub encrypted_reasoning: Vec<Value>,
}

impl ToolCalls {
    pub fn count(&self) -> usize {
        self.calls.len()
    }

    /// `message` is a whole one, or a piece of a stream. Only the first piece of a call is sure to have its name.
    pub fn take(&mut self, message: &Value) {
        let details = message["reasoning_details"].as_array().into_iter().flatten();
        self.encrypted_reasoning.extend(details.filter(|detail| detail["type"] == "reasoning.encrypted").cloned());
        for (place, piece) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let (index, id, name) = (piece["index"].as_u64(), text(&piece["id"]), text(&piece["function"]["name"]));
            let is_the_same = |call: &ToolCall| {
                call.index == index
                    && (name.is_empty() || call.id == id && (place == 0 && index.is_some() || !id.is_empty()))
            };
            let known = self.calls.iter().rposition(is_the_same);
            if known.is_none() && !name.is_empty() {
                self.calls.push(ToolCall { index, id, name, ..ToolCall::default() });
            }
            let at = known.unwrap_or(self.calls.len().saturating_sub(1));
            if let Some(call) = self.calls.get_mut(at) {
                call.arguments += &text(&piece["function"]["arguments"]);
                call.extra_content = piece.get("extra_content").cloned().or(call.extra_content.take());
            }
        }
    }
}
