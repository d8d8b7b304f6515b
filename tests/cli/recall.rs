//! Making recall cases, and grading them.

use serde_json::{Value, json};

use crate::support::samples::keyword_case;
use crate::support::server::Server;
use crate::support::{Folder, column, fenced};

/// It has `steps + 2` lines that are not blank, and each third step is a closing brace.
fn function(signature: &str, mark: usize, steps: usize) -> String {
    let step = |step: usize| match step % 3 {
        0 => format!("        if (a == {mark}{step:02}) {{\n"),
        1 => format!("            a += {mark}{step:02};\n"),
        _ => "        }\n\n".to_owned(),
    };
    format!("    {signature} {{\n{}    }}\n\n", (0..steps).map(step).collect::<String>())
}

fn with_file(count: usize) -> Folder {
    let folder = Folder::new();
    folder.write(
        "src/a.c",
        (1..=count)
            .map(|at| format!("/* Number {at}. */\n{}", function(&format!("void f{at}(int a)"), at, 30)))
            .collect::<String>(),
    );
    folder
}

fn counts(row: &Value) -> (&str, [u64; 3]) {
    (row["outcome"].as_str().unwrap(), ["matched", "hallucinated", "bonus"].map(|field| row[field].as_u64().unwrap()))
}

#[test]
fn functions_are_spread_over_the_file_which_is_stored_once_and_comes_first() {
    let folder = with_file(40);
    let picks = |flags: &str| folder.json(&format!("recall src -k 4 {flags}"));
    let first = picks("");
    let quarters: Vec<u64> = first.iter().map(|case| case["line"].as_u64().unwrap() / (44 * 10)).collect();
    assert_eq!((quarters, picks("")), (vec![0, 1, 2, 3], first.clone()));
    assert_ne!(picks("--seed 1"), first);
    assert_eq!(folder.snapshot("snippets").len(), 1);
    let start = format!("a.c\n{}", fenced("c", &folder.read("src/a.c")));
    assert!(column(&folder.json("list"), "prompt").iter().all(|prompt| prompt.starts_with(&start)));
    folder.ok("check");
    assert_eq!(with_file(3).json("recall 'src/*.c'").len(), 3);
}

#[test]
fn a_line_diff_counts_what_is_right_invented_and_extra() {
    let folder = with_file(9);
    let id = folder.json("recall src/a.c -k 9")[7]["id"].as_str().unwrap().to_owned();
    let whole = function("void f8(int a)", 8, 30);
    let lines: Vec<&str> = whole.lines().filter(|line| !line.is_empty()).collect();
    let first = |count: usize| lines[..count].join("\n");
    let invented: String =
        (0..65).map(|at| if at % 5 == 4 { "}\n".into() } else { format!("made_up({at});\n") }).collect();
    let answers = [
        (format!("Here it is:\n\n{}\nHope that helps.", fenced("c", &first(20))), ("pass", [20, 0, 0])),
        (format!("Here it is:\n{}\n\nHope that helps.", first(20).replace('\n', "\n\n")), ("pass", [20, 0, 0])),
        (json!({ "explanation": "Found.", "code": first(20).replace("    ", "") }).to_string(), ("pass", [20, 0, 0])),
        (fenced("c", &format!("{}\n{invented}", first(20))), ("pass", [20, 65, 0])),
        (fenced("c", &format!("/* Number 8. */\n{whole}")), ("pass", [20, 0, 12])),
        (fenced("c", first(8).trim_start()), ("pass", [8, 0, 0])),
        (fenced("c", &first(7)), ("fail", [7, 0, 0])),
        (fenced("c", &format!("{}\n{}", first(2), "}\n".repeat(6))), ("fail", [8, 0, 0])),
        (fenced("c", &function("void f1(int a)", 1, 19)), ("fail", [6, 15, 0])),
        ("I cannot find it.".into(), ("fail", [0, 0, 0])),
    ];
    let rows = folder.grade(&id, &answers.each_ref().map(|(answer, _)| answer));
    assert_eq!(rows.iter().map(counts).collect::<Vec<_>>(), answers.map(|(_, expected)| expected));
    folder
        .ok("show given")
        .prints("drops the first line's indent in 1 of 10")
        .prints("drops all indentation in 1 of 10");
    let shown = |attempt| folder.ok(&format!("show given {id} --attempt {attempt}"));
    shown(4).prints("=     void f8").prints("! made_up(0);");
    shown(5).prints("+             a += 819;");
    shown(7).prints("-         if (a == 806) {");
    assert!(
        folder.grade(&id, &[fenced("c", &folder.read("src/a.c"))])[0]["why"]
            .as_str()
            .unwrap()
            .contains("copies the file")
    );
}

#[test]
fn overloads_methods_and_namesakes_in_other_files_are_told_apart() {
    let folder = Folder::new();
    let class = |name: &str, signatures: &[&str]| {
        format!("struct {name} {{\n{}}};\n", signatures.iter().map(|it| function(it, 1, 21)).collect::<String>())
    };
    folder.write(
        "p/a.cpp",
        class("A", &["void run(int a)", "void run(long a)"])
            + &class("B", &["void run(int a)"])
            + &function("void run(int a)", 2, 21),
    );
    folder.write("p/lib/b.cpp", function("void run(int a)", 3, 21));
    folder.write(
        "p/c.py",
        format!("class C:\n    @cached(\n        1)\n    def run(self):\n{}", "        a = 1\n".repeat(20)),
    );
    let cases = folder.json("recall p --together");
    let listed = folder.json("list");
    let questions: std::collections::BTreeSet<&str> = column(&listed, "question").into_iter().collect();
    assert_eq!((cases.len(), questions.len(), folder.snapshot("snippets").len()), (6, 6, 1));
    for part in
        ["`run` in `B` of a.cpp.", "first line is `void run(long a) {`", "`run` of lib/b.cpp.", "number 4 of the 4"]
    {
        assert!(questions.iter().any(|question| question.contains(part)), "{part}: {questions:#?}");
    }
    assert!(column(&listed, "reference").iter().any(|text| text.starts_with("```\n    def run")));
}

#[test]
fn recall_is_asked_only_on_request_and_stays_out_of_the_bug_score() {
    let (folder, server) = (with_file(7), Server::saying("because"));
    folder.ok("recall src/a.c");
    assert_eq!(folder.json("run -m control:fix").len(), 7);
    folder.write("cases/a.toml", keyword_case("a", "Why?") + "reference = 'because'");
    let run = format!("run -m m --endpoint {}", server.url);
    assert_eq!(column(&folder.json(&run), "case"), ["a"]);
    assert_eq!(folder.json(&format!("{run} --tag recall")).len(), 7);
    folder.ok("run -m control:fix");
    folder.ok("show m").prints("1/1").prints("0/140");
    let diff = folder.json("diff control_fix m --fail-on-regression").remove(0);
    assert_eq!(
        (&diff["regressed"], &diff["p_value"], &diff["recall"]["verdict"]),
        (&json!([]), &json!(1.0), &json!("worse"))
    );
    folder.ok("diff control_fix m").prints("Recall, apart from the bugs").prints("hallucinated");
    folder.ok("report");
    let page = folder.read("results/report.html");
    assert!(["Matched against hallucinated", "position in the file", ">f7<"].iter().all(|part| page.contains(part)));
    folder.ok("report --no-code");
    assert!(!folder.read("results/report.html").contains("-f7-"));
}

#[test]
fn a_file_of_no_use_gets_a_clear_message() {
    let folder = with_file(1);
    folder.write("a.min.js", "function a(){return 1};".repeat(200));
    folder.write("a.py", b"\x7fELF\0\0");
    folder.write("a.rb", "def a\nend\n");
    for (line, cause) in [
        ("a.min.js", "minified"),
        ("a.py", "binary"),
        ("a.rb", "recall reads c,"),
        ("src --lines 50", "the longest has 32"),
        ("b.c", "no source file"),
    ] {
        folder.run(&format!("recall {line}")).exits(2).tells(cause);
    }
    assert!(!folder.path("cases").exists());
    folder.ok("recall .").tells("minified").tells("Wrote 1 new case");
}

#[test]
fn annotations_traits_fences_and_bare_blocks_do_not_mislead() {
    let folder = Folder::new();
    let branches: String =
        (0..10).map(|at| format!("        if (equals({at})) {{\n        }} else {{\n        }}\n")).collect();
    folder.write(
        "A.java",
        format!("class A {{\n    @Override public boolean equals(Object o) {{\n{branches}    }}\n}}\n"),
    );
    folder.write(
        "b.rs",
        format!(
            "impl std::fmt::Display for Point {{\n    fn show(&self) {{\n{}    }}\n}}\n",
            "        go();\n".repeat(20)
        ),
    );
    let python =
        format!("def c():\n    \"\"\"Use:\n    ```\n    c()\n    ```\n    \"\"\"\n{}", "    go()\n".repeat(14));
    folder.write("c.py", &python);
    let cases = folder.json("recall A.java b.rs c.py");
    assert_eq!((&cases[0]["line"], column(&cases, "symbol")), (&json!(2), vec!["A.equals", "Point.show", "c"]));
    let ids = column(&cases, "id");
    assert_eq!(counts(&folder.grade(ids[0], &[fenced("java", &"} else {\n}\n".repeat(6))])[0]), ("fail", [12, 0, 0]));
    let rows = folder.grade(ids[2], &[fenced("python", &python), format!("here you go\n{python}\nHope that helps")]);
    assert_eq!(rows.iter().map(counts).collect::<Vec<_>>(), [("pass", [20, 0, 0]); 2]);
}
