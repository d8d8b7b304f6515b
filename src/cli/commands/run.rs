//! `bugreplay run`.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use crate::cli::output::progress::Display;
use crate::cli::output::terminal::{counted, heading, note, progress_bar, say, say_json};
use crate::cli::output::unfinished::{self, Unfinished};
use crate::cli::output::{dry_run, tables};
use crate::cli::{Context, Exit, flags, interrupt};
use crate::compare::Entrant;
use crate::run::answerer::Answerer;
use crate::run::model_choice::ModelChoice;
use crate::run::{self, Event, Job, RunOptions, Scope, View};
use crate::suite::cases::catalog::{Catalog, CatalogEntry, Selection, State};
use crate::suite::results::Row;

#[derive(Args)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    pub scheduling: Scheduling,
    #[command(flatten)]
    pub models: flags::Models,
    #[command(flatten)]
    pub cases: flags::Cases,
}

#[derive(Args)]
pub struct Scheduling {
    /// Requests at a time [default: 1 on a local server, else 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How many times to ask each case
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: u32,
    /// Start a new run; the last one becomes LABEL~1
    #[arg(long)]
    fresh: bool,
    /// Say what would be sent where, and send nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let selection = Selection { spares_recall: true, ..flags.cases.into() };
    let (catalog, cases) = context.require_cases(&selection)?;
    let is_spared =
        |listed: &CatalogEntry| listed.spec.recall.is_some() && cases.iter().all(|case| case.recall.is_none());
    if flags.scheduling.fresh && !selection.narrows() && catalog.in_state(State::Accepted).any(is_spared) {
        note("The recall cases are left out. `run --tag recall` afterwards adds them to the new run.");
    }
    let answerers = ModelChoice::from(flags.models).answerers(&context.settings, &context.suite)?;
    execute(context, &catalog, Scope { cases: &cases, is_narrowed: selection.narrows() }, &answerers, &flags.scheduling)
}

pub fn execute(
    context: &Context,
    catalog: &Catalog,
    scope: Scope,
    answerers: &[Answerer],
    scheduling: &Scheduling,
) -> Result<Exit> {
    let grading = progress_bar("grading", 0);
    let store = context.store(catalog, &grading)?;
    let runtime = crate::cli::runtime()?;
    let options = RunOptions { repeat: scheduling.repeat, fresh: scheduling.fresh };
    let prepare = |who| runtime.block_on(Job::new(&store, who, scope, options, !scheduling.dry_run));
    let mut jobs = answerers.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    if scheduling.dry_run {
        dry_run::describe(context, &jobs);
        return Ok(Exit::Done);
    }
    jobs.iter().for_each(|job| announce(job, scope));
    let display = Display::new(&jobs);
    let on_event = |index, event: Event| display.show(index, event);
    let asking = run::ask_all(&mut jobs, scheduling.jobs.map(NonZeroUsize::get), &on_event, interrupt::has_arrived);
    interrupt::deferred(|| runtime.block_on(asking))?;
    drop(display);
    // Time for an interrupted agent to be ended, though a name lookup that hangs must not hold the program.
    runtime.shutdown_timeout(Duration::from_secs(2));

    if interrupt::has_arrived() {
        grading.suspend(|| note("Interrupted. Grading what has arrived; a second Ctrl-C stops that too."));
    }
    let mut unfinisheds: Vec<Unfinished> = jobs.iter().map(Unfinished::of).collect();
    grading.set_length((jobs.len() * scope.cases.len()) as u64 * u64::from(scheduling.repeat));
    Job::run_tests(&jobs, &store, scope);
    let views = jobs.into_iter().map(|job| job.finish(&store, scope, scheduling.repeat)).collect::<Result<Vec<_>>>()?;
    grading.finish_and_clear();
    unfinisheds.iter_mut().zip(&views).for_each(|(unfinished, view)| unfinished.allow_for(view));
    print(context, catalog, scope, answerers, &views);
    Ok(unfinished::tell(&unfinisheds, scheduling.fresh))
}

fn announce(job: &Job, scope: Scope) {
    let (label, plan) = (&job.who.label, &job.plan);
    if let Some(change) = &plan.change {
        note(format!("{label}: starting a new run, since {change}. The last one will be {label}~1."));
    }
    if plan.follows_answers && scope.is_narrowed && !job.who.is_control() {
        note(format!("{label}: the new run has only the chosen cases; the other verdicts stay in {label}~1."));
    }
    match job.who.model() {
        _ if plan.questions.is_empty() => note(format!(
            "{label}: nothing to ask; its answers are from {}. --fresh starts a new run.",
            plan.run.date()
        )),
        model if let Some(agent) = job.who.agent() => {
            let relay = model.map(|model| format!(", relayed to {}", model.address.shown())).unwrap_or_default();
            let network = if agent.has_network { ", with an open network" } else { "" };
            note(format!(
                "{label}: giving {} to {}{relay}{network}",
                counted(plan.questions.len(), "task"),
                agent.launch.name()
            ))
        }
        Some(model) => {
            note(format!("{label}: sending {} to {}", counted(plan.questions.len(), "request"), model.address.shown()))
        }
        None => {}
    }
}

fn print(context: &Context, catalog: &Catalog, scope: Scope, answerers: &[Answerer], views: &[View]) {
    let chosen: HashSet<&str> = scope.cases.iter().map(|case| case.id.as_str()).collect();
    let in_scope: Vec<_> =
        views.iter().map(|view| view.results.only(|row| chosen.contains(row.case.as_str()))).collect();
    let mut scores = Vec::new();
    for ((who, view), results) in answerers.iter().zip(views).zip(&in_scope) {
        if context.json {
            let json = |row| {
                tables::measured_row_json(
                    who.label.as_str(),
                    row,
                    who.agent().and_then(|_| catalog.entry_of(&view.run, row)),
                )
            };
            results.rows.iter().for_each(|row| say_json(&json(row)));
            continue;
        }
        // Of a control only a surprise is news, and of a request never sent there is nothing to say.
        let is_news = |row: &&Row| match who.expected_outcome() {
            Some(expected) => row.outcome != expected,
            None => view.run.entry(&row.case, row.attempt, None).is_some(),
        };
        let rows: Vec<&Row> = results.rows.iter().filter(is_news).collect();
        if !rows.is_empty() {
            heading(format!("\n{}", who.label));
            tables::print_rows(&rows, &view.run);
        }
        scores.push(Entrant { name: who.label.to_string(), results, competes: true });
    }
    if !context.json {
        say("");
        tables::print_scores(context, catalog, scores);
    }
}
