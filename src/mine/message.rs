//! A commit message without trailers, names, addresses and ticket numbers.

use std::sync::LazyLock;

use regex::Regex;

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

impl Message {
    pub fn new(raw: &str) -> Self {
        let raw = &raw[..raw.floor_char_boundary(4000)];
        let mut lines = raw.trim_start().lines();
        let mut paragraphs = vec![NUMBERED_FIX.replace(lines.next().unwrap_or_default(), "Fix ").into_owned()];
        // Some authors let the first sentence run over several lines.
        let mut continues = paragraphs[0].len() > 50 && !paragraphs[0].ends_with('.');
        let mut is_code = false;
        for line in lines {
            is_code ^= line.trim_start().starts_with("```");
            let is_listing =
                is_code || line.starts_with("    ") || line.starts_with(['\t', '>', '`', '=']) && !continues;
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
