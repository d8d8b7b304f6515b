//! `bugreplay report`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::flags::Viewed;
use crate::cli::output::terminal::{note, say_json};
use crate::cli::{Context, Exit};
use crate::report::{Report, ReportedRun};
use crate::run::View;
use crate::suite::results::label::RunName;

#[derive(Args, Default)]
pub struct Flags {
    /// The labels to show, or LABEL~N for an earlier run [default: all]
    #[arg(value_name = "LABEL")]
    labels: Vec<String>,
    /// Where to write it [default: results/report.html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave out code, questions, answers and paths, so that it can be shared
    #[arg(long)]
    no_code: bool,
    #[command(flatten)]
    viewed: Viewed,
}

pub struct Written {
    pub file: PathBuf,
    /// What the page says of its best models.
    pub headline: Option<String>,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let Written { file, .. } = write(context, flags)?;
    if context.json {
        say_json(&serde_json::json!({ "report": file }));
    }
    Ok(Exit::Done)
}

pub fn write(context: &Context, flags: Flags) -> Result<Written> {
    let file = flags.output.unwrap_or_else(|| context.suite.path("results/report.html"));
    context.suite.refuse_to_replace_data(&file)?;
    let (settings, catalog) = (&context.settings, context.catalog_with(&flags.viewed.extra)?);
    let store = context.viewing(&catalog, &flags.viewed.tags)?;
    let chosen: Vec<RunName> = flags.labels.iter().map(|name| RunName::parse(name)).collect();
    let mut views = if chosen.is_empty() { store.all_views() } else { Vec::new() };
    if !chosen.is_empty() {
        store.prepare_to_view(&chosen.iter().map(|name| name.label.clone()).collect::<Vec<_>>(), |_| true);
    }
    for name in &chosen {
        if views.iter().all(|(known, _)| known.label != name.label) {
            views.extend(store.views(&name.label)?);
        }
        if views.iter().all(|(known, _)| known != name) {
            store.view(name)?;
        }
    }
    if views.is_empty() {
        bail!("there are no results to report. `{} run -m MODEL` makes some.", context.program);
    }
    let reported = |(name, View { results, run }): (RunName, View)| ReportedRun {
        is_shown: if chosen.is_empty() { name.back == 0 } else { chosen.contains(&name) },
        cutoff: settings.cutoff(&name.label, &results.model).map(str::to_owned),
        name,
        results,
        run,
    };
    let runs: Vec<ReportedRun> = views.into_iter().map(reported).collect();
    let report = Report::new(&catalog, &runs, !flags.no_code, &context.program);
    crate::suite::replace(&file, &report.page(&context.tools)?)?;
    note(format!("Wrote {}. It opens in any browser, offline.", file.display()));
    Ok(Written { file, headline: report.headline() })
}
