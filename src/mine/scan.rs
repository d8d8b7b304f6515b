//! Goes through a history, newest first, and says of each commit whether it would make a case.
//!
//! Commits are assessed in parallel, one window at a time, from their messages and diffs. The results then pass through
//! `later_fixes` in order. Since newer commits come first, a revert or a correction has already been seen when the fix
//! that it takes back is reached.

use std::sync::LazyLock;

use anyhow::Result;
use rayon::prelude::*;
use regex::Regex;

use super::bug_kind::BugKind;
use super::classifier::{Judgement, Shape, judge, shapes};
use super::later_fixes::{LaterFixes, Traces, is_revert};
use super::message::Message;
use super::patch::Patch;
use super::size::SizeLimits;
use super::symptom::{self, Clarity};
use super::{Draft, Filters, Reason};
use crate::history::{Commit, FileChange, History, Id};
use crate::syntax::pattern;

pub struct Candidate {
    pub commit: Commit,
    pub judgement: Judgement,
    /// Why it would make no case.
    pub obstacle: Option<Reason>,
    pub first_path: String,
    pub kind: BugKind,
    /// How much the commit tells of the symptom.
    pub clarity: Clarity,
    /// Running the code may tell more, and has not been tried.
    pub may_be_observed: bool,
    /// Made already, when it was chosen for more than it turned out to have.
    pub draft: Option<Box<Draft>>,
    is_wanted: bool,
    traces: Traces,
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
        kind: BugKind::WrongResult,
        clarity: Clarity::Nothing,
        may_be_observed: false,
        draft: None,
        traces: Traces::default(),
    };
    if candidate.commit.parent.is_none() {
        return Candidate {
            judgement: Judgement::ruled_out("has no parent here"),
            obstacle: Some(Reason::NoParent),
            ..candidate
        };
    }
    if let Ok(changes) = history.changes(&candidate.commit)
        && let Ok(patch) = Patch::read(history, &changes, false)
    {
        describe(&mut candidate, history, &changes, &patch, filters);
    }
    candidate
}

fn describe(candidate: &mut Candidate, history: &History, changes: &[FileChange], patch: &Patch, filters: &Filters) {
    let commit = &candidate.commit;
    let (message, shapes) = (Message::new(&commit.message), shapes(patch));
    candidate.judgement = judge(&commit.message, &message, patch, &shapes);
    candidate.is_wanted &= filters.paths.is_empty() || patch.files.iter().any(|file| filters.takes_path(&file.path));
    candidate.traces = Traces::of(commit, patch, candidate.judgement.is_fix());
    let is_slight = [Shape::OnlyRenames, Shape::OnlyLogging].iter().any(|shape| shapes.contains(shape));
    let is_tangled = || {
        patch.whole_files > 0
            || shapes.contains(&Shape::ChangesSignature) && patch.edits().count() > 2
            || ALSO.is_match(&message.text())
    };
    candidate.obstacle = match () {
        () if patch.files.is_empty() && !patch.is_sweeping => Some(Reason::NoCode),
        () if !candidate.judgement.is_fix() || is_revert(commit) => Some(Reason::NoFix),
        () if !SizeLimits::of(patch).admit_patch(patch) || is_tangled() => Some(Reason::Tangled),
        () if is_slight => Some(Reason::NoFix),
        () if filters.only_hard && !candidate.judgement.is_hard() => Some(Reason::NotHard),
        () => None,
    };
    if candidate.obstacle.is_none() {
        candidate.first_path.clone_from(&patch.files[0].path);
        candidate.kind = BugKind::of(&message, &shapes, patch);
        let told = symptom::told(history, &commit.message, changes, patch);
        candidate.clarity = told.into_iter().map(|symptom| symptom.clarity).max().unwrap_or_default();
        candidate.may_be_observed = candidate.clarity < Clarity::Named && candidate.first_path.ends_with(".c");
    }
}

static ALSO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)(?:^|[.\n] ?)(?:also|while (?:here|there|at it)|additionally|in addition),? (?:add|implement|support|rename|refactor|clean|fix)|\band (?:add|implement)s? (?:support|an? (?:new|option))",
    )
});

pub struct Scanner<'a> {
    history: &'a History,
    filters: &'a Filters,
    ids: Vec<Id>,
    pub seen: usize,
    later_fixes: LaterFixes,
}

impl<'a> Scanner<'a> {
    pub fn new(history: &'a History, filters: &'a Filters) -> Result<Self> {
        Ok(Self {
            history,
            filters,
            ids: history.ids_after(&filters.after)?,
            seen: 0,
            later_fixes: LaterFixes::default(),
        })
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
        assessed.into_iter().map(|candidate| self.in_later_fixes(candidate?)).collect()
    }

    fn in_later_fixes(&mut self, mut candidate: Candidate) -> Result<Candidate, Reason> {
        if self.later_fixes.is_corrected(&candidate.commit, std::mem::take(&mut candidate.traces)) {
            candidate.obstacle.get_or_insert(Reason::Corrected);
        }
        if candidate.is_wanted { Ok(candidate) } else { Err(Reason::NotChosen) }
    }
}
