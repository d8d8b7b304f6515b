//! A commit message without trailers, names, addresses and ticket numbers.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::mentions::has_word;
use crate::syntax::pattern;

static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^\s*(?:[\w-]+[- ](?:by|to|on|in|id|url)\s*:|(?:cc|link|ref|refs|see|see-also|bug|url|from|author|origin|credits?|thanks|pr|issue|cve|reference|closes|fixes|resolves|changelog)\s*:",
        r"|(?:closes?|closed|fix|fixes|fixed|resolves?|refs?|see|updates?|reported in|follow-?up to)\s+(?:issue |bug |also )?(?:#|gh-|https?:|[0-9a-f]{7,}\b)\S*\s*(?:$|[,.]|and #)",
        r"|\(cherry picked|git-svn-id|ok \w+(?:[, ]+\w+)*@?$|\[(?:ci skip|skip ci)\]|-{3,}$)",
    ))
});
static CREDIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:[,;(]\s*|\b)(?i:(?:as |first |bug |issue |problem |patch )?(?:reported|found|spotted|noticed|discovered|detected|suggested|pointed out|submitted|contributed|diagnosed|provided|tested|based on (?:a |the )?\w+) (?:by|from)",
        r"|thanks(?: to)?|kudos to|courtesy of|hat tip|patch (?:by|from))\b(?:[^.\n]|\.\S)*\)?",
        r"|(?:[,;.] |\n)(?i:from) [A-Z]\w+ (?:[^.\n]|\.\S)*",
    ))
});
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"<?\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+>?|\b(?:https?|ftp)://\S*\.\S*[^\s.,)]|\B@[\w-]+|\b\d{1,3}(?:\.\d{1,3}){3}\b|/(?:home|Users)/\S+",
        r"|\(?(?i:(?:this|also|fix(?:es|ed)?|clos(?:es?|ed)|resolves?|see|in|for|from|github|issue|bug|pr|ticket)\s+){0,3}(?:#|\b[gG][hH]-)\d+\)?",
    ))
});

static NUMBERED_FIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^fix(?:e[sd])? (?:issue |bug )?#\d+[,:. -]+"));

#[derive(Clone, Debug)]
pub struct Message {
    pub subject: String,
    /// Paragraphs, each on one line.
    pub body: Vec<String>,
}

/// The subject, then each paragraph on one line, without trailers and listings.
fn paragraphs(raw: &str) -> Vec<String> {
    let raw = &raw[..raw.floor_char_boundary(4000)];
    let mut lines = raw.trim_start().lines();
    let mut paragraphs = vec![lines.next().unwrap_or_default().trim_end().to_owned()];
    // Some authors let the first sentence run over several lines.
    let mut continues = paragraphs[0].len() > 50 && !paragraphs[0].ends_with('.');
    let mut is_code = false;
    for line in lines {
        is_code ^= line.trim_start().starts_with("```");
        let is_listing = is_code || line.starts_with("    ") || line.starts_with(['\t', '>', '`', '=']) && !continues;
        let text = line.trim();
        if text.is_empty() || is_listing || TRAILER.is_match(line) {
            continues = false;
        } else if let Some(paragraph) =
            paragraphs.last_mut().filter(|_| continues && !text.starts_with("- ") && !text.starts_with("* "))
        {
            paragraph.extend([" ", text]);
        } else {
            paragraphs.push(text.trim_start_matches(['-', '*', ' ']).to_owned());
            continues = true;
        }
    }
    paragraphs
}

/// As they were written, but for the number of a ticket at the end of the subject.
pub fn sentences(raw: &str) -> Vec<String> {
    static END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\w\w|[)`'"])[.!?]( +)[A-Z`]"#));
    static TICKET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?: +\((?i:(?:fix(?:es)?|closes|issue) )?#\d+\)|,? +#\d+)+$"));
    let mut found = Vec::new();
    for paragraph in paragraphs(raw) {
        let paragraph = if found.is_empty() { TICKET.replace(&paragraph, "") } else { paragraph.as_str().into() };
        let mut start = 0;
        for gap in END.captures_iter(&paragraph).filter_map(|end| end.get(1)) {
            found.push(paragraph[start..gap.start()].to_owned());
            start = gap.end();
        }
        found.push(paragraph[start..].to_owned());
    }
    found
}

/// Whether the text has the name of someone whom a trailer of the message credits.
pub fn names_someone(raw: &str, text: &str) -> bool {
    let credited = raw.lines().filter_map(|line| line.split_once("-by:")?.1.split(['<', '(']).next());
    credited
        .flat_map(str::split_whitespace)
        .any(|name| name.len() > 2 && name.starts_with(char::is_uppercase) && has_word(text, name))
}

/// Without a credit, an address or a ticket.
pub fn is_impersonal(text: &str) -> bool {
    !CREDIT.is_match(text) && !ADDRESS.is_match(text)
}

impl Message {
    pub fn new(raw: &str) -> Self {
        let mut paragraphs = paragraphs(raw);
        paragraphs[0] = NUMBERED_FIX.replace(&paragraphs[0], "Fix ").into_owned();
        let mut cleaned = paragraphs.iter().map(|paragraph| {
            ADDRESS.replace_all(&CREDIT.replace_all(paragraph, ""), "").split_whitespace().collect::<Vec<_>>().join(" ")
        });
        Self {
            subject: cleaned.next().unwrap_or_default(),
            body: cleaned.filter(|paragraph| paragraph.contains(char::is_alphabetic)).collect(),
        }
    }

    pub fn text(&self) -> String {
        [self.subject.as_str()].into_iter().chain(self.body.iter().map(String::as_str)).collect::<Vec<_>>().join("\n\n")
    }
}
