//! The `compiles` check on C as projects have it, under both compilers.

use serde_json::json;

use crate::support::repo::Repo;
use crate::support::samples::code_case;
use crate::support::{Folder, column, fenced};

const BEFORE: &str = "int last(struct list *list)\n{\n    return list->items[list->count];\n}";
const TYPES: &str = "struct list { int *items; int count; };\n";

fn fixed() -> String {
    BEFORE.replace("count]", "count - 1]")
}

fn starting_with(statement: &str) -> String {
    fenced("c", &fixed().replace("    return", &format!("    {statement}\n    return")))
}

fn compiles(folder: &mut Folder, case: &str, answers: &[String]) -> Vec<bool> {
    let [by_gcc, by_clang] = ["gcc", "clang"].map(|compiler| {
        let rows = folder.set("CC", compiler).grade(case, answers);
        rows.iter().map(|row| row["compiles"].as_bool().unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(by_gcc, by_clang);
    by_gcc
}

#[test]
fn only_errors_that_the_real_fix_lacks_count() {
    let preamble =
        format!("#include \"generated.h\"\n{TYPES}widget_t widget;\nint other(void)\n{{\n    return MISSING;\n}}\n");
    let answers = ["", "unheard_of = 1;", "unheard_of();", "list->unheard_of = 1;", "if (list {"].map(starting_with);
    let mut folder = code_case("a.c", &preamble, BEFORE, &fixed());
    assert_eq!(compiles(&mut folder, "a", &answers), [true, false, false, false, false]);
}

#[test]
fn a_caller_that_an_answer_breaks_is_noticed() {
    let mut folder = code_case("a.c", TYPES, BEFORE, &fixed());
    let caller = "int twice(struct list *list)\n{\n    return 2 * last(list);\n}\n";
    folder.write("snippets/a/a.c", format!("{TYPES}\n{BEFORE}\n\n{caller}"));
    let answers = [fixed(), fixed().replace("*list)", "*list, int spare)")].map(|code| fenced("c", &code));
    assert_eq!(compiles(&mut folder, "a", &answers), [true, false]);
}

#[test]
fn a_standard_header_that_a_generated_one_would_bring_is_supplied() {
    let before = BEFORE.replace("    return", "    uint32_t spare = 0;\n    return");
    let after = before.replace("count]", "count - 1]");
    let mut folder = code_case("a.c", &format!("#include \"config.h\"\n{TYPES}"), &before, &after);
    let answer = fenced("c", &after.replace("    return", "    const uint32_t other = spare;\n    return"));
    assert_eq!(compiles(&mut folder, "a", &[answer]), [true]);
}

#[test]
fn mined_code_behind_a_feature_or_a_recorded_flag_is_compiled() {
    let mut folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    repo.write("one/list.h", "#error the wrong one\n")
        .write("other/list.h", format!("/* A comment. */\n#ifdef REAL\n{TYPES}#endif\n"));
    repo.write("src/a.c", format!("#include <stdio.h>\n#include <list.h>\n#ifdef FEATURE\n{BEFORE}\n#endif\n"))
        .commit("Start");
    repo.edit("src/a.c", "count]", "count - 1]").commit("Fix a read out of bounds");
    let command = json!([{ "directory": repo.root, "file": "src/a.c", "command": "cc -I other -DREAL -c src/a.c" }]);
    repo.write("build/compile_commands.json", command.to_string());
    let drafts = folder.json("mine project");
    let id = column(&drafts, "id")[0];
    assert_eq!(folder.snapshot("snippets").len(), 2);
    assert!(!folder.read(&format!("snippets/{id}/other/list.h")).contains("comment"));
    assert_eq!(
        compiles(&mut folder, id, &["list->count += 0;", "list->unheard_of = 1;"].map(starting_with)),
        [true, false]
    );
}

#[test]
fn code_that_is_left_out_here_goes_to_the_parser_and_says_so() {
    let folder = code_case("a.c", "", BEFORE, &fixed());
    folder.write("snippets/a/a.c", format!("{TYPES}#ifdef __NO_SUCH_SYSTEM__\n{BEFORE}\n#endif\n"));
    let rows = folder.grade("a", &["", "if (list {"].map(starting_with));
    assert_eq!([&rows[0]["compiles"], &rows[1]["compiles"]], [true, false]);
    folder.ok("show given a").prints("not compiled here");
}

#[test]
fn an_answer_cannot_make_the_compiler_read_a_private_file() {
    let mut folder = code_case("a.c", TYPES, BEFORE, &fixed());
    folder.write("private.h", "#error the private text\n");
    let path = folder.path("private.h").display().to_string();
    let directives = [
        format!("#include \"{path}\""),
        format!("#include <../../../../../../..{path}>"),
        format!("#define FILE_NAME \"{path}\"\n#include FILE_NAME"),
        format!("#inc\\\nlude \"{path}\""),
        format!("%:/**/include \"{path}\""),
    ];
    let answers = directives.map(|directive| starting_with(&format!("\n{directive}")));
    assert_eq!(compiles(&mut folder, "a", &answers), [false; 5]);
    folder.ok("show given a").never_says("the private text");
}

#[test]
fn an_answer_cannot_make_the_compiler_run_for_ever_or_fill_memory() {
    let macros: String = (1..40).map(|level| format!("#define M{level} M{0} M{0} M{0}\n", level - 1)).collect();
    let answer = starting_with(&format!("\n#define M0 list->count++;\n{macros}M39"));
    let row = &code_case("a.c", TYPES, BEFORE, &fixed()).grade("a", &[answer])[0];
    assert!(row["outcome"] == "fail" && row["compiles"] == false, "{row}");
}
