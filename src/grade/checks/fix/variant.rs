//! Recognises the real fix with one thing about it changed.

use super::change::Change;
use super::form::{Expr, Step};
use super::normal::Normal;
use super::simplify::is_number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Other words in a message.
    Wording,
    /// A statement moved past others that it has nothing to do with.
    FreeOrder,
    /// Another name, text or returned value.
    Operand,
    /// One test more or less in a condition.
    Condition,
    Order,
    /// Another operator or number.
    Operator,
}

/// `rest` leads from the real fix to the answer.
pub fn find(fixed: &[Normal], answer: &[&Normal], rest: &Change) -> Option<Variant> {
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
        _ if rest.statements.is_empty() => moved(fixed, rest),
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

fn moved(fixed: &[Normal], rest: &Change) -> Option<Variant> {
    let [first, second] = rest.hunks.as_slice() else { return (!rest.hunks.is_empty()).then_some(Variant::Order) };
    let steps = &fixed[first.unit].steps;
    let crossed = steps.get(first.old.end..second.old.start).filter(|_| first.unit == second.unit)?;
    let travelled = [&steps[first.old.clone()], &steps[second.old.clone()]].concat();
    let is_plain = |step: &Step| {
        step.head.as_ref().is_some_and(|head| !head.jumps() && !head.any(|part| matches!(part, Expr::Block(_))))
    };
    let changes_what_is_read = |writers: &[Step], readers: &[Step]| {
        let written = writers.iter().filter_map(|step| step.head.as_ref()).flat_map(|head| match head.parts_of("=") {
            Some([target, value]) if !value.has_effect() => vec![target],
            _ => {
                let mut names = Vec::new();
                head.walk(&mut |part| names.extend(matches!(part, Expr::Name(_)).then_some(part)));
                names
            }
        });
        written.into_iter().any(|target| {
            readers.iter().filter_map(|step| step.head.as_ref()).any(|head| head.any(|part| part == target))
        })
    };
    let is_free = (travelled.iter().all(is_plain) || crossed.iter().all(is_plain))
        && travelled.iter().chain(crossed).filter(|step| step.head.is_none()).count() == 0
        && !changes_what_is_read(&travelled, crossed)
        && !changes_what_is_read(crossed, &travelled);
    Some(if is_free { Variant::FreeOrder } else { Variant::Order })
}
