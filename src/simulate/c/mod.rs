//! A C front end, which parses preprocessed source and lowers it to the form in `program`, in one pass.
//!
//! A function that it cannot read is left without a body and parsing goes on, since system headers are full of
//! extensions that do not matter to a case. Depth and effort are bounded, because the text includes a model's answer.
//!
//! tree-sitter is not used here: C cannot be parsed correctly without tracking its types, and a file with all of its
//! headers is too long.

mod calls;
mod declarators;
mod expressions;
mod initialisers;
mod literals;
mod operators;
mod roles;
mod statements;
mod tokens;
mod types;
mod variables;

use std::collections::{HashMap, HashSet};

use self::statements::Builder;
use self::types::{Record, Signature, Type};
use super::program::{Expr, Function, Program, Symbol};
use super::scenario::{key_of, mix};

/// Bounds the recursion of the parser, and so of the interpreter.
const DEEPEST: usize = 120;
/// For one declaration. Initialisers are read twice, which nesting would make exponential.
const MOST_EFFORT: usize = 200_000;

#[derive(Clone)]
enum Binding {
    Type(Type),
    Value(Typed),
}

/// An array or structure stands as its address.
#[derive(Clone)]
struct Typed {
    expr: Expr,
    kind: Type,
}

/// Its methods give None where the code cannot be read.
#[derive(Default)]
struct Parser<'t> {
    tokens: Vec<&'t str>,
    at: usize,
    depth: usize,
    effort: usize,
    sites: u32,
    scopes: Vec<HashMap<&'t str, Binding>>,
    tags: HashMap<&'t str, usize>,
    records: Vec<Record<'t>>,
    noreturn_marks: Vec<usize>,
    never_return: HashSet<&'t str>,
    builder: Builder<'t>,
    program: Program,
}

pub fn lower(preprocessed: &str) -> Program {
    let tokens = tokens::split(preprocessed);
    let mut parser = Parser { tokens: tokens.all, noreturn_marks: tokens.never_returns, ..Parser::default() };
    parser.scopes.push(HashMap::new());
    while parser.at < parser.tokens.len() {
        let start = parser.at;
        parser.effort = 0;
        if parser.declaration().is_none() {
            (parser.at, parser.depth) = (start, 0);
            parser.skip_declaration();
        }
    }
    parser.program
}

impl<'t> Parser<'t> {
    fn ahead(&self, distance: usize) -> &'t str {
        self.tokens.get(self.at + distance).copied().unwrap_or_default()
    }

    fn peek(&self) -> &'t str {
        self.ahead(0)
    }

    fn next(&mut self) -> Option<&'t str> {
        self.at += 1;
        self.tokens.get(self.at - 1).copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn deeper(&mut self) -> Option<()> {
        (self.depth, self.effort) = (self.depth + 1, self.effort + 1);
        (self.depth < DEEPEST && self.effort < MOST_EFFORT).then_some(())
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.depth;
        let outcome = self.deeper().and_then(|()| work(self));
        self.depth = outer;
        outcome
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.scopes.push(HashMap::new());
        let outcome = work(self);
        self.scopes.pop();
        outcome
    }

    fn bind(&mut self, name: &'t str, binding: Binding) {
        self.scopes.last_mut().into_iter().for_each(|scope| _ = scope.insert(name, binding.clone()));
    }

    fn lookup(&self, name: &str) -> Option<&Binding> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// Past the bracket that closes the one here.
    fn skip_brackets(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.next() {
            depth += crate::syntax::lexer::bracket_step(token);
            if depth <= 0 {
                break;
            }
        }
    }

    fn skip_declaration(&mut self) {
        while self.at < self.tokens.len() && !self.eat(";") {
            let is_body = self.peek() == "{" && self.at > 0 && self.tokens[self.at - 1] == ")";
            self.skip_brackets();
            if is_body {
                break;
            }
        }
    }

    fn function_definition(&mut self, name: &'t str, signature: &Signature) {
        let start = self.at;
        self.skip_brackets();
        let end = self.at.min(self.tokens.len());
        let parameters: Vec<(Box<str>, _)> =
            signature.parameters.iter().map(|(name, kind)| (name.as_str().into(), self.shape_of(kind))).collect();
        let seed = key_of(format!("{parameters:?}").as_bytes());
        let digest = self.tokens[start..end].iter().fold(seed, |digest, token| mix(digest, key_of(token.as_bytes())));
        self.at = start;
        let is_too_wide =
            self.tokens[start..end].iter().any(|token| token.starts_with("__") && token.contains("int128"));
        let body = self.scoped(|parser| parser.body(name, signature, end)).filter(|_| !is_too_wide);
        (self.at, self.builder) = (end, Builder::default());
        let (name, result) = (Symbol::new(name), self.shape_of(&signature.result));
        self.program.opaque.extend(signature.is_variadic.then_some(name.key));
        self.program
            .functions
            .insert(name.key, Function { name, parameters, result, body, digest, tokens: end - start });
    }
}
