//! A suite with cases from several repositories, and a colleague's clone of it.

use crate::support::repo::Repo;
use crate::support::samples::{TEST_COMMAND, tested_project};
use crate::support::{Folder, column};

const CONTROLS: &str = "run -m control:fix -m control:unchanged";

/// `suite/` has one tested case of `project/` and one of `parser/`, whose tests run in another way.
fn two_repositories() -> Folder {
    let folder = Folder::new();
    tested_project(&folder).git("remote add origin https://me:hunter2@example.com/me/project.git");
    let parser = Repo::new(&folder, "parser");
    parser.write("half.sh", "half() {\n    echo $(($1 / 3))\n}\n").commit("Start");
    parser
        .edit("half.sh", "/ 3", "/ 2")
        .write("tests/run.sh", ". ./half.sh\necho 1..1\n[ $(half 6) = 3 ] && echo ok 1 || echo not ok 1\n");
    parser.commit("Fix a wrong half when the number is even");
    parser.git("remote add origin git@example.com:me/parser");
    folder.ok(&format!("-C suite mine project --test-command '{TEST_COMMAND}'"));
    folder.ok("-C suite mine parser --commit HEAD");
    folder.ok("-C suite add-tests --tag parser --test-command 'sh tests/run.sh'");
    folder.ok("-C suite accept --all");
    folder
}

#[test]
fn each_case_names_its_repository_and_is_tested_in_it() {
    let folder = two_repositories();
    let settings: toml::Value = toml::from_str(&folder.read("suite/bugreplay.toml")).unwrap();
    assert_eq!(settings["repo"].as_str(), Some("../project"));
    for (name, url, command) in [
        ("project", "https://example.com/me/project.git", TEST_COMMAND),
        ("parser", "git@example.com:me/parser", "sh tests/run.sh"),
    ] {
        let entry = ["path", "url", "test_command"].map(|field| settings["repos"][name][field].as_str().unwrap());
        assert_eq!(entry, [&format!("../{name}"), url, command]);
        let cases = folder.json(&format!("-C suite list --tag {name}"));
        assert!(
            folder
                .read(&format!("suite/cases/{}.toml", column(&cases, "id").concat()))
                .contains(&format!("repo = \"{name}\""))
        );
    }
    let rows = folder.json(&format!("-C suite {CONTROLS}"));
    assert_eq!(
        (column(&rows, "evidence"), column(&rows, "outcome")),
        (vec!["tested"; 4], vec!["pass", "pass", "fail", "fail"])
    );
}

#[test]
fn tables_diff_and_the_report_are_split_by_repository() {
    let folder = two_repositories();
    folder.ok(&format!("-C suite {CONTROLS}")).prints("passed, by repository  parser  project");
    assert_eq!(folder.json("-C suite show control_fix --tag parser").len(), 1);
    folder.run("-C suite show --tag parsre").exits(2).tells("Did you mean `parser`?");
    let diff = "-C suite diff control_fix control_unchanged";
    let regressed = |object: &serde_json::Value| object["regressed"].as_array().unwrap().len();
    let (whole, part) = (&folder.json(diff)[0], &folder.json(&format!("{diff} --tag project"))[0]);
    assert_eq!([whole, &whole["repos"]["parser"], part].map(regressed), [2, 1, 1]);
    folder.ok(diff).prints("repository  control_fix");
    for (flags, shown, hidden) in [
        ("", ">parser<", "repository 1"),
        ("--no-code", ">repository 1<", ">parser<"),
        ("--tag project", "sum-", "half-"),
    ] {
        folder.ok(&format!("-C suite report -o page.html {flags}"));
        assert!(folder.read("page.html").contains(shown) && !folder.read("page.html").contains(hidden), "{flags}");
    }
}

#[test]
fn a_colleague_is_told_what_to_clone_and_edits_no_tracked_file() {
    let folder = two_repositories();
    Repo::new(&folder, "suite").commit("Start");
    let clone = Repo::at(folder.path("suite")).cloned("theirs", "");
    for name in ["project", "parser"] {
        std::fs::rename(folder.path(name), folder.path(&format!("my-{name}"))).unwrap();
    }
    let advice = "git clone -- git@example.com:me/parser theirs/../parser";
    folder.run("-C theirs doctor").exits(1).prints(advice).prints("bugreplay.local.toml");
    folder.write("theirs/bugreplay.local.toml", "[repos.parser]\npath = '../my-parser'\n");
    // A clone that is mined is known by its commits.
    Repo::at(folder.path("my-project")).edit("sum.c", "return items[0]", "return items ? items[0] : 0");
    folder.ok("-C theirs new first --from-diff my-project");
    assert!(folder.read("theirs/cases/drafts/first.toml").contains("repo = \"project\""));
    folder.ok("-C theirs doctor");
    assert_eq!(column(&folder.json("-C theirs run -m control:fix"), "evidence"), ["tested"; 2]);
    let changed = clone.git("status --short");
    assert!(!changed.contains("bugreplay."), "{changed}");
}

#[test]
fn a_case_that_names_no_repository_finds_its_commit_in_any() {
    let folder = two_repositories();
    for file in std::fs::read_dir(folder.path("suite/cases")).unwrap().flatten().filter(|it| it.path().is_file()) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        std::fs::write(file.path(), text.replace("repo = \"parser\"\n", "").replace("repo = \"project\"\n", ""))
            .unwrap();
    }
    assert_eq!(column(&folder.json("-C suite run -m control:fix"), "evidence"), ["tested"; 2]);
}

#[test]
fn a_url_with_a_password_is_refused_and_not_echoed() {
    let folder = Folder::new();
    folder.write("bugreplay.toml", "[repos.a]\nurl = 'https://me:hunter2@example.com/a'\n");
    folder.run("list").exits(2).tells("[repos.a] seems to hold a password").never_says("hunter2");
}
