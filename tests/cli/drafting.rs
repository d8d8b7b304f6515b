//! What a draft says, and what it keeps to itself.

use crate::support::samples::one_fix;
use crate::support::{Folder, column};

const SUM: &str = "int sum(int *v, int n)\n{\n    int total = 0;\n    while (n >= 0)\n        total += v[n--];\n    return total;\n}\n";

#[test]
fn each_language_gives_the_function_and_not_its_neighbour() {
    let in_braces = |head: &str| format!("{head} {{\n    return n + 1;\n}}\n");
    for (path, language, function, (opening, closing)) in [
        ("a.c", "c", in_braces("int NAME(int n)"), ("", "")),
        ("a.cpp", "cpp", in_braces("template <class T> T List::NAME(T n)"), ("", "")),
        ("a.rs", "rust", in_braces("fn NAME(n: i32) -> i32"), ("impl List {\n", "}\n")),
        ("a.py", "python", "def NAME(n):\n    return n + 1\n".into(), ("", "")),
        ("a.js", "javascript", in_braces("const NAME = (n) =>"), ("", "")),
        ("a.ts", "typescript", in_braces("export function NAME(n: number): number"), ("", "")),
        ("a.go", "go", in_braces("func (l *List) NAME(n int) int"), ("package list\n\n", "")),
        ("A.java", "java", in_braces("int NAME(int n)"), ("class A {\n", "}\n")),
    ] {
        let text =
            format!("{opening}{}\n{}{closing}", function.replace("NAME", "last"), function.replace("NAME", "other"));
        let (folder, case) = one_fix(path, &text, ("n + 1", "n - 1"), "Fix a crash on the last item");
        let prompt = case["prompt"].as_str().unwrap();
        assert!(prompt.contains("last") && !prompt.contains("other") && !prompt.contains("n - 1"), "{prompt}");
        assert!(case["id"].as_str().unwrap().starts_with("last-"), "{case}");
        assert_eq!(case["tags"][0], language);
        let rows = folder.json("run --drafts -m control:fix -m control:unchanged");
        assert_eq!(column(&rows, "outcome"), ["pass", "fail"], "{path}");
    }
}

#[test]
fn a_fix_outside_any_function_gets_a_window_of_lines() {
    for (path, filler, line, edit) in [
        ("a.h", "#define A# 1", "#define TWICE(x) x * 2", ("x * 2", "((x) * 2)")),
        ("CMakeLists.txt", "set(A# 1)", "target_link_libraries(app core)", ("core)", "core m)")),
        ("Makefile", "A# = 1", "app: main.o", ("main.o", "main.o util.o")),
        ("run.sh", "a#=1", "rm -r $folder", ("$folder", "\"$folder\"")),
        ("k.cu", "int a# = 1;", "const int threads = 2048;", ("2048", "1024")),
    ] {
        let numbered = |number: usize| {
            format!("{}\n", filler.replace("# ", "@ ").replace("#=", "@=").replace('@', &number.to_string()))
        };
        let text = format!(
            "{}{line}\n{}",
            String::from_iter((100..140).map(numbered)),
            String::from_iter((200..240).map(numbered))
        );
        let (_, case) = one_fix(path, &text, edit, "Fix a broken build");
        let prompt = case["prompt"].as_str().unwrap();
        assert!(prompt.contains(line) && prompt.contains("139") && !prompt.contains("100"), "{prompt}");
    }
}

#[test]
fn a_name_that_the_fix_brings_in_is_not_in_the_prompt() {
    let fixed =
        "static int safe_count(int n)\n{\n    return n - 1;\n}\n\nint sum(int *v, int n)\n{\n    n = safe_count(n);";
    let (_, case) = one_fix("sum.c", SUM, ("int sum(int *v, int n)\n{", fixed), "Fix a crash without safe_count");
    assert!(!case["prompt"].as_str().unwrap().contains("safe_count"), "{case}");
    assert!(case["reference"].as_str().unwrap().contains("static int safe_count"), "{case}");
}

#[test]
fn concepts_are_whole_words_of_the_language() {
    let in_c = (
        "a.c",
        "int first(int *items)\n{\n    return *items;\n}\n",
        ("return *items", "if (items == NULL)\n        return 0;\n    return *items"),
    );
    let in_go = (
        "a.go",
        "package a\n\nfunc first(items *int) int {\n\treturn *items\n}\n",
        ("\treturn", "\tif items == nil {\n\t\treturn 0\n\t}\n\treturn"),
    );
    for ((path, text, edit), word) in [(in_c, "NULL"), (in_go, "nil")] {
        let (folder, case) = one_fix(path, text, edit, "Fix a segfault when the shopping list is gone");
        let file = folder.read(&format!("cases/drafts/{}.toml", case["id"].as_str().unwrap()));
        assert!(file.contains(&format!("must_mention = [{{ word = \"{word}\" }}")), "{file}");
    }
}

#[test]
fn advisory_concepts_look_like_no_failure() {
    let (folder, case) = one_fix("sum.c", SUM, ("n >= 0", "total < 9 && n > 0"), "Stop at the bound");
    folder.ok("accept --all");
    let id = case["id"].as_str().unwrap();
    let rows = folder.import("terse", [(id, "```c\nint sum(int *v, int n)\n{\n    return 0;\n}\n```")]);
    assert_eq!(rows[0]["concepts"], "0/1");
    folder.ok("show terse").never_says("concepts");
    folder.ok(&format!("show terse {id}")).prints("concepts note");
    folder.ok("report -o report.html");
    assert!(!folder.read("report.html").contains("Missing concepts"));
}

#[test]
fn check_warns_of_weak_terms() {
    let folder = Folder::new();
    folder.write("cases/a.toml", "id = 'a'\nquestion = 'Why does it leak?'\nmust_mention = ['leak', 'race']\n");
    let warnings = folder.json("check")[0]["warnings"].to_string();
    assert!(warnings.contains("already has the term") && warnings.contains("hides inside"), "{warnings}");
}
