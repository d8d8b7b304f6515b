//! A scenario: a value for every unknown that a run may read.
//!
//! An unknown is identified by a hash of the path along which it is reached, such as "offset 8 of what the first
//! parameter points to". So all versions of a function see the same value, in whatever order they read it. A scenario
//! stores only a seed and the values that the search has set, and derives the rest.
//!
//! [`implausibility`] rates a value: a small number costs nothing, and a rare one, such as a huge length,
//! costs [`ODD`] or more.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::arithmetic::{exact, float, float_bits, wrapped};
use super::program::Scalar;

/// The implausibility of one value that programs seldom meet. That of a common value is 0 or 1.
pub const ODD: u32 = 100;

pub fn mix(a: u64, b: u64) -> u64 {
    let mixed = (a.rotate_left(23) ^ b).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ mixed >> 29).wrapping_mul(0x94d0_49bb_1331_11eb) ^ mixed >> 32
}

pub fn key_of(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |key, byte| mix(key, (*byte).into()))
}

/// For keys that are mixed already.
pub type ByKey<T> = HashMap<u64, T, BuildHasherDefault<Unmixed>>;

#[derive(Default)]
pub struct Unmixed(u64);

impl Hasher for Unmixed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = key_of(bytes);
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChosenValue {
    /// For a pointer, only 0.
    Number(i64),
    /// A pointer to an object of its own.
    Fresh,
    /// A pointer into the object of that key.
    Alias { key: u64, offset: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueSource {
    /// A parameter, member or global.
    Data,
    /// A byte of a string or buffer.
    Byte,
    /// A pointer this far down a chain ends it, or lists would have no end.
    Remote,
    /// What a call that only asks returns.
    Answer,
    /// What any other call returns.
    Status,
}

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub seed: u64,
    /// They outrank the seed.
    pub choices: Vec<(u64, ChosenValue)>,
}

impl Scenario {
    pub fn set(&mut self, key: u64, choice: ChosenValue) {
        self.choices.retain(|(own, _)| *own != key);
        self.choices.push((key, choice));
    }

    /// `allowed` is empty where any value is.
    pub fn choice(&self, key: u64, scalar: Scalar, source: ValueSource, allowed: &[i64]) -> ChosenValue {
        let chosen = self.choices.iter().find(|(own, _)| *own == key).map(|(_, choice)| *choice);
        let pick = |values: &[i64]| values[(mix(self.seed, key) % values.len() as u64) as usize];
        let number = match (chosen, scalar) {
            (Some(ChosenValue::Number(0)), Scalar::Pointer { .. }) => 0,
            (Some(alias @ ChosenValue::Alias { .. }), Scalar::Pointer { .. }) => return alias,
            (None, Scalar::Pointer { .. }) if source == ValueSource::Remote => 0,
            (_, Scalar::Pointer { .. }) => return ChosenValue::Fresh,
            (Some(ChosenValue::Number(number)), _) if allowed.is_empty() || allowed.contains(&number) => number,
            (_, Scalar::Float { .. }) => float_bits(pick(&[0, 2, 3, 4]) as f64 / 2.0, scalar),
            _ if !allowed.is_empty() => pick(allowed),
            _ if source == ValueSource::Status => 0,
            _ if source == ValueSource::Byte => pick(&[0, 0, 97, 97, 98, 99, 49, 65]),
            _ => pick(&[0, 0, 1, 1, 2, 3, 4, 7]),
        };
        ChosenValue::Number(wrapped(scalar, number))
    }
}

pub fn implausibility(choice: ChosenValue, scalar: Scalar, source: ValueSource) -> u32 {
    match (choice, scalar) {
        (ChosenValue::Fresh, _) => 0,
        (ChosenValue::Number(bits), Scalar::Float { .. }) => {
            if float(bits).abs() < 1e6 {
                0
            } else {
                ODD
            }
        }
        (ChosenValue::Number(bits), Scalar::Int { .. }) => match exact(scalar, bits) {
            0..=8 => 0,
            _ if source == ValueSource::Byte => u32::from(!(32..127).contains(&bits)),
            -999..0 if matches!(source, ValueSource::Status | ValueSource::Answer) => 1,
            9..0x7000_0000 => 1,

            -0x7000_0000..0 => ODD,
            _ => 2 * ODD,
        },
        _ => 1,
    }
}
