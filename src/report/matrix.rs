//! Cases by models, with the filters.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::breakdowns::tally;
use super::{Report, ReportedCase};
use crate::compare::figures::counted;
use crate::compare::{Role, Tally, pass_rate, passes};
use crate::suite::results::{CaseKind, Evidence, Outcome, Row};

/// Beyond this, the browser is told to draw only the rows that are on screen.
const MANY_CASES: usize = 50;

/// Among the ranked models.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Agreement {
    Disagree,
    AllPass,
    AllFail,
}

impl Agreement {
    const ALL: [Self; 3] = [Self::Disagree, Self::AllPass, Self::AllFail];

    fn title(self) -> &'static str {
        match self {
            Self::Disagree => "models disagree",
            Self::AllPass => "every model passes",
            Self::AllFail => "every model fails",
        }
    }
}

impl Report<'_> {
    pub(super) fn agreement(&self, case: &ReportedCase) -> Option<Agreement> {
        let rates: Vec<Option<f64>> = self.ranking.ranked().map(|run| pass_rate(case.rows(run))).collect();
        let all_are = |wanted: f64| rates.len() > 1 && rates.iter().all(|rate| *rate == Some(wanted));
        let first = rates.iter().flatten().next()?;
        match () {
            () if rates.iter().flatten().any(|rate| rate != first) => Some(Agreement::Disagree),
            () if all_are(1.0) => Some(Agreement::AllPass),
            () => all_are(0.0).then_some(Agreement::AllFail),
        }
    }

    pub(super) fn matrix(&self) -> Markup {
        let tags_of = |case: &ReportedCase| case.tags.iter().chain(&case.repo).cloned().collect::<Vec<_>>();
        let tags: BTreeSet<String> = self.cases.iter().flat_map(tags_of).collect();
        html! {
            section #cases {
                h2 { "Cases by models" }
                div.filters role="search" {
                    label { "Outcome " select #outcome { option value="" { "any" }
                        @for outcome in Outcome::ALL { option { (outcome) } } } }
                    label { "Tag " select #tag { option value="" { "any" }
                        @for tag in &tags { option value=(tag) { (tag) } } } }
                    label { "Agreement " select #agreement { option value="" { "any" }
                        @for agreement in Agreement::ALL { option { (agreement.title()) } } } }
                    label { input #doubt type="checkbox"; " Only doubtful" }
                    output #shown aria-live="polite" { (counted(self.cases.len(), "case")) }
                }
                div.scrolls.tall {
                    table #matrix.long[self.cases.len() > MANY_CASES] style={ "--columns:" (self.columns().count()) } {
                        thead { tr {
                            th { "case" }
                            @for run in self.columns() {
                                th scope="col" data-run=(run.name) {
                                    span {
                                        @for part in run.name.split_inclusive('_') { (part) wbr; }
                                        @if run.role == Role::Unfinished { " (not ranked)" }
                                    }
                                }
                            }
                        } }
                        tbody {
                            @for case in &self.cases {
                                @let agreement = self.agreement(case);
                                tr data-tags=(tags_of(case).join("\n")) data-agreement=[agreement.map(Agreement::title)] {
                                    th scope="row" {
                                        span { (case.title) }
                                        @if let Some(all) = agreement.filter(|it| *it != Agreement::Disagree) { " " small { (all.title()) } }
                                    }
                                    @for run in self.columns() { td { (cell(case.rows(run), run.role == Role::Control)) } }
                                }
                            }
                        }
                        @if !self.has_only_recall() {
                            tfoot { tr {
                                th scope="row" { "as scored" }
                                @for run in self.columns() { td { (tally(&run.score.tally)) } }
                            } }
                        }
                    }
                }
                p.faint {
                    "Choose a cell for its reasons; arrow keys move between cells. A ? marks a verdict that could well be wrong, "
                    "and a * one that a person has overruled. Only models count in the filters."
                }
            }
        }
    }
}

fn cell(rows: &[Row], is_a_control: bool) -> Markup {
    let (passed, counted) = passes(rows);
    let (class, text) = match rows {
        [] => return html! {},
        [first, ..] if rows.len() == 1 || counted == 0 => (first.outcome.to_string(), first.outcome.to_string()),
        _ if passed == counted => ("pass".into(), format!("{passed}/{counted}")),
        _ => (if passed == 0 { "fail" } else { "mixed" }.into(), format!("{passed}/{counted}")),
    };
    let outcomes: BTreeSet<String> = rows.iter().map(|row| row.outcome.to_string()).collect();
    let is_doubtful = rows.iter().any(|row| row.doubtful);
    let is_overruled = rows.iter().any(|row| row.evidence == Evidence::Overruled);
    let tally = Tally::of(rows.iter().filter(|row| row.kind() == CaseKind::Bug));
    html! {
        button.(class).doubtful[is_doubtful].overruled[is_overruled].control[is_a_control]
            tabindex="-1" title=[tally.in_words()] data-outcomes=(Vec::from_iter(outcomes).join(" ")) {
            (text) @if is_doubtful { "?" } @if is_overruled { "*" }
        }
    }
}
