//! How an edit that is neither the real fix nor plainly nothing differs from the real fix.

use super::change::{NormalDiff, StepHunk, coverage};
use super::variant::{self, Variant};
use super::{Comparer, Form};
use crate::grade::signal::{Observation, Signal};

/// Steps between two edits that still count as one place.
const NEAR: usize = 1;

pub fn observe(comparer: &Comparer, form: &Form) -> Vec<Observation> {
    let (real, fixed) = (&comparer.real, &comparer.fixed.normals);
    let answer = NormalDiff::between(&comparer.original.normals, &form.normals);
    let is_near = |hunk: &StepHunk| answer.hunks.iter().any(|own| own.distance(hunk) <= NEAR);
    let made = real.hunks.iter().filter(|hunk| answer.hunks.iter().any(|own| own.is_same(hunk))).count();
    let seen = match variant::find(fixed, &form.normals, &NormalDiff::between(fixed, &form.normals)) {
        _ if 0 < made && made == answer.hunks.len() && made < real.hunks.len() => {
            Signal::PartOfFix.because("It makes only a part of the real fix")
        }
        Some(Variant::Wording) if !answer.is_only_wording() => {
            Signal::OtherWording.because("It is the real fix, with another message")
        }
        Some(Variant::Operator) => {
            Signal::OtherOperator.because("It differs from the real fix in an operator or a bound")
        }
        Some(Variant::Order) => Signal::OtherOrder.because("It is the real fix in another order"),
        Some(_) => Signal::OtherOperand.because("It differs from the real fix in one operand or condition"),
        None if !real.hunks.is_empty() && !real.hunks.iter().any(is_near) => {
            let is_related = !real.names.is_disjoint(&answer.names) || coverage(&real.pieces, &answer.pieces) >= 0.5;
            let signal = if is_related { Signal::EditElsewhere } else { Signal::UnrelatedEdit };
            signal.because("It changes other lines than the real fix did")
        }
        None if 0 < made && made == real.hunks.len() && made < answer.hunks.len() => {
            Signal::FixAndMore.because("It makes the real fix, and another change")
        }
        None => Signal::OtherEdit.because("It makes a different edit in the right place"),
    };
    let growth = |change: &NormalDiff| {
        change.hunks.iter().map(|it| it.new.len() as isize - it.old.len() as isize).sum::<isize>()
    };
    let is_apart = |hunk: &&StepHunk| real.hunks.iter().all(|other| other.distance(hunk) > NEAR);
    let deletes_other_code = answer.hunks.iter().filter(is_apart).any(|hunk| hunk.old.len() > hunk.new.len());
    let traits = [
        (
            coverage(&real.pieces, &answer.pieces) < 0.25,
            Signal::SharesLittle,
            "Its edit has little in common with the real fix",
        ),
        (growth(&answer) > growth(real), Signal::LargerEdit, "It makes a different and larger edit"),
        (growth(&answer) < growth(real), Signal::SmallerEdit, "It makes a different and smaller edit"),
        (deletes_other_code, Signal::DeletesOtherCode, "It deletes code that the real fix leaves alone"),
    ];
    let traits = traits.into_iter().filter(|(applies, ..)| *applies).map(|(_, signal, reason)| signal.because(reason));
    [seen].into_iter().chain(traits).collect()
}
