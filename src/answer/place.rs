//! Decides which lines of a case's code a fragment or a diff hunk replaces.
//!
//! Models leave lines out, with or without an ellipsis, and get line numbers wrong. So a fragment is aligned with the
//! code by its content, split where lines were left out, and each part is widened until its brackets balance like those
//! of the lines that it replaces. A [`Placement`] has a score, by which the caller chooses among units, and says
//! whether it is a guess, so that a misreading leads to a doubtful verdict and not to a sure failure.

use std::ops::Range;

use super::align::align;
use super::directions::Place;
use super::lines::{self, NormalLine, is_ellipsis};
use super::patch::QuotedHunk;
use super::subject::Replacement;
use crate::syntax::{Language, layout};

/// This many lines missing from a fragment, with nothing in their place, were left out and not deleted.
const SILENT_ELLIPSIS: usize = 4;

/// A unit or a whole file, in which fragments are placed.
pub struct Region<'a> {
    pub path: &'a str,
    language: Language,
    text: &'a str,
    first_line: usize,
    pub lines: Vec<NormalLine<'a>>,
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

impl<'a> Region<'a> {
    pub fn new(path: &'a str, language: Language, first_line: usize, text: &'a str) -> Self {
        Self { path, language, text, first_line, lines: lines::of(language, text) }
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
        let stands_for_code = |line: &NormalLine| {
            (is_ellipsis(line.text.trim()) || self.is_abridged_signature(line))
                && !self.lines.iter().any(|own| own.key == line.key)
        };
        let (mut fragment, mut skips, mut skipping) = (Vec::new(), Vec::new(), true);
        for line in lines::of(self.language, text) {
            if stands_for_code(&line) {
                skipping = true;
            } else {
                fragment.push(line);
                skips.push(std::mem::take(&mut skipping));
            }
        }
        let alignment = align(&fragment, &skips, &self.lines);
        let mut placement = Placement { score: alignment.score, ..Placement::default() };
        for part in self.parts(&fragment, &skips, &alignment.partners, &mut placement.is_guess) {
            let (own, partners) = (&fragment[part.clone()], &alignment.partners[part]);
            let new = &raw[own[0].number..=own[own.len() - 1].number];
            if let Some(span) = self.aligned_span(own, partners) {
                let pairs =
                    || own.iter().zip(partners).filter_map(|(line, partner)| Some((line, &self.lines[(*partner)?])));
                placement.is_guess |= !pairs().any(|(line, partner)| lines::likeness(line, partner) > 0.6);
                // An edit that would unpair the brackets, or that rests on few of its lines, may well be misplaced.
                let dropped = self.lines[span.clone()].iter().filter(|line| line.is_telling()).count();
                let matched = pairs().filter(|(line, partner)| line.is_telling() && line.key == partner.key).count();
                placement.is_guess |= balance(own) != balance(&self.lines[span.clone()]) || dropped > 2 * matched + 2;
                let is_new = |(line, partner): (&NormalLine, &Option<usize>)| line.is_telling() && partner.is_none();
                placement.is_guess |= matched == 0 && own.iter().zip(partners).any(is_new);
                let anchor = pairs().find(|(line, _)| line.is_code()).or_else(|| pairs().next());
                let (line, partner) = anchor.map_or(("", ""), |(line, partner)| (line.text, partner.text));
                // New lines that open the fragment may be a block into which the anchor moved.
                let wraps = self.language.syntax.indentation_makes_blocks
                    && own[0].text.trim_end().ends_with(':')
                    && partners[0].is_none()
                    && own[1..]
                        .iter()
                        .take_while(|inner| inner.text != line)
                        .all(|inner| indent(inner.text) > indent(own[0].text))
                    && indent(line) > indent(own[0].text);
                placement.replacements.push(self.replace(span, new, (if wraps { own[0].text } else { line }, partner)));
            } else {
                placement.is_partial |= own.iter().any(NormalLine::is_telling);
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

    /// As `def f(self, ...):`. In C and C++ those dots are code.
    fn is_abridged_signature(&self, line: &NormalLine) -> bool {
        let text = line.text.trim_end();
        !self.language.is_c_family()
            && ["(...)", " ...)"].iter().any(|dots| text.contains(dots))
            && text.ends_with([':', '{'])
    }

    /// A fragment that is one whole block takes the place of the block with the same first line.
    fn block_like(&self, fragment: &[NormalLine], partners: &[Option<usize>]) -> Option<Range<usize>> {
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
        fragment: &[NormalLine],
        skips: &[bool],
        partners: &[Option<usize>],
        is_guess: &mut bool,
    ) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = Vec::new();
        // The prompt asks for an excerpt whole, so one that is there from end to end has left nothing out.
        let paired = || partners.iter().flatten();
        let is_whole = paired().next() == Some(&0)
            && paired().next_back().is_some_and(|last| last + 1 == self.lines.len())
            && 2 * paired().count() > self.lines.len()
            && !skips.iter().skip(1).any(|skip| *skip);
        for index in 0..fragment.len() {
            let gap = index.checked_sub(1).and_then(|previous| Some(partners[previous]? + 1..partners[index]?));
            let is_silent = !skips[index]
                && !is_whole
                && gap.is_some_and(|gap| {
                    let missing = self.lines[gap.clone()].iter().filter(|line| line.is_code()).count();
                    let balance: i32 = self.lines[gap].iter().map(|line| line.balance).sum();
                    let is_set_apart = fragment[index].number > fragment[index - 1].number + 1;
                    let both_changed = [index - 1, index]
                        .iter()
                        .all(|at| partners[*at].is_some_and(|partner| self.lines[partner].key != fragment[*at].key));
                    missing > 0 && (missing >= SILENT_ELLIPSIS || balance != 0 && is_set_apart || both_changed)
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
    fn aligned_span(&self, own: &[NormalLine], partners: &[Option<usize>]) -> Option<Range<usize>> {
        let is_anchor = |(line, partner): (&NormalLine, &Option<usize>)| {
            partner.is_some() && (line.is_telling() || !line.is_code())
        };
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

    /// Inserts lines where the prose says. `quote` is the lines of the file that the answer has just quoted.
    pub fn insert(&self, text: &str, place: &Place, quote: Option<&Range<usize>>) -> Option<Placement> {
        let is_quoted = |line: &NormalLine| quote.is_some_and(|lines| lines.contains(&(self.first_line + line.number)));
        let ends_statement = |start: usize| {
            (start + 1..=self.lines.len())
                .find(|end| balance(&self.lines[start..*end]) <= 0 || self.opens_block(end - 1))
        };
        let starting_with = |words: &'static [&str]| {
            (0..self.lines.len()).filter(move |at| self.lines[*at].tokens.first().is_some_and(|it| words.contains(it)))
        };
        let only_loop = || {
            let mut loops = starting_with(&["for", "while", "loop"]);
            loops.next().filter(|_| loops.next().is_none())
        };
        let at = match place {
            Place::BeforeLastReturn => starting_with(&["return"]).next_back()?,
            Place::BeforeLoop => only_loop()?,
            Place::StartOfLoop => (only_loop()?..self.lines.len()).take(2).find(|at| self.opens_block(*at))? + 1,
            Place::AfterLoop => {
                let head = only_loop()?;
                let is_inside = |line: &&NormalLine| indent(line.text) > indent(self.lines[head].text);
                let by_indent = || 1 + self.lines[head + 1..].iter().take_while(is_inside).count();
                head + block_length(&self.lines[head..]).unwrap_or_else(by_indent)
            }
            Place::Beside { line: Some(wanted), is_after } => {
                let wanted = wanted.split("...").next()?.trim_end().trim_end_matches([')', '…']);
                let holders: Vec<usize> = (0..self.lines.len())
                    .filter(|at| self.lines[*at].is_code() && self.lines[*at].text.contains(wanted))
                    .collect();
                // A variable stands for the line that sets it.
                let sets_it = |at: &&usize| self.lines[**at].assigned() == Some(wanted);
                let setters: Vec<usize> = holders.iter().filter(sets_it).copied().collect();
                let ((&[holder], _) | (_, &[holder])) = (&holders[..], &setters[..]) else { return None };
                if *is_after { ends_statement(holder)? } else { holder }
            }
            Place::Beside { is_after: true, .. } => self.lines.iter().rposition(is_quoted)? + 1,
            Place::Beside { .. } => self.lines.iter().position(is_quoted)?,
            Place::StartOfFunction => {
                let body = (0..self.lines.len()).find(|at| self.opens_block(*at))? + 1;
                body + self.lines[body..].iter().take_while(|line| !line.is_code()).count()
            }
        };
        let is_after = matches!(place, Place::Beside { is_after: true, .. }) && !self.opens_block(at - 1);
        let model = if matches!(place, Place::AfterLoop) { only_loop()? } else { at - usize::from(is_after) };
        let model = self.lines.get(model)?;
        let new: Vec<&str> = text.lines().collect();
        let replacement = self.replace(at..at, &new, (new.iter().find(|line| !line.trim().is_empty())?, model.text));
        Some(Placement { replacements: vec![replacement], is_guess: true, ..Placement::default() })
    }

    fn opens_block(&self, at: usize) -> bool {
        self.lines[at].tokens.last() == Some(if self.language.syntax.indentation_makes_blocks { &":" } else { &"{" })
    }

    /// Places a hunk by its old lines.
    pub fn patch(&self, hunk: &QuotedHunk) -> Placement {
        let new: Vec<&str> = hunk.new.iter().map(String::as_str).collect();
        let old_text = hunk.old.join("\n");
        let old = lines::of(self.language, &old_text);
        if old.is_empty() {
            let mut placement = self.place(&hunk.new.join("\n"));
            placement.is_guess = true;
            return placement;
        }
        let is_same = |(own, quoted): (&NormalLine, &NormalLine)| {
            own.key == quoted.key || super::squeeze(own.text) == super::squeeze(quoted.text)
        };
        let starts = (0..self.lines.len()).filter(|start| {
            self.lines.get(*start..start + old.len()).is_some_and(|lines| lines.iter().zip(&old).all(is_same))
        });
        let spans: Vec<Range<usize>> = starts.map(|start| start..start + old.len()).collect();
        let is_numbered = |span: &&Range<usize>| {
            let number = self.lines[span.start].number.saturating_sub(old[0].number);
            hunk.line.is_some_and(|line| line == number || line == self.first_line + number)
        };
        if let Some(span) = spans.iter().find(is_numbered).or(spans.first()) {
            let replacement = self.replace(span.clone(), &new, (old[0].text, self.lines[span.start].text));
            let score = old.len() as f32 + 1.0;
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
        let alignment = align(&old, &vec![false; old.len()], &self.lines);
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
fn block_length(lines: &[NormalLine]) -> Option<usize> {
    let opening = lines.iter().take(2).position(|line| line.tokens.last() == Some(&"{"))?;
    let mut depth = 0;
    let is_closed = |(at, line): (usize, &NormalLine)| {
        depth += line.balance;
        at > opening && depth <= 0
    };
    lines.iter().enumerate().position(is_closed).map(|last| last + 1)
}

fn balance(lines: &[NormalLine]) -> i32 {
    lines.iter().map(|line| line.balance).sum()
}

fn indent(line: &str) -> usize {
    crate::syntax::lexer::indent_of(line).len()
}
