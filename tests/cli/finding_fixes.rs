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

#[test]
fn a_folder_or_file_of_sources_is_not_taken_for_a_document() {
    for (path, is_fix) in [
        ("src/main/java/com/example/demo/Parse.java", true),
        ("core/src/com/example/docs/Parse.java", true),
        ("src/conf.c", true),
        ("setup.c", true),
        ("lib/man/parse.c", true),
        ("src/app.config.ts", true),
        ("src/test/java/com/example/Parse.java", false),
        ("examples/src/main/java/com/shop/Parse.java", false),
        ("docs/src/parse.c", false),
        ("vite.config.ts", false),
    ] {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        repo.write(path, PARSER).commit("Start");
        repo.edit(path, GUARD.0, GUARD.1).commit("Fix a crash");
        assert_eq!(folder.json("mine project --list --commit HEAD")[0]["is_fix"], is_fix, "{path}");
    }
}

#[test]
fn a_fix_after_a_regex_that_looks_like_a_comment_is_mined() {
    for regex in [r"/^https?:\/\//", "/[ /*]/"] {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        let text = format!(
            "function port(u) {{\n  const a = {regex};\n  if (!{regex}.test(u)) return null;\n  return 80;\n}}\n"
        );
        repo.write("url.js", text).commit("Start");
        repo.edit("url.js", "return null", "return 0").commit("Fix a crash on a relative address");
        assert_eq!(folder.json("mine project").len(), 1, "{regex}");
    }
}

#[test]
fn a_fix_that_is_completed_beside_it_or_undone_is_left_out() {
    let text = "def span(items):\n    low = min(items)\n    high = max(items)\n    return high - low\n\n\ndef other(n):\n    m = n + 1\n    return m\n";
    for (edit, message, is_kept) in [
        (("max(items)", "max(items, default=0)"), "Really fix the crash on an empty list", false),
        (("max(items)", "max(items, default=0)"), "Fix a crash at the upper end", false),
        (("min(items, default=0)", "min(items)  # As before"), "Tidy up", false),
        (("n + 1", "n + 2"), "Fix a wrong step", true),
        (("high - low", "abs(high - low)"), "Tidy up", true),
    ] {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        repo.write("a.py", text).commit("Start");
        let first = repo.edit("a.py", "min(items)", "min(items, default=0)").commit("Fix a crash on an empty list");
        repo.edit("a.py", edit.0, edit.1).commit(message);
        assert_eq!(column(&folder.json("mine project --list"), "commit").contains(&&*first), is_kept, "{message}");
    }
}

#[test]
fn a_commit_that_only_silences_a_linter_is_no_fix() {
    let text =
        "def load(path):\n    size = 0\n    handle = check(path)\n    for index in range(3):\n        read(path)\n";
    for (edit, message, is_fix) in [
        (("    size = 0\n", ""), "Fix unused variable error", false),
        (("handle = ", ""), "Fix a bug\n\nF841 was reported. Fixes #3", false),
        (("for index", "for _index"), "fix: correctly handle what pylint reports", false),
        (("read(path)", "read(handle)"), "Fix a bug that left the handle unused", true),
    ] {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        repo.write("a.py", text).commit("Start");
        repo.edit("a.py", edit.0, edit.1).commit(message);
        assert_eq!(folder.json("mine project --list --commit HEAD")[0]["is_fix"], is_fix, "{message}");
    }
}

#[test]
fn only_a_fix_with_a_test_may_be_large_and_its_size_is_a_tag() {
    let steps = |sign: char| (0..25).map(|step| format!("    n = n {sign} {step}\n")).collect::<String>();
    for (other_file, tags) in
        [("notes.txt", None), ("tests/test_a.py", Some(["python", "wrong-result", "large", "project"]))]
    {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        repo.write("a.py", format!("def walk(n):\n{}    return n\n", steps('+'))).commit("Start");
        repo.edit("a.py", &steps('+'), &steps('-')).write(other_file, "assert walk(0) < 0\n");
        repo.commit("Fix a wrong direction when walking\n\nFixes #3");
        folder.ok("mine project");
        assert_eq!(folder.json("list --drafts").first().map(|case| case["tags"].clone()), tags.map(Into::into));
    }
}

#[test]
fn hard_leaves_out_what_is_seen_at_a_glance() {
    let folder = Folder::new();
    let (repo, _) = ring_project(&folder);
    let steps: String = (0..60).map(|step| format!("        state.x{step} = item\n")).collect();
    let text = format!(
        "def walk(state, items):\n    for item in items:\n        if item:\n            state.seen = 1\n{steps}        state.last = item\n"
    );
    repo.write("walk.py", text).commit("Add walk");
    repo.edit(
        "walk.py",
        "if item:\n            state.seen = 1",
        "if item and not state.last:\n            state.seen += 1\n            continue",
    );
    repo.edit("walk.py", "state.last = item", &"state.last = state.seen > 1 and item\n        ".repeat(9))
        .write("tests/test_walk.py", "assert walk\n");
    let hard = repo.commit("Fix a wrong count when items repeat\n\nA second item would be counted twice. Fixes #3");
    assert_eq!(
        column(&folder.ok("mine project --hard --json").tells("3  likely to be seen at a glance").rows(), "commit"),
        [hard]
    );
}

#[test]
fn new_takes_only_commits_since_the_last_mining() {
    for forgets in [false, true] {
        let folder = Folder::new();
        let (repo, [.., newest]) = ring_project(&folder);
        folder.ok(&format!("mine project {}", if forgets { format!("--commit {newest}") } else { "--limit 1".into() }));
        assert_eq!(folder.read("bugreplay.toml").contains("last_mined"), !forgets);
        let fix = repo
            .edit("src/ring.c", "return ring->size", "return ring ? ring->size : 0")
            .commit("Fix a crash on a missing ring");
        for narrowed in ["--path docs", "--hard", "project/include"] {
            assert!(folder.json(&format!("mine --new {narrowed}")).is_empty());
        }
        assert_eq!(column(&folder.json("mine --new"), "commit"), [fix]);
        folder.ok("mine --new").tells("no commits since the last mining");
        assert_eq!(folder.json("mine").len(), 2);
    }
}
