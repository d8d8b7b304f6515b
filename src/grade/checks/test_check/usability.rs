//! What the real fix's own run says of a test: whether it can judge answers here.

use super::runner::TestRunner;
use crate::machine;
use crate::sandbox::Ending;

/// A shell's status for a program that is not there.
const NOT_FOUND: i32 = 127;

pub enum Usability {
    /// With what weakens it.
    Sound(Vec<String>),
    CannotRun(String),
    Broken(String),
    PassesWithBug(String),
}

impl TestRunner<'_> {
    /// A test that joins another need not fail with the bug.
    pub fn usability(&self, must_reveal_the_bug: bool) -> Usability {
        let run = match self.run_fix() {
            Ok(run) => run,
            Err(obstacle) => return Usability::CannotRun(obstacle),
        };
        let failed: Vec<&str> = run.failures().map(String::as_str).collect();
        let passes_with_the_bug = || self.run_bug().and_then(|bug| self.fault(&bug)).is_ok_and(|fault| fault.is_none());
        if let Some(shortage) = (run.expected_count() == 0).then(|| machine::shortage_behind(&run.log)).flatten() {
            return Usability::CannotRun(format!("Its tests cannot run here: {shortage}"));
        }
        match run.ending {
            Ending::Status(NOT_FOUND) => Usability::CannotRun("A program that its tests need is not installed".into()),
            Ending::Timeout => Usability::Broken("The reference's own tests time out; raise `timeout`".into()),
            Ending::Limit(limit) => Usability::Broken(format!(
                "The reference's own tests go past the limit on {limit}; raise it in `[limits]`"
            )),
            _ if run.expected_count() == 0 => Usability::Broken("The reference passes none of its tests".into()),
            // By the exit status alone, an answer that exits early would pass.
            _ if !run.has_report() && (run.has_junit || self.test.spec.checks.is_some()) => {
                Usability::Broken("No result of a single test can be read from the reference's run".into())
            }
            _ if must_reveal_the_bug && passes_with_the_bug() => {
                let how = if run.has_report() {
                    "each one that passes with the fix passes without it"
                } else {
                    "the command exits with 0 for both, and reports no single tests"
                };
                Usability::PassesWithBug(format!("Its tests do not tell the bug from the real fix here: {how}"))
            }
            _ => {
                let weak = "The tests print no TAP or JUnit XML, so the exit status is the one test. That is weaker: an answer that exits early with status 0 passes.";
                let left_out = format!("The reference fails these tests, so they do not count: {}.", failed.join(", "));
                let all = [(!run.has_report(), weak.to_owned()), (!failed.is_empty(), left_out)];
                Usability::Sound(all.into_iter().filter(|(is_due, _)| *is_due).map(|(_, warning)| warning).collect())
            }
        }
    }

    /// If the reference passes nothing, the line of its run that most likely says why.
    pub fn complaint(&self) -> Option<String> {
        self.run_fix().ok().filter(|run| run.expected_count() == 0)?.complaint.clone()
    }
}
