//! The `fix` check where nothing is run, and the rubric.

use crate::support::repo::Repo;
use crate::support::samples::code_case;
use crate::support::terminal::Terminal;
use crate::support::{Folder, column, fenced, verdicts};

const BEFORE: &str = "def pick(items, index):
    count = len(items)
    log(count)
    total = 0
    for item in items:
        total += item
    if index > count:
        raise ValueError('the index is too high')
    return items[index] / total";

fn python_case() -> (Folder, String) {
    let after = BEFORE.replace("index > count", "index >= count or total == 0");
    (code_case("pick.py", "from tools import log\n", BEFORE, &after), after)
}

#[test]
fn spelling_does_not_matter_and_meaning_does() {
    let (folder, after) = python_case();
    let with = |old: &str, new: &str| after.replace(old, new);
    for (answer, verdict) in [
        (with("count", "size"), "pass"),
        (with("index >= count or total == 0", "0 == total or count <= index"), "pass?"),
        (with("index >= count or total == 0", "not (index < count and total != 0)"), "pass?"),
        (with("    return items[index] /", "    chosen = items[index]\n    return chosen /"), "pass?"),
        (with("too high", "out of range"), "pass?"),
        (with(">=", ">"), "fail?"),
        (with(" or ", " and "), "fail?"),
        (with(">= count", ">= count - 1"), "fail?"),
        (with(" or total == 0", ""), "fail?"),
        (with("total = 0", "total = 1"), "fail?"),
        (with("    log(count)\n", ""), "fail?"),
        (with("index >= count", "is_past_end(index)"), "fail"),
        (BEFORE.replace("    total = 0", "    # fixed\n    total = 0"), "fail"),
        (BEFORE.replace("    log(count)\n", "    log('picking')\n    log(count)\n"), "fail?"),
        ("def pick(items, index):\n    pass".into(), "fail?"),
    ] {
        let rows = folder.grade("a", &[fenced("python", &answer)]);
        assert_eq!(verdicts(&rows), [verdict], "{answer}\n{}", rows[0]);
        assert_eq!(rows[0]["evidence"], "matched");
    }
}

#[test]
fn a_call_to_what_does_not_exist_fails_in_any_language() {
    for (path, head) in [
        ("a.rs", "fn f(n: i32) -> i32"),
        ("a.js", "function f(n)"),
        ("a.go", "func f(n int) int"),
        ("a.c", "int f(int n)"),
    ] {
        let function = |value: &str| format!("{head} {{\n    return {value};\n}}");
        let folder = code_case(path, "", &function("n + 1"), &function("n - 1"));
        let row = &folder.grade("a", &[fenced("", &function("one_less(n - 1)"))])[0];
        assert!(row["outcome"] == "fail" && row["why"].as_str().unwrap().contains("one_less"), "{row}");
    }
}

#[test]
fn stray_lines_count_what_the_real_fix_did_not_need() {
    let (folder, after) = python_case();
    let noisy = after.replace("    log(count)\n", "    log(count)\n    log(index)\n    log(items)\n");
    let rows = folder.grade("a", &[fenced("python", &after), fenced("python", &noisy)]);
    assert_eq!([&rows[0]["stray_lines"], &rows[1]["stray_lines"]], [0, 2]);
}

#[test]
fn a_fix_of_two_functions_needs_both() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let function = |name: &str, bound: &str| format!("int {name}(int *v, int n)\n{{\n    return v[{bound}];\n}}\n");
    repo.write("a.c", function("top", "n") + &function("last", "n")).commit("Start");
    repo.write("a.c", function("top", "n - 1") + &function("last", "n - 1")).commit("Fix a read out of bounds");
    let drafts = folder.json("mine project");
    let [top, last] = ["top", "last"].map(|name| fenced("c", &function(name, "n - 1")));
    let rows = folder.grade(column(&drafts, "id")[0], &[format!("{top}\n{last}"), top, last]);
    assert_eq!(verdicts(&rows), ["pass", "fail", "fail"]);
}

#[test]
fn a_denied_phrase_is_no_claim_but_is_doubtful() {
    let folder = Folder::new();
    folder.write("cases/a.toml", "id = 'a'\nquestion = 'Why?'\nmust_not_say = ['the lock is fine']\n");
    let answers = ["The lock is fine.", "It is not true that the lock is fine.", "The lock is dropped early."];
    assert_eq!(verdicts(&folder.grade("a", &answers)), ["fail", "pass?", "pass"]);
}

#[test]
fn the_user_has_the_last_word_on_doubtful_verdicts() {
    let (folder, after) = python_case();
    let answers = [after.replace("too high", "out of range"), after.replace(" or total == 0", "")]
        .map(|code| fenced("python", &code));
    folder.grade("a", &answers);
    folder.ok("review given").prints("overrule given a --attempt 2 pass");
    let terminal = Terminal::start(&folder, "bugreplay review given");
    terminal.shows("Verdict 1 of 2").shows("The real fix").press("p").press("u").press("f").shows("Verdict 2 of 2");
    terminal.press("q").shows("Decided 1 verdict; 1 left in doubt.");

    let elsewhere = folder.import("other", [("a", answers[0].as_str())]);
    assert_eq!((verdicts(&elsewhere), column(&elsewhere, "evidence")), (vec!["fail".to_owned()], vec!["overruled"]));
    folder.ok("overrule other a --clear");
    assert_eq!(verdicts(&folder.json("grade given")), ["pass?", "fail?"]);
}
