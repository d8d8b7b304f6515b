//! What a draft says, and what it keeps to itself.

use serde_json::json;

use crate::support::samples::{one_fix, ring_project};
use crate::support::server::{Response, Server};
use crate::support::{Folder, column};

const SUM: &str = "int sum(int *v, int n)\n{\n    int total = 0;\n    while (n >= 0)\n        total += v[n--];\n    return total;\n}\n";
const BOUND: (&str, &str) = ("n >= 0", "n > 0");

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
fn the_question_has_the_symptom_and_never_the_remedy() {
    for (message, told, kept_back) in [
        ("Fix a crash on an empty list by stopping at zero", "crash on an empty list", "zero"),
        ("sum: stop at zero\n\nAn empty list crashed the whole report.", "An empty list crashed", "zero"),
        ("Stop at zero to avoid an overflow on long lists", "overflow on long lists", "zero"),
        ("Fix a wrong total for long lists because the bound is inclusive", "wrong total", "inclusive"),
        ("Fix a wrong total for long lists, so silence the last round", "wrong total", "round"),
        ("An empty list raises an error", "bug", "raises"),
        ("fix: prefix all error messages", "bug", "prefix"),
        ("Fix a crash with while (n > 0)", "bug", "n > 0"),
        ("Fix a crash on long lists\n\nReported-by: Tester <tester@example.com>", "long lists", "ester"),
        ("Fix a crash that Tester saw on https://example.com/7", "bug", "ester"),
    ] {
        let (_, case) = one_fix("sum.c", SUM, BOUND, message);
        let question = case["question"].as_str().unwrap();
        assert!(question.contains(told) && !question.contains(kept_back), "{message}: {question}");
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
fn an_exception_that_the_fix_catches_is_still_the_symptom() {
    let fixed = "try:\n        return int(text)\n    except ValueError:\n        return 0";
    let text = "def number(text):\n    return int(text)\n";
    let (_, case) = one_fix("a.py", text, ("return int(text)", fixed), "Fix a ValueError on empty input");
    assert!(case["question"].as_str().unwrap().contains("ValueError on empty input"), "{case}");
}

#[test]
fn a_declaration_that_the_fix_needs_is_shown_among_its_neighbours() {
    let text = format!("#define LEAST 0\n#define FIRST 1\n#define MOST 9\n#define STEP 2\n\n{SUM}");
    let (_, case) = one_fix("sum.c", &text, ("n >= 0", "n >= FIRST"), "Fix a wrong total");
    let prompt = case["prompt"].as_str().unwrap();
    assert!(prompt.contains("#define FIRST") && prompt.matches("#define").count() > 2, "{prompt}");
}

#[test]
fn check_warns_of_weak_terms() {
    let folder = Folder::new();
    folder.write("cases/a.toml", "id = 'a'\nquestion = 'Why does it leak?'\nmust_mention = ['leak', 'race']\n");
    let warnings = folder.json("check")[0]["warnings"].to_string();
    assert!(warnings.contains("already has the term") && warnings.contains("hides inside"), "{warnings}");
}

#[test]
fn an_assistants_words_are_kept_only_if_they_pass_the_proofs() {
    let folder = Folder::new();
    ring_project(&folder);
    let server = Server::new(|request| {
        let symptom = match request.prompt() {
            prompt if prompt.contains("ring_sum") => "The sum has one garbage item too many.",
            prompt if prompt.contains("ring_new") => "Memory grows without the line free(ring); there.",
            _ => return Response::answer("I cannot say."),
        };
        Response::answer(&json!({ "symptom": symptom, "concepts": [["bound", "limit"], "garbage"] }).to_string())
    });
    let output = folder.ok(&format!("mine project --assist helper --endpoint {} --json", server.url));
    let output = output.tells("quotes the added line").tells("not the JSON");
    for id in column(&output.rows(), "id") {
        let file = folder.read(&format!("cases/drafts/{id}.toml"));
        let marks = ["assisted_by = \"helper\"", "one garbage item", "\"limit\""];
        assert_eq!(marks.map(|mark| file.contains(mark)), [id.starts_with("ring-sum"); 3], "{file}");
        assert!(!file.contains("\"garbage\""), "{file}");
    }
}
