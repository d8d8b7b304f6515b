//! `bugreplay overrule`.

use anyhow::{Context as _, Result, bail};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;

use super::show::rows_of;
use crate::cli::output::tables;
use crate::cli::output::terminal::{counted, say, say_json, warn};
use crate::cli::{Context, Exit};
use crate::run::Scope;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::Catalog;
use crate::suite::results::agent_work::Answer;
use crate::suite::results::answers::Runs;
use crate::suite::results::label::RunName;
use crate::suite::results::overrules::{self, Decision, Overrule};

#[derive(Clone, Copy, ValueEnum)]
enum Word {
    Pass,
    Fail,
}

#[derive(Args)]
pub struct Flags {
    /// A label, or LABEL~N
    label: String,
    /// The case
    id: String,
    /// Your verdict
    #[arg(required_unless_present_any = ["clear", "corrections"])]
    verdict: Option<Word>,
    /// Which attempt, if there are several
    #[arg(long, value_name = "N")]
    attempt: Option<u32>,
    /// Your reason, kept with the verdict
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// How many things you had to repair in it
    #[arg(long, value_name = "N", conflicts_with = "clear")]
    corrections: Option<usize>,
    /// Give the last word back to the grader
    #[arg(long)]
    clear: bool,
    #[command(flatten)]
    extra: crate::cli::flags::ExtraCases,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let (name, id) = (RunName::parse(&flags.label), &flags.id);
    let catalog = context.catalog_with(&flags.extra)?;
    let ledger = context.ledger(&catalog, &ProgressBar::hidden())?;
    let view = ledger.view(&name)?;
    let rows = rows_of(&view, &name, id, flags.attempt)?;
    let [row] = rows[..] else { bail!("`{id}` has {} attempts in `{name}`. Choose one with --attempt.", rows.len()) };
    let answer = ledger.catalog.entry_of(&view.run, row).and_then(|entry| entry.reply.as_answer());
    let answer = answer
        .with_context(|| format!("`{name}` has no answer to `{id}`, so there is nothing to overrule. Run it first."))?;
    let case = catalog.load(catalog.find(id)?)?;
    let decision = flags.verdict.filter(|_| !flags.clear).map(|word| match word {
        Word::Pass => Decision::Pass,
        Word::Fail => Decision::Fail,
    });
    let earlier = if flags.clear { Overrule::default() } else { ledger.overrules.get(id, answer) };
    let note = flags.note.or(earlier.note.filter(|_| decision.is_none()));
    let overrule = Overrule {
        outcome: decision.or(earlier.outcome),
        corrections: flags.corrections.or(earlier.corrections),
        note,
    };
    decide(context, &catalog, &case, vec![(answer, overrule)])?;

    let view = context.ledger(&catalog, &ProgressBar::hidden())?.view(&name)?;
    let rows = rows_of(&view, &name, id, Some(row.attempt))?;
    if context.json {
        rows.iter().for_each(|row| say_json(&tables::row_json(&name.to_string(), row)));
    } else {
        rows.iter().for_each(|row| {
            let repairs = row.corrections.map_or(String::new(), |count| format!(", {}", counted(count, "correction")));
            say(format!("{id} is now `{}` ({}{repairs}) wherever it has this answer.", row.outcome, row.evidence))
        });
    }
    Ok(Exit::Done)
}

/// Records the decisions, and brings up to date the results of every label that has one of these answers.
pub fn decide(context: &Context, catalog: &Catalog, case: &Case, decisions: Vec<(Answer, Overrule)>) -> Result<()> {
    let hashes: Vec<String> = decisions.iter().map(|(answer, _)| answer.hash()).collect();
    for (answer, overrule) in decisions {
        overrules::record(&context.suite, &case.id, answer, overrule)?;
    }
    let ledger = context.ledger(catalog, &ProgressBar::hidden())?;
    for label in context.suite.labels() {
        let update = || {
            let Some(run) = Runs::read(&context.suite, &label)?.list.into_iter().next() else { return Ok(()) };
            let mut entries = (1..=run.attempts(&case.id))
                .filter_map(|attempt| run.entry(&case.id, attempt, Some(&case.prompt_hash)));
            if entries.any(|entry| entry.reply.as_answer().is_some_and(|other| hashes.contains(&other.hash()))) {
                ledger.regrade(&label, Scope { cases: std::slice::from_ref(case), is_narrowed: true })?;
            }
            anyhow::Ok(())
        };
        update().unwrap_or_else(|fault| warn(format!("the results of `{label}` were not updated: {fault:#}")));
    }
    Ok(())
}
