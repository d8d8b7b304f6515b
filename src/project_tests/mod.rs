//! Gives a case the tests that came with its fix.
//!
//! `changes` finds the test files, and `runners` proposes commands that run them, with the help of `compiled` and
//! `scripted`. How a project's tests are run changes over the years, so the commands are worked out from the tree at
//! each commit. They are tried in turn until one passes `grade::validation`, so a wrong guess costs time but cannot
//! cause a wrong verdict.

mod changes;
mod compiled;
mod manifests;
mod runners;
mod scripted;

use std::time::Duration;

use self::changes::TestChanges;
pub use self::changes::{TestFinder, new_test_lines};
pub use self::manifests::manifests_for;
use self::runners::{Runner, Survey};
pub use self::runners::{TestCommand, report_named_in};
use crate::grade::validation::{Failure, Flaw, TestValidator};
use crate::grade::{Checkout, Tools};
use crate::history::Snapshot;
use crate::suite::cases::case::{Case, HiddenTest};
use crate::suite::cases::spec::Test;

pub const NO_REPOSITORY: &str = "It needs the repository, and none that the settings name has its commit";

/// How tests are run and proved.
#[derive(Clone)]
pub struct Testing {
    /// From the command line. No other command is tried.
    pub given: Option<TestCommand>,
    pub timeout: Duration,
    /// For the mutants of one test.
    pub budget: Duration,
}

pub struct Found {
    pub test: HiddenTest,
    /// The command, with its placeholders.
    pub recipe: TestCommand,
    pub failure: Option<Failure>,
    /// The name of the repository in the settings, if it has one, and whether they have a command for it.
    pub repo: (Option<String>, bool),
}

/// The command of the settings, which is tried first.
fn remembered_in(checkout: &Checkout) -> Option<TestCommand> {
    let entry = &checkout.repo.as_ref()?.entry;
    Some(TestCommand::new(entry.test_command.as_ref()?, entry.test_junit.as_deref()))
}

impl Testing {
    pub fn trial<'a>(&self, case: &'a Case, tools: &'a Tools) -> TestValidator<'a> {
        TestValidator { case, tools, budget: self.budget, fewest_mutants: 0 }
    }

    /// None if the fix came without tests, and an error if they are no use.
    pub fn find(&self, case: &Case, finder: &TestFinder, tools: &Tools) -> Option<Result<Found, String>> {
        case.commit()?;
        let Some((history, parent)) = tools.tree_before(case) else { return Some(Err(NO_REPOSITORY.into())) };
        let commit = history.commit(history.resolve(case.commit()?).ok()?).ok()?;
        let is_case_file = |path: &str| case.code.iter().any(|code| code.path == path);
        let changes = finder.tests_of(&history, &commit, &is_case_file)?;
        let trees = [parent, commit.id].map(|id| Snapshot::of(history.clone(), id).ok());
        let [Some(before), Some(after)] = trees else { return Some(Err(NO_REPOSITORY.into())) };
        Some(self.try_runners(&self.trial(case, tools), &changes, &before, &after))
    }

    fn try_runners(
        &self,
        trial: &TestValidator,
        changes: &TestChanges,
        before: &Snapshot,
        after: &Snapshot,
    ) -> Result<Found, String> {
        let TestValidator { case, tools, .. } = *trial;
        let survey =
            Survey { case, tree: after, tests: &changes.paths, dependencies: tools.checkout_of(case).dependencies() };
        let runners = self.runners(&survey, tools);
        let mut files =
            if self.given.is_none() && !runners.is_empty() { manifests_for(trial, before) } else { Default::default() };
        files.extend(changes.files.clone());
        let can_sanitize = case.language().is_c_family() && tools.sandbox.can_sanitize();
        let mut first: Option<(String, Flaw)> = None;
        let mut have_run = Vec::new();
        for runner in runners {
            // A wider selection is only for tests that could not be run by themselves.
            if have_run.contains(&runner.recipe) {
                continue;
            }
            for sanitize in [true, false].into_iter().filter(|sanitize| can_sanitize || !sanitize) {
                let spec = Test {
                    command: runner.command(&changes.paths),
                    junit: runner.recipe.junit.clone(),
                    inline: changes.inline.clone(),
                    timeout: Some(self.timeout.as_secs_f64()),
                    tree: true,
                    sanitize,
                    ..Test::default()
                };
                let command = spec.command.clone();
                match trial.prove(HiddenTest { spec, files: files.clone() }, &changes.added, None) {
                    Ok(mut proved) => {
                        proved.strength.record_in(&mut proved.test.spec);
                        let checkout = tools.checkout_of(case);
                        let repo = (checkout.name().map(str::to_owned), remembered_in(checkout).is_some());
                        return Ok(Found { test: proved.test, recipe: runner.recipe, failure: proved.failure, repo });
                    }
                    // A remembered command may be that of another part of the project.
                    Err(flaw) if flaw.is_of_the_test && runner.is_detected() => return Err(flaw.cause),
                    Err(flaw) if flaw.is_of_the_test && self.given.is_some() => return Err(flaw.cause),
                    Err(flaw) => {
                        have_run.extend(flaw.has_run.then(|| runner.recipe.clone()));
                        first = first.or((!sanitize).then_some((command, flaw)));
                    }
                }
            }
        }
        if let Some(runner) = survey.missing_node_runner().filter(|_| self.given.is_none()) {
            return Err(format!(
                "It is run with {runner}, which is not in the checkout's node_modules; install the project's packages there"
            ));
        }
        let unknown = "No way to run the project's tests was found; name one with --test-command";
        Err(first.map_or(unknown.into(), |(command, flaw)| format!("{}. The command was `{command}`", flaw.cause)))
    }

    fn runners(&self, survey: &Survey, tools: &Tools) -> Vec<Runner> {
        let detected = survey.runners();
        if let Some(given) = &self.given {
            return vec![Runner::of_recipe(given, &detected).unwrap_or_else(|| Runner::without_selection(given))];
        }
        let remembered = remembered_in(tools.checkout_of(survey.case))
            .filter(|it| detected.iter().all(|runner| runner.recipe != *it));
        remembered.and_then(|recipe| Runner::of_recipe(&recipe, &detected)).into_iter().chain(detected).collect()
    }

    /// How this file of the project's tests would be run, as an example for one who writes another.
    pub fn command_for(&self, case: &Case, tree: &Snapshot, test: &str, tools: &Tools) -> Option<String> {
        let tests = [test.to_owned()];
        let survey = Survey { case, tree, tests: &tests, dependencies: tools.checkout_of(case).dependencies() };
        self.runners(&survey, tools).first().map(|runner| runner.command(&tests))
    }
}
