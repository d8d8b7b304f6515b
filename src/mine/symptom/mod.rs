//! Finds in a commit message the words that describe the failure, and none that describe the remedy.

mod phrases;

use std::sync::LazyLock;

use regex::Regex;

use self::phrases::*;
use super::message::Message;
use crate::syntax::pattern;

/// How much a question tells of what goes wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    #[default]
    Nothing,
    /// Only what it is about.
    Topic,
    /// The failure, or the circumstance.
    Named,
    /// Both.
    Told,
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub clarity: Clarity,
    pub text: String,
}

impl Symptom {
    fn new(clarity: Clarity, text: String) -> Self {
        Self { clarity, text }
    }

    fn failure(text: &str) -> Self {
        let clarity = if telling_words(text) >= 4 { Clarity::Told } else { Clarity::Named };
        Self::new(clarity, format!("The problem: {text}."))
    }
}

/// Sentences for a question, the most telling first.
pub fn candidates(message: &Message) -> Vec<Symptom> {
    let own_text = FIX_TYPE.replace(&message.subject, "");
    let subject = AREA.replace(&own_text, "");
    let mut subjects = sentences(&subject).into_iter();
    let first = subjects.next().unwrap_or_default();
    let body = subjects.chain(message.body.iter().take(4).flat_map(|paragraph| sentences(paragraph))).take(8);
    let in_body = |sentence| told(sentence).or_else(|| named(sentence).filter(|it| it.clarity == Clarity::Told));
    let from_body: Vec<Symptom> = body.filter_map(in_body).collect();
    let plain = || {
        let text = usable(first).filter(|text| FAILURE.is_match(text) && !TOPIC.is_match(text))?;
        PLAINLY_BAD.is_match(&text).then(|| Symptom::failure(&text))
    };
    let from_subject = named(first).or_else(plain).or_else(|| hinted(first));
    let mut all = Vec::new();
    if let Some((subject, body)) = from_subject.as_ref().zip(from_body.first())
        && !body.text.starts_with("The problem")
    {
        all.push(Symptom::new(subject.clarity.max(body.clarity), format!("{} {}", subject.text, body.text)));
    }
    all.extend(from_body.into_iter().chain(from_subject));
    all.sort_by_key(|symptom| std::cmp::Reverse(symptom.clarity));
    all
}

/// Whether a text says what to do, or what the code omits.
pub fn states_remedy(text: &str) -> bool {
    IMPERATIVE.is_match(text) || CAUSE.is_match(text)
}

fn sentences(paragraph: &str) -> Vec<&str> {
    static END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:[\w)`'"]{2}|\.\w)([.!?] +)[A-Z`]"#));
    let mut start = 0;
    let mut found = Vec::new();
    for end in END.captures_iter(paragraph).filter_map(|found| found.get(1)) {
        found.push(&paragraph[start..end.start()]);
        start = end.end();
    }
    found.push(&paragraph[start..]);
    found
}

fn telling_words(text: &str) -> usize {
    text.split_whitespace().filter(|word| !FILLER.is_match(word)).count()
}

/// The text up to its turn, if that says something and names no remedy.
fn usable(text: &str) -> Option<String> {
    let text = TURN.replace(text, "");
    let text = text.trim_start_matches([' ', ',', ':']).trim_end_matches([' ', '.', ',', ':', '!', '-']);
    let text =
        if text.matches('(').count() > text.matches(')').count() { text[..text.rfind('(')?].trim_end() } else { text };
    let is_whole = text.matches(')').count() == text.matches('(').count()
        && text.matches(['`', '"']).count() % 2 == 0
        && !text.ends_with('?');
    let is_fit = telling_words(text) >= 2 && text.len() <= 260 && is_whole;
    (is_fit && !SHOP_TALK.is_match(text) && !states_remedy(text)).then(|| text.to_owned())
}

fn after<'a>(marker: &Regex, sentence: &'a str) -> Option<&'a str> {
    Some(marker.captures(sentence)?.get(1)?.as_str())
}

/// "Fix X" and "… to avoid X" name the failure.
fn named(sentence: &str) -> Option<Symptom> {
    let Some(object) = after(&FIXES, sentence) else {
        let text = usable(after(&AVOIDS, sentence)?)?;
        return FAILURE.is_match(&text).then(|| Symptom::failure(&text));
    };
    if let Some(story) = after(&PREAMBLE, object) {
        return usable(story).map(|text| Symptom::failure(&text));
    }
    let Some(text) = usable(&PURPOSE.replace(object, "")) else { return circumstance(object) };
    let bare = EMPTY_WORDS.replace_all(&text, "");
    Some(if bare.starts_with("when ") || bare.starts_with("on ") {
        Symptom::new(Clarity::Named, format!("It goes wrong {bare}."))
    } else if FAILURE.is_match(&text) && !TOPIC.is_match(&text) {
        Symptom::failure(&text)
    } else {
        let clarity = if CIRCUMSTANCE.is_match(&text) { Clarity::Named } else { Clarity::Topic };
        let topic = if bare.starts_with("that ") { &text } else { &*bare };
        Symptom::new(clarity, format!("The problem concerns {topic}."))
    })
}

fn circumstance(text: &str) -> Option<Symptom> {
    usable(after(&CIRCUMSTANCE, text)?).map(|text| Symptom::new(Clarity::Named, format!("It goes wrong {text}.")))
}

/// A subject that gives the remedy may still say when it is needed.
fn hinted(subject: &str) -> Option<Symptom> {
    let worded = |marker: &Regex, lead: &str| {
        let text = usable(after(marker, subject)?)?;
        let clarity = if telling_words(&text) > 2 { Clarity::Named } else { Clarity::Topic };
        Some(Symptom::new(clarity, format!("{lead} {text}.")))
    };
    worded(&MISHANDLES, "It mishandles").or_else(|| worded(&DOES, "It can")).or_else(|| circumstance(subject))
}

/// A sentence of the body that tells what went wrong.
fn told(sentence: &str) -> Option<Symptom> {
    let sentence = &*LEAD_IN.replace(sentence, "");
    let is_story = |text: &String| {
        let is_only_a_condition = text.starts_with("If ") || text.starts_with("When ");
        text.split(' ').count() >= if is_only_a_condition { 9 } else { 5 }
            && !LEANS_BACK.is_match(text)
            && text.starts_with(|first: char| first.is_alphabetic() || first == '`')
    };
    let story = (after(&OTHERWISE, sentence).and_then(usable).filter(is_story))
        .or_else(|| usable(sentence).filter(|text| is_story(text) && FAILURE.is_match(text)));
    if let Some(mut text) = story {
        if text
            .split(' ')
            .next()
            .is_some_and(|word| word.len() <= 5 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
        {
            text[..1].make_ascii_uppercase();
        }
        return Some(Symptom::new(Clarity::Told, text + "."));
    }
    let text =
        usable(after(&CONSEQUENCE, sentence)?).filter(|text| FAILURE.is_match(text) && !text.starts_with("by "))?;
    Some(Symptom { text: format!("It can cause {text}."), ..Symptom::failure(&text) })
}
