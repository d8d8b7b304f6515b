//! The lines that a test is known to guard: those on which it caught a mutant.
//!
//! A pass says little about a change to any other line, since the test may never run it.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::grade::mutants::{self, Mutant};
use crate::grade::subject::{Subject, Version, splice};
use crate::suite::spec::Test;
use crate::syntax::outline::ItemKind;
use crate::syntax::{Language, lexer};

/// As `guarded` has them. `missed` are the mutants that survived or were not tried.
pub fn lines(subject: &Subject, caught: &[&Mutant], missed: &[&Mutant]) -> Vec<String> {
    let mut entries = Vec::new();
    for (index, unit) in subject.units.iter().enumerate() {
        // For each line after the fix, whether it is guarded. One without a mutant, such as a brace, has no say.
        let mut known: Vec<Option<bool>> = vec![None; unit.after.split('\n').count()];
        for (mutants, is_caught) in [(missed, false), (caught, true)] {
            let lines = mutants.iter().filter(|mutant| mutant.unit == index).flat_map(|mutant| mutant.lines.clone());
            lines.for_each(|line| known.get_mut(line).into_iter().for_each(|it| *it = Some(is_caught)));
        }
        let is_guarded = |line: usize| {
            let (above, below) = known.split_at(line.min(known.len()));
            let nearest = [above.iter().rev().flatten().next(), below.iter().flatten().next()];
            known.get(line).copied().flatten().unwrap_or(nearest.contains(&Some(&true)))
        };
        let hunks = mutants::hunks(unit);
        let is_caught = |hunk| caught.iter().any(|it| it.unit == index && it.undone.as_ref() == Some(hunk));
        let was_guarded = |old: &usize| match hunks.iter().rfind(|hunk| hunk.old.start <= *old) {
            Some(hunk) if hunk.old.contains(old) => is_caught(hunk) || hunk.new.clone().any(is_guarded),
            // Where the fix only adds lines, the next one stands for their place.
            Some(hunk) if hunk.old.start == *old && is_caught(hunk) => true,
            Some(hunk) => is_guarded(hunk.new.end + old - hunk.old.end),
            None => is_guarded(*old),
        };
        let numbers: Vec<usize> =
            (0..unit.lines.len()).filter(was_guarded).map(|line| unit.lines.start + line + 1).collect();
        let stretches = numbers.chunk_by(|a, b| a + 1 == *b);
        entries.extend(stretches.map(|it| format!("{}:{}-{}", unit.path, it[0], it[it.len() - 1])));
    }
    entries
}

/// As `PATH:LINE`.
pub fn first_change_outside(subject: &Subject, test: &Test, version: &Version) -> Option<String> {
    let first_in = |path: &str, lines: &Range<usize>, old: &str, new: &str| {
        let own = test.guarded_lines().flatten().filter(|(own, _)| *own == path);
        let guarded: BTreeSet<usize> = own.flat_map(|(_, own)| own.start..own.end.min(lines.end + 1)).collect();
        let is_guarded = |line: usize| guarded.contains(&(lines.start + line));
        let line = lines.start + first_unguarded(subject.case.language_of(path), old, new, is_guarded)?;
        let is_import = subject.outline(path).iter().any(|it| it.kind == ItemKind::Import && it.lines.contains(&line));
        (!is_import).then(|| format!("{path}:{}", line + 1))
    };
    let mut units = subject.units.iter().zip(&version.units);
    units.find_map(|(unit, text)| first_in(&unit.path, &unit.lines, &unit.before, text)).or_else(|| {
        version.elsewhere.iter().find_map(|hunk| {
            let old = splice(subject.case.tree.get(&hunk.path)?, hunk.lines.clone(), []);
            let mut functions = subject.outline(&hunk.path).iter().filter(|item| item.kind == ItemKind::Function);
            let is_inside_function =
                functions.any(|it| it.lines.start < hunk.lines.start && hunk.lines.start < it.lines.end);
            let inserted =
                (old.is_empty() && is_inside_function).then(|| format!("{}:{}", hunk.path, hunk.lines.start + 1));
            inserted.or_else(|| first_in(&hunk.path, &hunk.lines, &old, &hunk.text))
        })
    })
}

/// Counted from the start of `old`. Code is compared by its tokens, so layout and comments are no change.
fn first_unguarded(language: Language, old: &str, new: &str, is_guarded: impl Fn(usize) -> bool) -> Option<usize> {
    let [old, new] = [old, new].map(|text| {
        let is_layout = |text: &str| matches!(text, "{" | "}" | ";" | ",");
        lexer::tokens(language, text).filter(|token| !is_layout(token.text)).collect::<Vec<_>>()
    });
    let [old_texts, new_texts] = [&old, &new].map(|tokens| tokens.iter().map(|token| token.text).collect::<Vec<_>>());
    capture_diff_slices(Algorithm::Patience, &old_texts, &new_texts).into_iter().find_map(|op| {
        let at = op.old_range();
        match op.tag() {
            DiffTag::Equal => None,
            // Helpers and imports stand before or after the code that was there.
            DiffTag::Insert if at.start == 0 || at.start == old.len() => None,
            DiffTag::Insert => {
                let (above, below) = (old[at.start - 1].line, old[at.start].line);
                (!(above..=below).any(&is_guarded)).then_some(below)
            }
            _ => old[at].iter().map(|token| token.line).find(|line| !is_guarded(*line)),
        }
    })
}
