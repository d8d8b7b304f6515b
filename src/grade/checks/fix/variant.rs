//! Recognises the real fix with one thing about it changed.

use super::change::NormalDiff;
use super::form::Expr;
use super::normal::Normal;
use super::simplify::is_number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Other words in a message.
    Wording,
    /// Another name, text or returned value.
    Operand,
    /// One test more or less in a condition.
    Condition,
    Order,
    /// Another operator or number.
    Operator,
}

/// `rest` leads from the real fix to the answer.
pub fn find(fixed: &[Normal], answer: &[Normal], rest: &NormalDiff) -> Option<Variant> {
    let mut differences = Vec::new();
    if rest.hunks.iter().all(|hunk| hunk.old.len() == hunk.new.len()) {
        for hunk in &rest.hunks {
            let pairs = fixed[hunk.unit].steps[hunk.old.clone()].iter().zip(&answer[hunk.unit].steps[hunk.new_start..]);
            for (own, other) in pairs {
                compare(own.head.as_ref()?, other.head.as_ref()?, false, &mut differences);
            }
        }
    }
    let mut telling = differences.iter().filter(|difference| **difference != Some(Variant::Wording));
    match (telling.next(), telling.next()) {
        (Some(Some(only)), None) => Some(*only),
        (None, _) if !differences.is_empty() => Some(Variant::Wording),
        _ if rest.statements.is_empty() && !rest.hunks.is_empty() => Some(Variant::Order),
        _ => None,
    }
}

/// Adds None for a difference that is no small one.
fn compare(own: &Expr, other: &Expr, is_returned: bool, differences: &mut Vec<Option<Variant>>) {
    let is_message = |text: &str| text.contains('"') && text.trim_matches(['"', ' ']).contains(' ');

    let lacks_one = |longer: &Expr, shorter: &Expr| {
        let Expr::Op(name, parts) = longer else { return false };
        let kept = shorter.parts_of(name).unwrap_or(std::slice::from_ref(shorter));
        matches!(name.as_str(), "all" | "any")
            && kept.len() < parts.len()
            && kept.iter().all(|part| parts.contains(part))
    };
    let is_off_by_number = |longer: &Expr, shorter: &Expr| {
        matches!(longer, Expr::Op(name, parts) if (name == "+" || name == "-") && parts.contains(shorter)
            && parts.iter().any(is_number))
    };
    let difference = match (own, other) {
        _ if own == other => return,
        _ if lacks_one(own, other) || lacks_one(other, own) => Some(Variant::Condition),
        _ if is_off_by_number(own, other) || is_off_by_number(other, own) => Some(Variant::Operator),
        (Expr::Atom(a), Expr::Atom(b)) if is_message(a) && is_message(b) => Some(Variant::Wording),
        _ if is_number(own) && is_number(other) && !is_returned => Some(Variant::Operator),
        (Expr::Atom(_) | Expr::Name(_), Expr::Atom(_) | Expr::Name(_)) => Some(Variant::Operand),
        (Expr::Op(a, own), Expr::Op(b, other)) if own.len() == other.len() => {
            let is_shuffled =
                own.iter().all(|part| other.contains(part)) && other.iter().all(|part| own.contains(part));
            match (a == b, is_shuffled) {
                (true, true) if a == "<" || a == "<=" => Some(Variant::Operator),
                (true, true) => Some(Variant::Order),
                (false, true) if OPPOSED.iter().any(|pair| *pair == [a, b] || *pair == [b, a]) => {
                    Some(Variant::Operator)
                }
                (false, true) => Some(Variant::Operand),
                (true, false) => {
                    let is_returned = a == "return" || is_returned && a == "unary-";
                    return own
                        .iter()
                        .zip(other)
                        .for_each(|(own, other)| compare(own, other, is_returned, differences));
                }
                (false, false) => None,
            }
        }
        _ => None,
    };
    differences.push(difference);
}

/// Operators that never stand for each other, as `<` and `!=` may in a loop.
const OPPOSED: [[&str; 2]; 9] = [
    ["<", "<="],
    ["==", "!="],
    ["===", "!=="],
    ["is", "is not"],
    ["all", "any"],
    ["&&", "||"],
    ["+", "-"],
    ["*", "/"],
    ["<<", ">>"],
];
