//! Collects the replacements from all of an answer's code blocks into one version of the code.
//!
//! Blocks often overlap: an answer quotes the buggy lines, gives the fixed function, and then repeats the changed line.
//! A block that changes nothing is remembered as a quotation, which the next block may replace. A whole definition wins
//! over a fragment inside it, and otherwise the later block wins. Where two whole versions disagree, or a fragment
//! disagrees with the whole, the reading is marked as a guess.

use similar::{Algorithm, DiffOp};

use super::Guess;
use super::additions::{self, Definition};
use super::imports::{self, Offered};
use super::place::Placement;
use super::subject::{Replacement, Subject, Unit, Version, contains, overlaps, splice};
use crate::syntax::diff::diff_ops;
use crate::syntax::layout::reindent;
use crate::syntax::outline::Item;
use crate::syntax::{Language, lexer};

struct PendingReplacement {
    replacement: Replacement,
    is_whole: bool,
}

pub struct Edits<'a> {
    subject: &'a Subject<'a>,
    changes: Vec<PendingReplacement>,
    definitions: Vec<Definition>,
    pub imports: Vec<Offered>,
    /// The lines that this block, and the one before it, only quoted.
    quote: Option<Replacement>,
    pub previous_quote: Option<Replacement>,
    pub guess: Option<Guess>,
    pub has_unplaced: bool,
}

impl<'a> Edits<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            changes: Vec::new(),
            definitions: Vec::new(),
            imports: Vec::new(),
            quote: None,
            previous_quote: None,
            guess: None,
            has_unplaced: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn begin_block(&mut self) {
        self.previous_quote = self.quote.take();
    }

    pub fn add_definition(&mut self, language: Language, item: &Item, text: &str) {
        self.definitions.retain(|earlier| {
            earlier.text != text
                && (item.names.is_empty() || earlier.item.names != item.names || earlier.item.kind != item.kind)
        });
        self.definitions.push(Definition { language, item: item.clone(), text: text.to_owned() });
    }

    pub fn add_whole(&mut self, replacement: Replacement) {
        let language = self.subject.case.language_of(&replacement.path);
        for earlier in self.changes.extract_if(.., |earlier| collide(&earlier.replacement, &replacement)) {
            if earlier.is_whole && !lexer::same_code(language, &earlier.replacement.text, &replacement.text) {
                self.guess = Some(Guess::TwoVersions);
            }
        }
        self.changes.push(PendingReplacement { replacement, is_whole: true });
    }

    pub fn add_placement(&mut self, placement: Placement) {
        self.has_unplaced |= placement.is_partial;
        for replacement in placement.replacements {
            if self.changes_nothing(&replacement) {
                self.quote = Some(replacement);
            } else if let Some(whole) =
                self.changes.iter().find(|earlier| earlier.is_whole && collide(&earlier.replacement, &replacement))
            {
                // Usually it points at the changed lines of the function above it.
                let language = self.subject.case.language_of(&replacement.path);
                let joined = |text: &str| lexer::tokens(language, text).map(|token| token.text).collect::<String>();
                let known = joined(&whole.replacement.text);
                if !replacement.text.lines().all(|line| known.contains(&joined(line))) {
                    self.guess = Some(Guess::FragmentDiffers);
                }
            } else {
                self.guess = self.guess.or(placement.is_guess.then_some(Guess::Place));
                let trimmed = self.trimmed(replacement);
                self.changes.retain(|earlier| !collide(&earlier.replacement, &trimmed));
                self.changes.push(PendingReplacement { replacement: trimmed, is_whole: false });
            }
        }
    }

    /// After "change this:" and a quote, the next block takes the quote's place, unless it shows a place of its own.
    pub fn replaces_quote(&mut self, text: &str, placement: &Placement, fits_badly: bool) -> bool {
        let Some(quote) = self.previous_quote.clone() else { return false };
        let language = self.subject.case.language_of(&quote.path);
        let new: Vec<&str> = text.lines().collect();
        let first = |text: &'_ str| text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned();
        let replacement =
            Replacement { text: reindent(&new, &first(text), &first(&quote.text), &quote.text), ..quote.clone() };
        let balance = |text: &str| lexer::balance(language, text);
        let is_within =
            placement.replacements.iter().all(|own| own.path == quote.path && overlaps(&own.lines, &quote.lines));
        let is_about_as_long =
            new.len() + 1 >= quote.lines.len() && !placement.replacements.iter().all(|own| self.changes_nothing(own));
        let is_whole_unit =
            self.subject.units.iter().any(|unit| unit.path == quote.path && quote.lines.len() + 1 >= unit.lines.len());
        let takes_its_place = balance(text) == balance(&quote.text)
            && !is_whole_unit
            && !text.lines().any(|line| super::lines::is_ellipsis(line.trim()))
            && (fits_badly && self.is_empty()
                || is_within
                    && is_about_as_long
                    && placement.replacements.iter().all(|own| contains(&quote.lines, &own.lines)));
        if takes_its_place {
            let is_guess = fits_badly || placement.replacements.iter().any(|own| own.lines != quote.lines);
            self.add_placement(Placement { replacements: vec![replacement], is_guess, ..Placement::default() });
        }
        takes_its_place
    }

    fn unit_of(&self, replacement: &Replacement) -> Option<&'a Unit> {
        self.subject
            .units
            .iter()
            .find(|unit| unit.path == replacement.path && contains(&unit.lines, &replacement.lines))
    }

    fn applied(&self, unit: &Unit, replacement: &Replacement) -> String {
        splice(&self.subject.case.tree[&unit.path], unit.lines.clone(), [replacement])
    }

    fn old_text(&self, replacement: &Replacement) -> String {
        splice(self.subject.file(&replacement.path), replacement.lines.clone(), [])
    }

    fn changes_nothing(&self, replacement: &Replacement) -> bool {
        let language = self.subject.case.language_of(&replacement.path);
        match self.unit_of(replacement) {
            Some(unit) => lexer::same_code(language, &self.applied(unit, replacement), &unit.before),
            None => lexer::same_code(language, &replacement.text, &self.old_text(replacement)),
        }
    }

    /// Without the lines at its ends that it only repeats, so that neighbouring hunks may share them.
    fn trimmed(&self, mut replacement: Replacement) -> Replacement {
        let old = self.old_text(&replacement);
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), replacement.text.lines().collect());
        let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
        let text = new[head..new.len() - tail].iter().flat_map(|line| [line, "\n"]).collect();
        replacement.lines = replacement.lines.start + head..replacement.lines.start + old.len() - tail;
        Replacement { text, ..replacement }
    }

    /// A replacement that reaches past a unit, as one for each stretch of lines that it changes.
    fn in_hunks(&self, replacement: Replacement) -> Vec<Replacement> {
        let touches_unit = self
            .subject
            .units
            .iter()
            .any(|unit| unit.path == replacement.path && overlaps(&unit.lines, &replacement.lines));
        if self.unit_of(&replacement).is_some() || !touches_unit {
            return vec![replacement];
        }
        let old = self.old_text(&replacement);
        let squeezed = |text: &str| text.lines().map(super::squeeze).collect::<Vec<_>>();
        let new: Vec<&str> = replacement.text.lines().collect();
        let first = replacement.lines.start;
        let hunks = diff_ops(Algorithm::Myers, &squeezed(&old), &squeezed(&replacement.text)).into_iter();
        (hunks.filter(|op| !matches!(op, DiffOp::Equal { .. })))
            .map(|op| Replacement {
                path: replacement.path.clone(),
                lines: first + op.old_range().start..first + op.old_range().end,
                text: new[op.new_range()].join("\n"),
            })
            .collect()
    }

    pub fn into_version(mut self) -> Version {
        let changes = std::mem::take(&mut self.changes);
        let (inside, mut elsewhere): (Vec<_>, Vec<_>) = changes
            .into_iter()
            .flat_map(|change| self.in_hunks(change.replacement))
            .partition(|hunk| self.unit_of(hunk).is_some());
        elsewhere.retain(|hunk| !self.changes_nothing(hunk));
        let text_of = |unit: &Unit| {
            let own = inside.iter().filter(|hunk| self.unit_of(hunk).is_some_and(|owner| std::ptr::eq(owner, unit)));
            splice(&self.subject.case.tree[&unit.path], unit.lines.clone(), own)
        };
        let mut version = Version { units: self.subject.units.iter().map(text_of).collect(), elsewhere };
        version.elsewhere.splice(..0, additions::place(self.subject, &self.definitions, &version));
        imports::add(self.subject, &self.imports, &mut version);
        version
    }
}

fn collide(a: &Replacement, b: &Replacement) -> bool {
    let holds_insertion = |a: &Replacement, b: &Replacement| {
        b.lines.is_empty() && a.lines.start < b.lines.start && b.lines.start < a.lines.end
    };
    a.path == b.path
        && (overlaps(&a.lines, &b.lines) || a.lines == b.lines || holds_insertion(a, b) || holds_insertion(b, a))
}
