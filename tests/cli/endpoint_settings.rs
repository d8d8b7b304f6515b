//! What a model's settings send, and the limits that they set.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::column;
use crate::support::samples::keyword_suite;
use crate::support::server::{Response, Server, delta, finish};

fn costing(cost: Value) -> Server {
    let choice = json!({ "message": { "content": "because" }, "finish_reason": "stop" });
    let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 500, "cost": cost });
    Server::new(move |_| Response::json(200, json!({ "choices": [choice], "usage": usage })))
}

#[test]
fn extras_pass_through_and_headers_go_only_to_their_own_endpoint() {
    let (mut folder, own, other) =
        (keyword_suite(&["a"]), Server::saying("because tok-123456789"), Server::saying("no"));
    let extras = "system = 'Be brief.'\nextra_body = { top_p = 0.5 }\nheaders = { X-Api-Token = '${TEAM}' }";
    folder
        .set("TEAM", "tok-123456789")
        .write("bugreplay.toml", format!("[models.m]\nendpoint = '{}'\n{extras}", own.url));
    folder.ok("run -m m");
    let chat = own.chats().remove(0);
    assert_eq!(chat.body["messages"][0], json!({ "role": "system", "content": "Be brief." }));
    assert_eq!(
        (chat.prompt(), &chat.body["top_p"], &*chat.headers["x-api-token"]),
        ("Why a?", &json!(0.5), "tok-123456789")
    );
    assert!(!folder.read("results/m.answers.jsonl").contains("tok-123456789"));
    folder.ok(&format!("run -m m --endpoint {}", other.url));
    assert!(!other.chats()[0].headers.contains_key("x-api-token"));
}

#[test]
fn each_service_gets_its_own_switches_through_a_proxy() {
    let services = [
        (
            "openrouter.ai",
            json!({ "reasoning": { "effort": "none" }, "plugins": [{ "id": "context-compression", "enabled": false }] }),
        ),
        ("api.groq.com", json!({ "reasoning_effort": "none", "chat_template_kwargs": null })),
        ("api.cerebras.ai", json!({ "reasoning_effort": "none", "disable_reasoning": null })),
        (
            "api.deepseek.com",
            json!({ "thinking": { "type": "disabled" }, "response_format": { "type": "json_object" } }),
        ),
        ("api.mistral.ai", json!({ "random_seed": 7, "seed": null, "stream_options": null })),
    ];
    for (host, expected) in services {
        // The proxy is the only server that is reached.
        let (mut folder, proxy) = (keyword_suite(&["a"]), Server::saying("because"));
        folder.set("http_proxy", &proxy.origin);
        folder.ok(&format!("run -m m --no-thinking --structured --seed 7 --endpoint http://{host}/v1"));
        let chat = proxy.chats().remove(0);
        assert_eq!(chat.path, format!("http://{host}/v1/chat/completions"));
        expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&chat.body[field], value, "{host}"));
    }
}

#[test]
fn local_only_refuses_a_public_proxy_but_loopback_goes_around_it() {
    let (mut folder, server) = (keyword_suite(&["a"]), Server::saying("because"));
    folder.set("http_proxy", "http://proxy.example.com:3128").write("bugreplay.toml", "local_only = true");
    folder.run("run -m m --dry-run --endpoint http://10.1.2.3/v1").exits(2).tells("the proxy proxy.example.com");
    folder.ok(&format!("run -m m --dry-run --endpoint {}", server.url)).never_says("proxy");
    folder.set("no_proxy", "10.1.2.3").ok("run -m m --dry-run --endpoint http://10.1.2.3/v1");
}

#[test]
fn a_dry_run_counts_against_a_known_quota() {
    let mut folder = keyword_suite(&["a", "b"]);
    let dry_run =
        folder.set("OPENROUTER_API_KEY", "k").ok("run -m x:free -m y:free --repeat 15 --endpoint openrouter --dry-run");
    dry_run.prints("https://openrouter.ai/api/v1").prints("60 requests against the 50 a day").prints("2 days");
}

#[test]
fn models_take_turns_on_one_server_and_keep_one_pace() {
    let (folder, server) = (keyword_suite(&["a", "b"]), Server::saying("because"));
    folder.ok(&format!("run -m m -m n -j 4 --requests-per-minute 60 --endpoint {}", server.url)).tells("waiting for m");
    let chats = server.chats();
    assert_eq!(chats.iter().map(|chat| chat.body["model"].clone()).collect::<Vec<_>>(), ["m", "m", "n", "n"]);
    assert!(chats[3].time - chats[0].time > Duration::from_millis(2500));
}

#[test]
fn models_on_different_servers_run_side_by_side() {
    let meeting = std::sync::Arc::new(std::sync::Barrier::new(2));
    let [first, second] = [meeting.clone(), meeting].map(|meeting| {
        Server::new(move |_| {
            meeting.wait();
            Response::answer("because")
        })
    });
    let folder = keyword_suite(&["a"]);
    folder
        .write("bugreplay.toml", format!("models.m.endpoint = '{}'\nmodels.n.endpoint = '{}'", first.url, second.url));
    assert_eq!(column(&folder.json("run -m m -m n --timeout 20 --retries 0"), "outcome"), ["pass"; 2]);
}

#[test]
fn max_cost_holds_across_jobs_and_reruns() {
    let (folder, server) = (keyword_suite(&["a", "b", "c", "d", "e"]), costing(json!(0.1)));
    let run = |most| folder.run(&format!("run -m m -j 8 --max-cost {most} --endpoint {}", server.url));
    run("0.3").exits(3).tells("max_cost");
    run("0.35").exits(3);
    assert_eq!(server.chats().len(), 3);
    run("1").exits(0);
}

#[test]
fn without_a_reported_cost_the_prices_give_one() {
    let (folder, server) = (keyword_suite(&["a", "b"]), costing(Value::Null));
    let run = format!("run -m m --max-cost 1 --endpoint {}", server.url);
    folder.run(&run).exits(2).tells("input_price");
    folder.write("bugreplay.toml", "[models.m]\ninput_price = 2\noutput_price = 6");
    folder.ok(&run);
    assert_eq!(folder.lines("results/m.answers.jsonl")[1]["cost"], 0.005);
}

#[test]
fn the_first_token_is_timed_apart_from_the_whole() {
    let usage = json!({ "choices": [], "usage": { "completion_tokens": 10 } });
    let server = Server::new(move |_| {
        Response::events(&[delta("")])
            .then_event(300, delta("be"))
            .then_event(1000, delta("cause"))
            .then_event(0, finish())
            .then_event(0, usage.clone())
    });
    let folder = keyword_suite(&["a"]);
    folder.ok(&format!("run -m m --endpoint {}", server.url));
    let line = folder.lines("results/m.answers.jsonl").remove(0);
    let [first, whole, speed] =
        ["first_token_s", "latency_s", "tokens_per_s"].map(|field| line[field].as_f64().unwrap());
    assert!(first >= 0.3 && first < whole && (speed * (whole - first) - 10.0).abs() < 0.5, "{line}");
}

#[test]
fn models_lists_contexts_and_what_is_free() {
    let listing = json!({ "data": [
        { "id": "b/paid", "context_length": 8192, "pricing": { "prompt": "0.0000003", "completion": "0.0000012" } },
        { "id": "a/gift", "context_length": 4096, "pricing": { "prompt": "0", "completion": "0" } },
        { "id": "c\u{1b}[2J", "meta": { "n_ctx": 256 } },
    ] });
    let server = Server::for_every_path(move |_| Response::json(200, listing.clone()));
    let (folder, models) = (keyword_suite(&[]), format!("models --endpoint {}", server.url));
    folder.ok(&models).prints("$0.3 in, $1.2 out").prints("256").never_says("\u{1b}");
    assert_eq!(column(&folder.json(&format!("{models} --free")), "id"), ["a/gift"]);
    let locked = Server::for_every_path(|_| Response::error(401, "no key"));
    folder.run(&format!("models --endpoint {}", locked.url)).exits(2).tells("EVAL_API_KEY");
}
