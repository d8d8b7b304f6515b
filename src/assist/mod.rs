//! Gives cases tests and better questions. It implements `add-tests`, `reword`, and `--assist` of `mine` and `try`.
//!
//! The tests that came with a fix are tried first, since they cost nothing. Where there is none, or only a weak one, a
//! model is asked to write one. That model is called the writer, and unlike a model under evaluation it is shown the
//! real fix. `rounds` holds the conversation about a test, `wording` the one about a question, and `writer` sends the
//! requests.
//!
//! Nothing that the writer produces is trusted. A test is kept only after `grade::validation` has run it against the
//! bug and the real fix, and a question only if it does not give the fix away. So no model ever judges an answer.

mod bug_report;
mod cores;
mod project;
mod related_code;
mod reply;
mod rounds;
mod test_prompt;
mod toolchains;
mod wording;
mod writer;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use rayon::prelude::*;

use self::cores::Cores;
use self::project::Project;
use self::related_code::RelatedCode;
use self::test_prompt::{TestEnvironment, TestPrompt};
pub use self::wording::ROUNDS as WORDING_ROUNDS;
pub use self::writer::Usage;
use self::writer::{Writer, usual_room, with_writer};
use crate::endpoint::{Model, Status, Stop};
use crate::grade::Tools;
use crate::project_tests::{Found, TestFinder, Testing};
use crate::suite::Suite;
use crate::suite::cases::case::Case;
use crate::suite::cases::case_editor;
use crate::suite::cases::catalog::{Catalog, State};
use crate::suite::cases::spec::Spec;
use crate::suite::results::writer_journal::WriterJournal;
use crate::syntax::secrets::holds_secret;

/// After this many cases in a row, the writer is taken to be too weak, or the project not to build here.
const MOST_FAILURES: usize = 5;
const NO_CODE: &str = "It has no `[[code]]`, so there is no real fix to prove a test on";
const NO_OWN_TEST: &str = "The fix came without a test";

pub struct Options {
    pub testing: Testing,
    pub model: Option<Model>,
    pub jobs: usize,
    pub rounds: usize,
    /// Ask again, whatever the journal has.
    pub is_fresh: bool,
    /// The user named the cases, so any mutant that survives is reason to ask.
    pub is_named: bool,
}

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Tests,
    Questions,
    /// With the cases just mined. Questions come first, since a test may demand only what the question allows.
    Both(&'a [String]),
}

pub enum Event<'a> {
    /// A stage begins, with that many cases.
    Stage(&'static str, usize),
    /// What is being done with a case.
    Step(&'a str, &'a str),
    Status(&'a str, Status<'a>),
    /// The project's own test of a case was proved.
    Found(&'a str, &'a Found),
    /// The stage is done with a case, and has this to say.
    Done(&'a str, Option<&'a str>),
}

pub type OnEvent<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Default)]
pub struct Outcome {
    /// By case: why it has no test or no stronger one, or what there is to say of its question.
    pub reasons: BTreeMap<String, String>,
    pub usage: Usage,
    pub stop: Option<Stop>,
    /// Cases that the writer has yet to finish.
    pub unfinished: usize,
}

pub struct AssistJob<'a> {
    suite: &'a Suite,
    tools: &'a Tools,
    options: &'a Options,
    on_event: OnEvent<'a>,
    reasons: Mutex<BTreeMap<String, String>>,
    cores: Cores,
}

pub fn is_weak(caught: usize, all: usize) -> bool {
    caught * 10 < all * 9
}

/// So weak that the user should be warned, and not only the writer asked for more.
pub fn has_very_weak_test(case: &Spec) -> bool {
    case.tests().filter_map(|test| test.caught()).any(|(caught, all)| caught * 2 < all)
}

/// The drafts that `--assist` took up with this model, and has not finished.
pub fn unfinished_drafts(suite: &Suite, model: &Model) -> Result<Vec<String>> {
    let (catalog, journal) = (Catalog::read(suite), WriterJournal::read(suite)?);
    let is_open = |case: &Case| {
        journal.is_open(&wording::topic(&model.name, case))
            || case.test.is_none() && case.no_bug().is_none() && journal.is_open(&rounds::topic(&model.name, case))
    };
    let drafts = catalog.in_state(State::Draft).flat_map(|listed| catalog.load(listed));
    Ok(drafts.filter(is_open).map(|case| case.id.clone()).collect())
}

impl<'a> AssistJob<'a> {
    pub fn new(suite: &'a Suite, tools: &'a Tools, options: &'a Options, on_event: OnEvent<'a>) -> Self {
        Self { suite, tools, options, on_event, reasons: Mutex::default(), cores: Cores::new() }
    }

    pub fn run(self, ids: &[String], task: Task) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        match &self.options.model {
            None => self.add_project_tests(ids)?,
            Some(model) => {
                let journal = WriterJournal::open(self.suite)?;
                let costs =
                    journal.costs(&model.name, |case| ids.iter().any(|id| id == case) && !self.options.is_fresh);
                let work = |writer: &Writer| {
                    match task {
                        Task::Questions => return Ok((wording::reword(&self, writer, ids)?, None)),
                        Task::Both(new) => {
                            _ = wording::reword(&self, writer, &wording::take_up(&self, writer, ids, new)?)?
                        }
                        Task::Tests => {}
                    }
                    self.add_project_tests(ids)?;
                    self.add_written_tests(writer, ids)
                };
                let ((unfinished, own_stop), usage, stop) =
                    with_writer(model, &journal, self.options.jobs, &costs, self.on_event, work)?;
                outcome = Outcome { usage, stop: stop.or(own_stop), unfinished, ..outcome };
            }
        }
        Ok(Outcome { reasons: self.reasons.into_inner().unwrap_or_default(), ..outcome })
    }

    /// The cases that a writer could be sent, unless the project's own tests turn out to be enough.
    pub fn to_be_written(&self, ids: &[String], model: &Model) -> Result<Vec<Spec>> {
        let (catalog, journal) = (Catalog::read(self.suite), WriterJournal::read(self.suite)?);
        let mut specs = Vec::new();
        for id in ids {
            let case = catalog.load(catalog.find(id)?)?;
            specs.extend(self.wants_a_written_test(&case, model, &journal).then(|| Spec::clone(&case)));
        }
        Ok(specs)
    }

    /// The prompt of a case's first round, as nearly as it can be made without running anything.
    pub fn first_prompt(&self, case: &Case, model: &Model) -> Option<String> {
        let (project, room) = (Project::of(case, self.tools).ok()?, usual_room(model));
        let machine = TestEnvironment {
            tools: self.tools,
            testing: &self.options.testing,
            toolchains: "",
            manifests: &Default::default(),
        };
        Some(TestPrompt::new(&project, &machine, room).prompt(&project, &[], "", room))
    }

    pub fn wording_prompt(&self, case: &Case, model: &Model) -> String {
        let project = Project::or_own_files(case, self.tools);
        wording::prompt(case, &RelatedCode::new(&project), self.tools, usual_room(model))
    }

    fn on_a_core<T>(&self, work: impl FnOnce() -> T) -> T {
        let _core = self.cores.take();
        work()
    }

    fn done(&self, id: &str, reason: Option<String>) {
        (self.on_event)(Event::Done(id, reason.as_deref().filter(|it| ![NO_CODE, NO_OWN_TEST].contains(it))));
        if let Ok(mut reasons) = self.reasons.lock() {
            drop(match reason {
                Some(reason) => reasons.insert(id.to_owned(), reason),
                None => reasons.remove(id),
            });
        }
    }

    fn add_project_tests(&self, ids: &[String]) -> Result<()> {
        let (catalog, finder) = (Catalog::read(self.suite), TestFinder::default());
        let mut chosen = ids.iter().map(|id| catalog.find(id)).collect::<Result<Vec<_>>>()?;
        chosen
            .retain(|it| it.spec.test.as_ref().is_none_or(|test| test.strength.is_none() && !it.spec.code.is_empty()));
        (self.on_event)(Event::Stage("the project's tests", chosen.len()));
        chosen.par_iter().with_max_len(1).try_for_each(|listed| {
            let (case, testing) = (catalog.load(listed)?, &self.options.testing);
            (self.on_event)(Event::Step(&case.id, "proving"));
            let tests = match case.hidden_tests.clone() {
                _ if case.code.is_empty() => Err(NO_CODE.to_owned()),
                mut tests if !tests.is_empty() => match testing.trial(&case, self.tools).measure() {
                    Ok(strength) => {
                        strength.record_in(&mut tests[0].spec);
                        Ok(tests)
                    }
                    Err(flaw) => Err(format!("Its strength cannot be measured. {}", flaw.cause)),
                },
                _ => match testing.find(&case, &finder, self.tools) {
                    Some(Ok(found)) => {
                        (self.on_event)(Event::Found(&case.id, &found));
                        Ok(vec![found.test])
                    }
                    Some(Err(cause)) => Err(format!("The fix's own test is not used. {cause}")),
                    None => Err(NO_OWN_TEST.to_owned()),
                },
            };
            tests.iter().try_for_each(|tests| case_editor::set_tests(self.suite, listed, tests))?;
            self.done(&case.id, tests.err());
            Ok(())
        })
    }

    fn wants_a_written_test(&self, case: &Case, model: &Model, journal: &WriterJournal) -> bool {
        if case.code.is_empty() || case.no_bug().is_some() && !self.options.is_named {
            return false;
        }
        let Some(test) = &case.test else { return true };
        let conversation = journal.conversation(&rounds::topic(&model.name, case));
        let is_lacking =
            test.caught().is_none_or(|(caught, all)| is_weak(caught, all) || self.options.is_named && caught < all);
        match conversation.ended_within {
            _ if self.options.is_fresh => is_lacking,
            Some(rounds) => is_lacking && rounds < self.options.rounds,
            None => is_lacking || !conversation.replies.is_empty(),
        }
    }

    /// Returns how many cases are unfinished, and why the writer was given up, if it was.
    fn add_written_tests(&self, writer: &Writer, ids: &[String]) -> Result<(usize, Option<Stop>)> {
        let catalog = Catalog::read(self.suite);
        let mut specs = self.to_be_written(ids, writer.model)?;
        // A test that cannot run here cannot be strengthened here.
        specs.retain(|spec| {
            spec.test.as_ref().is_none_or(|test| test.strength.is_some()) && self.tools.sandbox.trouble().is_none()
        });
        // A quota should go first to the cases that have no test.
        specs.sort_by_key(|spec| spec.test.is_some());
        (self.on_event)(Event::Stage("written tests", specs.len()));
        let (finished, failures) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let has_given_up = AtomicBool::new(false);
        writer.each(&specs, |spec| {
            let listed = catalog.find(&spec.id)?;
            let case = catalog.load(listed)?;
            let rounds = match Project::of(&case, self.tools)
                .and_then(|project| refuse_secrets(&case).map(|()| project))
            {
                Ok(project) => rounds::go_through(self, writer, &project, &toolchains::describe(&case, self.tools))?,
                Err(cause) => rounds::Rounds { failure: Some(cause), ..Default::default() },
            };
            rounds.tests.iter().try_for_each(|tests| case_editor::set_tests(self.suite, listed, tests))?;
            if !rounds.is_unfinished {
                finished.fetch_add(1, Relaxed);
                writer.journal.end(&rounds::topic(&writer.model.name, &case), self.options.rounds)?;
            }
            if rounds.tests.is_some() {
                failures.store(0, Relaxed);
            } else if rounds.has_asked
                && !rounds.is_unfinished
                && case.test.is_none()
                && failures.fetch_add(1, Relaxed) + 1 >= MOST_FAILURES
            {
                has_given_up.store(true, Relaxed);
                writer.stop();
            }
            self.done(&case.id, rounds.failure);
            Ok(())
        })?;
        let unfinished = specs.len() - finished.into_inner();
        let advice = "A stronger model would do better. If the reasons above are errors of the build, install what the project needs";
        let cause = format!("it wrote no usable test for {MOST_FAILURES} cases in a row. {advice}.");
        Ok((unfinished, has_given_up.into_inner().then_some(Stop::new(cause))))
    }
}

fn refuse_secrets(case: &Case) -> Result<(), String> {
    match case.code.iter().any(|code| holds_secret(&code.before) || holds_secret(&code.after))
        || case.other_change.iter().any(|it| holds_secret(&it.before) || holds_secret(&it.after))
    {
        true => Err("Its code holds something like a key or password, so it is not sent".into()),
        false => Ok(()),
    }
}
