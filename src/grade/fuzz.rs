//! Any answer is read and compared without a panic, and the same way twice.

use super::{Tools, with_grader};
use crate::sandbox::{Limits, Policy, Sandbox};
use crate::suite::Suite;
use crate::suite::cases::case::{Case, Files};
use crate::suite::cases::spec::Spec;
use crate::suite::results::agent_work::{Answer, Work};
use crate::suite::results::cache::Cache;

const C: &str = "int sum(int *items, int count)\n{\n    int total = 0;\n    for (int i = 0; i <= count; i++)\n        total += items[i];\n    return total;\n}";
const PYTHON: &str = "def last(items):\n    if not items:\n        return None\n    return items[len(items)]";
const SAMPLES: [&str; 8] = [
    "<think>Hm.</think>It is **not** an `overrun`:\n```c\n#include <a.h>\nstatic int n;\nint sum(int *items, int count)\n{\n    /* ... */\n    for (int i = 0; i < count; i++)\n    return total;\n}\n```",
    "diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -3,3 +3,3 @@\n     int total = 0;\n-    for (int i = 0; i <= count; i++)\n+    for (int i = 0; i < count; i++)\n         total += items[i];\n",
    "a.py\n<<<<<<< SEARCH\n    return items[len(items)]\n=======\n    return items[-1]\n>>>>>>> REPLACE\n",
    r#"{"explanation": "overrun", "code": "def last(items):\n\treturn items[-1] if items else 'é'"}"#,
    "Change `i <= count` to `i < count`. Or:\n> ~~~\n> // Before\n> total += items[i];\n> // After\n> total += items[i - 1];\n> ~~~",
    "Change this:\n```python\n    return items[len(items)]\n```\nto:\n```python\n    ...\n    return items[len(items) - 1]\n```",
    C,
    PYTHON,
];

fn case(path: &str, before: &str, after: String) -> Case {
    let code = serde_json::json!({ "path": path, "before": before, "after": after });
    let fields = serde_json::json!({ "id": "a", "question": "Why?", "must_mention": "overrun", "must_not_say": "an overrun", "code": code });
    Case::new(serde_json::from_value(fields).expect("a case"), None, Files::new()).expect("a case")
}

#[test]
fn answers() {
    let limits = Limits { memory_mib: 0, processes: 0, disk_mib: 0, output_mib: 0 };
    let folder = tempfile::tempdir().unwrap();
    let tools = Tools::new(
        Sandbox::new(Policy { read_only: Vec::new(), hidden: Vec::new(), limits, is_waived: false }),
        Vec::new(),
        Cache::of(&Suite::locate(Some(folder.path())).unwrap()),
    );
    let (c, python) = (case("a.c", C, C.replace("<=", "<")), case("a.py", PYTHON, PYTHON.replace("s)]", "s) - 1]")));
    let fields = serde_json::json!({ "id": "r", "question": "Which?", "recall": { "file": "a.c", "symbol": "sum", "line": 1, "lines": 5 } });
    let mut recall =
        Case::new(serde_json::from_value::<Spec>(fields).expect("a case"), None, Files::new()).expect("a case");
    recall.recalled = C.into();
    crate::fuzzing::fuzz(&SAMPLES, |bytes| {
        let text = &*String::from_utf8_lossy(bytes);
        let work = Work { diff: text.into(), ..Work::default() };
        // The C case stops short of the compiler, which would take all of the time.
        with_grader(&c, &tools, |grader| {
            for version in [text.into(), Answer { text, work: Some(&work) }].map(|answer| grader.edit_of(answer)) {
                grader.comparer().observe(&grader.comparer().form_of(&version));
            }
        });
        for case in [&python, &recall] {
            with_grader(case, &tools, |grader| {
                assert_eq!(grader.grade(text.into()).row, grader.grade(text.into()).row)
            });
        }
    });
}
