//! What a callee could tell of an argument, as a number that is equal for like arguments in different versions.

use super::memory::{Content, Label, Memory, ObjectKind, Value, Write};
use super::program::{Argument, Scalar, Shape};
use super::scenario::mix;

/// Bytes of a string or structure that tell it from others.
const TELLING_BYTES: i64 = 32;

/// `count` is the next argument, if that may be a length. The wording of a message does not count.
pub fn of(memory: &mut Memory, argument: &Argument, value: Value, count: Option<i64>) -> u64 {
    if !value.is_pointer() {
        return value.bits as u64;
    }
    let mut value = value;
    if let Shape::Record { size } = argument.shape {
        let copy = memory.create(ObjectKind::Local, Label::Named("an argument"), Some(size));
        value = memory.copy(copy, value, size).map_or(value, |()| copy);
    }
    let object = memory.object(value.object);
    let is_string = argument.shape == Shape::Scalar(Scalar::Pointer { stride: 1 });
    let room = object.size.map_or(TELLING_BYTES, |size| size.saturating_sub(value.bits).min(TELLING_BYTES));
    let count = count.filter(|count| is_string && !argument.is_writable && (1..=room).contains(count));
    match object.kind {
        ObjectKind::Text(text) if text.contains(&b' ') && count.is_none() => 1,
        ObjectKind::Local if argument.is_output => 2,
        _ if count.is_some() || is_string && (object.is_own() || matches!(object.kind, ObjectKind::Text(_))) => {
            let bytes = (0..count.unwrap_or(room)).map(|at| memory.peek(value.plus(at), Scalar::BYTE, None).bits);
            bytes.take_while(|byte| *byte != 0 || count.is_some()).fold(3, |all, byte| mix(all, byte as u64))
        }
        ObjectKind::Local | ObjectKind::Heap => {
            object.writes.iter().map(|write| of_write(memory, write)).fold(0, u64::wrapping_add)
        }

        _ => mix(object.key, value.bits as u64),
    }
}

/// A member that is copied by itself counts as it does in a copy of the whole. Zero counts as unset.
fn of_write(memory: &Memory, write: &Write) -> u64 {
    let copied = |at: i64, object: u32, offset: i64| mix(at as u64, mix(memory.object(object).key, offset as u64));
    match write.content {
        Content::Value { value, .. } => match memory.origin_of(value) {
            Some(input)
                if let Label::Within { object, offset, .. } = input.label
                    && input.value == value
                    && write.start % 8 == 0 =>
            {
                copied(write.start, object, offset)
            }
            _ if value.is_pointer() => mix(write.start as u64, memory.object(value.object).key),
            _ if value.bits != 0 => mix(write.start as u64, value.bits as u64),
            _ => 0,
        },
        Content::Initial { object, .. } if memory.object(object).is_own() => 0,
        Content::Initial { object, shift } => {
            let words = (write.start..write.end.min(write.start + TELLING_BYTES)).step_by(8);
            words.map(|at| copied(at, object, at + shift)).fold(0, u64::wrapping_add)
        }
        Content::Fill(_) => 0,
    }
}
