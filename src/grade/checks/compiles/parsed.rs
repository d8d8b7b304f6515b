//! The `compiles` check where a parser has to stand in for the compiler.

use crate::answer::subject::Subject;
use crate::grade::checks::fix::{Comparer, Form};
use crate::grade::signal::{Observation, Signal};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::PLACEHOLDER;
use crate::syntax::languages::Constants;
use crate::syntax::lexer::{self, TokenKind, balance};
use crate::syntax::tree::{Node, Tree};
use crate::syntax::{Language, standard_names};

const C_KEYWORDS: &str = "auto bool break case catch char class const constexpr continue default defined define delete do double elif \
    else endif enum extern false float for goto if ifdef ifndef include inline int long new nullptr register return short signed \
    sizeof static static_cast std struct switch this throw true try typedef union unsigned void volatile while";

pub fn no_fault() -> Observation {
    Signal::Builds.because("It adds no syntax error")
}

fn near(text: &str, line: Option<&usize>) -> Vec<String> {
    line.and_then(|line| text.lines().nth(*line)).map(|line| format!("near: {}", line.trim())).into_iter().collect()
}

/// The first thing that is wrong with an answer's code in the C family, or with its other code.
pub fn fault(subject: &Subject, comparer: &Comparer, answer: &Form, is_c_family: bool) -> Option<Observation> {
    let is_wanted = |at: &usize| {
        let unit = &subject.units[*at];
        unit.language.is_c_family() == is_c_family && answer.version.units[*at] != unit.before
    };
    let in_unit = |at: usize| {
        let (language, text) = (subject.units[at].language, &answer.version.units[at]);
        let (errors, known) = (&answer.normals[at].syntax_errors, [&comparer.original, &comparer.fixed]);
        let known_errors = known.map(|form| form.normals[at].syntax_errors.len()).into_iter().max().unwrap_or(0);
        let is_parsed = language.has_parser() && errors.is_empty();
        if !is_parsed && known.iter().all(|form| balance(language, &form.version.units[at]) != balance(language, text))
        {
            let signal = if language.has_parser() { Signal::BuildError } else { Signal::PossibleBuildError };
            return Some(signal.because("Its brackets do not pair"));
        }
        let unknown = || unknown_names(subject, answer, at).first().map(|(name, _)| undeclared(name));
        syntax_error(text, errors, known_errors).or_else(|| assigned_constant(language, text)).or_else(unknown)
    };
    let in_file = |(path, text): (&String, &String)| {
        let language = Some(subject.case.language_of(path)).filter(|it| !it.is_c_family() && !is_c_family)?;
        let errors = |text| Tree::of_file(language, text).errors;
        answer.version.elsewhere.iter().find(|hunk| hunk.path == *path)?;
        syntax_error(text, &errors(text), errors(subject.file(path)).len())
    };
    let in_files = || subject.files(&answer.version).iter().find_map(in_file);
    let in_units = (0..subject.units.len()).filter(is_wanted).find_map(in_unit);
    in_units.or_else(|| (!answer.version.elsewhere.is_empty()).then(in_files)?)
}

fn syntax_error(text: &str, errors: &[usize], known_errors: usize) -> Option<Observation> {
    let seen = match known_errors {
        0 => Signal::BuildError.because("It has a syntax error"),
        _ => Signal::PossibleBuildError.because("It has a syntax error (the parser also stumbles over the real code)"),
    };
    (errors.len() > known_errors).then(|| seen.with_detail(near(text, errors.first())))
}

/// JavaScript's parser takes it, and the program then throws.
fn assigned_constant(language: Language, text: &str) -> Option<Observation> {
    if language.semantics.constants != Constants::CheckedAtRunTime || !text.contains("const") {
        return None;
    }
    let tree = Tree::of_fragment(language, text);
    let (mut constants, mut assigned, mut bound) = (Vec::new(), Vec::new(), Vec::new());
    tree.walk(|node| {
        let target = match node.kind {
            "assignment_expression" | "augmented_assignment_expression" => node.child("left"),
            "update_expression" => node.child("argument"),
            _ => None,
        };
        assigned.extend(target.map(|name| (tree.text(name), name.bytes.start)));
        for child in &node.children {
            if child.kind == "lexical_declaration" && tree.text(child).starts_with("const") {
                let names = child.named_children().filter_map(|it| it.child("name")).flat_map(names_in);
                constants.extend(names.map(|name| (tree.text(name), child.bytes.end..node.bytes.end)));
            }
            if matches!(child.field, Some("name" | "parameter" | "parameters"))
                || node.kind == "for_in_statement" && child.field == Some("left")
            {
                child.walk(&mut |inner: &Node| {
                    bound.push((tree.text(inner), inner.bytes.start));
                    true
                });
            }
        }
        true
    });
    let (name, _) = constants.into_iter().find(|(name, scope)| {
        let is_in_scope = |(own, at): &(&str, usize)| own == name && scope.contains(at);
        assigned.iter().any(is_in_scope) && !bound.iter().any(is_in_scope)
    })?;
    Some(Signal::BuildError.because(format!("It assigns to `{name}`, which it declares `const`")))
}

fn undeclared(name: &str) -> Observation {
    Signal::PossibleBuildError.because(format!("It uses `{name}`, which the case's files do not declare"))
}

/// The names in a C unit that stand nowhere in the case, each with whether it is used as a plain variable.
fn unknown_names<'a>(subject: &Subject, answer: &'a Form, at: usize) -> Vec<(&'a str, bool)> {
    let (language, text) = (subject.units[at].language, &answer.version.units[at]);
    let is_declared = |name: &str| {
        subject.vocabulary().contains(name)
            || answer.normals[at].locals.iter().any(|local| local == name)
            || C_KEYWORDS.split_whitespace().any(|keyword| keyword == name)
            || standard_names::header_of(language, name).is_some()
            || text.contains(&format!("{name}:"))
    };
    let tokens: Vec<_> = lexer::tokens(language, if language.is_c_family() { text } else { "" }).collect();
    let unknown = tokens.windows(3).filter(|around| around[1].kind == TokenKind::Word && !is_declared(around[1].text));
    let is_variable = |around: &[lexer::Token]| {
        !matches!(around[0].text, "." | "->" | "::" | "struct" | "<" | "/")
            && around[2].kind == TokenKind::Symbol
            && !matches!(around[2].text, "(" | "*" | "::")
            && around[1].text.starts_with(char::is_lowercase)
            && !around[1].text.ends_with("_t")
    };
    unknown.map(|around| (around[1].text, is_variable(around))).collect()
}

/// A missing header could declare functions, types and constants, but hardly a variable.
pub fn undeclared_variable(subject: &Subject, answer: &Form) -> Option<Observation> {
    let mut unknown = (0..subject.units.len()).flat_map(|at| unknown_names(subject, answer, at));
    unknown.find(|(_, is_variable)| *is_variable).map(|(name, _)| undeclared(name))
}

pub fn snippet(case: &Case, code: &str, reference: Option<&str>) -> Observation {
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
        Signal::BuildError.because("It has a syntax error").with_detail(near(&text, errors.first()))
    } else if (!errors.is_empty() || !language.has_parser())
        && balance(language, &text) != reference.map_or(0, |reference| balance(language, &reference))
    {
        Signal::BuildError.because("Its brackets do not pair")
    } else {
        no_fault()
    }
}

/// What a pattern binds, without the names in its default values.
fn names_in(pattern: &Node) -> Vec<&Node> {
    let mut names = Vec::new();
    pattern.walk(&mut |node| {
        let is_default = node.field == Some("right");
        let is_name = matches!(node.kind, "identifier" | "shorthand_property_identifier_pattern");
        names.extend((is_name && !is_default).then_some(node));
        !is_default
    });
    names
}
