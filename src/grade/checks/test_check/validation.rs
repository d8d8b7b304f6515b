//! Decides whether a test, the project's own or a model's, can be trusted with verdicts, and measures its strength.
//!
//! It must fail with the bug and pass with the real fix, both twice. It must run the code, and demand nothing that
//! only the real fix has. Its strength is the share of mutants that it catches.

use std::time::{Duration, Instant};

use super::layout::Overlay;
use super::outcome::TestRun;
use super::run_cache::Obstacle;
use super::runner::TestRunner;
use super::usability::Usability;
use super::{edit_of, fairness, guarded};
use crate::answer::subject::{Subject, Unit};
use crate::grade::Tools;
use crate::grade::mutants::{self, Mutant};
use crate::sandbox::Ending;
use crate::suite::cases::case::{Case, HiddenTest};
use crate::suite::cases::spec::Test;
use crate::syntax::roles::{Role, role_of};
use crate::syntax::{Language, lexer};

const MOST_MUTANTS: usize = 20;
/// These are tried however long they take, so that a slow test still gets a strength.
const FEWEST_MUTANTS: usize = 3;

pub struct TestValidator<'a> {
    pub case: &'a Case,
    pub tools: &'a Tools,
    /// For the mutants of one test.
    pub budget: Duration,
    /// This many are tried however long they take, so that the strength can be compared with another test's.
    pub fewest_mutants: usize,
}

pub struct Proved {
    /// With a fitting timeout, and what it is known to demand unfairly in `ignored`.
    pub test: HiddenTest,
    /// Together with the test that it joins, if any.
    pub strength: Strength,
    /// What its writer could still fix.
    pub flaws: Vec<Flaw>,
    pub failure: Option<Failure>,
}

/// The first named test that the bug fails and the real fix passes.
pub struct Failure {
    pub name: String,
    pub message: String,
}

#[derive(Clone, Default)]
pub struct Strength {
    pub caught: usize,
    pub survivors: Vec<String>,
    guarded: Vec<String>,
}

#[derive(Clone)]
pub struct Flaw {
    /// One sentence, without its full stop.
    pub cause: String,
    /// What the run printed.
    pub log: String,
    /// It lies in the test itself, so another command would do no better.
    pub is_of_the_test: bool,
    /// The command reached its tests.
    pub has_run: bool,
}

impl<T: Into<String>> From<T> for Flaw {
    fn from(cause: T) -> Self {
        Self { cause: cause.into(), log: String::new(), is_of_the_test: false, has_run: false }
    }
}

impl Flaw {
    fn of_the_test(cause: String) -> Self {
        Self { is_of_the_test: true, ..cause.into() }
    }
}

impl Strength {
    pub fn record_in(&self, test: &mut Test) {
        test.strength = Some(format!("{}/{}", self.caught, self.caught + self.survivors.len()));
        (test.survivors, test.guarded) = (self.survivors.clone(), self.guarded.clone());
    }
}

impl TestValidator<'_> {
    /// `new_text` is the part of the test that did not exist before the fix. `joins` is the test that the case keeps.
    pub fn prove(&self, test: HiddenTest, new_text: &str, joins: Option<&HiddenTest>) -> Result<Proved, Flaw> {
        if let Some(secret) = fairness::known_only_to_the_fix(self.case, new_text) {
            return Err(Flaw::of_the_test(format!("It expects {secret}, which only the real fix has")));
        }
        let (subject, must_reveal) = (Subject::new(self.case), joins.is_none());
        let mut runner = self.runner(&subject, test);
        require_usability(&runner, must_reveal)?;
        let (bug, fix) = (runner.run_bug()?, runner.run_fix()?);
        let is_about_the_build = self.case.code.iter().any(|code| role_of(&code.path) == Role::Build);
        if bug.has_build_error && !is_about_the_build {
            let cause = "It cannot be built with the bug, so it uses something that only the real fix has";
            return Err(Flaw { log: bug.log.clone(), ..Flaw::of_the_test(cause.into()) });
        }
        let bug_again = require_running_the_code(&subject, &runner)?;
        let mut flaws = Vec::from_iter(flaw_of_the_fix(&runner)?);
        flaws.extend(ignore_tests_of_wording(&subject, &mut runner, must_reveal)?);

        // The kept test comes first, since its runs on the mutants are remembered.
        let kept = joins.map(|test| self.runner(&subject, test.clone()));
        let strength = self.strength_of(&subject, &kept.iter().chain([&runner]).collect::<Vec<_>>())?;
        let longest = match (bug.ending, bug_again) {
            // A bug that hangs says nothing of how long the tests take.
            (Ending::Timeout, Ending::Timeout) => fix.time,
            // The first build was cut short, and the next run finished it.
            (Ending::Timeout, _) => bug.time + fix.time,
            _ => bug.time.max(fix.time),
        };
        let checks = fix.has_report().then(|| runner.run_fix()).transpose()?.map(|fix| fix.expected_count());
        // Whole minutes, with room for a slower or busier machine.
        let timeout = Some(((longest.as_secs_f64() * 5.0 / 60.0).floor() + 1.0) * 60.0);
        let failure = |name: String| {
            let message = bug.report.0.get(&name).filter(|tally| tally.failed > 0)?.message.clone();
            Some(Failure { name, message })
        };
        let failure = bug.unfinished(&*runner.run_fix()?).into_iter().find_map(failure);
        let spec = Test { timeout, checks, ..runner.test.spec };
        Ok(Proved { test: HiddenTest { spec, files: runner.test.files }, strength, flaws, failure })
    }

    /// Of the tests that the case has.
    pub fn measure(&self) -> Result<Strength, Flaw> {
        let subject = Subject::new(self.case);
        let runners: Vec<TestRunner> =
            self.case.hidden_tests.iter().map(|test| self.runner(&subject, test.clone())).collect();
        runners.iter().enumerate().try_for_each(|(index, runner)| require_usability(runner, index == 0))?;
        Ok(self.strength_of(&subject, &runners.iter().collect::<Vec<_>>())?)
    }

    /// Whether a command succeeds in the case's tree, as it was before the fix.
    pub fn passes_with_the_bug(&self, test: HiddenTest) -> bool {
        self.runner(&Subject::new(self.case), test).run_bug().is_ok_and(|run| run.succeeded())
    }

    fn runner(&self, subject: &Subject, test: HiddenTest) -> TestRunner<'_> {
        let [unchanged, fixed] = [subject.unchanged(), subject.fixed()].map(|version| edit_of(subject, &version));
        TestRunner::new(self.case, test, self.tools, unchanged, fixed)
    }

    fn strength_of(&self, subject: &Subject, runners: &[&TestRunner]) -> Result<Strength, Obstacle> {
        let (all, start) = (mutants::of(subject), Instant::now());
        let (mut caught, mut survivors, mut untried): (Vec<&Mutant>, Vec<_>, Vec<_>) = Default::default();
        for mutant in &all {
            let tried = caught.len() + survivors.len();
            if tried >= MOST_MUTANTS
                || tried >= self.fewest_mutants.max(FEWEST_MUTANTS) && start.elapsed() > self.budget
            {
                untried.push(mutant);
                continue;
            }
            match catches(runners, &edit_of(subject, &mutant.version(subject)))? {
                Some(true) => caught.push(mutant),
                Some(false) => survivors.push(mutant),
                None => {}
            }
        }
        Ok(Strength {
            caught: caught.len(),
            guarded: guarded::lines(subject, &caught, &[&survivors[..], &untried].concat()),
            survivors: survivors.iter().map(|mutant| mutant.description.clone()).collect(),
        })
    }
}

/// None if the mutant does not build.
fn catches(runners: &[&TestRunner], mutant: &Overlay) -> Result<Option<bool>, Obstacle> {
    for runner in runners {
        let run = if *mutant == runner.unchanged {
            runner.run_bug()?
        } else {
            runner.run_within(mutant, patience(runner)?)?
        };
        if runner.fault(&run)?.is_some() {
            return Ok((!run.has_build_error || *mutant == runner.unchanged).then_some(true));
        }
    }
    Ok(Some(false))
}

/// The seconds to wait for an edit that is meant to fail, and may well hang.
fn patience(runner: &TestRunner) -> Result<f64, Obstacle> {
    Ok((runner.run_fix()?.time.as_secs_f64() * 3.0 + 5.0).ceil().min(runner.test.spec.timeout()))
}

fn require_usability(runner: &TestRunner, must_reveal: bool) -> Result<(), Flaw> {
    let (cause, passes_with_bug) = match runner.usability(must_reveal) {
        Usability::Sound(_) => return Ok(()),
        Usability::CannotRun(cause) | Usability::Broken(cause) => (cause, false),
        Usability::PassesWithBug(cause) => (cause, true),
    };
    let said = runner.complaint().map(|line| format!(" (it says: {line})")).unwrap_or_default();
    let fix = runner.run_fix()?;
    // Where the real fix fails some tests, one of those may be the one that would show the bug.
    let is_of_the_test = passes_with_bug && fix.succeeded() && fix.has_report();
    Err(Flaw {
        cause: format!("{cause}{said}"),
        log: fix.log.clone(),
        is_of_the_test,
        has_run: fix.passes().next().is_some(),
    })
}

/// A test that reads the source is fooled by comments, and does not mind code that cannot run. Nor does one that
/// runs an installed copy. The runs with comments also serve as the second ones of the bug and of the fix.
/// Returns how the bug's ended.
fn require_running_the_code(subject: &Subject, runner: &TestRunner) -> Result<Ending, Flaw> {
    let reads_the_text = || Flaw::from("It reads the text of the code instead of running it");
    let with_comments = |version, other: fn(&Unit) -> &String| {
        let mut edit = Overlay { files: subject.files(&version), ..edit_of(subject, &version) };
        for unit in &subject.units {
            edit.files.entry(unit.path.clone()).or_default().extend(["\n", &as_comment(unit.language, other(unit))]);
        }
        edit
    };
    let (bug, fix) = (runner.run_bug()?, runner.run_fix()?);
    let is_like_the_fix = |run: &TestRun| run.fault(&fix, 0.0).or(fix.fault(run, 0.0)).is_none();
    let is_like_the_bug = |run: &TestRun| run.fault(&fix, 0.0).is_some() == bug.fault(&fix, 0.0).is_some();
    let sides = [
        (
            &runner.reference,
            with_comments(subject.fixed(), |unit| &unit.before),
            runner.test.spec.timeout(),
            &is_like_the_fix as &dyn Fn(&TestRun) -> bool,
        ),
        (
            &runner.unchanged,
            with_comments(subject.unchanged(), |unit| &unit.after),
            patience(runner)?,
            &is_like_the_bug,
        ),
    ];
    let mut last_ending = bug.ending;
    for (plain, commented, timeout_s, is_alike) in sides {
        let run = runner.run_within(&commented, timeout_s)?;
        last_ending = run.ending;
        if !is_alike(&run) {
            let is_steady = is_alike(&*runner.run_again(plain, timeout_s)?)
                && !is_alike(&*runner.run_again(&commented, timeout_s)?);
            let unsteady = Flaw { log: run.log.clone(), .."Its tests give different results from run to run".into() };
            return Err(if is_steady { reads_the_text() } else { unsteady });
        }
    }
    let mut unloadable = runner.reference.clone();
    unloadable.files.values_mut().for_each(|text| text.insert_str(0, ") ] } not code\n"));
    runner.fault(&*runner.run_within(&unloadable, patience(runner)?)?)?.map(|_| last_ending).ok_or_else(reads_the_text)
}

fn as_comment(language: Language, code: &str) -> String {
    let commented = |line: &str| match language.is_c_family() {
        // C89 has no other kind.
        true => format!("/* {} */\n", line.replace("*/", "* /").replace("/*", "/ *")),
        false => format!("{} {line}\n", language.comment_mark()),
    };
    let has_code = |line: &&str| lexer::tokens(language, line).next().is_some();
    code.lines().filter(has_code).map(commented).collect()
}

/// The checks that the real fix fails are dropped, and the rest of the test stands.
fn flaw_of_the_fix(runner: &TestRunner) -> Result<Option<Flaw>, Obstacle> {
    let fix = runner.run_fix()?;
    let failed = fix.failures().map(|name| format!("\"{name}\"")).collect::<Vec<_>>();
    let cause = match () {
        () if !failed.is_empty() => {
            format!("The real fix fails these checks, so they are dropped: {}", failed.join(", "))
        }
        () if fix.has_sanitizer_report => {
            "The sanitizer complains even with the real fix, so it cannot fail an answer".into()
        }
        () if !fix.succeeded() => {
            "It does not end with status 0 with the real fix, so some checks may not have run".into()
        }
        () if !fix.has_report() => "It reports no single checks, so only its exit status counts".into(),
        () => return Ok(None),
    };
    Ok(Some(Flaw { log: fix.log.clone(), ..cause.into() }))
}

fn ignore_tests_of_wording(
    subject: &Subject,
    runner: &mut TestRunner,
    must_reveal: bool,
) -> Result<Option<Flaw>, Flaw> {
    let Some(reworded) = fairness::in_other_words(subject).map(|version| edit_of(subject, &version)) else {
        return Ok(None);
    };
    let run = runner.run(&reworded)?;
    if run.has_build_error || runner.fault(&run)?.is_none() {
        return Ok(None);
    }
    runner.test.spec.ignored = run.unfinished(&*runner.run_fix()?);
    runner.test.spec.ignored.dedup();
    let cause = format!(
        "It expects the words of a message that only the real fix has, in \"{}\"",
        runner.test.spec.ignored.join("\", \"")
    );
    let is_rest_enough = runner.run_fix()?.has_report()
        && runner.fault(&*runner.run(&reworded)?)?.is_none()
        && matches!(runner.usability(must_reveal), Usability::Sound(_));
    if is_rest_enough { Ok(Some(cause.into())) } else { Err(Flaw::of_the_test(cause)) }
}
