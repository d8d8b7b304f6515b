//! The way in from a home-made script.

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Folder, fenced};

fn scripts_folder() -> Folder {
    let folder = Folder::new();
    let cases = json!([
        {
            "id": "sum", "question": "Why does sum read too far?",
            "must_mention": ["Off-by-one", "bound", "loop"], "must_not_say": ["compiler bug", "race"],
            "snippet": "int sum(int *v, int n) {\nint s = 0;\n{{MODEL_FIX}}\nreturn s;\n}",
        },
        { "id": "why", "question": "Why?", "must_mention": ["because"], "must_not_say": [], "snippet": null, "source": "a chat" },
    ]);
    folder.write("my_cases.json", cases.to_string());
    folder
}

#[test]
fn a_bare_run_uses_the_scripts_file_and_variables() {
    let server = Server::saying("An off-by-one in the LOOP, or a race.\n```c\nwhile (n--) s += v[n];\n```");
    let mut folder = scripts_folder();
    folder.set("EVAL_ENDPOINT", &server.url).set("EVAL_MODEL", "m").set("EVAL_API_KEY", "the-key-123");
    let rows = folder.json("run");
    assert_eq!((&rows[0]["concepts"], &rows[0]["bad_claims"]), (&json!("2/3"), &json!(["race"])));
    assert_eq!(rows[0]["compiles"], true);
    let chat = &server.chats()[0];
    assert_eq!((chat.path.as_str(), chat.prompt()), ("/v1/chat/completions", "Why does sum read too far?"));
    assert_eq!(chat.headers["authorization"], "Bearer the-key-123");
    assert!(!folder.read("results/m.answers.jsonl").contains("the-key-123"));
}

#[test]
fn only_the_code_is_compiled_and_there_must_be_some() {
    let answers = [
        format!("It's this; see below.\n{}That's all.", fenced("c", "while (n--) s += v[n];")),
        fenced("c", "while (n--) s += w[n];"),
        fenced("c", "s = add_all(v, n);"),
        "Look at the loop.".to_owned(),
        String::new(),
    ];
    let compiles: Vec<_> = scripts_folder().grade("sum", &answers).iter().map(|row| row["compiles"].clone()).collect();
    assert_eq!(compiles, [true, false, false, false, false]);
}

#[test]
fn old_results_compare_with_each_other_and_with_new_ones() {
    let folder = scripts_folder();
    let old = |concepts: &str, compiles: bool| {
        json!([
            { "case": "sum", "concepts": "3/3", "bad_claims": [], "compiles": compiles, "latency_s": 1.5 },
            { "case": "why", "concepts": concepts, "bad_claims": [], "compiles": null, "latency_s": 2 },
        ])
    };
    folder.write("results_a.json", old("0/1", true).to_string());
    folder.write("results_b.json", old("1/1", false).to_string());
    let changes = |sides: &str| {
        let diff = &folder.json(&format!("diff {sides}"))[0];
        json!([diff["fixed"], diff["regressed"], diff["not_compared"]])
    };
    assert_eq!(changes("results_a.json results_b.json"), json!([["why"], ["sum"], []]));
    folder.grade("why", &["because"]);
    assert_eq!(changes("results_a.json given"), json!([["why"], [], ["sum"]]));
}
