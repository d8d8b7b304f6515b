//! The command line: parses the arguments, calls the stage that does the work, and prints the result.
//!
//! Each command has a file in `commands/`, and shared flags are in `flags`. This is the only part of the program that
//! prints. The stages report progress and warnings through callbacks, so they need not know about terminals or
//! `--json`. Any error that reaches [`main`] is printed and gives exit status 2; [`Exit`] lists the others.

mod assisting;
mod commands;
mod consent;
mod context;
mod flags;
mod interrupt;
mod output;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::commands::{
    accept_reject, add_tests, check, diff, doctor, export, grade, init, list, mine, models, new, overrule, recall,
    report, review, reword, run, setup, show, try_out,
};
use self::context::Context;
use self::output::terminal;
use crate::agent::bridge;
use crate::sandbox::guards;
use crate::suite::settings::Settings;
use crate::suite::{Suite, TRY_FOLDER};

/// Find out which model can fix your bugs, by replaying the fixes in your git history.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = "Example:\n  bugreplay try ~/my-project")]
struct Arguments {
    /// The suite's folder [default: the nearest folder upward that has a bugreplay.toml, or the current one]
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 900)]
    folder: Option<PathBuf>,
    /// Print JSON, one object per line
    #[arg(long, global = true, display_order = 901)]
    json: bool,
    /// Run models' code and cases' commands without a sandbox, with your full permissions
    #[arg(long, global = true, display_order = 902)]
    unsandboxed: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Try it out: make cases, ask a model and write a report, all in bugreplay-try/
    #[command(after_help = "Example:\n  bugreplay try ~/my-project -m qwen2.5-coder:7b --endpoint ollama")]
    Try(try_out::Flags),
    /// Write a commented bugreplay.toml
    #[command(after_help = "Example:\n  bugreplay -C my-suite init")]
    Init,
    /// Draft cases from the fixes in a git history
    #[command(after_help = "Example:\n  bugreplay mine ~/my-project --limit 10")]
    Mine(mine::Flags),
    /// Write a blank draft case, or draft one from a fix that you have not committed yet
    #[command(after_help = "Example:\n  bugreplay new lost-header --from-diff ~/my-project")]
    New(new::Flags),
    /// Have a model write each draft's question as a bug report
    #[command(after_help = "Example:\n  bugreplay reword -m coder")]
    Reword(reword::Flags),
    /// Add tests to cases: those that came with their fixes, or ones that a model writes
    #[command(after_help = "Example:\n  bugreplay add-tests -m coder")]
    AddTests(add_tests::Flags),
    /// Write cases that test whether a model can quote a function from a long file
    #[command(after_help = "Example:\n  bugreplay recall ~/my-project/src -k 8")]
    Recall(recall::Flags),
    /// Review drafts or doubtful verdicts interactively
    #[command(after_help = "Example:\n  bugreplay review")]
    Review(review::Flags),
    /// Accept drafts as cases, so that runs include them
    #[command(after_help = "Example:\n  bugreplay accept --all")]
    Accept(accept_reject::AcceptFlags),
    /// Reject drafts or cases; their commits are not mined again
    #[command(after_help = "Example:\n  bugreplay reject CASE")]
    Reject(accept_reject::Which),
    /// List the cases
    #[command(after_help = "Example:\n  bugreplay list --drafts")]
    List(flags::Cases),
    /// Check that the real fix passes each case, and that trivial answers fail it
    #[command(after_help = "Example:\n  bugreplay check --only CASE")]
    Check(check::Flags),
    /// List the models that an endpoint offers, with context sizes and prices
    #[command(after_help = "Example:\n  bugreplay models --endpoint openrouter --free")]
    Models(models::Flags),
    /// Ask models the cases that they have not answered yet, and grade the answers
    #[command(after_help = "Example:\n  bugreplay run -m qwen2.5-coder:7b --endpoint ollama --repeat 3")]
    Run(run::Flags),
    /// Grade the stored answers again, or grade answers from a file
    #[command(after_help = "Example:\n  bugreplay grade --answers answers.jsonl --label pasted")]
    Grade(grade::Flags),
    /// Show the scores of all runs, the verdicts of one run, or one answer beside the real fix
    #[command(after_help = "Example:\n  bugreplay show coder CASE")]
    Show(show::Flags),
    /// Record your own verdict on an answer
    #[command(after_help = "Example:\n  bugreplay overrule coder CASE pass --note \"Another right fix\"")]
    Overrule(overrule::Flags),
    /// Compare two runs, and say whether the difference is more than chance
    #[command(after_help = "Example:\n  bugreplay diff coder~1 coder")]
    Diff(diff::Flags),
    /// Write one HTML page with the scores and every answer
    #[command(after_help = "Example:\n  bugreplay report --no-code -o shared.html")]
    Report(report::Flags),
    /// Write results as CSV, as JUnit XML, or as a flat JSON array
    #[command(after_help = "Example:\n  bugreplay export coder --format csv -o coder.csv")]
    Export(export::Flags),
    /// Check the compiler, the sandbox, the suite and an endpoint, and say how to fix any problem
    #[command(after_help = "Example:\n  bugreplay doctor -m qwen2.5-coder:7b --endpoint ollama")]
    Doctor(doctor::Flags),
    /// Print or install the JSON Schemas of cases, settings and results
    #[command(after_help = "Example:\n  bugreplay schema --install")]
    Schema(setup::SchemaFlags),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  bugreplay completions bash > bugreplay.bash")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  bugreplay man > bugreplay.1")]
    Man,
    #[command(name = bridge::COMMAND, hide = true)]
    Bridge {
        #[arg(long, default_value_t = 0)]
        port: u16,
        #[arg(required = true)]
        agent: Vec<OsString>,
    },
    #[command(name = guards::COMMAND, hide = true)]
    TryGuards { file: PathBuf, port: u16 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Done = 0,
    GateFailed = 1,
    BadInput = 2,
    Unanswered = 3,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    interrupt::install();
    let arguments = Arguments::parse();
    if let Command::TryGuards { file, port } = &arguments.command {
        guards::try_guards(file, *port);
        return ExitCode::SUCCESS;
    }
    if let Command::Bridge { agent, port } = &arguments.command {
        // As a shell does for a program that cannot be started.
        return ExitCode::from(
            bridge::run(agent, *port).inspect_err(|fault| terminal::error(fault)).unwrap_or(127) as u8
        );
    }
    let exit = dispatch(arguments).unwrap_or_else(|fault| {
        terminal::error(format!("{fault:#}"));
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

fn dispatch(arguments: Arguments) -> Result<Exit> {
    let Arguments { folder, json, unsandboxed, command } = arguments;
    let usual_folder = match command {
        Command::Try(_) => Some(TRY_FOLDER.into()),
        // Here, even inside another suite.
        Command::Init => Some(PathBuf::new()),
        _ => None,
    };
    let folder = folder.or(usual_folder);
    let suite = Suite::locate(folder.as_deref())?;
    let (settings, settings_fault) = match (context::settings_of(&suite), &command) {
        (Ok(settings), _) => (settings, None),
        (Err(fault), Command::Doctor(_) | Command::Schema(_) | Command::Completions { .. } | Command::Man) => {
            (Settings::default(), Some(fault))
        }
        (Err(fault), _) => return Err(fault),
    };
    let context = Context::new(suite, settings, context::program_for(folder.as_deref()), json, unsandboxed);
    match command {
        Command::Try(flags) => try_out::run(&context, flags),
        Command::Init => init::run(&context),
        Command::Mine(flags) => mine::run(&context, flags),
        Command::New(flags) => new::run(&context, flags),
        Command::Reword(flags) => reword::run(&context, flags),
        Command::AddTests(flags) => add_tests::run(&context, flags),
        Command::Recall(flags) => recall::run(&context, flags),
        Command::Review(flags) => review::run(&context, flags),
        Command::Accept(flags) => accept_reject::accept(&context, flags),
        Command::Reject(which) => accept_reject::reject(&context, which),
        Command::List(cases) => list::run(&context, cases),
        Command::Check(flags) => check::run(&context, flags),
        Command::Models(flags) => models::run(&context, flags),
        Command::Run(flags) => run::run(&context, flags),
        Command::Grade(flags) => grade::run(&context, flags),
        Command::Show(flags) => show::run(&context, flags),
        Command::Overrule(flags) => overrule::run(&context, flags),
        Command::Report(flags) => report::run(&context, flags),
        Command::Export(flags) => export::run(&context, flags),
        Command::Doctor(flags) => doctor::run(&context, flags, settings_fault),
        Command::Schema(flags) => setup::schema(&context, flags),
        Command::Completions { shell } => setup::completions(Arguments::command(), shell),
        Command::Man => setup::man(Arguments::command()),
        Command::Bridge { .. } | Command::TryGuards { .. } => unreachable!("it needs no suite, and has run by now"),
        Command::Diff(flags) => diff::run(&context, flags),
    }
}
