//! `add-tests -m`: the rounds with a writer, what it is shown, and that it is paid once.

use std::process::Stdio;

use serde_json::json;

use crate::support::repo::Repo;
use crate::support::samples::{ring_project, tested_project};
use crate::support::server::{Response, Server, delta, finish};
use crate::support::terminal::Terminal;
use crate::support::{Folder, column, fenced, verdicts};

const PRICE: &str = "#include <stdlib.h>\n#include \"price.h\"\n
int price(int count, int is_member)
{
    int total = count * 10;
    if (count > BULK)
        total -= 5;
    if (is_member)
        total -= 1;
    return total;
}

int checkout(int count)
{
    return price(count, 0);
}
";
const BUG: [&str; 1] = ["price(10, 0) == 95"];
const ALL: [&str; 3] = ["price(10, 0) == 95", "price(9, 0) == 90", "price(1, 1) == 9"];

/// A suite in `suite/` with one accepted case, whose id it returns.
fn shop() -> (Folder, String) {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("price.c", PRICE).write("price.h", "#define BULK 10\n").write(".env", "MODE=plainword\n");
    repo.write("notes.txt", "Prices are in cents.\ndb_password: s3cr3tpass99\nTOKEN := 9f8e7d6c5b4a # live\nURL = pg://me:Sup3rS3cret9@db:5432\n").commit("Start");
    repo.edit("price.c", "count > BULK", "count >= BULK").commit("Fix a wrong total for exactly ten items");
    let id = folder.json("-C suite mine project --commit HEAD")[0]["id"].as_str().unwrap().to_owned();
    folder.ok("-C suite accept --all");
    (folder, id)
}

/// A writer's reply, with a check for each condition.
fn test_of(conditions: &[&str]) -> String {
    let check = |(index, it): (usize, &&str)| {
        format!("printf(\"%sok {} - {it}\\n\", {it} ? \"\" : (failed = 1, \"not \"));\n", index + 1)
    };
    let checks: String = conditions.iter().enumerate().map(check).collect();
    let file = format!(
        "#include <stdio.h>\n#include \"price.c\"\nint main(void) {{\nint failed = 0;\n{checks}return failed;\n}}"
    );
    format!("check.c\n{}\n{}", fenced("c", &file), fenced("sh", "cc -w check.c -o check && ./check"))
}

fn writer(replies: Vec<String>) -> Server {
    Server::new(move |request| Response::answer(&replies[request.number.min(replies.len() - 1)]))
}

fn add_tests(server: &Server) -> String {
    format!("-C suite add-tests -m w --endpoint {}", server.url)
}

/// The verdicts on answers that each make one more change to a right fix.
fn grade(folder: &Folder, id: &str, changes: &[(&str, &str)]) -> Vec<serde_json::Value> {
    let function = &PRICE[PRICE.find("int price").unwrap()..PRICE.find("int checkout").unwrap()];
    let answer = |(old, new): &(&str, &str)| {
        fenced("c", &function.replace("count > BULK", "count / BULK > 0").replace(old, new))
    };
    let lines = changes.iter().map(|change| format!("{}\n", json!({ "case": id, "answer": answer(change) })));
    folder.write("answers.jsonl", lines.collect::<String>());
    folder.json("-C suite grade --answers answers.jsonl --label given")
}

#[test]
fn errors_and_survivors_go_back_to_the_writer_and_the_case_keeps_its_edits() {
    let (folder, id) = shop();
    let file = format!("suite/cases/{id}.toml");
    let edited =
        format!("# Mine.\n{}", folder.read(&file).replace("Find the cause", "Look hard")).replace('\n', "\r\n");
    folder.write(&file, &edited);
    let prompt = folder.json("-C suite list")[0]["prompt"].take();
    let changes = [("", ""), ("total -= 1", "total -= 2"), ("/ BULK > 0", "> BULK - 2")];
    assert_ne!(grade(&folder, &id, &changes)[0]["evidence"], "tested");
    folder.ok("-C suite show").prints("1 of 1 case was judged without a test").prints("-C suite add-tests -m MODEL");

    let server = writer(vec![test_of(&["prize(10, 0) == 95"]), test_of(&BUG), test_of(&ALL)]);
    let row = folder.json(&add_tests(&server)).remove(0);
    assert_eq!(row, json!({ "id": id, "test": "written", "strength": "6/6", "why": null }));
    let prompts: Vec<String> = server.chats().iter().map(|chat| chat.prompt().to_owned()).collect();
    for shown in ["Look hard", "+    if (count >= BULK)", "#define BULK 10", "int checkout", "cc: "] {
        assert!(prompts[0].contains(shown), "{shown}: {}", prompts[0]);
    }
    assert!(prompts[1].contains("prize") && prompts[1].contains("The run printed"), "{}", prompts[1]);
    assert!(prompts[2].contains("price.c:10: deletes `total -= 1;`"), "{}", prompts[2]);

    let kept = |line: &str| folder.read(&file).contains(&format!("{line}\r\n")) || line.starts_with("advisory");
    assert!(edited.lines().all(kept), "{}", folder.read(&file));
    assert_eq!(folder.json("-C suite list")[0]["prompt"], prompt);
    let rows = folder.json("-C suite grade");
    assert_eq!(
        (verdicts(&rows), column(&rows, "evidence")),
        (["pass", "fail", "fail"].map(String::from).into(), vec!["tested"; 3])
    );
    folder.ok("-C suite show").never_says("without a test");
    folder.ok("-C suite check").prints("Strength: 6/6").prints("written by w").prints("price(9, 0) == 90");
    folder.ok(&add_tests(&server));
    assert_eq!(server.chats().len(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn the_sanitizer_fails_a_leak_and_an_overrun() {
    let (folder, id) = shop();
    folder.ok(&add_tests(&writer(vec![test_of(&ALL)])));
    let extras = ["free(malloc(9));", "*(volatile char *) malloc(9) = 1;", "volatile char bytes[2]; bytes[count] = 1;"];
    let endings = extras.map(|extra| format!("{extra} return total"));
    assert_eq!(
        column(&grade(&folder, &id, &endings.each_ref().map(|it| ("return total", it.as_str()))), "outcome"),
        ["pass", "fail", "fail"]
    );
}

#[test]
fn a_check_that_the_real_fix_fails_is_dropped_and_the_best_test_is_kept() {
    let (folder, id) = shop();
    let with_a_wrong_check = test_of(&[&ALL[..], &["price(2, 0) == 21"]].concat());
    let server =
        writer(vec![with_a_wrong_check, test_of(&BUG), "Sorry.\n```sh\nfalse\n```".into(), test_of(&["price("])]);
    assert_eq!(folder.json(&add_tests(&server))[0]["strength"], "6/6");
    assert_eq!(server.chats().len(), 4);
    assert!(server.chats()[1].prompt().contains("so they are dropped: \"price(2, 0) == 21\""));
    let rows = grade(&folder, &id, &[("", ""), ("total -= 1", "total -= 2")]);
    assert_eq!(column(&rows, "tests"), ["3/3", "2/3"]);
}

#[test]
fn a_pass_is_doubtful_where_the_test_is_not_known_to_guard() {
    let (folder, id) = shop();
    let server = writer(vec![test_of(&BUG), "DONE".into()]);
    assert_eq!(folder.json(&add_tests(&server))[0]["strength"], "5/6");
    let rows = grade(
        &folder,
        &id,
        &[
            ("", ""),
            ("total -= 1", "total -= 2"),
            ("total -= 1;", "{ total -= 1; /* Loyal. */ }"),
            ("if (is_member)\n        total -= 1;", "if (is_member)\n if (is_member) total -= 1;"),
        ],
    );
    assert_eq!(verdicts(&rows), ["pass", "pass?", "pass", "pass?"]);
    assert!(rows[1]["why"].as_str().unwrap().contains("price.c:10"), "{}", rows[1]);
    assert_eq!(folder.json("-C suite check")[0]["survivors"], json!(["price.c:10: deletes `total -= 1;`"]));

    std::fs::create_dir_all(folder.path("suite/cases/drafts")).unwrap();
    std::fs::rename(folder.path(&format!("suite/cases/{id}.toml")), folder.path("suite/cases/drafts/a.toml")).unwrap();
    let terminal = Terminal::start(&folder, "bugreplay -C suite review");
    terminal
        .shows("Strength: 5/6")
        .shows("Survives: price.c:10")
        .press("Space")
        .shows("#include \"price.c\"")
        .press("q");
}

#[test]
fn a_pass_is_doubtful_if_it_lacks_a_line_of_the_fix_that_the_test_does_not_check() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let bug = "int price(int count, int *refused)\n{\n    *refused = 0;\n    return count * 10;\n}\n";
    let with = |lines: &str| bug.replace("    return count", &format!("    {lines}\n    return count"));
    repo.write("price.c", bug).commit("Start");
    let fix = "if (count < 0) {\n        *refused = 1;\n        *refused += 2;\n        *refused += 4;\n        return 0;\n    }";
    repo.write("price.c", with(fix)).commit("Fix a negative price");
    let id = folder.json("-C suite mine project --commit HEAD")[0]["id"].as_str().unwrap().to_owned();
    let server = writer(vec![test_of(&["price(-1, &(int){0}) == 0"]), "DONE".into()]);
    folder.ok(&add_tests(&server)).tells("Wrong answers may pass 1 case").tells(&id);
    let answers = [fix.replace("count < 0", "count + 1 <= 0"), fix.replace("*refused += 2;", "")];
    let lines = answers.map(|it| format!("{}\n", json!({ "case": id, "answer": fenced("c", &with(&it)) })));
    folder.write("answers.jsonl", lines.concat());
    let rows = folder.json("-C suite grade --drafts --answers answers.jsonl --label given");
    assert_eq!(verdicts(&rows)[1], "pass?");
    assert!(rows[1]["why"].as_str().unwrap().contains("lacks the real fix's `*refused += 2;`"), "{}", rows[1]);
    assert!(!rows[0].to_string().contains("*refused"), "{}", rows[0]);
}

#[test]
fn a_test_that_the_user_edited_is_joined_and_never_replaced() {
    let (folder, id) = shop();
    folder.ok(&format!("{} --rounds 1", add_tests(&writer(vec![test_of(&BUG)]))));
    let file = format!("suite/snippets/{id}.tests/check.c");
    let edited = folder.read(&file) + "/* Mine. */\n";
    folder.write(&file, &edited);
    assert_eq!(folder.json(&add_tests(&writer(vec![test_of(&ALL[2..])])))[0]["strength"], "6/6");
    assert!(folder.read(&file) == edited && folder.read(&format!("suite/cases/{id}.toml")).contains("[joined_test]"));
    let rows = grade(&folder, &id, &[("", ""), ("total -= 1", "total -= 2"), ("/ BULK > 0", "> BULK")]);
    assert_eq!(column(&rows, "tests"), ["2/2", "1/2", "1/2"]);
}

#[test]
fn a_written_test_joins_a_weak_one_of_the_project() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let reply = test_of(&BUG);
    repo.write("price.c", PRICE).write("price.h", "#define BULK 10\n");
    repo.write("Makefile", "check:\n\t$(CC) -I. tests/run.c -o run && ./run\n").commit("Start");
    repo.write("tests/run.c", reply.split("```").nth(1).unwrap().trim_start_matches('c'));
    repo.edit("price.c", "count > BULK", "count >= BULK").commit("Fix a wrong total for exactly ten items");
    folder.ok("-C suite mine project");
    let row = folder.json("-C suite add-tests").remove(0);
    assert_eq!([&row["test"], &row["strength"]], ["project", "5/6"]);
    let server = writer(vec![test_of(&ALL[2..])]);
    assert_eq!(folder.ok(&format!("{} --json", add_tests(&server))).tells("1 by two").rows()[0]["strength"], "6/6");
    assert!(server.chats()[0].prompt().contains("deletes `total -= 1;`"));
}

#[test]
fn the_writer_may_ask_for_files_but_gets_no_secret() {
    let (folder, _) = shop();
    let printing = fenced("sh", "cat notes.txt .env; false");
    let server =
        writer(vec!["NEED: notes.txt\nNEED: .env\nNEED: ../suite/bugreplay.toml".into(), printing, test_of(&ALL)]);
    assert_eq!(folder.json(&add_tests(&server))[0]["test"], "written");
    let chats = server.chats();
    assert!(!chats[0].prompt().contains("in cents") && chats[1].prompt().contains("Prices are in cents."));
    for hidden in ["s3cr3tpass99", "9f8e7d6c5b4a", "Sup3rS3cret9", "plainword", "local_only"] {
        assert!(chats.iter().all(|chat| !chat.prompt().contains(hidden)), "{hidden}");
    }
}

#[test]
fn a_prompt_that_does_not_fit_is_sent_again_shorter() {
    let (folder, _) = shop();
    let server = Server::new(|request| match request.number {
        0 => Response::error(400, "This model's maximum context length is 2048 tokens."),
        _ => Response::answer(&test_of(&ALL)),
    });
    assert_eq!(folder.json(&add_tests(&server))[0]["test"], "written");
    let chats = server.chats();
    assert!(chats[1].prompt().len() < chats[0].prompt().len() && chats[1].prompt().contains("count >= BULK"));
}

#[test]
fn after_a_kill_or_a_spent_quota_no_reply_is_paid_for_twice() {
    let (folder, id) = shop();
    let server = Server::new(|request| match request.number {
        0 => Response::answer("NEED: notes.txt"),
        1 => Response::events(&[delta("check")]).then(60_000, ""),
        2 => Response::answer(&test_of(&BUG)),
        3 => Response::json(429, json!({ "error": { "type": "insufficient_quota", "message": "No quota." } })),
        _ => Response::answer(&test_of(&ALL)),
    });
    let line = add_tests(&server);
    let mut child = folder.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    server.await_chats(2);
    folder.run(&line).exits(2).tells("another bugreplay");
    child.kill().unwrap();
    child.wait().unwrap();
    folder.run(&line).exits(3).tells("quota").tells("To go on").prints("5/6");
    folder.ok(&line).prints("6/6");
    assert_eq!(server.chats().len(), 5);
    assert!(server.chats()[4].prompt().contains("in cents"));
    assert!(!folder.read(&format!("suite/cases/{id}.toml")).contains("joined_test"));
    assert_eq!(folder.snapshot("suite/snippets").keys().filter(|path| path.ends_with("check.c")).count(), 1);
}

#[test]
fn mine_with_a_writer_goes_on_with_its_drafts_after_a_spent_quota() {
    let folder = Folder::new();
    ring_project(&folder);
    let server = Server::new(|request| match request.number {
        1 => Response::json(429, json!({ "error": { "type": "insufficient_quota", "message": "No quota." } })),
        _ if request.prompt().starts_with("Write a test") => Response::answer("CANNOT: there is no ring."),
        _ => Response::answer(&json!({ "symptom": "The program goes wrong now and then." }).to_string()),
    });
    let line = format!("mine project --limit 2 --assist w --endpoint {}", server.url);
    folder.ok(&line).tells("quota").tells("To go on");
    folder.ok(&line).tells("Going on with the 2 drafts");
    assert!(
        column(&folder.json("list --drafts"), "question").iter().map(|it| it.contains("now and then")).eq([true; 2])
    );
    assert_eq!(server.chats().len(), 1 + 2 + 2);
}

#[test]
fn measuring_a_test_of_the_users_adds_only_its_strength() {
    let folder = Folder::new();
    let code =
        "[[code]]\npath = 'half.py'\nbefore = 'def half(n): return n // 2'\nafter = 'def half(n): return n / 2'\n";
    let test = "[test]\ncommand = 'python3 -c \"import half; assert half.half(3) == 1.5\"' # Mine.\n# Keep it off.\nsanitize = false\n";
    let case = format!("id = 'a'\nquestion = 'Half of 3 is 1.'\n{code}{test}");
    folder.write("cases/a.toml", &case);
    folder.ok("check").prints("not known");
    assert_eq!(folder.json("add-tests")[0]["strength"], "2/2");
    assert!(folder.read("cases/a.toml").starts_with(&case), "{}", folder.read("cases/a.toml"));
}

#[test]
fn max_cost_holds_across_commands() {
    let ((folder, _), server) = (shop(), Server::new(|request| Response::answer(&format!("No {}.", request.number))));
    let entry = format!("[models.w]\nendpoint = '{}'\ninput_price = 10000\noutput_price = 0\n", server.url);
    folder.write("suite/bugreplay.toml", folder.read("suite/bugreplay.toml") + &entry);
    folder.ok("-C suite add-tests -m w --dry-run").prints("would send 1 request");
    for (most, status, requests) in [(2.5, 3, 2), (2.5, 3, 2), (9.0, 0, 4)] {
        folder.run(&format!("-C suite add-tests -m w --max-cost {most}")).exits(status);
        assert_eq!(server.chats().len(), requests);
    }
}

/// Cases without a commit, all in one JSON file.
fn json_cases(count: usize) -> Folder {
    let folder = Folder::new();
    let code = json!({ "path": "half.py", "before": "def half(n):\n    return n // 2", "after": "def half(n):\n    return n / 2" });
    let case =
        |number| json!({ "id": format!("c{number}"), "question": "Half of 3 is 1.", "code": code, "mine": number });
    folder.write("suite/my_cases.json", format!("{:#}", json!((0..count).map(case).collect::<Vec<_>>())));
    folder
}

#[test]
fn cases_in_a_json_file_get_tests_side_by_side() {
    let file = fenced("python", "from half import half\nprint('ok 1 - odd' if half(3) == 1.5 else 'not ok 1 - odd')");
    let reply = format!("**check.py**:\n{file}\n{}", fenced("sh", "python3 check.py"));
    let (folder, server) = (
        json_cases(3),
        Server::new(move |_| {
            Response::new(200, "text/event-stream", "").then_event(2000, delta(&reply)).then_event(0, finish())
        }),
    );
    assert_eq!(column(&folder.json(&format!("{} -j 3", add_tests(&server))), "test"), ["written"; 3]);
    assert_eq!(server.chats().len(), 3);
    assert!(folder.read("suite/my_cases.json").contains("\"mine\": 2"));
    assert_eq!(column(&folder.json("-C suite run -m control:fix"), "evidence"), ["tested"; 3]);
}

#[test]
fn a_writer_that_fails_five_cases_in_a_row_is_stopped() {
    let (folder, server) = (json_cases(7), Server::saying("I like tests."));
    let rows = folder
        .run(&format!("{} --json", add_tests(&server)))
        .exits(3)
        .tells("5 cases in a row")
        .tells("stronger model")
        .rows();
    assert!(rows.iter().all(|row| row["test"].is_null()) && column(&rows, "why")[0].contains("no command"));
    // A reply that only repeats the last one ends a case's rounds.
    assert_eq!(server.chats().len(), 5 * 2);
    folder.ok(&add_tests(&server)).tells("Judged by a test: 0 cases of 7");
    assert_eq!(server.chats().len(), 7 * 2);
}

#[test]
fn a_fix_goes_to_a_public_host_only_with_consent() {
    // The proxy stands in for the host, so that nothing leaves this machine.
    let ((mut folder, _), proxy) = (shop(), Server::saying("CANNOT: it needs a till."));
    folder.set("http_proxy", &proxy.origin);
    let line = "-C suite add-tests -m w --endpoint http://models.invalid/v1";
    folder.run(line).exits(2).tells("models.invalid").tells("price.c").tells("--yes");
    assert!(proxy.chats().is_empty());
    folder.ok(&format!("{line} --yes")).prints("it needs a till");
    assert_eq!(proxy.chats().len(), 1);
    folder
        .ok("-C other mine project --assist w --endpoint http://models.invalid/v1")
        .tells("--yes")
        .tells("Wrote 1 draft");
    assert_eq!(proxy.chats().len(), 1);
}

#[test]
fn try_has_tests_written_and_the_report_names_a_writer_that_also_answers() {
    let (folder, _) = shop();
    let server = Server::new(|request| {
        Response::answer(&if request.prompt().starts_with("Write a test") { test_of(&ALL) } else { "No.".into() })
    });
    let rows = folder.json(&format!("try project --assist w -m w --endpoint {}", server.url));
    assert_eq!(column(&rows, "evidence"), ["tested"; 3]);
    assert!(folder.read("bugreplay-try/results/report.html").contains("w also wrote the tests of 1 case"));
}

#[test]
fn a_models_test_is_kept_only_if_it_runs_the_code_and_tells_the_bug_from_the_fix() {
    let calling = |items: &str| {
        let body =
            format!("int items[] = {{{items}}};\nstruct ring ring = {{items, 2, 1}};\nreturn ring_sum(&ring) != 1;");
        let file = fenced("c", &format!("#include \"../src/ring.c\"\nint main(void) {{\n{body}\n}}"));
        format!("`tests/sum.c`:\n{file}\n{}", fenced("sh", "cc -Iinclude tests/sum.c -o t && ./t"))
    };
    let replies = [
        (calling("1, 5"), "Judged by a test: 1 draft"),
        (calling("1, 0"), "do not tell the bug"),
        (fenced("sh", "grep -q 'i < ring' src/ring.c"), "reads the text"),
        (fenced("sh", "cc -c -Iinclude src/ring.c && ! grep -q 'i <= ring' src/ring.c"), "reads the text"),
        (format!("src/ring.c\n{}{}", fenced("c", "int a;"), fenced("sh", "true")), "replaces src/ring.c"),
        ("I cannot.".to_owned(), "no command"),
    ];
    for (index, (reply, told)) in replies.into_iter().enumerate() {
        let (folder, server) = (Folder::new(), Server::new(move |_| Response::answer(&reply)));
        let (_, [sum, ..]) = ring_project(&folder);
        let line = format!("mine project --commit {sum} --assist m --endpoint {} --json", server.url);
        let id = folder.ok(&line).tells(told).rows()[0]["id"].take();
        let file = folder.read(&format!("cases/drafts/{}.toml", id.as_str().unwrap()));
        assert_eq!(file.contains("written_by = \"m\""), index == 0);
        assert_eq!(folder.json("run --drafts -m control:fix")[0]["evidence"] == "tested", index == 0);
    }
}

#[test]
fn bad_requests_are_refused_with_the_next_step() {
    let folder = Folder::new();
    folder.run("add-tests").exits(2).tells("there are no cases");
    tested_project(&folder);
    folder.ok("mine project");
    for (flags, told) in [
        ("nothing", "no case has the id"),
        ("--endpoint ollama", "Add -m"),
        ("-m control:fix", "cannot write"),
        ("-m a -m b --endpoint ollama", "several"),
        ("--test-command ' '", "needs a shell command"),
    ] {
        folder.run(&format!("add-tests {flags}")).exits(2).tells(told);
    }
}
