//! The verdicts and reasons on the corpus in `tests/verdicts/`, so that any change to the grader shows as a diff.

use std::fmt::Write;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::support::samples::code_case;
use crate::support::{fenced, verdicts};

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verdicts");

/// `code` has `HERE` where the bug, the real fix and the answers differ.
#[derive(Deserialize)]
struct Bug {
    path: String,
    #[serde(default)]
    preamble: String,
    code: String,
    bug: String,
    fix: String,
    right: Vec<String>,
    wrong: Vec<String>,
}

/// The grader's number, and its verdicts as text.
fn grade(file: &Path) -> (u64, String) {
    let bug: Bug = toml::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    let with = |part: &str| bug.code.trim_end().replace("HERE", part);
    let folder = code_case(&bug.path, &bug.preamble, &with(&bug.bug), &with(&bug.fix));
    let mut text = String::new();
    for (label, answers, false_verdict) in [("right", &bug.right, "fail"), ("wrong", &bug.wrong, "pass")] {
        let rows = folder.grade("a", &answers.iter().map(|part| fenced("", &with(part))).collect::<Vec<_>>());
        for ((answer, row), verdict) in answers.iter().zip(&rows).zip(verdicts(&rows)) {
            assert_ne!(verdict, false_verdict, "a false verdict is sure: {answer}\n{row}");
            let [evidence, why] = ["evidence", "why"].map(|field| row[field].as_str().unwrap_or_default());
            let answer = answer.split_whitespace().collect::<Vec<_>>().join(" ");
            writeln!(text, "{}", format!("{label}: {answer}\n    {verdict} ({evidence}) {why}").trim_end()).unwrap();
        }
    }
    let results: Value = serde_json::from_str(&folder.read("results/given.json")).unwrap();
    (results["grader"].as_u64().unwrap(), text)
}

#[test]
fn verdicts_change_only_with_the_number_of_the_grader() {
    let recorded = std::fs::read_to_string(format!("{CORPUS}/checksums.txt")).unwrap();
    let mut faults = Vec::new();
    for file in glob::glob(&format!("{CORPUS}/*.toml")).unwrap().map(Result::unwrap) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let (grader, text) = grade(&file);
        insta::with_settings!({ snapshot_path => CORPUS, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, text);
        });
        // Accepting a snapshot is one key press, so the checksum is what ties it to the number.
        let key = format!("grader {grader}, {name}: ");
        let line = format!("{key}{:08x}", crc32fast::hash(text.as_bytes()));
        match recorded.lines().find(|it| it.starts_with(&key)) {
            Some(found) if found == line => {}
            Some(_) => faults.push(format!("The verdicts on {name} changed. Raise GRADER in src/grade/mod.rs.")),
            None => faults.push(format!("Add to tests/verdicts/checksums.txt: {line}")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
