//! The memory of one simulated run.
//!
//! A pointer is an object and an offset, so null dereferences, use after free, and overruns of objects of known size
//! are detected. An object is a list of writes over its initial contents. For inputs and globals, those contents are
//! invented when they are first read, so a function can be run on a pointer to any structure without that being built
//! beforehand. Locals and heap blocks start unset.

use super::arithmetic::wrapped;
use super::fault::{Fault, FaultKind, Step, Stop, fault};
use super::program::{Expr, Program, Scalar, Symbol, Table};
use super::scenario::{ByKey, ChosenValue, Scenario, ValueSource, mix};

const MOST_WRITES: usize = 400;
/// Pointers from a parameter to an object.
const LONGEST_CHAIN: u8 = 7;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Value {
    /// The number, or the offset in the object.
    pub bits: i64,
    /// Counted from 1; 0 in a number.
    pub object: u32,
    /// The input from which it comes, counted from 1.
    pub origin: u32,
}

impl Value {
    pub const UNSET: Self = Self { bits: 0, object: u32::MAX, origin: 0 };

    pub fn number(bits: i64) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn is_unset(self) -> bool {
        self.object == u32::MAX
    }

    pub fn is_pointer(self) -> bool {
        self.object != 0 && !self.is_unset()
    }

    pub fn plus(self, bytes: i64) -> Self {
        Self { bits: self.bits.wrapping_add(bytes), ..self }
    }
}

/// How to speak of an input or an object.
#[derive(Clone, Copy, Debug)]
pub enum Label<'p> {
    Named(&'p str),
    Result(&'p str),
    Output(&'p str),
    Within { object: u32, offset: i64, size: i64, member: Option<&'p str> },
}

#[derive(Clone, Copy)]
pub enum ObjectKind<'p> {
    Input,
    Global,
    Local,
    Heap,
    Text(&'p [u8]),
    Table(&'p Table),
    Function(&'p Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Live,
    Freed,
    /// Given to a function whose name says so. It may only have been emptied.
    Released,
}

#[derive(Clone, Copy)]
pub enum Content<'p> {
    Value {
        value: Value,
        scalar: Scalar,
        member: Option<&'p str>,
    },
    Fill(u8),
    /// What another object held at first, `shift` bytes on.
    Initial {
        object: u32,
        shift: i64,
    },
}

#[derive(Clone, Copy)]
pub struct Write<'p> {
    pub start: i64,
    pub end: i64,
    pub content: Content<'p>,
}

pub struct Object<'p> {
    pub key: u64,
    pub kind: ObjectKind<'p>,
    pub label: Label<'p>,
    pub size: Option<i64>,
    pub stride: i64,
    pub state: State,
    pub writes: Vec<Write<'p>>,
    /// The offsets between which it was used as an array.
    pub reach: (i64, i64),
    /// How far a string function read it.
    pub scanned: i64,
    pub is_handed_over: bool,
    depth: u8,
}

impl Object<'_> {
    /// Made by the run, so that it has no name in another version's.
    pub fn is_own(&self) -> bool {
        matches!(self.kind, ObjectKind::Local | ObjectKind::Heap)
    }
}

pub struct Input<'p> {
    pub key: u64,
    pub scalar: Scalar,
    pub source: ValueSource,
    pub choice: ChosenValue,
    pub label: Label<'p>,
    pub value: Value,
}

pub struct Memory<'p> {
    pub program: &'p Program,
    pub scenario: &'p Scenario,
    pub objects: Vec<Object<'p>>,
    pub inputs: Vec<Input<'p>>,
    /// Faults that do not end the run, such as a signed overflow.
    pub soft_faults: Vec<Fault>,
    object_keys: ByKey<u32>,
    input_keys: ByKey<u32>,
}

pub fn cell_key(object: u64, offset: i64, scalar: Scalar) -> u64 {
    mix(mix(object, offset as u64), scalar.is_pointer().into())
}

impl<'p> Memory<'p> {
    pub fn new(program: &'p Program, scenario: &'p Scenario) -> Self {
        let (object_keys, input_keys) = [0, 0].map(|_| ByKey::with_capacity_and_hasher(28, Default::default())).into();
        let (objects, inputs) = (Vec::with_capacity(16), Vec::with_capacity(16));
        Self { program, scenario, objects, inputs, soft_faults: Vec::new(), object_keys, input_keys }
    }

    pub fn object(&self, object: u32) -> &Object<'p> {
        &self.objects[object as usize - 1]
    }

    pub fn object_mut(&mut self, object: u32) -> &mut Object<'p> {
        &mut self.objects[object as usize - 1]
    }

    /// The input from which a value comes.
    pub fn origin_of(&self, value: Value) -> Option<&Input<'p>> {
        self.inputs.get(value.origin.checked_sub(1)? as usize)
    }

    pub fn find(&self, key: u64) -> Option<u32> {
        self.object_keys.get(&key).copied()
    }

    pub fn create(&mut self, kind: ObjectKind<'p>, label: Label<'p>, size: Option<i64>) -> Value {
        let (state, writes) = (State::Live, Vec::new());
        self.objects.push(Object {
            key: 0,
            kind,
            label,
            size,
            stride: 1,
            state,
            writes,
            reach: (0, 0),
            scanned: 0,
            is_handed_over: false,
            depth: 0,
        });
        Value { object: self.objects.len() as u32, ..Value::default() }
    }

    /// The object that has this key in every version.
    pub fn shared(&mut self, key: u64, kind: ObjectKind<'p>, label: Label<'p>) -> Value {
        let object = self.find(key).unwrap_or_else(|| {
            let size = match kind {
                ObjectKind::Text(text) => Some(text.len() as i64 + 1),
                ObjectKind::Table(table) => Some(table.size),
                _ => None,
            };
            let object = self.create(kind, label, size).object;
            self.object_mut(object).key = key;
            self.object_keys.insert(key, object);
            object
        });
        Value { object, ..Value::default() }
    }

    /// The value of an expression that needs no running function.
    pub fn constant(&mut self, expr: &'p Expr) -> Option<Value> {
        Some(match expr {
            Expr::Number(bits) => Value::number(*bits),
            Expr::Text(text, key) => self.shared(*key, ObjectKind::Text(text), Label::Named("a string")),
            Expr::Function(symbol) => self.shared(symbol.key, ObjectKind::Function(symbol), Label::Named(&symbol.name)),
            Expr::Global(symbol) => {
                let kind = self.program.tables.get(&symbol.key).map_or(ObjectKind::Global, ObjectKind::Table);
                self.shared(symbol.key, kind, Label::Named(&symbol.name))
            }
            _ => return None,
        })
    }

    pub fn invent(
        &mut self,
        key: u64,
        scalar: Scalar,
        source: ValueSource,
        label: Label<'p>,
        allowed: &[i64],
    ) -> Value {
        if let Some(origin) = self.input_keys.get(&key) {
            return self.inputs[*origin as usize - 1].value;
        }
        let choice = self.scenario.choice(key, scalar, source, allowed);
        let mut value = match choice {
            ChosenValue::Number(bits) => Value::number(bits),
            ChosenValue::Fresh => self.shared(key, ObjectKind::Input, label),
            ChosenValue::Alias { key, offset } => {
                let kind = self.program.tables.get(&key).map_or(ObjectKind::Input, ObjectKind::Table);
                self.shared(key, kind, label).plus(offset)
            }
        };
        if let (Scalar::Pointer { stride }, true) = (scalar, value.is_pointer()) {
            let depth = if let Label::Within { object, .. } = label { self.object(object).depth + 1 } else { 0 };
            let object = self.object_mut(value.object);
            (object.stride, object.depth) = (stride.into(), depth);
            // A name may lead only through older objects, or it could lead in a circle.
            if choice == ChosenValue::Fresh && !matches!(label, Label::Within { object, .. } if object >= value.object)
            {
                object.label = label;
            }
        }
        value.origin = self.inputs.len() as u32 + 1;
        self.inputs.push(Input { key, scalar, source, choice, label, value });
        self.input_keys.insert(key, value.origin);
        value
    }

    /// Whether `size` bytes at an address may be touched.
    pub fn check(&mut self, address: Value, size: i64, outside: FaultKind, is_member: bool) -> Step<()> {
        match address {
            _ if address.is_unset() => return fault(FaultKind::Unset, address),
            Value { object: 0, bits: -0x1000..0x10_0000, .. } => return fault(FaultKind::Null, address),
            Value { object: 0, .. } => return Err(Stop::Unknowable),
            _ => {}
        }
        let object = self.object_mut(address.object);
        let end = address.bits.saturating_add(size);
        if size < 0
            || address.bits.unsigned_abs().max(size as u64) > 1 << 48
            || object.size.is_some_and(|most| address.bits < 0 || end > most)
        {
            return fault(outside, address);
        }
        if !is_member || !(0..object.stride).contains(&address.bits) {
            object.reach = (object.reach.0.min(address.bits), object.reach.1.max(end));
        }
        match object.state {
            State::Freed => return fault(FaultKind::UseAfterFree, address),
            State::Released => self.soft_fault(FaultKind::UseAfterRelease, address),
            State::Live => {}
        }
        Ok(())
    }

    pub fn soft_fault(&mut self, kind: FaultKind, at: Value) {
        if self.soft_faults.iter().all(|soft_fault| soft_fault.kind != kind) {
            self.soft_faults.push(Fault { kind, at });
        }
    }

    pub fn load(&mut self, address: Value, scalar: Scalar, member: Option<&'p str>) -> Step<Value> {
        self.check(address, scalar.size(), FaultKind::ReadOutside, member.is_some())?;
        Ok(self.peek(address, scalar, member))
    }

    /// Reads without checks.
    pub fn peek(&mut self, address: Value, scalar: Scalar, member: Option<&'p str>) -> Value {
        let (start, end) = (address.bits, address.bits.saturating_add(scalar.size()));
        let last = self.object(address.object).writes.iter().rev().find(|write| write.start < end && start < write.end);
        let Some(write) = last.copied() else { return self.initial(address.object, start, scalar, member) };
        let value = match write.content {
            Content::Value { value, .. } if (write.start, write.end) == (start, end) || value.is_unset() => value,
            _ if start < write.start || write.end < end => {
                let bytes: Vec<Value> =
                    (0..scalar.size()).map(|at| self.peek(address.plus(at), Scalar::BYTE, None)).collect();
                let whole = bytes.iter().rev().fold(0, |whole, byte| whole << 8 | byte.bits);
                if bytes.iter().all(|byte| byte.is_unset()) { Value::UNSET } else { Value::number(whole) }
            }
            Content::Value { value, .. } => Value::number(value.bits >> (8 * (start - write.start))),
            Content::Fill(byte) => Value::number(i64::from_ne_bytes([byte; 8])),
            Content::Initial { object, shift } => self.initial(object, start + shift, scalar, member),
        };
        Value { bits: wrapped(scalar, value.bits), ..value }
    }

    fn initial(&mut self, object: u32, offset: i64, scalar: Scalar, member: Option<&'p str>) -> Value {
        let Object { key, kind, depth, .. } = *self.object(object);
        let known = match kind {
            ObjectKind::Local | ObjectKind::Heap => return Value::UNSET,
            ObjectKind::Text(text) => {
                let bytes = text.iter().skip(offset as usize).take(scalar.size() as usize);
                Some(Value::number(bytes.rev().fold(0, |whole, byte| whole << 8 | i64::from(*byte))))
            }
            ObjectKind::Table(table) => match table.cells.binary_search_by_key(&offset, |(start, ..)| *start) {
                Ok(at) => self.constant(&table.cells[at].2),
                Err(_) => Some(Value::number(0)),
            },
            _ => None,
        };
        let value = known.unwrap_or_else(|| {
            let is_byte = scalar.size() == 1
                && member.is_none_or(|member| member.ends_with(']'))
                && !matches!(kind, ObjectKind::Global);
            let source = if is_byte {
                ValueSource::Byte
            } else if scalar.is_pointer() && depth >= LONGEST_CHAIN {
                ValueSource::Remote
            } else {
                ValueSource::Data
            };
            let label = Label::Within { object, offset, size: scalar.size(), member };
            self.invent(cell_key(key, offset, scalar), scalar, source, label, &[])
        });
        Value { bits: wrapped(scalar, value.bits), ..value }
    }

    pub fn store(&mut self, address: Value, scalar: Scalar, member: Option<&'p str>, value: Value) -> Step<()> {
        self.check(address, scalar.size(), FaultKind::WriteOutside, member.is_some())?;
        self.write(address, scalar.size(), Content::Value { value, scalar, member })
    }

    /// Writes without checks.
    pub fn write(&mut self, address: Value, size: i64, content: Content<'p>) -> Step<()> {
        let (start, end) = (address.bits, address.bits.saturating_add(size));
        let writes = &mut self.object_mut(address.object).writes;
        writes.retain(|write| write.start < start || end < write.end);
        writes.push(Write { start, end, content });
        if writes.len() > MOST_WRITES { Err(Stop::Unknowable) } else { Ok(()) }
    }

    pub fn fill(&mut self, to: Value, byte: u8, size: i64) -> Step<()> {
        if size == 0 {
            return Ok(());
        }
        self.check(to, size, FaultKind::WriteOutside, false)?;
        self.write(to, size, Content::Fill(byte))
    }

    pub fn copy(&mut self, to: Value, from: Value, size: i64) -> Step<()> {
        if size == 0 {
            return Ok(());
        }
        self.check(from, size, FaultKind::ReadOutside, false)?;
        self.check(to, size, FaultKind::WriteOutside, false)?;
        let (start, end, shift) = (from.bits, from.bits + size, from.bits - to.bits);
        let earlier = self.object(from.object).writes.clone();
        self.write(to, size, Content::Initial { object: from.object, shift })?;
        for write in earlier.into_iter().filter(|write| write.start < end && start < write.end) {
            let (first, last) = (write.start.max(start), write.end.min(end));
            let content = match write.content {
                Content::Initial { object, shift: own } => Content::Initial { object, shift: own + shift },
                Content::Value { value, scalar, member } if (first, last) != (write.start, write.end) => {
                    Content::Value { value: Value::number(value.bits >> (8 * (first - write.start))), scalar, member }
                }
                whole => whole,
            };
            self.write(Value { bits: first - shift, ..to }, last - first, content)?;
        }
        Ok(())
    }
}
