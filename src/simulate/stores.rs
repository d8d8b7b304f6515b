//! Compares what two runs leave in memory. Blocks that they made themselves are paired by how they are reached.

use std::collections::{BTreeMap, BTreeSet};

use super::arithmetic::float;
use super::describe;
use super::difference::{Aspect, Difference};
use super::memory::{Content, Label, Memory, ObjectKind, State, Value};
use super::program::Scalar;
use super::scenario::mix;

/// Of a long fill or copy, the bytes at each end that are compared.
const SAMPLED_BYTES: i64 = 12;
const MOST_TOLD: usize = 6;

pub struct Pairing<'m, 'p> {
    fix: &'m mut Memory<'p>,
    other: &'m mut Memory<'p>,
    paired: BTreeSet<[u32; 2]>,
    /// Pairs of addresses whose contents must agree, with the length that matters.
    waiting: Vec<([Value; 2], i64)>,
}

impl<'m, 'p> Pairing<'m, 'p> {
    pub fn new(fix: &'m mut Memory<'p>, other: &'m mut Memory<'p>) -> Self {
        Self { fix, other, paired: BTreeSet::new(), waiting: Vec::new() }
    }

    /// What the real fix leaves unset or dangling may be anything.
    pub fn same(&mut self, expected: Value, given: Value, scalar: Scalar) -> bool {
        if expected.is_unset() || expected.is_pointer() && self.fix.object(expected.object).state != State::Live {
            return true;
        }
        if !expected.is_pointer() || !given.is_pointer() {
            let (a, b) = (float(expected.bits), float(given.bits));
            let is_close = matches!(scalar, Scalar::Float { .. })
                && ((a - b).abs() <= a.abs() * 1e-12 || a.is_nan() && b.is_nan());
            return expected.object == given.object && (expected.bits == given.bits || is_close);
        }
        let (own, other) = (self.fix.object(expected.object), self.other.object(given.object));
        match (own.kind, other.kind) {
            (ObjectKind::Text(a), ObjectKind::Text(b)) if a.contains(&b' ') && b.contains(&b' ') => true,
            _ if other.state == State::Freed || expected.bits != given.bits => false,
            (ObjectKind::Heap, ObjectKind::Heap) | (ObjectKind::Local, ObjectKind::Local) => {
                let length = own.size.min(other.size).unwrap_or(0);
                if self.paired.insert([expected.object, given.object]) {
                    self.waiting.push(([expected, given].map(|value| Value { bits: 0, ..value }), length));
                }
                true
            }
            _ => !own.is_own() && own.key == other.key,
        }
    }

    pub fn same_record(&mut self, expected: Value, given: Value, size: i64) -> bool {
        if !expected.is_pointer() || !given.is_pointer() {
            return false;
        }
        // Copies of both, so that an untouched input counts as written.
        let label = Label::Named("the result");
        let copies = [
            self.fix.create(ObjectKind::Local, label, Some(size)),
            self.other.create(ObjectKind::Local, label, Some(size)),
        ];
        self.waiting.push((copies, size));
        self.fix.copy(copies[0], expected, size).and(self.other.copy(copies[1], given, size)).is_ok()
    }

    pub fn stores(mut self) -> Vec<Difference> {
        let written = |memory: &Memory<'p>| {
            let shared = memory.objects.iter().filter(|object| !object.is_own() && !object.writes.is_empty());
            shared.map(|object| (object.key, (object.kind, object.label))).collect::<Vec<_>>()
        };
        let objects: BTreeMap<_, _> = written(self.other).into_iter().chain(written(self.fix)).collect();
        for (key, (kind, label)) in objects {
            // A label that leads through another object means nothing in the other memory.
            let label = if let Label::Within { .. } = label { Label::Named("an object") } else { label };
            let pair = [self.fix.shared(key, kind, label), self.other.shared(key, kind, label)];
            if self.fix.object(pair[0].object).state == State::Live
                && self.other.object(pair[1].object).state != State::Freed
            {
                self.waiting.push((pair, i64::MAX));
            }
        }
        let mut all = Vec::new();
        while let Some((pair, length)) = self.waiting.pop() {
            for (offset, (scalar, member, is_by_fix)) in self.cells(pair, length) {
                let expected = self.fix.peek(pair[0].plus(offset), scalar, member);
                let given = self.other.peek(pair[1].plus(offset), scalar, member);
                if all.len() < MOST_TOLD && !self.same(expected, given, scalar) {
                    let (memory, object) =
                        if is_by_fix { (&*self.fix, pair[0].object) } else { (&*self.other, pair[1].object) };
                    let place = describe::name(memory, Label::Within { object, offset, size: scalar.size(), member });
                    let left = |memory, value| match describe::value(memory, value, scalar) {
                        same if same == place => format!("leaves {place} as it was"),
                        other => format!("leaves {place} = {other}"),
                    };
                    let aspect = Aspect::Store(mix(self.fix.object(pair[0].object).key, offset as u64));
                    all.push(Difference::new(aspect, left(self.fix, expected), left(self.other, given)));
                }
            }
        }
        all
    }

    /// Where either run wrote: the type and name of each place, and whether it was the real fix.
    fn cells(&self, pair: [Value; 2], length: i64) -> BTreeMap<i64, (Scalar, Option<&'p str>, bool)> {
        let sides = [(self.other.object(pair[1].object), false), (self.fix.object(pair[0].object), true)];
        let writes =
            || sides.iter().flat_map(|(object, is_fix)| object.writes.iter().map(move |write| (write, *is_fix)));
        let mut cells = BTreeMap::new();
        for (write, is_fix) in writes() {
            if let Content::Value { scalar, member, .. } = write.content {
                cells.insert(write.start, (scalar, member, is_fix));
            }
        }
        for (write, is_fix) in writes().filter(|(write, _)| !matches!(write.content, Content::Value { .. })) {
            let end = write.end.min(length);
            let head = write.start..end.min(write.start.saturating_add(SAMPLED_BYTES));
            for offset in head.clone().chain(end.saturating_sub(SAMPLED_BYTES).max(head.end)..end) {
                let before = cells.range(..=offset).next_back();
                if before.is_none_or(|(start, (scalar, ..))| start + scalar.size() <= offset) {
                    cells.insert(offset, (Scalar::BYTE, None, is_fix));
                }
            }
        }
        cells.retain(|offset, (scalar, ..)| offset.saturating_add(scalar.size()) <= length);
        cells
    }
}
