//! Money, tokens and quotas.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::samples::{add_agent, keyword_case, keyword_suite, ring_project};
use crate::support::server::{Response, Server, delta, finish};
use crate::support::{Folder, column};

/// At $10 for a million tokens.
fn priced(cases: &[&str], server: &Server) -> Folder {
    let folder = keyword_suite(cases);
    folder.write(
        "bugreplay.toml",
        format!("[models.m]\nendpoint = '{}'\ninput_price = 10\noutput_price = 10", server.url),
    );
    folder
}

fn using(finish_reason: &str, usage: Value) -> Response {
    let end = json!({ "choices": [{ "delta": {}, "finish_reason": finish_reason }] });
    Response::events(&[delta("because"), end]).then_event(20, json!({ "choices": [], "usage": usage }))
}

fn cents(folder: &Folder) -> Vec<f64> {
    folder
        .lines("results/m.answers.jsonl")
        .iter()
        .map(|line| (line["cost"].as_f64().unwrap() * 1e4).round() / 100.0)
        .collect()
}

/// OpenRouter's daily quota, which comes back in two seconds.
fn spent_quota() -> Response {
    let reset = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() + 2000;
    let metadata = json!({ "headers": { "X-RateLimit-Reset": reset.to_string() } });
    Response::json(429, json!({ "error": { "message": "free-models-per-day", "metadata": metadata } }))
}

#[test]
fn tokens_that_only_the_total_counts_are_paid_for() {
    let server =
        Server::new(|_| using("stop", json!({ "prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 10_020 })));
    let folder = priced(&["a", "b", "c"], &server);
    folder.run("run -m m --max-cost 0.15").exits(3).tells("10000 tokens only in its total").tells("max_cost");
    assert_eq!(cents(&folder), [10.02]);
}

#[test]
fn failed_tries_are_paid_for_and_are_not_repeated_past_max_cost() {
    let usage = || json!({ "prompt_tokens": 1000, "completion_tokens": 9000 });
    let server = Server::new(move |request| using(if request.number == 1 { "stop" } else { "network_error" }, usage()));
    let folder = priced(&["a", "b"], &server);
    for _ in 0..2 {
        folder.run("run -m m --max-cost 0.45").exits(3).tells("max_cost");
        assert_eq!((cents(&folder), server.chats().len()), (vec![20.0, 20.0], 4));
    }
}

#[test]
fn a_reply_that_is_cut_before_its_counts_is_paid_for_by_its_length() {
    let server = Server::new(|_| Response::events(&[delta(&"word ".repeat(6000))]));
    let folder = priced(&["a"], &server);
    folder.run("run -m m --retries 0").exits(3);
    assert_eq!(cents(&folder), [10.0]);
}

#[test]
fn fewer_requests_go_at_once_when_the_credit_does_not_cover_more() {
    let under_way = Arc::new(AtomicUsize::new(0));
    let server = Server::new(move |_| {
        let is_too_many = under_way.fetch_add(1, SeqCst) >= 1;
        std::thread::sleep(Duration::from_millis(if is_too_many { 0 } else { 700 }));
        under_way.fetch_sub(1, SeqCst);
        match is_too_many {
            true => Response::error(402, "in_flight_budget_exhausted").header("retry-after", "0"),
            false => Response::answer("because"),
        }
    });
    keyword_suite(&["a", "b", "c", "d", "e", "f"]).ok(&format!("run -m m -j 3 --retries 3 --endpoint {}", server.url));
    assert!(server.chats().len() <= 6 + 4, "{}", server.chats().len());
}

#[test]
fn a_limit_on_tokens_a_minute_paces_the_run_whoever_states_it() {
    // An answer is 110 tokens, which is a second's share.
    for (flag, header) in [("--tokens-per-minute 6600", "x-other"), ("", "x-ratelimit-limit-tokens")] {
        let server = Server::new(move |_| {
            Response::answer("because").header(header, "6600").header("x-ratelimit-reset-tokens", "1.0s")
        });
        keyword_suite(&["a", "b", "c"]).ok(&format!("run -m m {flag} --endpoint {}", server.url));
        let chats = server.chats();
        assert!(chats[2].time - chats[0].time > Duration::from_millis(1500), "{flag}");
    }
}

#[test]
fn wait_sleeps_through_a_daily_quota_and_says_until_when() {
    let server =
        Server::new(
            |request| if (1..3).contains(&request.number) { spent_quota() } else { Response::answer("because") },
        );
    let folder = keyword_suite(&["a", "b", "c", "d"]);
    let output = folder
        .ok(&format!("run -m m -j 2 --wait --retries 0 --json --endpoint {}", server.url))
        .tells("Sleeping until 2");
    assert_eq!(column(&output.rows(), "outcome"), ["pass"; 4]);
    let chats = server.chats();
    assert!(chats.len() == 6 && chats[5].time - chats[1].time >= Duration::from_secs(2));
    assert_eq!(folder.lines("results/m.answers.jsonl").len(), 4);
}

#[test]
fn a_writer_waits_too() {
    let folder = Folder::new();
    ring_project(&folder);
    folder.ok("mine project --limit 1");
    for command in ["reword", "add-tests --rounds 1"] {
        let reply = json!({ "symptom": "Calling it with three items gives garbage. It should give their sum.", "concepts": [] });
        let server =
            Server::new(
                move |request| if request.number == 0 { spent_quota() } else { Response::answer(&reply.to_string()) },
            );
        folder.ok(&format!("{command} -m w --wait --endpoint {}", server.url)).tells("Sleeping until");
        assert!(server.chats().len() >= 2);
    }
}

#[test]
fn an_agent_starts_its_case_again_after_the_wait() {
    let server = Server::new(|request| match request.number {
        0 => spent_quota(),
        _ => Response::events(&[delta("because"), finish()]),
    });
    let folder = Folder::new();
    folder.write("suite/cases/a.toml", keyword_case("a", "Why?"));
    let ask = "node -e 'fetch(process.env.OPENAI_BASE_URL + \"/chat/completions\", { method: \"POST\", body: `{\"messages\": []}` }).then(it => it.text()).then(console.log)'";
    add_agent(&folder, "a", ask, &format!("endpoint = '{}'", server.url));
    assert_eq!(column(&folder.ok("-C suite run -m a --wait --json").tells("Sleeping").rows(), "outcome"), ["pass"]);
}

#[test]
fn answers_whose_counts_are_lost_still_count_against_max_cost() {
    let server = Server::new(|request| match request.number {
        0 => using("stop", json!({ "cost": 0.1 })),
        _ => Response::events(&[delta("because"), finish()]),
    });
    keyword_suite(&["a", "b", "c", "d"]).run(&format!("run -m m --max-cost 0.25 --endpoint {}", server.url)).exits(3);
    assert_eq!(server.chats().len(), 2);
}
