//! `bugreplay init`.

use anyhow::Result;

use super::terminal::note;
use super::{Context, Exit};
use crate::suite::settings;

pub fn run(context: &Context) -> Result<Exit> {
    let file = context.suite.path(settings::FILE);
    if settings::create(&context.suite)? {
        note(format!(
            "Wrote {}. Next: `{} mine REPO` drafts cases from a repository's fixes, and `schema --install` has your editor check the files.",
            file.display(),
            context.program
        ));
    } else {
        note(format!("{} exists already, and is left as it is.", file.display()));
    }
    Ok(Exit::Done)
}
