//! The intermediate representation that the simulator runs.
//!
//! The front end has already resolved types, layouts and control flow, so only scalars, addresses, expressions and
//! jumps remain, and the interpreter need not know C's syntax. Functions and globals are identified by a hash of their
//! name, which is the same in the bug, the real fix and an answer.

use std::collections::{HashMap, HashSet};

use super::scenario::key_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// `bits` is less than `bytes` would hold in a bit field or a boolean.
    Int {
        bytes: u8,
        bits: u8,
        signed: bool,
    },
    Float {
        bytes: u8,
    },
    /// `stride` is the size of what it points at.
    Pointer {
        stride: u32,
    },
}

impl Scalar {
    pub const BYTE: Self = Self::int(1, false);
    pub const INT: Self = Self::int(4, true);
    pub const LONG: Self = Self::int(8, true);
    pub const SIZE: Self = Self::int(8, false);

    pub const fn int(bytes: u8, signed: bool) -> Self {
        Self::Int { bytes, bits: bytes * 8, signed }
    }

    pub fn size(self) -> i64 {
        match self {
            Self::Int { bytes, .. } | Self::Float { bytes } => bytes.into(),
            Self::Pointer { .. } => 8,
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Unequal,
    Less,
    AtMost,
}

impl Operator {
    pub fn compares(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal | Self::Less | Self::AtMost)
    }
}

/// A name, with the key that stands for it in every version.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Box<str>,
    pub key: u64,
}

impl Symbol {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), key: key_of(name.as_bytes()) }
    }
}

#[derive(Clone, Debug)]
pub enum Expr {
    /// A floating-point number is given by its bits.
    Number(i64),
    /// The address of a string constant, without its terminator.
    Text(Box<[u8]>, u64),
    Global(Symbol),
    Function(Symbol),
    /// A variable whose address is never taken.
    Slot(usize),
    /// The address of any other variable, which its slot holds from its first use.
    Local {
        slot: usize,
        size: Box<Expr>,
        name: Box<str>,
    },
    Load {
        address: Box<Expr>,
        scalar: Scalar,
        member: Option<Box<str>>,
    },
    /// `target` is a `Slot` or a `Load`.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        yields: Yields,
    },
    /// What the target of the enclosing `Assign` held before.
    Old,
    Member {
        base: Box<Expr>,
        offset: i64,
        path: Box<str>,
    },
    /// `bound` is the declared length of the array, where the element is accessed.
    Element {
        base: Box<Expr>,
        index: Box<Expr>,
        stride: i64,
        bound: Option<i64>,
    },
    /// `site` tells the comparisons of a program apart.
    Binary {
        operator: Operator,
        scalar: Scalar,
        operands: Box<[Expr; 2]>,
        site: u32,
    },
    Convert {
        from: Scalar,
        to: Scalar,
        value: Box<Expr>,
    },
    /// A condition, then the value if it holds, then the other.
    Choose(Box<[Expr; 3]>),
    /// Has the value of the last.
    Sequence(Vec<Expr>),
    /// Yields `to`. Without `from`, it copies zeros.
    Copy {
        to: Box<Expr>,
        from: Option<Box<Expr>>,
        size: i64,
    },
    Call(Box<Call>),
    /// Statements in the place of a value, which is that of the last one run.
    Block(Vec<Instruction>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Yields {
    /// Without reading the old one.
    Value,
    Updated,
    Old,
}

/// How a value goes into or out of a function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Nothing,
    Scalar(Scalar),
    /// Stands as its address.
    Record {
        size: i64,
    },
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Expr,
    pub shape: Shape,
    /// A pointer through which the callee may write.
    pub is_writable: bool,
    /// The address of one number or pointer.
    pub is_output: bool,
}

/// What a call does, as far as its name and types tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Has a model under this name.
    Library(&'static str),
    Logs,
    /// Reports an error, and may not return.
    Complains,
    Releases,
    Asks,
    NeverReturns,
    Acts,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Expr,
    /// Of the function, or of the variable or member that points at it.
    pub name: Symbol,
    pub arguments: Vec<Argument>,
    pub result: Shape,
    pub role: Role,
}

/// Jumps name a label.
#[derive(Clone, Debug)]
pub enum Instruction {
    Evaluate(Expr),
    Jump(usize),
    JumpIf(Expr, usize),
    Return(Option<Expr>),
}

#[derive(Debug, Default)]
pub struct Body {
    pub code: Vec<Instruction>,
    /// Where each label stands in its list of instructions.
    pub labels: Vec<usize>,
    pub slots: usize,
}

#[derive(Debug)]
pub struct Function {
    pub name: Symbol,
    /// They arrive in the first slots.
    pub parameters: Vec<(Box<str>, Shape)>,
    pub result: Shape,
    /// None if it uses what the front end does not know.
    pub body: Option<Body>,
    /// Equal for the same tokens.
    pub digest: u64,
    pub tokens: usize,
}

/// A constant's contents: offset, size and value, in order. The rest is zero.
pub struct Table {
    pub size: i64,
    pub cells: Vec<(i64, i64, Expr)>,
}

/// By the keys of their names.
#[derive(Default)]
pub struct Program {
    pub functions: HashMap<u64, Function>,
    pub tables: HashMap<u64, Table>,
    /// Functions whose role says more than running them would.
    pub opaque: HashSet<u64>,
}

impl Function {
    /// The values that it returns, if all are constants.
    pub fn constant_results(&self) -> Option<Vec<i64>> {
        let returned = self.body.as_ref()?.code.iter().filter_map(|instruction| match instruction {
            Instruction::Return(Some(Expr::Number(value))) => Some(Some(*value)),
            Instruction::Return(Some(_)) => Some(None),
            _ => None,
        });
        returned.collect::<Option<Vec<i64>>>().filter(|values| !values.is_empty())
    }
}
