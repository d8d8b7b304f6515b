//! `bugreplay recall`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use rayon::prelude::*;
use serde_json::json;

use crate::cli::output::terminal::{cell, counted, note, say_json, table, warn};
use crate::cli::{Context, Exit};
use crate::endpoint::tokens_in;
use crate::recall::{self, Batch, RecallOptions, sources};
use crate::suite::cases::case_writer;
use crate::suite::cases::catalog::{Catalog, State};
use crate::suite::cases::spec::MOST_RECALLED_LINES;
use crate::suite::create_new;
use crate::syntax::secrets::holds_secret;

#[derive(Args)]
pub struct Flags {
    /// Source files, folders or globs
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How many functions to ask about in each file
    #[arg(short = 'k', long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// How many lines to ask for; shorter functions are skipped
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=MOST_RECALLED_LINES as i64))]
    lines: u32,
    /// The seed for choosing functions; the same seed picks the same ones
    #[arg(long, value_name = "N", default_value_t = 42)]
    seed: u64,
    /// Join the files, so that every prompt contains all of them
    #[arg(long)]
    together: bool,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let catalog = Catalog::read(&context.suite);
    let mut rows = Vec::new();
    let (mut written, mut longest) = (0, 0);
    for batch in batches(&flags)? {
        if holds_secret(&batch.text) {
            warn(format!(
                "{} holds something like a key or password, and `run` would send it. Read it first.",
                batch.path
            ));
        }
        let file = context.suite.path(&batch.path);
        if !file.exists() {
            create_new(&file, &batch.text)?;
        }
        longest = longest.max(batch.text.len());
        let depth = batch.text.lines().count();
        for (case, recall) in batch.cases.iter().filter_map(|case| Some((case, case.recall.as_ref()?))) {
            if !catalog.is_taken(&case.id) {
                case_writer::write_spec(&context.suite, case, State::Accepted)?;
                written += 1;
            }
            match context.json {
                true => say_json(
                    &json!({ "id": case.id, "file": recall.file, "symbol": recall.symbol, "line": recall.line }),
                ),
                false => {
                    rows.push(vec![cell(&case.id), cell(&recall.symbol), cell(format!("{} of {depth}", recall.line))])
                }
            }
        }
    }
    if !context.json {
        table(["case", "function", "line"], rows);
    }
    note(format!(
        "Wrote {}. The longest prompt has about {} tokens. Next: `{} run --tag recall -m MODEL`.",
        counted(written, "new case"),
        tokens_in(longest),
        context.program
    ));
    Ok(Exit::Done)
}

/// A file that is of no use is passed over, unless all are.
fn batches(flags: &Flags) -> Result<Vec<Batch>> {
    let files = sources::expand(&flags.files)?;
    let options = RecallOptions { count: flags.count as usize, lines: flags.lines as usize, seed: flags.seed };
    let top = sources::common_folder(&files);
    let read = |file: &PathBuf| sources::read(file, top);
    if flags.together {
        return Ok(vec![recall::batch(&usable(files.iter().map(read).collect())?, options)?]);
    }
    usable(files.par_iter().map(|file| recall::batch(&[read(file)?], options)).collect())
}

fn usable<T>(all: Vec<Result<T>>) -> Result<Vec<T>> {
    let faults: Vec<String> = all.iter().filter_map(|one| Some(format!("{:#}", one.as_ref().err()?))).collect();
    if faults.len() == all.len() {
        bail!("{}", faults.join("\n"));
    }
    faults.iter().for_each(warn);
    Ok(all.into_iter().flatten().collect())
}
