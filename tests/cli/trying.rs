//! `bugreplay try`.

use crate::support::samples::ring_project;
use crate::support::server::Server;
use crate::support::{Folder, Output, column};

#[test]
fn the_starter_cases_are_sound_and_the_controls_run_without_a_model() {
    let folder = Folder::new();
    let rows = folder.ok("try --json").tells("only the controls ran").rows();
    assert!(rows.len() >= 2 * 12);
    for row in &rows {
        assert_eq!(row["outcome"], if row["label"] == "control_fix" { "pass" } else { "fail" }, "{row}");
    }
    folder.ok("-C bugreplay-try check");
}

#[test]
fn a_repository_is_mined_and_run_in_a_folder_that_git_ignores() {
    let (folder, server) = (Folder::new(), Server::saying("No idea."));
    let (repo, _) = ring_project(&folder);
    let line = format!("try . --limit 2 --json -m m --endpoint {}", server.url);
    let rows = Output::of(folder.command(&line).current_dir(&repo.root)).exits(0).tells("Next:").rows();
    assert_eq!(column(&rows, "label"), [["control_fix"; 2], ["control_unchanged"; 2], ["m"; 2]].concat());
    assert!(repo.root.join("bugreplay-try/results/m.json").exists());
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn mined_code_goes_to_a_public_host_only_with_consent() {
    // The proxy stands in for the host, so that nothing leaves this machine.
    let (mut folder, proxy) = (Folder::new(), Server::saying("No idea."));
    ring_project(&folder);
    folder.set("http_proxy", &proxy.origin);
    let line = "try project -m m --endpoint http://models.invalid/v1";
    folder.run(line).exits(2).tells("models.invalid").tells("src/ring.c").tells("--yes");
    assert!(proxy.chats().is_empty());
    folder.ok(&format!("{line} --yes"));
    assert_eq!(proxy.chats().len(), 3);
}

#[test]
fn drafts_that_are_there_already_are_tried_and_stay_drafts() {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("-C suite mine project");
    assert_eq!(folder.json("-C suite try project").len(), 6);
    assert!(folder.json("-C suite list").is_empty());
}

#[test]
fn two_models_are_compared_at_the_end() {
    let (folder, server) = (Folder::new(), Server::saying("No idea."));
    ring_project(&folder);
    let output = folder.ok(&format!("try project --limit 1 -m a -m b --endpoint {}", server.url));
    output.prints("a and b have the same verdicts, on 1 case.");
}
