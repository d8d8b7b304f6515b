//! A case as its file states it.

use std::fmt;
use std::path::{Component, Path};

use serde::Deserialize;

use super::lenient;
use super::term::Term;
use crate::syntax::Language;

pub const PLACEHOLDER: &str = "{{MODEL_FIX}}";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(expecting = "a case, with `id` and `question`")]
pub struct Spec {
    #[serde(default, rename = "format")]
    pub _format: Option<u32>,
    #[serde(deserialize_with = "lenient::id")]
    pub id: String,
    pub question: String,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub instructions: Option<String>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub must_mention: Vec<Term>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub must_not_say: Vec<Term>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub advisory: Vec<Check>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub tags: Vec<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub files: Option<String>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub cflags: Vec<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub reference: Option<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub snippet: Option<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub snippet_file: Option<String>,
    #[serde(default, deserialize_with = "lenient::unless_blank")]
    pub language: Option<String>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub code: Vec<Code>,
    #[serde(default, deserialize_with = "lenient::list")]
    pub context: Vec<Context>,
    pub source: Option<Source>,
}

/// A function, or a window of lines, that the fix touched.
#[derive(Clone, Debug, Deserialize)]
pub struct Code {
    #[serde(deserialize_with = "lenient::path")]
    pub path: String,
    pub line: Option<usize>,
    pub symbol: Option<String>,
    #[serde(deserialize_with = "lenient::code")]
    pub before: String,
    #[serde(deserialize_with = "lenient::code")]
    pub after: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Context {
    #[serde(deserialize_with = "lenient::path")]
    pub path: String,
    #[serde(deserialize_with = "lenient::code")]
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Source {
    pub commit: Option<String>,
    #[serde(default, deserialize_with = "lenient::date")]
    pub date: Option<String>,
    pub message: Option<String>,
    /// The model that drafted the question and the concepts.
    pub assisted_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Concepts,
    Claims,
    Compiles,
    Fix,
}

impl Check {
    pub const ALL: [Self; 4] = [Self::Concepts, Self::Claims, Self::Compiles, Self::Fix];
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Concepts => "concepts",
            Self::Claims => "claims",
            Self::Compiles => "compiles",
            Self::Fix => "fix",
        })
    }
}

pub(super) fn known_fields(table: &str) -> &'static [&'static str] {
    match table {
        "code" => &["path", "line", "symbol", "before", "after"],
        "context" => &["path", "text"],
        "source" => &["commit", "date", "message", "assisted_by"],
        _ => &[
            "format",
            "id",
            "question",
            "instructions",
            "must_mention",
            "must_not_say",
            "advisory",
            "tags",
            "files",
            "cflags",
            "reference",
            "snippet",
            "snippet_file",
            "language",
            "code",
            "context",
            "source",
        ],
    }
}

/// What is wrong with a case: the field, and the cause with the next step.
pub(super) type Flaw = (&'static str, String);

impl Spec {
    pub fn commit(&self) -> Option<&str> {
        self.source.as_ref()?.commit.as_deref()
    }

    /// The files of which the prompt shows a part.
    pub fn shown_paths(&self) -> impl Iterator<Item = &str> {
        let paths = self.code.iter().map(|code| &code.path).chain(self.context.iter().map(|context| &context.path));
        paths.map(String::as_str).collect::<std::collections::BTreeSet<_>>().into_iter()
    }

    pub fn date(&self) -> Option<&str> {
        self.source.as_ref()?.date.as_deref()
    }

    pub fn has(&self, check: Check) -> bool {
        match check {
            Check::Concepts => !self.must_mention.is_empty(),
            Check::Claims => !self.must_not_say.is_empty(),
            Check::Compiles => self.snippet.is_some() || self.snippet_file.is_some() || !self.code.is_empty(),
            Check::Fix => !self.code.is_empty(),
        }
    }

    /// Whether a pass needs this check.
    pub fn needs(&self, check: Check) -> bool {
        self.has(check) && !self.advisory.contains(&check)
    }

    /// The language of the snippet, or of the case as a whole.
    pub fn language(&self) -> Language {
        let mut paths = (self.snippet_file.iter())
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

    pub(super) fn flaw(&self) -> Option<Flaw> {
        let id = &self.id;
        if id.trim().is_empty() {
            return Some(("id", "the id is empty. Give the case a name.".into()));
        }
        if id == "." || id == ".." || id.contains(['/', '\\']) || id.contains(char::is_control) {
            let cause = "an id names a file, so it cannot be `.` or `..`, or hold a slash or a control character";
            return Some(("id", format!("the id {id:?} could leave its folder: {cause}. Rename the case.")));
        }
        if self.question.trim().is_empty() {
            return Some(("question", format!("the question of `{id}` is empty. Say what goes wrong.")));
        }
        if !Check::ALL.iter().any(|check| self.has(*check)) {
            let next = "Add `must_mention`, `must_not_say`, a snippet or `[[code]]`.";
            return Some(("id", format!("`{id}` has no check, so no answer could fail it. {next}")));
        }
        if !Check::ALL.iter().any(|check| self.needs(*check)) {
            return Some(("advisory", format!("every check of `{id}` is advisory. Leave at least one to decide.")));
        }
        if self.snippet.is_some() && self.snippet_file.is_some() {
            return Some(("snippet_file", "`snippet` and `snippet_file` are both set. Keep one.".into()));
        }
        if self.snippet.as_ref().is_some_and(|snippet| !snippet.contains(PLACEHOLDER)) {
            return Some(("snippet", format!("the snippet lacks {PLACEHOLDER}. Put it where the answer's code goes.")));
        }
        if let Some(name) = self.language.as_ref().filter(|name| Language::from_name(name).is_none()) {
            let known = Language::ALL.map(Language::name).join(", ");
            return Some(("language", format!("unknown language `{name}`. Use one of {known}.")));
        }
        if let Some(flag) = self.cflags.iter().find(|flag| !is_allowed_flag(flag)) {
            let allowed = "-IFOLDER (inside the case's files), -DNAME, -UNAME and -std=…, each as one string";
            return Some(("cflags", format!("the flag `{flag}` is not allowed. Use only {allowed}.")));
        }
        let paths = [("files", &self.files), ("snippet_file", &self.snippet_file)];
        (paths.into_iter().filter_map(|(field, path)| Some((field, path.as_ref()?))))
            .chain(self.code.iter().map(|code| ("path", &code.path)))
            .find(|(_, path)| !stays_inside(path))
            .map(|(field, path)| (field, format!("`{path}` leaves the suite. Use a relative path without `..`.")))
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
