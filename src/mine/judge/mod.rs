//! How likely a commit is to be a bug fix, from its message and its diff together.

mod shape;
mod words;

pub use shape::{Shape, shapes, token_balance};

use super::message::Message;
use super::patch::Patch;
use crate::syntax::roles::Role;

/// The weights are those of a logistic regression; docs/mining.md has the method.
const PRIOR: f32 = -1.7;
const THRESHOLD: f32 = 0.55;

pub struct Judgement {
    /// From 0 to 1.
    pub score: f32,
    /// Each sign with its weight, the strongest first.
    pub signs: Vec<(&'static str, f32)>,
}

impl Judgement {
    pub fn is_fix(&self) -> bool {
        self.score >= THRESHOLD
    }

    pub fn ruled_out(reason: &'static str) -> Self {
        Self { score: 0.0, signs: vec![(reason, -1.0)] }
    }

    pub fn reasons(&self) -> Vec<String> {
        self.signs.iter().map(|(sign, weight)| format!("{} {sign}", if *weight > 0.0 { '+' } else { '-' })).collect()
    }
}

pub fn judge(raw_message: &str, message: &Message, patch: &Patch) -> Judgement {
    if patch.is_sweeping {
        return Judgement::ruled_out("changes too many files");
    }
    if patch.files.is_empty() {
        return Judgement::ruled_out(match patch {
            Patch { touches_comments: true, .. } => "changes only comments or layout",
            Patch { whole_files: 1.., .. } => "only adds or removes files",
            Patch { touches_foreign: true, .. } => "changes only vendored or generated code",
            _ => "changes only tests, documents or settings",
        });
    }
    let mut signs: Vec<_> = shapes(patch).into_iter().map(Shape::sign).collect();
    if patch.files.iter().all(|file| file.role == Role::Build) {
        signs = vec![("changes only build files", -2.0)];
        signs.extend(words::build_signs(message));
    } else {
        signs.extend(words::signs(raw_message, message));
    }
    signs.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let odds = PRIOR + signs.iter().map(|(_, weight)| weight).sum::<f32>();
    Judgement { score: (1000.0 / (1.0 + (-odds).exp())).round() / 1000.0, signs }
}
