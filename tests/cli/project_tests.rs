//! Tests from a project's history.

use serde_json::json;

use crate::support::repo::Repo;
use crate::support::samples::{TEST_COMMAND, add_agent, ring_project, tested_project};
use crate::support::{Folder, column, fenced, verdicts};

#[test]
fn a_fix_that_came_with_a_test_is_judged_by_it() {
    let mut folder = Folder::new();
    let repo = tested_project(&folder);
    repo.edit("sum.c", "return a / 2", "return a / 2 + a % 2").edit("tests/run.c", "/* more */", "check(\"any\", 1);");
    repo.commit("Fix wrong half of an odd number");
    repo.edit("sum.c", "return items[0]", "return items ? items[0] : 0").commit("Fix a crash without items");
    let output = folder.ok(&format!("mine project --test-command '{TEST_COMMAND}'"));
    output.tells("Judged by a test: 1 draft").tells("do not tell the bug from the real fix");
    folder.ok("accept --all");
    let rows = folder.json("run -m control:fix -m control:unchanged");
    assert_eq!(verdicts(&rows), ["pass", "pass", "pass", "fail", "fail", "fail"]);
    assert_eq!(
        column(&rows, "evidence").iter().map(|it| *it == "tested").collect::<Vec<_>>(),
        [false, false, true].repeat(2)
    );
    let id = rows[2]["case"].as_str().unwrap();
    assert!(!folder.json("list")[2]["prompt"].as_str().unwrap().contains("last item"));

    let answers =
        ["int total = 0; while (count--) total += items[count]; return total;", "return count ? items[count - 1] : 0;"];
    let rows = folder
        .grade(id, &answers.map(|body| fenced("c", &format!("int sum(const int *items, int count)\n{{\n{body}\n}}"))));
    assert_eq!(
        (column(&rows, "tests"), &rows[1]["failed_tests"]),
        (vec!["2/2", "1/2"], &json!(["counts the last item"]))
    );

    let compared = |folder: &Folder, cause: &str| {
        let answer = "int sum(const int *items, int count) { int total = 0; for (int i = 0; i < count; i++) total += items[i]; return total; }";
        let row = folder.grade(id, &[fenced("c", answer)]).remove(0);
        assert!(
            verdicts(std::slice::from_ref(&row)) == ["pass?"] && row["why"].as_str().unwrap().contains(cause),
            "{row}"
        );
    };
    std::fs::remove_dir_all(&repo.root).unwrap();
    compared(&folder, "need the repository");
    if cfg!(target_os = "linux") {
        compared(folder.break_the_sandbox(), "no sandbox");
    }
}

#[test]
fn a_command_that_never_ran_or_cannot_tell_is_explained() {
    let (without, with) = (Folder::new(), Folder::new());
    ring_project(&without);
    without.ok("mine project --test-command make").tells("the command never ran");
    tested_project(&with);
    with.ok("mine project --test-command true").tells("exits with 0 for both").tells("add-tests --test-command");
}

#[test]
fn an_answer_rebuilds_only_what_it_changes() {
    let folder = Folder::new();
    tested_project(&folder);
    // It fails unless it finds an earlier build, in which the test program's own object is up to date.
    let command = format!("make -q run.o; was_built=$?; {TEST_COMMAND} > out; [ $was_built = 0 ] && cat out");
    folder.ok(&format!("mine project --test-command '{command}'")).tells("Judged by a test: 1 draft");
}

#[test]
fn a_test_that_only_the_real_fix_could_pass_is_not_used() {
    let folder = Folder::new();
    let repo = tested_project(&folder);
    repo.edit("sum.c", "return a / 2", "puts(\"halving an odd number\");\n    return a / 2");
    repo.edit("tests/run.c", "/* more */", "expect(\"halving an odd number\");").commit("Fix a silent loss");
    folder.ok(&format!("mine project --commit HEAD --test-command '{TEST_COMMAND}'")).tells("only the real fix has");
}

#[test]
fn an_accepted_case_gets_its_test_and_the_command_is_remembered() {
    let folder = Folder::new();
    let repo = tested_project(&folder);
    folder.ok("mine project").tells("add-tests");
    folder.ok("accept --all");
    let row = folder.json("add-tests").remove(0);
    assert!(row["test"].is_null() && row["why"].as_str().unwrap().contains("--test-command"), "{row}");
    assert_eq!(folder.json(&format!("add-tests --test-command '{TEST_COMMAND}'"))[0]["test"], "project");
    folder.ok("mine project --commit HEAD").tells("`add-tests` gives");

    repo.edit("sum.c", "return items[0]", "return items ? items[0] : 0").commit("Fix a crash without items");
    repo.edit("sum.c", "return a / 2", "return a / 2 + a % 2");
    repo.edit("tests/run.c", "/* more */", "int half(int); check(\"odd\", half(3) == 2);");
    repo.commit("Fix wrong half of an odd number");
    let output = folder.ok("mine --tested --json").tells("1  came without a test");
    assert_eq!(column(&output.rows(), "subject"), ["Fix wrong half of an odd number"]);
}

#[test]
#[cfg(target_os = "linux")]
fn each_distinct_edit_is_run_once_across_labels_and_commands() {
    let mut folder = Folder::new();
    tested_project(&folder);
    let (log, path) = (folder.path("runs"), std::env::var("PATH").unwrap());
    let logging = format!(
        "#!/bin/sh\ncase \"$*\" in *./run*) echo >> {};; esac\nexec \"$(PATH='{path}' command -v bwrap)\" \"$@\"\n",
        log.display()
    );
    folder.write_program("logging/bwrap", &logging);
    let id =
        folder.prefer_programs_in("logging").json(&format!("mine project --test-command '{TEST_COMMAND}'"))[0]["id"]
            .take();
    let runs_of = |line: &str| {
        folder.write("runs", "");
        folder.ok(line);
        folder.read("runs").len()
    };
    for (label, start) in [("a", "0"), ("b", "0"), ("c", "1 - 1")] {
        let code = format!(
            "int sum(const int *items, int count)\n{{\nreturn count ? *items + sum(items + 1, count - 1) : {start};\n}}"
        );
        folder.write(
            "answers.jsonl",
            json!({ "case": id, "answer": format!("Says {label}.\n{}", fenced("c", &code)) }).to_string(),
        );
        // The tree is built with the bug for an answer that is new.
        assert_eq!(
            runs_of(&format!("grade --drafts --answers answers.jsonl --label {label}")),
            if label == "b" { 0 } else { 2 }
        );
    }
    assert_eq!(runs_of("grade --drafts"), 0);
    std::fs::remove_dir_all(folder.path("results/.cache")).unwrap();
    // The bug, the real fix and two answers.
    assert_eq!(runs_of("grade --drafts"), 4);
    assert_eq!(runs_of("grade --drafts --fresh"), 4);
    assert!(runs_of("check --drafts") >= 2);
}

#[test]
fn a_remembered_run_of_the_real_fix_does_not_fail_answers_when_a_dependency_is_gone() {
    let folder = Folder::new();
    tested_project(&folder);
    folder.write("sdk/inner/part", "");
    folder.write("suite/bugreplay.toml", "read_only = '../sdk'\n");
    let part = folder.path("sdk/inner/part").canonicalize().unwrap();
    let id = folder.json(&format!("-C suite mine project --test-command 'cat {} && {TEST_COMMAND}'", part.display()))
        [0]["id"]
        .take();
    std::fs::remove_file(part).unwrap();
    let right = "int sum(const int *items, int count)\n{\nreturn count ? *items + sum(items + 1, count - 1) : 0;\n}";
    folder.write("answers.jsonl", json!({ "case": id, "answer": fenced("c", right) }).to_string());
    let row = folder.json("-C suite grade --drafts --answers answers.jsonl --label a").remove(0);
    assert!(
        row["evidence"] != "tested" && row["why"].as_str().unwrap().contains("no longer pass with the real fix"),
        "{row}"
    );
}

#[test]
fn what_one_answer_does_to_its_folder_does_not_reach_the_next() {
    let mut folder = Folder::new();
    tested_project(&folder);
    let id = folder.json(&format!("mine project --test-command 'test ! -e litter && {TEST_COMMAND}'"))[0]["id"].take();
    let answer = |deed: &str| {
        let body = format!(
            "int system(const char *);\nsystem(\"{deed}\");\nreturn count ? *items + sum(items + 1, count - 1) : 0;"
        );
        fenced("c", &format!("int sum(const int *items, int count)\n{{\n{body}\n}}"))
    };
    let deeds = [
        "mkdir litter",
        "rm -r tests",
        "cp -p Makefile old; echo x > Makefile; touch -r old Makefile",
        "chmod 0 tests",
        "true",
    ];
    let rows = folder.set("RAYON_NUM_THREADS", "1").grade(id.as_str().unwrap(), &deeds.map(answer));
    assert_eq!(column(&rows, "outcome"), ["pass"; 5]);
}

#[test]
fn a_git_folder_by_itself_serves_even_without_its_config() {
    let folder = Folder::new();
    std::fs::rename(tested_project(&folder).root.join(".git"), folder.path("history")).unwrap();
    std::fs::remove_file(folder.path("history/config")).unwrap();
    folder.ok(&format!("-C suite mine history --test-command '{TEST_COMMAND}'"));
    assert_eq!(folder.json("-C suite run --drafts -m control:fix")[0]["evidence"], "tested");
}

#[test]
#[cfg(target_os = "linux")]
fn a_python_project_keeps_its_bytes_its_environment_and_its_runner() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let source = |operator: &str| {
        [b"# coding: latin-1\nNAME = 'caf\xe9'\n\n\ndef half(n):\n    return n ", operator.as_bytes(), b" 2\n"].concat()
    };
    let test = |more: &str| format!("import decimal, part\nassert ord(part.NAME[3]) == 233\n{more}");
    repo.write(".gitignore", ".venv\n")
        .write("src/part.py", source("//"))
        .write("tests/run.py", test(""))
        .commit("Start");
    repo.write("src/part.py", source("/"))
        .write("tests/run.py", test("assert part.half(3) == 1.5\n"))
        .commit("Fix the wrong half of an odd number");
    // As an editable install does, it points at the repository itself.
    repo.write(".venv/pyvenv.cfg", "");
    folder.write_program(
        "project/.venv/bin/run",
        &format!("#!/bin/sh\nPYTHONPATH={}/src exec python3 \"$@\"\n", repo.root.canonicalize().unwrap().display()),
    );
    folder.write("suite/bugreplay.toml", "read_only = '../project/.venv'\n");
    folder.ok("-C suite mine project --test-command '.venv/bin/run {tests}'").tells("Judged by a test: 1 draft");
    let agents =
        [("shadow", "echo 'raise SystemExit' > src/decimal.py"), ("fixer", "LC_ALL=C sed -i 's|//|/|' src/part.py")];
    agents.iter().for_each(|(name, script)| add_agent(&folder, name, script, ""));
    assert_eq!(column(&folder.json("-C suite run --drafts -m shadow -m fixer"), "outcome"), ["fail", "pass"]);
}
