//! Bad input is named before any request, and changes no file.

use crate::support::samples::{keyword_case, keyword_suite};
use crate::support::server::Server;
use crate::support::{Folder, Output, column};

#[test]
fn a_bad_file_is_named_with_its_line_before_anything_is_sent() {
    let server = Server::saying("because");
    let bad = |extra: &str| format!("{}{extra}", keyword_case("b", "Why?"));
    for (file, text, place, cause) in [
        ("cases/b.toml", "id = 'b'\nquestion = \"Why\n".into(), "cases/b.toml:2", "TOML"),
        ("cases/b.toml", keyword_case("a", "Again?"), "cases/b.toml:1", "duplicate id `a`"),
        ("cases/b.toml", keyword_case("../b", "Why?"), "cases/b.toml:1", "leave its folder"),
        ("cases/b.toml", "id = 'b'\nquestion = 'Why?'\nmust_mention = []\n".into(), "cases/b.toml:1", "no check"),
        ("cases/b.toml", bad("must_not_sya = ['x']\n"), "cases/b.toml:4", "`must_not_say`"),
        ("cases/b.toml", bad("must_not_say = [{ regex = '(' }]\n"), "cases/b.toml:4", "regex"),
        ("cases/b.toml", bad("snippet = 'int x;'\n"), "cases/b.toml:4", "{{MODEL_FIX}}"),
        ("cases/b.toml", bad("snippet_file = '../x.c'\n"), "cases/b.toml:4", "leaves the suite"),
        ("cases/b.toml", bad("snippet_file = 'snippets/x.c'\n"), "cases/b.toml", "snippets/x.c"),
        ("cases/b.toml", bad("cflags = ['-fplugin=x']\n"), "cases/b.toml:4", "not allowed"),
        ("cases/b.toml", bad("format = 99\n"), "cases/b.toml:4", "Upgrade"),
        ("my_cases.json", "[\n{\"id\": \"b\"}\n]".into(), "my_cases.json:2", "question"),
        ("bugreplay.toml", "\nlocal_only = 'yes'\n".into(), "bugreplay.toml:2", "boolean"),
        ("bugreplay.toml", "[models.m]\nkey_env = 'sk-abc123'\n".into(), "bugreplay.toml", "hold a key"),
    ] {
        let folder = keyword_suite(&["a"]);
        folder.write(file, text);
        let before = folder.snapshot("");
        folder.run(&format!("run -m m --endpoint {}", server.url)).exits(2).tells(place).tells(cause);
        assert_eq!(folder.snapshot(""), before);
    }
    assert!(server.chats().is_empty());
}

#[test]
fn bad_usage_gets_the_next_step() {
    let folder = keyword_suite(&["a"]);
    let before = folder.snapshot("");
    for (line, advice) in [
        ("run", "EVAL_MODEL"),
        ("run -m m", "EVAL_ENDPOINT"),
        ("run -m m --endpoint olama", "`ollama`"),
        ("run -m control:fixx", "control:fix"),
        ("run -m control:fix --label ../up", "--label"),
        ("run -m control:fix --only b", "`b`"),
        ("mine .", "not in a git repository"),
        ("try nowhere", "nowhere"),
        ("accept b", "`b`"),
        ("show nobody", "nobody"),
        ("diff a.json b.json", "no such file"),
    ] {
        folder.run(line).exits(2).tells(advice);
        assert_eq!(folder.snapshot(""), before, "{line}");
    }
}

#[test]
fn without_a_compiler_rows_are_skipped_and_answers_kept() {
    let server = Server::saying("```c\nint x;\n```");
    let folder = Folder::new();
    folder.write("cases/a.toml", "id = 'a'\nquestion = 'Declare x.'\nsnippet = '{{MODEL_FIX}}'\n");
    let mut command = folder.command(&format!("run --json -m m --endpoint {}", server.url));
    let output = Output::of(command.env("CC", "no-such-compiler")).exits(0);
    assert!(output.err.starts_with("warning: no working C compiler"), "{}", output.err);
    assert_eq!(column(&output.rows(), "outcome"), ["skipped"]);
    assert_eq!(column(&folder.json("grade m"), "outcome"), ["pass"]);
}

#[test]
fn a_case_reads_the_same_however_it_was_saved() {
    let text = "id = 'a'\nquestion = '''\nWhy café?\nSay.'''\nmust_mention = ['because']\n";
    let listed = |bytes: Vec<u8>| {
        let folder = Folder::new();
        folder.write("cases/a.toml", bytes);
        folder.json("list")
    };
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{text}").into(), text.replace('\n', "\r\n").into(), utf16] {
        assert_eq!(listed(saved), listed(text.into()));
    }
}
