//! Whether two texts mean the same by the rules of their language.
//!
//! Their syntax trees must be equal but for a short list of spellings. A sure verdict rests on this, so whatever is not
//! on the list is a difference, however harmless it looks.

use std::collections::HashSet;

use super::literals;
use crate::syntax::languages::StatementEnd;
use crate::syntax::tree::{Node, Tree};
use crate::syntax::{Language, lexer};

const MIRRORED: [(&str, &str); 6] =
    [("<", ">"), ("<=", ">="), ("==", "=="), ("!=", "!="), ("===", "==="), ("!==", "!==")];
/// What a path such as `a.b.c` is made of, beside identifiers.
const MEMBER_ACCESSES: [&str; 5] =
    ["attribute", "member_expression", "field_expression", "selector_expression", "field_access"];

/// A text, and the names that it declares.
pub type Side<'a> = (&'a str, &'a [String]);

pub fn means_the_same(language: Language, sides: [Side; 2]) -> bool {
    let trees = sides.map(|(text, _)| Tree::of_fragment(language, text));
    let words = sides.map(|(text, _)| text.split(|it| !lexer::is_word_letter(it)).collect());
    let mut comparison = Comparison { trees: &trees, locals: sides.map(|side| side.1), words, renamed: Vec::new() };
    let is_same = comparison.all(trees.each_ref().map(|tree| tree.nodes.iter().collect()), "");
    let renamed: HashSet<[&str; 2]> = comparison.renamed.into_iter().collect();
    let is_one_to_one = |side: usize| renamed.iter().map(|it| it[side]).collect::<HashSet<_>>().len() == renamed.len();
    language.has_parser() && is_same && is_one_to_one(0) && is_one_to_one(1)
}

struct Comparison<'a> {
    trees: &'a [Tree; 2],
    locals: [&'a [String]; 2],
    /// In strings too, where a name can be interpolated.
    words: [HashSet<&'a str>; 2],
    renamed: Vec<[&'a str; 2]>,
}

impl<'a> Comparison<'a> {
    fn all(&mut self, [a, b]: [Vec<&'a Node>; 2], parent: &str) -> bool {
        a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| a.field == b.field && self.same([a, b], parent))
    }

    fn same(&mut self, nodes: [&'a Node; 2], parent: &str) -> bool {
        let language = self.trees[0].language;
        let [a, b] = nodes.map(|node| unwrapped(language, node));
        let texts = [self.trees[0].text(a), self.trees[1].text(b)];
        if literals::is_number(a) && literals::is_number(b) {
            literals::number(language, texts[0]) == literals::number(language, texts[1])
        } else if a.kind != b.kind {
            false
        } else if a.kind == "string" {
            literals::double_quoted(texts[0]) == literals::double_quoted(texts[1])
        } else if a.children.is_empty() || ["string", "regex", "char", "jsx_text"].iter().any(|it| a.kind.contains(it))
        {
            texts[0] == texts[1] || a.kind == "identifier" && self.is_renamed(texts, a.field, parent)
        } else {
            self.all([a, b].map(|node| significant_children(language, node)), a.kind) || self.is_mirrored(a, b)
        }
    }

    fn is_renamed(&mut self, names: [&'a str; 2], field: Option<&str>, parent: &str) -> bool {
        // There the name is also a member's, or one by which a caller may pass an argument.
        let is_seen_outside = matches!(field, Some("attribute" | "field"))
            || parent.contains("shorthand")
            || field == Some("name") && matches!(parent, "keyword_argument" | "method_invocation")
            || self.trees[0].language.semantics.has_keyword_arguments && parent.contains("parameter");
        let is_own = |side: usize| {
            self.locals[side].iter().any(|it| it == names[side]) && !self.words[1 - side].contains(names[side])
        };
        let is_renamed = !is_seen_outside && is_own(0) && is_own(1);
        self.renamed.extend(is_renamed.then_some(names));
        is_renamed
    }

    /// `a < b` and `b > a`, where neither operand can have an effect.
    fn is_mirrored(&mut self, a: &'a Node, b: &'a Node) -> bool {
        let ([a_left, a_sign, a_right], [b_left, b_sign, b_right]) = (&a.children[..], &b.children[..]) else {
            return false;
        };
        let are_mirrors =
            MIRRORED.contains(&(a_sign.kind, b_sign.kind)) || MIRRORED.contains(&(b_sign.kind, a_sign.kind));
        are_mirrors
            && is_plain_value(a_left)
            && is_plain_value(a_right)
            && self.same([a_left, b_right], a.kind)
            && self.same([a_right, b_left], a.kind)
    }
}

fn is_plain_value(node: &Node) -> bool {
    node.children.is_empty() || MEMBER_ACCESSES.contains(&node.kind) && node.children.iter().all(is_plain_value)
}

/// Without parentheses, or braces around one statement. The tree still shows what those grouped.
fn unwrapped(language: Language, node: &Node) -> &Node {
    let inner: Vec<&Node> = node.named_children().collect();
    match (node.kind, &inner[..]) {
        ("parenthesized_expression", [only]) => unwrapped(language, only),
        ("compound_statement" | "statement_block" | "block", [only])
            if language.syntax.has_optional_braces && only.kind.ends_with("_statement") =>
        {
            unwrapped(language, only)
        }
        _ => node,
    }
}

fn significant_children(language: Language, node: &Node) -> Vec<&Node> {
    let children = &node.children;
    let is_significant = |(at, child): &(usize, &Node)| match child.kind {
        ";" => language.syntax.statement_end != StatementEnd::OptionalSemicolon,
        // A last comma makes a tuple of one, and after another comma it makes a hole.
        "," => {
            let is_last = children.get(at + 1).is_some_and(|next| matches!(next.kind, ")" | "]" | "}"));
            let follows_a_value = at.checked_sub(1).is_some_and(|previous| children[previous].named);
            !is_last || !follows_a_value || ["tuple", "subscript", "token_tree"].iter().any(|it| node.kind.contains(it))
        }
        "expression_statement" if language.syntax.has_docstrings => {
            !matches!(&child.children[..], [only] if only.kind == "string" && only.children.iter().all(|it| it.kind != "interpolation"))
        }
        _ => true,
    };
    children.iter().enumerate().filter(is_significant).map(|(_, child)| child).collect()
}
