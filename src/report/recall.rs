//! Recall's own section: lines matched, against lines made up, and by depth in the file.

use anyhow::Result;
use maud::{Markup, html};

use super::breakdowns::section;
use super::chart::{Axis, Point, dot_on_a_line, key, scatter};
use super::{Report, ReportedCase, score_on};
use crate::compare::figures::{self, percent};
use crate::compare::{Placed, Score};
use crate::suite::results::CaseKind;

/// The file is cut into this many stretches for the chart of depth.
const STRETCHES: usize = 8;

fn matched(score: &Score) -> Option<f64> {
    (score.lines.1 > 0).then(|| score.lines.0 as f64 / score.lines.1 as f64)
}

impl Report<'_> {
    /// Each recall case with the share of its file that lies above it, the shallowest first.
    fn by_depth(&self) -> Result<Vec<(&ReportedCase<'_>, f64)>> {
        let mut all = Vec::new();
        for (line, listed) in self.cases_of(CaseKind::Recall).filter_map(|line| Some((line, line.listed?))) {
            let case = self.catalog.load(listed)?;
            all.extend(
                case.recall.as_ref().map(|it| (line, (it.line - 1) as f64 / case.recalled.lines().count() as f64)),
            );
        }
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(all)
    }

    pub(super) fn recall(&self) -> Result<Markup> {
        if self.cases_of(CaseKind::Recall).next().is_none() {
            return Ok(html! {});
        }
        let depths = self.by_depth()?;
        let runs: Vec<&Placed> = self.columns().collect();
        let (mut invented, mut deep) = (Vec::new(), Vec::new());
        for (model, run) in self.models().enumerate() {
            let point = |x, score: &Score| {
                Some(Point { model, name: run.name.clone(), x, y: matched(score)?, doubt: None, remark: None })
            };
            let score = &Score::of(run.scored.by_case(CaseKind::Recall));
            invented.extend(point(score.hallucinated as f64 / score.counted as f64, score));
            for stretch in
                depths.chunk_by(|a, b| (a.1 * STRETCHES as f64) as usize == (b.1 * STRETCHES as f64) as usize)
            {
                let depth = stretch.iter().map(|(_, depth)| depth).sum::<f64>() / stretch.len() as f64;
                deep.extend(point(depth, &score_on(run, stretch.iter().map(|(line, _)| *line))));
            }
        }
        let up = Axis::of_shares("lines matched");
        let across = Axis::around("hallucinated lines in an answer", &invented, |lines| {
            format!("{}", (lines * 100.0).round() / 100.0)
        });
        Ok(html! {
            section #recall {
                h2 { "Recall: is the model reading the file?" }
                (self.score_table(CaseKind::Recall, &runs, figures::groups(CaseKind::Recall)[0], Some(("lines matched", |score| dot_on_a_line(matched(score))))))
                p.faint { "Recall is no part of the score on bugs, and indentation does not lower it. A matched line is the file's own, a hallucinated one is not in the function, and a bonus line is a right one beyond those asked for." }
            }
            @if !invented.is_empty() {
                section.pair {
                    figure { h2 { "Matched against hallucinated" } (scatter(&invented, &across, &up)) (key(&invented)) }
                    figure { h2 { "Recall against position in the file" } (scatter(&deep, &Axis::of_shares("depth in the file"), &up)) (key(&deep)) }
                }
            }
            (section("Recall by function", html! { p.faint { "Lines matched, and hallucinated in brackets." } }, self.by_function(&depths)))
        })
    }

    fn by_function(&self, depths: &[(&ReportedCase, f64)]) -> Markup {
        let symbol =
            |line: &ReportedCase| Some(line.listed.filter(|_| self.shows_code)?.spec.recall.as_ref()?.symbol.clone());
        html! {
            thead { tr { th { "function" } th { "depth" } @for run in self.columns() { th.name { (run.name) } } } }
            tbody {
                @for (line, depth) in depths {
                    tr {
                        th scope="row" { (symbol(line).as_ref().unwrap_or(&line.title)) } td { (percent(*depth)) }
                        @for score in self.columns().map(|run| score_on(run, [*line])) {
                            td.shaded style=(format!("--share:{:.2}", matched(&score).unwrap_or(0.0))) {
                                @if score.counted == 0 { "–" } @else { (score.lines.0) "/" (score.lines.1) " (" (score.hallucinated) ")" }
                            }
                        }
                    }
                }
            }
        }
    }
}
