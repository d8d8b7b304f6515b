//! From a syntax tree of any language to expressions and statements.

use super::form::{Expr, atom, op};
use super::literals;
use crate::syntax::languages::{Constants, StatementEnd};
use crate::syntax::outline::{inner_declarator, is_import};
use crate::syntax::tree::{Node, Tree};
use crate::syntax::{Language, lexer};

const BLOCKS: [&str; 9] = [
    "compound_statement",
    "block",
    "statement_block",
    "constructor_body",
    "statement_list",
    "declaration_list",
    "class_body",
    "field_declaration_list",
    "match_block",
];
const INTERPOLATIONS: [&str; 2] = ["interpolation", "template_substitution"];
const PUNCTUATION: [&str; 9] = ["(", ")", "{", "}", "[", "]", ",", ";", ":"];

/// Without its imports.
pub fn lower(tree: &Tree) -> Vec<Expr> {
    let mut lowering = Lowering { tree, directives: tree.hidden.iter().peekable() };
    let mut statements = Vec::new();
    tree.nodes.iter().for_each(|node| lowering.statement(node, &mut statements));
    lowering.directives_before(usize::MAX, &mut statements);
    statements
}

/// For text that no parser reads: a statement for each line, or in CMake for each command.
pub fn by_lines(language: Language, text: &str) -> Vec<Expr> {
    let mut statements: Vec<Expr> = Vec::new();
    let (mut depth, mut previous): (i32, Option<lexer::Token>) = (0, None);
    for token in lexer::tokens(language, text) {
        let gap = previous.map_or("\n", |previous| &text[previous.offset + previous.text.len()..token.offset]);
        let ends_lines = !language.has_parser() && language.syntax.statement_end == StatementEnd::LineBreak
            || previous.is_some_and(|previous| matches!(previous.text, ";" | "{" | "}"));
        let breaks = ends_lines
            && (gap.replace("\\\n", "").contains('\n') || language.has_parser())
            && !(language.syntax.statements_are_commands && depth > 0);
        if breaks || statements.is_empty() {
            let is_recipe = language.syntax.tab_starts_a_recipe && gap.ends_with('\t');
            statements.push(op(if is_recipe { "recipe" } else { "line" }, []));
        }
        if let Some(Expr::Op(_, parts)) = statements.last_mut() {
            let is_command = language.syntax.statements_are_commands && parts.is_empty();
            parts.push(if is_command { atom(&token.text.to_lowercase()) } else { atom(token.text) });
        }
        depth += lexer::bracket_step(token.text);
        previous = Some(token);
    }
    statements
}

struct Lowering<'a> {
    tree: &'a Tree,
    directives: std::iter::Peekable<std::slice::Iter<'a, (usize, String)>>,
}

impl Lowering<'_> {
    fn directives_before(&mut self, line: usize, out: &mut Vec<Expr>) {
        while let Some((_, text)) = self.directives.next_if(|(at, _)| *at < line) {
            out.push(self.tokens("directive", text));
        }
    }

    fn tokens(&self, name: &str, text: &str) -> Expr {
        let part = |token: lexer::Token| {
            if token.kind == lexer::TokenKind::Word { Expr::Name(token.text.to_owned()) } else { atom(token.text) }
        };
        op(name, lexer::tokens(self.tree.language, text).map(part).collect::<Vec<_>>())
    }

    fn block<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>) -> Expr {
        let mut statements = Vec::new();
        nodes.into_iter().for_each(|node| self.statement(node, &mut statements));
        Expr::Block(statements)
    }

    fn statement(&mut self, node: &Node, out: &mut Vec<Expr>) {
        self.directives_before(node.lines.start, out);
        let is_docstring = self.tree.language.syntax.has_docstrings
            && node.kind == "expression_statement"
            && node.children.iter().all(|child| child.kind == "string");
        match node.kind {
            _ if is_import(node) || is_docstring || PUNCTUATION.contains(&node.kind) => {}
            "pass_statement" | "empty_statement" => {}
            kind if BLOCKS.contains(&kind) || matches!(kind, "expression_statement" | "else_clause") => {
                node.named_children().for_each(|child| self.statement(child, out))
            }
            "declaration" if node.children.iter().all(|child| child.kind != "ERROR") => self.declaration(node, out),
            "lexical_declaration" | "variable_declaration" => {
                node.named_children().for_each(|child| self.statement(child, out))
            }
            "variable_declarator" | "let_declaration" | "short_var_declaration"
                if let Some(value) = node.child("value").or(node.child("right"))
                    && let Some(name) = ["name", "pattern", "left"].iter().find_map(|field| node.child(field))
                    && node
                        .child("type")
                        .filter(|it| it.kind != "type_annotation")
                        .or(node.child("alternative"))
                        .is_none() =>
            {
                // Not an assignment, since a new variable may hide an outer one.
                out.push(op("let", [self.expr(name), self.expr(value)]))
            }
            "labeled_statement" | "case_statement" => {
                let head = node.child("label").or(node.child("value"));
                out.push(op("label", [head.map_or(atom("default"), |head| self.expr(head))]));
                node.named_children()
                    .filter(|child| !matches!(child.field, Some("label" | "value")))
                    .for_each(|child| self.statement(child, out));
            }
            "for_statement" if self.tree.language.is_c_family() => {
                node.child("initializer").into_iter().for_each(|start| self.statement(start, out));
                let condition = node.child("condition").map_or(atom("1"), |condition| self.expr(condition));
                let (step, body) = (self.block(node.child("update")), self.block(node.child("body")));
                out.push(op("loop", [condition, body, step]));
            }
            "comma_expression" => node.named_children().for_each(|child| self.statement(child, out)),
            _ => out.push(self.expr(node)),
        }
    }

    /// `T a = x, b;` is a declaration of each name, and an assignment.
    fn declaration(&mut self, node: &Node, out: &mut Vec<Expr>) {
        let (declarators, kind): (Vec<&Node>, Vec<&Node>) =
            node.named_children().partition(|child| child.field == Some("declarator"));
        let kind: Vec<Expr> =
            kind.into_iter().filter(|part| self.tree.text(part) != "const").map(|part| self.expr(part)).collect();
        let is_static = kind.iter().any(|part| part.is_atom("static"));
        for declarator in declarators {
            let value = declarator.child("value").map(|value| self.expr(value));
            let shape = if declarator.kind == "init_declarator" {
                declarator.child("declarator").unwrap_or(declarator)
            } else {
                declarator
            };
            let name = Expr::Name(
                self.tree
                    .text(std::iter::successors(Some(shape), |shape| inner_declarator(shape)).last().unwrap_or(shape))
                    .to_owned(),
            );
            let mut parts = vec![name.clone(), op("type", kind.clone()), self.expr(shape)];
            let assignment = match value {
                Some(value) if is_static || self.tree.language.semantics.declarations_run_code => {
                    parts.push(value);
                    None
                }
                value => value.map(|value| op("=", [name, value])),
            };
            let keyword = if parts.len() > 3 || self.tree.language.semantics.declarations_run_code {
                "define"
            } else {
                "declare"
            };
            out.extend([op(keyword, parts)].into_iter().chain(assignment));
        }
    }

    fn field(&mut self, node: &Node, name: &str) -> Expr {
        node.child(name).map_or(atom(""), |child| self.expr(child))
    }

    fn expr(&mut self, node: &Node) -> Expr {
        let (tree, language) = (self.tree, self.tree.language);
        let text = tree.text(node);
        let operator = || {
            node.children
                .iter()
                .filter(|child| !child.named)
                .map(|child| tree.text(child))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let operands: Vec<&Node> = node.named_children().collect();
        match (node.kind, operands.as_slice()) {
            // In these the punctuation has a meaning.
            ("ERROR" | "preproc_arg" | "token_tree" | "delete_expression" | "array_pattern", _) => {
                self.tokens("tokens", text)
            }
            ("format_specifier", _) => atom(text),
            (kind, _) if BLOCKS.contains(&kind) => self.block([node]),
            ("parenthesized_expression" | "condition_clause" | "expression_list", [only]) if !text.ends_with(',') => {
                self.expr(only)
            }
            ("as_expression" | "satisfies_expression" | "non_null_expression", [value, ..]) => self.expr(value),
            ("null" | "nullptr", _) if language.is_c_family() => atom("0"),
            ("identifier", _) if !matches!(node.field, Some("attribute" | "field")) => Expr::Name(text.to_owned()),
            ("char_literal", _) if language.is_c_family() => atom(&literals::number(language, text)),
            _ if literals::is_number(node) => atom(&literals::number(language, text)),
            ("string" | "template_string", parts) if parts.iter().any(|part| INTERPOLATIONS.contains(&part.kind)) => {
                let inner = parts.iter().filter(|part| !matches!(part.kind, "string_start" | "string_end"));
                let part = |part: &&Node| {
                    if INTERPOLATIONS.contains(&part.kind) {
                        self.expr(part)
                    } else {
                        atom(&format!("\"{}\"", tree.text(part)))
                    }
                };
                op(
                    if text.starts_with(['r', 'R']) { "raw_format" } else { "format" },
                    inner.map(part).collect::<Vec<_>>(),
                )
            }
            ("string" | "template_string", _) => atom(&literals::double_quoted(text)),
            ("string_literal" | "interpreted_string_literal" | "raw_string_literal", _) => atom(text),
            ("concatenated_string", parts) if parts.iter().all(|part| tree.text(part).starts_with(['"', '\''])) => {
                let quoted: Vec<String> = parts.iter().map(|part| literals::double_quoted(tree.text(part))).collect();
                let bodies = quoted.iter().filter_map(|text| text.get(1..text.len() - 1));
                atom(&format!("\"{}\"", bodies.collect::<String>()))
            }
            ("if_statement" | "if_expression" | "elif_clause", _) => {
                let alternatives: Vec<&Node> =
                    node.children.iter().filter(|child| child.field == Some("alternative")).collect();
                self.branch(node, &alternatives)
            }
            ("while_statement", _) if node.child("alternative").is_none() => {
                op("loop", [self.field(node, "condition"), self.block(node.child("body")), Expr::Block(Vec::new())])
            }
            ("binary_expression" | "boolean_operator" | "comparison_operator" | "binary_operator", [left, right]) => {
                let name = match operator().as_str() {
                    "and" => "&&".to_owned(),
                    "or" => "||".to_owned(),
                    other => other.to_owned(),
                };
                op(&name, [self.expr(left), self.expr(right)])
            }
            (
                "assignment_expression"
                | "augmented_assignment"
                | "augmented_assignment_expression"
                | "compound_assignment_expr"
                | "assignment"
                | "assignment_statement",
                [left, right],
            ) => {
                let (target, value) = (self.expr(left), self.expr(right));
                match operator().strip_suffix('=').filter(|name| !name.is_empty() && *name != ":") {
                    // In Python `a += b` changes a list in place, and `a = a + b` does not.
                    Some(name)
                        if language.semantics.collections_have_operators
                            && !matches!(right.kind, "integer" | "string") =>
                    {
                        op(&format!("{name}="), [target, value])
                    }
                    Some(name) => op("=", [target.clone(), op(name, [target, value])]),
                    None => op("=", [target, value]),
                }
            }
            ("not_operator", [only]) => op("!", [self.expr(only)]),
            ("unary_expression" | "pointer_expression" | "unary_operator", [only]) => match operator().as_str() {
                "*" if language.is_c_family() => op("[]", [self.expr(only), atom("0")]),
                "!" => op("!", [self.expr(only)]),
                other => op(&format!("unary{other}"), [self.expr(only)]),
            },
            ("update_expression" | "inc_statement" | "dec_statement", [only]) => {
                let is_postfix = only.bytes.start == node.bytes.start;
                op(&format!("{}{}", if is_postfix { "post" } else { "" }, operator()), [self.expr(only)])
            }
            (
                "field_expression" | "attribute" | "member_expression" | "selector_expression" | "field_access",
                [owner, member],
            ) => {
                let owner = self.expr(owner);
                op(
                    ".",
                    [if operator() == "->" { op("[]", [owner, atom("0")]) } else { owner }, atom(tree.text(member))],
                )
            }
            ("subscript_expression" | "subscript" | "index_expression" | "array_access", [array, index]) => {
                let index = if index.kind == "subscript_argument_list" {
                    index.named_children().next().unwrap_or(index)
                } else {
                    index
                };
                op("[]", [self.expr(array), self.expr(index)])
            }
            ("call_expression" | "call", [callee, arguments])
                if arguments.kind.starts_with("argument") && operator().is_empty() =>
            {
                op(
                    "call",
                    [*callee]
                        .into_iter()
                        .chain(arguments.named_children())
                        .map(|part| self.expr(part))
                        .collect::<Vec<_>>(),
                )
            }
            ("method_invocation", [.., arguments]) => {
                let name = node.child("name").map_or("", |name| tree.text(name));
                let callee = node
                    .child("object")
                    .map_or(Expr::Name(name.to_owned()), |owner| op(".", [self.expr(owner), atom(name)]));
                op(
                    "call",
                    [callee]
                        .into_iter()
                        .chain(arguments.named_children().map(|part| self.expr(part)))
                        .collect::<Vec<_>>(),
                )
            }
            ("keyword_argument", [name, value]) => op("keyword", [atom(tree.text(name)), self.expr(value)]),
            ("conditional_expression" | "ternary_expression", [first, second, otherwise]) => {
                let (condition, then) =
                    if language.syntax.condition_stands_in_the_middle { (second, first) } else { (first, second) };
                op("?", [self.expr(condition), self.expr(then), self.expr(otherwise)])
            }
            _ if node.children.is_empty() => atom(text),
            (kind, _) => self.other(kind, node),
        }
    }

    fn other(&mut self, kind: &str, node: &Node) -> Expr {
        let name = kind.trim_end_matches("_statement").trim_end_matches("_expression");
        let is_ignored = |child: &&Node| {
            let is_slice_colon = child.kind == ":" && kind.contains("slice");
            !child.named && !is_slice_colon && (PUNCTUATION.contains(&child.kind) || child.kind == name)
                || child.kind == "type_annotation"
                || self.tree.text(child) == "const"
                    && self.tree.language.semantics.constants == Constants::OnlyForTheCompiler
        };
        let kept: Vec<&Node> = node.children.iter().filter(|child| !is_ignored(child)).collect();
        // A loop's body is a block with braces or without.
        let mut part = |child: &Node| {
            if child.field == Some("body") && kind.ends_with("_statement") {
                self.block([child])
            } else {
                self.expr(child)
            }
        };
        let mut parts: Vec<Expr> = kept.into_iter().map(&mut part).collect();
        match name {
            "storage_class_specifier" | "type_qualifier" if parts.len() == 1 => parts.remove(0),
            _ => op(name, parts),
        }
    }

    /// An `if`, with Python's list of `elif`s nested as other languages have them.
    fn branch(&mut self, node: &Node, alternatives: &[&Node]) -> Expr {
        let mut condition = self.field(node, "condition");
        if let Some(start) = node.child("initializer") {
            condition = op("with", [self.expr(start), condition]);
        }
        let then = self.block(node.child("consequence"));
        let otherwise = match alternatives.split_first() {
            Some((first, rest)) if first.kind == "elif_clause" => Expr::Block(vec![self.branch(first, rest)]),
            _ => self.block(alternatives.first().copied()),
        };
        op("if", [condition, then, otherwise])
    }
}
