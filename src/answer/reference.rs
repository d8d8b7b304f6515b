//! The real fix as a reply.

use super::Reader;
use super::subject::Subject;
use crate::suite::cases::case::Case;
use crate::suite::cases::prompt::{each_code, fenced};
use crate::suite::results::agent_work::FilePatch;

/// A whole right reply: the case's own, or one made from the real fix.
pub fn of(case: &Case) -> Option<String> {
    case.reference.clone().or_else(|| (!case.code.is_empty()).then(|| made_from_the_fix(&Subject::new(case))))
}

/// Each `[[code]]` in a block, as a model would give it, or a diff where blocks could not say all of it.
fn made_from_the_fix<'a>(subject: &'a Subject<'a>) -> String {
    let (case, files) = (subject.case, subject.files(&subject.committed()));
    let blocks = each_code(case, |code| code.after.clone());
    if case.files.is_none() || subject.files(&Reader::new(subject).read(&blocks).version) == files {
        return blocks;
    }
    let changed = files.iter().filter(|(path, new)| case.tree.get(*path) != Some(*new));
    let patch = |(path, new): (&String, &String)| {
        FilePatch::between(path, case.tree.get(path).map(String::as_str), Some(new)).to_string()
    };
    let diff: String = changed.map(patch).collect();
    fenced("diff", diff.strip_suffix('\n').unwrap_or(&diff))
}
