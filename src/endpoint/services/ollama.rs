//! Ollama, through its native API. `endpoint/ollama.rs` has the requests that only it can be sent.

use super::{Service, Switch, USUAL};

pub const OLLAMA: Service = Service {
    name: "ollama",
    base: "http://127.0.0.1:11434",
    // gpt-oss ignores both values, and always reasons (Ollama's docs/capabilities/thinking.mdx).
    thinking: |is_on, _| vec![Switch::new("think", is_on)],
    ..USUAL
};
