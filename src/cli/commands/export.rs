//! `bugreplay export`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use crate::cli::flags::Viewed;
use crate::cli::output::terminal::{note, say};
use crate::cli::{Context, Exit};
use crate::report::export;
use crate::suite::results::label::RunName;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For a spreadsheet
    Csv,
    /// For a CI server
    #[value(alias = "xml")]
    Junit,
    /// A JSON array of {case, concepts, bad_claims, compiles, latency_s}
    #[value(alias = "json")]
    Flat,
}

#[derive(Args)]
pub struct Flags {
    /// The labels, or LABEL~N for an earlier run [default: all]
    #[arg(value_name = "LABEL")]
    labels: Vec<String>,
    /// The output format [default: chosen by the extension of -o, or csv]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    viewed: Viewed,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    flags.output.iter().try_for_each(|file| context.suite.refuse_to_replace_data(file))?;
    let catalog = context.catalog_with(&flags.viewed.extra)?;
    let store = context.viewing(&catalog, &flags.viewed.tags)?;
    let mut names: Vec<RunName> = flags.labels.iter().map(|name| RunName::parse(name)).collect();
    if names.is_empty() {
        names.extend(context.suite.labels().into_iter().map(|label| RunName { label, back: 0 }));
    }
    let views = names.iter().map(|name| store.view(name)).collect::<Result<Vec<_>>>()?;
    let runs: Vec<_> = names.iter().zip(&views).map(|(name, view)| (name.to_string(), &view.results)).collect();
    let implied = flags.output.as_ref().and_then(|file| Format::from_str(file.extension()?.to_str()?, true).ok());
    let text =
        match (flags.format.or(implied).unwrap_or(if context.json { Format::Flat } else { Format::Csv }), &runs[..]) {
            (_, []) => bail!("there are no results to export. `{} run -m MODEL` makes some.", context.program),
            (Format::Csv, _) => export::csv(&runs)?,
            (Format::Junit, _) => export::junit(&runs),
            (Format::Flat, [(_, results)]) => export::flat(results),
            (Format::Flat, _) => bail!("the flat format holds one model's results. Name one label."),
        };
    match flags.output {
        Some(file) => crate::suite::replace(&file, &text).map(|()| note(format!("Wrote {}.", file.display())))?,
        None => say(text.trim_end_matches('\n')),
    }
    Ok(Exit::Done)
}
