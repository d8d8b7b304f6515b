//! Finds in a commit message the words that describe the failure, and none that describe the remedy.

use std::sync::LazyLock;

use regex::Regex;

use super::message::{Message, pattern};

static AREA: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\[[^\]]*\]:? *|[\w./,()!*+-]+(?: [\w./-]+)?: +)+"));
static FIX_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:bug|bugfix|fix|fixed|fixes)(?:\([^)]*\))?!?: +"));
static FIXES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^(?:this (?:commit |patch |change |also )?|(?:attempt|try) to |also )?|\b(?:to|which|this|and) )(?:bug ?)?(?:fix(?:e[sd]|ing)?|resolve[sd]?|repair(?:s|ed)?)(?: up| for)?:? +(.+)",
    )
});
static AVOIDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:avoid|prevent|(?:guard|protect) against)(?:s|ed|ing)? +(.+)"));
static MISHANDLES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:properly|correctly|gracefully|better) )?(?:handle[sd]?|cope with|deal with|account for|correct(?:ed)?) +(.+?)(?: (?:properly|correctly|gracefully|better))?$",
    )
});
static DOES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:do not|don'?t|never|no longer) +((?:crash|panic|hang|leak|fail|abort|segfault|throw|raise|lose|print|show|report|return|emit|send|drop|truncate|ignore|accept|allow|overflow|write|read|treat|match|skip|strip|error)\b.+)",
    )
});
static CIRCUMSTANCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b((?:when|if|whenever|in case of) .+|on (?:\w+ ){0,3}(?:errors?|failures?|oom|eof|timeout|windows|input)\b.*)",
    )
});
static CONSEQUENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:(?:lead(?:s|ing)?|led) to|result(?:s|ed|ing)? in|caus(?:e[sd]?|ing)|trigger(?:s|ed|ing)?) +(.+)")
});
static OTHERWISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^|\b)(?:otherwise|or else|previously|without this(?: \w+)?,|(?:before|prior to) this(?: \w+)?,|before,|until now|currently),? +(.+)",
    )
});
/// Where a description turns to the remedy or to the cause, which is as good as the remedy.
static TURN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:[,;:(]| -+)? *\b(?:by \w+ing|via|because|since|due to|caused by|as (?:it|we|the|they)|so (?:that|we|just|let|use|make|add)|so,|, so|instead,|and (?:add|use|make|remove|update|fix)|introduced (?:in|by)|regression (?:from|in)|added in|i\.e|e\.g)\b.*|;.*| -+ .*",
    )
});
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:crash|segfault|segv|segmentation|panic|\w*leak|\w*overflow|underflow|over-?read|overrun|deadlock|hang|stall|stuck|race|corrupt|uninitiali|dangling|double[- ]free",
        r"|use[- ]after|out[- ]of[- ](?:bound|range)|oob|infinite|endless|forever|deref|undefined behav|truncat|\w*error\b|\w*exception|fail|wrong|incorrect|erroneous|mistaken|broke|break",
        r"|lost|lose|ignored|garbage|invalid|spurious|unexpected|silently|twice|duplicate|abort|assert|bogus|stale|never|(?:did|does|do|would|could|was|were|is|are|ca|wo)(?: not|n't))",
    ))
});
static REMEDY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:now|should(?:n't)?|must|needs? to|ha(?:s|ve) to|instead|rather than|fix\w*|patch|commit|solution|workaround|let's|we (?:can|will|just|simply)|make sure|ensur\w+|tests?|testcase|forg[oe]t\w*|typo",
        r"|missing (?:\w+ ){0,2}(?:check|call|free|return|break|lock|unlock|cast|init\w*)|(?:not|n't|never|without) (?:being |been |properly )?(?:check|free|initiali[sz]|reset|clear|clos|releas|validat)\w*",
        r"|i|i'm|i've|my|pr|issues?|above|below|following|previous change|[0-9a-f]*[0-9][0-9a-f]{6,}|warnings?|coverity|scan-build|zeropath|codesonar)\b",
    ))
});
static IMPERATIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:this |also |so |just |always |only |we |properly |correctly )*(?:add|use|make|move|remove|change|replace|check|set|reset|clear|free|return|call|pass|skip|ignore|reject|handle|avoid|prevent|keep|allow|switch|update|initiali[sz]e|store|treat|guard|detect|raise|report|catch|convert|drop|stop|limit|bail|error out|fail|do|don't|note|see|with this|after this)(?:s|d|ed)?\b",
    )
});
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:a|an|the|some|two|few|several|another|in|of|on|to|for|with|and|it|this|that|bugs?|problems?|errors?|regressions?|small|minor|possible|potential|logic|code|handling|case|cases|edge|corner|behaviou?r|function|wrong|incorrect|bad)$",
    )
});
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:an?|the) )?(?:\w+ )?(?:bug|issue|problem|regression|case)s?(?: in \S+)? (?:where(?:by)?|in which) +(.+)",
    )
});

/// Sentences for a question, the most telling first.
pub fn candidates(message: &Message) -> Vec<String> {
    let own_text = FIX_TYPE.replace(&message.subject, "");
    let subject = AREA.replace(&own_text, "");
    let mut subjects = sentences(&subject).into_iter();
    let first = subjects.next().unwrap_or_default();
    let body: Vec<&str> =
        subjects.chain(message.body.iter().take(3).flat_map(|paragraph| sentences(paragraph))).take(8).collect();
    let from_body: Vec<String> = body
        .iter()
        .filter_map(|sentence| told(sentence).or_else(|| named(sentence).filter(|text| FAILURE.is_match(text))))
        .collect();
    let is_typed_fix = own_text.len() < message.subject.len();
    let plain = || {
        usable(first)
            .filter(|text| !IMPERATIVE.is_match(text) && FAILURE.is_match(text) && (is_typed_fix || text.contains(' ')))
            .map(|text| reported(&text))
    };
    let from_subject = named(first).or_else(plain).or_else(|| hinted(first));
    let mut all = Vec::new();
    if let Some((subject, body)) = from_subject.as_ref().zip(from_body.first()) {
        all.push(format!("{subject} {body}"));
    }
    all.extend(from_body.into_iter().chain(from_subject));
    all
}

fn sentences(paragraph: &str) -> Vec<&str> {
    static END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[\w)`'"]{2}([.!?] +)[A-Z`]"#));
    let mut start = 0;
    let mut found = Vec::new();
    for end in END.captures_iter(paragraph).filter_map(|found| found.get(1)) {
        found.push(&paragraph[start..end.start()]);
        start = end.end();
    }
    found.push(&paragraph[start..]);
    found
}

/// The text up to its turn, if that says something and names no remedy.
fn usable(text: &str) -> Option<String> {
    let text = TURN.replace(text, "");
    let text = text.trim_matches([' ', '.', ',', ':', '!', '-']);
    let text =
        if text.matches('(').count() > text.matches(')').count() { text[..text.rfind('(')?].trim_end() } else { text };
    let telling = text.split_whitespace().filter(|word| !FILLER.is_match(word)).count();
    let is_whole = text.matches(')').count() == text.matches('(').count()
        && text.matches(['`', '"']).count() % 2 == 0
        && !text.ends_with('?');
    (telling >= 2 && text.len() <= 260 && is_whole && !REMEDY.is_match(text)).then(|| text.to_owned())
}

fn after(marker: &Regex, sentence: &str) -> Option<String> {
    usable(marker.captures(sentence)?.get(1)?.as_str())
}

fn reported(text: &str) -> String {
    format!("The problem: {text}.")
}

/// "Fix X" and "… to avoid X" name the failure.
fn named(sentence: &str) -> Option<String> {
    if let Some(text) = after(&FIXES, sentence) {
        return Some(match PREAMBLE.captures(&text) {
            Some(found) => reported(&found[1]),
            None if FAILURE.is_match(&text) || text.contains(" not ") => reported(&text),
            None => format!("The problem concerns {text}."),
        });
    }
    after(&AVOIDS, sentence).filter(|text| FAILURE.is_match(text)).map(|text| reported(&text))
}

/// A subject that gives the remedy may still say when it is needed.
fn hinted(subject: &str) -> Option<String> {
    (after(&MISHANDLES, subject).map(|text| format!("It mishandles {text}.")))
        .or_else(|| after(&DOES, subject).map(|text| format!("It can wrongly {text}.")))
        .or_else(|| after(&CIRCUMSTANCE, subject).map(|text| format!("It goes wrong {text}.")))
}

/// A sentence of the body that tells what went wrong.
fn told(sentence: &str) -> Option<String> {
    static LEANS_BACK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:this|that|these|those|which|it's|such|doing so|so|but|however|and|also|as|since|because|in (?:this|that|which) case|\.\.)\b",
        )
    });
    let as_sentence = |text: String| {
        let first = text.split(' ').next().unwrap_or_default();
        let is_plain_word = first.chars().all(|letter| letter.is_ascii_lowercase()) && first.len() <= 5;
        format!(
            "{}{}.",
            if is_plain_word { text[..1].to_uppercase() } else { String::new() },
            &text[usize::from(is_plain_word)..]
        )
    };
    let is_story = |text: &String| {
        text.split(' ').count() >= 5
            && !LEANS_BACK.is_match(text)
            && !IMPERATIVE.is_match(text)
            && text.starts_with(|first: char| first.is_alphabetic() || first == '`')
    };
    (after(&OTHERWISE, sentence).filter(is_story))
        .or_else(|| usable(sentence).filter(|text| is_story(text) && FAILURE.is_match(text)))
        .map(as_sentence)
        .or_else(|| {
            after(&CONSEQUENCE, sentence)
                .filter(|text| FAILURE.is_match(text) && !text.starts_with("by "))
                .map(|text| format!("It can cause {text}."))
        })
}
