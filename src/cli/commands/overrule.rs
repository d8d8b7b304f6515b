//! `bugreplay overrule`.

use anyhow::{Context as _, Result, bail};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;

use crate::cli::output::tables;
use crate::cli::output::terminal::{counted, say, say_json};
use crate::cli::{Context, Exit};
use crate::suite::results::label::RunName;
use crate::suite::results::overrules::{Decision, Overrule};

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
    /// How many corrections you had to make to the answer
    #[arg(long, value_name = "N", conflicts_with = "clear")]
    corrections: Option<usize>,
    /// Remove your verdict, so that the grader's applies again
    #[arg(long)]
    clear: bool,
    #[command(flatten)]
    extra: crate::cli::flags::ExtraCases,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let (name, id) = (RunName::parse(&flags.label), &flags.id);
    let catalog = context.catalog_with(&flags.extra)?;
    let store = context.store(&catalog, &ProgressBar::hidden())?;
    let view = store.view(&name)?;
    let rows = view.rows_of(&name, id, flags.attempt)?;
    let [row] = rows[..] else { bail!("`{id}` has {} attempts in `{name}`. Choose one with --attempt.", rows.len()) };
    let answer = catalog.entry_of(&view.run, row).and_then(|entry| entry.reply.as_answer());
    let answer = answer
        .with_context(|| format!("`{name}` has no answer to `{id}`, so there is nothing to overrule. Run it first."))?;
    let case = catalog.load(catalog.find(id)?)?;
    let decision = flags.verdict.filter(|_| !flags.clear).map(|word| match word {
        Word::Pass => Decision::Pass,
        Word::Fail => Decision::Fail,
    });
    let earlier = if flags.clear { Overrule::default() } else { store.overrules.get(id, answer) };
    let note = flags.note.or(earlier.note.filter(|_| decision.is_none()));
    let overrule = Overrule {
        outcome: decision.or(earlier.outcome),
        corrections: flags.corrections.or(earlier.corrections),
        note,
    };
    store.overrule(&case, vec![(answer, overrule)])?;

    let view = context.store(&catalog, &ProgressBar::hidden())?.view(&name)?;
    let rows = view.rows_of(&name, id, Some(row.attempt))?;
    if context.json {
        rows.iter().for_each(|row| say_json(&tables::row_json(&name.to_string(), row)));
    } else {
        rows.iter().for_each(|row| {
            let repairs = row.corrections.map_or(String::new(), |count| format!(", {}", counted(count, "correction")));
            say(format!("{id} is now `{}` ({}{repairs}) in every run that has this answer.", row.outcome, row.evidence))
        });
    }
    Ok(Exit::Done)
}
