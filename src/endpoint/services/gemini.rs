//! Gemini, through its OpenAI API.
//!
//! It is reported to count reasoning only in `total_tokens`, and to be in "high demand" for minutes at a time. It also
//! wants the signature of each tool call back. Those are handled for every endpoint, in `reply_builder.rs`, `fault.rs` and
//! `relay/signatures.rs`.

use super::{ErrorRule, FaultKind, Service, USUAL};
use crate::endpoint::quota::Reset;

pub const GEMINI: Service = Service {
    name: "gemini",
    base: "https://generativelanguage.googleapis.com/v1beta/openai",
    key_env: Some("GEMINI_API_KEY"),
    errors: &[
        // Reported: continuedev/continue#9570.
        ErrorRule::new(&[429], r"limit: 0\b", FaultKind::QuotaSpent(Reset::Never))
            .advising("Your plan has no quota for this model. Choose another."),
        // The wait that it suggests beside a daily quota does not help (google-gemini/gemini-cli, googleQuotaErrors.ts).
        ErrorRule::new(&[429], "(?-i)PerDay", FaultKind::QuotaSpent(Reset::MidnightPacific))
            .advising("That is midnight, Pacific time."),
    ],
    ..USUAL
};
