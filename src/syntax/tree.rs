//! Syntax trees from tree-sitter, as plain values.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use super::{Language, conditionals, lexer};

/// Deeper nesting is kept as text, which bounds every recursion over a tree.
const DEEPEST: usize = 160;
/// No program has this many brackets open at once, and the parser needs memory for each.
const MOST_OPEN_BRACKETS: i32 = 1000;

#[derive(Clone, Debug)]
pub struct Node {
    /// The grammar's name for it; for a keyword or symbol, its text.
    pub kind: &'static str,
    pub field: Option<&'static str>,
    pub named: bool,
    pub bytes: Range<usize>,
    /// Counted from 0.
    pub lines: Range<usize>,
    /// Without comments.
    pub children: Vec<Node>,
}

impl Node {
    pub fn child(&self, field: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.field == Some(field))
    }

    pub fn named_children(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.children.iter().filter(|child| child.named)
    }

    /// Calls `visit` on this node and those below it, except below a node for which it returns false.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node) -> bool) {
        if visit(self) {
            self.children.iter().for_each(|child| child.walk(visit));
        }
    }
}

#[derive(Debug)]
pub struct Tree {
    pub language: Language,
    source: String,
    /// Where the text starts in `source`, after the opening of its wrapper.
    start: usize,
    /// The outermost nodes of the text.
    pub nodes: Vec<Node>,
    /// The line of each syntax error.
    pub errors: Vec<usize>,
    /// Conditional compilation, which the nodes leave out: the first line and the text of each part.
    pub hidden: Vec<(usize, String)>,
}

impl Tree {
    /// Parses a whole file. Without a parser for the language, the tree is empty.
    pub fn of_file(language: Language, text: &str) -> Self {
        Self::wrapped(language, text, ("", ""))
    }

    /// Parses a function, a method or some statements, inside whichever surroundings suit them best.
    pub fn of_fragment(language: Language, text: &str) -> Self {
        let mut best = Self::of_file(language, text);
        for wrapper in language.syntax.wrappers {
            if best.errors.is_empty() {
                break;
            }
            let tree = Self::wrapped(language, text, *wrapper);
            if tree.errors.is_empty() {
                best = tree;
            }
        }
        best
    }

    pub fn text(&self, node: &Node) -> &str {
        self.source.get(node.bytes.clone()).unwrap_or_default()
    }

    /// A node's bytes in the text that was parsed.
    pub fn span(&self, node: &Node) -> Range<usize> {
        node.bytes.start - self.start..node.bytes.end - self.start
    }

    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Node) -> bool) {
        self.nodes.iter().for_each(|node| node.walk(&mut visit));
    }

    /// The tokens as the parser sees them, each with its depth.
    pub fn leaves(&self) -> Vec<(usize, String)> {
        fn collect(tree: &Tree, node: &Node, depth: usize, leaves: &mut Vec<(usize, String)>) {
            let text = || tree.text(node).split_whitespace().collect::<Vec<_>>().join(" ");
            leaves.extend(node.children.is_empty().then(|| (depth, text())).filter(|(_, text)| !text.is_empty()));
            node.children.iter().for_each(|child| collect(tree, child, depth + 1, leaves));
        }
        let mut leaves = Vec::new();
        self.nodes.iter().for_each(|node| collect(self, node, 0, &mut leaves));
        leaves
    }

    fn wrapped(language: Language, text: &str, (opening, closing): (&str, &str)) -> Self {
        let mut source = format!("{opening}{text}\n{closing}");
        let mut hidden = Vec::new();
        let (mut hidden_up_to, mut line) = (0, 0);
        for range in if language.is_c_family() { conditionals::hidden_from_parser(text) } else { Vec::new() } {
            if range.start >= hidden_up_to {
                line += text[hidden_up_to..range.start].matches('\n').count();
                let part = &text[range.clone()];
                let blank: String = part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
                source.replace_range(opening.len() + range.start..opening.len() + range.end, &blank);
                hidden.push((line, part.to_owned()));
                line += part.matches('\n').count();
                hidden_up_to = range.end;
            }
        }
        let mut tree = Self { language, source, start: opening.len(), nodes: Vec::new(), errors: Vec::new(), hidden };
        if let Some(line) = hopeless_line(language, text) {
            tree.errors.push(line);
        } else if let Some(parsed) = parse(language, &tree.source) {
            let root = convert(&mut parsed.walk(), 0, &mut tree.errors);
            let own = opening.len()..opening.len() + text.len() + 1;
            tree.nodes = root.children.into_iter().flat_map(|node| inside(node, &own)).collect();
        } else if language.has_parser() {
            tree.errors.push(0);
        }
        tree
    }
}

/// Where a text goes wrong in a way that would take a parser time or memory out of all proportion.
pub fn hopeless_line(language: Language, text: &str) -> Option<usize> {
    const SHORT: usize = 4000;
    let (mut open, mut open_angles) = (0, 0);
    let is_hopeless = |token: &lexer::Token| {
        open += lexer::bracket_step(token.text);
        // Each may open a list of type arguments, as long as the statement lasts.
        open_angles = match token.text {
            "<" => open_angles + 1,
            ">" | ">>" | ";" | "{" | "}" => 0,
            _ => open_angles,
        };
        let never_ends = token.text.starts_with("/*") && !token.text.ends_with("*/") && token.text.len() > SHORT;
        open > MOST_OPEN_BRACKETS
            || open_angles > MOST_OPEN_BRACKETS && language.syntax.has_angle_brackets
            || never_ends
    };
    lexer::with_comments(language, if text.len() > SHORT { text } else { "" }).find(is_hopeless).map(|token| token.line)
}

/// The largest nodes that lie within `range`.
fn inside(node: Node, range: &Range<usize>) -> Vec<Node> {
    if range.start <= node.bytes.start && node.bytes.end <= range.end {
        return vec![node];
    }
    node.children.into_iter().flat_map(|child| inside(child, range)).collect()
}

fn parse(language: Language, source: &str) -> Option<tree_sitter::Tree> {
    thread_local! {
        static PARSERS: RefCell<HashMap<Language, tree_sitter::Parser>> = RefCell::default();
    }
    let grammar = language.syntax.grammar?;
    PARSERS.with_borrow_mut(|parsers| {
        let parser = parsers.entry(language).or_insert_with(|| {
            let mut parser = tree_sitter::Parser::new();
            parser.set_language(&grammar()).expect("the grammars are built with the parser");
            parser
        });
        // Steps are counted, and not seconds, so that every machine gives up on the same texts.
        let mut reports_left = 100 + source.len() / 10;
        let mut report = |_: &tree_sitter::ParseState| {
            reports_left -= 1;
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut report);
        parser.reset();
        parser.parse_with_options(&mut |at, _| source.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
    })
}

fn convert(cursor: &mut tree_sitter::TreeCursor, depth: usize, errors: &mut Vec<usize>) -> Node {
    let raw = cursor.node();
    let (start, end) = (raw.start_position(), raw.end_position());
    if raw.is_error() || raw.is_missing() {
        errors.push(start.row);
    }
    let mut node = Node {
        kind: raw.kind(),
        field: cursor.field_name(),
        named: raw.is_named(),
        bytes: raw.byte_range(),
        // A directive's node takes in the line break after it.
        lines: start.row..end.row + usize::from(end.column > 0 || end.row == start.row),
        children: Vec::new(),
    };
    if depth < DEEPEST && cursor.goto_first_child() {
        loop {
            let child = cursor.node();
            if !child.is_extra() || child.is_error() {
                node.children.push(convert(cursor, depth + 1, errors));
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }
    node
}
