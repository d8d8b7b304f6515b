//! Cases by models, with the filters.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::breakdowns::tally;
use super::{Line, Report};
use crate::compare::figures::counted;
use crate::compare::{Tally, pass_rate, passes};
use crate::suite::results::{Kind, Outcome, Row};

const ALL_PASS: &str = "every model passes";
const ALL_FAIL: &str = "every model fails";

impl Report<'_> {
    fn tags(&self) -> BTreeSet<&String> {
        self.lines.iter().flat_map(|line| &line.tags).collect()
    }

    /// A case on which the models agree tells none from another, and may be unfair or too easy.
    fn agreement(&self, line: &Line) -> Option<&'static str> {
        let rates: Vec<f64> =
            self.models().map(|(_, column, _)| pass_rate(column.rows(line))).collect::<Option<_>>()?;
        let all_are = |wanted: f64| rates.len() > 1 && rates.iter().all(|rate| *rate == wanted);
        all_are(1.0).then_some(ALL_PASS).or(all_are(0.0).then_some(ALL_FAIL))
    }

    pub(super) fn matrix(&self) -> Markup {
        let agreements: Vec<_> = self.lines.iter().map(|line| self.agreement(line)).collect();
        let count = |kind| counted(agreements.iter().filter(|it| **it == Some(kind)).count(), "case");
        html! {
            section #cases {
                h2 { "Cases by models" }
                @if agreements.iter().any(Option::is_some) {
                    p {
                        "Every model passes " (count(ALL_PASS)) ", and every model fails " (count(ALL_FAIL)) ". "
                        "Those tell no model from another; check that the failed ones are fair."
                    }
                }
                div.filters role="search" {
                    label { "Outcome " select #outcome { option value="" { "any" }
                        @for outcome in Outcome::ALL { option { (outcome) } } } }
                    label { "Tag " select #tag { option value="" { "any" }
                        @for tag in self.tags() { option value=(tag) { (tag) } } } }
                    label { "Agreement " select #agreement { option value="" { "any" }
                        option { (ALL_PASS) } option { (ALL_FAIL) } option value="none" { "the rest" } } }
                    label { input #doubt type="checkbox"; " Only doubtful" }
                    output #shown aria-live="polite" { (counted(self.lines.len(), "case")) }
                }
                div.scrolls.tall {
                    table #matrix style={ "--columns:" (self.ranked.len()) } {
                        thead { tr { th { "case" } @for column in &self.ranked { th scope="col" { (column.name) } } } }
                        tbody {
                            @for (line, agreement) in self.lines.iter().zip(&agreements) {
                                tr data-tags=(line.tags.join("\n")) data-agreement=(agreement.unwrap_or("none")) {
                                    th scope="row" { span { (line.title) } @if let Some(words) = agreement { " " small { (words) } } }
                                    @for column in &self.ranked { td { (cell(column.rows(line))) } }
                                }
                            }
                        }
                        @if !self.has_only_recall() {
                            tfoot { tr {
                                th scope="row" { "all bugs" }
                                @for score in &self.scores { td { (tally(&score.tally)) } }
                            } }
                        }
                    }
                }
                p.faint { "Choose a cell for its reasons; arrow keys move between cells. A ? marks a verdict that could well be wrong." }
            }
        }
    }
}

pub(super) fn cell(rows: &[Row]) -> Markup {
    let (passed, counted) = passes(rows);
    let (class, text) = match rows {
        [] => return html! {},
        [first, ..] if rows.len() == 1 || counted == 0 => (first.outcome.to_string(), first.outcome.to_string()),
        _ if passed == counted => ("pass".into(), format!("{passed}/{counted}")),
        _ => (if passed == 0 { "fail" } else { "mixed" }.into(), format!("{passed}/{counted}")),
    };
    let outcomes: BTreeSet<String> = rows.iter().map(|row| row.outcome.to_string()).collect();
    let is_doubtful = rows.iter().any(|row| row.doubtful);
    let tally = Tally::of(rows.iter().filter(|row| row.kind() == Kind::Bug));
    html! {
        button.(class).doubtful[is_doubtful] tabindex="-1" title=[tally.in_words()] data-outcomes=(Vec::from_iter(outcomes).join(" ")) {
            (text) @if is_doubtful { "?" }
        }
    }
}
