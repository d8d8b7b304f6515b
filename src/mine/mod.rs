//! Finds the bug fixes in a git history, and drafts cases from them.
//!
//! `scan` reads the commits, newest first, and `classifier` scores each one as a fix. `selection` chooses among the
//! candidates, and `draft` makes each chosen one into a case and proves it. [`Miner`] drives these steps, and reads
//! only as far back as it must in order to have a good choice, so a long history need not be read whole.
//!
//! Mining asks no model. Each commit that is left out is counted under a [`Reason`], so the user can be told why there
//! are few drafts.

mod bug_kind;
mod classifier;
pub mod draft;
pub mod job;
mod later_fixes;
mod message;
mod patch;
pub mod reference;
mod scan;
mod selection;
mod size;
mod symptom;
pub mod work_tree;

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

pub use self::draft::{Draft, Drafter};
use self::scan::{Candidate, Scanner, assess};
use self::selection::Selector;
use crate::history::{Commit, Id};
use crate::project_tests::{Found, TestFinder, Testing};

/// Commits are read in windows of one size, so that the drafts do not depend on the number of threads.
const WINDOW: usize = 512;
/// How many candidates there should be for each draft, so that there is something to choose.
const CHOICE: usize = 2;
/// Commits for each draft. Past that, good candidates will do as well as the best.
const MOST_READ_FOR_THE_BEST: usize = 100;
/// In a row. Past that, the history is taken to be older than the dependencies that are here.
const MOST_UNUSABLE_TESTS: usize = 40;

#[derive(Debug, Default)]
pub struct Filters {
    /// Seconds since 1970.
    pub since: Option<i64>,
    pub author: Option<String>,
    /// Files and folders, from the top of the repository.
    pub paths: Vec<String>,
    /// These commits, and all that leads to them, are not read.
    pub after: Vec<Id>,
    pub only_hard: bool,
}

impl Filters {
    fn takes_path(&self, path: &str) -> bool {
        self.paths.iter().any(|wanted| std::path::Path::new(path).starts_with(wanted))
    }
}

/// Why a commit gave no draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    NotChosen,
    Merge,
    NoParent,
    Unreadable,
    NoCode,
    NoFix,
    Tangled,
    NotHard,
    Corrected,
    Known,
    Repeated,
    TooLong,
    Secret,
    Unsound,
    NoTest,
    UnusableTest,
}

impl Reason {
    /// Whether the user should hear of it even when there are drafts enough.
    pub fn is_always_told(self) -> bool {
        matches!(self, Self::Secret | Self::Unreadable)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::NotChosen => "outside --since, --author, --path or the folder given",
            Self::Merge => "a merge",
            Self::NoParent => "the first commit, of the history or of a shallow clone",
            Self::Unreadable => "files not in this clone (`git fetch --refetch --no-filter` fills a partial one)",
            Self::NoCode => "changes only tests, documents, comments, or vendored or generated files",
            Self::NoFix => "not a bug fix",
            Self::Tangled => "too large, or tangled with other changes",
            Self::NotHard => "likely to be seen at a glance, so not for --hard",
            Self::Corrected => "reverted or corrected later",
            Self::Known => "already a case, a draft or rejected",
            Self::Repeated => "the same edit as another case",
            Self::TooLong => "too much code for a prompt",
            Self::Secret => "held back: the code holds something like a key or password",
            Self::Unsound => "the draft did not pass its proofs",
            Self::NoTest => "came without a test",
            Self::UnusableTest => "its test did not pass its proofs",
        })
    }
}

/// What `mine` says of one commit.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub commit: String,
    pub subject: String,
    pub score: f64,
    pub is_fix: bool,
    /// The chance that, as a fix, it needs real reasoning.
    pub hardness: f64,
    pub reasons: Vec<String>,
    /// Also those that count too little to be among the reasons.
    pub signs: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Set for a draft.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_question: Option<bool>,
}

impl Finding {
    fn of(candidate: &Candidate) -> Self {
        let mut reasons = candidate.judgement.reasons();
        let obstacle = candidate.obstacle.filter(|reason| *reason > Reason::NoFix);
        reasons.extend(obstacle.map(|reason| format!("left out: {reason}")));
        let rounded = |chance: f32| (f64::from(chance) * 1000.0).round() / 1000.0;
        Self {
            commit: candidate.commit.id.to_string(),
            subject: candidate.commit.subject().to_owned(),
            score: rounded(candidate.judgement.score),
            hardness: rounded(candidate.judgement.hardness),
            signs: candidate.judgement.signs.clone(),
            is_fix: candidate.judgement.is_fix(),
            reasons,
            id: None,
            needs_question: None,
        }
    }

    fn set_draft(&mut self, draft: &Draft) {
        (self.id, self.needs_question) = (Some(draft.case.id.clone()), Some(draft::question::is_needed(&draft.case)));
    }
}

#[derive(Default)]
pub struct MiningResult {
    pub found: Vec<Finding>,
    pub commits_read: usize,
    pub left_out: BTreeMap<Reason, usize>,
    pub warnings: Vec<String>,
}

pub enum Progress<'a> {
    Read {
        commits: usize,
        of: usize,
    },
    Drafted {
        count: usize,
    },
    /// The test that came with a fix was tried.
    Tested {
        id: &'a str,
        found: &'a Result<Found, String>,
    },
}

pub struct Miner<'a> {
    pub drafter: Drafter<'a>,
    /// Set to make use of the tests that came with the fixes.
    pub testing: Option<&'a Testing>,
    pub test_finder: TestFinder,
    /// Leave out a fix that gets no test.
    pub needs_test: bool,
    pub filters: Filters,
    /// A model will write the questions, so it matters little what a commit says.
    pub has_writer: bool,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl Miner<'_> {
    fn known_commits(&self) -> HashSet<&str> {
        self.drafter.catalog.all().filter_map(|listed| listed.spec.commit()).collect()
    }

    fn lacks_a_test(&self, commit: &Commit) -> bool {
        self.needs_test && !self.test_finder.has_tests(self.drafter.history, commit)
    }

    /// Gives a draft the tests that came with its fix, if those are wanted.
    fn with_own_test(&self, mut draft: Draft) -> Result<Draft, Reason> {
        let found = self.testing.and_then(|testing| testing.find(&draft.case, &self.test_finder, self.drafter.tools));
        found.iter().for_each(|found| (self.on_progress)(Progress::Tested { id: &draft.case.id, found }));
        match found {
            Some(Ok(found)) => draft = draft.with_test(found),
            Some(Err(_)) if self.needs_test => return Err(Reason::UnusableTest),
            None if self.needs_test => return Err(Reason::NoTest),
            _ => {}
        }
        Ok(draft)
    }

    /// Reads one more window, and returns its fixes.
    fn read_on(&self, scanner: &mut Scanner, mined: &mut MiningResult) -> Vec<Candidate> {
        let known = self.known_commits();
        let mut fixes = Vec::new();
        for assessed in scanner.next_window(WINDOW) {
            let obstacle = match assessed {
                Ok(mut candidate) => {
                    let obstacle = known
                        .contains(candidate.commit.id.to_string().as_str())
                        .then_some(Reason::Known)
                        .or(candidate.obstacle)
                        .or_else(|| self.lacks_a_test(&candidate.commit).then_some(Reason::NoTest));
                    candidate.obstacle = obstacle;
                    fixes.extend(Some(candidate).filter(|candidate| candidate.judgement.is_fix()));
                    obstacle
                }
                Err(reason) => Some(reason),
            };
            obstacle.into_iter().for_each(|reason| *mined.left_out.entry(reason).or_default() += 1);
        }
        mined.commits_read = scanner.seen;
        (self.on_progress)(Progress::Read { commits: scanner.seen, of: scanner.total() });
        fixes
    }

    /// The fixes of the whole history that could be drafted, the likeliest first.
    pub fn rank(&self, limit: usize) -> Result<MiningResult> {
        let mut scanner = Scanner::new(self.drafter.history, &self.filters)?;
        let mut mined = MiningResult::default();
        while scanner.seen < scanner.total() {
            let fixes = self.read_on(&mut scanner, &mut mined);
            mined.found.extend(fixes.iter().filter(|fix| fix.obstacle.is_none()).map(Finding::of));
        }
        mined.found.sort_by(|a, b| b.score.total_cmp(&a.score));
        mined.found.truncate(limit);
        Ok(mined)
    }

    /// Up to `limit` sound drafts. `keep` stores each as it comes.
    pub fn mine(&self, limit: usize, mut keep: impl FnMut(Draft) -> Result<()>) -> Result<MiningResult> {
        let mut scanner = Scanner::new(self.drafter.history, &self.filters)?;
        let mut mined = MiningResult::default();
        let mut choice = Selector::new(self.drafter.catalog, self.needs_test, self.has_writer);
        let mut unusable_in_a_row = 0;
        while mined.found.len() < limit {
            if unusable_in_a_row >= MOST_UNUSABLE_TESTS {
                mined.warnings.push(format!(
                    "the tests of {unusable_in_a_row} fixes in a row could not be used, so older ones were not tried. If the reasons above name a missing package, install it in the checkout."
                ));
                break;
            }
            let lacking = limit - mined.found.len();
            let (pool, has_read_much) =
                (lacking.saturating_mul(CHOICE), |seen| seen >= limit.saturating_mul(MOST_READ_FOR_THE_BEST));
            while scanner.seen < scanner.total() && choice.promising(has_read_much(scanner.seen)) < pool {
                choice.offer(self.read_on(&mut scanner, &mut mined).into_iter().filter(|fix| fix.obstacle.is_none()));
            }
            // Tests take long, so their drafts are stored a few at a time.
            let batch = choice.take(lacking.min(if self.testing.is_some() { 8 } else { 32 }));
            if batch.is_empty() {
                break;
            }
            let draft = |mut fix: Candidate| {
                let drafted = fix.draft.take().map_or_else(|| self.drafter.of_commit(&fix.commit, false), |it| Ok(*it));
                (fix, drafted)
            };
            let mut admitted = Vec::new();
            for (fix, drafted) in batch.into_par_iter().with_max_len(1).map(draft).collect::<Vec<_>>() {
                match drafted {
                    Ok(draft) if choice.expected_more(&fix, &draft) => choice.offer_again(fix, draft),
                    drafted => admitted.push((fix, drafted.and_then(|draft| choice.admit(draft)))),
                }
            }
            let test =
                |(fix, draft): (Candidate, Result<Draft, Reason>)| (fix, draft.and_then(|it| self.with_own_test(it)));
            for (fix, drafted) in admitted.into_par_iter().with_max_len(1).map(test).collect::<Vec<_>>() {
                unusable_in_a_row = match drafted {
                    Ok(_) => 0,
                    Err(reason) => unusable_in_a_row + usize::from(reason == Reason::UnusableTest),
                };
                match drafted {
                    Ok(draft) => {
                        let mut finding = Finding::of(&fix);
                        finding.set_draft(&draft);
                        mined.found.push(finding);
                        keep(draft)?;
                    }
                    Err(reason) => *mined.left_out.entry(reason).or_default() += 1,
                }
            }
            (self.on_progress)(Progress::Drafted { count: mined.found.len() });
        }
        Ok(mined)
    }

    /// The commits that the user named, whatever their score. Without `keep` they are only judged.
    pub fn take_named(
        &self,
        revisions: &[String],
        mut keep: Option<impl FnMut(Draft) -> Result<()>>,
    ) -> Result<MiningResult> {
        let mut commits = revisions
            .iter()
            .map(|revision| self.drafter.history.commit(self.drafter.history.resolve(revision)?))
            .collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        commits.retain(|commit| seen.insert(commit.id));
        let (known, is_drafting) = (self.known_commits(), keep.is_some());
        let work = |commit| {
            let candidate = assess(self.drafter.history, commit, &self.filters);
            let is_known = known.contains(candidate.commit.id.to_string().as_str());
            let draft = || self.drafter.of_commit(&candidate.commit, true).and_then(|draft| self.with_own_test(draft));
            let drafted = is_drafting.then(|| if is_known { Err(Reason::Known) } else { draft() });
            (Finding::of(&candidate), drafted)
        };
        let mut mined = MiningResult { commits_read: commits.len(), ..MiningResult::default() };
        for (mut finding, drafted) in commits.into_par_iter().with_max_len(1).map(work).collect::<Vec<_>>() {
            let short = finding.commit[..7].to_owned();
            if let Some(Err(reason)) = drafted {
                let next = if reason == Reason::Known { ". `add-tests` gives a case or a draft a test." } else { "" };
                mined.warnings.push(format!("{short} was not drafted: {reason}{next}"));
            }
            let draft = drafted.and_then(Result::ok);
            if let Some((draft, keep)) = draft.zip(keep.as_mut()) {
                finding.set_draft(&draft);
                mined.warnings.extend(draft.warnings());
                keep(draft)?;
            }
            mined.found.push(finding);
        }
        Ok(mined)
    }
}
