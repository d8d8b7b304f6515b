//! `bugreplay mine`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail};
use clap::Args;
use jiff::{Span, Timestamp, civil, tz::TimeZone};

use crate::assist::{Options, Task, unfinished_drafts};
use crate::cli::assisting::{self, Commands};
use crate::cli::output::terminal::{
    cell, counted, is_interactive, note, progress_bar, say_json, shortened, table, warn,
};
use crate::cli::output::unfinished;
use crate::cli::{Context, Exit, flags, interrupt};
use crate::endpoint::Model;
use crate::grade::Tools;
use crate::history::History;
use crate::mine::draft::question;
use crate::mine::job::{MiningJob, MiningOptions};
use crate::mine::{MiningResult, Progress};
use crate::run::model_choice::ModelChoice;
use crate::suite::cases::case_writer;
use crate::suite::cases::catalog::{Catalog, State};
use crate::suite::cases::spec::Spec;

#[derive(Args, Default)]
pub struct Flags {
    /// The repository, a folder in it, or its name in the settings [default: the setting `repo`, else the current folder]
    repo: Option<PathBuf>,
    /// How many drafts to write; 0 for all
    #[arg(long, value_name = "N", default_value_t = 30)]
    pub limit: usize,
    /// Only commits since this date: 2025-06-01, or "6 months ago"
    #[arg(long, value_name = "DATE", value_parser = parse_since)]
    since: Option<i64>,
    /// Only commits since this suite was last mined
    #[arg(long, conflicts_with = "commits")]
    new: bool,
    /// Only fixes that are likely to need real reasoning
    #[arg(long, conflicts_with = "commits")]
    hard: bool,
    /// Only commits whose author's name or address holds this text
    #[arg(long, value_name = "TEXT")]
    author: Option<String>,
    /// Only fixes in this file or folder of the repository (repeatable)
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Draft this commit, even if it does not look like a bug fix (repeatable)
    #[arg(long = "commit", value_name = "REV")]
    commits: Vec<String>,
    /// List the likeliest fixes, and write nothing
    #[arg(long, conflicts_with = "test_command")]
    list: bool,
    /// Draft only fixes that came with a usable test
    #[arg(long, conflicts_with = "list")]
    tested: bool,
    /// Have this model reword each question, and write a test where there is none or only a weak one. The model
    /// is sent the real fixes
    #[arg(long, value_name = "MODEL", conflicts_with = "list")]
    assist: Option<String>,
    /// The endpoint of the --assist model: a base URL or a preset [default: from its settings, or EVAL_ENDPOINT]
    #[arg(long, value_name = "URL|PRESET", requires = "assist")]
    endpoint: Option<String>,
    /// Requests to the --assist model at a time [default: 1 on a local server, else 4]
    #[arg(short, long, value_name = "N", requires = "assist")]
    jobs: Option<NonZeroUsize>,
    /// Stop before the --assist model's replies on these drafts cost more than this
    #[arg(long, value_name = "DOLLARS", requires = "assist")]
    max_cost: Option<f64>,
    /// When the --assist model's daily quota is used up, wait until it resets and then continue
    #[arg(long, requires = "assist")]
    wait: bool,
    /// Send fixes to a public host without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    tests: flags::Tests,
}

impl Flags {
    pub fn up_to(limit: usize, assist: Option<String>) -> Self {
        Self { limit, assist, ..Self::default() }
    }

    fn runs_tests(&self) -> bool {
        self.tested || self.tests.test_command.is_some()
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
    let history = context.settings.open_repository(&context.suite, flags.repo.as_deref())?;
    let (name, tools) = context.tools.including(&history, &context.suite, &context.settings);
    let mut options = assisting::options(flags.tests.testing()?, writer(context, &flags)?);
    options.jobs = flags.jobs.map_or(options.jobs, NonZeroUsize::get);
    let earlier =
        options.model.as_ref().map(|model| unfinished_drafts(&context.suite, model)).transpose()?.unwrap_or_default();
    let goes_on = !earlier.is_empty() && flags.commits.is_empty();
    let mut mined =
        if goes_on { MiningResult::default() } else { draft_fixes(context, &history, &name, &tools, &flags)? };
    let mut ids: Vec<String> = mined.found.iter().filter_map(|found| found.id.clone()).collect();
    let mut exit = Exit::Done;
    if goes_on {
        note(format!(
            "Going on with the {} that the writer has not finished, and mining no more.",
            counted(earlier.len(), "draft")
        ));
    }
    if flags.assist.is_some() {
        let new = ids.clone();
        ids.extend(earlier);
        exit = assist(context, &tools, &options, &ids, &new, flags.yes)?;
        let catalog = Catalog::read(&context.suite);
        for found in &mut mined.found {
            found.needs_question =
                found.id.as_ref().and_then(|id| catalog.get(id)).map(|it| question::is_needed(&it.spec));
        }
    }
    if context.json {
        mined.found.iter().for_each(say_json);
    } else if flags.list && !mined.found.is_empty() {
        let rows = mined.found.iter().map(|found| {
            let score = format!("{:.2} {}", found.score, if found.is_fix { "fix" } else { "other" });
            vec![
                cell(&found.commit[..7]),
                cell(score),
                cell(shortened(&found.subject, 72)),
                cell(found.reasons.join("; ")),
            ]
        });
        table(["commit", "score", "subject", "reasons"], rows);
    } else if mined.found.iter().any(|found| found.id.is_some()) {
        let rows = mined.found.iter().filter_map(|found| {
            Some(vec![
                cell(found.id.as_ref()?),
                cell(format!("{:.2}", found.score)),
                cell(shortened(&found.subject, 72)),
                cell(if found.needs_question == Some(true) { "needs a question" } else { "" }),
            ])
        });
        table(["draft", "score", "subject", ""], rows);
    }
    if !goes_on {
        explain(&mined, &flags);
    }
    if !ids.is_empty() {
        let catalog = Catalog::read(&context.suite);
        let specs: Vec<&Spec> = ids.iter().filter_map(|id| Some(&catalog.get(id)?.spec)).collect();
        assisting::tell_of_questions(context, &specs);
        if flags.runs_tests() || flags.assist.is_some() {
            assisting::count_evidence(context, &specs, "draft", flags.assist.is_some());
        } else {
            note(format!(
                "The drafts have no tests yet. `{} add-tests` finds the project's own, and with -m MODEL writes the rest.",
                context.program
            ));
        }
        let folder = State::Draft.folder(&context.suite);
        note(format!(
            "Wrote {} to {}/. Next: `{} review`, or `accept --all`.",
            counted(ids.len(), "draft"),
            folder.display(),
            context.program
        ));
    }
    Ok(exit)
}

fn writer(context: &Context, flags: &Flags) -> Result<Option<Model>> {
    let Some(name) = &flags.assist else { return Ok(None) };
    let mut choice = ModelChoice::of_endpoint(flags.endpoint.clone());
    (choice.flags.max_cost, choice.waits_for_quota) = (flags.max_cost, flags.wait);
    let model = assisting::writer(&choice, name, &context.settings)?;
    // A script still gets its drafts, as it does when the model cannot be reached.
    let refused = model.public_host().filter(|_| !flags.yes && !is_interactive());
    refused.iter().for_each(|host| {
        warn(format!("nothing goes to {host}, since there is no terminal to ask on. Add --yes to agree."))
    });
    Ok(refused.is_none().then_some(model))
}

/// Gives these drafts tests, and those that are `new` a question.
fn assist(
    context: &Context,
    tools: &Tools,
    options: &Options,
    ids: &[String],
    new: &[String],
    has_consent: bool,
) -> Result<Exit> {
    if ids.is_empty() {
        return Ok(Exit::Done);
    }
    tools.sandbox.trouble().into_iter().for_each(|trouble| warn(format!("no test is asked for, since {trouble}.")));
    let outcome = assisting::run(context, tools, options, ids, Task::Both(new), has_consent)?;
    let exit = assisting::conclude(options, &outcome, &unfinished::same_command(false));
    // The drafts are there, whether or not the writer finished.
    Ok(if exit == Exit::BadInput { exit } else { Exit::Done })
}

/// Writes the drafts as it finds them.
pub fn draft_fixes(
    context: &Context,
    history: &History,
    name: &str,
    tools: &Tools,
    flags: &Flags,
) -> Result<MiningResult> {
    let testing = flags.tests.testing()?;
    if let Some(trouble) = flags.runs_tests().then(|| tools.sandbox.trouble()).flatten() {
        bail!("{}: {trouble}.", if flags.tested { "--tested" } else { "--test-command" });
    }
    let (commands, tried) = (Commands::new(context, &testing), AtomicUsize::new(0));
    let bar = progress_bar("mining", flags.limit);
    let on_progress = |progress: Progress| match progress {
        Progress::Read { commits, of } if flags.list || flags.limit == 0 => bar.update(|state| {
            state.set_len(of as u64);
            state.set_pos(commits as u64);
        }),
        Progress::Read { commits, of } => bar.set_message(format!("read {commits} of {of} commits")),
        Progress::Drafted { count } if flags.limit == 0 => bar.set_message(counted(count, "draft")),
        Progress::Drafted { count } => bar.set_position(count as u64),
        Progress::Tested { id, found } => bar.suspend(|| {
            tried.fetch_add(1, Relaxed);
            match found {
                Ok(found) => commands.tell(id, found),
                Err(cause) => note(format!("{id}: the fix's own test is not used. {cause}.")),
            }
        }),
    };
    let options = MiningOptions {
        limit: if flags.limit == 0 { usize::MAX } else { flags.limit },
        commits: &flags.commits,
        since: flags.since,
        author: flags.author.clone(),
        paths: &flags.paths,
        only_new: flags.new,
        only_hard: flags.hard,
        only_tested: flags.tested,
        only_lists: flags.list,
        has_writer: flags.assist.is_some(),
        // With a writer, the question is reworded first.
        testing: Some(&testing).filter(|_| flags.tested || flags.runs_tests() && flags.assist.is_none()),
    };
    let job = MiningJob { suite: &context.suite, settings: &context.settings, history, name, tools, options };
    let (mut has_written, mut has_test) = (false, false);
    let mined = job.run(&on_progress, |case| {
        has_test |= case.test.is_some();
        if !std::mem::replace(&mut has_written, true) {
            bar.suspend(|| context.warn_of_missing_tools(std::slice::from_ref(case)));
        }
        interrupt::held_back(|| case_writer::write(&context.suite, case, State::Draft).map(drop))
    });
    if job.options.testing.is_some() && !has_test && (has_written || flags.tested) {
        let program = &context.program;
        bar.suspend(|| match tried.load(Relaxed) {
            0 if flags.tested => {
                note(format!("No fix came with a test. `{program} mine --assist MODEL` has a model write them."))
            }
            0 => note(
                "No drafted fix came with a test, so the command never ran. `mine --tested` looks for those that did.",
            ),
            _ if flags.tested => note("Install what the project's tests need in its checkout, or give --test-command."),
            _ => note(format!("`{program} add-tests --test-command CMD` tries another command on these drafts.")),
        });
    }
    if mined.as_ref().is_ok_and(|mined| job.options.is_cut_short(mined)) {
        bar.suspend(|| note("There may be more new fixes. The same command drafts the next ones."));
    }
    mined
}

/// Says where the commits went, when fewer came of them than were asked for.
pub fn explain(mined: &MiningResult, flags: &Flags) {
    mined.warnings.iter().for_each(warn);
    if !flags.commits.is_empty() {
        return;
    }
    if mined.commits_read == 0 {
        return note(match flags.new {
            true => "There are no commits since the last mining. Without --new, older fixes are drafted too.",
            false => "The repository's branch has no commits yet.",
        });
    }
    let is_short = flags.limit == 0 || mined.found.len() < flags.limit;
    let mut left_out: Vec<_> =
        mined.left_out.iter().filter(|(reason, _)| is_short || reason.is_always_told()).collect();
    left_out.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    if !left_out.is_empty() {
        note(format!("Found {} to use among {}. Left out:", mined.found.len(), counted(mined.commits_read, "commit")));
        left_out.iter().for_each(|(reason, count)| note(format!("{count:>7}  {reason}")));
    }
    if mined.found.is_empty() {
        note("`mine --commit REV` drafts a fix that you know of, whatever its score.");
    }
}
