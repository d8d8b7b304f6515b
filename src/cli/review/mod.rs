//! `bugreplay review`.

mod drafts;
mod screen;
mod verdicts;

use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;

use super::{Context, Exit};

#[derive(Args)]
pub struct Flags {
    /// Go through this label's doubtful verdicts [default: go through the drafts]
    label: Option<String>,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    match flags.label {
        Some(label) => verdicts::run(context, &label, has_terminal),
        None => drafts::run(context, has_terminal),
    }
}
