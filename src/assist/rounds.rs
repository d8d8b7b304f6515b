//! The conversation with the writer about one case's test.
//!
//! Each round asks for a test, validates it, and sends back what is wrong with it or which mutants it misses. The
//! writer may ask for more files instead. The best test so far is kept, so a later round cannot make the result worse.
//!
//! Replies from the journal go through the same steps as new ones. An interrupted command therefore resumes where it
//! stopped, and a test that failed for lack of a toolchain is tried again without a new request.

use std::cell::LazyCell;

use anyhow::Result;

use super::project::Project;
use super::reply::{self, RequestedFile, Written};
use super::test_prompt::{TestEnvironment, TestPrompt};
use super::writer::{NoReply, Writer, usual_room};
use super::{AssistJob, Event, is_weak};
use crate::grade::validation::{Flaw, Proved, Strength, TestValidator};
use crate::project_tests::{manifests_for, report_named_in};
use crate::suite::cases::case::{Case, HiddenTest, TestFile, TestFiles};
use crate::suite::cases::prompt::fenced;
use crate::suite::cases::spec::Test;
use crate::suite::results::answers::Reply;
use crate::suite::results::writer_journal::{Conversation, Topic};
use crate::suite::{decode, stable_hash};

/// Long enough for a first build, which later runs need not repeat.
const WRITTEN_TEST_TIMEOUT_S: f64 = 120.0;
const LONGEST_QUOTED_REPLY: usize = 24_000;

pub fn topic(model: &str, case: &Case) -> Topic {
    let facts = [case.prompt_hash.as_str(), case.commit().unwrap_or_default()];
    let case_hash = stable_hash(facts.into_iter().chain(case.code.iter().map(|code| code.after.as_str())));
    Topic { model: model.to_owned(), case: case.id.clone(), task: "test".into(), case_hash }
}

/// How the rounds on a case went.
#[derive(Default)]
pub struct Rounds {
    /// The case's tests from now on, if they are better than those that it had.
    pub tests: Option<Vec<HiddenTest>>,
    /// Why no test, or no better one, came of them.
    pub failure: Option<String>,
    /// A reply is still owed.
    pub is_unfinished: bool,
    /// Whether this command paid for any of the replies.
    pub has_asked: bool,
}

struct TestDialogue<'a> {
    project: &'a Project<'a>,
    trial: TestValidator<'a>,
    model: &'a str,
    manifests: TestFiles,
    timeout_s: f64,
    /// The test that stays, and that a written one joins.
    kept: Option<&'a HiddenTest>,
    best: Option<Proved>,
    failure: Option<String>,
    wanted: Vec<RequestedFile>,
    feedback: String,
    has_seen_survivors: bool,
}

pub fn go_through(work: &AssistJob, writer: &Writer, project: &Project, toolchains: &str) -> Result<Rounds> {
    let (case, options) = (project.case, work.options);
    let (topic, trial) = (topic(&writer.model.name, case), options.testing.trial(case, work.tools));
    let manifests =
        work.on_a_core(|| project.tree.as_ref().map(|tree| manifests_for(&trial, tree)).unwrap_or_default());
    let machine = TestEnvironment { tools: work.tools, testing: &options.testing, toolchains, manifests: &manifests };
    let test_prompt = LazyCell::new(|| work.on_a_core(|| TestPrompt::new(project, &machine, usual_room(writer.model))));
    let Conversation { replies: earlier, superseded, .. } = writer.journal.conversation(&topic);
    let timeout_s = WRITTEN_TEST_TIMEOUT_S.min(options.testing.timeout.as_secs_f64());
    let mut dialogue = TestDialogue::new(project, trial, &writer.model.name, manifests.clone(), timeout_s);
    if !dialogue.choose_kept_test(&[&superseded[..], &earlier].concat()) {
        return Ok(Rounds {
            failure: Some("It has two tests already, which are left as they are".into()),
            ..Rounds::default()
        });
    }
    let (mut rounds, mut replies) = (Rounds::default(), if options.is_fresh { Vec::new() } else { earlier });
    for round in 1..=options.rounds {
        if replies.len() < round {
            (work.on_event)(Event::Step(&case.id, &format!("round {round}")));
            let last = if round == options.rounds && round > 1 {
                "\n\nThis is the last round, so no more files can be sent."
            } else {
                ""
            };
            match writer.ask(&topic, round, |room| {
                test_prompt.prompt(project, &dialogue.wanted, &format!("{}{last}", dialogue.feedback), room)
            })? {
                Ok(reply) => replies.push(reply),
                Err(no_reply) => {
                    rounds.is_unfinished = !matches!(no_reply, NoReply::Impossible(_));
                    dialogue.failure = Some(match no_reply {
                        NoReply::Stopped => "The writer was stopped".into(),
                        NoReply::Failed(cause) => format!("No reply came: {cause}"),
                        NoReply::Impossible(cause) => cause,
                    });
                    break;
                }
            }
            rounds.has_asked = true;
        }
        let reply = &replies[round - 1];
        let is_repeated = replies[..round - 1].last().is_some_and(|last| last.answer == reply.answer);
        (work.on_event)(Event::Step(&case.id, &format!("proving the test of round {round}")));
        if is_repeated || !work.on_a_core(|| dialogue.take(reply)) {
            break;
        }
    }
    rounds.tests = dialogue.better_tests();
    let no_gain = || dialogue.best.is_some().then(|| "The written test catches no more mutants".to_owned());
    rounds.failure = rounds.tests.is_none().then(|| no_gain().or(dialogue.failure.clone())).flatten();
    Ok(rounds)
}

/// Of the mutants that build, the share that are caught.
fn share(caught: usize, all: usize) -> f64 {
    caught as f64 / all.max(1) as f64
}

fn merit(proved: &Proved) -> (bool, f64, bool) {
    let Strength { caught, survivors, .. } = &proved.strength;
    (proved.test.spec.checks.is_some(), share(*caught, caught + survivors.len()), proved.flaws.is_empty())
}

impl<'a> TestDialogue<'a> {
    fn new(
        project: &'a Project<'a>,
        trial: TestValidator<'a>,
        model: &'a str,
        manifests: TestFiles,
        timeout_s: f64,
    ) -> Self {
        let (kept, best, failure, wanted, feedback) = Default::default();
        Self {
            project,
            trial,
            model,
            manifests,
            timeout_s,
            kept,
            best,
            failure,
            wanted,
            feedback,
            has_seen_survivors: false,
        }
    }

    /// Only a test that is just as this writer gave it may be replaced, since any other may hold the user's edits.
    /// False if there is no room for a written test.
    fn choose_kept_test(&mut self, earlier: &[Reply]) -> bool {
        let given = earlier.iter().filter_map(|reply| reply::test_in(reply.answer.as_ref()?, self.project)?.ok());
        let given: Vec<HiddenTest> = given.map(|written| self.as_test(&written)).collect();
        let is_given = |test: &HiddenTest| {
            given.iter().any(|own| own.spec.command == test.spec.command && own.hash_of_files() == test.hash_of_files())
        };
        self.kept = match &self.project.case.hidden_tests[..] {
            [] => None,
            [only] => Some(only).filter(|only| !is_given(only)),
            [first, joined] if is_given(joined) => Some(first),
            _ => return false,
        };
        self.trial.fewest_mutants = self.project.case.test.as_ref().and_then(Test::caught).map_or(0, |(_, all)| all);
        if let Some(kept) = self.kept.filter(|kept| !kept.spec.survivors.is_empty()) {
            self.has_seen_survivors = true;
            self.feedback = format!(
                "# The test that yours joins\n\nThe case has a test of the bug already, and an answer must pass both. {}",
                about_survivors(&kept.spec.survivors)
            );
        }
        true
    }

    fn as_test(&self, written: &Written) -> HiddenTest {
        let generated =
            self.project.generated().map(|(path, text)| (path.clone(), TestFile::new(text.clone().into_bytes())));
        let spec = Test {
            command: written.command.clone(),
            junit: report_named_in(&written.command)
                .filter(|path| !written.files.contains_key(path) && self.project.find(path).is_none()),
            timeout: Some(self.timeout_s),
            tree: self.project.tree.is_some(),
            written_by: Some(self.model.to_owned()),
            ..Test::default()
        };
        HiddenTest { spec, files: generated.chain(self.manifests.clone()).chain(written.files.clone()).collect() }
    }

    /// Whether another round could help.
    fn take(&mut self, reply: &Reply) -> bool {
        let text = reply.answer.as_deref().unwrap_or_default();
        let written = reply::test_in(text, self.project);
        let mut wanted = reply::wanted_in(text, self.project, written.is_some());
        wanted.retain(|file| !self.wanted.contains(file));
        let is_asking = !wanted.is_empty() && (text.contains("NEED:") || self.best.is_none() && !text.contains("```"));
        let outcome = match written {
            None if let Some(reason) = reply::refusal_in(text) => {
                self.failure = Some(format!("The writer sees no way to test it: {reason}"));
                return false;
            }
            None if is_asking => {
                self.wanted.extend(wanted);
                self.failure.get_or_insert("The writer only asked for files".into());
                return true;
            }
            _ if reply.hit_output_limit() => {
                Err("The output limit cut the reply short, so the test must be shorter or --max-tokens higher".into())
            }
            None if self.best.is_some() || self.kept.is_some() && text.contains("DONE") => return false,
            None => Err("It has no command, in a code block marked `sh`".into()),
            Some(written) => written.map_err(Flaw::from).and_then(|written| self.prove(&written)),
        };
        self.wanted.extend(wanted.into_iter().filter(|_| is_asking));
        let (said, goes_on) = match outcome {
            Ok(proved) => self.weigh(proved),
            Err(flaw) => {
                self.failure = Some(format!("The written test was dropped. {}", flaw.cause));
                (about_flaw(&flaw), true)
            }
        };
        let said = self.project.without_secrets(&said);
        let quoted = fenced("text", text[..text.floor_char_boundary(LONGEST_QUOTED_REPLY)].trim());
        self.feedback = format!(
            "# Your last reply\n\n{quoted}\n\n# What came of it\n\n{said}\n\nA new reply replaces the last, so give every file and the command whole."
        );
        goes_on
    }

    fn prove(&self, written: &Written) -> Result<Proved, Flaw> {
        let text: String =
            written.files.values().map(|file| decode(&file.bytes)).chain([written.command.clone()]).collect();
        let prove = |sanitize| {
            let mut test = self.as_test(written);
            test.spec.sanitize = sanitize;
            self.trial.prove(test, &text, self.kept)
        };
        let sanitize = self.project.case.language().is_c_family() && self.trial.tools.sandbox.can_sanitize();
        prove(sanitize).or_else(|flaw| {
            let may_be_the_sanitizer =
                sanitize && ["Sanitizer", "ASan", "asan", "fsanitize"].iter().any(|sign| flaw.log.contains(sign));
            let mut proved = may_be_the_sanitizer.then(|| prove(false).ok()).flatten().ok_or_else(|| flaw.clone())?;
            proved.flaws.push(Flaw { cause: "It works only without the sanitizer".into(), ..flaw });
            Ok(proved)
        })
    }

    /// Keeps the better test. Returns what to tell the writer, and whether that is worth a round.
    fn weigh(&mut self, proved: Proved) -> (String, bool) {
        let Strength { caught, survivors, .. } = &proved.strength;
        let is_better = self.best.as_ref().is_none_or(|best| merit(&proved) > merit(best));
        // Some mutants change nothing, so they go back once, and then only while that helps a weak test.
        let is_worth_it = !self.has_seen_survivors || is_better && is_weak(*caught, caught + survivors.len());
        let goes_on = !proved.flaws.is_empty() || !survivors.is_empty() && is_worth_it;
        self.has_seen_survivors |= !survivors.is_empty();
        self.trial.fewest_mutants = self.trial.fewest_mutants.max(caught + survivors.len());
        let said = ["The test works.".to_owned()].into_iter().chain(proved.flaws.iter().map(about_flaw));
        let said: Vec<String> = said.chain((!survivors.is_empty()).then(|| about_survivors(survivors))).collect();
        // Of two as good, the later has had the more thought.
        if self.best.as_ref().is_none_or(|best| merit(&proved) >= merit(best)) {
            self.best = Some(proved);
        }
        (said.join("\n\n"), goes_on)
    }

    fn better_tests(&self) -> Option<Vec<HiddenTest>> {
        let (best, stored) = (self.best.as_ref()?, self.project.case.test.as_ref());
        let to_beat = stored.map(|test| test.caught().map_or(0.0, |(caught, all)| share(caught, all)));
        let is_new = self.project.case.hidden_tests.iter().all(|test| {
            test.hash_of_files() != best.test.hash_of_files() || test.spec.command != best.test.spec.command
        });
        let replaces_its_own = self.project.case.hidden_tests.len() > usize::from(self.kept.is_some());
        let is_better =
            to_beat.is_none_or(|old| merit(best).1 > old || replaces_its_own && is_new && merit(best).1 == old);
        let mut tests: Vec<HiddenTest> = self.kept.into_iter().chain([&best.test]).cloned().collect();
        best.strength.record_in(&mut tests[0].spec);
        is_better.then_some(tests)
    }
}

fn about_flaw(Flaw { cause, log, .. }: &Flaw) -> String {
    if log.is_empty() { format!("{cause}.") } else { format!("{cause}. The run printed:\n{}", fenced("text", log)) }
}

fn about_survivors(survivors: &[String]) -> String {
    let listed: String = survivors.iter().map(|mutant| format!("- {mutant}\n")).collect();
    format!(
        "These mutants, each the real fix with one thing spoilt, still pass:\n\n{listed}\nAdd checks that catch those that are wrong. \
        Leave one that changes nothing, or only what right fixes could differ in, such as the result for an exotic input. If that holds for all of them, reply only with `DONE`."
    )
}
