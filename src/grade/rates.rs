//! Estimates whether an answer is right from hints, by how often each was seen in answers whose labels are known.
//!
//! This is naive Bayes over `rates.tsv`, which `scripts/rates.py` counts. `docs/measurements.md` has the method.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error;

use super::signal::Signal;

/// For each signal, the logarithm of how much more often right answers have it than wrong ones.
static WEIGHTS: LazyLock<HashMap<Signal, f64>> = LazyLock::new(|| {
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(&include_bytes!("rates.tsv")[..]);
    let rows: Vec<(String, f64, f64)> = table.deserialize().collect::<Result<_, _>>().expect("a table of counts");
    let ((_, all_right, all_wrong), rows) = rows.split_first().expect("a row of totals");
    // One more of each, so that a signal that was seldom seen says little.
    let rate = |count: f64, all: f64| (count + 1.0) / (all + 2.0);
    let weight = |(name, right, wrong): &(String, f64, f64)| {
        let signal: Result<Signal, Error> = Signal::deserialize(name.as_str().into_deserializer());
        (signal.expect("a signal's name"), (rate(*right, *all_right) / rate(*wrong, *all_wrong)).ln())
    };
    rows.iter().map(weight).collect()
});

/// A weight above 0 is evidence that the answer is right.
/// A sum of weights takes right and wrong answers as equally common.
pub fn weight(signal: Signal) -> f64 {
    WEIGHTS.get(&signal).copied().unwrap_or_default()
}
