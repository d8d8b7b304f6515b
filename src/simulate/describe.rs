//! Puts values, faults and scenarios into words that a programmer can check.

use super::arithmetic::{exact, float};
use super::calls::Event;
use super::fault::{Fault, FaultKind};
use super::machine::Run;
use super::memory::{Input, Label, Memory, ObjectKind, Value, cell_key};
use super::program::{Scalar, Shape};
use super::scenario::{ChosenValue, ValueSource, implausibility};

const MOST_BYTES_TOLD: usize = 24;

pub fn name(memory: &Memory, label: Label) -> String {
    match label {
        Label::Named(name) => name.to_owned(),
        Label::Result(callee) => format!("{callee}()"),
        Label::Output(callee) => format!("{callee}()'s output"),
        Label::Within { object, offset, size, member } => {
            let owner = memory.object(object);
            let base = name(memory, owner.label);
            let is_variable =
                matches!(owner.kind, ObjectKind::Global | ObjectKind::Local) || matches!(owner.label, Label::Output(_));
            if let (Label::Output(callee), Some(member)) = (owner.label, member) {
                return format!("({member} after {callee}())");
            }
            let index = offset.div_euclid(owner.stride.max(size));
            match member {
                Some(member) if let Some(rest) = member.strip_prefix("[…]") => format!("{base}[{index}]{rest}"),
                Some(member) if is_variable => format!("{base}.{member}"),
                Some(member) => format!("{base}->{member}"),
                None if is_variable && offset == 0 => base,
                None => format!("{base}[{}]", offset.div_euclid(size.max(1))),
            }
        }
    }
}

pub fn object(memory: &Memory, object: u32) -> String {
    match memory.object(object) {
        own if matches!(own.kind, ObjectKind::Heap) => format!("the block from {}", name(memory, own.label)),
        own => name(memory, own.label),
    }
}

pub fn value(memory: &Memory, value: Value, scalar: Scalar) -> String {
    match scalar {
        _ if value.is_unset() => "unset".to_owned(),
        _ if value.is_pointer() => match (memory.object(value.object).kind, value.bits) {
            (ObjectKind::Text(text), _) => format!("\"{}\"", text[..text.len().min(30)].escape_ascii()),
            (ObjectKind::Local | ObjectKind::Global, _) => format!("&{}", object(memory, value.object)),
            (_, 0) => object(memory, value.object),
            (_, offset) => format!("{} + {offset} bytes", object(memory, value.object)),
        },
        Scalar::Pointer { .. } if value.bits == 0 => "NULL".to_owned(),
        Scalar::Float { .. } => format!("{:?}", float(value.bits)),
        _ => exact(scalar, value.bits).to_string(),
    }
}

pub fn call(memory: &Memory, event: &Event) -> String {
    let shown = event.call.arguments.iter().zip(&event.arguments).map(|(argument, given)| match argument.shape {
        Shape::Scalar(scalar) => value(memory, *given, scalar),
        _ => "…".to_owned(),
    });
    format!("{}({})", event.name.name, shown.collect::<Vec<_>>().join(", "))
}

pub fn fault(memory: &Memory, Fault { kind, at }: Fault) -> String {
    let input = memory.origin_of(at);
    let what = match input {
        _ if at.is_pointer() => object(memory, at.object),
        Some(input) => name(memory, input.label),
        None => "a pointer".to_owned(),
    };
    match kind {
        FaultKind::Null => format!("dereferences {what}, which is NULL"),
        FaultKind::ReadOutside => format!("reaches out of bounds at byte {} of {what}", at.bits),
        FaultKind::WriteOutside => format!("writes out of bounds, from byte {} of {what}", at.bits),
        FaultKind::UseAfterFree => format!("uses {what} after it is freed"),
        FaultKind::UseAfterRelease => format!("uses {what} after releasing it"),
        FaultKind::DoubleFree => format!("frees {what} twice"),
        FaultKind::BadFree => format!("frees {what}, which is not the start of a block"),
        FaultKind::Unset => "uses a value that was never set".to_owned(),
        FaultKind::DivisionByZero => "divides by zero".to_owned(),
        FaultKind::Assertion => "fails an assertion or aborts".to_owned(),
        FaultKind::Endless => "loops for ever".to_owned(),
        FaultKind::Overflow => "overflows a signed integer".to_owned(),
    }
}

/// An input as in `n = 3`, or the bytes of a string together.
pub struct Phrase {
    pub text: String,
    /// Above 0 if the value is unusual, or the search chose it.
    pub weight: u32,
    /// The key and value of each.
    pub inputs: Vec<(u64, i64)>,
}

/// The inputs that the runs read.
pub fn inputs(runs: &[&Run]) -> Vec<Phrase> {
    let mut told: Vec<(&Memory, &Input)> = Vec::new();
    for (memory, input) in
        runs.iter().flat_map(|run| run.inputs().iter().map(move |input| (&run.machine.memory, input)))
    {
        if input.choice != ChosenValue::Fresh && told.iter().all(|(_, other)| other.key != input.key) {
            told.push((memory, input));
        }
    }
    let mut phrases = Vec::new();
    while let Some((memory, input)) = told.first().copied() {
        let is_chosen = |input: &Input| memory.scenario.choices.iter().any(|(key, _)| *key == input.key);
        let weight =
            |input: &Input| implausibility(input.choice, input.scalar, input.source) + u32::from(is_chosen(input));
        let mut bytes: Vec<&Input> = Vec::new();
        if let (ValueSource::Byte, Label::Within { object, member: None, .. }) = (input.source, input.label) {
            let key = |at: usize| cell_key(memory.object(object).key, at as i64, Scalar::BYTE);
            bytes.extend((0..).map_while(|at| told.iter().map(|(_, input)| *input).find(|input| input.key == key(at))));
            if bytes.len() > 1 && bytes.iter().any(|byte| byte.key == input.key) {
                let text: Vec<u8> = bytes.iter().take(MOST_BYTES_TOLD).map(|byte| byte.value.bits as u8).collect();
                let (text, rest) = text.strip_suffix(&[0]).map_or((&text[..], "…"), |whole| (whole, ""));
                let most = bytes.iter().map(|byte| weight(byte)).max().unwrap_or(0);
                let text = format!("{} = \"{}{rest}\"", self::object(memory, object), text.escape_ascii());
                phrases.push(Phrase {
                    text,
                    weight: most,
                    inputs: bytes.iter().map(|it| (it.key, it.value.bits)).collect(),
                });
                told.retain(|(_, input)| bytes.iter().all(|byte| byte.key != input.key));
                continue;
            }
        }
        let shown = match input.source {
            ValueSource::Byte => format!("'{}'", [input.value.bits as u8].escape_ascii()),
            _ => value(memory, input.value, input.scalar),
        };
        let text = format!("{} = {shown}", name(memory, input.label));
        phrases.push(Phrase { text, weight: weight(input), inputs: vec![(input.key, input.value.bits)] });
        told.remove(0);
    }
    phrases
}
