//! Chooses among the fixes: likely, recent and small ones, spread over files and kinds of bug.

use std::collections::{HashMap, HashSet};

use super::Reason;
use super::draft::Draft;
use super::kind::Kind;
use super::scan::Candidate;
use super::symptom::Clarity;
use crate::suite::catalog::Catalog;
use crate::suite::spec::Spec;
use crate::suite::stable_hash;
use crate::syntax::lexer;

const YEAR_SECONDS: f32 = 365.0 * 24.0 * 3600.0;
const PROMISING_SCORE: f32 = 0.75;

pub struct Choice {
    waiting: Vec<Candidate>,
    newest: i64,
    cost_of_a_year: f32,
    by_path: HashMap<String, f32>,
    by_kind: HashMap<Kind, f32>,
    edits: HashSet<String>,
}

impl Choice {
    pub fn new(catalog: &Catalog, needs_test: bool) -> Self {
        let edits = catalog.all().map(|listed| edit_key(&listed.spec)).collect();
        // The dependencies that are installed today fit only recent commits.
        let cost_of_a_year = if needs_test { 0.15 } else { 0.0 };
        Self {
            cost_of_a_year,
            waiting: Vec::new(),
            newest: i64::MIN,
            by_path: HashMap::new(),
            by_kind: HashMap::new(),
            edits,
        }
    }

    pub fn offer(&mut self, fixes: impl Iterator<Item = Candidate>) {
        self.waiting.extend(fixes);
        self.newest = self.waiting.iter().map(|fix| fix.commit.time).fold(self.newest, i64::max);
    }

    pub fn promising(&self) -> usize {
        self.waiting
            .iter()
            .filter(|fix| fix.judgement.score >= PROMISING_SCORE && fix.clarity >= Clarity::Named)
            .count()
    }

    fn merit(&self, fix: &Candidate) -> f32 {
        let years = (self.newest - fix.commit.time) as f32 / YEAR_SECONDS;
        let crowding = 0.03 * self.by_path.get(&fix.first_path).unwrap_or(&0.0).sqrt()
            + 0.02 * self.by_kind.get(&fix.kind).unwrap_or(&0.0).sqrt();
        let clarity = match fix.clarity {
            Clarity::Told => 0.45,
            Clarity::Named => 0.35,
            _ if fix.kind != Kind::WrongResult => 0.2,
            Clarity::Topic => 0.1,
            Clarity::Nothing => 0.0,
        };
        let size = 0.01 * fix.changed_lines as f32 + 0.03 * fix.places as f32;
        fix.judgement.score + clarity - 0.03 * years.sqrt() - self.cost_of_a_year * years - size - crowding
    }

    pub fn take(&mut self, count: usize) -> Vec<Candidate> {
        let mut taken = Vec::new();
        while taken.len() < count {
            let best = (0..self.waiting.len())
                .rev()
                .map(|at| (self.merit(&self.waiting[at]), at))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, at)) = best else { break };
            let fix = self.waiting.remove(at);
            *self.by_path.entry(fix.first_path.clone()).or_default() += 1.0;
            *self.by_kind.entry(fix.kind).or_default() += 1.0;
            taken.push(fix);
        }
        taken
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
        for op in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new)
            .iter()
            .filter(|op| op.tag() != similar::DiffTag::Equal)
        {
            parts.extend([old[op.old_range()].join("\n"), new[op.new_range()].join("\n")]);
        }
    }
    stable_hash(parts)
}
