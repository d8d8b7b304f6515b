//! What a run saw at its comparisons, and the changes to its scenario that might turn each of them.

use std::collections::BTreeSet;

use super::arithmetic::{convert, exact, float, float_bits};
use super::memory::{Input, Memory, ObjectKind, Value, cell_key};
use super::program::Scalar;
use super::scenario::{ChosenValue, ValueSource, mix};

/// Rounds of a loop that are told apart.
const ROUNDS: u8 = 3;

enum SeenComparison {
    Comparison { is_ordering: bool, scalar: Scalar, operands: [Value; 2] },
    Mask([Value; 2]),
    Text { address: Value, bytes: Vec<u8> },
}

pub struct SeenComparisons {
    /// One for each way in which a comparison came out.
    pub features: Vec<u64>,
    seen: Vec<(u64, SeenComparison)>,
    rounds: [u8; 512],
}

impl Default for SeenComparisons {
    fn default() -> Self {
        Self { features: Vec::with_capacity(32), seen: Vec::with_capacity(32), rounds: [0; 512] }
    }
}

pub struct InputChange {
    /// The comparison that it aims at, and how.
    pub aim: u64,
    pub choices: Vec<(u64, ChosenValue)>,
}

impl SeenComparisons {
    pub fn compare(&mut self, site: u64, is_ordering: bool, scalar: Scalar, operands @ [left, right]: [Value; 2]) {
        let outcome = match scalar {
            _ if left.object != right.object => 3,
            Scalar::Float { .. } => float(left.bits).total_cmp(&float(right.bits)) as i128,
            _ if is_ordering => (exact(scalar, left.bits) - exact(scalar, right.bits)).clamp(-2, 2),
            _ => (left.bits != right.bits).into(),
        };
        let round = &mut self.rounds[(mix(site, outcome as u64) % 512) as usize];
        if *round < ROUNDS {
            *round += 1;
            let feature = mix(mix(site, outcome as u64), (*round).into());
            self.features.push(feature);
            if left.origin != 0 || right.origin != 0 {
                self.seen.push((feature, SeenComparison::Comparison { is_ordering, scalar, operands }));
            }
        }
    }

    pub fn mask(&mut self, site: u64, operands: [Value; 2]) {
        if (operands[0].origin == 0) != (operands[1].origin == 0) && self.seen.len() < 200 {
            self.seen.push((site, SeenComparison::Mask(operands)));
        }
    }

    /// The string at an address was compared with these bytes.
    pub fn text(&mut self, site: u64, address: Value, bytes: Vec<u8>) {
        self.seen.push((site, SeenComparison::Text { address, bytes }));
    }

    pub fn input_changes(&self, memory: &Memory) -> Vec<InputChange> {
        let mut input_changes = Vec::new();

        let as_twins = |(_, seen_comparison): &(u64, SeenComparison)| match seen_comparison {
            SeenComparison::Comparison { is_ordering: false, operands: [left, right], .. }
                if left.bits == right.bits && !left.is_pointer() =>
            {
                Some([memory.origin_of(*left)?.key, memory.origin_of(*right)?.key])
            }
            _ => None,
        };
        // A set, since a long loop finds the same pair equal again and again.
        let twins: BTreeSet<[u64; 2]> = self.seen.iter().filter_map(as_twins).collect();
        for (site, seen_comparison) in &self.seen {
            let mut options: Vec<Vec<(u64, ChosenValue)>> = Vec::new();
            match seen_comparison {
                SeenComparison::Comparison { is_ordering, scalar, operands: [left, right] } => {
                    for (own, other) in [(*left, *right), (*right, *left)] {
                        let Some(input) = memory.origin_of(own) else { continue };
                        let as_input = |value: Value| match (scalar, input.scalar) {
                            (Scalar::Float { .. }, _) | (_, Scalar::Float { .. }) => {
                                Value::number(convert(*scalar, input.scalar, value.bits))
                            }
                            _ => value,
                        };
                        let (own, other) = (as_input(own), as_input(other));
                        let choices = towards(memory, input, own, other, *is_ordering).into_iter();
                        options.extend(
                            choices.filter(|choice| *choice != input.choice).map(|choice| vec![(input.key, choice)]),
                        );
                    }
                }
                SeenComparison::Mask([left, right]) => {
                    let (own, mask) = if left.origin == 0 { (right, left.bits) } else { (left, right.bits) };
                    let Some(input) = memory.origin_of(*own).filter(|_| mask > 0) else { continue };
                    let flips = [mask, mask & -mask, 1 << mask.ilog2()];
                    let flips = flips.iter().take(if mask.count_ones() == 1 { 1 } else { 3 });
                    options.extend(flips.map(|flip| vec![(input.key, ChosenValue::Number(input.value.bits ^ flip))]));
                }
                SeenComparison::Text { address, bytes } => {
                    let key = memory.object(address.object).key;
                    let byte = |(byte, offset): (&u8, i64)| {
                        (cell_key(key, offset, Scalar::BYTE), ChosenValue::Number((*byte).into()))
                    };
                    options.push(bytes.iter().zip(address.bits..).map(byte).collect());
                }
            }
            // Two inputs that were found equal may have to stay so for the run to get as far.
            let with_twins = |choices: &Vec<(u64, ChosenValue)>| {
                let [(key, choice)] = choices[..] else { return None };
                let others = twins.iter().filter(|pair| pair.contains(&key)).flatten().map(|twin| (*twin, choice));
                Some(others.collect::<Vec<_>>()).filter(|all| !all.is_empty())
            };
            options.extend(options.iter().filter_map(with_twins).collect::<Vec<_>>());
            input_changes
                .extend(options.into_iter().zip(0..).map(|(choices, at)| InputChange { aim: mix(*site, at), choices }));
        }
        input_changes
    }
}

/// Values for an input that bring `own`, which comes from it, to `other` or just beside it.
fn towards(memory: &Memory, input: &Input, own: Value, other: Value, is_ordering: bool) -> Vec<ChosenValue> {
    let (start, gap) = (input.value.bits, other.bits.wrapping_sub(own.bits));
    match input.scalar {
        Scalar::Pointer { .. } if !other.is_pointer() => {
            vec![if own.is_pointer() { ChosenValue::Number(0) } else { ChosenValue::Fresh }]
        }
        Scalar::Pointer { stride } => {
            let target = memory.object(other.object);
            if target.is_own() || matches!(target.kind, ObjectKind::Text(_)) || target.key == input.key {
                return Vec::new();
            }
            let steps: &[i64] = if is_ordering { &[0, 1, 2, 5, -1] } else { &[0] };
            let offsets = steps.iter().map(|step| start.wrapping_add(gap).wrapping_add(step * i64::from(stride)));
            offsets.filter(|offset| *offset >= 0).map(|offset| ChosenValue::Alias { key: target.key, offset }).collect()
        }
        Scalar::Float { .. } => {
            [0.0, 1.0, -1.0].map(|step| ChosenValue::Number(float_bits(float(other.bits) + step, input.scalar))).into()
        }
        // A call returns -1, 0, 1 or what it is compared with, and not the numbers beside those.
        Scalar::Int { .. }
            if input.source == ValueSource::Status && (other.bits.unsigned_abs() <= 1 || gap == 0 && !is_ordering) =>
        {
            [0, 1, -1].map(ChosenValue::Number).into()
        }
        Scalar::Int { .. } => {
            let steps: &[i64] = match input.source {
                _ if is_ordering => &[0, 1, -1],
                _ if gap != 0 => &[0],
                ValueSource::Answer => &[1, -1],
                _ => &[1],
            };
            // The input may count against the value, as in `size - used`.
            let backwards = (own.bits != start).then(|| start.wrapping_sub(gap));
            let centres = [start.wrapping_add(gap)].into_iter().chain(backwards);
            centres
                .flat_map(|centre| steps.iter().map(move |step| ChosenValue::Number(centre.wrapping_add(*step))))
                .collect()
        }
    }
}
