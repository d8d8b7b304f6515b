//! The starter cases, built into the program for `try`.

use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::suite::{Suite, create_new};

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static SNIPPETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/snippets");

/// Copies in the starter cases, other than those for which `is_known` holds, and returns all their ids.
pub fn install(suite: &Suite, is_known: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let copy = |folder: &str, file: &include_dir::File| {
        let path = suite.path(Path::new(folder).join(file.path()));
        if path.exists() { Ok(()) } else { create_new(&path, file.contents()) }
    };
    let mut folders = vec![&SNIPPETS];
    while let Some(folder) = folders.pop() {
        folder.files().try_for_each(|file| copy("snippets", file))?;
        folders.extend(folder.dirs());
    }
    let mut ids = Vec::new();
    for file in CASES.files() {
        let id = file.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if !is_known(&id) {
            copy("cases", file)?;
        }
        ids.push(id);
    }
    Ok(ids)
}
