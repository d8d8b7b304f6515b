//! Reads an edit that needs no guessing: an agent's changes to its folder, or a diff that applies as it stands.

use super::additions::is_addition;
use super::blocks::Block;
use super::subject::{Replacement, Subject, Version, contains, splice};
use super::{Reader, Reading};
use crate::history;
use crate::suite::cases::case::Files;
use crate::suite::cases::prompt::fenced;
use crate::suite::results::agent_work::{FilePatch, Work};
use crate::syntax::roles::{Role, role_of};

impl Reader<'_> {
    /// `message` is read for code only where the case has no file to edit and the agent wrote none.
    pub fn read_work(&self, work: &Work, message: &str) -> Reading {
        let (subject, patches) = (self.subject, work.patches());
        if subject.units.is_empty() {
            let blocks = self.written_files(&patches);
            let reading = if blocks.is_empty() { self.read(message) } else { Reading { blocks, ..Reading::default() } };
            return Reading { patches: Some(patches), ..reading };
        }
        let (mut files, mut is_beyond_the_case) = (Files::new(), false);
        for patch in &patches {
            match subject.case.tree.get(&patch.path).and_then(|old| patch.apply(old)) {
                Some(new) => drop(files.insert(patch.path.clone(), new)),
                // The case's copy of the file is not the repository's.
                None if subject.units.iter().any(|unit| unit.path == patch.path) => {
                    return Reading { patches: Some(patches.clone()), ..self.read(&fenced("diff", &work.diff)) };
                }
                None => is_beyond_the_case |= role_of(&patch.path) == Role::Source && !patch.is_new,
            }
        }
        let blocks =
            Vec::from_iter((!patches.is_empty()).then(|| Block { text: work.diff.clone(), ..Block::default() }));
        let version = version_with(subject, &files);
        Reading { blocks, version, is_beyond_the_case, patches: Some(patches), ..Reading::default() }
    }

    /// None unless the block is a diff as git writes it, and all of it fits the case's files.
    pub(super) fn apply_diff(&self, block: &Block) -> Option<Version> {
        let patches = Work { diff: block.text.clone(), ..Work::default() }.patches();
        let parts = block.text.lines().filter(|line| line.starts_with("+++ ")).count();
        let applied = |patch: &FilePatch| {
            let is_known = self.subject.case.tree.contains_key(&patch.path);
            let fits = !patch.is_deleted && is_known != patch.is_new && role_of(&patch.path) != Role::Test;
            Some((patch.path.clone(), patch.apply(self.subject.file(&patch.path)).filter(|_| fits)?))
        };
        let files: Files = patches.iter().map(applied).collect::<Option<_>>()?;
        (parts > 0 && files.len() == parts).then(|| version_with(self.subject, &files))
    }

    /// The files in the case's language that the agent wrote; of several, one that the tests have a place for.
    fn written_files(&self, patches: &[FilePatch]) -> Vec<Block> {
        let case = self.subject.case;
        let is_code = |patch: &&FilePatch| {
            !patch.is_deleted && case.language_of(&patch.path) == case.language() && role_of(&patch.path) != Role::Test
        };
        let mut written: Vec<&FilePatch> = patches.iter().filter(is_code).collect();
        let has_a_place =
            |patch: &&FilePatch| case.test_file(&patch.path).is_some_and(|file| file.template().is_some());
        if written.iter().any(has_a_place) {
            written.retain(has_a_place);
        }
        let text = |patch: &FilePatch| patch.apply(self.subject.file(&patch.path));
        written.into_iter().filter_map(text).map(|text| Block { text, ..Block::default() }).collect()
    }
}

/// The version that has these files.
fn version_with(subject: &Subject, files: &Files) -> Version {
    let hunks = files.iter().flat_map(|(path, new)| hunks_between(path, subject.file(path), new)).collect();
    let places: Vec<_> = subject.units.iter().map(|unit| (unit.path.as_str(), unit.lines.clone())).collect();
    distribute(subject, &places, hunks)
}

pub fn hunks_between(path: &str, old: &str, new: &str) -> Vec<Replacement> {
    let lines: Vec<&str> = new.lines().collect();
    let text = |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect();
    let hunks = history::hunks(old, new).unwrap_or_default().into_iter();
    hunks.map(|hunk| Replacement { path: path.to_owned(), lines: hunk.old, text: text(&lines[hunk.new]) }).collect()
}

/// Applies to each place, a path and its lines, the hunks that touch it. The rest are `elsewhere`.
pub fn distribute(
    subject: &Subject,
    places: &[(&str, std::ops::Range<usize>)],
    mut hunks: Vec<Replacement>,
) -> Version {
    let mut units = Vec::new();
    for (path, lines) in places {
        let (mut own, mut rest) = (Vec::new(), Vec::new());
        for mut hunk in hunks {
            // Lines that take the place of the blank ones after a function may be its new end.
            let insertion = Replacement { lines: lines.end..lines.end, ..hunk.clone() };
            if hunk.path == *path
                && hunk.lines.start == lines.end
                && !hunk.lines.is_empty()
                && splice(subject.file(path), hunk.lines.clone(), []).trim().is_empty()
                && !hunk.text.trim().is_empty()
                && !is_addition(subject, &insertion)
            {
                rest.push(Replacement { text: String::new(), ..hunk });
                hunk = insertion;
            }
            let shared = hunk.lines.start.max(lines.start)..hunk.lines.end.min(lines.end);
            let is_at_an_end = hunk.lines.start == lines.start || hunk.lines.start == lines.end;
            let is_beside =
                || is_at_an_end && !lines.is_empty() && (hunk.text.trim().is_empty() || is_addition(subject, &hunk));
            if hunk.path != *path || shared.is_empty() && (!contains(lines, &hunk.lines) || is_beside()) {
                rest.push(hunk);
                continue;
            }
            // Of a hunk that reaches beyond the place, the new text goes inside, and the lines outside are removed.
            let outside = [hunk.lines.start..shared.start, shared.end..hunk.lines.end]
                .into_iter()
                .filter(|lines| !lines.is_empty());
            rest.extend(outside.map(|lines| Replacement { path: hunk.path.clone(), lines, text: String::new() }));
            own.push(Replacement { lines: shared, ..hunk });
        }
        // A unit's text has no empty lines at its ends, so they become changes of their own.
        let text = splice(subject.file(path), lines.clone(), &own);
        let code = text.trim_matches('\n');
        let above = if code.is_empty() { 0 } else { text.len() - text.trim_start_matches('\n').len() };
        let has_lines = !text.is_empty() || own.iter().any(|hunk| !hunk.text.is_empty());
        let below = text.len() - code.len() - above + usize::from(code.is_empty() && has_lines);
        let blank =
            |line: usize, count| Replacement { path: (*path).to_owned(), lines: line..line, text: "\n".repeat(count) };
        rest.splice(..0, (below > 0).then(|| blank(lines.end, below)));
        rest.extend((above > 0).then(|| blank(lines.start, above)));
        units.push(code.to_owned());
        hunks = rest;
    }
    Version { units, elsewhere: hunks }
}
