//! Proposes commands that run a project's tests, narrowed to those of one fix.
//!
//! A [`TestCommand`] is a template with the placeholders `{tests}` and `{selection}`, so that one command can be stored
//! in the settings and serve every fix. A [`Runner`] pairs it with the values for one fix. [`Survey::runners`] chooses
//! the test runners by the case's language, and falls back on the build system.

use std::collections::BTreeSet;

use crate::history::Snapshot;
use crate::sandbox::Dependencies;
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::stays_inside;
use crate::syntax::Language;
use crate::syntax::languages::TestRunner;

/// The test files that the fix touched.
const TESTS: &str = "{tests}";
/// The runner's own arguments for those tests, such as cargo's targets or Maven's classes.
const SELECTION: &str = "{selection}";

#[derive(Clone, Debug, PartialEq)]
pub struct TestCommand {
    pub command: String,
    pub junit: Option<String>,
}

impl TestCommand {
    pub fn new(command: &str, junit: Option<&str>) -> Self {
        Self { command: command.to_owned(), junit: junit.map(str::to_owned).or_else(|| report_named_in(command)) }
    }
}

pub fn report_named_in(command: &str) -> Option<String> {
    let words = command
        .split([' ', '=', '"', '\'', '>', ';', '\n'])
        .filter(|word| word.ends_with(".xml") && !word.ends_with("pom.xml"));
    let path = words.map(|word| word.trim_start_matches("$PWD/")).find(|path| stays_inside(path))?;
    Some(path.to_owned())
}

pub struct Runner {
    /// By which a command that the user has edited is known to take the same selection.
    program: &'static str,
    pub recipe: TestCommand,
    selection: Vec<String>,
}

impl Runner {
    pub fn new(program: &'static str, command: &str, selection: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            program,
            recipe: TestCommand::new(command, None),
            selection: selection.into_iter().map(Into::into).collect(),
        }
    }

    pub fn reporting_to(mut self, junit: String) -> Self {
        self.recipe.junit = Some(junit);
        self
    }

    pub fn without_selection(recipe: &TestCommand) -> Self {
        Self { program: "", recipe: recipe.clone(), selection: Vec::new() }
    }

    /// None if it needs the selection of a runner that this tree does not have.
    pub fn of_recipe(recipe: &TestCommand, detected: &[Self]) -> Option<Self> {
        if !recipe.command.contains(SELECTION) {
            return Some(Self::without_selection(recipe));
        }
        let same = detected.iter().find(|runner| recipe.command.contains(runner.program))?;
        Some(Self { selection: same.selection.clone(), ..Self::without_selection(recipe) })
    }

    pub fn is_detected(&self) -> bool {
        !self.program.is_empty()
    }

    pub fn command(&self, tests: &[String]) -> String {
        // In one pass, so that a file's name is never taken for a placeholder.
        let with_tests = |part: &str| part.replace(TESTS, &quoted(tests));
        self.recipe.command.split(SELECTION).map(with_tests).collect::<Vec<_>>().join(&quoted(&self.selection))
    }
}

/// As words of a shell command.
pub fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// `cd FOLDER && `, or nothing for the top.
pub fn entering(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("cd {} && ", quoted([folder.trim_end_matches('/')])) }
}

/// With its slash, unless it is the top.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}

/// A file's name up to its first dot.
pub fn stem_of(path: &str) -> &str {
    path[folder_of(path).len()..].split('.').next().unwrap_or_default()
}

/// What there is to go by.
pub struct Survey<'a> {
    pub case: &'a Case,
    pub tree: &'a Snapshot,
    /// The files of tests that the fix touched, which may be only data or helpers.
    pub tests: &'a [String],
    pub dependencies: &'a Dependencies,
}

impl Survey<'_> {
    /// The likeliest and narrowest first.
    pub fn runners(&self) -> Vec<Runner> {
        let of_language = |language: Language| match language.tests.runner {
            Some(TestRunner::Pytest) => self.pytest(),
            Some(TestRunner::Cargo) => self.cargo(),
            Some(TestRunner::Go) => self.go(),
            Some(TestRunner::Maven) => self.maven(),
            Some(TestRunner::Node) => self.node(),
            None => Vec::new(),
        };
        let own = of_language(self.case.language());
        if !own.is_empty() {
            return own;
        }
        // The tests of a C program may be in Python, but the build comes first.
        let of_tests = self.tests.iter().map(|test| of_language(Language::from_path(test))).find(|all| !all.is_empty());
        [self.cmake(), self.meson(), self.make(), of_tests.unwrap_or_default()].into_iter().flatten().collect()
    }

    pub fn code_paths(&self) -> impl Iterator<Item = &str> {
        self.case.code.iter().map(|code| code.path.as_str())
    }

    pub fn tests_where(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<&str> {
        self.tests.iter().map(String::as_str).filter(|path| is_wanted(path)).collect()
    }
}
