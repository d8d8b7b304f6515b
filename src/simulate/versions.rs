//! Which functions differ between versions, and which are run.

use super::machine::Followed;
use super::program::{Function, Program, Shape};
use super::target::Target;

/// In tokens. A longer callee would lead the search away from the bug.
const LONGEST_FOLLOWED: usize = 300;

fn digest(program: &Program, key: u64) -> Option<u64> {
    program.functions.get(&key).map(|function| function.digest)
}

/// Whether both versions of a function can be given the same arguments.
pub fn is_comparable(fix: &Program, other: &Program, key: u64) -> bool {
    let sizes = |function: &Function| {
        let size = |shape: &Shape| if let Shape::Scalar(scalar) = shape { Some(scalar.is_pointer()) } else { None };
        function.parameters.iter().map(|(_, shape)| size(shape)).collect::<Vec<_>>()
    };
    let pair = fix.functions.get(&key).zip(other.functions.get(&key));
    pair.is_some_and(|(a, b)| a.body.is_some() && b.body.is_some() && sizes(a) == sizes(b))
}

/// The functions that the real fix changes and that can be run, the shortest first.
pub fn changed(bug: &Program, fix: &Program) -> Vec<u64> {
    let is_changed = |function: &&Function| digest(bug, function.name.key) != Some(function.digest);
    let mut changed: Vec<&Function> = fix.functions.values().filter(is_changed).collect();
    changed.retain(|function| is_comparable(fix, bug, function.name.key));
    changed.sort_by_key(|function| (function.tokens, function.name.key));
    changed.iter().map(|function| function.name.key).collect()
}

/// Short functions, and any that is not the same in every version.
pub fn followed(fix: &Program, others: &[&Program]) -> Followed {
    let versions = || others.iter().copied().chain([fix]);
    let is_followed = |function: &&Function| {
        let key = function.name.key;
        let can_run = versions().filter_map(|program| program.functions.get(&key)).all(|it| it.body.is_some());
        let differs = versions().any(|program| digest(program, key) != Some(function.digest));
        can_run && (differs || function.tokens <= LONGEST_FOLLOWED && !fix.opaque.contains(&key))
    };
    versions()
        .flat_map(|program| program.functions.values())
        .filter(is_followed)
        .map(|function| function.name.key)
        .collect()
}

/// Whether a pass would cover everything: the answer is as the real fix in each function where no scenario tells.
pub fn is_as_fixed_outside([bug, fix, answer]: [&Program; 3], targets: &[Target]) -> bool {
    fix.functions.values().all(|function| {
        let key = function.name.key;
        let is_shown = targets.iter().any(|target| target.entry == key && target.revealing.is_some());
        is_shown || digest(bug, key).is_none() || digest(answer, key) == Some(function.digest)
    })
}

pub fn is_mixture(versions: [&Program; 2], answer: &Program) -> bool {
    answer.functions.values().all(|own| versions.iter().any(|it| digest(it, own.name.key) == Some(own.digest)))
}
