//! Decides which lines of a case's code a fragment or a hunk replaces.

use std::ops::Range;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::align::align;
use super::lines::{self, Line, is_ellipsis};
use super::patch::Hunk;
use crate::answer::subject::{Replacement, overlaps};
use crate::syntax::{Language, layout};

/// This many lines missing from a fragment, with nothing in their place, were left out and not deleted.
const SILENT_ELLIPSIS: usize = 4;

/// A unit or a whole file, in which fragments are placed.
pub struct Target<'a> {
    pub path: &'a str,
    language: Language,
    text: &'a str,
    first_line: usize,
    pub lines: Vec<Line<'a>>,
    fixed: Vec<Line<'a>>,
    /// How the real fix turns `lines` into `fixed`.
    fix: Vec<DiffOp>,
}

#[derive(Debug, Default)]
pub struct Placement {
    pub replacements: Vec<Replacement>,
    pub score: f32,
    /// Another reading is about as likely.
    pub is_guess: bool,
    /// Some part of the fragment found no place.
    pub is_partial: bool,
}

impl<'a> Target<'a> {
    pub fn new(path: &'a str, language: Language, first_line: usize, text: &'a str, fixed: &'a str) -> Self {
        let (lines, fixed) = (lines::of(language, text), lines::of(language, fixed));
        let fix = capture_diff_slices(Algorithm::Myers, &keys(&lines), &keys(&fixed));
        Self { path, language, text, first_line, lines, fixed, fix }
    }

    fn changes(&self) -> impl Iterator<Item = &DiffOp> {
        self.fix.iter().filter(|op| !matches!(op, DiffOp::Equal { .. }))
    }

    fn near_fix(&self) -> Vec<Range<usize>> {
        self.changes().map(|op| op.old_range().start.saturating_sub(1)..op.old_range().end + 1).collect()
    }

    /// Replaces `span` of `lines`. `anchor` pairs a line of `new` with the line whose indentation it should have.
    fn replace(&self, span: Range<usize>, new: &[&str], anchor: (&str, &str)) -> Replacement {
        let end = span.end.checked_sub(1).map_or(0, |last| self.lines[last].number + 1);
        let start = if span.is_empty() { end } else { self.lines[span.start].number };
        let text = layout::reindent(new, anchor.0, anchor.1, self.text);
        Replacement { path: self.path.to_owned(), lines: self.first_line + start..self.first_line + end, text }
    }

    pub fn place(&self, text: &str) -> Placement {
        let raw: Vec<&str> = text.lines().collect();
        let stands_for_code =
            |line: &Line| is_ellipsis(line.text.trim()) && !self.lines.iter().any(|own| own.key == line.key);
        let (mut fragment, mut skips, mut skipping) = (Vec::new(), Vec::new(), true);
        for line in lines::of(self.language, text) {
            if stands_for_code(&line) {
                skipping = true;
            } else {
                fragment.push(line);
                skips.push(std::mem::take(&mut skipping));
            }
        }
        let alignment = align(&fragment, &skips, &self.lines, &self.near_fix());
        let mut placement = Placement { score: alignment.score, ..Placement::default() };
        for part in self.parts(&fragment, &skips, &alignment.partners, &mut placement.is_guess) {
            let (own, partners) = (&fragment[part.clone()], &alignment.partners[part]);
            let new = &raw[own[0].number..=own[own.len() - 1].number];
            let aligned = self.aligned_span(own, partners);
            if let Some((span, anchor, is_anchored)) = self.as_real_fix(own, aligned.as_ref()) {
                placement.is_guess |= !is_anchored;
                placement.score += 1.0;
                placement.replacements.push(self.replace(span, new, anchor));
            } else if let Some(span) = aligned {
                let pairs =
                    || own.iter().zip(partners).filter_map(|(line, partner)| Some((line, &self.lines[(*partner)?])));
                placement.is_guess |= !pairs().any(|(line, partner)| lines::likeness(line, partner) > 0.6);
                // An edit that would unpair the brackets, or that rests on few of its lines, may well be misplaced.

                let dropped = self.lines[span.clone()].iter().filter(|line| line.is_telling()).count();
                let matched = pairs().filter(|(line, partner)| line.is_telling() && line.key == partner.key).count();
                placement.is_guess |= balance(own) != balance(&self.lines[span.clone()]) || dropped > 2 * matched + 2;
                let anchor = pairs().find(|(line, _)| line.is_code()).or_else(|| pairs().next());
                let (line, partner) = anchor.map_or(("", ""), |(line, partner)| (line.text, partner.text));
                // New lines that open the fragment may be a block into which the anchor moved.
                let wraps = self.language == Language::Python
                    && own[0].text.trim_end().ends_with(':')
                    && partners[0].is_none()
                    && own[1..]
                        .iter()
                        .take_while(|inner| inner.text != line)
                        .all(|inner| indent(inner.text) > indent(own[0].text))
                    && indent(line) > indent(own[0].text);
                placement.replacements.push(self.replace(span, new, (if wraps { own[0].text } else { line }, partner)));
            } else {
                placement.is_partial |= own.iter().any(Line::is_telling);
            }
        }
        let has_ellipsis = skips.iter().skip(1).any(|skip| *skip);
        let is_likelier = |block: &Range<usize>| {
            let end = self.first_line + self.lines[block.end - 1].number + 1;
            !has_ellipsis && (placement.is_guess || placement.replacements.iter().any(|it| it.lines.end > end))
        };
        if let Some(span) = self.block_like(&fragment, &alignment.partners).filter(is_likelier) {
            let new = &raw[fragment[0].number..=fragment[fragment.len() - 1].number];
            let replacement = self.replace(span.clone(), new, (fragment[0].text, self.lines[span.start].text));
            return Placement { replacements: vec![replacement], score: placement.score, ..Placement::default() };
        }
        placement
    }

    /// A fragment that is one whole block takes the place of the block with the same first line.
    fn block_like(&self, fragment: &[Line], partners: &[Option<usize>]) -> Option<Range<usize>> {
        let head =
            fragment.first().filter(|head| head.is_telling() && block_length(fragment) == Some(fragment.len()))?;
        let mut same = (0..self.lines.len()).filter(|at| self.lines[*at].key == head.key);
        let start = same
            .clone()
            .find(|at| partners[0] == Some(*at))
            .or_else(|| same.next().filter(|_| same.next().is_none()))?;
        let block = start..start + block_length(&self.lines[start..])?;
        // With much of the old block missing, it was more likely left out than deleted.
        let missing = self.lines[block.clone()]
            .iter()
            .filter(|old| old.is_telling() && fragment.iter().all(|new| new.key != old.key));
        (missing.count() < SILENT_ELLIPSIS + fragment.len().saturating_sub(block.len())).then_some(block)
    }

    /// The stretches of the fragment between its ellipses, written or silent.
    fn parts(
        &self,
        fragment: &[Line],
        skips: &[bool],
        partners: &[Option<usize>],
        is_guess: &mut bool,
    ) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = Vec::new();
        for index in 0..fragment.len() {
            let gap = index.checked_sub(1).and_then(|previous| Some(partners[previous]? + 1..partners[index]?));
            let is_silent = !skips[index]
                && gap.is_some_and(|gap| {
                    let deleted_by_fix: usize =
                        self.changes().map(|op| op.old_range().filter(|line| gap.contains(line)).count()).sum();
                    let missing = self.lines[gap.clone()].iter().filter(|line| line.is_code()).count();
                    let balance: i32 = self.lines[gap].iter().map(|line| line.balance).sum();
                    let is_set_apart = fragment[index].number > fragment[index - 1].number + 1;
                    let both_changed = [index - 1, index]
                        .iter()
                        .all(|at| partners[*at].is_some_and(|partner| self.lines[partner].key != fragment[*at].key));
                    missing > 2 * deleted_by_fix
                        && (missing >= SILENT_ELLIPSIS || balance != 0 && is_set_apart || both_changed)
                });
            *is_guess |= is_silent;
            match parts.last_mut() {
                Some(part) if !skips[index] && !is_silent => part.end = index + 1,
                _ => parts.push(index..index + 1),
            }
        }
        parts
    }

    /// From the first partner to the last, and on to where the brackets come out as the fragment's do.
    fn aligned_span(&self, own: &[Line], partners: &[Option<usize>]) -> Option<Range<usize>> {
        let is_anchor =
            |(line, partner): (&Line, &Option<usize>)| partner.is_some() && (line.is_telling() || !line.is_code());
        let paired = || partners.iter().flatten().copied();
        if !own.iter().zip(partners).any(is_anchor) && paired().count() < 2 {
            return None;
        }
        let span = paired().next()?..paired().next_back()? + 1;

        let fits = |span: &Range<usize>| balance(&self.lines[span.clone()]) == balance(own);
        let longer = (span.end..=self.lines.len().min(span.end + 12)).map(|end| span.start..end);
        let earlier = (span.start.saturating_sub(3)..span.start).rev().map(|start| start..span.end);
        let (open_end, open_start) = (partners.last() == Some(&None), partners.first() == Some(&None));
        // A statement that the fragment ends is replaced to its end, however many lines it took.
        let may_grow =
            open_end || own.last().zip(self.lines.get(span.end - 1)).is_some_and(|(new, old)| new.key != old.key);
        let grown = longer.filter(|_| may_grow).chain(earlier.filter(|_| open_start)).find(fits);
        Some(grown.filter(|_| !fits(&span)).unwrap_or(span))
    }

    /// If the lines stand together in the real fix and hold a change of it: what they replace there, an
    /// anchor for indenting, and whether the fragment itself shows that place.
    fn as_real_fix<'f>(
        &self,
        own: &[Line<'f>],
        aligned: Option<&Range<usize>>,
    ) -> Option<(Range<usize>, (&'f str, &'a str), bool)> {
        let code: Vec<&Line> = own.iter().filter(|line| line.is_code()).collect();
        let stands_in = |lines: &[Line]| {
            let all: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].is_code()).collect();
            let windows = all
                .windows(code.len().max(1))
                .filter(|window| window.iter().map(|at| &lines[*at].key).eq(code.iter().map(|line| &line.key)));
            windows.map(|window| window[0]..window[window.len() - 1] + 1).collect::<Vec<_>>()
        };
        let cuts_a_comment = |line: &Line| !line.is_code() && line.text.contains("/*") != line.text.contains("*/");
        if !stands_in(&self.lines).is_empty() || own.iter().filter(|line| cuts_a_comment(line)).count() % 2 == 1 {
            return None;
        }
        stands_in(&self.fixed).into_iter().find_map(|new| {
            let touched: Vec<&DiffOp> = self.fix.iter().filter(|op| overlaps(&op.new_range(), &new)).collect();
            let edge = |op: &DiffOp, at: usize, whole: usize| match op {
                DiffOp::Equal { old_index, new_index, .. } => Some(old_index + at - new_index),
                _ => {
                    let unsaid = if at <= op.new_range().start || whole == op.old_range().start {
                        op.new_range().start..at
                    } else {
                        at..op.new_range().end
                    };
                    self.fixed.get(unsaid).unwrap_or_default().iter().all(|line| !line.is_code()).then_some(whole)
                }
            };
            let (first, last) = (*touched.first()?, *touched.last()?);
            let start = edge(first, new.start, first.old_range().start)?;
            let end = match last {
                DiffOp::Equal { .. } => edge(last, new.end, 0)?,
                _ => self.fixed[new.end..last.new_range().end]
                    .iter()
                    .all(|line| !line.is_code())
                    .then_some(last.old_range().end)?,
            };
            let span = start..end;
            let is_anchored = aligned.is_some_and(|aligned| overlaps(aligned, &span)) || !span.is_empty();
            let is_whole_comments = |lines: &[Line]| lines.iter().filter(|line| cuts_a_comment(line)).count() % 2 == 0;
            is_whole_comments(&self.lines[span.clone()])
                .then(|| (span, (code[0].text, self.fixed[new.start].text), is_anchored))
        })
    }

    /// Places a hunk by its old lines.
    pub fn patch(&self, hunk: &Hunk) -> Placement {
        let new: Vec<&str> = hunk.new.iter().map(String::as_str).collect();
        let old_text = hunk.old.join("\n");
        let old = lines::of(self.language, &old_text);
        if old.is_empty() {
            let mut placement = self.place(&hunk.new.join("\n"));
            placement.is_guess = true;
            return placement;
        }
        let squeezed = |line: &Line| line.text.split_whitespace().collect::<String>();
        let is_same = |(own, quoted): (&Line, &Line)| own.key == quoted.key || squeezed(own) == squeezed(quoted);
        let starts = (0..self.lines.len()).filter(|start| {
            self.lines.get(*start..start + old.len()).is_some_and(|lines| lines.iter().zip(&old).all(is_same))
        });
        let spans: Vec<Range<usize>> = starts.map(|start| start..start + old.len()).collect();
        let is_numbered = |span: &&Range<usize>| {
            let number = self.lines[span.start].number.saturating_sub(old[0].number);
            hunk.line.is_some_and(|line| line == number || line == self.first_line + number)
        };
        let is_near_fix = |span: &&Range<usize>| self.near_fix().iter().any(|near| overlaps(near, span));
        if let Some(span) = spans.iter().find(is_numbered).or_else(|| spans.iter().find(is_near_fix)).or(spans.first())
        {
            let replacement = self.replace(span.clone(), &new, (old[0].text, self.lines[span.start].text));
            let score = old.len() as f32 + 1.0 + if is_near_fix(&span) { 0.1 } else { 0.0 };
            return Placement {
                replacements: vec![replacement],
                score,
                is_guess: spans.len() > 1 && !is_numbered(&span),
                is_partial: false,
            };
        }
        // The old lines are misquoted, or only a part of one line.
        if let Some(placement) = self.substitute(old_text.trim(), hunk.new.join("\n").trim()) {
            return placement;
        }
        let alignment = align(&old, &vec![false; old.len()], &self.lines, &self.near_fix());
        let Some(span) = self.aligned_span(&old, &alignment.partners) else { return Placement::default() };
        let anchor = old
            .iter()
            .zip(&alignment.partners)
            .find_map(|(line, partner)| Some((line.text, self.lines[(*partner)?].text)));
        let is_guess = old
            .iter()
            .zip(&alignment.partners)
            .any(|(line, partner)| line.is_code() && partner.is_none_or(|at| self.lines[at].key != line.key));
        Placement {
            replacements: vec![self.replace(span, &new, anchor.unwrap_or_default())],
            score: alignment.score,
            is_guess,
            is_partial: false,
        }
    }

    /// Replaces a piece of one line, if only one line has it.
    pub fn substitute(&self, old: &str, new: &str) -> Option<Placement> {
        let mut holders = self.lines.iter().enumerate().filter(|(_, line)| line.is_code() && line.text.contains(old));
        let (at, line) =
            holders.next().filter(|(_, line)| line.text.matches(old).count() == 1 && holders.next().is_none())?;
        let replacement = self.replace(at..at + 1, &[&line.text.replace(old, new)], ("", ""));
        Some(Placement { replacements: vec![replacement], score: 1.0, ..Placement::default() })
    }
}

/// The lines up to the brace that closes the one which the first or the second of them opens.
fn block_length(lines: &[Line]) -> Option<usize> {
    let opening = lines.iter().take(2).position(|line| line.tokens.last() == Some(&"{"))?;
    let mut depth = 0;
    let is_closed = |(at, line): (usize, &Line)| {
        depth += line.balance;
        at > opening && depth <= 0
    };
    lines.iter().enumerate().position(is_closed).map(|last| last + 1)
}

fn balance(lines: &[Line]) -> i32 {
    lines.iter().map(|line| line.balance).sum()
}

fn indent(line: &str) -> usize {
    crate::syntax::lexer::indent_of(line).len()
}

fn keys<'l>(lines: &'l [Line]) -> Vec<&'l str> {
    lines.iter().map(|line| line.key.as_str()).collect()
}
