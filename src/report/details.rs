//! What a click on a cell shows. Each case is JSON of its own, which the page parses only when asked.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Report, ReportedCase, ReportedRun};
use crate::answer::subject::Version;
use crate::compare::figures::{counted, dollars, duration};
use crate::endpoint::system_prompt;
use crate::grade::checks::recall::Diff;
use crate::grade::{Grader, Tools, with_grader};
use crate::suite::cases::spec::Recall;
use crate::suite::results::{Evidence, Outcome, Row};
use crate::syntax::layout::{self, Indentation};
use crate::text::quoted;

#[derive(Serialize)]
struct AboutARun {
    /// Before the case's id. None where the answers or the ids are not here.
    overrule_command: Option<String>,
    system_prompt: Option<String>,
    is_an_agent: bool,
}

#[derive(Default, Serialize)]
struct Details {
    /// As a word of a command.
    id: Option<String>,
    prompt: Option<String>,
    /// All that an agent is told.
    question: Option<String>,
    real: Option<Pane>,
    /// The attempts of each run, by its name.
    runs: BTreeMap<String, Vec<Attempt>>,
}

#[derive(Default, Serialize)]
struct Attempt {
    number: u32,
    outcome: Outcome,
    doubtful: bool,
    /// None if there is no verdict.
    evidence: Option<Evidence>,
    /// What it took.
    usage: Vec<String>,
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

/// So that no text can end the element that holds it.
fn embedded(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}

fn is_an_agent(run: &ReportedRun) -> bool {
    run.run.entries().any(|entry| entry.reply.work.is_some())
}

impl Report<'_> {
    pub(super) fn about_the_runs(&self) -> Result<String> {
        let about = |run: &ReportedRun| {
            let (name, system) = (run.name.to_string(), system_prompt(&run.run.origin.settings));
            let about = AboutARun {
                overrule_command: (self.shows_code && run.run.has_answers)
                    .then(|| format!("{} overrule {}", self.program, quoted(&name))),
                system_prompt: Some(system).filter(|text| self.shows_code && !text.is_empty()),
                is_an_agent: is_an_agent(run),
            };
            (name, about)
        };
        embedded(&self.runs.iter().map(about).collect::<BTreeMap<_, _>>())
    }

    pub(super) fn details(&self, tools: &Tools) -> Result<Vec<String>> {
        let has_agents = self.runs.iter().any(is_an_agent);
        let json = |reported: &ReportedCase| {
            let case =
                reported.listed.filter(|_| self.shows_code).map(|listed| self.catalog.load(listed)).transpose()?;
            embedded(&match &case {
                Some(case) => with_grader(case, tools, |grader| self.details_of(reported, Some(grader), has_agents)),
                None => self.details_of(reported, None, has_agents),
            })
        };
        self.cases.par_iter().map(json).collect()
    }

    fn details_of(&self, reported: &ReportedCase, grader: Option<&Grader>, has_agents: bool) -> Details {
        let wanted =
            self.runs.iter().enumerate().filter(|(index, run)| run.is_shown || self.is_in_history(*index, reported.id));
        let attempts = |(_, run): (usize, &ReportedRun)| {
            (
                run.name.to_string(),
                run.results.rows_of(reported.id).iter().map(|row| self.attempt(run, row, grader)).collect(),
            )
        };
        let runs = wanted.map(attempts).collect();
        let Some(grader) = grader else { return Details { runs, ..Details::default() } };
        let case = grader.subject.case;
        let reference = || Some(Pane { title: "The reference", marked: false, text: case.reference.clone()? });
        let real = edit_pane("The real fix", grader, &grader.subject.fixed()).or_else(reference);
        // The page would otherwise hold the file once for each case.
        let in_short = |recall: &Recall| {
            format!("[the {} lines of {}]\n\n{}", case.recalled.lines().count(), recall.file, case.question)
        };
        Details {
            id: Some(quoted(&case.id)),
            prompt: Some(case.recall.as_ref().map_or_else(|| case.prompt.clone(), in_short)),
            question: has_agents.then(|| case.question.clone()),
            real,
            runs,
        }
    }

    fn attempt(&self, reported: &ReportedRun, row: &Row, grader: Option<&Grader>) -> Attempt {
        let entry = self.catalog.entry_of(&reported.run, row).filter(|_| self.shows_code);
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
        let failure = reported.run.entry(&row.case, row.attempt, None).and_then(|entry| entry.reply.error.as_ref());
        let failure =
            failure.filter(|_| self.shows_code && !row.outcome.counts()).map(|cause| format!("The cause: {cause}"));
        let usage = [
            row.usage.latency_s.map(duration),
            row.usage.cost.map(dollars),
            row.usage.tool_calls.map(|count| counted(count, "tool call")),
        ];
        Attempt {
            number: row.attempt,
            outcome: row.outcome,
            doubtful: row.doubtful,
            evidence: row.outcome.counts().then_some(row.evidence),
            usage: usage.into_iter().flatten().collect(),
            reasons: reasons(row, self.shows_code).into_iter().chain(failure).collect(),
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
        // Beside a test, this estimate would only confuse.
        yes_or_no("Does what the real fix did", row.fix.filter(|_| row.tests.is_none())),
        yes_or_no("Compiles", row.compiles.filter(|_| !row.has_no_code())),
        row.has_no_code().then(|| "Has code: no".to_owned()),
        row.required_concepts().map(|count| format!("Concepts that the answer must mention: {count}")),
        row.required_concepts().and_then(|_| named("Missing concepts", &row.missing)),
        named("Bad claims, which the case forbids", &row.bad_claims),
        row.stray_lines
            .filter(|lines| *lines > 0)
            .map(|lines| format!("Stray lines, which it changed and the real fix did not need: {lines}")),
    ];
    all.into_iter().flatten().collect()
}
