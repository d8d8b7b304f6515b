//! The ways in which an endpoint fails, and how each ends.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::column;
use crate::support::samples::keyword_suite;
use crate::support::server::{Response, Server, delta, finish};

type Fault = (&'static str, fn() -> Response);

/// The row and the stored line of one case, and the server that was asked.
fn ask(flags: &str, script: impl Fn(usize) -> Response + Send + Sync + 'static) -> (Value, Value, Server) {
    let (folder, server) = (keyword_suite(&["a"]), Server::new(move |request| script(request.number)));
    let row = folder.json(&format!("run -m m {flags} --endpoint {}", server.url)).remove(0);
    (row, folder.lines("results/m.answers.jsonl").remove(0), server)
}

fn side_by_side(faults: &[Fault], test: fn(Fault)) {
    std::thread::scope(|scope| {
        for fault in faults {
            scope.spawn(move || test(*fault));
        }
    });
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}

#[test]
fn a_passing_fault_is_tried_again_and_never_graded() {
    let faults: [Fault; _] = [
        ("HTML", || Response::new(502, "text/html", "<html><h1>Bad gateway</h1></html>")),
        ("dropped", Response::dropped),
        ("cut", || Response::new(200, "application/json", r#"{"choices":[{"message":{"content":"no"#)),
        ("short", || Response::events(&[delta("no")]).header("content-length", "9999")),
        ("cut in a rule", || Response::events(&[delta(&format!("/* {}", "-".repeat(40)))])),
        ("no message", || Response::json(200, json!({ "choices": [{ "finish_reason": "stop" }] }))),
        ("out of memory", || Response::error(500, "no memory for context size 4096")),
        ("unfinished", || Response::events(&[delta("no")])),
        ("error under 200", || Response::error(200, "upstream failed")),
        ("error before [DONE]", || {
            Response::events(&[delta("no"), json!({ "error": "x" })]).then(0, "data: [DONE]\n\n")
        }),
        ("finished by an error", || Response::ending("no", "error")),
        ("no choices", || Response::json(200, json!({ "choices": [] }))),
        ("silence", || Response::events(&[]).then_event(20_000, delta("no")).then_event(0, finish())),
        ("keep-alive", || {
            let comments = (0..100).fold(Response::events(&[]), |response, _| response.then(200, ": keep-alive\n\n"));
            comments.then_event(0, delta("no")).then_event(0, finish())
        }),
    ];
    side_by_side(&faults, |(name, fault)| {
        let (row, line, server) =
            ask("--timeout 3", move |number| if number == 0 { fault() } else { Response::answer("because") });
        assert_eq!(
            (&row["outcome"], &line["answer"], server.chats().len()),
            (&json!("pass"), &json!("because"), 2),
            "{name}"
        );
    });
}

#[test]
fn a_wait_is_kept_in_every_spelling_and_is_no_part_of_the_latency() {
    fn slow_down() -> Response {
        Response::error(429, "slow down")
    }
    let faults: [Fault; _] = [
        ("seconds", || slow_down().header("retry-after", "3")),
        ("milliseconds", || slow_down().header("retry-after-ms", "3000")),
        ("date", || {
            let time = jiff::Timestamp::from_second(now().as_secs() as i64 + 5).unwrap();
            slow_down().header("retry-after", &time.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string())
        }),
        ("epoch", || {
            let headers = json!({ "X-RateLimit-Reset": (now().as_millis() + 3100).to_string() });
            Response::json(
                429,
                json!({ "error": { "message": "free-models-per-min", "metadata": { "headers": headers } } }),
            )
        }),
        ("asctime", || {
            let time = jiff::Timestamp::from_second(now().as_secs() as i64 + 5).unwrap();
            slow_down().header("retry-after", &time.strftime("%a %b %e %H:%M:%S %Y").to_string())
        }),
        ("under 200", || Response::json(200, json!({ "error": { "code": 429 } })).header("retry-after", "3")),
        ("a day beside", || Response::error(429, "20 per minute, 1000 per day. Try again in 3 seconds.")),
        ("retryDelay", || Response::json(429, json!([{ "error": { "details": [{ "retryDelay": "3.01s" }] } }]))),
        ("words", || Response::error(429, "Limit on tokens per minute (TPM). Please try again in 3.01s.")),
        ("window", || {
            slow_down().header("x-ratelimit-remaining-tokens", "0").header("x-ratelimit-reset-tokens", "0m3.01s")
        }),
    ];
    side_by_side(&faults, |(name, fault)| {
        let (row, _, server) = ask("", move |number| if number == 0 { fault() } else { Response::answer("because") });
        let waited = (server.chats()[1].time - server.chats()[0].time).as_secs_f64();
        assert!(waited >= 3.0 && row["latency_s"].as_f64().unwrap() < waited, "{name}: {waited} {row}");
    });
}

#[test]
fn one_throttled_request_holds_the_others_back() {
    let server = Server::new(|request| match request.number {
        0 => Response::error(429, "").header("retry-after", "2"),
        _ => Response::events(&[delta("because")]).then_event(1000, finish()),
    });
    keyword_suite(&["a", "b", "c"]).ok(&format!("run -m m -j 2 --endpoint {}", server.url)).tells("waiting");
    let chats = server.chats();
    assert_eq!(chats.len(), 4);
    assert!(chats[2..].iter().all(|chat| chat.time - chats[0].time >= Duration::from_secs(2)));
}

#[test]
fn reasoning_is_kept_apart_wherever_it_comes() {
    let parts = json!([
        { "type": "thinking", "thinking": [{ "type": "text", "text": "because" }] },
        { "type": "text", "text": "N" }, { "type": "text", "text": "o." },
    ]);
    for message in [
        json!({ "content": "No.", "reasoning": "because" }),
        json!({ "content": "No.", "reasoning_content": "because" }),
        json!({ "content": "<think>because</think>No." }),
        json!({ "content": "because</think>\nNo." }),
        json!({ "content": parts }),
    ] {
        let (row, line, _) =
            ask("", move |_| Response::events(&[json!({ "choices": [{ "delta": message }] }), finish()]));
        assert_eq!([&row["outcome"], &line["answer"], &line["reasoning"]], ["fail", "No.", "because"]);
    }
}

#[test]
fn a_limit_spent_on_reasoning_names_the_setting() {
    let choice = json!({ "message": { "content": null, "reasoning": "because" }, "finish_reason": "length" });
    let (row, _, _) = ask("", move |_| Response::json(200, json!({ "choices": [choice] })));
    assert_eq!(row["outcome"], "truncated");
    assert!(row["why"].as_str().unwrap().contains("spent on reasoning; raise --max-tokens"));
}

#[test]
fn an_endless_reply_ends_at_a_stated_size() {
    let (row, line, server) = ask("", |_| Response::events(&vec![delta(&"word ".repeat(2000)); 400]));
    assert_eq!((line["answer"].as_str().unwrap().len(), server.chats().len()), (2 << 20, 1));
    assert!(row["outcome"] == "truncated" && row["why"].as_str().unwrap().contains("2 MiB"));
}

#[test]
fn a_refused_field_gives_way_once_for_the_run() {
    let server = Server::new(|request| {
        let refused = ["max_tokens", "temperature", "seed", "random_seed", "stream_options", "reasoning_effort"];
        match refused.into_iter().find(|field| request.body.get(field).is_some()) {
            Some("max_tokens") => Response::error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."),
            Some(field) => Response::json(
                422,
                json!({ "message": { "detail": [{ "input": request.body, "loc": ["body", field] }] } }),
            ),
            None if request.body["response_format"]["type"] == "json_schema" => {
                Response::error(400, "no response_format")
            }
            None => Response::answer("because"),
        }
    });
    let folder = keyword_suite(&["a", "b", "c"]);
    let run = format!("run -m m --max-tokens 9 --seed 1 --structured --no-thinking --endpoint {}", server.url);
    folder.ok(&run).tells("refused `temperature`");
    let sent = json!({ "max_completion_tokens": 9, "structured": "json_object", "thinking": false });
    assert!(folder.lines("results/m.answers.jsonl").iter().all(|line| line["settings"] == sent));
    folder.ok(&run).tells("nothing to ask");
    assert_eq!(server.chats().len(), 7 + 3);
}

#[test]
fn a_field_of_the_users_own_is_never_dropped() {
    let (folder, server) = (keyword_suite(&["a"]), Server::new(|_| Response::error(400, "seed is unsupported")));
    folder.write("bugreplay.toml", "[models.m]\nseed = 1\nextra_body = { seed = 2 }");
    folder.run(&format!("run -m m --endpoint {}", server.url)).exits(3).prints("seed is unsupported");
    assert_eq!(server.chats().len(), 1);
}

#[test]
fn a_wrong_setting_stops_the_run_at_once_with_its_cause() {
    let faults: [Fault; _] = [
        ("refused the key in EVAL_API_KEY", || Response::error(401, "Incorrect key: sk-secret-123456")),
        ("Did you mean `qwen3-coder`", || Response::error(404, "model 'qwen3-codr' not found")),
        ("path", || Response::new(404, "text/plain", "404 page not found")),
        ("path", || Response::json(200, json!({ "error": "Unexpected endpoint or method." }))),
    ];
    side_by_side(&faults, |(cause, fault)| {
        let listing = json!({ "data": [{ "id": "llama" }, { "id": "qwen3-coder" }] });
        let server = Server::for_every_path(move |request| match request.path.as_str() {
            "/v1/models" => Response::json(200, listing.clone()),
            _ => fault(),
        });
        let mut folder = keyword_suite(&["a", "b"]);
        folder.set("EVAL_API_KEY", "sk-secret-123456");
        let output = folder.run(&format!("run -m qwen3-codr --json --endpoint {}", server.url)).exits(2);
        assert_eq!(column(&output.tells(cause).never_says("sk-secret").rows(), "outcome"), ["error"; 2]);
        assert_eq!(server.chats().len(), 1);
        assert!(folder.snapshot("").values().all(|bytes| !String::from_utf8_lossy(bytes).contains("sk-secret")));
    });
}

#[test]
fn a_server_that_is_not_there_is_told_at_once() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let output = keyword_suite(&["a", "b"]).run(&format!("run -m m --endpoint http://{address}/v1"));
    output.exits(3).tells("the server is running").never_says("waiting");
}

#[test]
fn a_spent_quota_says_when_it_resets_and_other_keys_go_on() {
    let faults: [Fault; _] = [
        ("00:00 UTC", || Response::error(429, "Rate limit exceeded: free-models-per-day")),
        ("Pacific", || {
            Response::json(
                429,
                json!([{ "error": { "details": [{ "quotaId": "RequestsPerDay", "retryDelay": "3s" }] } }]),
            )
        }),
        ("It resets at 2", || Response::error(429, "Limit on tokens per day (TPD). Please try again in 7m12s.")),
        ("does not say when", || Response::json(429, json!({ "error": { "type": "insufficient_quota" } }))),
    ];
    side_by_side(&faults, |(reset, fault)| {
        let spent = Server::new(move |request| if request.number == 0 { Response::answer("because") } else { fault() });
        let (folder, other) = (keyword_suite(&["a", "b", "c"]), Server::saying("because"));
        folder.write(
            "bugreplay.toml",
            format!("models.m.endpoint = '{}'\nmodels.n.endpoint = '{}'", spent.url, other.url),
        );
        let rows = folder.run("run -m m -m n --json").exits(3).tells(reset).rows();
        assert_eq!(column(&rows, "outcome"), ["pass", "error", "error", "pass", "pass", "pass"]);
        assert_eq!(spent.chats().len(), 2);
    });
}

#[test]
fn a_key_follows_no_redirect_and_survives_in_no_answer() {
    let elsewhere = Server::saying("because");
    let target = format!("{}/chat/completions", elsewhere.url);
    let server = Server::new(move |request| match request.number {
        0 => Response::answer(&format!("because {}", request.headers["authorization"])),
        _ => Response::error(307, "").header("location", &target),
    });
    let mut folder = keyword_suite(&["a", "b"]);
    folder
        .set("EVAL_API_KEY", "sk-secret-123456")
        .run(&format!("run -m m --endpoint {}", server.url))
        .exits(2)
        .tells("redirect");
    assert_eq!(folder.lines("results/m.answers.jsonl")[0]["answer"], "because Bearer [key]");
    assert!(elsewhere.chats().is_empty());
}

#[test]
fn a_prompt_that_does_not_fit_is_skipped_with_both_sizes() {
    let error = json!({ "message": "exceeds the available context size", "n_prompt_tokens": 792, "n_ctx": 256 });
    let (row, _, _) = ask("", move |_| Response::json(400, json!({ "error": error })));
    assert_eq!(
        [&row["outcome"], &row["why"]],
        ["skipped", "The prompt, of 792 tokens, does not fit the model's context of 256."]
    );
}

#[test]
fn a_key_is_hidden_however_a_server_spells_it() {
    let server = Server::new(|request| {
        let echo = json!({ "errors": [request.path, request.headers] }).to_string();
        Response::new(401, "application/json", echo.replace('/', "\\/"))
    });
    let mut folder = keyword_suite(&["a"]);
    folder
        .set("EVAL_API_KEY", "SECRET/1234")
        .set("PASS", "SECRET-5678")
        .write("bugreplay.toml", "models.m.headers.X-Pass = '${PASS}'");
    let with_login = server.url.replace("//", "//SECRET:SECRET-9@");
    for (name, endpoint) in [("n", format!("{}?key=SECRET%2B9%3D", server.url)), ("n", with_login)] {
        folder
            .run(&format!("run -m {name} --endpoint '{endpoint}'"))
            .exits(2)
            .never_says("SECRET")
            .never_says("U0VDUkVU");
    }
    folder.write("bugreplay.toml", format!("{}\nmodels.m.endpoint = '{}'", folder.read("bugreplay.toml"), server.url));
    folder.run("run -m m").exits(2).tells("x-pass").never_says("SECRET");
}

#[test]
fn refused_cases_neither_block_the_rest_nor_change_what_is_sent() {
    let server = Server::new(|request| match request.prompt().ends_with("Why z?") {
        true => Response::answer("because"),
        false => Response::error(400, "rejected by our safety system"),
    });
    let (folder, run) = (
        keyword_suite(&["a", "b", "c", "d", "e", "z"]),
        format!("run -m m --system Hi --json --endpoint {}", server.url),
    );
    folder.run(&run).exits(3);
    assert_eq!(folder.run(&run).exits(3).rows()[5]["outcome"], "pass");
    assert!(server.chats().iter().any(|chat| chat.prompt() == "Why z?"));
}
