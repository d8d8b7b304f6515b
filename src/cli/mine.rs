//! `bugreplay mine`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use jiff::{Span, Timestamp, civil, tz::TimeZone};

use super::assistant::Assistant;
use super::terminal::{cell, counted, note, progress_bar, say_json, shortened, table, warn};
use super::{Context, Exit};
use crate::history::{History, without_dots};
use crate::mine::testing::Recipe;
use crate::mine::{Draft, Filters, Harvest, Miner, Progress};
use crate::run::choice::Choice;
use crate::suite::case_writer;
use crate::suite::catalog::{Catalog, State};
use crate::suite::settings::remember_repo;
use crate::suite::spec::stays_inside;

#[derive(Args, Default)]
pub struct Flags {
    /// The repository, or a folder in it [default: the setting `repo`, else the current folder]
    repo: Option<PathBuf>,
    /// How many drafts to write; 0 for all
    #[arg(long, value_name = "N", default_value_t = 30)]
    pub limit: usize,
    /// Only commits since then: 2025-06-01, or "6 months ago"
    #[arg(long, value_name = "DATE", value_parser = parse_since)]
    since: Option<i64>,
    /// Only commits whose author's name or address holds this text
    #[arg(long, value_name = "TEXT")]
    author: Option<String>,
    /// Only fixes in this file or folder of the repository (repeatable)
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Draft this commit, whatever its score (repeatable)
    #[arg(long = "commit", value_name = "REV")]
    commits: Vec<String>,
    /// Only rank the commits, and write nothing
    #[arg(long)]
    list: bool,
    /// Judge by the tests that came with a fix. {tests} stands for the test files that it touched
    #[arg(long, value_name = "CMD", conflicts_with = "list")]
    test_command: Option<String>,
    /// The JUnit report that the command writes, or a folder of them [default: an .xml file that it names]
    #[arg(long, value_name = "PATH", requires = "test_command")]
    test_junit: Option<String>,
    /// Give up on a fix whose tests take longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    test_timeout: u64,
    /// Have this model reword each symptom, and write a test where there is none; it is sent the fix
    #[arg(long, value_name = "MODEL", conflicts_with = "list")]
    assist: Option<String>,
    /// Where that model is: a base URL or a preset [default: its entry's, else EVAL_ENDPOINT]
    #[arg(long, value_name = "URL|PRESET", requires = "assist")]
    endpoint: Option<String>,
}

impl Flags {
    pub fn up_to(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }
}

fn parse_since(text: &str) -> Result<i64, String> {
    let date = [text.to_owned(), format!("{text}-01"), format!("{text}-01-01")]
        .iter()
        .find_map(|text| text.parse::<civil::Date>().ok());
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let ago = || now.checked_sub(text.replace('.', " ").parse::<Span>().ok()?.abs()).ok();
    let time = date.and_then(|date| date.to_zoned_datetime(TimeZone::UTC).ok()).or_else(ago);
    let seconds = text.parse::<Timestamp>().ok().or(time.map(|time| time.timestamp())).map(Timestamp::as_second);
    seconds.ok_or_else(|| "write a date like 2025-06-01, or a span like \"6 months ago\"".to_owned())
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let remembered = context.settings.repo.as_ref().map(|repo| context.suite.named_path(repo));
    let history = match (&flags.repo, remembered) {
        (Some(repo), _) => History::open(repo)?,
        (None, Some(repo)) => History::open(&repo).map_err(|fault| anyhow!("the setting `repo`: {fault:#}"))?,
        (None, None) => History::open(Path::new("."))?,
    };
    let harvest = harvest(context, &history, &flags)?;
    if context.json {
        harvest.found.iter().for_each(say_json);
    } else if flags.list && !harvest.found.is_empty() {
        let rows = harvest.found.iter().map(|found| {
            let score = format!("{:.2} {}", found.score, if found.is_fix { "fix" } else { "other" });
            vec![
                cell(&found.commit[..7]),
                cell(score),
                cell(shortened(&found.subject, 72)),
                cell(found.reasons.join("; ")),
            ]
        });
        table(["commit", "score", "subject", "reasons"], rows);
    } else if harvest.found.iter().any(|found| found.id.is_some()) {
        let rows = harvest.found.iter().filter_map(|found| {
            Some(vec![
                cell(found.id.as_ref()?),
                cell(format!("{:.2}", found.score)),
                cell(shortened(&found.subject, 72)),
            ])
        });
        table(["draft", "score", "subject"], rows);
    }
    explain(&harvest, &flags);
    let drafted = harvest.found.iter().filter(|found| found.id.is_some()).count();
    if drafted > 0 {
        let folder = State::Draft.folder(&context.suite);
        note(format!(
            "Wrote {} to {}/. Next: `{} review`, or `accept --all`.",
            counted(drafted, "draft"),
            folder.display(),
            context.program
        ));
    }
    Ok(Exit::Done)
}

/// Writes the drafts as it finds them.
pub fn harvest(context: &Context, history: &History, flags: &Flags) -> Result<Harvest> {
    let catalog = Catalog::read(&context.suite);
    // A file that cannot be read might hold a commit that must not be proposed again.
    catalog.require(if flags.list { &[] } else { &State::ALL })?;
    let limit = if flags.limit == 0 { usize::MAX } else { flags.limit };
    let choice = Choice::of_endpoint(flags.endpoint.clone());
    let model = flags.assist.as_ref().map(|name| choice.model(name, &context.settings)).transpose()?;
    let assistant = model.as_ref().map(Assistant::new).transpose()?;
    let tools = context.tools_for(&history.root);
    let timeout = Duration::from_secs(flags.test_timeout);
    let recipe = flags.test_command.clone().map(|command| Recipe { command, junit: flags.test_junit.clone(), timeout });
    if recipe
        .as_ref()
        .is_some_and(|it| it.command.trim().is_empty() || it.junit.as_ref().is_some_and(|path| !stays_inside(path)))
    {
        bail!("--test-command needs a shell command, and --test-junit a path inside the repository. Correct them.");
    }
    match (recipe.is_some() || model.is_some()).then(|| tools.sandbox.trouble()).flatten() {
        Some(trouble) if recipe.is_some() => bail!("--test-command: {trouble}."),
        Some(trouble) => warn(format!("no test is asked for, since {trouble}.")),
        None => {}
    }
    let bar = progress_bar("mining", flags.limit);
    let on_progress = |progress| match progress {
        Progress::Read { commits, of } if flags.list || flags.limit == 0 => bar.update(|state| {
            state.set_len(of as u64);
            state.set_pos(commits as u64);
        }),
        Progress::Read { commits, of } => bar.set_message(format!("read {commits} of {of} commits")),
        Progress::Drafted { count } if flags.limit == 0 => bar.set_message(counted(count, "draft")),
        Progress::Drafted { count } => bar.set_position(count as u64),
    };
    let filters = Filters { since: flags.since, author: flags.author.clone(), paths: paths(history, &flags.paths) };
    let miner = Miner {
        history,
        catalog: &catalog,
        tools: &tools,
        recipe: recipe.as_ref(),
        filters,
        headers: Default::default(),
        on_progress: &on_progress,
    };
    let (mut has_written, mut tested, mut dropped) = (false, 0, 0);
    let keep = |draft: Draft| {
        if let Some(cause) = &draft.dropped_test {
            dropped += 1;
            bar.suspend(|| note(format!("{}: the fix's own test is not used. {cause}.", draft.case.id)));
        }
        let case = match &assistant {
            Some(assistant) => bar.suspend(|| assistant.improve(draft, &miner))?,
            None => draft.case,
        };
        tested += usize::from(case.test.is_some());
        if !std::mem::replace(&mut has_written, true) {
            bar.suspend(|| context.warn_of_missing_tools(std::slice::from_ref(&case)));
            remember_repo(&context.suite, &history.root.join(&history.subfolder))?;
        }
        case_writer::write(&context.suite, &case, State::Draft)
    };
    let harvest = match (flags.commits.is_empty(), flags.list) {
        (true, true) => miner.rank(limit),
        (true, false) => miner.mine(limit, keep),
        (false, only_judges) => miner.take_named(&flags.commits, (!only_judges).then_some(keep)),
    };
    if recipe.is_some() || model.is_some() {
        bar.suspend(|| note(format!("Judged by a test: {}.", counted(tested, "draft"))));
        let advice = match (tested, dropped) {
            (0, 0) => "No drafted fix came with a test, so the command never ran. A higher --limit may find one.",
            (0, _) => "To try another command, delete those drafts and their folders in snippets/, and mine again.",
            _ => "",
        };
        if recipe.is_some() && !advice.is_empty() {
            bar.suspend(|| note(advice));
        }
    }
    harvest
}

/// From the top of the repository. A path is taken from the current folder if that is in the repository.
fn paths(history: &History, given: &[PathBuf]) -> Vec<String> {
    if given.is_empty() {
        return Some(history.subfolder.clone()).filter(|folder| !folder.is_empty()).into_iter().collect();
    }
    let inside = |path: &PathBuf| {
        let from_here =
            path.canonicalize().ok().and_then(|whole| Some(whole.strip_prefix(&history.root).ok()?.to_owned()));
        let from_top =
            if path.starts_with(&history.subfolder) { path.clone() } else { Path::new(&history.subfolder).join(path) };
        from_here.unwrap_or_else(|| without_dots(&from_top)).to_string_lossy().into_owned()
    };
    given.iter().map(inside).collect()
}

/// Says where the commits went, when fewer came of them than were asked for.
pub fn explain(harvest: &Harvest, flags: &Flags) {
    harvest.warnings.iter().for_each(warn);
    if !flags.commits.is_empty() {
        return;
    }
    if harvest.commits_read == 0 {
        return note("The repository's branch has no commits yet.");
    }
    let is_short = flags.limit == 0 || harvest.found.len() < flags.limit;
    let mut left_out: Vec<_> =
        harvest.left_out.iter().filter(|(reason, _)| is_short || reason.is_always_told()).collect();
    left_out.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    if !left_out.is_empty() {
        note(format!("Found {} in {}. Left out:", harvest.found.len(), counted(harvest.commits_read, "commit")));
        left_out.iter().for_each(|(reason, count)| note(format!("{count:>7}  {reason}")));
    }
    if harvest.found.is_empty() {
        note("`mine --commit REV` drafts a fix that you know of, whatever its score.");
    }
}
