//! The `fix` check: compares the answer's edit with the real one, as syntax.

mod change;
mod form;
mod guess;
mod invented;
mod lower;
mod normal;
mod simplify;
mod stray;
mod temporaries;
mod variant;

use self::change::Change;
pub use self::invented::is_library_error;
pub use self::normal::Normal;
pub use self::stray::stray_lines;
use crate::answer::subject::{Subject, Unit, Version};
use crate::grade::finding::Finding;
use crate::suite::spec::Check;
use crate::syntax::lexer;

/// The original and the real fix of each unit, in normal form.
pub struct Comparer<'a> {
    subject: &'a Subject<'a>,
    pub original: Vec<Normal>,
    pub fixed: Vec<Normal>,
    real: Change,
}

/// An answer's units in normal form; None for one that it leaves as it was.
pub type Answered = Vec<Option<Normal>>;

impl<'a> Comparer<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let original: Vec<_> =
            subject.units.iter().map(|unit| Normal::new(unit.language, &unit.before, None)).collect();
        let fixed: Vec<_> = subject
            .units
            .iter()
            .zip(&original)
            .map(|(unit, old)| Normal::new(unit.language, &unit.after, Some(old)))
            .collect();
        let real = Change::between(&original, &fixed.iter().collect::<Vec<_>>());
        Self { subject, original, fixed, real }
    }

    pub fn normalise(&self, version: &Version) -> Answered {
        let normal = |(at, (unit, text)): (usize, (&Unit, &String))| {
            if *text == unit.before {
                return None;
            }
            // Parsing is most of the cost of grading, and many answers differ from one side only in comments.
            let lines = |text: &str| {
                lexer::code_lines(unit.language, text)
                    .into_iter()
                    .map(|line| (line.indent, line.key))
                    .collect::<Vec<_>>()
            };
            let (own, sides) = (lines(text), [(&unit.before, &self.original[at]), (&unit.after, &self.fixed[at])]);
            let known = sides.into_iter().find(|(side, _)| lines(side) == own).map(|(_, normal)| normal.clone());
            Some(known.unwrap_or_else(|| Normal::new(unit.language, text, Some(&self.original[at]))))
        };
        self.subject.units.iter().zip(&version.units).enumerate().map(normal).collect()
    }

    pub fn judge(&self, version: &Version, answered: &Answered) -> Finding {
        let units = &self.subject.units;
        let answer: Vec<&Normal> =
            answered.iter().zip(&self.original).map(|(own, old)| own.as_ref().unwrap_or(old)).collect();
        let (fails, holds) = (|why: &str| Finding::fails(Check::Fix, why), |why: &str| Finding::holds(Check::Fix, why));
        // Where the normal form hides the real fix, as with one that only adds an import, the tokens decide.
        let is_subtle = self.fixed.iter().zip(&self.original).all(|(new, old)| new.same_as(old));
        let all_equal = |normals: &[Normal], text_of: fn(&Unit) -> &String| {
            (0..units.len()).all(|at| {
                let has_imports = normals[at].imports.iter().all(|import| answer[at].imports.contains(import));
                lexer::same_code(units[at].language, &version.units[at], text_of(&units[at]))
                    || answer[at].same_as(&normals[at])
                        && (!is_subtle
                            || has_imports
                                && answer[at].imports == normals[at].imports
                                && self.fixed[at].imports != self.original[at].imports)
            })
        };
        if all_equal(&self.original, |unit| &unit.before) {
            return match version.elsewhere.is_empty() {
                true => fails("It leaves the code as it was"),
                false => fails("It changes other code, and not the code that the real fix changed").doubtful(),
            };
        }
        let is_real_fix = all_equal(&self.fixed, |unit| &unit.after);
        if is_real_fix && version.elsewhere.is_empty() {
            return holds("It makes the same edit as the real fix");
        }
        if is_real_fix {
            return holds("It makes the real fix, and also changes other code").doubtful();
        }
        for (at, unit) in units.iter().enumerate().filter(|(at, _)| answered[*at].is_some()) {
            if unit.is_function()
                && answer[at].substance <= 1
                && self.fixed[at].substance > 3
                && answer[at].calls.is_empty()
            {
                return fails("It deletes the body of the function");
            }
            if let Some(invention) = invented::find(self.subject, unit, answer[at], &version.units[at]) {
                let finding = fails(&format!("It calls `{}`, which is defined nowhere in the case", invention.name));
                return if invention.is_certain { finding } else { finding.doubtful() };
            }
        }
        if is_subtle {
            return fails("It differs from the real fix, which is too slight to compare in any other way").doubtful();
        }
        guess::judge(self, &answer, !version.elsewhere.is_empty())
    }
}
