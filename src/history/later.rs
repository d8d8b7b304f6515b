//! The commits that changed some lines of a file after a given one did.

use std::ops::Range;

use anyhow::Result;

use super::{Commit, History, Hunk, Id, hunks};
use crate::text::decode;

/// Commits to the files that are looked at. Later ones say little about the fix.
const MOST_COMPARED: usize = 100;

impl History {
    /// The oldest first. Each place is a file and its lines as they were before `commit`, counted from 0.
    pub fn later_changes(&self, commit: &Commit, places: &[(&str, Range<usize>)], most: usize) -> Result<Vec<Commit>> {
        let text = |file: Id| self.contents(file).map(|bytes| decode(&bytes));
        let versions = |commit: &Commit, path: &str| {
            self.file_at(commit.parent?, path).zip(self.file_at(commit.id, path)).filter(|(old, new)| old != new)
        };
        let changes = |later: &Commit, (path, lines): &(&str, Range<usize>)| {
            let ((first, _), (old, new)) = versions(commit, path).zip(versions(later, path))?;
            let [first, old, new] = [text(first).ok()?, text(old).ok()?, text(new).ok()?];
            let lines = moved(lines, &hunks(&first, &old).ok()?);
            Some(hunks(&old, &new).ok()?.iter().any(|hunk| lines.start < hunk.old.end && hunk.old.start < lines.end))
        };
        let later = self.ids_after(&[commit.id])?.into_iter().rev().flat_map(|id| self.commit(id));
        let to_the_files = later
            .filter(|later| !later.is_merge && later.time >= commit.time)
            .filter(|later| places.iter().any(|(path, _)| versions(later, path).is_some()));
        let is_to_the_lines = |later: &Commit| places.iter().any(|place| changes(later, place) == Some(true));
        Ok(to_the_files.take(MOST_COMPARED).filter(is_to_the_lines).take(most).collect())
    }
}

/// Where these lines are once the hunks have been applied.
fn moved(lines: &Range<usize>, hunks: &[Hunk]) -> Range<usize> {
    let shifted = |line: usize, hunk: &Hunk| hunk.new.end + line.saturating_sub(hunk.old.end);
    let start = match hunks.iter().rfind(|hunk| hunk.old.start <= lines.start) {
        Some(hunk) if lines.start < hunk.old.end => hunk.new.start,
        above => above.map_or(lines.start, |hunk| shifted(lines.start, hunk)),
    };
    start..hunks.iter().rfind(|hunk| hunk.old.start < lines.end).map_or(lines.end, |hunk| shifted(lines.end, hunk))
}
