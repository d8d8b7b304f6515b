//! Reads an agent's edit from the diff of its folder. Nothing has to be guessed.

use similar::{DiffTag, TextDiff};

use super::blocks::Block;
use super::{Reader, Reading};
use crate::answer::subject::{Replacement, Subject, contains, splice};
use crate::suite::prompt::fenced;
use crate::suite::work::{FilePatch, Work};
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
        let (mut hunks, mut is_beyond_the_case) = (Vec::new(), false);
        for patch in &patches {
            let old = subject.case.tree.get(&patch.path);
            match old.zip(old.and_then(|old| patch.apply(old))) {
                Some((old, new)) => hunks.extend(replacements(&patch.path, old, &new)),
                // The case's copy of the file is not the repository's.
                None if subject.units.iter().any(|unit| unit.path == patch.path) => {
                    return Reading { patches: Some(patches.clone()), ..self.read(&fenced("diff", &work.diff)) };
                }
                None => is_beyond_the_case |= role_of(&patch.path) == Role::Source && !patch.is_new,
            }
        }
        let blocks =
            Vec::from_iter((!patches.is_empty()).then(|| Block { text: work.diff.clone(), ..Block::default() }));
        let mut version = subject.unchanged();
        version.elsewhere = distribute(subject, hunks, &mut version.units);
        Reading { blocks, version, is_beyond_the_case, patches: Some(patches), ..Reading::default() }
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
        let text = |patch: &FilePatch| patch.apply(case.tree.get(&patch.path).map_or("", String::as_str));
        written.into_iter().filter_map(text).map(|text| Block { text, ..Block::default() }).collect()
    }
}

fn replacements(path: &str, old: &str, new: &str) -> Vec<Replacement> {
    let (old, new) = (old.lines().collect::<Vec<_>>(), new.lines().collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&old, &new);
    let changes = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let text = |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect();
    changes
        .map(|op| Replacement { path: path.to_owned(), lines: op.old_range(), text: text(&new[op.new_range()]) })
        .collect()
}

/// Applies to each unit the hunks that touch it, and returns the rest.
fn distribute(subject: &Subject, mut hunks: Vec<Replacement>, texts: &mut [String]) -> Vec<Replacement> {
    for (unit, text) in subject.units.iter().zip(texts) {
        let (mut own, mut rest) = (Vec::new(), Vec::new());
        for hunk in hunks {
            let shared = hunk.lines.start.max(unit.lines.start)..hunk.lines.end.min(unit.lines.end);
            if hunk.path != unit.path || shared.is_empty() && !contains(&unit.lines, &hunk.lines) {
                rest.push(hunk);
                continue;
            }
            // Of a hunk that reaches beyond the unit, the new text goes inside, and the lines outside are removed.
            let outside = [hunk.lines.start..shared.start, shared.end..hunk.lines.end]
                .into_iter()
                .filter(|lines| !lines.is_empty());
            rest.extend(outside.map(|lines| Replacement { path: hunk.path.clone(), lines, text: String::new() }));
            own.push(Replacement { lines: shared, ..hunk });
        }
        (*text, hunks) = (splice(&subject.case.tree[&unit.path], unit.lines.clone(), &own), rest);
    }
    hunks
}
