//! Groq.

use super::{ErrorRule, FaultKind, Service, USUAL};
use crate::endpoint::quota::Reset;

pub const GROQ: Service = Service {
    name: "groq",
    base: "https://api.groq.com/openai/v1",
    key_env: Some("GROQ_API_KEY"),
    errors: &[
        // Reported: zeeyado/koassistant.koplugin#106. The output limit counts before anything is written.
        ErrorRule::new(&[413], r"\(TPM\)|tokens per min", FaultKind::OverTokenLimit),
        // Reported: continuedev/continue#10920. The day slides, so the wait that it names is true.
        ErrorRule::new(&[429], r"^[^(]*\((TPD|RPD)\)", FaultKind::QuotaSpent(Reset::Sliding)),
    ],
    ..USUAL
};
