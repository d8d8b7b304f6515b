//! Ollama's own API, and its OpenAI one.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::samples::{keyword_case, keyword_suite};
use crate::support::server::{Request, Response, Server};
use crate::support::{Folder, column};

fn piece(text: &str) -> Value {
    json!({ "message": { "content": text }, "done": false })
}

fn answer() -> Response {
    let end = json!({ "message": {}, "done": true, "eval_count": 30, "eval_duration": 1_500_000_000 });
    Response::lines(&[piece("because"), end])
}

/// It has `m`, trained on 16,384 tokens, and `far`, which is in the cloud. `m` takes one look to unload.
fn ollama(folder: &mut Folder, chat: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    let looks = AtomicUsize::new(0);
    let server = Server::for_every_path(move |request| {
        let m = json!({ "name": "m:latest", "digest": "d1", "details": { "quantization_level": "Q4_K_M" }, "context_length": 256 });
        let far = json!({ "name": "far:latest", "remote_host": "https://example.com" });
        match request.path.as_str() {
            "/api/tags" => Response::json(200, json!({ "models": [m, far] })),
            "/api/ps" if looks.fetch_add(1, SeqCst) == 0 => Response::json(200, json!({ "models": [m] })),
            "/api/ps" => Response::json(200, json!({ "models": [] })),
            "/api/show" => Response::json(200, json!({ "model_info": { "llama.context_length": 16384 } })),
            _ if request.body["messages"] == json!([]) => Response::json(200, json!({ "done": true })),
            _ => chat(request),
        }
    });
    folder.set("OLLAMA_HOST", &server.origin);
    server
}

#[test]
fn the_native_api_gets_its_own_fields_and_the_release_is_recorded() {
    let mut folder = keyword_suite(&["a"]);
    let server = ollama(&mut folder, |_| answer());
    let entry = "seed = 42\nmax_tokens = 768\nthinking = false\nstructured = true\nextra_body.options.top_k = 5";
    folder.write("bugreplay.toml", format!("[models.m]\nendpoint = 'ollama'\ncold_start = true\n{entry}"));
    folder.ok("run -m m").tells("loaded in");
    let [unload, load, chat] = &server.chats()[..] else { panic!("{:?}", server.chats()) };
    let options = json!({ "num_ctx": 4096, "temperature": 0, "seed": 42, "num_predict": 768, "top_k": 5 });
    assert_eq!(
        (&unload.body["keep_alive"], &load.body["options"], &chat.body["options"]),
        (&json!(0), &options, &options)
    );
    assert!(["think", "truncate", "shift"].iter().all(|field| chat.body[field] == false));
    assert_eq!(load.body["shift"], false, "or the first request would load the model again");
    assert_eq!(chat.body["format"]["required"], json!(["explanation", "code"]));
    let line = folder.lines("results/m.answers.jsonl").remove(0);
    assert_eq!([&line["digest"], &line["quantization"]], ["d1", "Q4_K_M"]);
    assert!(line["tokens_per_s"] == 20.0 && line["load_s"].is_number() && line["first_token_s"].is_number(), "{line}");
}

#[test]
fn the_context_grows_to_the_prompt_as_far_as_the_model_allows() {
    let mut folder = keyword_suite(&[]);
    folder.write("cases/dense.toml", keyword_case("dense", &"1".repeat(6000)));
    let server = ollama(&mut folder, |request| match request.body["options"]["num_ctx"].as_u64().unwrap() {
        context if context > request.prompt().len() as u64 => answer(),
        _ => Response::json(400, json!({ "error": "the input length exceeds the context length" })),
    });
    let run = "run -m m --endpoint ollama --max-tokens 100";
    assert_eq!(column(&folder.json(run), "outcome"), ["pass"]);
    folder.write("cases/long.toml", keyword_case("long", &"1".repeat(60_000)));
    assert_eq!(
        folder.json(run)[1]["why"],
        "The prompt, of about 20000 tokens, does not fit the model's context of 16384."
    );
    folder.json(&format!("{run} --num-ctx 512"));
    let sizes: Vec<Value> = server.chats().iter().map(|chat| chat.body["options"]["num_ctx"].clone()).collect();
    assert_eq!(sizes, [4096, 8192, 16384, 512]);
}

#[test]
fn a_model_that_loops_has_failed_and_a_runner_that_dies_has_not() {
    let mut folder = keyword_suite(&["a", "b"]);
    let server = ollama(&mut folder, |request| match request.number {
        0 => Response::lines(&vec![piece("ha"); 31]),
        1 => Response::lines(&[piece("no"), json!({ "error": "model runner has unexpectedly stopped" })]),
        _ => answer(),
    });
    let rows = folder.json("run -m m --endpoint ollama");
    assert_eq!((column(&rows, "outcome"), server.chats().len()), (vec!["fail", "pass"], 3));
    assert!(rows[0]["why"].as_str().unwrap().contains("repeated itself"));
}

#[test]
fn a_prompt_that_the_openai_api_cut_is_skipped() {
    for (prompt_tokens, outcome) in [(256, "skipped"), (130, "skipped"), (40, "pass")] {
        let mut folder = keyword_suite(&["a"]);
        let server = ollama(&mut folder, move |request| {
            let choice = json!({ "message": { "content": "because" }, "finish_reason": "stop" });
            let reply = json!({ "system_fingerprint": "fp_ollama", "choices": [choice], "usage": { "prompt_tokens": prompt_tokens } });
            match request.path.as_str() {
                "/api/chat" => Response::json(400, json!({ "error": "the input length exceeds the context length" })),
                _ => Response::json(200, reply),
            }
        });
        assert_eq!(folder.json(&format!("run -m m --endpoint {}", server.url))[0]["outcome"], outcome);
    }
}

#[test]
fn local_only_refuses_cloud_models_under_any_name() {
    let mut folder = keyword_suite(&["a"]);
    let server = ollama(&mut folder, |_| answer());
    folder.write("bugreplay.toml", "local_only = true");
    for (model, endpoint) in
        [("big:120b-cloud", "ollama"), ("big:cloud", &server.url), ("far", "ollama"), ("far", &server.url)]
    {
        folder.run(&format!("run -m {model} --endpoint {endpoint}")).exits(2).tells("cloud");
    }
    assert!(server.chats().is_empty());
    let offers = folder.json("models --endpoint ollama --free");
    assert_eq!((column(&offers, "id"), &offers[0]["context"]), (vec!["m:latest"], &json!(16384)));
}

#[test]
fn a_model_that_ignores_the_switch_is_recorded_as_thinking() {
    let mut folder = keyword_suite(&["a", "b"]);
    let thought = json!({ "message": { "thinking": "Hm.", "content": "because" }, "done": true });
    let _server = ollama(&mut folder, move |_| Response::lines(std::slice::from_ref(&thought)));
    folder.ok("run -m m --endpoint ollama --no-thinking").tells("reasons although thinking is off");
    assert_eq!(serde_json::from_str::<Value>(&folder.read("results/m.json")).unwrap()["settings"]["thinking"], true);
    folder.ok("run -m m --endpoint ollama --no-thinking").tells("nothing to ask");
}
