//! Estimates how likely a commit is to be a bug fix, and how likely that fix is to need reasoning.
//!
//! `words` finds features in the message and `shape` finds them in the diff; the code calls them signs. Both estimates
//! are logistic regressions over those, so a score can be explained by listing the signs that moved it.
//! `scripts/fit_signs.py` fits `weights.tsv`, and `docs/measurements.md` has the method.

mod shape;
mod words;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub use self::shape::{Shape, shapes, token_balance};
use super::message::Message;
use super::patch::Patch;
use crate::syntax::roles::Role;

const THRESHOLD: f32 = 0.55;
pub const SURE: f32 = 0.75;
const HARD: f32 = 0.55;
/// The row of the table that holds the intercepts.
const ALWAYS: &str = "any commit";

#[derive(Deserialize)]
struct Weight {
    sign: String,
    fix: f32,
    hard: f32,
}

static WEIGHTS: LazyLock<HashMap<String, Weight>> = LazyLock::new(|| {
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(&include_bytes!("weights.tsv")[..]);
    table.deserialize().map(|row| row.map(|row: Weight| (row.sign.clone(), row)).expect("a row of weights")).collect()
});

#[derive(Default)]
pub struct Judgement {
    /// The chance that it is a fix.
    pub score: f32,
    /// The chance that, as a fix, it cannot be seen at a glance.
    pub hardness: f32,
    pub signs: Vec<&'static str>,
    ruled_out_by: Option<&'static str>,
}

impl Judgement {
    fn of(mut signs: Vec<&'static str>) -> Self {
        signs.sort_by(|a, b| WEIGHTS[*b].fix.abs().total_cmp(&WEIGHTS[*a].fix.abs()));
        let chance = |weight: fn(&Weight) -> f32| {
            let odds: f32 = signs.iter().chain(&[ALWAYS]).map(|sign| weight(&WEIGHTS[*sign])).sum();
            (1000.0 / (1.0 + (-odds).exp())).round() / 1000.0
        };
        Self { score: chance(|it| it.fix), hardness: chance(|it| it.hard), signs, ruled_out_by: None }
    }

    pub fn ruled_out(reason: &'static str) -> Self {
        Self { ruled_out_by: Some(reason), ..Self::default() }
    }

    pub fn is_fix(&self) -> bool {
        self.score >= THRESHOLD
    }

    /// Such a fix is often hard only for lack of knowledge that no prompt has.
    pub fn is_about_a_platform(&self) -> bool {
        self.signs.contains(&words::ABOUT_A_PLATFORM)
    }

    /// Whether it is fair, and likely to need real reasoning.
    pub fn is_hard(&self) -> bool {
        let has = |shape: Shape| self.signs.contains(&shape.sign());
        // A larger commit with a middling score is often a feature.
        self.score >= SURE
            && self.hardness >= HARD
            && has(Shape::Sizable)
            && !has(Shape::InShortFunction)
            && !self.is_about_a_platform()
    }

    /// The signs that count, the strongest first.
    pub fn reasons(&self) -> Vec<String> {
        let weighed =
            self.signs.iter().map(|sign| (*sign, WEIGHTS[*sign].fix)).filter(|(_, weight)| weight.abs() >= 0.1);
        let all = self.ruled_out_by.map(|reason| (reason, -1.0)).into_iter().chain(weighed);
        all.map(|(sign, weight)| format!("{} {sign}", if weight > 0.0 { '+' } else { '-' })).collect()
    }
}

pub fn judge(raw_message: &str, message: &Message, patch: &Patch, shapes: &[Shape]) -> Judgement {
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
    if patch.files.iter().all(|file| file.role == Role::Build) {
        return Judgement::of(words::build_signs(message).chain(["changes only build files"]).collect());
    }
    if words::is_about_unused_code(raw_message) && shape::only_discards(patch) {
        return Judgement::ruled_out("only silences a warning about unused code");
    }
    Judgement::of(shapes.iter().map(|shape| shape.sign()).chain(words::signs(raw_message, message)).collect())
}
