//! What one version changes in the original, in steps of the normal form.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use similar::{Algorithm, DiffOp};

use super::form::{Expr, Step};
use super::normal::Normal;
use crate::syntax::diff::diff_ops;

/// A stretch of the original's steps, and the steps that took its place.
#[derive(Clone, Debug)]
pub struct StepHunk {
    pub unit: usize,
    pub old: Range<usize>,
    pub new: Vec<String>,
    pub new_start: usize,
}

#[derive(Debug, Default)]
pub struct NormalDiff {
    pub hunks: Vec<StepHunk>,
    /// Whole statements, and names, operators and literals, each by how many more there are than in the original.
    pub statements: HashMap<String, i32>,
    pub pieces: HashMap<String, i32>,
    /// The variables, fields and functions of the changed steps.
    pub names: BTreeSet<String>,
}

impl NormalDiff {
    pub fn between(original: &[Normal], version: &[Normal]) -> Self {
        let mut change = Self::default();
        for (unit, (old, new)) in original.iter().zip(version).enumerate() {
            let texts = |normal: &'_ Normal| normal.steps.iter().map(|step| step.text.clone()).collect::<Vec<_>>();
            let new_texts = texts(new);
            for op in diff_ops(Algorithm::Myers, &texts(old), &new_texts) {
                if !matches!(op, DiffOp::Equal { .. }) {
                    change.hunks.push(StepHunk {
                        unit,
                        old: op.old_range(),
                        new: new_texts[op.new_range()].to_vec(),
                        new_start: op.new_range().start,
                    });
                    change.count(&old.steps[op.old_range()], -1);
                    change.count(&new.steps[op.new_range()], 1);
                }
            }
            for (own, other, sign) in
                [(&old.declarations, &new.declarations, -1), (&new.declarations, &old.declarations, 1)]
            {
                for declaration in
                    own.iter().filter(|declaration| !other.contains(declaration) && !declaration.contains('$'))
                {
                    *change.statements.entry(declaration.clone()).or_default() += sign;
                }
            }
        }
        change.statements.retain(|_, count| *count != 0);
        change.pieces.retain(|_, count| *count != 0);
        change
    }

    pub fn is_only_wording(&self) -> bool {
        !self.pieces.is_empty() && self.pieces.keys().all(|piece| piece.contains('"'))
    }

    fn count(&mut self, steps: &[Step], sign: i32) {
        for (step, head) in steps.iter().filter_map(|step| Some((step, step.head.as_ref()?))) {
            *self.statements.entry(step.text.clone()).or_default() += sign;
            head.walk(&mut |part| {
                let piece = match part {
                    Expr::Name(name) if name.starts_with('$') => return,
                    Expr::Name(text) | Expr::Atom(text) | Expr::Op(text, _) => text,
                    Expr::Block(_) => return,
                };
                *self.pieces.entry(piece.clone()).or_default() += sign;
                if !matches!(part, Expr::Op(..))
                    && piece.starts_with(|first: char| first.is_alphabetic() || first == '_')
                {
                    self.names.insert(piece.clone());
                }
            });
        }
    }
}

impl StepHunk {
    pub fn is_same(&self, other: &Self) -> bool {
        (self.unit, &self.old, &self.new) == (other.unit, &other.old, &other.new)
    }

    /// The number of the original's steps between two hunks.
    pub fn distance(&self, other: &Self) -> usize {
        if self.unit != other.unit {
            return usize::MAX;
        }
        self.old.start.saturating_sub(other.old.end).max(other.old.start.saturating_sub(self.old.end))
    }
}

/// The share of the counts of `wanted` that `given` has too, in the same direction.
pub fn coverage(wanted: &HashMap<String, i32>, given: &HashMap<String, i32>) -> f32 {
    let shared = |(key, count): (&String, &i32)| {
        given.get(key).filter(|own| own.signum() == count.signum()).map_or(0, |own| own.abs().min(count.abs()))
    };
    let total: i32 = wanted.values().map(|count| count.abs()).sum();
    if total == 0 { 1.0 } else { wanted.iter().map(shared).sum::<i32>() as f32 / total as f32 }
}
