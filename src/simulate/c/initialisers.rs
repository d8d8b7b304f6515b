//! Reads an initialiser as a list of stores.

use super::Parser;
use super::types::Type;
use crate::simulate::program::{Expr, Scalar};

pub struct Part {
    pub offset: i64,
    pub size: i64,
    /// None for a whole structure.
    pub scalar: Option<Scalar>,
    pub value: Expr,
}

impl Parser<'_> {
    /// Gives an array without a length that of its initialiser.
    pub fn initialiser(&mut self, kind: &mut Type) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        let count = self.initialise(kind, 0, &mut parts)?;
        if let Type::Array(_, length @ None) = kind {
            *length = Some(count);
        }
        Some(parts)
    }

    fn initialise(&mut self, kind: &Type, offset: i64, parts: &mut Vec<Part>) -> Option<i64> {
        let is_braced = self.eat("{");
        let count = match kind {
            Type::Array(element, length) if self.size_of(element) == 1 && self.peek().starts_with('"') => {
                let bytes = self.string()?;
                let scalar = self.scalar_of(element);
                let stored = bytes.iter().zip(offset..).take(length.map_or(usize::MAX, |length| length as usize));
                parts.extend(stored.map(|(byte, offset)| Part {
                    offset,
                    size: 1,
                    scalar,
                    value: Expr::Number((*byte).into()),
                }));
                bytes.len() as i64 + 1
            }
            Type::Record(_) if !is_braced && self.is_at_record() => {
                parts.push(Part { offset, size: self.size_of(kind), scalar: None, value: self.assignment()?.expr });
                1
            }
            Type::Array(..) | Type::Record(_) => {
                self.nested(|parser| parser.initialise_each(kind, offset, is_braced, parts))?
            }
            _ => {
                let value = self.assignment()?;
                let (size, scalar) = (self.size_of(kind), self.scalar_of(kind));
                parts.push(Part { offset, size, scalar, value: self.converted(value, kind)? });
                1
            }
        };
        if is_braced {
            self.eat(",");
            self.expect("}")?;
        }
        Some(count)
    }

    fn is_at_record(&mut self) -> bool {
        let start = self.at;
        let value = self.assignment();
        self.at = start;
        value.is_some_and(|value| matches!(value.kind, Type::Record(_) | Type::Unknown))
    }

    fn initialise_each(&mut self, kind: &Type, offset: i64, is_braced: bool, parts: &mut Vec<Part>) -> Option<i64> {
        let (mut index, mut count) = (0, 0);
        while self.peek() != "}" {
            if let (Type::Record(at), true) = (kind, self.eat(".")) {
                let name = self.next()?;
                index = self.records[*at].members.iter().position(|member| member.name == name)? as i64;
            } else if self.eat("[") {
                index = self.constant().filter(|index| (0..1 << 20).contains(index))?;
                self.expect("]")?;
            }
            self.eat("=");
            let (inner, at) = self.part_of(kind, index)?;
            self.initialise(&inner, offset + at, parts)?;
            index += 1;
            count = count.max(index);
            let is_full =
                self.part_of(kind, index).is_none() || matches!(kind, Type::Record(at) if self.records[*at].is_union);
            if !is_braced && (is_full || [".", "[", "}"].contains(&self.ahead(1))) || !self.eat(",") {
                break;
            }
        }
        Some(count)
    }

    fn part_of(&self, kind: &Type, index: i64) -> Option<(Type, i64)> {
        match kind {
            Type::Array(element, length) if length.is_none_or(|length| index < length) => {
                Some((Type::clone(element), index * self.size_of(element)))
            }
            Type::Record(at) => {
                self.records[*at].members.get(index as usize).map(|member| (member.kind.clone(), member.offset))
            }
            _ => None,
        }
    }
}
