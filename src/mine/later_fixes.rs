//! Tells which fixes a later commit took back or corrected. Such a fix is no sound reference.
//!
//! A history is read newest first, so the later commit is seen before the fix. Code is matched by hashes of its
//! text, which stay the same wherever other commits have moved it.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::patch::{CodeHunk, Patch};
use crate::history::Commit;
use crate::syntax::pattern;

const DAY: i64 = 24 * 3600;
/// How soon a fix is corrected by one that rewrites its lines or undoes it.
const REWRITTEN_WITHIN: i64 = 60 * DAY;
/// How soon it is corrected by a fix beside it.
const COMPLETED_WITHIN: i64 = 7 * DAY;
/// In lines. A fix that calls itself a second attempt reaches further.
const BESIDE: usize = 2;
const NEAR: usize = 25;

static SECOND_ATTEMPT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:(?:really|actually|properly|correctly|fully) fix|for real|follow[- ]?up|fix-?up|oops|incomplete",
        r"|(?:second|another|better) (?:try|attempt|fix)|(?:previous|last|earlier) (?:fix|commit|change)|in previous|fix the fix)",
    ))
});
static MENTIONED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b[0-9a-f]{7,64}\b"));

/// What is kept of a commit's diff.
#[derive(Default)]
pub struct Traces {
    /// Of a later commit, these show that it corrects this one, if it comes within so many seconds.
    looked_for: Vec<(u64, i64)>,
    /// What this commit shows of earlier ones.
    left: Vec<u64>,
    /// The first seven digits of the commits that a fix or a revert names.
    blames: Vec<String>,
}

pub fn is_revert(commit: &Commit) -> bool {
    commit.subject().starts_with("Revert") || commit.message.contains("This reverts commit")
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn widened(lines: &Range<usize>, reach: usize) -> Range<usize> {
    lines.start.saturating_sub(reach)..lines.end + reach
}

/// Each two lines that follow one another. One line alone, such as `return 0;`, stands in many places.
fn pairs(path: &str, text: &str) -> Vec<u64> {
    let around: Vec<&str> = text.lines().map(str::trim).collect();
    let is_telling = |pair: &&[&str]| pair.iter().all(|line| !line.is_empty()) && pair[0].len() + pair[1].len() > 12;
    around.windows(2).filter(is_telling).map(|pair| hash((path, pair))).collect()
}

impl Traces {
    pub fn of(commit: &Commit, patch: &Patch, is_fix: bool) -> Self {
        let mut traces = Self::default();
        let is_second_attempt = SECOND_ATTEMPT.is_match(commit.subject());
        let corrects = is_fix || is_second_attempt || is_revert(commit);
        for file in &patch.files {
            for CodeHunk { hunk, removed, added } in &file.edits {
                let (removed, added) = (removed.concat(), added.concat());
                // Whatever its message says, a commit that makes the opposite edit undoes this one.
                traces.left.push(hash((&file.path, &added, &removed)));
                if is_fix {
                    traces.looked_for.push((hash((&file.path, &removed, &added)), REWRITTEN_WITHIN));
                    traces.look_for(pairs(&file.path, file.new_lines(widened(&hunk.new, 1))), COMPLETED_WITHIN);
                }
                if corrects {
                    let reach = if is_second_attempt { NEAR } else { BESIDE };
                    traces.left.extend(pairs(&file.path, file.old_lines(widened(&hunk.old, reach))));
                }
            }
        }
        if corrects {
            let lines = |side: fn(&CodeHunk) -> &Vec<Vec<String>>| -> HashSet<u64> {
                let all =
                    patch.files.iter().flat_map(|file| file.edits.iter().flat_map(side).map(|line| (&file.path, line)));
                all.filter(|(_, line)| line.len() > 4).map(hash).collect()
            };
            let (added, removed) = (lines(|edit| &edit.added), lines(|edit| &edit.removed));
            traces.look_for(added.difference(&removed).copied(), REWRITTEN_WITHIN);
            traces.left.extend(removed.difference(&added));
            traces.blames = MENTIONED.find_iter(&commit.message).map(|id| id.as_str()[..7].to_owned()).collect();
        }
        traces
    }

    fn look_for(&mut self, hashes: impl IntoIterator<Item = u64>, within: i64) {
        self.looked_for.extend(hashes.into_iter().map(|hash| (hash, within)));
    }
}

#[derive(Default)]
pub struct LaterFixes {
    blamed: HashSet<String>,
    /// When each trace was first left.
    left_at: HashMap<u64, i64>,
}

impl LaterFixes {
    /// Takes in the next older commit, and says whether a later one corrected it.
    pub fn is_corrected(&mut self, commit: &Commit, traces: Traces) -> bool {
        let is_found =
            |(trace, within): &(u64, i64)| self.left_at.get(trace).is_some_and(|time| time - commit.time < *within);
        let is_corrected = self.blamed.contains(&commit.id.to_string()[..7]) || traces.looked_for.iter().any(is_found);
        self.blamed.extend(traces.blames);
        self.left_at.extend(traces.left.into_iter().map(|trace| (trace, commit.time)));
        is_corrected
    }
}
