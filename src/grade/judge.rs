//! Turns the checks' signals into an outcome, and decides whether it is doubtful. No other module decides either.
//!
//! The table in `implication` says what each signal means for each check, and [`finding`] applies it to one check. A
//! result is sure only if some signal proves it and none casts doubt on the proof, as a guess at where the answer's
//! code belongs does. Without proof, the measured rates of the hints choose the likelier result, which is then
//! doubtful. [`decide`] combines the findings: an answer passes if every required check holds.

use super::rates::weight;
use super::signal::{Observation, Signal};
use crate::suite::cases::spec::{Check, Spec};
use crate::suite::results::{Evidence, Outcome, Row};

/// What follows for one check.
#[derive(Clone, Debug)]
pub struct Finding {
    pub check: Check,
    /// None if the check cannot run here.
    pub holds: Option<bool>,
    pub is_doubtful: bool,
    pub evidence: Evidence,
    /// One sentence, without its full stop.
    pub reason: String,
    pub detail: Vec<String>,
}

/// What a signal says of whether a check holds.
#[derive(Clone, Copy, PartialEq)]
enum Implication {
    CannotRun,
    Proves(bool),
    Suggests(bool),
    Hint,
    /// Makes that result doubtful.
    Doubts(bool),
}

fn implication(signal: Signal, check: Check) -> Option<Implication> {
    use {Check::*, Implication::*, Signal::*};
    Some(match (check, signal) {
        (Compiles | Fix | Tests, GuessedPlace | SeveralReadings | UnplacedCode | UnreadChange) => Doubts(false),
        (Compiles | Fix, ChangesOtherFiles) | (Tests, ChangeUndone | NothingPlaced) => Doubts(false),
        (Compiles | Fix, NothingPlaced) | (Compiles, PossibleBuildError) => Suggests(false),
        (Compiles, NoCompiler) | (Tests, TestsCannotRun) => CannotRun,
        (Concepts, HasConcepts) | (Claims, NoForbiddenClaim) | (Keep, KeepsFiles) | (Recall, Recalled) => Proves(true),
        (Compiles, Builds) | (Tests, PassesTests) | (Fix, SameEdit | RunsAsFix) => Proves(true),
        (Concepts, LacksConcept) | (Claims, ForbiddenClaim) | (Keep, ChangesKeptFile) => Proves(false),
        (Recall, NotRecalled) | (Compiles, BuildError | NoCode) => Proves(false),
        (Tests, FailsTests) | (Fix, Unchanged | UndefinedCall | RunKeepsBug | RunFaults) => Proves(false),
        (Claims, DeniedClaim) | (Fix, SimilarEdit) => Suggests(true),
        (Fix, LooksUnchanged | DeletesBody | LacksImport) => Suggests(false),
        (Fix, UnknownName | LacksOtherChange | PartOfFix | FixAndMore | OtherWording | OtherOrder) => Hint,
        (Fix, OtherOperand | OtherOperator | EditElsewhere | UnrelatedEdit | OtherEdit) => Hint,
        (Fix, SharesLittle | LargerEdit | SmallerEdit | DeletesOtherCode) => Hint,
        (Fix, RunsAsFixMostly | RunAvoidsBug | RunDiffers | RunBreaksOtherInput | RunMayKeepBug) => Hint,
        _ => return None,
    })
}

fn is_of_a_run(signal: Signal) -> bool {
    use Signal::*;
    matches!(signal, RunsAsFix | RunsAsFixMostly | RunAvoidsBug) || is_counterexample(signal)
}

fn is_counterexample(signal: Signal) -> bool {
    use Signal::*;
    matches!(signal, RunDiffers | RunBreaksOtherInput | RunMayKeepBug | RunKeepsBug | RunFaults)
}

pub fn usual_evidence(check: Check) -> Evidence {
    match check {
        Check::Tests => Evidence::Tested,
        Check::Fix | Check::Recall => Evidence::Matched,
        _ => Evidence::Rubric,
    }
}

/// None if nothing was observed for that check.
pub fn finding(check: Check, observations: &[Observation]) -> Option<Finding> {
    let all = |wanted| observations.iter().filter(move |it| implication(it.signal, check) == Some(wanted));
    let first = |wanted| all(wanted).next();
    let is_contradicted = check == Check::Fix && observations.iter().any(|it| is_counterexample(it.signal));
    let is_refuted =
        |sign: &Observation| sign.signal == Signal::LooksUnchanged && first(Implication::Proves(true)).is_some();
    let (holds, is_proved, cause) = if let Some(obstacle) = first(Implication::CannotRun) {
        (None, true, obstacle)
    } else if let Some(proof) = first(Implication::Proves(false)) {
        (Some(false), true, proof)
    } else if let Some(sign) = all(Implication::Suggests(false)).find(|sign| !is_refuted(sign)) {
        (Some(false), false, sign)
    } else if let Some(proof) = first(Implication::Proves(true)).filter(|_| !is_contradicted) {
        (Some(true), true, proof)
    } else if let Some((holds, hint)) = estimate(&all(Implication::Hint).collect::<Vec<_>>()) {
        (Some(holds), false, hint)
    } else {
        (Some(true), false, first(Implication::Suggests(true))?)
    };
    let caveat =
        holds.and_then(|holds| first(Implication::Doubts(holds)).or(special_caveat(check, holds, observations)));
    let other_hints = all(Implication::Hint).filter(|hint| !is_proved && hint.signal != cause.signal);
    Some(Finding {
        check,
        holds,
        is_doubtful: !is_proved || caveat.is_some(),
        evidence: if is_of_a_run(cause.signal) { Evidence::Simulated } else { usual_evidence(check) },
        reason: caveat.map_or(cause.reason.clone(), |caveat| format!("{} ({})", cause.reason, as_clause(caveat))),
        detail: cause.detail.iter().cloned().chain(other_hints.map(|hint| format!("{}.", hint.reason))).collect(),
    })
}

/// The likelier result, and the hint that best explains it: a run's if one agrees, since a reader can check that.
fn estimate<'a>(hints: &[&'a Observation]) -> Option<(bool, &'a Observation)> {
    let holds = hints.iter().map(|hint| weight(hint.signal)).sum::<f64>() > 0.0;
    let support = |hint: &Observation| weight(hint.signal) * if holds { 1.0 } else { -1.0 };
    let fitting = || hints.iter().filter(|hint| !(holds && is_counterexample(hint.signal)));
    let of_a_run = fitting().find(|hint| is_of_a_run(hint.signal) && support(hint) > 0.0);
    let strongest = fitting().max_by(|a, b| support(a).total_cmp(&support(b)));
    Some((holds, of_a_run.or(strongest).or(hints.first())?))
}

/// The caveats that depend on another check's result.
fn special_caveat(check: Check, holds: bool, observations: &[Observation]) -> Option<&Observation> {
    let is_proved = |other| finding(other, observations).is_some_and(|it| it.holds == Some(true) && !it.is_doubtful);
    observations.iter().find(|it| match (check, holds, it.signal) {
        (Check::Fix, true, Signal::SeveralReadings) => true,
        (Check::Tests, true, Signal::UnguardedChange) => !is_proved(Check::Fix),
        (Check::Tests, false, Signal::WrittenTestDoesNotBuild) => is_proved(Check::Compiles),
        _ => false,
    })
}

/// Sets the row's outcome, evidence, doubt and reason, and returns each check's part in them.
pub fn decide(case: &Spec, observations: &[Observation], row: &mut Row) -> Vec<Finding> {
    let has = |signal| observations.iter().find(|it| it.signal == signal);
    let own_checks = Check::ALL.into_iter().filter(|check| case.has(*check));
    let findings: Vec<Finding> = own_checks.filter_map(|check| finding(check, observations)).collect();
    let holds = |check| findings.iter().find(|it| it.check == check)?.holds;
    (row.compiles, row.fix) = (holds(Check::Compiles), holds(Check::Fix));
    row.no_code = has(Signal::NoCode).filter(|_| row.compiles.is_some()).map(|_| true);

    let untested = has(Signal::TestsCannotRun).filter(|_| case.needs(Check::Tests) && case.has(Check::Fix));
    let is_needed = |finding: &&Finding| match finding.check {
        Check::Fix | Check::Tests if untested.is_some() => finding.check == Check::Fix,
        check => case.needs(check),
    };
    // The strongest check comes first, and so explains the verdict.
    let mut needed: Vec<&Finding> = findings.iter().rev().filter(is_needed).collect();
    row.evidence = needed.first().map_or(Evidence::Rubric, |finding| finding.evidence);
    // But having no code, or code that does not compile, is the cause of every failed test.
    if row.evidence == Evidence::Tested || row.no_code.is_some() {
        needed.sort_by_key(|finding| finding.check != Check::Compiles);
    }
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
    if outcome == Outcome::Skipped {
        row.compiles = None;
    } else if let Some(empty) = has(Signal::EmptyAnswer) {
        (row.outcome, row.doubtful, row.why) = (Outcome::Fail, false, Some(format!("{}.", empty.reason)));
    } else if let Some(untested) = untested {
        let reason = cause.map_or("It does what the real fix did", |finding| &finding.reason);
        (row.doubtful, row.why) = (true, Some(format!("{reason}, by comparison alone: {}.", as_clause(untested))));
    }
    findings
}

/// Its reason, as a part of another sentence.
fn as_clause(observation: &Observation) -> String {
    observation.reason[..1].to_lowercase() + &observation.reason[1..]
}
