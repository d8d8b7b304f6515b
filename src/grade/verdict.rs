//! From the findings of the checks to a row.

use super::finding::Finding;
use crate::answer::subject::Version;
use crate::suite::case::Case;
use crate::suite::results::{Evidence, Outcome, Row};
use crate::suite::spec::Check;

pub struct Verdict {
    pub row: Row,
    pub findings: Vec<Finding>,
    /// The case's code as the answer leaves it.
    pub version: Version,
}

/// Sets the row's outcome, evidence, doubt and reason.
pub fn decide(case: &Case, findings: &[Finding], is_empty: bool, row: &mut Row) {
    let untested = findings.iter().find(|it| it.check == Check::Tests && it.holds.is_none() && case.needs(it.check));
    let fallback = untested.filter(|_| case.has(Check::Fix));
    let is_needed = |finding: &&Finding| match finding.check {
        Check::Fix | Check::Tests if fallback.is_some() => finding.check == Check::Fix,
        check => case.needs(check),
    };
    // The strongest check speaks first.
    let mut needed: Vec<&Finding> = findings.iter().rev().filter(is_needed).collect();
    row.evidence = needed.first().map_or(Evidence::Rubric, |finding| finding.evidence);
    // But having no code, or code that does not compile, is the cause of every failed test.
    let is_tested = row.evidence == Evidence::Tested;
    needed
        .sort_by_key(|finding| !(finding.check == Check::Compiles && (is_tested || finding.reason == super::NO_CODE)));
    let failures = || needed.iter().filter(|finding| finding.holds == Some(false));
    let (outcome, cause) = if let Some(blocked) = needed.iter().find(|finding| finding.holds.is_none()) {
        (Outcome::Skipped, Some(blocked))
    } else if let Some(failure) = failures().find(|finding| !finding.is_doubtful).or_else(|| failures().next()) {
        (Outcome::Fail, Some(failure))
    } else {
        (Outcome::Pass, needed.iter().find(|finding| finding.is_doubtful))
    };
    row.outcome = outcome;
    row.doubtful = cause.is_some_and(|finding| finding.is_doubtful);
    row.why = cause.map(|finding| format!("{}.", finding.reason));
    if let Some(untested) = fallback.filter(|_| outcome != Outcome::Skipped) {
        let reason = cause.map_or("It does what the real fix did", |finding| &finding.reason);
        let obstacle = untested.reason[..1].to_lowercase() + &untested.reason[1..];
        (row.doubtful, row.why) = (true, Some(format!("{reason}, by comparison alone: {obstacle}.")));
    }
    if is_empty && outcome != Outcome::Skipped {
        (row.outcome, row.doubtful, row.why) = (Outcome::Fail, false, Some("The answer is empty.".to_owned()));
    }
}
