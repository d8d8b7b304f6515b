//! `bugreplay new`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use serde_json::json;

use super::terminal::{note, quoted, say, say_json, warn};
use super::{Context, Exit};
use crate::history::History;
use crate::mine::{Drafter, Reason};
use crate::suite::case_writer;
use crate::suite::catalog::{Catalog, State};
use crate::suite::flaws::flaw_of_id;
use crate::suite::settings::remember_repo;

#[derive(Args)]
pub struct Flags {
    /// The name of the case
    id: String,
    /// Take the fix from the uncommitted changes of this repository, or of a folder in it [default: the setting `repo`, else the current folder]
    #[arg(long, value_name = "REPO", num_args = 0..=1)]
    from_diff: Option<Option<PathBuf>>,
}

pub fn run(context: &Context, Flags { id, from_diff }: Flags) -> Result<Exit> {
    let (catalog, program) = (Catalog::read(&context.suite), &context.program);
    if let Some(cause) = flaw_of_id(&id) {
        bail!(cause);
    }
    // The catalog passes over hidden files, and a folder of snippets may be left from a case that was deleted.
    if id.starts_with('.') || id.trim() != id {
        bail!("the id {id:?} starts with a dot, or starts or ends with a space. Choose another.");
    }
    if catalog.is_taken(&id) || from_diff.is_some() && context.suite.path(format!("snippets/{id}")).exists() {
        bail!("the id `{id}` is taken, by a case or by a folder in snippets/. Choose another.");
    }
    let next = match from_diff {
        None => {
            case_writer::write_template(&context.suite, &id)?;
            format!(
                "Fill in its question and its [[code]], and prove it with `{program} check --drafts --only {}`.",
                quoted(&id)
            )
        }
        Some(repo) => {
            draft_from_diff(context, &catalog, &id, repo.as_deref())?;
            format!("Write its question there, or have a model do it: `{program} reword {} -m MODEL`.", quoted(&id))
        }
    };
    let file = case_writer::file_of(&context.suite, &id, State::Draft);
    match context.json {
        true => say_json(&json!({ "id": id, "file": file.to_string_lossy() })),
        false => say(format!("Wrote {}.", file.display())),
    }
    note(format!(
        "{next}\nThen `{program} add-tests -m MODEL` gives it a test, and `{program} accept {}` makes it a case.",
        quoted(&id)
    ));
    Ok(Exit::Done)
}

fn draft_from_diff(context: &Context, catalog: &Catalog, id: &str, repo: Option<&Path>) -> Result<()> {
    let history: History = context.history(repo)?;
    let place = history.root.join(&history.subfolder);
    let head = history.resolve("HEAD").map_err(|_| {
        anyhow!(
            "{} has no commit yet, so git does not know the code with the bug. Leave out --from-diff.",
            place.display()
        )
    })?;
    let mut changes = history.uncommitted_changes(head)?;
    let suite = context.suite.root().canonicalize().ok();
    let own_folders = ["cases", "snippets", "results"].map(|name| suite.as_ref().map(|suite| suite.join(name)));
    changes.retain(|change| {
        !own_folders.iter().flatten().any(|folder| history.root.join(&change.path).starts_with(folder))
    });
    let tools = context.tools_for(&history.root);
    let draft = Drafter::new(&history, catalog, &tools).of_work_tree(id, head, changes).map_err(|reason| match reason {
        Reason::NoCode => anyhow!(
            "{} has no uncommitted change to existing code. For a fix that is committed, use `{} mine --commit REV`.",
            place.display(),
            context.program
        ),
        reason => anyhow!("the changes in {} were not drafted: {reason}. `{} new {}` writes a draft to fill in.", place.display(), context.program, quoted(id)),
    })?;
    remember_repo(&context.suite, &place)?;
    case_writer::write(&context.suite, &draft.case, State::Draft)?;
    let places = draft
        .case
        .code
        .iter()
        .map(|code| code.symbol.as_ref().map_or(code.path.clone(), |name| format!("{name} in {}", code.path)));
    note(format!("The fix is taken to be your changes to {}.", places.collect::<Vec<_>>().join(", ")));
    draft.warnings().iter().for_each(warn);
    Ok(())
}
