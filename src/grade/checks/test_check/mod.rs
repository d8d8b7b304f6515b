//! The `tests` check: the answer must pass every test that the real fix passes.
//!
//! The real fix's own run sets the expectation, so a test that fails on this machine whatever the code does is not held
//! against an answer, and `usability` says when the tests cannot judge at all. `layout` puts the edit and the hidden
//! test files into a work folder, `runner` runs the command in the sandbox, and `report` parses the results.
//! `tampering` undoes an agent's changes to the tests.
//!
//! `validation` is used earlier, when a case is given a test, to decide whether that test can be trusted.

mod fairness;
mod guarded;
mod layout;
mod outcome;
mod report;
mod run_cache;
mod runner;
mod tampering;
mod usability;
pub mod validation;

use self::layout::Overlay;
use self::run_cache::Obstacle;
pub use self::run_cache::RunCache;
pub use self::runner::BUILD_CACHE;
use self::runner::TestRunner;
pub use self::usability::Usability;
use super::compiles;
use crate::answer::Reading;
use crate::answer::subject::{Subject, Version};
use crate::grade::Tools;
use crate::grade::signal::{Observation, Signal};
use crate::suite::results::Row;

pub struct TestCheck<'a> {
    subject: &'a Subject<'a>,
    /// One for each of the case's tests.
    runners: Vec<TestRunner<'a>>,
}

/// How an edit did against all of a case's tests.
struct Tested {
    seen: Observation,
    /// The tests could not be built with it.
    has_build_error: bool,
    /// A test that failed got as far as to report its checks.
    was_run: bool,
    failed: Vec<String>,
}

fn edit_of(subject: &Subject, version: &Version) -> Overlay {
    let mut files = subject.files(version);
    files.retain(|path, text| subject.file(path).trim_end() != text.trim_end());
    Overlay { files, code: subject.as_one_text(version), patches: Vec::new() }
}

/// The ways to read an answer, the likeliest first.
fn edits_of(subject: &Subject, reading: &Reading) -> Vec<Overlay> {
    let case = subject.case;
    let mut edits: Vec<Overlay> = match subject.units.is_empty() {
        true => compiles::fillings(case, &reading.blocks)
            .into_iter()
            .map(|code| Overlay { code, ..Overlay::default() })
            .collect(),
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
        let case = Some(subject.case).filter(|case| case.test.is_some())?;
        let unchanged = edit_of(subject, &subject.unchanged());
        let reference = match reference {
            Some(reading) => edits_of(subject, reading).into_iter().next().unwrap_or_default(),
            None => edit_of(subject, &subject.fixed()),
        };
        let runner = |test| TestRunner::new(case, Clone::clone(test), tools, unchanged.clone(), reference.clone());
        Some(Self { subject, runners: case.hidden_tests.iter().map(runner).collect() })
    }

    /// Of the first test that cannot judge, with the line of its output that most likely says why.
    pub fn usability(&self) -> (Usability, Option<String>) {
        let mut weaknesses = Vec::new();
        for (index, runner) in self.runners.iter().enumerate() {
            match runner.usability(index == 0 && runner.test.spec.tree) {
                Usability::Sound(own) => weaknesses.extend(own),
                other => return (other, runner.complaint()),
            }
        }
        (Usability::Sound(weaknesses), None)
    }

    pub fn observe(&self, reading: &Reading, row: &mut Row) -> Vec<Observation> {
        let case = self.subject.case;
        let tested = match self.usability().0 {
            Usability::Sound(_) => self.best_of(&edits_of(self.subject, reading), row),
            Usability::CannotRun(cause) | Usability::Broken(cause) | Usability::PassesWithBug(cause) => Err(cause),
        };
        let tested = match tested {
            Ok(tested) => tested,
            Err(cause) => {
                let fixes = self.runners.iter().flat_map(TestRunner::run_fix);
                let detail = fixes.flat_map(|run| run.last_lines.clone()).collect();
                return vec![Signal::TestsCannotRun.because(cause).with_detail(detail)];
            }
        };
        let caveat = if tested.seen.signal == Signal::PassesTests {
            self.unguarded_change(reading).map(|reason| Signal::UnguardedChange.because(reason))
        } else if let Some(path) = reading.patches.as_ref().and_then(|patches| tampering::undone(case, patches)) {
            Some(
                Signal::ChangeUndone.because(format!("Its change to {path} was undone, as that file steers the tests")),
            )
        } else {
            (tested.has_build_error && case.tests().any(|test| test.written_by.is_some())).then(|| {
                Signal::WrittenTestDoesNotBuild
                    .because("It may use a part of the project that the written test leaves out")
            })
        };
        // A script can fail its checks because it does not parse.
        let is_built = tested.seen.signal == Signal::PassesTests
            || tested.was_run && !tested.has_build_error && case.language().is_c_family();
        let built =
            (is_built && !reading.blocks.is_empty()).then(|| Signal::Builds.because("Its tests built and ran it"));
        [tested.seen].into_iter().chain(caveat).chain(built).collect()
    }

    /// Why the tests could have missed a mistake in an answer that passes them.
    fn unguarded_change(&self, reading: &Reading) -> Option<String> {
        // Of a test whose strength was never measured, nothing is known either way.
        let test = self.subject.case.test.as_ref().filter(|test| test.strength.is_some())?;
        let beyond = || reading.is_beyond_the_case.then(|| "a file that the case does not have".to_owned());
        let place = guarded::first_change_outside(self.subject, test, &reading.version).or_else(beyond);
        place.map(|place| format!("It changes {place}, which the tests are not known to guard")).or_else(|| {
            let line = guarded::first_untested_omission(self.subject, test, &reading.version)?;
            Some(format!("It lacks the real fix's {line}, where the tests miss a mistake"))
        })
    }

    fn best_of(&self, edits: &[Overlay], row: &mut Row) -> Result<Tested, Obstacle> {
        let references = self.runners.iter().map(TestRunner::run_fix).collect::<Result<Vec<_>, _>>()?;
        let mut best = None;
        for edit in edits {
            let tested = self.try_edit(edit)?;
            if tested.seen.signal == Signal::PassesTests {
                best = Some(tested);
                break;
            }
            best.get_or_insert(tested);
        }
        let all_expected = || references.iter().flat_map(|run| run.all_expected()).collect();
        let without_code = || Tested::of(Signal::FailsTests.because(compiles::no_code().reason), all_expected());
        let mut tested = best.unwrap_or_else(without_code);
        let expected: usize = references.iter().map(|run| run.expected_count()).sum();
        row.tests = Some(format!("{}/{expected}", expected - tested.failed.len()));
        tested.failed.dedup();
        row.failed_tests = Some(tested.failed.clone());
        Ok(tested)
    }

    fn try_edit(&self, edit: &Overlay) -> Result<Tested, Obstacle> {
        let mut tested = Tested::of(Signal::PassesTests.because("It passes every test"), Vec::new());
        for runner in &self.runners {
            let run = runner.run(edit)?;
            let failed = run.unfinished(&*runner.run_fix()?);
            // A failure of an answer that was built and run says more than one of a build.
            let says_more = tested.seen.signal == Signal::PassesTests || tested.has_build_error && !run.has_build_error;
            if let Some(fault) = runner.fault(&run)?.filter(|_| says_more) {
                tested.seen = Signal::FailsTests.because(fault).with_detail(run.detail(&failed));
                (tested.has_build_error, tested.was_run) = (run.has_build_error, run.has_report());
            }
            tested.failed.extend(failed);
        }
        Ok(tested)
    }
}

impl Tested {
    fn of(seen: Observation, failed: Vec<String>) -> Self {
        Self { seen, has_build_error: false, was_run: false, failed }
    }
}
