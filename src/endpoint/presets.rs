//! The services that `--endpoint` knows by name.

use self::Switch::{DisableReasoning, Effort, ReasoningObject, Template, Think, ThinkingObject};

#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    pub base: &'static str,
    pub key_env: Option<&'static str>,
    pub(super) thinking: Switch,
    /// Fields that the service is known to refuse, so that no request is spent on finding out.
    pub(super) refuses: &'static [&'static str],
}

/// How a service is told to think or not.
#[derive(Clone, Copy, Debug)]
pub(super) enum Switch {
    Think,
    Effort,
    Template,
    ReasoningObject,
    ThinkingObject,
    DisableReasoning,
}

const fn preset(name: &'static str, base: &'static str, key_env: &'static str, thinking: Switch) -> Preset {
    Preset { name, base, key_env: Some(key_env), thinking, refuses: &[] }
}

pub const OLLAMA: &str = "ollama";
pub const OPENROUTER: &str = "openrouter";

pub static PRESETS: [Preset; 13] = [
    Preset { key_env: None, ..preset(OLLAMA, "http://127.0.0.1:11434", "", Think) },
    preset("llamacpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY", Template),
    preset("lmstudio", "http://localhost:1234/v1", "LM_API_TOKEN", Effort),
    preset("vllm", "http://localhost:8000/v1", "VLLM_API_KEY", Template),
    preset(OPENROUTER, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", ReasoningObject),
    preset("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", Effort),
    preset("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", Effort),
    preset("cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", DisableReasoning),
    Preset {
        refuses: &["stream_options", "seed"],
        ..preset("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", Effort)
    },
    Preset {
        refuses: &["json_schema"],
        ..preset("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", ThinkingObject)
    },
    Preset { refuses: &["max_tokens"], ..preset("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", Effort) },
    preset("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", ThinkingObject),
    preset("huggingface", "https://router.huggingface.co/v1", "HF_TOKEN", Effort),
];

pub fn named(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
}

pub fn at_host(host: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.base.strip_prefix("https://").and_then(|it| it.split('/').next()) == Some(host))
}
