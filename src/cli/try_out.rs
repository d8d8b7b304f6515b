//! `bugreplay try`: the whole loop in one command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use super::context::settings_of;
use super::terminal::{counted, is_interactive, note, quoted};
use super::{Context, Exit, mine, report, run};
use crate::endpoint::Model;
use crate::history::History;
use crate::run::Scope;
use crate::run::choice::Choice;
use crate::run::contestant::Contestant;
use crate::run::control::Control;
use crate::suite::case::Case;
use crate::suite::catalog::{Catalog, Listed, Selection, State};
use crate::suite::{Suite, create_new, starter};

pub const FOLDER: &str = "bugreplay-try";
const DEFAULT_LIMIT: usize = 10;

#[derive(Args)]
pub struct Flags {
    /// A git repository to mine [default: use the starter cases]
    repo: Option<PathBuf>,
    /// How many cases; 0 for all [default: 10 from a repository, else every starter case]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Send mined code to a public host without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    run: run::Flags,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let history = flags.repo.as_deref().map(History::open).transpose()?;
    let contestants = contestants(context, flags.run.models.into())?;
    keep_out_of_git(&context.suite)?;
    let ids = match &history {
        Some(history) => mined_cases(context, history, flags.limit.unwrap_or(DEFAULT_LIMIT))?,
        None => {
            let catalog = Catalog::read(&context.suite);
            starter::install(&context.suite, |id| catalog.is_taken(id))?
        }
    };
    let selection = Selection { drafts: true, ..flags.run.cases.into() };
    // Mining has only now put the repository into the settings.
    let context = &context.reloaded()?;
    let (catalog, mut cases) = context.select(&selection)?;
    cases.retain(|case| ids.contains(&case.id) || !selection.files.is_empty());
    cases.truncate(flags.limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX));
    if cases.is_empty() {
        bail!("there is no case to run. `{} mine REPO --commit REV` drafts a fix that you know of.", context.program);
    }
    context.warn_of_missing_tools(&cases);
    if history.is_some() && !flags.yes && !flags.run.pace.dry_run {
        get_consent(&contestants, &cases)?;
    }
    let exit =
        run::execute(context, &catalog, Scope { cases: &cases, is_narrowed: true }, &contestants, &flags.run.pace)?;
    if matches!(exit, Exit::Done | Exit::Unanswered) && !flags.run.pace.dry_run {
        report::write(context, report::Flags::default())?;
    }
    if exit == Exit::Done && !flags.run.pace.dry_run {
        say_what_next(context, flags.repo, flags.limit, &contestants, &cases[0]);
    }
    Ok(exit)
}

/// The controls, then the models. The settings of a suite around the current folder hold here too.
fn contestants(context: &Context, choice: Choice) -> Result<Vec<Contestant>> {
    let mut settings = context.settings.clone();
    let surrounding = Suite::locate(None)?;
    let around = settings_of(&surrounding)?;
    settings.local_only |= around.local_only;
    for (name, entry) in around.models {
        settings.models.entry(name).or_insert(entry);
    }
    let models = if choice.is_made() { choice.contestants(&settings, &surrounding)? } else { Vec::new() };
    let mut all: Vec<Contestant> = Control::ALL.map(Contestant::control).into();
    all.retain(|control| models.iter().all(|model| model.label != control.label));
    all.extend(models);
    Ok(all)
}

/// A folder that already holds something of the user's is theirs to decide on.
fn keep_out_of_git(suite: &Suite) -> Result<()> {
    let file = suite.path(".gitignore");
    let is_new = std::fs::read_dir(suite.root()).map_or(true, |mut entries| entries.next().is_none());
    if !file.exists() && (is_new || suite.root().ends_with(FOLDER)) {
        create_new(&file, "*\n")?;
    }
    Ok(())
}

/// The ids of the suite's cases from this repository, after mining and accepting as many as are lacking.
fn mined_cases(context: &Context, history: &History, limit: usize) -> Result<Vec<String>> {
    let is_ours = |listed: &&Listed| listed.spec.commit().is_some_and(|commit| history.resolve(commit).is_ok());
    let mut ids: Vec<String> = Catalog::read(&context.suite)
        .all()
        .filter(|listed| listed.state != State::Rejected)
        .filter(is_ours)
        .map(|listed| listed.spec.id.clone())
        .collect();
    if limit > 0 && ids.len() >= limit {
        return Ok(ids);
    }
    let flags = mine::Flags::up_to(limit.saturating_sub(ids.len()));
    let harvest = mine::harvest(context, history, &flags)?;
    mine::explain(&harvest, &flags);
    let catalog = Catalog::read(&context.suite);
    let drafts: Vec<&Listed> = harvest.found.iter().filter_map(|found| catalog.get(found.id.as_ref()?)).collect();
    catalog.move_to(&drafts, State::Accepted)?;
    note(format!(
        "Mined {} into {}/.",
        counted(drafts.len(), "case"),
        State::Accepted.folder(&context.suite).display()
    ));
    ids.extend(drafts.iter().map(|listed| listed.spec.id.clone()));
    Ok(ids)
}

fn get_consent(contestants: &[Contestant], cases: &[Case]) -> Result<()> {
    let hosts: BTreeSet<String> =
        contestants.iter().filter_map(Contestant::model).filter_map(Model::public_host).collect();
    if hosts.is_empty() {
        return Ok(());
    }
    let paths = cases.iter().flat_map(|case| case.shown_paths());
    let files: String = paths.collect::<BTreeSet<_>>().iter().map(|path| format!("\n  {path}")).collect();
    note(format!(
        "Parts of these files, and of commit messages, would go to {}:{files}",
        Vec::from_iter(hosts).join(" and ")
    ));
    if contestants.iter().any(|who| who.agent().is_some()) {
        note("An agent may send any file of the repository.");
    }
    if !is_interactive() {
        bail!("nothing was sent, since there is no terminal to ask on. Add --yes to agree.");
    }
    eprint!("Send them? [y/N] ");
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply)?;
    if !matches!(reply.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("nothing was sent. A local server keeps the code on this machine: --endpoint ollama.");
    }
    Ok(())
}

fn say_what_next(
    context: &Context,
    repo: Option<PathBuf>,
    limit: Option<usize>,
    contestants: &[Contestant],
    case: &Case,
) {
    let bare = super::context::invoked_as();
    let starts = if context.suite.root() == Path::new(FOLDER) { &bare } else { &context.program };
    let cases = repo.iter().map(|repo| format!(" {}", quoted(&repo.to_string_lossy())));
    let again =
        format!("{starts} try{}", cases.chain(limit.map(|limit| format!(" --limit {limit}"))).collect::<String>());
    let (program, id) = (&context.program, quoted(&case.id));
    let label = contestants.iter().find(|who| !who.is_control()).map(|who| &who.label);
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
