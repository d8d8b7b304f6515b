//! Scores by repository, by tag, by test, and around each model's cutoff.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::chart::{bar, legend, stack};
use super::{Report, ReportedCase, score_on};
use crate::compare::{Placed, Score, Tally};
use crate::suite::results::CaseKind;
use crate::text::harmless;

/// Three cells.
pub(super) fn with_count(score: &Score) -> Markup {
    html! { td { (bar(score)) } td { (score.passed) "/" (score.counted) } td.words { (tally(&score.tally)) } }
}

/// The verdicts, over their evidence.
pub(super) fn tally(tally: &Tally) -> Markup {
    html! { @for line in [tally.verdicts(), tally.evidence()].iter().flatten() { small.tally { (counts(line)) } } }
}

/// A list such as "3 tested, 1 overruled", whose lines break after a comma and not after a number.
pub(super) fn counts(list: &str) -> Markup {
    html! { @for count in list.split_inclusive(", ") { span.count { (count.trim_end()) } " " } }
}

/// A table that may be wider than the page, under its heading.
pub(super) fn section(title: &str, note: Markup, table: Markup) -> Markup {
    html! {
        section {
            h2 { (title) }
            div.scrolls.tall tabindex="0" role="region" aria-label=(title) { table { (table) } }
            (note)
        }
    }
}

impl Report<'_> {
    pub(super) fn by_repository(&self) -> Markup {
        self.by_group("repository", |case| case.repo.as_slice())
    }

    pub(super) fn by_tag(&self) -> Markup {
        self.by_group("tag", |case| &case.tags)
    }

    fn by_group(&self, what: &str, groups_of: for<'c> fn(&'c ReportedCase) -> &'c [String]) -> Markup {
        let groups: BTreeSet<&String> = self.cases_of(CaseKind::Bug).flat_map(|case| groups_of(case)).collect();
        // With no model, the controls are all that there is to show.
        let has_models = self.ranking.ranked().next().is_some();
        let runs: Vec<&Placed> = self.columns().filter(|run| run.is_ranked() || !has_models).collect();
        let table = html! {
            thead { tr { th { (what) } @for run in &runs { th.wraps { (run.name) } } } }
            tbody {
                @for group in &groups {
                    @let cases: Vec<_> = self.cases_of(CaseKind::Bug).filter(|case| groups_of(case).contains(group)).collect();
                    tr {
                        th scope="row" { (group) }
                        @for score in runs.iter().map(|run| score_on(run, cases.iter().copied())) {
                            td.tallied {
                                @if score.counted == 0 { "–" } @else {
                                    span.rate { span.bar { (stack(&score)) } b { (score.passed) "/" (score.counted) } }
                                    (tally(&score.tally))
                                }
                            }
                        }
                    }
                }
            }
        };
        html! { @if !groups.is_empty() { (section(&format!("Results by {what}"), html! {}, table)) } }
    }

    /// Each test that some model fails, with how many of each model's attempts do.
    pub(super) fn failed_tests(&self) -> Markup {
        const MOST: usize = 300;
        let models: Vec<&Placed> = self.ranking.ranked().collect();
        let failures = |case: &'_ ReportedCase| -> BTreeSet<&String> {
            models
                .iter()
                .flat_map(|run| run.results.rows_of(case.id))
                .flat_map(|row| row.failed_tests.iter().flatten())
                .collect()
        };
        let tests: Vec<(&ReportedCase, &String)> =
            self.cases.iter().flat_map(|case| failures(case).into_iter().map(move |name| (case, name))).collect();
        let table = html! {
            thead { tr { th { "case" } th { "test" } @for run in &models { th.name { (run.name) } } } }
            tbody {
                @for (index, (case, name)) in tests.iter().enumerate().take(MOST) {
                    tr {
                        th scope="row" { @if index == 0 || tests[index - 1].0.id != case.id { (case.title) } }
                        td.words { (harmless(name)) }
                        @for run in &models {
                            @let tested: Vec<_> = case.rows(run).iter().filter(|row| row.failed_tests.is_some()).collect();
                            @let failing = || tested.iter().filter(|row| row.failed_tests.iter().flatten().any(|it| it == *name));
                            @let failed = failing().count();
                            td.centred.removed[failed > 0] {
                                @match (failed, tested.len()) {
                                    (_, 0) => "–",
                                    (0, _) => "✓",
                                    (_, 1) => "✗",
                                    (failed, all) => { "✗ " (failed) " of " (all) }
                                }
                                @if failing().any(|row| row.doubtful) { "?" }
                            }
                        }
                    }
                }
            }
        };
        let note = html! {
            p.faint {
                "Each mark is the result of a test. A ? marks a failure in an answer whose verdict is doubtful."
                @if tests.len() > MOST { " The first " (MOST) " of " (tests.len()) ". A cell of the matrix lists all of its own." }
            }
        };
        html! { @if self.shows_code && !tests.is_empty() { (section("Tests that some model fails", note, table)) } }
    }

    pub(super) fn by_cutoff(&self) -> Markup {
        let dated: Vec<_> =
            self.ranking.ranked().filter_map(|run| Some((run, self.runs[run.index].cutoff.as_deref()?))).collect();
        let score = |run: &Placed, cutoff: &str, is_after: bool| {
            let day = |case: &ReportedCase| Some(case.listed?.spec.date()?.chars().take(10).collect::<String>());
            score_on(
                run,
                self.cases.iter().filter(|case| day(case).is_some_and(|day| (day.as_str() > cutoff) == is_after)),
            )
        };
        let table = html! {
            thead { tr { th { "model" } th { "cutoff" } th colspan="3" { "fixes from before" } th colspan="3" { "fixes from after" } } }
            tbody {
                @for (run, cutoff) in &dated {
                    tr {
                        th scope="row" { (run.name) } td { (cutoff) }
                        (with_count(&score(run, cutoff, false))) (with_count(&score(run, cutoff, true)))
                    }
                }
            }
        };
        let note = html! {
            (legend())
            p.faint { "A model may have seen the older fixes, if they were public. Cases without a date are left out." }
        };
        html! { @if !dated.is_empty() { (section("Before and after the training cutoff", note, table)) } }
    }
}
