//! Rows and scores, as tables or as JSON.

use std::collections::BTreeSet;

use serde_json::Value;

use super::terminal::{cell, outcome_cell, say, table, width};
use crate::cli::Context;
use crate::compare::figures::{self, Figure};
use crate::compare::{Entrant, Placed, Ranking, Role, Score};
use crate::suite::cases::catalog::Catalog;
use crate::suite::results::answers::{Entry, Run};
use crate::suite::results::{CaseKind, Outcome, Results, Row};

pub fn row_json(label: &str, row: &Row) -> Value {
    let mut object = serde_json::Map::from_iter([("label".to_owned(), label.into())]);
    if let Ok(Value::Object(fields)) = serde_json::to_value(row) {
        object.extend(fields);
    }
    object.into()
}

/// With what the answer took, and what an agent did.
pub fn measured_row_json(label: &str, row: &Row, entry: Option<&Entry>) -> Value {
    let mut object = row_json(label, row);
    object["latency_s"] = row.usage.latency_s.into();
    if let Some(error) = entry.and_then(|entry| entry.reply.error.clone()) {
        object["error"] = error.into();
    }
    let activity = entry.and_then(|entry| serde_json::to_value(&entry.reply.work.as_ref()?.activity).ok());
    activity.iter().filter_map(Value::as_object).flatten().for_each(|(name, value)| object[name] = value.clone());
    object
}

/// The row's reason; for a missing answer, with what the server said.
pub fn why(row: &Row, run: &Run) -> String {
    let failure = run.entry(&row.case, row.attempt, None).and_then(|entry| entry.reply.error.as_ref());
    match (row.outcome, failure) {
        (Outcome::Error, Some(cause)) => format!("No answer: {cause}."),
        (Outcome::Skipped, Some(cause)) => format!("{} ({cause})", row.why.as_deref().unwrap_or_default()),
        _ => row.why.clone().unwrap_or_default(),
    }
}

pub fn print_rows(rows: &[&Row], run: &Run) {
    let of_kind = |kind| rows.iter().copied().filter(|row| row.kind() == kind).collect::<Vec<_>>();
    for (index, rows) in CaseKind::ALL.map(of_kind).iter().filter(|rows| !rows.is_empty()).enumerate() {
        if index > 0 {
            say("");
        }
        print_rows_of_one_kind(rows, run);
    }
}

fn print_rows_of_one_kind(rows: &[&Row], run: &Run) {
    type Count = (&'static str, fn(&Row) -> Option<String>);
    let counts: [Count; _] = [
        ("tests", |row| row.tests.clone()),
        ("concepts", |row| row.required_concepts().map(str::to_owned)),
        ("matched", |row| Some(format!("{}/{}", row.matched?, row.expected?))),
        ("hallucinated", |row| Some(row.hallucinated?.to_string())),
        ("bonus", |row| Some(row.bonus?.to_string())),
    ];
    let counts: Vec<&Count> = counts.iter().filter(|(_, count)| rows.iter().any(|row| count(row).is_some())).collect();
    let has_repeats = rows.iter().any(|row| row.attempt > 1);
    let line = |row: &&Row| {
        let name = if has_repeats { format!("{} #{}", row.case, row.attempt) } else { row.case.clone() };
        let counts = counts.iter().map(|(_, count)| cell(count(row).unwrap_or("-".into())));
        [cell(name), outcome_cell(row)]
            .into_iter()
            .chain(counts)
            .chain([cell(why(row, run) + &other_failures(row))])
            .collect()
    };
    table(
        ["case", "outcome"].into_iter().chain(counts.iter().map(|(title, _)| *title)).chain(["why"]),
        rows.iter().map(line),
    );
}

/// A row's reason names one failed test. Where all failed, the rest say nothing new.
fn other_failures(row: &Row) -> String {
    const MOST: usize = 4;
    let is_named = |name: &&String| row.why.as_ref().is_some_and(|why| why.contains(&format!("\"{name}\"")));
    let others: Vec<&str> =
        row.failed_tests.iter().flatten().filter(|name| !is_named(name)).map(String::as_str).collect();
    match others.len() {
        _ if row.tests.as_ref().is_none_or(|count| count.starts_with("0/")) => String::new(),
        _ if row.outcome == Outcome::Truncated || row.has_no_code() => String::new(),
        0 => String::new(),
        count => {
            format!(" Also failed: {}{}", others[..count.min(MOST)].join("; "), if count > MOST { "; …" } else { "." })
        }
    }
}

pub fn print_scores(context: &Context, catalog: &Catalog, runs: Vec<Entrant>) {
    print_scores_titled(context, catalog, runs, &|run| run.name.clone());
}

/// `name` gives the start of a run's line.
pub fn print_scores_titled(context: &Context, catalog: &Catalog, runs: Vec<Entrant>, name: &dyn Fn(&Placed) -> String) {
    let ranking = Ranking::new(runs, |id| catalog.get(id).is_some());
    let has = |run: &Placed, kind| run.scored.by_case(kind).next().is_some();
    let bugs = ranking.runs.iter().filter(|run| has(run, CaseKind::Bug) || !has(run, CaseKind::Recall));
    let (unfinished, bugs): (Vec<_>, Vec<_>) = bugs.partition(|run| run.role == Role::Unfinished);
    let recall: Vec<_> = ranking.runs.iter().filter(|run| has(run, CaseKind::Recall)).collect();
    if !bugs.is_empty() {
        let scores = print_scores_of(CaseKind::Bug, "label", &bugs, name);
        ranking.notes().into_iter().chain(figures::notes(&scores, &context.program)).for_each(say);
        print_by_repo(catalog, &bugs);
    }
    if !unfinished.is_empty() {
        say("");
        print_scores_of(CaseKind::Bug, "not ranked", &unfinished, name);
        unfinished.iter().for_each(|run| say(ranking.why_unranked(run)));
    }
    if !recall.is_empty() {
        if !bugs.is_empty() {
            say("");
        }
        print_scores_of(CaseKind::Recall, "recall", &recall, name);
    }
}

fn print_by_repo(catalog: &Catalog, runs: &[&Placed]) {
    let split: Vec<_> = runs.iter().map(|run| catalog.by_repo(&run.scored)).collect();
    let names: BTreeSet<&str> = split.iter().flatten().map(|(name, _)| *name).collect();
    if names.is_empty() {
        return;
    }
    let line = |(run, parts): (&&Placed, &Vec<(&str, Results)>)| {
        let score =
            |name: &&str| parts.iter().find(|(own, _)| own == name).map(|(_, it)| Score::of(it.by_case(CaseKind::Bug)));
        let passed =
            names.iter().map(|name| cell(score(name).map_or("-".into(), |it| format!("{}/{}", it.passed, it.counted))));
        [cell(&run.name)].into_iter().chain(passed).collect()
    };
    say("");
    table(
        ["passed, by repository"].into_iter().chain(names.iter().copied()),
        runs.iter().zip(&split).filter(|(_, it)| !it.is_empty()).map(line),
    );
}

fn print_scores_of(kind: CaseKind, title: &str, runs: &[&Placed], name: &dyn Fn(&Placed) -> String) -> Vec<Score> {
    let scores: Vec<Score> = runs.iter().map(|run| Score::of(run.scored.by_case(kind))).collect();
    let names = || runs.iter().map(|run| name(run));
    let room = width().saturating_sub(column_width(title, names()));
    for (index, shown) in side_by_side(kind, &scores, room).iter().enumerate() {
        if index > 0 {
            say("");
        }
        let line = |(name, score): (String, &Score)| {
            let values = shown.iter().map(|(_, value)| cell(value(score).unwrap_or("-".into())));
            [cell(name)].into_iter().chain(values).collect()
        };
        table([title].into_iter().chain(shown.iter().map(|(title, _)| *title)), names().zip(&scores).map(line));
    }
    scores
}

/// The figures of each table: as many whole groups as fit in `room`.
fn side_by_side(kind: CaseKind, scores: &[Score], room: usize) -> Vec<Vec<&Figure>> {
    let mut tables: Vec<Vec<&Figure>> = Vec::new();
    let needs = |(title, value): &&Figure| column_width(title, scores.iter().filter_map(value));
    for group in figures::groups(kind) {
        let group: Vec<&Figure> = figures::present(group, scores).collect();
        match tables.last_mut() {
            Some(last) if group.is_empty() || last.iter().chain(&group).map(needs).sum::<usize>() <= room => {
                last.extend(group)
            }
            _ => tables.push(group),
        }
    }
    tables
}

/// With the gap after it.
fn column_width(title: &str, cells: impl Iterator<Item = impl AsRef<str>>) -> usize {
    cells.map(|text| console::measure_text_width(text.as_ref())).fold(title.len(), usize::max) + 2
}
