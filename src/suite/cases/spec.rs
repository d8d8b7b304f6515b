//! A case as its file states it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::{Component, Path};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::term::Term;
use crate::suite::lenient;
use crate::syntax::{Language, lexer};

pub const PLACEHOLDER: &str = "{{MODEL_FIX}}";

/// The names of a case's tests in its file, in the order of [`Spec::tests`].
pub const TEST_TABLES: [&str; 2] = ["test", "joined_test"];
pub const RECALL_TAG: &str = "recall";
pub const MOST_RECALLED_LINES: usize = 1000;
const DEFAULT_TEST_TIMEOUT_S: f64 = 60.0;

/// A text with an answer's code in place of the placeholder.
pub fn filled(template: &str, code: &str) -> String {
    // On lines of its own, a directive or a `//` comment in the code works wherever the placeholder stands.
    let is_on_lines = code.contains(['\n', '#']) || code.contains("//");
    let on_lines =
        |text: &str| text.replace(PLACEHOLDER, &if is_on_lines { format!("\n{code}\n") } else { code.to_owned() });
    template.strip_prefix(PLACEHOLDER).map_or_else(|| on_lines(template), |rest| format!("{code}\n{}", on_lines(rest)))
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(expecting = "a case, with `id` and `question`")]
pub struct Spec {
    #[serde(default, rename = "format")]
    pub _format: Option<u32>,
    /// Unique in the suite, and without a slash.
    #[serde(deserialize_with = "lenient::id")]
    #[schemars(extend("type" = ["string", "number"]))]
    pub id: String,
    /// What goes wrong.
    pub question: String,
    /// The form of the reply.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub instructions: Option<String>,
    /// Terms that a right answer has.
    #[serde(default, deserialize_with = "lenient::list")]
    pub must_mention: Vec<Term>,
    /// Terms that a right answer does not assert.
    #[serde(default, deserialize_with = "lenient::list")]
    pub must_not_say: Vec<Term>,
    /// Checks that are reported, but not needed for a pass.
    #[serde(default, deserialize_with = "lenient::list")]
    pub advisory: Vec<Check>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub tags: Vec<String>,
    /// A folder with the touched files and their headers, as before the fix.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub files: Option<String>,
    /// Only -I, -D, -U and -std=.
    #[serde(default, deserialize_with = "lenient::list")]
    pub cflags: Vec<String>,
    /// A whole right reply, with its code fenced.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub reference: Option<String>,
    /// Source with {{MODEL_FIX}} where the answer's code goes.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub snippet: Option<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub snippet_file: Option<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub language: Option<String>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub code: Vec<Code>,
    /// What else the real fix changed in `files`, such as imports and new helpers. Never sent.
    #[serde(default, deserialize_with = "lenient::list")]
    pub other_change: Vec<OtherChange>,
    /// Shown, and not to be edited.
    #[serde(default, deserialize_with = "lenient::list")]
    pub context: Vec<Context>,
    /// Globs of files that an agent must leave alone.
    #[serde(default, deserialize_with = "lenient::list")]
    pub keep: Vec<String>,
    pub test: Option<Test>,
    /// A second test, written to guard what `test` does not. An answer must pass both.
    pub joined_test: Option<Test>,
    pub recall: Option<Recall>,
    /// Where the case comes from. Never sent.
    pub source: Option<Source>,
}

/// Lines of a file that the model is shown whole, and must give back.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Recall {
    pub file: String,
    pub symbol: String,
    /// Of the signature, counted from 1.
    pub line: usize,
    /// How many, not counting blank ones.
    pub lines: usize,
}

impl Recall {
    /// The lines of the file from the signature on, without the blank ones.
    pub fn onward<'a>(&self, file: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        file.lines().skip(self.line - 1).filter(|line| !line.trim().is_empty())
    }
}

/// Tests that the model never sees.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Test {
    /// Run by `sh`.
    pub command: String,
    /// Folders that are laid over the case's files, the last on top.
    #[serde(default, deserialize_with = "lenient::list")]
    pub files: Vec<String>,
    /// In seconds.
    pub timeout: Option<f64>,
    /// A JUnit report that the command writes, or a folder of them.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub junit: Option<String>,
    /// Start from the repository's tree before the fix.
    #[serde(default)]
    pub tree: bool,
    /// The model that wrote the test, if one did.
    pub written_by: Option<String>,
    /// Rust files whose test module is replaced by the file of the same path in `files`.
    #[serde(default, deserialize_with = "lenient::list")]
    pub inline: Vec<String>,
    /// Build C and C++ with AddressSanitizer.
    #[serde(default)]
    pub sanitize: bool,
    /// How many named tests the real fix passed when the test was proved.
    pub checks: Option<usize>,
    /// Names of tests that do not count.
    #[serde(default, deserialize_with = "lenient::list")]
    pub ignored: Vec<String>,
    /// The mutants of the real fix that the case's tests catch, of those that build, as "9/11".
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub strength: Option<String>,
    /// The mutants that they do not catch.
    #[serde(default, deserialize_with = "lenient::list")]
    pub survivors: Vec<String>,
    /// The lines that they are known to guard, as "PATH:FIRST-LAST" before the fix.
    #[serde(default, deserialize_with = "lenient::list")]
    pub guarded: Vec<String>,
}

impl Test {
    /// The mutants caught, and those that build.
    pub fn caught(&self) -> Option<(usize, usize)> {
        crate::suite::results::fraction(self.strength.as_ref()?)
    }

    /// Each entry of `guarded` as a path and lines counted from 0, or None if it is not of that form.
    pub fn guarded_lines(&self) -> impl Iterator<Item = Option<(&str, Range<usize>)>> {
        self.guarded.iter().map(|entry| {
            let (path, lines) = entry.rsplit_once(':')?;
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            Some((path, first.trim().parse::<usize>().ok()?.checked_sub(1)?..last.trim().parse().ok()?))
        })
    }

    pub fn timeout(&self) -> f64 {
        self.timeout.unwrap_or(DEFAULT_TEST_TIMEOUT_S)
    }
}

/// A function, or a window of lines, that the fix touched.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Code {
    #[serde(deserialize_with = "lenient::path")]
    pub path: String,
    pub line: Option<usize>,
    pub symbol: Option<String>,
    #[serde(deserialize_with = "lenient::code")]
    pub before: String,
    /// Never sent.
    #[serde(deserialize_with = "lenient::code")]
    pub after: String,
}

/// Whole lines, each with its line break, so that empty ones count too.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct OtherChange {
    #[serde(deserialize_with = "lenient::path")]
    pub path: String,
    /// Before the fix, counted from 1. New lines go above this one.
    pub line: usize,
    #[serde(default)]
    pub before: String,
    #[serde(default)]
    pub after: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Context {
    #[serde(deserialize_with = "lenient::path")]
    pub path: String,
    #[serde(deserialize_with = "lenient::code")]
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Source {
    /// The name of a `[repos.NAME]` in the settings.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub repo: Option<String>,
    pub commit: Option<String>,
    /// The commit that has the bug, for a fix that was not committed yet.
    pub parent: Option<String>,
    #[serde(default, deserialize_with = "lenient::date")]
    pub date: Option<String>,
    pub message: Option<String>,
    /// The model that drafted the question and the concepts.
    pub assisted_by: Option<String>,
    /// Why that model takes the commit for no bug fix.
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub no_bug: Option<String>,
    /// Of the question as it was drafted, so that `reword` can tell whether you have edited it.
    pub question_hash: Option<String>,
    /// The same for the concepts.
    pub concepts_hash: Option<String>,
    /// The case's fix is meant to differ from the commit's, so `check` does not compare them.
    #[serde(default)]
    pub edited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Concepts,
    Claims,
    Keep,
    Compiles,
    Fix,
    Tests,
    Recall,
}

impl Check {
    pub const ALL: [Self; 7] =
        [Self::Concepts, Self::Claims, Self::Keep, Self::Compiles, Self::Fix, Self::Tests, Self::Recall];
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Spec {
    pub fn commit(&self) -> Option<&str> {
        self.source.as_ref()?.commit.as_deref()
    }

    /// What names the repository's tree before the fix, if the case comes from one.
    pub fn origin(&self) -> Option<&str> {
        self.commit().or(self.source.as_ref()?.parent.as_deref())
    }

    pub fn repo(&self) -> Option<&str> {
        self.source.as_ref()?.repo.as_deref()
    }

    /// The language whose compiler or interpreter its verdicts depend on, if they do.
    pub fn toolchain_language(&self) -> Option<Language> {
        Some(self.language()).filter(|it| self.test.is_some() || it.is_c_family() && self.has(Check::Compiles))
    }

    pub fn no_bug(&self) -> Option<&str> {
        self.source.as_ref()?.no_bug.as_deref()
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.test.iter().chain(&self.joined_test)
    }

    /// What the real fix writes, each text with its path.
    pub fn fixed_texts(&self) -> impl Iterator<Item = (&String, &String)> {
        let others = self.other_change.iter().map(|change| (&change.path, &change.after));
        self.code.iter().map(|code| (&code.path, &code.after)).chain(others)
    }

    /// The files of which the prompt shows a part.
    pub fn shown_paths(&self) -> impl Iterator<Item = &str> {
        let paths = self.code.iter().map(|code| &code.path).chain(self.context.iter().map(|context| &context.path));
        let paths = paths.chain(self.recall.iter().map(|recall| &recall.file));
        paths.map(String::as_str).collect::<BTreeSet<_>>().into_iter()
    }

    /// With those of the real fix, which a model that writes a test or a question is sent.
    pub fn paths_for_a_writer(&self) -> impl Iterator<Item = &str> {
        let fixed = self.fixed_texts().map(|(path, _)| path.as_str());
        self.shown_paths().chain(fixed).collect::<BTreeSet<_>>().into_iter()
    }

    /// As `new` writes it, with only comments where the code goes.
    pub fn is_blank(&self) -> bool {
        let is_blank = |code: &Code| {
            [&code.before, &code.after].iter().all(|text| lexer::tokens(Language::C, text).next().is_none())
        };
        !self.code.is_empty() && self.code.iter().all(is_blank)
    }

    /// As in a `.gitignore`: a folder stands for all that is in it, and a bare name holds at any depth.
    pub fn kept_files(&self) -> Result<Gitignore, ignore::Error> {
        let mut globs = GitignoreBuilder::new("");
        self.keep.iter().try_for_each(|glob| {
            globs.add_line(None, &glob.strip_prefix("./").map_or(glob.clone(), |it| format!("/{it}"))).map(drop)
        })?;
        globs.build()
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag) || self.repo() == Some(tag) || tag == RECALL_TAG && self.recall.is_some()
    }

    pub fn date(&self) -> Option<&str> {
        self.source.as_ref()?.date.as_deref()
    }

    pub fn has(&self, check: Check) -> bool {
        match check {
            Check::Concepts => !self.must_mention.is_empty(),
            Check::Claims => !self.must_not_say.is_empty(),
            Check::Compiles => self.snippet.is_some() || self.snippet_file.is_some() || !self.code.is_empty(),
            Check::Keep => !self.keep.is_empty(),
            Check::Fix => !self.code.is_empty(),
            Check::Tests => self.test.is_some(),
            Check::Recall => self.recall.is_some(),
        }
    }

    /// Whether a pass needs this check.
    pub fn needs(&self, check: Check) -> bool {
        self.has(check) && !self.advisory.contains(&check)
    }

    /// The language of the snippet, or of the case as a whole.
    pub fn language(&self) -> Language {
        let mut paths = (self.snippet_file.iter().chain(self.recall.iter().map(|recall| &recall.file)))
            .chain(self.code.iter().map(|code| &code.path))
            .chain(self.context.iter().map(|context| &context.path));
        (self.language.as_deref().and_then(Language::from_name))
            .or_else(|| paths.next().map(|path| Language::from_path(path)))
            .unwrap_or(Language::C)
    }

    /// The language of one of the case's files. A `.h` file is C++ in a C++ case.
    pub fn language_of(&self, path: &str) -> Language {
        match Language::from_path(path) {
            Language::C if self.language() == Language::Cpp => Language::Cpp,
            Language::Text if self.language.is_some() && Path::new(path).extension().is_none() => self.language(),
            language => language,
        }
    }
}

pub fn is_allowed_flag(flag: &str) -> bool {
    match flag.strip_prefix("-I") {
        // To a compiler, a leading `=` or `$` stands for its system root and `@` for a file of options.
        Some(folder) => stays_inside(folder) && !folder.starts_with(['=', '$', '-', '@']),
        None => {
            let value = ["-D", "-U", "-std="].iter().find_map(|prefix| flag.strip_prefix(prefix));
            value.is_some_and(|value| value.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'))
                && !flag.contains(char::is_control)
        }
    }
}

pub fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
