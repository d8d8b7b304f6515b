//! A comparison in words, in the order in which a reader needs them.

use super::figures::{self, DETAILS, counted};
use super::{Comparison, Pair, Verdict, passes};
use crate::suite::results::{CaseKind, Row};

pub struct Summary {
    pub lead: String,
    /// How far to believe it, and what would help.
    pub caveats: Vec<String>,
    /// Titled lists of cases, each case with what there is to say of it.
    pub lists: Vec<(&'static str, Vec<[String; 2]>)>,
    /// A figure's title, and its value on each side, over the compared cases.
    pub figures: Vec<[String; 3]>,
    pub notes: Vec<String>,
}

impl Summary {
    /// `labels` are the sides that `review` can open, as they must be typed.
    pub fn new(
        comparison: &Comparison,
        names: [&str; 2],
        labels: &[String],
        differing_settings: &[String],
        program: &str,
    ) -> Self {
        let changed = |pairs: Vec<&Pair>, side: &str| {
            let line = |pair: &&Pair| [pair.case.to_owned(), format!("{}; {side}: {}", change(pair), pair.reason())];
            pairs.iter().map(line).collect()
        };
        let unsteady = comparison.unsteady().into_iter().filter(|pair| pair.change == 0.0);
        let mut lists: Vec<(_, Vec<_>)> = vec![
            ("Fixed", changed(comparison.fixed(), "before")),
            ("Regressed", changed(comparison.regressed(), "now")),
            ("Unchanged, but unsteady", unsteady.map(|pair| [pair.case.to_owned(), change(pair)]).collect()),
            (
                "Not compared",
                comparison.not_compared.iter().map(|(case, why)| [(*case).to_owned(), why.clone()]).collect(),
            ),
        ];
        lists.retain(|(_, cases)| !cases.is_empty());
        let scores = comparison.scores();
        let is_recall = comparison.kind == CaseKind::Recall;
        let figures = figures::all_present(comparison.kind, &scores)
            .chain(figures::present(DETAILS, &scores).filter(|_| !is_recall))
            .filter(|_| !comparison.pairs.is_empty())
            .map(|(title, value)| {
                let [old, new] = scores.each_ref().map(|score| value(score).unwrap_or("-".into()));
                [(*title).to_owned(), old, new]
            })
            .collect();
        let settings =
            (!differing_settings.is_empty()).then(|| format!("The sides differ in {}.", differing_settings.join("; ")));
        let notes = settings.into_iter().chain(figures::notes(&scores, program).filter(|_| !is_recall)).collect();
        let lead =
            format!("{}{}", if is_recall { "Recall, apart from the bugs. " } else { "" }, comparison.conclusion(names));
        Self { lead, caveats: caveats(comparison, labels, program), lists, figures, notes }
    }
}

fn caveats(comparison: &Comparison, labels: &[String], program: &str) -> Vec<String> {
    let mut all = Vec::new();
    if !comparison.has_changes() {
        return all;
    }
    all.extend(comparison.doubt_warning(labels, program));
    if comparison.verdict == Verdict::Unclear {
        let size = comparison
            .cases_to_settle()
            .map_or(String::new(), |count| format!(" (about {count} in all, if the gap holds)"));
        let has_repeats = comparison.pairs.iter().any(|pair| pair.old.len() > 1 && pair.new.len() > 1);
        all.push(match comparison.unsteady().len() {
            0 if has_repeats => {
                format!("More cases would help{size}; a higher --repeat would not, since the attempts agree.")
            }
            0 => format!("More cases would help{size}. So would --repeat 3, if answers vary from try to try."),
            count => format!(
                "More cases would help{size}. So would a higher --repeat, since the attempts disagree at {}.",
                counted(count, "case")
            ),
        });
    }
    all
}

fn change(pair: &Pair) -> String {
    let side = |rows: &[Row]| match (rows, passes(rows)) {
        ([row], _) => row.verdict(),
        (_, (passed, counted)) => format!("{passed}/{counted}"),
    };
    let marks = [(pair.flips(), ", flips between attempts"), (pair.is_doubtful(), ", doubtful")];
    let marks: String = marks.iter().filter(|(is_due, _)| *is_due).map(|(_, mark)| *mark).collect();
    format!("{} → {}{marks}", side(pair.old), side(pair.new))
}
