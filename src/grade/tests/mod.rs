//! The `tests` check: every test that the reference passes, the answer passes.

mod bench;
mod outcome;
mod report;
mod tampering;
mod trial;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use self::bench::{Bench, Edit, Obstacle};
use self::outcome::TestRun;
use super::finding::Finding;
use super::reading::Reading;
use super::subject::{Subject, Version};
use super::{NO_CODE, Tools, compiles};
use crate::sandbox::Ending;
use crate::suite::results::Row;
use crate::suite::spec::Check;
use crate::suite::stable_hash;

/// A shell's status for a program that is not there.
const NOT_FOUND: i32 = 127;

type Attempted = Result<Arc<TestRun>, Obstacle>;

pub struct TestCheck<'a> {
    subject: &'a Subject<'a>,
    bench: Bench<'a>,
    reference: Edit,
    unchanged: Edit,
    runs: &'a Runs,
}

/// By case and edit. Every label needs the reference's run, and repeats often give the same code.
#[derive(Default)]
pub struct Runs(Mutex<HashMap<String, Arc<OnceLock<Attempted>>>>);

/// What the reference's own run says of the case.
pub enum Standing {
    /// With what weakens it.
    Sound(Vec<String>),
    CannotRun(String),
    Broken(String),
}

fn edit_of(subject: &Subject, version: &Version) -> Edit {
    let mut files = subject.files(version);
    files.retain(|path, text| subject.case.tree[path].trim_end() != text.trim_end());
    Edit { files, code: version.units.join("\n\n"), patches: Vec::new() }
}

/// The ways to read an answer, the likeliest first.
fn edits_of(subject: &Subject, reading: &Reading) -> Vec<Edit> {
    let case = subject.case;
    let mut edits: Vec<Edit> = match subject.units.is_empty() {
        true => {
            compiles::fillings(case, &reading.blocks).into_iter().map(|code| Edit { code, ..Edit::default() }).collect()
        }
        false => vec![edit_of(subject, &reading.version)],
    };
    for (edit, patches) in edits.iter_mut().filter_map(|edit| Some((edit, reading.patches.as_ref()?))) {
        edit.files.clear();
        edit.patches = tampering::allowed(case, patches);
    }
    edits
}

impl<'a> TestCheck<'a> {
    /// `reference` is the reading of the case's own, where it has no `[[code]]`.
    pub fn new(subject: &'a Subject<'a>, tools: &'a Tools, reference: Option<&Reading>) -> Option<Self> {
        let test = subject.case.test.as_ref()?;
        let unchanged = edit_of(subject, &subject.unchanged());
        let reference = match reference {
            Some(reading) => edits_of(subject, reading).into_iter().next().unwrap_or_default(),
            None => edit_of(subject, &subject.fixed()),
        };
        let bench = Bench::new(subject.case, test, tools, unchanged.clone());
        Some(Self { subject, bench, reference, unchanged, runs: &tools.test_runs })
    }

    fn run(&self, edit: &Edit) -> Attempted {
        let key = stable_hash([self.subject.case.fingerprint(), &format!("{edit:?}")]);
        let slot = self.runs.0.lock().map(|mut runs| runs.entry(key).or_default().clone()).unwrap_or_default();
        slot.get_or_init(|| if *edit == self.unchanged { self.bench.run_unchanged() } else { self.bench.run(edit) })
            .clone()
    }

    fn fault(&self, run: &TestRun, reference: &TestRun) -> Option<String> {
        run.fault(reference, self.bench.test.timeout())
    }

    pub fn standing(&self) -> Standing {
        let run = match self.run(&self.reference) {
            Ok(run) => run,
            Err(obstacle) => return Standing::CannotRun(obstacle),
        };
        let failed: Vec<&str> =
            run.report.0.iter().filter(|(_, tally)| tally.failed > 0).map(|(name, _)| name.as_str()).collect();
        let passes_with_the_bug = || self.run(&self.unchanged).is_ok_and(|bug| self.fault(&bug, &run).is_none());
        match run.ending {
            Ending::Status(NOT_FOUND) => Standing::CannotRun("A program that its tests need is not installed".into()),
            Ending::Timeout => Standing::Broken("The reference's own tests time out; raise `timeout`".into()),
            Ending::Limit(limit) => Standing::Broken(format!(
                "The reference's own tests go past the limit on {limit}; raise it in `[limits]`"
            )),
            _ if run.expected_count() == 0 => Standing::Broken("The reference passes none of its tests".into()),
            _ if self.bench.test.tree && passes_with_the_bug() => {
                let how = if run.has_report() {
                    "each one that passes with the fix passes without it"
                } else {
                    "the command exits with 0 for both, and reports no single tests"
                };
                Standing::Broken(format!("Its tests do not tell the bug from the real fix here: {how}"))
            }
            _ => {
                let weak = "The tests print no TAP or JUnit XML, so the exit status is the one test. That is weaker: an answer that exits early with status 0 passes.";
                let left_out = format!("The reference fails these tests, so they do not count: {}.", failed.join(", "));
                let all = [(!run.has_report(), weak.to_owned()), (!failed.is_empty(), left_out)];
                Standing::Sound(all.into_iter().filter(|(is_due, _)| *is_due).map(|(_, warning)| warning).collect())
            }
        }
    }

    /// If the reference passes nothing, the line of its run that most likely says why.
    pub fn complaint(&self) -> Option<String> {
        self.run(&self.reference).ok().filter(|run| run.expected_count() == 0)?.complaint.clone()
    }

    /// The end of what the reference's run printed.
    fn last_words(&self) -> Vec<String> {
        self.run(&self.reference).map(|run| run.last_lines.clone()).unwrap_or_default()
    }

    pub fn judge(&self, reading: &Reading, row: &mut Row) -> Finding {
        let finding = match self.standing() {
            Standing::Sound(_) => self.best_of(&edits_of(self.subject, reading), row),
            Standing::CannotRun(cause) | Standing::Broken(cause) => Err(cause),
        };
        let undone = reading.patches.as_ref().and_then(|patches| tampering::undone(self.subject.case, patches));
        let doubted = |finding: Finding| match undone.filter(|_| finding.holds == Some(false)) {
            Some(path) => {
                finding.doubtful_as(&format!("its change to {path} was undone, as that file steers the tests"))
            }
            None => finding,
        };
        finding
            .map(doubted)
            .unwrap_or_else(|cause| Finding { detail: self.last_words(), ..Finding::cannot_run(Check::Tests, &cause) })
    }

    fn best_of(&self, edits: &[Edit], row: &mut Row) -> Result<Finding, Obstacle> {
        let reference = self.run(&self.reference)?;
        let mut first = None;
        for edit in edits {
            let run = self.run(edit)?;
            let failed = run.shortfall(&reference);
            let Some(fault) = self.fault(&run, &reference) else {
                first = Some((Finding::holds(Check::Tests, "It passes every test"), failed));
                break;
            };
            first.get_or_insert((
                Finding { detail: run.detail(&failed), ..Finding::fails(Check::Tests, &fault) },
                failed,
            ));
        }
        let (finding, mut failed) =
            first.unwrap_or_else(|| (Finding::fails(Check::Tests, NO_CODE), reference.all_expected()));
        row.tests = Some(format!("{}/{}", reference.expected_count() - failed.len(), reference.expected_count()));
        failed.dedup();
        row.failed_tests = Some(failed);
        Ok(finding)
    }
}
