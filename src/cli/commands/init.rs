//! `bugreplay init`.

use anyhow::Result;

use crate::cli::output::terminal::note;
use crate::cli::{Context, Exit};
use crate::suite::settings::{self, git_files};

pub fn run(context: &Context) -> Result<Exit> {
    let file = context.suite.path(settings::FILE);
    let is_new = settings::create(&context.suite)?;
    git_files::complete(&context.suite)?;
    if is_new {
        note(format!(
            "Wrote {}. Next: `{} mine REPO` drafts cases from a repository's fixes, and `schema --install` has your editor check the files.",
            file.display(),
            context.program
        ));
    } else {
        note(format!(
            "{} exists already, and is left as it is. .gitattributes and .gitignore have what the suite needs.",
            file.display()
        ));
    }
    Ok(Exit::Done)
}
