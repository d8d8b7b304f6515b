//! C's types, and their layout on a 64-bit machine.

use std::rc::Rc;

use super::Parser;
use crate::simulate::program::{Scalar, Shape};

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Number(Scalar),
    Pointer {
        to: Rc<Type>,
        is_const: bool,
    },
    Array(Rc<Type>, Option<i64>),
    /// By its place in the parser's list.
    Record(usize),
    Function(Rc<Signature>),
    /// From a header that is missing. It passes for a number, a pointer or a structure.
    Unknown,
}

#[derive(Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<(String, Type)>,
    pub is_variadic: bool,
}

#[derive(Clone)]
pub struct Member<'t> {
    pub name: &'t str,
    pub kind: Type,
    pub offset: i64,
    /// A bit field gets a whole unit to itself.
    pub bits: Option<u8>,
}

#[derive(Default)]
pub struct Record<'t> {
    pub members: Vec<Member<'t>>,
    pub is_union: bool,
    pub size: i64,
    pub alignment: i64,
}

pub const INT: Type = Type::Number(Scalar::INT);
pub const BOOL: Scalar = Scalar::Int { bytes: 1, bits: 1, signed: false };

/// Room for the members that code names in a type that is not known.
pub const UNKNOWN_SIZE: i64 = 1 << 16;

impl Type {
    pub fn pointer(self) -> Self {
        Self::Pointer { to: Rc::new(self), is_const: false }
    }

    /// What it points at, or holds as an array.
    pub fn target(&self) -> Option<&Type> {
        match self {
            Self::Pointer { to, .. } | Self::Array(to, _) => Some(to),
            _ => None,
        }
    }

    pub fn decayed(self) -> Self {
        match self {
            Self::Array(to, _) => Self::Pointer { to, is_const: false },
            Self::Function(_) => self.pointer(),
            other => other,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Record(_))
    }
}

/// The type in which C works on two numbers.
pub fn common(a: Scalar, b: Scalar) -> Scalar {
    let rank = |scalar| match scalar {
        Scalar::Float { bytes } => (2, bytes, false),
        Scalar::Int { bytes, signed, .. } => (1, bytes, !signed),
        Scalar::Pointer { .. } => (3, 8, true),
    };
    std::cmp::max_by_key(promoted(a), promoted(b), |scalar| rank(*scalar))
}

pub fn promoted(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Int { bits: ..32, .. } => Scalar::INT,
        Scalar::Int { bytes, signed, .. } => Scalar::int(bytes, signed),
        other => other,
    }
}

impl<'t> Parser<'t> {
    pub fn size_of(&self, kind: &Type) -> i64 {
        match kind {
            Type::Void | Type::Function(_) => 1,
            Type::Number(scalar) => scalar.size(),
            Type::Pointer { .. } | Type::Unknown => 8,
            Type::Array(element, length) => self.size_of(element).saturating_mul(length.unwrap_or(0)).min(1 << 40),
            Type::Record(at) if self.records[*at].members.is_empty() => UNKNOWN_SIZE,
            Type::Record(at) => self.records[*at].size,
        }
    }

    pub fn alignment_of(&self, kind: &Type) -> i64 {
        match kind {
            Type::Array(element, _) => self.alignment_of(element),
            Type::Record(at) => self.records[*at].alignment.max(1),
            other => self.size_of(other),
        }
    }

    pub fn scalar_of(&self, kind: &Type) -> Option<Scalar> {
        match kind {
            Type::Number(scalar) => Some(*scalar),
            Type::Unknown => Some(Scalar::LONG),
            Type::Pointer { to, .. } if matches!(**to, Type::Unknown) => {
                Some(Scalar::Pointer { stride: UNKNOWN_SIZE as u32 })
            }
            Type::Pointer { to, .. } | Type::Array(to, _) => {
                Some(Scalar::Pointer { stride: self.size_of(to).clamp(1, 1 << 30) as u32 })
            }
            Type::Function(_) => Some(Scalar::Pointer { stride: 1 }),
            Type::Void | Type::Record(_) => None,
        }
    }

    pub fn shape_of(&self, kind: &Type) -> Shape {
        match kind {
            Type::Record(_) => Shape::Record { size: self.size_of(kind) },
            other => self.scalar_of(other).map_or(Shape::Nothing, Shape::Scalar),
        }
    }

    pub fn add_member(&self, record: &mut Record<'t>, name: &'t str, kind: Type, bits: Option<u8>) {
        let alignment = self.alignment_of(&kind);
        let offset = if record.is_union { 0 } else { aligned(record.size, alignment) };
        record.size = record.size.max(offset + self.size_of(&kind));
        record.alignment = record.alignment.max(alignment);
        match kind {
            Type::Record(inner) if name.is_empty() => {
                let members = self.records[inner].members.iter().cloned();
                record.members.extend(members.map(|member| Member { offset: offset + member.offset, ..member }));
            }
            _ if name.is_empty() => {}
            kind => record.members.push(Member { name, kind, offset, bits }),
        }
    }
}

pub fn aligned(offset: i64, alignment: i64) -> i64 {
    (offset + alignment.max(1) - 1) / alignment.max(1) * alignment.max(1)
}
