//! The `fix` check: compares the answer's edit with the real fix, without running either.
//!
//! Each version is parsed and rewritten into a normal form, in which spellings that nearly always mean the same are
//! equal, such as `!(a < b)` and `a >= b`. If the answer's form equals that of the fix or of the bug, `exact` says
//! whether the two are certainly equivalent. If it equals neither, the answer may still be a correct fix, so `hints`
//! only describes how the edits differ, and `judge` makes an estimate from that.

mod change;
mod exact;
mod form;
mod hints;
mod invented;
mod literals;
mod lower;
mod normal;
mod simplify;
mod stray;
mod temporaries;
mod variant;

use std::collections::BTreeSet;

use self::change::NormalDiff;
pub use self::invented::is_library_error;
use self::normal::Normal;
pub use self::stray::stray_lines;
use crate::answer::subject::{Subject, Version};
use crate::answer::{additions, imports};
use crate::grade::signal::{Observation, Signal};
use crate::syntax::lexer;

/// A version, ready to be compared.
pub struct Form {
    /// Each unit has the helpers that it uses in front of it.
    pub version: Version,
    /// Of each unit.
    pub normals: Vec<Normal>,
    imports: BTreeSet<imports::Binding>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Different,
    Loose,
    Exact,
    SameTokens,
}

pub struct Comparer<'a> {
    subject: &'a Subject<'a>,
    pub original: Form,
    pub fixed: Form,
    real: NormalDiff,
}

impl<'a> Comparer<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let normals = subject.units.iter().map(|unit| Normal::new(unit.language, &unit.before, None));
        let original = Form { version: subject.unchanged(), normals: normals.collect(), imports: BTreeSet::new() };
        let fixed = Form::new(subject, &subject.fixed(), &[&original]);
        Self { subject, real: NormalDiff::between(&original.normals, &fixed.normals), original, fixed }
    }

    pub fn form_of(&self, version: &Version) -> Form {
        Form::new(self.subject, version, &[&self.original, &self.fixed])
    }

    /// Token for token, so that running it would show nothing new.
    pub fn is_bug_or_fix(&self, answer: &Form) -> bool {
        [&self.original, &self.fixed].into_iter().any(|known| {
            (0..known.normals.len()).all(|at| self.has_same_tokens(answer, known, at))
                && self.is_same_elsewhere(answer, known)
        })
    }

    pub fn observe(&self, answer: &Form) -> Vec<Observation> {
        let (to_bug, to_fix) = (self.likeness(answer, &self.original), self.likeness(answer, &self.fixed));
        let is_as_fixed_elsewhere = self.is_same_elsewhere(answer, &self.fixed);
        // A fix can be so slight that an answer is like both sides. Then the closer one counts.
        let seen =
            if to_fix > to_bug || to_fix == Likeness::SameTokens && is_as_fixed_elsewhere && !answer.is_only_units() {
                self.beside_the_fix(answer, to_fix, is_as_fixed_elsewhere)
            } else if to_bug == Likeness::Different {
                let mut seen = hints::observe(self, answer);
                seen.extend(self.subject.units.iter().enumerate().find_map(|(at, _)| self.flaw(answer, at)));
                return seen;
            } else if !answer.version.elsewhere.is_empty() {
                Signal::EditElsewhere.because("It changes other code, and not the code that the real fix changed")
            } else if to_bug >= Likeness::Exact && answer.imports.is_empty() {
                Signal::Unchanged.because("It leaves the code as it was")
            } else if answer.imports.is_empty() {
                Signal::LooksUnchanged.because("It seems only to respell the code")
            } else {
                Signal::LooksUnchanged.because("It only adds an import")
            };
        vec![seen]
    }

    /// For an answer whose units are as the real fix has them.
    fn beside_the_fix(&self, answer: &Form, likeness: Likeness, is_same_elsewhere: bool) -> Observation {
        let is_used = |name: &str| {
            answer.version.units.iter().any(|text| text.split(|it| !lexer::is_word_letter(it)).any(|word| word == name))
        };
        let is_whole_fix = self.real.hunks.is_empty() && self.fixed.version.elsewhere.is_empty();
        let lacking = self.fixed.imports.difference(&answer.imports).find(|it| is_whole_fix || is_used(&it.name));
        match lacking {
            Some(import) if answer.imports.iter().all(|own| own.name != import.name) => {
                Signal::LacksImport.because(format!("It is the real fix, but does not import `{}`", import.name))
            }
            _ if !is_same_elsewhere && answer.version.elsewhere.is_empty() => Signal::LacksOtherChange
                .because("It makes the real fix in the code shown, but not its change to other code"),
            _ if !is_same_elsewhere => Signal::FixAndMore.because("It makes the real fix, and also changes other code"),
            None if likeness >= Likeness::Exact => Signal::SameEdit.because("It makes the same edit as the real fix"),
            _ => Signal::SimilarEdit.because("It is the real fix in a spelling that nearly always means the same"),
        }
    }

    /// What is wrong with one unit, whatever the real fix is.
    fn flaw(&self, answer: &Form, at: usize) -> Option<Observation> {
        let (unit, normal) = (&self.subject.units[at], &answer.normals[at]);
        if unit.is_function()
            && normal.substance <= 1
            && normal.calls.is_empty()
            && self.fixed.normals[at].substance > 3
            && self.original.normals[at].substance > 1
        {
            return Some(Signal::DeletesBody.because("It deletes the body of the function"));
        }
        let invention = invented::find(self.subject, answer, at)?;
        let signal = if invention.is_certain { Signal::UndefinedCall } else { Signal::UnknownName };
        Some(signal.because(format!("It uses `{}`, which is defined nowhere in the case", invention.name)))
    }

    fn has_same_tokens(&self, a: &Form, b: &Form, at: usize) -> bool {
        lexer::same_code(self.subject.units[at].language, &a.version.units[at], &b.version.units[at])
    }

    /// Of the two versions' least alike units.
    fn likeness(&self, a: &Form, b: &Form) -> Likeness {
        let of_unit = |at: usize| {
            let unit = &self.subject.units[at];
            if self.has_same_tokens(a, b, at) {
                return Likeness::SameTokens;
            } else if !a.normals[at].same_as(&b.normals[at]) {
                return Likeness::Different;
            }
            let sides = [a, b].map(|form| (form.version.units[at].as_str(), &form.normals[at].locals[..]));
            if exact::means_the_same(unit.language, sides) { Likeness::Exact } else { Likeness::Loose }
        };
        (0..self.subject.units.len()).map(of_unit).min().unwrap_or(Likeness::SameTokens)
    }

    fn is_same_elsewhere(&self, a: &Form, b: &Form) -> bool {
        let (subject, hunks) = (self.subject, [&a.version.elsewhere, &b.version.elsewhere]);
        let has_same_files = || {
            let [a, b] = hunks.map(|hunks| subject.files(&Version { elsewhere: hunks.clone(), ..subject.unchanged() }));
            let is_same = |(path, text): (&String, &String)| {
                lexer::same_statements(subject.case.language_of(path), text, &b[path])
            };
            a.keys().eq(b.keys()) && a.iter().all(is_same)
        };
        hunks[0] == hunks[1] || hunks.into_iter().flatten().all(|hunk| !hunk.path.is_empty()) && has_same_files()
    }
}

impl Form {
    /// The original comes first in `known`.
    fn new(subject: &Subject, version: &Version, known: &[&Form]) -> Self {
        let mut version = version.clone();
        version.elsewhere.retain(|hunk| !subject.is_in_inline_tests(hunk));
        let (imports, version) = (imports::added(subject, &version), additions::gathered(subject, &version));
        let normal = |(at, text): (usize, &String)| {
            let language = subject.units[at].language;
            // Parsing is most of the cost of grading, and many answers differ from one side only in comments.
            let same = known.iter().find(|form| lexer::same_code(language, &form.version.units[at], text));
            let parsed = || Normal::new(language, text, Some(&known[0].normals[at]));
            same.map_or_else(parsed, |form| form.normals[at].clone())
        };
        Self { normals: version.units.iter().enumerate().map(normal).collect(), version, imports }
    }

    fn is_only_units(&self) -> bool {
        self.version.elsewhere.is_empty() && self.imports.is_empty()
    }
}
