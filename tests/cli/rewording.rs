//! `reword`: a model writes the question, and its words are proved.

use serde_json::{Value, json};

use crate::support::repo::Repo;
use crate::support::samples::ring_project;
use crate::support::server::{Response, Server};
use crate::support::{Folder, column};

const REPORT: &str = "Calling it on https://example.com/a with three items gives garbage. It should give their sum.";

/// Three drafts, and their ids in order: of `ring_first`, `ring_new` and `ring_sum`.
fn drafted() -> (Folder, Vec<String>) {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("mine project");
    let ids = column(&folder.json("list --drafts"), "id").into_iter().map(String::from).collect();
    (folder, ids)
}

fn replying(reply: Value) -> Server {
    Server::new(move |_| Response::answer(&reply.to_string()))
}

fn reword(folder: &Folder, server: &Server, more: &str) -> Vec<Value> {
    folder.json(&format!("reword -m writer --endpoint {} {more}", server.url))
}

fn changed(rows: &[Value]) -> Vec<bool> {
    rows.iter().map(|row| row["changed"] == true).collect()
}

#[test]
fn the_report_and_its_concepts_replace_the_miners_and_are_paid_for_once() {
    let (folder, ids) = drafted();
    let server = replying(json!({ "symptom": REPORT, "concepts": [["bound", "limit"], "garbage"], "no_bug": "N/A" }));
    let rows = reword(&folder, &server, "");
    assert_eq!(column(&rows, "id"), ids);
    assert_eq!(rows[0]["question"], format!("This code has a bug. {REPORT} Find the cause and fix it."));
    assert_eq!(rows[0]["why"], Value::Null);
    let file = folder.read(&format!("cases/drafts/{}.toml", ids[0]));
    assert!(
        file.contains("must_mention = [[\"bound\", \"limit\"]]") && file.contains("assisted_by = \"writer\""),
        "{file}"
    );
    assert_eq!(changed(&reword(&folder, &server, "")), [false; 3]);
    assert_eq!(server.chats().len(), 3);
    reword(&folder, &server, "--fresh");
    assert_eq!(server.chats().len(), 6);
    folder.ok("check --drafts");
}

#[test]
fn an_edited_question_and_an_accepted_case_change_only_when_named() {
    let (folder, ids) = drafted();
    folder.ok(&format!("accept {}", ids[0]));
    let file = format!("cases/drafts/{}.toml", ids[1]);
    folder.write(&file, folder.read(&file).replace("Find the cause", "It grows daily. Find the cause"));
    let (server, before) = (replying(json!({ "symptom": REPORT })), folder.read(&file));
    let rows = reword(&folder, &server, "");
    assert_eq!((column(&rows, "id"), changed(&rows)), (vec![&*ids[1], &*ids[2]], vec![false, true]));
    assert!(rows[0]["why"].as_str().unwrap().contains("edited") && folder.read(&file) == before);
    assert_eq!(changed(&reword(&folder, &server, &ids[..2].join(" "))), [true, true]);
}

#[test]
fn a_draft_of_an_earlier_release_counts_as_edited_if_its_words_are_not_the_messages() {
    let (folder, ids) = drafted();
    for (id, symptom) in
        ids.iter().zip(["The problem: a crash when there is no ring.", "It grows daily.", "It can crash."])
    {
        let file = format!("cases/drafts/{id}.toml");
        let line = |line: &str| match line.split(' ').next() {
            Some("question") => format!("question = 'This code has a bug. {symptom} Find the cause and fix it.'\n"),
            Some("question_hash") => String::new(),
            _ => format!("{line}\n"),
        };
        folder.write(&file, folder.read(&file).lines().map(line).collect::<String>());
    }
    assert_eq!(changed(&reword(&folder, &replying(json!({ "symptom": REPORT })), "")), [true, false, true]);
}

#[test]
fn a_refused_wording_goes_back_once_with_the_reason() {
    let (folder, _) = drafted();
    let server = Server::new(|request| {
        let symptom = match request.prompt() {
            prompt if prompt.contains("It was refused: it quotes the added line") => REPORT,
            prompt if prompt.contains("+        free(ring);") => "Memory grows without the line free(ring); there.",
            prompt if prompt.contains("+    if (ring == NULL)") => "It crashes, and the fix is to look first.",
            _ => return Response::answer("I cannot say."),
        };
        Response::answer(&json!({ "symptom": symptom }).to_string())
    });
    for _ in 0..2 {
        let rows = reword(&folder, &server, "");
        assert!(rows[1]["question"].as_str().unwrap().contains(REPORT), "{rows:?}");
        assert!(
            rows[0]["why"].as_str().unwrap().contains("refused twice: it states the cause or the remedy"),
            "{rows:?}"
        );
        assert!(rows[2]["why"].as_str().unwrap().contains("not the JSON"), "{rows:?}");
        assert_eq!(server.chats().len(), 6);
    }
}

#[test]
fn a_commit_that_is_no_bug_is_marked_and_keeps_its_question() {
    let (folder, ids) = drafted();
    let server = replying(json!({ "symptom": null, "no_bug": "It only tidies." }));
    let command = format!("reword {} -m writer --endpoint {}", ids[0], server.url);
    folder
        .ok(&command)
        .prints("no bug fix: It only tidies")
        .tells(&format!("reject {}", ids[0]))
        .tells("Reworded 0 of 1");
    folder.ok("list --drafts").prints("(may be no bug)");
    folder.ok("check --drafts").prints("It only tidies.");
}

#[test]
fn what_the_prompt_lacks_is_added_and_the_wanted_behaviour_is_told() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("price.py", "def price(n):\n    return n - 1\n");
    repo.write("bill.py", "from price import price\n\n\ndef bill():\n    return price(7) or 'free'\n").commit("Start");
    repo.write("tests/test_price.py", "assert price(0) == 0\n");
    repo.edit("price.py", "n - 1", "floor_of(n - 1)\n\n\ndef floor_of(n):\n    return max(n, 0)").commit("Fix prices");
    folder.ok("mine project --commit HEAD");
    let server = replying(
        json!({ "symptom": "A price can be negative. It should be 0", "needs": ["bill()", "floor_of"], "several_behaviours": true }),
    );
    let why = reword(&folder, &server, "")[0]["why"].to_string();
    assert!(why.contains("lacked `bill()`") && why.contains("Several behaviours"), "{why}");
    let prompt = folder.json("list --drafts")[0]["prompt"].to_string();
    assert!(
        prompt.contains("negative. It should be 0.") && prompt.contains("or 'free'") && !prompt.contains("floor_of"),
        "{prompt}"
    );
    let asked = server.chats()[0].prompt().to_owned();
    assert!(asked.contains("assert price(0) == 0") && asked.contains("def bill"), "{asked}");
}

#[test]
fn a_dry_run_or_a_failing_server_changes_nothing() {
    let (folder, _) = drafted();
    let (server, before) = (Server::new(|_| Response::error(500, "Down")), folder.snapshot("cases"));
    let command = format!("reword -m writer --endpoint {} --retries 0", server.url);
    folder.ok(&format!("{command} --dry-run")).prints("Would send 3 requests");
    assert!(server.chats().is_empty());
    folder.run(&command).exits(3).tells("To go on");
    folder.run("reword").exits(2).tells("Add -m MODEL");
    assert_eq!(folder.snapshot("cases"), before);
}

#[test]
fn mine_assist_rewords_the_new_drafts() {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok(&format!("mine project --assist writer --endpoint {}", replying(json!({ "symptom": REPORT })).url));
    assert!(column(&folder.json("list --drafts"), "question").iter().all(|question| question.contains(REPORT)));
}

#[test]
fn concepts_that_the_user_wrote_or_requires_stay() {
    let (folder, ids) = drafted();
    let files = [0, 1].map(|at| format!("cases/drafts/{}.toml", ids[at]));
    folder.write(&files[0], folder.read(&files[0]).replace("must_mention = [", "must_mention = [\"mine\", "));
    folder.write(&files[1], folder.read(&files[1]).replace("advisory = [\"concepts\"]", ""));
    let rows = reword(&folder, &replying(json!({ "symptom": REPORT, "concepts": ["banana"] })), "");
    assert_eq!(changed(&rows), [true; 3]);
    assert!(
        files.iter().all(|file| !folder.read(file).contains("banana")) && folder.read(&files[0]).contains("\"mine\"")
    );
}

#[test]
fn sloppy_json_is_read_but_an_apology_is_no_report_and_a_blank_draft_is_not_sent() {
    let (folder, ids) = drafted();
    folder.ok("new blank");
    let apology = replying(json!({ "symptom": "I am sorry, but I cannot help with that." }));
    assert_eq!(changed(&reword(&folder, &apology, &format!("blank {}", ids[0]))), [false; 2]);
    assert!(apology.chats().iter().all(|chat| !chat.prompt().contains("Paste")));
    let sloppy = Server::saying("Sure:\n```json\n{\"symptom\": \"It crashes on start,\nevery time.\",}\n```");
    assert_eq!(changed(&reword(&folder, &sloppy, &ids[1])), [true]);
}

#[test]
fn a_key_that_the_fix_renews_in_a_test_is_not_sent() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let mark = |word| format!("-----{word} RSA {} KEY-----", "PRIVATE");
    let test = |body: &str| format!("KEY = \"\"\"{}\n{}\n{}\"\"\"\n", mark("BEGIN"), body.repeat(16), mark("END"));
    repo.write("a.py", "def price(n):\n    return n - 1\n").write("tests/test_a.py", test("MIIa")).commit("Start");
    repo.edit("a.py", "- 1", "+ 1").write("tests/test_a.py", test("MIIb")).commit("Fix prices");
    folder.ok("mine project --commit HEAD");
    let server = replying(json!({ "symptom": REPORT }));
    reword(&folder, &server, "");
    assert!(!server.chats()[0].prompt().contains("MIIb"));
}
