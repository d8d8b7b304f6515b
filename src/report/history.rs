//! Each label from run to run, with the cases that changed.

use maud::{Markup, html};

use super::breakdowns::with_count;
use super::chart::legend;
use super::{Report, ReportedRun};
use crate::compare::{Comparison, Pair, Score, differing_settings};
use crate::suite::results::{CaseKind, Results};
use crate::text::{harmless, quoted};

impl Report<'_> {
    /// The runs of each label that has several, the latest first.
    fn labels_with_history(&self) -> impl Iterator<Item = &[ReportedRun]> {
        self.runs.chunk_by(|a, b| a.name.label == b.name.label).filter(|runs| runs.len() > 1 && !self.has_only_recall())
    }

    /// Whether the history leads to this run's answer to a case.
    pub(super) fn is_in_history(&self, index: usize, id: &str) -> bool {
        let (run, rate) = (&self.runs[index], |run: &ReportedRun| crate::compare::pass_rate(run.results.rows_of(id)));
        let neighbours = [index.checked_sub(1), Some(index + 1)].into_iter().filter_map(|at| self.runs.get(at?));
        neighbours.filter(|other| other.name.label == run.name.label).any(|other| rate(other) != rate(run))
    }

    pub(super) fn histories(&self) -> Markup {
        let kept = |run: &ReportedRun| run.results.only(|row| !self.ranking.deleted.contains(&*row.case));
        html! {
            @if self.labels_with_history().next().is_some() {
                section #history {
                    h2 { "Each label across its runs" }
                    @for runs in self.labels_with_history() {
                        @let results: Vec<Results> = runs.iter().map(kept).collect();
                        div.scrolls tabindex="0" role="region" aria-label=(runs[0].name) {
                            table {
                                thead { tr { th { "run" } th colspan="3" { "pass rate, on all of its cases" } th { "date" } } }
                                tbody {
                                    @for (run, results) in runs.iter().zip(&results) {
                                        tr { th scope="row" { (run.name) } (with_count(&Score::of(results.by_case(CaseKind::Bug)))) td { (run.run.date()) } }
                                    }
                                }
                            }
                        }
                        @for at in 1..runs.len() { (self.change([&runs[at], &runs[at - 1]], [&results[at], &results[at - 1]])) }
                    }
                    (legend())
                }
            }
        }
    }

    /// Both pairs have the earlier first.
    fn change(&self, runs: [&ReportedRun; 2], [old, new]: [&Results; 2]) -> Markup {
        let names = runs.map(|run| run.name.to_string());
        let [earlier, later] = names.each_ref().map(String::as_str);
        let comparison = Comparison::new(old, new, CaseKind::Bug, [earlier, later]);
        // A system prompt or a model's path may be private.
        let settings = if self.shows_code { differing_settings(old, new) } else { Vec::new() };
        let links = |pairs: Vec<&Pair>| {
            html! {
                @for (index, pair) in pairs.iter().enumerate() {
                    @if index > 0 { ", " }
                    @match self.cases.binary_search_by_key(&(CaseKind::Bug, pair.case), |case| (case.kind, case.id)) {
                        Ok(at) => a href=(self.cases[at].link(later, Some(earlier))) { (self.cases[at].title) },
                        Err(_) => (if self.shows_code { harmless(pair.case) } else { "an earlier case".into() }),
                    }
                    @if pair.is_doubtful() { "?" }
                }
            }
        };
        html! {
            div.change {
                p {
                    b { (later) " against " (earlier) } ": " (comparison.brief_conclusion()) ". "
                    @if let Some(warning) = comparison.doubt_warning(&[earlier, later].map(quoted), self.program) { (super::with_code(&warning)) " " }
                    @if !settings.is_empty() { "They differ in " (harmless(&settings.join("; "))) "." }
                }
                @for (title, pairs) in [("Fixed", comparison.fixed()), ("Regressed", comparison.regressed())] {
                    @if !pairs.is_empty() { p { (title) ": " (links(pairs)) } }
                }
            }
        }
    }
}
