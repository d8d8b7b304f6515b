//! Hugging Face's router.

use super::{Service, USUAL};

pub const HUGGING_FACE: Service =
    Service { name: "huggingface", base: "https://router.huggingface.co/v1", key_env: Some("HF_TOKEN"), ..USUAL };
