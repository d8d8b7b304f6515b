//! Grades an answer to a case, and proves that a case is sound. Neither needs a network or a model.
//!
//! Grading has three steps. `answer` reads the reply into an edit. The `checks` examine it and report signals, which
//! are plain facts such as "it does not compile". `judge` then turns the signals into an outcome, and says whether that
//! is doubtful. Keeping the decision in one place means that no check needs to know how much its evidence is worth.
//!
//! A [`Grader`] belongs to one case, and keeps what is expensive to work out about it, such as the real fix's compile
//! errors and test results, for all of its answers. Stored verdicts are tied to [`GRADER`].

pub mod cache;
pub mod checks;
#[cfg(test)]
mod fuzz;
pub mod judge;
mod mutants;
pub mod proof;
mod rates;
mod setup;
pub mod signal;
mod tools;

use std::sync::OnceLock;

use self::checks::compiles::CompileCheck;
use self::checks::fix::{self, Comparer};
use self::checks::simulation::SimulationCheck;
use self::checks::test_check::TestCheck;
pub use self::checks::test_check::{BUILD_CACHE, validation};
use self::checks::{agent_rules, reading, recall, rubric};
use self::judge::Finding;
use self::signal::{Observation, Signal};
pub use self::tools::{Checkout, Tools};
use crate::answer::subject::{Subject, Version};
use crate::answer::{Reader, Reading, blocks};
use crate::suite::cases::case::Case;
use crate::suite::cases::prompt;
use crate::suite::cases::spec::{Check, Spec};
use crate::suite::results::agent_work::{Answer, Work};
use crate::suite::results::{Evidence, Row, reasoning};
use crate::syntax::Language;

/// Goes up when a release changes how answers are judged.
pub const GRADER: u32 = 3;

pub struct GradedAnswer {
    pub row: Row,
    pub signals: Vec<Signal>,
    pub findings: Vec<Finding>,
    /// The case's code as the answer leaves it.
    pub version: Version,
}

/// The compiler that a case's checks use, if any.
pub fn compiler_language(case: &Case) -> Option<Language> {
    let languages: Vec<Language> = match case.template {
        Some(_) => vec![case.language()],
        None => case.code.iter().map(|code| case.language_of(&code.path)).collect(),
    };
    [Language::Cpp, Language::C].into_iter().find(|language| languages.contains(language))
}

/// How a case would be judged, for a row that has no answer.
pub fn evidence_of(case: &Spec) -> Evidence {
    Check::ALL.into_iter().rfind(|check| case.needs(*check)).map_or(Evidence::Rubric, judge::usual_evidence)
}

/// A reply that gives the code back as it was.
pub fn unchanged_answer(case: &Case) -> String {
    if !case.code.is_empty() {
        return prompt::each_code(case, |code| code.before.clone());
    }
    let quoted: Vec<String> =
        blocks::fenced(&case.question).iter().map(|block| prompt::fenced(&block.tag, &block.text)).collect();
    if quoted.is_empty() { "I would change nothing.".to_owned() } else { quoted.join("\n\n") }
}

/// Lends the grader of one case. What it learns of the case serves every answer, on any thread.
pub fn with_grader<T>(case: &Case, tools: &Tools, work: impl FnOnce(&Grader) -> T) -> T {
    let subject = Subject::new(case);
    let reader = Reader::new(&subject);
    let reference =
        case.reference.as_ref().filter(|_| case.code.is_empty() && judges_code(case)).map(|text| reader.read(text));
    work(&Grader {
        subject: &subject,
        reader,
        compile_check: CompileCheck::new(&subject, &tools.toolchain, reference.as_ref()),
        test_check: TestCheck::new(&subject, tools, reference.as_ref()),
        comparer: OnceLock::new(),
        simulation: OnceLock::new(),
    })
}

fn judges_code(case: &Case) -> bool {
    case.has(Check::Compiles) || case.has(Check::Tests)
}

pub struct Grader<'a> {
    pub subject: &'a Subject<'a>,
    test_check: Option<TestCheck<'a>>,
    reader: Reader<'a>,
    compile_check: CompileCheck<'a>,
    comparer: OnceLock<Comparer<'a>>,
    simulation: OnceLock<SimulationCheck>,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    EveryCheck,
    /// Spares the compiler once the answer has failed for certain.
    OutcomeOnly,
}

impl<'a> Grader<'a> {
    pub fn grade(&self, answer: Answer) -> GradedAnswer {
        self.grade_with(answer, Effort::EveryCheck)
    }

    /// Only runs its tests, whose results are remembered.
    pub fn run_tests(&self, Answer { text, work }: Answer) {
        let (answer, _) = reasoning::split(&text.replace("\r\n", "\n"));
        self.test_check.iter().for_each(|check| drop(check.observe(&self.read(&answer, work), &mut Row::default())));
    }

    /// The case's code as an answer leaves it, without a verdict.
    pub fn edit_of(&self, answer: Answer) -> Version {
        self.read(&answer.text.replace("\r\n", "\n"), answer.work).version
    }

    fn read(&self, text: &str, work: Option<&Work>) -> Reading {
        work.map_or_else(|| self.reader.read(text), |work| self.reader.read_work(work, text))
    }

    /// The line diff of a recall case.
    pub fn recalled_by(&self, answer: &str) -> Option<recall::Diff> {
        let case = self.subject.case;
        Some(recall::observe(case, case.recall.as_ref()?, &answer.replace("\r\n", "\n"), &mut Row::default()).1)
    }

    fn comparer(&self) -> &Comparer<'a> {
        self.comparer.get_or_init(|| Comparer::new(self.subject))
    }

    /// None for code that is not C.
    fn simulation(&self) -> Option<&SimulationCheck> {
        let build = || SimulationCheck::new(self.subject, &self.compile_check);
        self.subject.can_be_simulated().then(|| self.simulation.get_or_init(build))
    }

    fn grade_with(&self, Answer { text, work }: Answer, effort: Effort) -> GradedAnswer {
        let case = self.subject.case;
        let (answer, _) = reasoning::split(&text.replace("\r\n", "\n"));
        let mut row = Row { case: case.id.clone(), fingerprint: Some(case.fingerprint().to_owned()), ..Row::default() };
        let reading = if judges_code(case) { self.read(&answer, work) } else { Reading::default() };
        let mut seen = reading::observe(self.subject, Answer { text: &answer, work }, &reading);
        seen.extend(rubric::observe(case, &blocks::as_prose(&answer).unwrap_or_else(|| answer.clone()), &mut row));
        seen.extend(work.and_then(|work| agent_rules::keep(case, work, &mut row)));
        seen.extend(self.test_check.iter().flat_map(|check| check.observe(&reading, &mut row)));
        if case.has(Check::Compiles) {
            self.check_code(&reading, effort, &mut row, &mut seen);
        }
        seen.extend(case.recall.as_ref().map(|wanted| recall::observe(case, wanted, &answer, &mut row).0));
        let findings = judge::decide(case, &seen, &mut row);
        row.false_done = work.map(|_| agent_rules::is_falsely_done(&answer, &findings));
        GradedAnswer { row, signals: seen.iter().map(|it| it.signal).collect(), findings, version: reading.version }
    }

    /// Compares, compiles and simulates, as far as each can still tell something.
    fn check_code(&self, reading: &Reading, effort: Effort, row: &mut Row, seen: &mut Vec<Observation>) {
        let (case, comparer) = (self.subject.case, self.comparer());
        let has = |seen: &[Observation], signal| seen.iter().any(|it| it.signal == signal);
        let answer = comparer.form_of(&reading.version);
        if case.has(Check::Fix) {
            row.stray_lines = Some(fix::stray_lines(comparer, &answer));
            seen.extend(if has(seen, Signal::NothingPlaced) { Vec::new() } else { comparer.observe(&answer) });
        }
        let is_lost = effort == Effort::OutcomeOnly && case.needs(Check::Fix) && has(seen, Signal::Unchanged);
        if !has(seen, Signal::Builds) && !is_lost {
            seen.push(self.compile_check.observe(reading, comparer, &answer));
        }
        let is_tested = has(seen, Signal::PassesTests) || has(seen, Signal::FailsTests);
        if case.has(Check::Fix)
            && (case.needs(Check::Fix) || !is_tested)
            && has(seen, Signal::Builds)
            && !comparer.is_bug_or_fix(&answer)
            && self.compile_check.compiler().is_ok_and(|compiler| compiler.is_some())
            && let Some(simulation) = self.simulation()
        {
            seen.extend(simulation.observe(self.subject, &self.compile_check, &reading.version));
        }
    }
}
