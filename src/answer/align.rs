//! Lines a fragment up with the code that it was cut from and changed.

use std::collections::HashSet;

use super::lines::{NormalLine, likeness};
use crate::syntax::lexer::indent_of;

/// Beyond this many pairs of lines, only equal lines are matched.
const MOST_FUZZY_PAIRS: usize = 40_000;
const MOST_PAIRS: usize = 8_000_000;
const LEAST_LIKENESS: f32 = 0.45;

pub struct Alignment {
    /// For each line of the fragment, its line of the target.
    pub partners: Vec<Option<usize>>,
    pub score: f32,
}

#[derive(Clone, Copy)]
enum Step {
    Pair,
    Insert,
    Delete,
}

/// `skips[i]` says that any target lines may be left out before line `i`.
pub fn align(fragment: &[NormalLine], skips: &[bool], target: &[NormalLine]) -> Alignment {
    let (rows, columns) = (fragment.len(), target.len());
    let mut partners = vec![None; rows];
    if rows * columns > MOST_PAIRS {
        return Alignment { partners, score: 0.0 };
    }
    let known: HashSet<&str> = target.iter().filter(|line| line.is_telling()).map(|line| line.key.as_str()).collect();
    // Indentation tells one `}` from the next, once a line that stands only once shows how the fragment is indented.
    let depth = |line: &NormalLine| indent_of(line.text).len() as isize;
    let shift = fragment.iter().filter(|line| line.is_telling()).find_map(|line| {
        let mut same = target.iter().filter(|other| other.key == line.key);
        same.next().filter(|_| same.next().is_none()).map(|other| depth(line) - depth(other))
    });
    let is_shifted =
        |line: &NormalLine, other: &NormalLine| shift.is_some_and(|shift| depth(line) - depth(other) != shift);
    let worth = |line: &NormalLine, column: usize| {
        let other = &target[column];
        let bonus = if line.is_telling() && is_shifted(line, other) { -0.15 } else { 0.0 };
        if line.key == other.key {
            return Some(
                bonus
                    + if line.is_telling() {
                        1.0
                    } else if line.is_code() {
                        if is_shifted(line, other) { 0.1 } else { 0.4 }
                    } else {
                        0.6
                    },
            );
        }
        let is_other_statement = line.balance != other.balance
            && (is_shifted(line, other) || other.balance < 0 && line.tokens.first() != other.tokens.first());
        let is_comparable =
            rows * columns <= MOST_FUZZY_PAIRS && line.is_telling() && other.is_telling() && !is_other_statement;
        let likeness = if is_comparable { likeness(line, other) } else { 0.0 };
        (likeness >= LEAST_LIKENESS).then_some(bonus + likeness * 0.85)
    };
    // A line that the fragment has too is less likely to have been moved than another is to have been deleted.
    let is_kept = |line: &NormalLine| line.is_telling() && fragment.iter().any(|own| own.key == line.key);
    let deletions: Vec<f32> = target.iter().map(|line| if is_kept(line) { 0.3 } else { 0.04 }).collect();
    // Two layers: the best score of any ending, and of one that is in the middle of a deletion.
    let mut best = vec![0.0f32; columns + 1];
    let mut steps = vec![(Step::Insert, false); (rows + 1) * (columns + 1)];
    for (row, line) in fragment.iter().enumerate() {
        // To repeat a line that the target has is less likely than to write a new one.
        let insertion = if known.contains(line.key.as_str()) { 0.3 } else { 0.02 };
        let is_free = row + 1 == rows || skips[row + 1];
        let mut next = vec![best[0] - insertion; columns + 1];
        let mut deleting = f32::MIN;
        for column in 1..=columns {
            let (opening, extending) =
                if is_free || !target[column - 1].is_code() { (0.0, 0.0001) } else { (0.25, deletions[column - 1]) };
            let continues = deleting - extending > next[column - 1] - opening - extending;
            deleting = if continues { deleting } else { next[column - 1] - opening }
                - if row + 1 == rows { 0.0 } else { extending };
            let mut choice = (best[column] - insertion, Step::Insert);
            if deleting >= choice.0 {
                choice = (deleting, Step::Delete);
            }
            if let Some(paired) =
                worth(line, column - 1).map(|worth| best[column - 1] + worth).filter(|paired| *paired > choice.0)
            {
                choice = (paired, Step::Pair);
            }
            next[column] = choice.0;
            steps[(row + 1) * (columns + 1) + column] = (choice.1, continues);
        }
        best = next;
    }
    let (mut row, mut column, mut is_deleting) = (rows, columns, false);
    while row > 0 && column > 0 {
        let (step, continues) = steps[row * (columns + 1) + column];
        match if is_deleting { Step::Delete } else { step } {
            Step::Insert => row -= 1,
            Step::Delete => (column, is_deleting) = (column - 1, continues),
            Step::Pair => {
                (row, column) = (row - 1, column - 1);
                partners[row] = Some(column);
            }
        }
    }
    Alignment { partners, score: best[columns] }
}
