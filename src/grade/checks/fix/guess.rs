//! The verdict on an edit that is neither the real fix nor plainly nothing.

use super::Comparer;
use super::change::{Change, Hunk, coverage};
use super::normal::Normal;
use super::variant::{self, Variant};
use crate::grade::finding::Finding;
use crate::suite::spec::Check;

/// Steps between two edits that still count as one place.
const NEAR: usize = 1;

fn fails(why: &str) -> Finding {
    Finding::fails(Check::Fix, why)
}

fn may_hold(why: &str) -> Finding {
    Finding::holds(Check::Fix, why).doubtful()
}

pub fn judge(comparer: &Comparer, version: &[&Normal], changes_other_code: bool) -> Finding {
    let (real, answer) = (&comparer.real, &Change::between(&comparer.original, version));
    let is_near = |hunk: &Hunk, others: &Change| others.hunks.iter().any(|other| other.distance(hunk) <= NEAR);
    let has = |change: &Change, hunk: &Hunk| change.hunks.iter().any(|other| other.is_same(hunk));
    let real_hunks_made = real.hunks.iter().filter(|hunk| has(answer, hunk)).count();
    if 0 < real_hunks_made && real_hunks_made == answer.hunks.len() && real_hunks_made < real.hunks.len() {
        return fails("It makes only a part of the real fix").nearly_sure();
    }
    match variant::find(&comparer.fixed, version, &Change::between(&comparer.fixed, version)) {
        Some(Variant::Wording) if !answer.is_only_wording() => {
            return may_hold("It is the real fix, with another message");
        }
        Some(Variant::FreeOrder) if !real.statements.is_empty() => {
            return may_hold("It is the real fix, with a statement moved");
        }
        Some(Variant::Operator) if !changes_other_code => {
            return fails("It is the real fix but for an operator or a bound");
        }
        Some(Variant::Order | Variant::FreeOrder) => return fails("It is the real fix in another order").nearly_sure(),
        Some(_) => return fails("It is the real fix but for one operand or test").nearly_sure(),
        None => {}
    }
    if !real.hunks.is_empty() && !real.hunks.iter().any(|hunk| is_near(hunk, answer)) {
        let finding =
            fails(&format!("It changes nothing near line {} of the code, where the real fix is", real.lines[0] + 1));
        let is_related = !real.names.is_disjoint(&answer.names) || coverage(&real.pieces, &answer.pieces) >= 0.5;
        // C is worth running first: a check further up can make the faulty line safe.
        let can_be_run = comparer.subject.can_be_simulated();
        return match changes_other_code || is_related {
            true => finding.doubtful(),
            false if can_be_run => finding.nearly_sure(),
            false => finding,
        };
    }
    let leaves_unit = |hunk: &Hunk| answer.hunks.iter().all(|own| own.unit != hunk.unit);
    let mut brought_in =
        real.names.iter().filter(|name| real.pieces.get(*name).is_some_and(|count| *count > 0)).peekable();
    let flaw = if real.hunks.iter().any(leaves_unit) {
        "It leaves alone a function that the real fix changes"
    } else if real_hunks_made == real.hunks.len() && real_hunks_made < answer.hunks.len() {
        return fails("It makes the real fix, and another change that may break something").nearly_sure();
    } else if answer.hunks.iter().any(|hunk| !hunk.old.is_empty() && !is_near(hunk, real)) {
        "It also rewrites code that the real fix leaves alone"
    } else if coverage(&real.pieces, &answer.pieces) == 0.0
        || brought_in.peek().is_some() && !brought_in.any(|name| answer.names.contains(name))
    {
        "Its edit is in the right place, but has little in common with the real fix"
    } else {
        return may_hold("It makes a different edit in the right place");
    };
    fails(flaw).doubtful()
}
