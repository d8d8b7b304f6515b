//! One `mine` command on one suite: sets the miner up, writes each draft as it is found, and notes in the settings how
//! far the history has been read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Draft, Drafter, Filters, Miner, MiningResult, Progress};
use crate::grade::Tools;
use crate::history::{History, Id, without_dots};
use crate::project_tests::Testing;
use crate::suite::Suite;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, CatalogEntry, State};
use crate::suite::settings::{Settings, remember_mining, repos};

/// What the user has asked for.
pub struct MiningOptions<'a> {
    pub limit: usize,
    /// If there are any, only these are drafted.
    pub commits: &'a [String],
    /// Seconds since 1970.
    pub since: Option<i64>,
    pub author: Option<String>,
    /// As they were typed.
    pub paths: &'a [PathBuf],
    pub only_new: bool,
    pub only_hard: bool,
    pub only_tested: bool,
    /// Nothing is written.
    pub only_lists: bool,
    /// A model will reword the questions.
    pub has_writer: bool,
    /// If set, the tests that came with each fix are tried.
    pub testing: Option<&'a Testing>,
}

pub struct MiningJob<'a> {
    pub suite: &'a Suite,
    pub settings: &'a Settings,
    pub history: &'a History,
    /// The repository's name in the settings.
    pub name: &'a str,
    pub tools: &'a Tools,
    pub options: MiningOptions<'a>,
}

impl MiningOptions<'_> {
    /// Such a mining passes over fixes that a later one with --new should still find.
    fn is_narrowed(&self) -> bool {
        !self.commits.is_empty()
            || !self.paths.is_empty()
            || self.author.is_some()
            || self.only_lists
            || self.only_hard
            || self.only_tested
    }

    /// Whether the limit may have left new fixes undrafted.
    pub fn is_cut_short(&self, result: &MiningResult) -> bool {
        self.only_new && result.found.len() >= self.limit
    }
}

impl MiningJob<'_> {
    /// `write` stores a draft's files.
    pub fn run(
        &self,
        on_progress: &(dyn Fn(Progress) + Sync),
        mut write: impl FnMut(&Case) -> Result<()>,
    ) -> Result<MiningResult> {
        let Self { suite, settings, history, name, tools, ref options } = *self;
        let catalog = Catalog::read(suite);
        // A file that cannot be read might hold a commit that must not be proposed again.
        catalog.require(if options.only_lists { &[] } else { &State::ALL })?;
        let filters = Filters {
            since: options.since,
            author: options.author.clone(),
            paths: paths(history, options.paths),
            after: if options.only_new { last_mined(settings, history, &catalog) } else { Vec::new() },
            only_hard: options.only_hard,
        };
        let head = history.resolve("HEAD");
        let miner = Miner {
            drafter: Drafter::new(history, name, &catalog, tools),
            testing: options.testing,
            test_finder: Default::default(),
            needs_test: options.only_tested,
            filters,
            has_writer: options.has_writer,
            on_progress,
        };
        let mut has_written = false;
        let keep = |draft: Draft| {
            if !std::mem::replace(&mut has_written, true) {
                suite.remove_leftovers();
                repos::remember(suite, settings, name, history, &history.root.join(&history.subfolder))?;
            }
            write(&draft.case).inspect(|()| draft.remember_proof(tools))
        };
        let result = match (options.commits.is_empty(), options.only_lists) {
            (true, true) => miner.rank(options.limit),
            (true, false) => miner.mine(options.limit, keep),
            (false, only_lists) => miner.take_named(options.commits, (!only_lists).then_some(keep)),
        }?;
        let is_whole = !options.is_cut_short(&result) && !options.is_narrowed() && history.subfolder.is_empty();
        if let Some(head) = head.ok().filter(|_| is_whole && (has_written || catalog.all().next().is_some())) {
            let others = settings.last_mined.iter().filter(|commit| history.resolve(commit).is_err());
            let mut all: Vec<String> = others.cloned().chain([head.to_string()]).collect();
            all.sort();
            remember_mining(suite, &all)?;
        }
        Ok(result)
    }
}

/// Where the settings do not say, as with a suite of an earlier release, the commits of its cases do.
fn last_mined(settings: &Settings, history: &History, catalog: &Catalog) -> Vec<Id> {
    let noted: Vec<Id> = settings.last_mined.iter().flat_map(|commit| history.resolve(commit)).collect();
    let is_in_reach = |listed: &&CatalogEntry| {
        listed.spec.code.iter().any(|code| Path::new(&code.path).starts_with(&history.subfolder))
    };
    let of_cases = catalog.all().filter(is_in_reach).filter_map(|listed| history.resolve(listed.spec.commit()?).ok());
    if noted.is_empty() { of_cases.collect() } else { noted }
}

/// From the top of the repository. A path is taken from the current folder if that is in the repository.
fn paths(history: &History, given: &[PathBuf]) -> Vec<String> {
    if given.is_empty() {
        return Some(history.subfolder.clone()).filter(|folder| !folder.is_empty()).into_iter().collect();
    }
    let inside = |path: &PathBuf| {
        let from_here =
            path.canonicalize().ok().and_then(|whole| Some(whole.strip_prefix(&history.root).ok()?.to_owned()));
        let from_top =
            if path.starts_with(&history.subfolder) { path.clone() } else { Path::new(&history.subfolder).join(path) };
        from_here.unwrap_or_else(|| without_dots(&from_top)).to_string_lossy().into_owned()
    };
    given.iter().map(inside).collect()
}
