//! Runs one of a case's tests in the sandbox: with the bug, with the real fix, and with any other edit.
//!
//! A test that needs the repository's tree is first run with the bug, and every other edit starts from a copy of that
//! folder, so a build redoes only what the edit changed. What that run left behind can then only make an answer fail,
//! never pass.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use super::layout::{Overlay, lay_out, with_old_test_modules};
use super::outcome::TestRun;
use super::report::TestReport;
use super::run_cache::{Attempted, Obstacle};
use crate::grade::{Checkout, GRADER, Tools};
use crate::history::{History, Id};
use crate::machine;
use crate::sandbox::{Dependencies, Ending, Scratch, Task, Template};
use crate::suite::cases::case::{Case, HiddenTest};
use crate::suite::stable_hash;

const LONGEST_REPORT: u64 = 64 << 20;
/// In the work folder. Go's and cargo's builds of the dependencies go here, and serve the next case too.
pub const BUILD_CACHE: &str = ".build-cache";
/// Older than any exported file, so that cargo takes nothing of another commit's own code for up to date.
const BORROWED_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

/// A test's timeout may have been measured with a borrowed cache, so a build without one gets this much more.
const COLD_BUILD_S: f64 = 300.0;

pub struct TestRunner<'a> {
    case: &'a Case,
    pub test: HiddenTest,
    tools: &'a Tools,
    checkout: &'a Checkout,
    pub unchanged: Overlay,
    pub reference: Overlay,
    /// Of all that decides a run, other than the edit and the timeout.
    identity: OnceLock<String>,
    built: OnceLock<Result<Built, Obstacle>>,
    unbuilt: OnceLock<Result<Template, Obstacle>>,
}

/// The repository's tree after a run with the bug.
struct Built {
    folder: Template,
    run: Arc<TestRun>,
    /// What that run wrote, and when.
    products: Vec<(String, SystemTime)>,
}

fn obstacle(fault: io::Error) -> Obstacle {
    machine::shortage_behind(&fault.to_string())
        .map_or(format!("Its tests could not be started ({})", fault.kind()), |shortage| {
            format!("Its tests cannot run here: {shortage}")
        })
}

fn modified(scratch: &Scratch, path: &str) -> Option<SystemTime> {
    scratch.work().join(path).symlink_metadata().ok()?.modified().ok()
}

impl<'a> TestRunner<'a> {
    pub fn new(case: &'a Case, test: HiddenTest, tools: &'a Tools, unchanged: Overlay, reference: Overlay) -> Self {
        Self {
            case,
            test,
            tools,
            checkout: tools.checkout_of(case),
            unchanged,
            reference,
            identity: OnceLock::new(),
            built: OnceLock::new(),
            unbuilt: OnceLock::new(),
        }
    }

    pub fn run_fix(&self) -> Attempted {
        self.run(&self.reference)
    }

    pub fn run_bug(&self) -> Attempted {
        self.run(&self.unchanged)
    }

    pub fn run(&self, edit: &Overlay) -> Attempted {
        self.run_within(edit, self.test.spec.timeout())
    }

    /// Why the run is worse than the real fix's, if it is.
    pub fn fault(&self, run: &TestRun) -> Result<Option<String>, Obstacle> {
        Ok(run.fault(&*self.run_fix()?, self.test.spec.timeout()))
    }

    pub fn run_within(&self, edit: &Overlay, timeout_s: f64) -> Attempted {
        let (runs, key) = (&self.tools.test_runs, self.key(edit));
        let run = runs.once(format!("{key} {timeout_s}"), || {
            self.require_tools()?;
            if let Some(earlier) = runs.earlier(&key, timeout_s) {
                return Ok(earlier);
            }
            let run = match () {
                () if *edit == self.reference => self.execute_fix()?,
                () if *edit == self.unchanged && self.test.spec.tree => self.built()?.run.clone(),
                () => self.execute(edit, timeout_s)?,
            };
            // A run that never reached a test may show only that something is missing here, which the user can fix.
            let is_trusted = match *edit == self.reference {
                true => run.expected_count() > 0,
                false => run.has_reached_the_tests_of(&*self.run_fix()?) || self.fix_passes_now(),
            };
            if is_trusted {
                runs.keep(&key, timeout_s, &run);
            } else if *edit != self.reference && self.earlier_fix().is_some() {
                return Err("Its tests no longer pass with the real fix here".into());
            }
            Ok(run)
        })?;
        Ok(self.counted(run))
    }

    /// Whatever an earlier run of this edit gave.
    pub fn run_again(&self, edit: &Overlay, timeout_s: f64) -> Attempted {
        self.execute(edit, timeout_s).map(|run| self.counted(run))
    }

    fn counted(&self, run: Arc<TestRun>) -> Arc<TestRun> {
        let ignored = &self.test.spec.ignored;
        if ignored.is_empty() { run } else { Arc::new(run.without(ignored)) }
    }

    fn earlier_fix(&self) -> Option<Arc<TestRun>> {
        self.tools.test_runs.earlier(&self.key(&self.reference), self.test.spec.timeout())
    }

    /// By a run of this process, and not by the cache.
    fn fix_passes_now(&self) -> bool {
        self.execute_fix().is_ok_and(|run| run.expected_count() > 0)
    }

    fn execute_fix(&self) -> Attempted {
        let (key, timeout_s) = (self.key(&self.reference), self.test.spec.timeout());
        self.tools.test_runs.once(format!("{key} {timeout_s} now"), || self.execute(&self.reference, timeout_s))
    }

    fn key(&self, edit: &Overlay) -> String {
        let identity = self.identity.get_or_init(|| {
            let (case, test) = (self.case, &self.test.spec);
            let setup =
                (GRADER, &test.command, &test.junit, &test.inline, test.sanitize, &case.template, &case.snippet_file);
            let start = if test.tree { format!("{:?}", case.origin()) } else { format!("{:?}", case.tree) };
            let machine = self.tools.sandbox.environment_of(&test.command, &self.dependencies());
            stable_hash([format!("{setup:?}"), self.test.hash_of_files(), start, machine])
        });
        stable_hash([identity, &format!("{edit:?}")])
    }

    fn dependencies(&self) -> Dependencies {
        if self.test.spec.tree { self.checkout.dependencies().clone() } else { Dependencies::default() }
    }

    fn require_tools(&self) -> Result<(), Obstacle> {
        match self.tools.sandbox.trouble() {
            Some(_) => Err("There is no sandbox here for its tests".into()),
            None if self.test.spec.tree => self.tree().map(drop),
            None => Ok(()),
        }
    }

    fn tree(&self) -> Result<(Arc<History>, Id), Obstacle> {
        let missing = "Its tests need the repository, and none that the settings name has its commit";
        self.tools.tree_before(self.case).ok_or(missing.into())
    }

    /// A new folder with the code before the fix.
    fn fresh_folder(&self) -> Result<Scratch, Obstacle> {
        let scratch = self.tools.sandbox.scratch().map_err(obstacle)?;
        if !self.test.spec.tree {
            let mut files = self.case.tree.iter();
            files.try_for_each(|(path, text)| scratch.put(path, text.as_bytes(), false)).map_err(obstacle)?;
            return Ok(scratch);
        }
        let (history, commit) = self.tree()?;
        let lacks_files = |_| {
            machine::lack_of_room().map_or("The repository lacks some files of its commit".into(), |_| {
                obstacle(io::ErrorKind::StorageFull.into())
            })
        };
        history.export(commit, &scratch.work()).map_err(lacks_files)?;
        if let Some(lender) = self.checkout.build_cache.get().filter(|_| self.uses_build_cache()) {
            scratch.copy_from(lender, BUILD_CACHE, BORROWED_AGE).map_err(obstacle)?;
        }
        Ok(scratch)
    }

    fn uses_build_cache(&self) -> bool {
        self.test.spec.command.contains(BUILD_CACHE) || self.case.language().tests.always_use_the_build_cache
    }

    fn built(&self) -> Result<&Built, Obstacle> {
        let build = || {
            let scratch = self.fresh_folder()?;
            lay_out(&scratch, self.case, &self.test, &self.unchanged, false).map_err(obstacle)?;
            let laid_out = scratch.now().map_err(obstacle)?;
            let is_cold = self.uses_build_cache() && !scratch.work().join(BUILD_CACHE).exists();
            let run = self
                .run_in(&scratch, self.test.spec.timeout() + if is_cold { COLD_BUILD_S } else { 0.0 })
                .map_err(obstacle)?;
            let dated = |path: String| Some((modified(&scratch, &path)?, path));
            let files = scratch.files("").into_iter().filter_map(dated);
            let products = files.filter(|(time, _)| *time > laid_out).map(|(time, path)| (path, time)).collect();
            if run.has_report() {
                self.lend_build_cache(&scratch);
            }
            Ok(Built { folder: Template::new(scratch), run: Arc::new(run), products })
        };
        self.built.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn lend_build_cache(&self, built: &Scratch) {
        if self.checkout.build_cache.get().is_none()
            && built.work().join(BUILD_CACHE).is_dir()
            && let Ok(copy) = self.tools.sandbox.scratch()
            && copy.copy_from(built, BUILD_CACHE, Duration::ZERO).is_ok()
        {
            drop(self.checkout.build_cache.set(copy));
        }
    }

    fn execute(&self, edit: &Overlay, timeout_s: f64) -> Attempted {
        // Where the command builds everything anew each time, a run with the bug would only cost time.
        let is_build_idle = || self.built.get().is_none() && self.earlier_fix().is_some_and(|fix| !fix.reuses_build);
        let built = (self.test.spec.tree && !is_build_idle()).then(|| self.built()).transpose()?;
        let unbuilt =
            || self.unbuilt.get_or_init(|| self.fresh_folder().map(Template::new)).as_ref().map_err(Clone::clone);
        let old = |path: &str| self.tree().ok().and_then(|(history, commit)| history.read(commit, path));
        let run_in_copy = |scratch: &Scratch| {
            with_old_test_modules(scratch, &self.test, edit, old)?;
            lay_out(scratch, self.case, &self.test, edit, built.is_some())?;
            let mut run = self.run_in(scratch, timeout_s)?;
            let mut products = built.iter().flat_map(|built| &built.products);
            run.reuses_build = products.any(|(path, time)| modified(scratch, path) == Some(*time));
            Ok(Arc::new(run))
        };
        match built {
            Some(built) => built.folder.with_copy(&self.tools.sandbox, run_in_copy),
            None if self.test.spec.tree => unbuilt()?.with_copy(&self.tools.sandbox, run_in_copy),
            None => run_in_copy(&self.fresh_folder()?),
        }
        .map_err(obstacle)
    }

    fn run_in(&self, scratch: &Scratch, timeout_s: f64) -> io::Result<TestRun> {
        let (test, sandbox) = (&self.test.spec, &self.tools.sandbox);
        let reports = || {
            let files = test.junit.iter().flat_map(|path| scratch.files(path));
            files.filter(|file| Some(file) == test.junit.as_ref() || file.ends_with(".xml"))
        };
        reports().try_for_each(|stale| scratch.clear(&stale).map(drop))?;

        let folder = format!("{}/", sandbox.work_folder(scratch).display());
        let task = Task {
            repository: test.tree.then(|| self.tree().ok()).flatten().map(|(history, _)| history.root.clone()),
            dependencies: self.dependencies(),
            is_sanitized: test.sanitize,
            variables: vec![("GOCACHE".into(), format!("{folder}{BUILD_CACHE}/go"))],
            ..Task::of_shell(&test.command, Duration::from_secs_f64(timeout_s))
        };
        let mut finished = sandbox.run(scratch, &task)?;
        if finished.ending != Ending::Status(0)
            && !matches!(finished.ending, Ending::Limit(_))
            && machine::lack_of_room().is_some()
        {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // Some runners name a test by its file's whole path.
        finished.output = finished.output.replace(&folder, "");
        finished.messages = finished.messages.replace(&folder, "");
        let mut report = TestReport::default();
        for bytes in reports().filter_map(|file| scratch.read(&file, LONGEST_REPORT)) {
            report.add_junit(&String::from_utf8_lossy(&bytes).replace(&folder, ""));
        }
        for add in [TestReport::add_junit, TestReport::add_jest, TestReport::add_tap, TestReport::add_plain] {
            if report.0.is_empty() && test.junit.is_none() {
                add(&mut report, &finished.output);
            }
        }
        Ok(TestRun::new(report, &finished, test.junit.is_some()))
    }
}
