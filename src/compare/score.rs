//! Summarises a run's rows as a [`Score`]: the pass rate with its interval, the doubts, the noise, and time and cost.
//!
//! The pass rate is the mean of the cases' own rates, so a case with more attempts does not weigh more. Errors and
//! skipped cases are counted separately and do not lower it, since they say nothing about the model.

use super::statistics::wilson;
use super::{Tally, VerdictClass};
use crate::suite::results::{Evidence, Indent, Outcome, Row, Usage, fraction};

#[derive(Default)]
pub struct Score {
    /// Rows.
    pub passed: usize,
    pub counted: usize,
    /// Cases with a verdict, and those of them that no test judged.
    pub cases: usize,
    pub untested_cases: usize,
    /// Some verdict rests on a comparison with the real fix.
    pub has_compared_fixes: bool,
    /// The mean of the cases' pass rates.
    pub share: Option<f64>,
    /// Its 95% interval. Repeats of a case do not narrow it.
    pub interval: Option<(f64, f64)>,
    pub tally: Tally,
    /// Of each of `VerdictClass::ALL`. Every case weighs the same, as in `share`.
    pub class_shares: [f64; 4],
    pub truncated: usize,
    pub errors: usize,
    pub skipped: usize,
    /// Found, and asked for.
    pub concepts: (usize, usize),
    /// Single tests, passed and in all; then the same for the answers that were put to them.
    pub tests: (usize, usize),
    pub tasks: (usize, usize),
    /// Recalled lines: matched, and expected.
    pub lines: (usize, usize),
    pub hallucinated: usize,
    pub bonus: usize,
    /// One for each answer that recalled some line.
    pub indents: Vec<Indent>,
    pub falsely_done: usize,
    pub corrections: usize,
    pub median_tool_calls: Option<f64>,
    pub noisy: usize,
    pub bad_claims: usize,
    pub not_compiling: usize,
    pub without_code: usize,
    pub stray_lines: usize,
    pub median_latency_s: Option<f64>,
    pub median_tokens_per_s: Option<f64>,
    pub total_s: Option<f64>,
    pub total_cost: Option<f64>,
}

/// The passes among a case's counted attempts, and the number of those.
pub fn passes(rows: &[Row]) -> (usize, usize) {
    let count = |test: fn(Outcome) -> bool| rows.iter().filter(|row| test(row.outcome)).count();
    (count(|outcome| outcome == Outcome::Pass), count(Outcome::counts))
}

pub fn pass_rate(rows: &[Row]) -> Option<f64> {
    let (passed, counted) = passes(rows);
    (counted > 0).then(|| passed as f64 / counted as f64)
}

impl Score {
    /// From the rows of each case.
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a [Row]>) -> Self {
        let cases: Vec<&[Row]> = cases.into_iter().collect();
        let all = || cases.iter().copied().flatten();
        let counted = || all().filter(|row| row.outcome.counts());
        let with = |outcome| all().filter(|row| row.outcome == outcome).count();
        let count = |test: fn(&Row) -> bool| counted().filter(|row| test(row)).count();
        let sum = |field: fn(&Row) -> Option<usize>| counted().filter_map(field).sum();
        let each = |part: fn(Usage) -> Option<f64>| counted().filter_map(|row| part(row.usage)).collect::<Vec<_>>();
        // A sum with a part missing would pass for a low one.
        let total = |part| Some(each(part)).filter(|parts| !parts.is_empty() && parts.len() == counted().count());
        let fractions = |field: fn(&Row) -> Option<&str>| {
            let parts = counted().filter_map(|row| fraction(field(row)?));
            parts.fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1))
        };
        let rates: Vec<f64> = cases.iter().copied().filter_map(pass_rate).collect();
        let share = (!rates.is_empty()).then(|| rates.iter().sum::<f64>() / rates.len() as f64);
        let share_of = |class| {
            let rate = |rows: &&[Row]| {
                let own = rows.iter().filter(|row| VerdictClass::of(row) == Some(class)).count();
                own as f64 / passes(rows).1.max(1) as f64
            };
            cases.iter().map(rate).sum::<f64>() / rates.len().max(1) as f64
        };
        Self {
            passed: with(Outcome::Pass),
            counted: counted().count(),
            cases: rates.len(),
            untested_cases: cases.iter().filter(|rows| rows.iter().any(is_untested)).count(),
            has_compared_fixes: all().any(|row| is_untested(row) && row.fix.is_some()),
            share,
            interval: share.map(|share| wilson(share, rates.len())),
            tally: Tally::of(all()),
            class_shares: VerdictClass::ALL.map(share_of),
            truncated: with(Outcome::Truncated),
            errors: with(Outcome::Error),
            skipped: with(Outcome::Skipped),
            concepts: fractions(Row::required_concepts),
            tests: fractions(|row| row.tests.as_deref()),
            tasks: (
                count(|row| row.failed_tests.as_ref().is_some_and(Vec::is_empty)),
                count(|row| row.tests.is_some()),
            ),
            lines: (sum(|row| row.matched), sum(|row| row.expected)),
            hallucinated: sum(|row| row.hallucinated),
            bonus: sum(|row| row.bonus),
            indents: counted().filter_map(|row| row.indent).collect(),
            falsely_done: count(|row| row.false_done == Some(true)),
            corrections: sum(|row| row.corrections),
            median_tool_calls: median(each(|usage| usage.tool_calls.map(|count| count as f64))),
            noisy: count(Row::is_noisy),
            bad_claims: counted().filter_map(|row| row.bad_claims.as_ref()).map(Vec::len).sum(),
            not_compiling: count(Row::does_not_compile),
            without_code: count(Row::has_no_code),
            stray_lines: sum(|row| row.stray_lines),
            median_latency_s: median(each(|usage| usage.latency_s)),
            median_tokens_per_s: median(each(|usage| usage.tokens_per_s)),
            total_s: total(|usage| usage.latency_s).map(|parts| parts.iter().sum()),
            total_cost: total(|usage| usage.cost).map(|parts| parts.iter().sum()),
        }
    }

    pub fn has_doubts(&self) -> bool {
        self.tally.doubtful() > 0
    }

    /// If every doubtful verdict were a failure, and if every one were a pass.
    pub fn share_if_doubts_flip(&self) -> (f64, f64) {
        let [sure, doubtful_passes, doubtful_failures, _] = self.class_shares;
        (sure, sure + doubtful_passes + doubtful_failures)
    }

    /// Failed answers are paid for too.
    pub fn per_pass(&self, total: Option<f64>) -> Option<f64> {
        Some(total? / self.passed as f64).filter(|_| self.passed > 0)
    }
}

fn is_untested(row: &Row) -> bool {
    // A home-made script's rows have no fingerprint, and say nothing of their evidence.
    row.outcome.counts() && row.fingerprint.is_some() && !matches!(row.evidence, Evidence::Tested | Evidence::Overruled)
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
