//! The real OpenCode and Aider, led to the right edit by a scripted endpoint. `scripts/test.sh` installs OpenCode.

use serde_json::{Value, json};

use crate::support::samples::tested_suite;
use crate::support::server::{Response, Server, delta, finish};

fn row_of(agent: &str, server: &Server) -> Value {
    let folder = tested_suite();
    let output =
        folder.ok(&format!("-C suite run -m m --agent {agent} --timeout 240 --json --endpoint {}", server.url));
    let (row, shown) = (output.rows().remove(0), folder.json(&format!("-C suite show {agent}-m")).remove(0));
    assert_eq!(
        [&row["outcome"], &row["evidence"]],
        ["pass", "tested"],
        "{}",
        folder.read(&format!("suite/results/{agent}-m.answers.jsonl"))
    );
    assert!(shown["answer"].as_str().unwrap().starts_with("The loop stopped early."), "{shown}");
    assert_eq!(row["files_changed"], json!(["sum.c"]));
    row
}

#[test]
#[ignore = "needs opencode on PATH"]
fn opencode_makes_the_edit() {
    let server = Server::new(|request| {
        let call = |name: &str, arguments: Value| {
            let call = json!({ "index": 0, "id": name, "type": "function", "function": { "name": name, "arguments": arguments.to_string() } });
            Response::events(&[
                json!({ "choices": [{ "delta": { "tool_calls": [call] }, "finish_reason": "tool_calls" }] }),
            ])
        };
        match request.body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool").count() {
            0 => call("read", json!({ "filePath": "sum.c" })),
            1 => call("edit", json!({ "filePath": "sum.c", "oldString": "count - 1", "newString": "count" })),
            _ => Response::events(&[delta("The loop stopped early."), finish()]),
        }
    });
    let row = row_of("opencode", &server);
    assert_eq!([&row["requests"], &row["tool_calls"], &row["permission_requests"]], [3, 2, 0]);
}

#[test]
#[ignore = "needs aider on PATH"]
fn aider_makes_the_edit() {
    let server = Server::new(|request| {
        let texts =
            request.body["messages"].as_array().unwrap().iter().filter_map(|message| message["content"].as_str());
        let file = texts.into_iter().find_map(|text| text.split("sum.c\n```\n").nth(1)?.split("```").next());
        let reply = file.map_or("Please add sum.c to the chat.".into(), |file| {
            format!("The loop stopped early.\n\nsum.c\n```\n{}```\n", file.replace("count - 1", "count"))
        });
        Response::events(&[delta(&reply), finish()])
    });
    assert!(row_of("aider", &server)["permission_requests"].is_null());
}
