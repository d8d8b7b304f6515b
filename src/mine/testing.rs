//! Gives a draft a test: the one that came with its fix, or one that a model wrote.

use std::time::Duration;

use crate::grade::reading::blocks;
use crate::grade::{Tools, with_judge};
use crate::history::{Commit, History, Id};
use crate::suite::case::{Case, TestFile, TestFiles};
use crate::suite::decode;
use crate::suite::prompt::fenced;
use crate::suite::spec::{Test, stays_inside};
use crate::syntax::lexer::{self, Kind};
use crate::syntax::outline;
use crate::syntax::roles::{Role, role_of};

/// In the command, it stands for the test files that the fix touched.
const TESTS: &str = "{tests}";
const WRITTEN_TEST_TIMEOUT: Duration = Duration::from_secs(60);
const FILES_NAMED: usize = 60;
const TASK: &str = "Below is a bug fix. Write a test that fails before the fix and passes after it.

The test must build or load the project's code and call it; one that reads the source as text is thrown away. It must pass with any right fix, so use no name or message that only this fix has. It runs at the top of the repository, without a network.

Reply with the path of one new file on a line of its own and that file in a code block, then a code block marked `sh` with the command that builds and runs it. Print TAP (`ok 1 - name`), and exit with a status other than 0 on failure.";

/// How the project's tests are run.
#[derive(Clone)]
pub struct Recipe {
    pub command: String,
    pub junit: Option<String>,
    pub timeout: Duration,
}

/// The case with the tests that its fix added or changed. None if it came without, and an error if they are no use.
pub fn with_own_tests(
    case: &Case,
    commit: &Commit,
    history: &History,
    recipe: &Recipe,
    tools: &Tools,
) -> Option<Result<Case, String>> {
    let mut changes = history.changes(commit).ok()?;
    let count = |id: Option<Id>| Some(decode(&history.contents(id?).ok()?).matches("#[test]").count());
    let has_inline_test =
        changes.iter().any(|change| change.path.ends_with(".rs") && count(change.new) > count(change.old));
    changes.retain(|change| change.new.is_some() && !case.code.iter().any(|code| code.path == change.path));
    let tests: Vec<&str> =
        changes.iter().map(|change| change.path.as_str()).filter(|path| role_of(path) == Role::Test).collect();
    if tests.is_empty() {
        return has_inline_test
            .then(|| Err("It stands in the file that the answer edits, so it cannot be hidden".into()));
    }
    let (mut files, mut added) = (TestFiles::new(), String::new());
    // A new test often needs a line in the build.
    for change in changes.iter().filter(|change| matches!(role_of(&change.path), Role::Test | Role::Build)) {
        let bytes = history.contents(change.new?).ok()?;
        let old = decode(&change.old.and_then(|id| history.contents(id).ok()).unwrap_or_default());
        added.extend(decode(&bytes).split_inclusive('\n').filter(|line| !old.contains(line)));
        files.insert(change.path.clone(), TestFile { is_executable: bytes.starts_with(b"#!"), bytes });
    }
    let paths = shlex::try_join(tests).ok()?;
    let command = recipe.command.replace(TESTS, &paths);
    let junit = recipe.junit.clone().or_else(|| report_named_in(&recipe.command));
    let test = Test { command, junit, timeout: Some(recipe.timeout.as_secs_f64()), ..Test::default() };
    Some(tried(case, test, files, &added, tools))
}

fn report_named_in(command: &str) -> Option<String> {
    let words = command
        .split([' ', '=', '"', '\'', '>', ';'])
        .filter(|word| word.ends_with(".xml") && !word.ends_with("pom.xml"));
    let path = words.map(|word| word.trim_start_matches("$PWD/")).find(|path| stays_inside(path))?;
    Some(path.to_owned())
}

pub fn prompt(case: &Case, history: &History, recipe: Option<&Recipe>) -> String {
    let all =
        case.commit().and_then(|commit| history.files(history.parent_of(commit)?, |_| true).ok()).unwrap_or_default();
    let mut paths: Vec<&str> = all
        .iter()
        .map(|(path, _)| path.as_str())
        .filter(|path| matches!(role_of(path), Role::Source | Role::Build))
        .collect();
    paths.sort_by_key(|path| (!case.tree.contains_key(*path), path.matches('/').count()));
    paths.truncate(FILES_NAMED);
    let build = recipe.map(|recipe| format!("The project's own tests run with:\n{}", fenced("sh", &recipe.command)));
    let context = case.context.iter().map(|context| format!("{}\n{}", context.path, fenced("", &context.text)));
    let parts = [TASK.to_owned(), format!("Some of the project's files: {}", paths.join(", "))];
    parts.into_iter().chain(build).chain(context).chain([super::assist::the_fix(case)]).collect::<Vec<_>>().join("\n\n")
}

/// The case with the test in a model's reply, or why that was dropped.
pub fn with_written_test(case: &Case, reply: &str, model: &str, tools: &Tools) -> Result<Case, String> {
    let mut blocks = blocks::fenced(reply);
    let is_shell = |block: &blocks::Block| ["sh", "bash", "shell"].contains(&block.tag.as_str());
    let command = blocks.iter().rposition(is_shell).map(|at| blocks.remove(at).text).ok_or("It has no command")?;
    let mut files = TestFiles::new();
    for block in blocks {
        let words = block.lead.split([' ', '`', '*', '"', ':']).map(|word| word.trim_end_matches('.'));
        let path = words
            .into_iter()
            .rfind(|word| word.contains('.') && stays_inside(word))
            .ok_or("A file of it has no path")?;
        if case.tree.contains_key(path.trim_start_matches("./")) {
            return Err("It replaces the code that it should test".into());
        }
        files.insert(
            path.trim_start_matches("./").to_owned(),
            TestFile { bytes: format!("{}\n", block.text).into(), is_executable: true },
        );
    }
    let text: String = files.values().map(|file| decode(&file.bytes)).collect();
    let timeout = Some(WRITTEN_TEST_TIMEOUT.as_secs_f64());
    tried(case, Test { command, timeout, written_by: Some(model.to_owned()), ..Test::default() }, files, &text, tools)
}

fn tried(case: &Case, mut test: Test, files: TestFiles, new_text: &str, tools: &Tools) -> Result<Case, String> {
    if let Some(secret) = known_only_to_the_fix(case, new_text) {
        return Err(format!("It expects {secret}, which only the real fix has"));
    }
    (test.tree, test.files) =
        (true, Vec::from_iter((!files.is_empty()).then(|| format!("snippets/{}.tests", case.id))));
    let with = |test: &Test| case.with_test(test.clone(), files.clone()).map_err(|fault| fault.to_string());
    let timeout = with_judge(&with(&test)?, tools, |judge| {
        let check = judge.test_check.as_ref().ok_or("It has no test")?;
        let timeout = check.trial()?;
        test.written_by.iter().try_for_each(|_| check.runs_the_code()).map(|()| timeout)
    })?;
    test.timeout = Some(timeout);
    with(&test)
}

/// A name or a message that the fix brought in and the test relies on. No other right answer could guess it.
fn known_only_to_the_fix(case: &Case, test: &str) -> Option<String> {
    let is_old = |text: &str| case.question.contains(text) || case.tree.values().any(|file| file.contains(text));
    case.code.iter().find_map(|code| {
        let language = case.language_of(&code.path);
        let defined = outline::of_file(language, &code.after).into_iter().filter(|item| !item.in_function);
        let mut names = defined.filter(|item| item.kind == outline::ItemKind::Function).flat_map(|item| item.names);
        let name = names.find(|name| !is_old(name) && lexer::words(language, test).any(|word| word == name));
        let texts = lexer::tokens(language, &code.after).filter(|token| token.kind == Kind::Quoted);
        let mut messages = texts
            .map(|token| token.text.trim_matches(['"', '\'', '`']))
            .filter(|text| text.split_whitespace().count() > 2);
        let message = messages.find(|text| !is_old(text) && test.contains(text));
        name.map(|name| format!("the name `{name}`")).or(message.map(|text| format!("the words \"{text}\"")))
    })
}
