//! The ways in which a run can end early, or go wrong and go on.

use super::memory::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Null,
    ReadOutside,
    WriteOutside,
    UseAfterFree,
    DoubleFree,
    BadFree,
    Unset,
    DivisionByZero,
    Assertion,
    Endless,
    Overflow,
    UseAfterRelease,
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The pointer concerned, if there is one.
    pub at: Value,
}

#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Fault(Fault),
    /// It called a function that does not return.
    Left,
    /// The scenario cannot occur, or the run does what the interpreter cannot follow.
    Unknowable,
}

pub type Step<T> = Result<T, Stop>;

pub fn fault<T>(kind: FaultKind, at: Value) -> Step<T> {
    Err(Stop::Fault(Fault { kind, at }))
}

impl FaultKind {
    /// In the words of a bug report.
    pub fn as_seen(self) -> &'static str {
        match self {
            Self::Null | Self::BadFree | Self::DoubleFree | Self::DivisionByZero => "crashes",
            Self::ReadOutside => "reads out of bounds",
            Self::WriteOutside => "writes out of bounds",
            Self::UseAfterFree | Self::UseAfterRelease => "uses memory that is no longer valid",
            Self::Unset => "acts on an undefined value",
            Self::Assertion => "aborts",
            Self::Endless => "never returns",
            Self::Overflow => "overflows an integer",
        }
    }
}
