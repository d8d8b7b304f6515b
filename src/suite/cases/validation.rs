//! What can be wrong with a case whose file has been read.

use super::spec::{Check, MOST_RECALLED_LINES, PLACEHOLDER, Spec, Test, is_allowed_flag, stays_inside};
use crate::syntax::Language;

const LONGEST_TEST_TIMEOUT_S: f64 = 86_400.0;

/// What is wrong with a case: the field, and the cause with the next step.
type FieldError = (&'static str, String);

/// Why a case cannot have this id, if it cannot.
pub fn flaw_of_id(id: &str) -> Option<String> {
    if id.trim().is_empty() {
        return Some("the id is empty. Give the case a name.".into());
    }
    let cause = "an id names a file, so it cannot be `.` or `..`, or hold a slash or a control character";
    (id == "." || id == ".." || id.contains(['/', '\\']) || id.contains(char::is_control))
        .then(|| format!("the id {id:?} could leave its folder: {cause}. Rename the case."))
}

impl Spec {
    pub fn flaw(&self) -> Option<FieldError> {
        let id = &self.id;
        if let Some(cause) = flaw_of_id(id) {
            return Some(("id", cause));
        }
        if self.question.trim().is_empty() {
            return Some(("question", format!("the question of `{id}` is empty. Say what goes wrong.")));
        }
        if !Check::ALL.iter().any(|check| self.has(*check) && *check != Check::Keep) {
            let next = "Add `must_mention`, `must_not_say`, a snippet, `[[code]]` or `[test]`.";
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
        if self.joined_test.is_some() && self.test.is_none() {
            return Some((
                "joined_test",
                "`joined_test` joins a `[test]`, and there is none. Rename it to that.".into(),
            ));
        }
        if let Some(flaw) = self.tests().find_map(|test| self.flaw_of(test)) {
            return Some(flaw);
        }
        if self.recall.as_ref().is_some_and(|it| it.line == 0 || !(1..=MOST_RECALLED_LINES).contains(&it.lines)) {
            return Some((
                "recall",
                format!("`line` counts from 1, and `lines` goes from 1 to {MOST_RECALLED_LINES}. Correct them."),
            ));
        }
        if let Some(Err(fault)) = self.has(Check::Keep).then(|| self.kept_files()) {
            return Some(("keep", format!("{fault}. Correct the glob.")));
        }
        let paths = [("files", &self.files), ("snippet_file", &self.snippet_file)];
        (paths.into_iter().filter_map(|(field, path)| Some((field, path.as_ref()?))))
            .chain(self.fixed_texts().map(|(path, _)| ("path", path)))
            .chain(
                self.tests()
                    .flat_map(|test| test.files.iter().chain(&test.junit).chain(&test.inline))
                    .map(|path| ("test", path)),
            )
            .chain(self.recall.iter().map(|recall| ("file", &recall.file)))
            .find(|(_, path)| !stays_inside(path))
            .map(|(field, path)| (field, format!("`{path}` leaves the suite. Use a relative path without `..`.")))
    }

    fn flaw_of(&self, test: &Test) -> Option<FieldError> {
        let (field, cause) = match () {
            () if test.command.trim().is_empty() => ("command", "the test command is empty. Give a shell command."),
            () if !(0.001..=LONGEST_TEST_TIMEOUT_S).contains(&test.timeout()) => {
                ("timeout", "the timeout is out of range. Give a number of seconds above 0, up to 86400.")
            }
            () if self.reference.is_none() && self.code.is_empty() => {
                ("test", "a test needs a right answer to be compared with. Add `reference` or `[[code]]`.")
            }
            () if test.tree && self.origin().is_none() => {
                ("tree", "`tree` starts from the commit before the fix. Name the fix as `commit` in `[source]`.")
            }
            () if test.strength.is_some() && test.caught().is_none() => {
                ("strength", "a strength is a count such as \"9/11\". Delete it, and `add-tests` measures it again.")
            }
            () if test.guarded_lines().any(|lines| lines.is_none()) => {
                ("guarded", "each entry of `guarded` is a path and lines, such as \"src/a.c:10-25\". Correct it.")
            }
            () => return None,
        };
        Some((field, cause.to_owned()))
    }
}
