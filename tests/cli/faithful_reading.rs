//! The edit that is judged is the one that a person would have applied, and a mined reference is the commit's own.

use crate::support::repo::Repo;
use crate::support::samples::{code_case, one_fix};
use crate::support::{Folder, column, fenced, verdicts};

const TOTAL: &str =
    "def total(xs):\n    s = 0\n    n = len(xs) - 1\n    for i in range(n):\n        s += xs[i]\n    return s";

fn total_case() -> (Folder, String) {
    let fixed = TOTAL.replace(" - 1", "");
    (code_case("total.py", "", TOTAL, &fixed), fixed)
}

#[track_caller]
fn all_get(folder: &Folder, verdict: &str, answers: &[String]) {
    let rows = folder.grade("a", answers);
    for ((answer, row), given) in answers.iter().zip(&rows).zip(verdicts(&rows)) {
        assert_eq!(given, verdict, "{answer}\n{row}");
    }
}

/// Gives the case a test, in which `script` runs beside the case's files.
fn add_test(folder: &Folder, name: &str, script: &str, command: &str) {
    folder.write(&format!("snippets/a/{name}"), script);
    let case = folder.read("cases/a.toml");
    folder.write("cases/a.toml", format!("advisory = ['fix']\n{case}[test]\ncommand = '{command}'\n"));
}

#[test]
fn an_import_reaches_the_top_of_the_file_from_wherever_it_stands() {
    let before = "    def drop(self, key):\n        del self.items[key]";
    let after = "    def drop(self, key):\n        self.items.pop(key, None)";
    let folder = code_case("store.py", "\"\"\"A store.\"\"\"\n\n\nclass Store:\n    items = {}\n", before, after);
    add_test(&folder, "check.py", "import store\nstore.Store().drop(1)\n", "python3 check.py");
    let import = "from contextlib import suppress";
    let method = "def drop(self, key):\n    with suppress(KeyError):\n        del self.items[key]";
    let indented = format!("    {}", method.replace('\n', "\n    "));
    let rows = folder.grade(
        "a",
        &[
            fenced("python", &format!("{import}\n\n{method}")),
            fenced("python", &format!("{import}\n\n{indented}")),
            fenced("python", &format!("{import}\n\nclass Store:\n    ...\n\n{indented}")),
            format!("{}\nAnd at the top:\n{}", fenced("python", method), fenced("python", import)),
            format!("Add `{import}` to the imports.\n{}", fenced("python", method)),
            fenced("python", method),
        ],
    );
    assert_eq!(column(&rows, "outcome"), ["pass", "pass", "pass", "pass", "pass", "fail"]);
    assert_eq!(column(&rows, "evidence"), ["tested"; 6]);
}

#[test]
fn an_include_a_constant_and_a_helper_come_before_the_function_that_needs_them() {
    let before = "int is_name(const char *text)\n{\n    return *text != 0;\n}";
    let folder = code_case("name.c", "#include <stddef.h>\n", before, &before.replace("!= 0", ">= 'A'"));
    let test = "#include \"name.c\"\nint main(void) { return is_name(\"1\") || !is_name(\"a\"); }\n";
    add_test(&folder, "check.c", test, "cc -Werror check.c -o check && ./check");
    let function = before.replace("*text != 0", "is_letter(text[FIRST])");
    let helper = "static bool is_letter(char c)\n{\n    return isalpha((unsigned char)c);\n}";
    let top = "#include <ctype.h>\n#include <stdbool.h>\n#define FIRST 0";
    let rows = folder.grade(
        "a",
        &[
            fenced("c", &format!("{top}\n\n{helper}\n\n{function}")),
            [&function, helper, top].map(|code| fenced("c", code)).join("\nIt needs this:\n"),
        ],
    );
    assert_eq!(column(&rows, "outcome"), ["pass"; 2], "{rows:?}");
}

#[test]
fn an_import_inside_a_function_is_an_edit() {
    let before = "def parse(text):\n    data = json.loads(text)\n    return data['id']";
    let after = before.replace("    data =", "    import json\n    data =");
    let folder = code_case("a.py", "", before, &after);
    assert_eq!(verdicts(&folder.grade("a", &[fenced("python", &after), fenced("python", before)])), ["pass", "fail"]);
}

fn codec() -> String {
    let others: String = (0..30).map(|at| format!("def other_{at}():\n    return {at}\n\n\n")).collect();
    let class = "class Codec:\n    def decode(self, text):\n        return base64.b64decode(text[:LIMIT])\n";
    format!("import base64\n\nLIMIT = 10\n\n\n{others}{class}")
}

/// A folder with one draft, whose fix changes a method, adds an import and changes a constant; and the draft's id.
fn codec_fix() -> (Folder, String) {
    let guarded = "try:\n            return base64.b64decode(text[:LIMIT])\n        except binascii.Error:\n            \
        return None";
    let fixed = codec()
        .replace("import base64", "import base64\nimport binascii")
        .replace("= 10", "= 12")
        .replace("return base64.b64decode(text[:LIMIT])", guarded);
    let (folder, case) = one_fix("codec.py", &codec(), (&codec(), &fixed), "Fix a crash when the text is malformed");
    (folder, case["id"].as_str().unwrap().to_owned())
}

#[test]
fn a_mined_reference_gives_the_files_of_its_commit() {
    let (folder, id) = codec_fix();
    folder.ok(&format!("accept {id}"));
    folder.write("snippets/wanted/wanted.py", folder.read("project/codec.py"));
    let test = "[test]\ncommand = 'cmp codec.py wanted.py'\nfiles = 'snippets/wanted'\n";
    let file = format!("cases/{id}.toml");
    folder.write(&file, folder.read(&file) + test);
    let rows = folder.json("run -m control:fix");
    assert_eq!((verdicts(&rows), column(&rows, "evidence")), (vec!["pass".to_owned()], vec!["tested"]));
}

#[test]
fn check_names_a_case_whose_reference_is_not_its_commit_and_mends_it_without_changing_the_prompt() {
    let (folder, id) = codec_fix();
    folder.ok(&format!("accept {id}"));
    let file = format!("cases/{id}.toml");
    let mut case: toml_edit::DocumentMut = folder.read(&file).parse().unwrap();
    case["code"].as_array_of_tables_mut().unwrap().remove(0);
    folder.write(&file, format!("# My note.\n{case}"));
    let prompt = || folder.json("list").remove(0)["prompt"].take();
    let first_prompt = prompt();

    folder.run("check").exits(1).prints(&id).prints("check --mend");
    folder.ok("check --mend");
    folder.ok("check").never_says("--mend");
    assert!(folder.read(&file).starts_with("# My note.\n") && folder.read(&file).contains("LIMIT = 12"));
    assert_eq!(prompt(), first_prompt);
}

#[test]
fn an_answer_may_change_several_files() {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    let function = |value: &str| format!("def size(box):\n    width = box.width\n    return {value}\n");
    repo.write("flat.py", function("width + 1")).write("deep.py", function("width + 2")).commit("Start");
    repo.write("flat.py", function("width - 1")).write("deep.py", function("width - 2"));
    repo.commit("Fix a wrong size when a box has a border");
    let drafts = folder.json("mine project --commit HEAD");
    let part = |path: &str, value: &str| format!("In `{path}`:\n{}", fenced("python", &function(value)));
    let answers = [
        part("flat.py", "width - 1") + &part("deep.py", "width - 2"),
        part("deep.py", "width - 2") + &part("flat.py", "width - 1"),
        part("deep.py", "width - 1") + &part("flat.py", "width - 2"),
    ];
    let given = verdicts(&folder.grade(column(&drafts, "id")[0], &answers));
    assert!(given[..2] == ["pass", "pass"] && given[2] != "pass", "{given:?}");
}

#[test]
fn a_fragment_is_placed_by_its_unchanged_lines_whatever_the_real_fix_is() {
    let arm = |at: usize, by: &str| {
        format!("    case {at}:\n        total = step_{at}(total);\n        count += {by};\n        break;\n")
    };
    let function = |changed: usize| {
        let arms: String = (0..12).map(|at| arm(at, if at == changed { "2" } else { "1" })).collect();
        format!("function f(kind, total, count) {{\n    switch (kind) {{\n{arms}    }}\n    return total + count;\n}}")
    };
    let answer = [format!("In `f()`:\n{}", fenced("js", &arm(7, "2")))];
    let edits = [7, 3].map(|fixed| {
        let folder = code_case("a.js", "", &function(99), &function(fixed));
        let rows = folder.grade("a", &answer);
        assert_eq!(verdicts(&rows)[0] == "pass", fixed == 7, "{}", rows[0]);
        let shown = folder.ok("show given a").never_says("guess").out;
        let own_side = |line: &str| Some(line.split_once('│')?.1.trim().to_owned());
        shown.lines().filter_map(own_side).collect::<Vec<_>>().join("\n")
    });
    assert!(edits[0].contains("step_7(total);\n-") && edits[0] == edits[1], "{edits:?}");
}

#[test]
fn a_new_line_at_the_top_of_a_fragment_does_not_replace_a_block_that_starts_alike() {
    let before = "function open(req) {\n  if (req.limit) {\n    req.on('timeout', () => {\n      stop(req);\n    });\n  }\n\n  \
        req.on('error', (err) => {\n    report(err);\n    close(req);\n  });\n}";
    let new = "  req.on('error', () => {});\n  req.once('error', (err) => {";
    let folder = code_case("a.js", "", before, &before.replace("  req.on('error', (err) => {", new));
    all_get(&folder, "pass", &[fenced("js", &format!("{new}\n    report(err);\n    close(req);\n  }});"))]);
}

const AVERAGE: &str = "def average(xs):\n    total = 0\n    count = 0\n    for x in xs:\n        total += x\n        \
    count += 1\n    return total / count";

#[test]
fn prose_says_where_new_lines_go_and_which_to_remove() {
    let guard = "    if count == 0:\n        return 0\n";
    let skip = "        if x is None:\n            continue\n";
    for (lead, block, old, new) in [
        ("Add this before the return:", guard, "    return", format!("{guard}    return")),
        ("Add this after the `for` loop:", guard, "    return", format!("{guard}    return")),
        ("Add this at the top of the loop:", skip, "        total +=", format!("{skip}        total +=")),
        ("Remove this line:", "        count += 1", "        count += 1\n", String::new()),
    ] {
        let folder = code_case("a.py", "", AVERAGE, &AVERAGE.replace(old, &new));
        all_get(&folder, "pass", &[format!("{lead}\n{}", fenced("python", block))]);
    }
}

#[test]
fn an_edit_in_prose_is_read_unless_it_is_denied() {
    let (folder, fixed) = total_case();
    let answers = [
        "Use `len(xs)` instead of `len(xs) - 1`.".to_owned(),
        "`len(xs) - 1` should be `len(xs)`.".to_owned(),
        format!("Here is `total`: {}", fenced("python", &fixed)),
        format!("I put the code in ``` fences.\n\n{}", fenced("python", &fixed)),
        format!("analysis_mode is no cause.\n{}", fenced("python", &fixed)),
    ];
    all_get(&folder, "pass", &answers);
    all_get(&folder, "fail", &["Do not change `len(xs) - 1` to `len(xs)`; the code is right.".to_owned()]);
}

#[test]
fn a_later_block_counts_whatever_its_prose_mentions() {
    let folder = code_case(
        "a.py",
        "",
        AVERAGE,
        &AVERAGE.replace("total = 0", "total = 0.0").replace("/ count", "/ (count or 1)"),
    );
    let first = fenced("python", "    total = 0.0\n    count = 0");
    let answers = [
        format!("{first}Then fix the output:\n{}", fenced("python", "    return total / (count or 1)")),
        format!("{first}For the caller:\n{}", fenced("python", "        count += 1\n    return total / (count or 1)")),
    ];
    all_get(&folder, "pass", &answers);
}

#[test]
fn spreads_attributes_and_decorators_are_code() {
    let merge = |last: &str| format!("function merge(a, b) {{\n  return {{\n    ...a,\n{last}  }};\n}}");
    let (rust, python) = ("fn fail() {\n    panic!()\n}", "def load(path):\n    return open(path).read()");
    for (path, before, after) in [
        ("a.js", merge(""), merge("    ...b\n")),
        ("a.rs", rust.to_owned(), format!("#[track_caller]\n{rust}")),
        ("a.py", format!("@lru_cache\n{python}"), python.to_owned()),
    ] {
        all_get(&code_case(path, "", &before, &after), "pass", &[format!("Drop the old one:\n{}", fenced("", &after))]);
    }
}

#[test]
fn a_change_that_was_not_understood_is_no_sure_failure() {
    let (folder, fixed) = total_case();
    let answers = [
        format!("Move this line above the loop:\n{}", fenced("python", "    s = 0")),
        fenced("python", &fixed.replace("def total", "def total_fixed")),
    ];
    assert!(!verdicts(&folder.grade("a", &answers)).contains(&"fail".to_owned()));
}

#[test]
fn a_method_replaces_the_namesake_that_the_prompt_shows() {
    let method = |body: &str| format!("    def line(self, item):\n{body}");
    let plain = "        return item.name";
    let before = method("        note = item.note or '_'\n        return item.name + note");
    let after = method(&format!("        if item.note:\n            return item.name + item.note\n{plain}"));
    let folder = code_case("a.py", &format!("class Plain:\n{}\n\n\nclass Noted:", method(plain)), &before, &after);
    all_get(&folder, "pass", &[fenced("python", &after), fenced("python", &format!("class Noted:\n{after}"))]);
    assert_ne!(verdicts(&folder.grade("a", &[fenced("python", &format!("class Plain:\n{after}"))])), ["pass"]);
}

#[test]
fn new_lines_do_not_replace_lines_that_they_only_resemble() {
    let before = "def usage(self, head,\n          words):\n    width = self.width - 4\n    self.has_head: bool = head\n    \
        self.is_long = len(words) > width\n    if width >= len(head) + 20:\n        self.write(head + words)\n    else:\n        \
        self.write(head)\n        self.write(words)";
    let (test, guard) = ("if width >= len(head) + 20:", "if not words:\n    self.write(head.rstrip())");
    let indented = guard.replace('\n', "\n    ");
    let (early, returning) = (format!("{guard}\n    return"), format!("{indented}\n        return"));
    let (flag, long) = ("self.has_head: bool = head", "self.is_long = len(words) > width");
    for (lead, block, old, new) in [
        ("Add this before the `if width >= ...` check:", early.clone(), test, format!("{returning}\n    {test}")),
        ("Add this after `width` is computed:", early, flag, format!("{returning}\n    {flag}")),
        ("Add a branch:", format!("{guard}\nel{test}\n    ..."), test, format!("{indented}\n    el{test}")),
        ("Fixed:", "self.is_long = head".into(), long, "self.is_long = head".into()),
        (
            "Fixed:",
            format!("def usage(self, ...):\n    ...\n    {flag}\n    {long} + 1\n    ..."),
            long,
            format!("{long} + 1"),
        ),
    ] {
        let folder = code_case("a.py", "", before, &before.replace(old, &new));
        all_get(&folder, "pass", &[format!("{lead}\n{}", fenced("python", &block))]);
    }
}

#[test]
fn a_fix_that_stands_only_in_the_reasoning_fails_in_every_family_of_models() {
    let (folder, fixed) = total_case();
    let marks = [
        ("<think>", "</think>", ""),
        ("<thinking>", "</thinking>", ""),
        ("<seed:think>", "</seed:think>", ""),
        ("[THINK]", "[/THINK]", ""),
        ("◁think▷", "◁/think▷", ""),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ];
    let replies =
        |thought: &str, answer: &str| marks.map(|(open, close, end)| format!("{open}{thought}{close}{answer}{end}"));
    all_get(&folder, "fail", &replies(&fenced("python", &fixed), "I cannot find it."));
    all_get(&folder, "pass", &replies(&fenced("python", TOTAL), &fenced("python", &fixed)));
    all_get(&folder, "pass", &replies("The bound is off.", &fixed));
}

#[test]
fn the_forms_that_tools_and_models_give_to_code_are_read() {
    let (folder, fixed) = total_case();
    let numbered =
        |mark: &str| fixed.lines().zip(10..).map(|(line, at)| format!("{at}{mark}{line}\n")).collect::<String>();
    let docstring = "(xs):\n    \"\"\"Adds up.\n\n    ```python\n    total([1])\n    ```\n    \"\"\"";
    let start = &fixed[..fixed.find("    for").unwrap()];
    let patch = "*** Begin Patch\n*** Update File: total.py\n-    n = len(xs) - 1\n+    n = len(xs)\n*** End Patch";
    let answers = [
        fenced("python", &fixed.replacen("(xs):", docstring, 1)),
        format!("{{\"code\": \"{fixed}\"}}"),
        fenced("json", &format!("{{\n  \"why\": \"The bound.\",\n  \"code\": \"{fixed}\",\n}}")),
        fenced("python", &numbered(" | ")),
        fenced("python", &numbered(": ")),
        fenced("python", &numbered("\t")),
        fenced("python", &format!("{start}    # (same as above)")),
        fenced("python", &format!("{start}    # the rest is unchanged")),
        fenced("", patch),
        fenced("diff", patch),
    ];
    all_get(&folder, "pass", &answers);
}

#[test]
fn a_term_is_found_whatever_hyphens_and_unseen_characters_it_has() {
    let answers =
        ["off\u{2011}by\u{2011}one", "off-by-\u{200B}one", "o\u{AD}ff\u{2010}by\u{2013}one"].map(String::from);
    for (list, verdict) in [("must_mention", "pass"), ("must_not_say", "fail")] {
        let folder = Folder::new();
        folder.write("cases/a.toml", format!("id = 'a'\nquestion = 'Why?'\n{list} = ['off-by-one']\n"));
        all_get(&folder, verdict, &answers);
    }
}

#[test]
fn text_that_never_closes_fails() {
    for path in ["a.c", "a.cpp", "a.ts"] {
        let head = if path == "a.ts" { "function f(n)" } else { "int f(int n)" };
        let function = |body: &str| format!("{head}\n{{\n    {body}\n}}");
        let folder = code_case(path, "", &function("return n + 1;"), &function("return n - 1;"));
        let answers = ["/* check the length\n", "a<", "{("]
            .map(|piece| fenced("", &function(&piece.repeat(65536 / piece.len()))));
        assert_eq!(column(&folder.grade("a", &answers), "outcome"), ["fail"; 3], "{path}");
    }
}
