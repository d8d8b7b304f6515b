//! What a commit changed. Trees are compared here, since git2's own comparison reads the index and fails on a sparse one.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use git2::{DiffOptions, FileMode, ObjectType, Oid, Patch, Repository, TreeEntry};

use super::{Commit, History, Id};

#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: String,
    pub old: Option<Id>,
    pub new: Option<Id>,
}

/// Lines of the old text and those of the new that replace them, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Not a link or a submodule.
pub(super) fn is_plain_file(entry: &TreeEntry) -> bool {
    entry.kind() == Some(ObjectType::Blob) && entry.filemode() != i32::from(FileMode::Link)
}

impl History {
    /// The plain files that differ from the first parent's.
    pub fn changes(&self, commit: &Commit) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        self.with(|repository| {
            let tree_of = |id: Id| repository.find_commit(id.0).map(|commit| commit.tree_id());
            compare(repository, "", [commit.parent.map(tree_of).transpose()?, Some(tree_of(commit.id)?)], &mut changes)
        })?;
        Ok(changes)
    }
}

fn compare(
    repository: &Repository,
    folder: &str,
    ids: [Option<Oid>; 2],
    changes: &mut Vec<FileChange>,
) -> Result<(), git2::Error> {
    let trees = [ids[0], ids[1]].map(|id| id.map(|id| repository.find_tree(id)).transpose());
    let [old, new] = trees;
    let (old, new) = (old?, new?);
    let entries = |tree: &'_ Option<git2::Tree>| tree.as_ref().map_or(0, git2::Tree::len);
    let is_same = |at_old: usize, at_new: usize| {
        let pair = old.as_ref().and_then(|tree| tree.get(at_old)).zip(new.as_ref().and_then(|tree| tree.get(at_new)));
        pair.is_some_and(|(a, b)| a.id() == b.id() && a.name_bytes() == b.name_bytes())
    };
    // By name and by whether it is a folder, with its id on each side.
    let mut differing: BTreeMap<(Vec<u8>, bool), [Option<Oid>; 2]> = BTreeMap::new();
    let (old_count, new_count) = (entries(&old), entries(&new));
    let shorter = old_count.min(new_count);
    let tail = if old_count == new_count {
        0
    } else {
        (1..=shorter).take_while(|back| is_same(old_count - back, new_count - back)).count()
    };
    for (side, tree) in [&old, &new].into_iter().enumerate() {
        let Some(tree) = tree else { continue };
        for at in (0..tree.len() - tail).filter(|at| *at >= shorter - tail || !is_same(*at, *at)) {
            if let Some(entry) =
                tree.get(at).filter(|entry| entry.kind() == Some(ObjectType::Tree) || is_plain_file(entry))
            {
                differing.entry((entry.name_bytes().to_vec(), entry.kind() == Some(ObjectType::Tree))).or_default()
                    [side] = Some(entry.id());
            }
        }
    }
    for ((name, is_folder), ids) in differing.into_iter().filter(|(_, ids)| ids[0] != ids[1]) {
        let path = format!("{folder}{}", String::from_utf8_lossy(&name));
        if is_folder {
            compare(repository, &format!("{path}/"), ids, changes)?;
        } else {
            changes.push(FileChange { path, old: ids[0].map(Id), new: ids[1].map(Id) });
        }
    }
    Ok(())
}

pub fn hunks(old: &str, new: &str) -> Result<Vec<Hunk>> {
    let (skipped, old, new) = without_common_ends(old, new);
    let mut options = DiffOptions::new();
    options.context_lines(0).interhunk_lines(0).indent_heuristic(true).force_text(true);
    let patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
    // git counts from 1, and names the line before an empty side.
    let lines = |start: u32, count: u32| {
        let first = skipped + (start - u32::from(count > 0)) as usize;
        first..first + count as usize
    };
    (0..patch.num_hunks())
        .map(|index| {
            let (hunk, _) = patch.hunk(index)?;
            Ok(Hunk { old: lines(hunk.old_start(), hunk.old_lines()), new: lines(hunk.new_start(), hunk.new_lines()) })
        })
        .collect()
}

/// libgit2 hashes both texts whole, which costs more than their diff. Returns the number of lines cut from the start.
fn without_common_ends<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    // Room for a hunk to slide to where it reads best.
    const MARGIN: usize = 2048;
    let head = std::iter::zip(old.bytes(), new.bytes()).take_while(|(a, b)| a == b).count();
    let ends = std::iter::zip(old.bytes().skip(head).rev(), new.bytes().skip(head).rev());
    let tail = ends.take_while(|(a, b)| a == b).count().saturating_sub(MARGIN);
    let start = old[..old.floor_char_boundary(head.saturating_sub(MARGIN))].rfind('\n').map_or(0, |at| at + 1);
    let cut = old[old.ceil_char_boundary(old.len() - tail)..].split_once('\n').map_or(0, |(_, rest)| rest.len());
    (
        old[..start].bytes().filter(|byte| *byte == b'\n').count(),
        &old[start..old.len() - cut],
        &new[start..new.len() - cut],
    )
}
