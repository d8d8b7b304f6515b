//! The functions and declarations of a text, with their names and lines.

use std::ops::Range;

use super::Language;
use super::tree::{Node, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    /// A class, `impl` or namespace that has functions in it.
    Container,
    Import,
    /// A type, constant, macro, variable or prototype.
    Declaration,
    /// A statement or attribute that declares nothing.
    Other,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// What it declares, the main name first.
    pub names: Vec<String>,
    /// Counted from 0.
    pub lines: Range<usize>,
    /// The name of the container or function around it.
    pub owner: Option<String>,
    pub in_function: bool,
}

impl Item {
    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    pub fn covers(&self, lines: &Range<usize>) -> bool {
        self.lines.start <= lines.start && lines.end <= self.lines.end
    }
}

/// Every item, outer ones before those inside them.
pub fn items(tree: &Tree) -> Vec<Item> {
    let mut items = Vec::new();
    for node in &tree.nodes {
        collect(tree, node, &Scope { is_member: true, owner: None, in_function: false }, &mut items);
    }
    items
}

pub fn of_file(language: Language, text: &str) -> Vec<Item> {
    items(&Tree::of_file(language, text))
}

/// A name without its class or namespace.
pub fn bare_name(name: &str) -> &str {
    name.rsplit([':', '.']).next().unwrap_or(name)
}

struct Scope<'a> {
    /// Directly in a file, class or namespace.
    is_member: bool,
    owner: Option<&'a str>,
    in_function: bool,
}

const IMPORTS: [&str; 8] = [
    "preproc_include",
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "use_declaration",
    "using_declaration",
    "package_clause",
];
const MEMBER_LISTS: [&str; 5] =
    ["declaration_list", "field_declaration_list", "class_body", "enum_body_declarations", "ERROR"];

pub fn is_import(node: &Node) -> bool {
    IMPORTS.contains(&node.kind) || node.kind == "package_declaration"
}

fn collect(tree: &Tree, node: &Node, scope: &Scope, items: &mut Vec<Item>) {
    let item = |kind, names| Item {
        kind,
        names,
        lines: node.lines.clone(),
        owner: scope.owner.map(str::to_owned),
        in_function: scope.in_function,
    };
    if let Some((name, function)) = as_function(tree, node) {
        items.push(item(ItemKind::Function, vec![name.to_owned()]));
        let inner = Scope { is_member: false, owner: Some(name), in_function: true };
        return function.children.iter().for_each(|child| collect(tree, child, &inner, items));
    }
    let at = items.len();
    let is_item = scope.is_member && node.named && node.kind != "ERROR";
    let mut names = Vec::new();
    if is_item {
        declared_names(tree, node, &mut names);
        let kind = match () {
            () if is_import(node) => ItemKind::Import,
            () if names.is_empty() => ItemKind::Other,
            () => ItemKind::Declaration,
        };
        items.push(item(kind, names.clone()));
    }
    let owner = names.first().map(String::as_str).or(scope.owner);
    for child in &node.children {
        if node.kind == "class_definition" && child.kind == "block" {
            let members = Scope { is_member: !scope.in_function, owner, ..*scope };
            child.children.iter().for_each(|member| collect(tree, member, &members, items));
        } else {
            let is_member =
                MEMBER_LISTS.contains(&node.kind) && !scope.in_function && (node.kind != "ERROR" || scope.is_member);
            collect(tree, child, &Scope { is_member, owner, ..*scope }, items);
        }
    }
    if is_item {
        let is_grouping = matches!(node.kind, "linkage_specification" | "namespace_definition");
        if is_grouping || items[at + 1..].iter().any(|inner| inner.kind == ItemKind::Function) {
            items[at].kind = ItemKind::Container;
        } else {
            items.truncate(at + 1);
        }
    }
}

/// The name and the defining node, if this is a function or only wraps one.
pub fn as_function<'a>(tree: &'a Tree, node: &'a Node) -> Option<(&'a str, &'a Node)> {
    let is_closure =
        |value: &&Node| matches!(value.kind, "function_expression" | "arrow_function" | "generator_function");
    let bound = |name: &str, value: &str| Some((tree.text(node.child(name)?), node.child(value).filter(is_closure)?));
    match node.kind {
        "function_definition" if tree.language.is_c_family() => {
            let mut declarator = node.child("declarator")?;
            let mut has_parameters = false;
            while let Some(inner) = inner_declarator(declarator) {
                has_parameters |= declarator.kind == "function_declarator";
                declarator = inner;
            }
            (has_parameters || declarator.kind == "operator_cast").then(|| (tree.text(declarator), node))
        }
        "function_definition"
        | "function_item"
        | "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_declaration"
        | "constructor_declaration" => {
            node.child("body")?;
            Some((tree.text(node.child("name")?), node))
        }
        "variable_declarator" | "public_field_definition" => bound("name", "value"),
        "field_definition" => bound("property", "value"),
        "pair" => bound("key", "value"),
        "assignment_expression" => bound("left", "right").or_else(|| as_function(tree, node.child("right")?)),
        "decorated_definition" | "template_declaration" | "export_statement" => {
            as_function(tree, node.named_children().next_back()?)
        }
        "lexical_declaration" | "variable_declaration" | "expression_statement"
            if tree.language.syntax.assignment_defines_functions =>
        {
            as_function(tree, node.named_children().next().filter(|_| node.named_children().count() == 1)?)
        }
        _ => None,
    }
}

/// One step towards the name in a C declarator.
pub fn inner_declarator(declarator: &Node) -> Option<&Node> {
    match declarator.kind {
        "parenthesized_declarator" | "reference_declarator" | "attributed_declarator" => {
            declarator.named_children().next()
        }
        kind if kind.ends_with("declarator") => declarator.child("declarator"),
        _ => None,
    }
}

fn declared_names(tree: &Tree, node: &Node, names: &mut Vec<String>) {
    let only_refers = node.kind.ends_with("_specifier") && node.child("body").is_none();
    for child in &node.children {
        let declares = match child.field {
            Some("name" | "declarator") => !only_refers,
            Some("left") => node.kind == "assignment",
            Some("type") => node.kind == "impl_item",
            _ => false,
        };
        let is_content =
            matches!(child.field, Some("value" | "right" | "parameters" | "arguments" | "superclasses" | "trait"))
                || (child.field == Some("body") && child.kind != "enumerator_list")
                || matches!(
                    child.kind,
                    "decorator" | "type_parameters" | "modifiers" | "attribute" | "field_declaration_list"
                );
        if declares && child.children.is_empty() {
            names.push(tree.text(child).to_owned());
        } else if declares && child.kind == "generic_type" {
            names.extend(child.child("type").map(|name| tree.text(name).to_owned()));
        } else if !is_content
            && (node.kind == "expression_statement"
                || !node.kind.ends_with("_statement")
                || node.kind == "export_statement")
        {
            declared_names(tree, child, names);
        }
    }
}
