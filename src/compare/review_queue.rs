//! Chooses and orders the verdicts that `review` puts to the user.
//!
//! Answers to a case that have the same text or make the same edit form one [`Group`], which one decision settles.
//! Doubtful groups come first, and among them those that could move the gap between two runs the most, so that a user
//! who stops early has made the decisions that matter.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;

use super::same_edit::AnswerEffect;
use super::{Pair, passes};
use crate::grade::{Tools, with_grader};
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::Catalog;
use crate::suite::results::agent_work::Answer;
use crate::suite::results::answers::Run;
use crate::suite::results::{Evidence, Outcome, Results, Row};

/// A run under review.
pub struct ReviewedRun {
    pub name: String,
    pub results: Results,
    pub run: Run,
}

/// A row with its stored answer.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub side: &'a str,
    pub row: &'a Row,
    pub answer: Answer<'a>,
}

/// Answers to one case that one decision serves.
pub struct Group<'a> {
    /// Never empty, and the doubtful ones come first.
    pub members: Vec<Member<'a>>,
    /// The most that the decision can move the gap between two sides, in cases.
    swing: f64,
}

impl<'a> Group<'a> {
    /// The one to show.
    pub fn first(&self) -> Member<'a> {
        self.members[0]
    }

    pub fn could_change_the_comparison(&self) -> bool {
        self.swing > 0.0
    }

    /// One member for each text, since a recorded decision follows the text.
    pub fn distinct(&self) -> Vec<Member<'a>> {
        let mut hashes = BTreeSet::new();
        self.members.iter().copied().filter(|member| hashes.insert(member.answer.hash())).collect()
    }
}

/// The doubtful verdicts, and then the sure ones if `with_sure`. What the user has decided is not asked again.
pub fn queue<'a>(
    sides: &'a [ReviewedRun],
    catalog: &Catalog,
    tools: &Tools,
    with_sure: bool,
) -> Result<Vec<Group<'a>>> {
    let is_due = |row: &Row| is_open(row) && (row.doubtful || with_sure);
    let rows = sides.iter().flat_map(|side| &side.results.rows);
    let ids: BTreeSet<&str> = rows.filter(|row| is_due(row)).map(|row| row.case.as_str()).collect();
    let groups_of = |id: &&str| {
        let Some(listed) = catalog.get(id) else { return Ok(Vec::new()) };
        let alike = alike(&catalog.load(listed)?, tools, members(sides, catalog, id));
        let due = alike.into_iter().filter(|members| is_due(members[0].row));
        Ok(due.map(|members| Group { swing: swing(sides, &members), members }).collect())
    };
    let groups: Vec<Vec<Group>> = ids.par_iter().map(groups_of).collect::<Result<_>>()?;
    let mut groups: Vec<Group> = groups.into_iter().flatten().collect();
    groups.sort_by(|a, b| b.first().row.doubtful.cmp(&a.first().row.doubtful).then(b.swing.total_cmp(&a.swing)));
    Ok(groups)
}

fn is_open(row: &Row) -> bool {
    row.outcome.counts() && row.evidence != Evidence::Overruled
}

/// The undecided answers to a case, the doubtful ones first.
fn members<'a>(sides: &'a [ReviewedRun], catalog: &Catalog, id: &str) -> Vec<Member<'a>> {
    let mut all = Vec::new();
    for side in sides {
        for row in side.results.rows_of(id).iter().filter(|row| is_open(row)) {
            let answer = catalog.entry_of(&side.run, row).and_then(|entry| entry.reply.as_answer());
            all.extend(answer.map(|answer| Member { side: &side.name, row, answer }));
        }
    }
    all.sort_by_key(|member| !member.row.doubtful);
    all
}

/// Puts together the answers that have the same text, or make the same edit.
fn alike<'a>(case: &Case, tools: &Tools, members: Vec<Member<'a>>) -> Vec<Vec<Member<'a>>> {
    let mut groups: Vec<(Option<AnswerEffect>, Vec<Member>)> = Vec::new();
    with_grader(case, tools, |grader| {
        for member in members {
            let hash = member.answer.hash();
            let has_text = |group: &[Member]| group.iter().any(|other| other.answer.hash() == hash);
            if let Some((_, group)) = groups.iter_mut().find(|(_, group)| has_text(group)) {
                group.push(member);
                continue;
            }
            let edit = AnswerEffect::of(grader, member.row, member.answer);
            let is_same = |other: &Option<AnswerEffect>| {
                edit.as_ref().zip(other.as_ref()).is_some_and(|(a, b)| a.is_same_as(b, case))
            };
            match groups.iter_mut().find(|(other, _)| is_same(other)) {
                Some((_, group)) => group.push(member),
                None => groups.push((edit, vec![member])),
            }
        }
    });
    groups.into_iter().map(|(_, group)| group).collect()
}

/// It is 0 where the case is not compared, and where every side would gain or lose alike.
fn swing(sides: &[ReviewedRun], members: &[Member]) -> f64 {
    let case = &members[0].row.case;
    // How far a side's pass rate at the case moves, if the members pass or if they fail.
    let shift = |side: &ReviewedRun, is_pass: bool| {
        let own = members.iter().filter(|member| member.side == side.name);
        let turned = own.filter(|member| (member.row.outcome == Outcome::Pass) != is_pass).count();
        turned as f64 / passes(side.results.rows_of(case)).1 as f64
    };
    let pairs = sides.iter().enumerate().flat_map(|(at, a)| sides[at + 1..].iter().map(move |b| (a, b)));
    pairs
        .filter(|(a, b)| Pair::new(case, a.results.rows_of(case), b.results.rows_of(case), ["", ""]).is_ok())
        .flat_map(|(a, b)| [true, false].map(|is_pass| (shift(a, is_pass) - shift(b, is_pass)).abs()))
        .fold(0.0, f64::max)
}
