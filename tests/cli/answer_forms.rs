//! The same fix gets the same verdict in every form.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::support::samples::code_case;
use crate::support::{Folder, fenced, verdicts};

const BEFORE: &str = "int sum(const int *v, int n)
{
    int total = 0;
    if (v == 0)
        return -1;
    for (int i = 0; i <= n; i++)
        total += v[i];
    return total;
}";
const OLD: &str = "    for (int i = 0; i <= n; i++)";
const RIGHT: &str = "    for (int i = 0; i < n; i++)";
const WRONG: &str = "    for (int i = 0; i < n - 1; i++)";

fn suite() -> Folder {
    code_case("sum.c", "#include <stddef.h>\n", BEFORE, &BEFORE.replace(OLD, RIGHT))
}

fn forms(new: &str) -> Vec<String> {
    let whole = BEFORE.replace(OLD, new);
    let (code, next) = (fenced("c", &whole), "        total += v[i];");
    vec![
        code.clone(),
        fenced("c", &format!("#include <stddef.h>\n\n{whole}")),
        fenced("c", new),
        fenced("c", &format!("    ...\n{new}\n{next}\n    ...")),
        fenced("c", &format!("int sum(const int *v, int n)\n{{\n    // ... as before\n{new}\n{next}\n    // ...\n}}")),
        fenced("diff", &format!("--- a/sum.c\n+++ b/sum.c\n@@ -90,2 +90,2 @@\n-{OLD}\n+{new}\n {next}")),
        format!("sum.c\n<<<<<<< SEARCH\n{OLD}\n=======\n{new}\n>>>>>>> REPLACE\n"),
        json!({ "explanation": "The bound is off.", "code": whole }).to_string(),
        format!("The bound is off.\n\n{whole}\n\nThat is all."),
        format!("~~~c\n{whole}\n~~~"),
        format!("```c\n{whole}\n"),
        code.replace("    ", "\t").replace('\n', "\r\n"),
        format!("The bug is here:\n{}\nFixed:\n{code}", fenced("c", BEFORE)),
        format!("Change\n{}to\n{}", fenced("c", OLD), fenced("c", new)),
        format!("Change\n{}to:\n{}", fenced("c", "i <= n"), fenced("c", new.split("; ").nth(1).unwrap())),
        format!("{code}\nFor example:\n{}", fenced("c", "int v[2] = {1, 2};\nint total = sum(v, 2);")),
        format!("<think>{}</think>{code}", fenced("c", &BEFORE.replace(OLD, "    for (;;)"))),
    ]
}

#[test]
fn a_right_and_a_wrong_fix_are_each_judged_alike_in_every_form() {
    let folder = suite();
    for (new, verdict) in [(RIGHT, "pass"), (WRONG, "fail?")] {
        let answers = forms(new);
        let rows = folder.grade("a", &answers);
        for ((answer, row), given) in answers.iter().zip(&rows).zip(verdicts(&rows)) {
            assert_eq!((given.as_str(), &row["why"]), (verdict, &rows[0]["why"]), "{answer}");
        }
    }
}

#[test]
fn code_in_reasoning_or_without_a_place_is_no_fix() {
    let answers = [format!("<think>{}</think>I cannot tell.", forms(RIGHT)[0]), fenced("c", "puts(\"hello\");")];
    assert_eq!(verdicts(&suite().grade("a", &answers)), ["fail", "fail?"]);
}

fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

#[test]
fn no_answer_makes_the_reader_panic() {
    let marks = "```|```c\n|```diff\n|~~~|\n|\r\n|@@ -1 +1 @@\n|+|-|...|<<<<<<< SEARCH\n|=======\n|>>>>>>> REPLACE\n|{|}|(|)|\"|'|\\\
        |/*|*/|//|#if|{\"code\": \"|<think>|</think>|é|\u{1F41B}|\t| |def |int |sum|`|:|\0";
    let line = |text: &str| text.lines().map(|line| format!("{line}\n")).collect::<Vec<_>>();
    let python = "def last(items):\n    if not items:\n        return None\n    return items[len(items)]";
    for (path, before, after) in
        [("a.py", python, python.replace("len(items)", "-1")), ("a.cu", BEFORE, BEFORE.replace(OLD, RIGHT))]
    {
        let pieces = [marks.split('|').map(String::from).collect(), line(before), line(&after)].concat();
        let answer = prop::collection::vec(prop::sample::select(pieces), 0..25).prop_map(|pieces| pieces.concat());
        assert_eq!(code_case(path, "", before, &after).grade("a", &samples(answer, 1500)).len(), 1500);
    }
}

#[test]
fn layout_never_changes_a_verdict() {
    let folder = suite();
    for (new, verdict) in [(RIGHT, "pass"), (WRONG, "fail?"), (OLD, "fail")] {
        let whole = BEFORE.replace(OLD, new).replace(';', " ; ").replace('(', " ( ").replace(')', " ) ");
        let tokens: Vec<&str> = whole.split_whitespace().collect();
        let gap = prop::sample::select(vec![
            " ",
            " ",
            " ",
            "  ",
            "\t",
            "\n",
            "\n\n    ",
            "\r\n",
            " /* note */ ",
            " // note\n",
        ]);
        let lay_out = |gaps: Vec<&str>| {
            fenced("c", &tokens.iter().zip(gaps).flat_map(|(token, gap)| [*token, gap]).collect::<String>())
        };
        let answers: Vec<String> =
            samples(prop::collection::vec(gap, tokens.len()), 16).into_iter().map(lay_out).collect();
        for (answer, given) in answers.iter().zip(verdicts(&folder.grade("a", &answers))) {
            assert_eq!(given, verdict, "{answer}");
        }
    }
}

#[test]
fn one_rewritten_block_replaces_the_block_with_its_first_line() {
    let function = |first: &str| {
        let other = "    case 2:\n    {\n        if (v == 0)\n        {\n            return 0;\n        }\n        return 1;\n    }";
        format!(
            "int same(int kind, const int *v, const int *w)\n{{\n    switch (kind)\n    {{\n{first}\n{other}\n    default:\n        return 0;\n    }}\n}}"
        )
    };
    let block = |start: &str, step: &str, end: &str| {
        let body =
            format!("            if (*a != *b)\n            {{\n                return 0;\n            }}\n{step}");
        format!("    case 1:\n    {{\n{start}\n        {{\n{body}        }}\n{end}\n    }}")
    };
    let old = block(
        "        const int *a, *b;\n        for (a = v, b = w;\n             *a && *b;\n             a++, b++)",
        "",
        "        return 1;",
    );
    let start = "        const int *a = v;\n        const int *b = w;\n        for (; *a && *b;)";
    let new = |end: &str| block(start, "            a++;\n            b++;\n", end);
    let folder = code_case("same.c", "", &function(&old), &function(&new("        return *a == *b;")));
    let answer = new("        if (*a || *b)\n        {\n            return 0;\n        }\n        return 1;");
    let rows = folder.grade("a", &[fenced("c", &answer), fenced("c", &function(&answer))]);
    assert_eq!((&rows[0]["compiles"], &rows[0]["why"]), (&json!(true), &rows[1]["why"]));
}

#[test]
fn the_start_of_a_python_function_does_not_replace_the_whole() {
    let before = "def load(row):\n    row.open()\n    text = row.read()\n    row.close()\n    row.text = text.strip()\n    return row";
    let after = before.replace("    text = row", "    if row.is_done:\n        return row\n    text = row");
    let folder = code_case("load.py", "", before, &after);
    let start = &after[..after.find("    row.close").unwrap()];
    assert_eq!(verdicts(&folder.grade("a", &[fenced("python", start)])), ["pass"]);
}
