//! Proposes the terms that a right explanation would use.

use super::context::{is_common_method, is_keyword};
use crate::grade::checks::rubric::Prose;
use crate::mine::bug_kind::BugKind;
use crate::mine::classifier::{Shape, shapes, token_balance};
use crate::mine::patch::Patch;
use crate::suite::cases::spec::{Check, Spec};
use crate::suite::cases::term::Term;
use crate::suite::stable_hash;
use crate::syntax::mentions::has_word;

/// One idea in any of these words, without those that the question has.
pub fn any_of(words: &[&str], question: &Prose) -> Option<Term> {
    let term =
        |word: &&str| if word.len() <= 4 { Term::Word(word.to_string()) } else { Term::Substring(word.to_string()) };
    let mut terms: Vec<Term> = words.iter().map(term).filter(|term| !question.mentions(term)).take(6).collect();
    if terms.len() > 1 { Some(Term::AnyOf(terms)) } else { terms.pop() }
}

/// Whether the user wrote the case's concepts or made them required.
pub fn are_the_users(spec: &Spec) -> bool {
    let known = spec.source.as_ref().and_then(|source| source.concepts_hash.as_ref());
    spec.needs(Check::Concepts) || known.is_some_and(|known| *known != hash(&spec.must_mention))
}

fn hash(terms: &[Term]) -> String {
    stable_hash(terms.iter().map(Term::to_string))
}

/// Gives the case these concepts, as advisory ones. If there are none, it keeps those of its own that the question
/// does not have.
pub fn set(spec: &mut Spec, proposed: Vec<Term>) {
    let question = Prose::new(&spec.question);
    spec.must_mention.retain(|term| !question.mentions(term));
    if !proposed.is_empty() {
        spec.must_mention = proposed;
    }
    spec.source.get_or_insert_default().concepts_hash = Some(hash(&spec.must_mention));
    spec.advisory.retain(|check| *check != Check::Concepts);
    spec.advisory.splice(..0, (!spec.must_mention.is_empty()).then_some(Check::Concepts));
}

/// An idea that the kind of bug or the edit calls for, and a name from the changed lines.
pub fn propose(spec: &Spec, kind: BugKind, patch: &Patch) -> Vec<Term> {
    let (question, language) = (Prose::new(&spec.question), spec.language());
    let null = language.semantics.words_for_null;
    let tests_for_null = language.is_c_family() || patch.added().flatten().any(|token| null.contains(&token.as_str()));
    let remedy_words = |shape| match shape {
        Shape::Reorders => &["order", "before", "after", "too early", "too late"],
        Shape::AddsLock => &["lock", "mutex", "atomic"][..],
        Shape::AddsRelease if kind == BugKind::Leak => &["free", "freed", "release", "close", "closed"],
        Shape::AddsNullCheck if tests_for_null && kind == BugKind::Crash => null,
        _ => &[],
    };
    let mut ideas = [kind.concept(language)].into_iter().chain(shapes(patch).into_iter().rev().map(remedy_words));
    let names = changed_names(spec, patch);
    ideas
        .find_map(|words| any_of(words, &question))
        .into_iter()
        .chain(any_of(&names[..names.len().min(3)], &question))
        .collect()
}

/// Names of the changed lines that the prompt shows, those that the edit itself adds or drops first.
fn changed_names<'a>(spec: &Spec, patch: &'a Patch) -> Vec<&'a str> {
    let balance = token_balance(patch.removed(), patch.added());
    let is_shown = |name: &str| {
        spec.code.iter().any(|code| has_word(&code.before, name))
            || spec.context.iter().any(|context| has_word(&context.text, name))
    };
    let mut names: Vec<&str> = Vec::new();
    for token in patch.removed().chain(patch.added()).flatten().map(String::as_str) {
        let is_name = token.len() > 2 && token.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if is_name && !names.contains(&token) && !is_keyword(token) && is_shown(token) {
            names.push(token);
        }
    }
    // An explanation names what the code works on, and seldom a type or a common method.
    let is_type = |name: &str| {
        !spec.language().semantics.capitals_export
            && name.starts_with(char::is_uppercase)
            && name.contains(char::is_lowercase)
            && !name.contains('_')
    };
    names.retain(|name| !is_type(name) && !is_common_method(name));
    names.sort_by_key(|name| (!balance.contains_key(name), name.len() < 4));
    names
}
