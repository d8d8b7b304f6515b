//! From the findings of the checks to a row.

use super::finding::Finding;
use super::subject::Version;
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
    // The strongest check speaks first.
    let mut needed: Vec<&Finding> = findings.iter().rev().filter(|finding| case.needs(finding.check)).collect();
    row.evidence = needed.first().map_or(Evidence::Rubric, |finding| finding.evidence);
    let has_no_code = |finding: &&Finding| finding.check == Check::Compiles && finding.reason == super::NO_CODE;
    needed.sort_by_key(|finding| !has_no_code(finding));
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
    if is_empty && outcome != Outcome::Skipped {
        (row.outcome, row.doubtful, row.why) = (Outcome::Fail, false, Some("The answer is empty.".to_owned()));
    }
}
