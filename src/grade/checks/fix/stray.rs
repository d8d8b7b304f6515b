//! Counts the changed lines that the real fix did not need.

use std::ops::Range;

use similar::{Algorithm, DiffOp};

use super::{Comparer, Form};
use crate::answer::subject::{Replacement, splice};
use crate::syntax::diff::diff_ops;
use crate::syntax::languages::StatementEnd;
use crate::syntax::{Language, lexer};

pub fn stray_lines(comparer: &Comparer, answer: &Form) -> usize {
    let (subject, version, fixed) = (comparer.subject, &answer.version, &comparer.fixed);
    let in_units = subject.units.iter().enumerate().map(|(at, unit)| {
        let own = &answer.normals[at];
        if own.same_as(&fixed.normals[at]) || own.same_as(&comparer.original.normals[at]) {
            return 0;
        }
        let needed = changed_lines(unit.language, &unit.before, &fixed.version.units[at]);
        let is_needed = |old: &Range<usize>| needed.iter().any(|(own, _)| own.start <= old.end && old.start <= own.end);
        let allowed: usize = needed.iter().map(|(_, size)| size).sum();
        let (near, far): (Vec<_>, Vec<_>) = changed_lines(unit.language, &unit.before, &version.units[at])
            .into_iter()
            .partition(|(old, _)| is_needed(old));
        let total = |hunks: Vec<(Range<usize>, usize)>| hunks.into_iter().map(|(_, size)| size).sum::<usize>();
        total(far) + total(near).saturating_sub(allowed)
    });
    let size = |hunk: &Replacement| {
        let old = subject.case.tree.get(&hunk.path).map(|file| splice(file, hunk.lines.clone(), []));
        changed_lines(subject.case.language_of(&hunk.path), &old.unwrap_or_default(), &hunk.text)
            .iter()
            .map(|(_, size)| size)
            .sum::<usize>()
    };
    let [elsewhere, needed] = [version, &fixed.version].map(|it| it.elsewhere.iter().map(size).sum::<usize>());
    in_units.sum::<usize>() + elsewhere.saturating_sub(needed)
}

/// Each changed stretch: its statements in `old`, and its size. A line is cut where a statement ends, whatever the layout.
fn changed_lines(language: Language, old: &str, new: &str) -> Vec<(Range<usize>, usize)> {
    let statements = |text: &str| -> Vec<String> {
        if language.syntax.statement_end != StatementEnd::Semicolon {
            return lexer::code_lines(language, text).into_iter().map(|line| line.key).collect();
        }
        let tokens: Vec<&str> = lexer::tokens(language, text).map(|token| token.text).collect();
        tokens
            .split(|token| matches!(*token, ";" | "{" | "}"))
            .filter(|tokens| !tokens.is_empty())
            .map(|tokens| tokens.join(" "))
            .collect()
    };
    (diff_ops(Algorithm::Myers, &statements(old), &statements(new)).into_iter())
        .filter(|op| !matches!(op, DiffOp::Equal { .. }))
        .map(|op| (op.old_range(), op.old_range().len().max(op.new_range().len())))
        .collect()
}
