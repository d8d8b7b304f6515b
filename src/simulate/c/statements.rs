//! Statements, as instructions and jumps.

use std::collections::{HashMap, HashSet};

use super::tokens::is_name;
use super::types::{Signature, Type, promoted};
use super::{Binding, Parser, Typed};
use crate::simulate::program::{Body, Expr, Instruction, Yields};

const UNPLACED: usize = usize::MAX;

/// The function being lowered.
#[derive(Default)]
pub struct Builder<'t> {
    pub name: &'t str,
    /// The names that follow an `&` somewhere in it.
    pub addressed: HashSet<&'t str>,
    body: Body,
    result: Option<Type>,
    last_value: Option<Type>,
    named_labels: HashMap<&'t str, usize>,
    on_break: Option<usize>,
    on_continue: Option<usize>,
    /// Of the innermost `switch`: each range of values, or None for `default`, with its label.
    cases: Vec<(Option<[i64; 2]>, usize)>,
}

impl<'t> Builder<'t> {
    pub fn new_slot(&mut self) -> usize {
        self.body.slots += 1;
        self.body.slots - 1
    }

    fn new_label(&mut self) -> usize {
        self.body.labels.push(UNPLACED);
        self.body.labels.len() - 1
    }

    fn place(&mut self, label: usize) {
        self.body.labels[label] = self.body.code.len();
    }

    fn here(&mut self) -> usize {
        let label = self.new_label();
        self.place(label);
        label
    }

    fn label_named(&mut self, name: &'t str) -> usize {
        let label = self.named_labels.get(name).copied().unwrap_or_else(|| self.new_label());
        *self.named_labels.entry(name).or_insert(label)
    }
}

impl<'t> Parser<'t> {
    pub fn emit(&mut self, instruction: Instruction) {
        self.builder.body.code.push(instruction);
    }

    pub fn body(&mut self, name: &'t str, signature: &Signature, end: usize) -> Option<Body> {
        let tokens = &self.tokens[self.at..end];
        let after_ampersand = tokens.iter().enumerate().filter(|(_, token)| **token == "&");
        let addressed =
            after_ampersand.filter_map(|(at, _)| tokens[at + 1..].iter().find(|token| **token != "(").copied());
        self.builder = Builder {
            name,
            addressed: addressed.collect(),
            result: Some(signature.result.clone()),
            ..Builder::default()
        };
        self.builder.body.slots = signature.parameters.len();
        for (slot, (name, kind)) in signature.parameters.iter().enumerate() {
            let Some(name) = self.tokens[self.at..end].iter().copied().find(|token| token == name) else { continue };
            let (variable, passed) =
                (self.variable(name, kind.clone()), Typed { expr: Expr::Slot(slot), kind: kind.clone() });
            let is_plain = matches!(variable.expr, Expr::Slot(_));
            self.bind(name, Binding::Value(if is_plain { passed.clone() } else { variable.clone() }));
            if !is_plain {
                let copy = self.assign(variable, passed, Yields::Value)?;
                self.emit(Instruction::Evaluate(copy.expr));
            }
        }
        self.statement()?;
        Some(std::mem::take(&mut self.builder.body)).filter(|body| !body.labels.contains(&UNPLACED))
    }

    /// GNU's `({ … })`, which no jump may leave.
    pub fn block_as_value(&mut self) -> Option<Typed> {
        let (outer, first_label) = (std::mem::take(&mut self.builder.body.code), self.builder.body.labels.len());
        let named = self.builder.named_labels.len();
        let lowered = self.statement();
        let code = std::mem::replace(&mut self.builder.body.code, outer);
        let leaves = code.iter().any(|instruction| match instruction {
            Instruction::Jump(label) | Instruction::JumpIf(_, label) => *label < first_label,
            other => matches!(other, Instruction::Return(_)),
        });
        let kind = self.builder.last_value.take().unwrap_or(Type::Void);
        lowered
            .filter(|()| !leaves && named == self.builder.named_labels.len())
            .map(|()| Typed { expr: Expr::Block(code), kind })
    }

    fn statement(&mut self) -> Option<()> {
        self.nested(|parser| {
            while parser.label()? {}
            let start = parser.at;
            match parser.next()? {
                "{" => parser.scoped(|parser| {
                    while !parser.eat("}") {
                        parser.statement()?;
                    }
                    Some(())
                }),
                ";" => Some(()),
                "if" => parser.branches(),
                "switch" => parser.switch(),
                kind @ ("while" | "do" | "for") => parser.scoped(|parser| parser.repetition(kind)),
                kind @ ("return" | "break" | "continue" | "goto") => parser.jump(kind),
                token => {
                    parser.at = start;
                    if token == "}" { Some(()) } else { parser.simple_statement() }
                }
            }
        })
    }

    fn simple_statement(&mut self) -> Option<()> {
        if self.starts_type(0) {
            return self.declaration();
        }
        let value = self.expression()?;
        self.builder.last_value = Some(value.kind);

        self.emit(Instruction::Evaluate(value.expr));
        self.expect(";")
    }

    /// Whether there was one.
    fn label(&mut self) -> Option<bool> {
        if self.eat("case") {
            let low = self.constant()?;
            let high = if self.eat("...") { self.constant()? } else { low };
            let label = self.builder.here();
            self.builder.cases.push((Some([low, high]), label));
        } else if self.eat("default") {
            let label = self.builder.here();
            self.builder.cases.push((None, label));
        } else if is_name(self.peek()) && self.ahead(1) == ":" {
            let name = self.next()?;
            let label = self.builder.label_named(name);
            self.builder.place(label);
        } else {
            return Some(false);
        }
        self.expect(":").map(|()| true)
    }

    fn jump(&mut self, kind: &str) -> Option<()> {
        let instruction = match kind {
            "break" => Instruction::Jump(self.builder.on_break?),
            "continue" => Instruction::Jump(self.builder.on_continue?),
            "goto" => {
                let name = self.next()?;
                Instruction::Jump(self.builder.label_named(name))
            }
            _ if self.peek() == ";" => Instruction::Return(None),
            _ => {
                let value = self.expression()?;
                Instruction::Return(Some(self.converted(value, &self.builder.result.clone()?)?))
            }
        };
        self.emit(instruction);
        self.expect(";")
    }

    fn in_brackets(&mut self) -> Option<Typed> {
        self.expect("(")?;
        let value = self.expression()?;
        self.expect(")").map(|()| value)
    }

    fn jump_unless(&mut self, condition: Typed, label: usize) -> Option<()> {
        let opposite = Box::new([self.truth(condition)?, Expr::Number(0), Expr::Number(1)]);
        self.emit(Instruction::JumpIf(Expr::Choose(opposite), label));
        Some(())
    }

    fn branches(&mut self) -> Option<()> {
        let end = self.builder.new_label();
        loop {
            let (condition, otherwise) = (self.in_brackets()?, self.builder.new_label());
            self.jump_unless(condition, otherwise)?;
            self.statement()?;
            let has_else = self.eat("else");
            if has_else {
                self.emit(Instruction::Jump(end));
            }
            self.builder.place(otherwise);
            if has_else && self.eat("if") {
                continue;
            } else if has_else {
                self.statement()?;
            }
            self.builder.place(end);
            return Some(());
        }
    }

    fn repetition(&mut self, kind: &str) -> Option<()> {
        let (end, again) = (self.builder.new_label(), self.builder.new_label());
        if kind == "for" && self.expect("(").map(|()| !self.eat(";"))? {
            self.simple_statement()?;
        }
        let (start, mut step) = (self.builder.here(), None);
        if kind == "while" || kind == "for" && !self.eat(";") {
            let condition = if kind == "while" { self.in_brackets()? } else { self.expression()? };
            self.at += usize::from(kind == "for");
            self.jump_unless(condition, end)?;
        }
        if kind == "for" && !self.eat(")") {
            step = Some(Instruction::Evaluate(self.expression()?.expr));
            self.expect(")")?;
        }
        let outer = (self.builder.on_break.replace(end), self.builder.on_continue.replace(again));
        self.statement()?;
        (self.builder.on_break, self.builder.on_continue) = outer;
        self.builder.place(again);
        if kind == "do" {
            self.expect("while")?;
            let condition = self.in_brackets()?;
            self.jump_unless(condition, end)?;
            self.expect(";")?;
        }
        self.builder.body.code.extend(step.into_iter().chain([Instruction::Jump(start)]));
        self.builder.place(end);
        Some(())
    }

    fn switch(&mut self) -> Option<()> {
        let subject = self.in_brackets()?;
        let kind = Type::Number(promoted(self.scalar_of(&subject.kind)?));
        let held = Typed { expr: Expr::Slot(self.builder.new_slot()), kind: kind.clone() };
        let (tests, end) = (self.builder.new_label(), self.builder.new_label());
        let holding = self.assign(held.clone(), subject, Yields::Value)?;
        self.builder.body.code.extend([Instruction::Evaluate(holding.expr), Instruction::Jump(tests)]);
        let outer = (self.builder.on_break.replace(end), std::mem::take(&mut self.builder.cases));
        self.statement()?;
        self.emit(Instruction::Jump(end));
        self.builder.place(tests);
        let mut default = end;
        for (values, label) in std::mem::take(&mut self.builder.cases) {
            let Some([low, high]) = values else {
                default = label;
                continue;
            };
            let mut compare = |operator, value| {
                self.binary(operator, held.clone(), Typed { expr: Expr::Number(value), kind: kind.clone() })
            };
            let test = match low == high {
                true => compare("==", low)?,
                false => {
                    compare(">=", low).zip(compare("<=", high)).and_then(|(from, to)| self.binary("&&", from, to))?
                }
            };
            self.emit(Instruction::JumpIf(test.expr, label));
        }
        self.emit(Instruction::Jump(default));
        (self.builder.on_break, self.builder.cases) = outer;
        self.builder.place(end);
        Some(())
    }
}
