//! What the operators mean for each type.

use super::literals::int;
use super::types::{BOOL, INT, Member, Type, UNKNOWN_SIZE, common, promoted};
use super::{Parser, Typed};
use crate::simulate::arithmetic;
use crate::simulate::program::{Expr, Operator, Scalar, Shape, Yields};
use crate::simulate::scenario::key_of;

fn operator_of(token: &str) -> Option<Operator> {
    Some(match token {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        "&" => Operator::And,
        "|" => Operator::Or,
        "^" => Operator::Xor,
        "<<" => Operator::ShiftLeft,
        ">>" => Operator::ShiftRight,
        "==" => Operator::Equal,
        "!=" => Operator::Unequal,
        "<" | ">" => Operator::Less,
        "<=" | ">=" => Operator::AtMost,
        _ => return None,
    })
}

fn convert(value: Expr, from: Scalar, to: Scalar) -> Expr {
    match value {
        Expr::Number(bits) => Expr::Number(arithmetic::convert(from, to, bits)),
        _ if from == to || from.is_pointer() && to.is_pointer() => value,
        _ => Expr::Convert { from, to, value: Box::new(value) },
    }
}

/// The members that lead to an address, for telling of it.
fn path_of(address: &Expr) -> Option<String> {
    match address {
        Expr::Member { path, .. } => Some(path.to_string()),
        Expr::Element { base, .. } => Some(path_of(base)? + "[…]"),
        _ => None,
    }
}

impl<'t> Parser<'t> {
    pub fn converted(&mut self, mut value: Typed, kind: &Type) -> Option<Expr> {
        let Some(to) = self.scalar_of(kind) else { return Some(value.expr) };
        if to == BOOL {
            return self.truth(value);
        }
        // Its use is all that tells that a value of unknown type is a pointer.
        if to.is_pointer() && matches!(value.kind, Type::Unknown) {
            match &mut value.expr {
                Expr::Load { scalar, .. } => *scalar = to,
                Expr::Call(call) => call.result = Shape::Scalar(to),
                _ => {}
            }
        }
        Some(convert(value.expr, self.scalar_of(&value.kind)?, to))
    }

    pub fn binary(&mut self, token: &str, left: Typed, right: Typed) -> Option<Typed> {
        let is_pointer = |value: &Typed| value.kind.target().is_some();
        match (token, is_pointer(&left), is_pointer(&right)) {
            ("&&" | "||", ..) => {
                let right = Typed { expr: self.truth(right)?, kind: INT };
                if token == "&&" { self.choose(left, right, int(0)) } else { self.choose(left, int(1), right) }
            }
            ("+", false, true) => self.binary(token, right, left),
            ("+" | "-", true, false) => {
                let stride = self.size_of(left.kind.target()?) * if token == "-" { -1 } else { 1 };
                let expr =
                    Expr::Element { base: Box::new(left.expr), index: Box::new(right.expr), stride, bound: None };
                Some(Typed { expr, kind: left.kind.decayed() })
            }
            ("-", true, true) => {
                let (stride, long) = (self.size_of(left.kind.target()?).max(1), Type::Number(Scalar::LONG));
                let bytes = self.operation(Operator::Subtract, Scalar::LONG, [left.expr, right.expr]);
                self.binary("/", Typed { expr: bytes, kind: long }, int(stride))
            }
            _ => {
                let operator = operator_of(token)?;
                let (a, b) = (self.scalar_of(&left.kind)?, self.scalar_of(&right.kind)?);
                let scalar = if token == "<<" || token == ">>" { promoted(a) } else { common(a, b) };
                let kind = [&left, &right]
                    .into_iter()
                    .find(|value| is_pointer(value))
                    .map_or(Type::Number(scalar), |value| value.kind.clone().decayed());
                let mut operands = [self.converted(left, &kind)?, self.converted(right, &kind)?];
                if token == ">" || token == ">=" {
                    operands.reverse();
                }
                Some(Typed {
                    expr: self.operation(operator, scalar, operands),
                    kind: if operator.compares() { INT } else { kind },
                })
            }
        }
    }

    fn operation(&mut self, operator: Operator, scalar: Scalar, operands: [Expr; 2]) -> Expr {
        if let [Expr::Number(left), Expr::Number(right)] = operands
            && let Some((bits, _)) = arithmetic::apply(operator, scalar, left, right)
        {
            return Expr::Number(bits);
        }
        self.sites += 1;
        Expr::Binary { operator, scalar, operands: Box::new(operands), site: self.sites }
    }

    pub fn choose(&mut self, condition: Typed, then: Typed, otherwise: Typed) -> Option<Typed> {
        let kind = match (then.kind.clone().decayed(), otherwise.kind.clone().decayed()) {
            (Type::Number(a), Type::Number(b)) => Type::Number(common(a, b)),
            (_, Type::Void) => Type::Void,
            (Type::Number(_) | Type::Unknown, kind) => kind,
            (_, kind @ Type::Pointer { .. }) if matches!(then.expr, Expr::Number(0)) => kind,
            (kind, _) => kind,
        };
        let (then, otherwise) = (self.converted(then, &kind)?, self.converted(otherwise, &kind)?);
        let expr = match self.truth(condition)? {
            Expr::Number(0) => otherwise,
            Expr::Number(_) => then,
            condition => Expr::Choose(Box::new([condition, then, otherwise])),
        };
        Some(Typed { expr, kind })
    }

    pub fn assign(&mut self, target: Typed, value: Typed, yields: Yields) -> Option<Typed> {
        let expr = match (&target.kind, &target.expr) {
            (Type::Record(_), _) => {
                let (size, from) = (self.size_of(&target.kind), self.converted(value, &target.kind)?);
                Expr::Copy { to: Box::new(target.expr), from: Some(Box::new(from)), size }
            }
            (kind, Expr::Slot(_) | Expr::Load { .. }) => {
                Expr::Assign { value: Box::new(self.converted(value, kind)?), target: Box::new(target.expr), yields }
            }
            _ => return None,
        };
        Some(Typed { expr, kind: target.kind })
    }

    pub fn update(&mut self, target: Typed, operator: &str, operand: Typed, yields: Yields) -> Option<Typed> {
        let value = self.binary(operator, Typed { expr: Expr::Old, kind: target.kind.clone() }, operand)?;
        self.assign(target, value, yields)
    }

    pub fn at_address(&self, address: Expr, kind: Type) -> Typed {
        let expr = match self.scalar_of(&kind) {
            Some(scalar) if !matches!(kind, Type::Array(..) | Type::Function(_)) => {
                Expr::Load { member: path_of(&address).map(Box::from), address: Box::new(address), scalar }
            }
            _ => address,
        };
        Typed { expr, kind }
    }

    pub fn address_of(&self, value: Typed) -> Option<Typed> {
        let mut expr = match value.expr {
            Expr::Load { address, .. } if !value.kind.is_aggregate() => *address,
            Expr::Slot(_) if !value.kind.is_aggregate() => return None,
            address => address,
        };
        // The address just past an array is a valid one.
        if let Expr::Element { bound, .. } = &mut expr {
            *bound = None;
        }
        Some(Typed { expr, kind: value.kind.pointer() })
    }

    /// `base[index]`, or `*base`.
    pub fn element(&mut self, base: Typed, index: Option<Typed>) -> Option<Typed> {
        let kind = match &base.kind {
            Type::Function(_) => return Some(base),
            Type::Unknown => Type::Unknown,
            other => other.target()?.clone(),
        };
        // An array of one often stands for a longer one at the end of a structure.
        let bound = if let Type::Array(_, length) = base.kind { length.filter(|length| *length > 1) } else { None };
        let mut address = self.converted(base, &kind.clone().pointer())?;
        if let Some(index) = index {
            address = Expr::Element {
                base: Box::new(address),
                index: Box::new(index.expr),
                stride: self.size_of(&kind),
                bound,
            };
        }
        Some(self.at_address(address, kind))
    }

    pub fn member(&mut self, record: Typed, name: &'t str) -> Option<Typed> {
        let known = match record.kind {
            Type::Record(at) => self.records[at].members.iter().find(|member| member.name == name).cloned(),
            Type::Unknown => None,
            _ => return None,
        };
        // One that the type lacks here belongs to another platform, or to a header that is missing.
        let offset = (key_of(name.as_bytes()) % (UNKNOWN_SIZE as u64 / 32) * 8) as i64;
        let Member { kind, offset, bits, .. } =
            known.unwrap_or(Member { name, kind: Type::Unknown, offset, bits: None });
        let address = match if let Type::Unknown = record.kind { self.address_of(record)?.expr } else { record.expr } {
            Expr::Number(base) => Expr::Number(base.wrapping_add(offset)),
            base => {
                let outer = path_of(&base).or(matches!(base, Expr::Element { .. }).then(|| "[…]".to_owned()));
                let path = outer.map_or(name.into(), |outer| format!("{outer}.{name}").into());
                Expr::Member { base: Box::new(base), offset, path }
            }
        };
        let mut member = self.at_address(address, kind);
        if let (Some(width), Expr::Load { scalar: Scalar::Int { bits, .. }, .. }) = (bits, &mut member.expr) {
            *bits = width.min(*bits);
        }
        if let (Type::Number(kind), Expr::Load { scalar, .. }) = (&mut member.kind, &member.expr) {
            *kind = *scalar;
        }
        Some(member)
    }
}
