//! Scores by test, by tag, around each model's cutoff, and from run to run.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::chart::{bar, legend, stack};
use super::{Column, Line, Report};
use crate::compare::{Comparison, Score, Tally, differing_settings};
use crate::suite::results::Kind;

/// Three cells.
fn with_count(score: &Score) -> Markup {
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
    pub(super) fn by_tag(&self) -> Markup {
        let tags: BTreeSet<&String> = self.lines_of(Kind::Bug).flat_map(|line| &line.tags).collect();
        let table = html! {
            thead { tr { th { "tag" } @for column in &self.ranked { th { (column.name) } } } }
            tbody {
                @for tag in &tags {
                    @let lines: Vec<&Line> = self.lines_of(Kind::Bug).filter(|line| line.tags.contains(tag)).collect();
                    tr {
                        th scope="row" { (tag) }
                        @for score in self.ranked.iter().map(|column| column.score_on(lines.iter().copied())) {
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
        html! { @if !tags.is_empty() { (section("Results by tag", html! {}, table)) } }
    }

    /// Each test that some model fails, with how many of each model's attempts do.
    pub(super) fn failed_tests(&self) -> Markup {
        const MOST: usize = 300;
        let models: Vec<&Column> = self.models().map(|(_, column, _)| column).collect();
        let failures = |line: &'_ Line| -> BTreeSet<&String> {
            models
                .iter()
                .flat_map(|column| column.results.rows_of(line.id))
                .flat_map(|row| row.failed_tests.iter().flatten())
                .collect()
        };
        let tests: Vec<(&Line, &String)> =
            self.lines.iter().flat_map(|line| failures(line).into_iter().map(move |name| (line, name))).collect();
        let table = html! {
            thead { tr { th { "case" } th { "test" } @for column in &models { th.name { (column.name) } } } }
            tbody {
                @for (index, (line, name)) in tests.iter().enumerate().take(MOST) {
                    tr {
                        th scope="row" { @if index == 0 || tests[index - 1].0.id != line.id { (line.title) } }
                        td.words { (name) }
                        @for column in &models {
                            @let tested: Vec<_> = column.rows(line).iter().filter(|row| row.failed_tests.is_some()).collect();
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
        let dated: Vec<_> = self.ranked.iter().filter_map(|column| Some((column, column.cutoff.as_deref()?))).collect();
        let score = |column: &Column, cutoff: &str, is_after: bool| {
            let day = |line: &Line| Some(line.listed?.spec.date()?.chars().take(10).collect::<String>());
            column.score_on(
                self.lines.iter().filter(|line| day(line).is_some_and(|day| (day.as_str() > cutoff) == is_after)),
            )
        };
        let table = html! {
            thead { tr { th { "model" } th { "cutoff" } th colspan="3" { "fixes from before" } th colspan="3" { "fixes from after" } } }
            tbody {
                @for (column, cutoff) in &dated {
                    tr {
                        th scope="row" { (column.name) } td { (cutoff) }
                        (with_count(&score(column, cutoff, false))) (with_count(&score(column, cutoff, true)))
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

    pub(super) fn histories(&self) -> Markup {
        let labels = self.all.chunk_by(|a, b| a.name.label == b.name.label);
        let labels: Vec<&[Column]> = labels.filter(|runs| runs.len() > 1 && !self.has_only_recall()).collect();
        let table = html! {
            thead { tr { th { "run" } th { "date" } th colspan="3" { "pass rate" } th { "against the run before" } } }
            @for runs in &labels {
                tbody {
                    @for (index, column) in runs.iter().enumerate() {
                        tr {
                            th scope="row" { (column.name) } td { (column.run.date()) }
                            (with_count(&Score::of(column.results.by_case(Kind::Bug))))
                            td.words { @if let Some(before) = runs.get(index + 1) { (self.change(before, column)) } }
                        }
                    }
                }
            }
        };
        html! { @if !labels.is_empty() { (section("Each label across its runs", legend(), table)) } }
    }

    fn change(&self, old: &Column, new: &Column) -> String {
        let comparison = Comparison::new(&old.results, &new.results, Kind::Bug, ["", ""]);
        // A system prompt or a model's path may be private.
        let settings = if self.shows_code { differing_settings(&old.results, &new.results) } else { Vec::new() };
        let settings: String = settings.iter().map(|setting| format!("; {setting}")).collect();
        comparison.brief_conclusion() + &settings
    }
}
