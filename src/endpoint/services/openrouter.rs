//! OpenRouter. Its documents are in OpenRouterTeam/docs.

use serde_json::json;

use super::{ErrorRule, FaultKind, Quota, Service, Switch, USUAL};
use crate::endpoint::quota::Reset;

pub const OPENROUTER: Service = Service {
    name: "openrouter",
    base: "https://openrouter.ai/api/v1",
    key_env: Some("OPENROUTER_API_KEY"),
    thinking: |is_on, _| vec![Switch::new("reasoning", json!({ "effort": if is_on { "medium" } else { "none" } }))],
    // Left to itself, it drops the middle of a long prompt (guides/features/message-transforms.mdx).
    own_fields: Some(|| json!({ "plugins": [{ "id": "context-compression", "enabled": false }] })),
    // api_reference/limits.mdx.
    free_quota: |model| {
        model.ends_with(":free").then_some(Quota { per_minute: 20.0, per_day: 50, note: "1,000 once credits were bought" })
    },
    errors: &[
        // It reserves credit for each request under way (api_reference/errors-and-debugging.mdx).
        ErrorRule::new(&[402], "in[-_]flight", FaultKind::TooManyAtOnce),
        // Reported: can1357/oh-my-pi#9569. Without a limit, it reserves the model's largest output.
        ErrorRule::new(&[402], "fewer max_tokens", FaultKind::OutputUnaffordable),
        // Guardrails and moderation (api_reference/errors-and-debugging.mdx).
        ErrorRule::new(&[403], r#"(?s)"message".*(request blocked|moderation|flagged)"#, FaultKind::Filtered),
        // Reported: truefoundry/models#826.
        ErrorRule::new(&[404], "data policy", FaultKind::Forbidden).advising(
            "No provider of this model fits your privacy settings. Choose another model, or change them at https://openrouter.ai/settings/privacy if that provider may keep your code.",
        ),
        // Reported: dirge-code/dirge#719. The hour is from the maker's documents.
        ErrorRule::new(&[429], "free-models-per-day", FaultKind::QuotaSpent(Reset::StatedOrMidnightUtc)),
    ],
    ..USUAL
};
