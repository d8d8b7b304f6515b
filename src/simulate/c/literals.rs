//! Numbers, characters and strings.

use std::rc::Rc;

use super::tokens::unescape;
use super::types::{INT, Type};
use super::{Parser, Typed};
use crate::simulate::arithmetic::{float_bits, largest};
use crate::simulate::program::{Expr, Scalar};
use crate::simulate::scenario::key_of;

pub fn int(value: i64) -> Typed {
    Typed { expr: Expr::Number(value), kind: INT }
}

pub fn size(value: i64) -> Typed {
    Typed { expr: Expr::Number(value), kind: Type::Number(Scalar::SIZE) }
}

pub fn double(value: f64) -> Typed {
    Typed { expr: Expr::Number(value.to_bits() as i64), kind: Type::Number(Scalar::Float { bytes: 8 }) }
}

pub fn text(bytes: Vec<u8>) -> Typed {
    let kind = Type::Array(Rc::new(Type::Number(Scalar::int(1, true))), Some(bytes.len() as i64 + 1));
    Typed { expr: Expr::Text(bytes.as_slice().into(), !key_of(&bytes)), kind }
}

pub fn character(token: &str) -> Option<Typed> {
    Some(int((*unescape(token)?.first()? as i8).into()))
}

pub fn number(token: &str) -> Option<Typed> {
    let token = token.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l']);
    let (radix, plain) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        _ if digits.contains(['.', 'e']) => {
            let scalar = Scalar::Float { bytes: if digits.ends_with('f') { 4 } else { 8 } };
            let bits = float_bits(digits.trim_end_matches('f').parse().ok()?, scalar);
            return Some(Typed { expr: Expr::Number(bits), kind: Type::Number(scalar) });
        }
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let value = u64::from_str_radix(plain, radix).ok()?;
    let (is_unsigned, is_long) = (token[digits.len()..].contains('u'), token[digits.len()..].contains('l'));
    let fits = |(bytes, signed): &(u8, bool)| {
        let is_allowed = if *signed { !is_unsigned } else { is_unsigned || radix != 10 };
        is_allowed && (*bytes == 8 || !is_long) && value <= largest(Scalar::int(*bytes, *signed)) as u64
    };
    let (bytes, signed) = [(4, true), (4, false), (8, true)].into_iter().find(fits).unwrap_or((8, false));
    Some(Typed { expr: Expr::Number(value as i64), kind: Type::Number(Scalar::int(bytes, signed)) })
}

impl Parser<'_> {
    pub fn string(&mut self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        // A name among strings is a macro from a missing header.
        while self.peek().starts_with('"') || super::tokens::is_name(self.peek()) {
            let token = self.next()?;
            bytes.extend(if token.starts_with('"') { unescape(token)? } else { token.into() });
        }
        Some(bytes)
    }
}
