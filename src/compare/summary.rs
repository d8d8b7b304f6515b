//! A comparison in words, in the order in which a reader needs them.

use super::figures::{self, DETAILS, counted};
use super::statistics::cases_to_tell;
use super::{Comparison, Pair, Score, Verdict, passes};
use crate::suite::results::{Kind, Row};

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
    pub fn new(comparison: &Comparison, names: [&str; 2], differing_settings: &[String], program: &str) -> Self {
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
        let pairs = || comparison.pairs.iter();
        let scores = [Score::of(pairs().map(|pair| pair.old)), Score::of(pairs().map(|pair| pair.new))];
        let is_recall = comparison.kind == Kind::Recall;
        let figures = (figures::present(figures::of(comparison.kind), &scores))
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
            format!("{}{}", if is_recall { "Recall, apart from the bugs. " } else { "" }, lead(comparison, names));
        Self { lead, caveats: caveats(comparison), lists, figures, notes }
    }
}

fn lead(comparison: &Comparison, [old, new]: [&str; 2]) -> String {
    let (fixed, regressed) = (comparison.fixed().len(), comparison.regressed().len());
    let cases = counted(comparison.pairs.len(), "case");
    let p = match comparison.p_value {
        ..0.001 => "p < 0.001".to_owned(),
        p => format!("p = {p:.3}"),
    };
    let counts = format!("{fixed} fixed and {regressed} regressed of {cases} ({p})");
    match comparison.verdict {
        _ if comparison.pairs.is_empty() => format!("No case can be compared between {old} and {new}."),
        Verdict::Better => format!("{new} is better than {old}: {counts}."),
        Verdict::Worse => format!("{new} is worse than {old}: {counts}."),
        Verdict::Unclear if fixed + regressed == 0 => {
            format!("It is unclear whether {new} differs from {old}: no verdict changed in {cases}.")
        }
        Verdict::Unclear => {
            format!("It is unclear whether {new} differs from {old}: {counts}, which chance could give.")
        }
    }
}

fn caveats(comparison: &Comparison) -> Vec<String> {
    let mut all = Vec::new();
    if comparison.rests_on_doubt() {
        let rows = comparison.pairs.iter().flat_map(|pair| pair.old.iter().chain(pair.new));
        all.push(format!(
            "The verdict rests on {}: decided otherwise, they would change it. `bugreplay review LABEL` settles them.",
            counted(rows.filter(|row| row.doubtful).count(), "doubtful row")
        ));
    }
    if comparison.verdict == Verdict::Unclear && !comparison.pairs.is_empty() {
        let changes: Vec<f64> = comparison.pairs.iter().map(|pair| pair.change).collect();
        let size = cases_to_tell(&changes).map_or(String::new(), |count| format!(" (about {count}, if the gap holds)"));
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
        ([row], _) => row.outcome.to_string(),
        (_, (passed, counted)) => format!("{passed}/{counted}"),
    };
    let marks = [(pair.flips(), ", flips between attempts"), (pair.is_doubtful(), ", doubtful")];
    let marks: String = marks.iter().filter(|(is_due, _)| *is_due).map(|(_, mark)| *mark).collect();
    format!("{} → {}{marks}", side(pair.old), side(pair.new))
}
