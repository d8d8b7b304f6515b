//! The grammar of expressions.

use super::literals::{self, int};
use super::tokens::is_name;
use super::types::{Type, promoted};
use super::{Binding, Parser, Typed};
use crate::simulate::program::{Expr, Operator, Scalar, Symbol, Yields};

fn precedence(token: &str) -> Option<u8> {
    Some(match token {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

impl<'t> Parser<'t> {
    pub fn expression(&mut self) -> Option<Typed> {
        let (mut earlier, mut last) = (Vec::new(), self.assignment()?);
        while self.eat(",") {
            earlier.push(std::mem::replace(&mut last, self.assignment()?).expr);
        }
        if earlier.is_empty() {
            return Some(last);
        }
        earlier.push(last.expr);
        Some(Typed { expr: Expr::Sequence(earlier), kind: last.kind })
    }

    pub fn constant(&mut self) -> Option<i64> {
        let Expr::Number(value) = self.nested(Self::conditional)?.expr else { return None };
        Some(value)
    }

    pub fn assignment(&mut self) -> Option<Typed> {
        self.nested(|parser| {
            let target = parser.conditional()?;
            let Some(operator) = parser.peek().strip_suffix('=') else { return Some(target) };
            parser.at += 1;
            let value = parser.assignment()?;
            match operator {
                "" => parser.assign(target, value, Yields::Value),
                _ => parser.update(target, operator, value, Yields::Updated),
            }
        })
    }

    fn conditional(&mut self) -> Option<Typed> {
        let condition = self.binary_from(1)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        self.choose(condition, then, otherwise)
    }

    fn binary_from(&mut self, lowest: u8) -> Option<Typed> {
        let outer = self.depth;
        let mut left = self.unary()?;
        while let Some(level) = precedence(self.peek()).filter(|level| *level >= lowest) {
            self.deeper()?;
            let operator = self.next()?;
            let right = self.binary_from(level + 1)?;
            left = self.binary(operator, left, right)?;
        }
        self.depth = outer;
        Some(left)
    }

    pub fn unary(&mut self) -> Option<Typed> {
        self.nested(|parser| match parser.peek() {
            "(" if parser.starts_type(1) => parser.cast(),
            "sizeof" | "_Alignof" | "__alignof__" => {
                let is_size = parser.next()? == "sizeof";
                let kind = parser.type_of_operand().filter(|kind| !matches!(kind, Type::Array(_, None)))?;
                Some(literals::size(if is_size { parser.size_of(&kind) } else { parser.alignment_of(&kind) }))
            }
            "&" | "*" | "+" | "-" | "~" | "!" | "++" | "--" => {
                let operator = parser.next()?;
                let operand = parser.unary()?;
                parser.prefixed(operator, operand)
            }
            _ => {
                let primary = parser.primary()?;
                parser.postfixes(primary)
            }
        })
    }

    fn prefixed(&mut self, operator: &str, operand: Typed) -> Option<Typed> {
        match operator {
            "&" => self.address_of(operand),
            "*" => self.element(operand, None),
            "++" | "--" => self.update(operand, &operator[1..], int(1), Yields::Updated),
            "!" => self.binary("==", operand, int(0)),
            "~" => self.binary("^", operand, int(-1)),
            _ => {
                let scalar = promoted(self.scalar_of(&operand.kind)?);
                // A product keeps the sign of a zero.
                let is_float = matches!(scalar, Scalar::Float { .. });
                if is_float && operator == "-" {
                    self.binary("*", operand, int(-1))
                } else {
                    self.binary(operator, int(0), operand)
                }
            }
        }
    }

    fn cast(&mut self) -> Option<Typed> {
        let mut kind = self.type_of_operand()?;
        if self.peek() != "{" {
            let operand = self.unary()?;
            // A cast to a type that is not known changes nothing that is known.
            let is_unknown = matches!(kind, Type::Unknown);
            return Some(if is_unknown { operand } else { Typed { expr: self.converted(operand, &kind)?, kind } });
        }
        let parts = self.initialiser(&mut kind)?;
        let literal = self.variable("a literal", kind.clone());
        let expr = Expr::Sequence(vec![self.filling(&literal, parts), literal.expr]);
        self.postfixes(Typed { expr, kind })
    }

    fn postfixes(&mut self, mut value: Typed) -> Option<Typed> {
        while ["[", "(", ".", "->", "++", "--"].contains(&self.peek()) {
            self.deeper()?;
            value = match self.next()? {
                "[" => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    self.element(value, Some(index))?
                }
                "(" => self.call(value)?,
                step @ ("++" | "--") => self.update(value, &step[1..], int(1), Yields::Old)?,
                access => {
                    let record = if access == "->" { self.element(value, None)? } else { value };
                    let name = self.next()?;
                    self.member(record, name)?
                }
            };
        }
        Some(value)
    }

    fn primary(&mut self) -> Option<Typed> {
        if self.peek().starts_with('"') {
            return Some(literals::text(self.string()?));
        }
        match self.next()? {
            "(" => {
                let inner = if self.peek() == "{" { self.block_as_value()? } else { self.expression()? };
                self.expect(")").map(|()| inner)
            }
            token if token.starts_with('\'') => literals::character(token),
            token if token.starts_with("__") && self.lookup(token).is_none() => self.builtin(token),
            token if is_name(token) => self.named(token),
            token => literals::number(token),
        }
    }

    /// What nothing declares comes from a header that is missing.
    pub fn named(&mut self, name: &'t str) -> Option<Typed> {
        let symbol = || Symbol::new(name);
        match self.lookup(name) {
            Some(Binding::Value(value)) => Some(value.clone()),
            Some(Binding::Type(_)) => None,
            None if self.peek() == "(" => Some(Typed { expr: Expr::Function(symbol()), kind: Type::Unknown }),
            // Such constants differ from each other, and some are flags.
            None if !name.contains(char::is_lowercase) => Some(int(((symbol().key % 0x3fff + 1) << 8) as i64)),
            None => Some(self.at_address(Expr::Global(symbol()), Type::Unknown)),
        }
    }

    /// 1 or 0.
    pub fn truth(&mut self, value: Typed) -> Option<Expr> {
        match &value.expr {
            Expr::Binary { operator, .. } if Operator::compares(*operator) => Some(value.expr),
            _ => Some(self.binary("!=", value, int(0))?.expr),
        }
    }
}
