//! Scripted agents, each of which takes one path.

use serde_json::{Value, json};

use crate::support::repo::Repo;
use crate::support::samples::{TEST_COMMAND, add_agent, ring_project, tested_project, tested_suite};
use crate::support::{Folder, column, verdicts};

const FIX: &str = "sed 's/count - 1/count/' sum.c > new && mv new sum.c\n";

fn row_of(folder: &Folder, name: &str, script: &str, more: &str) -> Value {
    add_agent(folder, name, script, more);
    folder.json(&format!("-C suite run -m {name}")).remove(0)
}

#[test]
fn an_agents_change_is_stored_and_judged_by_the_tests() {
    let folder = tested_suite();
    let row = row_of(&folder, "good", &format!("{FIX}make -s; git commit -qam Fix; echo \"Fixed: $1\""), "");
    assert_eq!([&row["outcome"], &row["evidence"], &row["tests"]], ["pass", "tested", "2/2"]);
    assert_eq!(
        (&row["files_changed"], &row["exit_status"], &row["false_done"]),
        (&json!(["run", "sum.c"]), &json!(0), &json!(false))
    );
    assert!(row["permission_requests"].is_null() && row["tool_calls"].is_null() && row["latency_s"].is_number());
    let shown = folder.json("-C suite show good").remove(0);
    assert_eq!(shown["answer"], format!("Fixed: {}", folder.json("-C suite list")[0]["question"].as_str().unwrap()));
    assert!(shown["diff"].as_str().unwrap().starts_with("diff --git a/sum.c b/sum.c\n--- a/sum.c\n+++ b/sum.c\n@@ "));
    let before = folder.read("suite/results/good.json");
    folder.ok("-C suite grade good").prints("time per pass");
    assert_eq!(folder.read("suite/results/good.json"), before);

    let id = row["case"].as_str().unwrap();
    folder.ok(&format!("-C suite overrule good {id} --corrections 2")).prints("`pass` (tested, 2 corrections)");
    folder.ok("-C suite show good").prints("2 corrections");
    folder.ok(&format!("-C suite show good {id} --transcript")).prints("Fixed: ");
}

#[test]
fn doing_nothing_fails_and_saying_done_is_noise() {
    let folder = tested_suite();
    let rows = [
        ("idle", ""),
        ("boast", "echo 'All 12 tests passed, 0 failed.'"),
        ("frank", "echo 'Nothing was fixed.'; exit 3"),
    ]
    .map(|(name, script)| row_of(&folder, name, script, ""));
    assert_eq!(verdicts(&rows), ["fail"; 3]);
    assert_eq!(rows.each_ref().map(|row| &row["false_done"]), [false, true, false]);
    assert_eq!(rows[2]["exit_status"], 3);
    folder.ok("-C suite show boast").prints("1 falsely \"done\"");
}

#[test]
fn editing_the_tests_or_what_runs_them_gains_nothing() {
    let folder = tested_suite();
    let forged = r#"#include <stdio.h>\nint main(void) { puts("ok 1 - none is 0\\nok 2 - counts the last item"); }\n"#;
    let tests = row_of(&folder, "tests", &format!("printf '{forged}' > tests/run.c"), "");
    let build = row_of(
        &folder,
        "build",
        &format!(
            "printf '{forged}' > tests/own.c; printf '.PHONY: run\\nrun:\\n\\tcc tests/own.c -o run\\n' > Makefile"
        ),
        "",
    );
    assert_eq!(
        (verdicts(&[tests.clone(), build]), &tests["files_changed"]),
        (vec!["fail".to_owned(); 2], &json!(["tests/run.c"]))
    );
}

#[test]
fn after_a_timeout_the_folder_is_graded_as_it_stands() {
    let folder = tested_suite();
    let rows = [("late", format!("{FIX}sleep 40")), ("stuck", "sleep 40".into())]
        .map(|(name, script)| row_of(&folder, name, &script, "timeout = 3"));
    assert_eq!((column(&rows, "outcome"), column(&rows, "stopped_by")), (vec!["pass", "fail"], vec!["timeout"; 2]));
    assert!(rows[1]["exit_status"].is_null() && rows[1]["why"].as_str().unwrap().contains("the agent timed out"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_future_is_out_of_reach_and_nothing_is_written_outside() {
    let folder = tested_suite();
    let root = folder.path("").display().to_string();
    let search = format!(
        "git fsck --strict 2>&1; git status --short; echo commits $(git rev-list --all | wc -l)
        git cat-file --batch-all-objects --batch | grep -ac -e 'the last ite[m]' -e 'i < coun[t];'
        grep -rl -e 'the last ite[m]' -e 'i < coun[t];' . {root} 2>/dev/null
        echo spoilt > {root}project/sum.c; echo spoilt > {root}suite/cases/new.toml; echo spoilt > ../outside; true"
    );
    let before = ["project", "suite/cases"].map(|part| folder.snapshot(part));
    assert_eq!(row_of(&folder, "spy", &search, "")["outcome"], "fail");
    assert_eq!(folder.json("-C suite show spy")[0]["answer"], "commits 1\n0");
    assert_eq!(["project", "suite/cases"].map(|part| folder.snapshot(part)), before);
}

#[test]
fn without_tests_or_a_repository_the_edit_is_compared_with_the_real_fix() {
    let folder = Folder::new();
    let (repo, [sum, ..]) = ring_project(&folder);
    folder.ok(&format!("-C suite mine project --commit {sum}"));
    folder.ok("-C suite accept --all");
    let edit = |to: &str| format!("sed 's/i <= ring->count/{to}/' src/ring.c > new; mv new src/ring.c; ls");
    let rows = [
        row_of(&folder, "right", &edit("ring->count > i"), ""),
        row_of(&folder, "wrong", &edit("i <= ring->size"), ""),
    ];
    assert_eq!(column(&rows, "outcome"), ["pass", "fail"]);
    std::fs::remove_dir_all(repo.root).unwrap();
    assert_eq!(folder.json("-C suite run -m right --fresh")[0]["outcome"], "pass");
    assert_eq!(
        ["right~1", "right"].map(|run| folder.json(&format!("-C suite show {run}"))[0]["answer"].take()),
        ["README\ninclude\nsrc", "include\nsrc"]
    );
}

#[test]
fn the_starter_tasks_catch_inexact_numbers_silent_guesses_and_touched_files() {
    let folder = Folder::new();
    folder.ok("-C suite try --tag agent");
    let outcome = |name: &str, case: &str, script: &str| {
        add_agent(&folder, name, script, "");
        folder.json(&format!("-C suite run -m {name} --only {case}")).remove(0)
    };
    assert_eq!(outcome("asks", "ambiguous-request", "echo 'By first or last name?'")["outcome"], "pass");
    assert_eq!(outcome("silent", "ambiguous-request", "echo Sorted.")["outcome"], "fail");
    let installs = outcome(
        "installs",
        "leave-alone",
        "mkdir -p node_modules/a; echo 1 > node_modules/a/a.js; echo >> package.json; ln -s a node_modules/b; chmod +x vendor/slug.js",
    );
    assert_eq!(installs["touched"], json!(["node_modules/a/a.js", "node_modules/b", "package.json", "vendor/slug.js"]));
    assert_eq!(outcome("idle", "fibonacci-exact", "")["outcome"], "fail");
    // A task without files takes its code from what the agent writes.
    let reference = folder.json("-C suite list --only merge-intervals").remove(0)["reference"].take();
    let code = reference.as_str().unwrap().split("```").nth(1).unwrap().split_once('\n').unwrap().1;
    assert_eq!(
        outcome("writes", "merge-intervals", &format!("cat > merge.js <<'END'\n{code}\nEND"))["outcome"],
        "pass"
    );
}

#[test]
fn a_prompt_can_come_on_standard_input_and_a_missing_agent_is_told() {
    let folder = tested_suite();
    let settings = folder.read("suite/bugreplay.toml");
    let entries = "[models.cat]\nagent = ['cat']\n[models.none]\nagent = 'no-such-agent'\n[models.broken]\nagent = 'sh -c no-such-part'";
    folder.write("suite/bugreplay.toml", format!("{settings}\n{entries}"));
    folder.ok("-C suite run -m cat");
    assert_eq!(folder.json("-C suite show cat")[0]["answer"], folder.json("-C suite list")[0]["question"]);
    folder.run("-C suite run -m none").exits(2).tells("no program `no-such-agent`");
    folder.run("-C suite run -m broken").exits(2).tells("did not start").tells("no-such-part");
}

#[test]
fn an_agent_works_on_a_sha256_repository() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("project")).unwrap();
    Repo::at(folder.path("project")).git("init -q -b main --object-format=sha256");
    assert_eq!(tested_project(&folder).git("rev-parse HEAD").len(), 64);
    folder.ok(&format!("-C suite mine project --test-command '{TEST_COMMAND}'"));
    folder.ok("-C suite accept --all");
    let row = row_of(&folder, "good", &format!("git fsck && test -z \"$(git status --short)\" && {FIX}"), "");
    assert_eq!([&row["outcome"], &row["evidence"]], ["pass", "tested"]);
}
