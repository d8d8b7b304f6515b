//! Turns a model's reply into the edit that a person would have made by following it.
//!
//! Models answer with whole functions, fragments, diffs or instructions in prose, and the format should not decide the
//! verdict. `blocks` finds the code. A whole definition replaces the one of the same name (`definitions`), and other
//! lines replace the code that they most resemble (`place`). New helpers and imports go where the language wants them.
//! The result is a [`Reading`]: a version of the case's code, and a note of any guess that went into it.
//!
//! Placement never looks at the real fix, since that would favour answers that copy it. Verdicts are left to `grade`.

pub mod additions;
mod align;
pub mod blocks;
mod definitions;
pub mod diffs;
mod directions;
mod edits;
pub mod imports;
mod lines;
mod patch;
mod place;
pub mod reference;
pub mod subject;
mod unfenced;

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use self::blocks::Block;
use self::edits::Edits;
use self::imports::Offered;
use self::place::{Placement, Region};
use self::subject::{Subject, Version};
use crate::suite::results::agent_work::FilePatch;
use crate::syntax::{Language, lexer};

/// Why another reading is possible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guess {
    Place,
    /// No edit was found, though the reply seems to want one.
    UnreadChange,
    Alternatives,
    TwoVersions,
    FragmentDiffers,
}

#[derive(Debug, Default)]
pub struct Reading {
    pub blocks: Vec<Block>,
    pub version: Version,
    pub guess: Option<Guess>,
    /// Some code found no place.
    pub has_unplaced: bool,
    /// An agent's changes, file by file.
    pub patches: Option<Vec<FilePatch>>,
    /// An agent changed source files that the case does not have.
    pub is_beyond_the_case: bool,
}

pub struct Reader<'a> {
    subject: &'a Subject<'a>,
    units: Vec<Region<'a>>,
    files: BTreeMap<&'a str, OnceLock<Region<'a>>>,
    /// The lines that the prompt shows, without white space.
    shown: HashSet<String>,
}

fn squeeze(line: &str) -> String {
    line.split_whitespace().collect()
}

impl<'a> Reader<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let case = subject.case;
        let units =
            subject.units.iter().map(|unit| Region::new(&unit.path, unit.language, unit.lines.start, &unit.before));
        let shown =
            (subject.units.iter().map(|unit| &unit.before)).chain(case.context.iter().map(|context| &context.text));
        Self {
            subject,
            units: units.collect(),
            files: subject.units.iter().map(|unit| (unit.path.as_str(), OnceLock::new())).collect(),
            shown: shown.flat_map(|text| text.lines()).map(squeeze).collect(),
        }
    }

    pub fn read(&self, answer: &str) -> Reading {
        let mut blocks =
            blocks::find(answer, self.subject.case.language(), &|line| self.shown.contains(&squeeze(line)));
        if blocks.iter().any(|block| self.language_of(block).is_some()) {
            blocks.retain(|block| self.language_of(block).is_some());
        }
        if self.units.is_empty() {
            return Reading { blocks, ..Reading::default() };
        }
        if let [only] = &blocks[..]
            && let Some(version) = self.apply_diff(only)
        {
            return Reading { blocks, version, ..Reading::default() };
        }
        let mut edits = Edits::new(self.subject);
        let mut remaining = blocks.iter().peekable();
        while let Some(block) = remaining.next() {
            edits.begin_block();
            if let Some(placement) = remaining.peek().and_then(|next| self.as_replacement(block, next)) {
                edits.add_placement(placement);
                remaining.next();
                continue;
            }
            if let Some(placement) = self.as_removal(block, remaining.peek().copied()) {
                edits.add_placement(placement);
                continue;
            }
            if !edits.is_empty() && block.is_alternative() {
                edits.guess = Some(Guess::Alternatives);
                continue;
            }
            self.read_block(block, &mut edits);
        }
        if edits.is_empty() {
            for (old, new) in directions::substitutions(answer).take(100) {
                if let Some(placement) = self.units.iter().find_map(|unit| unit.substitute(old, new)) {
                    edits.add_placement(placement);
                    blocks.push(Block { text: new.to_owned(), ..Block::default() });
                }
            }
        }
        let language = self.subject.units[0].language;
        for (code, line) in directions::requested_code(answer).take(100) {
            for import in crate::syntax::imports::find(language, code) {
                blocks.extend(blocks.is_empty().then(|| Block { text: code.to_owned(), ..Block::default() }));
                edits.imports.push(Offered { import, language, lead: line.to_owned() });
            }
        }
        let (guess, has_unplaced) = (edits.guess, edits.has_unplaced);
        let version = edits.into_version();
        let is_unread = version == self.subject.unchanged() && blocks.iter().any(|block| self.seems_to_change(block));
        let guess = guess.or(is_unread.then_some(Guess::UnreadChange));
        Reading { blocks, version, guess, has_unplaced, ..Reading::default() }
    }

    /// It has a word that the prompt lacks, leaves lines out, or follows prose that asks to remove or move something.
    fn seems_to_change(&self, block: &Block) -> bool {
        let is_new = |word| !self.shown.iter().any(|line| line.contains(word));
        !block.illustrates()
            && (directions::rearranges(&block.lead)
                || block.text.lines().any(|line| lines::is_ellipsis(line.trim()))
                || lexer::words(self.subject.units[0].language, &block.text).take(2000).any(is_new))
    }

    /// None for a block that is not code of this case, such as a shell command or a program's output.
    fn language_of(&self, block: &Block) -> Option<Language> {
        let units = &self.subject.units;
        let own = || units.iter().map(|unit| unit.language).chain([self.subject.case.language()]);
        let named = units.iter().find(|unit| block.lead.contains(&unit.path)).map(|unit| unit.language);
        let tagged = Language::from_name(&block.tag).filter(|language| *language != Language::Text);
        let is_kin = |a: Language, b: Language| {
            a.resembles.unwrap_or(a).is_kin_of(b.resembles.unwrap_or(b)) || a == Language::Text
        };
        match tagged {
            Some(tagged) => named.into_iter().chain(own()).find(|language| is_kin(*language, tagged)),
            None if matches!(&*block.tag, "console" | "output" | "log") => None,
            None => named.or(own().next()),
        }
    }

    /// "Change this: … to this: …", where the first block is quoted exactly.
    fn as_replacement(&self, old: &Block, new: &Block) -> Option<Placement> {
        if !new.replaces_previous() || new.text.lines().any(|line| lines::is_ellipsis(line.trim())) {
            return None;
        }
        self.in_place_of(old, &new.text)
    }

    /// "Remove this line: …", with nothing offered for it.
    fn as_removal(&self, quote: &Block, next: Option<&Block>) -> Option<Placement> {
        let is_asked = directions::removes_quote(&quote.lead) && !next.is_some_and(Block::replaces_previous);
        is_asked.then(|| self.in_place_of(quote, ""))?
    }

    fn in_place_of(&self, quote: &Block, new: &str) -> Option<Placement> {
        let lines = |text: &str| text.lines().map(String::from).collect::<Vec<_>>();
        let hunk = patch::QuotedHunk { old: lines(&quote.text), new: lines(new), ..patch::QuotedHunk::default() };
        let mut placements = self.units.iter().map(|unit| unit.patch(&hunk));
        placements.find(|placement| !placement.is_guess && !placement.replacements.is_empty())
    }

    fn read_block(&self, block: &Block, edits: &mut Edits) {
        if let Some(hunks) = patch::hunks(&block.tag, &block.text) {
            for hunk in hunks {
                let path = hunk.path.as_deref().unwrap_or(&block.lead);
                let old_lines = hunk.old.iter().filter(|line| !line.trim().is_empty()).count();
                let placement = self.best(path, old_lines as f32 + 1.0, 0.0, |target| target.patch(&hunk));
                edits.has_unplaced |= placement.replacements.is_empty();
                edits.add_placement(placement);
            }
            return;
        }
        let language = self.language_of(block).unwrap_or(self.subject.units[0].language);
        for fragment in definitions::take(self.subject, language, block, edits) {
            self.read_fragment(&fragment, block, language, edits);
        }
    }

    fn read_fragment(&self, text: &str, block: &Block, language: Language, edits: &mut Edits) {
        let code = lexer::code_lines(language, text);
        if code.is_empty() {
            return;
        }
        let mut placement = self.best(&block.lead, code.len() as f32 * 0.5, 1.5, |target| target.place(text));
        // Whatever the prose calls it, a block that stands among the code's own lines is an edit.
        let is_anchored = !placement.is_guess && placement.score >= 1.0_f32.max(code.len() as f32 * 0.5);
        if !edits.is_empty() && block.illustrates() && !is_anchored {
            return;
        }
        let is_only_shown_code = text
            .lines()
            .all(|line| self.shown.contains(&squeeze(line)) || lexer::tokens(language, line).next().is_none());
        let fits_badly = placement.replacements.is_empty() || placement.is_guess && placement.score < 1.0;
        if let Some(place) = directions::place(&block.lead).filter(|_| placement.is_guess || placement.score < 1.0) {
            let quote = edits.previous_quote.as_ref();
            let insert =
                |unit: &Region| unit.insert(text, &place, quote.filter(|it| it.path == unit.path).map(|it| &it.lines));
            let mut insertions = self.units.iter().filter_map(insert);
            if let Some(insertion) = insertions.next().filter(|_| insertions.next().is_none()) {
                return edits.add_placement(insertion);
            }
            placement.is_guess = true;
        }
        if edits.replaces_quote(text, &placement, fits_badly) {
            return;
        }
        // After a real edit, lines that resemble the code only loosely are an illustration.
        if placement.replacements.is_empty() || fits_badly && !edits.is_empty() {
            edits.has_unplaced |= !is_only_shown_code;
        } else if !is_only_shown_code || placement.score >= code.len() as f32 * 0.5 {
            edits.add_placement(placement);
        }
    }

    /// The best placement in a unit, or in a whole file if no unit reaches `good_score` and it is better by `margin`.
    fn best(&self, hint: &str, good_score: f32, margin: f32, place: impl Fn(&Region) -> Placement) -> Placement {
        let rank = |target: &Region| {
            let placement = place(target);
            (placement.score + if hint.contains(target.path) { 0.3 } else { 0.0 }, placement)
        };
        let top = |ranked: Vec<(f32, Placement)>| {
            ranked.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
        };
        let mut placed: Vec<_> = self.units.iter().map(rank).collect();
        // One block may hold parts of several units, between ellipses.
        let spread: Vec<_> = placed
            .iter()
            .filter(|(_, it)| it.is_partial && !it.is_guess)
            .flat_map(|(_, it)| it.replacements.clone())
            .collect();
        let covered =
            placed.iter().filter(|(_, it)| it.is_partial && !it.is_guess && !it.replacements.is_empty()).count();
        if covered > 1 {
            let score = placed.iter().map(|(_, it)| it.score).sum();
            placed.push((score, Placement { replacements: spread, score, is_guess: true, is_partial: false }));
        }
        let in_unit = top(placed);
        if in_unit.score >= good_score {
            return in_unit;
        }
        let whole_file = |(path, target): (&&'a str, &OnceLock<Region<'a>>)| {
            let text = &self.subject.case.tree[*path];
            rank(target.get_or_init(|| Region::new(path, self.subject.case.language_of(path), 0, text)))
        };
        let in_file = top(self.files.iter().map(whole_file).collect());
        if in_file.score > in_unit.score + if in_file.is_guess { 1.5 } else { margin } { in_file } else { in_unit }
    }
}
