//! `bugreplay try`: the whole loop in one command.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use super::{mine, report, run};
use crate::assist::Task;
use crate::cli::context::settings_of;
use crate::cli::output::terminal::{counted, note, quoted, say};
use crate::cli::output::unfinished;
use crate::cli::{Context, Exit, assisting, consent, flags};
use crate::endpoint::Model;
use crate::history::History;
use crate::run::Scope;
use crate::run::answerer::Answerer;
use crate::run::control::Control;
use crate::run::model_choice::ModelChoice;
use crate::suite::cases::case::Case;
use crate::suite::cases::catalog::{Catalog, CatalogEntry, Selection, State};
use crate::suite::cases::starter;
use crate::suite::results::Results;
use crate::suite::settings::{ModelEntry, Settings, git_files};
use crate::suite::{Suite, create_new};

use crate::suite::TRY_FOLDER;
const DEFAULT_LIMIT: usize = 10;

#[derive(Args)]
pub struct Flags {
    /// A git repository to mine [default: use the starter cases]
    repo: Option<PathBuf>,
    /// How many cases; 0 for all [default: 10 from a repository, else every starter case]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Have this model reword each question and write the tests. The model is sent the real fixes
    #[arg(long, value_name = "MODEL", requires = "repo")]
    assist: Option<String>,
    /// Send mined code to a public host without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    run: run::Flags,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let history = flags.repo.as_deref().map(History::open).transpose()?;
    let (mut choice, (settings, surrounding)) = (ModelChoice::from(flags.run.models), settings_around(context)?);
    let writer = flags.assist.as_ref().map(|name| writer(name, &choice, &settings)).transpose()?;
    // Without a model to ask, the endpoint is only the writer's.
    choice
        .flags
        .endpoint
        .take_if(|_| writer.is_some() && choice.names.is_empty() && std::env::var_os("EVAL_MODEL").is_none());
    let answerers = answerers(&choice, &settings, &surrounding)?;
    keep_out_of_git(&context.suite)?;
    git_files::complete(&context.suite)?;
    let (ids, new) = match &history {
        Some(history) => mined_cases(context, history, flags.limit.unwrap_or(DEFAULT_LIMIT), flags.assist.clone())?,
        None => {
            let catalog = Catalog::read(&context.suite);
            (starter::install(&context.suite, |id| catalog.is_taken(id))?, Vec::new())
        }
    };
    let selection = Selection { drafts: true, ..flags.run.cases.into() };
    // Mining has only now put the repository into the settings.
    let context = &context.reloaded()?;
    let mut assisted = Exit::Done;
    if let Some((history, writer)) =
        history.as_ref().zip(writer).filter(|_| !flags.run.scheduling.dry_run && !ids.is_empty())
    {
        let (_, tools) = context.tools.including(history, &context.suite, &context.settings);
        let options = assisting::options(flags::Tests::default().testing()?, Some(writer));
        let chosen = &ids[..ids.len().min(flags.limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX))];
        let outcome = assisting::run(context, &tools, &options, chosen, Task::Both(&new), flags.yes)?;
        assisted = assisting::conclude(&options, &outcome, &unfinished::same_command(false));
        if assisted == Exit::BadInput {
            return Ok(assisted);
        }
    }
    let (catalog, mut cases) = context.select(&selection)?;
    cases.retain(|case| ids.contains(&case.id) || !selection.files.is_empty());
    for case in cases.extract_if(.., |case| case.no_bug().is_some() && selection.only.is_empty()) {
        note(format!("{} is not asked, since the --assist model thinks that its commit is not a bug fix.", case.id));
    }
    cases.truncate(flags.limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX));
    if cases.is_empty() {
        bail!("there is no case to run. `{} mine REPO --commit REV` drafts a fix that you know of.", context.program);
    }
    context.warn_of_missing_tools(&cases);
    if history.is_some() && !flags.yes && !flags.run.scheduling.dry_run {
        get_consent(&answerers, &cases)?;
    }
    let exit =
        run::execute(context, &catalog, Scope { cases: &cases, is_narrowed: true }, &answerers, &flags.run.scheduling)?;
    if matches!(exit, Exit::Done | Exit::Unanswered) && !flags.run.scheduling.dry_run {
        let written = report::write(context, report::Flags::default())?;
        written.headline.filter(|_| !context.json).into_iter().for_each(|headline| say(format!("\n{headline}")));
    }
    if exit == Exit::Done && !flags.run.scheduling.dry_run {
        say_what_next(context, flags.repo, flags.limit, &answerers, &cases[0]);
    }
    Ok(if exit == Exit::Done { assisted } else { exit })
}

/// The flags that shape an answer are not for the writer, and an entry keeps its own endpoint.
fn writer(name: &str, choice: &ModelChoice, settings: &Settings) -> Result<Model> {
    let has_own = settings.models.get(name).is_some_and(|entry| entry.endpoint.is_some());
    let mut own = ModelChoice {
        retries: choice.retries,
        waits_for_quota: choice.waits_for_quota,
        ..ModelChoice::of_endpoint(choice.flags.endpoint.clone().filter(|_| !has_own))
    };
    let ModelEntry { timeout, max_cost, requests_per_minute, tokens_per_minute, .. } = choice.flags;
    own.flags = ModelEntry { timeout, max_cost, requests_per_minute, tokens_per_minute, ..own.flags };
    assisting::writer(&own, name, settings)
}

/// The settings of a suite around the current folder hold here too. Returns that suite with them.
fn settings_around(context: &Context) -> Result<(Settings, Suite)> {
    let mut settings = context.settings.clone();
    let surrounding = Suite::locate(None)?;
    let around = settings_of(&surrounding)?;
    settings.local_only |= around.local_only;
    for (name, entry) in around.models {
        settings.models.entry(name).or_insert(entry);
    }
    Ok((settings, surrounding))
}

/// The controls, then the models.
fn answerers(choice: &ModelChoice, settings: &Settings, surrounding: &Suite) -> Result<Vec<Answerer>> {
    let models = if choice.is_made() { choice.answerers(settings, surrounding)? } else { Vec::new() };
    let mut all: Vec<Answerer> = Control::ALL.map(Answerer::control).into();
    all.retain(|control| models.iter().all(|model| model.label != control.label));
    all.extend(models);
    Ok(all)
}

/// A folder that already holds something of the user's is theirs to decide on.
fn keep_out_of_git(suite: &Suite) -> Result<()> {
    let file = suite.path(".gitignore");
    let is_new = std::fs::read_dir(suite.root()).map_or(true, |mut entries| entries.next().is_none());
    if !file.exists() && (is_new || suite.root().ends_with(TRY_FOLDER)) {
        create_new(&file, "*\n")?;
    }
    Ok(())
}

/// The ids of the suite's cases from this repository, after mining and accepting as many as are lacking; and the
/// ids of those that are new.
fn mined_cases(
    context: &Context,
    history: &History,
    limit: usize,
    assist: Option<String>,
) -> Result<(Vec<String>, Vec<String>)> {
    let is_ours = |listed: &&CatalogEntry| listed.spec.commit().is_some_and(|commit| history.resolve(commit).is_ok());
    let mut ids: Vec<String> = Catalog::read(&context.suite)
        .all()
        .filter(|listed| listed.state != State::Rejected)
        .filter(is_ours)
        .map(|listed| listed.spec.id.clone())
        .collect();
    if limit > 0 && ids.len() >= limit {
        return Ok((ids, Vec::new()));
    }
    let flags = mine::Flags::up_to(limit.saturating_sub(ids.len()), assist);
    let (name, tools) = context.tools.including(history, &context.suite, &context.settings);
    let mined = mine::draft_fixes(context, history, &name, &tools, &flags)?;
    mine::explain(&mined, &flags);
    let catalog = Catalog::read(&context.suite);
    let drafts: Vec<&CatalogEntry> = mined.found.iter().filter_map(|found| catalog.get(found.id.as_ref()?)).collect();
    catalog.move_to(&drafts, State::Accepted)?;
    note(format!(
        "Mined {} into {}/.",
        counted(drafts.len(), "case"),
        State::Accepted.folder(&context.suite).display()
    ));
    let new: Vec<String> = drafts.iter().map(|listed| listed.spec.id.clone()).collect();
    ids.extend(new.clone());
    Ok((ids, new))
}

fn get_consent(answerers: &[Answerer], cases: &[Case]) -> Result<()> {
    let hosts = answerers.iter().filter_map(Answerer::model).filter_map(Model::public_host).collect();
    let has_agent = answerers.iter().any(|who| who.agent().is_some());
    consent::get(
        hosts,
        cases.iter().flat_map(|case| case.shown_paths()),
        has_agent.then_some("An agent may send any file of the repository."),
    )
}

fn say_what_next(context: &Context, repo: Option<PathBuf>, limit: Option<usize>, answerers: &[Answerer], case: &Case) {
    let bare = crate::cli::context::invoked_as();
    let starts = if context.suite.root() == Path::new(TRY_FOLDER) { &bare } else { &context.program };
    let cases = repo.iter().map(|repo| format!(" {}", quoted(&repo.to_string_lossy())));
    let again =
        format!("{starts} try{}", cases.chain(limit.map(|limit| format!(" --limit {limit}"))).collect::<String>());
    let (program, id) = (&context.program, quoted(&case.id));
    let label = answerers.iter().find(|who| !who.is_control()).map(|who| &who.label);
    let mut steps = match label {
        Some(label) => vec![
            ("See an answer beside the real fix", format!("{program} show {label} {id}")),
            (
                "Ask another model, then compare",
                format!("{again} -m OTHER --endpoint ollama\n    {program} diff {label} OTHER"),
            ),
        ],
        None => vec![
            ("No model is set, so only the controls ran. Ask one", format!("{again} -m MODEL --endpoint ollama")),
            ("See how an answer is judged", format!("{program} show control_fix {id}")),
        ],
    };
    let has_doubts = |who: &&Answerer| {
        let results = Results::of_label(&context.suite, &who.label).ok().flatten();
        !who.is_control() && results.is_some_and(|results| results.rows.iter().any(|row| row.doubtful))
    };
    let in_doubt: Vec<&str> = answerers.iter().filter(has_doubts).map(|who| who.label.as_str()).collect();
    if !in_doubt.is_empty() {
        steps.insert(1, ("Settle the doubtful verdicts", format!("{program} review {}", in_doubt.join(" "))));
    }
    steps.push(match repo {
        Some(repo) => (
            "Start a suite to keep, and curate its cases",
            format!("{bare} -C my-suite mine {}", quoted(&repo.to_string_lossy())),
        ),
        None => ("Try your own bugs", format!("{bare} try PATH/TO/REPO")),
    });
    note(format!("\nThe cases and results are in {}/. Next:", context.suite.root().display()));
    steps.iter().for_each(|(purpose, command)| note(format!("  {purpose}:\n    {command}")));
}
