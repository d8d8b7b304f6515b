//! The command line: a file per command. Nothing else prints.

mod answer_view;
mod assistant;
mod check;
mod context;
mod curate;
mod diff;
mod dry_run;
mod flags;
mod grade;
mod init;
mod interrupt;
mod list;
mod markdown;
mod mine;
mod models;
mod overrule;
mod progress;
mod recall;
mod report;
mod review;
mod run;
mod shortfall;
mod show;
mod tables;
mod terminal;
mod try_out;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::context::Context;
use crate::agent::bridge;

/// Find out which model can fix your bugs, by replaying the fixes in your git history.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = "Start with `bugreplay try`, or `bugreplay try PATH/TO/REPO`.")]
struct Arguments {
    /// The suite folder [default: the nearest one upward with a bugreplay.toml, else this one]
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 900)]
    folder: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true, display_order = 901)]
    json: bool,
    /// Run models' code and cases' commands without a sandbox, with all your rights
    #[arg(long, global = true, display_order = 902)]
    unsandboxed: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Mine, accept, run and report in one go, in bugreplay-try/
    Try(try_out::Flags),
    /// Write a commented bugreplay.toml
    Init,
    /// Draft cases from the fixes in a git history
    Mine(mine::Flags),
    /// Write cases that ask for a function's lines from deep in a long file
    Recall(recall::Flags),
    /// Go through the drafts, or a label's doubtful verdicts, with single keys
    Review(review::Flags),
    /// Make drafts into cases
    Accept(curate::AcceptFlags),
    /// Put drafts or cases aside; their commits are not proposed again
    Reject(curate::Which),
    /// List the cases
    List(flags::Cases),
    /// Prove that the real fix passes each case, and that cheap answers fail it
    Check(flags::Cases),
    /// List what an endpoint offers, with context sizes and prices
    Models(models::Flags),
    /// Ask models for what their runs lack, and grade the answers
    Run(run::Flags),
    /// Grade stored answers again, or answers from a file
    Grade(grade::Flags),
    /// Show the labels, one label's verdicts, or one answer beside the real fix
    Show(show::Flags),
    /// Record your own verdict on an answer
    Overrule(overrule::Flags),
    /// Say what changed from one run to another, and whether to believe it
    Diff(diff::Flags),
    /// Write one HTML page with the scores and every answer
    Report(report::Flags),
    #[command(name = bridge::COMMAND, hide = true)]
    Bridge {
        #[arg(required = true)]
        agent: Vec<OsString>,
    },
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
    if let Command::Bridge { agent } = &arguments.command {
        // As a shell does for a program that cannot be started.
        return ExitCode::from(bridge::run(agent).inspect_err(|fault| terminal::error(fault)).unwrap_or(127) as u8);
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
        Command::Try(_) => Some(try_out::FOLDER.into()),
        // Here, even inside another suite.
        Command::Init => Some(PathBuf::new()),
        _ => None,
    };
    let context = Context::new(folder.or(usual_folder), json, unsandboxed)?;
    match command {
        Command::Try(flags) => try_out::run(&context, flags),
        Command::Init => init::run(&context),
        Command::Mine(flags) => mine::run(&context, flags),
        Command::Recall(flags) => recall::run(&context, flags),
        Command::Review(flags) => review::run(&context, flags),
        Command::Accept(flags) => curate::accept(&context, flags),
        Command::Reject(which) => curate::reject(&context, which),
        Command::List(cases) => list::run(&context, cases),
        Command::Check(cases) => check::run(&context, cases),
        Command::Models(flags) => models::run(&context, flags),
        Command::Run(flags) => run::run(&context, flags),
        Command::Grade(flags) => grade::run(&context, flags),
        Command::Show(flags) => show::run(&context, flags),
        Command::Overrule(flags) => overrule::run(&context, flags),
        Command::Report(flags) => report::run(&context, flags),
        Command::Bridge { .. } => unreachable!("it needs no suite, and has run by now"),
        Command::Diff(flags) => diff::run(&context, flags),
    }
}
