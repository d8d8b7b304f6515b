//! DeepSeek.

use serde_json::json;

use super::{Service, Switch, USUAL};

pub const DEEPSEEK: Service = Service {
    name: "deepseek",
    base: "https://api.deepseek.com",
    key_env: Some("DEEPSEEK_API_KEY"),
    thinking: |is_on, _| vec![Switch::new("thinking", json!({ "type": if is_on { "enabled" } else { "disabled" } }))],
    // Reported: NousResearch/hermes-agent#102849.
    refuses: &["json_schema"],
    ..USUAL
};
