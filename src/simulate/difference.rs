//! Lists the ways in which a run differs from the real fix's run in the same scenario.
//!
//! It compares what a caller could observe: faults, the result, writes to memory, calls with effects, and what was
//! freed or leaked. Each [`Difference`] has a topic, by which `trial` can tell whether an answer differs from the real
//! fix in the same respect as the bug does.

use std::collections::BTreeSet;

use super::calls::Event;
use super::describe;
use super::fault::{FaultKind, Stop};
use super::machine::{MOST_STEPS, Run};
use super::memory::{Content, Label, Memory, Object, ObjectKind, State, Value};
use super::program::{Role, Scalar, Shape};
use super::scenario::{ValueSource, mix};
use super::stores::Pairing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aspect {
    Fault(FaultKind),
    /// Whether it returns at all.
    End,
    Result,
    /// Two results that both tell of a failure.
    ErrorCode,
    Store(u64),
    MissingCall(u64),
    ExtraCall(u64),
    Order,
    Freed(u64),
    Leak,
    Reach(u64),
}

impl Aspect {
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Fault(_) | Self::Leak | Self::Freed(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub aspect: Aspect,
    /// What the real fix does, and what the other does instead. None for one that only lacks what the other does.
    pub fix: Option<String>,
    pub other: Option<String>,
}

impl Difference {
    pub fn new(aspect: Aspect, fix: impl Into<Option<String>>, other: impl Into<Option<String>>) -> Self {
        Self { aspect, fix: fix.into(), other: other.into() }
    }
}

fn ending(run: &Run) -> String {
    let memory = &run.machine.memory;
    match (run.end, run.result) {
        (Ok(value), Shape::Scalar(scalar)) => format!("returns {}", describe::value(memory, value, scalar)),
        (Ok(_), _) => "returns".to_owned(),
        (Err(Stop::Fault(fault)), _) => describe::fault(memory, fault),
        _ => format!("ends in {}()", run.machine.events.last().map_or("", |event| &event.name.name)),
    }
}

/// None where there is no telling. The real fix must have run to its end.
pub fn between<'p>(fix: &mut Run<'p>, other: &mut Run<'p>) -> Option<Vec<Difference>> {
    let in_ending = |aspect, fix: &Run, other: &Run| Difference::new(aspect, ending(fix), ending(other));
    let (expected, given) = match (fix.end, other.end) {
        (_, Err(Stop::Unknowable)) => return None,
        (_, Err(Stop::Fault(fault))) if fault.kind == FaultKind::Endless && fix.machine.steps > MOST_STEPS / 8 => {
            return None;
        }
        (_, Err(Stop::Fault(fault))) => return Some(vec![in_ending(Aspect::Fault(fault.kind), fix, other)]),
        (Ok(expected), Ok(given)) => (expected, given),
        (Err(Stop::Left), Err(Stop::Left)) => return Some(calls(fix, other)),
        _ => return Some(vec![in_ending(Aspect::End, fix, other)]),
    };
    let mut all = Vec::new();
    for soft_fault in &other.machine.memory.soft_faults {
        if fix.machine.memory.soft_faults.iter().all(|own| own.kind != soft_fault.kind) {
            all.push(Difference::new(
                Aspect::Fault(soft_fault.kind),
                ending(fix),
                describe::fault(&other.machine.memory, *soft_fault),
            ));
        }
    }
    let reach = reaches(&fix.machine.memory, &other.machine.memory);
    let mut pairing = Pairing::new(&mut fix.machine.memory, &mut other.machine.memory);
    let is_same_result = match fix.result {
        Shape::Record { size } => pairing.same_record(expected, given, size),
        Shape::Scalar(scalar) => pairing.same(expected, given, scalar),
        Shape::Nothing => true,
    };
    let stores = pairing.stores();
    if !is_same_result {
        let is_status = |run: &Run, value: Value| {
            run.machine.memory.origin_of(value).is_none_or(|input| input.source == ValueSource::Status)
        };
        let is_code = matches!(fix.result, Shape::Scalar(Scalar::Int { .. }))
            && is_status(fix, expected)
            && is_status(other, given);
        let are_failures = is_code
            && expected.bits != 0
            && given.bits != 0
            && (expected.origin != 0 || expected.bits.signum() == given.bits.signum());
        all.push(in_ending(if are_failures { Aspect::ErrorCode } else { Aspect::Result }, fix, other));
    }
    all.extend(stores);
    all.extend(calls(fix, other));
    all.extend(ownership(fix, other, [expected, given]));
    all.extend(reach);
    Some(all)
}

/// An input has no known length, so the real fix's use of it is the only bound.
fn reaches(fix: &Memory, other: &Memory) -> Option<Difference> {
    other.objects.iter().zip(1..).filter(|(object, _)| matches!(object.kind, ObjectKind::Input)).find_map(
        |(object, at)| {
            let allowed = fix
                .find(object.key)
                .map(|own| fix.object(own))
                .map_or((0, 0), |own| (own.reach.0, own.reach.1.max(own.scanned)));
            let offset = if object.reach.0 < allowed.0 {
                object.reach.0
            } else {
                (object.reach.1 > allowed.1).then_some(object.reach.1 - 1)?
            };
            let element =
                describe::name(other, Label::Within { object: at, offset, size: object.stride, member: None });
            Some(Difference::new(Aspect::Reach(object.key), None, format!("touches {element}")))
        },
    )
}

/// The calls that leave a trace. Making something only to release it leaves none.
fn effects<'r, 'p>(run: &'r Run<'p>) -> Vec<&'r Event<'p>> {
    let events = &run.machine.events;
    let uses = |event: &Event, object: u32| event.arguments.iter().any(|argument| argument.object == object);
    let is_wasted = |made: &&Event| {
        let mut users =
            events.iter().filter(|event| event.call.role != Role::Asks && uses(event, made.result.object)).peekable();
        made.result.is_pointer() && users.peek().is_some() && users.all(|event| event.call.role == Role::Releases)
    };
    let wasted: Vec<u32> = events.iter().filter(is_wasted).map(|made| made.result.object).collect();
    let is_effect = |event: &&Event| match event.call.role {
        Role::Asks => false,
        Role::Releases => {
            let mut given = event.call.arguments.iter().zip(&event.arguments);
            let last_pointer =
                given.rfind(|(argument, _)| !matches!(argument.shape, Shape::Scalar(Scalar::Int { .. })));
            let is_nothing = last_pointer.is_some_and(|(_, value)| !value.is_pointer());
            !is_nothing && !wasted.iter().any(|object| uses(event, *object))
        }
        _ => !wasted.contains(&event.result.object),
    };
    events.iter().filter(is_effect).collect()
}

fn calls(fix: &Run, other: &Run) -> Vec<Difference> {
    let (expected, given) = (effects(fix), effects(other));
    let told = |run: &Run, event: &Event| format!("calls {}", describe::call(&run.machine.memory, event));
    let mut extra: Vec<Option<&Event>> = given.iter().copied().map(Some).collect();
    let mut take = |is_wanted: &dyn Fn(&Event) -> bool| {
        let at = extra.iter().position(|event| event.is_some_and(is_wanted))?;
        extra[at].take().map(|_| at)
    };
    let places: Vec<Option<usize>> = expected.iter().map(|event| take(&|other| other.digest == event.digest)).collect();
    let mut all = Vec::new();
    for (event, _) in expected.iter().zip(&places).filter(|(_, place)| place.is_none()) {
        let instead = take(&|other| other.name.key == event.name.key).map(|at| told(other, given[at]));
        all.push(Difference::new(Aspect::MissingCall(event.name.key), told(fix, event), instead));
    }
    all.extend(
        extra
            .into_iter()
            .flatten()
            .map(|event| Difference::new(Aspect::ExtraCall(event.name.key), None, told(other, event))),
    );
    let shares_object = |a: &Event, b: &Event| {
        let is_data = |value: &&Value| {
            value.is_pointer() && !matches!(fix.machine.memory.object(value.object).kind, ObjectKind::Text(_))
        };
        a.arguments
            .iter()
            .filter(is_data)
            .any(|own| b.arguments.iter().any(|other| (other.object, other.bits) == (own.object, own.bits)))
    };
    let mut pairs = (0..expected.len().min(30)).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    if all.is_empty()
        && let Some((a, b)) = pairs.find(|(a, b)| places[*a] > places[*b] && shares_object(expected[*a], expected[*b]))
    {
        let (first, second) = (&expected[a].name.name, &expected[b].name.name);
        all.push(Difference::new(
            Aspect::Order,
            format!("calls {first}() before {second}()"),
            "calls it after".to_owned(),
        ));
    }
    all
}

/// The blocks that are neither freed nor reachable, each with whether some callee may have kept it.
fn lost(memory: &Memory, result: Value) -> Vec<(u32, bool)> {
    let all = || memory.objects.iter().zip(1u32..);
    let is_root = |object: &Object| !object.is_own() && object.state != State::Freed || object.state == State::Released;
    let mut reached: BTreeSet<u32> = BTreeSet::new();
    let mut spread = |mut waiting: Vec<u32>| {
        while let Some(object) = waiting.pop() {
            if reached.insert(object) && memory.object(object).state != State::Freed {
                waiting.extend(memory.object(object).writes.iter().filter_map(|write| match write.content {
                    Content::Value { value, .. } if value.is_pointer() => Some(value.object),
                    _ => None,
                }));
            }
        }
        reached.clone()
    };
    let blocks: Vec<u32> = all()
        .filter(|(it, _)| matches!(it.kind, ObjectKind::Heap) && it.state == State::Live)
        .map(|(_, at)| at)
        .collect();
    if blocks.is_empty() {
        return Vec::new();
    }
    let kept = spread(
        all()
            .filter(|(it, _)| is_root(it))
            .map(|(_, at)| at)
            .chain(result.is_pointer().then_some(result.object))
            .collect(),
    );
    let lent = spread(all().filter(|(it, _)| it.is_handed_over).map(|(_, at)| at).collect());
    blocks.into_iter().filter(|block| !kept.contains(block)).map(|block| (block, lent.contains(&block))).collect()
}

fn ownership(fix: &Run, other: &Run, results: [Value; 2]) -> Vec<Difference> {
    let (expected, given) = (&fix.machine.memory, &other.machine.memory);
    let mut all = Vec::new();
    let (own_lost, other_lost) = (lost(expected, results[0]), lost(given, results[1]));
    let lent = |lost: &[(u32, bool)]| lost.iter().filter(|(_, is_lent)| *is_lent).count();
    if let Some((block, _)) = other_lost.last().filter(|_| other_lost.len() > own_lost.len()) {
        all.push(Difference::new(Aspect::Leak, None, format!("leaks {}", describe::object(given, *block))));
    } else if lent(&other_lost) < lent(&own_lost)
        && given.objects.iter().any(|it| it.is_own() && it.is_handed_over && it.state == State::Freed)
    {
        all.push(Difference::new(Aspect::Freed(0), None, "frees a block that it has passed on".to_owned()));
    }
    for (memory, counterpart, is_fix) in [(expected, given, true), (given, expected, false)] {
        for (object, at) in memory.objects.iter().zip(1..).filter(|(it, _)| !it.is_own() && it.state == State::Freed) {
            if counterpart.find(object.key).is_none_or(|own| counterpart.object(own).state == State::Live) {
                let mut sides = [Some(format!("frees {}", describe::object(memory, at))), None];
                sides.rotate_left(usize::from(!is_fix));
                let [fix, other] = sides;
                all.push(Difference::new(Aspect::Freed(mix(object.key, is_fix.into())), fix, other));
            }
        }
    }
    all
}
