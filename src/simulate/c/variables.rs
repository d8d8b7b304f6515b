//! Declarations, and the storage that they give to names.

use super::declarators::Declarator;
use super::initialisers::Part;
use super::types::{Signature, Type, UNKNOWN_SIZE};
use super::{Binding, Parser, Typed};
use crate::simulate::program::{Expr, Instruction, Operator, Scalar, Symbol, Table, Yields};

impl<'t> Parser<'t> {
    pub fn declaration(&mut self) -> Option<()> {
        let start = self.at;
        let specifiers = self.specifiers()?;
        while !self.eat(";") {
            let declarator = self.declarator(&specifiers)?;
            let name = Some(declarator.name).filter(|name| !name.is_empty())?;
            match (&declarator.kind, specifiers.storage) {
                (kind, Some("typedef")) => self.bind(name, Binding::Type(kind.clone())),
                (Type::Function(signature), _) => {
                    let mark = self.noreturn_marks.partition_point(|at| *at < start);
                    if self.noreturn_marks.get(mark).is_some_and(|at| *at <= self.at) {
                        self.never_return.insert(name);
                    }
                    let expr = Expr::Function(Symbol::new(name));
                    self.bind(name, Binding::Value(Typed { expr, kind: declarator.kind.clone() }));
                    if self.scopes.len() == 1 && (self.peek() == "{" || self.starts_type(0)) {
                        let signature = self.with_old_style_parameters(signature)?;
                        self.function_definition(name, &signature);
                        return Some(());
                    }
                }
                (_, None) if self.scopes.len() > 1 => self.local(declarator)?,
                (_, storage) => self.global(declarator, storage == Some("static") && self.scopes.len() > 1)?,
            }
            if self.peek() != ";" {
                self.expect(",")?;
            }
        }
        Some(())
    }

    fn with_old_style_parameters(&mut self, signature: &Signature) -> Option<Signature> {
        let mut parameters = signature.parameters.clone();
        while self.peek() != "{" {
            let specifiers = self.specifiers()?;
            while !self.eat(";") {
                let declared = self.declarator(&specifiers)?;
                parameters.iter_mut().find(|(name, _)| name == declared.name)?.1 = declared.kind.decayed();
                self.eat(",");
            }
        }
        Some(Signature { parameters, result: signature.result.clone(), is_variadic: signature.is_variadic })
    }

    /// A variable may hold anything by the time a function runs, so only a constant keeps its initial value.
    fn global(&mut self, declarator: Declarator<'t>, is_in_function: bool) -> Option<()> {
        let Declarator { name, mut kind, is_const, .. } = declarator;
        let symbol =
            if is_in_function { Symbol::new(&format!("{name} in {}", self.builder.name)) } else { Symbol::new(name) };
        let variable =
            |parser: &Self, kind: &Type| Binding::Value(parser.at_address(Expr::Global(symbol.clone()), kind.clone()));
        self.bind(name, variable(self, &kind));
        if self.eat("=") {
            let parts = self.initialiser(&mut kind)?;
            self.bind(name, variable(self, &kind));
            // `static const char *names[]` is a table too, though it is not constant itself.
            if is_const || is_in_function && matches!(&kind, Type::Array(element, _) if element.target().is_some()) {
                let mut cells: Vec<_> = parts.into_iter().map(|part| (part.offset, part.size, part.value)).collect();
                cells.sort_by_key(|(offset, ..)| *offset);
                self.program.tables.insert(symbol.key, Table { size: self.size_of(&kind), cells });
            }
        }
        Some(())
    }

    fn local(&mut self, declarator: Declarator<'t>) -> Option<()> {
        let Declarator { name, mut kind, length, .. } = declarator;
        let mut variable = self.variable(name, kind.clone());
        if let (Some(length), Expr::Local { slot, name, .. }) = (length, &variable.expr) {
            let operands = Box::new([length, Expr::Number(self.size_of(kind.target()?))]);
            let size = Box::new(Expr::Binary { operator: Operator::Multiply, scalar: Scalar::LONG, operands, site: 0 });
            // Its slot is cleared, so that each round of a loop gets a new array.
            let unset = Box::new(Expr::Slot(self.builder.new_slot()));
            let clear = Expr::Assign { target: Box::new(Expr::Slot(*slot)), value: unset, yields: Yields::Value };
            self.emit(Instruction::Evaluate(Expr::Sequence(vec![
                clear,
                Expr::Local { slot: *slot, size, name: name.clone() },
            ])));
        }
        self.bind(name, Binding::Value(variable.clone()));
        if self.eat("=") {
            let parts = self.initialiser(&mut kind)?;
            if let Type::Array(..) = kind {
                variable = self.variable(name, kind);
                self.bind(name, Binding::Value(variable.clone()));
            }
            let filling = self.filling(&variable, parts);
            self.emit(Instruction::Evaluate(filling));
        }
        Some(())
    }

    /// New storage in the function being lowered.
    pub fn variable(&mut self, name: &str, kind: Type) -> Typed {
        let slot = self.builder.new_slot();
        let is_unknown = matches!(kind, Type::Unknown);
        if !kind.is_aggregate() && !is_unknown && !self.builder.addressed.contains(name) {
            return Typed { expr: Expr::Slot(slot), kind };
        }
        let size = Box::new(Expr::Number(if is_unknown { UNKNOWN_SIZE } else { self.size_of(&kind) }));
        self.at_address(Expr::Local { slot, size, name: name.into() }, kind)
    }

    /// Gives a variable its initial value.
    pub fn filling(&self, variable: &Typed, parts: Vec<Part>) -> Expr {
        let whole = || Box::new(variable.expr.clone());
        let is_aggregate = variable.kind.is_aggregate();
        let zeros = is_aggregate.then(|| Expr::Copy { to: whole(), from: None, size: self.size_of(&variable.kind) });
        let store = |Part { offset, size, scalar, value }| {
            let (address, value) = (Box::new(Expr::Member { base: whole(), offset, path: "".into() }), Box::new(value));
            match scalar {
                _ if !is_aggregate => Expr::Assign { target: whole(), value, yields: Yields::Value },
                Some(scalar) => {
                    let target = Box::new(Expr::Load { address, scalar, member: None });
                    Expr::Assign { target, value, yields: Yields::Value }
                }
                None => Expr::Copy { to: address, from: Some(value), size },
            }
        };
        Expr::Sequence(zeros.into_iter().chain(parts.into_iter().map(store)).collect())
    }
}
