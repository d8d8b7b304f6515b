//! Which answers to a case are so alike that one decision is right for them all.

use crate::answer::Reader;
use crate::grade::Grader;
use crate::grade::checks::rubric::Prose;
use crate::suite::cases::case::{Case, Files};
use crate::suite::cases::spec::Check;
use crate::suite::results::agent_work::{Answer, FilePatch};
use crate::suite::results::{Outcome, Row, reasoning};
use crate::syntax::lexer::same_code;

/// All that an answer does to a case.
pub struct AnswerEffect {
    /// The files whose code it changes.
    files: Files,
    /// Its code, for a case that has no file to edit.
    blocks: Vec<String>,
    /// An agent's changes to any other file.
    patches: Vec<FilePatch>,
    /// Layout can matter, as in a macro. What was built and run then shows it.
    compiles: Option<bool>,
    failed_tests: Option<Vec<String>>,
}

impl AnswerEffect {
    /// None if the answer has no edit, or if more than its edit bears on its verdict.
    pub fn of(grader: &Grader, row: &Row, answer: Answer) -> Option<Self> {
        let (subject, case) = (grader.subject, grader.subject.case);
        let (text, _) = reasoning::split(&answer.text.replace("\r\n", "\n"));
        if row.outcome == Outcome::Truncated || rests_on_more_than_code(case, row, &text) {
            return None;
        }
        let reader = Reader::new(subject);
        let reading = answer.work.map_or_else(|| reader.read(&text), |work| reader.read_work(work, &text));
        // Two answers may differ in just the part that was not understood.
        if reading.has_unplaced || reading.guess.is_some() {
            return None;
        }
        let version = reading.version;
        let mut files = subject.files(&version);
        let mut patches = answer.work.map(|work| work.patches()).unwrap_or_default();
        patches.retain(|patch| !files.contains_key(&patch.path));
        files.retain(|path, code| !same_code(case.language_of(path), code, subject.file(path)));
        let blocks: Vec<String> = match subject.units.is_empty() {
            true => reading.blocks.into_iter().map(|block| block.text).collect(),
            false => {
                let homeless = version.elsewhere.into_iter().filter(|it| !case.tree.contains_key(&it.path));
                homeless.map(|it| format!("{}\n{}", it.path, it.text)).collect()
            }
        };
        let has_edit = !files.is_empty() || blocks.iter().any(|code| !same_code(case.language(), code, ""));
        has_edit.then(|| Self {
            files,
            blocks,
            patches,
            compiles: row.compiles,
            failed_tests: row.failed_tests.clone(),
        })
    }

    pub fn is_same_as(&self, other: &Self, case: &Case) -> bool {
        (self.compiles, &self.failed_tests, &self.patches) == (other.compiles, &other.failed_tests, &other.patches)
            && self.files.keys().eq(other.files.keys())
            && self.blocks.len() == other.blocks.len()
            && self.files.iter().all(|(path, code)| same_code(case.language_of(path), code, &other.files[path]))
            && self.blocks.iter().zip(&other.blocks).all(|(a, b)| same_code(case.language(), a, b))
    }
}

fn rests_on_more_than_code(case: &Case, row: &Row, text: &str) -> bool {
    let fails = |check, faults: &Option<Vec<String>>| case.needs(check) && faults.iter().flatten().next().is_some();
    // A forbidden phrase that seems to be denied also needs a reader.
    let has_forbidden_phrase = || {
        let prose = Prose::new(text);
        case.needs(Check::Claims) && case.must_not_say.iter().any(|term| prose.mentions(term))
    };
    ![Check::Compiles, Check::Fix, Check::Tests].into_iter().any(|check| case.needs(check))
        || fails(Check::Concepts, &row.missing)
        || fails(Check::Claims, &row.bad_claims)
        || fails(Check::Keep, &row.touched)
        || has_forbidden_phrase()
}
