//! OpenAI.

use super::{ErrorRule, FaultKind, Service, USUAL};

pub const OPENAI: Service = Service {
    name: "openai",
    base: "https://api.openai.com/v1",
    key_env: Some("OPENAI_API_KEY"),
    // Its reasoning models want `max_completion_tokens`. Reported: devnullvoid/dms-ai-assistant#12.
    refuses: &["max_tokens"],
    // Reported: vanna-ai/vanna-flask#11.
    errors: &[ErrorRule::new(&[429], "request too large", FaultKind::OverTokenLimit)],
    ..USUAL
};
