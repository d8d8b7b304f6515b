//! Cuts the functions, or windows of lines, that a fix touched.

use std::ops::Range;

use crate::history::Hunk;
use crate::mine::patch::{FilePatch, Patch};
use crate::suite::cases::spec::Code;
use crate::syntax::outline::{self, Item, ItemKind, bare_name};
use crate::syntax::{Language, lexer};

const LONGEST_FUNCTION: usize = 250;
const LONGEST_DECLARATION: usize = 60;
const LONGEST_COMMENT: usize = 15;

/// Each `after` has only the hunks inside it, until [`crate::mine::reference::completed`] makes the reference whole.
pub fn of(patch: &Patch, seed: &str) -> Vec<Code> {
    let mut additions = 0;
    let code: Vec<Code> = patch.files.iter().flat_map(|file| of_file(file, seed, Some(&mut additions))).collect();
    if code.is_empty() || code.iter().any(|code| code.symbol.is_none()) && additions > 0 && code.len() == 1 {
        // The additions are the fix, or have no function to stand before.
        return patch.files.iter().flat_map(|file| of_file(file, seed, None)).collect();
    }
    code
}

/// With `additions`, new helpers, constants and imports are only counted, and get no entry.
fn of_file(file: &FilePatch, seed: &str, mut additions: Option<&mut usize>) -> Vec<Code> {
    let (old, new): (Vec<&str>, Vec<&str>) = (file.old.lines().collect(), file.new.lines().collect());
    let items = file.outline();
    let new_items = std::cell::LazyCell::new(|| outline::of_file(file.language, &file.new));
    let mut spans: Vec<(Range<usize>, Option<String>)> = Vec::new();
    let mut kept: Vec<&Hunk> = file.hunks.iter().collect();
    for edit in &file.edits {
        let hunk = &edit.hunk;
        let touches = |item: &&Item| {
            item.lines.start < hunk.old.end && hunk.old.start < item.lines.end
                || appends_to(file, item, hunk, &old, &new)
        };
        let functions: Vec<&Item> =
            items.iter().filter(|item| item.kind == ItemKind::Function).filter(touches).collect();
        if functions.iter().all(|function| is_dropped(file, function, hunk))
            && let Some(additions) = &mut additions
            && let Some(added) = only_adds_items(file, hunk, items, &new_items, !functions.is_empty())
        {
            **additions += added.len();
            kept.retain(|other| *other != hunk);
            continue;
        }
        // Of nested functions, the outermost that is short enough.
        let mut whole: Vec<&Item> =
            functions.iter().copied().filter(|item| item.lines.len() <= LONGEST_FUNCTION).collect();
        whole.dedup_by(|inner, outer| outer.covers(&inner.lines));
        let declaration = items.iter().rfind(|item| {
            item.kind == ItemKind::Declaration && item.lines.len() <= LONGEST_DECLARATION && touches(item)
        });
        let around = |lines: &Range<usize>| lines.start.min(hunk.old.start)..lines.end.max(hunk.old.end);
        if whole.is_empty() {
            let reach = if functions.is_empty() { 6 } else { 25 };
            let limits = functions.first().map_or(0..old.len(), |function| around(&function.lines));
            let core = declaration.map_or(hunk.old.clone(), |item| around(&item.lines));
            spans.push((window(file.language, &old, core, reach, limits, seed, items), None));
        }
        spans.extend(
            whole
                .iter()
                .map(|item| (with_comment(file.language, &old, around(&item.lines)), Some(item.name().to_owned()))),
        );
    }
    spans.sort_by_key(|(lines, _)| lines.start);
    spans.dedup_by(|(next, name), (lines, symbol)| {
        let overlaps = next.start < lines.end || next.start == lines.end && (name.is_none() || symbol.is_none());
        if overlaps && name != symbol && next.end > lines.end {
            *symbol = None;
        }
        lines.end = if overlaps { lines.end.max(next.end) } else { lines.end };
        overlaps
    });
    let mut entries = Vec::new();
    for (lines, symbol) in spans {
        let is_inside = |hunk: &mut &Hunk| {
            lines.start <= hunk.old.start
                && hunk.old.end <= lines.end
                && (!hunk.old.is_empty()
                    || file.edits.iter().any(|edit| edit.hunk == **hunk)
                    || hunk.old.start > lines.start && hunk.old.end < lines.end)
        };
        let (mut after, mut next): (Vec<&str>, usize) = (Vec::new(), lines.start);
        for hunk in kept.extract_if(.., is_inside) {
            after.extend(old[next..hunk.old.start].iter().chain(&new[hunk.new.clone()]));
            next = hunk.old.end;
        }
        after.extend(&old[next..lines.end]);
        let blank = old[lines.clone()].iter().take_while(|line| line.is_empty()).count();
        let text = |lines: &[&str]| lines.join("\n").trim_matches('\n').to_owned();
        let (before, after) = (text(&old[lines.clone()]), text(&after));
        if !lexer::same_code(file.language, &before, &after) {
            entries.push(Code { path: file.path.clone(), line: Some(lines.start + blank + 1), symbol, before, after });
        }
    }
    entries
}

/// In Python, lines added just after a function may be its new end.
fn appends_to(file: &FilePatch, item: &Item, hunk: &Hunk, old: &[&str], new: &[&str]) -> bool {
    let first_added = new[hunk.new.clone()].iter().find(|line| !line.trim().is_empty());
    file.language.syntax.indentation_makes_blocks
        && item.lines.end <= hunk.old.start
        && old[item.lines.end..hunk.old.start].iter().all(|line| line.trim().is_empty())
        && first_added.is_some_and(|line| lexer::indent_of(line).len() > lexer::indent_of(old[item.lines.start]).len())
}

/// A function that the fix left unused, and so deleted.
fn is_dropped(file: &FilePatch, function: &Item, hunk: &Hunk) -> bool {
    hunk.new.is_empty()
        && hunk.old.start <= function.lines.start
        && function.lines.end <= hunk.old.end
        && !file.new.contains(bare_name(function.name()))
}

/// The new items, if the hunk does nothing else to the code than add them, drop a function or change imports.
fn only_adds_items(
    file: &FilePatch,
    hunk: &Hunk,
    old_items: &[Item],
    new_items: &[Item],
    drops_function: bool,
) -> Option<Vec<Item>> {
    let touches = |item: &Item, lines: &Range<usize>| {
        item.kind != ItemKind::Container
            && !item.in_function
            && item.lines.start < lines.end
            && lines.start < item.lines.end
    };
    let old_touched: Vec<&Item> = old_items.iter().filter(|item| touches(item, &hunk.old)).collect();
    let added: Vec<Item> = new_items.iter().filter(|item| touches(item, &hunk.new)).cloned().collect();
    let is_new = |item: &Item| {
        let is_whole = hunk.new.start <= item.lines.start && item.lines.end <= hunk.new.end;
        item.kind == ItemKind::Import
            || is_whole
                && (item.kind != ItemKind::Other || file.language.syntax.has_attributes)
                && !old_items
                    .iter()
                    .any(|old| old.names == item.names && old.owner == item.owner && !item.names.is_empty())
    };
    let has_conditionals = file.language.is_c_family()
        && file.edits.iter().any(|edit| {
            edit.hunk == *hunk
                && edit.added.iter().chain(&edit.removed).any(|line| {
                    line[0] == "#" && line.get(1).is_some_and(|name| name.starts_with("if") || name.starts_with('e'))
                })
        });
    let changes_only_imports = old_touched.iter().all(|item| item.kind == ItemKind::Import) && !has_conditionals;
    ((changes_only_imports || drops_function)
        && added.iter().all(is_new)
        && !(added.is_empty() && old_touched.is_empty()))
    .then_some(added)
}

/// With the comment that stands directly above.
fn with_comment(language: Language, old: &[&str], lines: Range<usize>) -> Range<usize> {
    lines.start - comment_at_end(language, &old[lines.start.saturating_sub(LONGEST_COMMENT)..lines.start])..lines.end
}

/// How many of the last of these lines are a comment.
pub fn comment_at_end(language: Language, lines: &[&str]) -> usize {
    let is_comment = |start: &usize| {
        let text = lines[*start..].join("\n");
        lines[*start..].iter().all(|line| !line.trim().is_empty())
            && lexer::tokens(language, &text).next().is_none()
            && text.matches("/*").count() == text.matches("*/").count()
    };
    (0..lines.len()).find(is_comment).map_or(0, |start| lines.len() - start)
}

/// Lines around `core`, more on one side than the other so that the middle gives nothing away.
fn window(
    language: Language,
    old: &[&str],
    core: Range<usize>,
    reach: usize,
    limits: Range<usize>,
    seed: &str,
    items: &[Item],
) -> Range<usize> {
    let tilt = seed.bytes().map(usize::from).sum::<usize>() % (reach + 1);
    let (mut start, mut end) = (
        core.start.saturating_sub(reach / 2 + tilt).max(limits.start),
        (core.end + reach * 3 / 2 - tilt).min(limits.end),
    );
    // It takes in no part of a neighbour that it cannot take whole.
    for item in items.iter().filter(|item| item.kind != ItemKind::Container && !item.in_function) {
        if item.lines.end <= core.start && (item.lines.start < start || item.kind == ItemKind::Function) {
            start = start.max(item.lines.end);
        } else if core.end <= item.lines.start && (end < item.lines.end || item.kind == ItemKind::Function) {
            end = end.min(item.lines.start);
        }
    }
    let text = old.join("\n");
    for token in
        lexer::with_comments(language, &text).take_while(|token| token.line < end.max(core.end)).collect::<Vec<_>>()
    {
        let last = token.line + token.text.matches('\n').count();
        if token.line < start && start <= last {
            start = if last < core.start { last + 1 } else { token.line };
        }
        if token.line < end && end <= last {
            end = if token.line >= core.end { token.line } else { last + 1 };
        }
    }
    if old[start..end].iter().all(|line| line.trim().is_empty()) {
        return start.saturating_sub(3)..(end + 3).min(old.len());
    }
    start..end
}
