//! Which runs can be ranked, on which cases, and in what order.
//!
//! A pass rate means something only beside rates on the same cases. A run whose quota ended after three easy cases would
//! otherwise lead with 100%. So models are ranked on the cases that they all have a verdict on, and a run that would
//! shrink that set by much, or that still lacks answers, stands apart and changes no other figure.

use std::collections::BTreeSet;

use super::figures::counted;
use super::{Score, pass_rate};
use crate::suite::results::{CaseKind, Outcome, Results, Row};

/// The ranked runs must share this much of the cases of the most complete one.
const LEAST_SHARED: f64 = 0.75;
/// Rates are sums of fractions, so equal ones may differ in their last digits.
pub(super) const ROUNDING: f64 = 1e-9;

pub struct Entrant<'a> {
    pub name: String,
    pub results: &'a Results,
    /// If not, it is an earlier run that is only shown.
    pub competes: bool,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// With its place, which equal scores share.
    Ranked(usize),
    Earlier,
    Unfinished,
    Control,
}

pub struct Placed<'a> {
    /// Among the entrants.
    pub index: usize,
    pub name: String,
    pub role: Role,
    pub results: &'a Results,
    /// Only the rows that its score counts, and those without a verdict.
    pub scored: Results,
    pub score: Score,
}

pub struct Ranking<'a> {
    pub runs: Vec<Placed<'a>>,
    /// The bugs that every ranked run has a verdict on.
    pub shared: BTreeSet<&'a str>,
    /// The number of bugs that some ranked run has a row for, and that any run has.
    of_ranked: usize,
    of_all: usize,
    /// Cases that some run has a row for, and the suite no longer has.
    pub deleted: BTreeSet<&'a str>,
}

fn lacks_an_answer(rows: &[Row]) -> bool {
    pass_rate(rows).is_none() && rows.iter().any(|row| row.outcome == Outcome::Error && !row.is_filtered)
}

impl<'a> Ranking<'a> {
    /// `is_in_suite` says whether a case still has its file.
    pub fn new(entrants: Vec<Entrant<'a>>, is_in_suite: impl Fn(&str) -> bool) -> Self {
        let ids = || entrants.iter().flat_map(|it| &it.results.rows).map(|row| row.case.as_str());
        // Results that came without their cases are all that there is to show.
        let deleted: BTreeSet<&str> =
            if ids().any(&is_in_suite) { ids().filter(|id| !is_in_suite(id)).collect() } else { BTreeSet::new() };
        let bugs =
            |results: &'a Results| results.by_case(CaseKind::Bug).filter(|rows| !deleted.contains(&*rows[0].case));
        let id = |rows: &'a [Row]| rows[0].case.as_str();

        let mut models: Vec<(usize, bool, BTreeSet<&str>)> = (entrants.iter().enumerate())
            .filter(|(_, it)| it.competes && !it.results.is_of_a_control())
            .map(|(index, it)| {
                let judged = bugs(it.results).filter(|rows| pass_rate(rows).is_some()).map(id).collect();
                (index, !bugs(it.results).any(lacks_an_answer), judged)
            })
            .collect();
        models.sort_by_key(|(.., judged)| std::cmp::Reverse(judged.len()));
        let least = models.first().map_or(0.0, |(.., judged)| judged.len() as f64 * LEAST_SHARED);
        if models.iter().any(|(_, is_finished, judged)| *is_finished && judged.len() as f64 >= least) {
            models.retain(|(_, is_finished, _)| *is_finished);
        }
        let (mut ranked, mut shared) = (BTreeSet::new(), None::<BTreeSet<&str>>);
        for (index, _, judged) in models {
            let narrowed = shared.as_ref().map_or(judged.clone(), |shared| shared & &judged);
            if narrowed.len() as f64 >= least {
                ranked.insert(index);
                shared = Some(narrowed);
            }
        }

        let count = |is_counted: &dyn Fn(usize) -> bool| {
            let own = entrants.iter().enumerate().filter(|(index, _)| is_counted(*index));
            own.flat_map(|(_, it)| bugs(it.results).map(id)).collect::<BTreeSet<_>>().len()
        };
        let (of_ranked, of_all) = (count(&|index| ranked.contains(&index)), count(&|index| entrants[index].competes));
        let place = |(index, Entrant { name, results, competes }): (usize, Entrant<'a>)| {
            let role = match () {
                () if results.is_of_a_control() => Role::Control,
                () if ranked.contains(&index) => Role::Ranked(0),
                () if competes => Role::Unfinished,
                () => Role::Earlier,
            };
            let is_shared = |row: &Row| shared.as_ref().is_none_or(|shared| shared.contains(&*row.case));
            let is_scored = |row: &Row| {
                role == Role::Unfinished || row.kind() != CaseKind::Bug || !row.outcome.counts() || is_shared(row)
            };
            let scored = results.only(|row| !deleted.contains(&*row.case) && is_scored(row));
            Placed { index, name, role, results, score: Score::of(scored.by_case(CaseKind::Bug)), scored }
        };
        let mut runs: Vec<Placed> = entrants.into_iter().enumerate().map(place).collect();
        let share = |run: &Placed| run.score.share.unwrap_or(-1.0);
        let shares: Vec<f64> = runs.iter().filter(|run| run.is_ranked()).map(share).collect();
        for run in runs.iter_mut().filter(|run| run.is_ranked()) {
            run.role = Role::Ranked(1 + shares.iter().filter(|other| **other > share(run) + ROUNDING).count());
        }
        runs.sort_by_key(|run| run.role);
        Self { runs, shared: shared.unwrap_or_default(), of_ranked, of_all, deleted }
    }

    /// The best first.
    pub fn ranked(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.runs.iter().filter(|run| run.is_ranked())
    }

    /// Which cases the scores leave out, and why.
    pub fn notes(&self) -> Vec<String> {
        let shared = (self.ranked().count() > 1 && self.shared.len() < self.of_ranked).then(|| {
            format!(
                "The scores count only the {} of {} on which every ranked model has a verdict.",
                self.shared.len(),
                counted(self.of_ranked, "case")
            )
        });
        let deleted = (!self.deleted.is_empty()).then(|| {
            format!(
                "No score counts {} that the suite has no file for. Restore a deleted file, or name another with --cases.",
                counted(self.deleted.len(), "case")
            )
        });
        shared.into_iter().chain(deleted).collect()
    }

    /// Why a run is not ranked, and what to do about it.
    pub fn why_unranked(&self, run: &Placed) -> String {
        let (name, cases) = (&run.name, counted(self.of_all, "case"));
        let skipped =
            run.scored.by_case(CaseKind::Bug).filter(|rows| rows.iter().all(|row| row.outcome == Outcome::Skipped));
        let next = match skipped.count() {
            skipped if run.score.cases + skipped >= self.of_all => "The others were skipped",
            _ => "Run it again to ask for the others",
        };
        format!("{name} is not ranked, since it has a verdict on only {} of {cases}. {next}.", run.score.cases)
    }
}

impl Placed<'_> {
    pub fn is_ranked(&self) -> bool {
        matches!(self.role, Role::Ranked(_))
    }
}
