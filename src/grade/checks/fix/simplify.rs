//! Rewrites that keep what code does, and bring its spellings together.

use super::form::{Expr, atom, op};
use crate::syntax::Language;
use crate::syntax::languages::Addition;

pub fn simplify(language: Language, expr: &mut Expr) {
    expr.rewrite(&mut |expr| {
        let taken = std::mem::replace(expr, atom(""));
        *expr = match taken {
            Expr::Op(name, parts) => operation(language, name, parts),
            Expr::Block(statements) => Expr::Block(block(language, statements)),
            leaf => leaf,
        };
    });
}

/// Puts operands whose order does not matter into one order. It goes by names, so it follows renaming.
pub fn sort_operands(language: Language, expr: &mut Expr) {
    expr.rewrite(&mut |expr| {
        let Expr::Op(name, parts) = expr else { return };
        // Where a program can define its operators, as Python's dictionaries do `|`, only a number shows what one means.
        let is_constant = |part: &Expr| {
            is_number(part) || !part.to_string().rsplit(' ').next().unwrap_or_default().contains(char::is_lowercase)
        };
        let is_built_in = !language.semantics.collections_have_operators || parts.iter().any(is_constant);
        let is_free = match name.as_str() {
            "==" | "!=" | "===" | "!==" | "is" | "is not" => true,
            "*" | "&" | "|" | "^" => is_built_in,
            "+" if language.semantics.addition == Addition::Commutes => is_built_in,
            "+" => parts.iter().any(is_number) && language.semantics.addition == Addition::CommutesWithANumber,
            // As a value, `a or b` is one of the two, so only the operands of a condition are marked as free.
            "all" | "any" => !guard_each_other(parts),
            _ => false,
        };
        let effects = parts.iter().filter(|part| part.has_effect()).count();
        if is_free && effects < 2 {
            parts.sort();
        }
    });
}

pub fn is_number(expr: &Expr) -> bool {
    matches!(expr, Expr::Atom(text) if text.starts_with(|first: char| first.is_ascii_digit()))
}

/// Whether one operand tests something through which another reaches, as in `p && p->next`.
fn guard_each_other(operands: &[Expr]) -> bool {
    fn tested<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
        match expr {
            Expr::Op(name, parts) if name != "." && name != "[]" => parts.iter().for_each(|part| tested(part, found)),
            Expr::Op(..) | Expr::Name(_) => found.push(expr),
            _ => {}
        }
    }
    let reaches_through = |operand: &Expr, value: &Expr| {
        operand.any(|part| match part {
            Expr::Op(name, parts) if matches!(name.as_str(), "." | "[]" | "/" | "%") => {
                parts.iter().any(|inner| inner.any(|it| it == value))
            }
            _ => false,
        })
    };
    // An index is bounded by a test that need not name the array.
    let indexes = |operand: &Expr| operand.any(|part| part.parts_of("[]").is_some_and(|parts| !parts[1].is_atom("0")));
    operands.iter().any(Expr::has_effect)
        || operands.iter().any(indexes) && !operands.iter().all(indexes)
        || operands.iter().enumerate().any(|(index, operand)| {
            let mut values = Vec::new();
            tested(operand, &mut values);
            operands
                .iter()
                .enumerate()
                .any(|(other, reader)| other != index && values.iter().any(|value| reaches_through(reader, value)))
        })
}

fn operation(language: Language, name: String, mut parts: Vec<Expr>) -> Expr {
    match (name.as_str(), parts.as_mut_slice()) {
        (">" | ">=", [a, b]) if !(a.has_effect() && b.has_effect()) => {
            parts.reverse();
            op(if name == ">" { "<" } else { "<=" }, parts)
        }
        ("!", [operand]) => not(condition(language, operand.clone())),
        ("&&" | "||", _) if !language.semantics.logic_yields_an_operand => condition(language, Expr::Op(name, parts)),
        ("[]", [Expr::Op(plus, sum), index])
            if plus == "+" && sum.len() == 2 && index.is_atom("0") && language.is_c_family() =>
        {
            op("[]", sum.clone())
        }
        ("unary&", [Expr::Op(index, element)])
            if index == "[]" && language.semantics.indexing_is_pointer_arithmetic =>
        {
            match element[1].is_atom("0") {
                true => element[0].clone(),
                false => op("+", element.clone()),
            }
        }
        ("loop", [test, Expr::Block(body), Expr::Block(step)]) => {
            if !body.iter().any(|statement| statement.any(|part| part.parts_of("continue").is_some())) {
                body.append(step);
            }
            *test = condition(language, test.clone());
            Expr::Op(name, parts)
        }
        ("if" | "?", [test, then, otherwise]) => {
            *test = condition(language, test.clone());
            let is_empty = |branch: &Expr| matches!(branch, Expr::Block(statements) if statements.is_empty());
            if !is_empty(otherwise) && (is_empty(then) || is_negative(test)) {
                *test = not(test.clone());
                std::mem::swap(then, otherwise);
            }
            if is_empty(otherwise)
                && let Expr::Block(inner) = then
                && let [only] = inner.as_slice()
                && let Some([inner_test, body, inner_otherwise]) = only.parts_of("if")
                && is_empty(inner_otherwise)
            {
                return op("if", [joined("all", [test.clone(), inner_test.clone()]), body.clone(), otherwise.clone()]);
            }
            Expr::Op(name, parts)
        }
        _ => Expr::Op(name, parts),
    }
}

/// Of a test and its opposite, exactly one is negative.
fn is_negative(test: &Expr) -> bool {
    matches!(test, Expr::Op(name, _) if ["!", "!=", "!==", "<=", "any", "is not", "not in"].contains(&name.as_str()))
}

/// An expression of which only the truth is used.
fn condition(language: Language, expr: Expr) -> Expr {
    let Expr::Op(name, mut parts) = expr else { return if expr.is_atom("true") { atom("1") } else { expr } };
    let zero =
        parts.iter().position(|part| part.is_atom("0") || part.is_atom("false") || *part == Expr::Name("FALSE".into()));
    match (name.as_str(), zero) {
        ("==" | "!=", Some(zero)) if language.is_c_family() && parts.len() == 2 => {
            let value = condition(language, parts.swap_remove(1 - zero));
            if name == "==" { not(value) } else { value }
        }
        ("&&" | "||", _) => {
            joined(if name == "&&" { "all" } else { "any" }, parts.into_iter().map(|part| condition(language, part)))
        }
        _ => Expr::Op(name, parts),
    }
}

fn joined(name: &str, operands: impl IntoIterator<Item = Expr>) -> Expr {
    let flat = operands
        .into_iter()
        .flat_map(|operand| operand.parts_of(name).map(<[Expr]>::to_vec).unwrap_or_else(|| vec![operand]));
    op(name, flat.collect::<Vec<_>>())
}

fn not(expr: Expr) -> Expr {
    const OPPOSITES: [(&str, &str); 6] =
        [("==", "!="), ("===", "!=="), ("is", "is not"), ("in", "not in"), ("<", "<="), ("all", "any")];
    let Expr::Op(name, mut parts) = expr else { return op("!", [expr]) };
    let opposite = OPPOSITES.iter().find_map(|(a, b)| (name == *a).then_some(*b).or((name == *b).then_some(*a)));
    match opposite {
        Some(opposite @ ("all" | "any")) => joined(opposite, parts.into_iter().map(not)),
        Some(opposite) => {
            if opposite.starts_with('<') {
                parts.reverse();
            }
            op(opposite, parts)
        }
        None if name == "!" => parts.remove(0),
        None => op("!", [Expr::Op(name, parts)]),
    }
}

fn block(language: Language, statements: Vec<Expr>) -> Vec<Expr> {
    let ends_in_jump =
        |branch: &Expr| matches!(branch, Expr::Block(inner) if inner.last().is_some_and(|last| last.jumps()));
    let mut done: Vec<Expr> = Vec::new();
    let mut waiting: Vec<Expr> = statements.into_iter().rev().collect();
    while let Some(mut statement) = waiting.pop() {
        if let Expr::Op(name, parts) = &mut statement {
            match (name.as_str(), parts.as_mut_slice()) {
                ("++" | "--" | "post++" | "post--", [target]) => {
                    let step = op(&name[name.len() - 1..], [target.clone(), atom("1")]);
                    statement = op("=", [target.clone(), step]);
                }
                ("cast", [kind, value]) if language.is_c_family() && kind.to_string() == "(type_descriptor void)" => {
                    statement = value.clone()
                }
                ("if", [test, then, otherwise]) if ends_in_jump(then) || ends_in_jump(otherwise) => {
                    // After a jump, `else` says nothing. Of two jumps, the shorter branch goes first.
                    let size = |branch: &Expr| if let Expr::Block(inner) = branch { inner.len() } else { 0 };
                    if !ends_in_jump(then) || ends_in_jump(otherwise) && size(otherwise) < size(then) {
                        *test = not(test.clone());
                        std::mem::swap(then, otherwise);
                    }
                    if let Expr::Block(rest) = otherwise {
                        waiting.extend(rest.drain(..).rev());
                    }
                    // Two guards that do the same are one.
                    if let Some(Expr::Op(previous, earlier)) = done.last_mut()
                        && previous == "if"
                        && earlier[1..] == parts[1..]
                    {
                        earlier[0] = joined("any", [earlier[0].clone(), parts[0].clone()]);
                        continue;
                    }
                }
                _ => {}
            }
        }
        done.push(statement);
    }
    done
}
