//! Which commits become drafts.

use crate::support::repo::Repo;
use crate::support::samples::ring_project;
use crate::support::{Folder, column};

const PARSER: &str =
    "/* Reads a digit. */\nint digit(const char *text)\n{\n    int value = text[0] - '0';\n    return value;\n}\n";
const GUARD: (&str, &str) = ("    int value", "    if (text == 0)\n        return -1;\n    int value");

#[test]
fn a_commit_is_judged_by_its_message_and_its_diff_together() {
    let feature = ("/* Reads", "int twice(int n)\n{\n    return 2 * n;\n}\n\n/* Reads");
    for (path, (old, new), message, is_fix) in [
        ("parse.c", GUARD, "Handle a missing text", true),
        ("parse.c", GUARD, "Don't crash without a text", true),
        ("parse.c", ("a digit", "one digit"), "Fix a crash", false),
        ("parse.c", ("    return value;", "\treturn  value ;"), "Fix a crash", false),
        ("parse.c", feature, "Add twice\n\nFixes #4", false),
        ("tests/parse.c", GUARD, "Fix a crash", false),
        ("vendor/parse.c", GUARD, "Fix a crash", false),
        ("parse.tab.c", GUARD, "Fix a crash", false),
    ] {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        repo.write(path, PARSER).commit("Start");
        repo.edit(path, old, new).commit(message);
        let row = &folder.json("mine project --list --commit HEAD")[0];
        assert_eq!(row["is_fix"], is_fix, "{path}: {row}");
        assert!(row["reasons"][0].is_string(), "{row}");
    }
}

#[test]
fn a_reverted_or_corrected_fix_is_left_out_and_counted() {
    let folder = Folder::new();
    let (repo, [sum, first, new]) = ring_project(&folder);
    repo.git(&format!("revert --no-edit {new}"));
    let correction = repo.edit("src/ring.c", "i < ring->count", "i < ring->size").commit("Fix wrong total again");
    let output = folder.ok("mine project --json").tells("2  reverted or corrected later").never_says(&sum);
    let rows = output.rows();
    assert_eq!(rows.len(), 2);
    assert!([first, correction].iter().all(|fix| column(&rows, "commit").contains(&fix.as_str())));
}

#[test]
fn a_cherry_pick_is_drafted_once() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("new/parse.c", PARSER).write("old/parse.c", PARSER).commit("Start");
    for path in ["new/parse.c", "old/parse.c"] {
        repo.edit(path, GUARD.0, GUARD.1).commit("Fix a crash without a text");
    }
    assert_eq!(folder.ok("mine project --json").tells("1  the same edit as another case").rows().len(), 1);
}

#[test]
fn a_fix_tangled_with_a_feature_is_left_out() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("parse.c", PARSER).commit("Start");
    repo.edit("parse.c", GUARD.0, GUARD.1).write("hex.c", "int hex(void)\n{\n    return 16;\n}\n");
    repo.commit("Fix a crash without a text");
    assert!(folder.ok("mine project --json").tells("Found 0").rows().is_empty());
}

#[test]
fn code_with_a_secret_is_held_back() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let secret = ["hunter", "2x9Q"].concat();
    repo.write("parse.c", format!("const char *password = \"{secret}\";\n{PARSER}")).commit("Start");
    repo.edit("parse.c", GUARD.0, GUARD.1).commit("Fix a crash without a text");
    for flags in ["", "--commit HEAD"] {
        folder.ok(&format!("-C suite mine project {flags}")).tells("held back").never_says(&secret);
    }
    assert!(folder.snapshot("suite").is_empty());
}

#[test]
fn filters_narrow_the_history() {
    let folder = Folder::new();
    ring_project(&folder);
    for (flags, count) in
        [("--since 2023-11-19", 1), ("--author tester", 3), ("--author nobody", 0), ("--path docs", 0)]
    {
        assert_eq!(folder.json(&format!("mine project --list {flags}")).len(), count, "{flags}");
    }
}
