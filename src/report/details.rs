//! What a click on a cell shows. Each case is JSON of its own, which the page parses only when asked.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Column, Line, Report};
use crate::answer::subject::Version;
use crate::compare::figures::{counted, dollars, duration};
use crate::grade::Tools;
use crate::grade::checks::recall::Diff;
use crate::grade::{Grader, with_grader};
use crate::suite::results::Row;
use crate::suite::spec::Recall;
use crate::syntax::layout::{self, Indentation};

#[derive(Default, Serialize)]
struct Details {
    prompt: Option<String>,
    real: Option<Pane>,
    /// By column, then by attempt.
    cells: Vec<Vec<Attempt>>,
}

#[derive(Default, Serialize)]
struct Attempt {
    verdict: String,
    reasons: Vec<String>,
    edit: Option<Pane>,
    answer: Option<String>,
}

#[derive(Serialize)]
struct Pane {
    title: &'static str,
    /// Whether the first character of each line says what kind it is.
    marked: bool,
    text: String,
}

fn edit_pane(title: &'static str, grader: &Grader, version: &Version) -> Option<Pane> {
    let is_real = *version == grader.subject.fixed();
    let indentation =
        if is_real { Indentation::Counts } else { Indentation::of_answers(grader.subject.case.language()) };
    let edits = grader.subject.changes(version).map(|(place, before, after)| {
        let lines = layout::edit(&before, after, indentation).join("\n");
        format!("@ {place}\n{}", if lines.is_empty() { "  (no change)" } else { &lines })
    });
    (!version.units.is_empty()).then(|| Pane { title, marked: true, text: edits.collect::<Vec<_>>().join("\n") })
}

impl Report<'_> {
    pub(super) fn details(&self, tools: &Tools) -> Result<Vec<String>> {
        let json = |line: &Line| {
            let case = line.listed.filter(|_| self.shows_code).map(|listed| self.catalog.load(listed)).transpose()?;
            let details = match &case {
                Some(case) => with_grader(case, tools, |grader| self.details_of(line, Some(grader))),
                None => self.details_of(line, None),
            };
            // So that no text can end the element that holds it.
            Ok(serde_json::to_string(&details)?.replace('<', "\\u003c"))
        };
        self.lines.par_iter().map(json).collect()
    }

    fn details_of(&self, line: &Line, grader: Option<&Grader>) -> Details {
        let attempts =
            |column: &&Column| column.rows(line).iter().map(|row| self.attempt(column, row, grader)).collect();
        let cells = self.ranked.iter().map(attempts).collect();
        let Some(grader) = grader else { return Details { cells, ..Details::default() } };
        let case = grader.subject.case;
        let reference = || Some(Pane { title: "The reference", marked: false, text: case.reference.clone()? });
        let real = edit_pane("The real fix", grader, &grader.subject.fixed()).or_else(reference);
        // The page would otherwise hold the file once for each case.
        let in_short = |recall: &Recall| {
            format!("[the {} lines of {}]\n\n{}", case.recalled.lines().count(), recall.file, case.question)
        };
        Details { prompt: Some(case.recall.as_ref().map_or_else(|| case.prompt.clone(), in_short)), real, cells }
    }

    fn attempt(&self, column: &Column, row: &Row, grader: Option<&Grader>) -> Attempt {
        let entry = self.catalog.entry_of(&column.run, row).filter(|_| self.shows_code);
        let answer = entry.and_then(|entry| entry.reply.as_answer());
        let edit = grader.zip(answer).and_then(|(grader, answer)| match grader.recalled_by(answer.text) {
            _ if let Some(work) = answer.work => {
                Some(Pane { title: "The agent's changes", marked: true, text: work.diff.clone() })
            }
            Some(Diff(lines)) => {
                let lines: Vec<String> = lines.iter().map(|(mark, text)| format!("{} {text}", mark.sign())).collect();
                Some(Pane { title: Diff::LEGEND, marked: true, text: lines.join("\n") })
            }
            None if grader.subject.units.is_empty() => None,
            None => edit_pane("The answer's edit", grader, &grader.edit_of(answer)),
        });
        let facts = [
            Some(row.evidence.to_string()),
            row.usage.latency_s.map(duration),
            row.usage.cost.map(dollars),
            row.usage.tool_calls.map(|count| counted(count, "tool call")),
        ];
        Attempt {
            verdict: format!("{} ({})", row.verdict(), facts.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            reasons: reasons(row, self.shows_code),
            edit,
            answer: answer.map(|answer| answer.text.to_owned()),
        }
    }
}

/// A row's sentence and its terms may quote the code, so without code there are only counts.
fn reasons(row: &Row, shows_code: bool) -> Vec<String> {
    let named = |title: &str, items: &Option<Vec<String>>| {
        let items = items.as_ref().filter(|items| !items.is_empty())?;
        Some(format!("{title}: {}", if shows_code { items.join(", ") } else { items.len().to_string() }))
    };
    let yes_or_no = |title: &str, holds: Option<bool>| Some(format!("{title}: {}", if holds? { "yes" } else { "no" }));
    let all = [
        row.why.clone().filter(|_| shows_code),
        row.matched
            .zip(row.hallucinated)
            .map(|(matched, invented)| format!("Lines matched: {matched}; hallucinated: {invented}")),
        row.tests.as_ref().map(|count| format!("Tests passed: {count}")),
        named("Failed tests", &row.failed_tests),
        named("Changed, though it must be left alone", &row.touched),
        row.false_done.filter(|is_false| *is_false).map(|_| "It says that it is done, and is not".to_owned()),
        row.corrections.map(|count| format!("Corrections by a person: {count}")),
        yes_or_no("Does what the real fix did", row.fix),
        yes_or_no("Compiles", row.compiles.filter(|_| !row.has_no_code())),
        row.has_no_code().then(|| "Has code: no".to_owned()),
        row.required_concepts().map(|count| format!("Concepts: {count}")),
        row.required_concepts().and_then(|_| named("Missing concepts", &row.missing)),
        named("Bad claims", &row.bad_claims),
        row.stray_lines.filter(|lines| *lines > 0).map(|lines| format!("Stray lines: {lines}")),
    ];
    all.into_iter().flatten().collect()
}
