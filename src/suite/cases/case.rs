//! A loaded case: its `Spec`, the files that it names, and its prompt.
//!
//! Two hashes tie stored data to a case. Answers are tied to `prompt_hash`, so the model is asked again only if the
//! prompt changes. Verdicts are tied to [`Case::fingerprint`], which also covers the checks, so editing a test leads to
//! grading the stored answers again, at no cost.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::prompt;
use super::spec::{Check, PLACEHOLDER, Spec, Test};
use super::term::Term;
use crate::suite::disk::{LARGEST_FILE, LARGEST_SOURCE, read_up_to};
use crate::suite::{Suite, decode, stable_hash};

/// Texts by their path in the mined project.
pub type Files = BTreeMap<String, String>;

/// A hidden file, byte for byte, since a test may depend on its line ends.
#[derive(Clone, Debug, PartialEq)]
pub struct TestFile {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

pub type TestFiles = BTreeMap<String, TestFile>;

/// A `[test]`, with the files that it names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HiddenTest {
    pub spec: Test,
    pub files: TestFiles,
}

impl HiddenTest {
    pub fn hash_of_files(&self) -> String {
        stable_hash(self.files.iter().flat_map(|(path, file)| [path.as_bytes(), &file.bytes]))
    }
}

impl TestFile {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { is_executable: bytes.starts_with(b"#!"), bytes }
    }

    /// Its text, if the answer's code goes into it.
    pub fn template(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| text.contains(PLACEHOLDER))
    }
}

#[derive(Debug)]
pub struct Case {
    spec: Spec,
    /// The text of `snippet` or `snippet_file`.
    pub template: Option<String>,
    /// The contents of `files`, and a file made of its `before`s for each path that is not there.
    pub tree: Files,
    /// For each `[[code]]`, its lines in the file, counted from 0.
    pub spans: Vec<Range<usize>>,
    /// The same for each `[[other_change]]`.
    pub other_spans: Vec<Range<usize>>,
    /// In the order of [`Spec::tests`].
    pub hidden_tests: Vec<HiddenTest>,
    /// The text of the file of `[recall]`.
    pub recalled: String,
    pub prompt: String,
    pub prompt_hash: String,
    fingerprint: OnceLock<String>,
}

impl Deref for Case {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.spec
    }
}

impl Case {
    pub fn load(suite: &Suite, spec: Spec, case_file: &Path) -> Result<Self> {
        let template = match &spec.snippet_file {
            None => spec.snippet.clone(),
            Some(path) => {
                let file = suite.path(path);
                if !file.is_file() {
                    bail!("`snippet_file` names {path}, which is not in the suite. Restore it or correct the path.");
                }
                let text = decode(&read_up_to(&file, LARGEST_SOURCE)?);
                if !text.contains(PLACEHOLDER) {
                    bail!("{path} lacks {PLACEHOLDER}. Put it where the answer's code goes.");
                }
                Some(text)
            }
        };
        let tree = read_folder(suite, spec.files.iter())?.into_iter().map(|(path, file)| (path, decode(&file.bytes)));
        let with_files =
            |test: &Test| Ok(HiddenTest { spec: test.clone(), files: read_folder(suite, test.files.iter())? });
        let mut hidden_tests = spec.tests().map(with_files).collect::<Result<Vec<_>>>()?;
        undo_autocrlf(&mut hidden_tests, case_file);
        let mut test_files = hidden_tests.iter().flat_map(|test| test.files.values());
        let has_place = template.is_some() || !spec.code.is_empty() || test_files.any(|file| file.template().is_some());
        if spec.test.is_some() && !has_place {
            bail!("the tests would never see an answer. Put {PLACEHOLDER} in one of their `files`, or add `[[code]]`.");
        }
        let tree = tree.collect();
        let mut case = Self { hidden_tests, ..Self::new(spec, template, tree)? };
        case.load_recalled(suite)?;
        Ok(case)
    }

    /// The file comes first, so that a server can reuse its cache from one case to the next.
    fn load_recalled(&mut self, suite: &Suite) -> Result<()> {
        let Some(recall) = &self.spec.recall else { return Ok(()) };
        let text = decode(&read_up_to(&suite.path(&recall.file), LARGEST_SOURCE)?);
        let wanted: Vec<&str> = recall.onward(&text).take(recall.lines).collect();
        if wanted.len() < recall.lines {
            bail!(
                "{} has only {} lines from line {}. Correct `line` or `lines`.",
                recall.file,
                wanted.len(),
                recall.line
            );
        }
        let (tag, name) = (self.language().fence_tag(), recall.file.rsplit('/').next().unwrap_or_default());
        self.spec.reference.get_or_insert(prompt::fenced(tag, &wanted.join("\n")));
        self.prompt = format!("{name}\n{}\n\n{}", prompt::fenced(tag, text.trim_end()), self.prompt);
        (self.prompt_hash, self.recalled) = (stable_hash([&self.prompt]), text);
        Ok(())
    }

    /// With a test, which then decides in place of the comparison with the real fix.
    pub fn with_test(mut self, test: HiddenTest) -> Self {
        self.spec.advisory.extend(self.needs(Check::Fix).then_some(Check::Fix));
        self.spec.test = Some(test.spec.clone());
        Self { hidden_tests: vec![test], fingerprint: OnceLock::new(), ..self }
    }

    pub fn test_file(&self, path: &str) -> Option<&TestFile> {
        self.hidden_tests.iter().find_map(|test| test.files.get(path))
    }

    pub fn new(spec: Spec, template: Option<String>, mut tree: Files) -> Result<Self> {
        let mut made_up = Files::new();
        let mut spans: Vec<Range<usize>> = Vec::new();
        for code in &spec.code {
            let span = match tree.get(&code.path) {
                Some(text) => locate(&code.before, code.line, text).with_context(|| {
                    format!("a `before` is not in {} under `files`. Copy whole lines from that file.", code.path)
                })?,
                None => {
                    let text = made_up.entry(code.path.clone()).or_default();
                    let start = text.lines().count();
                    text.extend(code.before.lines().chain([""]).flat_map(|line| [line, "\n"]));
                    start..start + code.before.lines().count()
                }
            };
            let mut earlier = spec.code.iter().zip(&spans);
            if earlier.any(|(other, taken)| other.path == code.path && taken.start < span.end && span.start < taken.end)
            {
                bail!("two `[[code]]` entries cover the same lines of {}. Join them into one.", code.path);
            }
            spans.push(span);
        }
        tree.append(&mut made_up);
        let mut other_spans = Vec::new();
        for change in &spec.other_change {
            let (path, line) = (&change.path, change.line);
            let is_shown = |span: &Range<usize>| {
                let mut shown = spec.code.iter().zip(&spans);
                shown.any(|(code, taken)| code.path == *path && taken.start < span.end && span.start < taken.end)
            };
            match locate(&change.before, Some(line), tree.get(path).map_or("", String::as_str)) {
                Some(span) if !is_shown(&span) => other_spans.push(span),
                Some(_) => {
                    bail!("the `[[other_change]]` at {path}:{line} is inside a `[[code]]`. Make it in that `after`.")
                }
                None => bail!(
                    "the `before` of the `[[other_change]]` at {path}:{line} is not in that file under `files`. Copy whole lines from it."
                ),
            }
        }
        let prompt = prompt::render(&spec);
        let prompt_hash = stable_hash([&prompt]);
        Ok(Self {
            spec,
            template,
            tree,
            spans,
            other_spans,
            hidden_tests: Vec::new(),
            recalled: String::new(),
            prompt,
            prompt_hash,
            fingerprint: OnceLock::new(),
        })
    }

    /// Changes when the prompt or a check does.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let terms = |terms: &[Term]| terms.iter().map(Term::to_value).collect::<Vec<_>>();
            let needed: Vec<_> = Check::ALL.iter().filter(|check| self.needs(**check)).map(Check::to_string).collect();
            let mut parts = vec![json!([terms(&self.must_mention), terms(&self.must_not_say), needed]).to_string()];
            if self.has(Check::Compiles) {
                let fixes: Vec<_> =
                    self.code.iter().zip(&self.spans).map(|(code, span)| (&code.after, span.start)).collect();
                let reference = self.reference.as_ref().filter(|_| self.code.is_empty());
                parts.push(json!([self.template, self.cflags, self.language().name(), fixes, reference]).to_string());
            }
            for hidden in &self.hidden_tests {
                let (test, hidden) = (&hidden.spec, hidden.hash_of_files());
                let (reference, commit) =
                    (self.reference.as_ref().filter(|_| self.code.is_empty()), self.origin().filter(|_| test.tree));
                parts.push(json!([test.command, test.timeout(), test.junit, commit, hidden, reference]).to_string());
                // Only where they are set, so that a case without them keeps the fingerprint that its results have.
                let lists = [&test.inline, &test.ignored, &test.guarded];
                if test.sanitize
                    || test.checks.is_some()
                    || test.strength.is_some()
                    || lists.iter().any(|it| !it.is_empty())
                {
                    parts.push(
                        json!([test.sanitize, test.checks.is_some(), test.strength.is_some(), lists]).to_string(),
                    );
                }
            }
            let others = self.other_change.iter().zip(&self.other_spans);
            parts.extend(others.map(|(it, span)| json!([it.path, span.start, span.end, it.after]).to_string()));
            parts.extend(self.keep.iter().cloned());
            parts.extend(self.recall.as_ref().map(|recall| json!([recall.line, recall.lines]).to_string()));
            let files = self.tree.iter().flat_map(|(path, text)| [path, text]);
            stable_hash([&self.prompt].into_iter().chain(&parts).chain(files))
        })
    }
}

/// Without the suite's `.gitattributes`, `core.autocrlf` gives every text file CRLF, the case's own too. Short of that,
/// a test's CRLF is its author's, and may be what it tests.
fn undo_autocrlf(tests: &mut [HiddenTest], case_file: &Path) {
    let line_ends = |bytes: &[u8]| {
        let text = if bytes.contains(&0) { &[] } else { bytes };
        (memchr::memchr_iter(b'\n', text).count(), memchr::memmem::find_iter(text, b"\r\n").count())
    };
    let is_converted = |(all, with_cr): (usize, usize)| all > 0 && with_cr == all;
    let counts: Vec<_> = tests.iter().flat_map(|test| test.files.values()).map(|file| line_ends(&file.bytes)).collect();
    // An editor may have added lines of its own to the case since.
    let is_mostly_converted = |(all, with_cr): (usize, usize)| with_cr * 2 > all;
    if counts.iter().copied().any(is_converted)
        && counts.iter().all(|(all, with_cr)| *all == 0 || *with_cr > 0)
        && std::fs::read(case_file).is_ok_and(|bytes| is_mostly_converted(line_ends(&bytes)))
    {
        for file in
            tests.iter_mut().flat_map(|test| test.files.values_mut()).filter(|it| is_converted(line_ends(&it.bytes)))
        {
            let lines = file.bytes.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
            file.bytes = lines.collect::<Vec<_>>().join(&b'\n');
        }
    }
}

/// The files of some folders, each laid over those before it.
fn read_folder<'a>(suite: &Suite, folders: impl Iterator<Item = &'a String>) -> Result<TestFiles> {
    let (mut files, mut size) = (TestFiles::new(), 0);
    for folder in folders {
        let root = suite.path(folder);
        if !root.is_dir() {
            bail!("`files` names {folder}, which is no folder in the suite. Restore it or correct the path.");
        }
        for entry in walkdir::WalkDir::new(&root) {
            let entry = entry?;
            if entry.file_type().is_file() && entry.file_name() != ".DS_Store" {
                let path = entry.path().strip_prefix(&root)?.to_string_lossy().into_owned();
                let is_executable = entry.path().metadata()?.permissions().mode() & 0o100 != 0;
                let bytes = read_up_to(entry.path(), LARGEST_SOURCE)?;
                size += bytes.len();
                if size > LARGEST_FILE {
                    bail!("{folder} is over the limit of {} MiB. Keep only what the case needs.", LARGEST_FILE >> 20);
                }
                files.insert(path, TestFile { bytes, is_executable });
            }
        }
    }
    Ok(files)
}

/// The lines of `text` that `before` quotes; of several places, the nearest to `line`.
fn locate(before: &str, line: Option<usize>, text: &str) -> Option<Range<usize>> {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let wanted: Vec<_> = before.lines().map(str::trim).collect();
    let hint = line.map(|line| line.saturating_sub(1));
    if wanted.is_empty() {
        let at = hint.unwrap_or(lines.len()).min(lines.len());
        return Some(at..at);
    }
    let starts = lines.windows(wanted.len()).enumerate().filter(|(_, window)| *window == wanted);
    let start = starts.map(|(start, _)| start).min_by_key(|start| start.abs_diff(hint.unwrap_or(0)))?;
    Some(start..start + wanted.len())
}
