//! What a failed request means, and so what to do about it.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::waiting;

/// A longer wait than this is a spent quota.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// A daily window that slides is waited for no longer than this.
const LONGEST_SLIDE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Worth another try.
    Passing,
    /// Worth another try, once the whole endpoint has rested.
    Throttled,
    /// This request is refused as it stands.
    Rejected,
    TooLong,
    Unreachable,
    QuotaSpent,
    BadKey,
    BadModel,
    BadPath,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    pub cause: String,
    /// How long the server asks us to wait.
    pub wait: Option<Duration>,
    /// All that the server said, where it may name a field.
    pub body: String,
    pub status: Option<u16>,
}

impl Fault {
    pub fn new(kind: Kind, cause: String) -> Self {
        Self { kind, cause, wait: None, body: String::new(), status: None }
    }

    pub fn passing(cause: String) -> Self {
        Self::new(Kind::Passing, cause)
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("valid")
}

static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"context[ _](length|window|size)|input token count|prompt is too long|request too large|reduce the length|too large for model",
    )
});
static LIMIT_TOO_HIGH: LazyLock<Regex> = LazyLock::new(|| pattern(r"max_(completion_)?tokens\W* must be"));
static QUOTA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"insufficient_quota|per[-_ ]?(day|month)|\((TPD|RPD)\)|daily|monthly|limit: 0\b"));
static NO_CREDIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"insufficient[_ ](quota|balance|credit)|credit balance"));
static BAD_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"api[ _]key.{0,12}(not valid|invalid|expired)|(invalid|valid|incorrect)[ _]api[ _]key"));
static BAD_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"model.{0,120}(not[ _]found|not exist|decommissioned)|(unknown|invalid|not a valid|no such)[ _]model|no endpoints found",
    )
});
static BAD_PATH: LazyLock<Regex> = LazyLock::new(|| pattern("unexpected endpoint"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<(style|script)\b.*?</(style|script)>|<[^>]*>"));

pub fn of_status(status: u16, headers: &HeaderMap, body: &str) -> Fault {
    let wait = waiting::asked_for(headers, body);
    let is_short_wait = wait.is_some_and(|wait| wait <= LONGEST_WAIT);
    // Groq's daily window slides, so its wait is true. Gemini suggests a short one that does not help.
    let slides = body.contains("(TPD)") && wait.is_some_and(|wait| wait <= LONGEST_SLIDE);
    let is_spent = QUOTA.is_match(body) && !slides && !is_only_the_minute(body) || wait.is_some() && !is_short_wait;
    let kind = match status {
        300..400 | 405 => Kind::BadPath,
        403 if body.contains("moderation") || body.contains("flagged") => Kind::Rejected,
        401 | 403 | 407 => Kind::BadKey,
        402 => Kind::QuotaSpent,
        413 => Kind::TooLong,
        429 if body.to_lowercase().contains("request too large") => Kind::TooLong,
        429 if is_spent => Kind::QuotaSpent,
        429 => Kind::Throttled,
        400 | 422 if LIMIT_TOO_HIGH.is_match(body) => Kind::Rejected,
        400 if NO_CREDIT.is_match(body) => Kind::QuotaSpent,
        _ if TOO_LONG.is_match(body) && (status < 500 || body.contains("exceed") || body.contains("maximum")) => {
            Kind::TooLong
        }
        400..500 if BAD_KEY.is_match(body) => Kind::BadKey,
        400..500 if BAD_MODEL.is_match(body) => Kind::BadModel,
        404 => Kind::BadPath,
        408 | 409 | 425 | 498 | 499 => Kind::Passing,
        400..500 => Kind::Rejected,
        _ if wait.is_some() && !is_short_wait => Kind::QuotaSpent,
        _ => Kind::Passing,
    };
    let said =
        if (300..400).contains(&status) { "a redirect, which is never followed".to_owned() } else { message(body) };
    let cause = format!("HTTP {status}{}{said}", if said.is_empty() { "" } else { ": " });
    Fault { kind, cause, wait, body: body.to_owned(), status: Some(status) }
}

/// A complaint about the minute's limit may go on to advertise a daily one.
fn is_only_the_minute(body: &str) -> bool {
    static WINDOW: LazyLock<Regex> = LazyLock::new(|| pattern(r"per[-_ ]?(min|day|month)|\([TR]P[MD]\)|daily|monthly"));
    let is_the_minute = |window: &str| window.to_lowercase().ends_with("min") || window.ends_with("M)");
    // Gemini lists every quota that was passed.
    !body.contains("PerDay")
        && !body.contains("limit: 0")
        && WINDOW.find(body).is_some_and(|first| is_the_minute(first.as_str()))
}

/// An error that came under status 200.
pub fn of_late_error(error: &Value) -> Fault {
    let body = error.to_string();
    let code = [&error["code"], &error["status_code"]].into_iter().find_map(|code| u16::try_from(code.as_u64()?).ok());
    let by_words =
        [(&BAD_PATH, 404), (&NO_CREDIT, 402), (&BAD_KEY, 401)].into_iter().find(|(words, _)| words.is_match(&body));
    let status = by_words.map(|(_, status)| status).or(code.filter(|code| (401..600).contains(code))).unwrap_or(500);
    Fault {
        cause: format!("the server reported an error: {}", message(&body)),
        ..of_status(status, &HeaderMap::new(), &body)
    }
}

pub fn of_garbled(text: &str) -> Fault {
    match text.trim_start().starts_with(['{', '[']) {
        true => Fault::passing("the reply was cut short, or is broken JSON".into()),
        false => Fault::passing(format!("the reply is not JSON: {}", message(text))),
    }
}

pub fn of_transport(error: reqwest::Error) -> Fault {
    let kind = if error.is_connect() { Kind::Unreachable } else { Kind::Passing };
    let root = anyhow::Error::new(error.without_url()).root_cause().to_string();
    Fault::new(kind, if kind == Kind::Passing { format!("the connection was lost: {root}") } else { root })
}

/// The sentence in an error's body, on one line.
fn message(body: &str) -> String {
    fn within(value: &Value) -> Option<&str> {
        let inner = [&value[0], &value["error"], &value["message"], &value["detail"]];
        value.as_str().or_else(|| inner.into_iter().filter(|inner| !inner.is_null()).find_map(within))
    }
    let text = match serde_json::from_str(body) {
        Ok(value) => within(&value).unwrap_or(body).to_owned(),
        Err(_) => MARKUP.replace_all(body, " ").into_owned(),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
