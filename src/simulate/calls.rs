//! Simulates function calls.
//!
//! A callee that the versions have agreed to follow is interpreted, and a known library function has a model in
//! `library`. Any other call is recorded as an [`Event`] and given an invented result, which is the same for the same
//! call in every version. What else it does, such as releasing its argument or only logging, is guessed from its name
//! and types.

use std::collections::BTreeSet;

use super::fault::{FaultKind, Step, Stop, fault};
use super::machine::{Machine, set};
use super::memory::{Content, Label, ObjectKind, State, Value, Write};
use super::program::{Argument, Call, Expr, Role, Scalar, Shape, Symbol};
use super::scenario::{ValueSource, mix};
use super::{argument_hash, standard_results};

const DEEPEST_CALL: usize = 5;
const USUAL_ROUNDS: u64 = 4;

/// A call that was not run.
pub struct Event<'p> {
    pub name: &'p Symbol,
    pub call: &'p Call,
    pub arguments: Vec<Value>,
    pub result: Value,
    /// Equal for the same call in another version.
    pub digest: u64,
}

impl<'p> Machine<'p> {
    pub fn call(&mut self, call: &'p Call) -> Step<Value> {
        self.tick()?;
        let callee = match &call.callee {
            Expr::Function(symbol) => Some(symbol),
            pointer => match set(self.evaluate(pointer)?)? {
                null if !null.is_pointer() => return fault(FaultKind::Null, null),
                pointer => {
                    if let ObjectKind::Function(symbol) = self.memory.object(pointer.object).kind {
                        Some(symbol)
                    } else {
                        None
                    }
                }
            },
        };
        let arguments =
            call.arguments.iter().map(|argument| self.evaluate(&argument.value)).collect::<Step<Vec<_>>>()?;
        let defined = callee.and_then(|symbol| self.memory.program.functions.get(&symbol.key));
        if let Some(function) = defined.filter(|function| self.followed.contains(&function.name.key))
            && self.active.len() < DEEPEST_CALL
            && !self.active.iter().any(|active| std::ptr::eq(*active, function))
        {
            return self.enter(function, &arguments);
        }
        for argument in &arguments {
            set(*argument)?;
        }
        if let Role::Library(model) = call.role {
            return self.library(model, call, &arguments);
        }
        let allowed = defined.and_then(|function| function.constant_results()).unwrap_or_default();
        self.record(callee.unwrap_or(&call.name), call, arguments, &allowed)
    }

    /// How often this has been counted before.
    pub fn count(&mut self, what: u64) -> u64 {
        let count = self.call_counts.entry(what).or_default();
        std::mem::replace(count, *count + 1)
    }

    fn record(&mut self, name: &'p Symbol, call: &'p Call, arguments: Vec<Value>, allowed: &[i64]) -> Step<Value> {
        let [mut digest, mut subject, mut message] = [name.key; 3];
        for (at, (argument, value)) in call.arguments.iter().zip(&arguments).enumerate() {
            let is_count = |next: &&Argument| matches!(next.shape, Shape::Scalar(Scalar::Int { bytes: 8, .. }));
            let count = call.arguments.get(at + 1).filter(is_count).map(|_| arguments[at + 1].bits);
            let own = argument_hash::of(&mut self.memory, argument, *value, count);
            message = mix(message, own);
            digest = if call.role == Role::Complains { digest } else { mix(digest, own) };
            if !value.is_pointer() {
                continue;
            }
            if matches!(self.memory.object(value.object).kind, ObjectKind::Input) && call.role != Role::Logs {
                let written: BTreeSet<i64> =
                    self.memory.object(value.object).writes.iter().map(|it| it.start).collect();
                self.minor_effects =
                    written.into_iter().fold(self.minor_effects, |all, at| all.wrapping_add(mix(name.key, at as u64)));
            }
            match self.memory.object(value.object).state {
                State::Freed => return fault(FaultKind::UseAfterFree, *value),
                State::Released if value.bits == 0 => self.memory.soft_fault(FaultKind::UseAfterRelease, *value),
                _ => {}
            }
            if at == 0 && argument.is_writable && matches!(self.memory.object(value.object).kind, ObjectKind::Input) {
                subject = mix(subject, own);
            }
        }
        // A call that only queries returns the same value every time, except in later iterations of a loop.
        let (key, source) = match call.role {
            Role::Asks => (mix(digest, self.count(mix(digest, std::ptr::from_ref(call) as u64))), ValueSource::Answer),
            _ => {
                // `while ((item = next(list)))` must end by itself, or every scenario would be spent on it.
                let is_late = self.count(mix(0, std::ptr::from_ref(call) as u64)) >= USUAL_ROUNDS;
                let ends = is_late && matches!(call.result, Shape::Scalar(Scalar::Pointer { .. }));
                (mix(subject, self.count(subject)), if ends { ValueSource::Remote } else { ValueSource::Status })
            }
        };
        let result = self.unknown(key, call.result, source, Label::Result(&name.name), allowed);
        if standard_results::results(&name.name, &arguments).is_some_and(|possible| !possible.contains(&result.bits)) {
            return Err(Stop::Unknowable);
        }
        if matches!(call.role, Role::Logs | Role::Complains) {
            self.minor_effects = self.minor_effects.wrapping_add(message);
        }
        if call.role == Role::Logs {
            return Ok(result);
        }
        self.last_call = key;
        self.note_ownership(call, &arguments);
        for (at, (argument, value)) in call.arguments.iter().zip(&arguments).enumerate() {
            if argument.is_writable && value.is_pointer() {
                self.clobber(mix(key, at as u64), name, argument, *value)?;
            }
        }
        self.events.push(Event { name, call, arguments, result, digest });
        if call.role == Role::NeverReturns { Err(Stop::Left) } else { Ok(result) }
    }

    fn note_ownership(&mut self, call: &Call, arguments: &[Value]) {
        let pointers = || call.arguments.iter().zip(arguments).filter(|(_, value)| value.is_pointer());
        // With several pointers, there is no telling which is released.
        let is_release = call.role == Role::Releases && pointers().count() == 1;
        for (argument, value) in pointers() {
            let object = self.memory.object_mut(value.object);
            object.is_handed_over |= argument.is_writable && call.role != Role::Asks;
            let is_address =
                matches!(argument.value, Expr::Member { .. }) || matches!(argument.shape, Shape::Record { .. });
            if is_release
                && value.bits == 0
                && !is_address
                && matches!(object.kind, ObjectKind::Input | ObjectKind::Heap)
            {
                object.state = State::Released;
            } else if is_release && matches!(object.kind, ObjectKind::Local) && !is_address {
                self.release_members(value.object);
            }
        }
    }

    /// A local structure is released for the sake of the buffers that callees put in it.
    fn release_members(&mut self, local: u32) {
        let filled_from =
            |write: &Write| if let Content::Initial { object, .. } = write.content { Some(object) } else { None };
        let mut sources: Vec<u32> = self.memory.object(local).writes.iter().filter_map(filled_from).collect();
        sources.retain(|source| matches!(self.memory.object(*source).label, Label::Output(_)));
        for object in &mut self.memory.objects {
            if matches!(object.label, Label::Within { object, .. } if sources.contains(&object))
                && object.stride == 1
                && object.state == State::Live
            {
                object.state = State::Released;
            }
        }
    }

    /// The callee may have written through a pointer.
    fn clobber(&mut self, key: u64, name: &'p Symbol, argument: &Argument, address: Value) -> Step<()> {
        let (kind, size) = (self.memory.object(address.object).kind, self.memory.object(address.object).size);
        let length = match (argument.shape, size) {
            (Shape::Scalar(Scalar::Pointer { stride }), _) if argument.is_output => stride.into(),
            (_, Some(size))
                if matches!(kind, ObjectKind::Local | ObjectKind::Heap) && (0..size).contains(&address.bits) =>
            {
                size - address.bits
            }
            _ => return Ok(()),
        };
        let object = self.memory.shared(key, ObjectKind::Input, Label::Output(&name.name)).object;
        let content = Content::Initial { object, shift: address.bits.wrapping_neg() };
        if matches!(kind, ObjectKind::Heap) && !argument.is_output {
            // Only what was unset, so that the run's own work can still be compared.
            let write = Write { start: address.bits, end: address.bits + length, content };
            self.memory.object_mut(address.object).writes.insert(0, write);
            return Ok(());
        }
        self.memory.write(address, length, content)
    }
}
