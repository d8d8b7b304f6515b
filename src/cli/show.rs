//! `bugreplay show`.

use anyhow::{Result, bail};
use clap::Args;
use indicatif::ProgressBar;

use super::terminal::{note, say, say_json, warn};
use super::try_out::FOLDER;
use super::{Context, Exit, answer_view, tables};
use crate::run::{Ledger, View};
use crate::suite::answers::{Entry, Runs};
use crate::suite::did_you_mean;
use crate::suite::label::RunName;
use crate::suite::results::{Outcome, Row};

#[derive(Args)]
pub struct Flags {
    /// A label, or LABEL~N for an earlier run [default: the scores of every run]
    label: Option<String>,
    /// A case, to see its answer
    id: Option<String>,
    /// Only this attempt
    #[arg(long, value_name = "N", requires = "id")]
    attempt: Option<u32>,
    #[command(flatten)]
    extra: super::flags::ExtraCases,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let catalog = context.catalog_with(&flags.extra)?;
    let ledger = context.ledger(&catalog, &ProgressBar::hidden())?;
    let Some(name) = flags.label.as_deref().map(RunName::parse) else { return every_run(context, &ledger) };
    let view = ledger.view(&name)?;
    let rows = match &flags.id {
        Some(id) => rows_of(&view, &name, id, flags.attempt)?,
        None => view.results.rows.iter().collect(),
    };
    if context.json {
        rows.iter().for_each(|row| print_json(&ledger, &name, &view, row));
    } else if let Some(id) = &flags.id {
        let case = catalog.get(id).map(|listed| catalog.load(listed)).transpose()?;
        for row in rows {
            answer_view::print(
                context,
                &name,
                row,
                &tables::why(row, &view.run),
                case.as_ref(),
                entry_of(&ledger, &view, row),
            );
        }
    } else {
        tables::print_rows(&rows, &view.run);
        say("");
        tables::print_scores(&[(name.to_string(), &view.results)]);
    }
    Ok(Exit::Done)
}

fn every_run(context: &Context, ledger: &Ledger) -> Result<Exit> {
    let mut views = Vec::new();
    for label in context.suite.labels() {
        let count = Runs::read(&context.suite, &label).map_or(1, |runs| runs.list.len().max(1));
        for name in (0..count).map(|back| RunName { label: label.clone(), back }) {
            match ledger.view(&name) {
                Ok(view) => views.push((view, name)),
                Err(fault) => warn(format!("`{name}` is left out: {fault:#}")),
            }
        }
    }
    if views.is_empty() {
        note(match context.suite.path(FOLDER).is_dir() {
            true => format!("There are no results here. Those of `try` are shown with -C {FOLDER}."),
            false => format!("There are no results yet. `{} run -m MODEL` makes some.", context.program),
        });
    } else if context.json {
        views
            .iter()
            .for_each(|(view, name)| view.results.rows.iter().for_each(|row| print_json(ledger, name, view, row)));
    } else {
        tables::print_scores(&views.iter().map(|(view, name)| (name.to_string(), &view.results)).collect::<Vec<_>>());
    }
    Ok(Exit::Done)
}

fn print_json(ledger: &Ledger, name: &RunName, view: &View, row: &Row) {
    let mut object = tables::row_json(&name.to_string(), row);
    object["answer"] = entry_of(ledger, view, row).and_then(|entry| entry.reply.answer.as_deref()).into();
    say_json(&object);
}

/// The entry that a row was graded from.
pub fn entry_of<'a>(ledger: &Ledger, view: &'a View, row: &Row) -> Option<&'a Entry> {
    let prompt_hash = ledger.catalog.get(&row.case).map(|listed| listed.spec.prompt_hash());
    view.run.entry(&row.case, row.attempt, prompt_hash.as_deref()).filter(|_| row.outcome != Outcome::Error)
}

pub fn rows_of<'a>(view: &'a View, name: &RunName, id: &str, attempt: Option<u32>) -> Result<Vec<&'a Row>> {
    let rows = view.results.rows_of(id);
    if rows.is_empty() {
        let hint = did_you_mean(id, view.results.rows.iter().map(|row| row.case.as_str()));
        bail!("`{name}` has no row for `{id}`.{hint} `bugreplay show {name}` lists its cases.");
    }
    match attempt.map(|attempt| view.results.row(id, attempt).ok_or(attempt)) {
        None => Ok(rows.iter().collect()),
        Some(Ok(row)) => Ok(vec![row]),
        Some(Err(attempt)) => bail!("--attempt {attempt}: the attempts at `{id}` go from 1 to {}.", rows.len()),
    }
}
