//! The `tests` check: what is read from a runner, and what a row says of it.

use serde_json::json;

use crate::support::samples::{grade_scripts, shell_case};
use crate::support::{Folder, column, fenced};

const TAP: &str = r#". ./answer.sh; echo 1..4
[ "$(double 1)" = 2 ] && echo 'ok 1 - one' || echo 'not ok 1 - one'
[ "$(double 2)" = 4 ] && echo 'ok 2 - two' || echo 'not ok 2 - two'
echo 'not ok 3 - beyond the reference'; echo 'ok 4 - later # SKIP'"#;

#[test]
fn every_test_that_the_reference_passes_must_be_reported_as_passed() {
    let folder = shell_case("double() { echo $(($1 * 2)); }", TAP, "timeout = 5");
    let answers = [
        ("double() { echo $(($1 + $1)); }", "2/2", ""),
        (
            "double() { echo $(($1 * 2)); }; echo() { printf 'n=1 %s\\n' \"$*\" | sed 's/^n=1 \\([0-9]\\)/\\1/'; }",
            "2/2",
            "",
        ),
        ("double() { echo 2; }", "1/2", "It fails the test \"two\""),
        ("exit 0", "0/2", "status 0 before \"one\" was reported"),
        ("echo 'ok 1 - one'; echo 'ok 2 - two'; double() { :; }", "0/2", "It fails the test"),
        ("kill -SEGV $$", "0/2", "crashed"),
        ("sleep 30", "0/2", "timed out"),
    ];
    let rows = grade_scripts(&folder, &answers.map(|(script, ..)| script));
    for (row, (_, tests, why)) in rows.iter().zip(answers) {
        assert_eq!(
            [&row["tests"], &row["evidence"], &row["outcome"]],
            [tests, "tested", if why.is_empty() { "pass" } else { "fail" }]
        );
        assert!(row["why"].as_str().unwrap_or_default().contains(why), "{row}");
    }
    assert_eq!(rows[2]["failed_tests"], json!(["two"]));
    folder.ok("show given").prints("5/14 (2/7 answers)");
    folder.ok("check").prints("do not count: beyond the reference");
    folder.ok("report");
    assert!(folder.read("results/report.html").contains("✗ 5 of 7"));
}

#[test]
fn nodes_own_runner_is_read_as_tap_and_as_junit() {
    let tests = "const { test, describe } = require('node:test'), assert = require('assert');\n{{MODEL_FIX}}\n\
        describe('half', () => { test('even', () => assert.equal(half(4), 2)); test('odd', () => assert.equal(half(3), 1.5)); });";
    for (flags, junit) in [
        ("--test-reporter=tap", ""),
        ("--test-reporter=junit > r.xml", "junit = 'r.xml'"),
        ("--test-reporter=junit", ""),
    ] {
        let folder = Folder::new();
        folder.write("snippets/a/a.test.js", tests);
        let test = format!("[test]\ncommand = 'node --test {flags}'\nfiles = 'snippets/a'\n{junit}");
        folder.write("cases/a.toml", format!("id = 'a'\nquestion = 'Halve.'\nlanguage = 'js'\nreference = '```js const half = n => n / 2;```'\n{test}"));
        let answers = ["function half(n) { return n * 0.5; }", "const half = n => n >> 1;", "process.exit(0);"];
        let rows = folder.grade("a", &answers.map(|code| fenced("js", code)));
        assert_eq!(column(&rows, "outcome"), ["pass", "fail", "fail"], "{flags}");
        assert!(rows[1]["why"].as_str().unwrap().contains("wrong value"), "{}", rows[1]);
        let failed = rows[1]["failed_tests"].to_string();
        assert!(failed.contains("odd") && !failed.contains("even"), "{flags}: {failed}");
    }
}

#[test]
fn a_bare_exit_status_is_one_test_with_a_warning() {
    let folder = shell_case("echo ok", "sh answer.sh", "");
    assert_eq!(column(&grade_scripts(&folder, &["true", "exit 3"]), "tests"), ["1/1", "0/1"]);
    folder.ok("check").prints("weaker");
}

#[test]
fn tests_that_cannot_judge_give_no_verdict() {
    let broken = shell_case("echo why not >&2; false", "sh answer.sh", "");
    broken.run("check").exits(1).prints("passes none of its tests").prints("why not");
    let lacking = shell_case("true", "no-such-runner answer.sh", "");
    for folder in [broken, lacking] {
        assert_eq!(grade_scripts(&folder, &["true"])[0]["outcome"], "skipped");
    }
}

#[test]
fn a_test_that_is_set_up_wrongly_is_refused_and_a_changed_one_is_noticed() {
    let folder = shell_case("true", "sh answer.sh", "");
    let before = grade_scripts(&folder, &["true"]).remove(0);
    folder.write("snippets/a/answer.sh", "{{MODEL_FIX}}\n# more\n");
    assert_ne!(folder.json("grade")[0]["fingerprint"], before["fingerprint"]);
    folder.write("snippets/a/answer.sh", "true");
    folder.run("check").exits(2).tells("never see an answer");
    for (more, cause) in [
        ("timeout = 0", "timeout"),
        ("junit = '../r.xml'", "leaves"),
        ("tree = true", "[source]"),
        ("strength = 'high'", "9/11"),
        ("guarded = ['a.c']", "path and lines"),
        ("timout = 5", "`timeout`"),
    ] {
        shell_case("true", "sh answer.sh", more).run("check").exits(2).tells(cause);
    }
}

#[test]
fn the_plain_lines_of_cargo_and_go_are_read() {
    for (passed, failed) in
        [("test a::b ... ok", "test a::b ... FAILED"), ("--- PASS: TestB (0.01s)", "--- FAIL: TestB (0.00s)")]
    {
        let folder = shell_case(&format!("echo \"{passed}\""), "sh answer.sh", "");
        let rows = grade_scripts(
            &folder,
            &[format!("echo \"{}\"", passed.replace("01", "02")), format!("echo \"{failed}\""), "true".into()],
        );
        assert_eq!(column(&rows, "outcome"), ["pass", "fail", "fail"]);
    }
}

#[test]
fn reports_are_read_as_runners_really_write_them() {
    let suite = |name: &str, text: &str| {
        format!(
            "<testsuites><testsuite><testcase name='{name}'><system-out>{text}</system-out></testcase></testsuite></testsuites>"
        )
    };
    for (report, count) in [
        (suite("a", "&#x1B;[31m &#0; &#65; &nbsp; a & b"), "1/1"),
        (format!("<?xml version='1.0'?>\n{}\n<?xml version='1.0'?>\n{}", suite("a", ""), suite("b", "")), "2/2"),
        ("=== RUN   TestA\nno line break--- PASS: TestA (0.00s)\n".to_owned(), "1/1"),
        ("test a::b ... no line breakok\n".to_owned(), "1/1"),
        ("ok 1 one\nno line breakok 2 two\n1..2\n".to_owned(), "2/2"),
        ("PASS: one\nPASS: two\nSKIP: three\n".to_owned(), "2/2"),
    ] {
        let folder = shell_case("cat report", "sh answer.sh", "");
        folder.write("snippets/a/report", &report);
        let rows = grade_scripts(&folder, &["cat report; true", "exit 0"]);
        assert_eq!(
            (rows[0]["tests"].as_str(), column(&rows, "outcome")),
            (Some(count), vec!["pass", "fail"]),
            "{report}"
        );
    }
}

#[test]
fn a_case_with_named_tests_never_falls_back_on_the_exit_status() {
    for (reference, more) in
        [("echo \"<testsuite><testcase\"", ""), ("true", "junit = 'r.xml'"), ("true", "checks = 2")]
    {
        let folder = shell_case(reference, "sh answer.sh", more);
        assert_eq!(grade_scripts(&folder, &["exit 0"])[0]["outcome"], "skipped");
        folder.run("check").exits(1).prints("No result of a single test");
    }
}
