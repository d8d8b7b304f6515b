//! Proposes the terms that a right explanation would use.

use crate::grade::checks::rubric::Prose;
use crate::mine::judge::{Shape, shapes, token_balance};
use crate::mine::kind::Kind;
use crate::mine::patch::Patch;
use crate::suite::spec::Spec;
use crate::suite::term::Term;

const KEYWORDS: &str = "if else elif for while do return break continue goto switch case default int char void const static \
    unsigned long struct sizeof size_t let mut var self this def fn func not and or in is true false True False TRUE FALSE None \
    NULL null nil new try except catch raise throw as match Some Ok Err pub use import from define include endif ifdef ifndef \
    defined bool double float str with ref impl type";

/// One idea in any of these words, without those that the question has.
pub fn any_of(words: &[&str], question: &Prose) -> Option<Term> {
    let term =
        |word: &&str| if word.len() <= 4 { Term::Word(word.to_string()) } else { Term::Substring(word.to_string()) };
    let mut terms: Vec<Term> = words.iter().map(term).filter(|term| !question.mentions(term)).take(6).collect();
    if terms.len() > 1 { Some(Term::AnyOf(terms)) } else { terms.pop() }
}

pub fn propose(spec: &Spec, kind: Kind, patch: &Patch) -> Vec<Term> {
    let question = Prose::new(&spec.question);
    let concept = |words: &[&str]| any_of(words, &question);
    let names = changed_names(spec, patch);
    let ideas =
        [kind.concept()].into_iter().chain(shapes(patch).into_iter().rev().map(remedy_words)).filter_map(concept);
    let mut concepts: Vec<Term> = ideas.take(1).collect();
    // Without an idea to name, two different names will do.
    let groups = if concepts.is_empty() && names.len() > 1 {
        names.chunks(names.len().div_ceil(2).min(3))
    } else {
        names.chunks(3)
    };
    let lacking = 2 - concepts.len();
    concepts.extend(groups.filter_map(concept).take(lacking));
    concepts
}

fn remedy_words(shape: Shape) -> &'static [&'static str] {
    match shape {
        Shape::Reorders => &["order", "before", "after", "too early", "too late", "first"],
        Shape::AddsLock => &["lock", "mutex", "atomic", "synchroni"],
        Shape::AddsRelease => &["free", "freed", "release", "close", "clean"],
        Shape::AddsNullCheck => &["null", "none", "nil", "undefined", "missing", "empty"],
        Shape::AddsCondition => &["check", "guard", "condition", "validat", "only if", "only when"],
        Shape::ChangesCondition => &["condition", "check", "compar", "test"],
        Shape::AddsAssignment => &["reset", "initiali", "assign", "update", "set", "stale"],
        _ => &[],
    }
}

/// Names of the changed lines that the prompt shows, those that the edit itself adds or drops first.
fn changed_names<'a>(spec: &Spec, patch: &'a Patch) -> Vec<&'a str> {
    let balance = token_balance(patch.removed(), patch.added());
    let is_shown = |name: &str| {
        spec.code.iter().any(|code| code.before.contains(name))
            || spec.context.iter().any(|context| context.text.contains(name))
    };
    let mut names: Vec<&str> = Vec::new();
    for token in patch.removed().chain(patch.added()).flatten().map(String::as_str) {
        let is_name = token.len() > 1 && token.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if is_name
            && !names.contains(&token)
            && !KEYWORDS.split_whitespace().any(|keyword| keyword == token)
            && is_shown(token)
        {
            names.push(token);
        }
    }
    names.sort_by_key(|name| (!balance.contains_key(name), name.len() < 4));
    names
}
