//! One version of a unit in normal form, with its local names made comparable to the original's.

use std::collections::{HashMap, HashSet};

use super::form::{Expr, Step, flatten};
use super::{lower, simplify, temporaries};
use crate::syntax::Language;
use crate::syntax::diff::diff_ops;
use crate::syntax::outline::{self, ItemKind};
use crate::syntax::tree::{Node, Tree};

#[derive(Clone)]
pub struct Normal {
    pub steps: Vec<Step>,
    /// Where a C declaration stands does not matter, so they are apart, in order.
    pub declarations: Vec<String>,
    /// Parameters, variables and helpers, as first declared.
    pub locals: Vec<String>,
    /// Functions called by a bare name, and methods with the text of their receiver.
    pub calls: Vec<(Option<String>, String)>,
    pub syntax_errors: Vec<usize>,
    /// Statements other than a bare `return` or its like.
    pub substance: usize,
}

impl Normal {
    pub fn new(language: Language, text: &str, original: Option<&Normal>) -> Self {
        let tree = Tree::of_fragment(language, text);
        let statements = if language.has_parser() { lower::lower(&tree) } else { lower::by_lines(language, text) };
        let mut whole = Expr::Block(statements);
        let (locals, calls) = (locals(&tree), calls(&whole));
        simplify::simplify(language, &mut whole);
        if let Some(original) = original {
            rename(&mut whole, &locals, &original.locals);
            // In the C family a variable's type may convert its value.
            if !language.is_c_family() {
                temporaries::inline(&mut whole);
                simplify::simplify(language, &mut whole);
                renumber(&mut whole);
            }
        }
        simplify::sort_operands(language, &mut whole);
        let mut declarations = Vec::new();
        whole.rewrite(&mut |expr| {
            if let Expr::Block(statements) = expr {
                let is_declaration = |statement: &mut Expr| statement.parts_of("declare").is_some();
                declarations.extend(statements.extract_if(.., is_declaration));
            }
        });
        // A variable that nothing uses does nothing.
        declarations.retain(|declaration| {
            let name = declaration.parts_of("declare").and_then(<[Expr]>::first);
            !tree.nodes.iter().any(|node| node.kind == "function_definition") || whole.any(|part| Some(part) == name)
        });
        let mut declarations: Vec<String> = declarations.iter().map(Expr::to_string).collect();
        declarations.sort();
        let mut steps = Vec::new();
        if let Expr::Block(statements) = &whole {
            flatten(statements, &mut steps);
        }
        let is_idle = |head: &Expr| {
            head.jumps() && !head.any(|part| matches!(part, Expr::Op(name, _) if name == "call"))
                || matches!(head, Expr::Atom(_) | Expr::Name(_))
        };
        let substance = steps.iter().filter_map(|step| step.head.as_ref()).filter(|head| !is_idle(head)).count();
        Self { steps, declarations, locals, calls, syntax_errors: tree.errors, substance }
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.declarations == other.declarations
            && self.steps.iter().map(|step| &step.text).eq(other.steps.iter().map(|step| &step.text))
    }
}

/// A name that took the place of one of the original's gets that name; other new ones are numbered as they appear.
fn rename(whole: &mut Expr, own: &[String], original: &[String]) {
    let mut new_names: HashMap<String, String> = HashMap::new();
    // A name that is still used, if only in one of Rust's format strings, has not been renamed.
    let is_left = |name: &String| {
        whole.any(|part| match part {
            Expr::Name(own) => own == name,
            Expr::Atom(text) => text.contains(&format!("{{{name}}}")) || text.contains(&format!("{{{name}:")),
            _ => false,
        })
    };
    for op in diff_ops(similar::Algorithm::Myers, original, own) {
        let gone = original[op.old_range()].iter().filter(|name| !own.contains(name) && !is_left(name));
        let came = own[op.new_range()].iter().filter(|name| !original.contains(name));
        new_names.extend(came.cloned().zip(gone.cloned()));
    }
    let fresh: HashSet<&String> =
        own.iter().filter(|name| !original.contains(name) && !new_names.contains_key(*name)).collect();
    let mut in_use = Vec::new();
    let mut declared_only = HashSet::new();
    whole.walk(&mut |part| match part {
        Expr::Op(name, _) if name == "declare" => {
            part.walk(&mut |inner| declared_only.extend([std::ptr::from_ref(inner)]))
        }
        Expr::Name(name)
            if fresh.contains(name) && !declared_only.contains(&std::ptr::from_ref(part)) && !in_use.contains(name) =>
        {
            in_use.push(name.clone())
        }
        _ => {}
    });
    new_names.extend(in_use.into_iter().enumerate().map(|(index, name)| (name, format!("${index}"))));
    whole.rewrite(&mut |part| {
        if let Expr::Name(name) = part
            && let Some(new_name) = new_names.get(name)
        {
            name.clone_from(new_name);
        }
    });
}

fn renumber(whole: &mut Expr) {
    let mut numbers: HashMap<String, usize> = HashMap::new();
    whole.rewrite(&mut |part| {
        if let Expr::Name(name) = part
            && name.starts_with('$')
        {
            let next = numbers.len();
            *name = format!("${}", numbers.entry(name.clone()).or_insert(next));
        }
    });
}

fn locals(tree: &Tree) -> Vec<String> {
    fn bind(tree: &Tree, node: &Node, names: &mut Vec<String>) {
        node.walk(&mut |inner| {
            let name = tree.text(inner);
            // A capital starts the name of a variant or class, which a pattern only refers to.
            let is_reference =
                tree.language.semantics.capitals_in_patterns_refer && name.starts_with(char::is_uppercase);
            if inner.kind == "identifier" && !is_reference && !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
            !matches!(inner.kind, "attribute" | "subscript" | "scoped_identifier" | "qualified_identifier")
                && !matches!(inner.field, Some("value" | "right" | "type" | "size" | "condition" | "default_value"))
        });
    }
    let (mut names, mut outer) = (Vec::new(), Vec::new());
    let functions = outline::items(tree).into_iter().filter(|item| item.kind == ItemKind::Function);
    let Some(main) = functions.rev().find(|item| !item.in_function) else { return names };
    tree.walk(|node| {
        let binds = |child: &Node| match child.field {
            Some("declarator") => matches!(node.kind, "declaration" | "parameter_declaration" | "for_range_loop"),
            Some("pattern" | "alias" | "parameter") => true,
            Some("parameters") => !tree.language.is_c_family(),
            Some("left") => matches!(
                node.kind,
                "assignment"
                    | "for_statement"
                    | "for_in_clause"
                    | "for_in_statement"
                    | "short_var_declaration"
                    | "range_clause"
            ),
            Some("name") => matches!(
                node.kind,
                "variable_declarator"
                    | "var_spec"
                    | "const_spec"
                    | "enhanced_for_statement"
                    | "named_expression"
                    | "catch_formal_parameter"
                    | "resource"
                    | "preproc_def"
                    | "preproc_function_def"
                    | "const_item"
            ),
            _ => false,
        };
        if let Some((name, _)) = outline::as_function(tree, node)
            .filter(|(name, _)| *name != main.name() && !names.iter().any(|known| known == name))
        {
            names.push(name.to_owned());
        }
        node.children.iter().filter(|child| binds(child)).for_each(|child| bind(tree, child, &mut names));
        outer.extend(
            node.named_children()
                .filter(|_| matches!(node.kind, "global_statement" | "nonlocal_statement"))
                .map(|it| tree.text(it)),
        );
        true
    });
    names.retain(|name| !outer.contains(&name.as_str()));
    names
}

fn calls(whole: &Expr) -> Vec<(Option<String>, String)> {
    let mut calls = Vec::new();
    whole.walk(&mut |part| match part.parts_of("call").and_then(<[Expr]>::first) {
        Some(Expr::Name(name)) => calls.push((None, name.clone())),
        Some(Expr::Op(name, path)) if name == "." || name == "scoped_identifier" => {
            calls.extend(
                path.first().zip(path.last()).map(|(owner, method)| (Some(owner.to_string()), method.to_string())),
            );
        }
        _ => {}
    });
    calls
}
