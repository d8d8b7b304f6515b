//! Mistral.

use super::{Service, Switch, USUAL};

pub const MISTRAL: Service = Service {
    name: "mistral",
    base: "https://api.mistral.ai/v1",
    key_env: Some("MISTRAL_API_KEY"),
    // It takes no level between the two. Reported: anomalyco/models.dev#1986.
    thinking: |is_on, _| vec![Switch::new("reasoning_effort", if is_on { "high" } else { "none" })],
    // mistralai/client-python, docs/models/chatcompletionrequest.md.
    refuses: &["stream_options", "seed"],
    ..USUAL
};
