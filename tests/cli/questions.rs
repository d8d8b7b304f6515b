//! The question of a draft, as the miner words it without a model.

use crate::support::repo::Repo;
use crate::support::samples::{TEST_COMMAND, one_fix, tested_project};
use crate::support::{Folder, column};

const TOTAL: &str = "def total(xs):\n    s = 0\n    for i in range(len(xs) - 1):\n        s += xs[i]\n    return s\n";
const BOUND: (&str, &str) = ("len(xs) - 1", "len(xs)");

fn question(case: &serde_json::Value) -> &str {
    case["question"].as_str().unwrap()
}

#[test]
fn a_sentence_that_tells_the_symptom_is_quoted_whole() {
    for (message, quoted) in [
        ("Fix a wrong total when the list is full (#12)", "Fix a wrong total when the list is full"),
        ("sum: don't crash on an empty list", "sum: don't crash on an empty list"),
        (
            "Go to the end\n\nAn empty list crashed the whole\nreport on start. Run to the end instead.",
            "An empty list crashed the whole report on start.",
        ),
        ("Fix a crash on long lists\n\nReported-by: Tester <tester@example.com>", "Fix a crash on long lists"),
    ] {
        let (_, case) = one_fix("a.py", TOTAL, BOUND, message);
        assert!(question(&case).contains(&format!(" says \"{quoted}\"")), "{case}");
        assert_eq!((question(&case).matches('"').count(), &case["needs_question"]), (2, &false.into()), "{case}");
    }
}

#[test]
fn any_other_sentence_is_left_out_whole_and_the_draft_is_marked() {
    for message in [
        "Fix a crash on an empty list by stopping at zero",
        "Stop at zero to avoid an overflow on long lists",
        "Fix a wrong total for long lists because the bound is inclusive",
        "Fix a wrong total for long lists, so silence the last round",
        "Go to the end\n\nThis would crash the server when it is busy.",
        "Go to the end\n\nOtherwise it would crash when the list is empty.",
        "Go to the end\n\nThe reason was that an item was lost when the list was full.",
        "Fix up on commit \"Add a total for lists\"",
        "Reap the last item when the total is wrong",
        "An empty list raises an error",
        "fix: prefix all error messages",
        "Fix a crash with for i in range(len(xs)) on lists",
        "Fix a crash on long lists that Tester saw",
        "Fix a crash on https://example.com/7 when it is down",
    ] {
        let (folder, case) = one_fix("a.py", TOTAL, BOUND, message);
        assert!(!question(&case).contains('"') && case["needs_question"] == true, "{message}: {case}");
        folder.ok("list --drafts").prints("(needs a question)");
        folder.ok("check --drafts").prints("It needs a question");
    }
}

#[test]
fn an_exception_that_the_fix_catches_is_still_the_symptom() {
    let fixed = "try:\n        return int(text)\n    except ValueError:\n        return 0";
    let text = "def number(text):\n    return int(text)\n";
    let (_, case) = one_fix("a.py", text, ("return int(text)", fixed), "Fix a ValueError on empty input");
    assert!(question(&case).contains("ValueError on empty input"), "{case}");
}

#[test]
fn the_changelog_and_the_name_of_a_new_test_may_tell_what_the_message_does_not() {
    for (path, added, told) in [
        (
            "CHANGES.rst",
            "-   Fix a total that was too low when the list\n    is not empty. :issue:`12`\n",
            "changelog says \"Fix a total that was too low when the list is not empty.\"",
        ),
        (
            "tests/test_a.py",
            "def test_last_item_is_not_skipped():\n    assert total([1]) == 1\n",
            "a test called \"test_last_item_is_not_skipped\".",
        ),
        ("tests/test_a.py", "def test_total_of_some_items():\n    assert total([1]) == 1\n", "It does the wrong thing"),
    ] {
        let folder = Folder::new();
        let repo = Repo::new(&folder, "project");
        repo.write("a.py", TOTAL).write(path, "\n").commit("Start");
        repo.edit("a.py", BOUND.0, BOUND.1).write(path, format!("\n{added}")).commit("Go to the end");
        folder.ok("mine project --commit HEAD");
        let case = &folder.json("list --drafts")[0];
        assert!(question(case).contains(told), "{case}");
    }
}

#[test]
fn in_c_the_input_that_reveals_the_bug_is_told_without_the_edit() {
    let text = "int share(int all, int people)\n{\n    return all / people;\n}\n";
    let (_, case) =
        one_fix("a.c", text, ("    return", "    if (people == 0)\n        return 0;\n    return"), "Add a guard");
    assert_eq!(
        question(&case),
        "This code has a bug. When `people` is 0, `share()` crashes. Find the cause and fix it."
    );
}

#[test]
fn what_the_failing_test_says_is_told_when_mining_runs_it() {
    let folder = Folder::new();
    let repo = tested_project(&folder);
    repo.edit("tests/run.c", "failed |= !holds;", "if (!holds) puts(\"# expected 3, got 1\"); failed |= !holds;");
    repo.git("commit --amend --all --message=Count");
    folder.ok(&format!("mine project --commit HEAD --test-command '{TEST_COMMAND}'"));
    let case = &folder.json("list --drafts")[0];
    assert!(
        question(case).contains("The test \"counts the last item\" fails with the message \"expected 3, got 1\"."),
        "{case}"
    );
    folder.ok("check --drafts");
}

#[test]
fn a_draft_that_needs_a_question_ranks_last() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("a.py", TOTAL).write("b.py", TOTAL.replace("total", "sum_up")).commit("Start");
    let told = repo.edit("a.py", BOUND.0, BOUND.1).commit("Don't lose the last item of a list");
    let vague = repo.edit("b.py", BOUND.0, BOUND.1).commit("Fix a bug properly\n\nFixes #3");
    let rows = folder.ok("mine project --json").tells("1 draft needs a question").rows();
    assert_eq!(column(&rows, "commit"), [told, vague]);
    assert_eq!([&rows[0]["needs_question"], &rows[1]["needs_question"]], [false, true]);
}
