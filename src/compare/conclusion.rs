//! The sentences that say which side of a comparison is better.
//!
//! A result may depend on doubtful verdicts. So the test is repeated with all of those counted in favour of one side,
//! and then of the other, and the sentence carries a reservation if that changes the result. Every sentence that names
//! a winner is made here, so that no view can leave the reservation out.

use super::figures::counted;
use super::ranking::ROUNDING;
use super::statistics::cases_to_tell;
use super::{Comparison, Placed, Ranking, Verdict, test};
use crate::suite::results::{CaseKind, Outcome, Row};
use crate::text::quoted;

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

    /// "p = 0.125: chance alone gives such a gap about 1 time in 8".
    fn chance(&self) -> String {
        match self.p_value {
            ..0.001 => "p < 0.001: chance alone gives such a gap less than 1 time in 1,000".to_owned(),
            p @ ..0.6 => format!("p = {p:.3}: chance alone gives such a gap about 1 time in {:.0}", 1.0 / p),
            p => format!("p = {p:.3}: chance alone usually gives such a gap"),
        }
    }

    /// "6 fixed and 1 regressed of 30 cases".
    fn changes(&self) -> String {
        let cases = counted(self.pairs.len(), "case");
        format!("{} fixed and {} regressed of {cases}", self.fixed().len(), self.regressed().len())
    }

    /// The same between two models, neither of which came from the other.
    fn differences(&self, [old, new]: [&str; 2]) -> String {
        let cases = counted(self.pairs.len(), "case");
        let [won, lost] = [self.fixed(), self.regressed()]
            .map(|pairs| if pairs.is_empty() { "none".into() } else { pairs.len().to_string() });
        match self.pairs.iter().any(|pair| pair.change != 0.0 && pair.change.abs() < 1.0) {
            true => format!("of {cases}, {new} passes {won} more often than {old}, and fails {lost} more often"),
            false => format!("of {cases}, {new} passes {won} that {old} fails, and fails {lost} that {old} passes"),
        }
    }

    /// One sentence.
    pub fn conclusion(&self, names: [&str; 2]) -> String {
        let [old, new] = names;
        match self.has_changes() || self.pairs.is_empty() {
            true => self.sentence(names, &self.changes()),
            false => {
                let left_out = Some(self.not_compared.len()).filter(|count| *count > 0);
                let left_out =
                    left_out.map_or(String::new(), |count| format!(" Another {count} could not be compared."));
                format!(
                    "No verdict changed between {old} and {new}, in {}.{left_out}",
                    counted(self.pairs.len(), "case")
                )
            }
        }
    }

    /// The same for two models.
    pub fn conclusion_between_models(&self, names: [&str; 2]) -> String {
        let [old, new] = names;
        match self.has_changes() || self.pairs.is_empty() {
            true => self.sentence(names, &self.differences(names)),
            false => format!("{new} and {old} have the same verdicts, on {}.", counted(self.pairs.len(), "case")),
        }
    }

    fn sentence(&self, [old, new]: [&str; 2], changes: &str) -> String {
        let verdict = match self.verdict {
            _ if self.pairs.is_empty() => return format!("No case can be compared between {old} and {new}."),
            Verdict::Better => format!("{new} is better than {old}"),
            Verdict::Worse => format!("{new} is worse than {old}"),
            Verdict::Unclear => format!("It is unclear whether {new} differs from {old}"),
        };
        format!("{verdict}{}: {changes} ({}).", self.reservation(), self.chance())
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
        format!("{verdict}{}: {} ({})", self.reservation(), self.changes(), self.chance())
    }

    /// `labels` are the sides that `review` can open, as they must be typed.
    pub fn doubt_warning(&self, labels: &[String], program: &str) -> Option<String> {
        let count =
            self.pairs.iter().flat_map(|pair| pair.old.iter().chain(pair.new)).filter(|row| row.doubtful).count();
        let labels = if labels.is_empty() { "LABEL".to_owned() } else { labels.join(" ") };
        let (rows, them) = (counted(count, "doubtful row"), if count == 1 { "it" } else { "them" });
        (self.has_changes() && self.rests_on_doubt())
            .then(|| format!("That rests on {rows}. `{program} review {labels}` settles {them}."))
    }

    /// About how many cases in all would settle an unclear difference, if the gap held.
    pub fn cases_to_settle(&self) -> Option<usize> {
        let changes: Vec<f64> = self.pairs.iter().map(|pair| pair.change).collect();
        cases_to_tell(&changes).filter(|_| self.verdict == Verdict::Unclear)
    }
}

impl<'a> Ranking<'a> {
    /// The first two, on all that `diff` would compare them on, with their names in `diff`'s order.
    pub fn lead(&self) -> Option<(Comparison<'a>, [&str; 2])> {
        let [first, second, ..] = self.ranked().filter(|run| run.score.share.is_some()).collect::<Vec<_>>()[..] else {
            return None;
        };
        let names = [second.name.as_str(), first.name.as_str()];
        Some((Comparison::new(second.results, first.results, CaseKind::Bug, names), names))
    }

    /// What to say of the ranking, which looks surer than it is. None for fewer than two scores.
    pub fn headline(&self, program: &str) -> Option<String> {
        let (comparison, names) = self.lead()?;
        let first = self.ranked().next()?;
        let (top, least) = (first.score.share?, first.score.share_if_doubts_flip().0);
        let could_catch_up = |run: &&Placed| {
            let reach = run.score.share_if_doubts_flip().1 - least;
            reach > -ROUNDING && reach - (run.score.share.unwrap_or(0.0) - top) > ROUNDING
        };
        let is_level = !comparison.pairs.is_empty() && !comparison.has_changes();
        let rivals: Vec<&str> =
            self.ranked().skip(if is_level { 2 } else { 1 }).filter(could_catch_up).map(|run| &*run.name).collect();
        let rivals = (!rivals.is_empty())
            .then(|| format!("If doubts flip, {} could catch up with {}.", rivals.join(" or "), first.name));
        let graders = self.ranked().take(2).map(|run| run.results.grader).collect::<Vec<_>>();
        let graders = (graders[0] != graders[1])
            .then(|| "The two were judged by different graders, which may explain a gap.".into());
        let sentences = [
            Some(comparison.conclusion_between_models(names)),
            comparison.doubt_warning(&names.map(quoted), program),
            rivals,
            graders,
        ];
        Some(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
