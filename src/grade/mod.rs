//! Judges an answer, and proves a case. Grading is a function of the two, and needs no network.

pub mod checks;
pub mod finding;
#[cfg(test)]
mod fuzz;
mod mutants;
pub mod proof;
mod tools;
mod verdict;

use std::sync::OnceLock;

use self::checks::compiles::CompileCheck;
use self::checks::fix::{self, Comparer};
use self::checks::rubric::{Claim, Prose};
pub use self::checks::tests::{BUILD_CACHE, trial};
use self::checks::tests::{TestCheck, Tested};
use self::checks::{conduct, recall};
use self::finding::Finding;
pub use self::tools::Tools;
pub use self::verdict::Verdict;
use crate::answer::subject::{Subject, Version};
use crate::answer::{Reader, Reading, blocks};
use crate::simulate::Simulation;
use crate::suite::case::Case;
use crate::suite::results::{Evidence, Outcome, Row};
use crate::suite::spec::{Check, Spec};
use crate::suite::work::{Answer, Work};
use crate::suite::{prompt, reasoning};
use crate::syntax::Language;

/// Goes up when a release changes how answers are judged.
pub const GRADER: u32 = 2;

const BEYOND: &str = "it also changes files that the case does not have";
const NO_CODE: &str = "It has no code";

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
    Check::ALL.into_iter().rfind(|check| case.needs(*check)).map_or(Evidence::Rubric, finding::usual_evidence)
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

/// Lends a judge of one case. What it learns of the case serves every answer, on any thread.
pub fn with_judge<T>(case: &Case, tools: &Tools, work: impl FnOnce(&Judge) -> T) -> T {
    let subject = Subject::new(case);
    let reader = Reader::new(&subject);
    let reference =
        case.reference.as_ref().filter(|_| case.code.is_empty() && judges_code(case)).map(|text| reader.read(text));
    work(&Judge {
        subject: &subject,
        tools,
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

pub struct Judge<'a> {
    pub subject: &'a Subject<'a>,
    tools: &'a Tools,
    test_check: Option<TestCheck<'a>>,
    reader: Reader<'a>,
    compile_check: CompileCheck<'a>,
    comparer: OnceLock<Comparer<'a>>,
    simulation: OnceLock<Simulation>,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    EveryCheck,
    /// Spares the compiler once the answer has failed for certain.
    OutcomeOnly,
}

impl<'a> Judge<'a> {
    pub fn grade(&self, answer: Answer) -> Verdict {
        self.grade_with(answer, Effort::EveryCheck)
    }

    /// Only runs its tests, whose results are remembered.
    pub fn run_tests(&self, Answer { text, work }: Answer) {
        let (answer, _) = reasoning::split(&text.replace("\r\n", "\n"));
        self.test_check.iter().for_each(|check| drop(check.judge(&self.read(&answer, work), &mut Row::default())));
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
        Some(recall::judge(case, case.recall.as_ref()?, &answer.replace("\r\n", "\n"), &mut Row::default()).1)
    }

    fn comparer(&self) -> &Comparer<'a> {
        self.comparer.get_or_init(|| Comparer::new(self.subject))
    }

    /// None for code that is not C.
    fn simulation(&self) -> Option<&Simulation> {
        let build = || Simulation::new(self.subject, &self.compile_check);
        self.subject.can_be_simulated().then(|| self.simulation.get_or_init(build))
    }

    fn grade_with(&self, Answer { text, work }: Answer, effort: Effort) -> Verdict {
        let case = self.subject.case;
        let (answer, _) = reasoning::split(&text.replace("\r\n", "\n"));
        let mut row = Row { case: case.id.clone(), fingerprint: Some(case.fingerprint().to_owned()), ..Row::default() };
        let mut findings = self.apply_rubric(&blocks::as_prose(&answer).unwrap_or_else(|| answer.clone()), &mut row);
        findings.extend(work.and_then(|work| conduct::keep(case, work, &mut row)));
        let reading = if judges_code(case) { self.read(&answer, work) } else { Reading::default() };
        let tested = self.test_check.as_ref().map(|check| (check, check.judge(&reading, &mut row)));
        if case.has(Check::Compiles) {
            let passes_tests = tested.as_ref().and_then(|(_, tested)| tested.finding.holds);
            self.check_code(&reading, effort, passes_tests, &mut row, &mut findings);
        }
        if let Some((check, tested)) = tested {
            findings.push(with_doubts_of_tests(check, tested, &reading, &findings));
        }
        findings.extend(case.recall.as_ref().map(|wanted| recall::judge(case, wanted, &answer, &mut row).0));
        verdict::decide(case, &findings, Answer { text: &answer, work }.is_empty(), &mut row);
        row.false_done = work.map(|_| conduct::is_falsely_done(&answer, &findings));
        if row.outcome == Outcome::Skipped {
            (row.compiles, row.doubtful) = (None, false);
        }
        Verdict { row, findings, version: reading.version }
    }

    fn apply_rubric(&self, answer: &str, row: &mut Row) -> Vec<Finding> {
        let case = self.subject.case;
        let prose = Prose::new(answer);
        let quoted = |terms: &[String]| terms.iter().map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(", ");
        let mut findings = Vec::new();
        if case.has(Check::Concepts) {
            let missing: Vec<String> =
                case.must_mention.iter().filter(|term| !prose.mentions(term)).map(ToString::to_string).collect();
            findings.push(match missing.is_empty() {
                true => Finding::holds(Check::Concepts, "It mentions every concept"),
                false => Finding::fails(Check::Concepts, &format!("It does not mention {}", quoted(&missing))),
            });
            row.concepts = Some(format!("{}/{}", case.must_mention.len() - missing.len(), case.must_mention.len()));
            row.missing = Some(missing);
        }
        if case.has(Check::Claims) {
            let claims: Vec<(Claim, String)> =
                case.must_not_say.iter().map(|term| (prose.claim(term), term.to_string())).collect();
            let those = |wanted: Claim| {
                claims.iter().filter(|(claim, _)| *claim == wanted).map(|(_, term)| term.clone()).collect::<Vec<_>>()
            };
            let (asserted, denied) = (those(Claim::Asserted), those(Claim::Denied));
            findings.push(if !asserted.is_empty() {
                Finding::fails(Check::Claims, &format!("It claims {}", quoted(&asserted)))
            } else if !denied.is_empty() {
                Finding::holds(Check::Claims, &format!("It has {}, but seems to deny it", quoted(&denied))).doubtful()
            } else {
                Finding::holds(Check::Claims, "It makes no forbidden claim")
            });
            row.bad_claims = Some(asserted);
        }
        findings
    }

    fn check_code(
        &self,
        reading: &Reading,
        effort: Effort,
        passes_tests: Option<bool>,
        row: &mut Row,
        findings: &mut Vec<Finding>,
    ) {
        let case = self.subject.case;
        let comparer = self.comparer();
        let answered = comparer.normalise(&reading.version);
        let fix = case.has(Check::Fix).then(|| comparer.judge(&reading.version, &answered));
        let suspicion = fix.as_ref().filter(|fix| fix.is_doubtful).map(|fix| fix.is_nearly_sure);
        let mut fix = fix.map(|fix| with_doubts(fix, reading, &answered));
        let is_settled =
            case.needs(Check::Fix) && fix.as_ref().is_some_and(|fix| fix.holds == Some(false) && !fix.is_doubtful);
        if passes_tests == Some(true) && !reading.blocks.is_empty() {
            row.compiles = Some(true);
            findings.push(Finding::holds(Check::Compiles, "Its tests built and ran it"));
        } else if effort == Effort::EveryCheck || !is_settled {
            let mut compiles = self.compile_check.judge(reading, comparer, &answered);
            if let Some(doubt) =
                reading.doubt.or(reading.is_beyond_the_case.then_some(BEYOND)).filter(|_| compiles.holds == Some(false))
            {
                compiles = compiles.doubtful_as(doubt);
            }
            row.compiles = compiles.holds;
            findings.push(compiles);
        }
        if let Some(is_suspected) = suspicion
            && row.compiles == Some(true)
            && (passes_tests.is_none() || case.needs(Check::Fix))
            && let Some(simulated) =
                self.simulation().and_then(|it| it.judge(&self.compile_check, &reading.version, is_suspected))
        {
            fix = Some(with_doubts(simulated, reading, &answered));
        }
        if let Some(fix) = fix {
            row.fix = fix.holds;
            row.stray_lines = Some(fix::stray_lines(comparer, &reading.version, &answered));
            findings.push(fix);
        }
    }
}

/// A failure is no surer than the reading of the answer, and a pass no surer than the test's reach.
fn with_doubts_of_tests(check: &TestCheck, tested: Tested, reading: &Reading, others: &[Finding]) -> Finding {
    let surely_holds = |check| others.iter().any(|it| it.check == check && it.holds == Some(true) && !it.is_doubtful);
    let lacks_a_part = reading.has_unplaced || reading.version.elsewhere.iter().any(|hunk| hunk.path.is_empty());
    // A written test links only some of the project, and the answer may call the rest.
    let may_lack_a_part = || check.is_written() && tested.has_build_error && surely_holds(Check::Compiles);
    let doubt = match tested.finding.holds {
        Some(false) => (reading.doubt.or(lacks_a_part.then_some("some of its code could not be placed")))
            .or(may_lack_a_part().then_some("it may use a part of the project that the written test leaves out"))
            .map(str::to_owned),
        Some(true) if !surely_holds(Check::Fix) => check
            .unguarded_change(reading)
            .map(|place| format!("it changes {place}, which the tests are not known to guard")),
        _ => None,
    };
    doubt.into_iter().fold(tested.finding, |finding, doubt| finding.doubtful_as(&doubt))
}

/// A verdict is no surer than the reading of the answer on which it rests.
fn with_doubts(finding: Finding, reading: &Reading, answered: &fix::Answered) -> Finding {
    match reading.doubt {
        _ if reading.has_unplaced && answered.iter().all(Option::is_none) => {
            Finding::fails(Check::Fix, "It is unclear where its code goes").doubtful()
        }
        _ if reading.has_unplaced && finding.holds == Some(false) => {
            finding.doubtful_as("some of its code could not be placed")
        }
        _ if reading.is_beyond_the_case && finding.holds == Some(false) => finding.doubtful_as(BEYOND),
        Some(doubt) => finding.doubtful_as(doubt),
        None => finding,
    }
}
