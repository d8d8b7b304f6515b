//! The lines that a test is known to guard: those on which it caught a mutant.
//!
//! A pass says little about a change to any other line, since the test may never run it. Nor does it show that an
//! answer can do without a line of the real fix on which a mutant survived.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use crate::answer::subject::{Subject, Version, splice};
use crate::grade::mutants::{self, Mutant};
use crate::suite::cases::spec::Test;
use crate::syntax::diff::diff_ops;
use crate::syntax::outline::ItemKind;
use crate::syntax::tree::Tree;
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

/// A line that the real fix added and the answer lacks, on which the test let a mutant pass.
pub fn first_untested_omission(subject: &Subject, test: &Test, version: &Version) -> Option<String> {
    let all = if test.survivors.is_empty() { Vec::new() } else { mutants::of(subject) };
    let mut survivors = all.iter().filter(|it| it.undone.is_none() && test.survivors.contains(&it.description));
    survivors.find_map(|mutant| {
        let unit = &subject.units[mutant.unit];
        mutants::hunks(unit).iter().find(|hunk| hunk.new.contains(&mutant.lines.start))?;
        let line = unit.after.split('\n').nth(mutant.lines.start)?;
        let tokens = |text| -> Vec<&str> { plain_tokens(unit.language, text).map(|token| token.text).collect() };
        let wanted = tokens(line);
        let count = |text| tokens(text).windows(wanted.len().max(1)).filter(|found| *found == wanted).count();
        (count(&version.units[mutant.unit]) < count(&unit.after)).then(|| mutants::quote(line))
    })
}

/// Each token with its line, and with the number of bodies that it stands in. That takes the place of braces and
/// indentation, so that layout is no change and moving a statement out of a loop is one.
fn nested_tokens(language: Language, text: &str) -> (Vec<(&str, usize)>, Vec<usize>) {
    let (tree, mut bodies) = (Tree::of_fragment(language, text), Vec::new());
    tree.walk(|node| {
        bodies.extend(matches!(node.field, Some("body" | "consequence")).then(|| tree.span(node)));
        // An `else` has no field for its body, and an `else if` is no deeper than its `if`.
        let is_plain_else =
            node.field == Some("alternative") && node.child("body").or(node.child("consequence")).is_none();
        bodies.extend(
            (is_plain_else && node.children.iter().all(|child| child.child("consequence").is_none()))
                .then(|| tree.span(node)),
        );
        true
    });
    let depth = |offset| bodies.iter().filter(|body| body.contains(&offset)).count();
    plain_tokens(language, text).map(|token| ((token.text, depth(token.offset)), token.line)).unzip()
}

/// Without those that differ between styles.
fn plain_tokens(language: Language, text: &str) -> impl Iterator<Item = lexer::Token<'_>> {
    lexer::tokens(language, text).filter(|token| !matches!(token.text, "{" | "}" | ";" | ","))
}

/// Counted from the start of `old`.
fn first_unguarded(language: Language, old: &str, new: &str, is_guarded: impl Fn(usize) -> bool) -> Option<usize> {
    let ((old, lines), (new, _)) = (nested_tokens(language, old), nested_tokens(language, new));
    diff_ops(Algorithm::Patience, &old, &new).into_iter().find_map(|op| {
        let at = op.old_range();
        match op.tag() {
            DiffTag::Equal => None,
            // Helpers and imports stand before or after the code that was there.
            DiffTag::Insert if at.start == 0 || at.start == old.len() && new[op.new_range().start].1 == 0 => None,
            DiffTag::Insert => {
                let above = lines[at.start - 1];
                let below = lines.get(at.start).copied().unwrap_or(above);
                (!(above..=below).any(&is_guarded)).then_some(below)
            }
            _ => lines[at].iter().copied().find(|line| !is_guarded(*line)),
        }
    })
}
