//! What each service wants to be sent, and the replies in `tests/services/`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::column;
use crate::support::samples::keyword_suite;
use crate::support::server::{Request, Response, Server, delta};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recorded {
    source: String,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: String,
    times: Option<usize>,
    #[serde(default)]
    flags: String,
    outcomes: Vec<String>,
    requests: usize,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never_says: Vec<String>,
    #[serde(default)]
    exit: i32,
}

fn replay(recorded: &Recorded) {
    let Recorded { status, headers, body, times, .. } = recorded.clone();
    let server = Server::new(move |request| match request.number < times.unwrap_or(1) {
        true => (headers.iter())
            .fold(Response::new(status.unwrap_or(200), "text/plain", &*body), |it, (name, value)| {
                it.header(name, value)
            }),
        false => Response::answer("because"),
    });
    let folder = keyword_suite(&["a", "b"]);
    let output = folder.run(&format!("run -m m {} --endpoint {}", recorded.flags, server.url));
    let said = format!("{} {}", output.out, output.err).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        (output.status, server.chats().len()),
        (Some(recorded.exit), recorded.requests),
        "{}: {said}",
        recorded.source
    );
    recorded.says.iter().for_each(|words| assert!(said.contains(words), "no {words:?} in: {said}"));
    recorded.never_says.iter().for_each(|words| assert!(!said.contains(words), "{words:?} in: {said}"));
    if recorded.exit != 2 {
        assert_eq!(column(&folder.json("show m"), "outcome"), recorded.outcomes, "{}", recorded.source);
    }
}

#[test]
fn each_recorded_reply_is_understood() {
    let files = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/services/*.toml")).unwrap().flatten();
    let read =
        |file| toml::from_str::<BTreeMap<String, Vec<Recorded>>>(&std::fs::read_to_string(file).unwrap()).unwrap();
    let all: Vec<Recorded> = files.flat_map(|file| read(file).into_values().flatten()).collect();
    assert!(all.len() > 20);
    std::thread::scope(|scope| all.iter().for_each(|recorded| drop(scope.spawn(|| replay(recorded)))));
}

/// The requests that a service gets for a model with these settings. A loopback proxy stands in for it.
fn sent_to(host: &str, settings: &str, script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Vec<Request> {
    let (mut folder, proxy) = (keyword_suite(&["a"]), Server::new(script));
    folder
        .set("http_proxy", &proxy.origin)
        .write("bugreplay.toml", format!("[models.m]\nendpoint = 'http://{host}/v1'\n{settings}"));
    folder.ok("run -m m");
    assert_eq!(folder.lines("results/m.answers.jsonl")[0]["settings"]["thinking"], true);
    proxy.chats()
}

#[test]
fn thinking_is_switched_on_as_each_service_wants_it() {
    let answer = |_: &Request| Response::answer("because");
    assert_eq!(sent_to("api.mistral.ai", "thinking = true", answer)[0].body["reasoning_effort"], "high");
    for (limit, budget) in [("", 4096), ("max_tokens = 1500", 1024), ("max_tokens = 9000", 4500)] {
        let chats = sent_to("api.anthropic.com", &format!("thinking = true\n{limit}"), answer);
        assert_eq!(chats[0].body["thinking"], json!({ "type": "enabled", "budget_tokens": budget }));
    }
    let chats =
        sent_to("api.anthropic.com", "thinking = true", |request| match request.body["thinking"]["type"].as_str() {
            Some("enabled") => Response::error(400, "thinking.type.enabled is not supported for this model"),
            _ => Response::answer("because"),
        });
    assert_eq!(chats[1].body["thinking"], json!({ "type": "adaptive" }));

    let mut folder = keyword_suite(&["a"]);
    folder.write("bugreplay.toml", "[models.m]\nendpoint = 'anthropic'\nthinking = true\nmax_tokens = 1000");
    folder.set("ANTHROPIC_API_KEY", "key").run("run -m m --dry-run").exits(2).tells("`max_tokens` of 1025 at least");
}

#[test]
fn anthropics_models_are_listed_whole_with_its_own_headers() {
    let proxy = Server::for_every_path(|request| {
        let has_its_headers = request.headers.get("x-api-key").is_some_and(|key| key == "sk-ant-1234")
            && request.headers.contains_key("anthropic-version")
            && !request.headers.contains_key("authorization");
        let first = request.path.split_once("after_id=m").map_or(0, |(_, last)| last.parse::<usize>().unwrap() + 1);
        let page: Vec<Value> = (first..45).take(20).map(|number| json!({ "id": format!("m{number}") })).collect();
        let body = json!({ "data": page, "has_more": first + 20 < 45, "last_id": page[page.len() - 1]["id"] });
        if has_its_headers { Response::json(200, body) } else { Response::error(401, "Invalid bearer token") }
    });
    let mut folder = keyword_suite(&[]);
    folder.set("http_proxy", &proxy.origin).set("EVAL_API_KEY", "sk-ant-1234");
    assert_eq!(folder.json("models --endpoint http://api.anthropic.com/v1").len(), 45);
}

#[test]
fn blocked_prompts_do_not_stop_the_run_and_their_rows_name_the_filter() {
    let server = Server::new(|request| match request.prompt() {
        "Why z?" => Response::answer("because"),
        _ => Response::ending("It", "content_filter"),
    });
    let rows = keyword_suite(&["a", "b", "c", "d", "e", "f", "z"])
        .run(&format!("run -m m --json --endpoint {}", server.url))
        .rows();
    assert!(rows[0]["why"].as_str().unwrap().contains("content filter") && rows[6]["outcome"] == "pass", "{rows:?}");
}

#[test]
fn a_stored_answer_that_the_server_broke_off_is_no_failure_and_is_asked_again() {
    let (folder, server) = (keyword_suite(&["a"]), Server::saying("because"));
    let run = format!("run -m m --endpoint {}", server.url);
    folder.ok(&run);
    let mut line = folder.lines("results/m.answers.jsonl").remove(0);
    (line["answer"], line["finish_reason"]) = ("It is".into(), "network_error".into());
    folder.write("results/m.answers.jsonl", format!("{line}\n"));
    assert_eq!(column(&folder.json("show m"), "outcome"), ["error"]);
    assert_eq!(column(&folder.json(&run), "outcome"), ["pass"]);
}

#[test]
fn doctor_says_what_was_refused_adapted_and_miscounted() {
    let server = Server::new(|request| {
        let choice = json!({ "message": { "content": "1, 2", "reasoning": "Count." }, "finish_reason": "stop" });
        let usage = json!({ "prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 513 });
        match request.body.get("max_tokens") {
            Some(_) => Response::error(400, "max_tokens is not supported"),
            None => Response::json(200, json!({ "choices": [choice], "usage": usage, "model": "other" })),
        }
    });
    let folder = keyword_suite(&[]);
    folder.write("bugreplay.toml", "models.big.thinking = false");
    let output = folder.ok(&format!("doctor -m big --endpoint {}", server.url));
    let findings = [
        "refused `max_tokens`",
        "sends `max_completion_tokens` instead",
        "reasoned although",
        "500 tokens only in",
        "under a limit of 16",
        "from `other`",
        "gave no cost",
    ];
    findings.into_iter().fold(output, |output, words| output.prints(words));

    let quiet = Server::saying("1, 2");
    folder.write("bugreplay.toml", "[models.big]\ninput_price = 1\noutput_price = 1");
    folder.ok(&format!("doctor -m big --endpoint {}", quiet.url)).prints("Nothing was refused");
    assert_eq!(quiet.chats().len(), 1);
}

#[test]
fn only_a_server_that_never_gives_a_finish_reason_may_leave_it_out() {
    let without = || Response::events(&[delta("because")]).then(0, "data: [DONE]\n\n");
    for (gives_reasons, requests) in [(false, 2), (true, 3)] {
        let server =
            Server::new(
                move |request| {
                    if gives_reasons && request.number != 1 { Response::answer("because") } else { without() }
                },
            );
        keyword_suite(&["a", "b"]).ok(&format!("run -m m --endpoint {}", server.url));
        assert_eq!(server.chats().len(), requests);
    }
}
