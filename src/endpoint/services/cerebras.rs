//! Cerebras. It has given up `disable_reasoning` for the usual switch (reported: pydantic/pydantic-ai#5897).

use super::{Service, USUAL};

pub const CEREBRAS: Service = Service {
    name: "cerebras",
    base: "https://api.cerebras.ai/v1",
    key_env: Some("CEREBRAS_API_KEY"),
    // In the earlier messages that an agent sends back. Reported: QwenLM/qwen-code#11045.
    refuses: &["reasoning_content"],
    ..USUAL
};
