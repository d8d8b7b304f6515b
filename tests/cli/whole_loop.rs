//! From a history to a comparison.

use serde_json::{Value, json};

use crate::support::samples::ring_project;
use crate::support::server::{Response, Server};
use crate::support::{Folder, column, fenced};

#[test]
fn the_controls_mark_both_ends_even_after_the_repository_is_gone_and_the_suite_moved() {
    let folder = Folder::new();
    let (repo, mut fixes) = ring_project(&folder);
    let drafts = folder.json("-C suite mine project");
    let mut mined = column(&drafts, "commit");
    mined.sort();
    fixes.sort();
    assert_eq!(mined, fixes);
    folder.ok("-C suite accept --all").prints("Accepted 3 cases");

    let check_controls = |suite: &str| {
        for (control, outcome) in [("fix", "pass"), ("unchanged", "fail")] {
            let rows = folder.json(&format!("-C {suite} run --fresh -m control:{control}"));
            assert_eq!(column(&rows, "outcome"), [outcome; 3]);
        }
    };
    check_controls("suite");
    std::fs::remove_dir_all(&repo.root).unwrap();
    std::fs::rename(folder.path("suite"), folder.path("moved")).unwrap();
    check_controls("moved");
}

#[test]
fn two_models_are_asked_graded_and_compared() {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("mine project");
    folder.ok("accept --all");
    let server = Server::new(|request| match request.body["model"] == "new" && request.prompt().contains("total") {
        true => Response::answer(&fenced("c", "for (int i = 0; ring->count > i; i++)")),
        false => Response::answer("No idea."),
    });
    folder.ok(&format!("run -m old -m new --endpoint {}", server.url));

    let cases = folder.json("list");
    let sent: Vec<_> = server.chats().iter().map(|chat| chat.body["messages"].clone()).collect();
    for case in &cases {
        let expected = json!([{ "role": "user", "content": case["prompt"] }]);
        assert_eq!(sent.iter().filter(|messages| **messages == expected).count(), 2);
    }
    let sum = column(&cases, "id").into_iter().find(|id| id.starts_with("ring-sum-")).unwrap();
    let expected = json!({ "fixed": [sum], "regressed": [], "not_compared": [], "p_value": 1.0, "verdict": "unclear" });
    let diff = folder.json("diff old new").remove(0);
    expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&diff[field], value, "{field}"));
    folder.run("diff new old --fail-on-regression").exits(1).prints("Regressed");
    folder.ok(&format!("show new {sum}")).prints("ring->count > i").prints("i < ring->count");
}

#[test]
fn a_rejected_fix_is_not_proposed_again_and_edits_stay() {
    let folder = Folder::new();
    ring_project(&folder);
    let drafts = folder.json("mine project --limit 2");
    let ids = column(&drafts, "id");
    folder.ok(&format!("reject {}", ids[0]));
    let kept = format!("cases/drafts/{}.toml", ids[1]);
    let edited = format!("# mine\n{}", folder.read(&kept));
    folder.write(&kept, &edited);

    let again = folder.json("mine");
    assert_eq!(again.len(), 1);
    assert!(!ids.contains(&again[0]["id"].as_str().unwrap()));
    assert_eq!(folder.read(&kept), edited);
    assert!(folder.path(&format!("cases/rejected/{}.toml", ids[0])).exists());
}

#[test]
fn an_unsound_draft_is_left_behind_unless_forced() {
    let folder = Folder::new();
    folder.write("cases/drafts/a.toml", "id = 'a'\nquestion = 'Why?'\nmust_mention = ['because']\nreference = 'No.'\n");
    folder.run("accept --all").exits(1).tells("--force");
    assert!(folder.path("cases/drafts/a.toml").exists());
    folder.ok("accept a --force");
    assert!(folder.path("cases/a.toml").exists());
}

#[test]
fn init_writes_settings_once() {
    let folder = Folder::new();
    folder.ok("init");
    assert!(folder.read("bugreplay.toml").contains("# [models."));
    folder.write("bugreplay.toml", "local_only = true\n");
    folder.ok("init");
    assert_eq!(folder.read("bugreplay.toml"), "local_only = true\n");
}

#[test]
fn the_committed_results_are_what_the_committed_answers_grade_to() {
    let folder = Folder::new();
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for part in ["cases", "snippets", "results"] {
        for file in walkdir::WalkDir::new(checkout.join(part)).into_iter().flatten().filter(|it| it.path().is_file()) {
            let relative = file.path().strip_prefix(checkout).unwrap().to_str().unwrap();
            folder.write(relative, std::fs::read(file.path()).unwrap());
        }
    }
    // The compiler's wording, which is in `why`, differs between machines.
    let stored = |label: &str| {
        let results: Value = serde_json::from_str(&folder.read(&format!("results/{label}.json"))).unwrap();
        let verdict = |row: &Value| ["case", "fingerprint", "outcome"].map(|field| row[field].clone());
        results["rows"].as_array().unwrap().iter().map(verdict).collect::<Vec<_>>()
    };
    for label in ["strong", "smollm2-1.7b"] {
        let before = stored(label);
        folder.ok(&format!("grade {label}"));
        assert_eq!(stored(label), before);
    }
}
