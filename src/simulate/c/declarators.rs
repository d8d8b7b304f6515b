//! Reads types: the specifiers, and the declarator around a name.

use std::rc::Rc;

use super::tokens::is_name;
use super::types::{BOOL, INT, Record, Signature, Type, aligned};
use super::{Binding, Parser, Typed};
use crate::simulate::program::{Expr, Scalar};

const TYPE_WORDS: [&str; 25] = [
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "__signed__",
    "__signed",
    "_Bool",
    "struct",
    "union",
    "enum",
    "const",
    "__const",
    "static",
    "extern",
    "typedef",
    "typeof",
    "__typeof__",
    "__typeof",
    "_Atomic",
    "__builtin_va_list",
];
const STATEMENT_WORDS: [&str; 6] = ["return", "goto", "else", "do", "case", "sizeof"];

pub struct Specifiers<'t> {
    pub kind: Type,
    pub is_const: bool,
    /// `static`, `extern` or `typedef`.
    pub storage: Option<&'t str>,
}

pub struct Declarator<'t> {
    pub name: &'t str,
    pub kind: Type,
    pub is_const: bool,
    /// Of an array whose length is no constant.
    pub length: Option<Expr>,
}

impl<'t> Parser<'t> {
    fn is_known_type(&self, token: &str) -> bool {
        TYPE_WORDS.contains(&token) || matches!(self.lookup(token), Some(Binding::Type(_)))
    }

    /// A name that nothing declares is taken for a type where only a type could stand.
    pub fn starts_type(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        if !is_name(token) || self.is_known_type(token) {
            return is_name(token);
        }
        let stars = (1..).take_while(|more| self.ahead(distance + more) == "*").count();
        let (after, further) = (self.ahead(distance + stars + 1), self.ahead(distance + stars + 2));
        let is_in_cast = distance > 0 && self.ahead(distance - 1) == "(";
        let is_declaring = match (stars, is_in_cast) {
            (0, true) => {
                after == ")"
                    && further.starts_with(|first: char| first.is_alphanumeric() || first == '_')
                    && self.tokens[self.at.saturating_sub(1)] != "sizeof"
            }
            (0, false) => is_name(after),
            (_, true) => after == ")",
            (_, false) => is_name(after) && ["=", ";", ",", "["].contains(&further),
        };
        is_declaring && self.lookup(token).is_none() && !STATEMENT_WORDS.contains(&token)
    }

    pub fn specifiers(&mut self) -> Option<Specifiers<'t>> {
        let (mut named, mut words) = (None, Vec::new());
        let (mut is_const, mut storage) = (false, None);
        while is_name(self.peek()) {
            let (token, has_type) = (self.peek(), named.is_some() || !words.is_empty());
            if has_type && !TYPE_WORDS.contains(&token) {
                // A macro from a missing header may stand between a type and its name.
                if self.lookup(token).is_none() && is_name(self.ahead(1)) {
                    self.at += 1;
                    continue;
                }
                break;
            }
            self.at += 1;
            match token {
                "const" | "__const" => is_const = true,
                "static" | "extern" | "typedef" => storage = Some(token),
                "struct" | "union" => named = Some(self.nested(|parser| parser.record(token == "union"))?),
                "enum" => named = Some(self.enumeration()?),
                "typeof" | "__typeof__" | "__typeof" => named = Some(self.type_of_operand()?),
                "_Atomic" if self.peek() == "(" => named = Some(self.type_of_operand()?),
                "_Atomic" => {}
                "__builtin_va_list" => named = Some(Type::Array(Rc::new(Type::Unknown), Some(3))),
                _ if TYPE_WORDS.contains(&token) => words.push(token),
                _ => match self.lookup(token) {
                    Some(Binding::Type(kind)) => named = Some(kind.clone()),
                    _ if self.is_known_type(self.peek()) && self.peek() != "const" => {}
                    _ => named = Some(Type::Unknown),
                },
            }
        }
        let has = |word| words.contains(&word);
        let int = |bytes| Type::Number(Scalar::int(bytes, !has("unsigned")));
        let kind = match named {
            Some(kind) => kind,
            None if words.is_empty() => return None,
            None if has("void") => Type::Void,
            None if has("_Bool") => Type::Number(BOOL),
            None if has("float") => Type::Number(Scalar::Float { bytes: 4 }),
            None if has("double") => Type::Number(Scalar::Float { bytes: 8 }),
            None if has("char") => int(1),
            None if has("short") => int(2),
            None if has("long") => int(8),
            None => int(4),
        };
        Some(Specifiers { kind, is_const, storage })
    }

    fn record(&mut self, is_union: bool) -> Option<Type> {
        let tag = if is_name(self.peek()) { self.next() } else { None };
        let is_defining = self.peek() == "{";
        // A second definition makes a new type, so that none can contain itself.
        let known = tag.and_then(|tag| self.tags.get(tag).copied());
        let at = known.filter(|at| !is_defining || self.records[*at].members.is_empty()).unwrap_or_else(|| {
            self.records.push(Record::default());
            self.tags.extend(tag.map(|tag| (tag, self.records.len() - 1)));
            self.records.len() - 1
        });
        if self.eat("{") {
            let mut record = Record { is_union, ..Record::default() };
            while !self.eat("}") {
                if self.eat(";") {
                    continue;
                }
                let is_spelt_signed = ["int", "signed", "int32_t"].contains(&self.peek());
                let specifiers = self.specifiers()?;
                loop {
                    let member = self.declarator(&specifiers)?;
                    let bits = if self.eat(":") { Some(self.constant()?.clamp(1, 64) as u8) } else { None };
                    let kind = match member.kind {
                        // Compilers make a bit field of an enumeration unsigned.
                        Type::Number(Scalar::INT) if bits.is_some() && !is_spelt_signed => {
                            Type::Number(Scalar::int(4, false))
                        }
                        kind => kind,
                    };
                    self.add_member(&mut record, member.name, kind, bits);
                    if !self.eat(",") {
                        break self.expect(";")?;
                    }
                }
            }
            record.size = aligned(record.size, record.alignment);
            self.records[at] = record;
        }
        Some(Type::Record(at))
    }

    fn enumeration(&mut self) -> Option<Type> {
        self.at += usize::from(is_name(self.peek()));
        if self.eat("{") {
            let mut value = 0;
            while !self.eat("}") {
                let name = self.next()?;
                if self.eat("=") {
                    value = self.constant()?;
                }
                let kind = if i32::try_from(value).is_ok() { INT } else { Type::Number(Scalar::LONG) };
                self.bind(name, Binding::Value(Typed { expr: Expr::Number(value), kind }));
                value = value.wrapping_add(1);
                self.eat(",");
            }
        }
        Some(INT)
    }

    pub fn type_name(&mut self) -> Option<Type> {
        let specifiers = self.specifiers()?;
        Some(self.declarator(&specifiers)?.kind)
    }

    /// What follows `sizeof` or `typeof`.
    pub fn type_of_operand(&mut self) -> Option<Type> {
        if self.peek() == "(" && self.starts_type(1) {
            self.at += 1;
            let kind = self.nested(Self::type_name)?;
            return self.expect(")").map(|()| kind);
        }
        Some(self.unary()?.kind)
    }

    pub fn declarator(&mut self, specifiers: &Specifiers) -> Option<Declarator<'t>> {
        self.nested(|parser| parser.declarator_around(specifiers.kind.clone(), specifiers.is_const))
    }

    fn declarator_around(&mut self, mut kind: Type, mut is_const: bool) -> Option<Declarator<'t>> {
        while self.eat("*") {
            self.deeper()?;
            kind = Type::Pointer { to: Rc::new(kind), is_const };
            is_const = self.eat("const");
        }
        let is_grouped = self.peek() == "(" && self.ahead(1) != ")" && !self.is_known_type(self.ahead(1));
        let (inner, mut length) = (self.at + 1, None);
        if !is_grouped {
            let name = if is_name(self.peek()) { self.next()? } else { "" };
            return Some(Declarator { name, kind: self.suffixes(kind, &mut length)?, is_const, length });
        }
        self.skip_brackets();
        let kind = self.suffixes(kind, &mut length)?;
        let end = std::mem::replace(&mut self.at, inner);
        let declarator = self.nested(|parser| parser.declarator_around(kind, is_const))?;
        self.at = end;
        Some(declarator)
    }

    fn suffixes(&mut self, kind: Type, variable_length: &mut Option<Expr>) -> Option<Type> {
        if self.eat("(") {
            return self.signature(kind);
        }
        if !self.eat("[") {
            return Some(kind);
        }
        while self.eat("static") || self.eat("const") {}
        let mut length = None;
        if self.peek() != "]" {
            match self.assignment()?.expr {
                Expr::Number(constant) => length = Some(constant.max(0)),
                other => *variable_length = Some(other),
            }
        }
        self.expect("]")?;
        Some(Type::Array(Rc::new(self.nested(|parser| parser.suffixes(kind, &mut None))?), length))
    }

    fn signature(&mut self, result: Type) -> Option<Type> {
        let mut signature = Signature { result, parameters: Vec::new(), is_variadic: false };
        self.at += usize::from(self.peek() == "void" && self.ahead(1) == ")");
        while !self.eat(")") {
            if self.eat("...") {
                signature.is_variadic = true;
                continue;
            }
            let is_old_style = self.lookup(self.peek()).is_none()
                && !self.is_known_type(self.peek())
                && [",", ")"].contains(&self.ahead(1));
            signature.parameters.push(if is_old_style {
                (self.next()?.to_owned(), INT)
            } else {
                let specifiers = self.specifiers()?;
                let Declarator { name, kind, is_const, .. } = self.declarator(&specifiers)?;
                (
                    name.to_owned(),
                    if let Type::Array(to, _) = kind { Type::Pointer { to, is_const } } else { kind.decayed() },
                )
            });
            self.eat(",");
        }
        Some(Type::Function(Rc::new(signature)))
    }
}
