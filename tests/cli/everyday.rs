//! What a stranger meets: help, doctor, exports, schemas, files as people save them, and limits.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::samples::{grade_scripts, keyword_case, keyword_suite, shell_case};
use crate::support::server::{Response, Server};
use crate::support::terminal::Terminal;
use crate::support::{Folder, Output, column};

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let folder = Folder::new();
    folder.write("completions.bash", folder.ok("completions bash").prints("--fail-on-regression").out);
    Output::of(Command::new("bash").arg(folder.path("completions.bash"))).exits(0);
    folder.ok("man").prints(".SH \"BUGREPLAY RECALL\"").prints("\\-\\-together").never_says("BRIDGE");
}

#[test]
fn the_committed_schemas_are_current_and_leave_an_editors_own_settings_alone() {
    let folder = Folder::new();
    folder.write(".vscode/settings.json", "{}");
    folder.ok("schema --install").tells(".vscode/settings.json was there already");
    assert_eq!(folder.read(".vscode/settings.json"), "{}");
    for kind in ["case", "settings", "results"] {
        let file = format!("schemas/bugreplay-{kind}.schema.json");
        assert_eq!(
            folder.read(&file),
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file)).unwrap()
        );
    }
}

#[test]
fn doctor_names_each_problem_with_its_remedy() {
    let (mut folder, server) = (keyword_suite(&["a"]), Server::saying("OK"));
    folder.ok(&format!("doctor -m m --endpoint {}", server.url)).prints("1 case").prints("answered in");
    folder.write("bugreplay.toml", "local_onyl = true");
    folder.write("cases/b.toml", "id = ");
    let locked = Server::new(|_| Response::error(401, "no"));
    let rows =
        folder.set("CC", "no-such-cc").run(&format!("doctor --json -m m --endpoint {}", locked.url)).exits(1).rows();
    let problems: Vec<Value> = rows.into_iter().filter(|row| row["ok"] == false).collect();
    assert_eq!(column(&problems, "check"), ["settings", "suite", "compiler", "m"]);
    for (detail, remedy) in
        column(&problems, "detail").iter().zip(["`local_only`", "b.toml:1", "Install gcc", "EVAL_API_KEY"])
    {
        assert!(detail.contains(remedy), "{detail}");
    }
}

#[test]
fn exports_keep_text_as_text_and_the_flat_form_reads_back() {
    let folder = keyword_suite(&["=1+1", "b"]);
    folder.import("m", [("=1+1", "because"), ("b", "no")]);
    folder.ok("overrule m b fail --note '<a> & \"b\",\u{1}\nc'");
    let csv = folder.ok("export m").out;
    let lines: Vec<csv::StringRecord> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!(
        [&lines[0][2], &lines[0][7], &lines[0][8], &lines[1][27]],
        ["'=1+1", "1", "1", "Overruled by the user: <a> & \"b\",  c"]
    );
    folder.ok("export -o out.xml");
    let xml = folder.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failures: Vec<_> = document.descendants().filter(|node| node.has_tag_name("failure")).collect();
    assert!(failures.len() == 1 && failures[0].attribute("message").unwrap().contains("<a> &"));
    folder.ok("export m --format flat -o flat.json");
    let flat: Value = serde_json::from_str(&folder.read("flat.json")).unwrap();
    assert_eq!(
        flat[1],
        json!({ "case": "b", "concepts": "0/1", "bad_claims": [], "compiles": null, "latency_s": null })
    );
    assert_eq!(folder.json("diff flat.json m")[0]["regressed"], json!([]));
    folder.run("export m -o results/m.json").exits(2);
}

#[test]
fn keys_and_lists_are_read_however_they_are_typed() {
    let listed = |file: &str, text: &str| {
        let folder = Folder::new();
        folder.write(file, text);
        (folder.ok("list --json").never_says("warning").rows(), folder.grade("7", &["because"]))
    };
    let clean = listed(
        "cases/a.toml",
        "id = '7'\nquestion = 'Why?'\nmust_mention = [{ word = 'because' }]\ncontext = [{ path = 'a', text = 'A' }, { path = 'b', text = 'B' }]",
    );
    let toml = "ID = 7\nQuestion = 'Why?'\nMUST_MENTION = { Word = 'because' }\n[[Context]]\nPath = 'a'\nText = 'A'\n[[Context]]\nPath = 'b'\nTEXT = 'B'";
    let json = r#"{"$schema": "x", "Id": 7, "QUESTION": "Why?", "mustMention": {"WORD": "because"}, "Tags": null, "Context": [{"Path": "a", "Text": "A"}, {"path": "b", "text": "B"}]}"#;
    assert_eq!([listed("cases/a.toml", toml), listed("my_cases.json", json)], [clean.clone(), clean]);

    let (folder, server) = (keyword_suite(&["7"]), Server::saying("because"));
    folder.write(
        "bugreplay.toml",
        format!("[Models.Seed]\nEndpoint = '{}'\nExtra_Body = {{ Model = 'kept' }}", server.url),
    );
    folder.ok("run -m Seed");
    assert_eq!(server.chats()[0].body["Model"], "kept");
    folder.write("a.jsonl", "\r\n{\"Case\": 7, \"ANSWER\": \"because\", \"mood\": 1}\r\n\r\n");
    folder.ok("grade --answers a.jsonl --label a").prints("1/1").tells("`mood`");
}

#[test]
fn an_ambiguous_file_names_its_cause() {
    let twice = keyword_case("a", "Why?") + "Must_Mention = ['since']";
    let unmarked: Vec<u8> = keyword_case("a", "Why?").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (twice.into_bytes(), "duplicate key"),
        (unmarked, "byte-order mark"),
        (b"id = 'a'\nquestion = 'Why?'\nmustMentoin = ['a']".to_vec(), "Did you mean `must_mention`"),
        (b"id = 'a'\nquestion = 'caf\xe9'".to_vec(), "a.toml:2: this is not UTF-8"),
    ] {
        let folder = Folder::new();
        folder.write("cases/a.toml", bytes);
        folder.run("list").exits(2).tells(cause);
    }
}

/// With 20 seconds of processor time and, where the system can hold to it, 1 GiB of data.
fn capped(folder: &Folder, line: &str) -> Output {
    let script = format!("ulimit -t 20; ulimit -d 1048576; exec {} {line}", env!("CARGO_BIN_EXE_bugreplay"));
    Output::of(Command::new("sh").args(["-c", &script]).env("RAYON_NUM_THREADS", "2").current_dir(folder.path("")))
}

#[test]
fn past_a_limit_comes_a_refusal() {
    let nested = format!("{}'x'{}", "[".repeat(100_000), "]".repeat(100_000));
    let with = |field: String| keyword_case("a", "Why?") + &field;
    for (file, text, cause) in [
        ("cases/a.toml", with(format!("instructions = '{}'", "a".repeat(9 << 20))), "limit of 8 MiB"),
        (
            "cases/a.toml",
            with(format!("must_not_say = {{ regex = '{}' }}", "a".repeat(20_000))),
            "limit of 10000 bytes",
        ),
        ("cases/a.toml", with("must_not_say = { regex = '((a{99}){99}){999}' }".into()), "size limit"),
        ("cases/a.toml", with(format!("must_not_say = {nested}")), "recurs"),
        (
            "my_cases.json",
            format!(r#"{{"id": "a", "question": "Why?", "must_mention": {}}}"#, nested.replace('\'', "\"")),
            "recursion limit",
        ),
    ] {
        let folder = Folder::new();
        folder.write(file, text);
        capped(&folder, "list").exits(2).tells(file).tells(cause);
    }
    let folder = keyword_suite(&["a"]);
    folder.write("long.jsonl", json!({ "case": "a", "answer": "a".repeat(3 << 20) }).to_string());
    capped(&folder, "grade --answers long.jsonl --label a").exits(2).tells("limit of 2 MiB");
    std::fs::File::create(folder.path("huge.c")).unwrap().set_len(8 << 30).unwrap();
    capped(&folder, "recall huge.c").exits(2).tells("limit of 32 MiB");
    capped(&folder, "grade --answers huge.c --label a").exits(2).tells("limit of 256 MiB");
}

#[test]
fn a_report_nested_past_the_limit_has_no_tests() {
    let report = |depth| {
        format!(
            "echo '<testsuite>'; yes '<a>' | head -{depth}; echo '<testcase name=\"t\"/>'; yes '</a>' | head -{depth}; echo '</testsuite>'"
        )
    };
    let folder = shell_case(&report(1), "sh answer.sh", "");
    assert_eq!(column(&grade_scripts(&folder, &[report(50), report(100_000)]), "tests"), ["1/1", "0/1"]);
}

#[test]
fn a_narrow_terminal_no_color_and_a_closed_pipe_behave() {
    let folder = keyword_suite(&["a"]);
    folder.grade("a", &["no"]);
    let script = "stty cols 30; bugreplay show given; stty cols 80; script -qc \"NO_COLOR=1 $BINARY show given\" /dev/null > plain; echo ended";
    Terminal::start(&folder, script).shows("  outcome: fail").shows("ended");
    assert!(
        cfg!(target_os = "macos") || folder.read("plain").contains("fail") && !folder.read("plain").contains('\x1b')
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Output::of(folder.command("show given").stdout(Stdio::from(writer))).exits(0).never_says("error");
}

#[test]
fn a_suite_of_format_1_opens_whole() {
    let (folder, stored) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"));
    Output::of(Command::new("cp").arg("-R").arg(stored.join(".")).arg(folder.path(""))).exits(0);
    let gist = |rows: Vec<Value>| -> Vec<Value> {
        let fields = [
            "label",
            "case",
            "attempt",
            "fingerprint",
            "outcome",
            "evidence",
            "corrections",
            "answer",
            "diff",
            "latency_s",
        ];
        rows.iter().map(|row| fields.iter().map(|field| row[field].clone()).collect()).collect()
    };
    let shown = gist(folder.lines("shown.jsonl"));
    assert_eq!(gist(folder.ok("show --json").never_says("warning").rows()), shown);
    assert_eq!(column(&folder.json("list --drafts"), "prompt"), column(&folder.lines("listed.jsonl"), "prompt"));
    assert_eq!(folder.json("run -m coder --dry-run")[0]["requests"], 0);
    folder.ok("grade");
    assert_eq!(gist(folder.json("show")), shown);
}
