//! Anthropic, through its OpenAI API. The fields are those of anthropics/anthropic-sdk-python.

use serde_json::json;

use super::{ErrorRule, FaultKind, Service, Switch, USUAL};
use crate::endpoint::quota::Reset;

/// The budget for reasoning must be at least this, and less than the output limit.
const LEAST_BUDGET: u64 = 1024;
const USUAL_BUDGET: u64 = 4096;

pub const ANTHROPIC: Service = Service {
    name: "anthropic",
    base: "https://api.anthropic.com/v1",
    key_env: Some("ANTHROPIC_API_KEY"),
    thinking,
    least_limit_for_thinking: LEAST_BUDGET + 1,
    // The list is a part of its native API.
    listing_headers: Some(|key| vec![("x-api-key", key.into()), ("anthropic-version", "2023-06-01".into())]),
    errors: &[
        // Reported: anthropics/claude-code#38038.
        ErrorRule::new(&[400, 429], "reached your specified .{0,12}usage limits", FaultKind::QuotaSpent(Reset::Stated)),
        ErrorRule::new(&[529], "", FaultKind::Overloaded),
    ],
    ..USUAL
};

fn thinking(is_on: bool, max_tokens: Option<u64>) -> Vec<Switch> {
    if !is_on {
        return vec![Switch::new("thinking", json!({ "type": "disabled" }))];
    }
    let budget = max_tokens.map_or(USUAL_BUDGET, |limit| (limit / 2).max(LEAST_BUDGET));
    vec![
        Switch::new("thinking", json!({ "type": "enabled", "budget_tokens": budget })),
        // For a model that chooses its own budget.
        Switch { part: "adaptive_thinking", field: "thinking", value: json!({ "type": "adaptive" }) },
    ]
}
