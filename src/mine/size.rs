//! How large a fix may be, and what its size is called.

use super::patch::Patch;
use crate::suite::cases::spec::Code;

pub struct SizeLimits {
    changed_lines: usize,
    places: usize,
    files: usize,
    pub entries: usize,
    shown_lines: usize,
}

/// Without a test, an answer is compared with the real fix, which tells less the more there is of it.
pub const WITHOUT_TEST: SizeLimits =
    SizeLimits { changed_lines: 40, places: 6, files: 3, entries: 3, shown_lines: 260 };
const WITH_TEST: SizeLimits = SizeLimits { changed_lines: 100, places: 10, files: 4, entries: 5, shown_lines: 400 };

impl SizeLimits {
    pub fn of(patch: &Patch) -> Self {
        if patch.touches_tests { WITH_TEST } else { WITHOUT_TEST }
    }

    pub fn admit_patch(&self, patch: &Patch) -> bool {
        patch.changed_lines() <= self.changed_lines
            && patch.edits().count() <= self.places
            && patch.files.len() <= self.files
    }

    pub fn admit_code(&self, code: &[Code]) -> bool {
        code.len() <= self.entries
            && code.iter().map(|code| code.before.lines().count()).sum::<usize>() <= self.shown_lines
    }
}

pub fn tag(patch: &Patch) -> &'static str {
    match patch.changed_lines() {
        ..=10 => "small",
        11..=40 => "medium",
        _ => "large",
    }
}
