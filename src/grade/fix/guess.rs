//! The verdict on an edit that is neither the real fix nor plainly nothing.

use super::change::{Change, coverage};
use crate::grade::finding::Finding;
use crate::suite::spec::Check;

/// Steps between two edits that still count as one place.
const NEAR: usize = 1;

pub fn judge(real: &Change, answer: &Change, changes_other_code: bool) -> Finding {
    let (fails, holds) = (|why: &str| Finding::fails(Check::Fix, why), |why: &str| Finding::holds(Check::Fix, why));
    let is_near = |hunk, others: &Change| others.hunks.iter().any(|other| other.distance(hunk) <= NEAR);
    let reached = real.hunks.iter().filter(|hunk| is_near(hunk, answer)).count();
    let pieces = coverage(&real.pieces, &answer.pieces);
    if !real.hunks.is_empty() && reached == 0 && pieces < 0.5 {
        let finding =
            fails(&format!("It changes nothing near line {} of the code, where the real fix is", real.lines[0] + 1));
        return if changes_other_code || !real.names.is_disjoint(&answer.names) { finding.doubtful() } else { finding };
    }
    if !answer.hunks.is_empty()
        && answer.hunks.iter().all(|hunk| real.hunks.contains(hunk))
        && answer.hunks.len() < real.hunks.len()
    {
        return fails("It makes only a part of the real fix").doubtful();
    }
    if pieces >= 0.5 {
        holds("It makes a different edit in the right place").doubtful()
    } else {
        fails("It makes a different edit in the right place").doubtful()
    }
}
