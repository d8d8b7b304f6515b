//! The interpreter: runs one function in one scenario.
//!
//! A [`Run`] records what is needed to compare it with another: how it ended, its memory, and the calls that it made.
//! It also records the operands of its comparisons, which guide the search for new scenarios. Steps and depth are
//! bounded. Where the interpreter cannot tell what the code would do, the run ends as `Stop::Unknowable`, which is not
//! counted as a fault of the code.

use std::collections::HashSet;

use super::arithmetic::{self, wrapped};
use super::branch_hints::SeenComparisons;
use super::calls::Event;
use super::fault::{FaultKind, Step, Stop, fault};
use super::memory::{Input, Label, Memory, ObjectKind, Value};
use super::program::{Body, Expr, Function, Instruction, Operator, Program, Scalar, Shape, Yields};
use super::scenario::{ByKey, Scenario, ValueSource, mix};

/// Instructions, after which a run counts as endless.
pub const MOST_STEPS: u32 = 2000;
const DEEPEST_EXPRESSION: u32 = 400;
/// So that one huge expression is bounded too.
const NODES_A_STEP: u32 = 64;
const PARAMETERS: u64 = 1;

/// The functions that are run and not just recorded, by key. All versions must agree on them.
pub type Followed = HashSet<u64>;

pub struct Machine<'p> {
    pub memory: Memory<'p>,
    pub followed: &'p Followed,
    pub events: Vec<Event<'p>>,
    pub seen_comparisons: SeenComparisons,
    pub steps: u32,
    /// An unsigned subtraction went below zero, which hints at a scenario that breaks an invariant.
    pub has_wrapped: bool,
    pub call_counts: ByKey<u64>,
    pub last_call: u64,
    /// A digest of what seldom matters: the calls that seem only to log or to report an error, and which members of an
    /// input had been written when a callee was given it.
    pub minor_effects: u64,
    pub active: Vec<&'p Function>,
    /// The keys of the functions that were run.
    pub entered: Vec<u64>,
    slots: Vec<Value>,
    frame: usize,
    depth: u32,
    nodes: u32,
    old: Value,
}

pub struct Run<'p> {
    pub machine: Machine<'p>,
    pub result: Shape,
    pub end: Step<Value>,
    inputs_read: usize,
}

impl<'p> Run<'p> {
    /// Without those that were invented afterwards, to compare it with another.
    pub fn inputs(&self) -> &[Input<'p>] {
        &self.machine.memory.inputs[..self.inputs_read]
    }
}

pub fn run<'p>(
    program: &'p Program,
    function: &'p Function,
    followed: &'p Followed,
    scenario: &'p Scenario,
) -> Run<'p> {
    let mut machine = Machine {
        memory: Memory::new(program, scenario),
        followed,
        events: Vec::new(),
        seen_comparisons: SeenComparisons::default(),
        steps: 0,
        has_wrapped: false,
        call_counts: ByKey::default(),
        last_call: 0,
        minor_effects: 0,
        active: Vec::new(),
        entered: Vec::new(),
        slots: Vec::with_capacity(64),
        frame: 0,
        depth: 0,
        nodes: 0,
        old: Value::UNSET,
    };
    let parameter = |(at, (name, shape)): (usize, &'p (Box<str>, Shape))| {
        machine.unknown(parameter_key(at), *shape, ValueSource::Data, Label::Named(name), &[])
    };
    let arguments: Vec<Value> = function.parameters.iter().enumerate().map(parameter).collect();
    let end = machine.enter(function, &arguments).and_then(|value| match function.result {
        Shape::Nothing => Ok(Value::default()),
        _ => set(value),
    });
    Run { inputs_read: machine.memory.inputs.len(), machine, result: function.result, end }
}

pub fn parameter_key(at: usize) -> u64 {
    mix(PARAMETERS, at as u64)
}

/// An unset value may be copied, but not used.
pub fn set(value: Value) -> Step<Value> {
    if value.is_unset() { fault(FaultKind::Unset, value) } else { Ok(value) }
}

impl<'p> Machine<'p> {
    pub fn unknown(&mut self, key: u64, shape: Shape, source: ValueSource, label: Label<'p>, allowed: &[i64]) -> Value {
        match shape {
            Shape::Nothing => Value::default(),
            Shape::Scalar(scalar) => self.memory.invent(key, scalar, source, label, allowed),
            Shape::Record { .. } => self.memory.shared(key, ObjectKind::Input, label),
        }
    }

    pub fn enter(&mut self, function: &'p Function, arguments: &[Value]) -> Step<Value> {
        let body = function.body.as_ref().ok_or(Stop::Unknowable)?;
        let outer = std::mem::replace(&mut self.frame, self.slots.len());
        self.slots.extend(arguments.iter().take(function.parameters.len()));
        self.slots.resize(self.frame + body.slots, Value::UNSET);
        self.active.push(function);
        self.entered.push(function.name.key);
        let returned = self.execute(body, &body.code)?;
        self.active.pop();
        self.slots.truncate(self.frame);
        self.frame = outer;
        Ok(returned.err().unwrap_or(Value::UNSET))
    }

    pub fn tick(&mut self) -> Step<()> {
        self.steps += 1;
        if self.steps > MOST_STEPS { fault(FaultKind::Endless, Value::default()) } else { Ok(()) }
    }

    /// The last value, or as an error the one returned.
    fn execute(&mut self, body: &'p Body, code: &'p [Instruction]) -> Step<Result<Value, Value>> {
        let (mut next, mut last) = (0, Value::UNSET);
        while let Some(instruction) = code.get(next) {
            self.tick()?;
            next += 1;
            match instruction {
                Instruction::Evaluate(expr) => last = self.evaluate(expr)?,
                Instruction::Jump(label) => next = body.labels[*label],
                Instruction::JumpIf(test, label) if self.evaluate(test)?.bits != 0 => next = body.labels[*label],
                Instruction::JumpIf(..) => {}
                Instruction::Return(None) => return Ok(Err(Value::UNSET)),
                Instruction::Return(Some(expr)) => return Ok(Err(self.evaluate(expr)?)),
            }
        }
        Ok(Ok(last))
    }

    pub fn evaluate(&mut self, expr: &'p Expr) -> Step<Value> {
        match expr {
            Expr::Number(bits) => Ok(Value::number(*bits)),
            Expr::Slot(slot) => Ok(self.slots[self.frame + slot]),
            _ if self.depth > DEEPEST_EXPRESSION => Err(Stop::Unknowable),
            _ => {
                (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
                if self.nodes.is_multiple_of(NODES_A_STEP) {
                    self.tick()?;
                }
                let value = self.evaluate_parts(expr);
                self.depth -= 1;
                value
            }
        }
    }

    fn evaluate_parts(&mut self, expr: &'p Expr) -> Step<Value> {
        match expr {
            Expr::Old => Ok(self.old),
            Expr::Local { slot, size, name } => {
                if self.slots[self.frame + slot].is_unset() {
                    let size = set(self.evaluate(size)?)?.bits;
                    self.slots[self.frame + slot] =
                        self.memory.create(ObjectKind::Local, Label::Named(name), Some(size));
                }
                Ok(self.slots[self.frame + slot])
            }
            Expr::Load { address, scalar, member } => {
                let address = self.evaluate(address)?;
                self.memory.load(address, *scalar, member.as_deref())
            }
            Expr::Assign { target, value, yields } => self.assign(target, value, *yields),
            Expr::Member { base, offset, .. } => Ok(self.evaluate(base)?.plus(*offset)),
            Expr::Element { base, index, stride, bound } => {
                let (base, index) = (self.evaluate(base)?, set(self.evaluate(index)?)?);
                let address = base.plus(index.bits.wrapping_mul(*stride));
                if let Some(bound) = bound {
                    self.seen_comparisons.compare(
                        mix(*bound as u64, *stride as u64),
                        true,
                        Scalar::LONG,
                        [index, Value::number(*bound)],
                    );
                    if !(0..*bound).contains(&index.bits) {
                        return fault(FaultKind::ReadOutside, address);
                    }
                }
                Ok(address)
            }
            Expr::Binary { operator, scalar, operands, site } => {
                let operands = [set(self.evaluate(&operands[0])?)?, set(self.evaluate(&operands[1])?)?];
                self.operate(*operator, *scalar, operands, (*site).into())
            }
            Expr::Convert { from, to, value } => Ok(match self.evaluate(value)? {
                value if value.is_unset() || value.is_pointer() && to.size() == 8 => value,
                value => Value { bits: arithmetic::convert(*from, *to, value.bits), object: 0, ..value },
            }),
            Expr::Choose(parts) => {
                let holds = self.evaluate(&parts[0])?.bits != 0;
                self.evaluate(&parts[if holds { 1 } else { 2 }])
            }
            Expr::Sequence(parts) => parts.iter().try_fold(Value::UNSET, |_, part| self.evaluate(part)),
            Expr::Copy { to, from, size } => {
                let from = from.as_ref().map(|from| self.evaluate(from)).transpose()?;
                let to = self.evaluate(to)?;
                match from {
                    Some(from) => self.memory.copy(to, from, *size)?,
                    None => self.memory.fill(to, 0, *size)?,
                }
                Ok(to)
            }
            Expr::Call(call) => self.call(call),
            Expr::Block(code) => {
                let body = self.active.last().and_then(|function| function.body.as_ref()).ok_or(Stop::Unknowable)?;
                self.execute(body, code)?.map_err(|_| Stop::Unknowable)
            }
            constant => self.memory.constant(constant).ok_or(Stop::Unknowable),
        }
    }

    fn assign(&mut self, target: &'p Expr, value: &'p Expr, yields: Yields) -> Step<Value> {
        let (address, scalar, member) = match target {
            Expr::Load { address, scalar, member } => (self.evaluate(address)?, *scalar, member.as_deref()),
            _ => (Value::UNSET, Scalar::LONG, None),
        };
        let old = match target {
            Expr::Slot(slot) => self.slots[self.frame + slot],
            _ if yields == Yields::Value => Value::UNSET,
            _ => self.memory.load(address, scalar, member)?,
        };
        let outer = std::mem::replace(&mut self.old, old);
        let mut new = self.evaluate(value)?;
        self.old = outer;
        new.bits = wrapped(scalar, new.bits);
        match target {
            Expr::Slot(slot) => self.slots[self.frame + slot] = new,
            _ => self.memory.store(address, scalar, member, new)?,
        }
        Ok(if yields == Yields::Old { old } else { new })
    }

    pub fn operate(&mut self, operator: Operator, scalar: Scalar, [left, right]: [Value; 2], site: u64) -> Step<Value> {
        let is_equality = matches!(operator, Operator::Equal | Operator::Unequal);
        let are_unrelated = left.object != right.object;
        if operator.compares()
            || are_unrelated && operator == Operator::Subtract && left.is_pointer() && right.is_pointer()
        {
            self.seen_comparisons.compare(site, !is_equality, scalar, [left, right]);
        } else if operator == Operator::And && !are_unrelated {
            self.seen_comparisons.mask(site, [left, right]);
        }
        if left.is_pointer() || right.is_pointer() {
            return Ok(match operator {
                _ if are_unrelated && is_equality => Value::number((operator == Operator::Unequal).into()),
                Operator::Add | Operator::Subtract if !right.is_pointer() => {
                    left.plus(if operator == Operator::Add { right.bits } else { right.bits.wrapping_neg() })
                }
                _ if are_unrelated => return Err(Stop::Unknowable),
                _ => Value::number(
                    arithmetic::apply(operator, Scalar::LONG, left.bits, right.bits).unwrap_or_default().0,
                ),
            });
        }
        let Some((bits, overflows)) = arithmetic::apply(operator, scalar, left.bits, right.bits) else {
            return fault(FaultKind::DivisionByZero, right);
        };
        match (operator, scalar) {
            (Operator::Divide | Operator::Remainder, _) if !overflows => {
                self.seen_comparisons.compare(site, false, scalar, [right, Value::default()])
            }
            (Operator::ShiftLeft, _) if (0..scalar.size() * 8).contains(&right.bits) => {}
            (_, Scalar::Int { signed: true, .. }) if overflows => self.memory.soft_fault(FaultKind::Overflow, left),
            (Operator::Subtract, _) => self.has_wrapped |= overflows && left != Value::default(),
            _ => {}
        }
        let origin = if operator.compares() {
            0
        } else if left.origin != 0 {
            left.origin
        } else {
            right.origin
        };
        Ok(Value { bits, object: 0, origin })
    }
}
