//! What an agent did in its folder, as the answers file keeps it.

use serde::{Deserialize, Serialize};

const HEADER: &str = "diff --git ";
const NO_FILE: &str = "/dev/null";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// A unified diff of the text files.
    pub diff: String,
    #[serde(flatten)]
    pub activity: AgentActivity,
    /// The end of what it printed, and its last conversation with the model.
    #[serde(default)]
    pub transcript: String,
}

/// A count is null where it cannot be known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentActivity {
    /// With those that the diff leaves out, such as binary ones.
    pub files_changed: Vec<String>,
    pub requests: Option<usize>,
    pub tool_calls: Option<usize>,
    pub permission_requests: Option<usize>,
    /// Null if it was stopped.
    pub exit_status: Option<i32>,
    /// `timeout`, or the name of another of the sandbox's limits.
    pub stopped_by: Option<String>,
}

/// What is graded: a model's reply, or an agent's final message and its work.
#[derive(Clone, Copy, PartialEq)]
pub struct Answer<'a> {
    pub text: &'a str,
    pub work: Option<&'a Work>,
}

impl<'a> From<&'a str> for Answer<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, work: None }
    }
}

impl Answer<'_> {
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.work.is_none_or(|work| work.diff.is_empty())
    }

    pub fn hash(&self) -> String {
        crate::suite::stable_hash([self.text].into_iter().chain(self.work.map(|work| work.diff.as_str())))
    }
}

/// One file's part of a diff.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePatch {
    pub path: String,
    pub is_new: bool,
    pub is_deleted: bool,
    hunks: String,
}

impl FilePatch {
    /// None stands for no file.
    pub fn between(path: &str, old: Option<&str>, new: Option<&str>) -> Self {
        let patch = diffy::DiffOptions::new().create_patch(old.unwrap_or_default(), new.unwrap_or_default());
        let text = diffy::PatchFormatter::new().suppress_blank_empty(false).fmt_patch(&patch).to_string();
        let hunks = text.splitn(3, '\n').nth(2).unwrap_or_default().to_owned();
        Self { path: path.to_owned(), is_new: old.is_none(), is_deleted: new.is_none(), hunks }
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.hunks.contains(text)
    }

    /// None if it does not fit this text.
    pub fn apply(&self, old: &str) -> Option<String> {
        diffy::apply(old, &diffy::Patch::from_str(&self.hunks).ok()?).ok()
    }
}

impl std::fmt::Display for FilePatch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { path, hunks, .. } = self;
        let side = |is_absent, letter| if is_absent { NO_FILE.to_owned() } else { format!("{letter}/{path}") };
        write!(
            out,
            "{HEADER}a/{path} b/{path}\n--- {}\n+++ {}\n{hunks}",
            side(self.is_new, 'a'),
            side(self.is_deleted, 'b')
        )
    }
}

impl Work {
    pub fn patches(&self) -> Vec<FilePatch> {
        let patch = |part: &str| {
            let mut lines = part.splitn(4, '\n').skip(1);
            let (old, new) = (lines.next()?.strip_prefix("--- ")?, lines.next()?.strip_prefix("+++ ")?);
            let path = new
                .strip_prefix("b/")
                .or(old.strip_prefix("a/"))
                .filter(|path| crate::suite::cases::spec::stays_inside(path))?;
            let hunks = format!("{}\n", lines.next().unwrap_or_default()).trim_start_matches('\n').to_owned();
            Some(FilePatch { path: path.to_owned(), is_new: old == NO_FILE, is_deleted: new == NO_FILE, hunks })
        };
        // Every line of a hunk starts with a sign, so none can pass for a header.
        self.diff.strip_suffix('\n').unwrap_or(&self.diff).split(&format!("\n{HEADER}")).filter_map(patch).collect()
    }
}
