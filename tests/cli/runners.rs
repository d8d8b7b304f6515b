//! `mine --tested` works out each runner's command with no flags, and borrows the checkout's dependencies.
//!
//! `scripts/test.sh` installs the runners, and names the folder of those from PyPI and npm in `TEST_RUNNERS`.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::repo::Repo;
use crate::support::{Folder, column, fenced};

/// Each has `2 + 0` where the fix puts `2 + 1`: the count of the items from 0 to 2.
const C: (&str, &str) = ("count.c", "int count(void)\n{\n    return 2 + 0;\n}\n");
const C_TEST: (&str, &str) = ("tests/count_test.c", "int count(void);\nint main(void) { return count() != 3; }\n");
const JAVASCRIPT: (&str, &str) = ("lib/count.js", "function count() {\n  return 2 + 0;\n}\nmodule.exports = count;\n");

fn installed(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TEST_RUNNERS").expect("scripts/test.sh sets it")).join(name)
}

/// A project in `project/` whose last commit fixes `source` and adds `tests`.
fn project(folder: &Folder, source: (&str, &str), others: &[(&str, &str)], tests: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(folder, "project");
    others.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.write(source.0, source.1).write(".gitignore", "node_modules\n.venv\n").commit("Start");
    tests.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.edit(source.0, "2 + 0", "2 + 1").commit("Fix a wrong count when the list is full");
    repo
}

/// Mines it, and returns the rows of a right answer that is not the real fix, and of a wrong one.
#[track_caller]
fn judged(folder: &Folder, command: &str) -> Vec<Value> {
    let before = folder.snapshot("project");
    folder.ok("-C suite mine project --tested --test-budget 0").tells("Judged by a test: 1 draft").tells(command);
    let case = folder.json("-C suite list --drafts").remove(0);
    let answer = |sum| serde_json::json!({ "case": case["id"], "answer": case["reference"].as_str().unwrap().replace("2 + 1", sum) });
    folder.write("answers.jsonl", format!("{}\n{}\n", answer("9 / 3"), answer("2 + 2")));
    let rows = folder.json("-C suite grade --drafts --answers answers.jsonl --label given");
    assert_eq!((column(&rows, "outcome"), column(&rows, "evidence")), (vec!["pass", "fail"], vec!["tested"; 2]));
    assert!(folder.read("suite/bugreplay.toml").contains("test_command = ") && folder.snapshot("project") == before);
    rows
}

#[test]
#[ignore = "needs the runners that scripts/test.sh installs"]
fn pytest_runs_the_cases_code_and_not_an_installed_copy() {
    let (folder, source) = (Folder::new(), ("src/tally/count.py", "def count():\n    return 2 + 0\n"));
    let test = "import only_here\nfrom tally.count import count\n\ndef test_full():\n    assert count() == 3\n";
    let others = [("src/tally/__init__.py", ""), ("tests/test_other.py", "def test_other():\n    pass\n")];
    let repo = project(&folder, source, &others, &[("tests/test_count.py", test)]);
    let environment = repo.root.join(".venv");
    assert!(
        std::process::Command::new("cp")
            .arg("-a")
            .arg(installed("python"))
            .arg(&environment)
            .status()
            .unwrap()
            .success()
    );
    let packages =
        glob::glob(&format!("{}/lib/*/site-packages", environment.display())).unwrap().next().unwrap().unwrap();
    for (path, text) in
        [("only_here.py", ""), ("tally/__init__.py", ""), ("tally/count.py", "def count():\n    return 3\n")]
    {
        crate::support::write(&packages.join(path), text);
    }
    assert_eq!(judged(&folder, "pytest")[0]["tests"], "1/1");
}

#[test]
fn nodes_own_runner_finds_the_checkouts_packages_and_the_cases_workspace() {
    let folder = Folder::new();
    let source = ("packages/count/index.js", JAVASCRIPT.1);
    let test =
        "require('node:test')('full', () => require('assert').equal(require('@own/count')(), require('three')));";
    let repo = project(&folder, source, &[("package.json", "{}")], &[("test/count.test.js", test)]);
    repo.write("node_modules/three/index.js", "module.exports = 3;").write("node_modules/@own/.keep", "");
    symlink("../../packages/count", repo.root.join("node_modules/@own/count")).unwrap();
    assert_eq!(judged(&folder, "node --test")[1]["failed_tests"][0], "full");
}

#[test]
#[ignore = "needs the runners that scripts/test.sh installs"]
fn jest_vitest_and_mocha_name_their_tests() {
    for runner in ["jest", "vitest", "mocha"] {
        let (folder, manifest) = (Folder::new(), format!(r#"{{ "scripts": {{ "test": "{runner}" }} }}"#));
        let test =
            "it('full', () => { process.stdout.write('x'); require('assert').equal(require('../lib/count')(), 3); });";
        let repo = project(&folder, JAVASCRIPT, &[("package.json", &manifest)], &[("test/count.test.js", test)]);
        symlink(installed("node_modules"), repo.root.join("node_modules")).unwrap();
        let failed = judged(&folder, &format!(".bin/{runner}"))[1]["failed_tests"].to_string();
        assert!(failed.contains("full"), "{runner}: {failed}");
    }
}

#[test]
fn a_runner_that_is_not_installed_is_named() {
    let folder = Folder::new();
    let manifest = ("package.json", r#"{ "type": "module", "scripts": { "test": "vitest run" } }"#);
    let source = ("count.js", "export function count() {\n  return 2 + 0;\n}\n");
    project(&folder, source, &[manifest], &[("count.test.js", "import { test } from 'vitest';\n")]);
    folder.ok("-C suite mine project --commit HEAD");
    folder.ok("-C suite add-tests").prints("vitest, which is not in the checkout's node_modules");
}

#[test]
fn rusts_inline_tests_are_laid_over_the_answers_file() {
    let mut folder = Folder::new();
    let rustup = std::env::var("RUSTUP_HOME").unwrap_or(format!("{}/.rustup", std::env::var("HOME").unwrap()));
    folder.set("RUSTUP_HOME", &rustup);
    let with_tests = |more: &str| {
        format!(
            "pub fn count() -> i32 {{\n    2 + 0\n}}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn some() {{\n        assert!(super::count() > 0);\n    }}\n{more}}}\n"
        )
    };
    let new = with_tests("    #[test]\n    fn full() {\n        assert_eq!(super::count(), 3);\n    }\n");
    let others = [
        (
            "Cargo.toml",
            "[package]\nname = 'tally'\nversion = '0.1.0'\n[target.'cfg(windows)'.dependencies]\nnot-downloaded = '1'\n\
            [dependencies]\npart = { path = 'part' }\n[features]\nfast = ['part/cannot-be-resolved']\n",
        ),
        ("part/Cargo.toml", "[package]\nname = 'part'\nversion = '0.1.0'\n"),
        ("part/src/lib.rs", ""),
        ("src/lib.rs", "pub mod count;\n#[test]\nfn other() {}\n"),
    ];
    project(&folder, ("src/count.rs", &with_tests("")), &others, &[("src/count.rs", &new)]);
    assert_eq!(column(&judged(&folder, "--lib -- count::"), "tests"), ["2/2", "1/2"]);
    assert!(!folder.json("-C suite list --drafts")[0]["prompt"].as_str().unwrap().contains("fn full"));

    // An agent's own version of the tests does not count.
    let edit = |sum| format!("sed -i.old 's/2 + 0/{sum}/; s/fn some/fn full/' src/count.rs; rm src/count.rs.old");
    crate::support::samples::add_agent(&folder, "right", &edit("3"), "");
    crate::support::samples::add_agent(&folder, "wrong", &edit("4"), "");
    assert_eq!(column(&folder.json("-C suite run --drafts -m right -m wrong"), "tests"), ["2/2", "1/2"]);
}

#[test]
#[ignore = "needs the runners that scripts/test.sh installs"]
fn go_builds_a_commit_from_before_modules_with_the_checkouts_manifest() {
    let (folder, source) = (Folder::new(), ("count.go", "package tally\n\nfunc Count() int {\n\treturn 2 + 0\n}\n"));
    let test = |name: &str| {
        format!(
            "package tally\n\nimport (\"fmt\"; \"testing\")\n\nfunc Test{name}(t *testing.T) {{\n\tfmt.Print(\"x\")\n\tif Count() != 3 {{\n\t\tt.Fail()\n\t}}\n}}\n"
        )
    };
    let repo = project(&folder, source, &[("other_test.go", &test("Other"))], &[("count_test.go", &test("Full"))]);
    repo.write("go.mod", "module example.com/tally\n\ngo 1.15\n").commit("Use modules");
    assert_eq!(judged(&folder, "go test")[1]["failed_tests"], serde_json::json!(["TestFull"]));
}

#[test]
#[ignore = "needs the runners that scripts/test.sh installs"]
fn cmake_and_meson_run_only_the_touched_test() {
    let cmake = "cmake_minimum_required(VERSION 3.5)\nproject(tally C)\noption(TALLY_TESTS \"\" OFF)\nenable_testing()\n\
        add_test(NAME other COMMAND true)\n";
    let cmake_test = "if(TALLY_TESTS)\nadd_executable(count_test tests/count_test.c count.c)\nadd_test(NAME count_test COMMAND count_test)\nendif()\n";
    let meson = "project('tally', 'c')\ntest('other', find_program('true'))\n";
    let meson_test = "test('count_test', executable('count_test', 'tests/count_test.c', 'count.c'))\n";
    for (file, start, more, command) in
        [("CMakeLists.txt", cmake, cmake_test, "ctest"), ("meson.build", meson, meson_test, "meson test")]
    {
        let folder = Folder::new();
        let repo = project(&folder, C, &[(file, start)], &[]);
        // The test comes in a commit of its own.
        repo.write(C_TEST.0, C_TEST.1).write(file, format!("{start}{more}")).commit("Test the count");
        assert_eq!(column(&judged(&folder, command), "tests"), ["1/1", "0/1"]);
    }
}

#[test]
#[ignore = "needs the runners that scripts/test.sh installs"]
fn a_leak_is_named_though_ctest_reports_no_message() {
    let folder = Folder::new();
    let cmake = "cmake_minimum_required(VERSION 3.5)\nproject(tally C)\nenable_testing()\n";
    let test = "add_executable(count_test tests/count_test.c count.c)\nadd_test(NAME count_test COMMAND count_test)\n";
    let repo = project(&folder, C, &[("CMakeLists.txt", cmake)], &[]);
    repo.write(C_TEST.0, C_TEST.1).write("CMakeLists.txt", format!("{cmake}{test}")).commit("Test the count");
    assert_eq!(judged(&folder, "ctest")[1]["why"], "It fails the test \"count_test\".");
    let case = folder.json("-C suite list --drafts").remove(0);
    let leak = case["reference"].as_str().unwrap().replace("2 + 1", "(__builtin_malloc(8) ? 3 : 0)");
    folder.write("answers.jsonl", serde_json::json!({ "case": case["id"], "answer": leak }).to_string());
    folder.ok("-C suite grade --drafts --answers answers.jsonl --label leaky");
    let shown = folder.ok(&format!("-C suite show leaky {}", case["id"].as_str().unwrap()));
    shown.prints("the sanitizer found a leak").prints("LeakSanitizer");
}

#[test]
fn make_runs_its_check_target() {
    let folder = Folder::new();
    let makefile = "all: count.o\n\ncheck: count.o\n\t$(CC) tests/count_test.c count.o -o run && ./run\n";
    project(&folder, C, &[("Makefile", makefile)], &[C_TEST]);
    judged(&folder, "make -s check");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the runners that scripts/test.sh installs"]
fn debians_maven_starts_and_its_settings_stay_hidden() {
    const PACKAGES: &str = "/usr/share/maven-repo";
    let folder = Folder::new();
    let plugin = |name: &str| {
        let versions =
            Path::new(PACKAGES).join(format!("org/apache/maven/plugins/maven-{name}-plugin")).read_dir().unwrap();
        let version = versions.map(|entry| entry.unwrap().file_name().into_string().unwrap()).min().unwrap();
        format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>")
    };
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>\
        <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>\
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>\
        <build><plugins>{}</plugins></build></project>",
        ["resources", "compiler", "surefire"].map(plugin).concat()
    );
    let source =
        ("src/main/java/Count.java", "class Count {\n    static int count() {\n        return 2 + 0;\n    }\n}\n");
    let test = "public class CountTest {\n@org.junit.Test public void full() {\norg.junit.Assert.assertEquals(3, Count.count());\n\
        org.junit.Assert.assertFalse(new java.io.File(\"/etc/maven/settings.xml\").exists());\n}\n}\n";
    project(&folder, source, &[("pom.xml", &pom)], &[("src/test/java/CountTest.java", test)]);
    std::fs::create_dir_all(folder.path("home/.m2")).unwrap();
    symlink(PACKAGES, folder.path("home/.m2/repository")).unwrap();
    assert_eq!(judged(&folder, "mvn")[1]["failed_tests"][0], "CountTest.full");
}

#[test]
fn a_test_of_the_fixs_own_wording_is_ignored_and_the_rest_stand() {
    let folder = Folder::new();
    let source = ("lib/count.js", "function count(n) {\n  return n + 2 + 0;\n}\nmodule.exports = count;\n");
    let test = "const test = require('node:test'), assert = require('assert'), count = require('../lib/count');\n\
        test('throws', () => assert.throws(() => count(-1)));\ntest('wording', () => assert.throws(() => count(-1), /below zero/));";
    let repo = Repo::new(&folder, "project");
    repo.write(source.0, source.1).commit("Start");
    repo.edit(source.0, "  return", "  if (n < 0) throw Error('it must not be below zero');\n  return");
    repo.write("test/count.test.js", test).commit("Fix a wrong count for negative input");
    let id = folder.json("mine project --tested")[0]["id"].take();
    let answer =
        fenced("js", "function count(n) {\n  if (n <= -1) throw new RangeError('negative');\n  return n + 2 + 0;\n}");
    let row = folder.grade(id.as_str().unwrap(), &[answer]).remove(0);
    assert_eq!([&row["outcome"], &row["tests"]], ["pass", "1/1"]);
}

#[test]
fn the_command_of_one_package_does_not_hide_anothers() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let test =
        |count| format!("require('node:test')('full', () => require('assert')(require('../lib/count')() > {count}));");
    for package in ["a", "b"] {
        repo.write(&format!("{package}/package.json"), "{}").write(&format!("{package}/test/count.test.js"), test(0));
        repo.write(&format!("{package}/lib/count.js"), JAVASCRIPT.1);
    }
    repo.commit("Start");
    for (package, sum) in [("a", "2 + 1"), ("b", "2 + 2")] {
        repo.edit(&format!("{package}/lib/count.js"), "2 + 0", sum)
            .write(&format!("{package}/test/count.test.js"), test(2));
        repo.commit("Fix a wrong count when the list is full");
        folder.ok("mine project --tested --commit HEAD").tells(&format!("cd {package} && node"));
    }
}
