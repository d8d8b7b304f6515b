//! Who won, in words. Every sentence that names a winner comes from here, so none can leave out the doubts.

use super::figures::counted;
use super::{Comparison, Score, Verdict, test};
use crate::suite::results::{Kind, Outcome, Results, Row};

impl Comparison<'_> {
    /// The verdicts, had the doubtful rows all gone in one side's favour, and then in the other's.
    fn verdicts_if_doubts_flip(&self) -> [Verdict; 2] {
        if !self.pairs.iter().any(|pair| pair.is_doubtful()) {
            return [self.verdict; 2];
        }
        [false, true].map(|favours_new| {
            let is_pass = |row: &Row, is_new: bool| {
                if row.doubtful { is_new == favours_new } else { row.outcome == Outcome::Pass }
            };
            test(&self.pairs, is_pass).1
        })
    }

    pub fn rests_on_doubt(&self) -> bool {
        self.verdicts_if_doubts_flip() != [self.verdict; 2]
    }

    /// What must follow the verdict, wherever it is given.
    fn reservation(&self) -> &'static str {
        let others = self.verdicts_if_doubts_flip();
        match self.verdict {
            verdict if others == [verdict; 2] => "",
            Verdict::Unclear => ", and doubtful verdicts could change that",
            Verdict::Better if others.contains(&Verdict::Worse) => ", but doubtful verdicts could reverse that",
            Verdict::Worse if others.contains(&Verdict::Better) => ", but doubtful verdicts could reverse that",
            Verdict::Better | Verdict::Worse => ", but doubtful verdicts could undo that",
        }
    }

    /// "6 fixed and 1 regressed of 30 cases (p = 0.125)".
    fn changes(&self) -> String {
        let p = match self.p_value {
            ..0.001 => "p < 0.001".to_owned(),
            p => format!("p = {p:.3}"),
        };
        let cases = counted(self.pairs.len(), "case");
        format!("{} fixed and {} regressed of {cases} ({p})", self.fixed().len(), self.regressed().len())
    }

    /// One sentence.
    pub fn conclusion(&self, [old, new]: [&str; 2]) -> String {
        if self.pairs.is_empty() {
            return format!("No case can be compared between {old} and {new}.");
        }
        if !self.has_changes() {
            return format!("No verdict changed between {old} and {new}, in {}.", counted(self.pairs.len(), "case"));
        }
        let (reservation, changes) = (self.reservation(), self.changes());
        match self.verdict {
            Verdict::Better => format!("{new} is better than {old}{reservation}: {changes}."),
            Verdict::Worse => format!("{new} is worse than {old}{reservation}: {changes}."),
            Verdict::Unclear => {
                format!(
                    "It is unclear whether {new} differs from {old}{reservation}: {changes}, which chance could give."
                )
            }
        }
    }

    /// The same for a table's cell, where the sides are known.
    pub fn brief_conclusion(&self) -> String {
        let verdict = match self.verdict {
            _ if self.pairs.is_empty() => return "no case can be compared".to_owned(),
            _ if !self.has_changes() => return "no verdict changed".to_owned(),
            Verdict::Better => "better",
            Verdict::Worse => "worse",
            Verdict::Unclear => "unclear",
        };
        format!("{verdict}{}: {}", self.reservation(), self.changes())
    }
}

/// What to say of a ranking of these runs on bugs, which looks surer than it is. None for fewer than two scores.
pub fn headline<'a>(runs: impl IntoIterator<Item = (String, &'a Results)>) -> Option<String> {
    let scored = |(name, results): (String, &'a Results)| {
        let score = Score::of(results.by_case(Kind::Bug));
        Some((score.share?, score.share_if_doubts_flip(), name, results))
    };
    let mut ranked: Vec<_> = runs.into_iter().filter_map(scored).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [(top, (least, _), first, new), (_, _, second, old), ..] = &ranked[..] else { return None };
    let names = [second.as_str(), first.as_str()];
    let comparison = Comparison::new(old, new, Kind::Bug, names);
    // Rates are sums of fractions, so equal ones may differ in their last digits.
    const ROUNDING: f64 = 1e-9;
    let is_level = !comparison.pairs.is_empty() && !comparison.has_changes();
    let rivals: Vec<&str> = (ranked.iter().skip(if is_level { 2 } else { 1 }))
        .filter(|(share, (_, most), ..)| most - least > -ROUNDING && (most - least) - (share - top) > ROUNDING)
        .map(|(_, _, name, _)| name.as_str())
        .collect();
    let conclusion = comparison.conclusion(names);
    Some(match rivals.is_empty() {
        true => conclusion,
        false => format!("{conclusion} If doubts flip, {} could catch up with {first}.", rivals.join(" or ")),
    })
}
