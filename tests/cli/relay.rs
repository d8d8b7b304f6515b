//! The relay between an agent and its endpoint.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::samples::{add_agent, keyword_case, tested_suite};
use crate::support::server::{Response, Server, delta, finish};

/// An agent in Node. `chat(body)` gives the response of one request.
fn with_agent(server: &Server, script: &str, more: &str) -> Folder {
    let mut folder = Folder::new();
    folder.set("SERVICE_KEY", "sk-secret-123456").write("suite/cases/a.toml", keyword_case("a", "Why?"));
    let post = "const chat = (body, path = '/chat/completions') => fetch(process.env.OPENAI_BASE_URL + path, { method: 'POST', body: JSON.stringify({ messages: [], ...body }) });";
    let entry = format!("endpoint = '{}'\nkey_env = 'SERVICE_KEY'\n{more}", server.url);
    add_agent(&folder, "a", &format!("node --input-type=module <<'END'\n{post}\n{script}\nEND"), &entry);
    folder
}

fn stored(folder: &Folder) -> Value {
    folder.lines("suite/results/a.answers.jsonl").pop().unwrap()
}

#[test]
fn the_relay_holds_the_key_and_counts_what_passes() {
    let server = Server::new(|request| {
        let call = |index: usize, name: Value| json!({ "choices": [{ "delta": { "tool_calls": [{ "index": index, "function": { "name": name } }] } }] });
        let usage = json!({ "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 3, "cost": 0.5 } });
        match request.number {
            0 => Response::error(503, "busy"),
            1 => Response::events(&[
                call(0, "read".into()),
                call(0, Value::Null),
                call(1, "edit".into()),
                finish(),
                usage,
            ]),
            _ => Response::answer(&format!("because {}", request.headers["authorization"])),
        }
    });
    let script = "const stream = await (await chat({ model: 'own', stream: true })).text();
        console.log(stream.includes('usage'), (await chat({}, '/../api/delete')).status, await (await chat({})).text(), process.env);";
    let folder = with_agent(&server, script, "model = 'chosen'\nseed = 7");
    assert_eq!(folder.json("-C suite run -m a")[0]["outcome"], "pass");
    let line = stored(&folder);
    assert_eq!(
        ["requests", "tool_calls", "prompt_tokens", "completion_tokens"].map(|field| &line[field]),
        [2, 2, 107, 13]
    );
    assert!(
        line["cost"] == 0.5
            && line["answer"].as_str().unwrap().starts_with("false 404 ")
            && !line.to_string().contains("sk-secret"),
        "{line}"
    );
    let chat = server.chats().remove(1);
    assert_eq!(
        (&*chat.headers["authorization"], &chat.body["model"], &chat.body["seed"]),
        ("Bearer sk-secret-123456", &json!("chosen"), &json!(7))
    );
    assert!(chat.body.get("temperature").is_none());
}

#[test]
fn a_stream_is_passed_on_before_it_ends() {
    // The second half would come only after the agent's time is up.
    let server = Server::new(|_| Response::events(&[delta("because")]).then_event(60_000, finish()));
    let script = "for await (const piece of (await chat({ stream: true })).body) { console.log(Buffer.from(piece).toString()); process.exit(); }";
    let folder = with_agent(&server, script, "timeout = 30");
    assert_eq!(folder.json("-C suite run -m a")[0]["outcome"], "pass");
}

#[test]
fn every_fault_is_an_error_but_a_conversation_that_outgrew_the_context() {
    type Script = fn(usize) -> Response;
    fn after_one(number: usize, fault: Response) -> Response {
        if number == 0 { Response::answer("so far") } else { fault }
    }
    let ends: [(Script, i32); _] = [
        (|number| after_one(number, Response::error(500, "down")), 3),
        (|number| after_one(number, Response::events(&[delta("cut")])), 3),
        (|number| after_one(number, Response::events(&[]).then(60_000, "")), 3),
        (|_| Response::error(400, "this model has no tools"), 3),
        (|number| after_one(number, Response::error(400, "Your credit balance is too low")), 3),
        (|number| after_one(number, Response::error(400, "messages.1 is not as we like it")), 3),
        (|number| after_one(number, Response::ending("cut", "network_error")), 3),
        (|number| after_one(number, Response::new(413, "text/html", "Request Entity Too Large")), 3),
        (|_| Response::error(401, "no: sk-secret-123456"), 2),
        (|number| after_one(number, Response::error(400, "prompt is too long")), 0),
    ];
    for (script, status) in ends {
        let server = Server::new(move |request| script(request.number));
        let folder = with_agent(
            &server,
            "for (const turn of [1, 2]) console.log(await (await chat({ stream: true })).text());",
            "timeout = 8",
        );
        let row =
            folder.run("-C suite run -m a --retries 0 --json").exits(status).never_says("sk-secret").rows().remove(0);
        assert_eq!(row["outcome"], if status == 0 { "fail" } else { "error" });
    }
}

#[test]
fn the_network_is_closed_unless_the_entry_opens_it_and_then_the_results_say_so() {
    let (server, other) = (Server::saying(""), Server::saying(""));
    let script = format!("await fetch('{}'); console.log('because');", other.url);
    if cfg!(target_os = "linux") {
        assert_eq!(with_agent(&server, &script, "").json("-C suite run -m a")[0]["outcome"], "fail");
    }
    let folder = with_agent(&server, &script, "network = true\nread_only = 'cases'");
    let row = folder.json("-C suite run -m a").remove(0);
    assert!(row["outcome"] == "pass" && row["tool_calls"].is_null());
    let results: Value = serde_json::from_str(&folder.read("suite/results/a.json")).unwrap();
    assert_eq!((&results["settings"]["network"], &results["settings"]["read_only"]), (&json!(true), &json!(["cases"])));
}

#[test]
fn an_agent_that_gives_up_waiting_has_met_an_outage() {
    let server = Server::new(|_| Response::events(&[]).then(60_000, ""));
    let folder = with_agent(&server, "chat({}); setTimeout(() => process.exit(1), 2000);", "");
    assert_eq!(folder.run("-C suite run -m a --json").exits(3).rows()[0]["outcome"], "error");
}

#[test]
fn work_that_an_outage_cut_off_counts_only_if_it_passes() {
    let (folder, server) = (tested_suite(), Server::new(|_| Response::error(503, "down")));
    let ask = "node -e 'fetch(process.env.OPENAI_BASE_URL + \"/chat/completions\", { method: \"POST\", body: `{\"messages\": []}` })'";
    for (name, edit, status, outcome) in [("right", "count", 0, "pass"), ("wrong", "count - 2", 3, "error")] {
        add_agent(
            &folder,
            name,
            &format!("sed 's/count - 1/{edit}/' sum.c > new; mv new sum.c; {ask}"),
            &format!("endpoint = '{}'", server.url),
        );
        for _ in 0..2 {
            assert_eq!(
                folder.run(&format!("-C suite run -m {name} --retries 0 --json")).exits(status).rows()[0]["outcome"],
                outcome
            );
        }
    }
    assert_eq!(server.chats().len(), 1 + 2);
}

#[test]
fn an_agent_that_speaks_another_protocol_has_not_failed() {
    let folder = with_agent(&Server::saying("because"), "await chat({}, '/responses');", "");
    folder.run("-C suite run -m a").exits(3).prints("/responses");
}

#[test]
fn an_agents_own_output_limit_gives_way() {
    type Refusal = fn(&Value) -> Option<Response>;
    fn above(body: &Value, most: u64, status: u16, message: &str) -> Option<Response> {
        let limit = body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64());
        limit.is_some_and(|limit| limit > most).then(|| Response::error(status, message))
    }
    let refusals: [(Refusal, Value); _] = [
        (
            |body| body.get("max_tokens").map(|_| Response::error(400, "max_tokens is unsupported")),
            json!([null, 32000]),
        ),
        (|body| above(body, 8192, 400, "max_tokens must be at most 8192"), json!([null, null])),
        (
            |body| above(body, 8000, 400, "The maximum context length is 8192 tokens, and you requested 32100"),
            json!([null, null]),
        ),
        (
            |body| above(body, 9000, 402, "more credits, or fewer max_tokens. You can only afford 9000"),
            json!([4500, null]),
        ),
        (|body| above(body, 6000, 413, "Too large (TPM): Limit 600000, Requested 626000"), json!([3000, null])),
    ];
    for (refusal, sent) in refusals {
        let server = Server::new(move |request| refusal(&request.body).unwrap_or_else(|| Response::answer("because")));
        let script = "for (const turn of [1, 2]) console.log(await (await chat({ max_tokens: 32000 })).text());";
        assert_eq!(with_agent(&server, script, "").json("-C suite run -m a")[0]["outcome"], "pass");
        let chats = server.chats();
        for chat in &chats[chats.len() - 2..] {
            assert_eq!(json!([chat.body["max_tokens"], chat.body["max_completion_tokens"]]), sent);
        }
    }
}

#[test]
fn signatures_go_back_with_their_calls_and_keep_alives_go_nowhere() {
    let signature = json!({ "google": { "thought_signature": "c2ln" } });
    let encrypted = json!([{ "type": "reasoning.encrypted", "data": "c2ln" }]);
    let call = json!({ "function": { "name": "read", "arguments": "{\"a\": 1}" }, "extra_content": signature });
    let piece = json!({ "choices": [{ "delta": { "tool_calls": [call], "reasoning_details": encrypted } }] });
    let server = Server::new(move |_| {
        Response::events(std::slice::from_ref(&piece)).then(0, "data: : wait\n\n").then_event(0, finish())
    });
    let script = "const first = await (await chat({ stream: true })).text();
        const call = a => ({ role: 'assistant', tool_calls: [{ id: 'own', function: { name: 'read', arguments: JSON.stringify({ a }) } }] });
        await (await chat({ stream: true, messages: [call(2), call(1)] })).text();
        console.log(first.includes('wait') ? 'no' : 'because');";
    assert_eq!(with_agent(&server, script, "").json("-C suite run -m a")[0]["outcome"], "pass");
    let messages = &server.chats()[1].body["messages"];
    assert_eq!(
        (&messages[1]["tool_calls"][0]["extra_content"], &messages[1]["reasoning_details"]),
        (&signature, &encrypted)
    );
    assert!(!messages[0].to_string().contains("c2ln"));
}

const UNTIL_IT_WORKS: &str = "for (;;) await (await chat({ stream: true })).text();";

#[test]
fn streams_that_keep_breaking_are_paid_for_and_end_the_case() {
    let server = Server::new(|_| Response::events(&[delta(&"word ".repeat(600))]));
    let folder = with_agent(&server, UNTIL_IT_WORKS, "input_price = 0\noutput_price = 1000");
    folder.run("-C suite run -m a --retries 2").exits(3);
    assert_eq!((server.chats().len(), &stored(&folder)["cost"]), (3, &json!(3.0)));
}

#[test]
fn an_agent_stops_at_what_the_run_has_left() {
    let server = Server::saying("because");
    let folder = with_agent(&server, UNTIL_IT_WORKS, "input_price = 1000\noutput_price = 0");
    folder.run("-C suite run -m a --max-cost 0.25").exits(3).tells("Raise --max-cost").never_says("quota");
    folder.run("-C suite run -m a --max-cost 0.65").exits(3);
    assert_eq!(server.chats().len(), 3 + 4);
}

#[test]
fn waiting_for_a_rate_limit_takes_none_of_the_agents_time() {
    let script = "for (const turn of [1, 2, 3]) console.log(await (await chat({})).text());";
    let folder = with_agent(&Server::saying("because"), script, "timeout = 6\nrequests_per_minute = 15");
    assert_eq!(folder.json("-C suite run -m a")[0]["exit_status"], 0);
}

#[test]
fn a_reply_that_the_relays_own_limit_cut_is_no_failure() {
    let server = Server::new(|request| match request.number {
        0 => Response::error(402, "more credits, or fewer max_tokens. You can only afford 1100"),
        _ => Response::ending("It", "length"),
    });
    let folder = with_agent(&server, "await (await chat({ max_tokens: 32000 })).text();", "");
    folder.run("-C suite run -m a").exits(3).tells("the relay lowers it").tells("add credit");
}
