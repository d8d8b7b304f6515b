//! The services that `--endpoint` knows by name.

#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    pub base: &'static str,
    pub key_env: Option<&'static str>,
    /// Fields that the service is known to refuse, so that no request is spent on finding out.
    pub refuses: &'static [&'static str],
}

const fn preset(name: &'static str, base: &'static str, key_env: &'static str) -> Preset {
    Preset { name, base, key_env: Some(key_env), refuses: &[] }
}

pub const OLLAMA: &str = "ollama";

pub static PRESETS: [Preset; 13] = [
    Preset { name: OLLAMA, base: "http://127.0.0.1:11434", key_env: None, refuses: &[] },
    preset("llamacpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY"),
    preset("lmstudio", "http://localhost:1234/v1", "LM_API_TOKEN"),
    preset("vllm", "http://localhost:8000/v1", "VLLM_API_KEY"),
    preset("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    preset("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    preset("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    preset("cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    Preset {
        refuses: &["stream_options", "seed"],
        ..preset("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY")
    },
    preset("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    preset("openai", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    preset("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    preset("huggingface", "https://router.huggingface.co/v1", "HF_TOKEN"),
];

pub fn named(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
}
