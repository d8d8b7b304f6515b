//! Finds sentences that describe a bug's symptom, in the commit message, the changelog and the names of new tests.
//!
//! A question should say what goes wrong, but not why or how to fix it. So sentences are filtered by the patterns in
//! `phrases`, and rated by how much they tell ([`Clarity`]). They are only ever quoted whole, since a sentence that is
//! cut can lose its subject or reverse its meaning.

mod changelog;
mod phrases;

use std::sync::LazyLock;

use regex::Regex;

use self::phrases::*;
use super::classifier::token_balance;
use super::message;
use super::patch::Patch;
use crate::history::{FileChange, History};
use crate::project_tests::new_test_lines;
use crate::syntax::mentions::has_word;
use crate::syntax::{Language, lexer, pattern};

const LONGEST_SENTENCE: usize = 280;

/// How much a question tells of what goes wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    #[default]
    Nothing,
    /// Only where or what kind of failure.
    Vague,
    /// The failure, or the circumstance.
    Named,
    /// Both.
    Told,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QuotedFrom {
    Message,
    Changelog,
    TestName,
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub origin: QuotedFrom,
    pub clarity: Clarity,
    pub quotation: String,
}

/// In the order in which they were written. None of them names what the edit adds or drops.
pub fn told(history: &History, raw_message: &str, changes: &[FileChange], patch: &Patch) -> Vec<Symptom> {
    let new_tests = if patch.touches_tests { new_test_lines(history, changes) } else { String::new() };
    let entry = changelog::new_entry(history, changes).unwrap_or_default();
    let mut all =
        [quotable(raw_message, QuotedFrom::Message), quotable(&entry, QuotedFrom::Changelog), test_names(&new_tests)]
            .concat();
    let balance = token_balance(patch.removed(), patch.added());
    let is_code = |name: &str| {
        let is_mixed = name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
        (name.trim_matches('_').contains('_') || is_mixed) && !name.ends_with("Error") && !name.ends_with("Exception")
    };
    let edited: Vec<&str> = balance.into_keys().filter(|name| is_code(name)).collect();
    all.retain(|symptom| !edited.iter().any(|name| has_word(&symptom.quotation, name)));
    all
}

fn quotable(text: &str, origin: QuotedFrom) -> Vec<Symptom> {
    let quoted = |(at, sentence): (usize, String)| {
        // Further down, a sentence builds on those before it, unless it sets a scene of its own.
        let stands_alone = at <= 1 || SETS_SCENE.is_match(&sentence);
        let is_fit = || stands_alone && message::is_impersonal(&sentence) && !message::names_someone(text, &sentence);
        let clarity = clarity_of(&sentence, at == 0).filter(|_| is_fit())?;
        Some(Symptom { origin, clarity, quotation: sentence })
    };
    message::sentences(text).into_iter().take(12).enumerate().filter_map(quoted).collect()
}

fn telling_words(text: &str) -> usize {
    text.split_whitespace().filter(|word| !FILLER.is_match(word)).count()
}

/// None unless the sentence stands alone, tells a symptom, and tells neither the cause nor the remedy.
fn clarity_of(sentence: &str, is_subject: bool) -> Option<Clarity> {
    let text = &*if is_subject { AREA.replace(sentence, "") } else { sentence.into() };
    let is_whole = text.matches(')').count() == text.matches('(').count()
        && text.matches(['`', '"']).count() % 2 == 0
        && !text.ends_with([':', '?', ',', '…'])
        && !text.ends_with("..")
        && (is_subject || text.starts_with(|first: char| first.is_uppercase() || first == '`') && text.ends_with('.'));
    if !is_whole
        || text.len() > LONGEST_SENTENCE
        || LEANS_BACK.is_match(text)
        || SHOP_TALK.is_match(text)
        || CAUSE.is_match(text)
    {
        return None;
    }
    let rest = PROMISE.find(text).map_or(text, |promise| &text[promise.end()..]);
    let is_promise = rest.len() < text.len() || NO_LONGER.is_match(text);
    if IMPERATIVE.is_match(rest) && !PROMISE_OF_DEED.is_match(text) || REMEDY.is_match(rest) {
        return None;
    }
    // In "When the write fails, …" the failure is only the circumstance.
    let outcome = SCENE.find(rest).map_or(rest, |scene| &rest[scene.end()..]);
    let names_failure = FAILURE.is_match(outcome) && !TOPIC.is_match(rest) || PROMISE_OF_DEED.is_match(text);
    // In the present tense, a plain statement may tell of the code after the fix.
    let is_of_the_bug = is_promise
        || PLAINLY_BAD.is_match(outcome) && (!is_subject || PAST.is_match(outcome)) && !STARTS_WITH_VERB.is_match(text);
    let has_circumstance = CIRCUMSTANCE.is_match(rest);
    match telling_words(rest) {
        _ if !is_of_the_bug => None,
        3.. if names_failure && has_circumstance => Some(Clarity::Told),
        6.. if names_failure => Some(Clarity::Named),
        3.. if is_promise && (names_failure || has_circumstance && FIXES.is_match(text)) => Some(Clarity::Named),
        1.. if is_promise && names_failure => Some(Clarity::Vague),
        _ => None,
    }
}

/// A test's name says what should happen, if it is long enough to say anything.
fn test_names(new_tests: &str) -> Vec<Symptom> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?m)^\s*(?:it|test|t\.Run|TEST_CASE)\(\s*(?:'([^'\n]+)'|"([^"\n]+)"|`([^`$\n]+)`)\s*[,)]"#,
            r"|\b(?:def|func|void) ((?:test|Test|should)\w+)\(|#\[test\]\s+fn (\w+)",
        ))
    });
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z]+|[A-Z]+"));
    let names: Vec<&str> = NAME
        .captures_iter(new_tests)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
        .collect();
    let symptom = |name: &&str| {
        let words: Vec<String> = WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).collect();
        // Without a verb or a condition, a name gives only the topic.
        let states_something = words.iter().any(|word| STATEMENT.is_match(word));
        let clarity = match words.iter().filter(|word| *word != "test").count() {
            7.. if name.contains(' ') && states_something => Clarity::Told,
            5.. if states_something => Clarity::Named,
            _ if name.contains(' ') && words.len() > 3 => Clarity::Vague,
            _ => return None,
        };
        let is_fit = name.len() <= LONGEST_SENTENCE
            && lexer::balance(Language::Text, name) == 0
            && message::is_impersonal(name)
            && !name.contains(['%', '\\']);
        is_fit.then(|| Symptom { origin: QuotedFrom::TestName, clarity, quotation: (*name).to_owned() })
    };
    // Of many new tests, most check what worked before.
    names.iter().filter(|_| names.len() <= 3).filter_map(symptom).collect()
}
