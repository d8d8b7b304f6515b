//! Histories as people have them.

use crate::support::repo::Repo;
use crate::support::samples::ring_project;
use crate::support::{Folder, column};

#[track_caller]
fn mined(folder: &Folder, repo: &str) -> Vec<String> {
    let suite = format!("suite-{}", repo.replace('/', "-"));
    let rows = folder.json(&format!("-C {suite} mine {repo}"));
    sorted(column(&rows, "commit").into_iter().map(String::from))
}

fn sorted(ids: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut ids = Vec::from_iter(ids);
    ids.sort();
    ids
}

fn clone(repo: &Repo, flags: &str, name: &str) {
    repo.git("config uploadpack.allowFilter true");
    repo.git(&format!("clone -q {flags} file://{} ../{name}", repo.root.display()));
}

#[test]
fn every_kind_of_whole_clone_gives_the_same_drafts_and_is_not_written_to() {
    let folder = Folder::new();
    let (repo, fixes) = ring_project(&folder);
    clone(&repo, "--bare", "bare");
    clone(&repo, "", "sparse");
    repo.git("-C ../sparse sparse-checkout set --sparse-index include");
    clone(&repo, "", "split");
    repo.git("-C ../split update-index --split-index");
    repo.git("worktree add -q --detach ../linked");
    for name in ["project", "bare", "sparse", "split", "linked", "project/src"] {
        let before = folder.snapshot(name);
        assert_eq!(mined(&folder, name), sorted(fixes.clone()), "{name}");
        assert_eq!(folder.snapshot(name), before, "{name}");
    }
    assert!(mined(&folder, "project/include").is_empty());
}

#[test]
fn what_a_shallow_or_partial_clone_lacks_is_skipped_and_counted() {
    let folder = Folder::new();
    let (repo, [_, _, newest]) = ring_project(&folder);
    clone(&repo, "--depth 3", "shallow");
    assert_eq!(mined(&folder, "shallow"), [newest]);
    clone(&repo, "--filter=blob:none", "partial");
    folder.ok("mine partial").tells("4  files not in this clone").tells("git fetch --refetch");
}

#[test]
fn a_repository_that_cannot_be_mined_says_why() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "unborn");
    folder.ok("mine unborn").tells("no commits yet");
    repo.write(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nfuture = true\n");
    folder.run("mine unborn").exits(2).tells("extensions.future").tells("git clone");
}

#[test]
fn merges_submodules_and_renames_hide_no_fix() {
    let folder = Folder::new();
    let (repo, fixes) = ring_project(&folder);
    repo.git("checkout -q -b side");
    repo.git("mv src/ring.c src/circle.c");
    let renamed = repo.edit("src/circle.c", "ring->size = size;", "ring->size = size - 1;").commit("Fix an overflow");
    repo.git("checkout -q main");
    repo.git("merge -q --no-ff -m 'Merge the fix for a wrong total' side");
    repo.git(&format!("update-index --add --cacheinfo 160000,{renamed},library"));
    repo.git("commit -q -m 'Fix a crash by updating the library'");
    assert_eq!(mined(&folder, "project"), sorted(fixes.into_iter().chain([renamed])));
}

#[test]
fn crlf_and_latin_1_give_a_sound_case() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let text = |bound: &str| {
        [b"/* caf\xe9 */\r\nint last(int *v, int n)\r\n{\r\n    return v[", bound.as_bytes(), b"];\r\n}\r\n"].concat()
    };
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9.c");
    // Some file systems refuse such a name.
    let file = if cfg!(target_os = "linux") { repo.root.join(name) } else { repo.root.join("cafe.c") };
    crate::support::write(&file, text("n"));
    repo.commit("Start");
    crate::support::write(&file, text("n - 1"));
    let fix = repo.commit(b"Fix a read out of bounds in the caf\xe9 list");
    assert_eq!(mined(&folder, "project"), [fix]);
    assert_eq!(folder.json("-C suite-project check --drafts")[0]["sound"], true);
}

#[test]
fn the_drafts_do_not_depend_on_the_number_of_threads() {
    let mut folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let function = |number| format!("def last_{number}(items):\n    return items[len(items) + {number}]\n\n\n");
    repo.write("lists.py", (0..70).map(function).collect::<String>()).commit("Start");
    for number in 0..70 {
        repo.edit("lists.py", &format!("+ {number}]"), &format!("- {number}]")).commit("Fix a crash on a short list");
    }
    let [one, many] = ["1", "7"].map(|threads| {
        folder.set("RAYON_NUM_THREADS", threads).ok(&format!("-C {threads} mine project --limit 12"));
        folder.snapshot(threads).into_values().collect::<Vec<_>>()
    });
    assert!(one.len() > 12 && one == many);
}
