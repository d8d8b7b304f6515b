//! `diff`, and the table of scores.

use serde_json::{Value, json};

use crate::support::samples::{code_case, keyword_case, keyword_suite};
use crate::support::server::{Response, Server};
use crate::support::{Folder, fenced};

/// Two labels on the cases `c0`, `c1` and so on. Each word is a case, and each of its letters an attempt: `y` passes.
fn two_runs(old: &str, new: &str) -> Folder {
    let ids: Vec<String> = (0..old.split(' ').count()).map(|number| format!("c{number}")).collect();
    let folder = keyword_suite(&ids.iter().map(String::as_str).collect::<Vec<_>>());
    for (label, cases) in [("old", old), ("new", new)] {
        let attempts =
            ids.iter().zip(cases.split(' ')).flat_map(|(id, word)| word.chars().map(move |letter| (id, letter)));
        folder.import(label, attempts.map(|(id, letter)| (id.as_str(), if letter == 'y' { "because" } else { "no" })));
    }
    folder
}

fn diff(old: &str, new: &str) -> Value {
    two_runs(old, new).json("diff old new").remove(0)
}

#[test]
fn one_attempt_each_is_mcnemars_exact_test() {
    let worse = diff("y y y y y y y y y n", "n n n n n n n n y n");
    assert_eq!((&worse["p_value"], &worse["verdict"]), (&json!(0.0078125), &json!("worse")));
    let unclear = diff("y y y n y", "n n n y y");
    assert_eq!((&unclear["p_value"], &unclear["verdict"]), (&json!(0.625), &json!("unclear")));
    assert_eq!(diff("n n n n n n", "y y y y y y")["verdict"], "better");
}

#[test]
fn repeats_are_not_more_cases_and_any_change_in_a_rate_counts() {
    assert_eq!(diff("yyyyyyyy yyyyyyyy", "nnnnnnnn nnnnnnnn")["p_value"], 0.5);
    // Of the eight ways to sign 1, 2/3 and 1/3, four sum to 4/3 or more, in either direction.
    let mixed = diff("nnn ynn yyy yn", "yyy yyy yyn ny");
    assert_eq!(
        (&mixed["fixed"], &mixed["regressed"], &mixed["p_value"]),
        (&json!(["c0", "c1"]), &json!(["c2"]), &json!(0.5))
    );
    let output = two_runs("yyy yn", "yyn ny").run("diff old new --fail-on-regression").exits(1);
    output.prints("3/3 → 2/3, flips between attempts").prints("unsteady").prints("a higher --repeat");
    two_runs("y y", "y n")
        .ok("diff old new")
        .prints("It is unclear whether new differs")
        .prints("More cases would help");
}

#[test]
fn only_what_is_comparable_is_compared() {
    let folder = two_runs("y y y", "y n");
    folder.write("cases/c1.toml", keyword_case("c1", "In other words?"));
    let output = folder.ok("diff old new --fail-on-regression");
    assert!(
        output
            .out
            .starts_with("No verdict changed between old and new, in 1 case. Another 2 could not be compared.\n\n"),
        "{}",
        output.out
    );
    output.never_says("unclear").never_says("would help");
    assert_eq!(folder.json("diff old new")[0]["not_compared"], json!(["c1", "c2"]));
}

#[test]
fn a_verdict_that_rests_on_doubtful_rows_says_so() {
    let folder = two_runs("n n n n n n", "y y y y y y");
    folder.ok("diff results/old.json results/new.json").prints("is better").never_says("rests on");
    folder.write(
        "doubtful.json",
        folder.read("results/new.json").replacen("\"doubtful\": false", "\"doubtful\": true", 1),
    );
    folder.ok("diff results/old.json doubtful.json").prints("rests on 1 doubtful row").prints("5–6");
}

#[test]
fn markdown_keeps_foreign_text_as_text() {
    let folder = two_runs("y", "n");
    folder.ok("overrule new c0 fail --note '<img src=x> [a](http://b) @someone | *b*\n# c'");
    let output = folder.ok("diff old new --markdown").prints("### Regressed").prints("| passed | 1/1 | 0/1 |");
    output.prints(r"&lt;img src=x&gt; \[a\](http:&#8288;//b) @&#8288;someone \| \*b\* #&#8288; c");
}

#[test]
fn the_scores_have_intervals_costs_and_the_settings_that_differ() {
    let folder = keyword_suite(&["a", "b"]);
    let server = Server::new(|request| {
        let choice = json!({ "message": { "content": if request.prompt() == "Why a?" { "because" } else { "no" } } });
        Response::json(200, json!({ "choices": [choice], "usage": { "completion_tokens": 5, "cost": 0.002 } }))
    });
    let run = format!("run -m m --endpoint {}", server.url);
    folder.ok(&run).prints("9–91%").prints("$0.0040").prints("tokens/s").prints("API fees only");
    folder.ok(&format!("{run} --seed 3"));
    folder.ok("diff m").prints("seed: not set → 3").prints("concepts");
    folder.ok("show").prints("m~1");
}

#[test]
fn nothing_is_graded_again_while_nothing_changes() {
    let (before, after) = ("int f(int a) { return a; }", "int f(int a) { return -a; }");
    let mut folder = code_case("a.c", "", before, after);
    folder.grade("a", &[fenced("c", "int f(int a) { return a + 1; }")]);
    folder.grade("a", &[fenced("c", after)]);
    folder.write_program("cc", &format!("#!/bin/sh\necho >> {}\nexec cc \"$@\"\n", folder.path("compiles").display()));
    let compiler = folder.path("cc");
    folder.set("CC", compiler.to_str().unwrap());
    assert_eq!(folder.json("diff given")[0]["fixed"], json!(["a"]));
    folder.ok("report");
    assert!(!folder.path("compiles").exists());
    folder.write("cases/a.toml", folder.read("cases/a.toml").replace("return -a", "return a + 1"));
    assert_eq!(folder.json("diff given")[0]["regressed"], json!(["a"]));
    assert!(folder.path("compiles").exists());
}

#[test]
fn more_attempts_on_one_side_make_no_winner_by_themselves() {
    // A model that fails one try in five is likely to pass a single try, and to lose some rate over five.
    let unequal = diff(&["y"; 8].join(" "), &["yyyny"; 8].join(" "));
    assert_eq!((unequal["regressed"].as_array().unwrap().len(), &unequal["verdict"]), (8, &json!("unclear")));
    assert_eq!(diff(&["y"; 8].join(" "), &["nnnnn"; 8].join(" "))["p_value"], 0.0078125);
}
