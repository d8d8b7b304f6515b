//! Scores runs, and decides whether the difference between two of them is more than chance.
//!
//! A [`Comparison`] pairs two runs case by case and applies a sign-flip test to the changes in pass rate. A case is
//! left out, with the reason, if one side has no verdict on it or if the two sides were not judged alike, so that an
//! outage or an edited case does not look like a regression.
//!
//! `score` and `tally` summarise one run, and `ranking` orders several. `conclusion`, `summary` and `figures` put the
//! numbers into words, once for the terminal, Markdown and the HTML report.

mod conclusion;
pub mod figures;
mod ranking;
pub mod review_queue;
mod same_edit;
mod score;
mod statistics;
mod summary;
mod tally;

use std::collections::BTreeSet;

use serde::Serialize;

pub use self::ranking::{Entrant, Placed, Ranking, Role};
pub use self::score::{Score, pass_rate, passes};
pub use self::summary::Summary;
pub use self::tally::{Tally, VerdictClass};
use crate::suite::results::{CaseKind, Evidence, Outcome, Results, Row};

pub const SIGNIFICANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Better,
    Worse,
    Unclear,
}

/// One case's rows on both sides.
pub struct Pair<'a> {
    pub case: &'a str,
    pub old: &'a [Row],
    pub new: &'a [Row],
    /// In its pass rate.
    pub change: f64,
}

pub struct Comparison<'a> {
    pub kind: CaseKind,
    pub pairs: Vec<Pair<'a>>,
    /// Each with the reason.
    pub not_compared: Vec<(&'a str, String)>,
    pub p_value: f64,
    pub verdict: Verdict,
}

impl<'a> Comparison<'a> {
    /// `names` are those of the two sides.
    pub fn new(old: &'a Results, new: &'a Results, kind: CaseKind, names: [&str; 2]) -> Self {
        let cases: BTreeSet<&str> =
            old.by_case(kind).chain(new.by_case(kind)).map(|rows| rows[0].case.as_str()).collect();
        let (mut pairs, mut not_compared) = (Vec::new(), Vec::new());
        for case in cases {
            match Pair::new(case, old.rows_of(case), new.rows_of(case), names) {
                Ok(pair) => pairs.push(pair),
                Err(reason) => not_compared.push((case, reason)),
            }
        }
        let (p_value, verdict) = test(&pairs, |row, _| row.outcome == Outcome::Pass);
        Self { kind, pairs, not_compared, p_value, verdict }
    }

    pub fn has_cases(&self) -> bool {
        !self.pairs.is_empty() || !self.not_compared.is_empty()
    }

    pub fn has_changes(&self) -> bool {
        self.pairs.iter().any(|pair| pair.change != 0.0)
    }

    /// Of the old side and the new, over the compared cases.
    pub fn scores(&self) -> [Score; 2] {
        [Score::of(self.pairs.iter().map(|pair| pair.old)), Score::of(self.pairs.iter().map(|pair| pair.new))]
    }

    /// The cases whose attempts disagree on either side.
    pub fn unsteady(&self) -> Vec<&Pair<'a>> {
        self.pairs.iter().filter(|pair| pair.flips()).collect()
    }

    pub fn fixed(&self) -> Vec<&Pair<'a>> {
        self.pairs.iter().filter(|pair| pair.change > 0.0).collect()
    }

    pub fn regressed(&self) -> Vec<&Pair<'a>> {
        self.pairs.iter().filter(|pair| pair.change < 0.0).collect()
    }
}

/// `is_pass` is also told whether the row is of the new side.
fn test(pairs: &[Pair], is_pass: impl Fn(&Row, bool) -> bool) -> (f64, Verdict) {
    let change = |pair: &Pair, most_attempts: usize| {
        let rate = |rows: &[Row], is_new: bool| {
            let counted = || rows.iter().filter(|row| row.outcome.counts()).take(most_attempts);
            counted().filter(|row| is_pass(row, is_new)).count() as f64 / counted().count() as f64
        };
        rate(pair.new, true) - rate(pair.old, false)
    };
    let whole: Vec<f64> = pairs.iter().map(|pair| change(pair, usize::MAX)).collect();
    // With more attempts on one side, chance moves a rate more often one way than the other, which would look like a
    // winner. So the same number of attempts from each side must show it too.
    let even: Vec<f64> = pairs.iter().map(|pair| change(pair, passes(pair.old).1.min(passes(pair.new).1))).collect();
    let first = decide(&whole);
    let second = if even == whole { first } else { decide(&even) };
    (first.0.max(second.0), if first.1 == second.1 { first.1 } else { Verdict::Unclear })
}

fn decide(changes: &[f64]) -> (f64, Verdict) {
    let p_value = statistics::sign_flip_p(changes);
    let verdict = match changes.iter().sum::<f64>() {
        _ if p_value >= SIGNIFICANCE => Verdict::Unclear,
        sum if sum > 0.0 => Verdict::Better,
        _ => Verdict::Worse,
    };
    (p_value, verdict)
}

impl<'a> Pair<'a> {
    fn new(case: &'a str, old: &'a [Row], new: &'a [Row], names: [&str; 2]) -> Result<Self, String> {
        let rate = |rows: &[Row], name: &str| {
            pass_rate(rows).ok_or_else(|| match rows.first().map(|row| row.outcome) {
                None => format!("not in {name}"),
                Some(Outcome::Skipped) => format!("skipped in {name}"),
                Some(_) => format!("no answer to its present wording in {name}"),
            })
        };
        let (old_rate, new_rate) = (rate(old, names[0])?, rate(new, names[1])?);
        let fingerprints: BTreeSet<_> = old.iter().chain(new).filter_map(|row| row.fingerprint.as_ref()).collect();
        if fingerprints.len() > 1 {
            return Err("the case changed between the two".into());
        }
        let counted =
            || old.iter().chain(new).filter(|row| row.outcome.counts() && row.evidence != Evidence::Overruled);
        let is_of_one_case = old.iter().chain(new).all(|row| row.fingerprint.is_some());
        if is_of_one_case && counted().any(|row| row.tests.is_some()) && counted().any(|row| row.tests.is_none()) {
            return Err("its tests judged one side, and could not be run for the other".into());
        }
        let toolchains: BTreeSet<_> = counted().filter_map(|row| Some(row.toolchain.as_ref()?.1.as_str())).collect();
        if toolchains.len() > 1 && old_rate != new_rate {
            return Err(format!("graded with different toolchains: {}", Vec::from_iter(toolchains).join(" and ")));
        }
        Ok(Self { case, old, new, change: new_rate - old_rate })
    }

    pub fn is_doubtful(&self) -> bool {
        self.old.iter().chain(self.new).any(|row| row.doubtful)
    }

    pub fn flips(&self) -> bool {
        [self.old, self.new].into_iter().map(passes).any(|(passed, counted)| passed > 0 && passed < counted)
    }

    /// Why the worse side fails.
    pub fn reason(&self) -> &str {
        let worse = if self.change < 0.0 { self.new } else { self.old };
        let failure = worse.iter().find(|row| row.outcome.counts() && row.outcome != Outcome::Pass);
        failure.and_then(|row| row.why.as_deref()).unwrap_or_default()
    }
}

/// The settings in which two runs differ, as "name: old → new".
pub fn differing_settings(old: &Results, new: &Results) -> Vec<String> {
    let models = (old.model != new.model).then(|| format!("model: {} → {}", old.model, new.model));
    // A home-made script records none.
    let are_recorded = old.grader.is_some() && new.grader.is_some();
    let shown =
        |results: &Results, name: &str| results.settings.get(name).map_or("not set".into(), ToString::to_string);
    let names: BTreeSet<&String> = old.settings.keys().chain(new.settings.keys()).filter(|_| are_recorded).collect();
    let differing = names.into_iter().filter(|name| old.settings.get(*name) != new.settings.get(*name));
    models
        .into_iter()
        .chain(differing.map(|name| format!("{name}: {} → {}", shown(old, name), shown(new, name))))
        .collect()
}

/// As "language: old → new".
pub fn differing_toolchains(old: &Results, new: &Results) -> Vec<String> {
    let differs = |(language, own): (&String, &String)| {
        new.toolchain.get(language).filter(|other| *other != own).map(|other| format!("{language}: {own} → {other}"))
    };
    old.toolchain.iter().filter_map(differs).collect()
}
