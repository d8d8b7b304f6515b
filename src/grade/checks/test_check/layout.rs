//! Puts an answer's edit and a test's hidden files into a work folder.

use std::collections::HashMap;
use std::io;

use crate::sandbox::Scratch;
use crate::suite::cases::case::{Case, Files, HiddenTest};
use crate::suite::cases::spec::filled;
use crate::suite::results::agent_work::FilePatch;
use crate::suite::{LARGEST_SOURCE, decode};
use crate::syntax::inline_tests;

/// What an answer puts into the folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    /// Whole files, by path.
    pub files: Files,
    /// For `{{MODEL_FIX}}`.
    pub code: String,
    /// An agent's changes, in place of `files`.
    pub patches: Vec<FilePatch>,
}

/// A file keeps its line ends, and one that is not UTF-8 gets its own bytes back on every line that is unchanged.
fn encoded_as(old: &[u8], text: &str) -> Vec<u8> {
    let lines = || old.split_inclusive(|byte| *byte == b'\n');
    let is_odd = |line: &&[u8]| str::from_utf8(line).is_err() || line.starts_with("\u{feff}".as_bytes());
    let originals: HashMap<String, &[u8]> = lines().filter(is_odd).map(|line| (decode(line), line)).collect();
    let ending = if lines().next().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let encoded = |line: &str| {
        originals.get(line).map_or_else(|| line.replace('\n', ending).into_bytes(), |bytes| bytes.to_vec())
    };
    text.split_inclusive('\n').flat_map(encoded).collect()
}

/// A folder that `is_built` has the hidden files already, and one that was written again would be built again.
pub fn lay_out(scratch: &Scratch, case: &Case, test: &HiddenTest, edit: &Overlay, is_built: bool) -> io::Result<()> {
    let old = |path: &str| scratch.read(path, LARGEST_SOURCE as u64).unwrap_or_default();
    edit.files.iter().try_for_each(|(path, text)| scratch.put(path, &encoded_as(&old(path), text), false))?;
    for patch in &edit.patches {
        let old = if patch.is_new { Vec::new() } else { old(&patch.path) };
        match patch.apply(&decode(&old)) {
            _ if patch.is_deleted => drop(scratch.clear(&patch.path)?),
            Some(new) => scratch.put(&patch.path, &encoded_as(&old, &new), new.starts_with("#!"))?,
            // The agent had the whole tree, and this folder has only the case's files.
            None => {}
        }
    }
    if let Some(template) = &case.template {
        let extension = case.snippet_file.as_ref().and_then(|path| Some(path.rsplit_once('.')?.1));
        let extension = extension.unwrap_or(case.language().extension());
        scratch.put(&format!("snippet.{extension}"), filled(template, &edit.code).as_bytes(), false)?;
    }
    for (path, file) in &test.files {
        let is_edited = edit.files.contains_key(path) || edit.patches.iter().any(|patch| patch.path == *path);
        match file.template() {
            Some(template) => scratch.put(path, filled(template, &edit.code).as_bytes(), file.is_executable)?,
            None if is_built && !is_edited => {}
            None if test.spec.inline.contains(path) => scratch.put(
                path,
                inline_tests::replaced(&decode(&old(path)), &decode(&file.bytes)).as_bytes(),
                false,
            )?,
            None => scratch.put(path, &file.bytes, file.is_executable)?,
        }
    }
    Ok(())
}

/// An agent's patch was made against the file with its old test module, so that is what it must meet.
pub fn with_old_test_modules(
    scratch: &Scratch,
    test: &HiddenTest,
    edit: &Overlay,
    old: impl Fn(&str) -> Option<Vec<u8>>,
) -> io::Result<()> {
    let mut patched = edit.patches.iter().map(|patch| &patch.path).filter(|path| test.spec.inline.contains(path));
    patched.try_for_each(|path| old(path).map_or(Ok(()), |bytes| scratch.put(path, &bytes, false)))
}
