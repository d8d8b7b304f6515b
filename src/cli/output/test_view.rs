//! A case's tests, as `check` and `review` show them.

use serde_json::{Value, json};

use super::answer_view::{StyledLine, Tone, edit, lines};
use crate::assist::is_weak;
use crate::grade::Tools;
use crate::suite::cases::case::{Case, HiddenTest};
use crate::suite::decode;
use crate::syntax::layout::Indentation;
use crate::syntax::roles::{Role, role_of};

/// In the summary. [`in_full`] has the rest.
const LONGEST_COMMAND: usize = 60;

/// Where each test comes from, the strength, and the mutants that survive.
pub fn summary(case: &Case) -> Vec<(Tone, String)> {
    let Some(first) = &case.test else { return Vec::new() };
    let mut all = Vec::new();
    for test in case.tests() {
        let author = test.written_by.as_ref().map(|model| format!(", written by {model}")).unwrap_or_default();
        let folders = if test.files.is_empty() { String::new() } else { format!(", in {}", test.files.join(" and ")) };
        let whole = test.command.trim();
        let first_line = whole.lines().next().unwrap_or_default();
        let start = &first_line[..first_line.floor_char_boundary(LONGEST_COMMAND)];
        all.push((Tone::Faint, format!("Test{author}{folders}: {start}{}", if start == whole { "" } else { " …" })));
    }
    match first.caught() {
        Some((caught, built)) => {
            let tone = if is_weak(caught, built) { Tone::Unsure } else { Tone::Good };
            all.push((tone, format!("Strength: {caught}/{built} mutants of the real fix are caught.")));
        }
        None if !case.code.is_empty() => {
            all.push((Tone::Unsure, "Its strength is not known; `add-tests` measures it.".into()))
        }
        None => {}
    }
    all.extend(first.survivors.iter().map(|mutant| (Tone::Faint, format!("Survives: {mutant}"))));
    all
}

/// The command and the files. Of a file that the project had before, only what the fix changed.
pub fn in_full(case: &Case, tools: &Tools) -> Vec<StyledLine> {
    let tree = case.tests().any(|test| test.tree).then(|| tools.tree_before(case)).flatten();
    let mut all = Vec::new();
    for test in &case.hidden_tests {
        all.extend(
            [lines(Tone::Title, "\nThe test's command (never sent)"), lines(Tone::Plain, test.spec.command.trim())]
                .concat(),
        );
        for (path, text) in own_files(case, test) {
            all.extend(lines(Tone::Title, &format!("\n{path}")));
            let old =
                tree.as_ref().and_then(|(history, commit)| history.read(*commit, path)).map(|bytes| decode(&bytes));
            let old =
                old.map(
                    |old| {
                        if test.spec.inline.contains(path) { crate::syntax::inline_tests::of_file(&old) } else { old }
                    },
                );
            all.extend(
                old.filter(|old| *old != text)
                    .map_or_else(|| lines(Tone::Plain, text.trim_end()), |old| edit(&old, &text, Indentation::Counts)),
            );
        }
    }
    all
}

pub fn as_json(case: &Case) -> Vec<Value> {
    let of_test = |test: &HiddenTest| {
        let files: serde_json::Map<_, _> =
            own_files(case, test).map(|(path, text)| (path.clone(), text.into())).collect();
        json!({ "command": test.spec.command, "written_by": test.spec.written_by, "files": files })
    };
    case.hidden_tests.iter().map(of_test).collect()
}

/// Without binary data, and without the headers and manifests that only let it build.
fn own_files<'a>(case: &'a Case, test: &'a HiddenTest) -> impl Iterator<Item = (&'a String, String)> {
    let is_manifest = |path: &str| {
        ["Cargo.lock", "Cargo.toml", "go.mod", "go.sum"].iter().any(|name| path.ends_with(name))
            && role_of(path) != Role::Test
    };
    let is_own =
        move |path: &String| test.spec.inline.contains(path) || !case.tree.contains_key(path) && !is_manifest(path);
    test.files
        .iter()
        .filter(move |(path, file)| is_own(path) && !file.bytes.contains(&0))
        .map(|(path, file)| (path, decode(&file.bytes)))
}
