//! What one check says about one answer.

use crate::suite::results::Evidence;
use crate::suite::spec::Check;

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: Check,
    /// None if the check cannot run here.
    pub holds: Option<bool>,
    pub is_doubtful: bool,
    /// Doubtful, but a second sign would settle it.
    pub is_nearly_sure: bool,
    pub evidence: Evidence,
    /// One sentence, without its full stop.
    pub reason: String,
    /// More lines, such as the compiler's messages.
    pub detail: Vec<String>,
}

pub fn usual_evidence(check: Check) -> Evidence {
    match check {
        Check::Tests => Evidence::Tested,
        Check::Fix | Check::Recall => Evidence::Matched,
        _ => Evidence::Rubric,
    }
}

impl Finding {
    fn new(check: Check, holds: Option<bool>, reason: &str) -> Self {
        let evidence = usual_evidence(check);
        Self {
            check,
            holds,
            is_doubtful: false,
            is_nearly_sure: false,
            evidence,
            reason: reason.to_owned(),
            detail: Vec::new(),
        }
    }

    pub fn holds(check: Check, reason: &str) -> Self {
        Self::new(check, Some(true), reason)
    }

    pub fn fails(check: Check, reason: &str) -> Self {
        Self::new(check, Some(false), reason)
    }

    pub fn cannot_run(check: Check, reason: &str) -> Self {
        Self::new(check, None, reason)
    }

    pub fn doubtful(self) -> Self {
        Self { is_doubtful: true, ..self }
    }

    pub fn nearly_sure(self) -> Self {
        Self { is_nearly_sure: true, ..self.doubtful() }
    }

    /// Doubtful, with the cause added to the reason.
    pub fn doubtful_as(self, cause: &str) -> Self {
        Self { reason: format!("{} ({cause})", self.reason), ..self.doubtful() }
    }
}
