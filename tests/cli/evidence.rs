//! A verdict stays with the answer that it judged, on any machine, and stands for no other.

use crate::support::repo::Repo;
use crate::support::samples::{code_case, keyword_suite, tested_suite};
use crate::support::server::Server;
use crate::support::{Folder, column, fenced};

/// Two runs of `m` on the tested case, of which the first is right and unlike the real fix, and the second wrong.
fn tested_twice() -> (Folder, String) {
    let folder = tested_suite();
    let id = column(&folder.json("-C suite list"), "id").concat();
    for body in ["return count ? *items + sum(items + 1, count - 1) : 0;", "return count;"] {
        import(&folder, "suite", &id, body);
    }
    (folder, id)
}

fn import(folder: &Folder, suite: &str, id: &str, body: &str) -> crate::support::Output {
    let answer = fenced("c", &format!("int sum(const int *items, int count)\n{{\n    {body}\n}}"));
    folder.write("answers.jsonl", serde_json::json!({ "case": id, "answer": answer }).to_string());
    folder.ok(&format!("-C {suite} grade --answers answers.jsonl --label m"))
}

#[test]
fn a_clone_that_cannot_run_the_tests_keeps_their_verdicts_for_every_run() {
    for lacks in ["repository", "sandbox", "compiler"] {
        let (mut folder, _) = tested_twice();
        Repo::new(&folder, "suite").commit("Start");
        let clone = Repo::at(folder.path("suite")).cloned("clone", "");
        match lacks {
            "repository" => std::fs::remove_dir_all(folder.path("project")).unwrap(),
            "sandbox" => _ = folder.break_the_sandbox(),
            _ => _ = folder.set("CC", "no-such-cc"),
        }
        folder.ok("-C clone grade").never_says("No stored verdict").tells("keep their stored verdicts");
        assert_eq!(clone.git("status --short"), "", "{lacks}");
        let rows = folder.json("-C clone show");
        assert_eq!(
            (column(&rows, "outcome"), column(&rows, "evidence")),
            (vec!["fail", "pass"], vec!["tested"; 2]),
            "{lacks}"
        );
        folder.run("-C clone diff m --fail-on-regression").exits(1);
    }
}

#[test]
fn a_new_answer_that_cannot_be_tested_is_told_of_and_is_no_regression() {
    let (folder, id) = tested_twice();
    std::fs::rename(folder.path("project"), folder.path("away")).unwrap();
    import(&folder, "suite", &id, "return 0;").tells("No stored verdict covers");
    folder.run("-C suite diff m~2 m --fail-on-regression").exits(2).tells("could not be run for the other");

    // The estimate does not outlive its cause.
    folder.write("suite/bugreplay.local.toml", "repo = '../away'\n");
    assert_eq!(column(&folder.json("-C suite show m"), "evidence"), ["tested"]);
}

#[test]
fn another_compiler_is_recorded_and_is_never_blamed_on_the_model() {
    let function = |body: &str| format!("int twice(int n)\n{{\n    {body}\n}}");
    let mut folder = code_case("a.c", "", &function("return n + 2;"), &function("return n * 2;"));
    folder.write("cases/b.toml", crate::support::samples::keyword_case("b", "Why?"));
    // Only gcc has nested functions.
    let answer = fenced("c", &function("int two(void) { return 2; }\n    return n * 2;"));
    for (compiler, compiles) in [("gcc", true), ("clang", false)] {
        let rows = folder.set("CC", compiler).import(compiler, [("a", &*answer), ("b", "because")]);
        assert_eq!(rows[0]["compiles"], compiles);
        let results: serde_json::Value =
            serde_json::from_str(&folder.read(&format!("results/{compiler}.json"))).unwrap();
        assert!(results["toolchain"]["c"].as_str().unwrap().starts_with(compiler), "{results}");
        assert!(!results["rows"].to_string().contains(compiler), "{results}");
    }
    for sides in ["gcc clang", "results/gcc.json results/clang.json"] {
        let rows =
            folder.ok(&format!("diff {sides} --fail-on-regression --json")).tells("both were graded again").rows();
        assert_eq!(rows[0]["not_compared"], serde_json::json!([]));
    }
    std::fs::remove_file(folder.path("results/gcc.answers.jsonl")).unwrap();
    let rows = folder
        .ok("diff gcc clang --fail-on-regression --json")
        .tells("cannot be graded alike")
        .tells("says nothing of 1 case")
        .rows();
    assert_eq!(rows[0]["not_compared"], serde_json::json!(["a"]));
}

#[test]
fn a_restored_results_file_does_not_stand_for_a_newer_run() {
    let folder = keyword_suite(&["a", "b"]);
    let repo = Repo::new(&folder, "");
    folder.import("m", [("a", "because"), ("b", "because")]);
    repo.commit("First run");
    folder.import("m", [("a", "no"), ("b", "no")]);
    repo.git("restore results/m.json");
    assert_eq!(column(&folder.json("show m"), "outcome"), ["fail"; 2]);
    folder.run("diff m --fail-on-regression").exits(1);
}

#[test]
fn a_new_run_with_the_same_verdicts_changes_no_row() {
    let folder = keyword_suite(&["a", "b"]);
    let repo = Repo::new(&folder, "");
    for answer in ["because", "just because"] {
        repo.commit("So far");
        folder.ok(&format!("run -m m --fresh --endpoint {}", Server::saying(answer).url));
    }
    assert_eq!(repo.git("diff --numstat results/m.json"), "1\t1\tresults/m.json");
}

#[test]
fn proofs_and_verdicts_are_remembered_until_the_case_or_the_compiler_changes() {
    let mut folder = Folder::new();
    crate::support::samples::ring_project(&folder);
    let log = folder.path("compiles");
    for name in ["gcc", "clang"] {
        let script =
            format!("#!/bin/sh\ncase \"$*\" in *ring.c*) echo >> '{}' ;; esac\nexec {name} \"$@\"\n", log.display());
        folder.write_program(&format!("bin/counting-{name}"), &script);
    }
    let compiles = |folder: &Folder, line: &str| {
        folder.write("compiles", "");
        folder.ok(&format!("-C suite {line}"));
        !folder.read("compiles").is_empty()
    };
    let counting = |name: &str| log.with_file_name(format!("bin/counting-{name}")).display().to_string();
    folder.set("CC", &counting("gcc")).ok("-C suite mine project");
    let lines =
        ["accept --all", "run -m control:fix", "check", "check", "check --fresh", "run -m control:unchanged", "grade"];
    assert_eq!(lines.map(|line| compiles(&folder, line)), [false, false, true, false, true, true, false]);
    let file = format!("suite/cases/{}.toml", column(&folder.json("-C suite list"), "id")[0]);
    folder.write(&file, folder.read(&file).replace("Find the cause", "Please find the cause"));
    assert!(compiles(&folder, "check") && !compiles(&folder, "check"));
    assert!(compiles(folder.set("CC", &counting("clang")), "check"));

    let repo = Repo::new(&folder, "suite");
    repo.commit("Start");
    assert!(!repo.git("ls-files").contains(".cache"));
    std::fs::remove_dir_all(folder.path("suite/results/.cache")).unwrap();
    assert!(compiles(&folder, "check"));
}

#[test]
fn one_row_from_another_compiler_hides_no_regression_in_the_others() {
    let function = |body: &str| format!("int twice(int n)\n{{\n    {body}\n}}");
    let mut folder = code_case("a.c", "", &function("return n + 2;"), &function("return n * 2;"));
    folder.write("cases/b.toml", folder.read("cases/a.toml").replace("id = 'a'", "id = 'b'"));
    let [right, wrong] = ["return n * 2;", "return n + 2;"].map(|body| fenced("c", &function(body)));
    folder.set("CC", "gcc").import("m", [("a", &*right), ("b", &*right)]);
    folder.import("m", [("a", &*wrong), ("b", &*right)]);
    folder.set("CC", "clang").ok("grade --only b");
    let _ = std::fs::remove_dir_all(folder.path("results/.earlier"));
    folder.set("CC", "no-such-cc").run("diff m --fail-on-regression").exits(1);
}

#[test]
fn mining_another_repository_leaves_the_shared_repo_as_it_is() {
    let folder = Folder::new();
    crate::support::samples::ring_project(&folder);
    std::fs::rename(folder.path("project"), folder.path("c")).unwrap();
    folder.write("suite/bugreplay.toml", "repo = '../elsewhere'\n");
    folder.ok("-C suite mine c");
    let settings = folder.read("suite/bugreplay.toml");
    assert!(settings.contains("'../elsewhere'") && settings.contains("[repos.c-repo]"), "{settings}");
}

#[test]
fn a_fork_is_a_repository_of_its_own() {
    let folder = Folder::new();
    crate::support::samples::ring_project(&folder);
    folder.ok("-C suite mine project --limit 1");
    Repo::at(folder.path("project")).cloned("fork", "");
    folder.ok("-C suite mine fork");
    assert!(folder.read("suite/bugreplay.toml").contains("[repos.fork]"));
}

#[test]
fn verdicts_without_their_answers_pass_to_no_other_model() {
    let (folder, server) = (keyword_suite(&["a", "b"]), Server::saying("because"));
    folder.ok(&format!("run -m one --label m --endpoint {}", server.url));
    std::fs::remove_file(folder.path("results/m.answers.jsonl")).unwrap();
    folder.run(&format!("run -m two --label m --only a --endpoint {}", server.url)).exits(2).tells("those of `one`");
}

#[test]
fn the_compiler_that_a_test_calls_is_recorded_beside_the_chosen_one() {
    let mut folder = tested_suite();
    let toolchains = ["gcc", "clang"].map(|compiler| {
        folder.set("CC", compiler).ok("-C suite run -m control:fix --fresh");
        folder.read("suite/results/control_fix.json").contains(" as cc")
    });
    assert_ne!(toolchains[0], toolchains[1], "`cc` is one of the two");
}
