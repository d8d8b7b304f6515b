//! Calls, and the compiler's built-in functions.

use super::literals::{self, int};
use super::roles::{self, Callee};
use super::types::Type;
use super::{Parser, Typed};
use crate::simulate::program::{Argument, Call, Expr, Role, Scalar, Shape, Symbol};

impl<'t> Parser<'t> {
    /// After the opening bracket.
    pub fn call(&mut self, callee: Typed) -> Option<Typed> {
        let written = self.tokens[..self.at - 1].iter().rev().find(|token| super::tokens::is_name(token)).copied()?;
        let name = if let Expr::Function(symbol) = &callee.expr { symbol.clone() } else { Symbol::new(written) };
        let signature = match callee.kind.target().unwrap_or(&callee.kind) {
            Type::Function(signature) => Some(signature.clone()),
            _ => None,
        };
        let (mut arguments, mut last_target) = (Vec::new(), Shape::Nothing);
        while !self.eat(")") {
            let is_address = self.peek() == "&";
            let value = self.assignment()?;
            last_target = value.kind.target().map_or(Shape::Nothing, |target| self.shape_of(target));
            let declared = signature.as_ref().and_then(|signature| signature.parameters.get(arguments.len()));
            let kind = declared.map(|(_, kind)| kind).filter(|kind| !matches!(kind, Type::Unknown));
            let kind = kind.cloned().unwrap_or_else(|| value.kind.clone().decayed());
            let is_writable =
                matches!(kind, Type::Pointer { is_const: false, .. }) && !matches!(value.expr, Expr::Text(..));
            let is_output = is_address
                && is_writable
                && matches!(
                    value.kind.target(),
                    Some(Type::Pointer { .. } | Type::Number(Scalar::Int { bytes: 2.., .. }))
                );
            let shape =
                self.shape_of(if kind.target().and(value.kind.target()).is_some() { &value.kind } else { &kind });
            arguments.push(Argument { value: self.converted(value, &kind)?, shape, is_writable, is_output });
            self.eat(",");
        }
        let mut kind = signature.as_ref().map_or(Type::Unknown, |signature| signature.result.clone());
        let first = signature.as_ref().and_then(|signature| signature.parameters.first());
        let role = roles::of(&Callee {
            name: &name.name,
            arguments: &arguments,
            result: self.shape_of(&kind),
            takes_any_pointer: matches!(first.and_then(|(_, kind)| kind.target()), Some(Type::Void)),
            is_variadic: signature.as_ref().is_some_and(|signature| signature.is_variadic),
            never_returns: self.never_return.contains(&*name.name),
        });
        let mut result = self.shape_of(&kind);
        if name.name.starts_with("__builtin_") && name.name.ends_with("_overflow") {
            // Its model needs the type of what it stores.
            (kind, result) = (int(0).kind, last_target);
        }
        // A destructor that loops or recurses would only get lost in invented data.
        let is_long = self.program.functions.get(&name.key).is_none_or(|function| function.tokens > 100);
        if matches!(role, Role::Library(_) | Role::Logs | Role::NeverReturns)
            || role == Role::Releases && is_long
            || role == Role::Complains && result == Shape::Nothing
        {
            self.program.opaque.insert(name.key);
        }
        Some(Typed { expr: Expr::Call(Box::new(Call { callee: callee.expr, name, arguments, result, role })), kind })
    }

    pub fn builtin(&mut self, name: &'t str) -> Option<Typed> {
        let plain = name.strip_prefix("__builtin_").unwrap_or(name);
        let value = match plain {
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                return Some(literals::text(self.builder.name.into()));
            }
            "offsetof" => return self.offset_of(),
            "constant_p" | "types_compatible_p" | "va_start" | "va_end" | "va_copy" | "prefetch" => int(0),
            "inf" | "inff" | "huge_val" | "huge_valf" => literals::double(f64::INFINITY),
            "nan" | "nanf" => literals::double(f64::NAN),
            "expect" | "va_arg" => {
                self.expect("(")?;
                let mut value = self.assignment()?;
                self.expect(",")?;
                if plain == "va_arg" {
                    value = self.next_variadic()?;
                } else {
                    self.assignment()?;
                }
                return self.expect(")").map(|()| value);
            }
            _ if self.lookup(plain).is_some() => return self.named(plain),
            _ => return self.named(name),
        };
        self.skip_brackets();
        Some(value)
    }

    fn next_variadic(&mut self) -> Option<Typed> {
        let (kind, name) = (self.type_name()?, Symbol::new("va_arg"));
        let (callee, result) = (Expr::Function(name.clone()), self.shape_of(&kind));
        let role = Role::Acts;
        Some(Typed { expr: Expr::Call(Box::new(Call { callee, name, arguments: Vec::new(), result, role })), kind })
    }

    fn offset_of(&mut self) -> Option<Typed> {
        self.expect("(")?;
        let mut place = Typed { kind: self.type_name()?, expr: Expr::Number(0) };
        while self.eat(",") || self.eat(".") {
            let name = self.next()?;
            place = self.member(place, name)?;
        }
        self.expect(")")?;
        let Expr::Number(offset) = self.address_of(place)?.expr else { return None };
        Some(literals::size(offset))
    }
}
