//! Goes through a history, newest first, and says of each commit whether it would make a case.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use anyhow::Result;
use rayon::prelude::*;
use regex::Regex;

use super::judge::{Judgement, Shape, judge, shapes};
use super::kind::Kind;
use super::message::Message;
use super::patch::Patch;
use super::symptom::{self, Clarity};
use super::{Filters, Reason};
use crate::history::{Commit, History, Id};
use crate::syntax::pattern;

const MOST_CHANGED_LINES: usize = 40;
const MOST_PLACES: usize = 6;
const MOST_FILES: usize = 3;
/// A fix that rewrites the lines of another this soon is correcting it.
const CORRECTION_SECONDS: i64 = 60 * 24 * 3600;

pub struct Candidate {
    pub commit: Commit,
    pub judgement: Judgement,
    /// Why it would make no case.
    pub obstacle: Option<Reason>,
    pub first_path: String,
    pub kind: Kind,
    pub changed_lines: usize,
    pub places: usize,
    pub clarity: Clarity,
    is_wanted: bool,
    added: Vec<u64>,
    removed: Vec<u64>,
}

pub fn assess(history: &History, commit: Commit, filters: &Filters) -> Candidate {
    let mut candidate = Candidate {
        is_wanted: filters
            .author
            .as_ref()
            .is_none_or(|author| commit.author.to_lowercase().contains(&author.to_lowercase())),
        commit,
        judgement: Judgement::ruled_out("cannot be read, as in a partial clone"),
        obstacle: Some(Reason::Unreadable),
        first_path: String::new(),
        kind: Kind::WrongResult,
        changed_lines: 0,
        places: 0,
        clarity: Clarity::Nothing,
        added: Vec::new(),
        removed: Vec::new(),
    };
    if candidate.commit.parent.is_none() {
        return Candidate {
            judgement: Judgement::ruled_out("has no parent here"),
            obstacle: Some(Reason::NoParent),
            ..candidate
        };
    }
    if let Ok(patch) = read_patch(history, &candidate.commit) {
        describe(&mut candidate, &patch, filters);
    }
    candidate
}

fn read_patch(history: &History, commit: &Commit) -> Result<Patch> {
    Patch::read(history, commit, &history.changes(commit)?, false)
}

fn describe(candidate: &mut Candidate, patch: &Patch, filters: &Filters) {
    let message = Message::new(&candidate.commit.message);
    candidate.judgement = judge(&candidate.commit.message, &message, patch);
    candidate.is_wanted &= filters.paths.is_empty() || patch.files.iter().any(|file| filters.takes_path(&file.path));
    (candidate.changed_lines, candidate.places) = (patch.changed_lines(), patch.edits().count());
    let line_hashes = |side: fn(&super::patch::Edit) -> &Vec<Vec<String>>| {
        let lines =
            patch.files.iter().flat_map(|file| file.edits.iter().flat_map(side).map(move |line| (&file.path, line)));
        let hash = |line| {
            let mut hasher = DefaultHasher::new();
            Hash::hash(&line, &mut hasher);
            hasher.finish()
        };
        lines.filter(|(_, line)| line.len() > 4).map(hash).collect::<HashSet<u64>>()
    };
    if candidate.judgement.is_fix() || is_revert(&candidate.commit) {
        let (added, removed) = (line_hashes(|edit| &edit.added), line_hashes(|edit| &edit.removed));
        (candidate.added, candidate.removed) =
            (added.difference(&removed).copied().collect(), removed.difference(&added).copied().collect());
    }
    candidate.obstacle = if patch.files.is_empty() && !patch.is_sweeping {
        Some(Reason::NoCode)
    } else if !candidate.judgement.is_fix() || is_revert(&candidate.commit) {
        Some(Reason::NoFix)
    } else {
        let shapes = shapes(patch);
        candidate.first_path.clone_from(&patch.files[0].path);
        candidate.kind = Kind::of(&message, &shapes, patch);
        candidate.clarity = symptom::candidates(&message).first().map(|best| best.clarity).unwrap_or_default();
        let is_large = candidate.changed_lines > MOST_CHANGED_LINES
            || candidate.places > MOST_PLACES
            || patch.files.len() > MOST_FILES;
        let is_tangled = patch.whole_files > 0
            || shapes.contains(&Shape::ChangesSignature) && patch.edits().count() > 2
            || ALSO.is_match(&message.text());
        let is_slight = [Shape::OnlyRenames, Shape::OnlyLogging].iter().any(|shape| shapes.contains(shape));
        (is_large || is_tangled).then_some(Reason::Tangled).or(is_slight.then_some(Reason::NoFix))
    };
}

static ALSO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)(?:^|[.\n] ?)(?:also|while (?:here|there|at it)|additionally|in addition),? (?:add|implement|support|rename|refactor|clean|fix)|\band (?:add|implement)s? (?:support|an? (?:new|option))",
    )
});
static MENTIONED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b[0-9a-f]{7,64}\b"));

fn is_revert(commit: &Commit) -> bool {
    commit.subject().starts_with("Revert") || commit.message.contains("This reverts commit")
}

/// Remembers what newer commits took back.
pub struct Scanner<'a> {
    history: &'a History,
    filters: &'a Filters,
    ids: Vec<Id>,
    pub seen: usize,
    /// The first seven digits of the commits that a later fix or revert names.
    blamed: HashSet<String>,
    removed_at: HashMap<u64, i64>,
}

impl<'a> Scanner<'a> {
    pub fn new(history: &'a History, filters: &'a Filters) -> Result<Self> {
        Ok(Self { history, filters, ids: history.ids()?, seen: 0, blamed: HashSet::new(), removed_at: HashMap::new() })
    }

    pub fn total(&self) -> usize {
        self.ids.len()
    }

    /// The next commits, each as a candidate or as the reason why it is none.
    pub fn next_window(&mut self, size: usize) -> Vec<Result<Candidate, Reason>> {
        let window = &self.ids[self.seen..self.ids.len().min(self.seen + size)];
        self.seen += window.len();
        let read = |id: &Id| match self.history.commit(*id) {
            Err(_) => Err(Reason::Unreadable),
            Ok(commit) if commit.is_merge => Err(Reason::Merge),
            Ok(commit) if self.filters.since.is_some_and(|since| commit.time < since) => Err(Reason::NotChosen),
            Ok(commit) => Ok(assess(self.history, commit, self.filters)),
        };
        // Neighbours share the objects that git stored as deltas, so a thread takes a run of them.
        let assessed: Vec<_> = window.par_iter().with_min_len(32).map(read).collect();
        assessed.into_iter().map(|candidate| self.in_hindsight(candidate?)).collect()
    }

    fn in_hindsight(&mut self, mut candidate: Candidate) -> Result<Candidate, Reason> {
        let commit = &candidate.commit;
        let was_rewritten =
            |line: &u64| self.removed_at.get(line).is_some_and(|time| time - commit.time < CORRECTION_SECONDS);
        let is_corrected =
            self.blamed.contains(&commit.id.to_string()[..7]) || candidate.added.iter().any(was_rewritten);
        if candidate.judgement.is_fix() || is_revert(commit) {
            self.blamed.extend(MENTIONED.find_iter(&commit.message).map(|id| id.as_str()[..7].to_owned()));
            self.removed_at.extend(candidate.removed.iter().map(|line| (*line, commit.time)));
        }
        if is_corrected && candidate.obstacle.is_none() {
            candidate.obstacle = Some(Reason::Corrected);
        }
        if candidate.is_wanted { Ok(candidate) } else { Err(Reason::NotChosen) }
    }
}
