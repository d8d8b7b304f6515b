//! The ranking, and what being right trades against.

use maud::{Markup, html};

use super::Report;
use super::breakdowns::counts;
use super::chart::{Axis, Point, bar, legend, scatter};
use crate::compare::figures::{self, percent};
use crate::compare::{Score, Tally, headline};
use crate::suite::results::Kind;

impl Report<'_> {
    /// A row for each ranked run that has a score of this kind, with a bar for the share that `rate` takes from it.
    pub(super) fn score_table(&self, kind: Kind, scores: &[Score], title: &str, rate: fn(&Score) -> Markup) -> Markup {
        let shown: Vec<_> = figures::all_present(kind, scores).collect();
        html! {
            div.scrolls tabindex="0" role="region" aria-label=(title) {
                table {
                    thead { tr { th { "model" } th { (title) } @for (title, _) in &shown { th { (title) } } } }
                    tbody {
                        @for (index, (column, score)) in self.ranked.iter().zip(scores).enumerate() {
                            @let is_control = column.results.is_of_a_control();
                            @if column.results.by_case(kind).next().is_some() {
                                tr.faint[is_control] {
                                    th scope="row" { @if !is_control { span.place { (index + 1) } } (column.name) }
                                    td { (rate(score)) }
                                    @for (_, value) in &shown {
                                        @let value = value(score).unwrap_or("–".into());
                                        @if value.len() > 12 { td.words { (counts(&value)) } } @else { td { (value) } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    pub(super) fn leaderboard(&self) -> Markup {
        html! {
            section #leaderboard {
                h2 { "Leaderboard" }
                @if let Some(sentence) = self.headline() { p { (sentence) } }
                @for sentence in self.writers_among_the_models() { p { (sentence) } }
                (self.score_table(Kind::Bug, &self.scores, "pass rate", bar))
                (legend())
                p.faint {
                    @for note in figures::notes(&self.scores, "bugreplay") { (note) " " }
                }
            }
        }
    }

    /// A model may favour its own way of fixing a bug when it writes the test.
    fn writers_among_the_models(&self) -> impl Iterator<Item = String> {
        self.models().filter_map(|(_, column, _)| {
            let specs = self.lines_of(Kind::Bug).filter_map(|line| Some(&line.listed?.spec));
            let count = specs
                .filter(|spec| spec.tests().any(|test| test.written_by.as_ref() == Some(&column.results.model)))
                .count();
            let cases = figures::counted(count, "case");
            (count > 0)
                .then(|| format!("{} also wrote the tests of {cases}, which may favour its own answers.", column.name))
        })
    }

    pub fn headline(&self) -> Option<String> {
        headline(self.models().map(|(_, column, _)| (column.name.to_string(), &column.results)))
    }

    pub(super) fn trade_offs(&self) -> Markup {
        let points = |across: fn(&Score) -> Option<f64>| -> Vec<Point> {
            let point = |(place, column, score): (usize, &super::Column, &Score)| {
                Some(Point {
                    place,
                    name: column.name.to_string(),
                    x: across(score)?,
                    y: score.share?,
                    doubt: score.has_doubts().then(|| score.share_if_doubts_flip()),
                    remark: score.tally.in_words(),
                })
            };
            self.models().filter_map(point).collect()
        };
        let noise = points(|score| Some(score.noisy as f64 / score.counted as f64));
        let speed = points(|score| score.median_latency_s);
        let passed = Axis::of_shares("passed");
        let about_verdicts = |points: &[Point]| {
            let cases = points.iter().flat_map(|point| self.ranked[point.place - 1].results.by_case(Kind::Bug));
            let tally = Tally::of(cases.flatten());
            html! {
                @if tally.doubtful() > 0 {
                    " A dashed line spans the doubtful verdicts: below it are the sure passes, and above it the sure failures."
                }
                @if let Some(words) = tally.in_words() { " In all: " (words) "." }
            }
        };
        html! {
            @if !noise.is_empty() {
                section.pair {
                    figure {
                        h2 { "Right against noise" }
                        (scatter(&noise, &Axis { title: "answers with noise", most: 1.0, tick: percent }, &passed))
                        figcaption.faint { "Noise is a bad claim, no code, code that does not compile, stray lines, or a false \"done\". Upper left is best." (about_verdicts(&noise)) }
                    }
                    @if !speed.is_empty() {
                        figure {
                            h2 { "Speed against correctness" }
                            (scatter(&speed, &Axis::around("median time of an answer", &speed, |seconds| format!("{} s", (seconds * 100.0).round() / 100.0)), &passed))
                            figcaption.faint { "The numbers are places in the leaderboard. Upper left is best." (about_verdicts(&speed)) }
                        }
                    }
                }
            }
        }
    }
}
