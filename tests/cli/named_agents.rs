//! The real OpenCode and Aider, led to the right edit by a scripted endpoint. `scripts/test.sh` installs OpenCode.

use serde_json::{Value, json};

use crate::support::samples::tested_suite;
use crate::support::server::{Request, Response, Server, delta, finish};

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

/// The next step to the right edit. `more` is merged into each tool call.
fn next_step(request: &Request, more: Value) -> Response {
    let call = |name: &str, arguments: Value| {
        let mut call = json!({ "index": 0, "id": name, "type": "function", "function": { "name": name, "arguments": arguments.to_string() } });
        more.as_object().into_iter().flatten().for_each(|(field, value)| call[field] = value.clone());
        Response::events(&[
            json!({ "choices": [{ "delta": { "reasoning": "Let me see." } }] }),
            json!({ "choices": [{ "delta": { "tool_calls": [call] }, "finish_reason": "tool_calls" }] }),
        ])
    };
    match messages(request).filter(|message| message["role"] == "tool").count() {
        0 => call("read", json!({ "filePath": "sum.c" })),
        1 => call("edit", json!({ "filePath": "sum.c", "oldString": "count - 1", "newString": "count" })),
        _ => Response::events(&[delta("The loop stopped early."), finish()]),
    }
}

fn messages(request: &Request) -> impl Iterator<Item = &Value> {
    request.body["messages"].as_array().unwrap().iter()
}

#[test]
#[ignore = "needs opencode on PATH"]
fn opencode_makes_the_edit_where_each_signature_must_come_back() {
    let server = Server::new(|request| {
        let signature = json!({ "google": { "thought_signature": "c2lnbmF0dXJl" } });
        let mut calls = messages(request).filter_map(|message| message["tool_calls"].as_array()).flatten();
        match calls.all(|call| call["extra_content"] == signature) {
            true => next_step(request, json!({ "extra_content": signature })),
            false => Response::error(400, "Function call is missing a thought_signature in functionCall parts."),
        }
    });
    let row = row_of("opencode", &server);
    assert_eq!([&row["requests"], &row["tool_calls"], &row["permission_requests"]], [3, 2, 0]);
}

#[test]
#[ignore = "needs opencode on PATH"]
fn opencode_makes_the_edit_where_its_reasoning_and_its_limit_are_refused() {
    let server = Server::new(|request| match () {
        () if request.body.get("max_tokens").is_some() => Response::error(400, "property 'max_tokens' is unsupported"),
        () if messages(request).any(|message| message.get("reasoning_content").is_some()) => {
            Response::error(400, "property 'messages.2.assistant.reasoning_content' is unsupported")
        }
        () => next_step(request, json!({})),
    });
    assert_eq!(row_of("opencode", &server)["requests"], 3);
    assert_eq!(server.chats().len(), 3 + 2, "each is refused once");
}

#[test]
#[ignore = "needs opencode on PATH"]
fn opencode_is_not_blamed_for_a_reply_that_it_cannot_read() {
    let server = Server::new(|request| next_step(request, json!({ "index": "first" })));
    let run = format!("-C suite run -m m --agent opencode --timeout 240 --json --endpoint {}", server.url);
    assert_eq!(tested_suite().run(&run).exits(3).rows()[0]["outcome"], "error");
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
