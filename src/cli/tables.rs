//! Rows and scores, as tables or as JSON.

use serde_json::Value;

use super::terminal::{cell, outcome_cell, say, say_json, table};
use crate::compare::Score;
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
            object["latency_s"] = row.latency_s.into();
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
        vec![
            cell(name),
            outcome_cell(row.outcome, row.doubtful),
            cell(row.concepts.as_deref().unwrap_or("-")),
            cell(why(row, run)),
        ]
    };
    table(["case", "outcome", "concepts", "why"], rows.iter().map(line));
}

pub fn print_scores(runs: &[(String, &Results)]) {
    let scores: Vec<Score> = runs.iter().map(|(_, results)| Score::of(results)).collect();
    let line = |((name, results), score): (&(String, &Results), &Score)| {
        let interval =
            score.interval.map_or("-".into(), |(low, high)| format!("{:.0}–{:.0}%", low * 100.0, high * 100.0));
        let counts = [
            (score.doubtful_passes + score.doubtful_failures, "doubtful"),
            (results.count(Outcome::Truncated), "truncated"),
            (results.count(Outcome::Error), "without an answer"),
            (results.count(Outcome::Skipped), "skipped"),
            (score.not_compiling, "not compiling"),
            (score.bad_claims, if score.bad_claims == 1 { "bad claim" } else { "bad claims" }),
            (score.stray_lines, if score.stray_lines == 1 { "stray line" } else { "stray lines" }),
        ];
        let notes: Vec<String> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        let latency = score.median_latency_s.map_or("-".into(), |seconds| format!("{seconds:.1} s"));
        vec![
            cell(name),
            cell(format!("{}/{}", score.passed, score.counted)),
            cell(interval),
            cell(latency),
            cell(notes.join(", ")),
        ]
    };
    table(["label", "passed", "95% range", "median time", "notes"], runs.iter().zip(&scores).map(line));
    if scores.iter().any(|score| score.doubtful_passes + score.doubtful_failures > 0) {
        say("A doubtful verdict (?) could well be wrong. `show LABEL ID` explains it.");
    }
}
