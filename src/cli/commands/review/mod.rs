//! `bugreplay review`: a full-screen view in which the user makes one decision at a time.
//!
//! Without labels it goes through the drafts, to accept or reject them (`drafts`). With labels it goes through their
//! doubtful verdicts, to pass or fail them (`verdicts`). Both draw on `screen`. Where there is no terminal, both print
//! the commands that make the same decisions.

mod drafts;
mod screen;
mod verdicts;

use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;

use crate::cli::{Context, Exit};

#[derive(Args)]
pub struct Flags {
    /// Review these labels' doubtful verdicts, starting with those that could change which label wins [default:
    /// review the drafts]
    #[arg(value_name = "LABEL")]
    labels: Vec<String>,
    /// Also review the verdicts that are not doubtful
    #[arg(long, requires = "labels")]
    all: bool,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    match flags.labels.is_empty() {
        true => drafts::run(context, has_terminal),
        false => verdicts::run(context, &flags.labels, flags.all, has_terminal),
    }
}
