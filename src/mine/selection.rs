//! Chooses which of the candidate fixes become drafts.
//!
//! It prefers commits that are likely to be fixes, need reasoning, describe their symptom and are recent. The choice is
//! greedy, and each pick lowers the merit of other fixes in the same file or of the same kind, so that the suite is
//! varied. The description matters less where a model or a test will supply the question. A fix that makes the same
//! edit as an existing case, such as a cherry-pick, is refused.

use std::collections::{HashMap, HashSet};

use super::Reason;
use super::bug_kind::BugKind;
use super::classifier::SURE;
use super::draft::Draft;
use super::scan::Candidate;
use super::symptom::Clarity;
use crate::suite::cases::catalog::Catalog;
use crate::suite::cases::spec::Spec;
use crate::suite::stable_hash;
use crate::syntax::diff::diff_ops;
use crate::syntax::{Language, lexer};

const YEAR_SECONDS: f32 = 365.0 * 24.0 * 3600.0;
/// Running a C function in search of its symptom takes time, and in some projects seldom finds one.
const MOST_FRUITLESS_SIMULATIONS: usize = 20;
const WEIGHT_OF_REASONING: f32 = 1.6;
const PROMISING_HARDNESS: f32 = 0.4;

pub struct Selector {
    waiting: Vec<Candidate>,
    newest: i64,
    needs_test: bool,
    /// No writer and no test will supply the question.
    needs_own_words: bool,
    by_path: HashMap<String, f32>,
    by_kind: HashMap<BugKind, f32>,
    edits: HashSet<String>,
    fruitless_simulations: usize,
}

impl Selector {
    pub fn new(catalog: &Catalog, needs_test: bool, has_writer: bool) -> Self {
        let edits = catalog.all().map(|listed| edit_key(&listed.spec)).collect();
        Self {
            needs_test,
            needs_own_words: !needs_test && !has_writer,
            waiting: Vec::new(),
            newest: i64::MIN,
            by_path: HashMap::new(),
            by_kind: HashMap::new(),
            edits,
            fruitless_simulations: 0,
        }
    }

    pub fn offer(&mut self, fixes: impl Iterator<Item = Candidate>) {
        self.waiting.extend(fixes);
        self.newest = self.waiting.iter().map(|fix| fix.commit.time).fold(self.newest, i64::max);
    }

    pub fn promising(&self, is_lenient: bool) -> usize {
        let is_promising = |fix: &&Candidate| {
            fix.judgement.score >= SURE
                && fix.judgement.hardness >= PROMISING_HARDNESS
                && (fix.clarity >= if is_lenient { Clarity::Named } else { Clarity::Told } || !self.needs_own_words)
        };
        self.waiting.iter().filter(is_promising).count()
    }

    fn merit(&self, fix: &Candidate) -> f32 {
        let years = (self.newest - fix.commit.time) as f32 / YEAR_SECONDS;
        // Old code needs the dependencies of its day, and in some languages an old toolchain too.
        let cost_of_a_year = match Language::from_path(&fix.first_path) {
            _ if self.needs_test => 0.15,
            language if language.tests.old_code_still_builds => 0.02,
            _ => 0.05,
        };
        let repetition_penalty = 0.03 * self.by_path.get(&fix.first_path).unwrap_or(&0.0).sqrt()
            + 0.02 * self.by_kind.get(&fix.kind).unwrap_or(&0.0).sqrt();
        let clarity = match fix.clarity {
            Clarity::Told => 0.55,
            Clarity::Named => 0.3,
            Clarity::Vague | Clarity::Nothing => 0.0,
        };
        let clarity = if self.needs_own_words { clarity } else { clarity / 3.0 };
        let reasoning = fix.judgement.hardness - if fix.judgement.is_about_a_platform() { 0.25 } else { 0.0 };
        fix.judgement.score + WEIGHT_OF_REASONING * reasoning + clarity - cost_of_a_year * years - repetition_penalty
    }

    /// Whatever its merit, a fix of which little can be said comes after the others, and one of which nothing can, last.
    fn rank(&self, fix: &Candidate) -> (Clarity, f32) {
        let expected = if self.is_worth_observing(fix) { Clarity::Vague } else { fix.clarity };
        (if self.needs_own_words { expected.min(Clarity::Named) } else { Clarity::Named }, self.merit(fix))
    }

    pub fn take(&mut self, count: usize) -> Vec<Candidate> {
        let mut taken = Vec::new();
        while taken.len() < count {
            let best = (0..self.waiting.len())
                .rev()
                .map(|at| (self.rank(&self.waiting[at]), at))
                .max_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let Some((_, at)) = best else { break };
            let fix = self.waiting.remove(at);
            self.count(&fix, 1.0);
            taken.push(fix);
        }
        taken
    }

    /// Whether the fix was chosen for a question that did not come about.
    pub fn expected_more(&self, fix: &Candidate, draft: &Draft) -> bool {
        self.needs_own_words && draft.clarity < self.rank(fix).0
    }

    /// It competes again with the question that it has.
    pub fn offer_again(&mut self, mut fix: Candidate, draft: Draft) {
        self.count(&fix, -1.0);
        self.fruitless_simulations += usize::from(fix.may_be_observed);
        (fix.clarity, fix.may_be_observed, fix.draft) = (draft.clarity, false, Some(Box::new(draft)));
        self.waiting.push(fix);
    }

    fn count(&mut self, fix: &Candidate, step: f32) {
        *self.by_path.entry(fix.first_path.clone()).or_default() += step;
        *self.by_kind.entry(fix.kind).or_default() += step;
    }

    fn is_worth_observing(&self, fix: &Candidate) -> bool {
        fix.may_be_observed && self.fruitless_simulations < MOST_FRUITLESS_SIMULATIONS
    }

    /// Refuses a cherry-pick of a fix that is a case already.
    pub fn admit(&mut self, draft: Draft) -> Result<Draft, Reason> {
        if self.edits.insert(edit_key(&draft.case)) { Ok(draft) } else { Err(Reason::Repeated) }
    }
}

/// The same for one edit of one function, wherever the file lies and whatever has changed around it.
fn edit_key(spec: &Spec) -> String {
    let mut parts = Vec::new();
    for code in &spec.code {
        let lines = |text: &str| {
            lexer::code_lines(spec.language_of(&code.path), text).into_iter().map(|line| line.key).collect::<Vec<_>>()
        };
        let (old, new) = (lines(&code.before), lines(&code.after));
        parts.extend(code.symbol.clone());
        for op in
            diff_ops(similar::Algorithm::Myers, &old, &new).iter().filter(|op| op.tag() != similar::DiffTag::Equal)
        {
            parts.extend([old[op.old_range()].join("\n"), new[op.new_range()].join("\n")]);
        }
    }
    stable_hash(parts)
}
