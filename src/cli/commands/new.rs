//! `bugreplay new`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use crate::cli::output::terminal::{note, quoted, say, say_json, warn};
use crate::cli::{Context, Exit};
use crate::mine::{Drafter, Reason, work_tree};
use crate::suite::cases::case_writer;
use crate::suite::cases::catalog::{Catalog, State};
use crate::suite::cases::validation::flaw_of_id;
use crate::suite::settings::repos;
use crate::syntax::roles::{Role, role_of};

#[derive(Args)]
pub struct Flags {
    /// The name of the case
    id: String,
    /// Take the fix from the uncommitted changes of this repository, or of a folder or file in it [default: the setting `repo`, else the current folder]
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

fn draft_from_diff(context: &Context, catalog: &Catalog, id: &str, given: Option<&Path>) -> Result<()> {
    let (program, file) = (&context.program, given.filter(|path| path.is_file()).map(Path::canonicalize).transpose()?);
    let history = context.settings.open_repository(&context.suite, file.as_deref().and_then(Path::parent).or(given))?;
    let suite = context.suite.root().canonicalize().unwrap_or_default();
    // A suite in a folder of the repository is about all of it.
    let folder = Some(history.root.join(&history.subfolder)).filter(|it| *it != suite).unwrap_or(history.root.clone());
    let place = file.as_ref().unwrap_or(&folder);
    let Ok(head) = history.resolve("HEAD") else {
        bail!(
            "{} has no commit yet, so git does not know the code with the bug. Leave out --from-diff.",
            folder.display()
        );
    };
    let changes = work_tree::changes(&history, head, |path| {
        let path = history.root.join(path);
        path.starts_with(place) && !["cases", "snippets", "results"].iter().any(|own| path.starts_with(suite.join(own)))
    })?;
    let has_tests = changes.iter().any(|change| role_of(&change.path) == Role::Test);
    let (name, tools) = context.tools.including(&history, &context.suite, &context.settings);
    let draft = match Drafter::new(&history, &name, catalog, &tools).of_work_tree(id, head, changes) {
        Ok(draft) => draft,
        Err(Reason::NoCode) => bail!(
            "{} has no uncommitted change to existing code. For a fix that is committed, use `{program} mine --commit REV`.",
            place.display()
        ),
        Err(reason) => bail!(
            "the changes in {} were not drafted: {reason}. `{program} new {}` writes a draft to fill in.",
            place.display(),
            quoted(id)
        ),
    };
    repos::remember(
        &context.suite,
        &context.settings,
        &name,
        &history,
        if file.is_some() { &history.root } else { &folder },
    )?;
    case_writer::write(&context.suite, &draft.case, State::Draft)?;
    let (code, others) = (&draft.case.code, &draft.case.other_change);
    let shown =
        code.iter().map(|it| it.symbol.as_ref().map_or(it.path.clone(), |name| format!("{name} in {}", it.path)));
    let unshown = others.iter().map(|it| it.path.clone()).filter(|path| code.iter().all(|it| it.path != *path));
    let places: Vec<String> = shown.chain(unshown.collect::<BTreeSet<_>>()).collect();
    note(format!("The fix is taken to be your changes to {}.", places.join(", ")));
    if has_tests {
        note(format!(
            "Your changes to tests are no part of it. To have those judge the answers, commit them with the fix and use `{program} mine --commit HEAD --tested` instead."
        ));
    }
    draft.warnings().iter().for_each(warn);
    Ok(())
}
