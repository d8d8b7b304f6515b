//! A verdict is sure only with proof.

use crate::support::samples::code_case;
use crate::support::{fenced, verdicts};

const PREAMBLE: &str = "#include <stdio.h>
#include <stdlib.h>
struct link { char *buffer; void (*on_close)(void); int size; };
int send_msg(struct link *link, const char *format, ...);
int connect_to(struct link *link);
void *xmlMalloc(size_t size);
void save(int n), closed(void);
";

/// The verdicts on `answers`. `code` has `HERE` where they, the bug and the real fix differ.
#[track_caller]
fn judge(path: &str, code: &str, [bug, fix]: [&str; 2], answers: &[&str]) -> Vec<String> {
    let with = |part: &str| code.replace("HERE", part);
    let folder = code_case(path, if path.ends_with(".c") { PREAMBLE } else { "" }, &with(bug), &with(fix));
    verdicts(&folder.grade("a", &answers.iter().map(|part| fenced("", &with(part))).collect::<Vec<_>>()))
}

#[test]
fn a_number_is_the_same_in_any_notation() {
    for (path, code) in [
        ("a.c", "int f(int x)\n{\n    return x * HERE;\n}"),
        ("a.py", "def f(x):\n    return x * HERE"),
        ("a.js", "function f(x) {\n    return x * HERE;\n}"),
        ("a.go", "func f(x int) int {\n    return x * HERE\n}"),
        ("a.rs", "fn f(x: i32) -> i32 {\n    x * HERE\n}"),
    ] {
        let given = judge(path, code, ["8", "16"], &["0x10", "0b10000", "0x16"]);
        assert!(given[..2] == ["pass", "pass"] && given[2].starts_with("fail"), "{path}: {given:?}");
    }
}

#[test]
fn another_bound_that_changes_nothing_is_no_sure_failure() {
    let code = "int f(int x, int limit)\n{\n    HERE\n    return x;\n}";
    assert_eq!(judge("a.c", code, [";", "if (x > limit) x = limit;"], &["if (x >= limit) x = limit;"]), ["pass"]);
    let code = "function f(x, limit) {\n    HERE\n    return x;\n}";
    let given = judge("a.js", code, [";", "if (x > limit) x = limit;"], &["if (x >= limit) x = limit;"]);
    assert_ne!(given, ["fail"]);
}

#[test]
fn the_standard_library_keeps_its_documented_results() {
    let code = "int f(FILE *file)\n{\n    HERE\n    return 0;\n}";
    let answers = ["if (fclose(file) == EOF) return -1;", "if (fclose(file) < 0) return -1;"];
    assert_eq!(judge("a.c", code, ["fclose(file);", "if (fclose(file) != 0) return -1;"], &answers), ["pass"; 2]);
}

#[test]
fn a_difference_on_a_failing_path_is_no_proof() {
    let code = "int f(struct link *link)\n{\n    char *buffer = malloc(8);\n    if (!buffer)\n        return -1;\n    \
        HERE\n    link->buffer = buffer;\n    return 0;\n}";
    let [install, leak] = ["link->on_close = closed;", "if (connect_to(link)) return -1;"];
    let free = "if (connect_to(link)) { free(buffer); return -1; }";
    let versions = [format!("{install}\n    {leak}"), format!("{install}\n    {free}")];
    let answers = [format!("{free}\n    {install}"), format!("{leak}\n    {install}")];
    let given = judge("a.c", code, [&versions[0], &versions[1]], &[&answers[0], &answers[1]]);
    assert!(given[0] != "fail" && given[1] == "fail", "{given:?}");
}

#[test]
fn code_that_only_looks_like_the_real_fix_is_no_sure_pass() {
    for (path, code, versions, answer) in [
        (
            "a.js",
            "function f(u) {\n    HERE\n    return u;\n}",
            [";", "if (!/^https?:\\/\\//.test(u)) return null;"],
            "if (!/^https?:\\/\\//.test(u)) process.exit(1);",
        ),
        ("a.py", "def f(defaults, user):\n    return HERE", ["defaults", "defaults | user"], "user | defaults"),
        ("a.py", "def f(a, b):\n    return HERE", ["a", "a + b"], "b + a"),
        ("a.py", "def f(s):\n    return HERE", ["s", "s.replace('\"', '')"], "s.replace(\"'\", '')"),
        (
            "a.c",
            "int f(double x)\n{\n    HERE\n    return 1;\n}",
            [";", "if (!(x >= 0)) return 0;"],
            "if (x < 0) return 0;",
        ),
        (
            "a.js",
            "function f(x) {\n    HERE\n    return 1;\n}",
            [";", "if (!(x >= 0)) return 0;"],
            "if (x < 0) return 0;",
        ),
        (
            "a.c",
            "int f(struct link *c, int n)\n{\n    HERE\n}",
            ["send_msg(c, \"OK %d\", n);\n    return n + 1;", "send_msg(c, \"OK %d\", n);\n    return n;"],
            "return n;",
        ),
        ("a.c", "void f(int n)\n{\n    HERE\n}", ["exit(1);", "save(n);\n    exit(1);"], "exit(0);"),
        ("a.c", "void f(int n)\n{\n    HERE\n}", ["exit(1);", "save(n);\n    exit(1);"], "save(n);\n    exit(0);"),
    ] {
        assert_ne!(judge(path, code, versions, &[answer]), ["pass"], "{answer}");
    }
}

#[test]
fn a_small_difference_that_has_a_meaning_makes_no_verdict_sure_either_way() {
    let python = ("a.py", "def f(a, xs):\n    HERE", "return None");
    let script = ("a.ts", "function f(a, xs) {\n    HERE\n}", "return null;");
    let go = ("a.go", "func f(xs []int) {\n    HERE\n}", "return");
    let rust = ("a.rs", "fn f(a: &Mutex<u8>) {\n    HERE\n}", "todo!()");
    let cpp = ("a.cpp", "void g(const void *);\nvoid f(int *xs)\n{\n    HERE\n}", "return;");
    for ((path, code, other), one, another) in [
        (python, r#"return f"{a:.2f}""#, r#"return f"{a:.3f}""#),
        (python, r#"return rf"\b{a}""#, r#"return f"\b{a}""#),
        (python, "return a,", "return a"),
        (python, "return xs[a,]", "return xs[a]"),
        (python, "t = a.advance()\n    return (a.at, t)", "return (a.at, a.advance())"),
        (python, "return xs.pop() < xs.pop()", "return xs.pop() > xs.pop()"),
        (python, "n = len(xs)\n    return a(n=n)", "k = len(xs)\n    return a(k=k)"),
        (script, "return !!a;", "return a;"),
        (script, "return a.done?.(xs);", "return a.done(xs);"),
        (script, "const [, x] = xs;\n    return x;", "const [x] = xs;\n    return x;"),
        (script, "const id = a.id;\n    return { id };", "const key = a.id;\n    return { id };"),
        (script, "xs[a++] += 1;", "xs[a++] = xs[a++] + 1;"),
        (go, "c := xs[0]\n    g(&c)", "g(&xs[0])"),
        (go, "n := len(xs)\n    for i := 0; i < n; i++ { xs = g(xs) }", "for i := 0; i < len(xs); i++ { xs = g(xs) }"),
        (rust, "let held = a.lock();\n    work(&held);\n    done()", "work(&a.lock());\n    done()"),
        (rust, "work([a; 2])", "work([a, 2])"),
        (cpp, "delete[] xs;", "delete xs;"),
        (cpp, "g(nullptr);", "g(0);"),
    ] {
        assert_ne!(judge(path, code, [other, one], &[another]), ["pass"], "{another}");
        assert_ne!(judge(path, code, [another, other], &[one]), ["fail"], "{one}");
    }
}

#[test]
fn a_name_that_may_exist_is_no_sure_failure() {
    let python = "def f(a):\n    HERE";
    let answers = ["class Empty(ValueError):\n        pass\n    raise Empty(a)", "raise ExceptionGroup('a', [a])"];
    assert!(!judge("a.py", python, ["return a", "raise ValueError(a)"], &answers).contains(&"fail".to_owned()));
    let script = "function f(a) {\n    return HERE;\n}";
    assert_ne!(judge("a.js", script, ["a", "a.style"], &["createImageBitmap(a)"]), ["fail"]);
}

#[test]
fn a_result_that_the_real_fix_changes_in_passing_is_no_proof() {
    let code = "int middle(int a, int b)\n{\n    return HERE;\n}";
    assert_ne!(judge("a.c", code, ["(a + b) / 2", "a + (b - a) / 2"], &["((long long)a + b) / 2"]), ["fail"]);
}

#[test]
fn an_assignment_to_a_constant_fails() {
    let code = "function f(xs) {\n    HERE\n    for (const x of xs) t += x;\n    return t;\n}";
    assert_eq!(
        judge("a.js", code, ["let t = 1;", "let t = 0;"], &["const t = 0;", "const { t = 0 } = xs;"]),
        ["fail"; 2]
    );
}

#[test]
fn an_undeclared_name_fails_in_a_file_for_another_platform() {
    let function =
        |body: &str| format!("DWORD f(HANDLE file, DWORD n)\n{{\n    FlushFileBuffers(file);\n    {body}\n}}");
    let folder = code_case("a.c", "#include <windows.h>\n", &function("return n + 1;"), &function("return n;"));
    let answers = ["never_declared = 1;\n    return n;", "return n;"].map(|body| fenced("c", &function(body)));
    let rows = folder.grade("a", &answers);
    assert_eq!([&rows[0]["outcome"], &rows[1]["outcome"]], ["fail", "pass"]);
}

#[test]
fn an_allocator_may_fail_whatever_its_first_letter() {
    let code = "char *f(void)\n{\n    char *text = xmlMalloc(4);\n    HERE\n    text[0] = 0;\n    return text;\n}";
    let answers = ["if (!text) goto out; if (0) { out: return text; }", "if (text) text[1] = 0;"];
    assert_eq!(judge("a.c", code, [";", "if (text == NULL) return NULL;"], &answers), ["pass", "fail"]);
}
