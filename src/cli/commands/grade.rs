//! `bugreplay grade`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::output::tables;
use crate::cli::output::terminal::{counted, note, progress_bar, say, say_json, warn};
use crate::cli::{Context, Exit, flags};
use crate::compare::Entrant;
use crate::run::{self, Scope};
use crate::suite::cases::catalog::Selection;
use crate::suite::results::label::Label;
use crate::suite::results::{Outcome, Row};

#[derive(Args)]
pub struct Flags {
    /// The labels to grade [default: all]
    #[arg(value_name = "LABEL", conflicts_with = "answers")]
    labels: Vec<String>,
    /// Take answers from this file of {"case", "answer"} lines, as a new run
    #[arg(long, value_name = "FILE", requires = "label")]
    answers: Option<PathBuf>,
    /// The label for --answers
    #[arg(long)]
    label: Option<Label>,
    /// Repeat every test run and every compile, ignoring the cache
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    cases: flags::Cases,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let selection = Selection::from(flags.cases);
    let (catalog, cases) = context.require_cases(&selection)?;
    let scope = Scope { cases: &cases, is_narrowed: selection.narrows() };
    let mut labels: Vec<Label> = flags.labels.iter().map(|name| Label::of_model(name)).chain(flags.label).collect();
    if labels.is_empty() {
        labels =
            context.suite.labels().into_iter().filter(|label| context.suite.answers_path(label).exists()).collect();
    }
    if labels.is_empty() {
        bail!(
            "there are no stored answers to grade. `{} run` gets some, and --answers takes them from a file.",
            context.program
        );
    }
    if flags.fresh {
        context.tools.cache.distrust();
    }
    let bar = progress_bar("grading", labels.len() * cases.len());
    let store = context.store(&catalog, &bar)?;
    let mut warnings = Vec::new();
    let views = match &flags.answers {
        Some(file) => vec![run::import(&store, file, &labels[0], scope, &mut warnings)?],
        None => {
            labels.iter().try_for_each(|label| store.require(label))?;
            store.prepare_to_regrade(&labels, scope);
            labels.iter().map(|label| store.regrade(label, scope)).collect::<Result<_>>()?
        }
    };
    bar.finish_and_clear();
    warnings.iter().for_each(warn);
    if let kept @ 1.. = store.kept_verdicts.load(Relaxed) {
        note(format!(
            "Answers whose tests or compiler cannot run here keep their stored verdicts: {kept} of them. `{} doctor` says what is missing.",
            context.program
        ));
    }

    let chosen: HashSet<&str> = cases.iter().map(|case| case.id.as_str()).collect();
    let mut unanswered = 0;
    for (label, view) in labels.iter().zip(&views) {
        let rows: Vec<&Row> = view.results.rows.iter().filter(|row| chosen.contains(row.case.as_str())).collect();
        unanswered += rows.iter().filter(|row| row.outcome == Outcome::Error).count();
        if context.json {
            rows.iter().for_each(|row| say_json(&tables::row_json(label.as_str(), row)));
        } else if labels.len() == 1 && !rows.is_empty() {
            tables::print_rows(&rows, &view.run);
            say("");
        }
    }
    if !context.json {
        tables::print_scores(
            context,
            &catalog,
            labels
                .iter()
                .zip(&views)
                .map(|(label, view)| Entrant { name: label.to_string(), results: &view.results, competes: true })
                .collect(),
        );
    }
    if unanswered == 0 {
        return Ok(Exit::Done);
    }
    note(format!(
        "No answer to the present prompt for {}. `{} run`, with the same model, asks for them.",
        counted(unanswered, "row"),
        context.program
    ));
    Ok(Exit::Unanswered)
}
