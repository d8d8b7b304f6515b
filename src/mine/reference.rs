//! Keeps a case's reference true to its commit: applied to the case's files, it gives the commit's own.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::patch::Patch;
use crate::answer::diffs::{distribute, hunks_between};
use crate::answer::subject::{Replacement, Subject};
use crate::history::{FileChange, History};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::{OtherChange, Spec, stays_inside};
use crate::suite::{LARGEST_SOURCE, decode};
use crate::syntax::roles::{Role, role_of};
use crate::syntax::{inline_tests, lexer};

/// By path, each file of code that a fix changes: before it, unless the fix adds the file, and after it.
pub type CommitFiles = BTreeMap<String, (Option<String>, String)>;

pub(super) fn files_of(history: &History, changes: &[FileChange], patch: &Patch) -> Result<CommitFiles> {
    let mut files: CommitFiles =
        patch.files.iter().map(|file| (file.path.clone(), (Some(file.old.clone()), file.new.clone()))).collect();
    let mut changes = if patch.whole_files > 0 { changes.to_vec() } else { Vec::new() };
    changes.retain(|change| role_of(&change.path) == Role::Source && stays_inside(&change.path));
    // Beside a file that went, one that came is most likely the same under another name.
    if changes.iter().all(|change| change.new.is_some()) {
        for (path, id) in changes.into_iter().filter(|it| it.old.is_none()).filter_map(|it| Some((it.path, it.new?))) {
            let bytes = Some(history.contents(id)?).filter(|bytes| (1..LARGEST_SOURCE).contains(&bytes.len()));
            files.extend(bytes.map(|bytes| (path, (None, decode(&bytes)))));
        }
    }
    Ok(files)
}

/// The case with all that the commit changes in these files, and with the same prompt.
pub(super) fn completed(case: &Case, files: &CommitFiles) -> Result<Case> {
    let mut tree = case.tree.clone();
    for (path, old) in files.iter().filter_map(|(path, (old, _))| Some((path, old.as_ref()?))) {
        if case.code.iter().any(|code| code.path == *path) && tree.get(path) != Some(old) {
            bail!("its copy of {path} is not the one that the commit changed");
        }
        tree.insert(path.clone(), old.clone());
    }
    let mut spec = Spec { other_change: Vec::new(), ..Spec::clone(case) };
    let bare = Case::new(spec.clone(), None, tree.clone())?;
    let subject = Subject::new(&bare);
    let hunks = files.iter().flat_map(|(path, (_, new))| hunks_between(path, subject.file(path), new)).collect();
    let places: Vec<_> = bare.code.iter().zip(&bare.spans).map(|(code, span)| (&*code.path, span.clone())).collect();
    let mut version = distribute(&subject, &places, hunks);
    spec.code.iter_mut().zip(version.units).for_each(|(code, after)| code.after = after);
    version.elsewhere.sort_by_key(|hunk| (hunk.path.clone(), hunk.lines.start, hunk.lines.end));
    let other_change = |Replacement { path, lines, text }| {
        let old = subject.file(&path).lines().take(lines.end).skip(lines.start);
        OtherChange { before: old.flat_map(|line| [line, "\n"]).collect(), after: text, line: lines.start + 1, path }
    };
    spec.other_change = version.elsewhere.into_iter().map(other_change).collect();
    Case::new(spec, case.template.clone(), tree)
}

/// How a stored case's reference departs from its commit.
pub struct Mismatch {
    pub path: String,
    /// And not only in comments, layout or inline tests.
    pub is_in_code: bool,
    files: CommitFiles,
}

impl Mismatch {
    /// None also where there is nothing to compare: the case was not mined, or its commit is not in this repository.
    pub fn of(case: &Case, history: &History) -> Option<Self> {
        let is_mined = case.files.is_some() && !case.code.is_empty() && !case.source.as_ref()?.edited;
        let commit = history.commit(history.resolve(case.commit().filter(|_| is_mined)?).ok()?).ok()?;
        let changes = history.changes(&commit).ok()?;
        let files = files_of(history, &changes, &Patch::of_fix(history, &changes, true).ok()?).ok()?;
        let subject = Subject::new(case);
        let own = subject.files(&subject.committed());
        let mismatch = |(path, (_, new)): (&String, &(Option<String>, String))| {
            let (own, language) = (own.get(path).map_or(subject.file(path), String::as_str), case.language_of(path));
            let code = |text: &str| {
                if language.tests.are_inline { inline_tests::replaced(text, "") } else { text.to_owned() }
            };
            let is_same = own.trim_end_matches('\n') == new.trim_end_matches('\n');
            (!is_same).then(|| (!lexer::same_statements(language, &code(own), &code(new)), path.clone()))
        };
        let (is_in_code, path) = files.iter().filter_map(mismatch).max()?;
        Some(Self { path, is_in_code, files })
    }

    pub fn mend(&self, case: &Case) -> Result<Case> {
        completed(case, &self.files)
    }
}
