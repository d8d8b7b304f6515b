//! What the results say of the suite itself, and what to do next.

use maud::{Markup, html};

use super::matrix::Agreement;
use super::{Report, ReportedCase};
use crate::compare::figures::{counted, percent};
use crate::suite::results::CaseKind;

/// Above this pass rate, a better model could hardly show it.
const CEILING: f64 = 0.9;
const MOST_NAMED: usize = 30;

impl Report<'_> {
    pub(super) fn suite_quality(&self) -> Markup {
        let with = |agreement| {
            self.cases_of(CaseKind::Bug).filter(|case| self.agreement(case) == Some(agreement)).collect::<Vec<_>>()
        };
        let (all_fail, all_pass) = (with(Agreement::AllFail), with(Agreement::AllPass));
        let at_the_ceiling: Vec<_> =
            self.ranking.ranked().filter(|run| run.score.share.is_some_and(|share| share >= CEILING)).collect();
        let lead = self.ranking.lead();
        let more = lead.as_ref().and_then(|(lead, names)| Some((lead.cases_to_settle()? - lead.pairs.len(), names)));
        html! {
            @if !all_fail.is_empty() || !all_pass.is_empty() || !at_the_ceiling.is_empty() || more.is_some() {
                section #suite {
                    h2 { "What this says of the suite" }
                    ul {
                        @if let Some((more, [second, first])) = more {
                            li { "About " (counted(more, "more case")) " would settle whether " (first) " leads " (second) ", if the gap holds. " code { (self.program) " mine" } " drafts more." }
                        }
                        @if let Some(last) = at_the_ceiling.last() {
                            li {
                                (at_the_ceiling.iter().map(|run| &*run.name).collect::<Vec<_>>().join(" and "))
                                @if at_the_ceiling.len() == 1 { " is at the ceiling, with " } @else { " are at the ceiling, with at least " }
                                (percent(last.score.share.unwrap_or(CEILING))) ", so a better model could hardly show it here. "
                                code { (self.program) " mine --hard" } " drafts harder cases."
                            }
                        }
                        @if !all_fail.is_empty() {
                            li { "Every model fails " (counted(all_fail.len(), "case")) ". Read those, since the question or the test may be unfair: " (self.names(&all_fail)) }
                        }
                        @if !all_pass.is_empty() {
                            li { "Every model passes " (counted(all_pass.len(), "case")) ". Those tell no model from another: " (self.names(&all_pass)) }
                        }
                    }
                }
            }
        }
    }

    /// Each leads to the best model's answer.
    fn names(&self, cases: &[&ReportedCase]) -> Markup {
        let best = self.ranking.ranked().next().map_or("", |run| &run.name);
        html! {
            @for (index, case) in cases.iter().enumerate().take(MOST_NAMED) {
                @if index > 0 { ", " }
                a href=(case.link(best, None)) { (case.title) }
            }
            @if cases.len() > MOST_NAMED { ", and " (cases.len() - MOST_NAMED) " more, which the filter Agreement shows" }
            "."
        }
    }
}
