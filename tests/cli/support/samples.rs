//! Cases and histories that several tests start from.

use serde_json::Value;

use super::Folder;
use super::repo::Repo;

const RING_H: &str = "#ifndef RING_H
#define RING_H
struct ring {
    int *items;
    int size;
    int count;
};
#endif
";

const RING_C: &str = r#"#include <stdlib.h>
#include "ring.h"

int ring_sum(const struct ring *ring)
{
    int total = 0;
    for (int i = 0; i <= ring->count; i++)
        total += ring->items[i];
    return total;
}

int ring_first(const struct ring *ring)
{
    return ring->items[0];
}

struct ring *ring_new(int size)
{
    struct ring *ring = calloc(1, sizeof *ring);
    if (ring == NULL)
        return NULL;
    ring->items = calloc(size, sizeof(int));
    if (ring->items == NULL) {
        return NULL;
    }
    ring->size = size;
    return ring;
}
"#;

/// A C project in `project/` with three fixes, whose ids it returns oldest first, among other commits.
pub fn ring_project(folder: &Folder) -> (Repo, [String; 3]) {
    let (repo, file) = (Repo::new(folder, "project"), "src/ring.c");
    repo.write("include/ring.h", RING_H).write(file, RING_C).write("README", "A rng.\n").commit("Start");
    let sum = repo.edit(file, "i <= ring", "i < ring").commit("Fix wrong total when the ring is full");
    repo.write("README", "A ring.\n").commit("Fix a typo");
    repo.edit(file, "return ring->items[0]", "if (ring == NULL)\n        return -1;\n    return ring->items[0]");
    let first = repo.commit("Prevent a crash when there is no ring");
    repo.edit(file, "NULL) {\n", "NULL) {\n        free(ring);\n");
    let new = repo.commit("Fix a memory leak when allocation fails");
    let feature = "int ring_size(const struct ring *ring)\n{\n    return ring->size;\n}\n\nint ring_first";
    repo.edit(file, "int ring_first", feature).commit("Add ring_size\n\nFixes #12");
    (repo, [sum, first, new])
}

/// Cases named by `ids`, each passed by an answer that says "because".
pub fn keyword_suite(ids: &[&str]) -> Folder {
    let folder = Folder::new();
    for id in ids {
        folder.write(&format!("cases/{id}.toml"), keyword_case(id, &format!("Why {id}?")));
    }
    folder
}

pub fn keyword_case(id: &str, question: &str) -> String {
    format!("id = \"{id}\"\nquestion = \"{question}\"\nmust_mention = [\"because\"]\n")
}

/// A folder with one draft, of a commit that edits one file; and that draft as `list` prints it.
#[track_caller]
pub fn one_fix(path: &str, text: &str, (old, new): (&str, &str), message: &str) -> (Folder, Value) {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write(path, text).commit("Start");
    repo.edit(path, old, new).commit(message);
    folder.ok("mine project --commit HEAD").never_says("unsound");
    let case = folder.json("list --drafts").remove(0);
    (folder, case)
}

/// A folder with the case `a`, of one function before and after its fix, below `preamble` in its file.
pub fn code_case(path: &str, preamble: &str, before: &str, after: &str) -> Folder {
    let folder = Folder::new();
    folder.write(&format!("snippets/a/{path}"), format!("{preamble}\n{before}\n"));
    let code = format!("[[code]]\npath = '{path}'\nbefore = '''\n{before}'''\nafter = '''\n{after}'''\n");
    folder.write("cases/a.toml", format!("id = 'a'\nquestion = 'Fix it.'\nfiles = 'snippets/a'\n{code}"));
    folder
}

/// The case `a`, whose answer is a shell script, `answer.sh`, that `command` may run. `more` goes on in `[test]`.
pub fn shell_case(reference: &str, command: &str, more: &str) -> Folder {
    let folder = Folder::new();
    folder.write("snippets/a/answer.sh", "{{MODEL_FIX}}\n");
    let test = format!("[test]\ncommand = '''{command}'''\nfiles = 'snippets/a'\n{more}");
    folder.write(
        "cases/a.toml",
        format!("id = 'a'\nquestion = 'Write it.'\nlanguage = 'sh'\nreference = '''```sh\n{reference}\n```'''\n{test}"),
    );
    folder
}

/// The rows of these scripts, as answers to that case.
#[track_caller]
pub fn grade_scripts<T: AsRef<str>>(folder: &Folder, scripts: &[T]) -> Vec<Value> {
    folder.grade("a", &scripts.iter().map(|script| super::fenced("sh", script.as_ref())).collect::<Vec<_>>())
}

pub const TEST_COMMAND: &str = "make -s && ./run";

/// A C project in `project/` whose last commit fixes `sum` and adds a test for that.
pub fn tested_project(folder: &Folder) -> Repo {
    let source = "int sum(const int *items, int count)\n{\n    int total = 0;\n    for (int i = 0; i < count - 1; i++)\n        \
        total += items[i];\n    return total;\n}\n\nint half(int a)\n{\n    return a / 2;\n}\n\n\
        int first(const int *items)\n{\n    return items[0];\n}\n";
    let tests = "#include <stdio.h>\nint sum(const int *, int), failed, number;\n\
        void check(const char *name, int holds) { printf(\"%sok %d - %s\\n\", holds ? \"\" : \"not \", ++number, name); failed |= !holds; }\n\
        int main(void) {\n    int items[] = {1, 2};\n    check(\"none is 0\", sum(items, 0) == 0);\n    /* more */\n    return failed;\n}\n";
    let repo = Repo::new(folder, "project");
    repo.write("Makefile", "run: run.o sum.o\nrun.o: tests/run.c\n\t$(CC) -c tests/run.c\n")
        .write(".gitignore", "*.o\n");
    repo.write("sum.c", source).write("tests/run.c", tests).commit("Start");
    repo.edit("sum.c", "count - 1", "count");
    repo.edit("tests/run.c", "/* more */", "check(\"counts the last item\", sum(items, 2) == 3);\n    /* more */");
    repo.commit("Fix a wrong total when the list is not empty");
    repo
}

/// A suite in `suite/` with one mined case that the project's own test judges.
pub fn tested_suite() -> Folder {
    let folder = Folder::new();
    tested_project(&folder);
    folder.ok(&format!("-C suite mine project --test-command '{TEST_COMMAND}'"));
    folder.ok("-C suite accept --all");
    folder
}

/// Adds an agent that is this shell script, with the question as `$1`. `more` goes on in its entry.
pub fn add_agent(folder: &Folder, name: &str, script: &str, more: &str) {
    folder.write(&format!("suite/{name}.sh"), script);
    let settings = std::fs::read_to_string(folder.path("suite/bugreplay.toml")).unwrap_or_default();
    let entry = format!("[models.{name}]\nagent = ['sh', '{name}.sh', '{{prompt}}']\n{more}");
    folder.write("suite/bugreplay.toml", format!("{settings}\n{entry}\n"));
}
