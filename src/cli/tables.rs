//! Rows and scores, as tables or as JSON.

use serde_json::Value;

use super::terminal::{cell, outcome_cell, say, say_json, table};
use crate::compare::Score;
use crate::compare::figures::{self, LEADERBOARD};
use crate::suite::answers::Run;
use crate::suite::results::{Outcome, Results, Row};

pub fn row_json(label: &str, row: &Row) -> Value {
    let mut object = serde_json::Map::from_iter([("label".to_owned(), label.into())]);
    if let Ok(Value::Object(fields)) = serde_json::to_value(row) {
        object.extend(fields);
    }
    object.into()
}

pub fn print_json_rows<'a>(label: &str, rows: impl IntoIterator<Item = &'a Row>, with_latency: bool) {
    for row in rows {
        let mut object = row_json(label, row);
        if with_latency {
            object["latency_s"] = row.usage.latency_s.into();
        }
        say_json(&object);
    }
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
    let has_repeats = rows.iter().any(|row| row.attempt > 1);
    let line = |row: &&Row| {
        let name = if has_repeats { format!("{} #{}", row.case, row.attempt) } else { row.case.clone() };
        vec![cell(name), outcome_cell(row), cell(row.concepts.as_deref().unwrap_or("-")), cell(why(row, run))]
    };
    table(["case", "outcome", "concepts", "why"], rows.iter().map(line));
}

pub fn print_scores(runs: &[(String, &Results)]) {
    let scores: Vec<Score> = runs.iter().map(|(_, results)| Score::of(results.by_case())).collect();
    let shown: Vec<_> = figures::present(LEADERBOARD, &scores).collect();
    let line = |((name, _), score): (&(String, &Results), &Score)| {
        let values = shown.iter().map(|(_, value)| cell(value(score).unwrap_or("-".into())));
        [cell(name)].into_iter().chain(values).collect()
    };
    table(["label"].into_iter().chain(shown.iter().map(|(title, _)| *title)), runs.iter().zip(&scores).map(line));
    figures::notes(&scores).for_each(say);
}
