//! Keeps a label's results in step with its answers, the cases and the grader.
//!
//! The answers file is the record, and results are derived from it. Commands that write results grade the cases in
//! their [`Scope`] and keep the other rows. Commands that only read get a [`View`], in which stale verdicts have been
//! graded again and the label's files are left as they are. So a comparison reflects today's cases and grader, wherever
//! the answers are still stored.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicUsize;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::grading::{Grading, Trust, lacks_evidence};
use crate::grade::{GRADER, Tools, with_grader};
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, State};
use crate::suite::cases::spec::Spec;
use crate::suite::results::answers::{Run, Runs};
use crate::suite::results::journal::Journal;
use crate::suite::results::label::{Label, RunName};
use crate::suite::results::overrules::Overrules;
use crate::suite::results::verdict_log::VerdictLog;
use crate::suite::results::{Outcome, Results, Row, earlier_runs};
use crate::suite::{FORMAT, NewerFormat, Suite, did_you_mean};

pub struct ResultStore<'a> {
    pub suite: &'a Suite,
    pub catalog: &'a Catalog,
    pub tools: &'a Tools,
    pub overrules: Overrules,
    pub log: VerdictLog<'a>,
    /// How many stored verdicts stood in because this machine cannot judge.
    pub kept_verdicts: AtomicUsize,
    /// For viewing.
    pub trust: Trust,
    /// A view has only the cases with one of these tags, if there are any.
    pub tags: Vec<String>,
    pub on_warning: Box<dyn Fn(String) + Sync + 'a>,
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

impl View {
    /// `name` is this run's, for the message if there are none.
    pub fn rows_of(&self, name: &RunName, id: &str, attempt: Option<u32>) -> Result<Vec<&Row>> {
        let rows = self.results.rows_of(id);
        if rows.is_empty() {
            let hint = did_you_mean(id, self.results.rows.iter().map(|row| row.case.as_str()));
            bail!("`{name}` has no row for `{id}`.{hint} `bugreplay show {name}` lists its cases.");
        }
        match attempt.map(|attempt| self.results.row(id, attempt).ok_or(attempt)) {
            None => Ok(rows.iter().collect()),
            Some(Ok(row)) => Ok(vec![row]),
            Some(Err(attempt)) => bail!("--attempt {attempt}: the attempts at `{id}` go from 1 to {}.", rows.len()),
        }
    }
}

impl ResultStore<'_> {
    /// The results file, unless it is of other answers than the label's latest run has, as after a kill or `git restore`.
    fn stored(&self, label: &Label, latest: Option<&Run>) -> Result<Option<Results>> {
        let is_of = |results: &Results, run: &Run| {
            results.answers.as_ref().map_or(run.id.is_none(), |hash| *hash == run.hash_of_answers())
        };
        Ok(Results::of_label(self.suite, label)?
            .filter(|results| latest.is_none_or(|run| !run.has_answers || is_of(results, run))))
    }

    /// The same for a command that writes the file anew, and so repairs a damaged one.
    pub(super) fn replaceable(&self, label: &Label, latest: Option<&Run>) -> Result<Option<Results>> {
        self.stored(label, latest).or_else(|fault| if fault.is::<NewerFormat>() { Err(fault) } else { Ok(None) })
    }

    /// Call before a new run displaces the latest, whose verdicts would otherwise have to be found again.
    pub(super) fn keep_latest(&self, label: &Label) -> Result<()> {
        if let Some(run) = Runs::read(self.suite, label)?.list.first()
            && let Some(results) = self.replaceable(label, Some(run))?
        {
            earlier_runs::keep(self.suite, run, &results);
        }
        Ok(())
    }

    /// Grades the cases of the scope, giving each `repeat` rows at least. The other rows of `stored` are kept.
    pub(super) fn grade(
        &self,
        run: &Run,
        stored: Option<&Results>,
        trust: Trust,
        scope: Scope,
        repeat: u32,
    ) -> Results {
        let chosen: BTreeSet<&str> = scope.cases.iter().map(|case| case.id.as_str()).collect();
        let (mut kept, mut loaded) = (Vec::new(), Vec::new());
        for id in ids(run, stored).difference(&chosen) {
            let live = self.catalog.get(id).filter(|listed| listed.state != State::Rejected);
            match live.filter(|_| !stored.is_some_and(is_current)).and_then(|listed| self.catalog.load(listed).ok()) {
                Some(case) => loaded.push(case),
                None if live.is_some() || scope.is_narrowed => kept.extend(self.rows_in(stored, id)),
                None => {}
            }
        }
        let work: Vec<_> = scope.cases.iter().map(|case| (case, attempts(run, stored, &case.id).max(repeat))).collect();
        // Only `grade` has the same answers as the stored rows had. It falls back on those where it cannot judge.
        kept.extend(self.grading(run, stored.filter(|_| trust == Trust::None), trust).rows(&work));
        let others: Vec<_> = loaded.iter().map(|case| (case, attempts(run, stored, &case.id))).collect();
        kept.extend(self.grading(run, None, Trust::Any).rows(&others));
        results(run, kept)
    }

    fn rows_in(&self, stored: Option<&Results>, id: &str) -> Vec<Row> {
        let case = self.catalog.get(id).map(|listed| &listed.spec);
        stored.iter().flat_map(|stored| stored.rows_of(id).iter().map(|row| stored.with_toolchain(row, case))).collect()
    }

    /// Replaces the label's results, after a warning if this machine could not judge some answers in full.
    pub(super) fn write(&self, label: &Label, View { results, run }: &View) -> Result<()> {
        let is_lacking = |row: &&Row| {
            let has_answer = self.catalog.entry_of(run, row).is_some_and(|entry| entry.reply.as_answer().is_some());
            self.catalog.get(&row.case).is_some_and(|listed| lacks_evidence(&listed.spec, row)) && has_answer
        };
        let may_lack = |row: &&Row| {
            row.outcome == Outcome::Skipped
                || self.catalog.get(&row.case).is_some_and(|it| it.spec.test.is_some() && row.tests.is_none())
        };
        let lacking: Vec<&Row> = results.rows.iter().filter(may_lack).filter(is_lacking).collect();
        if let Some(first) = lacking.first() {
            (self.on_warning)(format!(
                "{label}: the tests or the compiler cannot run here for {} of its answers, such as that to `{}`. No stored verdict covers those, since the answer, the case or the grader is new, so they are estimated or skipped. `bugreplay doctor` and `check` say what is missing.",
                lacking.len(),
                first.case
            ));
        }
        self.log.save()?;
        results.write(self.suite, label)
    }

    /// Runs the tests of several runs case by case, so that each case's tree is built once and not once for each label.
    /// Grading then finds the results remembered. Each run comes with the verdicts that it takes on trust.
    pub(super) fn run_tests(&self, runs: &[(&Run, Option<&Results>)], trust: Trust, cases: &[Case]) {
        let gradings: Vec<Grading> = runs.iter().map(|(run, stored)| self.grading(run, *stored, trust)).collect();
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
            self.run_tests(&runs.iter().map(|run| (run, None)).collect::<Vec<_>>(), Trust::None, scope.cases);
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
                let stored = if back == 0 {
                    self.stored(label, Some(&run)).ok().flatten()
                } else {
                    earlier_runs::read(self.suite, &run)
                };
                runs.push((run, stored));
            }
        }
        self.run_tests(
            &runs.iter().map(|(run, stored)| (run, stored.as_ref())).collect::<Vec<_>>(),
            self.trust,
            &cases,
        );
    }

    fn grading<'a>(&'a self, run: &'a Run, stored: Option<&'a Results>, trust: Trust) -> Grading<'a> {
        let (Self { tools, overrules, log, .. }, stored) = (self, stored.filter(|it| is_current(it)));
        Grading {
            tools,
            overrules,
            log,
            run,
            stored,
            trust,
            kept_verdicts: &self.kept_verdicts,
            on_graded: &*self.on_graded,
        }
    }

    /// Grades a label's latest run again, and replaces its results.
    pub fn regrade(&self, label: &Label, scope: Scope) -> Result<View> {
        self.require(label)?;
        let mut journal = Journal::open(self.suite, label)?;
        let latest = Runs::read(self.suite, label)?.list.into_iter().next();
        let stored = self.replaceable(label, latest.as_ref())?;
        let has_verdicts = stored.as_ref().is_some_and(Results::has_verdicts);
        let Some(run) = latest.filter(|run| run.has_answers || !has_verdicts) else {
            bail!(
                "{} is missing or has no answers, so there is nothing to grade. Restore it, or run again.",
                self.suite.answers_path(label).display()
            );
        };
        let view = View { results: self.grade(&run, stored.as_ref(), Trust::None, scope, 0), run };
        self.write(label, &view)?;
        journal.settle().map(|()| view)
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

    /// Every run of every label that can be read.
    pub fn all_views(&self) -> Vec<(RunName, View)> {
        self.prepare_to_view(&self.suite.labels(), |_| true);
        let warn =
            |label: &Label, fault: &anyhow::Error| (self.on_warning)(format!("`{label}` is left out: {fault:#}"));
        self.suite
            .labels()
            .iter()
            .flat_map(|label| self.views(label).inspect_err(|fault| warn(label, fault)))
            .flatten()
            .collect()
    }

    fn view_of(&self, name: &RunName, run: Run) -> Result<View> {
        let stored = if name.back == 0 { self.stored(&name.label, Some(&run))? } else { None };
        if let Some(results) = stored.as_ref().filter(|_| !run.has_answers) {
            return Ok(View { results: self.narrowed(results), run });
        }
        self.catalog.require(&[State::Accepted])?;
        let kept = (name.back > 0).then(|| earlier_runs::read(self.suite, &run)).flatten();
        let grading = self.grading(&run, stored.as_ref().or(kept.as_ref()), self.trust);
        let rows_of = |id: &&str| match self.catalog.get(id) {
            Some(listed) if listed.state == State::Rejected => Ok(Vec::new()),
            Some(listed) => grading.rows_of_listed(self.catalog, listed, attempts(&run, stored.as_ref(), id)),
            None => Ok(self.rows_in(stored.as_ref(), id)),
        };
        let rows: Vec<Vec<Row>> = ids(&run, stored.as_ref()).par_iter().map(rows_of).collect::<Result<_>>()?;
        let results = results(&run, rows.concat());
        let is_kept = |kept: &Results| serde_json::to_string(kept).ok() == serde_json::to_string(&results).ok();
        if name.back > 0 && !kept.as_ref().is_some_and(is_kept) {
            earlier_runs::keep(self.suite, &run, &results);
        }
        Ok(View { results: if self.tags.is_empty() { results } else { self.narrowed(&results) }, run })
    }

    /// Results as they were stored, with only the cases that are asked for.
    pub fn narrowed(&self, results: &Results) -> Results {
        let case = |row: &Row| self.catalog.get(&row.case).map(|listed| &listed.spec);
        let is_wanted =
            |row: &Row| self.tags.is_empty() || case(row).is_some_and(|it| self.tags.iter().any(|tag| it.has_tag(tag)));
        let mut narrowed = results.only(is_wanted);
        for row in narrowed.rows.iter_mut().filter(|row| row.toolchain.is_none()) {
            *row = results.with_toolchain(row, case(row));
        }
        narrowed
    }

    /// The run whose answers a results file judged, if the suite has it.
    pub fn run_of(&self, results: &Results) -> Option<RunName> {
        let hash = results.answers.as_ref()?;
        self.suite.labels().into_iter().find_map(|label| {
            let back =
                Runs::read(self.suite, &label).ok()?.list.iter().position(|run| run.hash_of_answers() == *hash)?;
            Some(RunName { label, back })
        })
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

fn is_current(results: &Results) -> bool {
    results.grader == Some(GRADER)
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
    let mut used: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (language, toolchain) in rows.iter().filter_map(|row| row.toolchain.as_ref()) {
        used.entry(language).or_default().extend(toolchain.split("; "));
    }
    let toolchain =
        used.into_iter().map(|(language, all)| (language.to_owned(), Vec::from_iter(all).join("; "))).collect();
    let answers = Some(run.hash_of_answers());
    let mut results = Results { format: FORMAT, grader: Some(GRADER), model, settings, answers, toolchain, rows };
    results.sort();
    results
}
