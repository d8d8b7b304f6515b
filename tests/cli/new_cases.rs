//! `new`: a case by hand, or from changes that are not committed yet.

use crate::support::repo::Repo;
use crate::support::samples::ring_project;
use crate::support::{Folder, Output, column, fenced};

#[test]
fn the_template_is_unsound_until_it_is_filled_in() {
    let folder = Folder::new();
    assert_eq!(folder.json("new its-wrong")[0]["id"], "its-wrong");
    folder.run("accept its-wrong").exits(1).tells("holds no code yet");
    let (file, function) = ("cases/drafts/its-wrong.toml", "int last(int n)\n{\n    return n + 1;\n}");
    let text = folder.read(file).replace("/* Paste the whole function here, as it was with the bug. */", function);
    folder.write(file, text.replace("/* Paste it here as it is with your fix. */", &function.replace('+', "-")));
    folder.ok("accept its-wrong");
    let answers = ["-1 + n", "1 + n"].map(|value| fenced("c", &function.replace("n + 1", value)));
    assert_eq!(column(&folder.grade("its-wrong", &answers), "outcome"), ["pass", "fail"]);
}

#[test]
fn an_id_that_is_taken_or_no_file_name_is_refused() {
    let folder = Folder::new();
    folder.ok("new a");
    let before = folder.snapshot("");
    for (id, cause) in [("a", "is taken"), ("../b", "could leave its folder"), (".b", "starts with a dot")] {
        folder.run(&format!("new {id}")).exits(2).tells(cause);
    }
    assert_eq!(folder.snapshot(""), before);
}

#[test]
fn from_diff_takes_staged_and_unstaged_changes_and_leaves_the_repository_alone() {
    let folder = Folder::new();
    let (repo, _) = ring_project(&folder);
    folder.run("-C suite new size --from-diff project").exits(2).tells("no uncommitted change");
    repo.edit("src/ring.c", "return ring->size;", "return ring ? ring->size : 0;").git("add .");
    repo.edit("src/ring.c", "int total = 0;", "int total = ring->size;").write("notes.txt", "To do\n");
    let before = folder.snapshot("project");
    assert_eq!(folder.json("-C suite new size --from-diff project")[0]["id"], "size");
    assert_eq!(folder.snapshot("project"), before);
    let case = &folder.json("-C suite list --drafts")[0];
    let [prompt, reference] = ["prompt", "reference"].map(|field| case[field].as_str().unwrap());
    assert!(prompt.contains("int *items;") && !prompt.contains("ring ? "), "{prompt}");
    assert!(reference.contains("ring ? ") && reference.contains("total = ring->size"), "{reference}");
    let rows = folder.json("-C suite run --drafts -m control:fix -m control:unchanged");
    assert_eq!(column(&rows, "outcome"), ["pass", "fail"]);

    repo.commit("Fix a crash when there is no ring");
    folder.ok("-C suite mine").tells("1  the same edit as another case");
}

#[test]
fn a_test_of_such_a_case_starts_from_the_commit_that_had_the_bug() {
    let folder = Folder::new();
    let (repo, _) = ring_project(&folder);
    repo.edit("src/ring.c", "return ring->size;", "return ring->count;");
    folder.ok("new size --from-diff project");
    let test = "[test]\ncommand = 'test -f README && grep -q \"return ring->count\" src/ring.c'\ntree = true\n";
    folder.write("cases/drafts/size.toml", folder.read("cases/drafts/size.toml") + test);
    let rows = folder.json("run --drafts -m control:fix");
    assert_eq!([&rows[0]["outcome"], &rows[0]["evidence"]], ["pass", "tested"]);
}

#[test]
fn a_new_file_belongs_to_the_fix_only_if_that_uses_it() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("a.py", "def price(n):\n    return n - 1\n")
        .write("b.py", "def other():\n    return 1\n")
        .commit("Start");
    repo.write("a.py", "from tax import rounded\n\n\ndef price(n):\n    return rounded(n)\n");
    repo.write("tax.py", "def rounded(n):\n    return n\n").write("scratch.py", "def draft():\n    pass\n");
    repo.write("evals/bugreplay.toml", "");
    let mut inside = folder.command("new a --from-diff");
    Output::of(inside.current_dir(repo.root.join("evals"))).exits(0).tells("to price in a.py, tax.py.");
    repo.edit("b.py", "1", "2");
    folder.ok("-C suite new b --from-diff project/b.py").tells("to other in b.py.");
}
