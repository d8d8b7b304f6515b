//! `bugreplay add-tests`.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use crate::assist::{AssistJob, Options, Task};
use crate::cli::assisting::{self, DEFAULT_ROUNDS, origin};
use crate::cli::output::terminal::{cell, counted, note, say, say_json, shortened, table};
use crate::cli::output::unfinished;
use crate::cli::{Context, Exit, flags};
use crate::endpoint::tokens_in;
use crate::suite::cases::catalog::Catalog;
use crate::suite::cases::spec::Spec;

#[derive(Args)]
#[command(
    mut_arg("names", |arg| arg.help("The model that writes tests: a [models.NAME] entry or a model id [default: use only the project's tests]")),
    mut_arg("agent", |arg| arg.hide(true)),
    mut_arg("label", |arg| arg.hide(true)),
    mut_arg("structured", |arg| arg.hide(true)),
    mut_arg("cold_start", |arg| arg.hide(true))
)]
pub struct Flags {
    /// Only these cases or drafts [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only cases with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The most requests to the model for one case
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::new(DEFAULT_ROUNDS).expect("not 0"))]
    rounds: NonZeroUsize,
    /// Requests at a time [default: 1 on a local server, else 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Ask the model again, instead of reusing its stored replies
    #[arg(long)]
    fresh: bool,
    /// Say what would be sent where, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Send fixes to a public host without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    tests: flags::Tests,
    #[command(flatten)]
    models: flags::Models,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let usual =
        assisting::options(flags.tests.testing()?, assisting::chosen_writer(context, flags.models.into(), "tests")?);
    let options = Options {
        jobs: flags.jobs.map_or(usual.jobs, NonZeroUsize::get),
        rounds: flags.rounds.get(),
        is_fresh: flags.fresh,
        is_named: !flags.ids.is_empty(),
        ..usual
    };
    let (_, cases) = assisting::chosen_cases(context, flags.ids, flags.tags)?;
    let ids: Vec<String> = cases.into_iter().map(|case| case.id.clone()).collect();
    if flags.dry_run {
        return describe(context, &options, &ids).map(|()| Exit::Done);
    }
    if let Some(trouble) = context.tools.sandbox.trouble() {
        bail!("no test can be proved, since {trouble}.");
    }
    let outcome = assisting::run(context, &context.tools, &options, &ids, Task::Tests, flags.yes)?;
    let catalog = context.catalog()?;
    let specs: Vec<&Spec> = ids.iter().filter_map(|id| Some(&catalog.get(id)?.spec)).collect();
    print(context, &specs, |id| outcome.reasons.get(id).map(|reason| format!("{reason}.")));
    assisting::count_evidence(context, &specs, "case", options.model.is_some());
    if specs.iter().any(|spec| spec.test.is_some()) && !context.suite.labels().is_empty() {
        note(format!("`{} grade` judges the stored answers by these tests, at no cost.", context.program));
    }
    Ok(assisting::conclude(&options, &outcome, &unfinished::same_command(outcome.usage.requests > 0)))
}

fn print(context: &Context, specs: &[&Spec], why: impl Fn(&str) -> Option<String>) {
    let strength = |spec: &Spec| spec.test.as_ref().and_then(|test| test.strength.clone());
    let why = |spec: &Spec| why(&spec.id).or(spec.test.is_none().then(|| "It has no test yet.".into()));
    if context.json {
        let line =
            |spec: &&Spec| json!({ "id": spec.id, "test": origin(spec), "strength": strength(spec), "why": why(spec) });
        return specs.iter().map(line).for_each(|line| say_json(&line));
    }
    let line = |spec: &&Spec| {
        let test = if spec.joined_test.is_some() { "both" } else { origin(spec).unwrap_or("none") };
        vec![
            cell(&spec.id),
            cell(test),
            cell(strength(spec).unwrap_or("-".into())),
            cell(shortened(&why(spec).unwrap_or_default(), 160)),
        ]
    };
    table(["case", "test", "mutants caught", "why"], specs.iter().map(line));
}

fn describe(context: &Context, options: &Options, ids: &[String]) -> Result<()> {
    let (catalog, work) =
        (Catalog::read(&context.suite), AssistJob::new(&context.suite, &context.tools, options, &|_| {}));
    let specs: Vec<&Spec> = ids.iter().filter_map(|id| Some(&catalog.get(id)?.spec)).collect();
    let sent = options.model.as_ref().map(|model| work.to_be_written(ids, model)).transpose()?.unwrap_or_default();
    if context.json {
        print(context, &specs, |id| {
            sent.iter()
                .any(|spec| spec.id == id)
                .then(|| "The model would be asked for a test, unless the project's own is enough.".into())
        });
        return Ok(());
    }
    let untested = specs.iter().filter(|spec| spec.test.is_none() && !spec.code.is_empty()).count();
    say(format!("Would look for the project's own tests for {}.", counted(untested, "case")));
    let Some(model) = &options.model else { return Ok(()) };
    let mut bytes = 0;
    for spec in &sent {
        bytes += work.first_prompt(&catalog.load(catalog.find(&spec.id)?)?, model).map_or(0, |prompt| prompt.len());
    }
    say(format!(
        "Unless those are enough, would send {} (about {} tokens) for `{}` to {}, and up to {} with later rounds.",
        counted(sent.len(), "request"),
        tokens_in(bytes),
        model.name,
        model.address.shown(),
        sent.len().saturating_mul(options.rounds)
    ));
    sent.iter()
        .for_each(|spec| say(format!("  {}  {}", spec.id, spec.paths_for_a_writer().collect::<Vec<_>>().join(", "))));
    assisting::warn_of_quota(model, sent.len());
    Ok(())
}
