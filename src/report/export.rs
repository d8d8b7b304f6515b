//! Results for other programs: spreadsheets, CI servers and home-made scripts.

use anyhow::Result;
use maud::{Markup, html};
use serde_json::{Value, json};

use crate::compare::Tally;
use crate::suite::results::{CaseKind, Outcome, Results, Row, fraction};

pub type Named<'a> = (String, &'a Results);

/// Some programs act on control codes, and XML forbids them.
fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}

/// A spreadsheet takes a leading apostrophe to mean text.
fn as_text(text: &str) -> String {
    let text = plain(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

/// A count such as 3/4 takes two columns, since a spreadsheet would read it as a date.
fn columns(row: &Row) -> impl Iterator<Item = (String, Value)> {
    let [concepts, tests] = [&row.concepts, &row.tests].map(|count| count.as_deref().and_then(fraction).unzip());
    let Value::Object(fields) = json!({
        "case": row.case, "attempt": row.attempt, "outcome": row.outcome, "evidence": row.evidence, "doubtful": row.doubtful,
        "concepts_found": concepts.0, "concepts_total": concepts.1, "missing": row.missing, "bad_claims": row.bad_claims,
        "compiles": row.compiles, "fix": row.fix, "stray_lines": row.stray_lines,
        "tests_passed": tests.0, "tests_total": tests.1, "failed_tests": row.failed_tests,
        "expected": row.expected, "matched": row.matched, "hallucinated": row.hallucinated, "bonus": row.bonus,
        "false_done": row.false_done, "corrections": row.corrections, "tool_calls": row.usage.tool_calls,
        "latency_s": row.usage.latency_s, "tokens_per_s": row.usage.tokens_per_s, "cost": row.usage.cost,
        "why": row.why, "no_code": row.no_code, "concepts_advisory": row.concepts_advisory,
    }) else {
        unreachable!("it is written as an object")
    };
    fields.into_iter()
}

pub fn csv(runs: &[Named]) -> Result<String> {
    // Quoted, a text stays one cell even where a semicolon is taken for the separator.
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    writer.write_record(
        ["label", "model"].map(String::from).into_iter().chain(columns(&Row::default()).map(|(title, _)| title)),
    )?;
    let cell = |(_, value): (String, Value)| match value {
        Value::Null => String::new(),
        Value::String(text) => as_text(&text),
        Value::Array(items) => as_text(&items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" / ")),
        other => other.to_string(),
    };
    for (label, results) in runs {
        for row in &results.rows {
            writer.write_record([as_text(label), as_text(&results.model)].into_iter().chain(columns(row).map(cell)))?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

pub fn junit(runs: &[Named]) -> String {
    let suites = html! {
        testsuites {
            @for (label, results) in runs {
                @let count = |wanted: &[Outcome]| results.rows.iter().filter(|row| wanted.contains(&row.outcome)).count();
                @let has_repeats = results.rows.iter().any(|row| row.attempt > 1);
                "\n" testsuite name=(label) tests=(results.rows.len()) failures=(count(&[Outcome::Fail, Outcome::Truncated]))
                    errors=(count(&[Outcome::Error])) skipped=(count(&[Outcome::Skipped])) {
                    (properties(&Tally::of(results.by_case(CaseKind::Bug).flatten())))
                    @for row in &results.rows {
                        @let why = plain(row.why.as_deref().unwrap_or_default());
                        "\n" testcase classname=(label) name={ (plain(&row.case)) @if has_repeats { " #" (row.attempt) } } time=[row.usage.latency_s] {
                            @match row.outcome {
                                Outcome::Pass => {}
                                Outcome::Fail | Outcome::Truncated => failure type=(row.verdict()) message=(why) {},
                                Outcome::Error => error message=(why) {},
                                Outcome::Skipped => skipped message=(why) {},
                            }
                            // JUnit has no doubtful pass, and CI servers show a test's output.
                            @if row.outcome.counts() {
                                system-out { (row.verdict()) " (" (row.evidence) ")" @if !why.is_empty() { ": " (why) } }
                            }
                        }
                    }
                }
            }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", suites.into_string())
}

fn properties(tally: &Tally) -> Markup {
    let Value::Object(counts) = json!(tally) else { unreachable!("a struct is written as an object") };
    html! { properties { @for (name, count) in &counts { property name=(name) value=(count) {} } } }
}

/// That form cannot say that an answer is missing, so such rows are left out.
pub fn flat(results: &Results) -> String {
    let row = |row: &Row| {
        json!({
            "case": row.case, "concepts": row.concepts.as_deref().unwrap_or("0/0"),
            "bad_claims": row.bad_claims.clone().unwrap_or_default(), "compiles": row.compiles, "latency_s": row.usage.latency_s,
        })
    };
    format!("{:#}\n", results.rows.iter().filter(|row| row.outcome.counts()).map(row).collect::<Value>())
}
