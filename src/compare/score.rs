//! A run's rows in figures: never a single number.

use super::statistics::wilson;
use crate::suite::results::{Outcome, Results, Row};

pub struct Score {
    /// Rows.
    pub passed: usize,
    pub counted: usize,
    /// The 95% interval of the pass rate. Repeats of a case do not narrow it.
    pub interval: Option<(f64, f64)>,
    pub doubtful_passes: usize,
    pub doubtful_failures: usize,
    pub bad_claims: usize,
    pub not_compiling: usize,
    pub stray_lines: usize,
    pub median_latency_s: Option<f64>,
}

/// The share of a case's counted attempts that pass.
pub fn pass_rate(rows: &[Row]) -> Option<f64> {
    let counted = rows.iter().filter(|row| row.outcome.counts()).count();
    (counted > 0).then(|| rows.iter().filter(|row| row.outcome == Outcome::Pass).count() as f64 / counted as f64)
}

impl Score {
    pub fn of(results: &Results) -> Self {
        let counted: Vec<&Row> = results.rows.iter().filter(|row| row.outcome.counts()).collect();
        let count = |test: fn(&Row) -> bool| counted.iter().filter(|row| test(row)).count();
        let rates: Vec<f64> = results.by_case().filter_map(pass_rate).collect();
        Self {
            passed: results.count(Outcome::Pass),
            counted: counted.len(),
            interval: (!rates.is_empty()).then(|| wilson(rates.iter().sum::<f64>() / rates.len() as f64, rates.len())),
            doubtful_passes: count(|row| row.doubtful && row.outcome == Outcome::Pass),
            doubtful_failures: count(|row| row.doubtful && row.outcome != Outcome::Pass),
            bad_claims: counted.iter().filter_map(|row| row.bad_claims.as_ref()).map(Vec::len).sum(),
            not_compiling: count(|row| row.compiles == Some(false)),
            stray_lines: counted.iter().filter_map(|row| row.stray_lines).sum(),
            median_latency_s: median(counted.iter().filter_map(|row| row.latency_s).collect()),
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
