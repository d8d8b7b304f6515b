//! The `fix` check on C, by running the bug, the real fix and the answer.

use crate::support::samples::code_case;
use crate::support::{Folder, fenced, verdicts};

const PREAMBLE: &str = "#include <limits.h>
#include <stdlib.h>
#include <string.h>
struct node { struct node *next; char *name; int size; char tag[4]; };
int send_all(struct node *node, int flags);
int is_ready(const struct node *node);
void log_error(const char *format, ...);
";

/// `code` has `HERE` where the versions differ. Each answer comes with its verdict and a part of its reason.
#[track_caller]
fn judge(code: &str, [bug, fix]: [&str; 2], answers: &[(&str, &str, &str)]) -> Folder {
    let with = |part: &str| code.replace("HERE", part);
    let folder = code_case("a.c", PREAMBLE, &with(bug), &with(fix));
    let rows = folder.grade("a", &answers.iter().map(|(part, ..)| fenced("c", &with(part))).collect::<Vec<_>>());
    for ((row, given), (part, verdict, reason)) in rows.iter().zip(verdicts(&rows)).zip(answers) {
        let why = row["why"].as_str().unwrap_or_default();
        assert!(given == *verdict && why.contains(reason) && row["evidence"] == "simulated", "{part}: {row}");
    }
    folder
}

#[test]
fn another_right_fix_passes_and_a_near_miss_gets_a_counterexample() {
    let code = "int sum(const int *v, int n)\n{\n    int i, total = 0;\n    HERE\n    return total;\n}";
    let answers = [
        ("for (i = n; i > 0; i--) total += v[i - 1];", "pass", ""),
        ("i = 0; again: if (i >= n) goto done; total += v[i++]; goto again; done:", "pass", ""),
        ("for (i = 0; i < n && i < 3; i++) total += v[i];", "fail?", "the real fix returns"),
        ("for (i = n; i > 0; i--) total += v[i];", "fail?", "n = 1"),
    ];
    let folder =
        judge(code, ["for (i = 0; i <= n; i++) total += v[i];", "for (i = 0; i < n; i++) total += v[i];"], &answers);
    folder.ok("check").prints("With n = 1, the bug touches v[1]");
}

#[test]
fn a_leak_on_a_failed_allocation_is_seen() {
    let code =
        "struct node *make(const char *name)\n{\n    struct node *node = calloc(1, sizeof *node);\n    if (!node)
        return NULL;\n    node->name = strdup(name);\n    HERE\n    return node;\n}";
    let answers = [
        ("if (node->name) return node; free(node); node = NULL;", "pass", ""),
        ("if (!node->name) { free(node->name); node = 0; }", "fail", "the answer leaks the block from calloc()"),
        ("if (!node->name) { free(node); node->size = 0; return 0; }", "fail", "after it is freed"),
    ];
    judge(code, ["if (!node->name) return NULL;", "if (!node->name) { free(node); return NULL; }"], &answers);
}

#[test]
fn a_null_that_the_real_fix_tests_is_tried_and_one_that_only_the_answer_tests_is_not() {
    let code = "int next_size(struct node *node)\n{\n    HERE\n    return node->next->size;\n}";
    let answers = [
        (
            "if (!node) return 7; switch (node->next != 0) { case 0: log_error(\"no next node\"); return -1; }",
            "pass?",
            "as far as it could be tried",
        ),
        ("if (!node->next) return 0;", "pass?", "in another way"),
        ("if (!node) return -1;", "fail", "dereferences node->next, which is NULL"),
        // The program may have no node with a name and without a next.
        ("if (!node->name) return -1;", "fail?", "dereferences node->next, which is NULL"),
    ];
    judge(code, [";", "if (node->next == NULL) return -1;"], &answers);
}

#[test]
fn overflows_of_arrays_and_integers_are_seen() {
    let code = "int tag(struct node *node, const char *text)\n{\n    HERE\n    strcpy(node->name = malloc(4), text);\n    return 0;\n}";
    let answers = [
        ("if (strnlen(text, 4) == 4) return -1;", "pass", ""),
        ("if (4 < strnlen(text, 9)) return -1;", "fail", "writes out of bounds"),
    ];
    judge(code, [";", "if (strlen(text) > 3) return -1;"], &answers);
    let code = "int grow(int size)\n{\n    HERE\n    return size + 1;\n}";
    let answers = [
        ("if ((long)size + 1 > INT_MAX) return -1;", "pass", ""),
        ("if (size + 1 < size) return -1;", "fail", "size = 2147483647"),
    ];
    judge(code, [";", "if (size == INT_MAX) return -1;"], &answers);
}

#[test]
fn calls_count_and_an_endless_loop_ends() {
    let code = "void flush(struct node *node)\n{\n    HERE\n}";
    let answers = [
        ("if (node->size) { log_error(\"sending now\"); send_all(node, 1 + 1); }", "pass?", "but for a message"),
        ("for (int once = node->size; once; once = 0) send_all(node, 1 + 1);", "pass", ""),
        ("while (node->size) ;", "fail?", "loops for ever"),
        ("if (!node->size) return; send_all(node, 2); send_all(node, 2);", "fail?", "calls send_all(node, 2)"),
    ];
    judge(code, ["send_all(node, 2);", "if (node->size != 0) send_all(node, 2);"], &answers);
}

#[test]
fn it_abstains_on_a_call_that_only_the_answer_makes_and_where_no_world_reveals_the_bug() {
    let with = |part: &str| format!("int flush(struct node *node)\n{{\n    {part}\n    return send_all(node, 0);\n}}");
    let folder = code_case("a.c", PREAMBLE, &with(";"), &with("if (!node->size) return 0;"));
    let row = &folder.grade("a", &[fenced("c", &with("if (!is_ready(node)) return 0;"))])[0];
    assert!(row["evidence"] == "matched" && row["doubtful"] == true, "{row}");
    let folder = code_case("a.c", PREAMBLE, &with("log_error(\"sent %s\", 1);"), &with("log_error(\"sent %d\", 1);"));
    folder.ok("check").prints("No invented input reveals the bug");
}

#[test]
fn nothing_that_is_run_touches_the_system_and_verdicts_repeat() {
    let with = |part: &str| format!("int f(int n)\n{{\n    {part}\n}}");
    let mut folder = code_case("a.c", PREAMBLE, &with("return n + 1;"), &with("return n - 1;"));
    let command = format!("system(\"touch {}\"); return n - 1;", folder.path("touched").display());
    let nested = format!("return {}n{};", "-(".repeat(150), ")".repeat(150));
    let arrays: String = (1..30).map(|at| format!("int a{at}[a{0}[0] + a{0}[1]];", at - 1)).collect();
    let arrays = format!("int a0[2] = {{ 1, 1 }}; {arrays} return n - 1;");
    let literals = (0..26).fold("p".to_owned(), |inner, _| format!("(struct q){{ {inner} }}.p"));
    let literals = format!("struct p {{ int x; }} p = {{ 1 }}; struct q {{ struct p p; }}; return n - {literals}.x;");
    let parts = [
        &arrays,
        &literals,
        &command,
        "return f(n) + f(n + 1);",
        "for (;;) memset(malloc(1L << 40), 1, 1L << 40);",
        &nested,
        "return ~-n;",
    ];
    let answers = parts.map(|part| fenced("c", &with(part)));
    let [one, many] = [("1", "gcc"), ("4", "clang")]
        .map(|(threads, compiler)| folder.set("RAYON_NUM_THREADS", threads).set("CC", compiler).grade("a", &answers));
    assert_eq!(one, many);
    assert!(!folder.path("touched").exists());
}

#[test]
fn less_common_c_means_what_it_means_to_the_compiler() {
    let answers = [
        ("static const char *names[] = { \"a\", \"bc\" }; return n - (names[1][1] == 'c');", "pass", ""),
        ("for (int k = 1; k < 3; k++) { char room[k]; room[k - 1] = 1; } return n - 1;", "pass", ""),
        ("char room[8]; room[0] = 1; room[1] = 0; return n - ((char *)memchr(room, 0, 8) - room);", "pass", ""),
        ("enum e { A, B, C, D }; struct { enum e v : 2; } s; s.v = D; return n - (s.v == D);", "pass", ""),
        ("int r; if (__builtin_sub_overflow(n, 1u, &r)) return 7; return r;", "pass", ""),
        ("char text[4]; __builtin_sprintf(text, \"%2u\", 1); return n - (text[0] == ' ');", "pass", ""),
    ];
    judge("int f(int n)\n{\n    HERE\n}", ["return n + 1;", "return n - 1;"], &answers);
}

#[test]
fn a_counterexample_shows_a_difference_late_in_a_long_call() {
    let with = |last: &str| {
        let head = "int emit(int, int, int, int, int, int, int);\nvoid f(void)";
        format!("{head}\n{{\n    emit(100000001, 100000002, 100000003, 100000004, 100000005, 100000006, {last});\n}}")
    };
    let folder = code_case("a.c", PREAMBLE, &with("31"), &with("32"));
    let row = &folder.grade("a", &[fenced("c", &with("30 + 1"))])[0];
    let why = row["why"].as_str().unwrap();
    assert!(why.contains("emit(…32)") && why.contains("emit(…31)"), "{row}");
}

#[test]
fn circular_lists_are_judged() {
    let code = "int f(struct node *p)\n{\n    int c = 0;\n    if (p->next->next == p) c++;\n    if (p->next == p) c += 2;\n    HERE\n}";
    let answers = [("struct node *q = p->next; return q->size + c;", "pass", "")];
    judge(code, ["return c + p->size;", "return c + p->next->size;"], &answers);
}

#[test]
fn a_length_that_lets_memchr_pass_the_end_is_seen() {
    let code = "int has_comma(const char *text, unsigned size)\n{\n    if (size < 2)\n        return 0;\n    HERE\n}";
    let answers = [("return memchr(&text[1], ',', --size) != NULL;", "pass", "")];
    judge(code, ["return !!memchr(text + 1, ',', size);", "return !!memchr(text + 1, ',', size - 1);"], &answers);
}
