//! Code in a normal form, in which plainly equivalent spellings are equal.

use std::fmt::{self, Write};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expr {
    /// A variable or function, which may be local and so renamed.
    Name(String),
    /// Anything else that has no parts: a literal, a field, a type, a keyword.
    Atom(String),
    Op(String, Vec<Expr>),
    /// Statements, in order.
    Block(Vec<Expr>),
}

pub fn op(name: &str, parts: impl Into<Vec<Expr>>) -> Expr {
    Expr::Op(name.to_owned(), parts.into())
}

pub fn atom(text: &str) -> Expr {
    Expr::Atom(text.to_owned())
}

impl Expr {
    pub fn parts_of(&self, name: &str) -> Option<&[Expr]> {
        match self {
            Self::Op(own, parts) if own == name => Some(parts),
            _ => None,
        }
    }

    pub fn is_atom(&self, text: &str) -> bool {
        matches!(self, Self::Atom(own) if own == text)
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match self {
            Self::Op(_, parts) => parts.iter().for_each(|part| part.walk(visit)),
            Self::Block(statements) => statements.iter().for_each(|statement| statement.walk(visit)),
            _ => {}
        }
    }

    /// Parts first, then the whole.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        match self {
            Self::Op(_, parts) => parts.iter_mut().for_each(|part| part.rewrite(change)),
            Self::Block(statements) => statements.iter_mut().for_each(|statement| statement.rewrite(change)),
            _ => {}
        }
        change(self);
    }

    pub fn any(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |part| found |= test(part));
        found
    }

    pub fn has_effect(&self) -> bool {
        self.any(|part| matches!(part, Self::Op(name, _) if ["call", "=", "++", "--", "post++", "post--", "macro_invocation", "await", "yield", "new", "try"].contains(&name.as_str())))
    }

    /// Whether nothing after this statement runs.
    pub fn jumps(&self) -> bool {
        matches!(self, Self::Op(name, _) if ["return", "goto", "break", "continue", "raise", "throw"].contains(&name.as_str()))
    }
}

/// Blocks show as `{}`; their statements are lines of their own.
impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(text) | Self::Atom(text) => out.write_str(text),
            Self::Block(_) => out.write_str("{}"),
            Self::Op(name, parts) => {
                write!(out, "({name}")?;
                parts.iter().try_for_each(|part| write!(out, " {part}"))?;
                out.write_char(')')
            }
        }
    }
}

/// One line of the normal form.
#[derive(Clone, Debug)]
pub struct Step {
    pub text: String,
    /// The statement without its blocks. None for the end of a block.
    pub head: Option<Expr>,
}

pub fn flatten(statements: &[Expr], steps: &mut Vec<Step>) {
    fn take_blocks<'a>(expr: &'a Expr, blocks: &mut Vec<&'a [Expr]>) -> Expr {
        match expr {
            Expr::Block(inner) => {
                blocks.push(inner);
                Expr::Block(Vec::new())
            }
            Expr::Op(name, parts) => {
                Expr::Op(name.clone(), parts.iter().map(|part| take_blocks(part, blocks)).collect())
            }
            leaf => leaf.clone(),
        }
    }
    for statement in statements {
        let mut blocks = Vec::new();
        let head = take_blocks(statement, &mut blocks);
        steps.push(Step { text: head.to_string(), head: Some(head) });
        for block in blocks {
            flatten(block, steps);
            steps.push(Step { text: "end".to_owned(), head: None });
        }
    }
}
