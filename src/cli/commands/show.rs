//! `bugreplay show`.

use anyhow::Result;
use clap::Args;

use crate::cli::flags::Viewed;
use crate::cli::output::terminal::{note, say, say_json};
use crate::cli::output::{answer_view, tables};
use crate::cli::{Context, Exit};
use crate::compare::{Entrant, Placed};
use crate::grade::with_grader;
use crate::run::{ResultStore, View};
use crate::suite::TRY_FOLDER;
use crate::suite::results::Row;
use crate::suite::results::label::RunName;

#[derive(Args)]
pub struct Flags {
    /// A label, or LABEL~N for an earlier run [default: the scores of every run]
    label: Option<String>,
    /// A case, to see its answer
    id: Option<String>,
    /// Only this attempt
    #[arg(long, value_name = "N", requires = "id")]
    attempt: Option<u32>,
    /// Print an agent's transcript, or a model's reasoning
    #[arg(long, requires = "id")]
    transcript: bool,
    #[command(flatten)]
    viewed: Viewed,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let catalog = context.catalog_with(&flags.viewed.extra)?;
    let store = context.viewing(&catalog, &flags.viewed.tags)?;
    let Some(name) = flags.label.as_deref().map(RunName::parse) else { return every_run(context, &store) };
    let view = store.view(&name)?;
    let rows = match &flags.id {
        Some(id) => view.rows_of(&name, id, flags.attempt)?,
        None => view.results.rows.iter().collect(),
    };
    if context.json {
        let case = flags.id.as_ref().and_then(|id| catalog.get(id)).map(|listed| catalog.load(listed)).transpose()?;
        for row in rows {
            let mut object = row_json(&store, &name, &view, row);
            if let Some((case, answer)) =
                case.as_ref().zip(catalog.entry_of(&view.run, row).and_then(|it| it.reply.as_answer()))
            {
                object["signals"] =
                    serde_json::json!(with_grader(case, &context.tools, |grader| grader.grade(answer).signals));
            }
            say_json(&object);
        }
    } else if flags.transcript {
        for reply in rows.iter().filter_map(|row| Some(&catalog.entry_of(&view.run, row)?.reply)) {
            say(reply
                .work
                .as_ref()
                .map(|work| &work.transcript)
                .or(reply.reasoning.as_ref())
                .map_or("There is none.", String::as_str));
        }
    } else if let Some(id) = &flags.id {
        let case = catalog.get(id).map(|listed| catalog.load(listed)).transpose()?;
        for row in rows {
            answer_view::print(
                context,
                &name,
                row,
                &tables::why(row, &view.run),
                case.as_ref(),
                store.catalog.entry_of(&view.run, row),
            );
        }
    } else {
        tables::print_rows(&rows, &view.run);
        say("");
        tables::print_scores(
            context,
            store.catalog,
            vec![Entrant { name: name.to_string(), results: &view.results, competes: true }],
        );
    }
    Ok(Exit::Done)
}

fn every_run(context: &Context, store: &ResultStore) -> Result<Exit> {
    let views = store.all_views();
    if views.is_empty() {
        note(match context.suite.path(TRY_FOLDER).is_dir() {
            true => format!("There are no results here. Those of `try` are shown with -C {TRY_FOLDER}."),
            false => format!("There are no results yet. `{} run -m MODEL` makes some.", context.program),
        });
    } else if context.json {
        views.iter().for_each(|(name, view)| {
            view.results.rows.iter().for_each(|row| say_json(&row_json(store, name, view, row)))
        });
    } else {
        let entrants = views.iter().map(|(name, view)| Entrant {
            name: name.to_string(),
            results: &view.results,
            competes: name.back == 0,
        });
        let width = views.iter().map(|(name, _)| name.to_string().len()).max().unwrap_or(0);
        let dated = |run: &Placed| format!("{:width$}  {}", run.name, views[run.index].1.run.date());
        tables::print_scores_titled(context, store.catalog, entrants.collect(), &dated);
    }
    Ok(Exit::Done)
}

fn row_json(store: &ResultStore, name: &RunName, view: &View, row: &Row) -> serde_json::Value {
    let entry = store.catalog.entry_of(&view.run, row);
    let mut object = tables::measured_row_json(&name.to_string(), row, entry);
    if let Some(work) = entry.and_then(|entry| entry.reply.work.as_ref()) {
        object["diff"] = work.diff.as_str().into();
    }
    object["answer"] = entry.and_then(|entry| entry.reply.answer.as_deref()).into();
    object
}
