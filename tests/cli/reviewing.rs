//! `review`, in a real terminal and without one.

use crate::support::repo::Repo;
use crate::support::samples::ring_project;
use crate::support::terminal::Terminal;
use crate::support::{Folder, column};

/// A folder with three drafts, and their ids in the order of review.
fn drafted() -> (Folder, Vec<String>) {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("mine project");
    let ids = column(&folder.json("list --drafts"), "id").into_iter().map(String::from).collect();
    (folder, ids)
}

#[test]
fn without_a_terminal_it_prints_the_commands() {
    let (folder, ids) = drafted();
    folder.ok("review").prints(&format!("accept {}", ids[0])).prints(&format!("reject {}", ids[2]));
}

#[test]
fn single_keys_accept_reject_skip_and_undo() {
    let (folder, ids) = drafted();
    let terminal = Terminal::start(&folder, "bugreplay review");
    terminal.shows("Draft 1 of 3").shows("Decided by: claims, compiles, fix").shows("+     if (ring == NULL)");
    terminal.press("End").shows("Explain the cause briefly");
    terminal.press("r").shows("Draft 2 of 3").press("u").shows("Draft 1 of 3");
    terminal
        .press("c")
        .shows("now required")
        .press("a")
        .shows("Draft 2 of 3")
        .press("r")
        .press("s")
        .shows("last draft");
    terminal.press("q").shows("Accepted 1 and rejected 1; 1 draft left.");
    assert!(!folder.read(&format!("cases/{}.toml", ids[0])).contains("\"concepts\""));
    assert!(folder.path(&format!("cases/rejected/{}.toml", ids[1])).exists());
    assert!(folder.path(&format!("cases/drafts/{}.toml", ids[2])).exists());
}

#[test]
fn an_edit_is_proved_again_at_once() {
    let (folder, _) = drafted();
    folder.write("edit.sh", "sed 's/Find the cause/Add if (ring == NULL)/' \"$1\" >edited && cp edited \"$1\"\n");
    let terminal = Terminal::start(&folder, "EDITOR='sh edit.sh' bugreplay review");
    terminal.shows("Sound").press("e").shows("Unsound: The question gives the fix away");
    terminal.press("a").shows("It is unsound").shows("Draft 1 of 3");
}

#[test]
fn the_terminal_is_restored_after_ctrl_c_and_after_a_signal() {
    for is_signalled in [false, true] {
        let (folder, _) = drafted();
        let script = r#"before=$(stty -g); sh -c 'echo $$ >pid; exec "$0" review' "$BINARY"; status=$?
            [ "$before" = "$(stty -g)" ] && echo "restored $status""#;
        let terminal = Terminal::start(&folder, script);
        terminal.shows("Draft 1 of 3");
        match is_signalled {
            true => assert!(signal(&folder, "TERM")),
            false => _ = terminal.press("C-c"),
        }
        assert!(!terminal.shows("restored 130").screen().contains("Draft 1 of 3"));
    }
}

fn signal(folder: &Folder, name: &str) -> bool {
    let line = format!("kill -{name} {}", folder.read("pid"));
    std::process::Command::new("sh").args(["-c", &line]).output().unwrap().status.success()
}

#[test]
fn it_ends_when_its_terminal_closes() {
    let (folder, _) = drafted();
    Terminal::start(&folder, r#"sh -c 'echo $$ >pid; exec "$0" review' "$BINARY""#).shows("Draft 1 of 3");
    let has_ended = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(25));
        let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", folder.read("pid").trim()]).output();
        matches!(state.unwrap().stdout.trim_ascii().first(), None | Some(b'Z'))
    });
    assert!(has_ended || !signal(&folder, "KILL"));
}

#[test]
fn it_shows_later_commits_to_the_function_and_a_fix_that_only_indents() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("a.py", "def total(xs):\n    s = 0\n    for x in xs:\n        s += x\n        return s\n")
        .commit("Start");
    repo.edit("a.py", "        return", "    return").commit("Fix a wrong total");
    repo.edit("a.py", "def total", "def first(xs):\n    a = xs[0]\n    return a\n\n\ndef total").commit("Add first");
    repo.edit("a.py", "xs[0]", "xs[-1]").commit("Turn around");
    repo.edit("a.py", "s = 0", "s = 0.0").commit("Count in floats");
    folder.ok("mine project --commit HEAD~3");
    let terminal = Terminal::start(&folder, "bugreplay review");
    let screen = terminal.shows("Count in floats").shows("-         return s").shows("+     return s").screen();
    assert!(!screen.contains("Add first") && !screen.contains("Turn around"), "{screen}");
}
