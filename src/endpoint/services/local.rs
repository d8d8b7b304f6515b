//! The other servers that run on the user's own machine.

use super::{ErrorRule, FaultKind, Service, USUAL, by_template};

pub const LLAMA_CPP: Service = Service {
    name: "llamacpp",
    base: "http://127.0.0.1:8080/v1",
    key_env: Some("LLAMA_API_KEY"),
    thinking: by_template,
    ..USUAL
};

pub const LM_STUDIO: Service = Service {
    name: "lmstudio",
    base: "http://localhost:1234/v1",
    key_env: Some("LM_API_TOKEN"),
    // Reported: lmstudio-ai/lmstudio-bug-tracker#618.
    errors: &[ErrorRule::new(&[200], "unexpected endpoint", FaultKind::BadPath)],
    ..USUAL
};

pub const VLLM: Service = Service {
    name: "vllm",
    base: "http://localhost:8000/v1",
    key_env: Some("VLLM_API_KEY"),
    thinking: by_template,
    ..USUAL
};
