//! How many verdicts are sure, and how they were reached.

use serde::Serialize;

use super::figures::listed;
use crate::suite::results::{Evidence, Outcome, Row};

/// A counted verdict, with how far it can be trusted. A truncated answer is a failure.
#[derive(Clone, Copy, PartialEq)]
pub enum VerdictClass {
    SurePass,
    DoubtfulPass,
    DoubtfulFailure,
    SureFailure,
}

impl VerdictClass {
    pub const ALL: [Self; 4] = [Self::SurePass, Self::DoubtfulPass, Self::DoubtfulFailure, Self::SureFailure];

    pub fn of(row: &Row) -> Option<Self> {
        row.outcome.counts().then_some(match (row.outcome, row.doubtful) {
            (Outcome::Pass, false) => Self::SurePass,
            (Outcome::Pass, true) => Self::DoubtfulPass,
            (_, true) => Self::DoubtfulFailure,
            (_, false) => Self::SureFailure,
        })
    }

    pub const fn title(self) -> &'static str {
        match self {
            Self::SurePass => "sure pass",
            Self::DoubtfulPass => "pass?",
            Self::DoubtfulFailure => "fail?",
            Self::SureFailure => "sure fail",
        }
    }
}

/// Each counted row is in one of the first four, and in one of the last four.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub sure_passes: usize,
    pub doubtful_passes: usize,
    pub doubtful_failures: usize,
    pub sure_failures: usize,
    pub tested: usize,
    /// By comparison with the real fix, or by simulation.
    pub estimated: usize,
    /// By the answer's words, and at most whether its code compiles.
    pub rubric: usize,
    pub overruled: usize,
}

impl Tally {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut tally = Self::default();
        for row in rows {
            let Some(class) = VerdictClass::of(row) else { continue };
            *match class {
                VerdictClass::SurePass => &mut tally.sure_passes,
                VerdictClass::DoubtfulPass => &mut tally.doubtful_passes,
                VerdictClass::DoubtfulFailure => &mut tally.doubtful_failures,
                VerdictClass::SureFailure => &mut tally.sure_failures,
            } += 1;
            *match row.evidence {
                Evidence::Tested => &mut tally.tested,
                Evidence::Matched | Evidence::Simulated => &mut tally.estimated,
                Evidence::Rubric => &mut tally.rubric,
                Evidence::Overruled => &mut tally.overruled,
            } += 1;
        }
        tally
    }

    pub fn doubtful(&self) -> usize {
        self.doubtful_passes + self.doubtful_failures
    }

    /// "3 sure passes, 1 pass?, 2 sure fails".
    pub fn verdicts(&self) -> Option<String> {
        listed(&[
            (self.sure_passes, VerdictClass::SurePass.title(), "es"),
            (self.doubtful_passes, VerdictClass::DoubtfulPass.title(), ""),
            (self.doubtful_failures, VerdictClass::DoubtfulFailure.title(), ""),
            (self.sure_failures, VerdictClass::SureFailure.title(), "s"),
        ])
    }

    /// "4 tested, 2 estimated".
    pub fn evidence(&self) -> Option<String> {
        listed(&[
            (self.tested, "tested", ""),
            (self.estimated, "estimated", ""),
            (self.rubric, "by rubric", ""),
            (self.overruled, "overruled", ""),
        ])
    }

    /// Both, on one line.
    pub fn in_words(&self) -> Option<String> {
        Some(format!("{}; {}", self.verdicts()?, self.evidence()?))
    }
}
