//! The differences between two sequences, such as lines or tokens.

use std::collections::HashMap;
use std::hash::Hash;

use similar::{Algorithm, DiffOp};

/// The items are numbered first, so that `similar` is compiled for one type. Each further type adds seconds to a build.
pub fn diff_ops<T: Eq + Hash>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<DiffOp> {
    let mut numbers = HashMap::new();
    let mut number_of = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let [old, new] = [old, new].map(|items| items.iter().map(&mut number_of).collect::<Vec<usize>>());
    similar::capture_diff_slices(algorithm, &old, &new)
}
