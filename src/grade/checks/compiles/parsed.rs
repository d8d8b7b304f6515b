//! The `compiles` check where a parser has to stand in for the compiler.

use crate::answer::subject::Subject;
use crate::grade::checks::fix::{Comparer, Normal};
use crate::grade::finding::Finding;
use crate::suite::case::Case;
use crate::suite::spec::{Check, PLACEHOLDER};
use crate::syntax::standard_names;
use crate::syntax::tree::Tree;
use crate::syntax::{Language, lexer};

const C_KEYWORDS: &str = "auto bool break case catch char class const constexpr continue default defined define delete do double elif \
    else endif enum extern false float for goto if ifdef ifndef include inline int long new nullptr register return short signed \
    sizeof static static_cast std struct switch this throw true try typedef union unsigned void volatile while";

fn balance(language: Language, text: &str) -> i32 {
    lexer::tokens(language, text).map(|token| lexer::bracket_step(token.text)).sum()
}

fn syntax_error(text: &str, line: Option<&usize>) -> Finding {
    let mut finding = Finding::fails(Check::Compiles, "It has a syntax error");
    finding.detail = line
        .and_then(|line| text.lines().nth(*line))
        .map(|line| format!("near: {}", line.trim()))
        .into_iter()
        .collect();
    finding
}

/// What is wrong with the answer's text of one unit, if anything.
pub fn unit(comparer: &Comparer, subject: &Subject, at: usize, text: &str, answer: &Normal) -> Option<Finding> {
    let unit = &subject.units[at];
    let language = unit.language;
    if ![&unit.before, &unit.after].iter().any(|known| balance(language, known) == balance(language, text)) {
        let finding = Finding::fails(Check::Compiles, "Its brackets do not pair");
        return Some(if language.has_parser() { finding } else { finding.doubtful() });
    }
    let known_errors = comparer.fixed[at].syntax_errors.len().max(comparer.original[at].syntax_errors.len());
    if answer.syntax_errors.len() > known_errors {
        let finding = syntax_error(text, answer.syntax_errors.first());
        return Some(if known_errors > 0 {
            finding.doubtful_as("the parser also stumbles over the real code")
        } else {
            finding
        });
    }
    let is_declared = |name: &str| {
        subject.vocabulary().contains(name)
            || answer.locals.iter().any(|local| local == name)
            || C_KEYWORDS.split_whitespace().any(|keyword| keyword == name)
            || !standard_names::headers_for(language, name, "").is_empty()
            || text.contains(&format!("{name}:"))
    };
    let unknown = lexer::words(language, text).find(|name| language.is_c_family() && !is_declared(name))?;
    Some(
        Finding::fails(Check::Compiles, &format!("It uses `{unknown}`, which the case's files do not declare"))
            .doubtful(),
    )
}

pub fn snippet(case: &Case, code: &str, reference: Option<&str>) -> Finding {
    let (language, template) = (case.language(), case.template.as_deref().unwrap_or_default());
    let indent = template.lines().find(|line| line.contains(PLACEHOLDER)).map_or("", lexer::indent_of);
    let filled = |code: &str| {
        let own = code.lines().find(|line| !line.trim().is_empty()).map_or("", lexer::indent_of);
        let lines: Vec<&str> = code.lines().map(|line| line.strip_prefix(own).unwrap_or(line)).collect();
        template.replace(PLACEHOLDER, &lines.join(&format!("\n{indent}")))
    };
    let (text, reference) = (filled(code), reference.map(filled));
    let errors = Tree::of_file(language, &text).errors;
    if errors.len() > reference.as_ref().map_or(0, |reference| Tree::of_file(language, reference).errors.len()) {
        syntax_error(&text, errors.first())
    } else if balance(language, &text) != reference.map_or(0, |reference| balance(language, &reference)) {
        Finding::fails(Check::Compiles, "Its brackets do not pair")
    } else {
        Finding::holds(Check::Compiles, "It adds no syntax error")
    }
}
