//! The ranking, and what being right trades against.

use maud::{Markup, html};

use super::breakdowns::counts;
use super::chart::{Axis, Point, bar, key, legend, scatter};
use super::{Report, with_code};
use crate::compare::figures::{self, Figure, percent};
use crate::compare::{Comparison, Placed, Role, Score, Tally};
use crate::suite::results::CaseKind;

const CONTROLS: &str = "Controls are not models. They check the cases: control_fix hands in the real fix and should pass \
    them all, and control_unchanged hands back the bug and should pass none.";

/// A column with a picture of the score.
type Picture<'a> = (&'a str, fn(&Score) -> Markup);

impl Report<'_> {
    /// A row for each of the runs that has a score of this kind, under a heading for each role but the ranked.
    pub(super) fn score_table(
        &self,
        kind: CaseKind,
        runs: &[&Placed],
        figures: &[Figure],
        picture: Option<Picture>,
    ) -> Markup {
        let runs: Vec<&&Placed> = runs.iter().filter(|run| run.scored.by_case(kind).next().is_some()).collect();
        let scores: Vec<Score> = runs.iter().map(|run| Score::of(run.scored.by_case(kind))).collect();
        let shown: Vec<&Figure> = figures::present(figures, &scores).collect();
        let heading = |role: Role| match role {
            Role::Unfinished if kind == CaseKind::Bug => Some("Not ranked"),
            Role::Control => Some("Controls"),
            _ => None,
        };
        html! {
            div.scrolls tabindex="0" role="region" aria-label=(picture.map_or("figures", |(title, _)| title)) {
                table.scores {
                    thead { tr { th { "model" } @if let Some((title, _)) = picture { th { (title) } } @for (title, _) in &shown { th { (title) } } } }
                    tbody {
                        @for (index, (run, score)) in runs.iter().zip(&scores).enumerate() {
                            @if let Some(title) = heading(run.role).filter(|_| index == 0 || runs[index - 1].role != run.role) {
                                tr.group { th colspan=(shown.len() + 2) scope="rowgroup" { (title) } }
                            }
                            tr.faint[heading(run.role).is_some()] {
                                th scope="row" {
                                    @if let (Role::Ranked(place), CaseKind::Bug, Some(_)) = (run.role, kind, picture) { span.place { (place) } }
                                    (run.name)
                                }
                                @if let Some((_, draw)) = picture { td { @if heading(run.role).is_none() { (draw(score)) } } }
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

    pub(super) fn leaderboard(&self) -> Markup {
        let runs: Vec<&Placed> = self.columns().collect();
        let scores: Vec<Score> = runs.iter().map(|run| Score::of(run.scored.by_case(CaseKind::Bug))).collect();
        html! {
            section #leaderboard {
                h2 { "Leaderboard" }
                @if let Some(sentences) = self.headline() { p #headline { (with_code(&sentences)) } }
                @for sentence in self.writers_among_the_models() { p { (sentence) } }
                (self.score_table(CaseKind::Bug, &runs, &figures::of_verdicts(), Some(("pass rate", bar))))
                (legend())
                @for note in self.ranking.notes() { p { (note) } }
                @for run in runs.iter().filter(|run| run.role == Role::Unfinished && run.scored.by_case(CaseKind::Bug).next().is_some()) {
                    p { (self.ranking.why_unranked(run)) " " (self.against_the_leader(run)) }
                }
                ul.faint.notes {
                    @if runs.iter().any(|run| run.role == Role::Control) { li { (CONTROLS) } }
                    @if scores.iter().any(|score| score.tally.tested > 0) { li { "A tested verdict comes from running the case's tests." } }
                    @if scores.iter().any(|score| score.tally.overruled > 0) { li { "An overruled verdict is a person's, in place of the grader's." } }
                    @for note in figures::notes_on_verdicts(&scores, self.program) { li { (with_code(&note)) } }
                }
            }
        }
    }

    fn against_the_leader(&self, run: &Placed) -> String {
        let Some(leader) = self.ranking.ranked().next().filter(|_| run.score.cases > 0) else { return String::new() };
        let names = [leader.name.as_str(), run.name.as_str()];
        Comparison::new(leader.results, run.results, CaseKind::Bug, names).conclusion_between_models(names)
    }

    /// A model may favour its own way of fixing a bug when it writes the test.
    fn writers_among_the_models(&self) -> impl Iterator<Item = String> {
        self.models().filter_map(|run| {
            let specs = self.cases_of(CaseKind::Bug).filter_map(|case| Some(&case.listed?.spec));
            let count = specs
                .filter(|spec| spec.tests().any(|test| test.written_by.as_ref() == Some(&run.results.model)))
                .count();
            let cases = figures::counted(count, "case");
            (count > 0)
                .then(|| format!("{} also wrote the tests of {cases}, which may favour its own answers.", run.name))
        })
    }

    pub fn headline(&self) -> Option<String> {
        self.ranking.headline(self.program)
    }

    pub(super) fn usage(&self) -> Markup {
        let (runs, figures): (Vec<&Placed>, _) = (self.models().collect(), figures::of_usage());
        let scores: Vec<Score> = runs.iter().map(|run| Score::of(run.scored.by_case(CaseKind::Bug))).collect();
        html! {
            @if figures::present(&figures, &scores).next().is_some() {
                section #usage {
                    h2 { "Tests, time, cost and noise" }
                    (self.score_table(CaseKind::Bug, &runs, &figures, None))
                    p.faint {
                        @if scores.iter().any(|score| score.tests.1 > 0) { "Tests counts the single tests that passed, and in brackets the answers that passed all of theirs. " }
                        @if scores.iter().any(|score| score.truncated + score.errors + score.skipped > 0) {
                            "A truncated answer was cut by the output limit, and counts as a failure. Errors and skipped cases got no verdict, and do not count. "
                        }
                        @for note in figures::notes_on_usage(&scores) { (note) " " }
                    }
                }
            }
        }
    }

    pub(super) fn trade_offs(&self) -> Markup {
        let ranked: Vec<&Placed> = self.ranking.ranked().collect();
        let points = |across: fn(&Score) -> Option<f64>| -> Vec<Point> {
            let point = |(model, Placed { name, score, .. }): (usize, &Placed)| {
                let doubt = score.has_doubts().then(|| score.share_if_doubts_flip());
                Some(Point {
                    model,
                    name: name.clone(),
                    x: across(score)?,
                    y: score.share?,
                    doubt,
                    remark: score.tally.in_words(),
                })
            };
            ranked.iter().copied().enumerate().filter_map(point).collect()
        };
        let noise = points(|score| Some(score.noisy as f64 / score.counted as f64));
        let speed = points(|score| score.median_latency_s);
        let passed = Axis::of_shares("passed");
        let caption = |points: &[Point]| {
            let tally =
                Tally::of(points.iter().flat_map(|point| ranked[point.model].scored.by_case(CaseKind::Bug)).flatten());
            html! {
                " Upper left is best."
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
                        (key(&noise))
                        figcaption.faint {
                            "Noise is a false claim, no code, code that does not compile, changed lines that the real fix did not need, or a false \"done\"."
                            (caption(&noise))
                        }
                    }
                    @if !speed.is_empty() {
                        figure {
                            h2 { "Speed against correctness" }
                            (scatter(&speed, &Axis::around("median time of an answer", &speed, |seconds| format!("{} s", (seconds * 100.0).round() / 100.0)), &passed))
                            (key(&speed))
                            figcaption.faint { (caption(&speed)) }
                        }
                    }
                }
            }
        }
    }
}
