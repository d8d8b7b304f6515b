//! Makes mutants: copies of the real fix with one small defect each. They measure how strong a test is.
//!
//! A test that lets a mutant pass may let a wrong answer pass too. A mutant undoes one hunk of the fix, deletes a
//! statement, reverses a condition or moves a bound. They are made only in the code that the case shows, since that is
//! what answers change. There may not be time to run them all, so those nearest to the fix come first.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::answer::subject::{Subject, Unit, Version};
use crate::history::{self, Hunk};
use crate::syntax::tree::{Node, Tree};
use crate::syntax::{Language, lexer, pattern};

const STATEMENTS: [&str; 13] = [
    "expression_statement",
    "return_statement",
    "break_statement",
    "continue_statement",
    "goto_statement",
    "throw_statement",
    "raise_statement",
    "delete_statement",
    "assignment_statement",
    "inc_statement",
    "dec_statement",
    "defer_statement",
    "send_statement",
];
const BRANCHES: [&str; 5] =
    ["if_statement", "if_expression", "elif_clause", "conditional_expression", "ternary_expression"];
const MOVED_BOUNDS: [(&str, &str); 4] = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")];

/// No fair test insists on a log line, an assertion or a docstring.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\A(?:(?i:(?:\w+(?:\.|::|_))*(?:log|logg(?:er|ing)|debug|trace|assert|debug_?assert)(?:[._:]+\w+)*!?\s*\()|\(void\)\s*\w+;|r?["']|pass\z)"#,
    )
});

pub struct Mutant {
    pub unit: usize,
    /// The lines of the unit, after the fix, whose behaviour it changes.
    pub lines: Range<usize>,
    /// For a mutant that undoes a hunk, that hunk.
    pub undone: Option<Hunk>,
    /// `PATH:LINE: what was done`, with the line as it stands after the fix.
    pub description: String,
    text: String,
}

impl Mutant {
    pub fn version(&self, subject: &Subject) -> Version {
        let mut version = subject.fixed();
        version.units[self.unit].clone_from(&self.text);
        version
    }
}

pub fn hunks(unit: &Unit) -> Vec<Hunk> {
    history::hunks(&format!("{}\n", unit.before), &format!("{}\n", unit.after)).unwrap_or_default()
}

/// The most telling first: the hunks, then the lines of the fix, then the lines nearest to those.
pub fn of(subject: &Subject) -> Vec<Mutant> {
    let (mut ranked, fixed) = (Vec::new(), subject.fixed());
    for (index, unit) in subject.units.iter().enumerate() {
        let hunks = hunks(unit);
        let above = subject.units.iter().filter(|it| it.path == unit.path && it.lines.start < unit.lines.start);
        let growth: isize = above.map(|it| it.after.lines().count() as isize - it.lines.len() as isize).sum();
        let added = fixed.elsewhere.iter().filter(|it| it.path == unit.path && it.lines.end <= unit.lines.start);
        let added: isize = added.map(|it| it.text.lines().count() as isize - it.lines.len() as isize).sum();
        let first_line = unit.lines.start.saturating_add_signed(growth + added) + 1;
        let mutant = |lines: Range<usize>, undone, what: String, text| Mutant {
            description: format!("{}:{}: {what}", unit.path, first_line + lines.start),
            unit: index,
            lines,
            undone,
            text,
        };
        let undone = hunks.iter().map(|hunk| {
            let (what, text) = undo(unit, hunk);
            (0, mutant(hunk.new.clone(), Some(hunk.clone()), what, text))
        });
        let mut seen_lines = HashSet::new();
        let mutated = changes(unit).into_iter().map(|change| {
            let gap = |hunk: &Hunk| {
                hunk.new
                    .start
                    .saturating_sub(change.lines.end - 1)
                    .max((change.lines.start + 1).saturating_sub(hunk.new.end))
            };
            let distance = hunks.iter().map(gap).min().unwrap_or(0);
            // Away from the fix, a first mutant on another line tells more than a second on the same.
            let is_second = !seen_lines.insert(change.lines.start);
            let mut text = unit.after.clone();
            text.replace_range(change.bytes, &change.text);
            (1 + distance * if is_second { 3 } else { 1 }, mutant(change.lines, None, change.what, text))
        });
        let mut texts = HashSet::new();
        let is_new = |(_, it): &(usize, Mutant)| {
            !lexer::same_code(unit.language, &it.text, &unit.after) && texts.insert(it.text.clone())
        };
        ranked.extend(undone.chain(mutated).filter(is_new));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

pub fn quote(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = line.floor_char_boundary(80);
    format!("`{}{}`", &line[..end], if end < line.len() { "…" } else { "" })
}

fn undo(unit: &Unit, hunk: &Hunk) -> (String, String) {
    let [old, mut new] = [&unit.before, &unit.after].map(|text| text.split('\n').collect::<Vec<_>>());
    let what = match hunk.new.is_empty() {
        true => format!("puts back {}", quote(&old[hunk.old.clone()].join("\n"))),
        false => format!("undoes the fix's change to {}", quote(&new[hunk.new.clone()].join("\n"))),
    };
    new.splice(hunk.new.clone(), old[hunk.old.clone()].iter().copied());
    (what, new.join("\n"))
}

struct Mutation {
    bytes: Range<usize>,
    text: String,
    lines: Range<usize>,
    what: String,
}

fn changes(unit: &Unit) -> Vec<Mutation> {
    let (language, tree) = (unit.language, Tree::of_fragment(unit.language, &unit.after));
    let mut all = Vec::new();
    let mut add = |node: &Node, text: String, what: String| {
        let bytes = tree.span(node);
        // A directive inside is hidden from the parser, and would be lost.
        if !node.lines.is_empty() && unit.after.get(bytes.clone()) == Some(tree.text(node)) {
            all.push(Mutation { bytes, text, lines: node.lines.clone(), what });
        }
    };
    tree.walk(|node| {
        let text = tree.text(node);
        if STATEMENTS.contains(&node.kind) && INCIDENTAL.is_match(text) {
            return false;
        }
        if is_simple_statement(node, text) {
            add(node, language.syntax.empty_statement.into(), format!("deletes {}", quote(text)));
        }
        if let Some(condition) = condition_of(node, language) {
            let text = tree.text(condition);
            let reversed = format!("({}({text}))", language.syntax.negation);
            add(condition, reversed, format!("reverses the condition {}", quote(text)));
        }
        if matches!(node.kind, "binary_expression" | "comparison_operator" | "binary_operator") {
            for (old, new) in MOVED_BOUNDS {
                for operator in node.children.iter().filter(|child| child.kind == old) {
                    add(operator, new.into(), format!("makes `{old}` into `{new}` in {}", quote(text)));
                }
            }
            if let [left, operator, one] = &node.children[..]
                && matches!(operator.kind, "+" | "-")
                && tree.text(one) == "1"
            {
                add(node, tree.text(left).into(), format!("drops the `{} 1` from {}", operator.kind, quote(text)));
            }
        }
        true
    });
    all
}

/// Not one that holds a block: to Rust's grammar, an `if` or a loop is an expression statement too.
fn is_simple_statement(node: &Node, text: &str) -> bool {
    let mut has_block = false;
    node.walk(&mut |inner| {
        has_block |= matches!(inner.kind, "block" | "statement_block" | "compound_statement" | "match_block");
        !has_block
    });
    STATEMENTS.contains(&node.kind) && !has_block && text != ";"
}

/// Not of a loop, which reversed would most often hang.
fn condition_of(node: &Node, language: Language) -> Option<&Node> {
    let condition = match node.kind {
        "conditional_expression" if language.syntax.condition_stands_in_the_middle => node.named_children().nth(1),
        kind if BRANCHES.contains(&kind) => node.child("condition"),
        _ => None,
    };
    condition.filter(|condition| !condition.kind.starts_with("let_"))
}
