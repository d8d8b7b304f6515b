//! Learns which `#if` branches the preprocessor leaves out, by putting an `#error` in each.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffOp};

use crate::answer::subject::Subject;
use crate::compiler::Diagnostic;
use crate::suite::cases::case::Files;
use crate::syntax::conditionals::groups;
use crate::syntax::diff::diff_ops;

const MARKER: &str = "bugreplay_branch_";

struct Branch {
    /// The conditions that lead to it, which name it in every version of the file.
    key: String,
    lines: Range<usize>,
    /// Where its closing directive starts.
    end: usize,
}

fn branches(text: &str) -> Vec<Branch> {
    let mut all = Vec::new();
    for group in groups(text) {
        let mut key = String::new();
        for pair in group.windows(2) {
            key += &format!("#{} {} ", pair[0].name, pair[0].condition.join(" "));
            all.push(Branch { key: key.clone(), lines: pair[0].line + 1..pair[1].line, end: pair[1].bytes.start });
        }
    }
    all
}

/// Marks the branches in and around the units, and returns their keys by the number of their marker.
pub fn mark(subject: &Subject, sources: &mut Files) -> Vec<String> {
    let mut keys = Vec::new();
    for (path, text) in sources {
        let units = || subject.units.iter().filter(|unit| unit.path == *path);
        let growth: usize = units().map(|unit| unit.after.lines().count()).sum();
        let mut near = branches(text);
        near.retain(|branch| {
            units().any(|unit| {
                branch.lines.start <= unit.lines.end + growth && unit.lines.start <= branch.lines.end + growth
            })
        });
        near.sort_by_key(|branch| std::cmp::Reverse(branch.end));
        for branch in near {
            text.insert_str(branch.end, &format!("#error {MARKER}{}\n", keys.len()));
            keys.push(branch.key);
        }
    }
    keys
}

/// Takes the markers out of the errors, and returns the keys of which none was reached.
pub fn unreached(keys: Vec<String>, errors: &mut Vec<Diagnostic>) -> HashSet<String> {
    let markers = errors.extract_if(.., |error| error.message.contains(MARKER));
    let reached: HashSet<&String> =
        markers.filter_map(|error| keys.get(error.message.rsplit('_').next()?.parse::<usize>().ok()?)).collect();
    keys.iter().filter(|key| !reached.contains(key)).cloned().collect()
}

/// Whether some changed line stands in a branch that is left out.
pub fn hides_change(subject: &Subject, sources: &Files, left_out: &HashSet<String>) -> bool {
    let hides = |(path, text): (&String, &String)| {
        let hidden: Vec<_> = branches(text).into_iter().filter(|branch| left_out.contains(&branch.key)).collect();
        let squeezed = |text: &str| text.lines().map(|line| line.split_whitespace().collect()).collect::<Vec<String>>();
        let (old, new) = (squeezed(subject.case.tree.get(path).map_or("", String::as_str)), squeezed(text));
        let changes =
            diff_ops(Algorithm::Myers, &old, &new).into_iter().filter(|op| !matches!(op, DiffOp::Equal { .. }));
        changes.map(|op| op.new_range()).any(|lines| {
            hidden
                .iter()
                .any(|branch| branch.lines.start < lines.end.max(lines.start + 1) && lines.start < branch.lines.end)
        })
    };
    sources.iter().any(hides)
}
