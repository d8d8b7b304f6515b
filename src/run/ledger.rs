//! A label's results: grading its answers, and keeping the rows that a command does not touch.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::grading::Grading;
use crate::grade::{GRADER, Tools, with_grader};
use crate::suite::answers::{Run, Runs};
use crate::suite::case::Case;
use crate::suite::catalog::{Catalog, State};
use crate::suite::journal::{Journal, results_are_behind};
use crate::suite::label::{Label, RunName};
use crate::suite::overrules::Overrules;
use crate::suite::results::{Results, Row};
use crate::suite::spec::Spec;
use crate::suite::{FORMAT, NewerFormat, Suite, did_you_mean, earlier};

pub struct Ledger<'a> {
    pub suite: &'a Suite,
    pub catalog: &'a Catalog,
    pub tools: &'a Tools,
    pub overrules: Overrules,
    pub on_graded: Box<dyn Fn() + Sync + 'a>,
    pub on_tested: Box<dyn Fn(&str) + Sync + 'a>,
}

/// The cases that a command works on.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub cases: &'a [Case],
    /// If not, rows of cases that are gone or rejected are dropped.
    pub is_narrowed: bool,
}

/// A run with its verdicts as of today's cases and grader.
pub struct View {
    pub results: Results,
    /// Empty for a label that has only its results file.
    pub run: Run,
}

impl Ledger<'_> {
    /// The results file, if it is known to be of the latest run.
    pub(super) fn stored(&self, label: &Label) -> Result<Option<Results>> {
        Ok(Results::of_label(self.suite, label)?.filter(|_| !results_are_behind(self.suite, label)))
    }

    /// The same for a command that writes the file anew, and so repairs a damaged one.
    pub(super) fn replaceable(&self, label: &Label) -> Result<Option<Results>> {
        self.stored(label).or_else(|fault| if fault.is::<NewerFormat>() { Err(fault) } else { Ok(None) })
    }

    /// Call before a new run displaces the latest, whose verdicts would otherwise have to be found again.
    pub(super) fn keep_latest(&self, label: &Label) -> Result<()> {
        if let (Some(run), Some(results)) = (Runs::read(self.suite, label)?.list.first(), self.replaceable(label)?) {
            earlier::keep(self.suite, run, &results);
        }
        Ok(())
    }

    /// Grades the cases of the scope, giving each `repeat` rows at least. Only `settled` verdicts are taken on trust.
    pub(super) fn grade(
        &self,
        run: &Run,
        stored: Option<&Results>,
        settled: Option<&Results>,
        scope: Scope,
        repeat: u32,
    ) -> Results {
        let chosen: BTreeSet<&str> = scope.cases.iter().map(|case| case.id.as_str()).collect();
        let (mut kept, mut loaded) = (Vec::new(), Vec::new());
        for id in ids(run, stored).difference(&chosen) {
            let live = self.catalog.get(id).filter(|listed| listed.state != State::Rejected);
            let is_current = stored.is_some_and(|stored| stored.grader == Some(GRADER));
            match live.filter(|_| !is_current).and_then(|listed| self.catalog.load(listed).ok()) {
                Some(case) => loaded.push(case),
                None if live.is_some() || scope.is_narrowed => {
                    kept.extend_from_slice(stored.map_or(&[], |stored| stored.rows_of(id)))
                }
                None => {}
            }
        }
        let work: Vec<(&Case, u32)> =
            (scope.cases.iter().map(|case| (case, attempts(run, stored, &case.id).max(repeat))))
                .chain(loaded.iter().map(|case| (case, attempts(run, stored, &case.id))))
                .collect();
        kept.extend(self.grading(run, settled).rows(&work));
        results(run, kept)
    }

    /// Runs the tests of several runs case by case, so that each case's tree is built once and not once for each label.
    /// Grading then finds the results remembered. Each run comes with the verdicts that it takes on trust.
    pub(super) fn run_tests(&self, runs: &[(&Run, Option<&Results>)], cases: &[Case]) {
        let gradings: Vec<Grading> = runs.iter().map(|(run, stored)| self.grading(run, *stored)).collect();
        cases.par_iter().with_max_len(1).filter(|case| runs.len() > 1 && has_tree(case)).for_each(|case| {
            let answers: Vec<_> = gradings.iter().flat_map(|grading| grading.unjudged(case)).collect();
            with_grader(case, self.tools, |grader| answers.par_iter().for_each(|answer| grader.run_tests(*answer)));
            (self.on_tested)(&case.id);
        });
    }

    /// Does that for the latest runs of labels that are about to be graded again.
    pub fn prepare_to_regrade(&self, labels: &[Label], scope: Scope) {
        if scope.cases.iter().any(|case| has_tree(case)) {
            let latest = |label| Runs::read(self.suite, label).ok()?.list.into_iter().next();
            let runs: Vec<Run> = labels.iter().filter_map(latest).collect();
            self.run_tests(&runs.iter().map(|run| (run, None)).collect::<Vec<_>>(), scope.cases);
        }
    }

    /// Does that for runs that are about to be viewed: those that `is_wanted` picks among these labels'.
    pub fn prepare_to_view(&self, labels: &[Label], is_wanted: impl Fn(&RunName) -> bool) {
        let tested = self.catalog.all().filter(|listed| listed.state != State::Rejected && has_tree(&listed.spec));
        let cases: Vec<Case> = tested.flat_map(|listed| self.catalog.load(listed)).collect();
        let mut runs = Vec::new();
        for label in labels.iter().filter(|_| !cases.is_empty()) {
            let own = Runs::read(self.suite, label).map(|runs| runs.list).unwrap_or_default().into_iter().enumerate();
            for (back, run) in own.filter(|(back, _)| is_wanted(&RunName { label: label.clone(), back: *back })) {
                let stored =
                    if back == 0 { self.stored(label).ok().flatten() } else { earlier::read(self.suite, &run) };
                runs.push((run, stored));
            }
        }
        self.run_tests(&runs.iter().map(|(run, stored)| (run, stored.as_ref())).collect::<Vec<_>>(), &cases);
    }

    fn grading<'a>(&'a self, run: &'a Run, stored: Option<&'a Results>) -> Grading<'a> {
        Grading { tools: self.tools, overrules: &self.overrules, run, stored, on_graded: &*self.on_graded }
    }

    /// Grades a label's latest run again, and replaces its results.
    pub fn regrade(&self, label: &Label, scope: Scope) -> Result<View> {
        self.require(label)?;
        let mut journal = Journal::open(self.suite, label)?;
        let stored = self.replaceable(label)?;
        let has_verdicts = stored.as_ref().is_some_and(Results::has_verdicts);
        let latest = Runs::read(self.suite, label)?.list.into_iter().next();
        let Some(run) = latest.filter(|run| run.has_answers || !has_verdicts) else {
            bail!(
                "{} is missing or has no answers, so there is nothing to grade. Restore it, or run again.",
                self.suite.answers_path(label).display()
            );
        };
        let results = self.grade(&run, stored.as_ref(), None, scope, 0);
        results.write(self.suite, label)?;
        journal.settle()?;
        Ok(View { results, run })
    }

    /// Grades only what has changed, and leaves the label's files as they are.
    pub fn view(&self, name: &RunName) -> Result<View> {
        let label = &name.label;
        self.require(label)?;
        let runs = Runs::read(self.suite, label)?.list;
        let count = runs.len();
        match runs.into_iter().nth(name.back) {
            None if name.back > 0 => bail!(
                "there is no `{name}`: `{label}` has {count} stored run{}. `bugreplay run --fresh` starts another.",
                if count == 1 { "" } else { "s" }
            ),
            run => self.view_of(name, run.unwrap_or_default()),
        }
    }

    /// Each run of a label, the latest first.
    pub fn views(&self, label: &Label) -> Result<Vec<(RunName, View)>> {
        self.require(label)?;
        let mut runs = Runs::read(self.suite, label)?.list;
        runs.resize_with(runs.len().max(1), Run::default);
        let view = |(back, run)| {
            let name = RunName { label: label.clone(), back };
            self.view_of(&name, run).map(|view| (name, view))
        };
        runs.into_iter().enumerate().map(view).collect()
    }

    fn view_of(&self, name: &RunName, run: Run) -> Result<View> {
        let stored = if name.back == 0 { self.stored(&name.label)? } else { None };
        if let Some(results) = stored.as_ref().filter(|_| !run.has_answers) {
            return Ok(View { results: results.clone(), run });
        }
        self.catalog.require(&[State::Accepted])?;
        let kept = (name.back > 0).then(|| earlier::read(self.suite, &run)).flatten();
        let grading = self.grading(&run, stored.as_ref().or(kept.as_ref()));
        let rows_of = |id: &&str| match self.catalog.get(id) {
            Some(listed) if listed.state == State::Rejected => Ok(Vec::new()),
            Some(listed) => grading.rows_of_listed(self.catalog, listed, attempts(&run, stored.as_ref(), id)),
            None => Ok(stored.as_ref().map_or(Vec::new(), |stored| stored.rows_of(id).to_vec())),
        };
        let rows: Vec<Vec<Row>> = ids(&run, stored.as_ref()).par_iter().map(rows_of).collect::<Result<_>>()?;
        let results = results(&run, rows.concat());
        let is_kept = |kept: &Results| serde_json::to_string(kept).ok() == serde_json::to_string(&results).ok();
        if name.back > 0 && !kept.as_ref().is_some_and(is_kept) {
            earlier::keep(self.suite, &run, &results);
        }
        Ok(View { results, run })
    }

    pub fn require(&self, label: &Label) -> Result<()> {
        let labels = self.suite.labels();
        if !labels.contains(label) {
            let hint = did_you_mean(label.as_str(), labels.iter().map(Label::as_str));
            bail!(
                "{} has no label `{label}`.{hint} `bugreplay show` lists the labels.",
                self.suite.path("results").display()
            );
        }
        Ok(())
    }
}

fn has_tree(case: &Spec) -> bool {
    case.tests().any(|test| test.tree)
}

fn ids<'a>(run: &'a Run, stored: Option<&'a Results>) -> BTreeSet<&'a str> {
    run.cases().chain(stored.iter().flat_map(|stored| &stored.rows).map(|row| row.case.as_str())).collect()
}

/// Attempts that were never reached have a row but no entry.
pub(super) fn attempts(run: &Run, stored: Option<&Results>, case: &str) -> u32 {
    let in_rows = stored.map_or(0, |stored| stored.rows_of(case).len() as u32);
    run.attempts(case).max(in_rows)
}

fn results(run: &Run, rows: Vec<Row>) -> Results {
    let (model, settings) = (run.origin.model.clone(), run.origin.settings.clone());
    let mut results = Results { format: FORMAT, grader: Some(GRADER), model, settings, rows };
    results.sort();
    results
}
