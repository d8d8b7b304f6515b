//! What a run asks, and what it leaves on disk.

use serde_json::{Value, json};

use crate::support::column;
use crate::support::samples::{keyword_case, keyword_suite};
use crate::support::server::{Response, Server};

#[test]
fn the_same_answers_give_the_same_bytes() {
    let results = |jobs: usize| {
        let (folder, server) = (keyword_suite(&["b", "a", "c"]), Server::saying("because"));
        folder.ok(&format!("run -m org/m:free -j {jobs} --repeat 2 --endpoint {}", server.url));
        folder.read("results/org_m_free.json")
    };
    let text = results(1);
    assert_eq!(text, results(4));
    let mut head: Value = serde_json::from_str(&text).unwrap();
    let rows = head.as_object_mut().unwrap().remove("rows").unwrap();
    assert!(head.as_object_mut().unwrap().remove("answers").unwrap().is_string());
    assert_eq!(head, json!({ "format": 1, "grader": 3, "model": "org/m:free", "settings": { "temperature": 0 } }));
    assert_eq!(column(rows.as_array().unwrap(), "case"), ["a", "a", "b", "b", "c", "c"]);
}

#[test]
fn only_what_is_lacking_is_asked() {
    let (folder, server) = (keyword_suite(&["a", "b"]), Server::saying("because"));
    let run = format!("run -m m --endpoint {}", server.url);
    folder.ok(&run);
    folder.ok(&run).tells("nothing to ask");
    folder.write("cases/a.toml", keyword_case("a", "Reworded?"));
    folder.write("cases/b.toml", keyword_case("b", "Why b?").replace("because", "since"));
    folder.write("cases/c.toml", keyword_case("c", "Why c?"));
    assert_eq!(column(&folder.json(&run), "outcome"), ["pass", "fail", "pass"]);
    let chats = server.chats();
    assert_eq!(chats.iter().map(|chat| chat.prompt()).collect::<Vec<_>>(), ["Why a?", "Why b?", "Reworded?", "Why c?"]);
}

#[test]
fn an_outage_is_no_wrong_answer_and_the_next_run_fills_it() {
    let folder = keyword_suite(&["a", "b"]);
    let server = Server::new(|request| match request.number {
        1 | 2 => Response::error(500, "overloaded"),
        _ => Response::answer("because"),
    });
    let run = format!("run -m m --retries 1 --endpoint {}", server.url);
    folder.run(&run).exits(3).prints("1/1").tells(&run);
    assert_eq!(folder.lines("results/m.answers.jsonl")[1]["answer"], Value::Null);
    assert_eq!(column(&folder.json(&run), "outcome"), ["pass", "pass"]);
}

#[test]
fn a_truncated_answer_is_asked_again_once_the_limit_is_higher() {
    let folder = keyword_suite(&["a"]);
    let server = Server::new(|request| match request.body["max_tokens"].as_u64() {
        Some(10) => Response::ending("beca", "length"),
        _ => Response::answer("because"),
    });
    let run = |limit| folder.json(&format!("run -m m --max-tokens {limit} --endpoint {}", server.url));
    assert_eq!(column(&[run(10), run(10), run(99)].concat(), "outcome"), ["truncated", "truncated", "pass"]);
    assert_eq!(server.chats().len(), 2);
}

#[test]
fn a_cut_answer_passes_only_with_proof() {
    let function = |value: &str| format!("def f(x, limit):\n    return {value}");
    let folder = crate::support::samples::code_case("a.py", "", &function("x"), &function("x if x > limit else 0"));
    for (value, outcome) in [("x if x > limit else 0", "pass"), ("0 if not x > limit else x", "truncated")] {
        let answer = crate::support::fenced("python", &function(value));
        assert_eq!(folder.grade("a", &[&answer])[0]["outcome"], "pass");
        let server = Server::new(move |_| Response::ending(&answer, "length"));
        assert_eq!(folder.json(&format!("run -m m --fresh --endpoint {}", server.url))[0]["outcome"], outcome);
    }
}

#[test]
fn a_fresh_run_keeps_the_last_one_to_compare_with() {
    let folder = keyword_suite(&["a"]);
    let server = Server::new(|request| Response::answer(["because", "no"][request.number]));
    folder.ok(&format!("run -m m --endpoint {}", server.url));
    folder.ok(&format!("run -m m --fresh --endpoint {}", server.url));
    assert_eq!(folder.json("diff m")[0]["regressed"], json!(["a"]));
    assert_eq!(folder.json("show m~1")[0]["answer"], "because");
}

#[test]
fn a_mistyped_endpoint_displaces_nothing() {
    let (folder, server) = (keyword_suite(&["a"]), Server::saying("because"));
    folder.ok(&format!("run -m m --endpoint {}", server.url));
    let before = folder.read("results/m.json");
    let wrong = Server::new(|_| Response::error(404, "not here"));
    folder.run(&format!("run -m m --endpoint {}", wrong.url)).exits(2).tells("path");
    assert_eq!(folder.read("results/m.json"), before);
    folder.ok(&format!("run -m m --endpoint {}", server.url)).tells("nothing to ask");
}

#[test]
fn narrowing_removes_no_other_row() {
    let (folder, server) = (keyword_suite(&["a", "b"]), Server::saying("because"));
    folder.ok(&format!("run -m m --endpoint {}", server.url));
    let before = folder.read("results/m.json");
    folder.ok("grade m --only a");
    assert_eq!(folder.read("results/m.json"), before);
}

#[test]
fn a_dry_run_sends_and_writes_nothing() {
    let (folder, server) = (keyword_suite(&["a"]), Server::saying("because"));
    let before = folder.snapshot("");
    folder.ok(&format!("run -m m --dry-run --endpoint {}", server.url)).prints("1 request");
    assert!(server.chats().is_empty());
    assert_eq!(folder.snapshot(""), before);
}

#[test]
fn a_models_control_codes_do_not_reach_the_terminal() {
    let (folder, server) = (keyword_suite(&["a"]), Server::saying("because \x1b]0;title\x07 \x1b[2J"));
    folder.ok(&format!("run -m m --endpoint {}", server.url));
    folder.ok("show m a").prints("title").never_says("\x1b").never_says("\x07");
}

#[test]
fn verdicts_without_their_answers_are_not_lost() {
    let folder = keyword_suite(&["a", "b"]);
    let server = Server::new(|request| match request.number {
        2 | 3 => Response::error(500, "overloaded"),
        _ => Response::answer("because"),
    });
    let run = format!("run -m m --retries 0 --endpoint {}", server.url);
    folder.ok(&run);
    let rows = || serde_json::from_str::<Value>(&folder.read("results/m.json")).unwrap()["rows"].clone();
    let before = rows();
    std::fs::remove_file(folder.path("results/m.answers.jsonl")).unwrap();
    folder.run(&run).exits(3);
    folder.run("grade m").exits(2).tells("nothing to grade");
    folder.ok(&format!("{run} --only a"));
    assert_eq!(rows(), before);
}

#[test]
fn a_plain_rerun_asks_for_repeats_that_were_never_reached() {
    let folder = keyword_suite(&["a"]);
    let server = Server::new(|request| match request.number {
        1 => Response::error(402, "no credit"),
        _ => Response::answer("because"),
    });
    folder.run(&format!("run -m m --repeat 4 --endpoint {}", server.url)).exits(3);
    assert_eq!(column(&folder.json(&format!("run -m m --endpoint {}", server.url)), "outcome"), ["pass"; 4]);
}

#[test]
fn an_outage_while_asking_again_is_told() {
    let folder = keyword_suite(&["a"]);
    let server =
        Server::new(
            |request| if request.number == 0 { Response::ending("be", "length") } else { Response::error(503, "") },
        );
    let run = |limit| folder.run(&format!("run -m m --retries 0 --max-tokens {limit} --endpoint {}", server.url));
    run(10).exits(0);
    run(99).exits(3).tells("No answer yet to 1 request");
}

#[test]
fn results_of_a_later_release_are_not_replaced() {
    let folder = keyword_suite(&["a"]);
    folder.grade("a", &["because"]);
    let later = folder.read("results/given.json").replace("\"format\": 1", "\"format\": 2");
    folder.write("results/given.json", &later);
    folder.run("grade given").exits(2).tells("Upgrade");
    folder.run("run -m control:unchanged --label given").exits(2).tells("Upgrade");
    assert_eq!(folder.read("results/given.json"), later);
}

#[test]
fn only_reasoning_is_taken_out_of_an_answer() {
    let folder = keyword_suite(&["a"]);
    let kept = [
        "Use:\n```c\nputs(\"<think>x</think>\");\n```",
        "Use:\n```xml\n<reasoning>\n```",
        "Drop `</think>` there.",
        "It keeps </think> in the text.",
        "Use:\n```xml\n</think>\n```",
    ];
    let cut = [
        "<think>because\n```c\n</think>\nNo.",
        "because</think>\nNo.",
        "\"because\"</think>\n\nNo.",
        "[THINK]because[/THINK]No.",
        "No.\n<think>because",
    ];
    let rows = folder.grade("a", &[&kept[..], &cut].concat());
    assert_eq!(column(&rows, "outcome"), ["fail"; 10]);
    let stored = folder.lines("results/given.answers.jsonl");
    assert_eq!(column(&stored, "answer"), [&kept[..], &["No.", "No.", "No.", "No.", "No.\n"]].concat());
}

#[test]
fn the_layout_of_a_prompt_never_changes() {
    let folder = keyword_suite(&[]);
    let parts = "instructions = 'Be brief.'
        code = [{ path = './src/a.c', before = 'int a;', after = 'long a;' }]
        context = [{ path = 'a.rb', text = '```' }]";
    folder.write("cases/a.toml", keyword_case("a", "Why?") + parts);
    assert_eq!(
        folder.json("list")[0]["prompt"],
        "Why?\n\na.rb\n````\n```\n````\n\nsrc/a.c\n```c\nint a;\n```\n\nBe brief."
    );
}
