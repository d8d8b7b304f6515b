//! Builds a question from quotations and facts, and says what it may not hold.

use std::sync::LazyLock;

use regex::Regex;

use crate::grade::proof;
use crate::grade::validation::Failure;
use crate::mine::bug_kind::BugKind;
use crate::mine::symptom::{Clarity, QuotedFrom, Symptom};
use crate::suite::cases::case::Case;
use crate::suite::cases::spec::Spec;
use crate::suite::stable_hash;
use crate::syntax::mentions::has_word;
use crate::syntax::{lexer, pattern, secrets};

const OPENING: &str = "This code has a bug.";
const CLOSING: &str = "Find the cause and fix it.";
const MOST_QUOTATIONS: usize = 2;
const LONGEST_TEST_MESSAGE: usize = 200;

pub fn about(symptom: &str) -> String {
    format!("{OPENING} {symptom} {CLOSING}")
}

/// What stands between the usual opening and closing.
fn symptom_in(question: &str) -> Option<&str> {
    Some(question.trim().strip_prefix(OPENING)?.strip_suffix(CLOSING)?.trim())
}

pub fn in_short(spec: &Spec) -> &str {
    symptom_in(&spec.question).unwrap_or(&spec.question)
}

/// What the user should know of the question before keeping the case.
pub fn warning(spec: &Spec) -> Option<String> {
    let vague = "It needs a question, since this one does not say what goes wrong. Edit it, or use `reword`.";
    let no_bug =
        spec.no_bug().map(|reason| format!("The model that read the commit takes it for no bug fix: {reason}"));
    no_bug.or(is_needed(spec).then(|| vague.to_owned()))
}

/// Whether the question names no more than a kind of failure.
pub fn is_needed(spec: &Spec) -> bool {
    symptom_in(&spec.question)
        .and_then(|it| it.strip_suffix('.'))
        .is_some_and(|it| BugKind::ALL.iter().any(|kind| kind.symptom() == it))
}

/// Sets a question that the user did not write.
pub fn set(spec: &mut Spec, question: String) {
    spec.source.get_or_insert_default().question_hash = Some(hash(&question));
    spec.question = question;
}

/// An editor may wrap the lines.
fn hash(question: &str) -> String {
    stable_hash(question.split_whitespace())
}

pub fn is_edited(spec: &Spec) -> bool {
    static LEAD_IN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"The problem(?::| concerns)|It (?:goes wrong|mishandles|can cause|can)"));
    let source = spec.source.clone().unwrap_or_default();
    // Releases that kept no hash made the question of a lead-in and words of the message.
    let is_from_message = |symptom: &str| {
        let (message, own) =
            (source.message.unwrap_or_default().to_lowercase(), LEAD_IN.replace_all(symptom, "").to_lowercase());
        own.split(". ").all(|part| message.contains(part.trim_matches([' ', '.'])))
    };
    match source.question_hash {
        Some(known) => known != hash(&spec.question),
        None => !is_needed(spec) && !symptom_in(&spec.question).is_some_and(is_from_message),
    }
}

fn quoted(text: &str) -> String {
    if text.contains('"') { format!("“{text}”") } else { format!("\"{text}\"") }
}

/// The sentences that quote the best of the symptoms, and how much they tell.
pub fn quotations(case: &Case, mut symptoms: Vec<Symptom>, author: &str) -> Option<(String, Clarity)> {
    symptoms.retain(|symptom| flaw(case, &symptom.quotation, author).is_none());
    let clarity = symptoms.iter().map(|symptom| symptom.clarity).max()?;
    // Beside a sentence that says more, a vague one only clutters. A changelog or a squashed commit may repeat the subject.
    let mut said: Vec<String> = Vec::new();
    symptoms.retain(|symptom| {
        let words = symptom.quotation.to_lowercase().replace(['`', '.'], "");
        let is_kept = (symptom.clarity > Clarity::Vague || clarity < Clarity::Told)
            && !said.iter().any(|it| it.contains(&words) || words.contains(it));
        said.extend(is_kept.then_some(words));
        is_kept
    });
    let of = |origin| {
        let own = symptoms.iter().filter(|symptom| symptom.origin == origin);
        own.take(MOST_QUOTATIONS).map(|symptom| quoted(&symptom.quotation)).collect::<Vec<_>>()
    };
    let told_by = |teller: &str, origin| {
        let sentences = of(origin);
        let stop = if sentences.last()?.trim_end_matches(['"', '”']).ends_with('.') { "" } else { "." };
        Some(format!("{teller} says {}{stop}", sentences.join(" and ")))
    };
    let names = of(QuotedFrom::TestName);
    let tests = if names.len() > 1 { "tests" } else { "a test" };
    let parts = [
        told_by("The commit that fixed it", QuotedFrom::Message),
        told_by("The changelog", QuotedFrom::Changelog),
        (!names.is_empty()).then(|| format!("The fix came with {tests} called {}.", names.join(" and "))),
    ];
    Some((parts.into_iter().flatten().collect::<Vec<_>>().join(" "), clarity))
}

/// The case's question with what its failing test said, if that is short and tells nothing of the fix.
pub fn with_failure(case: &Case, Failure { name, message }: &Failure) -> Option<String> {
    static TELLS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)assert |expect|\w(?:error|exception): \w|\bgot\b|\bwant|\bwas\b|did not| [!=]== ?| != ")
    });
    // Addresses and paths differ from one machine to the next.
    static VARIES: LazyLock<Regex> = LazyLock::new(|| pattern(r"0x[0-9a-f]{6,}|(?:^|[ ('])/\w+/|\.\.\.|…|:$"));
    let is_fit = |line: &&str| TELLS.is_match(line) && !VARIES.is_match(line) && line.len() <= LONGEST_TEST_MESSAGE;
    let line = message.lines().map(str::trim).take(12).find(is_fit)?;
    let fact = format!("The test {} fails with the message {}.", quoted(name), quoted(line));
    let told = symptom_in(&case.question).filter(|_| !is_needed(case));
    flaw(case, &fact, "").is_none().then(|| about(&told.map_or(fact.clone(), |told| format!("{told} {fact}"))))
}

/// Why a text cannot stand in the case's question, if it cannot. `author` is "Name <address>".
pub fn flaw(case: &Case, text: &str, author: &str) -> Option<String> {
    let words: Vec<&str> = text.split(|letter| !lexer::is_word_letter(letter)).collect();
    let mut names = author.split(" <").next().unwrap_or_default().split(' ');
    if names.any(|name| name.len() > 2 && has_word(text, name) && !case.prompt.contains(name))
        || secrets::holds_secret(text)
    {
        return Some("it holds a person's name or a secret".to_owned());
    }
    let is_named_as_code = |name: &&str| {
        let is_code = name.contains('_')
            || name.chars().skip(1).any(char::is_uppercase)
            || text.contains(&format!("{name}("))
            || text.contains(&format!("`{name}`"));
        let is_symptom = *name == "NULL" || name.ends_with("Error") || name.ends_with("Exception");
        is_code && !is_symptom && words.contains(name)
    };
    let is_shown = |name: &str| case.code.iter().any(|code| code.before.contains(name));
    let fix_words = case.code.iter().flat_map(|code| lexer::words(case.language_of(&code.path), &code.after));
    let brought_in = fix_words.filter(is_named_as_code).find(|name| !is_shown(name));
    proof::leak(case, text).or_else(|| brought_in.map(|name| format!("it names `{name}`, which the fix brings in")))
}
