//! A value that is named only to be used in the next statement is the same as that value written there.

use super::form::Expr;

/// Only for the new variables, whose names start with `$`.
pub fn inline(whole: &mut Expr) {
    let mut names = Vec::new();
    whole.walk(&mut |part| {
        if let Expr::Name(name) = part
            && name.starts_with('$')
        {
            names.push(part.clone());
        }
    });
    let is_used_once = |name: &Expr| names.iter().filter(|other| *other == name).count() == 2;
    whole.rewrite(&mut |expr| {
        let Expr::Block(statements) = expr else { return };
        for at in (1..statements.len()).rev() {
            let naming = &statements[at - 1];
            if let Some([name, value]) =
                naming.parts_of("=").or(naming.parts_of("let")).map(<[Expr]>::to_vec).as_deref()
                && is_used_once(name)
                && replace_first_use(&mut statements[at], name, value)
            {
                statements.remove(at - 1);
            }
        }
    });
}

/// Only where the use is evaluated once, and for certain.
fn replace_first_use(statement: &mut Expr, name: &Expr, value: &Expr) -> bool {
    fn replace(expr: &mut Expr, name: &Expr, value: &Expr) -> bool {
        if expr == name {
            expr.clone_from(value);
            return true;
        }
        let Expr::Op(operator, parts) = expr else { return false };
        let certain = match operator.as_str() {
            "all" | "any" | "&&" | "||" | "?" => &mut parts[..1],
            "=" | "let" => &mut parts[1..],
            "for" => &mut [],
            kind if ["loop", "while", "lambda", "closure", "function", "comprehension", "generator"]
                .iter()
                .any(|it| kind.contains(it)) =>
            {
                &mut []
            }
            _ => parts.as_mut_slice(),
        };
        // What is evaluated before the use must not be able to change the value.
        let first = certain.iter_mut().find(|part| part.has_effect() || part.any(|inner| inner == name));
        first.is_some_and(|part| replace(part, name, value))
    }
    replace(statement, name, value)
}
